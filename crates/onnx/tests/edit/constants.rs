//! The right place for a constant.

use shapecheck_onnx::{edit::EditError, proto::SparseTensorProto};

use super::*;

fn folded(text: &str, name: &str, elem: ElemType) -> String {
    let mut draft = draft(text);
    draft.set_constant(value(&draft, name), &scalar(elem)).unwrap();
    draft.remove_unused();
    outline(&mut draft)
}

#[test]
fn one_output_of_several_becomes_an_initializer() {
    let text = "g (x) => (a, b) { a, b = Split(x) }";
    assert_eq!(folded(text, "a", ElemType::Float), "(x) <a> a_1,b=Split(x) -> a,b");
}

#[test]
fn an_initializer_does_not_clash_with_an_earlier_branch() {
    let text = "g (x) => (y, t) { y = Run<body = b () => (t) { t = Abs(x) }>()  t = Neg(x) }";
    assert_eq!(folded(text, "t", ElemType::Float), "(x) <t> y=Run(){() t_2=Abs(x) -> t_2} -> y,t");
}

#[test]
fn a_function_holds_constant_nodes() {
    let text = r#"g (x) => (y) { y = local.F(x) }
        <domain: "local", opset_import: ["": 12]> F (p) => (q) {
            a = Neg(p)
            q = If(a) <then_branch = b () => (t) <float[1] w = {1}> { t = Abs(w) }>
        }"#;
    let function = |outline: String| outline.split_once("| F(p) ").unwrap().1.to_owned();
    assert_eq!(function(folded(text, "a", ElemType::Bool)), "a=Constant() q=If(a){() <w> t=Abs(w) -> t} -> q");
    assert_eq!(function(folded(text, "t", ElemType::Float)), "a=Neg(p) q=If(a){() t=Constant() -> t} -> q");
    assert_eq!(function(folded(text, "t", ElemType::Bfloat16)), "a=Neg(p) q=If(a){() <t>  -> t} -> q");
    let mut draft = draft(text);
    assert!(matches!(draft.set_constant(value(&draft, "a"), &scalar(ElemType::Bfloat16)), Err(EditError::NoPlace(_))));
    draft.inline_if(maker(&draft, "q"), true).unwrap();
    assert_eq!(function(outline(&mut draft)), "a=Neg(p) w=Constant() q=Abs(w) -> q");
}

#[test]
fn old_initializers_are_inputs() {
    let text = r#"<ir_version: 3, opset_import: ["": 8]> g (x, float[1] w = {1}) => (y) {
        a = Neg(w)  y = Run<body = b () => (t) { t = Abs(x) }>(a) }"#;
    assert_eq!(folded(text, "a", ElemType::Int64), "(x,a) <a> y=Run(a){() t=Abs(x) -> t} -> y");
    assert_eq!(folded(text, "t", ElemType::Float), "(x,w) <w> a=Neg(w) y=Run(a){() t=Constant() -> t} -> y");
    let hoisted = "(x,w,t_2) <w> <t_2> a=Neg(w) y=Run(a){() t=Identity(t_2) -> t} -> y";
    assert_eq!(folded(text, "t", ElemType::Int64), hoisted);
}

#[test]
fn a_constant_node_becomes_an_initializer() {
    let mut draft = draft("g () => (y) { a = Constant<value = float[2] {0, 1}>()  y = Neg(a) }");
    assert!(!draft.constant_to_initializer(maker(&draft, "y")).unwrap());
    assert!(draft.constant_to_initializer(maker(&draft, "a")).unwrap());
    assert_eq!(outline(&mut draft), "() <a> y=Neg(a) -> y");
    assert_eq!(Tensor::from_proto(&proto(&mut draft).graph.unwrap().initializer[0], None).unwrap(), floats(2));
}

#[test]
fn a_sparse_initializer_is_named_by_its_values() {
    let indices = Tensor::from_i64s(ElemType::Int64, &[2], &[0, 3]).unwrap().to_proto("");
    let sparse = SparseTensorProto { values: Some(floats(2).to_proto("s")), indices: Some(indices), dims: vec![4] };
    let mut model = proto(&mut draft("g (s) => (y) { y = Neg(s) }"));
    model.graph.as_mut().unwrap().input.clear();
    model.graph.as_mut().unwrap().sparse_initializer.push(sparse.clone());
    let mut draft = Draft::from_model(&Model::from_bytes(prost::Message::encode_to_vec(&model)).unwrap());
    draft.rename(value(&draft, "s"), "r").unwrap();
    let expected = SparseTensorProto { values: Some(floats(2).to_proto("r")), ..sparse };
    assert_eq!(proto(&mut draft).graph.unwrap().sparse_initializer, [expected]);
}
