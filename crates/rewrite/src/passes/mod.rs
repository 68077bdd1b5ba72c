//! The passes. Each reads a [`Scene`], and adds to the [`Changes`] of the passes before it.
//!
//! A pass only proposes. It need not care whether a node is still needed, and it must keep to two rules:
//!
//! - It uses the facts of a node only where [`Scene::described_nodes`] lists it.
//! - It changes no output of a node that [`Scene::is_hidden`].

pub(crate) mod branches;
pub(crate) mod copies;
pub(crate) mod known_values;
pub(crate) mod targets;
mod wrapping;

use rustc_hash::FxHashSet;
use shapecheck_analysis::Findings;
use shapecheck_dim::Dim;
use shapecheck_engine::facts::{Facts, Operation, Questions};
use shapecheck_onnx::{GraphId, Model, NodeId, ValueId};

use self::wrapping::Wrapping;
use crate::changes::Changes;

pub(crate) type Pass = fn(&Scene, &mut Changes);

/// One analysis, as the passes see it.
pub(crate) struct Scene<'a> {
    pub model: &'a Model,
    pub findings: &'a Findings,
    pub facts: &'a Facts,
    pub questions: Questions<'a>,
    /// The values that a runtime must learn no more of, so that their nodes stay as they are.
    pub hidden: &'a FxHashSet<ValueId>,
    /// The nodes of all graphs, each after what it reads and after the nodes of its subgraphs.
    pub nodes: Vec<NodeId>,
    /// Whether a Reshape must go on requiring that a division leaves no remainder.
    pub keeps_divisions: bool,
    /// For each graph, whether the facts describe every run of it.
    is_described: Vec<bool>,
    wrapping: Wrapping,
}

impl<'a> Scene<'a> {
    /// Without `trusts_facts` no graph counts as described, as in a model whose weights will be trained.
    pub fn new(findings: &'a Findings, trusts_facts: bool) -> Self {
        let (facts, model) = (findings.facts(), &**findings.facts().model());
        let mut scene = Self {
            model,
            findings,
            facts,
            hidden: findings.hidden_values(),
            questions: facts.ask(),
            nodes: Vec::with_capacity(model.node_count()),
            keeps_divisions: false,
            is_described: vec![false; model.graph_count()],
            wrapping: Wrapping::default(),
        };
        // The facts of a function hold for the calls that there are, and a change there must hold for any.
        model.roots().for_each(|graph| scene.survey(graph, trusts_facts && graph == model.main_graph()));
        scene
    }

    fn survey(&mut self, graph: GraphId, is_described: bool) {
        let (model, is_described) = (self.model, is_described && self.facts.may_run(graph));
        self.is_described[graph.index()] = is_described;
        for &node in &model.graph(graph).nodes {
            // What another operator feeds its subgraph is only declared.
            let is_control = matches!(model.standard_name(node), "If" | "Loop" | "Scan" | "SequenceMap");
            self.wrapping.enter(model, node);
            model.subgraphs(node).for_each(|inner| self.survey(inner, is_described && is_control));
            self.wrapping.leave(&self.questions, node);
            self.nodes.push(node);
        }
    }

    /// What these passes propose, one after the other.
    pub fn run(&self, passes: &[Pass]) -> Changes {
        let mut changes = Changes::default();
        for pass in passes {
            pass(self, &mut changes);
            changes.shorten_chains(self.model, &self.nodes);
        }
        changes
    }

    /// Whether the facts describe every run of a node.
    pub fn is_described(&self, node: NodeId) -> bool {
        self.describes(self.model.node_graph(node))
    }

    /// The same for a graph.
    pub fn describes(&self, graph: GraphId) -> bool {
        self.is_described[graph.index()]
    }

    /// The nodes of which that is so, in order.
    pub fn described_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.nodes.iter().copied().filter(|&node| self.is_described(node))
    }

    pub fn is_hidden(&self, node: NodeId) -> bool {
        makes_any(self.model, node, self.hidden)
    }

    /// Whether the formulas of a value's elements may be untrue, because integers wrap around.
    pub fn may_wrap(&self, value: ValueId) -> bool {
        self.wrapping.affects(value)
    }

    /// Whether a -1 may stand for a size in a Reshape's target. In the place of `batch*(n//8)`, it would let a batch of 2
    /// run with `n == 4`, and put two samples in one row.
    pub fn may_be_rest(&self, size: Dim) -> bool {
        !self.keeps_divisions || !self.has_division(size)
    }

    pub fn has_division(&self, size: Dim) -> bool {
        self.questions.calculations(size).iter().any(|(_, (operation, _))| *operation == Operation::Div)
    }

    /// The elements of a small integer tensor, if they are the same on every run.
    pub fn constants(&self, value: ValueId) -> Option<Vec<i64>> {
        self.questions.elements(value)?.iter().map(|element| element.constant()).collect()
    }
}

fn makes_any(model: &Model, node: NodeId, values: &FxHashSet<ValueId>) -> bool {
    !values.is_empty() && model.node_outputs(node).iter().flatten().any(|output| values.contains(output))
}
