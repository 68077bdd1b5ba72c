//! What stands in the way, and the refusal that lists it.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_onnx::edit::EditError;
use shapecheck_onnx::{Model, NodeId};
use shapecheck_types::internal::*;
use shapecheck_types::{Code, Diagnostic, Error, Severity};

/// Why one node cannot be relaxed. It follows the name of the node's operator, as in "has no rule".
pub(super) struct Obstacle(pub String);

impl From<&str> for Obstacle {
    fn from(reason: &str) -> Self {
        Self(reason.into())
    }
}

impl From<String> for Obstacle {
    fn from(reason: String) -> Self {
        Self(reason)
    }
}

impl From<EditError> for Obstacle {
    fn from(error: EditError) -> Self {
        Self(format!("cannot be rewritten: {error}"))
    }
}

#[derive(Default)]
pub(super) struct Obstacles {
    found: Vec<(NodeId, String)>,
    nodes: FxHashSet<NodeId>,
}

impl Obstacles {
    /// Keeps the first reason of each node.
    pub fn add(&mut self, node: NodeId, obstacle: impl Into<Obstacle>) {
        if self.nodes.insert(node) {
            self.found.push((node, obstacle.into().0));
        }
    }

    /// Refuses if there are any. The nodes that have one reason share a diagnostic.
    pub fn refuse(self, model: &Model) -> Result<(), Error> {
        let (mut diagnostics, mut places) = (Vec::<Diagnostic>::new(), FxHashMap::<String, usize>::default());
        for (node, reason) in self.found {
            let (location, message) = (model.locate(node), format!("{} {reason}", model.operator_of(node).name));
            match places.get(&message) {
                Some(&place) => diagnostics[place].related.push(location),
                None => {
                    places.insert(message.clone(), diagnostics.len());
                    diagnostics.push(diagnostic(message).at(location));
                }
            }
        }
        if diagnostics.is_empty() { Ok(()) } else { Err(Error::not_relaxed(diagnostics)) }
    }
}

pub(super) fn diagnostic(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Severity::Error, Code::CannotRelax, message)
}

/// A refusal that is no node's fault.
pub(super) fn refusal(message: impl Into<String>, advice: impl Into<String>) -> Error {
    Error::not_relaxed(vec![diagnostic(message).note(advice)])
}
