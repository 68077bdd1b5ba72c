//! Comparisons, operations on bits, and selection.

use std::cmp::Ordering;

use shapecheck_onnx::Tensor;

use crate::index::{self, broadcast_shape};
use crate::number::{Number, from_bools, from_integers, integers, with_number};
use crate::{Call, Result, invalid};

/// True where the operands are in one of the `accepted` orders. A NaN is in none.
pub fn compare(call: &Call, accepted: &[Ordering]) -> Result<Tensor> {
    let [a, b] = call.operands()?;
    let holds = |order: Option<Ordering>| order.is_some_and(|order| accepted.contains(&order));
    with_number!(a.elem(), N => {
        from_bools(a.shape(), N::read(&a)?.iter().zip(N::read(&b)?).map(|(a, b)| holds(a.partial_cmp(&b))))
    })
}

pub fn equal(call: &Call) -> Result<Tensor> {
    let [a, b] = call.operands()?;
    match a.strings().zip(b.strings()) {
        Some((left, right)) => from_bools(a.shape(), left.zip(right).map(|(left, right)| left == right)),
        None => compare(&Call { inputs: &[Some(&a), Some(&b)], attributes: &[], ..*call }, &[Ordering::Equal]),
    }
}

pub fn bitwise(call: &Call, operation: fn(i128, i128) -> i128) -> Result<Tensor> {
    let [a, b] = call.operands()?;
    from_integers(a.elem(), a.shape(), integers(&a)?.zip(integers(&b)?).map(|(a, b)| operation(a, b)))
}

/// A shift by a negative amount, or by the type's width or more, moves every bit out.
pub fn bit_shift(call: &Call) -> Result<Tensor> {
    fn amount(bits: i128) -> i128 {
        if (0..64).contains(&bits) { bits } else { 64 }
    }
    match call.string("direction")? {
        Some(b"LEFT") => bitwise(call, |x, bits| x << amount(bits)),
        Some(b"RIGHT") => bitwise(call, |x, bits| x >> amount(bits)),
        _ => Err(invalid("the direction should be LEFT or RIGHT")),
    }
}

pub fn select(call: &Call) -> Result<Tensor> {
    let (condition, yes, no) = (call.input(0)?, call.input(1)?, call.input(2)?);
    let shape = broadcast_shape(&broadcast_shape(yes.shape(), no.shape())?, condition.shape())?;
    let condition = call.expanded(condition, &shape)?;
    let both = index::pool(&call.expanded(yes, &shape)?, &call.expanded(no, &shape)?)?;
    let positions =
        integers(&condition)?.enumerate().map(|(i, holds)| if holds == 0 { condition.len() + i } else { i });
    index::take(&both, &shape, positions)
}
