//! Which constants the result must store whatever is folded, so that folding a reader would store them twice.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_onnx::{NodeId, ValueId};

use super::{ConstantValues, foreseen_size, is_foldable};
use crate::passes::Scene;
use crate::plan::Plan;

/// The most results that are traced back to one constant.
const MAX_RESULTS: usize = 16;

pub(super) struct Lasting {
    /// The values that a graph returns, or that a node reads which cannot be folded.
    read_at_run_time: FxHashSet<ValueId>,
    /// For each constant from which several of those are computed, the bytes of all of them.
    demand: FxHashMap<ValueId, usize>,
}

impl Lasting {
    pub fn new(scene: &Scene, constants: &ConstantValues, plan: &Plan) -> Self {
        let (model, source) = (scene.model, |&value: &ValueId| plan.changes.source(value));
        let inputs = |node: NodeId| model.node_inputs(node).iter().flatten().map(source);
        let outputs = |node: NodeId| model.node_outputs(node).iter().flatten();
        let mut read_at_run_time: FxHashSet<_> =
            model.graphs().flat_map(|graph| &model.graph(graph).outputs).map(source).collect();
        let (mut computable, mut foldable) = (FxHashSet::<ValueId>::default(), Vec::new());
        for &node in plan.steps.iter().filter(|&&node| plan.computes(model, node)) {
            let is_constant = |value| computable.contains(&value) || constants.find(plan, value).is_some();
            let read = if model.standard_name(node) == "CastLike" { 1 } else { usize::MAX };
            if is_foldable(scene, node) && inputs(node).take(read).all(is_constant) {
                computable.extend(outputs(node));
                foldable.push(node);
            } else {
                read_at_run_time.extend(inputs(node));
            }
        }

        // For each constant, the nodes at which its folds end.
        let mut ends = FxHashMap::<ValueId, Vec<NodeId>>::default();
        for &node in foldable.iter().rev() {
            let own = outputs(node).any(|output| read_at_run_time.contains(output)).then_some(node);
            let later: Vec<_> = outputs(node).filter_map(|it| ends.get(it)).flatten().copied().chain(own).collect();
            for input in inputs(node) {
                let known = ends.entry(input).or_default();
                known.extend(&later);
                known.sort_unstable();
                known.dedup();
                known.truncate(MAX_RESULTS);
            }
        }
        let bytes = |nodes: Vec<NodeId>| {
            nodes.into_iter().filter_map(|it| foreseen_size(scene, it)).fold(0, usize::saturating_add)
        };
        let demand = ends.into_iter().filter(|(_, nodes)| nodes.len() > 1).map(|(value, nodes)| (value, bytes(nodes)));
        Self { read_at_run_time, demand: demand.collect() }
    }

    /// Whether a constant stays, or would give way to more than `allowed` bytes of what is made from it.
    pub fn contains(&self, value: ValueId, allowed: usize) -> bool {
        self.read_at_run_time.contains(&value) || self.demand.get(&value).is_some_and(|&bytes| bytes > allowed)
    }
}
