//! Reading the elements of a node's inputs, and saying what those of its outputs are.

use shapecheck_dim as raw;
use shapecheck_onnx::Tensor;
use smallvec::SmallVec;

use super::{Cond, Dim, Node, Outcome, Shape};
use crate::engine::store::{Content, List, Slot};
use crate::engine::symbols::{Loss, is_tracked};
use crate::engine::{Engine, MAX_TRACKED};
use crate::{Cause, Code, ElemType};

/// The most elements of a constant that are read as dims. A Split may have many sizes.
const MAX_LISTED: usize = 1 << 14;

/// Integers that are an attribute in old opsets and an optional input in new ones.
pub(crate) enum Listed {
    Absent,
    Known(SmallVec<[i64; 6]>),
    /// They are fed at run time. Their number may be known.
    Fed(Option<usize>),
}

impl Engine {
    /// The elements of a small integer tensor, where they are formulas or a constant. Makes no symbol.
    #[inline]
    pub(crate) fn known_elements(&self, slot: Slot) -> Option<Result<List, Cause>> {
        self.elements_up_to(slot, MAX_TRACKED)
    }

    #[inline]
    fn elements_up_to(&self, slot: Slot, most: usize) -> Option<Result<List, Cause>> {
        if let Content::Ints(list) = slot.content {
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
            Content::Ints(list) => Some(self.read_list(list)),
            _ => self.find_elements(input).map(|list| self.read_list(list)),
        }
    }

    fn find_elements(&self, input: usize) -> Option<List> {
        let (engine, value, slot) = (self.engine, self.input(input)?, self.slot(input));
        let cause = match engine.elements_up_to(slot, MAX_LISTED) {
            Some(Ok(list)) => {
                if list.len() <= MAX_TRACKED && slot.content == Content::None {
                    engine.set_slot(value, Slot { content: Content::Ints(list), ..slot });
                }
                return Some(list);
            }
            Some(Err(cause)) => cause,
            None => Cause::Data,
        };
        if let Some(elements) = self.ramp_elements(input) {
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

    pub(crate) fn require_one_element(&self, input: usize) -> Outcome {
        for &size in self.try_shape(input).unwrap_or_default().iter().filter(|size| !size.is(1)) {
            self.require(size.equals(1), format_args!("its input {} to have one element", self.input_name(input)))?;
        }
        Ok(())
    }

    /// The only element of a bool input.
    pub(crate) fn truth(&self, input: usize) -> Outcome<Cond<'a>> {
        Ok(self.scalar(input)?.is_true())
    }

    /// The elements of an integer input, if they are the same on every run.
    pub fn constants(&self, input: usize) -> Option<Vec<i64>> {
        self.small_constants(input).map(SmallVec::into_vec)
    }

    fn small_constants(&self, input: usize) -> Option<SmallVec<[i64; 6]>> {
        self.elements(input)?.iter().map(|&element| self.constant(element)).collect()
    }

    /// The elements of a float input, if they are the same on every run.
    pub(crate) fn float_constants(&self, input: usize) -> Option<Vec<f64>> {
        self.tensor(input)?.to_f64s()
    }

    /// An input that is the same on every run, evaluated.
    pub(crate) fn tensor(&self, input: usize) -> Option<Tensor> {
        self.engine.certain_tensor(self.slot(input)).inspect_err(|&cause| self.blame(cause)).ok()
    }

    /// Integers that the node gives by this attribute or by this input.
    #[inline]
    pub(crate) fn listed(&self, attribute: &str, input: usize) -> Listed {
        if self.has_input(input) {
            self.small_constants(input).map_or_else(|| Listed::Fed(self.count(input)), Listed::Known)
        } else {
            self.ints(attribute).map_or(Listed::Absent, |values| Listed::Known(values.into()))
        }
    }

    /// The sizes in an input that describes a shape. If not even their number is known, the rule ends.
    pub(crate) fn sizes(&self, input: usize) -> Outcome<Shape<'a>> {
        if let Some(rank @ 2..) = self.rank(input) {
            return Err(self.wrong_rank(input, 1, rank));
        }
        if let Some(elements) = self.elements(input) {
            return Ok(elements);
        }
        let count = self.count(input).ok_or(super::Stop::UNKNOWN)?;
        self.limit_rank(count)?;
        self.blame(Cause::Data);
        Ok((0..count).map(|_| Dim::UNKNOWN).collect())
    }

    /// The sizes in an input that must list so many.
    pub(crate) fn sizes_of_length(&self, input: usize, length: usize) -> Outcome<Shape<'a>> {
        self.limit_rank(length)?;
        self.require_shape(input, [Dim::from(length as i64)])?;
        let sizes = self.elements(input).filter(|sizes| sizes.rank() == length);
        Ok(sizes.unwrap_or_else(|| (0..length).map(|_| self.unknown()).collect()))
    }

    /// Whether an output, whose shape is set, is an integer or bool tensor small enough for its elements to be followed.
    #[inline]
    pub(crate) fn tracks(&self, output: usize) -> bool {
        let slot = self.output_slot(output);
        slot.elem().is_some_and(is_tracked) && self.is_small(slot)
    }

    #[inline]
    pub(crate) fn is_small(&self, slot: Slot) -> bool {
        slot.shape().and_then(List::small_count).is_some()
    }

    /// Says what the elements of a small integer or bool output are, once its shape is set.
    pub fn set_elements(&self, output: usize, elements: impl AsRef<[Dim<'a>]>) -> Outcome {
        let (elements, slot) = (elements.as_ref(), self.output_slot(output));
        let (Some(value), Some(elem), true) = (self.output(output), slot.elem(), self.tracks(output)) else {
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
        let content = Content::Ints(self.engine.store.borrow_mut().list(&listed));
        self.set_slot(output, Slot { content, ..slot });
        Ok(())
    }

    fn has_constant_inputs(&self) -> bool {
        (0..self.input_count()).all(|input| self.slot(input).is_constant() || !self.has_input(input))
    }

    pub(crate) fn set_content(&self, output: usize, content: Content) {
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
