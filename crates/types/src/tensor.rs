//! Concrete tensors.

use shapecheck_onnx::proto::TensorProto;
use shapecheck_onnx::{self as onnx, tensor::Overflow};

use crate::{ElemType, Error, Formula, Shape, Type};

/// An immutable array of one element type, in row-major order. A clone shares the elements.
///
/// ```
/// # use shapecheck_types as shapecheck;
/// use shapecheck::{ElemType, Tensor};
///
/// let weights = Tensor::from_floats(ElemType::Float16, &[2], &[0.5, -1.0])?;
/// assert_eq!(weights.ty().to_string(), "float16[2]");
/// assert_eq!(weights.to_floats(), Some(vec![0.5, -1.0]));
/// # Ok::<(), shapecheck::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tensor(onnx::Tensor);

impl Tensor {
    /// A tensor of an integer type or bool. Each value must fit the type.
    pub fn from_ints(elem: ElemType, shape: &[usize], values: &[i64]) -> Result<Self, Error> {
        Self::checked(onnx::Tensor::from_i64s(elem, shape, values), elem, shape, values.len(), "integers")
    }

    /// A tensor of a float type, with the element nearest to each value.
    pub fn from_floats(elem: ElemType, shape: &[usize], values: &[f64]) -> Result<Self, Error> {
        let rounded = onnx::Tensor::from_rounded(elem, shape, values.iter().copied(), Overflow::NonFinite);
        Self::checked(rounded, elem, shape, values.len(), "floats")
    }

    /// A tensor of strings.
    pub fn from_strings(shape: &[usize], values: &[impl AsRef<[u8]>]) -> Result<Self, Error> {
        let strings = onnx::Tensor::from_strings(shape, values.iter().map(|value| value.as_ref().into()).collect());
        Self::checked(strings, ElemType::String, shape, values.len(), "strings")
    }

    /// A tensor of any type but string, from ONNX's raw data: little-endian, with elements under 8 bits packed.
    pub fn from_bytes(elem: ElemType, shape: &[usize], bytes: &[u8]) -> Result<Self, Error> {
        let proto = TensorProto {
            data_type: Some(elem.code()),
            dims: shape.iter().map(|&size| size.try_into().unwrap_or(-1)).collect(),
            raw_data: Some(bytes.to_vec().into()),
            ..TensorProto::default()
        };
        Self::checked(onnx::Tensor::from_proto(&proto, None).ok(), elem, shape, bytes.len(), "bytes")
    }

    fn checked(
        made: Option<onnx::Tensor>,
        elem: ElemType,
        shape: &[usize],
        count: usize,
        unit: &str,
    ) -> Result<Self, Error> {
        let (made, elem) = (made.map(Self), elem.name());
        made.ok_or_else(|| Error::Invalid(format!("these {count} {unit} do not fit a tensor of type {elem}{shape:?}")))
    }

    /// The type of the elements.
    pub fn elem(&self) -> ElemType {
        self.0.elem()
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    /// The element type and the shape.
    pub fn ty(&self) -> Type {
        Type::tensor(self.elem(), self.shape().iter().map(|&size| Formula::from(size as i64)).collect::<Shape>())
    }

    /// The elements of an integer type or bool. `None` for another type, or if a `uint64` does not fit.
    pub fn to_ints(&self) -> Option<Vec<i64>> {
        self.0.to_i64s()
    }

    /// The elements of a float type, exactly.
    pub fn to_floats(&self) -> Option<Vec<f64>> {
        self.0.to_f64s()
    }

    /// The elements of type string.
    pub fn to_strings(&self) -> Option<Vec<&[u8]>> {
        Some(self.0.strings()?.collect())
    }

    /// The elements of any other type, as [`Self::from_bytes`] reads them.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        (self.elem() != ElemType::String).then(|| self.0.to_proto("").raw_data.unwrap_or_default().to_vec())
    }
}

/// The methods that only the workspace may use.
#[easy_ext::ext(TensorInternals)]
pub impl Tensor {
    /// Wraps the tensor that the reader and the kernels work with.
    fn of(raw: onnx::Tensor) -> Self {
        Self(raw)
    }

    /// That tensor.
    fn raw(&self) -> &onnx::Tensor {
        &self.0
    }
}
