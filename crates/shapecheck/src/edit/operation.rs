//! A node as plain data.

use std::collections::BTreeMap;

use prost::Message;
use shapecheck_analysis::Findings;
use shapecheck_onnx::Operator;
use shapecheck_onnx::edit::{AttributeValue, NewNode};
use shapecheck_types::internal::*;

use super::to_proto;
use crate::{Attribute, Error, NodeValues, Tensor};

/// A node as plain data: one to add to a model, one read from an [`Editor`](crate::Editor) or an
/// [analysis](crate::Analysis::nodes), or one to [infer](Self::infer) alone. An empty name among its inputs or outputs
/// skips that position.
///
/// ```
/// let pool = shapecheck::Operation::new("MaxPool", &["x"], &["y"]).attribute("kernel_shape", [2, 2]);
/// assert_eq!(pool.attributes["kernel_shape"], shapecheck::Attribute::Ints(vec![2, 2]));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Operation {
    /// The operator's domain, which is empty for the standard one.
    pub domain: String,
    /// The operator's name.
    pub operator: String,
    /// Which of several functions of that name is meant. Usually empty.
    pub overload: String,
    /// The node's own name, which may be empty.
    pub name: String,
    /// The values that it reads.
    pub inputs: Vec<String>,
    /// The values that it makes.
    pub outputs: Vec<String>,
    /// Its attributes.
    pub attributes: BTreeMap<String, Attribute>,
}

impl Operation {
    /// A call of a standard operator.
    pub fn new(operator: &str, inputs: &[&str], outputs: &[&str]) -> Self {
        let [inputs, outputs] = [inputs, outputs].map(|names| names.iter().map(|&name| name.into()).collect());
        let (domain, overload, name, attributes) = Default::default();
        Self { domain, operator: operator.into(), overload, name, inputs, outputs, attributes }
    }

    /// Sets the operator's domain.
    #[must_use]
    pub fn domain(self, domain: &str) -> Self {
        Self { domain: domain.into(), ..self }
    }

    /// Sets an attribute.
    #[must_use]
    pub fn attribute(mut self, name: &str, value: impl Into<Attribute>) -> Self {
        self.attributes.insert(name.into(), value.into());
        self
    }

    pub(super) fn to_draft(&self) -> Result<NewNode, Error> {
        if self.operator.is_empty() {
            return Err(Error::Invalid("a node needs an operator".into()));
        }
        let [inputs, outputs] = [&self.inputs, &self.outputs].map(|all| Vec::from_iter(all.iter().map(String::as_str)));
        let node = NewNode::new(&self.operator, &inputs, &outputs).domain(&self.domain).overload(&self.overload);
        let with = |node: NewNode, (name, value): (&String, &Attribute)| {
            Ok(node.attribute(name, attribute_to_draft(value, name)?))
        };
        self.attributes.iter().try_fold(node.name(&self.name), with)
    }
}

impl From<&NodeValues<'_>> for Operation {
    fn from(node: &NodeValues) -> Self {
        let (findings, id) = Findings::place_of(node);
        let model = findings.facts().given_model();
        let Operator { domain, name: operator, overload, .. } = model.operator_of(id).clone();
        let [inputs, outputs] = [model.node_inputs(id), model.node_outputs(id)].map(|values| {
            values.iter().map(|value| value.map_or("", |value| model.value_name(value)).into()).collect()
        });
        let decode = |tensor| {
            let dense = Some(tensor).filter(|&tensor| !model.tensor(tensor).sparse)?;
            shapecheck_onnx::Tensor::decode(model.tensor_bytes(dense), model.path()).ok()
        };
        let attribute = |id| (model.attribute_name(id).into(), Attribute::of_stored(model.attribute(id), decode));
        let attributes = model.node_attributes(id).map(attribute).collect();
        Self { domain, operator, overload, name: model.node_name(id).into(), inputs, outputs, attributes }
    }
}

pub(super) fn attribute_to_draft(attribute: &Attribute, name: &str) -> Result<AttributeValue, Error> {
    Ok(match attribute.clone() {
        Attribute::Int(value) => AttributeValue::Int(value),
        Attribute::Float(value) => AttributeValue::Float(value),
        Attribute::String(value) => AttributeValue::String(value),
        Attribute::Ints(values) => AttributeValue::Ints(values),
        Attribute::Floats(values) => AttributeValue::Floats(values),
        Attribute::Strings(values) => AttributeValue::Strings(values),
        Attribute::Tensor(tensor) => AttributeValue::Tensor(tensor.raw().clone()),
        Attribute::Type(ty) => AttributeValue::Type(to_proto(&ty)?.unwrap_or_default()),
        _ => {
            let advice = "edit its node in place, or build a subgraph with `enter_subgraph`";
            return Err(Error::Invalid(format!("the attribute {name} does not hold its value: {advice}")));
        }
    })
}

pub(super) fn attribute_from_draft(value: AttributeValue) -> Attribute {
    match value {
        AttributeValue::Int(value) => Attribute::Int(value),
        AttributeValue::Float(value) => Attribute::Float(value),
        AttributeValue::String(value) => Attribute::String(value),
        AttributeValue::Ints(values) => Attribute::Ints(values),
        AttributeValue::Floats(values) => Attribute::Floats(values),
        AttributeValue::Strings(values) => Attribute::Strings(values),
        AttributeValue::Tensor(tensor) => Attribute::Tensor(Tensor::of(tensor)),
        AttributeValue::Type(ty) => Attribute::of_encoded_type(&ty.encode_to_vec()),
        AttributeValue::Graph(_) => Attribute::Graph,
        _ => Attribute::Other,
    }
}
