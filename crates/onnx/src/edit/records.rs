//! The entries of a draft's arenas, and walks over them.
//!
//! A removal only marks its part, so a graph's lists may hold stale entries, which the methods here skip.

use std::{iter, sync::Arc};

use bytes::Bytes;
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::{Draft, DraftGraph, DraftNode, DraftValue, wires::Wire};
use crate::{ElemType, Operator, Opset};

#[derive(Clone, Default)]
pub(super) struct Opsets {
    pub list: Vec<Opset>,
    pub edited: bool,
}

#[derive(Clone, Default)]
pub(super) struct GraphData {
    /// The `GraphProto` or `FunctionProto`, for the fields that are not held below.
    pub encoded: Bytes,
    pub parent: Option<DraftGraph>,
    pub host: Option<DraftNode>,
    /// The imports, if this is the body of a function.
    pub function: Option<Opsets>,
    pub scope: HashMap<Bytes, DraftValue>,
    pub nodes: Vec<DraftNode>,
    pub inputs: Vec<DraftValue>,
    /// Each with its position in `Draft::ports` and its `ValueInfoProto`.
    pub outputs: Vec<(usize, Bytes)>,
    pub initializers: Vec<DraftValue>,
    pub described: Vec<DraftValue>,
    pub quantized: Vec<DraftValue>,
    pub strays: Vec<Stray>,
    /// Whether `nodes` is known to be in dependency order.
    pub sorted: bool,
    /// Whether two nodes may have come to share a name.
    pub gained_names: bool,
    pub removed: bool,
}

/// A value_info entry or a quantization annotation that names no value of its graph.
#[derive(Clone)]
pub(super) struct Stray {
    pub tag: u32,
    pub encoded: Bytes,
    /// How many entries of its kind that do name a value come before it.
    pub after: usize,
}

#[derive(Clone)]
pub(super) struct NodeData {
    pub graph: DraftGraph,
    /// In its graph's `nodes`.
    pub position: usize,
    /// The `NodeProto`, for the fields that are not held below.
    pub encoded: Bytes,
    pub operator: Arc<Operator>,
    pub inputs: SmallVec<[Option<Wire>; 2]>,
    pub outputs: SmallVec<[Option<DraftValue>; 2]>,
    pub attributes: Vec<AttributeData>,
    /// Whether the attributes differ from those in `encoded`.
    pub edited: bool,
    pub removed: bool,
}

#[derive(Clone)]
pub(super) struct AttributeData {
    /// The `AttributeProto`, whose graph or tensor is in `held`.
    pub encoded: Bytes,
    pub held: Held,
}

#[derive(Clone)]
pub(super) enum Held {
    Nothing,
    Graph(DraftGraph),
    /// A dense tensor that is large enough to detach.
    Weight(Bytes),
    /// What a list of graphs, which cannot be edited, may read from outside.
    Captures(Vec<DraftValue>),
}

#[derive(Clone)]
pub(super) struct ValueData {
    pub name: Bytes,
    pub graph: DraftGraph,
    pub wire: Wire,
    pub producer: Option<DraftNode>,
    pub tensor: Option<Box<TensorData>>,
    /// Its `ValueInfoProto` as an input. Empty in a function.
    pub input: Option<Box<Bytes>>,
    pub info: Option<Box<Bytes>>,
    pub quantization: Option<Box<Bytes>>,
    pub port: Option<usize>,
    /// Whether bytes that cannot be edited refer to its name.
    pub pinned: bool,
    pub removed: bool,
}

#[derive(Clone)]
pub(super) struct TensorData {
    /// The `TensorProto` or `SparseTensorProto`, under any name.
    pub encoded: Bytes,
    pub sparse: bool,
    pub elem: Option<ElemType>,
    pub dims: Vec<i64>,
}

/// What all the graph outputs that list one value share, so that another value can take them over at once.
#[derive(Clone)]
pub(super) struct Port {
    pub value: DraftValue,
    pub listed: usize,
}

impl ValueData {
    pub fn is_defined(&self) -> bool {
        self.producer.is_some() || self.tensor.is_some() || self.input.is_some()
    }
}

impl NodeData {
    pub fn subgraphs(&self) -> impl Iterator<Item = DraftGraph> {
        self.attributes.iter().filter_map(|attribute| match attribute.held {
            Held::Graph(graph) => Some(graph),
            _ => None,
        })
    }
}

impl Draft {
    pub(super) fn push_graph(&mut self, graph: GraphData) -> DraftGraph {
        self.graphs.push(graph);
        DraftGraph(self.graphs.len() as u32 - 1)
    }

    /// A graph and those around it, from the inside out.
    pub(super) fn enclosing(&self, graph: DraftGraph) -> impl Iterator<Item = DraftGraph> {
        iter::successors(Some(graph), |&graph| self.graphs[graph].parent)
    }

    pub(super) fn root(&self, graph: DraftGraph) -> DraftGraph {
        self.enclosing(graph).last().unwrap_or(graph)
    }

    pub(super) fn live_nodes(&self, graph: DraftGraph) -> impl Iterator<Item = DraftNode> {
        let is_here = move |node: &NodeData| !node.removed && node.graph == graph;
        self.graphs[graph].nodes.iter().copied().filter(move |&node| is_here(&self.nodes[node]))
    }

    /// The values of one of a graph's lists that still have that role, each at its last place.
    pub(super) fn listed(
        &self,
        graph: DraftGraph,
        list: &[DraftValue],
        has_role: fn(&ValueData) -> bool,
    ) -> Vec<DraftValue> {
        let mut seen = HashSet::with_capacity(list.len());
        let holds = |value: &ValueData| !value.removed && value.graph == graph && has_role(value);
        let mut values: Vec<_> =
            list.iter().rev().copied().filter(|&v| holds(&self.values[v]) && seen.insert(v)).collect();
        values.reverse();
        values
    }

    /// These nodes, followed by all in their subgraphs.
    pub(super) fn with_nested(&self, mut nodes: Vec<DraftNode>) -> Vec<DraftNode> {
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            nodes.extend(self.nodes[node].subgraphs().flat_map(|graph| self.live_nodes(graph)));
            next += 1;
        }
        nodes
    }

    /// Visits each value that a node or its subgraphs read.
    pub(super) fn for_each_read(&self, node: DraftNode, visit: &mut impl FnMut(DraftValue)) {
        let node = &self.nodes[node];
        node.inputs.iter().flatten().for_each(|&wire| visit(self.wires.value(wire)));
        for attribute in &node.attributes {
            match &attribute.held {
                &Held::Graph(graph) => {
                    self.live_nodes(graph).for_each(|inner| self.for_each_read(inner, visit));
                    self.graphs[graph].outputs.iter().for_each(|&(port, _)| visit(self.ports[port].value));
                }
                Held::Captures(values) => values.iter().for_each(|&value| visit(value)),
                Held::Nothing | Held::Weight(_) => {}
            }
        }
    }

    /// Notes that a node of this graph may now come before one that it reads from.
    pub(super) fn unsort(&mut self, graph: DraftGraph) {
        self.graphs[graph].sorted = false;
        self.edited = true;
    }

    /// The same for the graphs around it too, whose values a new node may read.
    pub(super) fn unsort_around(&mut self, graph: DraftGraph) {
        self.enclosing(graph).collect::<Vec<_>>().into_iter().for_each(|graph| self.unsort(graph));
    }
}
