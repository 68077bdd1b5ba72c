//! Small tensors in data files, which a fold may bring within a runtime's sight.
//!
//! onnxruntime reads a constant that a node takes for a shape as it loads the model, and fails if that constant lies in
//! a data file. Behind an Identity or an If it is never read. So where a fold removes such a node, the tensor moves
//! into the model, and if its file is not at hand the node stays.

use shapecheck_analysis::external_operands;
use shapecheck_onnx::edit::Draft;
use shapecheck_onnx::{Model, Source, Tensor, ValueId, may_be_read_at_load};

use crate::changes::{Replacement, Rewrite, branch};
use crate::evaluate::{TensorSource, held_tensor};
use crate::plan::Plan;

/// Moves the tensors that are or will be exposed, and takes from the plan each change that would expose another.
pub(crate) fn prepare(model: &Model, plan: &mut Plan, draft: &mut Draft) {
    if model.data_files().next().is_none() {
        return;
    }
    external_operands(model).into_iter().for_each(|(_, operand)| _ = make_readable(model, draft, operand));
    for &node in &plan.steps {
        for output in model.node_outputs(node).iter().flatten().filter(|output| plan.uses[output.index()] > 0) {
            if let Some(&Replacement::Value(source)) = plan.changes.values.get(output)
                && !make_readable(model, draft, source)
            {
                plan.changes.values.remove(output);
            }
        }
        if let Some(&Rewrite::Branch(condition)) = plan.changes.nodes.get(&node)
            && let Some(taken) = branch(model, node, condition)
            && !model.graph(taken).outputs.iter().all(|&result| make_readable(model, draft, result))
        {
            plan.changes.nodes.remove(&node);
        }
    }
}

/// Moves a value's tensor into the model if a runtime may want it there. Says whether the value may now be exposed.
pub(crate) fn make_readable(model: &Model, draft: &mut Draft, value: ValueId) -> bool {
    let stored = match model.value_source(value) {
        Source::Initializer(tensor) | Source::DefaultedInput(tensor) => Some(tensor),
        Source::Node(node) => held_tensor(model, node),
        Source::Input | Source::Undefined => None,
    };
    let is_wanted = |&id: &_| {
        let tensor = model.tensor(id);
        let bytes = TensorSource::Stored(id).size(model);
        tensor.external && !tensor.sparse && may_be_read_at_load(tensor.elem, tensor.dims.len(), bytes)
    };
    stored.filter(is_wanted).is_none_or(|id| {
        Tensor::decode(model.tensor_bytes(id), model.path())
            .is_ok_and(|it| draft.set_constant(value.into(), &it).is_ok())
    })
}
