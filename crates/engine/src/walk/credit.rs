//! Which numbers in a node's inputs each number in its outputs comes from.
//!
//! Equal numbers prove nothing: a Conv's 64 output channels have nothing to do with its 64 input channels. So the rule
//! is rehearsed with a symbol, a *marker*, in the place of each number. The 64 then comes out as the marker of axis 0
//! of the weights, and the height as a formula of the markers of the input's height and of the window.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::{Dim, Interval, Symbol};
use shapecheck_onnx::{Attribute, NodeId, ValueId};

use super::operators::Behaviour;
use super::store::{Elements, Slot, Ty};
use super::symbols::Meaning;
use super::{Context, Engine, memo};
use crate::rule::Node;

/// The most inputs whose elements are marked one input at a time.
const MAX_SINGLED_OUT: usize = 8;
/// The node visits that all rehearsals may take together. A call of a function can take many.
const MAX_VISITS: usize = 1 << 21;

/// Where a tensor has a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Spot {
    Axis(usize),
    Element(usize),
}

/// The position of an input or an output of a node, and a spot in it.
type Port = (usize, Spot);

#[derive(Clone)]
pub(super) enum Credit {
    /// The node passes this number on.
    Passed(Port),
    /// It makes a new one from these.
    Made(Vec<Port>),
}

type Credits = FxHashMap<Port, Credit>;

/// What has been worked out so far. A model's layers repeat, and so do their credits.
#[derive(Default)]
pub(super) struct Ledger {
    /// By the node's operator and attributes, and its inputs.
    known: FxHashMap<(u64, Vec<Slot>), (NodeId, Arc<Credits>)>,
    /// Every rehearsal uses the same markers.
    markers: Vec<Dim>,
    visits: usize,
}

/// What a rehearsal marks, beside the axes of the inputs that hold data. It cannot always mark all, since a rule must
/// know an axis or an index as a number.
#[derive(Clone, Copy)]
enum Marking {
    AllElements,
    NoElements,
    ElementsOf(usize),
    /// The axes of small constants too, which then are constants no more.
    AllAxes,
}

struct Marker {
    symbol: Dim,
    place: Port,
    number: i64,
}

impl Engine {
    /// The sizes on a tensor's axes and in its elements, as they were stored.
    pub fn spots(&self, slot: Slot) -> Vec<(Spot, Dim)> {
        let elements = self.known_elements(slot).and_then(Result::ok);
        let store = self.store.borrow();
        let [axes, elements] = [slot.shape(), elements].map(|list| list.map_or(&[][..], |list| store.dims(list)));
        let axes = axes.iter().enumerate().map(|(axis, &size)| (Spot::Axis(axis), size));
        axes.chain(elements.iter().enumerate().map(|(index, &size)| (Spot::Element(index), size))).collect()
    }

    /// Where a number in an output of a node without subgraphs comes from, if that can be told.
    pub(super) fn credit(&self, node: NodeId, output: Port) -> Option<Credit> {
        // In the midst of a call, a rehearsal of the same function would overwrite the slots that are in use.
        if self.depth() > 1 && !matches!(self.operator(node, &Context::MAIN).behaviour, Behaviour::BuiltIn(_)) {
            return None;
        }
        let key_slot = |input: &Option<ValueId>| {
            let slot =
                self.map_slot(input.map_or(Slot::of(Ty::Absent), |it| self.slot(it)), &mut |dim| self.resolve(dim));
            match self.known_elements(slot) {
                Some(Ok(list)) => Slot { content: Elements::Ints(list), constant: None, ..slot },
                _ => Slot { constant: slot.constant.filter(|_| is_small(slot)), ..slot },
            }
        };
        let key = (memo::likeness(&self.model, node), self.model.node_inputs(node).iter().map(key_slot).collect());
        let is_alike = |other: NodeId| other == node || memo::are_alike(&self.model, other, node);
        let known = self.ledger.borrow().known.get(&key).filter(|entry| is_alike(entry.0)).map(|entry| entry.1.clone());
        let credits = known.unwrap_or_else(|| {
            let credits = Arc::new(self.find_credits(node, &key.1));
            self.ledger.borrow_mut().known.insert(key, (node, credits.clone()));
            credits
        });
        credits.get(&output).cloned()
    }

    fn find_credits(&self, node: NodeId, inputs: &[Slot]) -> Credits {
        let (model, mut credits) = (&self.model, Credits::default());
        // Inside a function, an attribute may be the caller's.
        if model.node_attributes(node).any(|it| matches!(model.attribute(it), Attribute::Reference(_))) {
            return credits;
        }
        let mut open: Vec<(Port, i64)> = Vec::new();
        for (position, output) in model.node_outputs(node).iter().enumerate() {
            let spots = output.iter().flat_map(|&output| self.spots(self.slot(output)));
            open.extend(spots.filter_map(|(spot, size)| Some(((position, spot), self.resolve(size).constant()?))));
        }
        let listed: Vec<usize> =
            (0..inputs.len()).filter(|&at| matches!(inputs[at].content, Elements::Ints(_))).collect();
        let singles = listed.iter().take(if listed.len() > 1 { MAX_SINGLED_OUT } else { 0 });
        let markings = (!listed.is_empty()).then_some(Marking::AllElements).into_iter().chain([Marking::NoElements]);
        let has_operands = inputs.iter().any(|&slot| is_operand(slot));
        for marking in
            markings.chain(singles.map(|&at| Marking::ElementsOf(at))).chain(has_operands.then_some(Marking::AllAxes))
        {
            if open.is_empty() || self.ledger.borrow().visits > MAX_VISITS {
                break;
            }
            let (markers, formulas) = self.rehearse_marked(node, inputs, marking, &open);
            let mut formulas = formulas.into_iter();
            open.retain(|&(place, number)| {
                let credit = formulas.next().and_then(|formula| self.read_credit(formula, number, &markers));
                credit.map(|credit| credits.insert(place, credit)).is_none()
            });
        }
        credits
    }

    /// The markers, and what the rule makes of them at each of the `wanted` places.
    fn rehearse_marked(
        &self,
        id: NodeId,
        inputs: &[Slot],
        marking: Marking,
        wanted: &[(Port, i64)],
    ) -> (Vec<Marker>, Vec<Dim>) {
        let (model, mut markers, mut stand_ins) = (&self.model, Vec::new(), Vec::<(ValueId, Slot)>::new());
        let (mut read, outputs) = (model.node_inputs(id).to_vec(), model.node_outputs(id));
        // A value that the node reads twice needs two sets of markers, so a bystander stands in for it, if there is one.
        let is_built_in = matches!(self.operator(id, &Context::MAIN).behaviour, Behaviour::BuiltIn(_));
        let is_bystander =
            |&value: &ValueId| !model.node_inputs(id).contains(&Some(value)) && !outputs.contains(&Some(value));
        let mut bystanders =
            (0..if is_built_in { model.value_count() } else { 0 }).map(ValueId::from_index).filter(is_bystander);
        let mut seen = FxHashSet::default();
        for (position, (input, &slot)) in read.iter_mut().zip(inputs).enumerate() {
            let Some(own) = *input else { continue };
            *input = if seen.insert(own) { Some(own) } else { bystanders.next() };
            let Some(value) = *input else { return Default::default() };
            stand_ins.push((value, self.marked(slot, position, marking, &mut markers)));
        }
        stand_ins.extend(outputs.iter().flatten().map(|&output| (output, Slot::UNKNOWN)));
        let (visits, was_cautious) = (self.position.visits.replace(0), self.mode.is_cautious.replace(false));
        let (formulas, _) = self.rehearse(&stand_ins, || {
            Node { inputs: &read, ..Node::new(self, id, self.operator(id, &Context::MAIN), &Context::MAIN) }
                .rehearse_rule();
            let formula = |&((position, spot), _): &(Port, i64)| {
                let spots = outputs[position].map(|output| self.spots(Slot { constant: None, ..self.slot(output) }));
                spots.into_iter().flatten().find(|found| found.0 == spot).map_or(Dim::Unknown, |found| found.1)
            };
            wanted.iter().map(formula).collect()
        });
        self.mode.is_cautious.set(was_cautious);
        self.ledger.borrow_mut().visits += 1 + self.position.visits.replace(visits);
        (markers, formulas)
    }

    fn marked(&self, slot: Slot, position: usize, marking: Marking, markers: &mut Vec<Marker>) -> Slot {
        let mut mark = |list, spot: fn(usize) -> Spot| {
            let mut sizes = self.store.borrow().dims(list).to_vec();
            for (at, size) in sizes.iter_mut().enumerate() {
                // A 0 or a negative number means something else to many rules.
                if let Some(number) = size.constant().filter(|number| (1..=Interval::SIZE.greatest).contains(number)) {
                    *size = self.marker(markers.len());
                    markers.push(Marker { symbol: *size, place: (position, spot(at)), number });
                }
            }
            self.store.borrow_mut().list(&sizes)
        };
        match (slot.ty, slot.content, marking) {
            (Ty::Tensor(elem, Some(shape)), ..) if !is_operand(slot) || matches!(marking, Marking::AllAxes) => {
                Slot::of(Ty::Tensor(elem, Some(mark(shape, Spot::Axis))))
            }
            (_, Elements::Ints(_), Marking::ElementsOf(other)) if other != position => slot,
            (_, Elements::Ints(list), Marking::AllElements | Marking::ElementsOf(_)) => {
                Slot { content: Elements::Ints(mark(list, Spot::Element)), ..slot }
            }
            _ => slot,
        }
    }

    fn marker(&self, index: usize) -> Dim {
        if index == self.ledger.borrow().markers.len() {
            let (_, marker) = self.given(Interval::new(1, Interval::SIZE.greatest), Meaning::InputSize);
            self.ledger.borrow_mut().markers.push(marker);
        }
        self.ledger.borrow().markers[index]
    }

    /// What a formula of the markers says of the number that it stands for.
    fn read_credit(&self, formula: Dim, number: i64, markers: &[Marker]) -> Option<Credit> {
        let (solver, symbols) = (self.solver(), self.solver().symbols(formula));
        let symbol_of = |marker: &'_ Marker| solver.as_symbol(marker.symbol).filter(|symbol| symbols.contains(symbol));
        let used: Vec<(Symbol, &Marker)> = markers.iter().filter_map(|it| Some((symbol_of(it)?, it))).collect();
        let with = |size: &dyn Fn(&Marker) -> Dim| {
            solver.substitute(formula, &mut |symbol| used.iter().find(|it| it.0 == symbol).map(|it| size(it.1)))
        };
        if used.is_empty() || with(&|marker| marker.number.into()) != Dim::Const(number) {
            return None;
        }
        // A number is passed on if the result follows it, alone or together with those that it must equal.
        let is_passed = |own: &&Marker| {
            let follows = |moves: &dyn Fn(&Marker) -> bool| {
                with(&|other| if moves(other) { own.symbol } else { other.number.into() }) == own.symbol
            };
            own.number == number
                && (follows(&|other| other.place == own.place) || follows(&|other| other.number == number))
        };
        Some(match used.iter().map(|it| it.1).find(is_passed) {
            Some(own) => Credit::Passed(own.place),
            None => Credit::Made(used.iter().filter(|it| it.1.number > 1).map(|it| it.1.place).collect()),
        })
    }
}

fn is_small(slot: Slot) -> bool {
    slot.shape().is_some_and(|shape| shape.len() <= 1 && shape.small_count().is_some())
}

/// Whether a rule may read the elements of an input, as it does those of a target, a list of axes or a scale.
fn is_operand(slot: Slot) -> bool {
    matches!(slot.content, Elements::Ints(_) | Elements::Reals(_)) || slot.constant.is_some()
}
