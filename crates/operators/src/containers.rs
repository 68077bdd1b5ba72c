//! Sequences and optionals.

use super::concat::{append, require_parts};
use super::elements::saturated;
use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["SequenceEmpty"], empty),
    (ONNX, &["SequenceConstruct"], construct),
    (ONNX, &["SequenceInsert"], insert),
    (ONNX, &["SequenceErase"], erase),
    (ONNX, &["SequenceAt"], at),
    (ONNX, &["SequenceLength"], length),
    (ONNX, &["SplitToSequence"], |node| split(node).and_then(|()| keep_alike(node))),
    (ONNX, &["ConcatFromSequence"], concat),
    (ONNX, &["Optional"], optional),
    (ONNX, &["OptionalHasElement"], has_element),
    (ONNX, &["OptionalGetElement"], get_element),
];

pub(super) type Sequence<'a> = SequenceType<Dim<'a>>;

/// An input that the signature has found to be a sequence, or of unknown type.
pub(super) fn sequence<'a>(node: &Node<'a>, input: usize) -> Sequence<'a> {
    match node.input_type(input) {
        Type::Sequence(sequence) => *sequence,
        _ => Sequence::new(Type::tensor(None, None), Dim::UNKNOWN),
    }
}

fn common<'a>(a: &Type<'a>, b: &Type<'a>) -> Type<'a> {
    a.join_with(b, |&a, &b| if a.equals(b).holds() { a } else { Dim::UNKNOWN })
}

/// A sequence of exactly these values.
fn listing<'a>(items: Vec<Type<'a>>, elem: Option<ElemType>) -> Type<'a> {
    let element = items.iter().cloned().reduce(|a, b| common(&a, &b)).unwrap_or(Type::tensor(elem, None));
    let mut sequence = Sequence::new(element, (items.len() as i64).into());
    sequence.items = (items.len() <= MAX_FOLLOWED).then_some(items);
    sequence.into()
}

fn tensor_type<'a>(node: &Node<'a>, input: usize) -> Type<'a> {
    Type::tensor(node.elem(input), node.try_shape(input))
}

fn empty(node: &Node) -> Outcome {
    node.set_type(0, &listing(Vec::new(), node.elem_attribute("dtype")?.or(Some(ElemType::Float))))
}

fn construct(node: &Node) -> Outcome {
    node.set_type(0, &listing((0..node.input_count()).map(|input| tensor_type(node, input)).collect(), None))
}

/// The position in an input, or else the last of `places`, counted from the front where it is a constant.
fn position<'a>(node: &Node<'a>, input: usize, length: Dim<'a>, places: Dim<'a>) -> Outcome<Option<usize>> {
    let position = if node.has_input(input) { node.scalar(input)? } else { places - 1 };
    let is_within = position.at_least(-length) & position.below(places) & places.at_least(1);
    node.require(is_within, format_args!("the position {position} to lie within its sequence of {length}"))?;
    let from_front =
        node.constant(position).map(|position| if position < 0 { length + position } else { position.into() });
    Ok(from_front.and_then(Dim::constant).map(saturated))
}

fn insert(node: &Node) -> Outcome {
    let (before, item) = (sequence(node, 0), tensor_type(node, 1));
    if let Some((held, added)) = before.element.elem().zip(item.elem()).filter(|(held, added)| held != added) {
        return Err(
            node.fail(Code::TypeMismatch, format_args!("cannot put a tensor of {added} into a sequence of {held}"))
        );
    }
    let is_empty = before.items.as_ref().is_some_and(Vec::is_empty);
    let after = match (position(node, 2, before.length, before.length + 1)?, before.items) {
        (Some(position), Some(mut items)) => {
            items.insert(position, item);
            listing(items, None)
        }
        _ if is_empty => listing(vec![item], None),
        _ => {
            let joined = common(&before.element, &item);
            let elem = before.element.elem().or(item.elem());
            Type::sequence(Type::tensor(elem, joined.shape().cloned()), before.length + 1)
        }
    };
    node.set_type(0, &after)
}

fn erase(node: &Node) -> Outcome {
    let before = sequence(node, 0);
    let after = match (position(node, 1, before.length, before.length)?, before.items) {
        (Some(position), Some(mut items)) => {
            items.remove(position);
            listing(items, before.element.elem())
        }
        _ => Type::sequence(before.element, before.length - 1),
    };
    node.set_type(0, &after)
}

fn at(node: &Node) -> Outcome {
    let sequence = sequence(node, 0);
    node.set_elem(0, sequence.element.elem());
    let position = position(node, 1, sequence.length, sequence.length)?;
    blame_elements(node);
    let item = position.zip(sequence.items.as_ref()).map(|(position, items)| &items[position]);
    node.set_type(0, item.unwrap_or(&sequence.element))?;
    keep_alike(node)
}

/// Says that if the elements of the first input are all alike, those of the result are the same.
fn keep_alike(node: &Node) -> Outcome {
    node.alike(0).map_or(Ok(()), |element| node.set_alike(0, element))
}

/// A size that differs between the elements was lost in joining them, unless it was never known.
pub(super) fn blame_elements(node: &Node) {
    if node.cause() == Cause::NoFormula {
        node.blame(Cause::Join);
    }
}

fn length(node: &Node) -> Outcome {
    node.set_shape(0, [])?;
    node.set_elements(0, [sequence(node, 0).length])
}

/// Parts of one entry, of a size that is given, or of the sizes that are listed.
fn split<'a>(node: &Node<'a>) -> Outcome {
    let elem = node.elem(0);
    node.set_type(0, &Type::sequence(Type::tensor(elem, None), Dim::UNKNOWN))?;
    let shape = node.shape(0)?;
    let axis = node.axis_attribute("axis", shape.rank())?;
    let (size, rank) = (shape[axis], node.has_input(1).then(|| node.rank(1).ok_or(Stop::UNKNOWN)).transpose()?);
    let (is_scalar, is_listed) = (rank == Some(0), rank > Some(0) && lists_parts(node, size)?);
    // onnxruntime drops the axis for a scalar `split` too, which must then be 1.
    let drops_axis = !is_listed && !node.on_unless_zero("keepdims");
    let part = |size: Dim<'a>| {
        let mut shape = shape.clone();
        if drops_axis {
            _ = shape.remove(axis)
        } else {
            shape[axis] = size
        }
        Type::tensor(elem, shape)
    };
    if is_listed {
        let Some(parts) = node.elements(1) else {
            let (each, count) = equal_parts(node, size)?;
            return node.set_type(0, &Type::sequence(part(each), count));
        };
        require_parts(node, &parts, size)?;
        return node.set_type(0, &listing(parts.iter().map(|&size| part(size)).collect(), elem));
    }
    let chunk = if is_scalar { node.scalar(1)? } else { 1.into() };
    node.require(chunk.at_least(1), format_args!("parts of 1 or more, and has {chunk}"))?;
    if drops_axis && is_scalar {
        node.warn_of_difference(
            "with a scalar split drops the axis, as onnxruntime does; the standard ignores keepdims here",
        );
        let is_empty = shape.iter().fold(size.equals(0), |any, other| any | other.equals(0));
        node.require_in_kernel(chunk.min(size).at_most(1) | is_empty, "parts of 1, since it drops their axis")?;
    }
    let count = size.ceil_div(chunk);
    let sequence = match count.constant().filter(|&count| count <= MAX_FOLLOWED as i64) {
        Some(count) => listing(
            (0..count).map(|index| part(if index + 1 < count { chunk } else { size - chunk * index })).collect(),
            elem,
        ),
        None => Type::sequence(part(if size.divisible_by(chunk).holds() { chunk } else { Dim::UNKNOWN }), count),
    };
    node.set_type(0, &sequence)
}

/// Whether a list of parts counts. onnxruntime takes an empty one for none, and then cuts parts of one entry.
fn lists_parts<'a>(node: &Node<'a>, size: Dim<'a>) -> Outcome<bool> {
    let is_empty = node.flat_length(1).equals(0);
    if is_empty.holds() {
        if node.is_stored(1) {
            return Err(node.fail(Code::BadValue, "needs a list of parts that is not empty"));
        }
        node.keep_unseen(&[1], "an empty list of parts");
    }
    if is_empty.implies(size.equals(0)) || node.assume(!is_empty, "that its list of parts is not empty") {
        return Ok(true);
    }
    if node.decide(is_empty) != Some(true) {
        node.blame_dim(is_empty.indicator());
        return Err(Stop::UNKNOWN);
    }
    node.warn_of_difference(
        "with an empty list cuts parts of one entry, as onnxruntime does; the standard has no part",
    );
    node.keep_misread(&[0, 1], "an empty list of parts");
    Ok(false)
}

/// The size of each part, if they are all alike, and the number of parts, for a list that is too long to follow.
fn equal_parts<'a>(node: &Node<'a>, size: Dim<'a>) -> Outcome<(Dim<'a>, Dim<'a>)> {
    let count = node.flat_length(1);
    let Some(each) = node.alike(1) else {
        node.blame_input(1);
        return Ok((Dim::UNKNOWN, count));
    };
    let what = format_args!("its {count} parts of {each} to add up to the size {size}");
    node.require((count * each).equals(size), what)?;
    Ok((each, count))
}

/// Like Concat, or with `new_axis` a stack.
fn concat<'a>(node: &Node<'a>) -> Outcome {
    let sequence = sequence(node, 0);
    node.set_elem(0, sequence.element.elem());
    node.require(sequence.length.at_least(1), "a sequence that is not empty")?;
    blame_elements(node);
    let stacks = node.on_unless_zero("new_axis");
    if stacks && node.try_int("new_axis") != Some(1) {
        node.keep_unseen(&[0], "a new_axis other than 0 and 1");
    }
    let items = sequence.items.as_deref().unwrap_or(std::slice::from_ref(&sequence.element));
    let rank = items.iter().find_map(Type::shape).ok_or(Stop::UNKNOWN)?.rank();
    let axis = node.axis_attribute("axis", rank + usize::from(stacks))?;
    let operand = |item: &Type<'a>| {
        let mut shape: Shape = item.shape().cloned().unwrap_or_else(|| (0..rank).map(|_| Dim::UNKNOWN).collect());
        if shape.rank() != rank {
            return Err(node.fail(
                Code::RankMismatch,
                format_args!("needs tensors of one rank, but {rank} is not {}", shape.rank()),
            ));
        }
        stacks.then(|| shape.insert(axis, 1));
        Ok(shape)
    };
    let mut shape = operand(&items[0])?;
    for item in &items[1..] {
        append(node, &mut shape, &operand(item)?, axis)?;
    }
    if sequence.items.is_none() {
        shape[axis] = shape[axis] * sequence.length;
    }
    node.set_shape(0, shape)
}

fn optional(node: &Node) -> Outcome {
    let element = if node.has_input(0) { Some(node.input_type(0)) } else { node.type_attribute("type")? };
    let element = element.ok_or_else(|| node.fail(Code::BadAttribute, "needs an input or the attribute type"))?;
    node.set_type(0, &OptionalType::new(element, Some(node.has_input(0))).into())
}

fn has_element(node: &Node) -> Outcome {
    node.set_shape(0, [])?;
    let present = match node.input_type(0) {
        _ if !node.has_input(0) => Some(false),
        Type::Optional(optional) => optional.present,
        Type::Unknown => None,
        _ => Some(true),
    };
    present.map_or(Ok(()), |present| node.set_elements(0, [i64::from(present).into()]))
}

fn get_element(node: &Node) -> Outcome {
    let Type::Optional(optional) = node.input_type(0) else {
        node.pass_through(0, 0);
        return Ok(());
    };
    node.set_type(0, &optional.element)?;
    if optional.present == Some(false) {
        Err(node.fail(Code::BadValue, "needs an optional that has a value"))
    } else {
        Ok(())
    }
}
