//! The final type of every value, read through all the facts. Each distinct type is spelled once.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use shapecheck_dim::{Dim, Interval};
use shapecheck_onnx::ValueId;

use super::Precision;
use crate::engine::Engine;
use crate::engine::store::Ty;
use crate::{Formula, Type};

/// The most characters in a formula that has an unknown in it.
pub(super) const MAX_INEXACT_WIDTH: usize = 80;

pub(super) struct Description {
    pub dims: Type<Dim>,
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
        let mut stand_in = |value: ValueId, size: Dim| match engine.resolve(size) {
            size @ Dim::Const(_) => size,
            size => *stand_ins.entry(size).or_insert_with(|| {
                let (stand_in, formula) = spell(engine, value, size);
                formulas.extend([(size, formula.clone()), (stand_in, formula)]);
                stand_in
            }),
        };
        let place = |value: ValueId| {
            let ty = engine.slot(value).ty;
            places.get(&ty).copied().unwrap_or_else(|| {
                let stored = engine.store.borrow().expand(ty);
                let dims = stored.map_sizes(&mut |&size, _| stand_in(value, size));
                distinct.push(Description { precision: precision(engine, &dims), dims, spelled: OnceLock::new() });
                *places.entry(ty).or_insert(distinct.len() as u32 - 1)
            })
        };
        let places = (0..engine.model.value_count()).map(ValueId::from_index).map(place).collect();
        Self { distinct, places, formulas }
    }

    pub fn place(&self, value: ValueId) -> usize {
        self.places[value.index()] as usize
    }

    pub fn of(&self, value: ValueId) -> &Description {
        &self.distinct[self.place(value)]
    }

    /// The formula of a size in one of the types.
    pub fn formula(&self, size: Dim) -> Formula {
        size.constant().map_or_else(|| self.formulas[&size].clone(), Formula::from)
    }

    pub fn ty(&self, value: ValueId) -> &Type {
        let Description { dims, spelled, .. } = self.of(value);
        spelled.get_or_init(|| Box::new(dims.map_sizes(&mut |&size, _| self.formula(size))))
    }
}

/// A size's formula. A long one of unknowns says less to a reader than a name does, so it gets one.
fn spell(engine: &Engine, value: ValueId, size: Dim) -> (Dim, Formula) {
    let formula = engine.formula(size);
    let is_long = || formula.0.as_ref().is_some_and(|expr| expr.width() > MAX_INEXACT_WIDTH);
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
