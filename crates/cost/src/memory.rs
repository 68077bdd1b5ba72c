//! The activations that are alive at each node of a graph, and the nodes at which they may peak.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_onnx::{GraphId, Model, NodeId, ValueId};
use shapecheck_types::internal::checkpoint;

use super::Amount;
use super::order::Order;

/// The most candidates for a peak, and the most terms in one.
const MAX_CANDIDATES: usize = 24;
const MAX_TERMS: usize = 256;

/// The most terms that are set against candidates in one search of a graph: so many for each node, within bounds.
const COMPARED_TERMS_PER_NODE: usize = 96;
const COMPARED_TERMS: [usize; 2] = [1 << 15, 1 << 18];

/// Where there are too many candidates, two become one if that overstates them by less than this factor at both sizes.
const MAX_EXCESS: f64 = 1.05;
const SAMPLE_SIZES: [i64; 2] = [64, 1024];

/// How the bytes that are held change in a graph.
#[derive(Default)]
pub(crate) struct Timeline {
    /// What is held before the first node.
    pub start: Amount,
    pub steps: Vec<NodeMemory>,
}

pub(crate) struct NodeMemory {
    pub node: NodeId,
    /// While the node runs it needs the largest of these, on top of what was held before.
    pub needs: Vec<Amount>,
    /// What it leaves behind, less what is released after it.
    pub change: Amount,
}

/// Amounts of which the largest is a graph's peak, each with its node.
pub(crate) type PeakCandidates = Vec<(Amount, Option<NodeId>)>;

impl Timeline {
    /// Offers each distinct total that may be the peak. `None` if one is too long, or they are too many.
    fn gather(&self, mut offer: impl FnMut(&mut PeakCandidates, Amount, Option<NodeId>)) -> Option<PeakCandidates> {
        let (mut held, mut candidates, mut seen) = (self.start.clone(), PeakCandidates::new(), FxHashSet::default());
        let mut fuel = (COMPARED_TERMS_PER_NODE * self.steps.len()).clamp(COMPARED_TERMS[0], COMPARED_TERMS[1]);
        for (position, step) in self.steps.iter().enumerate() {
            checkpoint();
            // Where nothing is released, the next node holds as much.
            let only_grows = step.needs == [step.change.clone()] && position + 1 < self.steps.len();
            for need in step.needs.iter().filter(|_| !only_grows) {
                let alive = Some(held.clone().plus(need)).filter(|alive| alive.terms().len() <= MAX_TERMS)?;
                if seen.insert(alive.clone()) {
                    // A bound has the terms of all that were merged into it, so it may be far longer than a total.
                    let lengths = candidates.iter().map(|(earlier, _)| earlier.terms().len() + alive.terms().len());
                    fuel = fuel.checked_sub(lengths.sum())?;
                    offer(&mut candidates, alive, Some(step.node));
                    (candidates.len() <= MAX_CANDIDATES).then_some(())?;
                }
            }
            held += &step.change;
        }
        Some(if candidates.is_empty() { vec![(held, None)] } else { candidates })
    }

    /// The totals of which the peak is the largest. `None` if there are too many.
    pub fn candidates(&self, order: &mut Order) -> Option<PeakCandidates> {
        self.gather(|candidates, alive, node| order.compete(candidates, alive, node))
    }

    /// A few amounts of which the largest bounds the peak.
    pub fn bounds(&self, order: &mut Order) -> PeakCandidates {
        let merging = self.gather(|candidates, alive, node| {
            if candidates.iter().any(|(earlier, _)| order.covers(earlier, &alive)) {
                return;
            }
            let excesses = candidates.iter().map(|(earlier, _)| excess(earlier, &alive)).enumerate();
            let nearest = excesses.min_by(|a, b| a.1.total_cmp(&b.1));
            match nearest.filter(|nearest| nearest.1 < MAX_EXCESS || candidates.len() == MAX_CANDIDATES) {
                Some((position, _)) => {
                    let (earlier, its_node) = candidates.remove(position);
                    let is_larger = alive.estimate(SAMPLE_SIZES[1]) > earlier.estimate(SAMPLE_SIZES[1]);
                    order.compete(
                        candidates,
                        Amount::ceiling([&earlier, &alive]),
                        if is_larger { node } else { its_node },
                    );
                }
                None => order.compete(candidates, alive, node),
            }
        });
        merging.unwrap_or_else(|| vec![(self.ceiling(), None)])
    }

    /// The greatest coefficient that each term ever has, which bounds the peak.
    fn ceiling(&self) -> Amount {
        let (mut held, mut ceiling) = (self.start.clone(), Amount::ceiling([&self.start]));
        for step in &self.steps {
            for (change, stays) in step.needs.iter().map(|need| (need, false)).chain([(&step.change, true)]) {
                held += change;
                change.terms().for_each(|(monomial, _)| ceiling.raise(monomial, &held));
                if !stays {
                    held.add_times(change, -1);
                }
            }
        }
        ceiling
    }
}

/// By what factor one bound for two amounts exceeds the larger of them.
fn excess(a: &Amount, b: &Amount) -> f64 {
    let both = Amount::ceiling([a, b]);
    let at = |size| both.estimate(size) / a.estimate(size).max(b.estimate(size));
    SAMPLE_SIZES.map(at).into_iter().fold(1.0, f64::max)
}

/// For each node of a graph, the graph's own values that nothing needs after it. The graph's outputs are never among
/// them, and an input that nothing reads goes with the first node.
pub(crate) fn releases(model: &Model, id: GraphId) -> Vec<Vec<ValueId>> {
    let graph = model.graph(id);
    let mut last: FxHashMap<ValueId, usize> = graph.inputs.iter().map(|&input| (input, 0)).collect();
    for (position, &node) in graph.nodes.iter().enumerate() {
        last.extend(model.node_outputs(node).iter().flatten().map(|&output| (output, position)));
        model.visit_node_reads(node, &mut |value| _ = last.entry(value).and_modify(|last| *last = position));
    }
    graph.outputs.iter().for_each(|output| _ = last.remove(output));
    let mut releases = vec![Vec::new(); graph.nodes.len()];
    for (value, position) in last {
        releases.get_mut(position).into_iter().for_each(|released| released.push(value));
    }
    releases
}
