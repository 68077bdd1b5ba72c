//! The coverage of operators.

use serde_json::json;

use super::{Scratch, run};

#[test]
fn every_standard_operator_has_a_rule() {
    let operators = shapecheck::known_operators();
    let standard = operators.iter().filter(|operator| operator.standard);
    assert!(standard.clone().count() > 200);
    let lacking: Vec<_> = standard.filter(|operator| !operator.has_rule).map(|operator| operator.name).collect();
    assert_eq!(lacking, [""; 0]);
}

#[test]
fn ops_lists_what_a_model_uses_and_lacks() {
    let model = Scratch::new();
    let path = model.model("m.onnxtxt", "g (float[n] x) => (y) { a = Relu(x) b = Relu(a) y = Mystery(b) }");
    let expected = json!([
        {"domain": "ai.onnx", "name": "Mystery", "opset": 21, "nodes": 1, "support": "missing"},
        {"domain": "ai.onnx", "name": "Relu", "opset": 21, "nodes": 2, "support": "built-in"},
    ]);
    assert_eq!(run(&["ops", &path, "--json"]).json()["operators"], expected);
    assert!(run(&["ops"]).out.lines().any(|line| line.split_whitespace().take(3).eq(["Relu", "1", "6"])));
}
