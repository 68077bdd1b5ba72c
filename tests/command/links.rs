//! Writing to a link must not break what else leads to the same file.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use super::{Scratch, run};

const WITH_DATA: &str = r#"g (float[n, 2] x) => (y) <float[2] w = ["location": "model.onnx.data"]> { y = Add(x, w) }"#;

/// A download cache: two revisions whose files are links into one store. Returns the two models.
fn cache(scratch: &Scratch, graph: &str) -> [String; 2] {
    fs::create_dir(scratch.path("blobs")).unwrap();
    let model = shapecheck::Model::open(scratch.model("source.onnxtxt", graph)).unwrap();
    fs::write(scratch.path("blobs/model"), model.to_bytes().unwrap()).unwrap();
    fs::write(scratch.path("blobs/data"), [1; 8]).unwrap();
    ["first", "second"].map(|revision| {
        fs::create_dir(scratch.path(revision)).unwrap();
        symlink("../blobs/data", scratch.path(&format!("{revision}/model.onnx.data"))).unwrap();
        symlink("../blobs/model", scratch.path(&format!("{revision}/model.onnx"))).unwrap();
        scratch.path(&format!("{revision}/model.onnx"))
    })
}

#[test]
fn a_write_in_place_replaces_the_link_and_leaves_the_shared_file() {
    for (command, graph) in [("infer", "g (float[n] x) => (y) { y = Neg(x) }"), ("fold", WITH_DATA)] {
        let scratch = Scratch::new();
        let [ours, theirs] = cache(&scratch, graph);
        let before = fs::read(&theirs).unwrap();
        let done = run(&[command, &ours, "-o", &ours, "--dim", "n=3"]);
        assert_eq!((done.status, done.err), (0, String::new()));
        assert_eq!(fs::read(&theirs).unwrap(), before);
        assert!(!Path::new(&ours).is_symlink());
        // The data must be within reach of a model that is a link no more.
        let again = run(&[&ours, "--io"]);
        assert!(again.status == 0 && again.out.contains("float[3"), "{}{}", again.out, again.err);
    }
}

#[test]
fn a_model_that_would_lose_sight_of_its_linked_data_is_not_written() {
    let scratch = Scratch::new();
    let [ours, _] = cache(&scratch, WITH_DATA);
    for target in [&ours, &scratch.path("first/typed.onnx")] {
        let done = run(&["infer", &ours, "-o", target]);
        assert!(done.status == 2 && done.err.contains("others may share"), "{}", done.err);
    }
    assert!(Path::new(&ours).is_symlink());
}

#[test]
fn no_file_in_another_folder_is_changed_through_a_link() {
    let scratch = Scratch::new();
    let [ours, theirs] = cache(&scratch, WITH_DATA);
    let before = fs::read(&theirs).unwrap();
    let other = scratch.model("other.onnxtxt", "g (float[n] x) => (y) { y = Neg(x) }");
    assert_eq!(run(&["fold", &other, "-o", &ours]).status, 0);
    assert_eq!(fs::read(&theirs).unwrap(), before);
    assert!(run(&[&ours]).out.contains("y  float[n]"));
}

#[test]
fn a_data_file_is_not_parted_from_a_model_that_a_link_sends_elsewhere() {
    let (scratch, elsewhere) = (Scratch::new(), Scratch::new());
    fs::write(scratch.path("model.onnx.data"), [1; 8]).unwrap();
    symlink(elsewhere.path("new.onnx"), scratch.path("latest.onnx")).unwrap();
    let done = run(&["fold", &scratch.model("in.onnxtxt", WITH_DATA), "-o", &scratch.path("latest.onnx")]);
    assert!(done.status == 2 && done.err.contains("links into another folder"), "{}", done.err);
    assert!(!Path::new(&elsewhere.path("new.onnx")).exists());
}
