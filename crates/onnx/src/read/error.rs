//! Why a file cannot be read as a model.

use std::io;

use crate::{Format, text::SyntaxError, wire::WireError};

/// The most bytes in a model file, which is protobuf's own limit.
pub const MAX_FILE_SIZE: usize = i32::MAX as usize;

/// The most levels of subgraphs below the main graph or a function body.
pub const MAX_GRAPH_DEPTH: usize = 64;

/// Why a file cannot be read as a model. Prints as one line, without the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The system refused to open or read it.
    #[error("the file cannot be read: {0}")]
    Io(#[from] io::Error),
    /// The path names a folder.
    #[error("this is a folder: name the .onnx file inside it")]
    Folder,
    /// There is no byte.
    #[error("the file is empty: download or export the model again")]
    Empty,
    /// The file ends inside a field.
    #[error("the file is truncated, or is not an ONNX model: download or export it again")]
    Truncated,
    /// The bytes at that offset are not protobuf.
    #[error("the file is damaged at byte {0}, or is not an ONNX model: download or export it again")]
    Damaged(u32),
    /// The file is of another known kind.
    #[error("this is {what}, not an ONNX model: {advice}")]
    OtherFormat {
        /// What the file is.
        what: &'static str,
        /// How to get a model instead.
        advice: &'static str,
    },
    /// The model is in this format, and was read as another.
    #[error("this is a model in {}: give the file the extension .{}", .0.description(), .0.extension())]
    Misnamed(Format),
    /// The message has no graph.
    #[error("the file has no graph, so it is truncated or is not an ONNX model: download or export it again")]
    NoGraph,
    /// There are more than [`MAX_FILE_SIZE`] bytes.
    #[error("the file is over protobuf's size limit of 2 GiB: save the model with external data")]
    TooLarge,
    /// Subgraphs go deeper than [`MAX_GRAPH_DEPTH`].
    #[error("graphs are nested past the limit of {MAX_GRAPH_DEPTH} levels: flatten the control flow")]
    TooDeep,
    /// The text model at that offset is not UTF-8.
    #[error("the text at byte {0} is invalid UTF-8: export or save the model again")]
    NotUtf8(u32),
    /// The graph, tensor or type at that offset continues an earlier one. The reader then joins all such parts.
    #[error("a graph, tensor or type is stored in two parts (byte {0})")]
    SplitMessage(u32),
    /// The syntax of a text format is broken.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
}

impl From<WireError> for ReadError {
    fn from(error: WireError) -> Self {
        let (WireError::Overrun(offset) | WireError::Invalid(offset)) = error;
        Self::Damaged(offset)
    }
}

impl ReadError {
    /// The bytes at the start of a file that tell its kind.
    pub const TELLING_BYTES: usize = 256;

    pub(crate) const OTHER_JSON: Self = Self::OtherFormat {
        what: "a JSON file of another kind",
        advice: "it has no `graph`, so name the model's own file, which usually ends in .onnx",
    };

    /// Names the kind of a file that was read as binary, if it is one that people take for a model.
    pub fn explained(self, bytes: &[u8]) -> Self {
        self.explained_as(Format::Binary, bytes)
    }

    /// The same for a file that was read in any format.
    pub(crate) fn explained_as(self, tried: Format, bytes: &[u8]) -> Self {
        let head = bytes[..bytes.len().min(Self::TELLING_BYTES)].to_ascii_lowercase();
        let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head).trim_ascii_start();
        let at = |offset: usize, magic: &[u8]| bytes.get(offset..).is_some_and(|rest| rest.starts_with(magic));
        let (what, advice) = if text.starts_with(b"version https://git-lfs") {
            ("a Git LFS pointer", "fetch the real file with `git lfs pull`")
        } else if text.starts_with(b"<!doctype html") || text.starts_with(b"<html") {
            ("an HTML page", "download the raw file instead of the page about it")
        } else if at(0, b"PK\x03\x04") {
            ("a zip archive", "unpack it or, if it is a PyTorch checkpoint, export it to ONNX")
        } else if at(4, b"\0\0\0\0{") {
            ("a safetensors file", "it holds only weights, so export the model to ONNX")
        } else if at(4, b"ORTM") {
            ("an .ort file of onnxruntime", "use the .onnx file that it was converted from")
        } else {
            let is_object = text.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""));
            return match Format::of_start(bytes) {
                Some(found) if found != tried => Self::Misnamed(found),
                None if is_object && tried != Format::Json => Self::OTHER_JSON,
                _ => self,
            };
        };
        Self::OtherFormat { what, advice }
    }
}
