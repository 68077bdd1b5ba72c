//! The least and the greatest element of an index tensor, from which a Gather gets its requirement.
//!
//! Both are attained whenever the tensor is not empty, so what follows from them is never stronger than the truth.

use super::content::fits;
use super::{Dim, Node, Outcome, Shape};
use crate::rule::MAX_FOLLOWED;
use crate::walk::store::{Elements, List, Ty};

/// The most elements of a constant that are searched for its extremes.
pub(crate) const MAX_SEARCHED: usize = 1 << 12;

/// The least and the greatest element of an integer tensor. Both must be attained whenever it is not empty.
#[derive(Clone, Copy, Debug)]
pub struct Extremes<'a> {
    /// The least.
    pub least: Dim<'a>,
    /// The greatest.
    pub greatest: Dim<'a>,
}

/// The elements `start`, `start + step` and so on, in row-major order.
#[derive(Clone, Copy, Debug)]
pub struct Ramp<'a> {
    /// The first element.
    pub start: Dim<'a>,
    /// What each further one adds.
    pub step: i64,
}

impl<'a> Extremes<'a> {
    fn hull(all: impl IntoIterator<Item = Self>) -> Option<Self> {
        all.into_iter().reduce(|a, b| Self { least: a.least.min(b.least), greatest: a.greatest.max(b.greatest) })
    }

    /// The extremes after a function that never falls, or never rises.
    pub fn map(self, rises: bool, function: impl Fn(Dim<'a>) -> Dim<'a>) -> Self {
        let (low, high) = (function(self.least), function(self.greatest));
        if rises { Self { least: low, greatest: high } } else { Self { least: high, greatest: low } }
    }
}

/// # Index tensors
///
/// Of an integer tensor that is too large to follow element by element, the engine can keep a [`Ramp`] or the
/// [`Extremes`]. A Gather gets its requirement from those.
impl<'a> Node<'a> {
    /// An input's elements, if they are known to form a ramp.
    pub fn ramp(&self, input: usize) -> Option<Ramp<'a>> {
        let Elements::Ramp(list) = self.slot(input).content else { return None };
        let parts = self.read_list(list);
        Some(Ramp { start: parts[0], step: parts[1].constant()? })
    }

    /// The integer that all elements of an input are, if they are known to be alike. It may be a sequence of tensors.
    pub fn alike(&self, input: usize) -> Option<Dim<'a>> {
        let (Elements::Ints(list) | Elements::Extremes(list) | Elements::Alike(list)) = self.slot(input).content else {
            return None;
        };
        let all = self.read_list(list);
        all.first().copied().filter(|first| all.iter().all(|other| other.is(*first)))
    }

    /// Says that all elements of an output, whose type is set, are this integer. It may be a sequence of tensors.
    pub fn set_alike(&self, output: usize, element: Dim<'a>) -> Outcome {
        let slot = self.output_slot(output);
        match slot.shape().and_then(List::small_count) {
            Some(count) => return self.set_elements(output, vec![element; count]),
            None if matches!(slot.ty, Ty::Other(_)) && element.raw.is_known() => {
                let list = self.engine.store.borrow_mut().list(&[element.raw]);
                self.set_content(output, Elements::Alike(list));
            }
            None => self.set_extremes(output, &[Extremes { least: element, greatest: element }]),
        }
        Ok(())
    }

    /// The elements of a ramp, or of a tensor whose elements are all alike, once its length has become known.
    pub(super) fn summed_up_elements(&self, input: usize) -> Option<Shape<'a>> {
        let Ramp { start, step } = self.ramp(input).or_else(|| Some(Ramp { start: self.alike(input)?, step: 0 }))?;
        let count = self.count(input).filter(|&count| count <= MAX_FOLLOWED)?;
        let elements: Shape = (0..count as i64).map(|index| start + Dim::from(step) * index).collect();
        elements.iter().all(|element| element.raw.is_known()).then_some(elements)
    }

    /// Whether [`Self::extremes`] has them at no cost.
    #[inline]
    pub fn has_extremes(&self, input: usize) -> bool {
        matches!(self.slot(input).content, Elements::Ramp(_) | Elements::Extremes(_) | Elements::Ints(_))
    }

    /// The extremes over all elements.
    pub fn extremes(&self, input: usize) -> Option<Extremes<'a>> {
        Extremes::hull(self.extremes_by_coordinate(input, 1)?)
    }

    /// The extremes at each of the `depth` positions on the last axis, or over all elements for a depth of 1.
    pub fn extremes_by_coordinate(&self, input: usize, depth: usize) -> Option<Vec<Extremes<'a>>> {
        let slot = self.slot(input);
        let shape = self.try_shape(input).filter(|shape| depth > 0 && !shape.iter().any(|size| size.is(0)))?;
        let by_coordinate = |elements: &[Dim<'a>]| {
            let column = |first| {
                elements.iter().skip(first).step_by(depth).map(|&only| Extremes { least: only, greatest: only })
            };
            (0..depth).map(|first| Extremes::hull(column(first))).collect()
        };
        match slot.content {
            Elements::Ints(list) => by_coordinate(&self.read_list(list)),
            Elements::Ramp(_) if depth == 1 => {
                let Ramp { start, step } = self.ramp(input)?;
                let positions = Extremes { least: 0.into(), greatest: shape.iter().copied().product::<Dim>() - 1 };
                Some(vec![positions.map(step >= 0, |position| start + position * step)])
            }
            Elements::Extremes(list) if depth == 1 || list.len() == 2 * depth => {
                let pairs = self.read_list(list);
                let all = pairs.chunks(2).map(|pair| Extremes { least: pair[0], greatest: pair[1] });
                Some(if depth == 1 { vec![Extremes::hull(all)?] } else { all.collect() })
            }
            _ if slot.constant.is_some() && self.engine.element_count(slot)? <= MAX_SEARCHED => {
                let values = self.engine.certain_tensor(slot).ok()?.to_i64s()?;
                let column = |first| values.iter().copied().skip(first).step_by(depth);
                (0..depth)
                    .map(|first| {
                        Some(Extremes { least: column(first).min()?.into(), greatest: column(first).max()?.into() })
                    })
                    .collect()
            }
            _ => None,
        }
    }

    /// Says that the elements of an `int32` or `int64` output, whose shape is set, form a ramp.
    pub fn set_ramp(&self, output: usize, Ramp { start, step }: Ramp<'a>) {
        self.set_summary(output, &[start, step.into()], Elements::Ramp);
    }

    /// Sets the extremes over all elements, or those at each position on the last axis.
    pub fn set_extremes(&self, output: usize, extremes: &[Extremes<'a>]) {
        let dims: Shape = extremes.iter().flat_map(|pair| [pair.least, pair.greatest]).collect();
        self.set_summary(output, &dims, Elements::Extremes);
    }

    fn set_summary(&self, output: usize, dims: &[Dim<'a>], content: fn(List) -> Elements) {
        let slot = self.output_slot(output);
        let is_wide = |elem| matches!(elem, crate::ElemType::Int32 | crate::ElemType::Int64);
        let Some(elem) = slot.elem().filter(|&elem| is_wide(elem) && slot.content == Elements::None) else { return };
        if dims.iter().all(|&dim| dim.raw.is_known() && fits(dim, elem)) {
            let list = self.engine.store.borrow_mut().list(&dims.iter().map(|dim| dim.raw).collect::<Vec<_>>());
            self.set_content(output, content(list));
        }
    }

    /// Says that an `int32` or `int64` output has an input's shape and its elements, as after a cast that loses nothing.
    pub fn keep_indices(&self, output: usize, input: usize) {
        let is_widest = self.output_slot(output).elem() == Some(crate::ElemType::Int64);
        match (self.ramp(input), self.slot(input).content) {
            (Some(ramp), _) => self.set_ramp(output, ramp),
            (_, content @ Elements::Extremes(_)) if is_widest => self.set_content(output, content),
            (_, Elements::RealExtremes(_)) => {}
            _ => self.keep_extremes(output, input),
        }
    }

    fn is_small_integer_constant(&self, input: usize) -> bool {
        let slot = self.slot(input);
        slot.is_constant() && slot.is_small() && slot.elem().is_some_and(crate::ElemType::is_integer)
    }

    /// Says that an output has each element of an input at least once, and no others.
    pub fn keep_extremes(&self, output: usize, input: usize) {
        if let content @ Elements::RealExtremes(_) = self.slot(input).content {
            self.set_content(output, content);
        } else if (self.has_extremes(input) || self.is_small_integer_constant(input))
            && self.output_slot(output).content == Elements::None
            && let Some(extremes) = self.extremes(input)
        {
            self.set_extremes(output, &[extremes]);
        }
    }
}
