//! What is found out before any node is rewritten.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_engine::facts::HazardKind;
use shapecheck_engine::rule::Hazard;
use shapecheck_onnx::{GraphId, NodeId, ValueId};

use crate::loops::Cycle;
use crate::tracks::{is_random, size_at, tracks};
use crate::view::{Node, ONE, RESHAPES, Value, View};

#[derive(Default)]
pub(super) struct Survey {
    /// The values that differ from sample to sample.
    batched: FxHashSet<ValueId>,
    /// The nodes that make or read one, also in their subgraphs.
    touched: FxHashSet<NodeId>,
    needed: FxHashSet<NodeId>,
    /// The values behind a node for which the standard and onnxruntime give different shapes.
    disputed: FxHashSet<ValueId>,
    /// For each value, the axes on which some reader cannot use the batch.
    unwanted: FxHashMap<ValueId, Vec<bool>>,
}

impl Survey {
    pub fn of(view: &View, inputs: &[ValueId]) -> Self {
        let mut survey = Self { batched: inputs.iter().copied().collect(), ..Self::default() };
        // A loop may hand a sample on from one carried value to the next, so it takes a sweep for each such step.
        let has_subgraphs = view.model.graph_count() > 1;
        loop {
            let before = survey.batched.len();
            survey.spread(view, view.model.main_graph());
            if !has_subgraphs || survey.batched.len() == before {
                break;
            }
        }
        let mut wanted: FxHashSet<ValueId> =
            view.model.graphs().flat_map(|graph| &view.model.graph(graph).outputs).copied().collect();
        for node in view.scene.nodes.iter().rev().map(|&it| view.node(it)) {
            if node.outputs().any(|output| wanted.contains(&output.id)) {
                survey.needed.insert(node.id);
                let is_settled = node.is(&["Shape", "Size"])
                    && !node.outputs().any(Value::is_hidden)
                    && node.input(0).is_some_and(|it| survey.is_batched(it) && is_static(it));
                wanted.extend(node.inputs().filter(|_| !is_settled).map(|input| input.id));
                survey.note_unwanted(node);
            }
        }
        survey.note_disputed(view);
        survey
    }

    fn note_disputed(&mut self, view: &View) {
        let hazards = view.scene.facts.hazards().iter();
        let disputes = hazards.filter(|it| matches!(it.kind, HazardKind::Stated(Hazard::Disputed { .. })));
        let sources: FxHashSet<NodeId> = disputes.map(|hazard| hazard.node).collect();
        for node in view.nodes().filter(|_| !sources.is_empty()) {
            if sources.contains(&node.id) || node.inputs().any(|input| self.is_disputed(input)) {
                self.disputed.extend(node.outputs().map(|output| output.id));
            }
        }
    }

    pub fn is_disputed(&self, value: Value) -> bool {
        self.disputed.contains(&value.id)
    }

    pub fn is_batched(&self, value: Value) -> bool {
        self.batched.contains(&value.id)
    }

    pub fn is_touched(&self, node: Node) -> bool {
        self.touched.contains(&node.id)
    }

    pub fn is_needed(&self, node: Node) -> bool {
        self.needed.contains(&node.id)
    }

    pub fn is_unwanted(&self, value: Value, axis: usize) -> bool {
        self.unwanted.get(&value.id).is_some_and(|axes| axes[axis])
    }

    /// Says whether a node of the graph is touched.
    fn spread(&mut self, view: &View, graph: GraphId) -> bool {
        let mut is_touched = view.model.graph(graph).outputs.iter().any(|output| self.batched.contains(output));
        for node in view.model.graph(graph).nodes.iter().map(|&it| view.node(it)) {
            // Each sample draws its own random numbers.
            let reads = node.read_inputs().any(|(_, input)| self.is_batched(input)) || is_random(node);
            if self.spread_within(node, reads) || reads {
                self.touched.insert(node.id);
                is_touched = true;
            }
        }
        is_touched
    }

    /// Marks the outputs of a node, and says whether one in its subgraphs is touched.
    fn spread_within(&mut self, node: Node, reads: bool) -> bool {
        let (view, cycle) = (node.view, Cycle::of(node));
        for (outer, inner) in cycle.iter().flat_map(|cycle| {
            let carried = cycle.carried.iter().flat_map(|it| [(it.initial, it.inner), (it.result, it.inner)]);
            carried.chain(cycle.scanned.iter().map(|it| (it.whole, it.inner)))
        }) {
            self.batched.extend(self.is_batched(outer).then_some(inner.id));
        }
        let mut is_touched = false;
        for graph in view.model.subgraphs(node.id) {
            is_touched |= self.spread(view, graph);
        }
        for (position, output) in node.used_outputs() {
            let returns = |graph, skipped: usize| {
                view.model.graph(graph).outputs.get(skipped + position).is_some_and(|it| self.batched.contains(it))
            };
            let is_batched = match (node.name(), &cycle) {
                ("Shape" | "Size", _) => false,
                ("If", _) => reads || view.model.subgraphs(node.id).any(|branch| returns(branch, 0)),
                (_, Some(cycle)) => {
                    returns(cycle.body, cycle.first_result)
                        || cycle.carried.get(position).is_some_and(|it| self.is_batched(it.inner))
                }
                _ => reads || is_touched,
            };
            self.batched.extend(is_batched.then_some(output.id));
        }
        is_touched
    }

    fn note_unwanted(&mut self, node: Node) -> Option<()> {
        (self.is_touched(node) && !node.is(RESHAPES)).then_some(())?;
        let tracks = tracks(node)?;
        // The size of a lane, if the batch can lie in it without a copy of what all samples share.
        let lanes = tracks.iter().filter_map(|track| {
            let size = track.lane_size(node)?;
            let is_ahead = |(at, output)| track.output(at).is_some_and(|port| !self.is_unwanted(output, port.axis));
            let fits = |(position, input): (usize, Value)| match track.input(position) {
                Some(port) if self.is_batched(input) => size_at(input, port.axis) == Some(size),
                Some(port) => size == ONE || port.stretches && size_at(input, port.axis) == Some(ONE),
                None => !self.is_batched(input) || size == ONE,
            };
            (node.used_outputs().all(is_ahead) && node.numbered_inputs().all(fits)).then_some(track)
        });
        let lanes: Vec<_> = lanes.collect();
        for (position, input) in node.numbered_inputs().filter(|it| self.batched.contains(&it.1.id)) {
            let rank = input.axes()?.len();
            for (axis, is_unwanted) in
                self.unwanted.entry(input.id).or_insert_with(|| vec![false; rank]).iter_mut().enumerate()
            {
                *is_unwanted |= !lanes.iter().any(|lane| lane.input(position).is_some_and(|port| port.axis == axis));
            }
        }
        Some(())
    }
}

fn is_static(value: Value) -> bool {
    value.view.scene.facts.element_count(value.id).is_some()
}
