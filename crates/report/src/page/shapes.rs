//! The page's types. Each is stored once, as the text and the formulas that it prints with.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use shapecheck_types::{self as types, Type};

use super::formulas::{Formula, Formulas};

/// A position in `Data.types`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct TypePlace(pub usize);

/// A part of a type or of a list as it prints.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(untagged)]
pub(super) enum Piece {
    Literal(String),
    Size(Formula),
}

#[derive(Default)]
pub(super) struct Types {
    distinct: IndexSet<Type, FxBuildHasher>,
    spelled: Vec<Vec<Piece>>,
}

impl Types {
    pub fn place(&mut self, ty: &Type, formulas: &mut Formulas) -> TypePlace {
        TypePlace(self.distinct.get_index_of(ty).unwrap_or_else(|| {
            self.spelled.push(spell(ty, formulas));
            self.distinct.insert_full(ty.clone()).0
        }))
    }

    pub fn into_pieces(self) -> Vec<Vec<Piece>> {
        self.spelled
    }
}

fn literal(text: &str) -> Piece {
    Piece::Literal(text.into())
}

fn spell(ty: &Type, formulas: &mut Formulas) -> Vec<Piece> {
    let mut within = |before: &str, inner| [vec![literal(before)], spell(inner, formulas)].concat();
    let mut pieces = match ty {
        Type::Sequence(sequence) if sequence.length.is_unknown() => within("seq(", &sequence.element),
        Type::Sequence(sequence) => {
            let element = within("seq(", &sequence.element);
            [element, vec![literal(", "), Piece::Size(formulas.size(&sequence.length))]].concat()
        }
        Type::Optional(optional) => within("optional(", &optional.element),
        Type::Map(map) => within(&format!("map({}, ", map.key.map_or("?", |key| key.name())), &map.value),
        Type::SparseTensor(tensor) => within("sparse(", &Type::Tensor(tensor.clone())),
        _ => {
            let elem = ty.elem().map_or("?", |elem| elem.name());
            return ty.shape().map_or_else(|| vec![literal(&ty.to_string())], |shape| list(elem, shape, formulas));
        }
    };
    pieces.push(literal(")"));
    pieces
}

pub(super) fn list(before: &str, sizes: &[types::Formula], formulas: &mut Formulas) -> Vec<Piece> {
    let sizes = sizes.iter().flat_map(|size| [literal(", "), Piece::Size(formulas.size(size))]).skip(1);
    [literal(&format!("{before}["))].into_iter().chain(sizes).chain([literal("]")]).collect()
}
