//! Remembering what a built-in rule gave, so that a model's second layer costs only look-ups.
//!
//! A result stays true as facts are added, and its requirements are facts already, so it serves until its scope ends.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use shapecheck_dim::Symbol;
use shapecheck_onnx::{Attribute, Model, NodeId};

use super::Engine;
use super::log::Mark;
use super::store::{Elements, Slot, Ty};

/// The most inputs of a node that is remembered, and the most bytes or numbers in one of its attributes.
const MAX_PARTS: usize = 16;

struct Entry {
    hash: u64,
    scope: u32,
    /// The node that was inferred, whose operator, attributes and skipped outputs another must share.
    node: NodeId,
    /// Where its inputs' slots start, with its outputs' after them.
    first_slot: u32,
    /// The facts under which its outputs were last in normal form.
    epoch: u32,
}

#[derive(Default)]
pub(super) struct Memo {
    entries: HashTable<Entry>,
    slots: Vec<Slot>,
}

/// The state before a rule runs. If the rule changes it, its result is not a function of its key.
pub(super) struct Miss {
    hash: u64,
    first_slot: usize,
    symbols: Symbol,
    log: Mark,
    evaluations: usize,
}

pub(super) enum Recalled {
    Hit,
    Miss(Miss),
    Unfit,
}

impl Memo {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.slots.clear();
    }
}

impl Engine {
    /// Says that the rule which is running has read more than its inputs' slots, so its result is not remembered.
    pub(super) fn leave_out_of_memo(&self) {
        self.position.evaluations.set(self.position.evaluations.get() + 1);
    }

    /// An input as a key. Which constant it is does not matter to a rule that evaluates none.
    #[inline]
    fn key_slot(&self, input: Option<shapecheck_onnx::ValueId>) -> Slot {
        input.map_or(Slot::of(Ty::Absent), |value| {
            let slot = self.slot(value);
            Slot {
                constant: slot.constant.filter(|_| !slot.has_static_elements()).map(|_| super::store::Constant::ANY),
                ..slot
            }
        })
    }

    /// Sets a node's outputs if a node just like it has been inferred. It must not be in a function.
    #[inline]
    pub(super) fn recall(&self, node: NodeId) -> Recalled {
        let (model, scope) = (&*self.model, self.position.scope.get());
        let (inputs, outputs) = (model.node_inputs(node), model.node_outputs(node));
        let mut hasher = FxHasher::default();
        hasher.write_u64((model.node_operator(node).index() as u64) << 32 | u64::from(scope));
        if !(1..=MAX_PARTS).contains(&inputs.len()) || hash_attributes(model, node, &mut hasher).is_none() {
            return Recalled::Unfit;
        }
        let Memo { entries, slots } = &mut *self.memo.borrow_mut();
        let first_slot = slots.len();
        for &input in inputs {
            let slot = self.key_slot(input);
            hasher.write_u64(slot.fingerprint());
            slots.push(slot);
        }
        let hash = hasher.finish();
        let is_same = |entry: &Entry| {
            (entry.hash, entry.scope) == (hash, scope)
                && are_alike(model, entry.node, node)
                && slots[entry.first_slot as usize..][..inputs.len()] == slots[first_slot..]
        };
        if let Ok(mut found) = entries.find_entry(hash, is_same) {
            let (entry, epoch) = (found.get_mut(), self.solver().epoch());
            let results = &slots[entry.first_slot as usize + inputs.len()..][..outputs.len()];
            // With a size that has become simpler, the rule may now tell more.
            if entry.epoch == epoch || results.iter().all(|&slot| self.is_normal(slot)) {
                entry.epoch = epoch;
                outputs
                    .iter()
                    .zip(results)
                    .filter_map(|(output, &slot)| Some(((*output)?, slot)))
                    .for_each(|(output, slot)| self.set_slot(output, slot));
                slots.truncate(first_slot);
                return Recalled::Hit;
            }
            found.remove();
        }
        let (symbols, log) = (self.solver().next_symbol(), self.log.borrow().mark());
        Recalled::Miss(Miss { hash, first_slot, symbols, log, evaluations: self.position.evaluations.get() })
    }

    fn is_normal(&self, slot: Slot) -> bool {
        let store = self.store.borrow();
        let listed = if let Elements::Ints(list) = slot.content { Some(list) } else { None };
        let lists = slot.shape().into_iter().chain(listed).filter(|list| !list.is_static);
        lists.flat_map(|list| store.dims(list)).all(|&dim| self.resolve(dim) == dim)
    }

    /// Keeps the outputs of a rule that has ended, if they follow from its key alone.
    pub(super) fn remember(&self, node: NodeId, miss: Miss, succeeded: bool) {
        let results = self
            .model
            .node_outputs(node)
            .iter()
            .map(|output| output.map_or(Slot::UNREACHABLE, |value| self.slot(value)));
        let is_plain = |slot: Slot| slot.constant.is_none() && (slot.shape().is_some() || slot.ty == Ty::Unreachable);
        let is_pure = succeeded
            && (miss.symbols, miss.evaluations) == (self.solver().next_symbol(), self.position.evaluations.get())
            && self.log.borrow().has_only_claims_since(miss.log)
            && results.clone().all(is_plain);
        let Memo { entries, slots } = &mut *self.memo.borrow_mut();
        if !is_pure {
            return slots.truncate(miss.first_slot);
        }
        slots.extend(results);
        let (scope, epoch) = (self.position.scope.get(), self.solver().epoch());
        entries.insert_unique(
            miss.hash,
            Entry { hash: miss.hash, scope, node, first_slot: miss.first_slot as u32, epoch },
            |entry| entry.hash,
        );
    }
}

/// A hash that nodes which [are alike](are_alike) share.
pub(super) fn likeness(model: &Model, node: NodeId) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write_usize(model.node_operator(node).index());
    if hash_attributes(model, node, &mut hasher).is_none() {
        hasher.write_usize(node.index());
    }
    hasher.finish()
}

/// `None` for an attribute that is too large, or is not a plain value.
#[inline]
fn hash_attributes(model: &Model, node: NodeId, hasher: &mut FxHasher) -> Option<()> {
    for attribute in model.node_attributes(node) {
        match model.attribute(attribute) {
            Attribute::Int(value) => hasher.write_i64(value),
            Attribute::Float(value) => hasher.write_u32(value.to_bits()),
            Attribute::Ints(values) if values.len() <= MAX_PARTS => {
                values.iter().for_each(|&value| hasher.write_i64(value))
            }
            Attribute::String(text) if text.len() <= 4 * MAX_PARTS => hasher.write(text),
            Attribute::Tensor(tensor) => hasher.write(model.tensor(tensor).raw.filter(|raw| raw.len() <= MAX_PARTS)?),
            _ => return None,
        }
    }
    Some(())
}

#[inline]
pub(super) fn are_alike(model: &Model, a: NodeId, b: NodeId) -> bool {
    let have_one_value = |a, b| match (model.attribute(a), model.attribute(b)) {
        (Attribute::Int(a), Attribute::Int(b)) => a == b,
        (Attribute::Float(a), Attribute::Float(b)) => a.to_bits() == b.to_bits(),
        (Attribute::Ints(a), Attribute::Ints(b)) => a == b,
        (Attribute::String(a), Attribute::String(b)) => a == b,
        (Attribute::Tensor(a), Attribute::Tensor(b)) => {
            let [a, b] = [a, b].map(|tensor| model.tensor(tensor));
            (a.elem, a.dims, a.raw) == (b.elem, b.dims, b.raw)
        }
        _ => false,
    };
    let (outputs, attributes) =
        (|node| model.node_outputs(node).iter().map(Option::is_some), |node| model.node_attributes(node));
    model.node_operator(a) == model.node_operator(b)
        && model.node_inputs(a).len() == model.node_inputs(b).len()
        && outputs(a).eq(outputs(b))
        && attributes(a).len() == attributes(b).len()
        && attributes(a)
            .zip(attributes(b))
            .all(|(a, b)| model.attribute_key(a) == model.attribute_key(b) && have_one_value(a, b))
}
