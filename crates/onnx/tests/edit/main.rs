//! Editing and saving models.

mod constants;
mod fusion;
mod keeping;
mod random;
mod saving;
mod surgery;

use prost::Message;
use shapecheck_onnx::{
    ElemType, Model, Tensor,
    edit::{Draft, DraftNode, DraftValue},
    proto::{GraphProto, ModelProto, NodeProto},
};

const HEADER: &str = r#"<ir_version: 10, opset_import: ["": 21, "local": 1]>"#;

fn model(text: &str) -> Model {
    let model =
        Model::from_text(&if text.starts_with('<') { text.into() } else { format!("{HEADER} {text}") }).unwrap();
    assert!(model.faults().iter().all(|fault| !fault.kind.leaves_no_meaning()), "{:?}", model.faults());
    model
}

fn draft(text: &str) -> Draft {
    Draft::from_model(&model(text))
}

/// The value of that name in the first graph that sees one.
fn value(draft: &Draft, name: &str) -> DraftValue {
    draft.graphs().into_iter().find_map(|graph| draft.find_value(graph, name).ok()).unwrap()
}

fn maker(draft: &Draft, name: &str) -> DraftNode {
    draft.producer(value(draft, name)).unwrap().unwrap()
}

fn floats(count: usize) -> Tensor {
    Tensor::from_f32s(&[count], &(0..count).map(|index| index as f32).collect::<Vec<_>>()).unwrap()
}

fn scalar(elem: ElemType) -> Tensor {
    Tensor::zero(elem)
}

/// Also checks that the quick way to a model gives the same bytes, and no fault.
fn proto(draft: &mut Draft) -> ModelProto {
    let (bytes, model) = (draft.encode().unwrap().to_vec(), draft.to_model().unwrap());
    assert!(model.faults().is_empty() || !draft.is_edited(), "{:?}", model.faults());
    assert!(model.encode().to_vec() == bytes);
    ModelProto::decode(&bytes[..]).unwrap()
}

/// The names and nodes of the main graph and the functions, on one line.
fn outline(draft: &mut Draft) -> String {
    let model = proto(draft);
    let functions = model.functions.iter().map(|it| {
        format!(" | {}({}) {} -> {}", it.name(), it.input.join(","), node_outlines(&it.node), it.output.join(","))
    });
    graph_outline(model.graph.as_ref().unwrap()) + &functions.collect::<String>()
}

fn graph_outline(graph: &GraphProto) -> String {
    let inputs: Vec<_> = graph.input.iter().map(|input| input.name()).collect();
    let outputs: Vec<_> = graph.output.iter().map(|output| output.name()).collect();
    let stored: String = graph.initializer.iter().map(|tensor| format!("<{}> ", tensor.name())).collect();
    format!("({}) {stored}{} -> {}", inputs.join(","), node_outlines(&graph.node), outputs.join(","))
}

fn node_outlines(nodes: &[NodeProto]) -> String {
    let outline = |node: &NodeProto| {
        let graphs = node.attribute.iter().filter_map(|it| Some(format!("{{{}}}", graph_outline(it.g.as_ref()?))));
        format!("{}={}({}){}", node.output.join(","), node.op_type(), node.input.join(","), graphs.collect::<String>())
    };
    nodes.iter().map(outline).collect::<Vec<_>>().join(" ")
}
