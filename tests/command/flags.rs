//! What the flags show, and how bad ones are refused.

use serde_json::json;

use super::{Scratch, example, run};

#[test]
fn a_plain_model_means_infer() {
    let (short, long) = (run(&[&example(), "--io"]), run(&["infer", &example(), "--io"]));
    assert_eq!((short.status, &short.out), (0, &long.out));
    assert!(short.out.contains("float[batch, 2, height*width]") && !short.out.contains("features"), "{}", short.out);
}

#[test]
fn only_takes_a_part_or_a_pattern() {
    let names = |pattern| run(&[&example(), "--json", "--only", pattern]).json()["values"].as_array().unwrap().len();
    assert_eq!([names("oars"), names("w?"), names("*s"), names("nothing")], [1, 3, 3, 0]);
}

#[test]
fn quiet_prints_nothing_for_a_sound_model() {
    let done = run(&[&example(), "--quiet"]);
    assert_eq!((done.status, done.out, done.err), (0, String::new(), String::new()));
}

#[test]
fn json_has_a_version_and_shapes_as_numbers_and_formulas() {
    let json = run(&[&example(), "--json", "--only", "scores", "--dim", "batch=2", "--dim", "width=2*height"]).json();
    assert_eq!((&json["format"], &json["input_sizes"]), (&json!(1), &json!(["height"])));
    assert_eq!(json["values"][0]["shape"], json!([2, 2, "2*height*height"]));
}

#[test]
fn an_input_can_be_replaced() {
    let done = run(&[&example(), "--io", "--input", "image=float[1,3,s,64]"]);
    assert!(done.out.contains("float[1, 2, 64*s]"), "{}", done.out);
}

#[test]
fn bad_choices_are_usage_errors_that_name_the_cause() {
    let refusals: [(&[&str], &str); 8] = [
        (&["--dim", "hight=4"], "it has batch, height, width"),
        (&["--dim", "height=2*wide"], "`wide`"),
        (&["--dim", "height=width", "--dim", "width=height + 1"], "leads back to itself"),
        (&["--dim", "height=-2"], "cannot be -2"),
        (&["--dim", "height"], "expected a name"),
        (&["--input", "picture=float[1]"], "no input named `picture`"),
        (&["--assume", "height"], "needs a comparison"),
        (&["--assume", "height > 5", "--assume", "height < 3"], "impossible"),
    ];
    for (flags, words) in refusals {
        let done = run(&[&[example().as_str()], flags].concat());
        assert!(done.status == 2 && done.out.is_empty() && done.err.contains(words), "{flags:?}: {}", done.err);
    }
}

#[test]
fn check_names_the_broken_requirement_and_the_nearest_sizes() {
    for flags in [["--dim", "height=33"], ["--input", "image=float[1,3,33,64]"]] {
        let done = run(&[&["check", &example(), "--json"], &flags[..]].concat());
        let json = done.json();
        assert_eq!(
            (done.status, &json["broken"][0]["condition"], &json["broken"][0]["node"]),
            (1, &json!("height % 2 == 0"), &json!("skip"))
        );
        assert_eq!(json["nearest"], json!([{"name": "height", "refused": 33, "below": 32, "above": 34}]));
    }
    assert_eq!(run(&["check", &example(), "--dim", "height=32"]).status, 0);
    assert_eq!(run(&["check", &example(), "--assume", "width % 4 == 1"]).status, 1);
}

#[test]
fn check_gates_on_exactness_and_goes_on_after_a_bad_file() {
    let scratch = Scratch::new();
    let found = scratch.model("found.onnxtxt", "g (float[n] x) => (y) { y = NonZero(x) }");
    assert_eq!(run(&["check", &example(), &found]).status, 0);
    assert_eq!(run(&["check", &example(), &found, "--require-exact"]).status, 1);
    let done = run(&["check", &scratch.path("missing.onnx"), &example(), "--json"]);
    assert_eq!((done.status, &done.json()["models"][1]["consistent"]), (2, &json!(true)));
}

#[test]
fn explain_suggests_names() {
    let done = run(&["explain", &example(), "score"]);
    assert!(done.status == 2 && done.err.contains("scores"), "{}", done.err);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let scratch = Scratch::new();
    let name = "\"a\u{7}\u{9b}\u{202e}b\"";
    let model = scratch
        .model("odd.onnxtxt", &format!("g (float[2] {name}, float[3] w) => (y) {{ [{name}] y = Add({name}, w) }}"));
    for flags in [&[][..], &["--json"]] {
        let (mut out, mut err) = (Vec::new(), Vec::new());
        shapecheck_cli::run(["shapecheck", &model].iter().chain(flags).map(Into::into), &mut out, &mut err);
        let text = String::from_utf8([out, err].concat()).unwrap();
        assert!(text.contains("shape-mismatch") && !text.contains(['\u{7}', '\u{9b}', '\u{202e}']), "{text:?}");
    }
    assert_eq!(run(&[&model, "--json"]).json()["values"][0]["name"], name.trim_matches('"'));
}
