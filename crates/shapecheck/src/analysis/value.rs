//! The values of an analysed model.

use std::fmt;

use shapecheck_onnx::{Attribute, GraphId, Source, ValueId};

use super::Analysis;
use crate::{Error, Formula, Location, Type};

/// How much is known of a value's type, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Precision {
    /// The value is never computed.
    Unreachable,
    /// Every size is a number.
    Static,
    /// Every size is a formula of the input sizes.
    Symbolic,
    /// Some size is a formula of a named unknown, such as the number of elements that a NonZero finds.
    Dependent,
    /// The element type, the rank, or a size of a container's elements is unknown.
    Partial,
}

impl Precision {
    /// Whether the input sizes tell all there is to know.
    pub fn is_exact(self) -> bool {
        self <= Self::Symbolic
    }

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unreachable => "unreachable",
            Self::Static => "static",
            Self::Symbolic => "symbolic",
            Self::Dependent => "dependent",
            Self::Partial => "partial",
        }
    }
}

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
    pub(crate) analysis: &'a Analysis,
    pub(crate) id: ValueId,
}

impl<'a> Value<'a> {
    /// Its name, which a value in another subgraph or function may have too.
    pub fn name(&self) -> &'a str {
        self.analysis.model.0.value_name(self.id)
    }

    /// The subgraphs or the function that it lies in, outermost first.
    pub fn scope(&self) -> Vec<String> {
        self.analysis.engine().graph_path(self.analysis.model.0.value_graph(self.id))
    }

    /// Its name after its scope, as in `Loop_3:body > state`.
    pub fn path(&self) -> String {
        let mut path = self.scope();
        path.push(self.name().into());
        path.join(" > ")
    }

    /// Its type. Inside a function, that is what holds for all calls.
    pub fn ty(&self) -> &'a Type {
        self.analysis.descriptions.ty(self.id)
    }

    /// How much the type says.
    pub fn precision(&self) -> Precision {
        self.analysis.descriptions.of(self.id).precision
    }

    /// What defines it.
    pub fn role(&self) -> Role {
        let model = &self.analysis.model.0;
        match model.value_source(self.id) {
            Source::Initializer(_) => Role::Constant,
            Source::DefaultedInput(_) if self.analysis.engine().slot(self.id).constant.is_some() => Role::Constant,
            Source::Node(node) => match model.operator_of(node) {
                operator if operator.name == "Constant" && operator.domain.is_empty() => Role::Constant,
                _ => Role::Computed,
            },
            _ => Role::Input,
        }
    }

    /// The node that computes it.
    pub fn node(&self) -> Option<Location> {
        self.analysis.engine().locate_maker(self.id)
    }

    /// The values that it is made from: its node's inputs, and then the results of that node's subgraphs. An input of
    /// a subgraph has the inputs of the subgraph's node.
    #[doc(hidden)]
    pub fn operands(&self) -> Vec<Self> {
        self.analysis.engine().feeders(self.id).into_iter().map(|id| Self { id, ..*self }).collect()
    }

    /// All the outputs of the node that computes it, with itself among them.
    #[doc(hidden)]
    pub fn node_outputs(&self) -> Vec<Self> {
        let model = &self.analysis.model.0;
        match model.value_source(self.id) {
            Source::Node(node) => model.node_outputs(node).iter().flatten().map(|&id| Self { id, ..*self }).collect(),
            _ => Vec::new(),
        }
    }

    /// The elements of a small integer or bool tensor, in row-major order, if some are formulas of the input sizes.
    pub fn elements(&self) -> Option<Vec<Formula>> {
        let engine = self.analysis.engine();
        let list = engine.known_elements(engine.slot(self.id))?.ok()?;
        let elements = engine.store.borrow().dims(list).to_vec();
        let shown = |dim| if engine.loss_in(dim).is_none() { engine.formula(dim) } else { Formula::UNKNOWN };
        let elements: Vec<Formula> = elements.into_iter().map(|dim| shown(engine.resolve(dim))).collect();
        (elements.is_empty() || !elements.iter().all(Formula::is_unknown)).then_some(elements)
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

impl Analysis {
    /// Every value: the inputs, the initializers and the nodes' outputs in order, with each subgraph's before its
    /// node's, and then those of the functions.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
        let order = self.order.get_or_init(|| {
            let (model, mut order) = (&self.given.0, Vec::new());
            let roots = model.functions().iter().map(|function| function.body);
            [model.main_graph()].into_iter().chain(roots).for_each(|graph| self.list(graph, &mut order));
            order
        });
        order.iter().map(|&id| Value { analysis: self, id })
    }

    fn list(&self, id: GraphId, order: &mut Vec<ValueId>) {
        let (model, graph) = (&self.model.0, self.model.0.graph(id));
        order.extend(&graph.inputs);
        order.extend(
            graph.initializers.iter().filter(|&&value| matches!(model.value_source(value), Source::Initializer(_))),
        );
        for &node in &graph.nodes {
            for attribute in model.node_attributes(node) {
                if let Attribute::Graph(inner) = model.attribute(attribute) {
                    self.list(inner, order);
                }
            }
            order.extend(model.node_outputs(node).iter().flatten());
        }
    }

    /// The inputs of the model that are not constants.
    pub fn inputs(&self) -> Vec<Value<'_>> {
        self.engine().inputs.types.iter().map(|&(id, _)| Value { analysis: self, id }).collect()
    }

    /// The outputs of the model.
    pub fn outputs(&self) -> Vec<Value<'_>> {
        let model = &self.model.0;
        model.graph(model.main_graph()).outputs.iter().map(|&id| Value { analysis: self, id }).collect()
    }

    /// The value of that name or [path](Value::path). A name means the main graph's value, or else the first one.
    /// The error suggests similar names.
    pub fn value(&self, name: &str) -> Result<Value<'_>, Error> {
        let by_name = self.by_name.get_or_init(|| {
            let model = &self.model.0;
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
