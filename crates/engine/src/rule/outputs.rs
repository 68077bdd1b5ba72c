//! Setting a node's outputs, and making the unknowns in them.

use shapecheck_dim::{self as raw, Interval};
use shapecheck_onnx::{Source, ValueId};
use shapecheck_types::internal::*;
use smallvec::SmallVec;

use super::{Dim, Node, Outcome, Shape, Stop, Type, Value};
use crate::walk::MAX_RANK;
use crate::walk::store::{Elements, Slot, Ty};
use crate::walk::symbols::{Loss, Meaning, Site};
use crate::{Cause, Code, Diagnostic, ElemType, Severity};

impl<'a> Node<'a> {
    /// Whether the node has this output, and does not skip it.
    pub fn has_output(&self, output: usize) -> bool {
        self.output_id(output).is_some()
    }

    /// What has been set of an output so far.
    #[inline]
    pub fn output(&self, output: usize) -> Value<'a> {
        Value::new(self.output_slot(output), self.engine)
    }

    /// Makes an output this value, elements and all.
    #[inline]
    pub fn set_value(&self, output: usize, value: Value<'a>) {
        self.set_slot(output, value.present_slot());
    }

    /// A value of which only the type is known, with an unknown of its own for each size that is not.
    pub fn value_of_type(&self, ty: &Type<'a>) -> Value<'a> {
        let ty = self.engine.name_sizes(&ty.map_sizes(|size| size.raw), Site::Node(self.id), &|| self.loss());
        Value::new(Slot::of(self.engine.intern(&ty)), self.engine)
    }

    /// Makes an output a tensor of this element type. A standard operator's signature has usually done so.
    #[inline]
    pub fn set_elem(&self, output: usize, elem: impl Into<Option<ElemType>>) {
        let slot = self.output_slot(output);
        self.set_slot(output, Slot { ty: Ty::Tensor(elem.into(), slot.shape()), ..slot });
    }

    /// Gives an output the element type that an attribute names, which the signature must allow.
    pub fn set_elem_by_attribute(&self, output: usize, name: &str) -> Outcome<ElemType> {
        let signature = self.operator.signature.as_ref();
        let allowed = signature.and_then(|it| Some(it.constraints[it.outputs.get(output)?.constraint].tensor));
        let expected = "an element type that its result can have";
        match self.elem_attribute(name)? {
            Some(elem) if allowed.is_none_or(|allowed| allowed.contains(elem)) => {
                self.set_elem(output, elem);
                Ok(elem)
            }
            elem => Err(self.bad_attribute(name, expected, elem.map_or("undefined", ElemType::name))),
        }
    }

    /// Makes an output a tensor of this shape. Each size is required not to be negative.
    pub fn set_shape(&self, output: usize, shape: impl AsRef<[Dim<'a>]>) -> Outcome {
        let shape = shape.as_ref();
        if !self.has_output(output) {
            return Ok(());
        }
        self.limit_rank(shape.len())?;
        let mut sizes = SmallVec::<[raw::Dim; 8]>::new();
        for (axis, &size) in shape.iter().enumerate() {
            sizes.push(if matches!(size.raw, raw::Dim::Const(0..)) {
                size.raw
            } else {
                self.checked_size(size, axis)?
            });
        }
        let list = self.engine.store.borrow_mut().list(&sizes);
        self.set_slot(output, Slot::of(Ty::Tensor(self.output_slot(output).elem(), Some(list))));
        Ok(())
    }

    #[inline]
    fn checked_size(&self, size: Dim<'a>, axis: usize) -> Outcome<raw::Dim> {
        match size.raw {
            raw::Dim::Overflow => {
                Err(self.fail(Code::Overflow, format_args!("gives axis {axis} a size that overflows 64 bits")))
            }
            raw::Dim::Unknown => Ok(self.unknown().raw),
            _ => {
                if size.bounds().least < 0 {
                    let what = format_args!("the size {size} of its result's axis {axis} to be 0 or more");
                    self.require(size.at_least(0), what)?;
                }
                Ok(self.engine.solver().with(|solver| {
                    solver.note_size(size.raw);
                    solver.tidy(size.raw)
                }))
            }
        }
    }

    /// Makes an output a tensor of this rank, whose sizes are unknown.
    pub fn set_rank(&self, output: usize, rank: usize) -> Outcome {
        self.limit_rank(rank)?;
        self.set_shape(output, (0..rank).map(|_| Dim::UNKNOWN).collect::<Shape>())
    }

    /// Ends the rule, with a note, for a rank past the limit of 256. Call it before making that many sizes.
    #[inline]
    pub fn limit_rank(&self, rank: usize) -> Outcome {
        if rank <= MAX_RANK {
            return Ok(());
        }
        // On 32 bits, counts stop here.
        let rank = if rank < u32::MAX as usize { rank.to_string() } else { format!("{} or more", u32::MAX) };
        let message =
            format!("{} gives rank {rank}, past the limit of {MAX_RANK}, so its shape is unknown", self.operator());
        self.engine
            .report(Diagnostic::new(Severity::Note, Code::Budget, message).at(self.engine.model.locate(self.id)));
        Err(self.give_up(Cause::Budget))
    }

    /// Gives an output the shape of an input, whether its rank is known or not.
    #[inline]
    pub fn set_shape_like(&self, output: usize, input: usize) {
        let (from, elem) = (self.slot(input), self.output_slot(output).elem());
        let content =
            if let Elements::Either(_) | Elements::Count(_) = from.content { from.content } else { Elements::None };
        self.set_slot(output, Slot { ty: Ty::Tensor(elem, from.shape()), content, constant: None });
    }

    /// Gives an output any type, such as a sequence.
    pub fn set_type(&self, output: usize, ty: &Type<'a>) -> Outcome {
        if let Type::Tensor(tensor) = ty {
            self.set_elem(output, tensor.elem);
            return tensor.shape.as_ref().map_or(Ok(()), |shape| self.set_shape(output, shape));
        }
        if std::iter::successors(Some(ty), |ty| ty.inner()).nth(shapecheck_onnx::text::MAX_TYPE_DEPTH).is_some() {
            return Err(self.give_up(Cause::Budget));
        }
        self.set_value(output, self.value_of_type(ty));
        Ok(())
    }

    /// Makes an output the same value as an input, content and all.
    #[inline]
    pub fn pass_through(&self, output: usize, input: usize) {
        self.set_value(output, self.input(input));
    }

    /// A size that the rule cannot tell. Unlike [`Dim::UNKNOWN`], it is the same size wherever the rule uses it.
    pub fn unknown(&self) -> Dim<'a> {
        self.dim(self.engine.fresh_size(Site::Node(self.id), self.loss(), Interval::SIZE))
    }

    /// A size that depends on the data, from 0 to `at_most`, which may be [`Dim::UNKNOWN`].
    pub fn data_dependent(&self, at_most: impl Into<Dim<'a>>) -> Dim<'a> {
        self.chosen_by(0..self.input_count(), at_most)
    }

    /// The same for a size that only the elements of these inputs decide. If those follow from the input sizes, the
    /// unknown is said to have no formula, and not to depend on data.
    pub fn chosen_by(&self, inputs: std::ops::Range<usize>, at_most: impl Into<Dim<'a>>) -> Dim<'a> {
        let (engine, at_most, site) = (self.engine, at_most.into(), Site::Node(self.id));
        if at_most.constant() == Some(0) {
            return at_most;
        }
        let greatest = at_most.constant().unwrap_or(at_most.bounds().greatest.min(Interval::SIZE.greatest));
        let mut causes = inputs.filter_map(|input| self.input_id(input)).map(|value| engine.cause_of_elements(value));
        let is_bounded_by_data = engine.loss_in(at_most.resolved()).is_some_and(|loss| loss.cause != Cause::NoFormula);
        let is_from_sizes =
            engine.is_repeatable(self.id) && !is_bounded_by_data && causes.all(|cause| cause == Cause::NoFormula);
        let cause = if is_from_sizes { Cause::NoFormula } else { Cause::Data };
        let meaning = Meaning::Size { site, loss: Loss { site, cause } };
        let size = self.dim(self.engine.fresh(Interval::new(0, greatest.max(0)), meaning));
        let is_within = size.at_most(at_most).raw;
        _ = self.engine.solver().learn(is_within);
        self.engine.note_bound(size.raw, at_most.raw);
        size
    }

    /// How many elements of an input are not 0. Every node that asks this of one mask gets the same unknown.
    pub fn true_count(&self, input: usize) -> Dim<'a> {
        let total = self.input(input).total().unwrap_or(Dim::UNKNOWN);
        let make = || self.chosen_by(input..input + 1, total).raw;
        self.dim(
            self.input_id(input).map_or_else(make, |value| self.engine.true_count(self.id, value, total.raw, make)),
        )
    }

    /// Ends the rule, for a cause that is no error.
    pub fn give_up(&self, cause: Cause) -> Stop {
        self.blame(cause);
        Stop::UNKNOWN
    }

    /// Says why the unknowns that the rule makes from now on are unknown.
    pub fn blame(&self, cause: Cause) {
        self.blamed.set(Some(Loss { site: Site::Node(self.id), cause }));
    }

    /// Says that they are unknown for the reason that keeps this dim from being a formula.
    pub fn blame_dim(&self, dim: Dim<'a>) {
        self.blamed.set(self.engine.loss_in(dim.resolved()).or(self.blamed.get()));
    }

    /// Says that they are unknown for the reason that took a value's rank.
    pub(crate) fn inherit_loss(&self, value: ValueId) {
        if self.engine.slot(value).is_shapeless() {
            self.blamed.set(self.engine.loss_of(value).or(self.blamed.get()));
        }
    }

    /// Why what the rule does not know is unknown: as it said, or else as its inputs suggest.
    pub fn cause(&self) -> Cause {
        self.loss().cause
    }

    /// The same, with the place at which that began.
    pub(crate) fn loss(&self) -> Loss {
        let engine = self.engine;
        let inputs = || self.inputs.iter().flatten().map(|&value| (value, engine.slot(value)));
        let of_rank = |(value, slot): (ValueId, Slot)| match slot.ty {
            Ty::Unreachable => Some(Loss { site: Site::Node(self.id), cause: Cause::Error }),
            Ty::Other(_) if matches!(engine.model.value_source(value), Source::Input) => engine.loss_of(value),
            _ => engine.loss_of(value).filter(|_| slot.is_shapeless()),
        };
        let of_sizes = |(_, slot): (ValueId, Slot)| {
            engine.type_of(slot.ty).sizes().into_iter().find_map(|size| engine.loss_in(size))
        };
        (self.blamed.get().or_else(|| inputs().find_map(of_rank)).or_else(|| inputs().find_map(of_sizes)))
            .unwrap_or(Loss { site: Site::Node(self.id), cause: Cause::NoFormula })
    }

    #[inline]
    pub(crate) fn output_id(&self, output: usize) -> Option<ValueId> {
        *self.outputs.get(output)?
    }

    #[inline]
    pub(crate) fn output_slot(&self, output: usize) -> Slot {
        self.output_id(output).map_or(Slot::UNKNOWN, |value| self.engine.slot(value))
    }

    #[inline]
    pub(crate) fn set_slot(&self, output: usize, slot: Slot) {
        if let Some(value) = self.output_id(output) {
            self.engine.set_slot(value, slot);
        }
    }
}
