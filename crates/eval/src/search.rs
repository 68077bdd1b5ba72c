//! Finding elements by their values.

use std::cmp::Ordering;

use shapecheck_onnx::Tensor;

use crate::number::{Number, doubles, with_number};
use crate::{Call, EvalError, OrInvalid, Result, index, invalid};

/// Elements that have a total order.
pub fn ordered<N: Number>(x: &Tensor) -> Result<Vec<N>> {
    let values = N::read(x)?;
    if values.iter().any(|&value| value.is_nan()) {
        return Err(EvalError::Undefined("runtimes differ on where a NaN ranks"));
    }
    Ok(values)
}

/// The index of the first, or the last, of the greatest or least elements.
pub fn best<N: Number>(row: &[N], wanted: Ordering, last: bool) -> usize {
    let beats = |a: N, b: N| a.partial_cmp(&b) == Some(wanted) || last && a == b;
    (1..row.len()).fold(0, |best, i| if beats(row[i], row[best]) { i } else { best })
}

pub fn arg_extreme(call: &Call, wanted: Ordering) -> Result<Tensor> {
    let x = call.input(0)?;
    let (axis, last) = (call.axis(0, x.rank())?, call.on_unless_zero("select_last_index", false)?);
    let mut shape = x.shape().to_vec();
    let size = shape.remove(axis);
    if call.on_if_one("keepdims", true)? {
        shape.insert(axis, 1);
    }
    if size == 0 {
        return Err(invalid("an empty axis has no greatest or least element"));
    }
    call.afford(&shape)?;
    let rows = index::moved_axis(x, axis, x.rank() - 1)?;
    let indices: Vec<usize> =
        with_number!(x.elem(), N => ordered::<N>(&rows)?.chunks(size).map(|row| best(row, wanted, last)).collect());
    index::int64s(&shape, &indices)
}

/// Among equal elements, the earlier comes first.
pub fn top_k(call: &Call) -> Result<Vec<Tensor>> {
    let x = call.input(0)?;
    let (axis, last) = (call.axis(-1, x.rank())?, x.rank() - 1);
    let k = call.optional(1).map(index::integer).transpose()?.or(call.int("k")?).or_invalid("k is missing")?;
    let (k, size, largest) = (index::size(k)?, x.shape()[axis], call.on_if_one("largest", true)?);
    if k > size {
        return Err(invalid(format!("k is {k}, but the axis has only {size} elements")));
    }
    if k > 1 && !call.on_if_one("sorted", true)? {
        return Err(EvalError::Undefined("the order of an unsorted TopK"));
    }
    let rows = index::moved_axis(x, axis, last)?;
    let shape = [&rows.shape()[..last], &[k]].concat();
    call.afford(&shape)?;
    let indices: Vec<usize> = with_number!(x.elem(), N => {
        ordered::<N>(&rows)?.chunks(size.max(1)).flat_map(|row| ranking(row, largest).into_iter().take(k)).collect()
    });
    let values = index::take(&rows, &shape, indices.iter().enumerate().map(|(i, index)| i / k * size + index))?;
    [values, index::int64s(&shape, &indices)?].iter().map(|output| index::moved_axis(output, last, axis)).collect()
}

fn ranking<N: Number>(row: &[N], descending: bool) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..row.len()).collect();
    indices.sort_by(|&a, &b| {
        let order = row[a].partial_cmp(&row[b]).unwrap_or(Ordering::Equal);
        if descending { order.reverse() } else { order }
    });
    indices
}

/// The coordinates of the elements other than zero, one row for each axis.
pub fn non_zero(call: &Call) -> Result<Tensor> {
    let x = call.input(0)?;
    if x.rank() == 0 {
        return Err(EvalError::Undefined("onnxruntime gives a scalar one coordinate, and the standard none"));
    }
    let marks: Vec<bool> = match x.strings() {
        Some(strings) => strings.map(|string| !string.is_empty()).collect(),
        None => doubles(x)?.into_iter().map(|value| value != 0.0).collect(),
    };
    let positions: Vec<usize> = (0..x.len()).filter(|&i| marks[i]).collect();
    let shape = [x.rank(), positions.len()];
    call.afford(&shape)?;
    let axes = index::strides(x.shape()).into_iter().zip(x.shape());
    let coordinates: Vec<usize> =
        axes.flat_map(|(stride, size)| positions.iter().map(move |i| i / stride % size)).collect();
    index::int64s(&shape, &coordinates)
}
