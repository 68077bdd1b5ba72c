//! Writing elements by index.

use std::num::Wrapping;

use shapecheck_onnx::Tensor;

use crate::arithmetic::Operation;
use crate::call::same_type;
use crate::gather::{Blocks, element_positions};
use crate::number::{Integer, Number, with_number};
use crate::{Call, EvalError, Result, index, invalid};

pub fn scatter_elements(call: &Call) -> Result<Tensor> {
    let (x, indices) = (call.operand()?, call.input(1)?);
    scatter(call, x, indices.shape(), &mut element_positions(call, x, indices)?.into_iter())
}

pub fn scatter_nd(call: &Call) -> Result<Tensor> {
    let x = call.operand()?;
    let blocks = Blocks::new(call, x, call.input(1)?, 0)?;
    scatter(call, x, &blocks.shape, &mut blocks.positions())
}

fn scatter(call: &Call, x: &Tensor, shape: &[usize], positions: &mut dyn Iterator<Item = usize>) -> Result<Tensor> {
    let updates = call.input(2)?;
    if updates.shape() != shape {
        return Err(invalid(format!("the updates should have the shape {shape:?}")));
    }
    let operation = match call.string("reduction")?.unwrap_or(b"none") {
        b"none" => return replace(x, updates, positions),
        b"mean" => return mean(x, updates, positions),
        b"add" => Operation::Add,
        b"mul" => Operation::Multiply,
        b"max" => Operation::Max,
        b"min" => Operation::Min,
        _ => return Err(invalid("the reduction should be none, add, mul, max, min or mean")),
    };
    with_number!(same_type(x, updates)?, N => {
        let mut values = N::read(x)?;
        for (position, update) in positions.zip(N::read(updates)?) {
            values[position] = operation.apply(values[position], update);
        }
        N::write(x.elem(), x.shape(), values)
    })
}

fn replace(x: &Tensor, updates: &Tensor, positions: &mut dyn Iterator<Item = usize>) -> Result<Tensor> {
    let mut sources: Vec<usize> = (0..x.len()).collect();
    for (update, position) in positions.enumerate() {
        if std::mem::replace(&mut sources[position], x.len() + update) != position {
            return Err(EvalError::Undefined("an element is updated twice, in no set order"));
        }
    }
    index::take(&index::pool(x, updates)?, x.shape(), sources.into_iter())
}

/// Averages each element with its updates. Integers are rounded down.
fn mean(x: &Tensor, updates: &Tensor, positions: &mut dyn Iterator<Item = usize>) -> Result<Tensor> {
    fn averaged<N: Number>(
        x: &Tensor,
        updates: &Tensor,
        positions: &mut dyn Iterator<Item = usize>,
        divide: fn(N, N) -> N,
    ) -> Result<Tensor> {
        let (mut sums, mut counts) = (N::read(x)?, vec![N::one(); x.len()]);
        for (position, update) in positions.zip(N::read(updates)?) {
            sums[position] = sums[position] + update;
            counts[position] = counts[position] + N::one();
        }
        N::write(x.elem(), x.shape(), sums.into_iter().zip(counts).map(|(sum, count)| divide(sum, count)).collect())
    }
    if same_type(x, updates)?.is_float() {
        averaged::<f64>(x, updates, positions, |sum, count| sum / count)
    } else {
        averaged::<Integer>(x, updates, positions, |sum, count| Wrapping(sum.0.div_euclid(count.0)))
    }
}
