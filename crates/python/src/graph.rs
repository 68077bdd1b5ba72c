//! Nodes as plain data, both ways.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use shapecheck::{Argument, Attribute, NodeValues, Operation, Value};

use crate::convert::{Convert, Object, Text, class, records};
use crate::errors::{InputError, parse};
use crate::formulas::no_model;
use crate::options::Settings;
use crate::tensor::Tensor;
use crate::work::work;

/// A node of an analysis. Its inputs and outputs are paths.
pub struct GraphNode {
    operation: Operation,
    scope: Vec<String>,
    modules: Vec<String>,
}

impl From<NodeValues<'_>> for GraphNode {
    fn from(node: NodeValues) -> Self {
        let mut operation = Operation::from(&node);
        for (names, values) in [(&mut operation.inputs, &node.inputs), (&mut operation.outputs, &node.outputs)] {
            let given = names.iter_mut().filter(|name| !name.is_empty());
            given.zip(values.iter().map(Value::path)).for_each(|(name, path)| *name = path);
        }
        let modules = node.modules().into_iter().map(Into::into).collect();
        Self { operation, scope: node.location.scope, modules }
    }
}

records! { "shapecheck._graph", |it|
    Operation { operator, inputs, outputs, domain, name, overload; attributes = Exact::of(it) }
    GraphNode {
        scope, modules;
        operator = it.operation.operator, inputs = it.operation.inputs, outputs = it.operation.outputs,
        domain = it.operation.domain, name = it.operation.name, overload = it.operation.overload,
        attributes = Exact::of(&it.operation), module = it.modules.last().cloned()
    }
}

/// An attribute in a form that gives the same one back. A rule gets a plainer one.
struct Exact<'a>(&'a Attribute);

impl Exact<'_> {
    fn of(operation: &Operation) -> BTreeMap<String, Exact<'_>> {
        operation.attributes.iter().map(|(name, value)| (name.clone(), Exact(value))).collect()
    }
}

impl Convert for Exact<'_> {
    fn convert<'py>(&self, scope: &Object<'py>) -> PyResult<Object<'py>> {
        match self.0 {
            Attribute::Tensor(tensor) => Tensor(tensor.clone()).convert(scope),
            Attribute::Floats(all) if all.is_empty() => class!(scope, "shapecheck._graph", NoFloats).call0(),
            Attribute::Strings(all) if all.is_empty() => class!(scope, "shapecheck._graph", NoStrings).call0(),
            // The names in a stored type are not the analysis's.
            other => other.convert(&no_model(scope.py())?),
        }
    }
}

/// An attribute as `_graph.py` hands it over: the name of its kind, and its value.
#[derive(FromPyObject)]
pub struct GivenAttribute<'py>(String, Object<'py>);

impl GivenAttribute<'_> {
    pub fn read(self) -> PyResult<Attribute> {
        let Self(kind, value) = self;
        Ok(match &*kind {
            "int" => Attribute::Int(value.extract()?),
            "float" => Attribute::Float(value.extract()?),
            "string" => Attribute::String(value.extract::<Text>()?.into()),
            "ints" => Attribute::Ints(value.extract()?),
            "floats" => Attribute::Floats(value.extract()?),
            "strings" => Attribute::Strings(value.extract::<Vec<Text>>()?.into_iter().map(Into::into).collect()),
            "tensor" => Attribute::Tensor(value.extract::<Tensor>()?.0),
            "type" => Attribute::Type(parse(&value.extract::<String>()?)?),
            _ => return Err(InputError::new_err(format!("`{kind}` is no kind of attribute"))),
        })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct GivenOperation<'py> {
    operator: String,
    inputs: Vec<String>,
    outputs: Vec<String>,
    attributes: BTreeMap<String, GivenAttribute<'py>>,
    domain: String,
    name: String,
    overload: String,
}

impl GivenOperation<'_> {
    pub fn read(self) -> PyResult<Operation> {
        let mut made = Operation::new(&self.operator, &[], &[]).domain(&self.domain);
        (made.inputs, made.outputs, made.name, made.overload) = (self.inputs, self.outputs, self.name, self.overload);
        self.attributes.into_iter().try_fold(made, |made, (name, value)| Ok(made.attribute(&name, value.read()?)))
    }
}

#[derive(FromPyObject)]
pub enum GivenArgument {
    Constant(Tensor),
    Type(String),
}

#[pyfunction]
pub fn infer_alone<'py>(
    py: Python<'py>,
    operation: GivenOperation,
    opset: i64,
    arguments: Vec<(String, GivenArgument)>,
    settings: Settings,
) -> PyResult<Object<'py>> {
    let (operation, options, mut known) = (operation.read()?, settings.into_options()?, Vec::new());
    for (name, argument) in &arguments {
        known.push(match argument {
            GivenArgument::Constant(tensor) => (&**name, Argument::Constant(tensor.0.clone())),
            GivenArgument::Type(text) => (&**name, Argument::Type(parse(text)?)),
        });
    }
    work(py, || operation.infer(opset, &known, &options))?.convert(&no_model(py)?)
}
