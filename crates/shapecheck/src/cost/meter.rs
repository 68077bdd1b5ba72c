//! The walk that adds up a graph's cost from the types that inference left.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use shapecheck_dim::Dim;
use shapecheck_onnx::{Attribute, FunctionId, GraphId, NodeId, ValueId};

use super::caveat::Caveats;
use super::flops::{self, Kind};
use super::memory::{self, Candidates, Step, Timeline};
use super::order::Order;
use super::sizes::Sizes;
use super::trips::Trips;
use super::work::{Tally, Work};
use super::{Amount, CaveatKind, weights};
use crate::engine::operators::{Behaviour, full_name};
use crate::engine::{CallKey, Context, Engine};
use crate::rule::Node;

/// What a subgraph or a function's body costs each time it runs.
struct Run {
    tally: Tally,
    /// The largest of these is its peak.
    peaks: Vec<Amount>,
}

pub(super) struct Meter<'e> {
    engine: &'e Engine,
    sizes: Sizes<'e>,
    /// For input sizes of at least 1, at which peaks are compared.
    positive: Order<'e>,
    pub caveats: Caveats,
    calls: FxHashMap<CallKey, Rc<Run>>,
}

impl<'e> Meter<'e> {
    pub fn new(engine: &'e Engine, sizes: Sizes<'e>, positive: Order<'e>) -> Self {
        Self { engine, sizes, positive, caveats: Caveats::default(), calls: FxHashMap::default() }
    }

    /// `owner` is the node that runs the graph. A function's inputs are its caller's, which holds them.
    pub fn graph(&mut self, id: GraphId, context: &Context, owner: Option<(NodeId, &str)>) -> (Tally, Timeline) {
        let (engine, model) = (self.engine, &*self.engine.model);
        let (graph, mut tally, mut timeline) = (model.graph(id), Tally::default(), Timeline::default());
        let mut held = FxHashMap::<ValueId, Amount>::default();
        let is_function = matches!(graph.owner, shapecheck_onnx::Owner::Function(_));
        if !is_function {
            timeline.start = self.hold(graph.inputs.iter().copied(), owner.map(|owner| owner.0), &mut held);
        }
        for (&id, released) in graph.nodes.iter().zip(memory::releases(model, id)) {
            let node = Node::new(engine, id, engine.operator(id, context), context);
            let written = self.hold(node.outputs.iter().flatten().copied(), Some(id), &mut held);
            let module = Some(engine.module(id)).filter(|own| !own.is_empty()).or(owner.map(|owner| owner.1));
            let needs = self.node(&node, module.unwrap_or_default(), &written, &mut tally);
            let change =
                released.iter().filter_map(|value| held.remove(value)).fold(written, |left, bytes| left.minus(&bytes));
            timeline.steps.push(Step { node: id, needs, change });
        }
        (tally, timeline)
    }

    /// Notes the bytes of values that come to life, and returns their sum.
    fn hold(
        &mut self,
        values: impl Iterator<Item = ValueId>,
        node: Option<NodeId>,
        held: &mut FxHashMap<ValueId, Amount>,
    ) -> Amount {
        let mut sum = Amount::default();
        for value in values.filter(|&value| !weights::is_stored(self.engine, value)) {
            match self.sizes.bytes(self.engine.slot(value).ty) {
                Some(bytes) => sum += held.entry(value).or_insert(bytes),
                None => self.caveats.note(CaveatKind::UnknownBytes, node),
            }
        }
        sum
    }

    /// Adds a node's work, and returns the candidates for what it needs while it runs.
    fn node(&mut self, node: &Node, module: &str, written: &Amount, tally: &mut Tally) -> Vec<Amount> {
        let is_standard = node.operator.signature.is_some();
        let inner = match (&node.operator.behaviour, node.operator()) {
            (&Behaviour::Function(function), _) => self.call(node, function).map(|run| {
                tally.add_call(module, &run.tally);
                run.peaks.clone()
            }),
            (_, "If") if is_standard => Some(self.branches(node, module, tally)),
            (_, "Loop" | "Scan" | "SequenceMap") if is_standard => self.repeat(node, module, written, tally),
            _ => {
                let work = Work { activation_bytes: written.clone(), ..self.flops(node) };
                let model = &self.engine.model;
                tally.add(&full_name(model.operator_of(node.id)), module, &work);
                return vec![written.clone()];
            }
        };
        let mut needs = Vec::new();
        if inner.is_none() {
            self.caveats.note(CaveatKind::UnknownWork, node.id);
        }
        inner
            .into_iter()
            .flatten()
            .chain([written.clone()])
            .for_each(|need| self.positive.compete(&mut needs, need, ()));
        needs.into_iter().map(|(need, ())| need).collect()
    }

    fn flops(&mut self, node: &Node) -> Work {
        let mut work = Work::default();
        let counted = flops::count(node).and_then(|counts| {
            counts.into_iter().try_for_each(|count| {
                let sizes = count.sizes.iter().map(|size| size.raw);
                let flops = self.sizes.product(Amount::number(count.times), sizes).ok_or(CaveatKind::UnknownWork)?;
                *match count.kind {
                    Kind::Matrix => &mut work.matrix_flops,
                    Kind::Convolution => &mut work.convolution_flops,
                    Kind::Elementwise => &mut work.elementwise_flops,
                } += &flops;
                Ok(())
            })
        });
        counted.unwrap_or_else(|kind| self.caveats.note(kind, node.id));
        work
    }

    /// The candidates for a graph's peak, or else bounds for them.
    pub fn peaks(&mut self, timeline: &Timeline, owner: Option<NodeId>) -> Candidates {
        timeline.candidates(&mut self.positive).unwrap_or_else(|| {
            self.caveats.note(CaveatKind::ManyPeaks, owner);
            timeline.bounds(&mut self.positive)
        })
    }

    fn run(&mut self, graph: GraphId, context: &Context, owner: NodeId, module: &str) -> Run {
        let (tally, timeline) = self.graph(graph, context, Some((owner, module)));
        Run { tally, peaks: self.peaks(&timeline, Some(owner)).into_iter().map(|(peak, _)| peak).collect() }
    }

    /// `None` if the subgraph never runs.
    fn subgraph(&mut self, node: &Node, name: &str, module: &str) -> Option<Run> {
        let model = &*self.engine.model;
        let (holder, context) = node.context.follow(model, model.find_attribute(node.id, name)?)?;
        let Attribute::Graph(graph) = model.attribute(holder) else { return None };
        self.engine.may_run(graph).then(|| self.run(graph, context, node.id, module))
    }

    fn branches(&mut self, node: &Node, module: &str, tally: &mut Tally) -> Vec<Amount> {
        let runs = ["then_branch", "else_branch"].map(|name| self.subgraph(node, name, module));
        if runs.iter().all(Option::is_some) {
            self.caveats.note(CaveatKind::Branch, node.id);
        }
        let (mut larger, mut peaks) = (Tally::default(), Vec::new());
        for run in runs.into_iter().flatten() {
            larger.combine(run.tally, |a, b| self.sizes.order.larger(a, b.clone()));
            peaks.extend(run.peaks);
        }
        tally.combine(larger, Amount::plus);
        peaks
    }

    /// `None` if the number of trips is unknown.
    fn repeat(&mut self, node: &Node, module: &str, written: &Amount, tally: &mut Tally) -> Option<Vec<Amount>> {
        let engine = self.engine;
        let made = engine.log.borrow().loops.get(&node.id).copied();
        let Some(body) = self.subgraph(node, "body", module) else { return Some(Vec::new()) };
        let (count, trip) = made?;
        let count = node.dim(count);
        let name = engine.symbols.borrow().entry(trip).name.clone();
        let trips = Trips { count: count.raw, last: (count - 1).max(0).raw, name };
        // The first version of Scan makes its trips for each entry of a batch.
        let is_batched = node.operator() == "Scan" && node.opset() < 9;
        let batch = if is_batched { node.try_shape(1)?.first()?.raw } else { Dim::Const(1) };
        self.sizes.product(Amount::default(), [trips.count, batch])?;
        tally.combine(body.tally, |before, each| {
            let all = trips.sum(&mut self.sizes, each).and_then(|sum| self.sizes.product(sum, [batch]));
            before.plus(&all.unwrap_or_default())
        });
        self.caveats.note(CaveatKind::LoopPeak, node.id);
        Some(body.peaks.iter().map(|peak| trips.most(&mut self.sizes, peak).plus(written)).collect())
    }

    /// A function's slots hold only what all its calls share, so its body is inferred again. `None` past the budget.
    fn call(&mut self, node: &Node, function: FunctionId) -> Option<Rc<Run>> {
        let engine = self.engine;
        let key = engine.call_key(node, function);
        if let Some(known) = self.calls.get(&key) {
            return Some(known.clone());
        }
        let symbols = engine.solver().next_symbol();
        let run = Rc::new(engine.within_call(node, &key, |body, context| self.run(body, context, node.id, ""))?);
        // Another call has unknowns of its own.
        if symbols == engine.solver().next_symbol() && !engine.passes_graph(&key) {
            self.calls.insert(key, run.clone());
        }
        Some(run)
    }
}
