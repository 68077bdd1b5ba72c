//! What an exporter recorded about a node shows in its diagnostic.

use prost::Message;
use shapecheck_onnx::proto::{ModelProto, NodeProto, StringStringEntryProto};

use super::{Run, Scratch, run};

const GRAPH: &str = "<ir_version: 10, opset_import: [\"\": 21]>
    g (float[n, 12] x, float[16, 4] w) => (y) { [fc] y = MatMul(x, w) }";

const BAKED: &str = "<ir_version: 10, opset_import: [\"\": 21]>
    g (float[n, 4] x) => (y, z) <int64[1] target = {8}> { [a] y = Reshape(x, target) [b] z = Reshape(x, target) }";

fn run_with(record: impl FnMut(&mut NodeProto), flags: &[&str]) -> Run {
    run_on(GRAPH, record, flags)
}

fn run_on(graph: &str, record: impl FnMut(&mut NodeProto), flags: &[&str]) -> Run {
    let bytes = shapecheck::Model::from_text(graph).unwrap().to_bytes().unwrap();
    let mut model = ModelProto::decode(&*bytes).unwrap();
    model.graph.as_mut().unwrap().node.iter_mut().for_each(record);
    let scratch = Scratch::new();
    std::fs::write(scratch.path("m.onnx"), model.encode_to_vec()).unwrap();
    run(&[&[scratch.path("m.onnx").as_str()], flags].concat())
}

fn record_as_dynamo(node: &mut NodeProto) {
    let entries = [
        ("pkg.torch.onnx.name_scopes", "['', 'encoder', 'encoder.fc', 'linear']"),
        ("pkg.torch.onnx.stack_trace", "File \"net.py\", line 31, in forward\n    return self.fc(x)\n"),
    ];
    node.metadata_props =
        entries.map(|(key, value)| StringStringEntryProto { key: Some(key.into()), value: Some(value.into()) }).into();
}

#[test]
fn a_module_and_a_stack_trace_in_the_metadata_are_shown() {
    let done = run_with(record_as_dynamo, &["--quiet"]);
    let shown = "   = module: encoder.fc
   = exported from:
       File \"net.py\", line 31, in forward
           return self.fc(x)
";
    assert!(done.status == 1 && done.err.contains(shown), "{}", done.err);
    let found = &run_with(record_as_dynamo, &["--json"]).json()["diagnostics"][0];
    assert_eq!(found["module"], "encoder.fc");
    assert!(found["trace"].as_str().unwrap().contains("line 31"));
}

#[test]
fn a_doc_string_is_shown_only_if_it_is_a_trace() {
    let shown = |doc: &str| run_with(|node| node.doc_string = Some(doc.into()), &["--quiet"]).err.contains(doc);
    assert!(shown("net.py(31): forward"));
    assert!(!shown("The last layer."));
}

#[test]
fn each_further_holder_of_a_frozen_size_has_its_module_and_its_line() {
    let shown = run_on(BAKED, record_as_dynamo, &["--quiet"]).err;
    assert!(shown.contains("--> node b, module encoder.fc, exported from File \"net.py\", line 31"), "{shown}");
    let related = &run_on(BAKED, record_as_dynamo, &["--json"]).json()["diagnostics"][0]["related"][0];
    assert_eq!((&related["node"], &related["module"]), (&"b".into(), &"encoder.fc".into()));
}
