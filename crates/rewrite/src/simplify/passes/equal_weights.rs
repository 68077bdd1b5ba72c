//! Merging the initializers of a graph that have the same type, shape and elements.

use std::hash::{BuildHasher, RandomState};
use std::io::Read;

use rustc_hash::FxHashMap;
use shapecheck_onnx::proto::TensorProto;
use shapecheck_onnx::tensor::External;
use shapecheck_onnx::wire::Lenient;
use shapecheck_onnx::{Model, Tensor, TensorId};

use crate::simplify::patch::Patch;
use crate::simplify::proposals::Proposals;
use crate::view::Value;

/// The bytes at the start of a tensor that tell most apart, so that the rest is not read.
const HEAD: usize = 256;

pub(super) fn merge(proposals: &mut Proposals) {
    let (view, model, hasher) = (proposals.view, proposals.view.model, RandomState::new());
    let elements = |value: Value| Tensor::decode(model.tensor_bytes(value.stored()?), model.path()).ok();
    for graph in model.graphs().filter(|&graph| view.scene.describes(graph)) {
        let stored = model.graph(graph).initializers.iter().map(|&value| view.value(value));
        let candidates = stored.filter(|value| !value.is_hidden() && !value.is_returned()).collect();
        // A tensor in a data file must not stand in for one that a runtime reads as it loads the model.
        let kind = |value: Value| Some(model.tensor(value.stored()?)).map(|it| (it.elem, it.dims, it.external));
        let alike = groups(candidates, kind).flat_map(|group| groups(group, |value| head(model, value.stored()?)));
        for group in alike.flat_map(|group| groups(group, |value| Some(hasher.hash_one(elements(value)?)))) {
            let first = elements(group[0]);
            for &copy in group[1..].iter().filter(|&&copy| first.is_some() && elements(copy) == first) {
                let mut patch = Patch::within(graph, view.opset);
                patch.replace(copy, group[0].into());
                proposals.add(patch);
            }
        }
    }
}

/// The sets of two or more values with one key, in the order of their first members.
fn groups<'v, K: std::hash::Hash + Eq>(
    values: Vec<Value<'v>>,
    key: impl Fn(Value<'v>) -> Option<K>,
) -> std::vec::IntoIter<Vec<Value<'v>>> {
    let (mut places, mut groups) = (FxHashMap::default(), Vec::<Vec<_>>::new());
    for (key, value) in values.into_iter().filter_map(|value| Some((key(value)?, value))) {
        let place = *places.entry(key).or_insert(groups.len());
        groups.resize(groups.len().max(place + 1), Vec::new());
        groups[place].push(value);
    }
    groups.retain(|group| group.len() > 1);
    groups.into_iter()
}

fn head(model: &Model, id: TensorId) -> Option<Vec<u8>> {
    let start = |bytes: &[u8]| bytes[..bytes.len().min(HEAD)].to_vec();
    match model.tensor(id) {
        tensor if tensor.external => {
            let data = External::of(&TensorProto::read(model.tensor_bytes(id)).ok()?).ok()??;
            let mut head = Vec::new();
            data.open(model.path()).ok()?.0.take(data.length.min(HEAD as u64)).read_to_end(&mut head).ok()?;
            Some(head)
        }
        tensor if let Some(raw) = tensor.raw => Some(start(raw)),
        _ => Some(start(&Tensor::decode(model.tensor_bytes(id), None).ok()?.to_proto("").raw_data.unwrap_or_default())),
    }
}
