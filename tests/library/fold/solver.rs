//! What only the solver knows.

use shapecheck::Error;

use super::*;

/// `y` is `x` reshaped to a target that is made of the sizes `n` and `m` of `x`, and of small constants.
fn reshaping(target: &str) -> String {
    format!(
        "g (float[n, m, 6] x) => (y) <int64[1] two = {{2}}, int64[1] three = {{3}}, int64[1] six = {{6}}> {{
          n = Shape<end = 1>(x)  m = Shape<start = 1, end = 2>(x)  both = Mul(n, m)  wide = Mul(m, six)
          target = Concat<axis = 0>({target})
          y = Reshape<allowzero = 1>(x, target)
        }}"
    )
}

#[test]
fn a_proved_size_is_a_constant_in_a_dynamic_shape() {
    let done = fold(
        "g (float[n, k] x, float[8, 4] w) => (y, half, whole, count) <int64 last = {1}, int64 two = {2}> {
          whole = Shape(x)  inner = Gather(whole, last)  half = Div(inner, two)  y = MatMul(x, w)  count = Size(w)
        }",
    );
    assert_eq!(done.nodes(), "whole = Shape(x); y = MatMul(x, w)");
    assert_eq!([done.constant("half"), done.constant("count")], ["int64[] 4", "int64[] 32"]);
}

#[test]
fn a_computed_target_becomes_a_constant_where_that_is_the_same() {
    for (target, constant) in [("n, m, two, three", "int64[4] 0 0 2 3"), ("both, six", "int64[2] -1 6")] {
        let done = fold(&reshaping(target));
        assert_eq!((operators(&done.graph().node), done.operand_of("y")), (vec!["Reshape"], constant.into()));
        assert!(done.graph().node[0].attribute.is_empty() && done.folded.assumptions().is_empty());
    }
}

#[test]
fn a_target_stays_computed_where_a_size_of_0_would_break_the_constant() {
    for target in ["n, wide", "m, n, six"] {
        assert!(fold(&reshaping(target)).nodes().ends_with("y = Reshape(x, target)"), "{target}");
    }
    let options = Options::new().assume("n >= 1".parse().unwrap());
    let done = fold_with(&model(&reshaping("n, wide")), &options, &FoldOptions::new());
    assert_eq!(done.operand_of("y"), "int64[2] 0 -1");
    assert_eq!(conditions(done.folded.assumptions()), ["n >= 1"]);
}

#[test]
fn an_assumption_is_listed_only_if_the_fold_relied_on_it() {
    let graph = |outputs: &str| {
        model(&format!(
            "g (float[n, 6] x, float[m] z) => ({outputs}) <int64[1] rest = {{-1}}> {{
              m = Shape(z)  target = Concat<axis = 0>(m, rest)  y = Reshape(x, target)
              first = Shape<end = 1>(y)  difference = Sub(first, m)  width = Shape<start = 1>(x)
            }}"
        ))
    };
    assert_eq!(conditions(&graph("width").analyze(&Options::new()).unwrap().contract().assumptions), ["m >= 1"]);
    let [relies, does_not] =
        ["difference", "width"].map(|it| fold_with(&graph(it), &Options::new(), &FoldOptions::new()));
    assert_eq!((relies.nodes(), relies.constant("difference")), (String::new(), "int64[1] 0".into()));
    assert_eq!(conditions(relies.folded.assumptions()), ["m >= 1"]);
    assert!(does_not.folded.assumptions().is_empty());
}

#[test]
fn nodes_that_do_nothing_go_and_so_does_all_that_is_unused() {
    let done = fold(
        "g (float[n, 4] x) => (y) <int64[1] zero = {0}, int64[1] end = {9223372036854775807}, float[1] idle = {1.0}> {
          size = Shape(x)
          a = Reshape(x, size)  b = Expand(a, size)  c = Cast<to = 1>(b)  d = Slice(c, zero, end)
          dead = Add(d, idle)
          y = Relu(d)
        }",
    );
    assert_eq!((done.nodes().as_str(), done.initializers().len()), ("y = Relu(x)", 0));
}

#[test]
fn nodes_that_only_keep_the_shape_stay() {
    let done = fold(
        "g (float[n, n] x) => (y)
        <int64[1] back = {-1}, int64[1] start = {-9223372036854775807}, int64[1] zero = {0}, int64[4] shift = {1, 0, -1, 0}>
        { a = Slice(x, back, start, zero, back)  b = Transpose(a)  y = Pad(b, shift) }",
    );
    assert_eq!(operators(&done.graph().node), ["Slice", "Transpose", "Pad"]);
}

#[test]
fn pins_make_a_static_model() {
    let done = fold_with(&model(&reshaping("m, n, six")), &Options::new().dim("n", 2).dim("m", 5), &FoldOptions::new());
    assert_eq!((done.nodes().as_str(), done.constant("target").as_str()), ("y = Reshape(x, target)", "int64[3] 5 2 6"));
    let analysis = done.folded.model().analyze(&Options::new()).unwrap();
    assert_eq!(crate::ty(&analysis, "x"), "float[2, 5, 6]");
}

#[test]
fn a_size_that_the_model_cannot_accept_is_refused_with_the_requirement() {
    let model = model("g (float[n] x, float[4] w) => (y) { y = MatMul(x, w) }");
    let error = model.analyze(&Options::new().dim("n", 5)).unwrap().fold(&FoldOptions::new()).unwrap_err();
    assert!(matches!(error, Error::Inconsistent { .. }));
    assert_eq!(error.to_string(), "the model cannot be folded: it requires n == 4");
}
