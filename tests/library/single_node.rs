//! Inferring one node, with no model.

use shapecheck::{Argument, Code, ElemType, Inference, Operation, Options, Tensor};

use super::conditions;

fn typed(text: &str) -> Argument {
    Argument::Type(text.parse().unwrap())
}

fn outputs(inference: &Inference) -> Vec<String> {
    inference.outputs.iter().map(ToString::to_string).collect()
}

#[test]
fn formulas_and_constants_go_in_and_requirements_come_out() {
    let target = Argument::Constant(Tensor::from_ints(ElemType::Int64, &[2], &[-1, 4]).unwrap());
    let arguments = [("x", typed("float[2*a + 2*b]")), ("to", target)];
    let inferred = Operation::new("Reshape", &["x", "to"], &["y"]).infer(21, &arguments, &Options::new()).unwrap();
    assert_eq!(outputs(&inferred), ["float[(a + b)//2, 4]"]);
    assert_eq!(conditions(&inferred.contract.requirements), ["(a + b) % 2 == 0"]);
    assert_eq!((inferred.contract.assumptions, inferred.diagnostics), (vec![], vec![]));
}

#[test]
fn no_made_up_name_leaves() {
    let node = Operation::new("Unique", &["x"], &["y", "", "inverse"]).attribute("axis", 0);
    let inferred = node.infer(21, &[("x", typed("float[n, ?]"))], &Options::new()).unwrap();
    assert_eq!(outputs(&inferred), ["float[?, ?]", "unreachable", "int64[n]"]);
    let arguments = [("a", typed("float[?, ?]")), ("b", typed("float[?, 3]"))];
    let joined = Operation::new("Concat", &["a", "b"], &["c"]).attribute("axis", 0);
    assert_eq!(joined.infer(21, &arguments, &Options::new()).unwrap().contract.requirements, []);
}

#[test]
fn other_domains_and_custom_rules_apply() {
    let (arguments, node) = ([("x", typed("float[n, 8]"))], |name| Operation::new(name, &["x"], &["y"]));
    let options = Options::new().rules("my.Flip(x: T[r, c]) -> T[c, r]".parse().unwrap());
    assert_eq!(outputs(&node("Gelu").domain("com.microsoft").infer(1, &arguments, &options).unwrap()), ["float[n, 8]"]);
    assert_eq!(outputs(&node("Flip").domain("my").infer(1, &arguments, &options).unwrap()), ["float[8, n]"]);
}

#[test]
fn a_clash_is_a_diagnostic_and_a_missing_argument_an_error() {
    let (node, options) = (Operation::new("MatMul", &["a", "b"], &["c"]), Options::new());
    let arguments = [("a", typed("float[n, 3]")), ("b", typed("float[4, 5]"))];
    assert_eq!(node.infer(21, &arguments, &options).unwrap().diagnostics[0].code, Code::ShapeMismatch);
    assert!(node.infer(21, &arguments[..1], &options).unwrap_err().to_string().contains("`b`"));
}
