//! Merging nodes that do the same to the same inputs.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use shapecheck_onnx::{Attribute, GraphId, OperatorId, Tensor, ValueId};

use crate::simplify::patch::{Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::view::Node;

/// The most elements of a constant that is compared here. Larger ones are equal once `equal-weights` has merged them.
const MAX_COMPARED: usize = 64;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Part<'v> {
    Skipped,
    Value(ValueId),
    Tensor(Tensor),
    Numbers(Vec<i64>),
    Text(Vec<&'v [u8]>),
}

/// All that decides a node's results.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Work<'v> {
    operator: OperatorId,
    inputs: Vec<Part<'v>>,
    attributes: Vec<(&'v str, Part<'v>)>,
    outputs: Vec<bool>,
}

#[derive(Default)]
struct Seen<'v> {
    /// The first node in sight that does each work.
    firsts: FxHashMap<Work<'v>, Node<'v>>,
    /// What takes the place of each merged value, so that a whole repeated chain goes in one round.
    originals: FxHashMap<ValueId, ValueId>,
}

pub(super) fn merge(proposals: &mut Proposals) {
    visit(proposals, proposals.view.model.main_graph(), &mut Seen::default());
}

fn visit<'v>(proposals: &mut Proposals<'v>, graph: GraphId, seen: &mut Seen<'v>) {
    let (view, mut introduced) = (proposals.view, Vec::new());
    for node in view.model.graph(graph).nodes.iter().map(|&node| view.node(node)) {
        view.model.subgraphs(node.id).for_each(|inner| visit(proposals, inner, seen));
        let Some(work) = work(node, &seen.originals).filter(|_| !proposals.has_taken(node.id)) else { continue };
        match seen.firsts.entry(work) {
            Entry::Vacant(free) => introduced.push(free.insert_entry(node).key().clone()),
            Entry::Occupied(first) => {
                let pairs = || node.outputs().zip(first.get().outputs());
                let mut patch = Patch::at(node);
                pairs().for_each(|(copy, original)| patch.replace(copy, Operand::from(original)));
                if proposals.add(patch) {
                    seen.originals.extend(pairs().map(|(copy, original)| (copy.id, original.id)));
                }
            }
        }
    }
    // The values of a subgraph are out of sight after it.
    introduced.iter().for_each(|work| _ = seen.firsts.remove(work));
}

fn work<'v>(node: Node<'v>, originals: &FxHashMap<ValueId, ValueId>) -> Option<Work<'v>> {
    let (view, model) = (node.view, node.view.model);
    // A graph needs an Identity or a Constant of its own to return a value.
    (node.is_open() && view.questions.is_repeatable(node.id) && !node.is(&["Constant", "Identity"])).then_some(())?;
    // Only tensors can be returned through an Identity in every opset.
    node.outputs().all(|output| view.scene.facts.elem(output.id).is_some()).then_some(())?;
    let input = |&input: &Option<ValueId>| {
        let Some(value) = input else { return Part::Skipped };
        let is_small = view.scene.facts.element_count(value).is_some_and(|count| count <= MAX_COMPARED);
        let tensor = is_small.then(|| view.value(value).tensor()).flatten();
        tensor.map_or_else(|| Part::Value(*originals.get(&value).unwrap_or(&value)), Part::Tensor)
    };
    let bits = |floats: &[f32]| Part::Numbers(floats.iter().map(|float| float.to_bits().into()).collect());
    let attribute = |id| {
        let value = match model.attribute(id) {
            Attribute::Int(number) => Part::Numbers(vec![number]),
            Attribute::Ints(numbers) => Part::Numbers(numbers.to_vec()),
            Attribute::Float(float) => bits(&[float]),
            Attribute::Floats(floats) => bits(floats),
            Attribute::String(text) => Part::Text(vec![text]),
            Attribute::Strings(texts) => Part::Text(texts.iter().collect()),
            Attribute::Tensor(tensor) => Part::Tensor(Tensor::decode(model.tensor_bytes(tensor), model.path()).ok()?),
            _ => return None,
        };
        Some((model.attribute_name(id), value))
    };
    let mut attributes = model.node_attributes(node.id).map(attribute).collect::<Option<Vec<_>>>()?;
    attributes.sort_by_key(|(name, _)| *name);
    Some(Work {
        operator: model.node_operator(node.id),
        inputs: model.node_inputs(node.id).iter().map(input).collect(),
        attributes,
        outputs: model.node_outputs(node.id).iter().map(Option::is_some).collect(),
    })
}
