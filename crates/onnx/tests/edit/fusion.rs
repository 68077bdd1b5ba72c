//! Fusing nodes into functions.

use shapecheck_onnx::edit::EditError;

use super::*;

fn fuse(draft: &mut Draft, names: &[&str]) -> Result<DraftNode, EditError> {
    let nodes: Vec<_> = names.iter().map(|name| maker(draft, name)).collect();
    draft.fuse(&nodes, "fused", "K")
}

#[test]
fn the_call_stands_between_what_it_needs_and_what_needs_it() {
    let mut draft =
        draft("g (x) => (y) { a = Neg(x)  b = Exp(a)  c = Abs(x)  d = Add(a, c)  e = Neg(d)  y = Add(b, e) }");
    fuse(&mut draft, &["e", "a", "d", "a"]).unwrap();
    let expected = "(x) c=Abs(x) a,e=K(x,c) b=Exp(a) y=Add(b,e) -> y | K(x,c) a=Neg(x) d=Add(a,c) e=Neg(d) -> a,e";
    assert_eq!(outline(&mut draft), expected);
}

#[test]
fn a_cycle_is_refused_also_through_a_subgraph() {
    let mut draft = draft("g (x) => (y) { a = Neg(x)  b = Run<body = g () => (t) { t = Abs(a) }>()  y = Add(a, b) }");
    assert!(matches!(fuse(&mut draft, &["a", "y"]), Err(EditError::FusionCycle(operator)) if operator == "Run"));
    assert!(matches!(fuse(&mut draft, &["a", "t"]), Err(EditError::Invalid(_))));
    assert!(!draft.is_edited());
    fuse(&mut draft, &["b", "y"]).unwrap();
    assert_eq!(outline(&mut draft), "(x) a=Neg(x) y=K(a) -> y | K(a) b=Run(){() t=Abs(a) -> t} y=Add(a,b) -> y");
}

#[test]
fn versions_and_imports_follow() {
    let mut draft = draft(
        r#"<ir_version: 3, opset_import: ["": 9, "ms": 2, "other": 1]>
        g (x, float[1] w = {1}) => (y) { a = ms.Op(x, w)  y = Neg(a) }"#,
    );
    fuse(&mut draft, &["a"]).unwrap();
    let model = proto(&mut draft);
    let imports: Vec<_> = model.functions[0].opset_import.iter().map(|it| (it.domain(), it.version())).collect();
    assert_eq!((model.ir_version(), &imports[..]), (8, &[("", 9), ("ms", 2)][..]));
    assert_eq!((model.opset_import[3].domain(), model.graph.unwrap().input.len()), ("fused", 1));
    fuse(&mut draft, &["y"]).unwrap();
    let model = proto(&mut draft);
    assert_eq!((model.ir_version(), model.functions[1].overload()), (10, "1"));
    assert_eq!(model.graph.unwrap().node[1].overload(), "1");
}

#[test]
fn attribute_references_are_passed_on() {
    let mut draft = draft(
        r#"g (x) => (y) { y = local.F<k = 2.0>(x) }
        <domain: "local", opset_import: ["": 21]> F <k> (p) => (q) { q = Elu<alpha: float = @k>(p) }"#,
    );
    fuse(&mut draft, &["q"]).unwrap();
    let functions = proto(&mut draft).functions;
    let passed = &functions[0].node[0].attribute[0];
    assert_eq!((passed.name(), passed.ref_attr_name(), passed.r#type), ("k", "k", Some(1)));
    assert_eq!(functions[0].opset_import[1].domain(), "fused");
    assert_eq!(functions[1].attribute, ["k"]);
}
