//! The text syntax.

use shapecheck_onnx::proto::{NodeProto, attribute_proto::AttributeType, tensor_shape_proto::dimension, type_proto};

use crate::*;

fn node(text: &str) -> NodeProto {
    parse(&format!("g () => () {{ {text} }}")).graph.unwrap().node.remove(0)
}

#[test]
fn shapes() {
    let dims = |text| match text::parse_type(text).unwrap().value {
        Some(type_proto::Value::TensorType(ty)) => ty.shape.map(|s| s.dim.into_iter().map(|dim| dim.value).collect()),
        _ => panic!(),
    };
    assert_eq!(dims("float"), Some(vec![]));
    assert_eq!(dims("float[]"), None);
    let name = |name: &str| Some(dimension::Value::DimParam(name.into()));
    let expected = vec![Some(dimension::Value::DimValue(-1)), None, name("inf"), name("a + \"b\"")];
    assert_eq!(dims(r#"int8[-1, ?, inf, "a + \"b\""]"#), Some(expected));
}

#[test]
fn operands_may_be_skipped() {
    for (text, inputs) in [("", &[][..]), (",x", &["", "x"]), (",", &[""]), ("x,", &["x"]), (r#"x,"""#, &["x", ""])] {
        assert_eq!(node(&format!("y = Op({text})")).input, inputs);
    }
}

#[test]
fn attribute_kinds() {
    use AttributeType::*;
    let node = node(
        r#"y = Op() <a = 1, b: float = 1, c = -Inf, d = 1e-3, e = "s", f = [1.5, 2], g: strings = [], h = float,
                     i = float {1}, j = info () => () {}, k = "a-b" () => () {}, l = [int8 {1}], m: ints = @n>"#,
    );
    let kinds: Vec<_> = node.attribute.iter().map(|attribute| attribute.r#type()).collect();
    assert_eq!(
        kinds,
        [Int, Float, Float, Float, String, Floats, Strings, TypeProto, Tensor, Graph, Graph, Tensors, Ints]
    );
    assert_eq!(node.attribute[2].f, Some(f32::NEG_INFINITY));
    assert_eq!(node.attribute[5].floats, [1.5, 2.0]);
}

#[test]
fn line_ends_marks_and_scripts_change_nothing() {
    let windows = format!("\u{feff}# a comment\r\n{}", SAMPLE.replace('\n', "\r\n"));
    assert_eq!(read(&windows).bytes(), read(SAMPLE).bytes());
    assert_eq!(node("出力 = Op(क्षेत्र, größe)"), node(r#""出力" = Op("क्षेत्र", "größe")"#));
}

#[test]
fn errors_give_the_place() {
    for (text, error) in [
        ("g () => () {\n  é = Op(x y) }", "line 2, column 12: expected `)`, but found `y`"),
        ("g (flaot[2] x) => () {}", "line 1, column 4: expected a type, but found `flaot`"),
        ("g () => () {", "line 1, column 13: expected a node or `}`, but found the end of the text"),
        ("g (\"x) => () {}", "line 1, column 4: this string has no closing quote"),
        ("g (float x = {1e39})", "line 1, column 15: `1e39` is not a valid f32"),
        ("g (int64 x = {1.5})", "line 1, column 15: `1.5` is not a valid i64"),
        ("g (float[n] x = {1})", "line 1, column 4: a constant needs a tensor type whose sizes are all numbers"),
        ("g \x1b", "line 1, column 3: expected `=>`, but found `\\u{1b}`"),
    ] {
        assert_eq!(Model::from_text(text).unwrap_err().to_string(), error);
    }
    assert!(text::parse_type("float[2] x").is_err());
}
