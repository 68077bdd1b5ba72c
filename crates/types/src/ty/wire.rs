//! Types as ONNX's `TypeProto`.

use std::fmt;
use std::hash::Hash;

use prost::Message;
use rustc_hash::FxHashMap;
use shapecheck_onnx::proto::tensor_shape_proto::{Dimension, dimension};
use shapecheck_onnx::proto::type_proto::{self, Value};
use shapecheck_onnx::proto::{TensorShapeProto, TypeProto};
use shapecheck_onnx::wire::{Lenient, put_header, tag, varint_len};

use super::{TensorType, Type};
use crate::{ElemType, Formula};

/// A size as a model spells it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Spelled {
    /// A `dim_value`.
    Number(i64),
    /// A `dim_param`.
    Text(String),
    /// Missing, `?`, an empty name or a negative number.
    Anonymous,
}

impl Spelled {
    /// The size, if it is a number.
    pub fn number(&self) -> Option<i64> {
        if let &Self::Number(size) = self { Some(size) } else { None }
    }
}

impl From<&Formula> for Spelled {
    fn from(formula: &Formula) -> Self {
        match formula.constant() {
            Some(size) => Self::Number(size),
            None if formula.is_unknown() => Self::Anonymous,
            None => Self::Text(formula.to_string()),
        }
    }
}

impl fmt::Display for Spelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(size) => size.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Anonymous => f.write_str("?"),
        }
    }
}

/// Reads an encoded type. The error completes "its declared type ...".
pub fn decode(bytes: &[u8]) -> Result<Type<Spelled>, String> {
    from_proto(Some(&TypeProto::read(bytes).map_err(|_| "is damaged, or nested too deeply")?))
}

/// The type that a model declares, if there is one and it can be read.
pub fn declared(bytes: Option<&[u8]>) -> Option<Type<Spelled>> {
    decode(bytes?).ok()
}

fn from_proto(ty: Option<&TypeProto>) -> Result<Type<Spelled>, String> {
    Ok(match ty.and_then(|ty| ty.value.as_ref()) {
        None => Type::Unknown,
        Some(Value::TensorType(ty)) => Type::Tensor(tensor(ty.elem_type, ty.shape.as_ref())?),
        Some(Value::SparseTensorType(ty)) => Type::SparseTensor(tensor(ty.elem_type, ty.shape.as_ref())?),
        Some(Value::SequenceType(ty)) => Type::sequence(from_proto(ty.elem_type.as_deref())?, Spelled::Anonymous),
        Some(Value::OptionalType(ty)) => Type::optional(from_proto(ty.elem_type.as_deref())?),
        Some(Value::MapType(ty)) => Type::map(elem(ty.key_type)?, from_proto(ty.value_type.as_deref())?),
        Some(Value::OpaqueType(ty)) => Type::Opaque(Box::new((ty.domain().into(), ty.name().into()))),
    })
}

fn elem(code: Option<i32>) -> Result<Option<ElemType>, String> {
    let known = |code: i32| {
        ElemType::from_code(code.into())
            .ok_or(format!("has the element type number {code}, which ONNX does not define"))
    };
    code.filter(|&code| code != 0).map(known).transpose()
}

fn tensor(code: Option<i32>, shape: Option<&TensorShapeProto>) -> Result<TensorType<Spelled>, String> {
    let size = |dim: &Dimension| match &dim.value {
        Some(dimension::Value::DimValue(size @ 0..)) => Spelled::Number(*size),
        Some(dimension::Value::DimParam(name)) if !matches!(&**name, "" | "?" | "-1") => Spelled::Text(name.clone()),
        _ => Spelled::Anonymous,
    };
    Ok(TensorType { elem: elem(code)?, shape: shape.map(|shape| shape.dim.iter().map(size).collect()) })
}

/// Encodes a type. ONNX cannot say of a value that its element type is unknown, so that gives `None`.
pub fn encode(ty: &Type<Spelled>) -> Option<Vec<u8>> {
    Some(to_proto(ty)?.encode_to_vec())
}

/// Encodes many types, and each of their sizes once.
pub struct Encoder<D, F> {
    spell: F,
    /// Each as a shape of one axis. Those of several, one after the other, are a shape with all of them.
    sizes: FxHashMap<D, Vec<u8>>,
    shape: Vec<u8>,
}

impl<D: Clone + Eq + Hash, F: Fn(&D) -> Spelled> Encoder<D, F> {
    /// One that spells each size by this function.
    pub fn new(spell: F) -> Self {
        Self { spell, sizes: FxHashMap::default(), shape: Vec::new() }
    }

    /// What [`encode`] gives.
    pub fn encode(&mut self, ty: &Type<D>) -> Option<Vec<u8>> {
        let Type::Tensor(TensorType { elem: Some(elem), shape: Some(shape) }) = ty else {
            return encode(&ty.map_sizes(|size| (self.spell)(size)));
        };
        self.shape.clear();
        for size in shape.iter() {
            let one_axis = || shape_proto(&[(self.spell)(size)]).encode_to_vec();
            self.shape.extend_from_slice(self.sizes.entry(size.clone()).or_insert_with(one_axis));
        }
        // Two tags and the element type take a byte each.
        let length = 3 + varint_len(self.shape.len()) + self.shape.len();
        let mut encoded = Vec::with_capacity(1 + varint_len(length) + length);
        put_header(&mut encoded, tag::type_proto::TENSOR, length);
        encoded.extend([tag::tensor_type::ELEMENT as u8, elem.code() as u8]);
        put_header(&mut encoded, tag::tensor_type::SHAPE, self.shape.len());
        encoded.extend_from_slice(&self.shape);
        Some(encoded)
    }
}

/// The same as a message.
pub fn to_proto(ty: &Type<Spelled>) -> Option<TypeProto> {
    let code = |elem: Option<ElemType>| Some(Some(elem?.code()));
    let inner = || Some(Some(Box::new(to_proto(ty.inner()?)?)));
    let shape = ty.shape().map(|shape| shape_proto(shape));
    let value = match ty {
        Type::Unreachable | Type::Unknown => return None,
        Type::Tensor(ty) => Value::TensorType(type_proto::Tensor { elem_type: code(ty.elem)?, shape }),
        Type::SparseTensor(ty) => {
            Value::SparseTensorType(type_proto::SparseTensor { elem_type: code(ty.elem)?, shape })
        }
        Type::Sequence(_) => Value::SequenceType(Box::new(type_proto::Sequence { elem_type: inner()? })),
        Type::Optional(_) => Value::OptionalType(Box::new(type_proto::Optional { elem_type: inner()? })),
        Type::Map(map) => Value::MapType(Box::new(type_proto::Map { key_type: code(map.key)?, value_type: inner()? })),
        Type::Opaque(name) => {
            Value::OpaqueType(type_proto::Opaque { domain: Some(name.0.clone()), name: Some(name.1.clone()) })
        }
    };
    Some(TypeProto { denotation: None, value: Some(value) })
}

fn shape_proto(shape: &[Spelled]) -> TensorShapeProto {
    let value = |size: &Spelled| match size {
        Spelled::Number(size) => Some(dimension::Value::DimValue(*size)),
        Spelled::Text(text) => Some(dimension::Value::DimParam(text.clone())),
        Spelled::Anonymous => None,
    };
    TensorShapeProto { dim: shape.iter().map(|size| Dimension { denotation: None, value: value(size) }).collect() }
}
