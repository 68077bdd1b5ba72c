//! Which values are equal on every run, so that they can share their unknowns.
//!
//! Exporters repeat themselves. `boxes[keep]` and `scores[keep]` each get a NonZero of `keep`, and the two counts are
//! one size. Two values are equal if they have the same known elements, or if equal nodes make them from equal inputs.
//! The first of them is their *original*. Most models have no unknowns, so this is worked out only on demand.

use rustc_hash::FxHashMap;
use shapecheck_dim::Dim;
use shapecheck_onnx::{GraphId, NodeId, Owner, ValueId};
use smallvec::SmallVec;

use super::store::{Constant, Elements, List, Ty};
use super::{Context, Engine, memo};
use crate::ElemType;
use crate::rule::Node;

/// The most nodes between two forms of one mask.
const MAX_MASK_STEPS: usize = 16;

/// What makes a value what it is.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Listed(Ty, List),
    Stored(Ty, SmallVec<[u8; 16]>),
    /// The [likeness](memo::likeness) of its node, its place among the outputs, and the originals of the inputs.
    Made(u64, usize, SmallVec<[Option<ValueId>; 4]>),
}

/// What has been worked out so far. It holds for one run of a graph: one trip of a body, or one call.
#[derive(Default)]
pub(super) struct Equals {
    /// By value.
    originals: Vec<Option<ValueId>>,
    graphs: FxHashMap<GraphId, InGraph>,
}

#[derive(Default)]
struct InGraph {
    originals: FxHashMap<Key, ValueId>,
    /// How many elements of a mask are not 0.
    true_counts: FxHashMap<ValueId, Dim>,
}

impl Engine {
    pub(super) fn forget_equals(&self, graph: GraphId) {
        let Equals { originals, graphs } = &mut *self.equals.borrow_mut();
        if !originals.is_empty() {
            graphs.remove(&graph);
            self.model.values_of(graph).for_each(|value| originals[value.index()] = None);
        }
    }

    /// Gives a node that has just made unknowns the results of an equal node, if there has been one.
    pub(super) fn share_unknowns(&self, node: &Node) {
        if self.mode.is_rehearsal.get() || !self.is_repeatable(node.id) {
            return;
        }
        node.inputs.iter().flatten().for_each(|&input| _ = self.original(input));
        for &output in node.outputs.iter().flatten() {
            let original = self.original_by_work(output, node.id);
            self.note_original(output, original);
            // A copy of an input may know more than the input, as a Reshape does of its own size.
            if self.copied_input(output, node.id).is_none() {
                self.set_slot(output, self.slot(original));
            }
        }
    }

    /// How many of a value's `total` elements are not 0. A mask, its opposite, and any reshaping of either share one
    /// unknown, which is made on first use.
    pub(crate) fn true_count(&self, node: NodeId, value: ValueId, total: Dim, make: impl FnOnce() -> Dim) -> Dim {
        if self.mode.is_rehearsal.get() {
            return make();
        }
        let (mut mask, mut is_opposite) = (self.original(value), false);
        for _ in 0..MAX_MASK_STEPS {
            let Some(maker) = self.model.producer(mask).filter(|&maker| self.is_repeatable(maker)) else { break };
            let Some(&Some(input)) = self.model.node_inputs(maker).first() else { break };
            match self.model.standard_name(maker) {
                "Not" if total.is_known() => is_opposite = !is_opposite,
                "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze" | "Transpose" => {}
                "Cast" if self.slot(input).elem() == Some(ElemType::Bool) => {}
                _ => break,
            }
            mask = self.original(input);
        }
        let oriented = |count| if is_opposite { self.solver().sub(total, count) } else { count };
        let graph = self.model.node_graph(node);
        let known =
            self.enclosing(graph).find_map(|it| self.equals.borrow().graphs.get(&it)?.true_counts.get(&mask).copied());
        known.map(oriented).unwrap_or_else(|| {
            let count = make();
            let of_mask = oriented(count);
            self.equals.borrow_mut().graphs.entry(graph).or_default().true_counts.insert(mask, of_mask);
            count
        })
    }

    /// Whether a node's results follow from its inputs and attributes.
    pub(crate) fn is_repeatable(&self, node: NodeId) -> bool {
        self.operator(node, &Context::MAIN).is_repeatable
    }

    /// The first value that is known to be equal to this one. Most often that is the value itself.
    ///
    /// A value's ancestors can form a chain as long as the graph, so this does not recurse.
    pub(super) fn original(&self, value: ValueId) -> ValueId {
        if self.mode.is_rehearsal.get() {
            return value;
        }
        self.leave_out_of_memo();
        let mut pending = vec![(value, None)];
        while let Some((value, maker)) = pending.pop() {
            let original = match maker {
                Some(node) => self.original_by_work(value, node),
                None if self.known_original(value).is_some() => continue,
                None if let Some(key) = self.contents(value) => self.first_with(key, value),
                None if let Some(node) = self.model.producer(value).filter(|&node| self.is_repeatable(node)) => {
                    pending.push((value, Some(node)));
                    pending.extend(self.model.node_inputs(node).iter().flatten().map(|&input| (input, None)));
                    // This stands until the inputs are done. It ends the search in a graph with a cycle.
                    value
                }
                None => value,
            };
            self.note_original(value, original);
        }
        self.known_original(value).unwrap_or(value)
    }

    fn note_original(&self, value: ValueId, original: ValueId) {
        let originals = &mut self.equals.borrow_mut().originals;
        originals.resize(self.model.value_count(), None);
        originals[value.index()] = Some(original);
    }

    fn known_original(&self, value: ValueId) -> Option<ValueId> {
        *self.equals.borrow().originals.get(value.index())?
    }

    fn contents(&self, value: ValueId) -> Option<Key> {
        let slot = self.slot(value);
        // The value may lie outside the branch that is running, and then the branch's facts are not its own.
        let is_resolved = slot.is_small() && slot.has_terms() && self.position.scope.get() == 0;
        let slot = if is_resolved { self.map_slot(slot, &mut |it| self.resolve(it)) } else { slot };
        match (slot.content, slot.constant) {
            (Elements::Ints(list), _) => Some(Key::Listed(slot.ty, list)),
            (_, Some(Constant::Stored(tensor))) if slot.is_small() => {
                let decoded = || Some(self.decode(tensor).ok()?.to_proto("").raw_data?[..].into());
                Some(Key::Stored(slot.ty, self.model.tensor(tensor).raw.map(SmallVec::from_slice).or_else(decoded)?))
            }
            _ => None,
        }
    }

    /// The original of a node's output, once those of its inputs are known.
    fn original_by_work(&self, value: ValueId, node: NodeId) -> ValueId {
        let (model, original) = (&self.model, |input| self.known_original(input).unwrap_or(input));
        if let Some(input) = self.copied_input(value, node) {
            return original(input);
        }
        let place = model.node_outputs(node).iter().position(|&output| output == Some(value)).unwrap_or_default();
        let inputs = model.node_inputs(node).iter().map(|input| input.map(original)).collect();
        let first = self.first_with(Key::Made(memo::likeness(model, node), place, inputs), value);
        // A likeness is only a hash.
        let is_equal = first != value && model.producer(first).is_some_and(|other| memo::are_alike(model, other, node));
        if is_equal { first } else { value }
    }

    /// The input of a node that changes nothing, such as an Expand to the shape that it is given.
    fn copied_input(&self, value: ValueId, node: NodeId) -> Option<ValueId> {
        let input = (*self.model.node_inputs(node).first()?)?;
        let [before, after] = [input, value].map(|value| self.slot(value));
        let is_same = before.ty == after.ty && before.elem().is_some() && before.shape().is_some();
        (is_same && matches!(self.model.standard_name(node), "Identity" | "Cast" | "Expand" | "Reshape"))
            .then_some(input)
    }

    /// The first value with this key that the graph of `value` can see.
    fn first_with(&self, key: Key, value: ValueId) -> ValueId {
        let (graph, graphs) = (self.model.value_graph(value), &mut self.equals.borrow_mut().graphs);
        let outer = self.enclosing(graph).skip(1).find_map(|outer| graphs.get(&outer)?.originals.get(&key).copied());
        outer.unwrap_or_else(|| *graphs.entry(graph).or_default().originals.entry(key).or_insert(value))
    }

    /// A graph, and those whose values it sees.
    fn enclosing(&self, graph: GraphId) -> impl Iterator<Item = GraphId> {
        std::iter::successors(Some(graph), |&graph| match self.model.graph(graph).owner {
            Owner::Attribute(node, _) => Some(self.model.node_graph(node)),
            _ => None,
        })
    }
}
