//! Reading and writing ONNX models, their text syntax and their tensors. Knows nothing of inference.

mod elem_type;
pub mod proto;
pub mod signature;
pub mod tensor;

pub use elem_type::ElemType;
pub use tensor::Tensor;
