//! Valid protobuf that no ONNX tool writes.

use shapecheck_onnx::{FaultKind, ReadError, Source, Tensor, wire::Lenient};

use crate::*;

#[test]
fn a_graph_in_two_parts_is_their_merge() {
    let (mut first, mut second) = (parse(SAMPLE), ModelProto::default());
    let whole = first.clone();
    let graph = first.graph.as_mut().unwrap();
    let rest = second.graph.insert(Default::default());
    (rest.node, rest.output) = (graph.node.split_off(2), std::mem::take(&mut graph.output));
    let model = Model::from_bytes([first.encode_to_vec(), second.encode_to_vec()].concat()).unwrap();
    assert_eq!(model.faults(), []);
    assert_eq!(ModelProto::decode(&model.bytes()[..]).unwrap(), whole);
}

#[test]
fn a_type_in_two_parts_is_their_merge() {
    let [elem, shape] = [field(1, &[8, 1]), field(1, &field(2, &field(1, &[8, 3])))];
    let input = [field(1, b"x"), field(2, &elem), field(2, &shape)].concat();
    let model = Model::from_bytes(field(7, &field(11, &input))).unwrap();
    let declared = model.declared_type(value(&model, "x")).unwrap();
    assert_eq!(shapecheck_onnx::proto::TypeProto::read(declared).unwrap(), text::parse_type("float[3]").unwrap());
}

#[test]
fn an_unknown_group_is_passed_over_and_kept() {
    // Field 100 holds a number, a string, and a group of its own.
    let group = [&[0xa3, 0x06, 8, 1][..], &field(2, b"\x24"), &[0x1b, 0x1c, 0xa4, 0x06]].concat();
    let bytes = [&group[..], read(SAMPLE).bytes()].concat();
    let model = Model::from_bytes(bytes.clone()).unwrap();
    assert_eq!(model.node_count(), read(SAMPLE).node_count());
    assert!(annotate(&model, Some("float[1]")).starts_with(&group));

    assert!(matches!(Model::from_bytes(group[..group.len() - 2].to_vec()), Err(ReadError::Truncated)));
    assert!(matches!(Model::from_bytes(vec![0x1b, 0x24]), Err(ReadError::Damaged(0))));
    assert!(Model::from_bytes(vec![0x1b; 1 << 20]).is_err());
}

#[test]
fn names_that_are_not_utf8_stay_distinct_and_keep_their_bytes() {
    let text = "g (float[N1] X1) => (Y1) <int64[1] W1 = {7}> { [N2] X2 = Neg(X1)  Y1 = Reshape(X2, W1) }";
    let mut bytes = read(text).bytes().to_vec();
    for at in (1..bytes.len())
        .filter(|&at| b"NWXY".contains(&bytes[at - 1]) && b"12".contains(&bytes[at]))
        .collect::<Vec<_>>()
    {
        bytes[at] += 0xc0;
    }
    let model = Model::from_bytes(bytes).unwrap();
    assert_eq!(model.faults(), []);
    let names: Vec<_> = values(&model).map(|value| model.value_name(value)).collect();
    assert_eq!(names, [r"X\xf1", r"W\xf1", r"X\xf2", r"Y\xf1"]);
    assert_eq!(model.node_name(NodeId::from_index(0)), r"N\xf2");

    let Source::Initializer(weight) = model.value_source(value(&model, r"W\xf1")) else { panic!() };
    assert_eq!(Tensor::decode(model.tensor_bytes(weight), None).unwrap().to_i64s().unwrap(), [7]);
    let declared = model.declared_type(value(&model, r"X\xf1")).unwrap();
    assert!(format!("{:?}", shapecheck_onnx::proto::TypeProto::read(declared).unwrap()).contains(r"N\\xf1"));
    let written = Model::from_bytes(annotate(&model, Some("float[7]"))).unwrap();
    assert!(written.faults().is_empty() && written.declared_type(value(&written, r"X\xf2")).is_some());
}

#[test]
fn the_last_of_two_initializers_counts() {
    let model = read("g () => (x) <int64 x = {1}, int64 x = {2}> {}");
    assert!(matches!(model.faults(), [fault] if fault.kind == FaultKind::RepeatedInitializer));
    let Source::Initializer(tensor) = model.value_source(value(&model, "x")) else { panic!() };
    assert_eq!(Tensor::decode(model.tensor_bytes(tensor), None).unwrap().to_i64s().unwrap(), [2]);
    assert_eq!(model.graph(model.main_graph()).initializers.len(), 1);
}
