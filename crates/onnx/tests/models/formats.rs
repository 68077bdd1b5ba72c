//! Models in protobuf's text format and in JSON.

use std::{fs, ops::ControlFlow, path::Path};

use shapecheck_onnx::{Format, MAX_GRAPH_DEPTH, ReadError, SaveError, SaveOptions};

use crate::*;

const FORMATS: [(&str, Format); 2] = [("m.textproto", Format::TextProto), ("m.json", Format::Json)];

fn open(name: &str, bytes: impl AsRef<[u8]>) -> Result<Model, ReadError> {
    Model::from_contents(Path::new(name), bytes.as_ref().to_vec())
}

fn complaint(name: &str, bytes: impl AsRef<[u8]>) -> String {
    open(name, bytes).unwrap_err().to_string()
}

fn printed(format: Format, model: &Model) -> String {
    String::from_utf8(format.contents(model.encode()).unwrap().to_vec()).unwrap()
}

#[test]
fn each_extension_is_written_in_its_format_and_read_back() {
    let (model, folder) = (read(SAMPLE), tempfile::tempdir().unwrap());
    for (extensions, start) in [
        (&["textproto", "txtpb", "prototxt", "pbtxt"][..], "ir_version: 10\n"),
        (&["json", "onnxjson"], "{\n  \"ir_version\": \"10\""),
        (&["onnx", "pb", "bin", "JSON"], "\x08\x0a"),
    ] {
        for extension in extensions {
            let path = folder.path().join("m").with_extension(extension);
            let saved = model.save(&path, &SaveOptions::default(), |_| ControlFlow::Continue(())).unwrap();
            let bytes = fs::read(&path).unwrap();
            assert!(bytes.starts_with(start.as_bytes()) && saved.model_bytes == bytes.len() as u64, "{extension}");
            assert_eq!(Model::open(&path).unwrap().bytes(), model.bytes(), "{extension}");
        }
    }
}

#[test]
fn binary_under_the_name_of_a_text_format_still_opens() {
    let bytes = read(SAMPLE).bytes().clone();
    for (name, _) in FORMATS {
        assert_eq!(open(name, &bytes).unwrap().bytes(), &bytes);
        assert_eq!(open(name, &bytes[2..]).unwrap().bytes(), &bytes[2..], "without an IR version");
        assert!(matches!(open(name, &bytes[..100]), Err(ReadError::Truncated)));
    }
}

#[test]
fn encodings_and_line_ends_make_no_difference() {
    let model = read(SAMPLE);
    let [textproto, json] = FORMATS.map(|(name, format)| (name, printed(format, &model)));
    let commented = |text: &str| format!("# it's a {{ comment\n{text}");
    for (name, text) in [(textproto.0, commented(&textproto.1)), json, ("m.onnxtxt", commented(SAMPLE))] {
        let marked = format!("\u{feff}{text}");
        for bytes in [
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into_bytes(),
        ] {
            assert_eq!(open(name, &bytes).unwrap().bytes(), model.bytes(), "{name}");
            assert!(complaint("m.onnx", &bytes).ends_with(&name[1..]), "{name}");
        }
    }
}

#[test]
fn a_model_under_the_name_of_another_format_is_named() {
    let model = read(SAMPLE);
    let [textproto, json] = FORMATS.map(|(name, format)| (name, printed(format, &model)));
    for (right, text) in [textproto, json, ("m.onnxtxt", SAMPLE.into())] {
        for wrong in ["m.onnx", "m.onnxtxt", "m.textproto", "m.json"].into_iter().filter(|&name| name != right) {
            assert!(complaint(wrong, &text).ends_with(&format!("the extension {}", &right[1..])), "{right} as {wrong}");
        }
    }
    assert!(complaint("m.onnxtxt", model.bytes()).ends_with("the extension .onnx"));
}

#[test]
fn other_files_with_these_extensions_are_named() {
    for (name, text, words) in [
        ("config.json", r#"{"hidden_size": 768, "text": {"graph": 1}}"#, "JSON file of another kind"),
        ("config", r#"{ "hidden_size": 768 }"#, "JSON file of another kind"),
        ("labels.json", r#"["cat", "dog"]"#, "JSON file of another kind"),
        ("m.json", "{}", "JSON file of another kind"),
        ("config.pbtxt", "name: \"resnet\"\nmax_batch_size: 8", "text file of another kind"),
        ("m.json", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("m.txtpb", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("m.json", " \n", "empty"),
        ("m.txtpb", "", "empty"),
    ] {
        assert!(complaint(name, text).contains(words), "{text}: {}", complaint(name, text));
    }
}

#[test]
fn json_numbers_may_be_spelled_in_any_way() {
    let json =
        r#"{"irVersion": 10.0, "graph": {"initializer": [{"dims": [4], "floatData": [2.0, -0.0, -0, 3.4028235e38]}]}}"#;
    let textproto = "ir_version: 10 graph { initializer { dims: 4 float_data: [2, -0.0, -0.0, 3.4028235e38] } }";
    assert_eq!(open("m.json", json).unwrap().bytes(), open("m.txtpb", textproto).unwrap().bytes());
}

#[test]
fn an_error_names_its_place() {
    for (name, text, start) in [
        ("m.txtpb", "ir_version: 10\ngraph {\n  nmae: \"g\"\n}", "line 3, column 3: field 'nmae' not found"),
        ("m.txtpb", "ir_version: 10\ngraph {\n", "line 2, column 8: expected"),
        ("m.json", "{\"graph\": {\n\"nmae\": 1}}", "line 2, column 6: unrecognized field name 'nmae'"),
        ("m.json", "{\"graph\": {\"initializer\": [\n{\"float_data\": [0.5, 1.5 x", "line 2, column 26: expected"),
        ("m.json", "{\"graph\": {}}\n{}", "line 2, column 1: trailing"),
    ] {
        assert!(complaint(name, text).starts_with(start), "{}", complaint(name, text));
    }
    assert!(complaint("m.txtpb", format!("ir_version: \"{}\"", "é".repeat(9999))).len() < 300);
}

#[test]
fn nesting_is_read_up_to_the_limits() {
    let (graphs, types) = (MAX_GRAPH_DEPTH, text::MAX_TYPE_DEPTH);
    let nest = |[before, after]: [&str; 2], count, core: &str| before.repeat(count) + core + &after.repeat(count);
    let textproto = |graphs| {
        let ty = nest(["sequence_type { elem_type <", ">}"], types, "tensor_type { shape { dim {} } }");
        format!("graph {{{}}}", nest(["node { attribute { g {", "}}}"], graphs, &format!("input {{ type {{{ty}}} }}")))
    };
    let json = |graphs| {
        let ty =
            nest([r#"{"sequence_type": {"elem_type":"#, "}}"], types, r#"{"tensor_type": {"shape": {"dim": [{}]}}}"#);
        let core = format!(r#"{{"input": [{{"type": {ty}}}]}}"#);
        format!(r#"{{"graph": {}}}"#, nest([r#"{"node": [{"attribute": [{"g":"#, "}]}]}"], graphs, &core))
    };
    for (name, text) in [("m.txtpb", &textproto as &dyn Fn(usize) -> String), ("m.json", &json)] {
        assert_eq!(open(name, text(graphs)).unwrap().graph_count(), graphs + 1);
        for graphs in [graphs + 1, 50_000] {
            assert!(complaint(name, text(graphs)).contains("nested past the limit"), "{name}");
        }
    }
    assert!(open("m.json", format!(r#"{{"graph": {}"#, "[".repeat(1_000_000))).is_err());
}

#[test]
fn long_strings_and_comments_need_no_stack() {
    let long = "é{a".repeat(300_000);
    let model = open("m.txtpb", format!("# {long}\ngraph {{ name: \"{long}\" }}")).unwrap();
    assert_eq!(model.bytes(), &field(7, &field(2, long.as_bytes())));
}

#[test]
fn no_change_of_one_byte_panics() {
    let mut random = fastrand::Rng::with_seed(0);
    for (name, format) in FORMATS {
        let text = printed(format, &read(SAMPLE)).into_bytes();
        let opened = (0..300).filter(|_| {
            let (mut changed, at) = (text.clone(), random.usize(..text.len()));
            changed[at] = *random.choice(b"{}[]<>\"'\\#-.e0:, \n\xc3").unwrap();
            assert!(open(name, &changed[..at]).is_err() || format == Format::TextProto);
            open(name, changed).is_ok()
        });
        assert!((1..300).contains(&opened.count()));
    }
}

#[test]
fn what_text_cannot_hold_is_refused_and_no_file_changes() {
    let deep = (0..40).fold(Vec::new(), |graph, _| field(1, &field(5, &field(6, &graph))));
    for (graph, words) in [
        (field(1, &field(99, b"new")), "field 99 of a NodeProto"),
        (field(1, &field(5, &[0xa0, 1, 77])), "AttributeType 77"),
        (field(2, b"\xff"), "not UTF-8"),
        (deep, "limit of 100"),
    ] {
        let (model, folder) = (Model::from_bytes(field(7, &graph)).unwrap(), tempfile::tempdir().unwrap());
        for (name, _) in FORMATS {
            let saved = model.save(&folder.path().join(name), &SaveOptions::default(), |_| ControlFlow::Continue(()));
            assert!(matches!(&saved, Err(SaveError::OnlyBinary { reason, .. }) if reason.contains(words)), "{saved:?}");
        }
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }
}
