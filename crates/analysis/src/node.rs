//! Finding a node by the name under which it is printed.

use shapecheck_onnx::ValueId;
use shapecheck_types::internal::*;
use shapecheck_types::{Error, Location};

use crate::{Findings, Value};

/// A node of an analysed model, with the values that it reads and makes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeValues<'a> {
    /// Where it is.
    pub location: Location,
    /// Its inputs, without those that are left out.
    pub inputs: Vec<Value<'a>>,
    /// The same for its outputs.
    pub outputs: Vec<Value<'a>>,
}

impl Findings {
    /// The node that prints so, with its scope or without. Of several, the main graph's comes first.
    pub fn node(&self, name: &str) -> Result<NodeValues<'_>, Error> {
        let model = self.facts.given_model();
        let labels: Vec<String> = model.nodes().map(|node| model.node_label(node)).collect();
        let alike = model.nodes().zip(&labels).filter(|(_, label)| name.starts_with(*label));
        let named = alike.filter(|&(node, label)| label == name || model.locate(node).to_string() == name);
        let (node, _) = named
            .min_by_key(|&(node, _)| model.node_graph(node) != model.main_graph())
            .ok_or_else(|| Error::no_such_name("node", name, labels.iter().map(String::as_str)))?;
        let values = |ids: &[Option<ValueId>]| ids.iter().flatten().map(|&id| Value { analysis: self, id }).collect();
        let (inputs, outputs) = (values(model.node_inputs(node)), values(model.node_outputs(node)));
        Ok(NodeValues { location: model.locate(node), inputs, outputs })
    }
}
