//! Reading and writing ONNX models, their text syntax and their tensors. Knows nothing of inference.

mod elem_type;
pub mod proto;
pub mod signature;

pub use elem_type::ElemType;
