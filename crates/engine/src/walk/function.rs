//! Calls of the model's own functions: the body is inferred for each distinct call, and never inlined.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::{Dim, Interval, Symbol};
use shapecheck_onnx::{self as onnx, Attribute, AttributeId, FunctionId, GraphId, Model, NodeId, ValueId};
use shapecheck_types::internal::*;

use super::Engine;
use super::scope::Locals;
use super::store::{Elements, Slot, Ty};
use super::symbols::Loss;
use crate::rule::{Node, Outcome};
use crate::settings::is_rule_body;
use crate::{Cause, Code, Diagnostic, Severity};

/// The chain of calls that led to a node, through which its attribute references are followed.
pub(crate) struct Context<'a>(Option<Frame<'a>>);

struct Frame<'a> {
    function: FunctionId,
    call: NodeId,
    caller: &'a Context<'a>,
}

impl<'a> Context<'a> {
    pub const MAIN: Self = Self(None);

    fn of_call(node: &Node<'a>, function: FunctionId) -> Self {
        Self(Some(Frame { function, call: node.id, caller: node.context }))
    }

    pub fn function(&self) -> Option<FunctionId> {
        self.0.as_ref().map(|frame| frame.function)
    }

    /// The calling nodes, innermost first.
    pub fn callers(&self) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.0.as_ref(), |frame| frame.caller.0.as_ref()).map(|frame| frame.call)
    }

    /// The attribute that holds this one's value, and the context in which it was written.
    #[inline]
    pub fn follow(&self, model: &Model, attribute: AttributeId) -> Option<(AttributeId, &Self)> {
        match model.attribute(attribute) {
            Attribute::Reference(name) => self.argument(model, name),
            _ => Some((attribute, self)),
        }
    }

    fn argument(&self, model: &Model, name: &str) -> Option<(AttributeId, &Self)> {
        let Frame { function, call, caller } = self.0.as_ref()?;
        let given = model.find_attribute(*call, name).and_then(|attribute| caller.follow(model, attribute));
        let mut defaults = model.functions()[function.index()].defaults.iter();
        given.or_else(|| Some((*defaults.find(|&&default| model.attribute_name(default) == name)?, self)))
    }
}

/// All that a call's results depend on, beside the facts of its scope.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct CallKey {
    function: FunctionId,
    attributes: Vec<(AttributeId, AttributeId)>,
    inputs: Vec<Slot>,
}

#[derive(Clone)]
struct Returned {
    results: Vec<(Slot, Option<Loss>)>,
    /// The unknowns of the call that was inferred. Another call has others.
    locals: std::ops::Range<Symbol>,
    /// The bounds of those in the results, as the call left them. What later nodes require of one call's results
    /// says nothing of the next call's.
    bounds: FxHashMap<Symbol, Interval>,
}

#[derive(Default)]
pub(super) struct Calls {
    by_name: FxHashMap<(String, String, String), FunctionId>,
    recursive: FxHashSet<FunctionId>,
    /// The domains that were reported as not imported.
    pub unimported: FxHashSet<String>,
    memo: FxHashMap<(u32, CallKey), Returned>,
    /// What holds of each value of a function in all calls so far.
    common: FxHashMap<ValueId, Slot>,
    /// Whether some call was not inferred, so that nothing is known to hold for all of them.
    skipped: bool,
}

impl Calls {
    pub fn start_again(&mut self) {
        self.memo.clear();
        self.common.clear();
    }
}

impl Engine {
    pub fn function_named(&self, operator: &onnx::Operator) -> Option<FunctionId> {
        let calls = self.functions.borrow();
        let key = || (operator.domain.clone(), operator.name.clone(), operator.overload.clone());
        if calls.by_name.is_empty() { None } else { calls.by_name.get(&key()).copied() }
    }

    /// Indexes the functions, and reports each group of them that call each other.
    pub(super) fn find_recursion(&self) {
        let functions = self.model.functions();
        if functions.is_empty() {
            return;
        }
        let name =
            |function: &onnx::Function| (function.domain.clone(), function.name.clone(), function.overload.clone());
        self.functions.borrow_mut().by_name =
            functions.iter().map(name).zip((0..).map(FunctionId::from_index)).collect();
        let callees: Vec<_> = self.model.operators().iter().map(|operator| self.function_named(operator)).collect();
        let mut calls = DiGraph::<(), ()>::new();
        functions.iter().for_each(|_| _ = calls.add_node(()));
        for graph in self.model.graphs() {
            let Some(caller) = self.model.enclosing_function(graph) else { continue };
            for callee in
                self.model.graph(graph).nodes.iter().filter_map(|&node| callees[self.model.node_operator(node).index()])
            {
                calls.add_edge(NodeIndex::new(caller.index()), NodeIndex::new(callee.index()), ());
            }
        }
        for mut group in
            kosaraju_scc(&calls).into_iter().filter(|group| group.len() > 1 || calls.contains_edge(group[0], group[0]))
        {
            group.sort();
            let group = group.iter().map(|function| FunctionId::from_index(function.index()));
            let names: Vec<_> = group.clone().map(|function| self.model.function_label(function)).collect();
            let message = match &names[..] {
                [only] => format!("the function {only} is recursive: it calls itself"),
                _ => format!("the functions {} are recursive: they call each other in a cycle", names.join(", ")),
            };
            self.report_once(Diagnostic::new(Severity::Error, Code::Recursion, message));
            self.functions.borrow_mut().recursive.extend(group);
        }
    }

    pub fn call(&self, node: &Node, function: FunctionId) -> Outcome {
        let body = self.model.graph(self.model.functions()[function.index()].body);
        for (what, count, most) in
            [("inputs", node.input_count(), body.inputs.len()), ("outputs", node.output_count(), body.outputs.len())]
        {
            if count > most {
                return Err(node
                    .fail(Code::BadArity, format_args!("is a function with {most} {what}, but the node has {count}")));
            }
        }
        if node.output_count() < body.outputs.len() && !is_rule_body(&self.model.functions()[function.index()]) {
            let (name, count) = (node.operator(), node.output_count());
            let message = format!("{name} is a function with {} outputs, but the node has {count}", body.outputs.len());
            self.report(Diagnostic::unloadable(Code::BadArity, message).at(self.model.locate(node.id)));
        }
        if self.functions.borrow().recursive.contains(&function) {
            node.blame(Cause::Error);
            return Ok(());
        }
        let key = (self.position.scope.get(), self.call_key(node, function));
        let remembered = self.functions.borrow().memo.get(&key).cloned();
        let results = match remembered {
            Some(returned) => self.renew(returned),
            None => {
                let returned = self.infer_call(node, &key.1)?;
                if !self.passes_graph(&key.1) {
                    self.functions.borrow_mut().memo.insert(key, returned.clone());
                }
                returned.results
            }
        };
        for (output, (slot, loss)) in results.into_iter().enumerate() {
            node.set_slot(output, slot);
            node.blamed.set(node.blamed.get().or(loss));
        }
        Ok(())
    }

    pub fn call_key(&self, node: &Node, function: FunctionId) -> CallKey {
        let body = self.model.graph(self.model.functions()[function.index()].body);
        let holder = |id| Some((id, node.context.follow(&self.model, id)?.0));
        let attributes = self.model.node_attributes(node.id).filter_map(holder).collect();
        CallKey { function, attributes, inputs: (0..body.inputs.len()).map(|position| node.slot(position)).collect() }
    }

    /// A graph reads values that the key does not hold.
    pub fn passes_graph(&self, key: &CallKey) -> bool {
        key.attributes.iter().any(|&(_, holder)| matches!(self.model.attribute(holder), Attribute::Graph(_)))
    }

    /// Runs work that may use [`Self::within_call`] on a finished walk, and leaves the functions' slots as they were.
    pub fn revisiting<T>(&self, work: impl FnOnce() -> T) -> T {
        let (common, skipped) = (self.functions.borrow().common.clone(), self.functions.borrow().skipped);
        self.position.visits.set(0);
        // The work may be interrupted between two calls.
        let result = catch_unwind(AssertUnwindSafe(work));
        let mut calls = self.functions.borrow_mut();
        (calls.common, calls.skipped) = (common, skipped);
        drop(calls);
        self.restore_function_slots();
        result.unwrap_or_else(|payload| resume_unwind(payload))
    }

    /// Infers a call again, and lets `inspect` see the body's slots as they are in it. `None` past a limit.
    pub fn within_call<T>(
        &self,
        node: &Node,
        key: &CallKey,
        inspect: impl FnOnce(GraphId, &Context) -> T,
    ) -> Option<T> {
        (!self.is_over_budget() && node.check_depth().is_ok()).then(|| {
            let (trial, context) = (self.enter(), Context::of_call(node, key.function));
            let body = self.run_body(node, key, &context);
            self.position.depth.set(self.position.depth.get() + 1);
            let result = uninterrupted(|| inspect(body, &context));
            self.position.depth.set(self.position.depth.get() - 1);
            self.abandon(trial);
            result
        })
    }

    fn run_body(&self, node: &Node, key: &CallKey, context: &Context) -> GraphId {
        let id = self.model.functions()[key.function.index()].body;
        for (position, (&input, &slot)) in self.model.graph(id).inputs.iter().zip(&key.inputs).enumerate() {
            self.set_slot(input, slot);
            if let Some(loss) = node.input_id(position).and_then(|value| self.loss_of(value)) {
                self.record_loss(input, loss);
            }
        }
        self.run_graph(id, context);
        id
    }

    fn infer_call(&self, node: &Node, key: &CallKey) -> Outcome<Returned> {
        if self.is_over_budget() || node.check_depth().is_err() {
            if !self.mode.is_rehearsal.get() && !std::mem::replace(&mut self.functions.borrow_mut().skipped, true) {
                let message = "functions nest too deeply or have too many distinct calls, so some results are unknown";
                self.report_once(Diagnostic::new(Severity::Note, Code::Budget, message).at(self.model.locate(node.id)));
            }
            return Err(node.give_up(Cause::Budget));
        }
        let (first, trail) = (self.solver().next_symbol(), self.log.borrow().trail.len());
        let id = self.run_body(node, key, &Context::of_call(node, key.function));
        let result = |&value: &ValueId| match self.slot(value) {
            Slot { ty: Ty::Absent | Ty::Unreachable, .. } => (Slot::UNKNOWN, None),
            slot => {
                (self.map_slot(slot, &mut |dim| self.resolve(dim)), self.loss_of(value).filter(|_| slot.is_shapeless()))
            }
        };
        let results: Vec<_> = self.model.graph(id).outputs.iter().map(result).collect();
        let graphs = self.log.borrow_mut().trail.split_off(trail);
        if self.mode.is_rehearsal.get() {
            self.forget(id);
            self.restore_slots_of(id);
            self.remarks.borrow_mut().dead_calls.extend(self.mode.is_at_load.get().then_some(key.function));
        } else {
            let values = graphs.into_iter().flat_map(|graph| self.model.values_of(graph));
            values.for_each(|value| self.generalise(value, Locals(first)));
        }
        let (locals, mut bounds) = (first..self.solver().next_symbol(), FxHashMap::default());
        for &(slot, _) in results.iter().filter(|_| !locals.is_empty()) {
            self.map_slot(slot, &mut |dim| {
                for symbol in self.solver().symbols(dim).into_iter().filter(|symbol| locals.contains(symbol)) {
                    let own = self.symbols.borrow().entry(symbol).dim;
                    bounds.insert(symbol, self.solver().bounds(own));
                }
                dim
            });
        }
        Ok(Returned { results, locals, bounds })
    }

    /// Joins what a value is in this call into what it is in all calls.
    fn generalise(&self, value: ValueId, locals: Locals) {
        let slot = self.slot(value);
        let ty = self.type_of(slot.ty).map_sizes(|&dim| if locals.occur_in(self, dim) { Dim::Unknown } else { dim });
        let earlier = self.functions.borrow().common.get(&value).copied();
        let ty = match earlier {
            Some(earlier) => self.type_of(earlier.ty).join(&ty, &mut |&a, &b, _| if a == b { a } else { Dim::Unknown }),
            None => ty,
        };
        self.functions.borrow_mut().common.insert(value, Slot::of(self.intern(&ty)));
    }

    /// The results of a remembered call, with unknowns of their own.
    fn renew(&self, Returned { mut results, locals, bounds }: Returned) -> Vec<(Slot, Option<Loss>)> {
        if locals.is_empty() {
            return results;
        }
        let mut renewed = FxHashMap::<Symbol, Dim>::default();
        for (slot, _) in &mut results {
            *slot = self.map_slot(*slot, &mut |dim| {
                let symbols = self.solver().symbols(dim);
                for symbol in symbols.into_iter().filter(|symbol| locals.contains(symbol)) {
                    renewed.entry(symbol).or_insert_with(|| self.fresh(bounds[&symbol], self.meaning(symbol)));
                }
                self.solver().substitute(dim, &mut |symbol| renewed.get(&symbol).copied())
            });
            if !matches!(slot.content, Elements::Ints(_)) {
                slot.content = Elements::None;
            }
        }
        results
    }

    /// What [`Self::restore_function_slots`] does, for one graph and those in it.
    fn restore_slots_of(&self, graph: GraphId) {
        let calls = self.functions.borrow();
        for (value, &slot) in self.model.values_of(graph).filter_map(|value| Some((value, calls.common.get(&value)?))) {
            self.set_slot(value, if calls.skipped { Slot::UNKNOWN } else { slot });
        }
        let nodes = self.model.graph(graph).nodes.iter();
        nodes.flat_map(|&node| self.model.subgraphs(node)).for_each(|inner| self.restore_slots_of(inner));
    }

    /// Leaves in each function's slots only what holds for all its calls.
    pub(super) fn restore_function_slots(&self) {
        let calls = self.functions.borrow();
        for (&value, &slot) in &calls.common {
            self.set_slot(value, if calls.skipped { Slot::UNKNOWN } else { slot });
        }
    }
}
