//! ONNX's text syntax, as `onnx.parser` reads it.
//!
//! Beyond that, a bare name may be in any script, and lists of tensors, graphs and types keep their items.

mod attribute;
mod graph;
mod tensor;
mod tokens;
mod types;

use tokens::Parser;

use crate::{
    proto::{ModelProto, TypeProto},
    wire::Span,
};

/// The most levels of sequences, optionals and maps around a type.
pub const MAX_TYPE_DEPTH: usize = 32;

/// Text that does not follow the syntax.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct SyntaxError {
    /// The line, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
    /// What is wrong there.
    pub message: String,
}

impl SyntaxError {
    pub(crate) fn at(text: &str, offset: usize, message: String) -> Self {
        let before = &text[..offset];
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        Self { line: before.matches('\n').count() + 1, column: before[line_start..].chars().count() + 1, message }
    }
}

type Result<T> = std::result::Result<T, SyntaxError>;

/// Parses a type, such as `seq(float[n, 3])`. `float` is a scalar, and `float[]` has any rank.
pub fn parse_type(text: &str) -> Result<TypeProto> {
    let mut parser = Parser::new(text);
    let ty = parser.type_proto(0)?;
    if parser.peek().is_some() { Err(parser.expected("the end of the type")) } else { Ok(ty) }
}

/// Parses a model.
pub fn parse_model(text: &str) -> Result<ModelProto> {
    Parser::new(&normalize(text)).model()
}

/// The text without a byte order mark, and with plain line ends.
pub(crate) fn normalize(text: &str) -> String {
    // Among line feeds, a carriage return on its own is part of a string.
    let line_end = if text.contains('\n') { "\r\n" } else { "\r" };
    text.strip_prefix('\u{feff}').unwrap_or(text).replace(line_end, "\n")
}

/// Parses normalised text. Also gives the number and span of each node's line, in the order of their encoding.
pub(crate) fn parse_with_lines(text: &str) -> Result<(ModelProto, Vec<(u32, Span)>)> {
    let mut parser = Parser::new(text);
    let model = parser.model()?;
    let ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).chain([text.len()]).collect();
    let line_at = |&offset: &usize| {
        let index = ends.partition_point(|&end| end < offset);
        let start = index.checked_sub(1).map_or(0, |previous| ends[previous] + 1);
        (index as u32 + 1, Span::new(start, ends[index]))
    };
    Ok((model, parser.node_offsets.iter().map(line_at).collect()))
}
