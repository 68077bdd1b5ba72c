//! Operators that make a tensor from attributes and a few numbers.

use super::elements::{each_index, offset, static_shape};
use super::{Entry, ONNX};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["Constant"], constant),
    (ONNX, &["ConstantOfShape"], constant_of_shape),
    (ONNX, &["Range"], range),
    (ONNX, &["OneHot"], one_hot),
    (ONNX, &["EyeLike"], |node| like_input(node).and_then(|()| node.set_shape(0, node.shape_of_rank(0, 2)?))),
    (ONNX, &["RandomNormalLike", "RandomUniformLike", "Bernoulli"], like_input),
    (ONNX, &["RandomNormal", "RandomUniform"], random),
    (ONNX, &["Multinomial"], multinomial),
];

fn constant(node: &Node) -> Outcome {
    let names = node.attribute_names();
    let Some((&name, others)) = names.split_first() else {
        return Err(node.fail(Code::BadAttribute, "needs an attribute that holds its value"));
    };
    // onnxruntime takes the first attribute for the value, whatever its name. Later ones that start with `__` are marks.
    if !node.defines_attribute(name) || others.iter().any(|other| !other.starts_with("__")) {
        node.warn_of_difference(format_args!(
            "has the value of its first attribute, `{name}`, as in onnxruntime; the standard wants one that it defines"
        ));
    }
    if let Some(tensor) = node.tensor_attribute(name) {
        node.set_value(0, tensor);
        return Ok(());
    }
    let value = node.attribute(name);
    let (elem, count) = match &value {
        Some(Attribute::Int(_)) => (ElemType::Int64, None),
        Some(Attribute::Float(_)) => (ElemType::Float, None),
        Some(Attribute::String(_)) => (ElemType::String, None),
        Some(Attribute::Ints(values)) => (ElemType::Int64, Some(values.len())),
        Some(Attribute::Floats(values)) => (ElemType::Float, Some(values.len())),
        Some(Attribute::Strings(values)) => (ElemType::String, Some(values.len())),
        _ => return Err(node.fail(Code::BadAttribute, "needs a tensor, numbers or strings as its value")),
    };
    node.set_elem(0, elem);
    node.set_shape(0, count.map(|count| Dim::from(count as i64)).as_slice())?;
    match value {
        Some(Attribute::Int(value)) => node.set_elements(0, shape![value]),
        Some(Attribute::Ints(values)) if node.tracks(0) => {
            node.set_elements(0, values.into_iter().map(Dim::from).collect::<Shape>())
        }
        _ => Ok(()),
    }
}

fn constant_of_shape(node: &Node) -> Outcome {
    let value = node.tensor_attribute("value");
    node.set_elem(0, value.map_or(Some(ElemType::Float), Value::elem));
    if let Some(count) = value.and_then(|value| value.total()?.constant()).filter(|&count| count != 1) {
        return Err(node.bad_attribute("value", "a tensor of one element", format_args!("one of {count}")));
    }
    if node.rank(0) == Some(0) {
        return Err(node.wrong_rank(0, 1, 0));
    }
    node.set_shape(0, node.flat_sizes(0)?)?;
    let filling = value.and_then(|value| value.elements()?.pop());
    filling.map_or(Ok(()), |filling| node.set_alike(0, filling))
}

/// `max(ceil((limit - start)/delta), 0)` numbers.
pub(super) fn range(node: &Node) -> Outcome {
    (0..3).try_for_each(|input| node.require_one_element(input))?;
    if let Some(input) = (0..3).find(|&input| matches!(node.rank(input), Some(1..))) {
        node.allow_constant_for_scalar(input, &[0, 1, 2], &[]);
    }
    if node.elem(0).is_none_or(ElemType::is_float) {
        return node.set_shape(0, [float_range(node)?]);
    }
    let (start, limit) = (node.scalar(0)?, node.scalar(1)?);
    let delta = if node.has_input(2) { node.scalar(2)? } else { 1.into() };
    let length = steps(node, start, limit, delta)?;
    node.set_shape(0, [length])?;
    if length.constant().is_none() && limit.constant().is_some_and(|limit| limit < 0) {
        node.keep_falling_range();
    }
    match (length.constant().filter(|_| node.tracks(0)), delta.constant()) {
        (Some(length), _) => node.set_elements(0, (0..length).map(|index| start + delta * index).collect::<Shape>())?,
        (None, Some(step)) => node.set_ramp(0, Ramp { start, step }),
        (None, None) => {}
    }
    Ok(())
}

fn steps<'a>(node: &Node<'a>, start: Dim<'a>, limit: Dim<'a>, delta: Dim<'a>) -> Outcome<Dim<'a>> {
    node.require(delta.is_true(), format_args!("a step other than 0, and has {delta}"))?;
    node.blame_dim(delta);
    Ok(match node.decide(delta.above(0)) {
        Some(true) => (limit - start).ceil_div(delta).max(0),
        Some(false) => (start - limit).ceil_div(-delta).max(0),
        None => Dim::UNKNOWN,
    })
}

/// onnxruntime takes both steps in double precision, whatever the type.
fn float_range<'a>(node: &Node<'a>) -> Outcome<Dim<'a>> {
    let read = |input| {
        if node.has_input(input) { node.real_scalar(input) } else { Real::from(1.0) }
    };
    let (start, limit, delta) = (read(0), read(1), read(2));
    let double = FloatFormat::DOUBLE;
    let length = match (start.constant(), limit.constant(), delta.constant()) {
        (_, _, Some(0.0)) => return Err(node.fail(Code::BadValue, "needs a step other than 0")),
        (Some(start), Some(limit), Some(delta)) => Real::from((limit - start) / delta),
        (_, _, Some(delta @ ..0.0)) => start.minus(limit, double).over(Real::from(-delta), double),
        _ => limit.minus(start, double).over(delta, double),
    };
    Ok(node.to_integer(length, Rounding::Up, double).max(0))
}

/// An axis of `depth` entries is inserted.
fn one_hot(node: &Node) -> Outcome {
    node.require_one_element(1)?;
    node.require_shape(2, shape![2])?;
    let depth = match node.elem(1).and_then(FloatFormat::of) {
        Some(precision) => node.to_integer(node.real_scalar(1), Rounding::TowardZero, precision),
        None => node.scalar(1)?,
    };
    node.require_in_kernel(depth.at_least(1), format_args!("its depth {depth} to be 1 or more"))?;
    let mut shape = node.shape(0)?;
    if shape.is_empty() {
        node.refuse_if_seen(&[0], "a scalar for its indices", || node.wrong_rank(0, "1 or more", 0))?;
    }
    let axis = node.axis_attribute("axis", shape.rank() + 1)?;
    shape.insert(axis, depth);
    node.set_shape(0, &shape)?;
    // TorchScript spells the repeats of `repeat_interleave` so, with a size for the value that is on.
    let is_followed = node.follows(0, 0..3) && node.tracks(0) && node.input(0).is_constant();
    let Some((indices, values)) = is_followed.then(|| node.constants(0).zip(node.elements(2))).flatten() else {
        return Ok(());
    };
    let sizes = static_shape(&shape);
    let hot = each_index(&sizes, |index| {
        let others = |all: &[usize]| [&all[..axis], &all[axis + 1..]].concat();
        let chosen = indices[offset(&others(&sizes), others(index))];
        usize::from([0, sizes[axis] as i64].contains(&(index[axis] as i64).saturating_sub(chosen)))
    });
    // Before opset 11 the standard had no negative indices, though onnxruntime takes them.
    if node.opset() < 11 && indices.iter().any(|&index| index < 0) {
        return Ok(());
    }
    node.set_elements(0, hot.iter().map(|&pick| values[pick]).collect::<Shape>())
}

fn like_input(node: &Node) -> Outcome {
    node.set_shape_like(0, 0);
    node.set_elem(0, node.elem_attribute("dtype")?.or(node.elem(0)));
    Ok(())
}

fn random(node: &Node) -> Outcome {
    node.set_elem(0, node.elem_attribute("dtype")?);
    node.set_shape(0, node.ints("shape").unwrap_or_default().iter().map(|&size| size.into()).collect::<Shape>())
}

fn multinomial(node: &Node) -> Outcome {
    node.set_elem(0, node.elem_attribute("dtype")?);
    let [batch, classes] = node.dims(0)?;
    node.require_entries(&[batch, classes], "an input that is not empty")?;
    node.set_shape(0, shape![batch, node.positive("sample_size")?])
}
