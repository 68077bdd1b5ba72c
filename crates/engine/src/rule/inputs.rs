//! Reading the types of a node's inputs.

use shapecheck_dim as raw;
use shapecheck_onnx::ValueId;

use super::{Cond, Dim, Node, Outcome, Shape, Stop, Type, Value};
use crate::walk::MAX_RANK;
use crate::walk::store::{Elements, List, Slot, Ty};
use crate::{Cause, Code, ElemType};

impl<'a> Node<'a> {
    /// Whether the node has this input, and does not skip it.
    #[inline]
    pub fn has_input(&self, input: usize) -> bool {
        self.slot(input).ty != Ty::Absent
    }

    /// All that is known of an input.
    #[inline]
    pub fn input(&self, input: usize) -> Value<'a> {
        Value::new(self.slot(input), self.engine)
    }

    /// All that is known of an input's type.
    pub fn input_type(&self, input: usize) -> Type<'a> {
        self.engine.type_of(self.slot(input).ty).map_sizes(|&dim| self.dim(dim))
    }

    /// The element type of a tensor input.
    #[inline]
    pub fn elem(&self, input: usize) -> Option<ElemType> {
        self.slot(input).elem()
    }

    /// The rank of a tensor input.
    #[inline]
    pub fn rank(&self, input: usize) -> Option<usize> {
        self.slot(input).shape().map(List::len)
    }

    /// The shape of a tensor input, if its rank is known.
    #[inline]
    pub fn try_shape(&self, input: usize) -> Option<Shape<'a>> {
        self.slot(input).shape().map(|list| self.read_list(list))
    }

    /// The shape of a tensor input. If its rank is unknown, the rule ends.
    #[inline]
    pub fn shape(&self, input: usize) -> Outcome<Shape<'a>> {
        self.try_shape(input).ok_or(Stop::UNKNOWN)
    }

    /// The shape of an input that must have this rank. If its rank was unknown, it is known from now on.
    pub fn shape_of_rank(&self, input: usize, rank: usize) -> Outcome<Shape<'a>> {
        match self.try_shape(input) {
            Some(shape) if shape.rank() == rank => Ok(shape),
            Some(shape) => Err(self.wrong_rank(input, rank, shape.rank())),
            None => self.learn_rank(input, rank),
        }
    }

    /// The sizes of an input that must have `RANK` axes: `let [batch, width] = node.dims(0)?`.
    pub fn dims<const RANK: usize>(&self, input: usize) -> Outcome<[Dim<'a>; RANK]> {
        let shape = self.shape_of_rank(input, RANK)?;
        Ok(std::array::from_fn(|axis| shape[axis]))
    }

    /// The shape of an input that must have at least this rank. If its rank is unknown, the rule ends.
    pub fn shape_of_min_rank(&self, input: usize, least: usize) -> Outcome<Shape<'a>> {
        let shape = self.shape(input)?;
        if shape.rank() < least {
            Err(self.wrong_rank(input, format_args!("{least} or more"), shape.rank()))
        } else {
            Ok(shape)
        }
    }

    /// The error for an input of the wrong rank.
    pub fn wrong_rank(&self, input: usize, expected: impl std::fmt::Display, rank: usize) -> Stop {
        let name = self.input_name(input);
        self.fail(
            Code::RankMismatch,
            format_args!("needs its input {name} to have rank {expected}, but it has rank {rank}"),
        )
    }

    /// The name of an input in the operator's signature, or its position.
    pub fn input_name(&self, input: usize) -> String {
        let parameters = self.operator.signature.as_ref().map_or(&[][..], |signature| &signature.inputs);
        let is_single = |parameter: &&shapecheck_onnx::signature::Parameter| {
            use shapecheck_onnx::signature::Arity::{Optional, Single};
            matches!(parameter.arity, Single | Optional)
        };
        parameters.get(input).filter(is_single).map_or_else(|| input.to_string(), |parameter| parameter.name.into())
    }

    /// The number of elements of an input, if it is the same on every run. If a later node settles the length of a vector, the
    /// rule runs again.
    pub fn count(&self, input: usize) -> Option<usize> {
        let slot = self.slot(input);
        let count = self.engine.element_count(slot);
        if let (None, Some(list)) = (count, slot.shape().filter(|list| list.len() == 1)) {
            self.engine.doubt(self.read_list(list)[0].raw);
        }
        count
    }

    /// Whether an input of unknown rank may have this one.
    pub fn may_have_rank(&self, input: usize, rank: usize) -> bool {
        let Elements::Either(index) = self.slot(input).content else { return true };
        self.engine.store.borrow().eithers[index as usize].shapes.iter().any(|shape| shape.len() == rank)
    }

    #[cold]
    fn learn_rank(&self, input: usize, rank: usize) -> Outcome<Shape<'a>> {
        let (slot, model) = (self.slot(input), &self.engine.model);
        if rank > MAX_RANK {
            return Err(self.give_up(Cause::Budget));
        }
        if let Elements::Either(index) = slot.content {
            let either = self.engine.store.borrow().eithers[index as usize];
            if let Some(side) = either.shapes.iter().position(|shape| shape.len() == rank) {
                let taken = if side == 0 { self.cond(either.cond) } else { !self.cond(either.cond) };
                self.require(taken, format_args!("the branch of an If that gives its input rank {rank}"))?;
                return Ok(self.read_list(either.shapes[side]));
            }
        }
        let Some(value) = self.input_id(input) else { return Ok((0..rank).map(|_| Dim::UNKNOWN).collect()) };
        let loss = self.engine.loss_of(value).unwrap_or_else(|| self.loss());
        let sizes: Vec<_> = (0..rank).map(|_| self.engine.fresh_size(loss.site, loss, raw::Interval::SIZE)).collect();
        // A value of an outer graph may have another rank where this graph does not run.
        if slot.is_shapeless() && model.value_graph(value) == model.node_graph(self.id) {
            let ty = Ty::Tensor(slot.elem(), Some(self.engine.store.borrow_mut().list(&sizes)));
            self.engine.set_slot(value, Slot { ty, content: Elements::None, ..slot });
        }
        Ok(sizes.into_iter().map(|size| self.dim(size)).collect())
    }

    #[inline]
    pub(crate) fn input_id(&self, input: usize) -> Option<ValueId> {
        *self.inputs.get(input)?
    }

    #[inline]
    pub(crate) fn slot(&self, input: usize) -> Slot {
        match self.input_id(input).map(|value| self.engine.slot(value)) {
            // Only a fault of the model lets a node read a value before it is computed.
            Some(Slot { ty: Ty::Unreachable, .. }) => Slot::UNKNOWN,
            Some(slot) => slot,
            None => Slot::of(Ty::Absent),
        }
    }

    #[inline]
    pub(crate) fn read_list(&self, list: List) -> Shape<'a> {
        super::value::read_list(self.engine, list)
    }

    #[inline]
    pub(crate) fn dim(&self, raw: raw::Dim) -> Dim<'a> {
        Dim::new(raw, self.engine)
    }

    pub(crate) fn cond(&self, raw: raw::Cond) -> Cond<'a> {
        Cond::new(raw, self.engine)
    }
}
