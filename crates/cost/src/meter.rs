//! The walk that adds up a graph's cost from the types that inference left.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use shapecheck_dim::Dim;
use shapecheck_engine::facts::{CallId, GraphRun, NodeRun};
use shapecheck_onnx::{Model, NodeId, ValueId};
use shapecheck_types::internal::checkpoint;

use super::caveat::Caveats;
use super::flops::{self, Kind};
use super::memory::{self, NodeMemory, PeakCandidates, Timeline};
use super::order::Order;
use super::sizes::Sizes;
use super::trips::Trips;
use super::work::{Tally, Work};
use super::{Amount, CaveatKind, weights};

/// What a subgraph or a function's body costs each time it runs.
struct Run {
    tally: Tally,
    /// The largest of these is its peak.
    peaks: Vec<Amount>,
}

pub(crate) struct Meter<'e> {
    model: &'e Model,
    sizes: Sizes<'e>,
    /// For input sizes of at least 1, at which peaks are compared.
    positive: Order<'e>,
    pub caveats: Caveats,
    pub flops_by_node: Vec<(NodeId, Amount)>,
    calls: FxHashMap<CallId, Rc<Run>>,
}

impl<'e> Meter<'e> {
    pub fn new(model: &'e Model, sizes: Sizes<'e>, positive: Order<'e>) -> Self {
        Self {
            model,
            sizes,
            positive,
            caveats: Caveats::default(),
            flops_by_node: Vec::new(),
            calls: FxHashMap::default(),
        }
    }

    /// `owner` is the node that runs the graph. A function's inputs are its caller's, which holds them.
    pub fn graph(&mut self, run: GraphRun, owner: Option<(NodeId, &str)>) -> (Tally, Timeline) {
        let (model, id) = (self.model, run.id());
        let (graph, mut tally, mut timeline) = (model.graph(id), Tally::default(), Timeline::default());
        let mut held = FxHashMap::<ValueId, Amount>::default();
        let is_function = matches!(graph.owner, shapecheck_onnx::Owner::Function(_));
        if !is_function {
            timeline.start = self.hold(run, graph.inputs.iter().copied(), owner.map(|owner| owner.0), &mut held);
        }
        for (&id, released) in graph.nodes.iter().zip(memory::releases(model, id)) {
            checkpoint();
            let node = run.node(id);
            let written = self.hold(run, model.node_outputs(id).iter().flatten().copied(), Some(id), &mut held);
            let module = Some(model.module(id)).filter(|own| !own.is_empty()).or(owner.map(|owner| owner.1));
            let needs = self.node(&node, module.unwrap_or_default(), &written, &mut tally);
            let change =
                released.iter().filter_map(|value| held.remove(value)).fold(written, |left, bytes| left.minus(&bytes));
            timeline.steps.push(NodeMemory { node: id, needs, change });
        }
        (tally, timeline)
    }

    /// Notes the bytes of values that come to life, and returns their sum.
    fn hold(
        &mut self,
        run: GraphRun,
        values: impl Iterator<Item = ValueId>,
        node: Option<NodeId>,
        held: &mut FxHashMap<ValueId, Amount>,
    ) -> Amount {
        let mut sum = Amount::default();
        for value in values.filter(|&value| !weights::is_stored(self.model, value)) {
            match self.sizes.bytes(run.type_id(value)) {
                Some(bytes) => sum += held.entry(value).or_insert(bytes),
                None => self.caveats.note(CaveatKind::UnknownBytes, node),
            }
        }
        sum
    }

    /// Adds a node's work, and returns the candidates for what it needs while it runs.
    fn node(&mut self, node: &NodeRun, module: &str, written: &Amount, tally: &mut Tally) -> Vec<Amount> {
        let (is_standard, mut own) = (node.has_signature(), Tally::default());
        let inner = match (node.call(), node.operator()) {
            (Some(call), _) => self.call(node, call).map(|run| {
                own.add_call(module, &run.tally);
                run.peaks.clone()
            }),
            (_, "If") if is_standard => Some(self.branches(node, module, &mut own)),
            (_, "Loop" | "Scan" | "SequenceMap") if is_standard => self.repeat(node, module, written, &mut own),
            _ => {
                let work = Work { activation_bytes: written.clone(), ..self.flops(node) };
                tally.add(&self.model.operator_of(node.id()).full_name(), module, &work);
                self.note_flops(node.id(), &work);
                return vec![written.clone()];
            }
        };
        self.note_flops(node.id(), &own.total);
        tally.combine(own, Amount::plus);
        let mut needs = Vec::new();
        if inner.is_none() {
            self.caveats.note(CaveatKind::UnknownWork, node.id());
        }
        inner
            .into_iter()
            .flatten()
            .chain([written.clone()])
            .for_each(|need| self.positive.compete(&mut needs, need, ()));
        needs.into_iter().map(|(need, ())| need).collect()
    }

    fn note_flops(&mut self, node: NodeId, work: &Work) {
        let flops = work.flops();
        if !flops.is_zero() && self.model.enclosing_function(self.model.node_graph(node)).is_none() {
            self.flops_by_node.push((node, flops));
        }
    }

    fn flops(&mut self, node: &NodeRun) -> Work {
        let mut work = Work::default();
        let counted = flops::count(node).and_then(|counts| {
            counts.into_iter().try_for_each(|count| {
                let sizes = count.sizes.iter().map(|&size| node.raw(size));
                let flops = self.sizes.product(Amount::number(count.times), sizes).ok_or(CaveatKind::UnknownWork)?;
                *match count.kind {
                    Kind::Matrix => &mut work.matrix_flops,
                    Kind::Convolution => &mut work.convolution_flops,
                    Kind::Elementwise => &mut work.elementwise_flops,
                } += &flops;
                Ok(())
            })
        });
        counted.unwrap_or_else(|kind| self.caveats.note(kind, node.id()));
        work
    }

    /// The candidates for a graph's peak, or else bounds for them.
    pub fn peaks(&mut self, timeline: &Timeline, owner: Option<NodeId>) -> PeakCandidates {
        timeline.candidates(&mut self.positive).unwrap_or_else(|| {
            self.caveats.note(CaveatKind::ManyPeaks, owner);
            timeline.bounds(&mut self.positive)
        })
    }

    fn run(&mut self, graph: GraphRun, owner: NodeId, module: &str) -> Run {
        let (tally, timeline) = self.graph(graph, Some((owner, module)));
        Run { tally, peaks: self.peaks(&timeline, Some(owner)).into_iter().map(|(peak, _)| peak).collect() }
    }

    /// `None` if the subgraph never runs.
    fn subgraph(&mut self, node: &NodeRun, name: &str, module: &str) -> Option<Run> {
        Some(self.run(node.subgraph(name)?, node.id(), module))
    }

    fn branches(&mut self, node: &NodeRun, module: &str, tally: &mut Tally) -> Vec<Amount> {
        let runs = ["then_branch", "else_branch"].map(|name| self.subgraph(node, name, module));
        if runs.iter().all(Option::is_some) {
            self.caveats.note(CaveatKind::Branch, node.id());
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
    fn repeat(&mut self, node: &NodeRun, module: &str, written: &Amount, tally: &mut Tally) -> Option<Vec<Amount>> {
        let Some(body) = self.subgraph(node, "body", module) else { return Some(Vec::new()) };
        // The trip gets its name only as the body's sizes are spelled, so this comes after them.
        let trips = Trips(node.trips()?);
        // The first version of Scan makes its trips for each entry of a batch.
        let is_batched = node.operator() == "Scan" && node.opset() < 9;
        let batch = if is_batched { node.raw(*node.try_shape(1)?.first()?) } else { Dim::Const(1) };
        self.sizes.product(Amount::default(), [trips.0.count, batch])?;
        tally.combine(body.tally, |before, each| {
            let all = trips.sum(&mut self.sizes, each).and_then(|sum| self.sizes.product(sum, [batch]));
            before.plus(&all.unwrap_or_default())
        });
        self.caveats.note(CaveatKind::LoopPeak, node.id());
        Some(body.peaks.iter().map(|peak| trips.most(&mut self.sizes, peak).plus(written)).collect())
    }

    /// `None` past the budget.
    fn call(&mut self, node: &NodeRun, call: CallId) -> Option<Rc<Run>> {
        if let Some(known) = self.calls.get(&call) {
            return Some(known.clone());
        }
        let (run, is_repeatable) = node.within_call(&call, |body| Rc::new(self.run(body, node.id(), "")))?;
        if is_repeatable {
            self.calls.insert(call, run.clone());
        }
        Some(run)
    }
}
