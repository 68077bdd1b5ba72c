//! The drawing of the graph: boxes in boxes, each laid out on its own.
//!
//! The steps are: choose the nodes to draw (`flow`), put them into boxes (`grouping`, with `pieces`, `repeats` and
//! `cuts`), join the parts of each box (`wiring`), and place them (`layout`). A box has a bounded number of parts and
//! wires, so the time is linear in the model. The page stretches each layout to fit its labels and its open boxes.

mod cuts;
mod flow;
mod grouping;
mod layout;
mod pieces;
mod repeats;
mod wiring;

use serde::Serialize;
use shapecheck_analysis::Findings;
use shapecheck_onnx::{GraphId, NodeId, Owner, ValueId};
use shapecheck_types::internal::checkpoint;

use self::flow::Flow;
use self::grouping::{Grouping, Kind, Part};
use self::layout::{Layout, Layouts};
use self::wiring::{Ends, Plug, Wiring};
use super::graph::Graph;
use super::modules::{Module, Modules};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Diagrams {
    /// The boxes of the drawing without size arithmetic. Each comes after those in it, so the last is the main graph.
    plain_boxes: Vec<BoxRow>,
    /// The same with it. Null if the model has none.
    full_boxes: Option<Vec<BoxRow>>,
    layouts: Vec<Layout>,
}

/// What a box is, its innermost module, its items, the values on each wire, and a position in `Data.layouts`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct BoxRow(BoxKind, Module, Vec<Item>, Vec<Vec<usize>>, usize);

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
enum BoxKind {
    Module,
    /// Nodes that were put together only to keep a box small, or because they are repeated together.
    Block,
    /// Its items are boxes that are alike. The page shows one of them, so it has no layout of its own.
    Series,
    /// A node, with its subgraphs or the body of its function.
    #[serde(untagged)]
    Holder(usize),
    /// A graph, by its name as an attribute or a function.
    #[serde(untagged)]
    Graph {
        graph: String,
    },
}

/// The numbers are positions in `Data.nodes`, in the list of boxes, or in `Data.values`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
enum Item {
    Box(usize),
    /// Inputs and outputs of a graph.
    Inputs(Vec<usize>),
    Outputs(Vec<usize>),
    /// Where values cross the frame of a box.
    Entry(Vec<usize>),
    Exit(Vec<usize>),
    #[serde(untagged)]
    Node(usize),
}

fn places(values: &[ValueId]) -> Vec<usize> {
    values.iter().map(|value| value.index()).collect()
}

struct Builder<'a> {
    flow: &'a Flow<'a>,
    grouping: Grouping<'a>,
    layouts: &'a mut Layouts,
    boxes: Vec<BoxRow>,
}

impl Builder<'_> {
    fn graph(&mut self, id: GraphId) -> Item {
        let (flow, model) = (self.flow, self.flow.model);
        let (graph, nodes) = (model.graph(id), flow.drawn_nodes(id).collect::<Vec<_>>());
        let name = match graph.owner {
            Owner::Attribute(_, attribute) => model.attribute_name(attribute).into(),
            Owner::Function(function) => model.function_label(function),
            _ => String::new(),
        };
        let inputs: Vec<_> = graph.inputs.iter().copied().filter(|&input| flow.carries(input)).collect();
        let (module, parts) = self.grouping.parts(&nodes);
        self.frame(
            BoxKind::Graph { graph: name },
            module,
            &parts,
            Ends { inputs: &inputs, outputs: &graph.outputs, exports: &[] },
        )
    }

    /// `exports` are its results that something outside it reads.
    fn part(&mut self, part: &Part, exports: &[ValueId]) -> Item {
        let ends = Ends { exports, ..Ends::default() };
        match part.kind {
            Kind::Node => self.node(part.nodes[0]),
            Kind::Module => self.frame(BoxKind::Module, part.module, &part.parts, ends),
            Kind::Block => self.frame(BoxKind::Block, part.module, &part.parts, ends),
            Kind::Series => {
                let exports = wiring::exports(&self.plugs(&part.parts), exports);
                let members = part.parts.iter().zip(&exports).map(|(member, it)| self.part(member, it)).collect();
                self.add(BoxRow(BoxKind::Series, part.module, members, Vec::new(), 0))
            }
        }
    }

    fn node(&mut self, node: NodeId) -> Item {
        let graphs = self.flow.graphs_in(node);
        if graphs.is_empty() {
            return Item::Node(node.index());
        }
        let plugs: Vec<_> =
            graphs.iter().map(|&it| Plug { reads: self.flow.captures(it), makes: Vec::new() }).collect();
        let wiring = Wiring::new(self.flow, &plugs, Ends::default());
        let items = graphs.iter().map(|&graph| self.graph(graph)).collect();
        self.lay_out(BoxKind::Holder(node.index()), self.flow.row(node).4, items, wiring)
    }

    fn plugs(&self, parts: &[Part]) -> Vec<Plug> {
        let plug = |part: &Part| Plug {
            reads: part.nodes.iter().flat_map(|&node| self.flow.reads(node)).copied().collect(),
            makes: part.nodes.iter().flat_map(|&node| self.flow.makes(node)).collect(),
        };
        parts.iter().map(plug).collect()
    }

    fn frame(&mut self, kind: BoxKind, module: Module, parts: &[Part], ends: Ends) -> Item {
        let wiring = Wiring::new(self.flow, &self.plugs(parts), ends);
        let items = parts.iter().zip(&wiring.exports).map(|(part, exports)| self.part(part, exports)).collect();
        self.lay_out(kind, module, items, wiring)
    }

    fn lay_out(&mut self, kind: BoxKind, module: Module, middle: Vec<Item>, wiring: Wiring) -> Item {
        checkpoint();
        let items: Vec<Item> = [wiring.sources, middle, wiring.sinks].into_iter().flatten().collect();
        let layout = self.layouts.place(&items, &wiring.wires);
        self.add(BoxRow(kind, module, items, wiring.wires.iter().map(|wire| places(&wire.values)).collect(), layout))
    }

    fn add(&mut self, row: BoxRow) -> Item {
        self.boxes.push(row);
        Item::Box(self.boxes.len() - 1)
    }
}

impl Diagrams {
    pub fn new(findings: &Findings, graph: &Graph, modules: &Modules) -> Self {
        let (mut layouts, homes) = (Layouts::default(), grouping::homes(findings.facts().model(), graph, modules));
        let mut boxes = |flow: &Flow| {
            let grouping = Grouping::new(flow, modules, &homes);
            let mut builder = Builder { flow, grouping, layouts: &mut layouts, boxes: Vec::new() };
            builder.graph(flow.model.main_graph());
            builder.boxes
        };
        let plain = Flow::new(findings, graph, false);
        let plain_boxes = boxes(&plain);
        let full_boxes = plain.hides_nodes.then(|| boxes(&Flow::new(findings, graph, true)));
        Self { plain_boxes, full_boxes, layouts: layouts.into_layouts() }
    }
}
