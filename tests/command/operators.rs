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

/// `tests/runtime` holds the list equal to what its runs cover.
#[test]
fn ops_says_which_rules_were_never_run() {
    let (table, document) = (run(&["ops"]).out, run(&["ops", "--json"]).json());
    for (name, never_run) in [("Relu", false), ("LongformerAttention", true), ("EPContext", false)] {
        let known = shapecheck::known_operators().into_iter().find(|operator| operator.name == name).unwrap();
        let entry = document["operators"].as_array().unwrap().iter().find(|entry| entry["name"] == name).unwrap();
        let row = table.lines().find(|line| line.split_whitespace().next() == Some(name)).unwrap();
        assert_eq!([known.never_run, entry["never_run"] == true, row.ends_with("never run")], [never_run; 3], "{name}");
    }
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
