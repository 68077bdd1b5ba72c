//! What a fold leaves alone.

use std::fs;
use std::ops::ControlFlow;

use shapecheck::{Error, Stage};
use shapecheck_onnx::text::parse_model;

use super::*;

#[test]
fn inputs_and_outputs_keep_their_names() {
    let done = fold(
        "g (float[n] x, float[n] idle) => (copy, y, twin, fixed) <float[1] w = {1.0}>
        { copy = Identity(x)  inner = Relu(x)  y = Identity(inner)  twin = Identity(inner)  fixed = Neg(w) }",
    );
    let outputs: Vec<_> = done.graph().output.iter().map(|output| output.name()).collect();
    assert_eq!((done.inputs(), outputs), (vec!["x", "idle"], vec!["copy", "y", "twin", "fixed"]));
    assert_eq!(done.folded.after().nodes, 3);
}

#[test]
fn random_operators_and_dequantized_weights_stay() {
    let done = fold(
        "g () => (a, b, c, d) <float[2] w = {0.5, 0.5}, int8[2] q = {1, 2}, float scale = {0.5}> {
          a = RandomUniform<shape = [2], seed = 1.0>()  b = RandomNormalLike(w)  c = Bernoulli(w)
          real = DequantizeLinear(q, scale)  d = Neg(real)
        }",
    );
    assert_eq!(done.folded.after().operators, done.folded.before().operators);
}

#[test]
fn an_initializer_that_can_be_overridden_is_folded_only_on_request() {
    let model = model("g (float[n] x, float[1] w) => (y) <float[1] w = {2.0}> { k = Neg(w)  y = Mul(x, k) }");
    let [kept, frozen] =
        [false, true].map(|it| fold_with(&model, &Options::new().freeze_initializers(it), &FoldOptions::new()));
    assert_eq!((kept.nodes().as_str(), kept.inputs()), ("k = Neg(w); y = Mul(x, k)", vec!["x", "w"]));
    assert_eq!((frozen.constant("k").as_str(), frozen.inputs()), ("float[1] -2", vec!["x"]));
}

#[test]
fn a_result_over_the_limit_stays_a_node_if_it_outgrows_its_inputs() {
    let model = model(
        "g () => (at_limit, a, b, c) <int64[1] most = {262144}, int64[1] more = {262145}, float[1] one = {1.0}>
        { at_limit = ConstantOfShape(most)  a = ConstantOfShape(more)  b = Expand(one, more)  c = Tile(one, more) }",
    );
    let nodes = |how| fold_with(&model, &Options::new(), &how).folded.after().nodes;
    let limited = |bytes| FoldOptions::new().size_limit(bytes);
    assert_eq!([FoldOptions::new(), limited(2 << 20), limited(100)].map(nodes), [3, 0, 4]);
}

#[test]
fn a_chain_of_doublings_stops_at_the_limit_and_a_weight_of_any_size_folds() {
    let model = model(
        "g () => (d, wide) <float[4] w = {1.0, 2.0, 3.0, 4.0}, int64[1] times = {64}, int64[1] two = {2}> {
          a = Tile(w, times)  other = Tile(w, times)  b = Concat<axis = 0>(a, a)  c = Tile(b, two)  d = Concat<axis = 0>(c, c)
          e = Concat<axis = 0>(other, other)  wide = Cast<to = 11>(e)
        }",
    );
    let done = fold_with(&model, &Options::new(), &FoldOptions::new().size_limit(2048));
    assert_eq!(done.nodes(), "c = Tile(b, two); d = Concat(c, c)");
}

#[test]
fn metadata_and_unknown_fields_survive() {
    const UNKNOWN_FIELD: &[u8] = b"\xfa\x06\x05newer";
    let text = r#"<ir_version: 10, opset_import: ["": 21], producer_name: "maker", metadata_props: ["key": "value"]>
        g (float[n] x) => (y) <float w = {1.0}> { k = Neg(w)  [kept] y = Mul(x, k) }"#;
    let mut proto = parse_model(text).unwrap();
    proto.graph.as_mut().unwrap().node[1].doc_string = Some("a note".into());
    let model = Model::from_bytes([&proto.encode_to_vec(), UNKNOWN_FIELD].concat()).unwrap();
    let done = fold_with(&model, &Options::new(), &FoldOptions::new());
    assert_eq!(done.graph().node, proto.graph.as_ref().unwrap().node[1..]);
    assert_eq!(ModelProto { graph: None, ..done.proto }, ModelProto { graph: None, ..proto });
    assert!(done.folded.model().to_bytes().unwrap().windows(UNKNOWN_FIELD.len()).any(|bytes| bytes == UNKNOWN_FIELD));
}

#[test]
fn a_cancelled_fold_or_save_leaves_every_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.onnx");
    let text = r#"<ir_version: 10, opset_import: ["": 21]>
        g (float[512] x) => (y) <float[512] w = ["location": "w.bin"]> { k = Neg(w)  y = Mul(x, k) }"#;
    let original = parse_model(text).unwrap().encode_to_vec();
    fs::write(&path, &original).unwrap();
    fs::write(folder.path().join("w.bin"), [7; 2048]).unwrap();
    let analysis = Model::open(&path).unwrap().analyze(&Options::new()).unwrap();
    // The last stop is within the model's own file, once its data file is complete.
    for (stage, from) in [(Stage::Evaluating, 0), (Stage::Writing, 0), (Stage::Writing, 2049)] {
        let how = FoldOptions::new().progress(move |at| match at.stage == stage && at.done >= from {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        });
        assert!(matches!(analysis.fold(&how).and_then(|folded| folded.save(&path)), Err(Error::Cancelled)));
        assert_eq!(fs::read(&path).unwrap(), original);
        assert_eq!(fs::read(folder.path().join("w.bin")).unwrap(), [7; 2048]);
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
}

#[test]
fn arithmetic_on_data_may_wrap_around_and_stays() {
    let branches = "then_branch = t () => (p) { p = Neg(a) }, else_branch = e () => (q) { q = Abs(a) }";
    for nodes in [
        "product = Mul(a, five)  y = Mod(product, five)",
        "product = Mul(a, five)  back = Div(product, five)  y = Sub(back, a)",
        "product = my.Times(a, five)  y = Mod(product, five)",
        &format!("more = Add(a, five)  grew = Greater(more, a)  y = If(grew) <{branches}>"),
    ] {
        for elem in ["int32", "int64"] {
            let done = fold(&format!(
                r#"g ({elem}[1] a) => (y) <{elem}[1] five = {{5}}> {{ {nodes} }}
                <domain: "my", opset_import: ["": 21]> Times (a, b) => (c) {{ c = Mul(a, b) }}"#
            ));
            assert_eq!(done.graph().node.len(), nodes.split("  ").count(), "{nodes}");
        }
    }
    let of_a_size = fold(
        "g (float[n] x) => (y) <int64[1] five = {5}> { a = Shape(x)  product = Mul(a, five)  y = Mod(product, five) }",
    );
    assert_eq!(of_a_size.constant("y"), "int64[1] 0");
}

#[test]
fn a_chain_that_doubles_a_constant_is_cut_short() {
    let step = |at: usize| format!("a{at} = Neg(v{at})  v{} = Concat<axis = 0>(v{at}, a{at})\n", at + 1);
    let steps: String = (0..28).map(step).collect();
    let analysis = model(&format!("g () => (v28) <float[2] v0 = {{1, 2}}> {{ {steps} }}")).analyze(&Options::new());
    let folded = analysis.unwrap().fold(&FoldOptions::new().size_limit(1024)).unwrap();
    assert!(folded.after().bytes < 100 * folded.before().bytes, "{:?}", folded.after());
    assert_eq!(folded.diagnostics()[0].code, shapecheck::Code::Budget);
}
