//! Reading elements by index.

use shapecheck_onnx::Tensor;

use crate::index::{self, index, strides};
use crate::{Call, OrInvalid, Result, invalid};

pub fn gather(call: &Call) -> Result<Tensor> {
    let (x, indices) = (call.input(0)?, call.input(1)?);
    along_axis(call, x, call.axis(0, x.rank())?, &index::integers(indices)?, indices.shape())
}

/// Keeps the slices whose condition is true. Without an axis, the input is flattened first.
pub fn compress(call: &Call) -> Result<Tensor> {
    let x = call.input(0)?;
    let x = if call.int("axis")?.is_some() { x.clone() } else { index::reshaped(x, &[x.len()])? };
    let conditions = (0..).zip(index::integers(call.input(1)?)?);
    let kept: Vec<i64> = conditions.filter(|&(_, holds)| holds != 0).map(|(i, _)| i).collect();
    along_axis(call, &x, call.axis(0, x.rank())?, &kept, &[kept.len()])
}

fn along_axis(call: &Call, x: &Tensor, axis: usize, indices: &[i64], indices_shape: &[usize]) -> Result<Tensor> {
    let (size, inner) = (x.shape()[axis], strides(x.shape())[axis]);
    let shape = [&x.shape()[..axis], indices_shape, &x.shape()[axis + 1..]].concat();
    let count = call.afford(&shape)?;
    let indices: Vec<usize> = indices.iter().map(|&each| index(each, size)).collect::<Result<_>>()?;
    let starts =
        (0..count / inner.max(1)).map(|row| (row / indices.len() * size + indices[row % indices.len()]) * inner);
    index::take(x, &shape, starts.flat_map(|start| start..start + inner))
}

pub fn gather_elements(call: &Call) -> Result<Tensor> {
    let (x, indices) = (call.input(0)?, call.input(1)?);
    call.afford(indices.shape())?;
    index::take(x, indices.shape(), element_positions(call, x, indices)?.into_iter())
}

/// For each index, the position in `x` that has the index's own coordinates but for the one on `axis`.
pub fn element_positions(call: &Call, x: &Tensor, indices: &Tensor) -> Result<Vec<usize>> {
    let (axis, shape) = (call.axis(0, x.rank())?, indices.shape());
    if shape.len() != x.rank() || (0..x.rank()).any(|each| each != axis && shape[each] > x.shape()[each]) {
        return Err(invalid("the indices should have the data's rank, and be no larger on the other axes"));
    }
    let (from, to) = (strides(shape), strides(x.shape()));
    let position = |(i, value): (usize, i64)| {
        let chosen = index(value, x.shape()[axis])?;
        Ok((0..x.rank()).map(|each| to[each] * if each == axis { chosen } else { i / from[each] % shape[each] }).sum())
    };
    index::integers(indices)?.into_iter().enumerate().map(position).collect()
}

pub fn gather_nd(call: &Call) -> Result<Tensor> {
    let x = call.input(0)?;
    let blocks = Blocks::new(call, x, call.input(1)?, index::size(call.int("batch_dims")?.unwrap_or(0))?)?;

    index::take(x, &blocks.shape, blocks.positions())
}

/// The parts of a tensor that rows of coordinates select.
pub struct Blocks {
    /// The shape of all the blocks together.
    pub shape: Vec<usize>,
    starts: Vec<usize>,
    length: usize,
}

impl Blocks {
    pub fn new(call: &Call, x: &Tensor, indices: &Tensor, batch_axes: usize) -> Result<Self> {
        let (&depth, rows) = indices.shape().split_last().or_invalid("the indices should not be a scalar")?;
        let batch = rows.get(..batch_axes).filter(|batch| x.shape().starts_with(batch));
        let batches: usize = batch.or_invalid("the data and the indices differ on a batch axis")?.iter().product();
        let split = x.shape()[batch_axes..].split_at_checked(depth);
        let (indexed, block) = split.or_invalid("a row of indices has more entries than the data has axes")?;
        let (shape, length, coordinates) = ([rows, block].concat(), block.iter().product(), index::integers(indices)?);
        let elements = call.afford(&shape)?;
        // Empty rows that select empty blocks can be many, and there is nothing to check in them.
        let count = if elements == 0 && depth == 0 { 0 } else { rows.iter().product() };
        let start = |row: usize| {
            let mut entries = coordinates[row * depth..].iter().zip(indexed);
            let block = entries.try_fold(row / (count / batches), |at, (&i, &size)| Ok(at * size + index(i, size)?));
            block.map(|block| block * length)
        };
        Ok(Self { shape, starts: (0..count).map(start).collect::<Result<_>>()?, length })
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.starts.iter().flat_map(|&start| start..start + self.length)
    }
}
