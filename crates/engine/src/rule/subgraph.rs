//! A node's subgraphs.

use rustc_hash::FxHashMap;
use shapecheck_dim::{self as raw, Interval};
use shapecheck_onnx::{Attribute, GraphId, ValueId};
use shapecheck_types::internal::*;

use super::runtime::numbers_only;
use super::{Cond, Dim, Node, Outcome, Type, Value};
use crate::walk::hazard::HazardKind;
use crate::walk::log::ClaimKind;
use crate::walk::names::is_placeholder;
use crate::walk::store::{Elements, Slot, Ty};
use crate::walk::symbols::{Loss, Site};
use crate::walk::{Context, Engine, MAX_RANK};
use crate::{Cause, Code, ElemType};

/// How deep subgraphs and calls may nest together. It keeps the walk well within a thread's stack.
const MAX_DEPTH: usize = 100;

/// The graph in one of a node's attributes. [`Node::subgraph`] gives it. Its inputs and outputs are numbered from 0, and
/// one that it lacks is of unknown type when read and ignored when fed.
#[derive(Clone, Copy)]
pub struct Subgraph<'a> {
    pub(crate) engine: &'a Engine,
    /// The attribute's name.
    pub(crate) name: &'a str,
    pub(crate) graph: GraphId,
    /// Where the graph was written, which is with the caller if a function got it as an attribute.
    pub(crate) context: &'a Context<'a>,
    /// How many of its inputs the node feeds. Any others are initializers.
    fed: usize,
}

impl std::fmt::Debug for Subgraph<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Subgraph").field(&self.name).finish()
    }
}

impl<'a> Subgraph<'a> {
    /// What an input has been fed.
    pub fn input(&self, input: usize) -> Value<'a> {
        Value::new(self.fed_inputs().nth(input).map_or(Slot::UNKNOWN, |value| self.engine.slot(value)), self.engine)
    }

    /// What the graph returned when it was last inferred.
    pub fn result(&self, output: usize) -> Value<'a> {
        Value::new(if output < self.output_count() { self.result_slot(output) } else { Slot::UNKNOWN }, self.engine)
    }

    /// The type that it declares for an input, with [`Dim::UNKNOWN`] for each size that is no number.
    pub fn declared_input(&self, input: usize) -> Option<Type<'a>> {
        Some(numbers_only(&wire::declared(self.engine.model.declared_type(self.fed_inputs().nth(input)?))?))
    }

    /// The same for an output.
    pub fn declared_result(&self, output: usize) -> Option<Type<'a>> {
        let declared =
            (output < self.output_count()).then(|| self.engine.model.declared_output_type(self.graph, output));
        Some(numbers_only(&wire::declared(declared?)?))
    }

    pub(crate) fn fed_inputs(&self) -> impl ExactSizeIterator<Item = ValueId> + use<'a> {
        self.engine.model.graph(self.graph).inputs[..self.fed].iter().copied()
    }

    pub(crate) fn output_count(&self) -> usize {
        self.engine.model.graph(self.graph).outputs.len()
    }

    pub(crate) fn input_id(&self, position: usize) -> ValueId {
        self.engine.model.graph(self.graph).inputs[position]
    }

    pub(crate) fn output_id(&self, position: usize) -> ValueId {
        self.engine.model.graph(self.graph).outputs[position]
    }

    pub(crate) fn result_slot(&self, position: usize) -> Slot {
        match self.engine.slot(self.output_id(position)) {
            Slot { ty: Ty::Unreachable | Ty::Absent, .. } => Slot::UNKNOWN,
            slot => slot,
        }
    }

    pub(crate) fn result_slots(&self) -> Vec<Slot> {
        (0..self.output_count()).map(|position| self.result_slot(position)).collect()
    }

    pub(crate) fn reads_input(&self, position: usize) -> bool {
        let (value, mut is_read) = (self.input_id(position), false);
        self.engine.model.visit_reads(self.graph, &mut |read| is_read |= read == value);
        is_read
    }
}

/// # Subgraphs
///
/// A rule asks for a [`subgraph`](Self::subgraph), feeds its inputs, and has it inferred by [`run`](Self::run),
/// [`branch`](Self::branch) or [`repeat`](Self::repeat). A subgraph that a custom rule does not ask for is inferred by
/// [`infer_fed_subgraph`](Self::infer_fed_subgraph).
impl<'a> Node<'a> {
    /// The graph in an attribute, which must have so many inputs and outputs.
    pub fn subgraph(&self, name: &str, inputs: usize, outputs: usize) -> Outcome<Subgraph<'a>> {
        let (engine, model) = (self.engine, &*self.engine.model);
        let attribute = model.find_attribute(self.id, name);
        let found = attribute.and_then(|attribute| self.context.follow(model, attribute));
        let Some((Attribute::Graph(graph), context)) =
            found.map(|(holder, context)| (model.attribute(holder), context))
        else {
            return Err(self.fail(Code::BadAttribute, format_args!("needs a graph in the attribute {name}")));
        };
        let body = model.graph(graph);
        // Old models list a subgraph's initializers as its last inputs.
        let defaulted =
            |&&value: &&ValueId| matches!(model.value_source(value), shapecheck_onnx::Source::DefaultedInput(_));
        let spare = body.inputs.iter().skip(inputs).filter(defaulted).count();
        for (what, count, expected) in
            [("inputs", body.inputs.len() - spare, inputs), ("outputs", body.outputs.len(), outputs)]
        {
            if count != expected {
                return Err(self.fail(
                    Code::BadArity,
                    format_args!("needs its {name} to have {expected} {what}, but it has {count}"),
                ));
            }
        }
        for &value in &body.inputs[inputs..] {
            if let shapecheck_onnx::Source::DefaultedInput(tensor) = model.value_source(value) {
                engine.set_slot(value, engine.stored_slot(tensor));
            }
        }
        self.check_depth().inspect_err(|_| engine.skip_subgraphs(self.id))?;
        let mut taken = self.taken_subgraphs.take();
        taken.push(graph);
        self.taken_subgraphs.set(taken);
        Ok(Subgraph { engine, name: attribute.map_or("", |it| model.attribute_name(it)), graph, context, fed: inputs })
    }

    /// Gives an input of a subgraph a value, elements and all.
    pub fn feed(&self, body: &Subgraph<'a>, input: usize, value: Value<'a>) {
        body.fed_inputs().nth(input).into_iter().for_each(|input| self.engine.set_slot(input, value.present_slot()));
    }

    /// Gives it a type, with unknowns of its own.
    pub fn feed_type(&self, body: &Subgraph<'a>, input: usize, ty: &Type<'a>) {
        let value = self.value_of_type(ty);
        self.feed(body, input, value);
        if let Some(input) = body.fed_inputs().nth(input).filter(|_| value.present_slot().is_shapeless()) {
            self.engine.record_loss(input, self.loss());
        }
    }

    /// Gives it a tensor of one integer or bool, whose rank may differ from one run of the subgraph to the next.
    pub fn feed_number(&self, body: &Subgraph<'a>, input: usize, elem: ElemType, rank: Option<usize>, number: Dim<'a>) {
        let Some(input) = body.fed_inputs().nth(input) else { return };
        let (rank, mut store) = (rank.filter(|&rank| rank <= MAX_RANK), self.engine.store.borrow_mut());
        let ty = Ty::Tensor(Some(elem), rank.map(|rank| store.list(&vec![raw::Dim::Const(1); rank])));
        let is_listed = rank.is_some() && number.is_known();
        let content = if is_listed { Elements::Ints(store.list(&[number.raw])) } else { Elements::None };
        self.engine.set_slot(input, Slot { ty, content, constant: None });
        if rank.is_none() {
            self.engine.record_loss(input, Loss { site: Site::Node(self.id), cause: Cause::Join });
        }
    }

    /// Gives it the type that the subgraph declares, with unknowns for the sizes that are no numbers.
    pub fn feed_as_declared(&self, body: &Subgraph<'a>, input: usize) {
        body.fed_inputs().nth(input).into_iter().for_each(|it| self.feed_declared(it, Some(&mut FxHashMap::default())));
    }

    /// Infers a subgraph that runs whenever the node does, so that what it requires, the node requires.
    pub fn run(&self, body: &Subgraph<'a>) {
        self.engine.run_graph(body.graph, body.context);
    }

    /// Infers a choice between two subgraphs, and makes their results the node's outputs. If the condition is not
    /// decided, each branch is inferred under its own truth of it, and an output gets what the two agree on.
    pub fn branch(&self, cond: Cond<'a>, then: &Subgraph<'a>, otherwise: &Subgraph<'a>) -> Outcome {
        if then.output_count() != otherwise.output_count() {
            return Err(self.fail(Code::BadArity, "needs as many outputs from both branches"));
        }
        crate::walk::branch::branch(self, cond, [*then, *otherwise])
    }

    /// Says that the unknowns which the rule makes from now on are unknown for the reason that took the rank of a
    /// subgraph's result, if something did.
    pub fn blame_result(&self, body: &Subgraph<'a>, output: usize) {
        if output < body.output_count() {
            self.inherit_loss(body.output_id(output));
        }
    }

    /// Notes a [hazard](super::Hazard) of a body that may make no trip, after which a runtime gives the node's results
    /// the sizes that it inferred for the body's at load.
    pub fn keep_rows_unseen(&self, body: &Subgraph<'a>) {
        self.log_hazard(HazardKind::EmptyRows(body.graph));
    }

    /// Infers the graph in an attribute, if there is one, that the kernel feeds on its own and any number of times.
    /// Only its declared inputs say what it is fed, so they are believed. If it could only fail on those, it gets
    /// their element types and ranks alone.
    pub fn infer_fed_subgraph(&self, name: &str) -> Outcome {
        let Some(Attribute::Graph(graph)) = self.given_attribute(name) else { return Ok(()) };
        let (engine, body) = (self.engine, self.engine.model.graph(graph));
        let subgraph = self.subgraph(name, body.inputs.len(), body.outputs.len())?;
        engine.remarks.borrow_mut().kernel_fed.insert(graph);
        let infer = |believes: bool| {
            let (trial, mut names) = (engine.enter(), FxHashMap::default());
            for &input in &body.inputs {
                self.feed_declared(input, believes.then_some(&mut names));
            }
            engine.run_graph(graph, subgraph.context);
            trial
        };
        let mut trial = infer(true);
        if engine.has_failed(&trial) && !engine.is_over_budget() {
            engine.abandon(trial);
            trial = infer(false);
        }
        engine.guard(engine.close(trial, &mut [], &mut []), raw::Cond::UNKNOWN);
        if body.inputs.iter().any(|&input| engine.model.declared_type(input).is_some()) {
            let reason = format!("the inputs of its {name} are as declared");
            engine.claim(ClaimKind::Proviso, raw::Cond::UNKNOWN, Some(self.id), reason);
        }
        Ok(())
    }

    /// Gives an input of a subgraph its declared element type and rank. With `names`, which holds the unknown of each
    /// name so far, it gets its declared sizes too.
    fn feed_declared(&self, input: ValueId, mut names: Option<&mut FxHashMap<String, raw::Dim>>) {
        let (engine, site) = (self.engine, Site::Node(self.id));
        let loss = Loss { site, cause: Cause::Data };
        let declared = wire::declared(engine.model.declared_type(input));
        let ty = declared.unwrap_or(crate::Type::Unknown).map_places(|size, place| match (size, &mut names) {
            (&Spelled::Number(size), Some(_)) => raw::Dim::Const(size),
            (Spelled::Text(name), Some(names)) if place == Place::Single && !is_placeholder(name) => {
                *names.entry(name.clone()).or_insert_with(|| engine.fresh_size(site, loss, Interval::SIZE))
            }
            _ => raw::Dim::Unknown,
        });
        engine.set_slot(input, Slot::of(engine.intern(&engine.name_sizes(&ty, site, &|| loss))));
    }

    pub(crate) fn check_depth(&self) -> Outcome {
        if self.engine.depth() < MAX_DEPTH { Ok(()) } else { Err(self.give_up(Cause::Budget)) }
    }

    /// Makes a subgraph's results the node's outputs.
    pub(crate) fn take_results(&self, subgraph: &Subgraph, results: &[Slot]) {
        for (output, &slot) in results.iter().enumerate() {
            self.set_slot(output, slot);
            self.inherit_loss(subgraph.output_id(output));
        }
    }
}
