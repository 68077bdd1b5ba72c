//! Splitting nodes by their modules, into pieces between which no path goes in a circle.

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxBuildHasher, FxHashMap};
use shapecheck_onnx::NodeId;

use super::flow::Flow;
use crate::page::modules::Module;

/// The nodes of each module, and each node without one on its own. A piece comes after those that it reads from.
///
/// A module that is used twice, with another in between, cannot be one box: `a` in `a -> b -> a` would lie both above
/// and below `b`. It becomes a piece for each use.
pub(super) fn split(flow: &Flow, nodes: &[NodeId], module_of: impl Fn(NodeId) -> Option<Module>) -> Vec<Vec<NodeId>> {
    let position: FxHashMap<NodeId, usize> = nodes.iter().copied().zip(0..).collect();
    let makers = |node| flow.reads(node).iter().filter_map(|&it| position.get(&flow.model.producer(it)?).copied());
    let edges: Vec<(usize, usize)> =
        nodes.iter().zip(0..).flat_map(|(&node, to)| makers(node).map(move |from| (from, to))).collect();
    let (groups, count) = numbered(nodes.iter().map(|&node| module_of(node).ok_or(node)));
    let circles = circles(count, edges.iter().map(|&(from, to)| (groups[from], groups[to])));
    // Within a circle, a new round starts at each edge that leads back to an earlier group.
    let mut rounds = vec![0; nodes.len()];
    for &(from, to) in edges.iter().filter(|&&(from, to)| circles[groups[from]] == circles[groups[to]]) {
        rounds[to] = rounds[to].max(rounds[from] + usize::from(groups[from] > groups[to]));
    }
    let (piece_of, count) = numbered(groups.into_iter().zip(rounds));
    let (mut pieces, mut sources) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    nodes.iter().zip(&piece_of).for_each(|(&node, &piece)| pieces[piece].push(node));
    for (from, to) in edges.into_iter().map(|(from, to)| (piece_of[from], piece_of[to])).filter(|(from, to)| from != to)
    {
        sources[to].push(from);
    }
    sorted(sources).into_iter().map(|piece| std::mem::take(&mut pieces[piece])).collect()
}

/// Numbers the distinct keys in the order in which they first occur, and counts them.
fn numbered<K: std::hash::Hash + Eq>(keys: impl Iterator<Item = K>) -> (Vec<usize>, usize) {
    let mut distinct = IndexSet::<K, FxBuildHasher>::default();
    (keys.map(|key| distinct.insert_full(key).0).collect(), distinct.len())
}

/// For each vertex, a number that it shares with those that it both reaches and is reached from.
fn circles(count: usize, edges: impl Iterator<Item = (usize, usize)>) -> Vec<usize> {
    let mut graph = DiGraph::<(), (), usize>::default();
    (0..count).for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(edges.filter(|(from, to)| from != to));
    let mut circles = vec![0; count];
    for (circle, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        members.into_iter().for_each(|member| circles[member.index()] = circle);
    }
    circles
}

/// The order of the file, in which layers that are alike have their pieces in the same order. A piece moves up only where
/// an earlier one reads from it.
fn sorted(mut sources: Vec<Vec<usize>>) -> Vec<usize> {
    sources.iter_mut().for_each(|sources| sources.sort_unstable_by(|a, b| b.cmp(a)));
    // One more piece, which reads from all, starts the search.
    sources.push((0..sources.len()).rev().collect());
    let (mut pending, mut is_seen, mut order) = (vec![sources.len() - 1], vec![false; sources.len()], Vec::new());
    while let Some(&piece) = pending.last() {
        match sources[piece].pop() {
            Some(source) if !std::mem::replace(&mut is_seen[source], true) => pending.push(source),
            Some(_) => {}
            None => order.extend(pending.pop()),
        }
    }
    order.pop();
    order
}
