//! Which values lead to which, through nodes, subgraphs and calls of functions.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_engine::facts::Facts;
use shapecheck_onnx::{FunctionId, GraphId, NodeId, Owner, Source, ValueId};

/// Where values are made. All the values of one maker have the same sources, so a walk passes each maker once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Maker {
    Node(NodeId),
    /// Whatever feeds the inputs of this graph.
    Feeder(GraphId),
}

pub(super) struct Flow<'a> {
    facts: &'a Facts,
    callers: FxHashMap<FunctionId, Vec<NodeId>>,
}

impl<'a> Flow<'a> {
    pub fn of(facts: &'a Facts) -> Self {
        let mut flow = Self { facts, callers: FxHashMap::default() };
        for node in facts.model().nodes() {
            if let Some(function) = facts.callee(node) {
                flow.callers.entry(function).or_default().push(node);
            }
        }
        flow
    }

    fn maker(&self, value: ValueId) -> Option<Maker> {
        match self.facts.model().value_source(value) {
            Source::Node(node) => Some(Maker::Node(node)),
            Source::Input => Some(Maker::Feeder(self.facts.model().value_graph(value))),
            _ => None,
        }
    }

    /// The values from which one is made.
    fn sources(&self, value: ValueId) -> Vec<ValueId> {
        let (model, mut sources) = (self.facts.model(), self.facts.model().feeders(value));
        match (model.value_source(value), model.graph(model.value_graph(value)).owner) {
            (Source::Node(node), _) => {
                let body = self.facts.callee(node).map(|function| model.functions()[function.index()].body);
                sources.extend(body.iter().flat_map(|&body| &model.graph(body).outputs));
            }
            (Source::Input, Owner::Function(function)) => {
                let calls = self.callers.get(&function).into_iter().flatten();
                sources.extend(calls.flat_map(|&call| model.node_inputs(call).iter().flatten()));
            }
            _ => {}
        }
        sources
    }

    /// These values, and all that lead to them.
    pub fn upstream(&self, mut pending: Vec<ValueId>) -> FxHashSet<ValueId> {
        let (mut found, mut passed) = (FxHashSet::default(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            if found.insert(value) && self.maker(value).is_some_and(|maker| passed.insert(maker)) {
                pending.extend(self.sources(value));
            }
        }
        found
    }

    /// The values that follow from these, with those of one maker together.
    pub fn downstream(&self, mut pending: Vec<ValueId>) -> Vec<Vec<ValueId>> {
        if pending.is_empty() {
            return Vec::new();
        }
        let mut made = FxHashMap::<Maker, Vec<ValueId>>::default();
        for value in self.facts.model().values() {
            self.maker(value).into_iter().for_each(|maker| made.entry(maker).or_default().push(value));
        }
        let mut readers = FxHashMap::<ValueId, Vec<Maker>>::default();
        for (&maker, values) in &made {
            self.sources(values[0]).into_iter().for_each(|source| readers.entry(source).or_default().push(maker));
        }
        let mut found = Vec::new();
        while let Some(value) = pending.pop() {
            for values in readers.get(&value).into_iter().flatten().filter_map(|maker| made.remove(maker)) {
                pending.extend(&values);
                found.push(values);
            }
        }
        found
    }

    /// The values whose true types could clash with a wrong one for these.
    ///
    /// Those are the operands of each later node that reads several that the model does not store. From `a`, in
    /// `b = Relu(a)` and `c = Add(b, other)`, they are `b` and `other`. In a subgraph, a runtime forgives no clash, so
    /// there every later value counts.
    pub fn met_downstream(&self, values: Vec<ValueId>) -> Vec<ValueId> {
        let model = self.facts.model();
        let is_computed = |value: &&ValueId| !self.facts.is_literal(**value);
        let mut met = Vec::new();
        for made in self.downstream(values) {
            let operands = self.sources(made[0]);
            if model.value_graph(made[0]) != model.main_graph() {
                met.extend(made);
            } else if operands.iter().filter(is_computed).count() > 1 {
                met.extend(operands);
            }
        }
        met
    }
}
