//! `fold`: what it prints, and what it does to files.

use std::fs;

use prost::Message;
use serde_json::json;
use shapecheck_onnx::Tensor;
use shapecheck_onnx::proto::ModelProto;

use super::{Scratch, example, run};

/// `kept` and `turned` are each the numbers from 0 to 511, in a file.
const EXTERNAL: &str = r#"g (float[n, 16] x) => (y)
    <float[16, 32] kept = ["location": "w.bin"], float[16, 32] turned = ["location": "w.bin", "offset": "2048"]>
    { back = Transpose(turned)  wide = MatMul(x, kept)  y = MatMul(wide, back) }"#;

fn weights() -> Vec<u8> {
    (0..1024u16).flat_map(|number| f32::from(number % 512).to_le_bytes()).collect()
}

/// A binary model beside its data file.
fn external_model(scratch: &Scratch) -> String {
    fs::write(scratch.path("w.bin"), weights()).unwrap();
    assert_eq!(run(&[&scratch.model("text.onnxtxt", EXTERNAL), "-o", &scratch.path("in.onnx")]).status, 0);
    scratch.path("in.onnx")
}

/// The name, the data file and the second element of each initializer.
fn stored(path: &str) -> Vec<(String, String, f64)> {
    let graph = ModelProto::decode(&fs::read(path).unwrap()[..]).unwrap().graph.unwrap();
    let describe = |tensor: &shapecheck_onnx::proto::TensorProto| {
        let elements = Tensor::from_proto(tensor, Some(path.as_ref())).unwrap().to_f64s().unwrap();
        (tensor.name().into(), tensor.external_data[0].value().into(), elements[1])
    };
    graph.initializer.iter().map(describe).collect()
}

#[test]
fn nodes_and_bytes_are_counted_before_and_after() {
    let scratch = Scratch::new();
    let (model, out) = (scratch.path("in.onnx"), scratch.path("out.onnx"));
    let graph = "g (float[n, 3] x) => (y) { size = Shape(x)  same = Reshape(x, size)  y = Relu(same) }";
    run(&[&scratch.model("in.onnxtxt", graph), "-o", &model]);
    let text = run(&["fold", &model, "-o", &out]);
    let [before, after] = [&model, &out].map(|path| fs::metadata(path).unwrap().len());
    assert_eq!(
        text.out.split_whitespace().collect::<Vec<_>>().join(" "),
        format!("operator before after Reshape 1 0 Shape 1 0 Relu 1 1 all nodes 3 1 bytes {before} {after}")
    );
    let report = run(&["fold", &model, "-o", &out, "--json"]).json();
    assert_eq!(report["after"], json!({"nodes": 1, "bytes": after, "operators": {"Relu": 1}}));
    assert_eq!((&report["before"]["nodes"], &report["output"]), (&json!(3), &json!(out)));
    assert_eq!(run(&["fold", &model, "-o", &out, "-q"]).out, "");
}

#[test]
fn assumptions_are_printed() {
    let scratch = Scratch::new();
    let arguments = ["fold", &example(), "-o", &scratch.path("out.onnx"), "--assume", "batch >= 2"];
    assert!(run(&arguments).out.contains("assumes  batch >= 2"));
    let report = run(&[&arguments[..], &["--json"]].concat()).json();
    assert!(report["assumptions"].as_array().unwrap().iter().any(|clause| clause["condition"] == "batch >= 2"));
}

#[test]
fn the_size_limit_takes_units() {
    let scratch = Scratch::new();
    let model = scratch.model("in.onnxtxt", "g () => (y) <int64[1] s = {256}> { y = ConstantOfShape(s) }");
    let fold = |limit| run(&["fold", &model, "-o", &scratch.path("out.onnx"), "--json", "--size-limit", limit]);
    assert_eq!(["1KiB", "1023"].map(|limit| fold(limit).json()["after"]["nodes"].clone()), [0, 1]);
    assert_eq!(fold("much").status, 2);
}

#[test]
fn a_rule_file_lets_the_shape_of_a_custom_operator_fold() {
    let scratch = Scratch::new();
    let (model, rules, out) = (scratch.path("in.onnxtxt"), scratch.path("my.rules"), scratch.path("out.onnx"));
    let graph = "g (float[n, 3] x) => (width) { y = my.Twice(x)  width = Shape<start = 1>(y) }";
    fs::write(&model, format!("<ir_version: 10, opset_import: [\"\": 21, \"my\": 1]>\n{graph}")).unwrap();
    fs::write(&rules, "my.Twice(x: T[n, k]) -> T[n, 2*k]").unwrap();
    assert_eq!(run(&["fold", &model, "-o", &out, "--json"]).json()["after"]["nodes"], 2);
    assert_eq!(run(&["fold", &model, "-o", &out, "--json", "--rules", &rules]).json()["after"]["nodes"], 0);
}

#[test]
fn refused_sizes_and_models_in_error_leave_the_target_alone() {
    let scratch = Scratch::new();
    let target = scratch.path("out.onnx");
    fs::write(&target, "earlier").unwrap();
    let odd = run(&["fold", &example(), "-o", &target, "--dim", "height=33"]);
    assert!(odd.status == 1 && odd.err.contains("height % 2 == 0"), "{}", odd.err);
    let report = run(&["fold", &example(), "-o", &target, "--dim", "height=33", "--json"]).json();
    assert_eq!((&report["output"], &report["broken"][0]["condition"]), (&json!(null), &json!("height % 2 == 0")));
    let model = scratch.model("in.onnxtxt", "g (float[2] x, float[3] w) => (y) { y = Add(x, w) }");
    let wrong = run(&["fold", &model, "-o", &target]);
    assert!(wrong.status == 1 && wrong.err.contains("shape-mismatch"), "{}", wrong.err);
    assert_eq!(fs::read(&target).unwrap(), b"earlier");
}

#[test]
fn external_data_follows_the_model_to_another_folder() {
    let folders = [(); 3].map(|()| Scratch::new());
    let [first, second] = [1, 2].map(|at| folders[at].path("out.onnx"));
    assert_eq!(run(&["fold", &external_model(&folders[0]), "-o", &first]).status, 0);
    let file = || "out.onnx.data".to_owned();
    assert_eq!(stored(&first), [("kept".into(), file(), 1.0), ("back".into(), file(), 32.0)]);
    assert_eq!(run(&["fold", &first, "-o", &second]).status, 0);
    for name in ["out.onnx", "out.onnx.data"] {
        assert!(fs::read(folders[1].path(name)).unwrap() == fs::read(folders[2].path(name)).unwrap(), "{name}");
    }
}

#[test]
fn a_fold_in_place_goes_on_using_the_data_file_and_does_not_touch_it() {
    let scratch = Scratch::new();
    let model = external_model(&scratch);
    assert_eq!(run(&["fold", &model, "-o", &model]).status, 0);
    assert_eq!(stored(&model), [("kept".into(), "w.bin".into(), 1.0), ("back".into(), "in.onnx.data".into(), 32.0)]);
    let once = fs::read(&model).unwrap();
    assert_eq!(run(&["fold", &model, "-o", &model]).status, 0);
    assert_eq!((fs::read(&model).unwrap(), fs::read(scratch.path("w.bin")).unwrap()), (once, weights()));
}

#[test]
fn tensors_of_a_missing_file_keep_their_references_with_one_warning() {
    let scratch = Scratch::new();
    let (model, out) = (external_model(&scratch), scratch.path("out.onnx"));
    fs::remove_file(scratch.path("w.bin")).unwrap();
    let done = run(&["fold", &model, "-o", &out]);
    assert!(done.status == 0 && done.err.matches("warning").count() == 1 && done.err.contains("w.bin"), "{}", done.err);
    assert_eq!(fs::read(&out).unwrap(), fs::read(&model).unwrap());
}

#[test]
fn a_failed_fold_leaves_every_file_whole() {
    let scratch = Scratch::new();
    let (model, earlier, data) = (external_model(&scratch), scratch.path("out.onnx"), scratch.path("w.bin"));
    assert_eq!(run(&["fold", &model, "-o", &earlier]).status, 0);
    let files = || {
        let paths = fs::read_dir(scratch.path("")).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect::<std::collections::BTreeMap<_, _>>()
    };
    let fails = |target: &str, status: u8, words: &str| {
        let (before, done) = (files(), run(&["fold", &model, "-o", target]));
        assert!(done.status == status && done.err.contains(words), "{}", done.err);
        assert!(files() == before);
    };
    fails(&data, 2, "holds the external data");
    fails(&scratch.path("no/folder.onnx"), 2, "cannot write");
    fails(&scratch.path("out.onnxtxt"), 2, "binary");
    fs::write(&data, &weights()[..3000]).unwrap();
    fails(&earlier, 1, "too few");
    fails(&model, 1, "too few");
}
