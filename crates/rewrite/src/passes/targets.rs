//! The pass that gives a Reshape or an Expand a constant target, where one asks for the same shape as the computed one.

use shapecheck_dim::Dim;
use shapecheck_engine::facts::Questions;
use shapecheck_onnx::NodeId;

use super::Scene;
use crate::changes::{Changes, Replacement, Rewrite};

pub(crate) fn make_constant(scene: &Scene, changes: &mut Changes) {
    for node in scene.described_nodes().filter(|&node| !scene.is_hidden(node)) {
        let target = constant_target(scene, changes, node);
        changes.nodes.extend(target.map(|target| (node, Rewrite::Target(target))));
    }
}

fn constant_target(scene: &Scene, changes: &Changes, node: NodeId) -> Option<Vec<i64>> {
    let (model, facts, operator) = (scene.model, scene.facts, scene.model.standard_name(node));
    let find = match operator {
        "Reshape" => |questions: &Questions, input: Option<&[Dim]>, output: &[Dim]| {
            let is_copied =
                |axis, size| input.and_then(|it| it.get(axis)).is_some_and(|&old| questions.are_equal(old, size));
            of_reshape(questions, is_copied, output)
        },
        "Expand" => of_expand,
        _ => return None,
    };
    let (&[Some(input), Some(old)], &[Some(output)]) = (model.node_inputs(node), model.node_outputs(node)) else {
        return None;
    };
    let is_proved = matches!(changes.values.get(&changes.source(old)), Some(Replacement::Proved(_)));
    // A hidden target will not become a constant by itself.
    let is_hidden = scene.hidden.contains(&old);
    if changes.values.contains_key(&output) || is_proved || facts.is_constant(old) && !is_hidden {
        return None;
    }
    let target = find(&scene.questions, facts.shape(input), facts.shape(output)?)?;
    target
        .iter()
        .zip(facts.shape(output)?)
        .all(|(&entry, &size)| entry != -1 || scene.may_be_rest(size))
        .then_some(())?;
    // The new target must not show what was hidden, or be the one that an earlier round wrote.
    let is_futile = is_hidden
        && (operator == "Expand" && target.contains(&0)
            || facts.is_literal(old) && scene.constants(old).as_ref() == Some(&target));
    (!is_futile).then_some(target)
}

/// A Reshape's target, without `allowzero`: 0 copies the input's size, and -1 takes what is left.
pub(crate) fn of_reshape(
    questions: &Questions,
    is_copied: impl Fn(usize, Dim) -> bool,
    output: &[Dim],
) -> Option<Vec<i64>> {
    let entry = |(axis, &size): (usize, &Dim)| match size.constant() {
        Some(size @ 1..) => size,
        _ if is_copied(axis, size) => 0,
        _ => -1,
    };
    let target: Vec<i64> = output.iter().enumerate().map(entry).collect();
    let is_sound = match target.iter().filter(|&&entry| entry == -1).count() {
        0 => true,
        // Beside a size of 0, nothing says what is left.
        1 => target.iter().zip(output).all(|(&entry, &size)| entry != 0 || questions.is_positive(size)),
        _ => false,
    };
    is_sound.then_some(target)
}

/// An Expand's target: 1 keeps the input's size.
fn of_expand(questions: &Questions, input: Option<&[Dim]>, output: &[Dim]) -> Option<Vec<i64>> {
    let entry = |(axis, &size): (usize, &Dim)| {
        size.constant().or_else(|| {
            let old = input?[(axis + input?.len()).checked_sub(output.len())?];
            questions.are_equal(old, size).then_some(1)
        })
    };
    output.iter().enumerate().map(entry).collect()
}
