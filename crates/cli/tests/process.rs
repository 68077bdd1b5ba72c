//! The program as a process: its streams, and the limits that a shell or a service sets on it.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

/// Runs `infer -o` on a model of some kilobytes.
fn infer_under(limit: &str, folder: &Path) -> Output {
    let name = "x".repeat(4096);
    let model = format!("<ir_version: 10, opset_import: [\"\": 21]> g (float[n] {name}) => (y) {{ y = Relu({name}) }}");
    fs::write(folder.join("in.onnxtxt"), model).unwrap();
    let script = format!("ulimit {limit} && exec \"$0\" in.onnxtxt -o out.onnx");
    Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_shapecheck")]).current_dir(folder).output().unwrap()
}

#[test]
fn a_limit_on_file_size_leaves_the_old_file_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("out.onnx"), "old").unwrap();
    let output = infer_under("-f 1", folder.path());
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    assert_eq!(fs::read(folder.path().join("out.onnx")).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn a_small_model_needs_little_memory() {
    let output = infer_under("-d 8000", tempfile::tempdir().unwrap().path());
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn standard_output_and_a_named_pipe_get_the_model_alone() {
    let folder = tempfile::tempdir().unwrap();
    assert!(infer_under("-c 0", folder.path()).status.success());
    let expected = fs::read(folder.path().join("out.onnx")).unwrap();
    for script in ["\"$0\" in.onnxtxt -o -", "mkfifo pipe; cat pipe & \"$0\" in.onnxtxt -q -o pipe; wait"] {
        let mut shell = Command::new("sh");
        let output =
            shell.args(["-c", script, env!("CARGO_BIN_EXE_shapecheck")]).current_dir(&folder).output().unwrap();
        assert!(output.stdout == expected, "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }
}
