//! `shapecheck report`, as a file. `tests/report/` opens it in a browser.

use std::fs;

use crate::{Scratch, example, run};

#[test]
fn a_model_in_error_has_a_report_and_status_1() {
    let scratch = Scratch::new();
    let (model, page) =
        (scratch.model("m.onnxtxt", "g (float[2, 3] x) => (y) { y = MatMul(x, x) }"), scratch.path("r"));
    let done = run(&["report", &model, "-o", &page, "--json"]);
    assert_eq!((done.status, &done.json()["report"]), (1, &page.as_str().into()));
    let text = fs::read_to_string(&page).unwrap();
    assert!(text.contains("shape-mismatch") && !text.contains(&model));
}

#[test]
fn a_failure_changes_no_file() {
    let scratch = Scratch::new();
    let model = scratch.model("m.onnxtxt", "g (float[n] x) => (y) { y = Relu(x) }");
    let before = fs::read(&model).unwrap();
    for (source, target, cause) in [
        (&model, &model, "it is the model itself"),
        (&scratch.path("absent.onnx"), &model, "absent.onnx"),
        (&example(), &scratch.path("no/folder.html"), "cannot write"),
    ] {
        let done = run(&["report", source, "-o", target]);
        assert!(done.status == 2 && done.err.contains(cause), "{}", done.err);
    }
    assert_eq!(fs::read(&model).unwrap(), before);
}

/// Each size is made from the one before, so that the explanations together are quadratic.
#[test]
fn a_report_grows_with_the_model_and_no_faster() {
    let scratch = Scratch::new();
    let length = |steps: usize| {
        let nodes: String = (0..steps).map(|step| format!("v{} = Concat<axis = 0>(v{step}, v0)\n", step + 1)).collect();
        let model = scratch.model("m.onnxtxt", &format!("g (float[n] v0) => (v{steps}) {{ {nodes} }}"));
        assert_eq!(run(&["report", &model, "-o", &scratch.path("r")]).status, 0);
        fs::metadata(scratch.path("r")).unwrap().len()
    };
    let [small, middle, large] = [100, 200, 300].map(length);
    assert!(large - middle < (middle - small) * 6 / 5, "{small}, {middle}, {large}");
}
