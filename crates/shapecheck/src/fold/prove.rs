//! The changes that follow from an analysis.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::{Cond, Dim};
use shapecheck_onnx::{GraphId, NodeId, Tensor, ValueId};
use smallvec::SmallVec;

use super::plan::{Changes, Replacement, Rewrite, branch, is_hidden, roots};
use super::wrapping::Wrapping;
use super::{redundant, standard_name, target};
use crate::ElemType;
use crate::engine::Engine;
use crate::engine::store::{Constant, Content, List};

pub(super) type Dims = SmallVec<[Dim; 6]>;

/// What an analysis says of values, under its final facts. What a branch or a body learned is only in its own values.
#[derive(Clone, Copy)]
pub(super) struct Facts<'a>(pub &'a Engine);

impl Facts<'_> {
    fn resolved(self, list: List) -> Option<Dims> {
        let dims = Dims::from_slice(self.0.store.borrow().dims(list));
        dims.into_iter().map(|dim| Some(self.0.resolve(dim)).filter(|dim| dim.is_known())).collect()
    }

    pub fn shape(self, value: ValueId) -> Option<Dims> {
        self.resolved(self.0.slot(value).shape()?)
    }

    /// The elements of a small integer tensor, if they are the same on every run.
    pub fn constants(self, value: ValueId) -> Option<Vec<i64>> {
        numbers(&self.resolved(self.0.known_elements(self.0.slot(value))?.ok()?)?)
    }

    pub fn are_equal(self, a: Dim, b: Dim) -> bool {
        a == b || self.holds(self.0.solver().equal(a, b))
    }

    pub fn is_positive(self, size: Dim) -> bool {
        self.holds(self.0.solver().at_least(size, Dim::Const(1)))
    }

    fn holds(self, cond: Cond) -> bool {
        cond.truth().or_else(|| self.0.solver().decide(cond)) == Some(true)
    }

    fn formula(self, value: ValueId) -> Option<Formula> {
        let slot = self.0.slot(value);
        let Content::Ints(elements) = slot.content else { return None };
        let shape =
            numbers(&self.shape(value)?)?.into_iter().map(|size| size.try_into().ok()).collect::<Option<_>>()?;
        Some(Formula { elem: slot.elem()?, shape, elements: self.resolved(elements)? })
    }
}

fn numbers(dims: &[Dim]) -> Option<Vec<i64>> {
    dims.iter().map(|dim| dim.constant()).collect()
}

/// A small integer tensor with a formula for each element.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Formula {
    elem: ElemType,
    shape: Vec<usize>,
    elements: Dims,
}

/// The changes, and for each graph whether the analysis was used in it.
pub(super) fn prove(engine: &Engine, hidden: &FxHashSet<ValueId>, trusts_analysis: bool) -> (Changes, Vec<bool>) {
    let model = &engine.model;
    let is_inlined =
        |node| engine.only_branch(node).is_some() && engine.enclosing_function(model.node_graph(node)).is_none();
    let mut prover = Prover {
        facts: Facts(engine),
        hidden,
        staying: engine.hidden_by(|hazard| !is_inlined(hazard.node)),
        changes: Changes::default(),
        is_described: vec![false; model.graph_count()],
        first: FxHashMap::default(),
        wrapping: Wrapping::default(),
    };
    // The slots of a function hold for the calls that there are, and a fold there must hold for any.
    roots(model).for_each(|graph| prover.graph(graph, trusts_analysis && graph == model.main_graph()));
    (prover.changes, prover.is_described)
}

struct Prover<'a> {
    facts: Facts<'a>,
    hidden: &'a FxHashSet<ValueId>,
    /// Those that stay hidden once the decided Ifs are gone. So a chain of Ifs goes in one round, and not one by one.
    staying: FxHashSet<ValueId>,
    changes: Changes,
    is_described: Vec<bool>,
    /// The first value in sight that has each formula.
    first: FxHashMap<Formula, ValueId>,
    wrapping: Wrapping,
}

impl Prover<'_> {
    fn graph(&mut self, graph: GraphId, is_described: bool) {
        let (engine, model) = (self.facts.0, &*self.facts.0.model);
        let is_described = is_described && engine.may_run(graph);
        self.is_described[graph.index()] = is_described;
        let mut introduced = Vec::new();
        for &node in &model.graph(graph).nodes {
            let operator = standard_name(model, node);
            // What another operator feeds its subgraph is only declared.
            let is_control = matches!(operator, "If" | "Loop" | "Scan" | "SequenceMap");
            self.wrapping.enter(engine, node);
            engine.subgraphs(node).for_each(|inner| self.graph(inner, is_described && is_control));
            self.wrapping.leave(engine, node);
            if is_hidden(model, self.hidden, node) {
                if is_described && operator == "If" && !is_hidden(model, &self.staying, node) {
                    self.changes.nodes.extend(self.rewrite(node, operator).map(|rewrite| (node, rewrite)));
                }
                continue;
            }
            let facts = is_described.then_some(self.facts);
            // A hidden value must not take on the declaration of its copy.
            let copy = redundant::copied(model, facts, node).filter(|(_, input)| !self.hidden.contains(input));
            if let Some((output, input)) = copy {
                self.changes.values.insert(output, Replacement::Value(self.changes.source(input)));
            } else if is_described && operator != "Constant" {
                introduced.extend(model.node_outputs(node).iter().flatten().filter_map(|&output| self.value(output)));
                self.changes.nodes.extend(self.rewrite(node, operator).map(|rewrite| (node, rewrite)));
            }
        }
        introduced.iter().for_each(|formula| _ = self.first.remove(formula));
    }

    /// Replaces a value by its constant, or by an equal one. Returns its formula if it is the first to have it.
    fn value(&mut self, value: ValueId) -> Option<Formula> {
        let formula = self.facts.formula(value).filter(|_| !self.wrapping.affects(value))?;
        let replacement = match numbers(&formula.elements) {
            Some(elements) => Replacement::Proved(Tensor::from_i64s(formula.elem, &formula.shape, &elements)?),
            None => match self.first.entry(formula) {
                Entry::Occupied(first) => Replacement::Value(*first.get()),
                Entry::Vacant(free) => return Some(free.insert_entry(value).key().clone()),
            },
        };
        self.changes.values.insert(value, replacement);
        None
    }

    fn rewrite(&self, node: NodeId, operator: &str) -> Option<Rewrite> {
        let (engine, model) = (self.facts.0, &*self.facts.0.model);
        if operator == "If" {
            let [then, otherwise] = [true, false].map(|side| branch(model, node, side).map(|it| engine.may_run(it)));
            let condition = (*model.node_inputs(node).first()?)?;
            return (then? != otherwise? && !self.wrapping.affects(condition)).then_some(Rewrite::Branch(then?));
        }
        let find = match operator {
            "Reshape" => target::of_reshape,
            "Expand" => target::of_expand,
            _ => return None,
        };
        let (&[Some(input), Some(old)], &[Some(output)]) = (model.node_inputs(node), model.node_outputs(node)) else {
            return None;
        };
        let is_proved = matches!(self.changes.values.get(&self.changes.source(old)), Some(Replacement::Proved(_)));
        // A hidden target will not become a constant by itself.
        let is_hidden = self.hidden.contains(&old);
        if is_proved || engine.slot(old).is_constant() && !is_hidden {
            return None;
        }
        let target = find(self.facts, self.facts.shape(input).as_deref(), &self.facts.shape(output)?)?;
        // The new target must not show what was hidden, or be the one that an earlier round wrote.
        let is_futile = is_hidden
            && (operator == "Expand" && target.contains(&0)
                || matches!(engine.slot(old).constant, Some(Constant::Stored(_)))
                    && self.facts.constants(old).as_ref() == Some(&target));
        (!is_futile).then_some(Rewrite::Target(target))
    }
}
