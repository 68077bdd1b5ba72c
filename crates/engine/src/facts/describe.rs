//! The final type of every value, read through all the facts. Each distinct type is spelled once.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use shapecheck_dim::{Dim, Interval};
use shapecheck_onnx::ValueId;
use shapecheck_types::internal::*;

use crate::walk::Engine;
use crate::walk::store::Ty;
use crate::{Formula, Type};

/// How much is known of a value's type, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Precision {
    /// The value is never computed.
    Unreachable,
    /// Every size is a number.
    Static,
    /// Every size is a formula of the input sizes.
    Symbolic,
    /// Some size is a formula of a named unknown, such as the number of elements that a NonZero finds.
    Dependent,
    /// The element type, the rank, or a size of a container's elements is unknown.
    Partial,
}

impl Precision {
    /// Whether the input sizes tell all there is to know.
    pub fn is_exact(self) -> bool {
        self <= Self::Symbolic
    }

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unreachable => "unreachable",
            Self::Static => "static",
            Self::Symbolic => "symbolic",
            Self::Dependent => "dependent",
            Self::Partial => "partial",
        }
    }
}

/// The most characters in a formula that has an unknown in it.
pub(super) const MAX_INEXACT_WIDTH: usize = 80;

pub(super) struct Description {
    pub dims: Type<Dim>,
    /// The type before [`spell`] put a shorter formula or a name in the place of a size, if it did.
    pub in_full: Option<Box<Type<Dim>>>,
    pub precision: Precision,
    /// The same with formulas, once somebody asks.
    spelled: OnceLock<Box<Type>>,
}

pub(super) struct Descriptions {
    pub distinct: Vec<Description>,
    /// Each value's place in `distinct`.
    places: Vec<u32>,
    /// The formula of each size in the types that is not a constant.
    pub formulas: FxHashMap<Dim, Formula>,
}

impl Descriptions {
    pub fn new(engine: &Engine) -> Self {
        let mut distinct = Vec::new();
        let mut places = FxHashMap::<Ty, u32>::default();
        let (mut stand_ins, mut formulas) = (FxHashMap::<Dim, Dim>::default(), FxHashMap::default());
        let mut stand_in = |value: ValueId, size: Dim| match size {
            Dim::Const(_) => size,
            _ => *stand_ins.entry(size).or_insert_with(|| {
                checkpoint();
                let (stand_in, formula) = spell(engine, value, size);
                formulas.extend([(size, formula.clone()), (stand_in, formula)]);
                stand_in
            }),
        };
        let place = |value: ValueId| {
            let ty = engine.slot(value).ty;
            places.get(&ty).copied().unwrap_or_else(|| {
                let stored = engine.store.borrow().expand(ty);
                let mut is_shortened = false;
                let dims = stored.map_sizes(|&size| {
                    let size = engine.resolve(size);
                    let shown = stand_in(value, size);
                    is_shortened |= shown != size;
                    shown
                });
                let in_full = is_shortened.then(|| Box::new(engine.type_of(ty)));
                distinct.push(Description {
                    precision: precision(engine, &dims),
                    dims,
                    in_full,
                    spelled: OnceLock::new(),
                });
                *places.entry(ty).or_insert(distinct.len() as u32 - 1)
            })
        };
        let places = engine.model.values().map(place).collect();
        Self { distinct, places, formulas }
    }

    pub fn place(&self, value: ValueId) -> usize {
        self.places[value.index()] as usize
    }

    pub fn of(&self, value: ValueId) -> &Description {
        &self.distinct[self.place(value)]
    }

    /// The formula of a size in one of the types.
    fn formula(&self, size: Dim) -> Formula {
        size.constant().map_or_else(|| self.formulas[&size].clone(), Formula::from)
    }

    pub fn ty(&self, value: ValueId) -> &Type {
        let Description { dims, spelled, .. } = self.of(value);
        spelled.get_or_init(|| Box::new(dims.map_sizes(|&size| self.formula(size))))
    }
}

/// A size's formula. A long one of unknowns says less to a reader than a name does, so it gets one.
fn spell(engine: &Engine, value: ValueId, size: Dim) -> (Dim, Formula) {
    let size = engine.solver().shortest(size);
    let formula = engine.formula(size);
    let is_long = || formula.expr().is_some_and(|expr| expr.width() > MAX_INEXACT_WIDTH);
    let Some(loss) = engine.loss_in(size).filter(|_| is_long()) else { return (size, formula) };
    let bounds = engine.solver().bounds(size).intersect(Interval::new(0, i64::MAX));
    let name = engine.fresh_size(engine.site_of(value), loss, bounds);
    (name, engine.formula(name))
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
