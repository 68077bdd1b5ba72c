//! The view that everything after the walk reads.

use std::sync::Arc;

use shapecheck_engine::Settings;
use shapecheck_engine::facts::Facts;
use shapecheck_onnx::Model;

#[test]
fn a_value_knows_its_producer_and_its_users_in_subgraphs_too() {
    let text = r#"<ir_version: 10, opset_import: ["": 21]> g (float[n] x, bool c) => (z) {
        y = Relu(x)
        w = Add(y, y)
        z = If<then_branch = t () => (a) { a = Neg(y) }, else_branch = e () => (b) { b = Abs(w) }>(c)
    }"#;
    let model = Arc::new(Model::from_text(text).unwrap());
    let facts = Facts::infer(&model, &Settings::new(|_, _| None)).unwrap();
    let value = |name| model.values_of(model.main_graph()).find(|&value| model.value_name(value) == name).unwrap();
    let operator = |node| model.operator_of(node).name.as_str();
    assert_eq!([value("x"), value("y")].map(|value| facts.producer(value).map(operator)), [None, Some("Relu")]);
    assert_eq!(Vec::from_iter(facts.users(value("y")).iter().copied().map(operator)), ["Add", "Add", "Neg"]);
    assert_eq!(facts.users(value("z")), []);
}
