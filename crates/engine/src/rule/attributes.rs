//! Reading a node's attributes, with the defaults of its signature.

use std::fmt::Display;

use shapecheck_onnx::Attribute;
use shapecheck_onnx::signature::Default;
use shapecheck_types::internal::*;

use super::runtime::numbers_only;
use super::{Node, Outcome, Stop, Type, Value};
use crate::{Code, ElemType};

impl<'a> Node<'a> {
    /// The attribute as the node, or the call of its function, sets it.
    #[inline]
    pub(crate) fn given_attribute(&self, name: &str) -> Option<Attribute<'a>> {
        let model = &*self.engine.model;
        match model.attribute(model.find_attribute(self.id, name)?) {
            Attribute::Reference(_) => {
                Some(model.attribute(self.context.follow(model, model.find_attribute(self.id, name)?)?.0))
            }
            attribute => Some(attribute),
        }
    }

    #[inline]
    fn given_or_default(&self, name: &str) -> Option<Attribute<'a>> {
        self.given_attribute(name).or_else(|| {
            let spec = self.operator.signature.as_ref()?.attributes.iter().find(|spec| spec.name == name)?;
            Some(match spec.default.as_ref()? {
                Default::Int(value) => Attribute::Int(*value),
                Default::Float(value) => Attribute::Float(*value),
                Default::String(value) => Attribute::String(value.as_bytes()),
                Default::Ints(values) => Attribute::Ints(values),
                Default::Floats(values) => Attribute::Floats(values),
                Default::Strings(_) => return None,
            })
        })
    }

    /// Whether the node sets this attribute.
    pub fn has_attribute(&self, name: &str) -> bool {
        self.given_attribute(name).is_some()
    }

    /// An integer attribute that may be missing.
    #[inline]
    pub fn try_int(&self, name: &str) -> Option<i64> {
        if let Attribute::Int(value) = self.given_or_default(name)? { Some(value) } else { None }
    }

    /// An integer attribute. If it is missing and has no default, the node is in error.
    #[inline]
    pub fn int(&self, name: &str) -> Outcome<i64> {
        self.try_int(name)
            .ok_or_else(|| self.fail(Code::BadAttribute, format_args!("needs the integer attribute {name}")))
    }

    /// An integer attribute that must be 1 or more.
    pub fn positive(&self, name: &str) -> Outcome<i64> {
        match self.int(name)? {
            value @ 1.. => Ok(value),
            value => Err(self.bad_attribute(name, "positive", value)),
        }
    }

    /// Whether an integer attribute is there and is not 0.
    #[inline]
    pub fn flag(&self, name: &str) -> bool {
        self.try_int(name).is_some_and(|value| value != 0)
    }

    /// A list of integers.
    #[inline]
    pub fn ints(&self, name: &str) -> Option<&'a [i64]> {
        if let Attribute::Ints(values) = self.given_or_default(name)? { Some(values) } else { None }
    }

    /// A float attribute.
    pub fn float(&self, name: &str) -> Option<f32> {
        if let Attribute::Float(value) = self.given_or_default(name)? { Some(value) } else { None }
    }

    /// A list of floats.
    pub fn floats(&self, name: &str) -> Option<&'a [f32]> {
        if let Attribute::Floats(values) = self.given_or_default(name)? { Some(values) } else { None }
    }

    /// A string attribute that is valid UTF-8.
    pub fn string(&self, name: &str) -> Option<&'a str> {
        if let Attribute::String(bytes) = self.given_or_default(name)? { str::from_utf8(bytes).ok() } else { None }
    }

    /// A string attribute that must be one of `choices`. One that the node does not set, or leaves empty, is the first.
    pub fn choice(&self, name: &str, choices: &[&'static str]) -> Outcome<&'static str> {
        let Some(Attribute::String(given @ [_, ..])) = self.given_attribute(name) else {
            return Ok(choices.first().copied().unwrap_or_default());
        };
        choices.iter().copied().find(|choice| choice.as_bytes() == given).ok_or_else(|| {
            let found = format_args!("{:?}", String::from_utf8_lossy(given));
            self.bad_attribute(name, format_args!("one of {}", choices.join(", ")), found)
        })
    }

    /// A list of strings, as the node sets it.
    pub fn strings(&self, name: &str) -> Option<Vec<&'a [u8]>> {
        if let Attribute::Strings(values) = self.given_or_default(name)? { Some(values.iter().collect()) } else { None }
    }

    /// The dense or sparse tensor of an attribute. Its elements are not read for this.
    pub fn tensor_attribute(&self, name: &str) -> Option<Value<'a>> {
        match self.given_attribute(name)? {
            Attribute::Tensor(tensor) | Attribute::SparseTensor(tensor) => {
                Some(Value::new(self.engine.stored_slot(tensor), self.engine))
            }
            _ => None,
        }
    }

    /// The type in an attribute, with [`Dim::UNKNOWN`](super::Dim::UNKNOWN) for each size that is no number. A damaged one is an error.
    pub fn type_attribute(&self, name: &str) -> Outcome<Option<Type<'a>>> {
        let Some(Attribute::Type(bytes)) = self.given_attribute(name) else { return Ok(None) };
        let damaged = |fault| self.fail(Code::BadAttribute, format_args!("has a type that {fault}"));
        Ok(Some(numbers_only(&wire::decode(bytes).map_err(damaged)?)))
    }

    /// An attribute that the node sets, of whatever kind, as a copy.
    pub fn attribute(&self, name: &str) -> Option<crate::Attribute> {
        Some(crate::Attribute::of_stored(self.given_attribute(name)?, |id| self.engine.decode(id).ok()))
    }

    /// The names of the attributes that the node sets, in the order of the model.
    pub fn attribute_names(&self) -> Vec<&'a str> {
        let model = &*self.engine.model;
        let given = model.node_attributes(self.id).filter(|&id| self.context.follow(model, id).is_some());
        given.map(|id| model.attribute_name(id)).collect()
    }

    /// Whether onnx or onnxruntime defines an attribute of this name, for this version of the operator.
    pub fn defines_attribute(&self, name: &str) -> bool {
        self.operator.signature.iter().flat_map(|it| &it.attributes).any(|spec| spec.name == name)
    }

    /// An attribute that holds the number of an element type. It gives `None` where it is missing or 0.
    pub fn elem_attribute(&self, name: &str) -> Outcome<Option<ElemType>> {
        let known =
            |code| ElemType::from_code(code).ok_or_else(|| self.bad_attribute(name, "an element type's number", code));
        self.try_int(name).filter(|&code| code != 0).map(known).transpose()
    }

    /// The error for an attribute whose value is not what it must be.
    pub fn bad_attribute(&self, name: &str, expected: impl Display, found: impl Display) -> Stop {
        self.fail(Code::BadAttribute, format_args!("needs the attribute {name} to be {expected}, but it is {found}"))
    }

    /// An axis counted from the front. One that is out of range is an error.
    #[inline]
    pub fn axis(&self, axis: i64, rank: usize) -> Outcome<usize> {
        let from_front = if axis < 0 { axis + rank as i64 } else { axis };
        usize::try_from(from_front).ok().filter(|&axis| axis < rank).ok_or_else(|| match rank {
            0 => self.fail(Code::BadAxis, format_args!("is given the axis {axis}, but a scalar has none")),
            _ => self
                .fail(Code::BadAxis, format_args!("needs an axis from -{rank} to {}, but is given {axis}", rank - 1)),
        })
    }

    /// The axis that an attribute names.
    #[inline]
    pub fn axis_attribute(&self, name: &str, rank: usize) -> Outcome<usize> {
        self.axis(self.int(name)?, rank)
    }
}
