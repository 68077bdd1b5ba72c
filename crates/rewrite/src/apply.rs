//! Carrying a plan out in a draft.
//!
//! An edit that the draft refuses has changed nothing, and no other edit depends on it: the node simply stays.

use shapecheck_onnx::edit::{Draft, EditError};
use shapecheck_onnx::{ElemType, Model, NodeId, Source, Tensor, ValueId};
use shapecheck_types::internal::*;

use crate::changes::{Replacement, Rewrite};
use crate::exposure;
use crate::passes::Scene;
use crate::plan::Plan;

type Changed = Result<bool, EditError>;

/// Returns whether the draft has changed.
pub(crate) fn apply(scene: &Scene, mut plan: Plan, draft: &mut Draft) -> bool {
    let model = scene.model;
    exposure::prepare(model, &mut plan, draft);
    let mut has_changed = freeze_inputs(scene, draft) | store_values(scene, draft) || draft.is_edited();
    // From the end, so that a value has gained all its uses before they are moved on.
    for &node in plan.steps.iter().rev() {
        let is_constant = model.standard_name(node) == "Constant";
        for &output in model.node_outputs(node).iter().flatten().filter(|output| plan.uses[output.index()] > 0) {
            let changed = match plan.changes.values.remove(&output) {
                Some(Replacement::Computed(_)) if is_constant && stays_a_node(model, draft, node) => Ok(false),
                Some(replacement) => replace(draft, output, replacement),
                None if is_constant => draft.constant_to_initializer(node.into()),
                None => Ok(false),
            };
            has_changed |= changed.unwrap_or(false);
        }
        if let Some(change) = plan.changes.nodes.remove(&node) {
            has_changed |= rewrite(model, draft, node, change).is_ok();
        }
    }
    draft.remove_unused() || has_changed
}

/// An input that was taken for a constant must not be fed any more.
fn freeze_inputs(scene: &Scene, draft: &mut Draft) -> bool {
    let model = scene.model;
    let is_frozen = |&&input: &&ValueId| {
        matches!(model.value_source(input), Source::DefaultedInput(_))
            && model.has_overridable_initializers()
            && scene.facts.is_literal(input)
    };
    let frozen = model.graph(model.main_graph()).inputs.iter().filter(is_frozen);
    let mut freeze = |input: ValueId| {
        !scene.hidden.contains(&input)
            && exposure::make_readable(model, draft, input)
            && draft.remove_input(input.into()).is_ok()
    };
    frozen.filter(|&&input| freeze(input)).count() > 0
}

/// An input whose value the user has fixed becomes a constant. One that is hidden stays, and at most gets a new default.
fn store_values(scene: &Scene, draft: &mut Draft) -> bool {
    let store = |(input, tensor): &&(ValueId, shapecheck_types::Tensor)| {
        let (stays, value) = (scene.hidden.contains(input), (*input).into());
        (!stays || tensor.overrides(scene.model, *input))
            && draft.set_constant(value, tensor.raw()).is_ok()
            && (stays || draft.remove_input(value).is_ok())
    };
    scene.facts.inputs().values.iter().filter(store).count() > 0
}

/// Whether a Constant that lists its value would only give way to another Constant.
fn stays_a_node(model: &Model, draft: &Draft, node: NodeId) -> bool {
    // Every opset in which a Constant can list a value also allows each type that it can list.
    draft.keeps_constant_nodes(model.node_graph(node).into(), ElemType::Float).unwrap_or(true)
}

fn replace(draft: &mut Draft, value: ValueId, replacement: Replacement) -> Changed {
    match replacement {
        Replacement::Value(source) => draft.rewire(value.into(), source.into()),
        Replacement::Proved(tensor) => draft.set_constant(value.into(), &tensor).map(|()| true),
        Replacement::Computed(encoded) => draft.set_encoded_constant(value.into(), encoded).map(|()| true),
    }
}

fn rewrite(model: &Model, draft: &mut Draft, node: NodeId, change: Rewrite) -> Result<(), EditError> {
    let target = match change {
        Rewrite::Branch(condition) => return draft.inline_if(node.into(), condition),
        Rewrite::Target(target) => Tensor::from_i64s(ElemType::Int64, &[target.len()], &target),
    };
    let target = target.ok_or(EditError::Invalid("the target is not a list of sizes"))?;
    let old = model.node_inputs(node)[1].map_or("", |old| model.value_name(old));
    let name = draft.fresh_name(old);
    let constant = draft.add_constant(draft.node_graph(node.into())?, &name, &target)?;
    draft.set_input(node.into(), 1, Some(constant))?;
    draft.remove_attribute(node.into(), "allowzero").map(drop)
}
