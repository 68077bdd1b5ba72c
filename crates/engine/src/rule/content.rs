//! Reading the elements of a node's inputs, and saying what those of its outputs are.

use shapecheck_dim as raw;
use shapecheck_types::internal::*;

use smallvec::SmallVec;

use super::{Dim, Node, Outcome, Shape};
use crate::rule::MAX_FOLLOWED;
use crate::walk::Engine;
use crate::walk::store::{Elements, List, Slot, Ty};
use crate::walk::symbols::{Loss, is_tracked};
use crate::{Cause, Code, ElemType, Tensor};

/// The most elements of a constant that are read as dims. A Split may have many sizes.
const MAX_LISTED: usize = 1 << 14;

impl Engine {
    /// The elements of a small integer tensor, where they are formulas or a constant. Makes no symbol.
    #[inline]
    pub(crate) fn known_elements(&self, slot: Slot) -> Option<Result<List, Cause>> {
        self.elements_up_to(slot, MAX_FOLLOWED)
    }

    #[inline]
    fn elements_up_to(&self, slot: Slot, most: usize) -> Option<Result<List, Cause>> {
        if let Elements::Ints(list) = slot.content {
            return Some(Ok(list));
        }
        let is_listable =
            slot.constant.is_some() && slot.elem().is_some_and(|elem| elem.is_integer() || elem == ElemType::Bool);
        (is_listable && self.element_count(slot)? <= most).then(|| self.constant_ints(slot))
    }
}

impl<'a> Node<'a> {
    /// The elements of a small integer or bool input, in row-major order, with 1 for true.
    ///
    /// Those that are fed at run time are unknowns, which every node that reads the value shares.
    #[inline]
    pub fn elements(&self, input: usize) -> Option<Shape<'a>> {
        match self.slot(input).content {
            Elements::Ints(list) => Some(self.read_list(list)),
            _ => self.find_elements(input).map(|list| self.read_list(list)),
        }
    }

    fn find_elements(&self, input: usize) -> Option<List> {
        let (engine, value, slot) = (self.engine, self.input_id(input)?, self.slot(input));
        let cause = match engine.elements_up_to(slot, MAX_LISTED) {
            Some(Ok(list)) => {
                if list.len() <= MAX_FOLLOWED && slot.content == Elements::None {
                    engine.set_slot(value, Slot { content: Elements::Ints(list), ..slot });
                }
                return Some(list);
            }
            Some(Err(cause)) => cause,
            None => engine.cause_of_elements(value),
        };
        if let Some(elements) = self.summed_up_elements(input) {
            return Some(
                engine.store.borrow_mut().list(&elements.iter().map(|element| element.raw).collect::<Vec<_>>()),
            );
        }
        let inherited = engine.loss_of(value).filter(|loss| slot.is_shapeless() || loss.cause == Cause::NoRule);
        let loss = inherited.unwrap_or(Loss { site: engine.site_of(value), cause });
        let named = engine.name_elements(value, loss);
        if named.is_none() && self.count(input).is_none() {
            self.blamed.set(Some(loss));
        }
        named
    }

    /// The only element of an integer or bool input. It is [`Dim::UNKNOWN`] if the input is missing or not of that kind.
    pub fn scalar(&self, input: usize) -> Outcome<Dim<'a>> {
        self.require_one_element(input)?;
        Ok(self.elements(input).and_then(|mut elements| elements.pop()).unwrap_or(Dim::UNKNOWN))
    }

    /// Requires an input, if its rank is known, to have one element.
    pub fn require_one_element(&self, input: usize) -> Outcome {
        for &size in self.try_shape(input).unwrap_or_default().iter().filter(|size| !size.is(1)) {
            self.require(size.equals(1), format_args!("its input {} to have one element", self.input_name(input)))?;
        }
        Ok(())
    }

    /// The elements of an integer input, if they are the same on every run.
    pub fn constants(&self, input: usize) -> Option<Vec<i64>> {
        self.elements(input)?.iter().map(|&element| self.constant(element)).collect()
    }

    /// An input that is the same on every run, if it has at most 2^20 elements.
    pub fn content(&self, input: usize) -> Option<Tensor> {
        self.engine.tensor(self.slot(input)).ok().map(Tensor::of)
    }

    /// The same, unless runtimes may disagree on it because a float16 was rounded on the way. Where it gives `None`,
    /// the unknowns that the rule makes from then on say why.
    pub fn certain_content(&self, input: usize) -> Option<Tensor> {
        let blame = |&cause: &Cause| if cause == Cause::Data { self.blame_input(input) } else { self.blame(cause) };
        self.engine.certain_tensor(self.slot(input)).inspect_err(blame).ok().map(Tensor::of)
    }

    /// Says that the unknowns that the rule makes from now on are so because an input's elements are not known. Those
    /// depend on data, or else they follow from the sizes by no formula.
    pub fn blame_input(&self, input: usize) {
        self.blame(self.input_id(input).map_or(Cause::Data, |value| self.engine.cause_of_elements(value)));
    }

    /// Whether an output, whose shape is set, is an integer or bool tensor small enough for its elements to be followed.
    #[inline]
    pub fn tracks(&self, output: usize) -> bool {
        let slot = self.output_slot(output);
        slot.elem().is_some_and(is_tracked) && slot.is_small()
    }

    /// Says what the elements of a small integer or bool output are, once its shape is set.
    pub fn set_elements(&self, output: usize, elements: impl AsRef<[Dim<'a>]>) -> Outcome {
        let (elements, slot) = (elements.as_ref(), self.output_slot(output));
        let (Some(value), Some(elem), true) = (self.output_id(output), slot.elem(), self.tracks(output)) else {
            return Ok(());
        };
        if self.engine.element_count(slot) != Some(elements.len()) {
            return Err(self.fail(
                Code::RuleFailed,
                format_args!("has a rule that sets {} elements of another shape", elements.len()),
            ));
        }
        let mut listed = SmallVec::<[raw::Dim; 8]>::new();
        for (index, &element) in elements.iter().enumerate() {
            listed.push(match element.resolved() {
                dim if dim.is_known() && fits(self.dim(dim), elem) => self.engine.solver().tidy(dim),
                // A kernel knows how the type wraps around.
                raw::Dim::Const(_) | raw::Dim::Overflow => return Ok(()),
                _ if self.operator.has_kernel && self.has_constant_inputs() => return Ok(()),
                _ => {
                    self.blame_dim(element);
                    self.engine.fresh_element(elem, value, index, self.loss())
                }
            });
        }
        let content = Elements::Ints(self.engine.store.borrow_mut().list(&listed));
        self.set_slot(output, Slot { content, ..slot });
        Ok(())
    }

    /// Says that an output, whose shape is set, has the elements of an input in the same order.
    pub fn keep_elements(&self, output: usize, input: usize) -> Outcome {
        match self.slot(input).content {
            Elements::Ints(_) | Elements::Reals(_) if !self.output_slot(output).is_small() => {}
            content @ (Elements::Ints(_) | Elements::Reals(_) | Elements::Ramp(_)) => self.set_content(output, content),
            content @ Elements::Extremes(pairs) => {
                // A pair for each position on the last axis is only right while that axis stays.
                let last = self.output_slot(output).shape().and_then(|shape| self.read_list(shape).pop());
                match last.is_some_and(|last| last.is(pairs.len() as i64 / 2)) {
                    true => self.set_content(output, content),
                    false => self.keep_extremes(output, input),
                }
            }
            content @ Elements::RealExtremes(_) => self.set_content(output, content),
            Elements::None | Elements::Alike(_) | Elements::Either(_) | Elements::Count(_) => {
                let is_followed = self.tracks(output) && self.slot(input).is_small();
                if let Some(elements) = is_followed.then(|| self.elements(input)).flatten() {
                    self.set_elements(output, elements)?;
                }
            }
        }
        Ok(())
    }

    /// Says how many elements an output has whose rank is unknown. [`Value::total`](super::Value::total) reads that.
    pub fn set_total(&self, output: usize, total: Dim<'a>) {
        if self.output_slot(output).is_shapeless() && total.is_known() {
            let list = self.engine.store.borrow_mut().list(&[total.raw]);
            self.set_content(output, Elements::Count(list));
        }
    }

    /// Forgets the elements of an output that has another number or kind of them. Later rules index them by its shape.
    pub(crate) fn drop_misfit_elements(&self, output: usize) {
        let slot = self.output_slot(output);
        let count = slot.shape().and_then(|shape| shape.small_count());
        let is_integer = slot.elem().is_some_and(is_tracked);
        let fits = match slot.content {
            Elements::Ints(list) => is_integer && count == Some(list.len()),
            Elements::Reals(at) => !is_integer && count == Some(self.engine.store.borrow().reals[at as usize].len()),
            Elements::Ramp(_) | Elements::Extremes(_) => is_integer,
            Elements::RealExtremes(_) => slot.elem().is_some_and(ElemType::is_float),
            Elements::Alike(_) => matches!(slot.ty, Ty::Other(_)),
            Elements::None | Elements::Either(_) | Elements::Count(_) => true,
        };
        if !fits {
            self.set_slot(output, Slot::of(slot.ty));
        }
    }

    fn has_constant_inputs(&self) -> bool {
        (0..self.input_count()).all(|input| self.slot(input).is_constant() || !self.has_input(input))
    }

    pub(crate) fn set_content(&self, output: usize, content: Elements) {
        self.set_slot(output, Slot { content, ..self.output_slot(output) });
    }
}

/// Whether an element lies within its type. Arithmetic on sizes is taken not to overflow 32 bits or more.
#[inline]
pub(crate) fn fits(element: Dim, elem: ElemType) -> bool {
    let (least, greatest) = match elem {
        ElemType::Int64 => return true,
        ElemType::Int32 if element.raw.constant().is_none() => return true,
        _ => elem.integer_range().unwrap_or((0, 1)),
    };
    let bounds = element.bounds();
    least <= bounds.least.into() && i128::from(bounds.greatest) <= greatest
}
