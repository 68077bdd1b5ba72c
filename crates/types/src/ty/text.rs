//! Types as text.

use crate::internal::ErrorInternals;
use std::fmt;
use std::str::FromStr;

use shapecheck_onnx::text::MAX_TYPE_DEPTH;

use super::{Shape, TensorType, Type};
use crate::{ElemType, Error, Formula};

impl<D: fmt::Display> fmt::Display for Type<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable => f.write_str("unreachable"),
            Self::Unknown => f.write_str("?"),
            Self::Tensor(tensor) => tensor.fmt(f),
            Self::SparseTensor(tensor) => write!(f, "sparse({tensor})"),
            Self::Sequence(sequence) => match sequence.length.to_string().as_str() {
                "?" => write!(f, "seq({})", sequence.element),
                length => write!(f, "seq({}, {length})", sequence.element),
            },
            Self::Optional(optional) => write!(f, "optional({})", optional.element),
            Self::Map(map) => write!(f, "map({}, {})", map.key.map_or("?", ElemType::name), map.value),
            Self::Opaque(name) => write!(f, "opaque({}, {})", name.0, name.1),
        }
    }
}

impl<D: fmt::Display> fmt::Display for TensorType<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.elem.map_or("?", ElemType::name))?;
        match &self.shape {
            Some(shape) => shape.fmt(f),
            None => f.write_str("[*]"),
        }
    }
}

impl<D: fmt::Display> fmt::Display for Shape<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[")?;
        for (axis, size) in self.iter().enumerate() {
            write!(f, "{}{size}", if axis == 0 { "" } else { ", " })?;
        }
        f.write_str("]")
    }
}

impl FromStr for Type {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text, MAX_TYPE_DEPTH)
    }
}

fn parse(text: &str, depth: usize) -> Result<Type, Error> {
    let text = text.trim();
    let wrong = |reason: &str| Error::syntax(text, reason);
    let depth = depth.checked_sub(1).ok_or_else(|| wrong(&format!("types nest past the limit of {MAX_TYPE_DEPTH}")))?;
    let container = text.strip_suffix(')').and_then(|rest| rest.split_once('('));
    let Some((name, arguments)) = container else {
        return match text {
            "?" => Ok(Type::Unknown),
            "unreachable" => Ok(Type::Unreachable),
            _ => parse_tensor(text).map(Type::Tensor),
        };
    };
    Ok(match (name.trim(), &split(arguments)[..]) {
        ("sparse", [tensor]) => Type::SparseTensor(parse_tensor(tensor)?),
        ("seq", [element]) => Type::sequence(parse(element, depth)?, Formula::UNKNOWN),
        ("seq", [element, length]) => Type::sequence(parse(element, depth)?, length.parse()?),
        ("optional", [element]) => Type::optional(parse(element, depth)?),
        ("map", [key, value]) => Type::map(parse_elem(key)?, parse(value, depth)?),
        ("opaque", [domain, name]) => Type::Opaque(Box::new(((*domain).into(), (*name).into()))),
        _ => return Err(wrong("expected a type such as float[n, 3], seq(T), optional(T) or map(string, T)")),
    })
}

fn parse_tensor(text: &str) -> Result<TensorType, Error> {
    let parts = text.strip_suffix(']').and_then(|rest| rest.split_once('['));
    let missing = "expected an element type and a shape, as in float[n, 3]; float[] is a scalar, float[*] has any rank";
    let (elem, sizes) = parts.ok_or_else(|| Error::syntax(text, missing))?;
    let shape = match sizes.trim() {
        "*" => None,
        "" => Some(Shape::new()),
        sizes => Some(split(sizes).into_iter().map(str::parse).collect::<Result<_, _>>()?),
    };
    Ok(TensorType { elem: parse_elem(elem.trim())?, shape })
}

fn parse_elem(name: &str) -> Result<Option<ElemType>, Error> {
    let unknown = || Error::syntax(name, "expected an element type such as float, float16, double, int64 or bool");
    (name != "?").then(|| ElemType::from_name(name).ok_or_else(unknown)).transpose()
}

/// Splits at the commas that are outside all brackets.
fn split(text: &str) -> Vec<&str> {
    let mut depth = 0i64;
    let outer_comma = |character| {
        depth += i64::from(matches!(character, '(' | '[')) - i64::from(matches!(character, ')' | ']'));
        character == ',' && depth == 0
    };
    text.split(outer_comma).map(str::trim).collect()
}
