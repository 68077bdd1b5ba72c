//! Each kernel's results, written as `type[shape] values`.

use shapecheck_eval::Attribute::{self, Float, Int, Ints, String as Text};
use shapecheck_eval::{Call, EvalError, evaluate, has_kernel};
use shapecheck_onnx::tensor::Overflow;
use shapecheck_onnx::{ElemType, Tensor};

fn tensor(text: &str) -> Tensor {
    let (elem, rest) = text.trim().split_once('[').unwrap();
    let (shape, values) = rest.split_once(']').unwrap();
    let shape: Vec<usize> = shape.split_terminator(',').map(|size| size.parse().unwrap()).collect();
    let (elem, values) = (ElemType::from_name(elem).unwrap(), values.split_whitespace());
    match elem {
        ElemType::String => Tensor::from_strings(&shape, values.map(Vec::from).collect()),
        _ if elem.is_float() => {
            Tensor::from_rounded(elem, &shape, values.map(|v| v.parse().unwrap()), Overflow::NonFinite)
        }
        _ => Tensor::from_wrapped(elem, &shape, values.map(|v| v.parse().unwrap())),
    }
    .unwrap()
}

/// `node` is an operator and its opset. Tensors are separated by semicolons, and `_` is one that is left out.
#[track_caller]
fn check(node: &str, attributes: &[(&str, Attribute)], inputs: &str, expected: &str) {
    let (operator, opset) = node.split_once(' ').unwrap();
    let inputs: Vec<_> = inputs.split_terminator(';').map(|text| (text.trim() != "_").then(|| tensor(text))).collect();
    let inputs: Vec<_> = inputs.iter().map(Option::as_ref).collect();
    let (opset, outputs) = (opset.parse().unwrap(), expected.split(';').count());
    match evaluate(&Call { operator, opset, attributes, inputs: &inputs, outputs, max_elements: 100 }) {
        Ok(outputs) => assert_eq!(outputs, expected.split(';').map(tensor).collect::<Vec<_>>()),
        Err(EvalError::Undefined(_)) => assert_eq!("undefined", expected),
        Err(EvalError::TooLarge) => assert_eq!("too large", expected),
        Err(error) => assert_eq!("invalid", expected, "{error}"),
    }
}

fn to(elem: ElemType) -> (&'static str, Attribute<'static>) {
    ("to", Int(elem.code().into()))
}

#[test]
fn random_operators_have_no_kernel() {
    assert!(
        has_kernel("Add") && !["RandomNormal", "RandomUniformLike", "Bernoulli", "Dropout"].into_iter().any(has_kernel)
    );
}

#[test]
fn integer_arithmetic() {
    check("Add 14", &[], "int8[2] 127 -128; int8[] 1", "int8[2] -128 -127");
    check("Mul 14", &[], "uint64[] 18446744073709551615; uint64[] 18446744073709551615", "uint64[] 1");
    check("Div 14", &[], "int64[2] -7 7; int64[] 2", "int64[2] -3 3");
    check("Div 14", &[], "int64[] 1; int64[] 0", "undefined");
    check("Mod 13", &[], "int32[2] -7 7; int32[2] 3 -3", "int32[2] 2 -2");
    check("Mod 13", &[("fmod", Int(1))], "int32[2] -7 7; int32[2] 3 -3", "int32[2] -1 1");
    check("Pow 15", &[], "int64[2] 3 2; int64[2] 30 -1", "int64[2] 205891132094649 0");
    check("Pow 15", &[], "int64[] 3; int64[] 39", "undefined");
    check("BitShift 28", &[("direction", Text(b"RIGHT"))], "int8[3] -8 -8 8; int8[3] 1 9 -1", "int8[3] -4 -1 0");
    check("Clip 13", &[], "int32[2] 1 9; _; int32[] 5", "int32[2] 1 5");
    check(
        "Add 6",
        &[("broadcast", Int(1)), ("axis", Int(0))],
        "int32[2,2] 0 0 0 0; int32[2] 1 2",
        "int32[2,2] 1 1 2 2",
    );
    check("Add 14", &[], "int32[] 1; int64[] 1", "invalid");
}

#[test]
fn floats_round_in_their_own_type() {
    check("Add 14", &[], "float[] 16777216; float[] 1", "float[] 16777216");
    check("Add 14", &[], "float16[] 2048; float16[] 3", "float16[] 2052");
    check("Mul 14", &[], "float[] 90; float[] 1.3", "float[] 116.99999237");
    check("Round 22", &[], "double[3] 0.5 1.5 -2.5", "double[3] 0 2 -2");
    check("Max 13", &[], "float[2] 1 NaN; float[] 2", "float[2] 2 NaN");
    check("Equal 19", &[], "float[2] NaN -0; float[2] NaN 0", "bool[2] 0 1");
    check("Clip 6", &[("min", Float(0.5))], "float[2] 0 1", "float[2] 0.5 1");
}

#[test]
fn casts() {
    use ElemType::*;
    check("Cast 21", &[to(Bfloat16)], "float[2] 257 259", "bfloat16[2] 256 260");
    check("Cast 21", &[to(Int8)], "int16[] 200", "int8[] -56");
    check("Cast 21", &[to(Uint8)], "float[2] 255.9 -0.5", "uint8[2] 255 0");
    for value in ["float[] 9223372036854775808", "float[] NaN", "float[] -inf"] {
        check("Cast 21", &[to(Int64)], value, "undefined");
    }
    check("Cast 24", &[to(Float8E4M3Fn)], "float[2] 1000 -inf", "float8e4m3fn[2] 448 -448");
    check("Cast 24", &[to(Float8E5M2), ("saturate", Int(0))], "float[] 1e6", "float8e5m2[] inf");
    check("Cast 24", &[to(Float8E8M0)], "float[2] 1.1 4", "float8e8m0[2] 2 4");
    check("Cast 24", &[to(Float8E8M0)], "float[] -1", "undefined");
    check("Cast 21", &[to(Float)], "string[2] 1e3 -INF", "float[2] 1000 -inf");
    check("Cast 1", &[("to", Text(b"INT32"))], "bool[] 1", "int32[] 1");
    check("CastLike 21", &[], "int64[] -12; string[0]", "string[] -12");
}

#[test]
fn quantisation() {
    check("QuantizeLinear 21", &[], "float[3] 1 3 900; float[] 2; int8[] 1", "int8[3] 1 3 127");
    check("DequantizeLinear 21", &[("axis", Int(0))], "int4[2,1] -8 7; float16[2] 2 3", "float16[2,1] -16 21");
    check("DequantizeLinear 21", &[("block_size", Int(2))], "uint8[1,3] 1 2 3; float[1,2] 1 10", "float[1,3] 1 2 30");
}

#[test]
fn shapes() {
    check("Shape 15", &[("start", Int(-2))], "float[0,2,3]", "int64[2] 2 3");
    check("Reshape 14", &[], "int4[2,1,2] 1 2 3 4; int64[2] 0 -1", "int4[2,2] 1 2 3 4");
    check("Reshape 14", &[], "float[0,2]; int64[2] 0 -1", "invalid");
    check("Squeeze 11", &[("axes", Ints(&[-1]))], "bool[1,1] 1", "bool[1] 1");
    check("Squeeze 13", &[], "bool[1,1] 1; int64[0]", "bool[] 1");
    check("Unsqueeze 13", &[], "float[0]; int64[2] -1 0", "float[1,0,1]");
    check("Unsqueeze 13", &[], "float[0]; int64[2] 0 0", "invalid");
    check("Flatten 13", &[("axis", Int(2))], "float[0,3]", "float[0,1]");
}

#[test]
fn layouts() {
    check("Transpose 21", &[], "bfloat16[2,3] 1 2 3 4 5 6", "bfloat16[3,2] 1 4 2 5 3 6");
    check("Concat 13", &[("axis", Int(-1))], "string[2,1] a b; string[2,0]; string[2,1] c d", "string[2,2] a c b d");
    check("Tile 13", &[], "int8[2,1] 1 2; int64[2] 2 2", "int8[4,2] 1 1 2 2 1 1 2 2");
    check("Slice 9", &[("starts", Ints(&[1])), ("ends", Ints(&[99]))], "int8[3] 1 2 3", "int8[2] 2 3");
    check("Slice 13", &[], "int8[4] 1 2 3 4; int64[1] -1; int64[1] -9; _; int64[1] -2", "int8[2] 4 2");
    check("Slice 13", &[], "int8[3] 1 2 3; int64[1] 1; int64[1] 9223372036854775807; _; int64[1] -1", "int8[2] 2 1");
    check("Split 18", &[("num_outputs", Int(2))], "int8[3] 1 2 3", "int8[2] 1 2; int8[1] 3");
    check("Pad 19", &[("mode", Text(b"reflect"))], "int8[4] 1 2 3 4; int64[2] -1 2", "int8[5] 2 3 4 3 2");
    check("Pad 2", &[("pads", Ints(&[1, 0])), ("value", Float(7.0))], "float[1] 1", "float[2] 7 1");
    check("Where 16", &[], "bool[2] 1 0; string[] a; string[2,1] b c", "string[2,2] a b a c");
    check("Trilu 14", &[("upper", Int(0))], "int8[2,2] 1 2 3 4", "int8[2,2] 1 0 3 4");
}

#[test]
fn indexing() {
    check("Gather 13", &[("axis", Int(1))], "int8[2,2] 1 2 3 4; int32[] -1", "int8[2] 2 4");
    check("Gather 13", &[], "int8[2] 1 2; int64[] 2", "undefined");
    check("GatherElements 13", &[], "int8[2,2] 1 2 3 4; int64[1,2] 1 0", "int8[1,2] 3 2");
    check("GatherND 13", &[("batch_dims", Int(1))], "int8[2,2] 1 2 3 4; int64[2,1] 1 0", "int8[2] 2 3");
    check("Compress 11", &[], "int8[2,2] 1 2 3 4; bool[3] 0 1 1", "int8[2] 2 3");
    check("ScatterElements 18", &[], "int8[2] 1 2; int64[1] -1; int8[1] 9", "int8[2] 1 9");
    let twice = "int8[2] -1 2; int64[2,1] 0 0; int8[2] -3 -4";
    check("ScatterND 18", &[], twice, "undefined");
    check("ScatterND 18", &[("reduction", Text(b"add"))], twice, "int8[2] -8 2");
    check("ScatterND 29", &[("reduction", Text(b"mean"))], twice, "int8[2] -3 2");
}

#[test]
fn generators() {
    check("Range 11", &[], "int64[] 5; int64[] 0; int64[] -2", "int64[3] 5 3 1");
    check("Range 11", &[], "int64[] 5; int64[] 0; int64[] 0", "invalid");
    // In float, 0.3 is a little more than three times 0.1.
    check("Range 11", &[], "float[] 0; float[] 0.3; float[] 0.1", "float[4] 0 0.1 0.2 0.3");
    check("OneHot 11", &[], "int64[2] -1 5; float[] 2; int8[2] 3 4", "int8[2,2] 3 4 3 3");
    check("EyeLike 22", &[("k", Int(1))], "float[1,3] 5 5 5", "float[1,3] 0 1 0");
    check("ConstantOfShape 21", &[], "int64[0]", "float[] 0");
    check("Constant 21", &[("value_ints", Ints(&[4]))], "", "int64[1] 4");
}

#[test]
fn reductions_and_products() {
    check("ReduceSum 11", &[("axes", Ints(&[0]))], "int32[2,2] 1 2 3 4", "int32[1,2] 4 6");
    check("ReduceSum 13", &[("noop_with_empty_axes", Int(1))], "int32[2] 1 2", "int32[2] 1 2");
    check("ReduceProd 18", &[("keepdims", Int(0))], "int64[0]", "int64[] 1");
    check("ReduceProd 18", &[], "int32[2] 1048576 1048576", "undefined");
    check("ReduceMean 18", &[], "int64[2] -7 0", "int64[1] -3");
    check("ReduceMax 20", &[], "float[0]", "float[1] -inf");
    check("ArgMin 13", &[("select_last_index", Int(1))], "float[3] 1 1 2", "int64[1] 1");
    check("TopK 11", &[], "int8[3] 1 2 2; int64[1] 2", "int8[2] 2 2; int64[2] 1 2");
    check("NonZero 13", &[], "float[2,2] -0 1 2 0", "int64[2,2] 0 1 1 0");
    check("CumSum 14", &[("reverse", Int(1)), ("exclusive", Int(1))], "int32[3] 1 2 3; int32[] 0", "int32[3] 5 3 0");
    check("MatMul 13", &[], "int32[2] 1 2; int32[2,2,1] 1 2 3 4", "int32[2,1] 5 11");
    check(
        "Gemm 13",
        &[("transB", Int(1)), ("beta", Float(2.0))],
        "float[1,2] 1 2; float[1,2] 3 4; float[] 1",
        "float[1,1] 13",
    );
}

#[test]
fn large_results_are_refused_before_they_are_allocated() {
    check("ConstantOfShape 21", &[], "int64[1] 1000000000000", "too large");
    check("Expand 13", &[], "int8[] 1; int64[2] 4294967296 4294967296", "too large");
    check("Range 11", &[], "int64[] 0; int64[] 9223372036854775807; int64[] 1", "too large");
    check("MatMul 13", &[], "float[1000000000,0]; float[0,1000000000]", "too large");
    check("ReduceSum 13", &[], "float[1000000000000,0]; int64[1] 1", "too large");
    check("Concat 13", &[("axis", Int(1))], "float[1000000000000,0]; float[1000000000000,0]", "float[1000000000000,0]");
}
