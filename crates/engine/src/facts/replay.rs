//! Reading a model as it runs, call by call.
//!
//! The facts of a function's values hold for all its calls. To add up work, each call needs its own, so its body is
//! inferred again for as long as somebody looks at it.

use std::sync::Arc;

use shapecheck_dim as raw;
use shapecheck_onnx::{Attribute, GraphId, NodeId, ValueId};

use super::Questions;
use crate::rule::{Node, Shape, Value};
use crate::walk::operators::Behaviour;
use crate::walk::store::Ty;
use crate::walk::{CallKey, Context, Engine};
use crate::{ElemType, Type};

impl Questions<'_> {
    /// Lets `read` see the main graph, and from there every subgraph and every call. The facts stay as they were.
    pub fn replay<T>(&self, read: impl FnOnce(GraphRun) -> T) -> T {
        let engine = &*self.engine;
        engine.revisiting(|| read(GraphRun { engine, graph: engine.model.main_graph(), context: &Context::MAIN }))
    }

    /// The type that an id stands for.
    pub fn type_of(&self, id: TypeId) -> Type<raw::Dim> {
        if id.0 == Ty::Absent { Type::Unreachable } else { self.engine.type_of(id.0) }
    }
}

/// A small handle for a type. Values with equal ones have equal types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub(super) Ty);

/// All that the types in a call depend on. Calls with equal ones do the same work.
#[derive(PartialEq, Eq, Hash)]
pub struct CallId(CallKey);

/// A graph, in one call of the function around it if there is one.
#[derive(Clone, Copy)]
pub struct GraphRun<'r> {
    engine: &'r Engine,
    graph: GraphId,
    context: &'r Context<'r>,
}

impl<'r> GraphRun<'r> {
    /// The graph.
    pub fn id(&self) -> GraphId {
        self.graph
    }

    /// One of its nodes.
    pub fn node(&self, id: NodeId) -> NodeRun<'r> {
        NodeRun(Node::new(self.engine, id, self.engine.operator(id, self.context), self.context))
    }

    /// The type of one of its values.
    pub fn type_id(&self, value: ValueId) -> TypeId {
        TypeId(self.engine.slot(value).ty)
    }
}

/// How often a loop runs its body.
pub struct LoopTrips {
    /// The number of trips.
    pub count: raw::Dim,
    /// The number of the last trip, or 0 if there is none.
    pub last: raw::Dim,
    /// What the body's sizes call the number of the trip, if one that mentions it has been spelled.
    pub name: Option<Arc<str>>,
}

/// A node with its types. It has the readers of a rule's [`Node`], and can set and state nothing.
pub struct NodeRun<'r>(Node<'r>);

impl<'r> NodeRun<'r> {
    /// The node.
    pub fn id(&self) -> NodeId {
        self.0.id
    }

    /// Whether onnx or onnxruntime defines its operator.
    pub fn has_signature(&self) -> bool {
        self.0.operator.signature.is_some()
    }

    /// The graph in one of its attributes, if that may run.
    pub fn subgraph(&self, name: &str) -> Option<GraphRun<'r>> {
        let (engine, model) = (self.0.engine, &*self.0.engine.model);
        let (holder, context) = self.0.context.follow(model, model.find_attribute(self.0.id, name)?)?;
        let Attribute::Graph(graph) = model.attribute(holder) else { return None };
        engine.may_run(graph).then_some(GraphRun { engine, graph, context })
    }

    /// The trips of a loop whose body may run.
    pub fn trips(&self) -> Option<LoopTrips> {
        let (count, trip) = self.0.engine.log.borrow().loops.get(&self.0.id).copied()?;
        let name = self.0.engine.symbols.borrow().entry(trip).name.clone();
        Some(LoopTrips { count, last: (self.0.dim(count) - 1).max(0).raw, name })
    }

    /// The call that it makes, if its operator is a function of the model.
    pub fn call(&self) -> Option<CallId> {
        let Behaviour::Function(function) = self.0.operator.behaviour else { return None };
        Some(CallId(self.0.engine.call_key(&self.0, function)))
    }

    /// Lets `read` see the body in that call. Also says whether an equal call would show the same, which it does not
    /// where each call has unknowns of its own. `None` past a limit.
    pub fn within_call<T>(&self, call: &CallId, read: impl FnOnce(GraphRun) -> T) -> Option<(T, bool)> {
        let (engine, symbols) = (self.0.engine, self.0.engine.solver().next_symbol());
        let result =
            engine.within_call(&self.0, &call.0, |graph, context| read(GraphRun { engine, graph, context }))?;
        Some((result, symbols == engine.solver().next_symbol() && !engine.passes_graph(&call.0)))
    }

    /// The solver's dim under one of this node's.
    pub fn raw(&self, size: crate::rule::Dim) -> raw::Dim {
        size.raw
    }
}

macro_rules! readers {
    ($($name:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {
        impl<'r> NodeRun<'r> {$(
            #[doc = concat!("See [`Node::", stringify!($name), "`].")]
            pub fn $name(&self, $($argument: $ty),*) -> $result {
                self.0.$name($($argument),*)
            }
        )*}
    };
}

readers! {
    operator() -> &'r str;
    opset() -> i64;
    input_count() -> usize;
    has_input(input: usize) -> bool;
    input(input: usize) -> Value<'r>;
    output(output: usize) -> Value<'r>;
    elem(input: usize) -> Option<ElemType>;
    try_shape(input: usize) -> Option<Shape<'r>>;
    has_attribute(name: &str) -> bool;
    flag(name: &str) -> bool;
    try_int(name: &str) -> Option<i64>;
    ints(name: &str) -> Option<&'r [i64]>;
    floats(name: &str) -> Option<&'r [f32]>;
    string(name: &str) -> Option<&'r str>;
}
