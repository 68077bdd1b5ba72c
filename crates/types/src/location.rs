//! Where a node is, in a person's terms.

use std::fmt;

use shapecheck_onnx::{Model, NodeId, ValueId};

use crate::printable;

/// A node, as a person would look for it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The node's name. For a node without one, its operator and first output, as in `Add(y)`.
    pub name: String,
    /// Its operator, after the domain if that is not the standard one.
    pub operator: String,
    /// The subgraphs or the function that it lies in, outermost first.
    pub scope: Vec<String>,
    /// In a text model, the number and the text of its line.
    pub line: Option<(u32, String)>,
    /// The module that the exporter says it came from.
    pub module: Option<String>,
    /// The exporter's stack trace.
    pub trace: Option<String>,
    handle: Handle,
}

/// Names may repeat, so only this tells which node it is. It takes no part in a comparison, since a node of an edited
/// model is the same to a person under another handle.
#[derive(Clone, Copy, Debug, Eq)]
struct Handle(NodeId);

impl PartialEq for Handle {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// The methods that only the workspace may use.
#[easy_ext::ext(LocationInternals)]
pub impl Location {
    /// The node, in the model that it was found in.
    fn id(&self) -> NodeId {
        self.handle.0
    }
}

impl Location {
    /// The innermost place in the [trace](Self::trace) that is not in PyTorch itself, as the exporter spells it.
    pub fn source_line(&self) -> Option<&str> {
        let lines = || self.trace.iter().flat_map(|trace| trace.lines().map(str::trim));
        // Python's tracebacks end with the innermost frame, and those of the older exporter start with it.
        let frames = || {
            let of_python = lines().rev().filter(|line| line.starts_with("File \""));
            of_python.chain(lines().filter(|line| line.contains(".py(")))
        };
        let is_in_torch = |frame: &&str| frame.contains("/torch/") || frame.contains("\\torch\\");
        frames().find(|frame| !is_in_torch(frame)).or_else(|| frames().next())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.name))?;
        if self.scope.is_empty() { Ok(()) } else { write!(f, " in {}", printable(&self.scope.join(" > "))) }
    }
}

/// Finds the [`Location`] of a node.
#[easy_ext::ext(Locate)]
pub impl Model {
    /// Where a node is.
    fn locate(&self, node: NodeId) -> Location {
        Location {
            name: self.node_label(node),
            operator: self.operator_of(node).full_name(),
            scope: self.graph_path(self.node_graph(node)),
            line: self.node_line(node).map(|(number, text)| (number, text.into())),
            module: self.recorded_module(node).map(Into::into),
            trace: self.recorded_trace(node).map(Into::into),
            handle: Handle(node),
        }
    }

    /// Where the node that computes a value is, if one does.
    fn locate_maker(&self, value: ValueId) -> Option<Location> {
        self.producer(value).map(|node| self.locate(node))
    }
}
