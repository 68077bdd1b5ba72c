//! What a model stores. It counts once, however often it is used and whether or not its branch runs.

use rustc_hash::FxHashSet;
use shapecheck_onnx::{Attribute, ElemType, Model, NodeId, Source, TensorId, ValueId};

use super::work::{Tally, Work};

#[derive(Clone, Copy, Default)]
struct Stored {
    parameters: u128,
    bytes: u128,
}

/// Adds each parameter to the first node that reads it, and returns the bytes of all that is stored.
pub(crate) fn count(model: &Model, tally: &mut Tally) -> u128 {
    let (mut bytes, mut read) = (0u128, FxHashSet::default());
    for node in model.nodes() {
        let operator = model.operator_of(node);
        let inputs = model.node_inputs(node).iter().flatten();
        let first_read = inputs.filter_map(|&input| stored(model, input).filter(|_| read.insert(input)));
        // Classical models keep their weights in attributes.
        let own = (operator.domain == "ai.onnx.ml").then(|| in_attributes(model, node));
        let all = sum(first_read.chain(own));
        bytes = bytes.saturating_add(all.bytes);
        if all.parameters > 0 {
            tally.add(
                &operator.full_name(),
                model.module(node),
                &Work { parameters: all.parameters, ..Work::default() },
            );
        }
    }
    let values = model.graphs().flat_map(|graph| model.values_of(graph));
    let unread = sum(values.filter(|value| !read.contains(value)).filter_map(|value| stored(model, value)));
    tally.total += &Work { parameters: unread.parameters, ..Work::default() };
    bytes.saturating_add(unread.bytes)
}

/// Whether a value is an initializer or the output of a Constant node.
pub(crate) fn is_stored(model: &Model, value: ValueId) -> bool {
    stored(model, value).is_some()
}

fn stored(model: &Model, value: ValueId) -> Option<Stored> {
    match model.value_source(value) {
        Source::Initializer(id) | Source::DefaultedInput(id) => Some(tensor(model, id)),
        Source::Node(node) => {
            let operator = model.operator_of(node);
            (operator.name == "Constant" && operator.domain.is_empty()).then(|| in_attributes(model, node))
        }
        _ => None,
    }
}

fn in_attributes(model: &Model, node: NodeId) -> Stored {
    sum(model.node_attributes(node).map(|id| match model.attribute(id) {
        Attribute::Tensor(id) | Attribute::SparseTensor(id) => tensor(model, id),
        Attribute::Floats(values) => Stored { parameters: values.len() as u128, bytes: size_of_val(values) as u128 },
        Attribute::Ints(values) => Stored { parameters: 0, bytes: size_of_val(values) as u128 },
        Attribute::Strings(values) => {
            Stored { parameters: 0, bytes: values.iter().map(|text| text.len() as u128).sum() }
        }
        _ => Stored::default(),
    }))
}

/// A sparse tensor counts as the dense one that a runtime makes of it.
fn tensor(model: &Model, id: TensorId) -> Stored {
    let tensor = model.tensor(id);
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
