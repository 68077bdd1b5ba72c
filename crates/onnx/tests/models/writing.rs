//! Splicing annotations in.

use shapecheck_onnx::proto::{TypeProto, type_proto::Value};

use crate::*;

/// Checks the annotation of one model with `int8` against another.
fn check(before: &str, after: &str) {
    let annotated = annotate(&read(before), Some("int8"));
    assert_eq!(ModelProto::decode(&annotated[..]).unwrap(), parse(after));
}

#[test]
fn graphs_and_subgraphs_get_types() {
    check(
        "g (float x) => (y) <float w = {1}, float w, float other, float b> {
            a, b = A(x, w)  y = If <g = g (i) => (t, a) <float b> { u = B(i)  t = C(u) }> () }",
        "g (int8 x) => (int8 y) <float w = {1}, float w, float other, int8 b, int8 a> {
            a, b = A(x, w)  y = If <g = g (int8 i) => (int8 t, int8 a) <float b, int8 u> { u = B(i)  t = C(u) }> () }",
    );
}

#[test]
fn functions_get_types_from_ir_10() {
    let model = |ir, ty, entries| {
        format!(
            "<ir_version: {ir}> g () => () {{}}  f (p) => (q) {entries} {{ q = If <g = g () => ({ty} p) {{}}> () }}"
        )
    };
    check(&model(10, "", ""), &model(10, "int8", "<int8 p, int8 q>"));
    check(&model(9, "", ""), &model(9, "int8", ""));
}

#[test]
fn silence_keeps_the_interface_and_clears_inner_types() {
    let annotated = annotate(&read("g (float x) => (float y) <float a> { a = A(x)  b = B(a)  y = C(b) }"), None);
    assert_eq!(annotated, read("g (float x) => (float y) <a> { a = A(x)  b = B(a)  y = C(b) }").bytes()[..]);
}

#[test]
fn every_other_byte_is_kept() {
    let (unknown, weight) = (field(99, b"new"), field(98, &[7; 10_000]));
    let model = |ty| {
        let entry = [field(3, b"doc"), field(2, &encoded_type(ty)), unknown.clone(), field(1, b"a")].concat();
        let inner = [weight.clone(), field(13, &entry), field(1, &field(2, b"a")), weight.clone()].concat();
        let node = [unknown.clone(), field(5, &[field(6, &inner), unknown.clone()].concat())].concat();
        let output = [field(1, b"y"), field(2, &encoded_type(ty))].concat();
        [unknown.clone(), field(7, &[field(1, &node), field(12, &output)].concat()), weight.clone()].concat()
    };
    let before = Model::from_bytes(model("float")).unwrap();
    let pieces = before.annotated(&Everywhere(Some(encoded_type("int8[a, b]"))));
    let mut written = Vec::new();
    pieces.write_to(&mut written).unwrap();
    assert_eq!(written, model("int8[a, b]"));
    assert_eq!(pieces.len(), written.len());
    let borrowed = pieces.chunks().filter(|chunk| before.bytes().as_ptr_range().contains(&chunk.as_ptr()));
    assert_eq!(borrowed.count(), 3);
}

#[test]
fn denotations_survive_at_the_same_rank() {
    let denoted = |text| {
        let mut ty = TypeProto { denotation: Some("IMAGE".into()), ..text::parse_type(text).unwrap() };
        let Some(Value::TensorType(tensor)) = &mut ty.value else { panic!() };
        tensor.shape.as_mut().unwrap().dim[1].denotation = Some("DATA_CHANNEL".into());
        ty.encode_to_vec()
    };
    let model = |ty: Vec<u8>| field(7, &field(11, &[field(1, b"x"), field(2, &ty)].concat()));
    let before = Model::from_bytes(model(denoted("float[?, ?]"))).unwrap();
    assert_eq!(annotate(&before, Some("float[n, 3]")), model(denoted("float[n, 3]")));
    assert_eq!(annotate(&before, Some("float[n]")), model(encoded_type("float[n]")));
}
