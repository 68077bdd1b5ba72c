//! The stored tensors that have one part for each sample of the old batch.
//!
//! A tracer stores an expanded class token or an initial state whole. If its parts are alike, one of them is kept and
//! expanded. The parts of an index table may also go up by even steps, as `arange(batch)*n + columns` does.

use shapecheck_onnx::{ElemType, Tensor};
use shapecheck_types::internal::*;

use super::choices::Settlement;
use super::edits::Amount;
use super::factors::Factor;
use super::trace::Trace;
use crate::relax::Site;
use crate::relax::obstacles::Obstacles;
use crate::relax::writer::{Entry, Made, Writer};
use crate::view::Value;

pub(super) fn rebuild<'v>(writer: &mut Writer<'v>, trace: &Trace<'v>, obstacles: &mut Obstacles) {
    let view = trace.view;
    let is_table = |value: Value| value.producer().is_none_or(|node| node.name() == "Constant");
    let mut tables: Vec<(Site, &[Factor])> = (trace.settled.iter())
        .filter_map(|(&site, it)| if let Settlement::Follows(factors) = it { Some((site, &factors[..])) } else { None })
        .filter(|it| is_table(view.value(it.0.value)))
        .collect();
    tables.sort_by_key(|it| (it.0.value, it.0.axis));
    for group in tables.chunk_by(|a, b| a.0.value == b.0.value) {
        let table = view.value(group[0].0.value);
        writer.move_to(table);
        let outcome = match *group {
            [(site, factors)] => regrown(writer, table, site.axis, factors),
            _ => Ok(None),
        };
        let unlike = || format!("reads {}, a stored table that has other elements for each sample", table.name());
        if let Err(obstacle) = outcome.and_then(|new| writer.replace(table, new.ok_or_else(unlike)?)) {
            table.readers().take(1).for_each(|reader| obstacles.add(reader.id, obstacle.0.as_str()));
        }
    }
}

/// The table for any size of the batch, unless its parts follow no rule.
fn regrown(
    writer: &mut Writer,
    table: Value,
    axis: usize,
    factors: &[Factor],
) -> Made<Option<shapecheck_onnx::edit::DraftValue>> {
    let tensor = table.view.questions.content(table.id).ok_or("reads a table whose elements are not at hand")?;
    let sizes: Option<Vec<usize>> = factors.iter().map(|it| it.old.constant()?.try_into().ok()).collect();
    let (Some(sizes), Some(at), Some(bytes)) = (sizes, factors.iter().position(Factor::is_free), tensor.to_bytes())
    else {
        return Ok(None);
    };
    // The axis is spelled out as its factors, of which one is the batch.
    let mut shape = [&tensor.shape()[..axis], &sizes, &tensor.shape()[axis + 1..]].concat();
    let (place, batch) = (axis + at, sizes[at]);
    let runs: usize = shape[..place].iter().product();
    if factors.iter().filter(|it| !it.is_fixed()).count() > 1 || bytes.is_empty() || bytes.len() % (runs * batch) != 0 {
        return Ok(None);
    }
    shape[place] = 1;
    let parts: Vec<&[u8]> = bytes.chunks(bytes.len() / (runs * batch)).collect();
    let first: Vec<u8> = parts.iter().step_by(batch).copied().flatten().copied().collect();
    let first = shapecheck_types::Tensor::from_bytes(tensor.elem(), &shape, &first).ok();
    let (first, count) =
        (writer.constant(first.map(|it| it.raw().clone()))?, Amount::product(&factors[at..=at]).write(writer)?);
    let grown = if parts.chunks(batch).all(|run| run.iter().all(|part| *part == run[0])) {
        let mut target = vec![Entry::Number(1); shape.len()];
        target[place] = count;
        let target = writer.list(&target)?;
        writer.add("Expand", &[first, target])?
    } else {
        let width = if place + 1 < shape.len() { shape[shape.len() - 1] } else { 1 };
        let Some(steps) = tensor.to_ints().and_then(|all| steps(&all, runs, batch, width)) else { return Ok(None) };
        let (places, steps) =
            (writer.counting(count, place, shape.len())?, Tensor::from_i64s(ElemType::Int64, &[width], &steps));
        let steps = writer.constant(steps)?;
        let offsets = writer.add("Mul", &[places, steps])?;
        let offsets = writer.cast(offsets, Some(tensor.elem()))?;
        writer.add("Add", &[first, offsets])?
    };
    if factors.len() == 1 {
        return Ok(Some(grown));
    }
    let whole = tensor.shape().iter().enumerate().map(|(other, &size)| if other == axis { -1 } else { size as i64 });
    let whole = writer.numbers(whole)?;
    writer.add("Reshape", &[grown, whole]).map(Some)
}

/// For each place on the last axis, what each sample has more than the one before it, if that is the same everywhere.
fn steps(elements: &[i64], runs: usize, batch: usize, width: usize) -> Option<Vec<i64>> {
    let part = elements.len() / (runs * batch);
    let step = |at: usize| elements[at + part].checked_sub(elements[at]);
    let steps: Vec<i64> = (0..width).map(step).collect::<Option<_>>()?;
    let mut followed = (0..elements.len()).filter(|at| at / part % batch + 1 < batch);
    followed.all(|at| step(at) == Some(steps[at % part % width])).then_some(steps)
}
