//! Protobuf's text format.

use miette::Diagnostic;
use prost::Message;
use prost_reflect::{DynamicMessage, text_format::FormatOptions};

use super::schema::{self, MAX_DEPTH};
use crate::ReadError;

/// Triton, TensorFlow and Caffe use the same extensions.
const OTHER_KIND: ReadError = ReadError::OtherFormat {
    what: "a text file of another kind",
    advice: "it has no `graph`, so name the model's own file, or export the model to ONNX",
};

pub(super) fn parse(text: &str) -> Result<Vec<u8>, ReadError> {
    check_depth(text)?;
    match DynamicMessage::parse_text_format(schema::model(), text) {
        Ok(model) => Ok(model.encode_to_vec()),
        Err(_) if !text.contains("ir_version") && !text.lines().any(|line| line.starts_with("graph")) => {
            Err(OTHER_KIND)
        }
        Err(error) => {
            let place = error.labels().and_then(|mut labels| labels.next());
            Err(schema::error_at(text, place.map_or(text.trim_end().len(), |it| it.offset()), &error.to_string()))
        }
    }
}

pub(super) fn print(model: &DynamicMessage) -> String {
    model.to_text_format_with_options(&FormatOptions::new().pretty(true))
}

fn check_depth(text: &str) -> Result<(), ReadError> {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 0, 0usize);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'{' | b'<' if depth == MAX_DEPTH => return Err(schema::too_deep(text, at)),
            b'{' | b'<' => depth += 1,
            b'}' | b'>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        at = match byte {
            b'"' | b'\'' => schema::string_end(bytes, at),
            b'#' => text[at..].find('\n').map_or(text.len(), |length| at + length),
            _ => at + 1,
        };
    }
    Ok(())
}
