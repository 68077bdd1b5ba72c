//! Places where better declarations would change what a runtime does. The walk only notes them: see
//! [`Hazard`] for why, and the crate `shapecheck-analysis` for what follows from them.

use shapecheck_dim::Cond;
use shapecheck_onnx::{GraphId, NodeId, Owner};

use super::Engine;
use super::log::{Claim, ClaimKind};
use crate::rule::{Hazard, Node};

/// A hazard and its node.
#[derive(Clone, Copy, Debug)]
pub struct NotedHazard {
    /// The node.
    pub node: NodeId,
    /// What is the matter with it.
    pub kind: HazardKind,
}

/// What makes a node a hazard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HazardKind {
    /// The graph never completes, and has a node that does not accept the shapes that it would get.
    FailsAtLoad(GraphId),
    /// The graph is a branch of an If before opset 11, where a runtime takes both branches to give one shape.
    TwoShapes(GraphId),
    /// The graph is the body of a Loop that may make no trip, whose scan outputs get the row sizes known at load.
    EmptyRows(GraphId),
    /// The node's rule has said so.
    Stated(Hazard),
}

impl HazardKind {
    /// Completes a sentence that starts with the node.
    pub fn consequence(self) -> String {
        let (fault, outcome) = match self {
            Self::FailsAtLoad(_) => ("a subgraph that never runs and does not accept its shapes", "refuse"),
            Self::TwoShapes(_) => ("two shapes before opset 11", "refuse or misread"),
            Self::EmptyRows(_) => ("a body that may never run", "give other empty results for"),
            Self::Stated(Hazard::RefusedIfSeen { fault, .. } | Hazard::Misread { fault }) => {
                (fault, "refuse or misread")
            }
            Self::Stated(
                Hazard::Overwrites { consequence, .. }
                | Hazard::Fragile { consequence }
                | Hazard::Disputed { consequence },
            ) => return consequence.into(),
        };
        format!("has {fault}, which onnxruntime would {outcome} if it knew more at load")
    }
}

impl Node<'_> {
    pub(crate) fn log_hazard(&self, kind: HazardKind) {
        self.engine.log.borrow_mut().hazards.push(NotedHazard { node: self.id, kind });
    }
}

impl Engine {
    /// The requirements of subgraphs that a later node has made false, as a MatMul that needs `n == 4` does to a
    /// branch that squeezes `n`.
    pub(super) fn broken_by_late_facts(&self) -> Vec<Claim> {
        let is_guarded = |claim: &&Claim| claim.kind == ClaimKind::Requirement && claim.guard != Cond::TRUE;
        let is_broken = |cond| cond != Cond::FALSE && self.solver().resolve_cond(cond) == Cond::FALSE;
        self.log.borrow().claims.iter().filter(is_guarded).filter(|claim| is_broken(claim.cond)).cloned().collect()
    }

    /// Another walk finds such a subgraph failing, unless the late fact is about an unknown, which it would make anew.
    pub(super) fn note_late_hazards(&self) {
        for graph in self.broken_by_late_facts().iter().filter_map(|it| Some(self.model.node_graph(it.node?))) {
            if let Owner::Attribute(node, _) = self.model.graph(graph).owner {
                self.log.borrow_mut().hazards.push(NotedHazard { node, kind: HazardKind::FailsAtLoad(graph) });
            }
        }
    }
}
