//! Names, order, attributes, tensors and faults.

use shapecheck_onnx::{proto::*, *};

use crate::*;

fn order(model: &Model) -> Vec<&str> {
    model.graph(model.main_graph()).nodes.iter().map(|&node| operator(model, node)).collect()
}

fn faults(text: &str) -> Vec<(FaultKind, String)> {
    read(text).faults().iter().map(|fault| (fault.kind, fault.message.clone())).collect()
}

#[test]
fn reads_every_part() {
    fn shareable<T: Send + Sync>(value: T) -> T {
        value
    }
    let model = shareable(read(SAMPLE));
    assert_eq!(model.faults(), []);
    assert_eq!((model.ir_version(), model.graph_count(), model.node_count(), model.tensor_count()), (10, 5, 10, 3));
    let main = model.graph(model.main_graph());
    assert_eq!(main.initializers, [value(&model, "k"), value(&model, "w")]);
    assert!(matches!(model.value_source(main.inputs[2]), Source::DefaultedInput(_)));
    assert_eq!(model.node_name(main.nodes[0]), "first");

    let attributes = model.node_attributes(main.nodes[2]);
    let attributes: Vec<_> =
        attributes.map(|a| format!("{} {:?}", model.attribute_name(a), model.attribute(a))).collect();
    assert_eq!(attributes, ["by Float(2.5)", "axes Ints([0, -1])", r#"tags Strings(["p", "q"])"#]);

    let function = &model.functions()[0];
    assert_eq!([&function.domain, &function.name, &function.overload], ["local", "Scale", "v2"]);
    let constant = model.graph(function.body).nodes[0];
    assert!(matches!(
        model.attribute(model.find_attribute(constant, "value_float").unwrap()),
        Attribute::Reference("by")
    ));
    let Attribute::Graph(hook) = model.attribute(function.defaults[1]) else { panic!() };
    assert_eq!(model.graph(hook).owner, Owner::FunctionDefault(FunctionId::from_index(0)));
}

#[test]
fn nodes_know_their_graph_and_line() {
    let model = read(SAMPLE);
    for graph in (0..model.graph_count()).map(GraphId::from_index) {
        for &node in &model.graph(graph).nodes {
            assert_eq!(model.node_graph(node), graph);
            assert_eq!(model.value_graph(model.node_outputs(node)[0].unwrap()), graph);
            let (number, line) = model.node_line(node).unwrap();
            assert_eq!(SAMPLE.lines().nth(number as usize - 1), Some(line));
            assert!(line.contains(operator(&model, node)), "{line}");
        }
    }
}

#[test]
fn names_resolve_to_the_innermost_definition() {
    let model = read("g (x) => (y, x) { y = If(x) <a = a (x) => (x, late) {}, b = b () => (x) {}>  late = Neg(x) }");
    let [main, a, b] = [0, 1, 2].map(|index| model.graph(GraphId::from_index(index)));
    assert!(model.faults().iter().all(|fault| fault.message.contains("returns the outer value")));
    assert_eq!(a.outputs, [a.inputs[0], value(&model, "late")]);
    assert_ne!(a.inputs, main.inputs);
    assert_eq!(b.outputs, main.inputs);
    assert_eq!(order(&model), ["Neg", "If"]);
}

#[test]
fn only_late_nodes_move() {
    assert_eq!(
        order(&read("g (x) => (d) { a = A(x) d = D(b, c) b = B(a) c = C(x) e = E(x) }")),
        ["A", "B", "C", "D", "E"]
    );
    let deep = "g (x) => (y) { y = If <g = g () => (u) { u = If <g = g () => (z) {}> () }> ()  z = Z(x) }";
    assert_eq!(order(&read(deep)), ["Z", "If"]);
}

#[test]
fn a_long_reversed_chain_is_sorted() {
    let nodes: String = (0..30_000).rev().map(|i| format!("v{} = A(v{i})\n", i + 1)).collect();
    let model = read(&format!("g (v0) => (v1) {{ {nodes} }}"));
    assert!(model.graph(model.main_graph()).nodes.iter().map(|node| node.index()).eq((0..30_000).rev()));
}

#[test]
fn a_cycle_names_its_nodes() {
    let text = "g () => (c) { [one] a = A(b)  b = B(a)  c = C(b) }";
    let message = "the graph has a cycle through `one` (A), the B that makes `b`";
    assert_eq!(faults(text), [(FaultKind::Cycle, message.into())]);
    assert_eq!(order(&read(text)), ["B", "A", "C"]);
    assert_eq!(faults("g () => (a) { a = A(a) }")[0].0, FaultKind::Cycle);
    assert_eq!(faults("g () => (a) { a = If <g = g () => (b) { b = A(a) }> () }")[0].0, FaultKind::Cycle);
}

#[test]
fn an_undefined_name_is_one_value_and_one_fault() {
    let model = read("g () => (b) { a = A(ghost)  b = If <g = g () => (ghost) {}> (ghost) }");
    assert_eq!(values(&model).filter(|&value| model.value_source(value) == Source::Undefined).count(), 1);
    let [fault] = model.faults() else { panic!() };
    assert_eq!((fault.kind, fault.node), (FaultKind::UndefinedName, Some(NodeId::from_index(0))));
    assert_eq!(faults("g (x) => (x) {} f () => (x) {}")[0].0, FaultKind::UndefinedName);
}

#[test]
fn a_duplicate_is_a_fault() {
    for text in ["g (x, x) => () {}", "g (x) => () { x = A() }", "g () => () <float x = {1}, int64 x = {2}> {}"] {
        assert!(
            matches!(&faults(text)[..], [(FaultKind::DuplicateName, message)] if message.contains("`x`")),
            "{text}"
        );
    }
}

#[test]
fn tensors_must_match_their_shape() {
    let check = |tensor: &str| faults(&format!("g () => () <{tensor}> {{}}")).pop().map(|(_, message)| message);
    for good in ["int4[3] w = {1, 2}", "complex64 w = {1, 2}", "float[0] w = {}", r#"float[9] w = ["location": "f"]"#] {
        assert_eq!(check(good), None);
    }
    for (bad, cause) in [
        ("int64[3] w = {-1, 300}", "has 2 entries in int64_data, but its shape [3] of int64 takes 3"),
        ("float[-1] w = {}", "negative"),
        ("float[4294967296, 4294967296] w = {}", "overflows"),
        ("undefined w = {}", "element type 0"),
    ] {
        assert!(check(bad).unwrap().contains(cause), "{bad}");
    }
}

#[test]
fn raw_and_sparse_tensors() {
    let tensor = |name: &str, elem: ElemType, bytes: usize| TensorProto {
        name: Some(name.into()),
        dims: vec![2],
        data_type: Some(elem.code()),
        raw_data: Some(vec![0; bytes].into()),
        ..Default::default()
    };
    let (values, indices) = (Some(tensor("s", ElemType::Float, 8)), Some(tensor("", ElemType::Int64, 16)));
    let graph = GraphProto {
        initializer: vec![tensor("short", ElemType::Float, 7)],
        sparse_initializer: vec![SparseTensorProto { values, indices, dims: vec![4, 5] }],
        ..Default::default()
    };
    let model = Model::from_bytes(field(7, &graph.encode_to_vec())).unwrap();
    let [fault] = model.faults() else { panic!() };
    assert_eq!(fault.message, "the initializer `short` has 7 bytes of data, but its shape [2] of float takes 8");
    let Source::Initializer(sparse) = model.value_source(value(&model, "s")) else { panic!() };
    let sparse = model.tensor(sparse);
    assert_eq!((sparse.elem, sparse.dims, sparse.sparse, sparse.raw), (Some(ElemType::Float), &[4, 5][..], true, None));
}

#[test]
fn fields_come_in_any_order_packed_or_not() {
    let ints = [field(8, &[1, 2]), field(1, b"axes"), vec![8 << 3, 3]].concat();
    let entry = [field(2, b"v"), field(1, b"k")].concat();
    let fields = [(5, &ints[..]), (2, b"y"), (7, b"ai.onnx"), (4, b"Op"), (1, b"x"), (9, &entry), (6, b"doc")];
    let node = fields.map(|(number, payload)| field(number, payload)).concat();
    let model = Model::from_bytes(field(7, &[field(1, &node), field(11, &field(1, b"x"))].concat())).unwrap();
    let node = NodeId::from_index(0);
    assert_eq!(model.faults(), []);
    assert_eq!(model.operators()[0].domain, "");
    assert_eq!(model.node_inputs(node), [Some(value(&model, "x"))]);
    assert_eq!(model.node_outputs(node), [Some(value(&model, "y"))]);
    assert_eq!((model.node_metadata(node), model.node_doc(node)), (vec![("k", "v")], "doc"));
    assert!(matches!(model.attribute(AttributeId::from_index(0)), Attribute::Ints([1, 2, 3])));
}

#[test]
fn the_strongest_declaration_wins() {
    let model = read(
        "g (float[1] x) => (float[2] x, float[2] a, float[] b, c) <float[3] x, float[3] a, float[3] b, float[3] c>
         { a, b, c, d = A <g = g () => (float[4] d) <float[4] d> {}> () }",
    );
    for (name, ty) in [("x", "float[1]"), ("a", "float[2]"), ("b", "float[3]"), ("c", "float[3]")] {
        assert_eq!(model.declared_type(value(&model, name)).unwrap(), encoded_type(ty), "{name}");
    }
    assert_eq!(model.declared_type(value(&model, "d")), None);
    assert_eq!(model.declared_output_type(model.main_graph(), 0).unwrap(), encoded_type("float[2]"));
    assert_eq!(model.declared_output_type(model.main_graph(), 3), None);
}
