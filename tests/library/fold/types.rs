//! A folded tensor has its exact element type.

use super::*;

#[test]
fn a_transposed_bfloat16_weight_stays_bfloat16() {
    let done = fold(
        "g (bfloat16[n, 3] x) => (y) <bfloat16[2, 3] w = {16256, 16384, 16448, 16512, 16544, 16576}>
        { turned = Transpose(w)  y = MatMul(x, turned) }",
    );
    assert_eq!(done.nodes(), "y = MatMul(x, turned)");
    assert_eq!(done.initializers(), ["turned"]);
    assert_eq!(done.constant("turned"), "bfloat16[3, 2] 1 4 2 5 3 6");
}

#[test]
fn a_cast_to_bfloat16_gives_bfloat16_with_ties_to_even() {
    let done = fold(
        "g (bfloat16[n, 3] x) => (y) <float[3] wide = {2.5, 257.0, 259.0}>
        { narrow = Cast<to = 16>(wide)  y = Mul(x, narrow) }",
    );
    assert_eq!(done.nodes(), "y = Mul(x, narrow)");
    assert_eq!(done.constant("narrow"), "bfloat16[3] 2.5 256 260");
}

#[test]
fn narrow_types_round_and_saturate() {
    let done = fold_text(
        r#"<ir_version: 12, opset_import: ["": 25]>
        g () => (half, clamped, lost, tiny, nibbles, pairs, truths)
        <float[3] big = {1e6, 2049.0, -0.3}, int32[3] small = {1, 0, -2}> {
          half = Cast<to = 10>(big)
          clamped = Cast<to = 17>(big)
          lost = Cast<to = 17, saturate = 0>(big)
          tiny = Cast<to = 23>(big)
          nibbles = Cast<to = 22>(small)
          pairs = Cast<to = 26>(small)
          truths = Cast<to = 9>(small)
        }"#,
    );
    assert_eq!(done.constant("half"), "float16[3] inf 2048 -0.300048828125");
    assert_eq!(done.constant("clamped"), "float8e4m3fn[3] 448 448 -0.3125");
    assert_eq!(done.constant("lost"), "float8e4m3fn[3] NaN NaN -0.3125");
    assert_eq!(done.constant("tiny"), "float4e2m1[3] 6 6 -0.5");
    assert_eq!(done.constant("nibbles"), "int4[3] 1 0 -2");
    assert_eq!(done.constant("pairs"), "int2[3] 1 0 -2");
    assert_eq!(done.constant("truths"), "bool[3] 1 0 1");
}

#[test]
fn strings_fold() {
    let done = fold(r#"g () => (y) <string[2] words = {"a", "b"}, int64[3] at = {1, 1, 0}> { y = Gather(words, at) }"#);
    assert_eq!(done.constant("y"), "string[3] b b a");
}

#[test]
fn an_undefined_result_and_an_operator_without_a_kernel_stay_nodes() {
    let done = fold(
        "g () => (a, b, c) <float[1] big = {300.0}, int32[100] z = {ZEROS}>
        { a = Cast<to = 3>(big)  b = Div(z, z)  c = Softplus(big) }"
            .replace("ZEROS", &["0"; 100].join(", "))
            .as_str(),
    );
    assert_eq!(done.nodes(), "a = Cast(big); b = Div(z, z); c = Softplus(big)");
}
