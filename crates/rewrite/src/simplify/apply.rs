//! Carrying patches out in a draft.

use rustc_hash::FxHashMap;
use shapecheck_onnx::edit::{Draft, DraftValue, EditError};
use shapecheck_onnx::tensor::Overflow;
use shapecheck_onnx::{Source, Tensor, ValueId};
use shapecheck_types::Error;
use shapecheck_types::internal::*;

use super::Pass;
use super::patch::{Kind, NewNode, Operand, Patch, Scaled};
use crate::Stage;
use crate::evaluate::held_tensor;
use crate::passes::Scene;
use crate::rounds::Work;

/// Why a patch is not applied. The nodes that it has added by then are read by nothing, and are removed.
enum Stop {
    Declined,
    Failed(Error),
}

impl From<EditError> for Stop {
    fn from(_: EditError) -> Self {
        Self::Declined
    }
}

/// Gives the patches that have changed the draft.
pub(super) fn apply(
    scene: &Scene,
    patches: Vec<(Pass, Patch)>,
    draft: &mut Draft,
    work: &mut Work,
) -> Result<Vec<(Pass, Patch)>, Error> {
    let (total, mut applied, mut rewired) = (patches.len() as u64, Vec::new(), FxHashMap::default());
    for (done, (pass, patch)) in (0..).zip(patches) {
        match (Builder { scene, draft, work, patch: &patch, made: Vec::new() }).build() {
            Ok(copies) => {
                rewired.extend(copies);
                applied.push((pass, patch));
            }
            Err(Stop::Declined) => {}
            Err(Stop::Failed(error)) => return Err(error),
        }
        if work.options.report(Stage::Evaluating, done, total).is_break() {
            return Err(Error::Cancelled);
        }
    }
    // From the end, so that a value has gained all its uses before they are moved on.
    let model = scene.model;
    let outputs = scene.nodes.iter().rev().flat_map(|&node| model.node_outputs(node).iter().flatten());
    for old in outputs.chain(model.graphs().flat_map(|graph| &model.graph(graph).initializers)) {
        _ = match rewired.remove(old) {
            Some(Rewiring::Heir(new)) => draft.hand_over((*old).into(), new),
            Some(Rewiring::Copy(new)) => draft.rewire((*old).into(), new).map(drop),
            None => Ok(()),
        };
    }
    if total > 0 {
        draft.remove_unused();
    }
    Ok(applied)
}

/// What is read in the place of an old value.
enum Rewiring {
    /// A new value, which takes the old one's name.
    Heir(DraftValue),
    /// A value that keeps its own name.
    Copy(DraftValue),
}

struct Builder<'a, 'w> {
    scene: &'a Scene<'a>,
    draft: &'a mut Draft,
    work: &'a mut Work<'w>,
    patch: &'a Patch,
    /// The outputs of each node of the patch.
    made: Vec<Vec<DraftValue>>,
}

impl Builder<'_, '_> {
    /// Adds the new nodes, and gives the rewirings that are still to be done.
    fn build(mut self) -> Result<Vec<(ValueId, Rewiring)>, Stop> {
        let (model, patch) = (self.scene.model, self.patch);
        if patch.replaced.iter().any(|&(old, _)| self.draft.is_pinned(old.into())) {
            return Err(Stop::Declined);
        }
        // A node that takes a value over is named after that value's node, and the others after the first of those.
        let heirs: FxHashMap<usize, ValueId> = (patch.replaced.iter().rev())
            .filter_map(|(old, new)| if let Operand::New(node, _) = new { Some((*node, *old)) } else { None })
            .collect();
        for (position, node) in patch.nodes.iter().enumerate() {
            self.add(node, heirs.get(&position).copied())?;
        }
        for (node, position, operand) in &patch.inputs {
            let stem = model.node_inputs(*node)[*position].map_or("", |old| model.value_name(old));
            let value = self.operand(operand, stem)?;
            self.draft.set_input((*node).into(), *position, value)?;
        }
        for &(node, name) in &patch.dropped {
            self.draft.remove_attribute(node.into(), name)?;
        }
        let mut rewirings = Vec::new();
        for (old, operand) in &patch.replaced {
            let new = self.operand(operand, model.value_name(*old))?.ok_or(Stop::Declined)?;
            let is_heir = match *operand {
                Operand::New(node, _) => !matches!(patch.nodes[node].kind, Kind::BodyOf(_)),
                _ => false,
            };
            rewirings.push((*old, if is_heir { Rewiring::Heir(new) } else { Rewiring::Copy(new) }));
        }
        Ok(rewirings)
    }

    fn add(&mut self, new: &NewNode, heir_of: Option<ValueId>) -> Result<(), Stop> {
        let model = self.scene.model;
        let namesake = heir_of.or(self.patch.replaced.first().map(|it| it.0));
        let stem = namesake.map_or("size", |value| model.value_name(value));
        let inputs = new.inputs.iter().map(|input| self.operand(input, stem)).collect::<Result<Vec<_>, _>>()?;
        let node = match new.kind {
            Kind::BodyOf(host) => {
                let results = self.draft.copy_body(host.into(), &inputs)?;
                self.made.push(results);
                return Ok(());
            }
            Kind::Like(old) => self.draft.copy_node(old.into(), &inputs)?,
            Kind::Standard(operator) => {
                let node = self.draft.add_reader(self.patch.graph.into(), operator, &inputs, (stem, new.outputs))?;
                let old_name = namesake.and_then(|value| model.producer(value)).map_or("", |it| model.node_name(it));
                match heir_of {
                    Some(_) if old_name.is_empty() => {}
                    Some(_) => self.draft.set_node_name(node, old_name)?,
                    None => self.draft.set_node_name(node, &format!("{stem}/{operator}"))?,
                }
                node
            }
        };
        for (name, value) in &new.attributes {
            match value {
                Some(value) => self.draft.set_attribute(node, name, value.clone())?,
                None => _ = self.draft.remove_attribute(node, name)?,
            }
        }
        self.made.push(self.draft.node_outputs(node)?.iter().flatten().copied().collect());
        Ok(())
    }

    fn operand(&mut self, operand: &Operand, stem: &str) -> Result<Option<DraftValue>, Stop> {
        let (tensor, stem) = match operand {
            Operand::Skipped => return Ok(None),
            Operand::Old(value) => return Ok(Some((*value).into())),
            Operand::New(node, output) => return Ok(Some(*self.made[*node].get(*output).ok_or(Stop::Declined)?)),
            Operand::Constant(tensor) => (tensor.clone(), stem),
            Operand::Scaled(it) => (self.scaled(it).ok_or(Stop::Declined)?, self.scene.model.value_name(it.weights)),
        };
        let unwritable = |source| Stop::Failed(Error::unwritable(self.work.options.scratch_folder(), source));
        let encoded = self.work.shelf.put(tensor).map_err(unwritable)?;
        let name = self.draft.fresh_name(stem);
        Ok(Some(self.draft.add_encoded_constant(self.patch.graph.into(), &name, encoded)?))
    }

    /// The new weights, unless their file is missing or one of them is not finite.
    fn scaled(&mut self, Scaled { weights, factors, groups, run }: &Scaled) -> Option<Tensor> {
        let model = self.scene.model;
        let id = match model.value_source(*weights) {
            Source::Initializer(id) | Source::DefaultedInput(id) => id,
            _ => held_tensor(model, model.producer(*weights)?)?,
        };
        let old = Tensor::decode(model.tensor_bytes(id), model.path()).ok().filter(|it| !it.is_empty())?;
        self.work.budget.read_external_data |= model.tensor(id).external;
        let (group_length, per_group) = (old.len() / groups, factors.len() / groups);
        let factor = |at: usize| factors[at / group_length * per_group + at / run % per_group];
        let products = old.floats()?.enumerate().map(|(at, weight)| weight * factor(at));
        let new = Tensor::from_rounded(old.elem(), old.shape(), products, Overflow::NonFinite)?;
        let is_finite = new.floats()?.all(f64::is_finite);
        is_finite.then_some(new)
    }
}
