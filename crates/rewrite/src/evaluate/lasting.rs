//! Which constants the result must store whatever is folded, so that folding a reader would store them twice.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_onnx::{NodeId, ValueId};

use super::{ConstantValues, foreseen_size, is_foldable};
use crate::passes::Scene;
use crate::plan::Plan;

pub(super) struct Lasting {
    /// The values that a graph returns, or that a node reads which cannot be folded.
    read_at_run_time: FxHashSet<ValueId>,
    /// For each constant that several nodes read, the bytes of all their results.
    demand: FxHashMap<ValueId, usize>,
}

impl Lasting {
    pub fn new(scene: &Scene, constants: &ConstantValues, plan: &Plan) -> Self {
        let (model, source) = (scene.model, |&value: &ValueId| plan.changes.source(value));
        let mut read_at_run_time: FxHashSet<_> =
            model.graphs().flat_map(|graph| &model.graph(graph).outputs).map(source).collect();
        let (mut computable, mut readers) = (FxHashSet::<ValueId>::default(), FxHashMap::<_, Vec<NodeId>>::default());
        for &node in plan.steps.iter().filter(|&&node| plan.computes(model, node)) {
            let inputs = || model.node_inputs(node).iter().flatten().map(source);
            let is_constant = |value| computable.contains(&value) || constants.find(plan, value).is_some();
            let read = if model.standard_name(node) == "CastLike" { 1 } else { usize::MAX };
            if is_foldable(scene, node) && inputs().take(read).all(is_constant) {
                computable.extend(model.node_outputs(node).iter().flatten());
                inputs().for_each(|input| readers.entry(input).or_default().push(node));
            } else {
                read_at_run_time.extend(inputs());
            }
        }
        let demand = readers.into_iter().filter_map(|(value, mut nodes)| {
            nodes.dedup();
            let sizes = nodes.iter().filter_map(|&node| foreseen_size(scene, node));
            (nodes.len() > 1).then(|| (value, sizes.fold(0, usize::saturating_add)))
        });
        Self { read_at_run_time, demand: demand.collect() }
    }

    /// Whether a constant stays, or would give way to more than `allowed` bytes of what is made from it.
    pub fn contains(&self, value: ValueId, allowed: usize) -> bool {
        self.read_at_run_time.contains(&value) || self.demand.get(&value).is_some_and(|&bytes| bytes > allowed)
    }
}
