//! What a written model must keep from a runtime.
//!
//! A [hazard](Hazard) is a node that works only while a runtime's own inference learns little of it. The values that
//! lead to one are *hidden*: they keep their declarations and are not folded, so that the runtime sees there just what
//! it saw in the original.

mod flow;
mod inlining;

use rustc_hash::FxHashSet;
use shapecheck_engine::facts::{HazardKind, NotedHazard};
use shapecheck_engine::rule::Hazard;
use shapecheck_onnx::{Attribute, Model, NodeId, Source, ValueId};

use self::flow::Flow;
use crate::Findings;

fn hiding_first_input(node: NodeId, fault: &'static str) -> NotedHazard {
    NotedHazard { node, kind: HazardKind::Stated(Hazard::RefusedIfSeen { input: 0, fault }) }
}

impl Findings {
    /// Those that the walk met, and then those that only the whole model shows.
    pub(crate) fn hazards(&self) -> &[NotedHazard] {
        self.hazards.get_or_init(|| {
            let external = external_operands(self.facts.model()).into_iter();
            let external = external.map(|(node, _)| hiding_first_input(node, "an operand in a data file"));
            let of_the_whole = inlining::hazards(&self.facts).into_iter().chain(external).chain(self.late_zeros());
            self.facts.hazards().iter().copied().chain(of_the_whole).collect()
        })
    }

    /// Each Reshape with `allowzero` whose target has a 0 beside its -1. Its rule does not see a 0 that a later node implies.
    fn late_zeros(&self) -> impl Iterator<Item = NotedHazard> {
        let (facts, model) = (&self.facts, self.facts.model());
        let has_both = move |&node: &NodeId| {
            let allows_zero = |id| matches!(model.attribute(id), Attribute::Int(1));
            let is_suspect = model.find_attribute(node, "allowzero").is_some_and(allows_zero)
                && model.standard_name(node) == "Reshape";
            let target =
                model.node_inputs(node).get(1).copied().flatten().filter(|&it| is_suspect && !facts.is_literal(it));
            let entries = target.and_then(|target| facts.ask().followed_elements(target)).unwrap_or_default();
            [0, -1].iter().all(|&number| entries.contains(&number.into()))
        };
        let kind = HazardKind::Stated(Hazard::RefusedIfSeen { input: 1, fault: "a 0 beside the -1 of its target" });
        model.nodes().filter(has_both).map(move |node| NotedHazard { node, kind })
    }

    /// The values that lead to a hazard.
    pub fn hidden_values(&self) -> &FxHashSet<ValueId> {
        self.hidden.get_or_init(|| self.hidden_by(|_| true))
    }

    /// The same for the hazards at some of the nodes.
    pub fn hidden_by(&self, counts: impl Fn(NodeId) -> bool) -> FxHashSet<ValueId> {
        let (model, [mut seeds, mut misread, mut disputed]) = (self.facts.model(), [const { Vec::new() }; 3]);
        // With other element types, the user asks for another model, and the old declarations cannot stay.
        for hazard in self.hazards().iter().filter(|it| !self.facts.inputs().are_retyped && counts(it.node)) {
            let results = model.node_outputs(hazard.node).iter().flatten();
            match hazard.kind {
                HazardKind::FailsAtLoad(graph) => model.visit_reads(graph, &mut |value| seeds.push(value)),
                HazardKind::TwoShapes(graph) | HazardKind::EmptyRows(graph) => {
                    seeds.extend(&model.graph(graph).outputs)
                }
                HazardKind::Stated(Hazard::Misread { .. }) => misread.extend(results),
                HazardKind::Stated(Hazard::Disputed { .. }) => disputed.extend(results),
                HazardKind::Stated(Hazard::RefusedIfSeen { input, .. } | Hazard::Overwrites { input, .. }) => {
                    seeds.extend(model.node_inputs(hazard.node).get(input).copied().flatten())
                }
                HazardKind::Stated(_) => seeds.extend(results),
            }
        }
        if seeds.is_empty() && misread.is_empty() && disputed.is_empty() {
            return FxHashSet::default();
        }
        let flow = Flow::of(&self.facts);
        seeds.extend(flow.met_downstream(misread));
        seeds.extend(flow.downstream(disputed).into_iter().flatten());
        flow.upstream(seeds)
    }
}

/// Each node whose shape follows from a tensor in a data file, with that operand. onnxruntime cannot read one at
/// load, and does not try while it knows no rank of the node's first input.
pub fn external_operands(model: &Model) -> Vec<(NodeId, ValueId)> {
    #[rustfmt::skip]
    const READERS: [&str; 17] = [
        "CenterCropPad", "Col2Im", "DFT", "Expand", "OneHot", "Pad", "Reshape", "Resize", "STFT", "Slice", "Split",
        "SplitToSequence", "Squeeze", "Tile", "TopK", "Unsqueeze", "Upsample",
    ];
    if model.data_files().next().is_none() {
        return Vec::new();
    }
    let names = model.operators().iter().map(|operator| &*operator.name);
    let is_reader: Vec<bool> = names.map(|name| READERS.contains(&name) || name.starts_with("Reduce")).collect();
    let is_external = |&value: &ValueId| matches!(model.value_source(value), Source::Initializer(tensor) if model.tensor(tensor).external);
    let operands =
        |node| model.node_inputs(node).iter().skip(1).flatten().copied().filter(is_external).map(move |it| (node, it));
    let nodes = (0..model.node_count()).map(NodeId::from_index);
    nodes.filter(|&node| is_reader[model.node_operator(node).index()]).flat_map(operands).collect()
}
