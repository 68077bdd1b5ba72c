//! The formats of a model's file, which its extension chooses as it does in `onnx.save`.
//!
//! The rest of the crate works on binary protobuf. JSON and protobuf's text format are translated to and from that.

mod json;
mod schema;
mod textproto;

use std::{panic, path::Path, thread};

use crate::{MAX_FILE_SIZE, Pieces, ReadError, SaveError};

/// How a model is stored in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Binary protobuf.
    Binary,
    /// Protobuf's text format.
    TextProto,
    /// Protobuf's mapping to JSON.
    Json,
    /// ONNX's own text syntax, which is only read.
    Syntax,
}

const EXTENSIONS: [(&str, Format); 8] = [
    ("textproto", Format::TextProto),
    ("txtpb", Format::TextProto),
    ("prototxt", Format::TextProto),
    ("pbtxt", Format::TextProto),
    ("json", Format::Json),
    ("onnxjson", Format::Json),
    ("onnxtxt", Format::Syntax),
    ("onnxtext", Format::Syntax),
];

impl Format {
    /// The format that a file's extension stands for, in capitals or not.
    pub(crate) fn of_name(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default();
        EXTENSIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map_or(Self::Binary, |found| found.1)
    }

    /// The format in which a model is written to this path.
    pub fn of_target(path: &Path) -> Result<Self, SaveError> {
        // `onnx.load` takes `MODEL.JSON` for binary, as it does every extension that it does not know.
        let has_capitals = path.extension().is_some_and(|extension| extension != extension.to_ascii_lowercase());
        match Self::of_name(path) {
            Self::Syntax => Err(SaveError::NoPrinter),
            _ if has_capitals => Ok(Self::Binary),
            format => Ok(format),
        }
    }

    /// The format of a model that starts as these bytes do. It only serves to word an error.
    pub(crate) fn of_start(bytes: &[u8]) -> Option<Self> {
        // Room for a licence in comments.
        const LOOKED_AT: usize = 1 << 16;
        if bytes.first().is_some_and(|&first| u32::from(first) == crate::wire::tag::model::IR_VERSION) {
            return Some(Self::Binary);
        }
        let (head, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(LOOKED_AT)]);
        let lines = head.split(['\r', '\n']).map(str::trim_start).filter(|line| !line.starts_with('#'));
        let text: String = lines.flat_map(str::split_whitespace).collect();
        let starts_with_any = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
        if starts_with_any(&["<ir_version", "<opset_import"]) {
            Some(Self::Syntax)
        } else if starts_with_any(&["ir_version:", "producer_name:", "graph{", "graph:{", "opset_import"]) {
            Some(Self::TextProto)
        } else if text.starts_with('{') && json::MODEL_KEYS.iter().any(|key| text.contains(&format!("\"{key}\":"))) {
            Some(Self::Json)
        } else {
            None
        }
    }

    /// How a message names the format.
    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Binary => "binary protobuf",
            Self::TextProto => "protobuf's text format",
            Self::Json => "JSON",
            Self::Syntax => "ONNX's text syntax",
        }
    }

    /// The usual extension.
    pub(crate) fn extension(self) -> &'static str {
        EXTENSIONS.iter().find(|(_, format)| *format == self).map_or("onnx", |found| found.0)
    }

    /// The contents of a file of this format, for an encoded `ModelProto`. It fails rather than leave anything out.
    pub fn contents(self, model: Pieces) -> Result<Pieces, SaveError> {
        let print = match self {
            Self::Binary => return Ok(model),
            Self::Syntax => return Err(SaveError::NoPrinter),
            Self::TextProto => textproto::print,
            Self::Json => json::print,
        };
        let refusal = |reason| SaveError::OnlyBinary { format: self, reason };
        let text = print(&schema::decode(model.to_vec().into()).map_err(refusal)?) + "\n";
        if text.len() > MAX_FILE_SIZE {
            return Err(refusal("the file would be over the limit of 2 GiB".into()));
        }
        Ok(bytes::Bytes::from(text).into())
    }
}

/// The encoded `ModelProto` for normalised text, which is JSON or else in protobuf's text format.
pub(crate) fn to_binary(format: Format, text: &str) -> Result<Vec<u8>, ReadError> {
    // At the limit on nesting, a debug build of the parser takes some 5 MiB, which is more than most threads have.
    const STACK: usize = 16 << 20;
    let parse = || if format == Format::Json { json::parse(text) } else { textproto::parse(text) };
    if cfg!(target_family = "wasm") {
        return parse();
    }
    thread::scope(|scope| {
        let parser = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, parse)?;
        parser.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}
