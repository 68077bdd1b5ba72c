//! Types, and names with types.

use super::{MAX_TYPE_DEPTH, Parser, Result};
use crate::{
    ElemType,
    proto::{
        TensorShapeProto, TypeProto, ValueInfoProto,
        tensor_shape_proto::{Dimension, dimension},
        type_proto::{Map, Opaque, Optional, Sequence, SparseTensor, Tensor, Value},
    },
};

impl Parser<'_> {
    pub fn at_type(&mut self) -> bool {
        let word = self.peek_word();
        matches!(word, "undefined" | "seq" | "map" | "optional" | "sparse_tensor" | "opaque")
            || ElemType::from_name(word).is_some()
    }

    /// A name with an optional type before it.
    pub fn value_info(&mut self) -> Result<ValueInfoProto> {
        // A type's keyword at the end of an item is a name, as in `(x) => (seq)`.
        let (start, at_type) = (self.offset(), self.at_type());
        self.word();
        let typed = at_type && !matches!(self.peek(), Some(',' | ')'));
        self.at = start;
        let r#type = if typed { Some(self.type_proto(0)?) } else { None };
        let name = self.name()?;
        if !typed && self.peek() == Some('[') {
            self.at = start;
            return Err(self.expected("a type"));
        }
        Ok(ValueInfoProto { name: Some(name), r#type, ..Default::default() })
    }

    /// `depth` is the number of types around this one.
    pub fn type_proto(&mut self, depth: usize) -> Result<TypeProto> {
        if depth > MAX_TYPE_DEPTH {
            return Err(self.error_at(self.at, format!("types are nested past the limit of {MAX_TYPE_DEPTH} levels")));
        }
        if !self.at_type() {
            return Err(self.expected("a type"));
        }
        let value = match self.peek_word() {
            keyword @ ("seq" | "optional" | "map" | "sparse_tensor" | "opaque") => {
                self.word();
                self.expect("(")?;
                let value = self.type_arguments(keyword, depth)?;
                self.expect(")")?;
                value
            }
            _ => Value::TensorType(Tensor { elem_type: self.elem_type()?, shape: self.shape()? }),
        };
        Ok(TypeProto { value: Some(value), denotation: None })
    }

    fn type_arguments(&mut self, keyword: &str, depth: usize) -> Result<Value> {
        let inner = |parser: &mut Self| match parser.peek() {
            Some(')') => Ok(None),
            _ => parser.type_proto(depth + 1).map(|ty| Some(Box::new(ty))),
        };
        Ok(match keyword {
            "seq" => Value::SequenceType(Box::new(Sequence { elem_type: inner(self)? })),
            "optional" => Value::OptionalType(Box::new(Optional { elem_type: inner(self)? })),
            "map" => {
                let key_type = self.elem_type()?;
                self.expect(",")?;
                Value::MapType(Box::new(Map { key_type, value_type: inner(self)? }))
            }
            "sparse_tensor" => {
                Value::SparseTensorType(SparseTensor { elem_type: self.elem_type()?, shape: self.shape()? })
            }
            _ => Value::OpaqueType(match (self.opaque_part()?, self.eat(",")) {
                (domain, true) => Opaque { domain, name: self.opaque_part()? },
                (name, false) => Opaque { domain: None, name },
            }),
        })
    }

    fn opaque_part(&mut self) -> Result<Option<String>> {
        if self.peek() == Some(')') { Ok(None) } else { Ok(Some(self.dotted_name()?.join("."))) }
    }

    /// The parts of a name such as `com.example.Op`.
    pub fn dotted_name(&mut self) -> Result<Vec<String>> {
        let mut parts = vec![self.name()?];
        while self.eat(".") {
            parts.push(self.name()?);
        }
        Ok(parts)
    }

    fn elem_type(&mut self) -> Result<Option<i32>> {
        let elem = ElemType::from_name(self.peek_word());
        if elem.is_none() && self.peek_word() != "undefined" {
            return Err(self.expected("an element type"));
        }
        self.word();
        Ok(elem.map(ElemType::code))
    }

    /// No brackets mean a scalar, and empty ones an unknown rank.
    fn shape(&mut self) -> Result<Option<TensorShapeProto>> {
        if !self.eat("[") {
            return Ok(Some(TensorShapeProto::default()));
        }
        let dim = self.collect("]", Self::dimension)?;
        Ok((!dim.is_empty()).then_some(TensorShapeProto { dim }))
    }

    fn dimension(&mut self) -> Result<Dimension> {
        let value = if self.eat("?") {
            None
        } else if let Some(name) = self.optional_name()? {
            Some(dimension::Value::DimParam(name))
        } else if self.at_number() {
            Some(dimension::Value::DimValue(self.integer()?))
        } else {
            return Err(self.expected("a size, a name or `?`"));
        };
        Ok(Dimension { value, denotation: None })
    }
}
