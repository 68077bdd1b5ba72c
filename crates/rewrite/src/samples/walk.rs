//! The walk that gives each value its spread.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::{Dim, Symbol};
use shapecheck_onnx::{GraphId, NodeId, ValueId};
use shapecheck_types::internal::*;

use super::spread::{Doubt, Finding, Place, Rows, Spread};
use super::{OutputSamples, SampleCheck, SampleVerdict};
use crate::tracks::broadcast_operands;
use crate::view::{Node, ONE, Value, View};

pub(super) struct Walk<'v> {
    pub view: &'v View<'v>,
    pub batch: Dim,
    /// A value that is not listed is shared.
    spreads: FxHashMap<ValueId, Spread>,
    /// The symbols that depend neither on the size of the batch nor on what it holds.
    steady: FxHashSet<Symbol>,
    /// The place of each node in the walk, by which the first finding is told.
    order: FxHashMap<NodeId, usize>,
}

/// The spread of each output of a node, or one for all of them.
pub(super) type Results = Result<Vec<Spread>, Spread>;

impl<'v> Walk<'v> {
    pub fn check(view: &'v View<'v>, size: &str) -> SampleCheck {
        let (facts, main) = (view.scene.facts, view.model.main_graph());
        let batch = facts.inputs().size(size).map(|it| view.questions.resolve(it));
        let Some(batch) = batch.filter(|&it| view.questions.as_symbol(it).is_some()) else {
            let formula = batch.map(|it| view.questions.formula(it)).unwrap_or(shapecheck_types::Formula::UNKNOWN);
            return SampleCheck::unknown(
                size,
                &match formula.constant() {
                    Some(number) => format!("the model runs only where {size} == {number}; `relax` may free it"),
                    None => format!("the model ties {size} to other sizes, or does not run at each value of it"),
                },
            );
        };
        let order = view.scene.nodes.iter().copied().zip(0..).collect();
        let mut walk = Self { view, batch, spreads: FxHashMap::default(), steady: FxHashSet::default(), order };
        if let Err(reason) = walk.enter_inputs(size) {
            return SampleCheck::unknown(size, &reason);
        }
        walk.run(main);
        let outputs = view.model.graph(main).outputs.iter().map(|&it| view.value(it));
        let spreads: Vec<Spread> = outputs.clone().map(|output| walk.returned(output)).collect();
        if let Some(finding) = walk.first_finding(spreads.iter()) {
            let is_sure = matches!(finding.doubt, Doubt::None | Doubt::Joined | Doubt::Shuffles);
            return SampleCheck {
                verdict: if is_sure { SampleVerdict::Mixed } else { SampleVerdict::Unknown },
                node: Some(view.model.locate(finding.node)),
                ..SampleCheck::unknown(size, &finding.reason)
            };
        }
        let located = outputs.zip(&spreads).map(|(output, spread)| {
            let place = spread.rows().map(|rows| rows.place);
            let runs = view.questions.formula(place.map_or(ONE, |it| it.outer));
            OutputSamples { name: output.name().into(), axis: place.map(|it| it.axis), runs }
        });
        SampleCheck { verdict: SampleVerdict::Apart, outputs: located.collect(), ..SampleCheck::unknown(size, "") }
    }

    fn enter_inputs(&mut self, size: &str) -> Result<(), String> {
        let (view, facts) = (self.view, self.view.scene.facts);
        let sizes = |input| facts.dims(input).sizes().into_iter();
        let all: Vec<Dim> = facts.inputs().types.iter().flat_map(|it| sizes(it.0)).collect();
        self.note_steady(&all);
        for input in facts.inputs().types.iter().map(|it| view.value(it.0)) {
            if input.axes().is_some_and(|shape| shape.iter().all(|&it| self.is_steady(it))) {
                continue;
            }
            let axis = input.axes().and_then(|shape| shape.iter().position(|&it| it == self.batch));
            let rows = axis.map(|axis| Rows::at(axis, ONE)).filter(|rows| self.fits(input, rows.place));
            let unclear = || format!("no single axis of the input {} is {size}", input.name());
            match rows {
                Some(rows) => _ = self.spreads.insert(input.id, Spread::Rows(rows)),
                // A sequence or a tensor of any rank, in which the model does not say that the batch is.
                None if sizes(input.id).all(|it| !it.is_known() || self.is_steady(it)) => {}
                None => return Err(unclear()),
            }
        }
        Ok(())
    }

    pub fn spread(&self, value: Value) -> &Spread {
        self.spreads.get(&value.id).unwrap_or(&Spread::Shared)
    }

    /// That of an input, which is shared if it is absent.
    pub fn operand(&self, node: Node, position: usize) -> &Spread {
        node.input(position).map_or(&Spread::Shared, |input| self.spread(input))
    }

    pub fn set(&mut self, value: Value, spread: Spread) {
        self.spreads.insert(value.id, spread);
    }

    /// The spread of a value that a graph returns, where each sample must be told from the others.
    pub fn returned(&self, value: Value) -> Spread {
        match (self.spread(value), value.producer()) {
            (Spread::Scattered(scattered), _) => scattered.finding(Doubt::Full),
            (Spread::Sized, Some(node)) => Spread::unknown(node, "gives the size of the batch as a result"),
            (Spread::Rows(Rows { count: Some(_), .. }), Some(node)) => {
                Spread::unknown(node, "gives each sample its place in the batch as a result")
            }
            (spread, _) => spread.clone(),
        }
    }

    pub fn first_finding<'s>(&self, spreads: impl Iterator<Item = &'s Spread>) -> Option<Rc<Finding>> {
        let findings = spreads.filter_map(|spread| if let Spread::Lost(it) = spread { Some(it) } else { None });
        findings.min_by_key(|it| (self.order.get(&it.node), it.doubt != Doubt::None)).cloned()
    }

    pub fn is_steady(&self, size: Dim) -> bool {
        size.constant().is_some()
            || size.is_known() && self.view.questions.symbols(size).iter().all(|symbol| self.steady.contains(symbol))
    }

    /// Whether a size depends on the size of the batch at most, and not on what that holds.
    fn is_of_batch_alone(&self, size: Dim) -> bool {
        let (questions, batch) = (self.view.questions, self.view.questions.as_symbol(self.batch));
        size.is_known() && questions.symbols(size).iter().all(|it| Some(*it) == batch || self.steady.contains(it))
    }

    fn grows_with_batch(&self, shape: &[Dim]) -> bool {
        shape.iter().all(|&size| self.is_of_batch_alone(size)) && !shape.iter().all(|&size| self.is_steady(size))
    }

    /// Notes that these sizes do not depend on the batch. One that names it still does.
    pub fn note_steady(&mut self, sizes: &[Dim]) {
        let batch = self.view.questions.as_symbol(self.batch);
        for &size in sizes.iter().filter(|it| it.constant().is_none() && it.is_known()) {
            self.steady.extend(self.view.questions.symbols(size).into_iter().filter(|&it| Some(it) != batch));
        }
    }

    /// The size of one sample's part of an axis, if that is steady.
    pub fn share_of(&self, size: Dim) -> Option<Dim> {
        self.view.quotient(size, self.batch).filter(|&share| self.is_steady(share))
    }

    /// Whether a value's shape is that of samples in this place, and depends on the batch nowhere else.
    pub fn fits(&self, value: Value, Place { axis, outer }: Place) -> bool {
        let Some(shape) = value.axes().filter(|shape| axis < shape.len()) else { return false };
        let others = shape.iter().enumerate().filter(|it| it.0 != axis);
        others.into_iter().all(|it| self.is_steady(*it.1))
            && self.is_steady(outer)
            && self.share_of(shape[axis]).is_some_and(|share| self.view.quotient(share, outer).is_some())
    }

    pub fn run(&mut self, graph: GraphId) {
        let view = self.view;
        for node in view.model.graph(graph).nodes.iter().map(|&it| view.node(it)) {
            checkpoint();
            let results = self.results(node);
            // Where no operand comes from the size of the batch, the new sizes of a proved result cannot either.
            let makes_steady_sizes = !node.inputs().any(|it| matches!(self.spread(it), Spread::Sized));
            for (position, output) in node.used_outputs() {
                let spread = match &results {
                    Ok(spreads) => spreads.get(position).cloned(),
                    Err(spread) => Some(spread.clone()),
                };
                let spread = spread.unwrap_or_else(|| Spread::unknown(node, "has an output that no rule covers"));
                let checked = self.checked(node, output, spread, makes_steady_sizes);
                self.set(output, checked);
            }
        }
    }

    /// Holds what a rule says of a result against its shape and its elements.
    fn checked(&mut self, node: Node, output: Value, spread: Spread, makes_steady_sizes: bool) -> Spread {
        let (facts, questions) = (self.view.scene.facts, self.view.questions);
        let (sizes, elements) = (facts.dims(output.id).sizes(), questions.followed_elements(output.id));
        match &spread {
            Spread::Shared => self.note_steady(&[&sizes, elements.as_deref().unwrap_or_default()].concat()),
            Spread::Rows(rows) if makes_steady_sizes => {
                let others = sizes.iter().enumerate().filter(|it| it.0 != rows.place.axis).map(|it| *it.1);
                self.note_steady(&others.collect::<Vec<_>>());
            }
            _ => {}
        }
        // One axis of a Shape may be shared though another is not.
        let is_settled = elements.is_some_and(|all| all.iter().all(|&it| self.is_steady(it)));
        match spread {
            _ if is_settled && !self.view.scene.may_wrap(output.id) => Spread::Shared,
            Spread::Rows(rows) if !self.fits(output, rows.place) => {
                Spread::unknown(node, "gives a shape that is not known to hold one part for each sample")
            }
            // A target that is fed or shared cannot be known to grow with the batch.
            Spread::Scattered(_) if !output.axes().is_some_and(|shape| self.grows_with_batch(shape)) => {
                Spread::unknown(node, "gives a shape that is not known to grow with the batch")
            }
            Spread::Sized if output.axes().is_none_or(|shape| !shape.iter().all(|&it| self.is_steady(it))) => {
                Spread::unknown(node, "makes a tensor from the size of the batch, in which no sample has a part")
            }
            spread => spread,
        }
    }

    fn results(&mut self, node: Node<'v>) -> Results {
        let mut read = Vec::new();
        self.view.model.visit_node_reads(node.id, &mut |value| read.push(self.spread(self.view.value(value)).clone()));
        // Only the type of CastLike's second input matters.
        read.truncate(if node.name() == "CastLike" { 1 } else { usize::MAX });
        if read.iter().all(Spread::is_shared) {
            return Err(Spread::Shared);
        } else if node.is(&["Shape", "Size"]) {
            return Err(self.measured(node));
        } else if self.view.model.subgraphs(node.id).next().is_some() {
            return self.control(node);
        } else if let Some(finding) = self.first_finding(read.iter()) {
            return Err(passed_on(node, finding, &read));
        } else if read.iter().any(|it| matches!(it, Spread::Scattered(_))) {
            return Err(self.of_scattered(node));
        }
        let special = self.reshaped(node).or_else(|| self.grown(node)).or_else(|| self.counted(node));
        special.map_or_else(|| self.along_lanes(node), Err)
    }

    /// A shape that is a formula of the input sizes says nothing of what the batch holds.
    fn measured(&self, node: Node) -> Spread {
        let shape = node.input(0).and_then(Value::axes);
        let is_known = shape.is_some_and(|shape| shape.iter().all(|&size| self.is_of_batch_alone(size)));
        match self.operand(node, 0) {
            Spread::Sized => Spread::Shared,
            lost @ Spread::Lost(_) if !is_known => lost.clone(),
            _ => Spread::Sized,
        }
    }
}

/// What becomes of a finding in a node that reads the value.
fn passed_on(node: Node, finding: Rc<Finding>, read: &[Spread]) -> Spread {
    let meets_the_rest = read.iter().any(|it| it.rows().is_some_and(|rows| !rows.is_even))
        && (broadcast_operands(node).is_some() && node.name() != "Where" || node.name() == "MatMul");
    let doubt = match finding.doubt {
        Doubt::None if node.name() == "Concat" && read.iter().any(|it| !matches!(it, Spread::Lost(_))) => Doubt::Joined,
        Doubt::Joined if node.is(&["Einsum", "Gather", "GatherElements", "GatherND", "Slice", "Split"]) => Doubt::Full,
        Doubt::Picks if meets_the_rest => Doubt::None,
        Doubt::Picks if node.is(&["Concat", "Gather", "Pad", "Scatter", "ScatterElements", "ScatterND"]) => Doubt::Full,
        Doubt::Shuffles if node.name() == "Transpose" => Doubt::Full,
        Doubt::Shuffles if meets_the_rest => Doubt::None,
        _ => return Spread::Lost(finding),
    };
    Spread::Lost(Rc::new(Finding { doubt, ..Finding::clone(&finding) }))
}
