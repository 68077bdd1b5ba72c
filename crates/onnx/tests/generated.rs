//! The committed prost code and descriptor match `proto/onnx.proto`.

use std::{env, fs, path::Path};

use prost::Message;

#[test]
fn generated_code_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let descriptors = protox::compile(["onnx.proto"], [root.join("../../proto")]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    prost_build::Config::new()
        .bytes([".onnx.TensorProto.raw_data"])
        .out_dir(folder.path())
        .compile_fds(descriptors)
        .unwrap();
    let fresh = fs::read_to_string(folder.path().join("onnx.rs")).unwrap();

    let committed = root.join("src/proto/onnx.rs");
    if env::var_os("UPDATE").is_some() {
        fs::write(&committed, &fresh).unwrap();
    }
    assert!(
        fs::read_to_string(committed).unwrap().lines().eq(fresh.lines()),
        "src/proto/onnx.rs is stale: run this test with UPDATE=1"
    );
}

#[test]
fn the_descriptor_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut descriptors = protox::compile(["onnx.proto"], [root.join("../../proto")]).unwrap();
    descriptors.file.iter_mut().for_each(|file| file.source_code_info = None);
    let fresh = descriptors.encode_to_vec();

    let committed = root.join("src/proto/onnx.binpb");
    if env::var_os("UPDATE").is_some() {
        fs::write(&committed, &fresh).unwrap();
    }
    assert!(fs::read(committed).unwrap() == fresh, "src/proto/onnx.binpb is stale: run this test with UPDATE=1");
}
