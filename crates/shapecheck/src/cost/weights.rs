//! What a model stores. It counts once, however often it is used and whether or not its branch runs.

use rustc_hash::FxHashSet;
use shapecheck_onnx::{Attribute, GraphId, Model, NodeId, Source, TensorId, ValueId};

use super::work::{Tally, Work};
use crate::ElemType;
use crate::engine::Engine;
use crate::engine::operators::full_name;

#[derive(Clone, Copy, Default)]
struct Stored {
    parameters: u128,
    bytes: u128,
}

/// Adds each parameter to the first node that reads it, and returns the bytes of all that is stored.
/// `model` is the engine's without the bodies of rules.
pub(super) fn count(engine: &Engine, model: &Model, tally: &mut Tally) -> u128 {
    let (mut bytes, mut read) = (0u128, FxHashSet::default());
    for node in (0..model.node_count()).map(NodeId::from_index) {
        let operator = model.operator_of(node);
        let inputs = model.node_inputs(node).iter().flatten();
        let first_read = inputs.filter_map(|&input| stored(engine, input).filter(|_| read.insert(input)));
        // Classical models keep their weights in attributes.
        let own = (operator.domain == "ai.onnx.ml").then(|| in_attributes(engine, node));
        let all = sum(first_read.chain(own));
        bytes = bytes.saturating_add(all.bytes);
        if all.parameters > 0 {
            tally.add(
                &full_name(operator),
                engine.module(node),
                &Work { parameters: all.parameters, ..Work::default() },
            );
        }
    }
    let values = (0..model.graph_count()).flat_map(|graph| engine.values_of(GraphId::from_index(graph)));
    let unread = sum(values.filter(|value| !read.contains(value)).filter_map(|value| stored(engine, value)));
    tally.total += &Work { parameters: unread.parameters, ..Work::default() };
    bytes.saturating_add(unread.bytes)
}

/// Whether a value is an initializer or the output of a Constant node.
pub(super) fn is_stored(engine: &Engine, value: ValueId) -> bool {
    stored(engine, value).is_some()
}

fn stored(engine: &Engine, value: ValueId) -> Option<Stored> {
    match engine.model.value_source(value) {
        Source::Initializer(id) | Source::DefaultedInput(id) => Some(tensor(engine, id)),
        Source::Node(node) => {
            let operator = engine.model.operator_of(node);
            (operator.name == "Constant" && operator.domain.is_empty()).then(|| in_attributes(engine, node))
        }
        _ => None,
    }
}

fn in_attributes(engine: &Engine, node: NodeId) -> Stored {
    sum(engine.model.node_attributes(node).map(|id| match engine.model.attribute(id) {
        Attribute::Tensor(id) | Attribute::SparseTensor(id) => tensor(engine, id),
        Attribute::Floats(values) => Stored { parameters: values.len() as u128, bytes: size_of_val(values) as u128 },
        Attribute::Ints(values) => Stored { parameters: 0, bytes: size_of_val(values) as u128 },
        Attribute::Strings(values) => {
            Stored { parameters: 0, bytes: values.iter().map(|text| text.len() as u128).sum() }
        }
        _ => Stored::default(),
    }))
}

/// A sparse tensor counts as the dense one that a runtime makes of it.
fn tensor(engine: &Engine, id: TensorId) -> Stored {
    let tensor = engine.model.tensor(id);
    let elements = tensor.dims.iter().fold(1u128, |count, &size| count.saturating_mul(size.try_into().unwrap_or(0)));
    let bits = tensor.elem.and_then(ElemType::bits);
    let is_parameter =
        !tensor.dims.is_empty() && bits.is_some() && !matches!(tensor.elem, Some(ElemType::Int64 | ElemType::Bool));
    Stored {
        parameters: if is_parameter { elements } else { 0 },
        bytes: bits.map_or(tensor.encoded.len() as u128, |bits| elements.saturating_mul(bits.into()).div_ceil(8)),
    }
}

fn sum(parts: impl Iterator<Item = Stored>) -> Stored {
    parts.fold(Stored::default(), |sum, part| Stored {
        parameters: sum.parameters.saturating_add(part.parameters),
        bytes: sum.bytes.saturating_add(part.bytes),
    })
}
