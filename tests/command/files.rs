//! Written models, and streams that fail.

use std::fs;
use std::io::{self, ErrorKind, Write};

use super::{Scratch, example, run};

#[test]
fn a_written_model_declares_what_is_inferred_and_is_written_alike_again() {
    let scratch = Scratch::new();
    let (first, second) = (scratch.path("with space.onnx"), scratch.path("second.onnx"));
    let done = run(&[&example(), "-o", &first]);
    assert!(done.status == 0 && done.out.starts_with("6 of 6 computed values exact"), "{}{}", done.out, done.err);
    let again = run(&[&first, "--strict", "-o", &second]);
    assert_eq!((again.status, again.err), (0, String::new()));
    assert_eq!(fs::read(&first).unwrap(), fs::read(&second).unwrap());
    assert!(fs::read(&first).unwrap().windows(12).any(|bytes| bytes == b"height*width"));
    assert_eq!(run(&[&first, "-o", &first, "--dim", "batch=1"]).status, 0);
    assert!(run(&[&first, "--io"]).out.contains("float[1, 3, height, width]"));
}

#[test]
fn anonymous_input_sizes_are_written_with_their_names() {
    let scratch = Scratch::new();
    let model = scratch.model("in.onnxtxt", "g (float[?, \"batch size\"] x) => (y) { y = Flatten<axis = 0>(x) }");
    assert!(run(&[&model, "-o", &scratch.path("out.onnx")]).out.contains("stands for \"batch size\""));
    let again = run(&[&scratch.path("out.onnx"), "--strict"]);
    assert!(
        again.out.contains("float[x_0, batch_size]") && !again.out.contains("alias") && again.status == 0,
        "{}",
        again.out
    );
}

#[test]
fn a_model_in_error_leaves_the_target_alone() {
    let scratch = Scratch::new();
    let target = scratch.path("out.onnx");
    fs::write(&target, "earlier").unwrap();
    let model = scratch.model("in.onnxtxt", "g (float[2] x, float[3] w) => (y) { y = Add(x, w) }");
    assert_eq!(run(&[&model, "-o", &target]).status, 1);
    assert_eq!(fs::read(&target).unwrap(), b"earlier");
}

#[test]
fn targets_that_cannot_be_written_are_refused() {
    let scratch = Scratch::new();
    for (target, words) in [("no/folder.onnx", "cannot write"), ("text.onnxtxt", "binary")] {
        let done = run(&[&example(), "-o", &scratch.path(target)]);
        assert!(done.status == 2 && done.err.contains(words), "{}", done.err);
    }
}

#[test]
fn external_data_is_not_needed_and_not_copied() {
    let (scratch, elsewhere) = (Scratch::new(), Scratch::new());
    let graph = "g (float[n, 4] x) => (y, z) <float[4, 8] w = [\"location\": \"w.bin\"], int64[1] s = [\"location\": \"w.bin\"]>
        { y = MatMul(x, w) z = ConstantOfShape(s) }";
    let model = scratch.model("in.onnxtxt", graph);
    let beside = run(&[&model, "-o", &scratch.path("out.onnx")]);
    assert!(
        beside.status == 0 && beside.err.is_empty() && beside.out.contains("external data is missing"),
        "{}{}",
        beside.out,
        beside.err
    );
    let apart = run(&[&model, "-o", &elsewhere.path("out.onnx")]);
    assert!(apart.status == 0 && apart.err.contains("w.bin, which must be copied beside"), "{}", apart.err);
    fs::write(scratch.path("w.bin"), 7i64.to_le_bytes()).unwrap();
    assert!(run(&[&model, "--io"]).out.contains("float[7]"));
}

struct Failing(ErrorKind);

impl Write for Failing {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(self.0.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_disk_is() {
    let status =
        |kind| shapecheck_cli::run(["shapecheck".into(), example().into()], &mut Failing(kind), &mut io::sink());
    assert_eq!([status(ErrorKind::BrokenPipe), status(ErrorKind::StorageFull)], [0, 2]);
}

/// A model whose weight of 8 bytes has these entries, beside a file `w.bin` of that size.
fn with_external_weight(scratch: &Scratch, entries: &str) -> String {
    fs::write(scratch.path("w.bin"), [1; 8]).unwrap();
    let graph = format!("g (float[n, 2] x) => (y) <float[2] w = [{entries}]> {{ v = Neg(w)  y = Add(x, v) }}");
    scratch.model("in.onnxtxt", &graph)
}

#[test]
fn a_bad_reference_is_an_error_though_no_shape_needs_it() {
    for (entries, words) in [
        (r#""location": "../w.bin""#, "contains `..`"),
        (r#""location": "/w.bin""#, "not relative"),
        (r#""offset": "0""#, "no location"),
        (r#""location": "w.bin", "offset": "-1""#, "not a number of bytes"),
        (r#""location": "w.bin", "length": "12""#, "need 8 bytes"),
        (r#""location": "w.bin", "offset": "4""#, "too few for 8 at offset 4"),
    ] {
        let scratch = Scratch::new();
        let done = run(&["check", &with_external_weight(&scratch, entries)]);
        assert!(done.status == 1 && done.err.contains("bad-tensor") && done.err.contains(words), "{}", done.err);
    }
}

#[cfg(windows)]
#[test]
fn drives_and_backslashes_do_not_lead_out_of_the_folder() {
    for location in [r"..\w.bin", r"C:\w.bin", "C:w.bin", r"\w.bin", r"\\?\C:\w.bin"] {
        let scratch = Scratch::new();
        let done = run(&["check", &with_external_weight(&scratch, &format!(r#""location": {location:?}"#))]);
        assert!(done.status == 1 && done.err.contains("bad-tensor"), "{location}: {}", done.err);
    }
}

#[test]
fn no_command_writes_over_external_data() {
    let scratch = Scratch::new();
    let (model, data) = (with_external_weight(&scratch, r#""location": "w.bin""#), scratch.path("w.bin"));
    for command in ["infer", "fold", "simplify", "report"] {
        let done = run(&[command, &model, "-o", &data]);
        assert!(done.status == 2 && done.err.contains("holds the external data"), "{command}: {}", done.err);
        assert_eq!(fs::read(&data).unwrap(), [1; 8]);
    }
}

#[test]
fn a_text_model_in_utf16_reads_the_same() {
    let scratch = Scratch::new();
    let text = format!("\u{feff}{}", fs::read_to_string(example()).unwrap());
    fs::write(scratch.path("wide.onnxtxt"), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .unwrap();
    assert_eq!(run(&[&scratch.path("wide.onnxtxt")]).out, run(&[&example()]).out);
}
