//! Rules in Rust, and bodies as rules.

use shapecheck::rule::{Node, Outcome, Rules};
use shapecheck::{Code, Options, shape};

use super::{analyze, codes, conditions, model, ty};

const CALL: &str = "g (float[n] x) => (z) { y = my.F(x)  z = Concat<axis = 0>(x, x) }";

fn times(factor: i64) -> impl Fn(&Node) -> Outcome {
    move |node| {
        node.set_elem(0, node.elem(0));
        let [size] = node.dims(0)?;
        node.set_shape(0, shape![factor * size])
    }
}

#[test]
fn the_imported_version_selects_the_rule() {
    let rules = Rules::new().with("my", "F", ..3, times(2)).with("my", "F", 3..=4, times(3));
    assert_eq!(ty(&analyze(CALL, rules.with("my", "F", 5.., times(5))), "y"), "float[3*n]");
    assert_eq!(codes(&analyze(CALL, Rules::new().with("my", "F", 4.., times(2)))), [Code::NoRule]);
}

#[test]
fn a_rule_replaces_a_built_in_one_and_an_earlier_one() {
    let rules = Rules::new().with("", "Relu", .., times(2)).with("ai.onnx", "Relu", .., times(7));
    assert_eq!(ty(&analyze("g (float[n] x) => (y) { y = Relu(x) }", rules), "y"), "float[7*n]");
}

#[test]
fn a_rule_that_fails_or_panics_is_a_diagnostic_on_its_node() {
    let fails = |node: &Node| Err(node.fail(Code::RuleFailed, "is out of order"));
    let panics = |node: &Node| node.set_shape(0, shape![node.shape(0)?[5]]);
    for (rules, words) in [
        (Rules::new().with("my", "F", .., fails), "F is out of order"),
        (Rules::new().with("my", "F", .., panics), "panicked"),
    ] {
        let analysis = analyze(CALL, rules);
        let [error] = analysis.diagnostics() else { panic!("{analysis:?}") };
        assert_eq!((error.code, error.node.as_ref().unwrap().operator.as_str()), (Code::RuleFailed, "my.F"));
        assert!(error.message.contains(words), "{error}");
        assert_eq!([ty(&analysis, "y"), ty(&analysis, "z")], ["?", "float[2*n]"]);
    }
}

#[test]
fn a_body_is_a_rule_with_its_constants_and_requirements() {
    let body = model("g (x) => (y) <int64[2] pairs = {-1, 2}> { y = Reshape(x, pairs) }");
    let rules = Rules::new().with_body("my", "F", .., &body).unwrap();
    let analysis = analyze(CALL, rules.clone());
    assert_eq!(ty(&analysis, "y"), "float[n//2, 2]");
    assert_eq!(conditions(&analysis.contract().requirements), ["n % 2 == 0"]);
    assert_eq!(analysis.values().map(|value| value.name()).collect::<Vec<_>>(), ["x", "y", "z"]);
    assert!(!analysis.to_bytes().unwrap().windows(7).any(|bytes| bytes == b"Reshape"));

    let odd = model(CALL).analyze(&Options::new().rules(rules).dim("n", 3)).unwrap();
    assert_eq!(conditions(&odd.rejection().unwrap().broken), ["n % 2 == 0"]);
}

#[test]
fn a_function_as_a_body_reads_the_attributes_of_each_node() {
    let body = model(
        r#"g () => () {}
        <domain: "my", opset_import: ["": 21]> F <axis> (x) => (y) { y = Concat<axis: int = @axis>(x, x) }"#,
    );
    let graph = "g (float[n, m] x) => (a, b) { a = my.F<axis = 0>(x)  b = my.F<axis = 1>(x) }";
    let analysis = analyze(graph, Rules::new().with_body("my", "F", .., &body).unwrap());
    assert_eq!([ty(&analysis, "a"), ty(&analysis, "b")], ["float[2*n, m]", "float[n, 2*m]"]);
}

#[test]
fn a_written_rule_wins_over_a_composed_one_in_either_order() {
    let body = model("g (x) => (y) { y = Neg(x) }");
    let first = Rules::new().with("my", "F", .., times(2)).with_body("my", "F", .., &body).unwrap();
    let last = Rules::new().with_body("my", "F", .., &body).unwrap().with("my", "F", .., times(2));
    assert_eq!([first, last].map(|rules| ty(&analyze(CALL, rules), "y")), ["float[2*n]"; 2]);
}

#[test]
fn bodies_that_call_each_other_end() {
    let calling = |name: &str| model(&format!("g (x) => (y) {{ y = my.{name}(x) }}"));
    let itself = Rules::new().with_body("my", "F", .., &calling("F")).unwrap();
    let each_other =
        Rules::new().with_body("my", "F", .., &calling("G")).unwrap().with_body("my", "G", .., &calling("F")).unwrap();
    for rules in [itself, each_other] {
        let analysis = analyze(CALL, rules);
        assert!(matches!(codes(&analysis)[..], [Code::Recursion | Code::Budget]), "{analysis:?}");
        assert_eq!(ty(&analysis, "y"), "?");
    }
}

#[test]
fn elements_that_do_not_fit_the_output_are_forgotten() {
    let stretch = |node: &Node| {
        node.set_elem(0, node.elem(0));
        node.set_shape(0, shapecheck::shape![4])?;
        node.keep_elements(0, 0)
    };
    let graph = "g (float[n, m] x) => (y) <int64[1] last = {3}> {
        sizes = Shape(x)
        long = my.Stretch(sizes)
        y = ScatterElements(long, last, last)
    }";
    let analysis = analyze(graph, Rules::new().with("my", "Stretch", .., stretch));
    assert_eq!(ty(&analysis, "y"), "int64[4]");
    assert_ne!(analysis.value("long").unwrap().elements().map(|elements| elements.len()), Some(2));
}
