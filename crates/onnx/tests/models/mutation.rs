//! Damaged models either fail to read or can be used in full.

use shapecheck_onnx::{Source, TensorId};

use crate::*;

/// Uses every accessor, and checks what must hold of any model.
fn exercise(model: &Model) {
    let mut nodes = 0;
    for graph in (0..model.graph_count()).map(GraphId::from_index) {
        for &node in &model.graph(graph).nodes {
            nodes += 1;
            assert_eq!(model.node_graph(node), graph);
            for &output in model.node_outputs(node).iter().flatten() {
                assert_eq!((model.value_source(output), model.value_graph(output)), (Source::Node(node), graph));
            }
            assert!(model.node_inputs(node).iter().flatten().all(|&input| !model.value_name(input).is_empty()));
            let _ = (model.node_name(node), model.node_doc(node), model.node_metadata(node));
            assert!(model.node_line(node).is_none_or(|(number, _)| number > 0));
            model.node_attributes(node).for_each(|id| drop(format!("{:?}", model.attribute(id))));
        }
    }
    assert_eq!(nodes, model.node_count());
    let mut tensors = (0..model.tensor_count()).map(|index| model.tensor(TensorId::from_index(index)));
    assert!(!model.faults().is_empty() || tensors.all(|tensor| tensor.elem.is_some()));

    let once = annotate(model, Some("float[n]"));
    assert_eq!(annotate(&Model::from_bytes(once.clone()).unwrap(), Some("float[n]")), once);
}

fn mutate_and_read(original: &[u8], read: impl Fn(Vec<u8>) -> Option<Model>) {
    const ROUNDS: usize = 10_000;
    let mut random = fastrand::Rng::with_seed(1);
    let mut below = |limit: usize| random.usize(..limit);
    let mut readable = 0;
    for _ in 0..ROUNDS {
        let mut bytes = original.to_vec();
        for _ in 0..=below(3) {
            let at = below(bytes.len());
            match below(5) {
                0 => bytes[at] = below(256) as u8,
                1 => bytes[at] ^= 1 << below(8),
                2 => bytes[at] = original[below(original.len())],
                3 => bytes.insert(at, original[below(original.len())]),
                _ => drop(bytes.remove(at)),
            }
        }
        readable += read(bytes).iter().map(exercise).count();
    }
    assert!((ROUNDS / 20..ROUNDS).contains(&readable), "{readable}");
}

#[test]
fn mutated_bytes() {
    mutate_and_read(read(SAMPLE).bytes(), |bytes| Model::from_bytes(bytes).ok());
}

#[test]
fn mutated_text() {
    mutate_and_read(SAMPLE.as_bytes(), |bytes| Model::from_text(&String::from_utf8_lossy(&bytes)).ok());
}
