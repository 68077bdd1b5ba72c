//! Dependency order, for a graph that is read and for one that is edited.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeRef};

/// Nodes are numbered by their places before the sort.
pub(crate) struct Sorted {
    /// Each node after those that it needs, unless they are in a cycle with it.
    pub order: Vec<usize>,
    /// The groups of nodes that need each other, each in ascending order.
    pub cycles: Vec<Vec<usize>>,
}

/// Moves only the nodes that come too late. `needs` has pairs of a node and one that it reads from.
pub(crate) fn sort(count: usize, needs: impl IntoIterator<Item = (usize, usize)>) -> Sorted {
    let mut graph = DiGraph::<(), ()>::with_capacity(count, 2 * count);
    (0..count).for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(needs.into_iter().map(|(user, producer)| (NodeIndex::new(user), NodeIndex::new(producer))));

    let (mut order, mut search) = (Vec::with_capacity(count), DfsPostOrder::empty(&graph));
    for start in graph.node_indices() {
        if !search.finished.contains(start.index()) {
            search.move_to(start);
            order.extend(std::iter::from_fn(|| search.next(&graph)).map(NodeIndex::index));
        }
    }

    let mut places = vec![0; count];
    order.iter().enumerate().for_each(|(place, &node)| places[node] = place);
    let is_sound = graph.edge_references().all(|it| places[it.target().index()] < places[it.source().index()]);
    Sorted { order, cycles: if is_sound { Vec::new() } else { cycles(&graph) } }
}

fn cycles(graph: &DiGraph<(), ()>) -> Vec<Vec<usize>> {
    let mut groups = kosaraju_scc(graph);
    groups.retain(|group| group.len() > 1 || graph.contains_edge(group[0], group[0]));
    groups.iter_mut().for_each(|group| group.sort());
    groups.sort();
    groups.into_iter().map(|group| group.into_iter().map(NodeIndex::index).collect()).collect()
}
