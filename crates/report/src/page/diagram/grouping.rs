//! Putting the nodes of a graph into boxes: by module, then by repetition, and then to keep each box small.

use std::cell::LazyCell;
use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use shapecheck_onnx::{Model, NodeId, ValueId};
use shapecheck_types::{Formula, Type};

use super::flow::Flow;
use super::repeats::{self, Run};
use super::{cuts, pieces};
use crate::page::graph::Graph;
use crate::page::modules::{Module, Modules, without_numbers};
use crate::page::shapes::TypePlace;

/// A series of anything but modules must have this many nodes. Otherwise the q, k and v of an attention would be one.
const MIN_SERIES_NODES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Node,
    Module,
    Block,
    Series,
}

/// A node, or a box of them.
pub(super) struct Part {
    pub kind: Kind,
    /// The innermost module that all its nodes lie in.
    pub module: Module,
    pub nodes: Vec<NodeId>,
    /// Each comes after those that it reads from.
    pub parts: Vec<Part>,
    /// The same for parts that have the same operators, attributes and types, joined in the same way.
    likeness: usize,
}

/// What a likeness stands for.
#[derive(PartialEq, Eq, Hash)]
enum Look {
    Type(Type),
    Node(Vec<usize>),
    /// For each value that its nodes read, the wiring says which of their results that is, if it is one.
    Box {
        kind: Kind,
        name: String,
        parts: Vec<usize>,
        wiring: Vec<Option<usize>>,
    },
}

pub(super) struct Grouping<'a> {
    flow: &'a Flow<'a>,
    modules: &'a Modules,
    /// By node, the module in which it is drawn.
    homes: &'a [Module],
    input_sizes: FxHashSet<&'a str>,
    looks: IndexSet<Look, FxBuildHasher>,
    /// The likeness of each type.
    types: FxHashMap<TypePlace, usize>,
}

impl<'a> Grouping<'a> {
    pub fn new(flow: &'a Flow, modules: &'a Modules, homes: &'a [Module]) -> Self {
        let input_sizes = flow.facts.free_sizes().iter().map(String::as_str).collect();
        Self { flow, modules, homes, input_sizes, looks: IndexSet::default(), types: FxHashMap::default() }
    }

    /// The innermost module that all these nodes lie in, and the parts of their box. Each node must come after those
    /// that it reads from.
    pub fn parts(&mut self, nodes: &[NodeId]) -> (Module, Vec<Part>) {
        let (flow, modules, homes) = (self.flow, self.modules, self.homes);
        let module = modules.common(nodes.iter().map(|node| homes[node.index()]));
        let inner_module = |node: NodeId| modules.path(homes[node.index()]).get(modules.path(module).len()).copied();
        let part = |piece: Vec<NodeId>| match piece[..] {
            [only] => self.node(only),
            _ => {
                let name = inner_module(piece[0]).map(|inner| without_numbers(modules.label(inner)));
                let (_, parts) = self.parts(&piece);
                self.boxed(Kind::Module, name.unwrap_or_default(), parts)
            }
        };
        let parts = pieces::split(flow, nodes, inner_module).into_iter().map(part).collect();
        (module, self.tidy(parts))
    }

    fn node(&mut self, node: NodeId) -> Part {
        let likeness = self.likeness(node);
        Part { kind: Kind::Node, module: self.homes[node.index()], nodes: vec![node], parts: Vec::new(), likeness }
    }

    fn likeness(&mut self, node: NodeId) -> usize {
        let (flow, model, row) = (self.flow, self.flow.model, self.flow.row(node));
        let values = model.node_inputs(node).iter().chain(model.node_outputs(node)).flatten().copied();
        let mut look: Vec<usize> = [&row.2].into_iter().chain(&row.3).map(|text| text.0).collect();
        look.extend(values.map(|value| self.type_likeness(value)));
        look.extend(model.subgraphs(node).flat_map(|graph| flow.drawn_nodes(graph)).map(|inner| self.likeness(inner)));
        self.looks.insert_full(Look::Node(look)).0
    }

    /// Each layer has unknowns of its own, so a size that has one in it counts as any other such size.
    fn type_likeness(&mut self, value: ValueId) -> usize {
        *self.types.entry(self.flow.ty(value)).or_insert_with(|| {
            let is_exact = |size: &Formula| size.names().iter().all(|name| self.input_sizes.contains(name));
            let ty = self.flow.facts.ty(value).map_sizes(|it| if is_exact(it) { it.clone() } else { Formula::UNKNOWN });
            self.looks.insert_full(Look::Type(ty)).0
        })
    }

    fn boxed(&mut self, kind: Kind, name: String, parts: Vec<Part>) -> Part {
        let (flow, nodes): (_, Vec<_>) = (self.flow, parts.iter().flat_map(|part| &part.nodes).copied().collect());
        let made: FxHashMap<ValueId, usize> = nodes.iter().flat_map(|&node| flow.makes(node)).zip(0..).collect();
        let wiring = nodes.iter().flat_map(|&node| flow.reads(node)).map(|value| made.get(value).copied()).collect();
        let look = Look::Box { kind, name, parts: parts.iter().map(|part| part.likeness).collect(), wiring };
        let module = self.modules.common(parts.iter().map(|part| part.module));
        Part { kind, module, nodes, parts, likeness: self.looks.insert_full(look).0 }
    }

    fn block(&mut self, parts: Vec<Part>) -> Part {
        let parts = self.tidy(parts);
        self.boxed(Kind::Block, String::new(), parts)
    }

    /// Makes one part of each series, and blocks of what is too much to take in.
    fn tidy(&mut self, parts: Vec<Part>) -> Vec<Part> {
        let likenesses: Vec<usize> = parts.iter().map(|part| part.likeness).collect();
        let is_worth_it = |run: &Run| {
            let (first, times) = (&parts[run.stretch.start..][..run.period], run.stretch.len() / run.period);
            let nodes: usize = first.iter().map(|part| part.nodes.len()).sum();
            run.period == 1 && first[0].kind == Kind::Module || nodes * times >= MIN_SERIES_NODES
        };
        let crossings = LazyCell::new(|| cuts::crossings(self.flow, &parts));
        let whole = |run: Run| (run.whole_patterns(&crossings), run.period);
        let (runs, periods): (Vec<_>, Vec<_>) = repeats::find(&likenesses, is_worth_it).into_iter().map(whole).unzip();
        drop(crossings);
        let mut periods = periods.into_iter();
        let mut parts = replaced(parts, runs, |run| self.series(run, periods.next().unwrap_or(1)));
        while let Some(runs) = cuts::blocks(self.flow, &parts) {
            parts = replaced(parts, runs, |run| [self.block(run)]);
        }
        parts
    }

    /// The nodes of a run are alike, but they may be joined differently from one pattern to the next.
    fn series(&mut self, parts: Vec<Part>, period: usize) -> Vec<Part> {
        let are_boxes = period == 1 && parts[0].kind == Kind::Module;
        let patterns = (0..parts.len()).step_by(period).map(|start| start..start + period).filter(|_| !are_boxes);
        let members = replaced(parts, patterns.collect(), |pattern| [self.block(pattern)]);
        let alike = stretches(&members, |a, b| a.likeness == b.likeness).filter(|run| run.len() > 1).collect();
        replaced(members, alike, |run| [self.boxed(Kind::Series, String::new(), run)])
    }
}

/// The longest runs in which each part goes with the next.
pub(super) fn stretches(parts: &[Part], go_together: fn(&Part, &Part) -> bool) -> impl Iterator<Item = Range<usize>> {
    parts.chunk_by(go_together).scan(0, |end, run| {
        *end += run.len();
        Some(*end - run.len()..*end)
    })
}

/// Puts other parts in the place of each run. The runs are in order and do not overlap.
fn replaced<P: IntoIterator<Item = Part>>(
    parts: Vec<Part>,
    runs: Vec<Range<usize>>,
    mut join: impl FnMut(Vec<Part>) -> P,
) -> Vec<Part> {
    let (mut rest, mut done, mut result) = (parts.into_iter(), 0, Vec::new());
    for run in runs {
        result.extend(rest.by_ref().take(run.start - done));
        result.extend(join(rest.by_ref().take(run.len()).collect()));
        done = run.end;
    }
    result.extend(rest);
    result
}

/// For each node, the module in which it is drawn. An exporter leaves a node such as `Reshape_12` without a module, though
/// it lies in the midst of one, and would cut that in two. So it goes with the nodes before and after it in the file.
pub(super) fn homes(model: &Model, graph: &Graph, modules: &Modules) -> Vec<Module> {
    let mut homes: Vec<Module> = graph.nodes.iter().map(|row| row.4).collect();
    for graph in model.graphs() {
        let (mut before, mut strays) = (Module::default(), Vec::new());
        for &node in model.graph(graph).nodes.iter().filter(|&&node| model.standard_name(node) != "Constant") {
            let own = homes[node.index()];
            if own == Module::default() && !model.node_name(node).contains('/') {
                strays.push(node);
                continue;
            }
            let between = modules.common([std::mem::replace(&mut before, own), own]);
            strays.drain(..).for_each(|stray| homes[stray.index()] = between);
        }
    }
    homes
}
