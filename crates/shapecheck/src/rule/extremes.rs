//! The least and the greatest element of an index tensor, from which a Gather gets its requirement.
//!
//! Both are attained whenever the tensor is not empty, so what follows from them is never stronger than the truth.

use super::content::fits;
use super::{Cond, Dim, Node, Outcome, Shape};
use crate::engine::MAX_TRACKED;
use crate::engine::store::Content;

/// The most elements of a constant that are searched for its extremes.
pub(crate) const MAX_SEARCHED: usize = 1 << 12;

#[derive(Clone, Copy)]
pub(crate) struct Extremes<'a> {
    pub least: Dim<'a>,
    pub greatest: Dim<'a>,
}

/// The elements `start`, `start + step` and so on, in row-major order.
#[derive(Clone, Copy)]
pub(crate) struct Ramp<'a> {
    pub start: Dim<'a>,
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

impl<'a> Node<'a> {
    pub(crate) fn ramp(&self, input: usize) -> Option<Ramp<'a>> {
        let Content::Ramp(list) = self.slot(input).content else { return None };
        let parts = self.read_list(list);
        Some(Ramp { start: parts[0], step: parts[1].constant()? })
    }

    /// The elements of a ramp whose length has become known.
    pub(super) fn ramp_elements(&self, input: usize) -> Option<Shape<'a>> {
        let Ramp { start, step } = self.ramp(input)?;
        let count = self.count(input).filter(|&count| count <= MAX_TRACKED)?;
        let elements: Shape = (0..count as i64).map(|index| start + Dim::from(step) * index).collect();
        elements.iter().all(|element| element.raw.is_known()).then_some(elements)
    }

    /// Whether [`Self::extremes`] has them at no cost.
    #[inline]
    pub(crate) fn has_extremes(&self, input: usize) -> bool {
        matches!(self.slot(input).content, Content::Ramp(_) | Content::Extremes(_) | Content::Ints(_))
    }

    /// The extremes over all elements.
    pub(crate) fn extremes(&self, input: usize) -> Option<Extremes<'a>> {
        Extremes::hull(self.extremes_by_coordinate(input, 1)?)
    }

    /// The extremes at each of the `depth` positions on the last axis, or over all elements for a depth of 1.
    pub(crate) fn extremes_by_coordinate(&self, input: usize, depth: usize) -> Option<Vec<Extremes<'a>>> {
        let slot = self.slot(input);
        let shape = self.try_shape(input).filter(|shape| depth > 0 && !shape.iter().any(|size| size.is(0)))?;
        let by_coordinate = |elements: &[Dim<'a>]| {
            let column = |first| {
                elements.iter().skip(first).step_by(depth).map(|&only| Extremes { least: only, greatest: only })
            };
            (0..depth).map(|first| Extremes::hull(column(first))).collect()
        };
        match slot.content {
            Content::Ints(list) => by_coordinate(&self.read_list(list)),
            Content::Ramp(_) if depth == 1 => {
                let Ramp { start, step } = self.ramp(input)?;
                let positions = Extremes { least: 0.into(), greatest: shape.iter().copied().product::<Dim>() - 1 };
                Some(vec![positions.map(step >= 0, |position| start + position * step)])
            }
            Content::Extremes(list) if depth == 1 || list.len() == 2 * depth => {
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

    pub(crate) fn set_ramp(&self, output: usize, Ramp { start, step }: Ramp<'a>) {
        self.set_summary(output, &[start, step.into()], Content::Ramp);
    }

    /// Sets the extremes over all elements, or those at each position on the last axis.
    pub(crate) fn set_extremes(&self, output: usize, extremes: &[Extremes<'a>]) {
        let dims: Shape = extremes.iter().flat_map(|pair| [pair.least, pair.greatest]).collect();
        self.set_summary(output, &dims, Content::Extremes);
    }

    fn set_summary(&self, output: usize, dims: &[Dim<'a>], content: fn(crate::engine::store::List) -> Content) {
        let slot = self.output_slot(output);
        let is_wide = |elem| matches!(elem, crate::ElemType::Int32 | crate::ElemType::Int64);
        let Some(elem) = slot.elem().filter(|&elem| is_wide(elem) && slot.content == Content::None) else { return };
        if dims.iter().all(|&dim| dim.raw.is_known() && fits(dim, elem)) {
            let list = self.engine.store.borrow_mut().list(&dims.iter().map(|dim| dim.raw).collect::<Vec<_>>());
            self.set_content(output, content(list));
        }
    }

    /// Says that an output has each element of an input at least once, and no others.
    pub(crate) fn keep_extremes(&self, output: usize, input: usize) {
        if self.has_extremes(input)
            && self.output_slot(output).content == Content::None
            && let Some(extremes) = self.extremes(input)
        {
            self.set_extremes(output, &[extremes]);
        }
    }

    /// Requires the indices in an input to lie within an axis, counting from either end.
    pub(crate) fn require_indices(&self, input: usize, indices: Extremes<'a>, size: Dim<'a>, axis: usize) -> Outcome {
        let Extremes { least, greatest } = indices;
        for (index, is_within) in [(greatest, greatest.below(size)), (least, least.at_least(-size))] {
            if !is_within.holds() && !self.holds_unless_empty(input, is_within) {
                let named = if index.is_exact() { format!("the index {index}") } else { "each index".into() };
                let what = format_args!("{named} to lie within the {size} entries of axis {axis}");
                self.require(is_within, what).map_err(|stop| stop.about_sizes([size, index + 1]))?;
            }
        }
        Ok(())
    }

    /// Whether a condition can only fail where an input has no element.
    fn holds_unless_empty(&self, input: usize, cond: Cond<'a>) -> bool {
        let sizes = self.try_shape(input).unwrap_or_default();
        let is_full = sizes.iter().fold(Cond::from(true), |all, size| all & size.at_least(1));
        !is_full.holds()
            && self.engine.solver().supposing(is_full.raw, |solver| solver.decide(cond.raw) == Some(true))
                != Some(false)
    }
}
