//! The hazards around an If that is decided.
//!
//! onnxruntime's optimiser replaces such an If by its branch as it folds constants, and version 1.32 has several
//! faults there. Each needs facts that only a written model may give it.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_engine::facts::{Facts, NotedHazard};
use shapecheck_onnx::{GraphId, NodeId, Owner, Source, ValueId};

pub(super) fn hazards(facts: &Facts) -> Vec<NotedHazard> {
    let (model, mut watch) = (facts.model(), Watch { facts, found: Vec::new() });
    for graph in model.graphs().filter(|&graph| model.graph_count() > 1 && facts.may_run(graph)) {
        let decided: FxHashMap<NodeId, GraphId> =
            model.graph(graph).nodes.iter().filter_map(|&node| Some((node, facts.only_branch(node)?))).collect();
        if !decided.is_empty() {
            watch.bare_loops(graph, &decided);
            watch.last_readers(graph, &decided);
            watch.nested_ifs(graph, &decided);
        }
    }
    watch.found
}

struct Watch<'f> {
    facts: &'f Facts,
    found: Vec<NotedHazard>,
}

impl Watch<'_> {
    fn hide_first_input(&mut self, node: NodeId, fault: &'static str) {
        self.found.push(super::hiding_first_input(node, fault));
    }

    /// The optimiser drops the skipped condition from `Loop(trips, "")`, and its inference then fails on what is left.
    fn bare_loops(&mut self, graph: GraphId, decided: &FxHashMap<NodeId, GraphId>) {
        let model = self.facts.model();
        let is_bare =
            |&node: &NodeId| matches!(model.node_inputs(node), [_, None]) && model.standard_name(node) == "Loop";
        for node in &model.graph(graph).nodes {
            if decided.get(node).is_some_and(|&branch| model.graph(branch).nodes.iter().any(is_bare)) {
                self.hide_first_input(*node, "a Loop without a condition or a state in its branch");
            }
        }
    }

    /// The optimiser connects an inlined result to one of its readers only. If it copies the graph around them next,
    /// it meets another reader before the result. It does that to a decided branch, and to the body of a SequenceMap,
    /// which it replaces by a Loop.
    fn nested_ifs(&mut self, graph: GraphId, decided: &FxHashMap<NodeId, GraphId>) {
        let model = self.facts.model();
        let Owner::Attribute(outer, _) = model.graph(graph).owner else { return };
        let is_branch = self.facts.only_branch(outer).is_some();
        if !is_branch && model.standard_name(outer) != "SequenceMap" {
            return;
        }
        let mut first_readers = FxHashMap::default();
        for &reader in &model.graph(graph).nodes {
            let mut watch = |value| {
                if let Source::Node(inner) = model.value_source(value)
                    && decided.contains_key(&inner)
                    && *first_readers.entry(value).or_insert(reader) != reader
                {
                    self.hide_first_input(inner, "a result with several readers, in a graph that is inlined");
                    if is_branch {
                        self.hide_first_input(outer, "a decided If in its branch, whose result has several readers");
                    }
                }
            };
            model.visit_node_reads(reader, &mut watch);
        }
    }

    /// The optimiser overlooks what the nodes of an inlined branch read. If it then folds a Shape, it removes all
    /// that only fed that Shape, though the branch still needs it. In a subgraph, it also overlooks all but the first
    /// node that has an inlined result as an input.
    fn last_readers(&mut self, graph: GraphId, decided: &FxHashMap<NodeId, GraphId>) {
        let (model, graph) = (self.facts.model(), self.facts.model().graph(graph));
        let is_subgraph = matches!(graph.owner, Owner::Attribute(..));
        let inputs = |node: NodeId| model.node_inputs(node).iter().flatten().copied();
        let (facts, maker) = (self.facts, |value| model.producer(value));
        // For each node, how often its outputs are read.
        let (mut readers, mut overlooked) = (FxHashMap::<NodeId, usize>::default(), FxHashSet::default());
        let mut count = |value| maker(value).into_iter().for_each(|node| *readers.entry(node).or_default() += 1);
        graph.outputs.iter().copied().for_each(&mut count);
        // A Shape that feeds a condition is folded before its If is, and so does no harm itself.
        let (mut early, mut first_readers) = (FxHashSet::default(), FxHashMap::default());
        for &node in graph.nodes.iter().rev() {
            inputs(node).for_each(&mut count);
            first_readers.extend(inputs(node).map(|value| (value, node)));
            match decided.get(&node) {
                Some(&branch) => model.visit_reads(branch, &mut |value| overlooked.extend(maker(value))),
                None => model.subgraphs(node).for_each(|inner| model.visit_reads(inner, &mut count)),
            }
            if decided.contains_key(&node) || early.contains(&node) {
                early.extend(inputs(node).filter_map(maker));
            }
        }
        let is_static =
            |value| facts.dims(value).shape().is_some_and(|it| it.iter().all(|size| size.constant().is_some()));
        let mut shapes: Vec<NodeId> =
            graph.nodes.iter().copied().filter(|&it| model.standard_name(it) == "Shape").collect();
        shapes.sort_by_key(|shape| !early.contains(shape));
        for shape in shapes {
            let reads = |reader: NodeId| inputs(reader).map(move |value| (value, reader));
            let mut released: Vec<(ValueId, NodeId)> = reads(shape).filter(|&(input, _)| is_static(input)).collect();
            while let Some((value, reader)) = released.pop() {
                let Some(node) = maker(value).filter(|_| !facts.is_constant(value)) else { continue };
                let Some(left) = readers.get_mut(&node).filter(|left| **left > 0) else { continue };
                *left -= 1;
                match (*left, overlooked.contains(&node)) {
                    (0, false) => released.extend(reads(node)),
                    (0, true) if !early.contains(&shape) => {
                        self.hide_first_input(shape, "an input that only a branch needs beside it")
                    }
                    (1.., _) if is_subgraph && decided.contains_key(&node) && first_readers[&value] == reader => {
                        self.hide_first_input(shape, "an input from a decided If whose result has other readers")
                    }
                    _ => {}
                }
            }
        }
    }
}
