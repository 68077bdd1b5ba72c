//! Models in protobuf's text format and in JSON.

use std::fs;

use shapecheck::Model;

use super::{Scratch, example, run};

const WRITERS: [&str; 4] = ["infer", "fold", "simplify", "relax"];

#[test]
fn every_command_writes_the_same_model_in_each_format() {
    let scratch = Scratch::new();
    let model = scratch.model("in.onnxtxt", "g (float[1, 4] x) => (y) { s = Shape(x)  y = Reshape(x, s) }");
    for command in WRITERS {
        let [binary, textproto, json] = ["out.onnx", "out.textproto", "out.json"].map(|name| {
            let done = run(&[command, &model, "-o", &scratch.path(name)]);
            assert_eq!(done.status, 0, "{command}: {}", done.err);
            (Model::read(scratch.path(name)).unwrap().to_bytes().unwrap(), run(&[&scratch.path(name)]).out)
        });
        assert!(binary.1 == textproto.1 && binary.1 == json.1 && textproto.0 == json.0, "{command}");
        assert!(fs::read_to_string(scratch.path("out.json")).unwrap().starts_with('{'));
        assert!(fs::read_to_string(scratch.path("out.textproto")).unwrap().starts_with("ir_version"));
    }
}

#[test]
fn a_text_model_can_replace_itself() {
    let scratch = Scratch::new();
    let model = scratch.path("m.json");
    run(&[&example(), "-o", &model]);
    assert_eq!(run(&["fold", &model, "-o", &model, "--dim", "batch=1"]).status, 0);
    assert!(run(&[&model, "--io"]).out.contains("float[1, 3, height, width]"));
}

#[test]
fn the_text_syntax_is_refused_before_the_model_is_opened() {
    for command in WRITERS {
        let done = run(&[command, "no such model", "-o", &Scratch::new().path("out.onnxtxt")]);
        assert!(done.status == 2 && done.err.contains(".textproto or .json"), "{command}: {}", done.err);
    }
}

#[test]
fn our_own_json_is_not_taken_for_a_model() {
    let scratch = Scratch::new();
    for command in ["infer", "check", "cost", "explain", "ops"] {
        fs::write(scratch.path("said.json"), run(&[command, &example(), "--json"]).out).unwrap();
        let done = run(&[&scratch.path("said.json")]);
        assert!(done.status == 2 && done.err.contains("JSON file of another kind"), "{command}: {}", done.err);
    }
}
