//! Nodes, names, uses and branches.

use shapecheck_onnx::{
    NodeId, Opset,
    edit::{AttributeValue, EditError, NewNode},
    proto::attribute_proto::AttributeType,
    text::parse_type,
};

use super::*;

fn rewired(text: &str, old: &str, new: &str) -> String {
    let mut draft = draft(text);
    assert!(draft.rewire(value(&draft, old), value(&draft, new)).unwrap());
    draft.remove_unused();
    outline(&mut draft)
}

#[test]
fn a_model_is_built_from_nothing() {
    let mut draft = Draft::new(10, &[Opset { domain: String::new(), version: 21 }]);
    let (main, float) = (draft.main_graph(), parse_type("float[2]").unwrap());
    draft.add_input(main, "c", Some(&parse_type("bool").unwrap())).unwrap();
    draft.add_constant(main, "w", &floats(2)).unwrap();
    let mut choice = NewNode::new("If", &["c"], &["y"]).name("choice");
    for name in ["then_branch", "else_branch"] {
        let branch = draft.add_subgraph(main, name).unwrap();
        draft.add_output(branch, value(&draft, "w"), Some(&float)).unwrap();
        choice = choice.attribute(name, AttributeValue::Graph(branch));
    }
    draft.add_node(main, choice).unwrap();
    draft.add_output(main, value(&draft, "y"), Some(&float)).unwrap();
    assert_eq!(outline(&mut draft), "(c) <w> y=If(c){() w_1=Identity(w) -> w_1}{() w_2=Identity(w) -> w_2} -> y");
    assert_eq!(proto(&mut draft).graph.unwrap().output[0].r#type, Some(float));
}

#[test]
fn attributes_and_metadata_read_back() {
    let mut draft = draft(r#"g (x) => (y) { y = local.F(x) } <domain: "local"> F <k> (p) => (q) { q = Op(p) }"#);
    let node = maker(&draft, "q");
    let values = [
        AttributeValue::Int(-1),
        AttributeValue::Float(0.5),
        AttributeValue::String(b"\xff".into()),
        AttributeValue::Ints(vec![]),
        AttributeValue::Floats(vec![1.0]),
        AttributeValue::Strings(vec![b"a".into()]),
        AttributeValue::Tensor(floats(2)),
        AttributeValue::Tensor(floats(2000)),
        AttributeValue::Type(parse_type("seq(float[n])").unwrap()),
        AttributeValue::Reference("k".into(), AttributeType::Int),
    ];
    for value in values {
        draft.set_attribute(node, "a", value.clone()).unwrap();
        let again = Draft::from_model(&draft.to_model().unwrap());
        assert_eq!(again.attribute_names(node).unwrap(), ["a"]);
        assert_eq!(again.attribute(node, "a").unwrap(), Some(value));
    }
}

#[test]
fn outputs_keep_their_names() {
    let chain = "g (x) => (y, z) { a = Neg(x)  y = Abs(a)  z = Exp(y) }";
    assert_eq!(rewired(chain, "y", "a"), "(x) y=Neg(x) z=Exp(y) -> y,z");
    assert_eq!(rewired(chain, "y", "x"), "(x) z=Exp(x) y=Identity(x) -> y,z");
    assert_eq!(rewired(chain, "z", "y"), "(x) a=Neg(x) y=Abs(a) z=Identity(y) -> y,z");
    let branch = "g (x) => (y) { a = Neg(x)  y = Run<body = b () => (t) { t = Abs(a) }>() }";
    assert_eq!(rewired(branch, "t", "a"), "(x) a=Neg(x) y=Run(){() t=Identity(a) -> t} -> y");
}

#[test]
fn an_identity_that_must_stay_is_no_change() {
    let mut draft = draft("g (x) => (y) { y = Identity(x) }");
    assert!(!draft.rewire(value(&draft, "y"), value(&draft, "x")).unwrap());
    assert!(!draft.remove_unused() && !draft.is_edited());
}

#[test]
fn a_node_is_inserted_after_a_value() {
    let mut draft = draft("g (x) => (y) { a = Neg(x)  y = Add(a, a) }");
    draft.add_node(draft.main_graph(), NewNode::new("Abs", &["a"], &["b"])).unwrap();
    draft.rewire(value(&draft, "a"), value(&draft, "b")).unwrap();
    assert_eq!(outline(&mut draft), "(x) a=Neg(x) b=Abs(a) y=Add(b,b) -> y");
}

#[test]
fn inner_names_give_way() {
    let text = "g (x) => (y) { a = Neg(x)  y = Run<body = b (x) => (t) { t = Add(a, x) }>() }";
    assert_eq!(rewired(text, "a", "x"), "(x) y=Run(){(x_1) t=Add(x,x_1) -> t} -> y");
    let mut draft = draft(text);
    draft.rename(value(&draft, "a"), "t").unwrap();
    assert_eq!(outline(&mut draft), "(x) t=Neg(x) y=Run(){(x_1) t_1=Add(t,x_1) -> t_1} -> y");
}

#[test]
fn a_replacement_takes_the_place_and_uses_but_not_the_type() {
    let mut draft = draft("g (x) => (y) <float[2] a> { a = Neg(x)  b = Exp(x)  y = Add(b, a) }");
    let old = maker(&draft, "a");
    draft.replace_node(old, NewNode::new("Abs", &["x"], &["a"])).unwrap();
    assert_eq!(outline(&mut draft), "(x) a=Abs(x) b=Exp(x) y=Add(b,a) -> y");
    assert_eq!(proto(&mut draft).graph.unwrap().value_info, []);
}

#[test]
fn the_interface_changes() {
    let mut draft =
        draft("g (float[n] x, u, float[1] k = {1}) => (float[n] y, float[n] a) { a = Neg(x)  y = Mul(a, k) }");
    let (main, ty) = (draft.main_graph(), parse_type("float[3]").unwrap());
    draft.set_input_type(value(&draft, "x"), Some(&ty)).unwrap();
    draft.remove_input(value(&draft, "u")).unwrap();
    draft.remove_input(value(&draft, "k")).unwrap();
    draft.remove_output(main, 1).unwrap();
    draft.set_value_info(value(&draft, "a"), Some(&ty)).unwrap();
    draft.set_output_type(main, 0, Some(&ty)).unwrap();
    assert_eq!(outline(&mut draft), "(x) <k> a=Neg(x) y=Mul(a,k) -> y");
    let typed = |draft: &mut Draft| {
        let graph = proto(draft).graph.unwrap();
        [graph.input, graph.value_info, graph.output].map(|list| list.iter().any(|it| it.r#type.as_ref() == Some(&ty)))
    };
    assert_eq!(typed(&mut draft), [true; 3]);
}

#[test]
fn a_branch_is_inlined_without_a_clash() {
    let mut draft = draft(
        "g (x, c) => (y, z, v) {
            y, z, v = If(c) <
                then_branch = a () => (t, t, w) <float[1] w = {1}> { [n] u = Add(x, w)  t = Neg(u) },
                else_branch = b () => (t, t, t) { t = Abs(x) }>
            [n] u = Exp(y)
        }",
    );
    draft.inline_if(maker(&draft, "y"), true).unwrap();
    assert_eq!(outline(&mut draft), "(x,c) <w> u_1=Add(x,w) y=Neg(u_1) u=Exp(y) z=Identity(y) v=Identity(w) -> y,z,v");
    let nodes = proto(&mut draft).graph.unwrap().node;
    assert_eq!([nodes[0].name(), nodes[2].name()], ["n_1", "n"]);
}

#[test]
fn only_what_is_unused_goes() {
    let mut draft = draft(
        r#"g (x, float[1] d = {1}) => (y) <float[1] w = {1}, float[1] v = {1}, float[1] dead, float[1] ghost> {
            a = Neg(w)  dead = local.G(v)  b = Neg(x)
            y = Run<body = b () => (t) { s = Abs(b)  t = local.F(a) }>()
        }
        <domain: "local"> F (p) => (q) { r = local.G(p)  q = local.H(p) }
        <domain: "local"> G (p) => (q) { q = Neg(p) }
        <domain: "local"> H (p) => (q) { q = Neg(p) }"#,
    );
    assert!(draft.remove_unused() && !draft.remove_unused());
    let expected = "(x,d) <d> <w> a=Neg(w) y=Run(){() t=F(a) -> t} -> y | F(p) q=H(p) -> q | H(p) q=Neg(p) -> q";
    assert_eq!(outline(&mut draft), expected);
    assert_eq!(proto(&mut draft).graph.unwrap().value_info, []);
}

#[test]
fn misuse_is_an_error() {
    let mut draft = draft("g (x) => (y) { a = Neg(x)  y = Run<body = b () => (t) { t = Abs(a) }>(a) }");
    let (main, [a, t, y]) = (draft.main_graph(), ["a", "t", "y"].map(|name| value(&draft, name)));
    let node = maker(&draft, "a");
    assert!(matches!(draft.rewire(a, t), Err(EditError::OutOfScope(_))));
    assert!(matches!(draft.rename(a, "x"), Err(EditError::NameTaken(_))));
    assert!(matches!(draft.add_node(main, NewNode::new("Neg", &["t"], &["b"])), Err(EditError::UnknownName(_))));
    assert!(matches!(draft.replace_node(node, NewNode::new("Neg", &["x"], &["y"])), Err(EditError::NameTaken(_))));
    assert!(matches!(draft.remove_node(NodeId::from_index(99).into()), Err(EditError::Gone(_))));
    assert!(matches!(draft.remove_output(main, 1), Err(EditError::Position { .. })));
    assert!(matches!(draft.inline_if(node, true), Err(EditError::Invalid(_))));
    assert!(!draft.is_edited());
    draft.set_input(node, 0, Some(y)).unwrap();
    assert!(matches!(draft.encode(), Err(EditError::Cycle(_))));
    draft.remove_node(node).unwrap();
    assert!(matches!(draft.encode(), Err(EditError::Undefined(name)) if name == "a"));
}
