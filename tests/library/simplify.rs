//! The options of `simplify`, and what it keeps of a model. The passes have their cases in `cases/simplify`.

use prost::Message;
use shapecheck::{Code, ElemType, Error, FoldOptions, Model, Options, Pass, Simplified, SimplifyOptions};
use shapecheck_onnx::proto::tensor_shape_proto::{Dimension, dimension};
use shapecheck_onnx::proto::{GraphProto, ModelProto, ValueInfoProto, type_proto};

use super::{conditions, model, ty};

const PYRAMID: &str = "g (float[n, 3, h, 8] image, float[n, 1, 1, 1] gain) => (float[batch, 3, rows, 2] y) {
    half = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(image)
    active = Relu(half)
    quarter = MaxPool<kernel_shape = [1, 2], strides = [1, 2]>(active)
    y = Mul(quarter, gain)
}";

fn simplify(graph: &str, options: &Options, how: SimplifyOptions) -> Result<Simplified, Error> {
    model(graph).analyze(options)?.simplify(&how)
}

fn graph_of(model: &Model) -> GraphProto {
    ModelProto::decode(&model.to_bytes().unwrap()[..]).unwrap().graph.unwrap()
}

/// The inputs and the outputs, each with its type as the result declares it.
fn interface(simplified: &Simplified) -> [Vec<String>; 2] {
    let size = |dim: &Dimension| match dim.value.as_ref().unwrap() {
        dimension::Value::DimValue(number) => number.to_string(),
        dimension::Value::DimParam(text) => text.clone(),
    };
    let spelled = |entry: &ValueInfoProto| {
        let Some(type_proto::Value::TensorType(tensor)) = &entry.r#type.as_ref().unwrap().value else { panic!() };
        let sizes: Vec<_> = tensor.shape.as_ref().unwrap().dim.iter().map(size).collect();
        format!("{}[{}] {}", ElemType::from_code(tensor.elem_type().into()).unwrap(), sizes.join(", "), entry.name())
    };
    let graph = graph_of(simplified.model());
    [graph.input, graph.output].map(|side| side.iter().map(spelled).collect())
}

#[test]
fn a_part_has_true_types_and_only_the_inputs_that_it_reads() {
    let front = simplify(PYRAMID, &Options::new(), SimplifyOptions::new().output("active").output("half")).unwrap();
    let outputs = vec!["float[n, 3, h//2, 4] active", "float[n, 3, h//2, 4] half"];
    assert_eq!(interface(&front), [vec!["float[n, 3, h, 8] image"], outputs]);

    let pinned = Options::new().dim("h", 6);
    let middle = simplify(PYRAMID, &pinned, SimplifyOptions::new().input("half").output("quarter")).unwrap();
    assert_eq!(interface(&middle), [["float[n, 3, 3, 4] half"], ["float[n, 3, 3, 2] quarter"]]);
    assert_eq!((middle.before().nodes, middle.after().nodes, middle.diagnostics()), (4, 2, &[][..]));
}

#[test]
fn a_formula_of_sizes_that_are_gone_becomes_a_name() {
    let part = simplify(PYRAMID, &Options::new(), SimplifyOptions::new().input("half").output("active")).unwrap();
    assert_eq!(interface(&part), [["float[n, 3, h_2, 4] half"], ["float[n, 3, h_2, 4] active"]]);
}

#[test]
fn an_input_that_goes_around_the_cut_stays_with_a_warning() {
    let back = simplify(PYRAMID, &Options::new().dim("h", 2), SimplifyOptions::new().input("quarter")).unwrap();
    assert_eq!(interface(&back)[0], ["float[n, 3, 1, 2] quarter", "float[n, 1, 1, 1] gain"]);
    let [warning] = back.diagnostics() else { panic!("{:?}", back.diagnostics()) };
    assert_eq!((warning.code, warning.message.contains("gain")), (Code::KeptInput, true));
}

#[test]
fn what_is_cut_off_may_be_in_error_and_requires_nothing() {
    let graph = "g (float[n, 3] x, float[4, 5] w) => (y) { a = Relu(x)  b = Add(a, a)  y = MatMul(b, w) }";
    assert!(matches!(simplify(graph, &Options::new(), SimplifyOptions::new()), Err(Error::Inconsistent { .. })));
    let front = simplify(graph, &Options::new(), SimplifyOptions::new().output("b")).unwrap();
    assert_eq!(interface(&front), [["float[n, 3] x"], ["float[n, 3] b"]]);

    let frozen = "g (float[n, k] x, float[4, 5] w) => (y) { a = Relu(x)  b = Neg(a)  y = MatMul(b, w) }";
    let middle = simplify(frozen, &Options::new(), SimplifyOptions::new().input("a").output("b")).unwrap();
    assert_eq!(interface(&middle)[0], ["float[n, k] a"]);
}

#[test]
fn a_bad_cut_is_refused_by_name() {
    let message = |how| simplify(PYRAMID, &Options::new(), how).unwrap_err().to_string();
    assert!(message(SimplifyOptions::new().output("halve")).contains("`halve`; it has image, gain, half"));
    let beyond = SimplifyOptions::new().input("quarter").output("half");
    assert_eq!(message(beyond), "no output depends on `quarter`, so it cannot be an input");
}

#[test]
fn outputs_keep_their_size_names_on_request() {
    let outputs = |keep| {
        let how = SimplifyOptions::new().keep_output_names(keep);
        let once = simplify(PYRAMID, &Options::new(), how.clone()).unwrap();
        let twice = once.model().analyze(&Options::new()).unwrap().simplify(&how).unwrap();
        assert!(once.model().to_bytes().unwrap() == twice.model().to_bytes().unwrap());
        interface(&once)[1].join("")
    };
    assert_eq!([outputs(false), outputs(true)], ["float[n, 3, h//2, 2] y", "float[batch, 3, rows, 2] y"]);
}

#[test]
fn passes_are_skipped_by_name_or_for_their_rounding() {
    let graph = "g (float[n] x) => (y) <float one = {1}, float a = {3}, float b = {5}> {
        same = Mul(x, one)  r = Relu(same)  p = Mul(r, a)  y = Mul(p, b)
    }";
    let busy = |how| {
        let simplified = simplify(graph, &Options::new(), how).unwrap();
        assert!(simplified.passes().iter().all(|it| it.rewrites == 0 || !it.skipped));
        let names = simplified.passes().iter().filter(|it| it.rewrites > 0).map(|it| it.pass.name());
        (names.collect::<Vec<_>>(), simplified.after().nodes)
    };
    assert_eq!(busy(SimplifyOptions::new()), (vec!["neutral", "scales"], 2));
    assert_eq!(busy(SimplifyOptions::new().exact(true)), (vec!["neutral"], 3));
    assert_eq!(busy(SimplifyOptions::new().skip("neutral".parse().unwrap())), (vec!["scales"], 3));
    assert!("fusion".parse::<Pass>().unwrap_err().to_string().contains("there are functions, loops"));
}

#[test]
fn a_rewritten_node_keeps_its_name_and_that_of_its_value() {
    let graph = "g (float[n, 1, 4] x) => (y) <float[2, 1, 1] w = {2, 3}, float[2, 1] gain = {5, 7}> {
        [filter] c = Conv(x, w)  scaled = Mul(c, gain)  y = Relu(scaled)
    }";
    let simplified = simplify(graph, &Options::new(), SimplifyOptions::new()).unwrap();
    let first = graph_of(simplified.model()).node.remove(0);
    assert_eq!((first.op_type(), first.name(), &*first.output[0]), ("Conv", "filter", "scaled"));
    assert_eq!(ty(&simplified.model().analyze(&Options::new()).unwrap(), "scaled"), "float[n, 2, 4]");
}

#[test]
fn a_rewrite_lists_the_shared_name_that_it_rests_on() {
    let graph = |other| {
        format!(
            "g (float[n] a, float[{other}] b, float[1] c) => (y) {{ size = Shape(a)  wide = Expand(c, size)  y = Add(b, wide) }}"
        )
    };
    let tied = simplify(&graph("n"), &Options::new(), SimplifyOptions::new()).unwrap();
    assert_eq!((tied.after().nodes, conditions(tied.assumptions())), (1, vec![]));
    assert!(tied.assumptions()[0].reason.contains("the axes named n in a and b are equal"));
    let free = simplify(&graph("m"), &Options::new(), SimplifyOptions::new()).unwrap();
    assert_eq!((free.after().nodes, free.assumptions().len()), (3, 0));
}

#[test]
fn a_tied_embedding_is_stored_once() {
    let table: Vec<String> = (0..100 * 64).map(|at| at.to_string()).collect();
    let graph = |lookup| {
        format!(
            "g (int64[n, 1] ids, float[n, 1, 64] x) => (y) <float[100, 64] table = {{{}}}> {{
                rows = {lookup}  columns = Transpose(table)  y = MatMul(rows, columns)
            }}",
            table.join(", ")
        )
    };
    for (lookup, transposes) in [("Gather(table, ids)", Some(&1)), ("Relu(x)", None)] {
        let analysis = model(&graph(lookup)).analyze(&Options::new()).unwrap();
        let (folded, simplified) = (analysis.fold(&FoldOptions::new()), analysis.simplify(&SimplifyOptions::new()));
        for result in [&folded.unwrap(), &simplified.unwrap()] {
            assert_eq!(result.after().operators.get("Transpose"), transposes);
            assert_eq!(graph_of(result.model()).initializer.len(), 1);
        }
    }
}

#[test]
fn functions_that_stand_for_too_many_nodes_stay() {
    let function = |level: usize| {
        let body = if level == 0 { "y = Relu(x)".into() } else { format!("a = my.f{0}(x)  y = my.f{0}(a)", level - 1) };
        format!("<domain: \"my\", opset_import: [\"\": 21, \"my\": 3]> f{level} (x) => (y) {{ {body} }}")
    };
    let nest = |depth: usize| {
        let functions: String = (0..=depth).map(function).collect();
        let graph = format!("g (float[n] x) => (y) {{ y = my.f{depth}(x) }} {functions}");
        simplify(&graph, &Options::new(), SimplifyOptions::new()).unwrap().after().operators["Relu"]
    };
    assert_eq!([nest(5), nest(21)], [32, 1]);
}
