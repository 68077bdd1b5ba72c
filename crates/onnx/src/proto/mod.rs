//! The messages of `proto/onnx.proto`, as prost generates them.

#![allow(missing_docs, clippy::all)]

include!("onnx.rs");
