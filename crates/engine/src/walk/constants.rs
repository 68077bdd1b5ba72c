//! Evaluating constants, only when a rule asks and within a budget.

use rustc_hash::FxHashMap;

use shapecheck_eval::{self as eval, Call, EvalError};
use shapecheck_onnx::tensor::TensorError;
use shapecheck_onnx::{Attribute, AttributeId, NodeId, StoredTensor, Tensor, TensorId};
use shapecheck_types::internal::*;
use smallvec::SmallVec;

use super::Engine;
use super::store::{Constant, Elements, List, Slot, Ty};
use crate::rule::Node;
use crate::{Cause, Code, Diagnostic, ElemType, Severity};

/// The most elements in one evaluated tensor, and in all of them together.
const MAX_ELEMENTS: usize = 1 << 20;
const MAX_TOTAL_ELEMENTS: usize = 1 << 23;

type Evaluated<T> = Result<T, Cause>;

/// A node whose inputs are all constants.
struct Recipe {
    node: NodeId,
    opset: i64,
    /// Each attribute, and the one that holds its value. They differ inside a function.
    attributes: SmallVec<[(AttributeId, AttributeId); 2]>,
    inputs: SmallVec<[Slot; 2]>,
    outputs: Option<Evaluated<Vec<Tensor>>>,
    /// Whether a float16 was rounded on the way to the outputs.
    is_rounded: bool,
}

#[derive(Default)]
pub(super) struct Constants {
    recipes: Vec<Recipe>,
    decoded: FxHashMap<TensorId, Evaluated<Tensor>>,
    pub given: Vec<Tensor>,
    spent: usize,
}

/// An attribute as kernels read it, given its tensor if it has one.
pub fn kernel_attribute<'a>(attribute: Attribute<'a>, tensor: Option<&'a Tensor>) -> Option<eval::Attribute<'a>> {
    Some(match attribute {
        Attribute::Int(value) => eval::Attribute::Int(value),
        Attribute::Float(value) => eval::Attribute::Float(value),
        Attribute::String(value) => eval::Attribute::String(value),
        Attribute::Ints(values) => eval::Attribute::Ints(values),
        Attribute::Floats(values) => eval::Attribute::Floats(values),
        Attribute::Strings(values) => eval::Attribute::Strings(values.iter().collect()),
        _ => eval::Attribute::Tensor(tensor?),
    })
}

impl Engine {
    /// Notes how to compute a node's outputs, if its inputs are constants.
    #[inline]
    pub(super) fn derive_constants(&self, node: &Node) {
        let is_fixed = |position| {
            let slot = node.slot(position);
            slot.is_constant() || slot.ty == Ty::Absent || position == 1 && node.operator() == "CastLike"
        };
        let is_done = |&output: &_| self.slot(output).is_constant();
        if (0..node.input_count()).all(is_fixed) && !node.outputs.iter().flatten().all(is_done) {
            self.add_recipe(node);
        }
    }

    fn add_recipe(&self, node: &Node) {
        let holder = |id| Some((id, node.context.follow(&self.model, id)?.0));
        // Of a Constant's attributes, only the first counts.
        let counted = if node.operator.is_constant { 1 } else { usize::MAX };
        let attributes = self.model.node_attributes(node.id).filter_map(holder).take(counted).collect();
        let mut inputs: SmallVec<[Slot; 2]> = (0..node.input_count()).map(|position| node.slot(position)).collect();
        if node.operator() == "CastLike" {
            inputs[1] = Slot::of(inputs[1].ty);
        }
        let recipes = &mut self.constants.borrow_mut().recipes;
        for (output, value) in (0..=u16::MAX).zip(node.outputs) {
            if let &Some(value) = value {
                let constant = Some(Constant::Derived { recipe: recipes.len() as u32, output });
                self.set_slot(value, Slot { constant, ..self.slot(value) });
            }
        }
        recipes.push(Recipe {
            node: node.id,
            opset: node.opset(),
            attributes,
            inputs,
            outputs: None,
            is_rounded: false,
        });
    }

    /// The elements of a constant, or why they cannot be had.
    pub fn tensor(&self, slot: Slot) -> Evaluated<Tensor> {
        if !slot.has_static_elements() {
            self.leave_out_of_memo();
        }
        // Constants can form a chain as long as the graph, so this does not recurse.
        let mut pending: Vec<u32> = self.unevaluated(slot).into_iter().collect();
        while let Some(&recipe) = pending.last() {
            let inputs = self.constants.borrow().recipes[recipe as usize].inputs.clone();
            let waiting = pending.len();
            pending.extend(inputs.iter().filter_map(|&input| self.unevaluated(input)));
            if pending.len() == waiting {
                pending.pop();
                if self.constants.borrow().recipes[recipe as usize].outputs.is_none() {
                    let outputs = self.evaluate(recipe, &inputs);
                    self.constants.borrow_mut().recipes[recipe as usize].outputs = Some(outputs);
                }
            }
        }
        self.evaluated(slot)
    }

    /// Like [`Self::tensor`], for elements that every runtime agrees on.
    ///
    /// onnxruntime carries float16 from node to node as float32, so `Floor(3/0.6)` is 4 there and 5 by the standard.
    pub fn certain_tensor(&self, slot: Slot) -> Evaluated<Tensor> {
        self.tensor(slot).and_then(|tensor| if self.is_rounded(slot) { Err(Cause::NoFormula) } else { Ok(tensor) })
    }

    /// Whether a constant that has been evaluated follows from a rounded float16.
    pub fn is_rounded(&self, slot: Slot) -> bool {
        match (slot.content, slot.constant) {
            (Elements::Ints(list), _) if list.is_static => false,
            (_, Some(Constant::Derived { recipe, .. })) => self.constants.borrow().recipes[recipe as usize].is_rounded,
            _ => false,
        }
    }

    /// The elements of a constant of an integer type or bool.
    pub fn constant_ints(&self, slot: Slot) -> Evaluated<List> {
        let values = self.certain_tensor(slot)?.to_i64s().ok_or(Cause::NoFormula)?;
        Ok(self.store.borrow_mut().list_of_numbers(values.into_iter()))
    }

    /// The elements of a small int64 tensor, which is what exporters spell shapes, axes and bounds with.
    #[inline]
    pub(super) fn stored_ints(&self, stored: &StoredTensor, count: usize) -> Option<List> {
        let (words, []) = stored.raw.filter(|_| stored.elem == Some(ElemType::Int64))?.as_chunks() else { return None };
        let mut store = self.store.borrow_mut();
        (words.len() == count).then(|| store.list_of_numbers(words.iter().map(|&word| i64::from_le_bytes(word))))
    }

    fn unevaluated(&self, slot: Slot) -> Option<u32> {
        match (slot.content, slot.constant) {
            (Elements::Ints(list), _) if list.is_static => None,
            (_, Some(Constant::Derived { recipe, .. })) => {
                self.constants.borrow().recipes[recipe as usize].outputs.is_none().then_some(recipe)
            }
            _ => None,
        }
    }

    fn evaluated(&self, slot: Slot) -> Evaluated<Tensor> {
        match (slot.content, slot.constant) {
            (Elements::Ints(list), _) if list.is_static => self.listed(slot, list).ok_or(Cause::NoFormula),
            (_, Some(Constant::Stored(tensor))) => self.decode(tensor),
            (_, Some(Constant::Given(place))) => Ok(self.constants.borrow().given[place as usize].clone()),
            (_, Some(Constant::Derived { recipe, output })) => {
                let constants = self.constants.borrow();
                let outputs = constants.recipes[recipe as usize].outputs.as_ref().ok_or(Cause::Budget)?;
                outputs.as_ref().map_err(|&cause| cause)?.get(usize::from(output)).cloned().ok_or(Cause::Error)
            }
            (_, None) => Err(Cause::Data),
        }
    }

    fn listed(&self, slot: Slot, elements: List) -> Option<Tensor> {
        let store = self.store.borrow();
        let constants = |list| store.dims(list).iter().map(|&dim| self.resolve(dim).constant());
        let shape = constants(slot.shape()?).map(|size| size?.try_into().ok()).collect::<Option<Vec<usize>>>()?;
        Tensor::from_i64s(slot.elem()?, &shape, &constants(elements).collect::<Option<Vec<_>>>()?)
    }

    fn spend(&self, elements: usize) -> Evaluated<()> {
        let spent = &mut self.constants.borrow_mut().spent;
        // Small tensors cost no more than their nodes do, so they are never refused.
        if elements > MAX_ELEMENTS || elements > crate::rule::MAX_FOLLOWED && *spent + elements > MAX_TOTAL_ELEMENTS {
            return Err(Cause::Budget);
        }
        *spent += elements;
        Ok(())
    }

    pub fn decode(&self, id: TensorId) -> Evaluated<Tensor> {
        if let Some(decoded) = self.constants.borrow().decoded.get(&id) {
            return decoded.clone();
        }
        let stored = self.model.tensor(id);
        let count = stored.dims.iter().fold(1u64, |count, &size| count.saturating_mul(size as u64));
        let decoded = self.spend(count.try_into().unwrap_or(usize::MAX)).and_then(|()| {
            let (bytes, path) = (self.model.tensor_bytes(id), self.model.path());
            let read = if stored.sparse {
                Tensor::decode_sparse(bytes, path, MAX_ELEMENTS)
            } else {
                Tensor::decode(bytes, path)
            };
            read.map_err(|error| {
                if error.is_missing() {
                    return Cause::MissingData;
                }
                // The reader reports an ill-formed shape. A sound one, such as `[0, 2^32]`, may not fit 32 bits.
                if matches!(error, TensorError::Shape(_)) {
                    return Cause::Budget;
                }
                self.report_once(Diagnostic::new(Severity::Error, Code::BadTensor, error.to_string()));
                Cause::Error
            })
        });
        self.constants.borrow_mut().decoded.insert(id, decoded.clone());
        decoded
    }

    fn evaluate(&self, recipe: u32, inputs: &[Slot]) -> Evaluated<Vec<Tensor>> {
        let (node, opset, attributes) = {
            let recipe = &self.constants.borrow().recipes[recipe as usize];
            (recipe.node, recipe.opset, recipe.attributes.clone())
        };
        let operand = |&slot: &Slot| match slot.elem() {
            _ if slot.ty == Ty::Absent => Ok(None),
            // Only the type of this one matters.
            Some(elem) if !slot.is_constant() => Ok(Some(Tensor::zero(elem))),
            _ => self.evaluated(slot).map(Some),
        };
        let operands = inputs.iter().map(operand).collect::<Evaluated<Vec<_>>>()?;
        let held = |&(_, holder): &(_, AttributeId)| match self.model.attribute(holder) {
            Attribute::Tensor(tensor) | Attribute::SparseTensor(tensor) => self.decode(tensor).map(Some),
            _ => Ok(None),
        };
        let tensors = attributes.iter().map(held).collect::<Evaluated<Vec<_>>>()?;
        let attributes = attributes.iter().zip(&tensors).filter_map(|(&(name, holder), tensor)| {
            Some((self.model.attribute_name(name), kernel_attribute(self.model.attribute(holder), tensor.as_ref())?))
        });
        let left = MAX_TOTAL_ELEMENTS.saturating_sub(self.constants.borrow().spent);
        let call = Call {
            operator: &self.model.operator_of(node).name,
            opset,
            attributes: &attributes.collect::<Vec<_>>(),
            inputs: &operands.iter().map(Option::as_ref).collect::<Vec<_>>(),
            outputs: self.model.node_outputs(node).len(),
            max_elements: left.clamp(crate::rule::MAX_FOLLOWED, MAX_ELEMENTS),
        };
        let outputs = eval::evaluate(&call)
            .map_err(|error| if error == EvalError::TooLarge { Cause::Budget } else { Cause::NoFormula })?;
        let is_rounded = inputs.iter().any(|&input| self.is_rounded(input)) || rounds_to_float16(&call, &outputs);
        let mut constants = self.constants.borrow_mut();
        constants.spent += outputs.iter().map(Tensor::len).sum::<usize>();
        constants.recipes[recipe as usize].is_rounded = is_rounded;
        Ok(outputs)
    }
}

/// Whether a node would give other results if its float16 were float32.
fn rounds_to_float16(call: &Call, outputs: &[Tensor]) -> bool {
    let is_half = |tensor: &Tensor| tensor.elem() == ElemType::Float16;
    if !outputs.iter().any(is_half) {
        return false;
    }
    let numbers = |tensor: &Tensor| tensor.to_f64s().or_else(|| Some(tensor.integers()?.map(|it| it as f64).collect()));
    if matches!(call.operator, "Cast" | "CastLike") {
        return call.inputs[0].and_then(numbers) != numbers(&outputs[0]);
    }
    let widened = |tensor: &Tensor| {
        let singles =
            tensor.floats().filter(|_| is_half(tensor)).map(|all| all.map(|it| it as f32).collect::<Vec<_>>());
        singles.and_then(|singles| Tensor::from_f32s(tensor.shape(), &singles)).unwrap_or_else(|| tensor.clone())
    };
    let inputs: Vec<_> = call.inputs.iter().map(|input| input.map(widened)).collect();
    let wide = eval::evaluate(&Call { inputs: &inputs.iter().map(Option::as_ref).collect::<Vec<_>>(), ..*call });
    !wide.is_ok_and(|wide| wide.iter().map(numbers).eq(outputs.iter().map(numbers)))
}
