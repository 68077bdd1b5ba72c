//! Building and editing models.

use shapecheck::{Analysis, Attribute, Code, Editor, ElemType, Error, Model, Operation, Options, Tensor, Type};

use super::{codes, conditions, model, ty};

/// Believes all that the model declares, so that a stale declaration would show.
fn trusting(editor: &mut Editor) -> Analysis {
    editor.analyze(&Options::new().trust_declared(true).strict(true)).unwrap()
}

/// An editor of the model with all its types declared.
fn annotated(graph: &str) -> Editor {
    Model::from_bytes(model(graph).analyze(&Options::new()).unwrap().to_bytes().unwrap()).unwrap().edit()
}

fn ints(values: &[i64]) -> Tensor {
    Tensor::from_ints(ElemType::Int64, &[values.len()], values).unwrap()
}

#[test]
fn a_built_model_saves_and_reads_back() -> Result<(), Error> {
    let weights = Tensor::from_floats(ElemType::Float, &[64, 32], &[0.25; 2048])?;
    let mut editor = Editor::new(21);
    editor.add_input("x", &"float[n, 64]".parse()?)?;
    editor.add_input("flip", &"bool[]".parse()?)?;
    editor.set_constant("w", &weights)?;
    editor.add(Operation::new("MatMul", &["x", "w"], &["p"]))?;
    editor.add(Operation::new("If", &["flip"], &["y"]))?;
    for (branch, operator) in [("then_branch", "Neg"), ("else_branch", "Abs")] {
        editor.enter_subgraph("y", branch)?;
        editor.add(Operation::new(operator, &["p"], &["result"]))?;
        editor.add_output("result")?;
        editor.leave();
    }
    editor.add_output("y")?;
    let folder = tempfile::tempdir().unwrap();
    let saved = editor.save(folder.path().join("built.onnx"), &Options::new())?;
    for read in [Model::open(folder.path().join("built.onnx"))?, Model::from_bytes(saved.to_bytes()?)?] {
        let analysis = read.analyze(&Options::new().strict(true))?;
        assert_eq!((ty(&analysis, "y"), codes(&analysis)), ("float[n, 32]".into(), vec![]));
        assert_eq!(analysis.value("w")?.content().as_ref(), Some(&weights));
    }
    Ok(())
}

#[test]
fn no_edit_leaves_a_stale_type() {
    const GRAPH: &str = "g (float[n, 4] x, float[3, 2] other) => (y) <int64[2] reps = {1, 2}>
        { tiled = Tile(x, reps)  joined = Concat<axis = 0>(tiled, tiled)  y = Relu(joined) }";
    type Edit = fn(&mut Editor) -> Result<(), Error>;
    let edits: [(Edit, &str); 8] = [
        (|editor| editor.set_input_type("x", &"double[5, k]".parse()?), "double[10, 2*k]"),
        (|editor| editor.set_constant("reps", &ints(&[3, 1])), "float[6*n, 4]"),
        (|editor| editor.set_attribute("joined", "axis", 1), "float[n, 16]"),
        (|editor| editor.set_input("tiled", 0, "other"), "float[6, 4]"),
        (|editor| editor.rewire("tiled", "x"), "float[2*n, 4]"),
        (|editor| editor.rewire("y", "other"), "float[3, 2]"),
        (|editor| editor.replace("joined", Operation::new("Transpose", &["tiled"], &["joined"])), "float[8, n]"),
        (|editor| editor.remove("tiled").and_then(|()| editor.add_input("tiled", &"float[k]".parse()?)), "float[2*k]"),
    ];
    for (edit, expected) in edits {
        let mut editor = annotated(GRAPH);
        assert_eq!(ty(&trusting(&mut editor), "y"), "float[2*n, 8]");
        edit(&mut editor).unwrap();
        let analysis = trusting(&mut editor);
        assert_eq!((ty(&analysis, "y").as_str(), codes(&analysis)), (expected, vec![]));
    }
}

#[test]
fn a_requirement_goes_with_its_node() {
    let mut editor = annotated("g (float[k] x, float[4] w) => (y) { y = Concat<axis = 0>(x, x)  dot = MatMul(x, w) }");
    assert_eq!(ty(&trusting(&mut editor), "y"), "float[8]");
    editor.remove_unused();
    assert_eq!(ty(&trusting(&mut editor), "y"), "float[2*k]");
}

#[test]
fn a_declaration_without_a_rule_lasts_until_its_inputs_change() -> Result<(), Error> {
    let mut editor = model("g (float[n] x, float[m] v) => (y) { y = my.F(x)  z = Neg(v) }").edit();
    editor.declare("y", &"int8[n, 2]".parse()?)?;
    editor.set_input_type("v", &"float[7]".parse()?)?;
    editor.rename("y", "kept")?;
    assert_eq!(ty(&trusting(&mut editor), "kept"), "int8[n, 2]");
    editor.set_input("kept", 0, "z")?;
    assert_eq!(ty(&trusting(&mut editor), "kept"), "?");
    Ok(())
}

#[test]
fn a_fused_model_saves_with_its_function_which_can_be_edited() -> Result<(), Error> {
    let mut editor = annotated("g (float[n, 4] x) => (z) { c = Concat<axis = 1>(x, x)  y = Relu(c)  z = Neg(y) }");
    let call = editor.fuse(&["y", "c"], "fused", "Twice")?;
    assert_eq!((&call.inputs[..], &call.outputs[..]), (&["x".to_owned()][..], &["y".to_owned()][..]));
    let folder = tempfile::tempdir().unwrap();
    editor.save(folder.path().join("fused.onnx"), &Options::new())?;
    let mut editor = Model::open(folder.path().join("fused.onnx"))?.edit();
    assert_eq!(editor.operations()?.iter().map(|node| &node.operator).collect::<Vec<_>>(), ["Twice", "Neg"]);
    assert_eq!(ty(&trusting(&mut editor), "z"), "float[n, 8]");
    editor.enter_function("y")?;
    assert_eq!(editor.operation("c")?.attributes["axis"], Attribute::Int(1));
    editor.set_attribute("c", "axis", 0)?;
    let analysis = trusting(&mut editor);
    assert_eq!((ty(&analysis, "z"), codes(&analysis)), ("float[2*n, 4]".into(), vec![]));
    Ok(())
}

#[test]
fn an_analysis_outlives_later_edits() {
    let original = model("g (float[n] x) => (y) <int64[2] to = {-1, 2}> { y = Reshape(x, to) }");
    let mut editor = original.edit();
    let before = trusting(&mut editor);
    editor.set_constant("to", &ints(&[3, -1])).unwrap();
    assert_eq!(conditions(&trusting(&mut editor).contract().requirements), ["n % 3 == 0"]);
    drop(editor);
    assert_eq!(ty(&before, "y"), "float[n//2, 2]");
    assert_eq!(before.to_bytes().unwrap(), original.analyze(&Options::new()).unwrap().to_bytes().unwrap());
}

#[test]
fn a_refused_edit_says_why_and_changes_nothing() {
    let mut editor = annotated("g (float[n] x) => (c) { a = Neg(x)  b = Abs(a)  c = Add(a, b) }");
    let before = trusting(&mut editor).to_bytes().unwrap();
    let negative = Type::tensor(ElemType::Float, Some([(-1).into()].into_iter().collect()));
    let refusals = [
        (editor.add(Operation::new("Neg", &["nothing"], &["d"])), "`nothing`"),
        (editor.add(Operation::new("Split", &["x"], &["d", "a"]).domain("new")), "already has a value named `a`"),
        (editor.add(Operation::new("If", &["x"], &["d"]).attribute("then_branch", Attribute::Graph)), "enter_subgraph"),
        (editor.replace("a", Operation::new("Neg", &["x"], &["b"])), "already has a value named `b`"),
        (editor.remove("x"), "no node of this graph"),
        (editor.rename("a", "b"), "already has a value named `b`"),
        (editor.set_input_type("a", &Type::Unknown), "`a` is not an input"),
        (editor.add_input("d", &negative), "negative size"),
        (editor.remove_output("a"), "no output named `a`"),
        (editor.enter_function("a"), "no function"),
        (editor.fuse(&["a", "c"], "my", "F").map(drop), "would make a cycle"),
        (editor.fuse(&[], "my", "F").map(drop), "no node to fuse"),
        (editor.fuse(&["a"], "my", "").map(drop), "name"),
        (editor.fuse(&["a", "b"], "", "Relu").map(drop), "a domain of your own"),
        (editor.set_input("a", usize::MAX, "x"), "position"),
    ];
    for (result, words) in refusals {
        assert!(result.as_ref().is_err_and(|error| error.to_string().contains(words)), "{words}: {result:?}");
    }
    assert_eq!(trusting(&mut editor).to_bytes().unwrap(), before);
}

#[test]
fn an_unfinished_model_is_refused_until_it_is_mended() {
    let mut editor = model("g (float[n] x) => (b) { a = Neg(x)  b = Abs(a) }").edit();
    editor.remove("a").unwrap();
    assert!(editor.to_model().unwrap_err().to_string().contains("`a` is used, but"));
    editor.add(Operation::new("Neg", &["b"], &["a"])).unwrap();
    assert!(editor.to_model().unwrap_err().to_string().contains("cycle"));
    editor.set_input("a", 0, "x").unwrap();
    assert_eq!(ty(&trusting(&mut editor), "b"), "float[n]");
    editor.set_attribute("b", "axis", 0).unwrap();
    assert_eq!(codes(&trusting(&mut editor)), [Code::BadAttribute]);
}

#[test]
fn a_new_model_has_an_ir_version_that_its_opset_allows() {
    let ir_version = |opset| {
        let bytes = Editor::new(opset).to_model().unwrap().to_bytes().unwrap();
        <shapecheck_onnx::proto::ModelProto as prost::Message>::decode(&bytes[..]).unwrap().ir_version()
    };
    assert_eq!([13, 22, 23, 24, 25, 27, 28, 29].map(ir_version), [10, 10, 11, 12, 13, 13, 14, 14]);
}

#[test]
fn a_fusion_takes_no_name_that_means_something_else() -> Result<(), Error> {
    let mut editor = model("g (float[n] x) => (a, c) { a = my.Op(x)  b = Concat<axis = 0>(x, x)  c = Relu(b) }").edit();
    for domain in ["", "ai.onnx", "ai.onnx.ml", "com.microsoft"] {
        assert!(editor.fuse(&["b", "c"], domain, "FusedConv").is_err(), "{domain}");
    }
    assert_ne!(editor.fuse(&["b", "c"], "my", "Op")?.overload, "");
    let analysis = editor.analyze(&Options::new())?;
    assert_eq!([ty(&analysis, "a"), ty(&analysis, "c")], ["?", "float[2*n]"]);
    Ok(())
}

#[test]
fn a_fusion_keeps_the_types_that_only_a_declaration_gives() -> Result<(), Error> {
    for graph in [
        "g (float[n, 4] x) => (c) <float[n, 7] a> { a = my.Op(x)  b = Relu(a)  c = Neg(b) }",
        "g (float[n, 4] x) => (c) <float[n, 7] b> { a = Relu(x)  b = my.Op(a)  c = Neg(b) }",
        "g (float[n, 4] x) => (float[n, 7] b, c) { a = Relu(x)  b = my.Op(a)  c = Neg(b) }",
    ] {
        let mut editor = model(graph).edit();
        editor.fuse(&["a", "b"], "my", "Fused")?;
        let analysis = editor.analyze(&Options::new())?;
        let again = Model::from_bytes(analysis.to_bytes()?)?.analyze(&Options::new())?;
        assert_eq!([ty(&analysis, "c"), ty(&again, "c")], ["float[n, 7]"; 2], "{graph}");
    }
    Ok(())
}

#[test]
fn what_a_custom_rule_gave_goes_stale_too() -> Result<(), Error> {
    let options = Options::new().strict(true).rules("my.Op(x: T[n]) -> T[n]".parse()?);
    let typed = model("g (float[n] x, float[8] k) => (y, c) { y = my.Op(x)  c = MatMul(x, k) }").analyze(&options)?;
    let mut editor = Model::from_bytes(typed.to_bytes()?)?.edit();
    editor.set_input_type("k", &"float[16]".parse()?)?;
    let analysis = editor.analyze(&options)?;
    assert_eq!((ty(&analysis, "y").as_str(), codes(&analysis)), ("float[16]", vec![Code::FrozenSize]));
    Ok(())
}

#[test]
fn a_save_warns_of_missing_data() -> Result<(), Error> {
    let mut editor = model(r#"g (float[2] x) => (y) <float[2] w = ["location": "w.bin"]> { y = Add(x, w) }"#).edit();
    let saved = editor.save(tempfile::tempdir().unwrap().path().join("out.onnx"), &Options::new())?;
    assert_eq!(codes(&saved), [Code::ExternalData]);
    Ok(())
}
