//! Sums, products and extremes along axes.

use std::cmp::Ordering;

use shapecheck_onnx::Tensor;

use crate::EvalError::Undefined;
use crate::number::{EXACT_IN_DOUBLE, Number, doubles, from_floats, from_integers, from_truncated, with_number};
use crate::{Call, Result, index, search};

/// A tensor rearranged so that the elements behind each result follow one another.
struct Groups {
    elements: Tensor,
    /// The shape of the result.
    shape: Vec<usize>,
    count: usize,
    length: usize,
}

impl Groups {
    fn of(call: &Call) -> Result<Self> {
        let (x, axes) = (call.input(0)?, call.list("axes", 1)?.unwrap_or_default());
        let mut reduced = index::axis_mask(&axes, x.rank())?;
        if axes.is_empty() && !call.on_if_one("noop_with_empty_axes", false)? {
            reduced.fill(true);
        }
        let keep = call.on_if_one("keepdims", true)?;
        let (inner, outer): (Vec<usize>, Vec<usize>) = (0..x.rank()).partition(|&axis| reduced[axis]);
        let size = |axis: usize| if reduced[axis] { keep.then_some(1) } else { Some(x.shape()[axis]) };
        let shape: Vec<usize> = (0..x.rank()).filter_map(size).collect();
        let (count, length) = (call.afford(&shape)?, inner.iter().map(|&axis| x.shape()[axis]).product());
        Ok(Self { elements: index::permuted(x, &[outer, inner].concat())?, shape, count, length })
    }

    fn each<T, R>(&self, values: &[T], reduce: impl Fn(&[T]) -> R) -> Vec<R> {
        (0..self.count).map(|group| reduce(&values[group * self.length..][..self.length])).collect()
    }

    /// onnxruntime accumulates integers in double precision and saturates, where others wrap. So an integer result
    /// is given only if no step can be inexact, and it fits.
    fn accumulate(&self, single: fn(&[f32]) -> f32, double: fn(&[f64]) -> f64) -> Result<Tensor> {
        let elem = self.elements.elem();
        if elem.is_float() && elem.bits() < Some(64) {
            return f32::write(elem, &self.shape, self.each(&f32::read(&self.elements)?, single));
        }
        let values = doubles(&self.elements)?;
        if elem.is_float() {
            return f64::write(elem, &self.shape, self.each(&values, double));
        }
        let magnitudes: Vec<f64> = values.iter().map(|value| value.abs()).collect();
        let is_exact = |group: &[f64]| pairwise_sum(group).max(double(group)) < EXACT_IN_DOUBLE;
        if self.each(&magnitudes, is_exact).contains(&false) {
            return Err(Undefined("runtimes differ on the reduction of integers this large"));
        }
        from_truncated(elem, &self.shape, self.each(&values, double).into_iter())
    }
}

/// Halving keeps the rounding error of a long sum small, as a runtime's vector lanes do.
fn pairwise_sum<N: Number>(values: &[N]) -> N {
    if values.len() <= 16 {
        return values.iter().fold(N::zero(), |sum, &value| sum + value);
    }
    let (left, right) = values.split_at(values.len() / 2);
    pairwise_sum(left) + pairwise_sum(right)
}

pub fn sum(call: &Call) -> Result<Tensor> {
    Groups::of(call)?.accumulate(pairwise_sum, pairwise_sum)
}

pub fn product(call: &Call) -> Result<Tensor> {
    Groups::of(call)?.accumulate(|group| group.iter().product(), |group| group.iter().product())
}

pub fn mean(call: &Call) -> Result<Tensor> {
    let groups = Groups::of(call)?;
    if groups.length == 0 && groups.count > 0 {
        return Err(Undefined("the mean of no elements"));
    }
    groups
        .accumulate(|group| pairwise_sum(group) / group.len() as f32, |group| pairwise_sum(group) / group.len() as f64)
}

/// The greatest or least element. That of no elements is the opposite end of the type's range.
pub fn extreme(call: &Call, wanted: Ordering) -> Result<Tensor> {
    let groups = Groups::of(call)?;
    let (elem, greatest) = (groups.elements.elem(), wanted == Ordering::Greater);
    if groups.length == 0 {
        let (least, most) = elem.integer_range().unwrap_or((0, 1));
        let identity = if elem.is_float() {
            from_floats(elem, &[], [if greatest { f64::NEG_INFINITY } else { f64::INFINITY }].into_iter())
        } else {
            from_integers(elem, &[], [if greatest { least } else { most }].into_iter())
        };
        return call.expanded(&identity?, &groups.shape);
    }
    with_number!(elem, N => {
        let values = search::ordered::<N>(&groups.elements)?;
        N::write(elem, &groups.shape, groups.each(&values, |group| group[search::best(group, wanted, false)]))
    })
}

pub fn cumulative_sum(call: &Call) -> Result<Tensor> {
    let x = call.operand()?;
    let (axis, last) = (index::axis(index::integer(call.input(1)?)?, x.rank())?, x.rank() - 1);
    let (exclusive, reverse) = (call.strict_flag("exclusive")?, call.strict_flag("reverse")?);
    let rows = index::moved_axis(x, axis, last)?;
    let sums = with_number!(x.elem(), N => {
        let mut values = N::read(&rows)?;
        values.chunks_mut(x.shape()[axis].max(1)).for_each(|row| running_sum(row, exclusive, reverse));
        N::write(x.elem(), rows.shape(), values)
    });
    index::moved_axis(&sums?, last, axis)
}

fn running_sum<N: Number>(row: &mut [N], exclusive: bool, reverse: bool) {
    let mut sum = N::zero();
    for step in 0..row.len() {
        let i = if reverse { row.len() - 1 - step } else { step };
        let next = sum + row[i];
        row[i] = if exclusive { sum } else { next };
        sum = next;
    }
}
