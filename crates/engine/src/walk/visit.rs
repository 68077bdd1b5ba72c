//! Visiting the nodes of a graph in order.

use shapecheck_onnx::{Attribute, GraphId, NodeId, Source, TensorId};
use shapecheck_types::internal::checkpoint;

use super::memo::{Miss, Recalled};
use super::operators::Behaviour;
use super::store::{Constant, Elements, Slot, Ty};
use super::symbols::{Loss, Site};
use super::{Context, Engine, MAX_RANK};
use crate::rule::{Node, Outcome};
use crate::settings::CustomRule;
use crate::{Cause, Code};

impl Engine {
    /// Fills the slots of a graph whose inputs have theirs.
    pub fn run_graph(&self, id: GraphId, context: &Context) {
        let graph = self.model.graph(id);
        self.ran[id.index()].set(true);
        self.log.borrow_mut().trail.push(id);
        self.forget_equals(id);
        self.forget_dependence_on_data(id);
        self.position.visits.set(self.position.visits.get() + graph.nodes.len() + 1);
        self.position.depth.set(self.position.depth.get() + 1);
        for &value in &graph.initializers {
            if let Source::Initializer(tensor) = self.model.value_source(value) {
                self.set_slot(value, self.stored_slot(tensor));
            }
        }
        self.assume_of(&graph.inputs);
        for &node in &graph.nodes {
            self.visit(node, context);
            self.assume_of(self.model.node_outputs(node).iter().flatten());
            if id == self.model.main_graph() {
                self.position.step.update(|done| done + 1);
            }
            if !self.mode.is_finished.get() {
                checkpoint();
            }
        }
        self.position.depth.set(self.position.depth.get() - 1);
    }

    /// Makes the values of a graph, and of those in it, unreachable again.
    pub fn forget(&self, id: GraphId) {
        if !self.ran[id.index()].replace(false) {
            return;
        }
        self.model.values_of(id).for_each(|value| self.set_slot(value, Slot::UNREACHABLE));
        self.model
            .graph(id)
            .nodes
            .iter()
            .flat_map(|&node| self.model.subgraphs(node))
            .for_each(|inner| self.forget(inner));
    }

    /// Says of the values in a node's subgraphs, which may run and are not inferred, that they may be anything.
    pub fn skip_subgraphs(&self, node: NodeId) {
        for graph in self.model.subgraphs(node) {
            self.ran[graph.index()].set(true);
            self.log.borrow_mut().trail.push(graph);
            self.model.values_of(graph).for_each(|value| self.set_slot(value, Slot::UNKNOWN));
            self.model.graph(graph).nodes.iter().for_each(|&inner| self.skip_subgraphs(inner));
        }
    }

    /// The slot of an initializer or of a Constant's tensor.
    pub fn stored_slot(&self, tensor: TensorId) -> Slot {
        let stored = self.model.tensor(tensor);
        if stored.dims.len() > MAX_RANK || stored.dims.iter().any(|&size| size < 0) {
            return Slot::of(Ty::Tensor(stored.elem, None));
        }
        let shape = self.store.borrow_mut().list_of_numbers(stored.dims.iter().copied());
        let content = shape
            .small_count()
            .and_then(|count| self.stored_ints(&stored, count))
            .map_or(Elements::None, Elements::Ints);
        Slot { ty: Ty::Tensor(stored.elem, Some(shape)), content, constant: Some(Constant::Stored(tensor)) }
    }

    /// The tensor of a Constant node that has nothing else. A third of an exported model's nodes can be such.
    #[inline]
    fn plain_constant(&self, node: &Node) -> Option<TensorId> {
        let mut attributes = self.model.node_attributes(node.id);
        let (true, [], [_], Some(only), None) =
            (node.operator.is_constant, node.inputs, node.outputs, attributes.next(), attributes.next())
        else {
            return None;
        };
        let Attribute::Tensor(tensor) = self.model.attribute(only) else { return None };
        (self.model.attribute_key(only) == b"value").then_some(tensor)
    }

    #[inline]
    fn visit(&self, id: NodeId, context: &Context) {
        let node = Node::new(self, id, self.operator(id, context), context);
        if node.operator.has_news.get() {
            node.tell_news();
        }
        let is_routine = matches!(node.operator.behaviour, Behaviour::BuiltIn(_)) && !self.settings.trust_declared;
        if let Some(tensor) = self.plain_constant(&node).filter(|_| is_routine) {
            return node.set_slot(0, self.stored_slot(tensor));
        }
        match if is_routine && context.function().is_none() { self.recall(id) } else { Recalled::Unfit } {
            Recalled::Hit if node.operator.has_kernel => self.derive_constants(&node),
            Recalled::Hit => {}
            Recalled::Miss(miss) => self.infer(&node, Some(miss)),
            Recalled::Unfit => self.infer(&node, None),
        }
    }

    #[inline(never)]
    fn infer(&self, node: &Node, miss: Option<Miss>) {
        let first_symbol = self.solver().next_symbol();
        let failure = match &node.operator.signature {
            Some(signature) => match node.check_form(signature).and_then(|()| node.check_types(signature)) {
                Ok(()) => node.apply().err(),
                // The sizes do not depend on the element types, so they can still be had.
                Err(stop) if stop.code() == Some(Code::TypeMismatch) => {
                    _ = node.apply();
                    Some(stop)
                }
                Err(stop) => {
                    node.clear_outputs();
                    Some(stop)
                }
            },
            None => {
                node.clear_outputs();
                node.apply().err()
            }
        };
        self.mode.thawed.take().and_then(|cond| node.repair(cond));
        if let Some(miss) = miss {
            self.remember(node.id, miss, failure.is_none());
        }
        let failure = failure.and_then(|stop| stop.into_failure());
        if failure.is_none() && self.solver().next_symbol() != first_symbol {
            self.share_unknowns(node);
        }
        match failure {
            Some(failure) => {
                self.report(node.diagnose(*failure));
                node.blame(Cause::Error);
            }
            None if node.operator.has_kernel => self.derive_constants(node),
            None => {}
        }
        let lacks_rule = matches!(node.operator.behaviour, Behaviour::Missing);
        for &output in node.outputs.iter().flatten() {
            if lacks_rule || self.slot(output).is_shapeless() {
                self.record_loss(output, node.loss());
            }
            if lacks_rule || self.settings.trust_declared {
                self.believe(node, output, lacks_rule);
            }
        }
    }
}

impl Node<'_> {
    /// Runs the rule alone, on a node that has been inferred before. Its failure is of no interest.
    pub(super) fn rehearse_rule(&self) {
        let signature = self.operator.signature.as_ref();
        if signature.is_none_or(|it| self.check_form(it).and_then(|()| self.check_types(it)).is_ok()) {
            _ = self.apply();
        }
    }

    fn clear_outputs(&self) {
        self.outputs.iter().flatten().for_each(|&output| self.engine.set_slot(output, Slot::UNKNOWN));
    }

    #[inline]
    fn apply(&self) -> Outcome {
        match &self.operator.behaviour {
            Behaviour::BuiltIn(_) if self.engine.mode.removed.get() == Some(self.id) => {
                self.set_shape_like(0, 0);
                Ok(())
            }
            Behaviour::BuiltIn(rule) => rule(self),
            Behaviour::Custom(CustomRule::Written(rule)) => {
                let outcome = rule(self);
                self.infer_fed_subgraphs().and(outcome)
            }
            Behaviour::Custom(CustomRule::Body(operator)) => {
                self.infer_fed_subgraphs()?;
                let function = self.engine.function_named(operator).ok_or_else(|| self.give_up(Cause::NoRule))?;
                self.engine.call(self, function)
            }
            Behaviour::Function(function) => self.engine.call(self, *function),
            Behaviour::Missing => {
                self.blamed.set(Some(Loss { site: Site::Node(self.id), cause: Cause::NoRule }));
                self.infer_fed_subgraphs()
            }
        }
    }

    /// The subgraphs that a rule has not asked for may still run, so their values are not unreachable.
    fn infer_fed_subgraphs(&self) -> Outcome {
        let (model, taken) = (&self.engine.model, self.taken_subgraphs.take());
        let is_left = |&id: &_| matches!(model.attribute(id), Attribute::Graph(graph) if !taken.contains(&graph));
        let mut left = model.node_attributes(self.id).filter(is_left);
        left.try_for_each(|attribute| self.infer_fed_subgraph(model.attribute_name(attribute)))
    }
}
