//! Reading and writing ONNX models, their text syntax and their tensors. Knows nothing of inference.

pub mod edit;
mod elem_type;
mod files;
mod format;
mod model;
mod order;
pub mod proto;
mod read;
pub mod signature;
pub mod tensor;
pub mod text;
mod type_outline;
pub mod wire;
mod write;

pub use elem_type::ElemType;
pub use files::{is_same_file, require_files, temporary_folder};
pub use format::Format;
pub use model::*;
pub use read::{MAX_FILE_SIZE, MAX_GRAPH_DEPTH, ReadError};
pub use tensor::Tensor;
pub use wire::Pieces;
pub use write::{
    Annotations, BytesWritten, STANDARD_OUTPUT, SaveError, SaveOptions, Saved, is_stream, may_be_read_at_load,
    write_atomically,
};
