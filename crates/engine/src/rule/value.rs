//! A handle to all that is known of one value.

use super::{Dim, Shape, Type};
use crate::ElemType;
use crate::walk::Engine;
use crate::walk::store::{Constant, Elements, List, Slot, Ty};

/// All that is known of a value: an input or an output of a node, a tensor attribute, or a result of a subgraph.
///
/// Reading one states nothing, makes no unknown, and never has the rule run again. The readers of
/// [`Node`](super::Node) do those things where they help.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    slot: Slot,
    engine: &'a Engine,
}

#[inline]
pub(super) fn read_list(engine: &Engine, list: List) -> Shape<'_> {
    let mut shape = Shape::new();
    for &dim in engine.store.borrow().dims(list) {
        shape.push(Dim::new(engine.resolve(dim), engine));
    }
    shape
}

impl<'a> Value<'a> {
    #[inline]
    pub(crate) fn new(slot: Slot, engine: &'a Engine) -> Self {
        Self { slot, engine }
    }

    /// The slot to give another value. A skipped input may be anything.
    #[inline]
    pub(crate) fn present_slot(self) -> Slot {
        if self.slot.ty == Ty::Absent { Slot::UNKNOWN } else { self.slot }
    }

    /// Its type.
    pub fn ty(self) -> Type<'a> {
        self.engine.type_of(self.slot.ty).map_sizes(|&size| Dim::new(size, self.engine))
    }

    /// The element type of a tensor.
    #[inline]
    pub fn elem(self) -> Option<ElemType> {
        self.slot.elem()
    }

    /// The rank of a tensor.
    #[inline]
    pub fn rank(self) -> Option<usize> {
        self.slot.shape().map(List::len)
    }

    /// The shape of a tensor of known rank.
    #[inline]
    pub fn shape(self) -> Option<Shape<'a>> {
        self.slot.shape().map(|list| read_list(self.engine, list))
    }

    /// Whether two tensors plainly have one shape. It costs next to nothing. Where not, the shapes may still be equal.
    #[inline]
    pub fn has_shape_of(self, other: Self) -> bool {
        self.slot.shape().is_some() && self.slot.shape() == other.slot.shape()
    }

    /// The number of its elements, if that is the same on every run. On 32 bits it stops at `usize::MAX`.
    #[inline]
    pub fn count(self) -> Option<usize> {
        self.engine.element_count(self.slot)
    }

    /// The number of its elements as a formula, which may be known where the rank is not.
    pub fn total(self) -> Option<Dim<'a>> {
        let product = |list| read_list(self.engine, list).iter().copied().product::<Dim>();
        match self.slot.content {
            Elements::Count(total) => Some(read_list(self.engine, total)[0]),
            Elements::Either(index) => {
                let shapes = self.engine.store.borrow().eithers[index as usize].shapes;
                let [then, otherwise] = shapes.map(product);
                then.is(otherwise).then_some(then)
            }
            _ => self.slot.shape().map(product),
        }
    }

    /// Whether its shape is static, with at most [`MAX_FOLLOWED`](super::MAX_FOLLOWED) elements.
    #[inline]
    pub fn is_small(self) -> bool {
        self.slot.is_small()
    }

    /// Whether its elements are the same on every run.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.slot.is_constant()
    }

    /// Whether it is a tensor that the model stores, which nodes may have passed on but have not changed.
    pub fn is_literal(self) -> bool {
        matches!(self.slot.constant, Some(Constant::Stored(_)))
    }

    /// Whether it is a constant that follows from a rounded float16. A runtime that carries float16 as float32 from
    /// node to node may then have other elements. This evaluates the constant.
    pub fn is_rounded(self) -> bool {
        self.is_constant() && self.engine.tensor(self.slot).is_ok() && self.engine.is_rounded(self.slot)
    }

    /// The elements of a small integer or bool tensor, if they are formulas or a constant.
    pub fn elements(self) -> Option<Shape<'a>> {
        Some(read_list(self.engine, self.engine.known_elements(self.slot)?.ok()?))
    }

    /// The same, only if some element is no number. No constant is evaluated for this.
    pub fn symbolic_elements(self) -> Option<Shape<'a>> {
        let Elements::Ints(list) = self.slot.content else { return None };
        (!list.is_static).then(|| read_list(self.engine, list))
    }
}

impl std::fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.ty())
    }
}
