//! Building and editing models, by the names of their values.

mod finish;
mod interface;
mod nodes;
mod operation;
mod single;

pub use operation::Operation;
use shapecheck_onnx::edit::{AttributeValue, Changes, Draft, DraftGraph, DraftNode, DraftValue, EditError};
use shapecheck_onnx::proto::TypeProto;
use shapecheck_onnx::{Opset, plain_domain, signature};
#[doc(inline)]
pub use shapecheck_types::Attribute;
use shapecheck_types::internal::*;
pub use single::{Argument, Inference};

use crate::{Error, Model, Type};

/// The IR version of a new model: the first with overloads of functions.
const IR_VERSION: i64 = 10;

/// A model that is being built or edited. It shares its weights with the model that it came from.
///
/// Values go by their names, and a node by the name of any of its outputs. Nodes may be added and removed in any order
/// that names only values that exist. An edit that fails changes nothing. Whatever no edit touches is kept, but for the
/// declared types that an edit may have made stale.
///
/// ```
/// use shapecheck::{Editor, Operation, Options};
///
/// let mut editor = Editor::new(21);
/// editor.add_input("x", &"float[n, 3]".parse()?)?;
/// editor.add(Operation::new("Relu", &["x"], &["y"]))?;
/// editor.add_output("y")?;
/// editor.replace("y", Operation::new("Concat", &["x", "x"], &["y"]).attribute("axis", 0))?;
/// assert_eq!(editor.analyze(&Options::new())?.value("y")?.ty().to_string(), "float[2*n, 3]");
/// # Ok::<(), shapecheck::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Editor {
    draft: Draft,
    original: Option<Model>,
    /// The graphs that were entered, outermost first.
    entered: Vec<DraftGraph>,
    changes: Changes,
}

impl Model {
    /// An editor that starts from this model, which stays as it is.
    pub fn edit(&self) -> Editor {
        Editor { original: Some(self.clone()), ..Editor::of(Draft::from_model(&self.0)) }
    }
}

impl Editor {
    /// An empty model that imports this version of the standard operators.
    pub fn new(opset: i64) -> Self {
        // Each of these opsets came with an IR version that has new element types.
        let ir_version = IR_VERSION + [23, 24, 25, 28].map(|first| i64::from(opset >= first)).iter().sum::<i64>();
        Self::of(Draft::new(ir_version, &[Opset { domain: String::new(), version: opset }]))
    }

    fn of(draft: Draft) -> Self {
        Self { draft, original: None, entered: Vec::new(), changes: Changes::default() }
    }

    /// Sets the version of a domain. No node is converted.
    ///
    /// Adding a node imports its domain, if need be, at the newest version that has rules, or else at 1.
    pub fn set_opset(&mut self, domain: &str, version: i64) -> Result<(), Error> {
        self.draft.set_opset(self.graph(), domain, version).map_err(refused)?;
        self.changes.domains.push(plain_domain(domain).into());
        Ok(())
    }

    /// Goes into the subgraph in a node's attribute, which starts empty if the node lacks it. Until [`Self::leave`],
    /// edits are made there, and names mean what they do there.
    pub fn enter_subgraph(&mut self, node: &str, attribute: &str) -> Result<(), Error> {
        let host = self.node(node)?;
        let graph = match self.draft.attribute(host, attribute).map_err(refused)? {
            Some(AttributeValue::Graph(graph)) => graph,
            Some(_) => return Err(Error::Invalid(format!("the attribute {attribute} of `{node}` is not a graph"))),
            None => {
                let graph = self.draft.add_subgraph(self.graph(), attribute).map_err(refused)?;
                self.draft.set_attribute(host, attribute, AttributeValue::Graph(graph)).map_err(refused)?;
                graph
            }
        };
        self.entered.push(graph);
        Ok(())
    }

    /// Goes into the function that a node calls, like [`Self::enter_subgraph`]. An edit there applies to all its calls.
    pub fn enter_function(&mut self, node: &str) -> Result<(), Error> {
        let operator = self.draft.operator(self.node(node)?).map_err(refused)?;
        let body = self.draft.function(operator);
        self.entered
            .push(body.ok_or_else(|| Error::Invalid(format!("{} is no function of the model", operator.name)))?);
        Ok(())
    }

    /// Goes back to the graph from which the current one was entered. In the main graph it does nothing.
    pub fn leave(&mut self) {
        self.entered.pop();
    }

    /// A name like `stem` that no value has had, and that is not given again.
    pub fn fresh_name(&mut self, stem: &str) -> String {
        self.draft.fresh_name(stem)
    }

    fn graph(&self) -> DraftGraph {
        self.entered.last().copied().unwrap_or(self.draft.main_graph())
    }

    fn value(&self, name: &str) -> Result<DraftValue, Error> {
        self.draft.find_value(self.graph(), name).map_err(refused)
    }

    /// The node of the current graph that makes a value.
    fn node(&self, output: &str) -> Result<DraftNode, Error> {
        let producer = self.draft.producer(self.value(output)?).map_err(refused)?;
        let here = producer.filter(|&node| self.draft.node_graph(node).is_ok_and(|graph| graph == self.graph()));
        here.ok_or_else(|| Error::Invalid(format!("no node of this graph has the output `{output}`")))
    }

    /// Empty for a value that is skipped.
    fn name(&self, value: impl Into<Option<DraftValue>>) -> String {
        value.into().and_then(|value| self.draft.value_name(value).ok()).unwrap_or_default().into()
    }

    fn import(&mut self, domain: &str) {
        let domain = plain_domain(domain);
        self.draft.require_opset(self.graph(), domain, signature::newest_opset(domain).unwrap_or(1));
    }
}

fn refused(error: EditError) -> Error {
    match error {
        EditError::UnknownName(name) => Error::no_such_value(name),
        error => Error::Invalid(error.to_string()),
    }
}

/// `None` for a type of which nothing is known.
fn to_proto(ty: &Type) -> Result<Option<TypeProto>, Error> {
    if ty.sizes().iter().any(|size| size.constant().is_some_and(i64::is_negative)) {
        return Err(Error::Invalid(format!("{ty} has a negative size; `?` is any size")));
    }
    match wire::to_proto(&ty.map_sizes(|size| Spelled::from(size))) {
        None if *ty != Type::Unknown => {
            Err(Error::Invalid(format!("a model cannot hold {ty}: it lacks an element type")))
        }
        proto => Ok(proto),
    }
}
