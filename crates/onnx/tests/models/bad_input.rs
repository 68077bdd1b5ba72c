//! Files that are not models.

use shapecheck_onnx::{MAX_GRAPH_DEPTH, ReadError};

use crate::*;

#[test]
fn each_kind_of_file_is_named() {
    let sample = read(SAMPLE).bytes().to_vec();
    let folder = tempfile::tempdir().unwrap();
    let open = |name: &str, bytes: &[u8]| {
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        Model::open(&path)
    };
    for (bytes, cause) in [
        (&b""[..], "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"\n<!DOCTYPE html><html>", "HTML"),
        (b"PK\x03\x04\x14\0", "zip"),
        (b"\x02\0\0\0\0\0\0\0{}", "safetensors"),
        (b"\x14\0\0\0ORTM\0\0", ".ort"),
    ] {
        for name in ["a model.onnx", "a model.onnxtxt"] {
            assert!(open(name, bytes).unwrap_err().to_string().contains(cause), "{name}: {cause}");
        }
    }
    assert!(matches!(open("m", &sample[..100]), Err(ReadError::Truncated)));
    assert!(matches!(open("m", &[8, 10]), Err(ReadError::NoGraph)));
    assert!(matches!(open("m", &field(7, &[10, 100])), Err(ReadError::Damaged(2))));
    assert!(open("m.onnxtxt", b"g (\xff) => () {}").unwrap_err().to_string().contains("invalid UTF-8"));
    assert!(open("m", SAMPLE.as_bytes()).unwrap_err().to_string().contains(".onnxtxt"));
    assert!(matches!(Model::open(folder.path()), Err(ReadError::Folder)));
    assert_eq!(open("m", &sample).unwrap().path(), Some(&*folder.path().join("m")));
}

#[test]
fn graphs_nest_up_to_the_limit() {
    let binary = |depth| field(7, &(0..depth).fold(Vec::new(), |graph, _| field(1, &field(5, &field(6, &graph)))));
    let deepest = Model::from_bytes(binary(MAX_GRAPH_DEPTH)).unwrap();
    assert_eq!(annotate(&deepest, None), deepest.bytes()[..]);
    assert!(matches!(Model::from_bytes(binary(MAX_GRAPH_DEPTH + 1)), Err(ReadError::TooDeep)));

    let text = |depth| format!("{}g () => () {{}}{}", "g () => () { = If <g = ".repeat(depth), "> () }".repeat(depth));
    assert_eq!(read(&text(MAX_GRAPH_DEPTH)).graph_count(), MAX_GRAPH_DEPTH + 1);
    for text in [text(MAX_GRAPH_DEPTH + 1), "g () => () { = If <g = [".repeat(10_000)] {
        assert!(Model::from_text(&text).unwrap_err().to_string().contains("limit of 64"));
    }
}

#[test]
fn types_nest_up_to_the_limit() {
    let nested = |depth| format!("{}float[2]{}", "seq(".repeat(depth), ")".repeat(depth));
    assert!(shapecheck_onnx::proto::TypeProto::decode(&encoded_type(&nested(text::MAX_TYPE_DEPTH))[..]).is_ok());
    assert!(text::parse_type(&nested(100_000)).unwrap_err().message.contains("limit of 32"));
}
