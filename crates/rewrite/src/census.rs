//! Counting a model's nodes and bytes.

use std::collections::{BTreeMap, BTreeSet};

use shapecheck_onnx::{self as onnx, Model};

/// The size of a model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Census {
    /// The nodes of all graphs and functions. A function's nodes count once, however often it is called.
    pub nodes: usize,
    /// The same by operator, each after its domain if that is not the standard one.
    pub operators: BTreeMap<String, usize>,
    /// The bytes of the encoded model, and of the external data that it refers to.
    pub bytes: u64,
}

impl Census {
    pub(crate) fn of(model: &Model) -> Self {
        let mut counts = vec![0; model.operators().len()];
        model.nodes().for_each(|node| counts[model.node_operator(node).index()] += 1);
        let mut operators = BTreeMap::new();
        for (operator, count) in model.operators().iter().zip(counts) {
            *operators.entry(operator.full_name()).or_default() += count;
        }
        let places: BTreeSet<_> = external_data(model).map(|data| (data.location, data.offset, data.length)).collect();
        let bytes = places.iter().fold(model.encode().len() as u64, |bytes, place| bytes.saturating_add(place.2));
        Self { nodes: model.node_count(), operators, bytes }
    }
}

/// The place of each tensor that has a sound reference to external data.
fn external_data(model: &Model) -> impl Iterator<Item = onnx::tensor::External> {
    let tensors = (0..model.tensor_count()).map(onnx::TensorId::from_index);
    tensors.filter(|&tensor| model.tensor(tensor).external).filter_map(|tensor| {
        let stored = <onnx::proto::TensorProto as onnx::wire::Lenient>::read(model.tensor_bytes(tensor)).ok()?;
        onnx::tensor::External::of(&stored).ok()?
    })
}
