//! What stands in the way, and the refusal that lists it.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_analysis::{Clause, FAR_SIZES, Findings};
use shapecheck_dim::{Arithmetic, Expr};
use shapecheck_onnx::edit::EditError;
use shapecheck_onnx::{Model, NodeId};
use shapecheck_types::internal::*;
use shapecheck_types::{Code, Condition, Diagnostic, Error, Severity};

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

/// Refuses a result that is in error, or that declares a size free and runs at only a few values of it.
pub(super) fn refuse_unless_free(result: &Findings) -> Result<(), Error> {
    const STILL: &str = "this is so even with every constant freed that `relax` can free";
    let errors = result.facts().diagnostics().iter().filter(|it| it.is_error());
    let mut obstacles: Vec<_> =
        errors.map(|it| diagnostic(it.message.clone()).at(it.node.clone()).note(STILL)).collect();
    let (frozen, requirements) = (result.frozen_groups(), &result.contract().requirements);
    let confined = |clause: &Clause, condition: &Condition| {
        let because = format!("the node {}", clause.reason);
        diagnostic(format!("the result would run only where {condition}"))
            .at(clause.node.clone())
            .note(because)
            .note(STILL)
    };
    for (sizes, warning) in frozen {
        let is_about = |it: &&Condition| sizes.iter().any(|size| it.names().contains(&&*size.0));
        let clause = requirements.iter().find_map(|clause| Some((clause, clause.condition.as_ref().filter(is_about)?)));
        let mut obstacle = clause.map_or_else(|| diagnostic(&warning.message), |(clause, it)| confined(clause, it));
        obstacle.related =
            warning.node.into_iter().chain(warning.related).filter(|it| Some(it) != obstacle.node.as_ref()).collect();
        obstacles.push(obstacle);
    }
    if obstacles.is_empty() {
        let rare = |clause: &Clause| {
            Some(confined(clause, clause.condition.as_ref().filter(|it| holds_by_chance(it.expr()))?))
        };
        obstacles.extend(requirements.iter().filter_map(rare));
    }
    if obstacles.is_empty() { Ok(()) } else { Err(Error::not_relaxed(obstacles)) }
}

/// Whether a condition needs one size to divide another, and large round sizes break it. `77 % n == 0` leaves `n` a few
/// values that no bound shows.
fn holds_by_chance(condition: &Expr) -> bool {
    fn divides_by_size(expr: &Expr) -> bool {
        let operands = expr.operands();
        matches!(expr, Expr::Binary(Arithmetic::Mod, _)) && !operands[1].names().is_empty()
            || operands.iter().any(divides_by_size)
    }
    divides_by_size(condition) && FAR_SIZES.iter().all(|&size| condition.evaluate(&|_| Some(size)) == Some(0))
}
