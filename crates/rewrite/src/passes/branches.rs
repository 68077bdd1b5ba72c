//! The pass that puts the branch of a decided If in its place.

use std::cell::LazyCell;

use shapecheck_onnx::NodeId;

use super::{Scene, makes_any};
use crate::changes::{Changes, Rewrite, branch};

pub(crate) fn inline(scene: &Scene, changes: &mut Changes) {
    let (model, facts) = (scene.model, scene.facts);
    let is_inlined =
        |node| facts.only_branch(node).is_some() && model.enclosing_function(model.node_graph(node)).is_none();
    // An If may be hidden only for the sake of other decided Ifs, which go in this round too. So a chain of them goes
    // at once, and not one in each round.
    let staying_hidden = LazyCell::new(|| scene.findings.hidden_by(|node| !is_inlined(node)));
    for node in scene.described_nodes().filter(|&node| model.standard_name(node) == "If") {
        if !(scene.is_hidden(node) && makes_any(model, node, &staying_hidden)) {
            changes.nodes.extend(truth(scene, node).map(|truth| (node, Rewrite::Branch(truth))));
        }
    }
}

fn truth(scene: &Scene, node: NodeId) -> Option<bool> {
    let [then, otherwise] = [true, false].map(|side| branch(scene.model, node, side).map(|it| scene.facts.may_run(it)));
    let condition = (*scene.model.node_inputs(node).first()?)?;
    (then? != otherwise? && !scene.may_wrap(condition)).then_some(then?)
}
