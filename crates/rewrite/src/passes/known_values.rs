//! The pass that replaces a small integer tensor by a constant, or by an earlier tensor with the same formulas.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use shapecheck_dim::Dim;
use shapecheck_onnx::{ElemType, GraphId, Tensor, ValueId};
use smallvec::SmallVec;

use super::Scene;
use crate::changes::{Changes, Replacement};

/// A small integer tensor with a formula for each element.
#[derive(Clone, PartialEq, Eq, Hash)]
struct SymbolicTensor {
    elem: ElemType,
    shape: Vec<usize>,
    elements: SmallVec<[Dim; 6]>,
}

/// The first value in sight that is each tensor.
type Firsts = FxHashMap<SymbolicTensor, ValueId>;

pub(crate) fn replace(scene: &Scene, changes: &mut Changes) {
    visit(scene, scene.model.main_graph(), &mut Firsts::default(), changes);
}

fn visit(scene: &Scene, graph: GraphId, firsts: &mut Firsts, changes: &mut Changes) {
    let (model, mut introduced) = (scene.model, Vec::new());
    for &node in model.graph(graph).nodes.iter().filter(|&&node| scene.is_described(node)) {
        model.subgraphs(node).for_each(|inner| visit(scene, inner, firsts, changes));
        if scene.is_hidden(node) || model.standard_name(node) == "Constant" {
            continue;
        }
        for &output in model.node_outputs(node).iter().flatten() {
            let is_open = !changes.values.contains_key(&output) && !scene.may_wrap(output);
            let Some(tensor) = is_open.then(|| symbolic_tensor(scene, output)).flatten() else { continue };
            let replacement = match tensor.elements.iter().map(|it| it.constant()).collect::<Option<Vec<_>>>() {
                Some(numbers) => Tensor::from_i64s(tensor.elem, &tensor.shape, &numbers).map(Replacement::Proved),
                None => match firsts.entry(tensor) {
                    Entry::Occupied(first) => Some(Replacement::Value(*first.get())),
                    Entry::Vacant(free) => {
                        introduced.push(free.insert_entry(output).key().clone());
                        None
                    }
                },
            };
            changes.values.extend(replacement.map(|replacement| (output, replacement)));
        }
    }
    // The values of a subgraph are out of sight after it.
    introduced.iter().for_each(|tensor| _ = firsts.remove(tensor));
}

fn symbolic_tensor(scene: &Scene, value: ValueId) -> Option<SymbolicTensor> {
    let elements = scene.questions.followed_elements(value).filter(|all| all.iter().all(|it| it.is_known()))?;
    let shape = scene.facts.shape(value)?.iter().map(|size| size.constant()?.try_into().ok()).collect::<Option<_>>()?;
    Some(SymbolicTensor { elem: scene.facts.elem(value)?, shape, elements })
}
