//! The operators of `ai.onnx.ml`. Where the standard leaves a shape open, it is onnxruntime's.

pub(super) mod features;
pub(super) mod predictors;

use crate::prelude::*;

/// The numbers of rows and of features in the first input. A vector is one row.
fn rows_and_features<'a>(node: &Node<'a>) -> Outcome<[Dim<'a>; 2]> {
    match node.try_shape(0).as_deref() {
        None => Ok([node.unknown(), Dim::UNKNOWN]),
        Some(&[features]) => Ok([1.into(), features]),
        Some(&[rows, features]) => Ok([rows, features]),
        Some(sizes) => Err(node.wrong_rank(0, "1 or 2", sizes.len())),
    }
}

/// The element type and the length of an attribute that is a list or a tensor, unless it is missing or empty.
fn list(node: &Node, name: &str) -> Option<(ElemType, i64)> {
    let tensor = |tensor: Value| Some((tensor.elem()?, tensor.total().and_then(Dim::constant).unwrap_or(i64::MAX)));
    let (elem, length) = (node.ints(name).map(|values| (ElemType::Int64, values.len() as i64)))
        .or_else(|| Some((ElemType::Float, node.floats(name)?.len() as i64)))
        .or_else(|| Some((ElemType::String, node.strings(name)?.len() as i64)))
        .or_else(|| tensor(node.tensor_attribute(name)?))?;
    (length > 0 && node.has_attribute(name)).then_some((elem, length))
}

fn length(node: &Node, name: &str) -> i64 {
    list(node, name).map_or(0, |(_, length)| length)
}

/// The element type and the length of whichever of these attributes the node sets.
fn one_list_of(node: &Node, names: &[&str]) -> Outcome<(ElemType, i64)> {
    let mut lists = names.iter().filter_map(|name| list(node, name));
    match (lists.next(), lists.next()) {
        (Some(only), None) => Ok(only),
        _ => {
            Err(node.fail(Code::BadAttribute, format_args!("needs exactly one of the attributes {}", names.join(", "))))
        }
    }
}

/// Requires attributes that are columns of one table to be equally long.
fn require_one_length(node: &Node, names: &[&str]) -> Outcome {
    let expected = length(node, names[0]);
    match names.iter().map(|name| (name, length(node, name))).find(|&(_, length)| length != expected) {
        Some((name, found)) => Err(node.bad_attribute(
            name,
            format_args!("of length {expected}, like {}", names[0]),
            format_args!("of length {found}"),
        )),
        None => Ok(()),
    }
}
