//! Where a value's elements come from: whether an earlier value has the same ones, and whether they depend on data.
//!
//! Exporters repeat themselves. `boxes[keep]` and `scores[keep]` each get a NonZero of `keep`, and the two counts are
//! one size. Most models have no unknowns, so nothing here is worked out until a node makes one.

use rustc_hash::FxHashMap;
use shapecheck_dim::Dim;
use shapecheck_onnx::{GraphId, NodeId, Owner, Source, ValueId};
use shapecheck_types::internal::*;
use smallvec::SmallVec;

use super::store::{Constant, Elements, List, Slot, Ty};
use super::{Context, Engine, memo};
use crate::rule::Node;
use crate::{Cause, ElemType};

/// The most nodes between two forms of one mask.
const MAX_MASK_STEPS: usize = 16;

#[derive(Clone, Copy)]
struct Lineage {
    /// The first value that is known to be equal to it on every run. Most often that is the value itself.
    original: ValueId,
    is_from_data: bool,
}

/// What tells a value's elements, whichever node made it.
#[derive(PartialEq, Eq, Hash)]
enum Contents {
    Listed(Ty, List),
    Stored(Ty, Vec<u8>),
}

/// The [likeness](memo::likeness) of a node, and the originals of its inputs.
type Work = (u64, SmallVec<[Option<ValueId>; 3]>);

/// What has been worked out of one graph. It holds for one run of the graph: one trip of a body, or one call.
#[derive(Default)]
pub(super) struct Lineages {
    values: FxHashMap<ValueId, Lineage>,
    by_contents: FxHashMap<Contents, ValueId>,
    by_work: FxHashMap<Work, NodeId>,
    /// How many elements of a mask are not 0.
    true_counts: FxHashMap<ValueId, Dim>,
}

impl Engine {
    pub(super) fn forget_lineages(&self, graph: GraphId) {
        self.lineages.borrow_mut().remove(&graph);
    }

    /// An earlier value that is equal to this one, or else this one.
    pub(super) fn original(&self, value: ValueId) -> ValueId {
        if self.mode.is_rehearsal.get() { value } else { self.lineage(value).original }
    }

    /// Why a value's elements are not known: they depend on data, or they follow from the sizes by no formula.
    pub fn cause_of_elements(&self, value: ValueId) -> Cause {
        if self.mode.is_rehearsal.get() || self.lineage(value).is_from_data { Cause::Data } else { Cause::NoFormula }
    }

    /// Gives a node that has just made unknowns the results of an equal node, if there has been one.
    pub(super) fn share_unknowns(&self, node: &Node) {
        if self.mode.is_rehearsal.get() || !self.is_repeatable(node.id) {
            return;
        }
        node.inputs.iter().flatten().for_each(|&input| _ = self.lineage(input));
        for (output, earlier) in node.outputs.iter().zip(self.model.node_outputs(self.first_equal(node.id))) {
            if let Some((output, earlier)) = output.zip(*earlier) {
                self.set_slot(output, self.slot(earlier));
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
            self.enclosing(graph).find_map(|it| self.lineages.borrow().get(&it)?.true_counts.get(&mask).copied());
        known.map(oriented).unwrap_or_else(|| {
            let count = make();
            let of_mask = oriented(count);
            self.lineages.borrow_mut().entry(graph).or_default().true_counts.insert(mask, of_mask);
            count
        })
    }

    /// Whether a node's results follow from its inputs and attributes. Each random operator takes a seed.
    pub(crate) fn is_repeatable(&self, node: NodeId) -> bool {
        let is_random = || {
            let signature = &self.operator(node, &Context::MAIN).signature;
            let mut attributes = signature.iter().flat_map(|it| &it.attributes);
            attributes.any(|it| it.name == "seed") || self.model.standard_name(node) == "Dropout"
        };
        self.has_standard_rule(node) && self.model.subgraphs(node).next().is_none() && !is_random()
    }

    fn known_lineage(&self, value: ValueId) -> Option<Lineage> {
        self.lineages.borrow().get(&self.model.value_graph(value))?.values.get(&value).copied()
    }

    /// A value's ancestors can form a chain as long as the graph, so this does not recurse.
    fn lineage(&self, value: ValueId) -> Lineage {
        // What a rule does with the answer does not follow from its inputs' slots, so the memo must not keep it.
        self.position.evaluations.set(self.position.evaluations.get() + 1);
        let unique = |original| Lineage { original, is_from_data: true };
        let mut pending = vec![(value, None)];
        while let Some((value, maker)) = pending.pop() {
            let lineage = match (maker, self.model.value_source(value)) {
                (Some(node), _) => self.lineage_by_work(value, node),
                _ if self.known_lineage(value).is_some() => continue,
                _ if let Some(lineage) = self.lineage_by_contents(value) => lineage,
                (_, Source::Node(node)) if self.is_repeatable(node) => {
                    pending.push((value, Some(node)));
                    pending.extend(self.model.node_inputs(node).iter().flatten().map(|&input| (input, None)));
                    // This stands until the inputs are done. It ends the search in a graph with a cycle.
                    unique(value)
                }
                _ => Lineage { original: value, is_from_data: !self.slot(value).is_constant() },
            };
            self.lineages.borrow_mut().entry(self.model.value_graph(value)).or_default().values.insert(value, lineage);
        }
        self.known_lineage(value).unwrap_or(unique(value))
    }

    fn lineage_by_contents(&self, value: ValueId) -> Option<Lineage> {
        let slot = self.slot(value);
        let (contents, is_from_data) = match (slot.content, slot.constant) {
            (Elements::Ints(_), _) => {
                let Slot { ty, content: Elements::Ints(list), .. } = self.map_slot(slot, &mut |it| self.resolve(it))
                else {
                    return None;
                };
                let elements = self.store.borrow().dims(list).to_vec();
                let symbols = elements.into_iter().flat_map(|element| self.solver().symbols(element));
                let mut losses = symbols.filter_map(|symbol| self.meaning(symbol).loss());
                (Contents::Listed(ty, list), losses.any(|loss| loss.cause != Cause::NoFormula))
            }
            (_, Some(Constant::Stored(tensor))) if slot.is_small() => {
                (Contents::Stored(slot.ty, crate::Tensor::of(self.decode(tensor).ok()?).to_bytes()?), false)
            }
            _ => return None,
        };
        let mut lineages = self.lineages.borrow_mut();
        let known =
            self.enclosing(self.model.value_graph(value)).find_map(|it| lineages.get(&it)?.by_contents.get(&contents));
        let original = known.copied().unwrap_or(value);
        lineages.entry(self.model.value_graph(value)).or_default().by_contents.insert(contents, original);
        Some(Lineage { original, is_from_data })
    }

    fn lineage_by_work(&self, value: ValueId, node: NodeId) -> Lineage {
        if let Some(lineage) = self.copied_input(value, node).and_then(|input| self.known_lineage(input)) {
            return lineage;
        }
        let output = self.model.node_outputs(node).iter().position(|&output| output == Some(value));
        let original = output.and_then(|output| self.model.node_outputs(self.first_equal(node))[output]);
        let mut inputs = self.model.node_inputs(node).iter().flatten();
        let is_from_data = inputs.any(|&input| self.known_lineage(input).is_none_or(|it| it.is_from_data));
        Lineage { original: original.unwrap_or(value), is_from_data }
    }

    /// The input of a node that changes nothing, such as an Expand to the shape that it is given.
    fn copied_input(&self, value: ValueId, node: NodeId) -> Option<ValueId> {
        let keeps_order = matches!(self.model.standard_name(node), "Identity" | "Cast" | "Expand" | "Reshape");
        let input = (*self.model.node_inputs(node).first()?).filter(|_| keeps_order)?;
        let [before, after] = [input, value].map(|value| self.slot(value));
        let is_whole = before.elem().is_some() && before.shape().is_some();
        (is_whole && (before.ty == after.ty || self.type_of(before.ty) == self.type_of(after.ty))).then_some(input)
    }

    /// The first node that does what this one does, on equal inputs. The lineages of its inputs must be known.
    fn first_equal(&self, node: NodeId) -> NodeId {
        let original = |input: ValueId| self.known_lineage(input).map_or(input, |it| it.original);
        let inputs = self.model.node_inputs(node).iter().map(|input| input.map(original)).collect();
        let (work, graph) = ((memo::likeness(&self.model, node), inputs), self.model.node_graph(node));
        let mut lineages = self.lineages.borrow_mut();
        match self.enclosing(graph).find_map(|graph| lineages.get(&graph)?.by_work.get(&work)) {
            Some(&earlier) if memo::are_alike(&self.model, earlier, node) => earlier,
            _ => {
                lineages.entry(graph).or_default().by_work.insert(work, node);
                node
            }
        }
    }

    /// A graph, and those whose values it sees.
    fn enclosing(&self, graph: GraphId) -> impl Iterator<Item = GraphId> {
        std::iter::successors(Some(graph), |&graph| match self.model.graph(graph).owner {
            Owner::Attribute(node, _) => Some(self.model.node_graph(node)),
            _ => None,
        })
    }
}
