//! Folding. Each model is folded twice, and its result is held against a fresh analysis.

mod harmless;
mod places;
mod solver;
mod types;

use prost::Message;
use shapecheck::{FoldOptions, Folded, Model, Options};
use shapecheck_onnx::Tensor;
use shapecheck_onnx::proto::{GraphProto, ModelProto, NodeProto};

use super::{conditions, model};

struct Outcome {
    folded: Folded,
    proto: ModelProto,
}

fn fold(graph: &str) -> Outcome {
    fold_with(&model(graph), &Options::new(), &FoldOptions::new())
}

fn fold_text(text: &str) -> Outcome {
    fold_with(&Model::from_text(text).unwrap(), &Options::new(), &FoldOptions::new())
}

fn fold_with(model: &Model, options: &Options, how: &FoldOptions) -> Outcome {
    let folded = model.analyze(options).unwrap().fold(how).unwrap();
    let bytes = folded.model().to_bytes().unwrap();
    let again = Model::from_bytes(bytes.clone()).unwrap().analyze(&Options::new().strict(true)).unwrap();
    assert!(again.to_bytes().unwrap() == bytes, "inference writes other types than the fold did");
    assert!(again.fold(how).unwrap().model().to_bytes().unwrap() == bytes, "a second fold changes the model");
    Outcome { folded, proto: ModelProto::decode(&bytes[..]).unwrap() }
}

impl Outcome {
    fn graph(&self) -> &GraphProto {
        self.proto.graph.as_ref().unwrap()
    }

    fn nodes(&self) -> String {
        spell(&self.graph().node)
    }

    fn initializers(&self) -> Vec<&str> {
        self.graph().initializer.iter().map(|tensor| tensor.name()).collect()
    }

    fn inputs(&self) -> Vec<&str> {
        self.graph().input.iter().map(|input| input.name()).collect()
    }

    fn constant(&self, name: &str) -> String {
        constant(self.graph(), name)
    }

    /// The second input of the node that makes `name`.
    fn operand_of(&self, name: &str) -> String {
        self.constant(&self.graph().node.iter().find(|node| node.output[0] == name).unwrap().input[1])
    }
}

/// Nodes as in `y = Add(a, b); z = Neg(y)`.
fn spell(nodes: &[NodeProto]) -> String {
    let line = |node: &NodeProto| format!("{} = {}({})", node.output.join(", "), node.op_type(), node.input.join(", "));
    nodes.iter().map(line).collect::<Vec<_>>().join("; ")
}

fn operators(nodes: &[NodeProto]) -> Vec<&str> {
    nodes.iter().map(NodeProto::op_type).collect()
}

fn body<'a>(node: &'a NodeProto, name: &str) -> &'a GraphProto {
    node.attribute.iter().find(|attribute| attribute.name() == name).unwrap().g.as_ref().unwrap()
}

/// An initializer as in `int64[2] 3 4`.
fn constant(graph: &GraphProto, name: &str) -> String {
    show(graph.initializer.iter().find(|tensor| tensor.name() == name).unwrap_or_else(|| panic!("no `{name}`")))
}

fn show(tensor: &shapecheck_onnx::proto::TensorProto) -> String {
    let tensor = Tensor::from_proto(tensor, None).unwrap();
    let elements: Vec<String> = match (tensor.strings(), tensor.integers(), tensor.floats()) {
        (Some(strings), ..) => strings.map(|text| String::from_utf8_lossy(text).into()).collect(),
        (_, Some(integers), _) => integers.map(|number| number.to_string()).collect(),
        (.., floats) => floats.unwrap().map(|number| number.to_string()).collect(),
    };
    format!("{}{:?} {}", tensor.elem(), tensor.shape(), elements.join(" "))
}
