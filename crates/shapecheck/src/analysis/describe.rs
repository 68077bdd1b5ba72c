//! The final type of every value, read through all the facts. Each distinct type is spelled once.

use rustc_hash::FxHashMap;
use shapecheck_dim::Dim;
use shapecheck_onnx::ValueId;

use super::Precision;
use crate::engine::Engine;
use crate::engine::store::Ty;
use crate::{Formula, Type};

pub(super) struct Description {
    pub ty: Type,
    /// The same, as the engine has it.
    pub dims: Type<Dim>,
    pub precision: Precision,
}

pub(super) struct Descriptions {
    pub distinct: Vec<Description>,
    /// Each value's place in `distinct`.
    places: Vec<u32>,
}

impl Descriptions {
    pub fn new(engine: &Engine) -> Self {
        let mut distinct = Vec::new();
        let mut places = FxHashMap::<Ty, u32>::default();
        let mut formulas = FxHashMap::<Dim, Formula>::default();
        let mut place = |ty: Ty| {
            *places.entry(ty).or_insert_with(|| {
                let dims = engine.type_of(ty);
                let ty =
                    dims.map_sizes(&mut |&dim, _| formulas.entry(dim).or_insert_with(|| engine.formula(dim)).clone());
                distinct.push(Description { precision: precision(engine, &dims), ty, dims });
                distinct.len() as u32 - 1
            })
        };
        let values = (0..engine.model.value_count()).map(ValueId::from_index);
        let places = values.map(|value| place(engine.slot(value).ty)).collect();
        Self { distinct, places }
    }

    pub fn place(&self, value: ValueId) -> usize {
        self.places[value.index()] as usize
    }

    pub fn of(&self, value: ValueId) -> &Description {
        &self.distinct[self.place(value)]
    }
}

fn precision(engine: &Engine, ty: &Type<Dim>) -> Precision {
    let of_size = |size: Dim| match size {
        Dim::Const(_) => Precision::Static,
        Dim::Term(_) if engine.loss_in(size).is_none() => Precision::Symbolic,
        Dim::Term(_) => Precision::Dependent,
        Dim::Unknown | Dim::Overflow => Precision::Partial,
    };
    let worst = |all: &mut dyn Iterator<Item = Precision>| all.max().unwrap_or(Precision::Static);
    match ty {
        Type::Unreachable => Precision::Unreachable,
        Type::Sequence(sequence) => of_size(sequence.length).max(match &sequence.items {
            Some(items) => worst(&mut items.iter().map(|item| precision(engine, item))),
            None => precision(engine, &sequence.element),
        }),
        Type::Optional(optional) => precision(engine, &optional.element),
        Type::Map(map) => precision(engine, &map.value),
        Type::Opaque(_) => Precision::Static,
        _ => {
            ty.elem().and(ty.shape()).map_or(Precision::Partial, |shape| worst(&mut shape.iter().copied().map(of_size)))
        }
    }
}
