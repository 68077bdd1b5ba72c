//! Reading tensors in the place of a sequence of them, which few converters support.

use crate::simplify::patch::{Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::view::{Node, Value, from_front};

/// The most items of a sequence, and the most nodes that build one.
const MAX_ITEMS: usize = 1024;

pub(super) fn remove(proposals: &mut Proposals) {
    proposals.at_each(&["SplitToSequence"], |node| split(node).or_else(|| sliced(node)));
    proposals.at_each(&["SequenceAt"], |node| {
        let items = items(node.input(0)?)?;
        let item = items[from_front(place(node)?, items.len())?];
        Patch::at(node).finish(node.output()?, item.into(), [])
    });
    proposals.at_each(&["ConcatFromSequence"], joined);
}

fn place(reader: Node) -> Option<i64> {
    reader.input(if reader.name() == "SequenceInsert" { 2 } else { 1 })?.ints()?.pop()
}

/// The tensors in a sequence that is built from them at constant places.
fn items(mut sequence: Value) -> Option<Vec<Value>> {
    let mut changes = Vec::new();
    while let Some(change) = sequence.maker(&["SequenceErase", "SequenceInsert"]).filter(|_| changes.len() < MAX_ITEMS)
    {
        changes.push(change);
        sequence = change.input(0)?;
    }
    let mut items: Vec<_> = sequence.maker(&["SequenceConstruct", "SequenceEmpty"])?.inputs().collect();
    for change in changes.into_iter().rev() {
        let length = items.len();
        match (change.name(), change.inputs().count()) {
            ("SequenceInsert", 2) => items.push(change.input(1)?),
            ("SequenceInsert", _) if place(change)? == length as i64 => items.push(change.input(1)?),
            ("SequenceInsert", _) => items.insert(from_front(place(change)?, length)?, change.input(1)?),
            (_, 1) => _ = items.pop()?,
            _ => _ = items.remove(from_front(place(change)?, length)?),
        }
    }
    items.iter().all(|item| item.elem().is_some()).then_some(items)
}

fn joined(node: Node) -> Option<Patch> {
    let (items, axis) = (items(node.input(0)?)?, node.int("axis")?);
    let mut patch = Patch::at(node);
    let parts = (!items.is_empty()).then(|| items.into_iter().map(Operand::from).collect())?;
    let result = if node.int("new_axis") == Some(1) { patch.stack(parts, axis) } else { patch.concat(parts, axis) };
    patch.finish(node.output()?, result, [])
}

/// Each reader of a SplitToSequence with its place, if all are a SequenceAt with a constant one.
fn reads(node: Node<'_>) -> Option<Vec<(Value<'_>, i64)>> {
    let sequence = node.output().filter(|it| !it.is_returned() && (!drops_axis(node) || step(node) == Some(1)))?;
    let read = |reader: Node<'_>| {
        (reader.name() == "SequenceAt" && reader.is_open() && reader.graph() == node.graph()).then(|| place(reader))?
    };
    sequence.readers().map(|reader| Some((reader.output()?, read(reader)?))).collect()
}

/// Whether the parts lose the axis.
fn drops_axis(node: Node) -> bool {
    // onnxruntime, unlike the standard, lets them lose it after a scalar `split` too.
    node.input(1).is_none_or(|it| it.rank() == Some(0)) && node.int("keepdims") == Some(0)
}

/// The length of all parts but the last, unless each part has its own.
fn step(node: Node) -> Option<i64> {
    node.input(1).map_or(Some(1), |step| step.ints().filter(|_| step.rank() == Some(0))?.pop()).filter(|&it| it > 0)
}

/// One Split, if the lengths of the parts are numbers.
fn split(node: Node) -> Option<Patch> {
    let (input, axis, reads) = (node.input(0)?, node.axis(0)?, reads(node)?);
    let lengths: Vec<i64> = match step(node) {
        Some(step) => {
            let size = input.size(axis)?;
            let starts = (0..=MAX_ITEMS as i64).map(|item| item.saturating_mul(step));
            starts.take_while(|&start| start < size).map(|start| step.min(size - start)).collect()
        }
        None => node.input(1).filter(|it| it.rank() == Some(1))?.ints()?,
    };
    (reads.len() > 1 && lengths.len() <= MAX_ITEMS || step(node).is_none()).then_some(())?;
    let mut patch = Patch::at(node);
    let parts = patch.split(input.into(), axis, &lengths);
    for (item, place) in reads {
        let part = parts[from_front(place, parts.len())?].clone();
        let part = if drops_axis(node) { patch.add_with_list("Squeeze", part, &[axis as i64]) } else { part };
        patch.replace(item, part);
    }
    patch.absorb(node);
    Some(patch)
}

/// A Gather or a Slice for each reader, which need not know how many parts there are.
fn sliced(node: Node) -> Option<Patch> {
    let (input, axis, step) = (node.input(0)?, node.axis(0)?, step(node)?);
    let mut patch = Patch::at(node);
    for (item, place) in reads(node)? {
        let part = if step == 1 {
            let index = if drops_axis(node) { Operand::scalar(place) } else { Operand::list(&[place]) };
            let part = patch.add("Gather", [input.into(), index]);
            patch.set_axis(axis);
            part
        } else {
            let start = place.checked_mul(step).filter(|&start| start >= 0)?;
            let bounds = [start, start.saturating_add(step), axis as i64].map(|number| Operand::list(&[number]));
            patch.add("Slice", [input.into()].into_iter().chain(bounds))
        };
        patch.replace(item, part);
    }
    patch.absorb(node);
    Some(patch)
}
