//! A node's subgraphs.

use rustc_hash::FxHashMap;
use shapecheck_dim::{Cond, Dim, Interval};
use shapecheck_onnx::{Attribute, GraphId, ValueId};

use super::{Node, Outcome};
use crate::engine::log::ClaimKind;
use crate::engine::names::is_placeholder;
use crate::engine::store::{Slot, Ty};
use crate::engine::symbols::{Loss, Site};
use crate::engine::{Context, Engine};
use crate::types::Place;
use crate::types::wire::{self, Spelled};
use crate::{Cause, Code, Type};

/// How deep subgraphs and calls may nest together. It keeps the walk well within a thread's stack.
const MAX_DEPTH: usize = 100;

pub(crate) struct Subgraph<'a> {
    pub engine: &'a Engine,
    pub graph: GraphId,
    /// Where the graph was written, which is with the caller if a function got it as an attribute.
    pub context: &'a Context<'a>,
}

impl Subgraph<'_> {
    pub fn input(&self, position: usize) -> ValueId {
        self.engine.model.graph(self.graph).inputs[position]
    }

    pub fn output(&self, position: usize) -> ValueId {
        self.engine.model.graph(self.graph).outputs[position]
    }

    pub fn result(&self, position: usize) -> Slot {
        match self.engine.slot(self.output(position)) {
            Slot { ty: Ty::Unreachable | Ty::Absent, .. } => Slot::UNKNOWN,
            slot => slot,
        }
    }

    pub fn reads(&self, value: ValueId) -> bool {
        let mut is_read = false;
        self.engine.visit_reads(self.graph, &mut |read| is_read |= read == value);
        is_read
    }

    pub fn results(&self) -> Vec<Slot> {
        (0..self.engine.model.graph(self.graph).outputs.len()).map(|position| self.result(position)).collect()
    }
}

impl<'a> Node<'a> {
    /// The graph in an attribute, which must have so many inputs and outputs.
    pub(crate) fn subgraph(&self, name: &str, inputs: usize, outputs: usize) -> Outcome<Subgraph<'a>> {
        let (engine, model) = (self.engine, &*self.engine.model);
        let found = model.find_attribute(self.id, name).and_then(|attribute| self.context.follow(model, attribute));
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
        Ok(Subgraph { engine, graph, context })
    }

    /// Infers the graph in an attribute, if there is one, that the kernel feeds on its own and any number of times.
    /// Only its declared inputs say what it is fed, so they are believed. If it could only fail on those, it gets
    /// their element types and ranks alone.
    pub(crate) fn infer_fed_subgraph(&self, name: &str) -> Outcome {
        let Some(Attribute::Graph(graph)) = self.given_attribute(name) else { return Ok(()) };
        let (engine, body) = (self.engine, self.engine.model.graph(graph));
        let subgraph = self.subgraph(name, body.inputs.len(), body.outputs.len())?;
        engine.kernel_fed.borrow_mut().insert(graph);
        let infer = |believes: bool| {
            let (trial, mut names) = (engine.enter(), FxHashMap::default());
            for &input in &body.inputs {
                self.feed_as_declared(input, believes.then_some(&mut names));
            }
            engine.run_graph(graph, subgraph.context);
            trial
        };
        let mut trial = infer(true);
        if engine.has_failed(&trial) && !engine.is_over_budget() {
            engine.abandon(trial);
            trial = infer(false);
        }
        engine.guard(engine.close(trial, &mut [], &mut []), Cond::UNKNOWN);
        if body.inputs.iter().any(|&input| engine.model.declared_type(input).is_some()) {
            let reason = format!("the inputs of its {name} are as declared");
            engine.claim(ClaimKind::Proviso, Cond::UNKNOWN, Some(self.id), reason);
        }
        Ok(())
    }

    /// Gives an input of a subgraph its declared element type and rank. With `names`, which holds the unknown of each
    /// name so far, it gets its declared sizes too.
    pub(crate) fn feed_as_declared(&self, input: ValueId, mut names: Option<&mut FxHashMap<String, Dim>>) {
        let (engine, site) = (self.engine, Site::Node(self.id));
        let loss = Loss { site, cause: Cause::Data };
        let declared = engine.model.declared_type(input).and_then(|bytes| wire::decode(bytes).ok());
        let ty = declared.unwrap_or(Type::Unknown).map_sizes(&mut |size, place| match (size, &mut names) {
            (&Spelled::Number(size), Some(_)) => Dim::Const(size),
            (Spelled::Text(name), Some(names)) if place == Place::Single && !is_placeholder(name) => {
                *names.entry(name.clone()).or_insert_with(|| engine.fresh_size(site, loss, Interval::SIZE))
            }
            _ => Dim::Unknown,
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
            self.inherit_loss(subgraph.output(output));
        }
    }
}
