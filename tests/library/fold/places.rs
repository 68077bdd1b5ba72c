//! Where constants go: in functions, in old IR versions, and in the bodies of control flow.

use super::*;

#[test]
fn a_value_folded_in_a_function_is_a_constant_node() {
    let done = fold(
        r#"g (float[n] x) => (y) { y = my.OneMinus(x) }
        <domain: "my", opset_import: ["": 21]>
        OneMinus (x) => (y) { one = Constant<value_int = 1>()  real = Cast<to = 1>(one)  y = Sub(real, x) }"#,
    );
    let nodes = &done.proto.functions[0].node;
    assert_eq!(spell(nodes), "real = Constant(); y = Sub(real, x)");
    assert_eq!(show(nodes[0].attribute[0].t.as_ref().unwrap()), "float[] 1");
    assert!(done.initializers().is_empty());
}

#[test]
fn a_function_keeps_what_depends_on_its_call() {
    let done = fold(
        r#"g (float[3] x) => (y) { y = my.F<k = 2>(x) }
        <domain: "my", opset_import: ["": 21]>
        F <k> (x) => (y) {
          given = Constant<value_int: int = @k>()
          minus = Neg(given)
          like = CastLike(minus, x)
          size = Shape(x)
          same = Cast<to = 1>(x)
          wide = Expand(like, size)
          y = Add(same, wide)
        }"#,
    );
    assert_eq!(done.folded.after().operators, done.folded.before().operators);
}

#[test]
fn below_ir_version_4_an_initializer_is_an_input_too() {
    let done = fold_text(
        r#"<ir_version: 3, opset_import: ["": 9]>
        g (float[n] x, float[1] w) => (y) <float[1] w = {2.0}> { minus = Neg(w)  y = Mul(x, minus) }"#,
    );
    assert_eq!((done.inputs(), done.constant("minus").as_str()), (vec!["x", "minus"], "float[1] -2"));
}

#[test]
fn the_bodies_of_if_loop_and_scan_are_folded() {
    let done = fold(
        "g (float[n, 3] x, bool c, int64 trips) => (a, b, d) <float two = {2.0}> {
          a = If(c) <
            then_branch = t () => (p) { k = Neg(two)  p = Mul(x, k) },
            else_branch = e () => (q) { q = Abs(x) }>
          b = Loop(trips, c, x) <body = l (int64 i, bool go, s) => (go, next) {
            width = Shape<start = 1>(s)  real = Cast<to = 1>(width)  next = Add(s, real) }>
          d = Scan(x) <num_scan_inputs = 1, body = r (row) => (out) { four = Mul(two, two)  out = Sub(row, four) }>
        }",
    );
    let expected = [
        ("then_branch", "p = Mul(x, k)", "k", "float[] -2"),
        ("body", "next = Add(s, real)", "real", "float[1] 3"),
        ("body", "out = Sub(row, four)", "four", "float[] 4"),
    ];
    for (node, (attribute, nodes, name, value)) in done.graph().node.iter().zip(expected) {
        let body = body(node, attribute);
        assert_eq!([spell(&body.node), constant(body, name)], [nodes, value]);
    }
    assert_eq!((done.graph().node.len(), done.initializers().len()), (3, 0));
}

#[test]
fn a_decided_if_gives_way_to_its_branch_without_a_clash_of_names() {
    let done = fold(
        "g (float[n, 3] x) => (y) <int64[1] three = {3}> {
          width = Shape<start = 1>(x)
          c = Equal(width, three)
          a = If(c) <
            then_branch = t () => (p) <float w = {2.0}> { p = Mul(x, w) },
            else_branch = e () => (q) { q = Abs(x) }>
          y = If(c) <
            then_branch = t () => (p) <float w = {5.0}> { p = Add(a, w) },
            else_branch = e () => (q) { q = Abs(a) }>
        }",
    );
    let nodes = &done.graph().node;
    assert_eq!(operators(nodes), ["Mul", "Add"]);
    assert_eq!([done.operand_of(&nodes[0].output[0]), done.operand_of("y")], ["float[] 2", "float[] 5"]);
    assert_eq!(nodes[1].input[0], nodes[0].output[0]);
}

#[test]
fn a_branch_that_is_inlined_in_a_function_gets_constant_nodes() {
    let done = fold(
        r#"g (float[n] x) => (y) { y = my.F(x) }
        <domain: "my", opset_import: ["": 21]>
        F (x) => (y) {
          c = Constant<value = bool {1}>()
          y = If(c) <
            then_branch = t () => (p) <float w = {2.0}> { p = Mul(x, w) },
            else_branch = e () => (q) { q = Abs(x) }>
        }"#,
    );
    assert_eq!(spell(&done.proto.functions[0].node), "w = Constant(); y = Mul(x, w)");
}

#[test]
fn what_a_branch_or_a_body_learns_stays_inside_it() {
    let done = fold(
        "g (float[n] x, float[m] z, bool c, int64 trips) => (a, b, of_x, of_z) <float[2] w = {1.0, 2.0}> {
          of_x = Shape(x)
          a = If(c) <
            then_branch = t () => (p) { p = MatMul(x, w) },
            else_branch = e () => (q) { q = ReduceSum<keepdims = 0>(x) }>
          b = Loop(trips, c, a) <body = l (int64 i, bool go, s) => (go, next) { next = MatMul(z, w) }>
          of_z = Shape(z)
        }",
    );
    assert_eq!(operators(&done.graph().node), ["Shape", "If", "Loop", "Shape"]);
}

#[test]
fn a_state_that_changes_from_trip_to_trip_is_not_folded() {
    let done = fold(
        "g (int64 trips, bool c) => (grown, count) <float[1] one = {1.0}, int64[1] zero = {0}> {
          grown, count = Loop(trips, c, one, zero) <body = l (int64 i, bool go, s, k) => (go, next, size) {
            size = Shape(s)  next = Concat<axis = 0>(s, one) }>
        }",
    );
    assert_eq!(operators(&body(&done.graph().node[0], "body").node), ["Shape", "Concat"]);
}
