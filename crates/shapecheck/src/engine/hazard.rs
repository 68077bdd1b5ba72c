//! Places where better declarations would change what a runtime does.
//!
//! onnxruntime infers shapes as it loads a model, from what the model declares. It does so in every subgraph, also in
//! one that never runs. A model may load, or give its outputs, only because that inference learns little. Then the
//! values that lead to such a place are *hidden*: they keep their declarations and are not folded, so that the runtime
//! sees there just what it saw in the original.

use rustc_hash::FxHashSet;
use shapecheck_onnx::{GraphId, NodeId, Source, ValueId};

use super::Engine;
use super::flow::Flow;
use crate::rule::Node;

#[derive(Clone, Copy)]
pub(crate) struct Hazard {
    pub node: NodeId,
    pub kind: HazardKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HazardKind {
    /// The graph never completes, and has a node that does not accept the shapes that it would get.
    FailsAtLoad(GraphId),
    /// The graph is a branch of an If before opset 11, where a runtime takes both branches to give one shape.
    TwoShapes(GraphId),
    /// The graph is the body of a Loop that may make no trip, whose scan outputs get the row sizes known at load.
    EmptyRows(GraphId),
    /// onnxruntime's inference refuses or misreads the node, which its kernel runs, once it knows enough of that input.
    RefusedIfSeen { input: usize, fault: &'static str },
    /// That inference gives the node's result a wrong shape, which must meet no truly declared operand further on.
    Misread { fault: &'static str },
    /// onnxruntime's kernel gives the node's result another shape than we do, so no later type holds there.
    Disputed { consequence: &'static str },
    /// The kernel writes over that input, so the value must stay the one that it is, in memory of its own.
    Overwrites { input: usize },
    /// onnxruntime's result depends on how it comes about, so the node and all that leads to it must stay as they are.
    Fragile { consequence: &'static str },
}

pub(crate) const OVERWRITES: &str =
    "overwrites its inputs in onnxruntime, where another graph could give other results";

impl HazardKind {
    /// Completes a sentence that starts with the node.
    pub fn consequence(self) -> String {
        let (fault, outcome) = match self {
            Self::FailsAtLoad(_) => ("a subgraph that never runs and does not accept its shapes", "refuse"),
            Self::TwoShapes(_) => ("two shapes before opset 11", "refuse or misread"),
            Self::EmptyRows(_) => ("a body that may never run", "give other empty results for"),
            Self::RefusedIfSeen { fault, .. } | Self::Misread { fault } => (fault, "refuse or misread"),
            Self::Overwrites { .. } => return OVERWRITES.into(),
            Self::Fragile { consequence } | Self::Disputed { consequence } => return consequence.into(),
        };
        format!("has {fault}, which onnxruntime would {outcome} if it knew more at load")
    }
}

impl Node<'_> {
    pub(crate) fn note_hazard(&self, kind: HazardKind) {
        self.engine.log.borrow_mut().hazards.push(Hazard { node: self.id, kind });
    }
}

impl Engine {
    /// The values that lead to a hazard.
    pub fn hidden_values(&self) -> FxHashSet<ValueId> {
        self.hidden_by(|_| true)
    }

    /// The same for some of the hazards.
    pub fn hidden_by(&self, counts: impl Fn(&Hazard) -> bool) -> FxHashSet<ValueId> {
        let (model, [mut seeds, mut misread, mut disputed]) = (&self.model, [const { Vec::new() }; 3]);
        // With other element types, the user asks for another model, and the old declarations cannot stay.
        for hazard in self.log.borrow().hazards.iter().filter(|hazard| !self.inputs.are_retyped && counts(hazard)) {
            let results = model.node_outputs(hazard.node).iter().flatten();
            match hazard.kind {
                HazardKind::FailsAtLoad(graph) => self.visit_reads(graph, &mut |value| seeds.push(value)),
                HazardKind::TwoShapes(graph) | HazardKind::EmptyRows(graph) => {
                    seeds.extend(&model.graph(graph).outputs)
                }
                HazardKind::Fragile { .. } => seeds.extend(results),
                HazardKind::Misread { .. } => misread.extend(results),
                HazardKind::Disputed { .. } => disputed.extend(results),
                HazardKind::RefusedIfSeen { input, .. } | HazardKind::Overwrites { input } => {
                    seeds.extend(model.node_inputs(hazard.node).get(input).copied().flatten())
                }
            }
        }
        if seeds.is_empty() && misread.is_empty() && disputed.is_empty() {
            return FxHashSet::default();
        }
        let flow = Flow::of(self);
        seeds.extend(flow.met_downstream(misread));
        seeds.extend(flow.downstream(disputed).into_iter().flatten());
        flow.upstream(seeds)
    }

    /// Each node whose shape follows from a tensor in a data file, with that operand. onnxruntime cannot read one at
    /// load, and does not try while it knows no rank of the node's first input.
    pub fn external_operands(&self) -> Vec<(NodeId, ValueId)> {
        #[rustfmt::skip]
        const READERS: [&str; 17] = [
            "CenterCropPad", "Col2Im", "DFT", "Expand", "OneHot", "Pad", "Reshape", "Resize", "STFT", "Slice", "Split",
            "SplitToSequence", "Squeeze", "Tile", "TopK", "Unsqueeze", "Upsample",
        ];
        let model = &self.model;
        let reads_operands = |&node: &NodeId| {
            let name = &*model.operator_of(node).name;
            READERS.contains(&name) || name.starts_with("Reduce")
        };
        let is_external = |&value: &ValueId| matches!(model.value_source(value), Source::Initializer(tensor) if model.tensor(tensor).external);
        let nodes = (0..model.data_files().next().map_or(0, |_| model.node_count())).map(NodeId::from_index);
        let operands = |node| {
            model.node_inputs(node).iter().skip(1).flatten().copied().filter(is_external).map(move |it| (node, it))
        };
        nodes.filter(|&node| operands(node).next().is_some()).filter(reads_operands).flat_map(operands).collect()
    }

    pub(super) fn note_external_operands(&self) {
        let kind = HazardKind::RefusedIfSeen { input: 0, fault: "an operand in a data file" };
        let hazards: Vec<_> = self.external_operands().into_iter().map(|(node, _)| Hazard { node, kind }).collect();
        self.log.borrow_mut().hazards.extend(hazards);
    }

    /// Visits each value that a graph, or one in it, reads or returns.
    pub fn visit_reads(&self, graph: GraphId, visit: &mut dyn FnMut(ValueId)) {
        let graph = self.model.graph(graph);
        graph.outputs.iter().copied().for_each(&mut *visit);
        for &node in &graph.nodes {
            self.model.node_inputs(node).iter().flatten().copied().for_each(&mut *visit);
            self.subgraphs(node).for_each(|inner| self.visit_reads(inner, visit));
        }
    }
}
