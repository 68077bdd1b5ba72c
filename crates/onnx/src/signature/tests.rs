use super::*;

fn default_of(signature: &Signature, name: &str) -> Option<Default> {
    signature.attributes.iter().find(|spec| spec.name == name).unwrap().default.clone()
}

#[test]
fn every_line_parses_and_is_found() {
    let operators = include_str!("../../signatures.tsv").lines().filter(|line| line.split('\t').nth(1) != Some(""));
    assert_eq!(all().count(), operators.count());
    for signature in all() {
        assert_eq!(lookup(signature.domain, signature.name, signature.since).as_ref(), Some(&signature));
        assert!(newest_opset(signature.domain) >= Some(signature.since));
        assert!(signature.inputs.iter().chain(&signature.outputs).all(|p| p.constraint < signature.constraints.len()));
    }
}

#[test]
fn an_opset_selects_the_newest_version_it_has() {
    assert_eq!(versions("", "Add")[..5], [1, 6, 7, 13, 14]);
    assert_eq!(lookup("", "Add", 12).unwrap().since, 7);
    assert!(lookup("", "Upsample", 11).unwrap().deprecated);
    assert!(!lookup("", "LayerNormalization", 16).unwrap().standard);
    assert!(lookup("", "LayerNormalization", 17).unwrap().standard);
    for (domain, name) in [("", "Range"), ("", "Ad"), ("", ""), ("", "Add\t1"), ("zz", "Add"), ("\0", "é")] {
        assert_eq!(lookup(domain, name, 10), None);
    }
    assert_eq!(newest_opset("com.microsoft"), Some(1));
    assert_eq!(newest_opset("com"), None);
}

#[test]
fn parameters_have_their_types_and_arity() {
    let reshape = lookup("", "Reshape", 13).unwrap();
    let [data, shape] = [0, 1].map(|i| reshape.constraints[reshape.inputs[i].constraint].tensor);
    assert_eq!((data.only(), shape.only()), (None, Some(ElemType::Int64)));
    assert!(data.contains(ElemType::Bfloat16) && !data.contains(ElemType::Int4));

    let branch = lookup("", "If", 16).unwrap();
    assert_eq!((branch.outputs[0].arity, branch.max_outputs), (Arity::Heterogeneous, usize::MAX));
    assert!(branch.constraints[branch.outputs[0].constraint].optional_sequence.contains(ElemType::Float));
    assert!(branch.attributes.iter().all(|spec| spec.required && spec.kind == AttributeKind::Graph));
    assert!(lookup("ai.onnx.ml", "ZipMap", 1).unwrap().constraints[0].maps);
}

#[test]
fn defaults_come_from_both_sources() {
    assert_eq!(default_of(&lookup("", "LeakyRelu", 16).unwrap(), "alpha"), Some(Default::Float(0.01)));
    assert_eq!(default_of(&lookup("", "RNN", 14).unwrap(), "activations"), Some(Default::Strings(vec!["Tanh"; 2])));
    let attention = lookup("com.microsoft", "GroupQueryAttention", 1).unwrap();
    assert_eq!(default_of(&attention, "local_window_size"), Some(Default::Int(-1)));
    assert_eq!(default_of(&attention, "num_heads"), None);
}
