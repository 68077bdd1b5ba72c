//! Following a size back to where it first appears.
//!
//! A formula is followed by equality, since it names the input sizes that it comes from. A number names nothing, so
//! each step asks the node's rule: see [`credit`](super::credit).

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::{Cond, Dim, Symbol};
use shapecheck_onnx::{NodeId, Owner, Source, ValueId};

use super::Engine;
use super::credit::{Credit, Spot};
use super::log::{Claim, ClaimKind};

/// For each symbol, the last node that required something of it. It is found when first needed.
pub(crate) type Settlers = OnceCell<FxHashMap<Symbol, NodeId>>;

/// A size, and a value that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Holder {
    /// The value.
    pub value: ValueId,
    /// The size.
    pub size: Dim,
    /// Where the value has it, if it is a number.
    spot: Option<Spot>,
}

impl Holder {
    /// A value with the size that is on one of its axes.
    pub fn on_axis(value: ValueId, axis: usize, size: Dim) -> Self {
        Self { value, size, spot: size.constant().map(|_| Spot::Axis(axis)) }
    }
}

impl Engine {
    /// The axis that has the size. It has none if it is an element.
    pub fn axis_of(&self, holder: Holder) -> Option<usize> {
        match holder.spot {
            Some(Spot::Axis(axis)) => Some(axis),
            Some(Spot::Element(_)) => None,
            None => self.type_of(self.slot(holder.value).ty).shape()?.iter().position(|&size| size == holder.size),
        }
    }

    fn holder_at(&self, value: ValueId, spot: Spot) -> Option<Holder> {
        let size = self.resolve(self.stored_at(value, spot)?);
        Some(Holder { value, size, spot: size.constant().map(|_| spot) })
    }

    fn stored_at(&self, value: ValueId, spot: Spot) -> Option<Dim> {
        self.spots(self.slot(value)).into_iter().find(|found| found.0 == spot).map(|found| found.1)
    }

    /// Each place at which a value has a size.
    fn holders(&self, value: ValueId, size: Dim) -> Vec<Holder> {
        if size.constant().is_none() {
            return Vec::from_iter(self.carries(self.slot(value), size).then_some(Holder { value, size, spot: None }));
        }
        let spots = self.spots(self.slot(value)).into_iter().filter(|&(_, own)| self.resolve(own) == size);
        spots.map(|(spot, _)| Holder { value, size, spot: Some(spot) }).collect()
    }

    /// The holder that passed the size on to this one.
    pub fn earlier_holder(&self, holder: Holder) -> Option<Holder> {
        let Holder { value, size, spot } = holder;
        let Some(spot) = spot else {
            return self.model.feeders(value).into_iter().find_map(|feeder| self.holders(feeder, size).pop());
        };
        let earlier = match self.credit_of(holder) {
            Some((node, Credit::Passed((input, spot)))) => vec![(self.model.node_inputs(node)[input]?, spot)],
            Some((_, Credit::Made(_))) => return None,
            None => self.across_subgraph(value, spot)?,
        };
        earlier.into_iter().filter_map(|(value, spot)| self.holder_at(value, spot)).find(|found| found.size == size)
    }

    fn credit_of(&self, holder: Holder) -> Option<(NodeId, Credit)> {
        let Source::Node(node) = self.model.value_source(holder.value) else { return None };
        let output = self.model.node_outputs(node).iter().position(|&output| output == Some(holder.value))?;
        self.model.subgraphs(node).next().is_none().then_some(())?;
        Some((node, self.credit(node, (output, holder.spot?))?))
    }

    /// The places that may have passed a number into a subgraph, or out of one.
    fn across_subgraph(&self, value: ValueId, spot: Spot) -> Option<Vec<(ValueId, Spot)>> {
        let (model, graph) = (&self.model, self.model.graph(self.model.value_graph(value)));
        let (node, position, is_input) = match (model.value_source(value), graph.owner) {
            (Source::Node(node), _) => {
                (node, model.node_outputs(node).iter().position(|&it| it == Some(value))?, false)
            }
            (Source::Input, Owner::Attribute(node, _)) => {
                (node, graph.inputs.iter().position(|&it| it == value)?, true)
            }
            _ => return None,
        };
        let input = |at: usize| model.node_inputs(node).get(at).copied().flatten();
        let results =
            |at: usize| self.model.subgraphs(node).filter_map(move |it| model.graph(it).outputs.get(at).copied());
        let rank = |value| self.slot(value).shape().map(|shape| shape.len());
        let is_kept = |input: usize| self.keeps(node, [input, input - 1], spot);
        let operator = model.operator_of(node);
        Some(match (if operator.domain.is_empty() { &*operator.name } else { "" }, spot) {
            ("Loop", _) if is_input => vec![(input(position).filter(|_| position < 2 || is_kept(position))?, spot)],
            // A slice of a Scan's input has other axes than the whole.
            ("Scan", _) if is_input => {
                let is_state = input(position).is_some_and(|it| rank(it) == rank(value));
                vec![(input(position).filter(|_| is_state && self.keeps(node, [position; 2], spot))?, spot)]
            }
            ("If", _) => results(position).map(|result| (result, spot)).collect(),
            ("Loop", _) if position + 2 < model.node_inputs(node).len() => {
                vec![(input(position + 2).filter(|_| is_kept(position + 2))?, spot)]
            }
            ("Loop", Spot::Axis(0)) => vec![(input(0)?, Spot::Element(0))],
            ("Loop", Spot::Axis(axis)) => results(position + 1).map(|row| (row, Spot::Axis(axis - 1))).collect(),
            _ => return None,
        })
    }

    /// Whether a body passes a number on from one of its inputs to the same spot of one of its outputs.
    fn keeps(&self, node: NodeId, [input, output]: [usize; 2], spot: Spot) -> bool {
        let ends =
            |body| Some((*self.model.graph(body).inputs.get(input)?, *self.model.graph(body).outputs.get(output)?));
        let Some((input, output)) = self.model.subgraphs(node).next().and_then(ends) else { return false };
        // The walk must not leave the body, since the way out of it asks this again.
        let is_inside = |holder: &Holder| {
            matches!(self.model.value_source(holder.value), Source::Node(_))
                && self.model.value_graph(holder.value) >= self.model.value_graph(input)
        };
        let earlier = |holder: &Holder| self.earlier_holder(Some(*holder).filter(is_inside)?);
        let mut way = std::iter::successors(self.holder_at(output, spot), earlier).take(self.model.value_count());
        way.any(|holder| holder.value == input && holder.spot == Some(spot))
    }

    /// The first holder on the way to this one.
    pub fn first_holder(&self, holder: Holder, settlers: &Settlers) -> Holder {
        let first = self.follow(holder);
        self.teacher(first, settlers).unwrap_or(first)
    }

    fn follow(&self, holder: Holder) -> Holder {
        // A cycle is an error, but the walk goes on after it.
        let way = std::iter::successors(Some(holder), |&holder| self.earlier_holder(holder));
        way.take(self.model.value_count()).last().unwrap_or(holder)
    }

    /// The values from which a value has a size. They are several if it has a number twice, from two sources.
    pub fn origins_of_size(&self, value: ValueId, size: Dim) -> Vec<ValueId> {
        let (settlers, mut seen) = (Settlers::new(), FxHashSet::default());
        let origins = self.holders(value, size).into_iter().map(|holder| self.first_holder(holder, &settlers).value);
        origins.filter(|&origin| seen.insert(origin)).collect()
    }

    /// For a value that has a number only because some node requires it, the first value that has it by itself.
    pub fn teacher(&self, holder: Holder, settlers: &Settlers) -> Option<Holder> {
        let learner = self.solver().as_symbol(self.stored_at(holder.value, holder.spot?)?)?;
        let settler = settlers.get_or_init(|| self.last_requirers()).get(&learner)?;
        let has_it = |it: &Holder| it.spot.and_then(|spot| self.stored_at(it.value, spot)) == Some(holder.size);
        let inputs = self.model.node_inputs(*settler).iter().flatten();
        let teachers: Vec<Holder> = inputs
            .flat_map(|&input| self.holders(input, holder.size))
            .filter(has_it)
            .map(|it| self.follow(it))
            .collect();
        let first = *teachers.first()?;
        let is_source = !matches!(self.model.value_source(first.value), Source::Node(_));
        (is_source && teachers.iter().all(|other| other.value == first.value)).then_some(first)
    }

    /// A symbol that has been replaced occurs in no later claim.
    fn last_requirers(&self) -> FxHashMap<Symbol, NodeId> {
        let log = self.log.borrow();
        let required =
            log.claims.iter().filter(|claim| claim.kind == ClaimKind::Requirement && claim.guard == Cond::TRUE);
        let symbols = |claim: &Claim| self.solver().symbols(claim.cond.indicator());
        required.flat_map(|claim| symbols(claim).into_iter().filter_map(|symbol| Some((symbol, claim.node?)))).collect()
    }

    /// The sizes in a node's inputs from which it made this one.
    pub fn ingredients(&self, holder: Holder) -> Vec<Holder> {
        let Holder { value, size, spot } = holder;
        if spot.is_some() {
            let Some((node, Credit::Made(parts))) = self.credit_of(holder) else { return Vec::new() };
            let part = |(input, spot): (usize, Spot)| self.holder_at(self.model.node_inputs(node)[input]?, spot);
            return parts.into_iter().filter_map(part).collect();
        }
        if !matches!(self.model.value_source(value), Source::Node(_)) {
            return Vec::new();
        }
        let (symbols, kept) = (self.solver().symbols(size), self.sizes_in(self.slot(value)));
        let offered = self.model.feeders(value).into_iter().flat_map(|input| {
            self.sizes_in(self.slot(input)).into_iter().map(move |size| Holder { value: input, size, spot: None })
        });
        let mut seen = FxHashSet::default();
        let is_part = |part: &Holder| self.solver().symbols(part.size).iter().any(|symbol| symbols.contains(symbol));
        let mut parts: Vec<Holder> = offered.filter(|part| is_part(part) && seen.insert(part.size)).collect();
        // A size that is passed on is no part of a new one, unless nothing else explains it.
        let is_scalar = self.slot(value).shape().is_some_and(|shape| shape.len() == 0);
        if !is_scalar && parts.iter().any(|part| !kept.contains(&part.size)) {
            parts.retain(|part| !kept.contains(&part.size));
        }
        parts
    }
}
