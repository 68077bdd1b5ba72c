//! Random edits that keep a model's meaning, on nested graphs that reuse a few names.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use shapecheck_onnx::edit::EditError;

use self::shrinking::{Choices, for_each_seed};
use super::*;

#[path = "../../../../tests/properties/shrinking.rs"]
mod shrinking;

/// The nodes and the outputs of a graph. A subgraph may hide an outer name that it does not read.
fn random_graph(rng: &mut Choices, outer: &[String], depth: usize) -> (String, String) {
    let mut unused: Vec<_> = (0..12).map(|index| format!("v{index}")).collect();
    let names: Vec<_> = (0..rng.within(2..7)).map(|_| unused.remove(rng.below(unused.len()))).collect();
    let mut visible: Vec<_> = outer.iter().filter(|name| !names.contains(name)).cloned().collect();
    let mut nodes = String::new();
    for name in &names {
        let [a, b] = [(); 2].map(|()| rng.pick(&visible).unwrap().clone());
        nodes += &match rng.below(4) {
            0 if depth < 3 => {
                let [yes, no] = [(); 2].map(|()| random_graph(rng, &visible, depth + 1));
                let branch = |(nodes, output)| format!("b () => ({output}) {{ {nodes} }}");
                format!("{name} = If<then_branch = {}, else_branch = {}>({a})\n", branch(yes), branch(no))
            }
            1 => format!("{name} = Identity({a})\n"),
            _ => format!("{name} = Op{}({a}, {b})\n", rng.below(1000)),
        };
        visible.push(name.clone());
    }
    (nodes, if depth == 0 { names[names.len() - 2..].join(",") } else { names[names.len() - 1].clone() })
}

/// Runs nodes in their stored order, with hashes for values and every condition true.
fn run(model: &ModelProto, nodes: &[NodeProto], values: &mut HashMap<String, u64>, strict: bool) {
    for node in nodes {
        let inputs: Vec<u64> = node.input.iter().map(|name| values[name]).collect();
        let results = if let Some(function) =
            model.functions.iter().find(|it| (it.name(), it.overload()) == (node.op_type(), node.overload()))
        {
            let mut inner = function.input.iter().cloned().zip(inputs).collect();
            run(model, &function.node, &mut inner, strict);
            function.output.iter().map(|name| inner[name]).collect()
        } else if node.op_type() == "If" {
            let branches =
                node.attribute.iter().map(|it| run_graph(model, it.g.as_ref().unwrap(), values.clone(), strict));
            branches.collect::<Vec<_>>().swap_remove(0)
        } else if node.op_type() == "Identity" {
            inputs
        } else {
            let mut hasher = DefaultHasher::new();
            (node.op_type(), inputs).hash(&mut hasher);
            vec![hasher.finish()]
        };
        for (name, result) in node.output.iter().zip(results) {
            assert!(values.insert(name.clone(), result).is_none() || !strict, "`{name}` hides another value");
        }
    }
}

fn run_graph(model: &ModelProto, graph: &GraphProto, mut values: HashMap<String, u64>, strict: bool) -> Vec<u64> {
    run(model, &graph.node, &mut values, strict);
    graph.output.iter().map(|output| values[output.name()]).collect()
}

fn meaning(draft: &mut Draft) -> (Vec<u64>, Vec<String>) {
    let model = proto(draft);
    let graph = model.graph.as_ref().unwrap();
    let results = run_graph(&model, graph, [("x".into(), 1)].into(), draft.is_edited());
    (results, graph.output.iter().map(|output| output.name().into()).collect())
}

fn edit(draft: &mut Draft, rng: &mut Choices) {
    let graph = rng.pick(draft.graphs()).unwrap();
    let nodes = draft.nodes(graph).unwrap();
    let node = *rng.pick(&nodes).unwrap();
    let output = draft.node_outputs(node).unwrap()[0].unwrap();
    match (draft.operator(node).unwrap().name.as_str(), rng.below(8)) {
        (_, 0 | 1) => {
            let set: Vec<_> = nodes.into_iter().filter(|&other| other == node || rng.below(2) == 0).collect();
            assert!(matches!(draft.fuse(&set, "local", "K"), Ok(_) | Err(EditError::FusionCycle(_))));
        }
        (_, 2) => drop(draft.remove_unused()),
        ("If", _) => draft.inline_if(node, true).unwrap(),
        ("Identity", _) => drop(draft.rewire(output, draft.node_inputs(node).unwrap()[0].unwrap()).unwrap()),
        _ if draft.outputs(draft.main_graph()).unwrap().contains(&output) => {}
        _ => assert!(matches!(
            draft.rename(output, &format!("v{}", rng.below(12))),
            Ok(()) | Err(EditError::NameTaken(_))
        )),
    }
}

#[test]
fn edits_keep_the_meaning() {
    for_each_seed(0..1000, |rng| {
        let (nodes, outputs) = random_graph(rng, &["x".into()], 0);
        let mut draft = draft(&format!("g (x) => ({outputs}) {{ {nodes} }}"));
        let expected = meaning(&mut draft);
        for _ in 0..3 {
            (0..rng.below(12)).for_each(|_| edit(&mut draft, rng));
            assert_eq!(meaning(&mut draft), expected, "{nodes}");
        }
    });
}
