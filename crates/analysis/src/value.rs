//! The values of an analysed model.

use std::fmt;

use shapecheck_engine::facts::Precision;
use shapecheck_onnx::{GraphId, Source, ValueId};
use shapecheck_types::internal::*;
use shapecheck_types::{Error, Formula, Location, Tensor, Type};

use crate::Findings;

/// What defines a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// An input of the model, of a subgraph or of a function.
    Input,
    /// An initializer or a Constant node.
    Constant,
    /// Any other node.
    Computed,
}

impl Role {
    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Constant => "constant",
            Self::Computed => "computed",
        }
    }
}

/// A value of an analysed model.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub(crate) analysis: &'a Findings,
    pub(crate) id: ValueId,
}

impl<'a> Value<'a> {
    /// Its name, which a value in another subgraph or function may have too.
    pub fn name(&self) -> &'a str {
        self.analysis.facts.model().value_name(self.id)
    }

    /// The subgraphs or the function that it lies in, outermost first.
    pub fn scope(&self) -> Vec<String> {
        self.analysis.facts.model().graph_path(self.analysis.facts.model().value_graph(self.id))
    }

    /// Its name after its scope, as in `Loop_3:body > state`.
    pub fn path(&self) -> String {
        self.analysis.facts.model().value_path(self.id)
    }

    /// Its type. Inside a function, that is what holds for all calls.
    pub fn ty(&self) -> &'a Type {
        self.analysis.facts.ty(self.id)
    }

    /// How much the type says.
    pub fn precision(&self) -> Precision {
        self.analysis.facts.precision(self.id)
    }

    /// What defines it.
    pub fn role(&self) -> Role {
        let model = self.analysis.facts.model();
        match model.value_source(self.id) {
            Source::Initializer(_) => Role::Constant,
            Source::DefaultedInput(_) if self.analysis.facts.is_computable(self.id) => Role::Constant,
            Source::Node(node) => match model.operator_of(node) {
                operator if operator.name == "Constant" && operator.domain.is_empty() => Role::Constant,
                _ => Role::Computed,
            },
            _ => Role::Input,
        }
    }

    /// The node that computes it.
    pub fn node(&self) -> Option<Location> {
        self.analysis.facts.model().locate_maker(self.id)
    }

    /// The operator of that node, after its domain if that is not the standard one.
    pub fn operator(&self) -> Option<String> {
        let model = self.analysis.facts.model();
        model.producer(self.id).map(|node| model.operator_of(node).full_name())
    }

    /// The module of that node: the one that the exporter recorded, or else the node's name up to its last `/`.
    pub fn module(&self) -> Option<&'a str> {
        let model = self.analysis.facts.model();
        model.producer(self.id).map(|node| model.module(node)).filter(|module| !module.is_empty())
    }

    /// The elements of a small integer or bool tensor, in row-major order, if some are formulas of the input sizes.
    pub fn elements(&self) -> Option<Vec<Formula>> {
        let questions = self.analysis.facts.ask();
        let shown = |dim| if questions.is_exact(dim) { questions.formula(dim) } else { Formula::UNKNOWN };
        let elements: Vec<Formula> = questions.elements(self.id)?.into_iter().map(shown).collect();
        (elements.is_empty() || !elements.iter().all(Formula::is_unknown)).then_some(elements)
    }

    /// Its elements, if they are the same on every run: a stored tensor of any size, or a computed one of at most 2^20
    /// elements. See [`Self::elements`] for those that follow the input sizes.
    pub fn content(&self) -> Option<Tensor> {
        self.analysis.facts.ask().content(self.id)
    }

    /// The number of bytes in a dense tensor, with elements under 8 bits packed. It is unknown for strings.
    pub fn byte_size(&self) -> Formula {
        self.analysis.facts.ask().byte_size(self.id)
    }
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && std::ptr::eq(self.analysis, other.analysis)
    }
}

impl Eq for Value<'_> {}

impl std::hash::Hash for Value<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.path(), self.ty())
    }
}

impl Findings {
    /// Every value: the inputs, the initializers and the nodes' outputs in order, with each subgraph's before its
    /// node's, and then those of the functions.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
        let order = self.order.get_or_init(|| {
            let (model, mut order) = (self.facts.given_model(), Vec::new());
            model.roots().for_each(|graph| self.list(graph, &mut order));
            order
        });
        order.iter().map(|&id| Value { analysis: self, id })
    }

    /// The value of a handle.
    pub fn value_at(&self, id: ValueId) -> Value<'_> {
        Value { analysis: self, id }
    }

    /// The handle of a value.
    pub fn id_of(value: Value) -> ValueId {
        value.id
    }

    fn list(&self, id: GraphId, order: &mut Vec<ValueId>) {
        let (model, graph) = (self.facts.model(), self.facts.model().graph(id));
        order.extend(&graph.inputs);
        order.extend(
            graph.initializers.iter().filter(|&&value| matches!(model.value_source(value), Source::Initializer(_))),
        );
        for &node in &graph.nodes {
            model.subgraphs(node).for_each(|inner| self.list(inner, order));
            order.extend(model.node_outputs(node).iter().flatten());
        }
    }

    /// Whether two dense tensors take the same number of bytes. A value of another analysis gives `None`.
    pub fn same_bytes(&self, a: Value, b: Value) -> Option<bool> {
        let are_ours = [a, b].iter().all(|value| std::ptr::eq(value.analysis, self));
        are_ours.then(|| self.facts.ask().same_bytes(a.id, b.id))?
    }

    /// Whether the model has no error of its own, and no size that is not a number.
    pub fn is_static(&self) -> bool {
        let is_fixed = |value: Value| {
            matches!(value.precision(), Precision::Static | Precision::Unreachable) || value.role() == Role::Constant
        };
        self.facts.is_consistent() && self.facts.free_sizes().is_empty() && self.values().all(is_fixed)
    }

    /// The inputs of the model that are not constants.
    pub fn inputs(&self) -> Vec<Value<'_>> {
        self.facts.inputs().types.iter().map(|&(id, _)| Value { analysis: self, id }).collect()
    }

    /// The outputs of the model.
    pub fn outputs(&self) -> Vec<Value<'_>> {
        let model = self.facts.model();
        model.graph(model.main_graph()).outputs.iter().map(|&id| Value { analysis: self, id }).collect()
    }

    /// The value of that name or [path](Value::path). A name means the main graph's value, or else the first one.
    /// The error suggests similar names.
    pub fn value(&self, name: &str) -> Result<Value<'_>, Error> {
        let by_name = self.by_name.get_or_init(|| {
            let model = self.facts.model();
            let (outer, inner): (Vec<_>, Vec<_>) =
                self.values().partition(|value| model.value_graph(value.id) == model.main_graph());
            // Of two entries for a name, the later one stays.
            let names = inner.iter().rev().map(|value| (value.name().into(), value.id));
            let paths = inner.iter().rev().map(|value| (value.path(), value.id));
            names.chain(paths).chain(outer.iter().rev().map(|value| (value.name().into(), value.id))).collect()
        });
        let id = *by_name
            .get(name)
            .ok_or_else(|| Error::no_such_name("value", name, self.values().map(|value| value.name())))?;
        Ok(Value { analysis: self, id })
    }
}
