//! Running the kernels on each needed node whose inputs are constants.

mod lasting;
mod operands;

pub(crate) use operands::TensorSource;
use rustc_hash::FxHashSet;
use shapecheck_engine::kernel_attribute;
use shapecheck_eval::{self as eval, Call};
use shapecheck_onnx::edit::{Draft, MAX_CONSTANT_SIZE};
use shapecheck_onnx::tensor::Shelf;
use shapecheck_onnx::{Attribute, ElemType, Model, NodeId, Source, Tensor, TensorId, ValueId};
use shapecheck_types::Error;
use shapecheck_types::internal::*;

use self::lasting::Lasting;
use self::operands::Operands;
use crate::changes::{Replacement, Rewrite};
use crate::passes::Scene;
use crate::plan::Plan;
use crate::{FoldOptions, Stage};

/// A kernel's work is bounded through its results, so it may always have this many elements.
const LEAST_ELEMENTS: usize = 1 << 20;

/// How many times larger than the model and the size limit together the results of one node may be.
const MAX_GROWTH: u64 = 16;

/// A result may repeat a constant that stays only if one of the two is smaller than the size limit by this factor.
const COPY_SHARE: usize = 64;

/// What evaluation may make, and what it has met with in all rounds.
pub(crate) struct Budget {
    /// The most bytes in one node's results. Without it, each of many steps could double what the last one made.
    pub ceiling: usize,
    pub reached_ceiling: bool,
    pub read_external_data: bool,
}

impl Budget {
    pub fn new(model_bytes: u64, size_limit: u64) -> Self {
        let ceiling = model_bytes.saturating_add(size_limit).saturating_mul(MAX_GROWTH);
        Self { ceiling: ceiling.try_into().unwrap_or(usize::MAX), reached_ceiling: false, read_external_data: false }
    }

    fn admits(&mut self, bytes: usize, allowed: usize) -> bool {
        self.reached_ceiling |= self.ceiling < bytes && bytes <= allowed;
        bytes <= allowed.min(self.ceiling)
    }
}

/// Adds to the plan what kernels can compute.
pub(crate) fn evaluate(
    scene: &Scene,
    draft: &Draft,
    plan: &mut Plan,
    shelf: &mut Shelf,
    budget: &mut Budget,
    options: &FoldOptions,
) -> Result<(), Error> {
    let (model, steps, is_trainable) = (scene.model, plan.steps.clone(), draft.is_trainable());
    let fed = scene.facts.inputs().types.iter().map(|&(input, _)| input).collect();
    let constants = ConstantValues { model, draft, is_trainable, fed };
    let (lasting, operands) = (Lasting::new(scene, &constants, plan), Operands::default());
    let mut evaluator = Evaluator { scene, constants, lasting, plan, shelf, budget, options, operands };
    for (done, &node) in (0..).zip(&steps) {
        if evaluator.visit(node)? && options.report(Stage::Evaluating, done, steps.len() as u64).is_break() {
            return Err(Error::Cancelled);
        }
    }
    evaluator.budget.read_external_data |= evaluator.operands.read_external_data;
    Ok(())
}

/// Which values are constants.
struct ConstantValues<'a> {
    model: &'a Model,
    draft: &'a Draft,
    is_trainable: bool,
    /// The model's inputs that a caller may feed.
    fed: FxHashSet<ValueId>,
}

impl ConstantValues<'_> {
    fn find<'p>(&self, plan: &'p Plan, value: ValueId) -> Option<TensorSource<'p>> {
        plan.changes
            .values
            .get(&value)
            .map(TensorSource::Folded)
            .or_else(|| self.stored(value).map(TensorSource::Stored))
    }

    fn stored(&self, value: ValueId) -> Option<TensorId> {
        let model = self.model;
        match model.value_source(value) {
            Source::Node(node) => held_tensor(model, node),
            _ if self.is_trainable && self.draft.is_pinned(value.into()) => None,
            Source::Initializer(tensor) => Some(tensor),
            Source::DefaultedInput(tensor) if model.value_graph(value) == model.main_graph() => {
                (!self.fed.contains(&value)).then_some(tensor)
            }
            _ => None,
        }
    }
}

/// The tensor of a Constant node that has one.
pub(crate) fn held_tensor(model: &Model, node: NodeId) -> Option<TensorId> {
    let attribute = model.node_attributes(node).next().filter(|_| model.standard_name(node) == "Constant")?;
    match model.attribute(attribute) {
        Attribute::Tensor(tensor) | Attribute::SparseTensor(tensor) => Some(tensor),
        _ => None,
    }
}

/// Whether a node is folded once its inputs are constants. Runtimes fuse a DequantizeLinear with its reader, and its
/// result would undo the quantization.
fn is_foldable(scene: &Scene, node: NodeId) -> bool {
    let operator = scene.model.standard_name(node);
    operator != "DequantizeLinear" && eval::has_kernel(operator) && !scene.is_hidden(node)
}

/// The bytes of a node's first result as the analysis has them, which spares reading the inputs of one that is too large.
fn foreseen_size(scene: &Scene, node: NodeId) -> Option<usize> {
    let (facts, result) =
        (scene.facts, (*scene.model.node_outputs(node).first()?).filter(|_| scene.is_described(node))?);
    let bits = (facts.element_count(result)? as u64).saturating_mul(facts.elem(result)?.bits()?.into());
    Some((bits / 8).try_into().unwrap_or(usize::MAX))
}

struct Evaluator<'a> {
    scene: &'a Scene<'a>,
    constants: ConstantValues<'a>,
    lasting: Lasting,
    plan: &'a mut Plan,
    shelf: &'a mut Shelf,
    budget: &'a mut Budget,
    options: &'a FoldOptions,
    operands: Operands,
}

impl Evaluator<'_> {
    /// Returns whether the node was folded.
    fn visit(&mut self, node: NodeId) -> Result<bool, Error> {
        let model = self.constants.model;
        let operator = model.standard_name(node);
        let refers = |attribute| matches!(model.attribute(attribute), Attribute::Reference(_));
        if !self.plan.computes(model, node) || self.scene.is_hidden(node) || model.node_attributes(node).any(refers) {
            return Ok(false);
        }
        let sources = model.node_inputs(node).iter().map(|input| input.map(|input| self.plan.changes.source(input)));
        let inputs: Vec<_> = sources.collect();
        match operator {
            // A target that has just become a constant is read in the next round.
            _ if self.plan.changes.nodes.contains_key(&node) => Ok(false),
            "If" => self.decide(node, &inputs),
            _ if self.options.only_tidies && !inputs.iter().flatten().all(|&it| self.is_like_a_size(it)) => Ok(false),
            _ if !is_foldable(self.scene, node) || held_tensor(model, node).is_some() => Ok(false),
            _ => self.fold(node, operator, &inputs),
        }
    }

    /// Whether a value is a single number, or a short list of integers or truths.
    fn is_like_a_size(&self, value: ValueId) -> bool {
        const LONGEST_SHAPE: usize = 64;
        let facts = self.scene.facts;
        let is_whole =
            facts.elem(value).is_some_and(|it| matches!(it, ElemType::Int32 | ElemType::Int64 | ElemType::Bool));
        facts.element_count(value).is_some_and(|count| count <= if is_whole { LONGEST_SHAPE } else { 1 })
    }

    fn decide(&mut self, node: NodeId, inputs: &[Option<ValueId>]) -> Result<bool, Error> {
        let &[Some(condition)] = inputs else { return Ok(false) };
        let Some(&[truth]) = self.tensor(condition)?.and_then(|tensor| tensor.to_i64s()).as_deref() else {
            return Ok(false);
        };
        self.plan.changes.nodes.insert(node, Rewrite::Branch(truth != 0));
        Ok(true)
    }

    fn tensor(&mut self, value: ValueId) -> Result<Option<Tensor>, Error> {
        let Some(operand) = self.constants.find(self.plan, value) else { return Ok(None) };
        self.operands.get(self.constants.model, value, operand)
    }

    fn fold(&mut self, node: NodeId, operator: &str, inputs: &[Option<ValueId>]) -> Result<bool, Error> {
        let model = self.constants.model;
        let is_described = self.scene.is_described(node);
        // Only the type of CastLike's second input matters.
        let (read, like) = match inputs {
            [read @ .., Some(like)] if operator == "CastLike" && is_described => match self.scene.facts.elem(*like) {
                Some(elem) => (read, Some(elem)),
                None => (inputs, None),
            },
            _ => (inputs, None),
        };
        let Some(allowed) = self.allowance(operator, read) else { return Ok(false) };
        if foreseen_size(self.scene, node).is_some_and(|size| !self.budget.admits(size, allowed)) {
            return Ok(false);
        }
        let Some(results) = self.run(node, read, like, allowed)? else { return Ok(false) };
        if !self.budget.admits(results.iter().map(Tensor::stored_size).sum(), allowed) {
            return Ok(false);
        }
        inputs.iter().flatten().for_each(|&input| self.release(input));
        for (output, result) in model.node_outputs(node).iter().zip(results) {
            let is_wanted = |output: &ValueId| self.plan.uses[output.index()] > 0;
            if let Some(output) =
                output.filter(|output| is_wanted(output) && !self.plan.changes.values.contains_key(output))
            {
                let unwritable = |source| Error::unwritable(self.options.scratch_folder(), source);
                let encoded = self.shelf.put(result).map_err(unwritable)?;
                self.plan.changes.values.insert(output, Replacement::Computed(encoded));
            }
        }
        Ok(true)
    }

    /// The bytes that the results may take, if all the inputs are constants.
    fn allowance(&self, operator: &str, inputs: &[Option<ValueId>]) -> Option<usize> {
        let limit = if operator == "Constant" { u64::MAX } else { self.options.size_limit };
        let limit = limit.try_into().unwrap_or(usize::MAX);
        // A chain of doublings must not pass. A Cast can only widen the elements that there are.
        let grown = |bytes: usize| {
            bytes.saturating_add(if matches!(operator, "Cast" | "CastLike") { bytes } else { bytes / 2 })
        };
        let (mut seen, mut freed, mut least) = (FxHashSet::default(), 0usize, limit);
        for &input in inputs.iter().flatten().filter(|&&input| seen.insert(input)) {
            let size = self.constants.find(self.plan, input)?.size(self.constants.model);
            if !self.lasting.contains(input, grown(size)) {
                freed = freed.saturating_add(size);
            } else if size > limit / COPY_SHARE {
                least = limit / COPY_SHARE;
            }
        }
        Some(grown(freed).max(least).min(MAX_CONSTANT_SIZE))
    }

    /// The node's results, unless an operand cannot be had or the kernel declines.
    fn run(
        &mut self,
        node: NodeId,
        inputs: &[Option<ValueId>],
        like: Option<ElemType>,
        allowed: usize,
    ) -> Result<Option<Vec<Tensor>>, Error> {
        let model = self.constants.model;
        self.operands.make_room(inputs);
        let mut tensors = Vec::new();
        for &input in inputs {
            match input.map(|input| self.tensor(input)).transpose()? {
                Some(None) => return Ok(None),
                tensor => tensors.push(tensor.flatten()),
            }
        }
        tensors.extend(like.map(|elem| Some(Tensor::zero(elem))));
        let mut held = Vec::new();
        for id in model.node_attributes(node) {
            held.push(match model.attribute(id) {
                Attribute::Tensor(tensor) => {
                    self.operands.read(model, model.attribute_name(id), TensorSource::Stored(tensor))?
                }
                _ => None,
            });
        }
        let attribute =
            |(id, held): (_, _)| Some((model.attribute_name(id), kernel_attribute(model.attribute(id), held)?));
        // Of a Constant's attributes, only the first counts.
        let counted = if model.standard_name(node) == "Constant" { 1 } else { usize::MAX };
        let attributes = model.node_attributes(node).zip(held.iter().map(Option::as_ref)).take(counted).map(attribute);
        let opset = self.constants.draft.standard_opset(model.node_graph(node).into());
        let Some((attributes, opset)) = attributes.collect::<Option<Vec<_>>>().zip(opset) else { return Ok(None) };
        let elements = tensors.iter().flatten().map(Tensor::len).sum::<usize>().saturating_mul(2);
        let results = eval::evaluate(&Call {
            operator: model.standard_name(node),
            opset,
            attributes: &attributes,
            inputs: &tensors.iter().map(Option::as_ref).collect::<Vec<_>>(),
            outputs: model.node_outputs(node).len(),
            max_elements: elements.max(self.options.size_limit.min(allowed as u64) as usize).max(LEAST_ELEMENTS),
        });
        Ok(results.ok())
    }

    /// Counts one use as done. After the last, a computed tensor is no longer held anywhere.
    fn release(&mut self, value: ValueId) {
        let uses = &mut self.plan.uses[value.index()];
        *uses -= 1;
        if *uses == 0 {
            self.operands.forget(value);
            self.plan.changes.values.remove(&value);
        }
    }
}
