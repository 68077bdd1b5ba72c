//! Saying where a node or a graph is, in a person's terms.

use shapecheck_onnx::{GraphId, NodeId, Owner, Source, ValueId};

use super::Engine;
use super::operators::full_name;
use crate::{Location, Type};

/// The keys under which PyTorch's exporter records a node's modules and its stack trace.
const MODULES: &str = "pkg.torch.onnx.name_scopes";
const NAMESPACE: &str = "namespace";
const STACK_TRACE: &str = "pkg.torch.onnx.stack_trace";

impl Engine {
    pub fn locate(&self, node: NodeId) -> Location {
        let model = &self.model;
        // The older exporter leaves its trace in the doc string.
        let old_trace = Some(model.node_doc(node)).filter(|doc| doc.contains(".py("));
        Location {
            name: self.node_label(node),
            operator: full_name(model.operator_of(node)),
            scope: self.graph_path(model.node_graph(node)),
            line: model.node_line(node).map(|(number, text)| (number, text.into())),
            module: self.recorded_module(node).map(Into::into),
            trace: self.recorded(node, STACK_TRACE).or(old_trace).map(Into::into),
        }
    }

    /// The node that computes a value, if one does.
    pub fn locate_maker(&self, value: ValueId) -> Option<Location> {
        if let Source::Node(node) = self.model.value_source(value) { Some(self.locate(node)) } else { None }
    }

    fn recorded(&self, node: NodeId, key: &str) -> Option<&str> {
        self.model
            .node_metadata(node)
            .into_iter()
            .find(|entry| entry.0 == key && !entry.1.is_empty())
            .map(|entry| entry.1)
    }

    fn recorded_module(&self, node: NodeId) -> Option<&str> {
        self.recorded(node, MODULES).and_then(innermost_module).or_else(|| self.recorded(node, NAMESPACE))
    }

    /// The module that the exporter recorded, or else the node's name up to its last `/`.
    pub fn module(&self, node: NodeId) -> &str {
        self.recorded_module(node).unwrap_or_else(|| self.model.node_name(node).rsplit_once('/').unwrap_or_default().0)
    }

    pub fn node_label(&self, node: NodeId) -> String {
        match self.model.node_name(node) {
            "" => {
                let operator = &self.model.operator_of(node).name;
                let first = self.model.node_outputs(node).iter().flatten().next();
                format!("{operator}({})", first.map_or("", |&value| self.model.value_name(value)))
            }
            name => name.into(),
        }
    }

    /// The function and the subgraphs around a graph's nodes, outermost first.
    pub fn graph_path(&self, mut graph: GraphId) -> Vec<String> {
        let mut path = Vec::new();
        loop {
            match self.model.graph(graph).owner {
                Owner::Model => break,
                Owner::Attribute(node, attribute) => {
                    path.push(format!("{}:{}", self.node_label(node), self.model.attribute_name(attribute)));
                    graph = self.model.node_graph(node);
                }
                Owner::Function(function) | Owner::FunctionDefault(function) => {
                    path.push(self.function_label(function));
                    break;
                }
            }
        }
        path.reverse();
        path
    }

    pub fn function_label(&self, function: shapecheck_onnx::FunctionId) -> String {
        let function = &self.model.functions()[function.index()];
        let overload = if function.overload.is_empty() { "" } else { ":" };
        format!("{}.{}{overload}{}", super::operators::domain_name(&function.domain), function.name, function.overload)
    }

    /// A value's type under the current facts.
    pub fn shown_type(&self, value: ValueId) -> Type {
        self.type_of(self.slot(value).ty).map_sizes(&mut |&dim, _| self.formula(dim))
    }
}

/// Reads `['', 'encoder', 'encoder.fc', 'linear']`, whose last entry names the operation and not a module.
fn innermost_module(scopes: &str) -> Option<&str> {
    let names: Vec<&str> = scopes.split('\'').skip(1).step_by(2).collect();
    names.iter().rev().nth(1).copied().filter(|name| !name.is_empty())
}
