//! The names by which a person knows the parts of a model.

use super::*;

/// The keys under which PyTorch's exporter records a node's modules and its stack trace.
const MODULES: &str = "pkg.torch.onnx.name_scopes";
const NAMESPACE: &str = "namespace";
const STACK_TRACE: &str = "pkg.torch.onnx.stack_trace";

/// A domain's name, with `ai.onnx` for the standard one.
pub fn domain_name(domain: &str) -> &str {
    if domain.is_empty() { "ai.onnx" } else { domain }
}

impl Operator {
    /// Its name, after its domain if that is not the standard one.
    pub fn full_name(&self) -> String {
        if self.domain.is_empty() { self.name.clone() } else { format!("{}.{}", self.domain, self.name) }
    }
}

impl Model {
    /// A node's name. For a node without one, its operator and first output, as in `Add(y)`.
    pub fn node_label(&self, node: NodeId) -> String {
        match self.node_name(node) {
            "" => {
                let first = self.node_outputs(node).iter().flatten().next();
                format!("{}({})", self.operator_of(node).name, first.map_or("", |&value| self.value_name(value)))
            }
            name => name.into(),
        }
    }

    /// A function's domain, name and overload.
    pub fn function_label(&self, function: FunctionId) -> String {
        let function = &self.functions()[function.index()];
        let overload = if function.overload.is_empty() { "" } else { ":" };
        format!("{}.{}{overload}{}", domain_name(&function.domain), function.name, function.overload)
    }

    /// The function and the subgraphs around a graph's nodes, outermost first.
    pub fn graph_path(&self, mut graph: GraphId) -> Vec<String> {
        let mut path = Vec::new();
        loop {
            match self.graph(graph).owner {
                Owner::Model => break,
                Owner::Attribute(node, attribute) => {
                    path.push(format!("{}:{}", self.node_label(node), self.attribute_name(attribute)));
                    graph = self.node_graph(node);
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

    /// A value's name after its graph's path, as in `Loop_3:body > state`.
    pub fn value_path(&self, value: ValueId) -> String {
        let mut path = self.graph_path(self.value_graph(value));
        path.push(self.value_name(value).into());
        path.join(" > ")
    }

    /// A value by its source: "the input x", "the initializer w", "node /fc/MatMul".
    pub fn source_text(&self, value: ValueId) -> String {
        let name = self.value_name(value);
        match self.value_source(value) {
            Source::Input | Source::DefaultedInput(_) => format!("the input {name}"),
            Source::Initializer(_) => format!("the initializer {name}"),
            Source::Node(node) => format!("node {}", self.node_label(node)),
            Source::Undefined => format!("{name}, which nothing defines"),
        }
    }

    /// The module that the exporter says a node came from.
    pub fn recorded_module(&self, node: NodeId) -> Option<&str> {
        self.recorded(node, MODULES).map_or_else(|| self.recorded(node, NAMESPACE), innermost_module)
    }

    /// That module, or else the node's name up to its last `/`.
    pub fn module(&self, node: NodeId) -> &str {
        self.recorded_module(node).unwrap_or_else(|| self.node_name(node).rsplit_once('/').unwrap_or_default().0)
    }

    /// The exporter's stack trace. The older exporter leaves it in the doc string.
    pub fn recorded_trace(&self, node: NodeId) -> Option<&str> {
        self.recorded(node, STACK_TRACE).or(Some(self.node_doc(node)).filter(|doc| doc.contains(".py(")))
    }

    fn recorded(&self, node: NodeId, key: &str) -> Option<&str> {
        let mut entries = self.node_metadata(node).into_iter();
        entries.find(|entry| entry.0 == key && !entry.1.is_empty()).map(|entry| entry.1)
    }
}

/// Reads `['', 'encoder', 'encoder.fc', 'linear']`, whose last entry names the operation and not a module.
/// A node of the model itself, as in `['', 'add']`, has no module.
fn innermost_module(scopes: &str) -> Option<&str> {
    let names: Vec<&str> = scopes.split('\'').skip(1).step_by(2).collect();
    names.iter().rev().nth(1).copied().filter(|name| !name.is_empty())
}
