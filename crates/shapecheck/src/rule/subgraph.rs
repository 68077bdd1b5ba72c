//! A node's subgraphs.

use shapecheck_dim::{Cond, Dim};
use shapecheck_onnx::{Attribute, GraphId, ValueId};

use super::{Node, Outcome};
use crate::engine::store::{Slot, Ty};
use crate::engine::symbols::{Loss, Site};
use crate::engine::{Context, Engine};
use crate::types::wire;
use crate::{Cause, Code};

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
    /// Its inputs have their declared element types and ranks, and sizes that may differ each time.
    pub(crate) fn infer_fed_subgraph(&self, name: &str) -> Outcome {
        let Some(Attribute::Graph(graph)) = self.given_attribute(name) else { return Ok(()) };
        let (engine, body) = (self.engine, self.engine.model.graph(graph));
        let subgraph = self.subgraph(name, body.inputs.len(), body.outputs.len())?;
        let (trial, site) = (engine.enter(), Site::Node(self.id));
        for &input in &body.inputs {
            let declared = engine.model.declared_type(input).and_then(|bytes| wire::decode(bytes).ok());
            let ty = declared.map_or(Ty::Unknown, |declared| {
                let sizeless = declared.map_sizes(&mut |_, _| Dim::Unknown);
                engine.intern(&engine.name_sizes(&sizeless, site, &|| Loss { site, cause: Cause::Data }))
            });
            engine.set_slot(input, Slot::of(ty));
        }
        engine.run_graph(graph, subgraph.context);
        engine.guard(engine.close(trial, &mut [], &mut []), Cond::UNKNOWN);
        Ok(())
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
