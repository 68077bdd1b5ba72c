//! The nodes that are drawn, and the values that pass between them.
//!
//! A stored tensor is never drawn: the page lists it with the node that reads it.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_analysis::{Findings, Role};
use shapecheck_engine::facts::Facts;
use shapecheck_onnx::{GraphId, Model, NodeId, ValueId};

use crate::page::graph::{Graph, NodeRow};
use crate::page::shapes::TypePlace;

/// The most elements of a tensor that counts as a list of sizes.
const MAX_SIZES: usize = 64;

/// A function that is first called this deep in others is not drawn.
const MAX_CALL_DEPTH: usize = 16;

pub(super) struct Flow<'a> {
    pub model: &'a Model,
    pub facts: &'a Facts,
    findings: &'a Findings,
    graph: &'a Graph,
    shows_arithmetic: bool,
    /// Whether the drawing with size arithmetic would have more nodes.
    pub hides_nodes: bool,
    /// By node, what it and its subgraphs read of the values that are carried. `None` if it is not drawn.
    reads: Vec<Option<Vec<ValueId>>>,
    /// By value.
    is_carried: Vec<bool>,
    /// A function's body is drawn once, in its first call.
    first_calls: FxHashMap<GraphId, NodeId>,
}

impl<'a> Flow<'a> {
    pub fn new(findings: &'a Findings, graph: &'a Graph, shows_arithmetic: bool) -> Self {
        let (facts, model) = (findings.facts(), findings.facts().model());
        let mut flow = Self {
            model,
            facts,
            findings,
            graph,
            shows_arithmetic,
            hides_nodes: false,
            reads: vec![None; model.node_count()],
            is_carried: vec![false; model.value_count()],
            first_calls: FxHashMap::default(),
        };
        flow.walk(model.main_graph(), 0);
        flow
    }

    /// A value counts from its node on, so a cycle in a faulty model loses its last edge.
    fn walk(&mut self, id: GraphId, depth: usize) {
        let (model, graph) = (self.model, self.model.graph(id));
        for &input in &graph.inputs {
            self.is_carried[input.index()] = self.findings.value_at(input).role() != Role::Constant;
        }
        let results: FxHashSet<_> = graph.outputs.iter().filter_map(|&output| model.producer(output)).collect();
        for &node in &graph.nodes {
            if !results.contains(&node) && !self.shows(node) {
                continue;
            }
            let inputs = model.node_inputs(node).iter().flatten().copied();
            let mut reads: Vec<_> = inputs.filter(|&input| self.carries(input)).collect();
            for inner in model.subgraphs(node) {
                self.walk(inner, depth + 1);
                reads.extend(self.captures(inner));
            }
            if let Some(body) =
                self.body(node).filter(|it| depth < MAX_CALL_DEPTH && !self.first_calls.contains_key(it))
            {
                self.first_calls.insert(body, node);
                self.walk(body, depth + 1);
            }
            self.reads[node.index()] = Some(reads);
            self.makes(node).for_each(|output| self.is_carried[output.index()] = true);
        }
    }

    fn shows(&mut self, node: NodeId) -> bool {
        if self.model.standard_name(node) == "Constant" {
            return false;
        }
        let is_hidden = !self.shows_arithmetic && self.is_arithmetic(node);
        self.hides_nodes |= is_hidden;
        !is_hidden
    }

    /// Whether a node reads a shape, passes on a stored tensor, or makes a few numbers from sizes and constants alone.
    fn is_arithmetic(&self, node: NodeId) -> bool {
        let (model, facts) = (self.model, self.facts);
        let is_small =
            |value| facts.element_count(value).is_some_and(|count| count <= MAX_SIZES) || facts.is_literal(value);
        let mut inputs = model.node_inputs(node).iter().flatten();
        matches!(model.standard_name(node), "Shape" | "Size")
            || facts.ask().is_repeatable(node)
                && !inputs.any(|&input| self.carries(input))
                && self.makes(node).all(is_small)
    }

    fn body(&self, node: NodeId) -> Option<GraphId> {
        self.facts.callee(node).map(|function| self.model.functions()[function.index()].body)
    }

    /// Whether a value is drawn as an edge.
    pub fn carries(&self, value: ValueId) -> bool {
        self.is_carried[value.index()]
    }

    pub fn drawn_nodes(&self, graph: GraphId) -> impl Iterator<Item = NodeId> {
        self.model.graph(graph).nodes.iter().copied().filter(|node| self.reads[node.index()].is_some())
    }

    pub fn reads(&self, node: NodeId) -> &[ValueId] {
        self.reads[node.index()].as_deref().unwrap_or_default()
    }

    pub fn makes(&self, node: NodeId) -> impl Iterator<Item = ValueId> + use<'a> {
        self.model.node_outputs(node).iter().flatten().copied()
    }

    /// What a graph reads or returns of the graphs around it, each once.
    pub fn captures(&self, graph: GraphId) -> Vec<ValueId> {
        let reads = self.drawn_nodes(graph).flat_map(|node| self.reads(node)).chain(&self.model.graph(graph).outputs);
        let mut outer: Vec<_> =
            reads.copied().filter(|&it| self.carries(it) && self.model.value_graph(it) != graph).collect();
        outer.sort_unstable();
        outer.dedup();
        outer
    }

    /// The graphs that are drawn inside a node.
    pub fn graphs_in(&self, node: NodeId) -> Vec<GraphId> {
        let body = self.body(node).filter(|body| self.first_calls.get(body) == Some(&node));
        self.model.subgraphs(node).chain(body).collect()
    }

    pub fn row(&self, node: NodeId) -> &'a NodeRow {
        &self.graph.nodes[node.index()]
    }

    pub fn ty(&self, value: ValueId) -> TypePlace {
        self.graph.values[value.index()].4
    }
}
