//! Constant tensors.

use super::{Parser, Result};
use crate::{
    ElemType,
    proto::{
        StringStringEntryProto, TensorProto, TypeProto,
        tensor_proto::DataLocation,
        tensor_shape_proto::dimension,
        type_proto::{Tensor, Value},
    },
};

impl Parser<'_> {
    /// The elements in braces, or the place of external data in brackets. `start` is where the type was written.
    pub fn tensor(&mut self, start: usize, ty: Option<&TypeProto>, name: String) -> Result<TensorProto> {
        let not_concrete = || self.error_at(start, "a constant needs a tensor type whose sizes are all numbers");
        let Some(Value::TensorType(Tensor { elem_type, shape: Some(shape) })) = ty.and_then(|ty| ty.value.as_ref())
        else {
            return Err(not_concrete());
        };
        let sizes = shape.dim.iter().map(|dim| match dim.value {
            Some(dimension::Value::DimValue(size)) => Ok(size),
            _ => Err(not_concrete()),
        });
        let (dims, code) = (sizes.collect::<Result<_>>()?, elem_type.unwrap_or(0));
        let mut tensor = TensorProto { name: Some(name), dims, data_type: Some(code), ..Default::default() };
        if self.eat("{") {
            match ElemType::from_code(code.into()) {
                Some(ElemType::Float | ElemType::Complex64) => tensor.float_data = self.collect("}", Self::float)?,
                Some(ElemType::Double | ElemType::Complex128) => tensor.double_data = self.collect("}", Self::float)?,
                Some(ElemType::Int64) => tensor.int64_data = self.collect("}", Self::integer)?,
                Some(ElemType::Uint32 | ElemType::Uint64) => tensor.uint64_data = self.collect("}", Self::integer)?,
                Some(ElemType::String) => {
                    tensor.string_data = self.collect("}", |parser| parser.string().map(String::into_bytes))?;
                }
                // The narrow floats are written by their bits.
                Some(_) => tensor.int32_data = self.collect("}", Self::integer)?,
                None => self.expect("}")?,
            }
        } else if self.eat("[") {
            tensor.set_data_location(DataLocation::External);
            tensor.external_data = self.collect("]", Self::string_entry)?;
        }
        Ok(tensor)
    }

    /// `"key": "value"`
    pub fn string_entry(&mut self) -> Result<StringStringEntryProto> {
        let key = self.string()?;
        self.expect(":")?;
        Ok(StringStringEntryProto { key: Some(key), value: Some(self.string()?) })
    }
}
