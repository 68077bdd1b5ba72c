//! The program's own streams and stack, on every system.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

const HEADER: &str = "<ir_version: 10, opset_import: [\"\": 21]>";

fn shapecheck(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shapecheck"));
    command.args(arguments).current_dir(folder);
    command
}

#[test]
fn a_dash_is_standard_output_be_that_a_pipe_or_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("in.onnxtxt"), format!("{HEADER} g (float[n] x) => (y) {{ y = Relu(x) }}")).unwrap();
    for command in ["infer", "fold"] {
        let to = |target| shapecheck(folder, &[command, "in.onnxtxt", "-q", "-o", target]);
        assert!(to("out.onnx").status().unwrap().success());
        let expected = fs::read(folder.join("out.onnx")).unwrap();
        assert_eq!(to("-").output().unwrap().stdout, expected);
        assert!(to("-").stdout(File::create(folder.join("redirected")).unwrap()).status().unwrap().success());
        assert_eq!(fs::read(folder.join("redirected")).unwrap(), expected);
        assert!(to(if cfg!(windows) { "NUL" } else { "/dev/null" }).status().unwrap().success());
    }
}

#[test]
fn a_text_model_on_standard_input_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m");
    fs::write(&path, "ir_version: 10\ngraph {}").unwrap();
    let output = shapecheck(folder.path(), &["-"]).stdin(File::open(path).unwrap()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("protobuf's text format"), "{output:?}");
}

#[test]
fn the_stack_holds_the_deepest_graphs() {
    let body = (0..64).rev().fold("v64 = Relu(x)".to_owned(), |body, n| {
        format!("v{n} = Loop<body = b (i{n}, c{n}, s{n}) => (c{n}, v{}) {{ {body} }}>(trips, c, x)", n + 1)
    });
    let folder = tempfile::tempdir().unwrap();
    let model = format!("{HEADER} g (float[n] x, bool c, int64 trips) => (v0) {{ {body} }}");
    fs::write(folder.path().join("deep.onnxtxt"), model).unwrap();
    let output = shapecheck(folder.path(), &["deep.onnxtxt", "--io"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
