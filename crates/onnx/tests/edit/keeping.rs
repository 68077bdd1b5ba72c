//! What no edit touches keeps its bytes.

use shapecheck_onnx::{
    Annotations, GraphId, TensorId, ValueId,
    edit::{EditError, NewNode},
    proto::{StringStringEntryProto, TensorAnnotation, TrainingInfoProto},
    text::{parse_model, parse_type},
    wire::put_header,
};

use super::*;

fn field(number: u32, payload: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    put_header(&mut bytes, number << 3 | 2, payload.len());
    [&bytes, payload].concat()
}

/// A model with an unknown field in each message, in which the value `name` is made, stored or described.
fn with_unknown_fields(name: &str, stored: &str) -> Vec<u8> {
    let message = |fields: &[Vec<u8>]| [fields.concat(), field(99, b"new")].concat();
    let attribute = message(&[field(1, b"k"), field(5, &message(&[floats(500).to_proto("").encode_to_vec()]))]);
    let node =
        message(&[field(1, stored.as_bytes()), field(2, name.as_bytes()), field(4, b"Op"), field(5, &attribute)]);
    let entry = message(&[field(1, name.as_bytes()), field(3, b"doc")]);
    let tensor = message(&[floats(500).to_proto(stored).encode_to_vec()]);
    let graph = message(&[
        field(1, &node),
        field(5, &tensor),
        field(12, &entry),
        field(13, &field(1, b"ghost")),
        field(13, &entry),
        field(14, &entry),
    ]);
    message(&[vec![8, 10], field(6, b"doc"), field(7, &graph), field(8, &message(&[vec![16, 21]]))])
}

#[test]
fn an_edit_changes_only_its_own_bytes() {
    let mut draft = Draft::from_model(&Model::from_bytes(with_unknown_fields("a", "w")).unwrap());
    assert_eq!(draft.encode().unwrap().to_vec(), with_unknown_fields("a", "w"));
    for (old, new) in [("a", "b"), ("w", "v")] {
        draft.rename(value(&draft, old), new).unwrap();
        draft = Draft::from_model(&draft.to_model().unwrap());
    }
    assert_eq!(draft.encode().unwrap().to_vec(), with_unknown_fields("b", "v"));
}

struct Everywhere(Vec<u8>);

impl Annotations for Everywhere {
    fn value_type(&self, _: ValueId) -> Option<&[u8]> {
        Some(&self.0)
    }

    fn output_type(&self, _: GraphId, _: usize) -> Option<&[u8]> {
        Some(&self.0)
    }
}

#[test]
fn weights_are_shared_through_rounds_and_annotation() {
    let mut first = draft("g (x) => (y) { y = Neg(x) }");
    first.add_constant(first.main_graph(), "w", &floats(10_000)).unwrap();
    let original = Model::from_bytes(first.encode().unwrap().to_vec()).unwrap();
    let (id, types) = (TensorId::from_index(0), Everywhere(parse_type("float[2]").unwrap().encode_to_vec()));
    let once = Draft::from_model(&original).to_model().unwrap();
    let last = Draft::from_model(&once).to_model().unwrap().with_annotations(&types).unwrap();
    let raw = original.tensor(id).raw.unwrap();
    assert!(std::ptr::eq(last.tensor(id).raw.unwrap(), raw) && !last.tensor(id).external);
    assert!(last.encode().chunks().any(|chunk| chunk.as_ptr_range().end == raw.as_ptr_range().end));
    assert_eq!(Tensor::decode(last.tensor_bytes(id), None).unwrap(), floats(10_000));
    assert!(last.encode().to_vec() == original.annotated(&types).to_vec());
    assert!(once.annotated(&types).to_vec() == original.annotated(&types).to_vec());
}

#[test]
fn what_uneditable_parts_refer_to_stays() {
    let text = "g (x) => (y) <float s = {1}, float w = {1}, float v = {1}> {
        a = Neg(x)  y = Run<bodies: graphs = [b () => (t) { t = Abs(a) }]>() }";
    let mut source = parse_model(&format!("{HEADER} {text}")).unwrap();
    let entry =
        |key: &str, value: &str| vec![StringStringEntryProto { key: Some(key.into()), value: Some(value.into()) }];
    let annotation =
        TensorAnnotation { tensor_name: Some("x".into()), quant_parameter_tensor_names: entry("SCALE", "s") };
    source.graph.as_mut().unwrap().quantization_annotation.push(annotation);
    source.training_info.push(TrainingInfoProto { update_binding: entry("w", "next"), ..Default::default() });
    let mut draft = Draft::from_model(&Model::from_bytes(source.encode_to_vec()).unwrap());
    assert!(matches!(draft.rename(value(&draft, "a"), "b"), Err(EditError::Pinned(_))));
    draft.remove_node(maker(&draft, "a")).unwrap();
    draft.add_node(draft.main_graph(), NewNode::new("Exp", &["x"], &["a"])).unwrap();
    draft.remove_unused();
    assert_eq!(outline(&mut draft), "(x) <s> <w> a=Exp(x) y=Run() -> y");
    assert_eq!(proto(&mut draft).training_info, source.training_info);
}
