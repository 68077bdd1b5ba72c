//! Errors, warnings and notes, which every document about a model ends with.

use serde::Serialize;
use shapecheck_types::{self as types, Location};

use super::{Located, each};
use crate::Source;

/// An error, a warning or a note.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diagnostic {
    /// `error`, `warning` or `note`.
    pub severity: String,
    /// Its kind, as a name such as `shape-mismatch`.
    pub code: String,
    /// What is the matter, for people.
    pub message: String,
    /// The node that it is about.
    #[serde(flatten)]
    pub located: Located,
    /// The node's line, in a model that is text.
    pub line: Option<u32>,
    /// The module that the exporter made the node from.
    pub module: Option<String>,
    /// The line of source that the exporter made the node from.
    pub trace: Option<String>,
    /// The node's inputs.
    pub operands: Vec<Operand>,
    /// Further nodes of which it says the same.
    pub related: Vec<Related>,
    /// Further sentences for people.
    pub notes: Vec<String>,
}

impl From<&types::Diagnostic> for Diagnostic {
    fn from(found: &types::Diagnostic) -> Self {
        let node = found.node.as_ref();
        let operand =
            |it: &types::Operand| Operand { name: it.name.clone(), ty: it.ty.to_string(), origin: it.origin.clone() };
        Self {
            severity: found.severity.to_string(),
            code: found.code.name().into(),
            message: found.message.clone(),
            located: Located::at(&found.node),
            line: node.and_then(|node| Some(node.line.as_ref()?.0)),
            module: node.and_then(|node| node.module.clone()),
            trace: node.and_then(|node| node.trace.clone()),
            operands: found.operands.iter().map(operand).collect(),
            related: each(&found.related),
            notes: found.notes.clone(),
        }
    }
}

/// An input of the node that a diagnostic is about.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Operand {
    /// The value's name.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: String,
    /// Where its clashing size comes from, for people.
    pub origin: Option<String>,
}

/// A further node of which a diagnostic says the same.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Related {
    /// The node.
    #[serde(flatten)]
    pub located: Located,
    /// Its line, in a model that is text.
    pub line: Option<u32>,
    /// The module that the exporter made it from.
    pub module: Option<String>,
    /// The line of source that the exporter made it from.
    pub trace: Option<String>,
}

impl From<&Location> for Related {
    fn from(node: &Location) -> Self {
        let line = node.line.as_ref().map(|line| line.0);
        Self { located: node.into(), line, module: node.module.clone(), trace: node.trace.clone() }
    }
}

impl Source<'_> {
    pub(super) fn diagnostics(&self) -> Vec<Diagnostic> {
        each(self.findings.diagnostics())
    }
}
