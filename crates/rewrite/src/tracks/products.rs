//! The tracks of the products of matrices.

use super::Passage::{Apart, Fixed, Mixed, Placed};
use super::{Lay, Tracks};
use crate::view::Node;

pub(super) fn lay(node: Node) -> Option<Lay> {
    Some(match node.operator() {
        ("", "MatMul") | ("com.microsoft", "FusedMatMul" | "TransposeMatMul") => |it| product(it, 1, &[], &[]),
        ("", "MatMulInteger") => |it| product(it, 1, &[2], &[3]),
        ("", "QLinearMatMul") => |it| product(it, 3, &[1, 2, 6, 7], &[4, 5]),
        ("com.microsoft", "MatMulIntegerToFloat") => |it| product(it, 1, &[2, 4], &[3, 5, 6]),
        ("com.microsoft", "MatMulNBits" | "MatMulBnb4") => packed_product,
        ("", "Gemm") | ("com.microsoft", "FusedGemm") => gemm,
        ("", "Einsum") => einsum,
        _ => return None,
    })
}

/// A product of the inputs 0 and `right`. The other inputs may have an entry for each row, or for each column.
fn product(tracks: &mut Tracks, right: usize, of_rows: &[usize], of_columns: &[usize]) -> Option<()> {
    let (node, ranks) = (tracks.node, [tracks.rank(0)?, tracks.rank(right)?]);
    let is_set = |name| node.int(name).unwrap_or(0) != 0;
    let is_list = |&at: &usize| node.input(at).is_none() || tracks.rank(at).is_some_and(|rank| rank <= 1);
    (!is_set("transBatchA") && !is_set("transBatchB") && of_rows.iter().chain(of_columns).all(is_list)).then_some(())?;
    let mut next = ranks[0].max(ranks[1]).saturating_sub(2);
    (0..next).for_each(|axis| tracks.add(Apart, [], [(0, axis)]));
    tracks.stretch(0, 2)?;
    tracks.stretch(right, 2)?;
    let mut summed = Vec::new();
    for (position, rank, sums_last, beside) in
        [(0, ranks[0], !is_set("transA"), of_rows), (right, ranks[1], is_set("transB"), of_columns)]
    {
        let last = rank.checked_sub(1)?;
        let Some(before) = last.checked_sub(1) else {
            summed.push((position, last));
            continue;
        };
        let (inner, kept) = if sums_last { (last, before) } else { (before, last) };
        let passage = if beside.iter().all(|&at| tracks.is_single(at)) { Apart } else { Placed };
        tracks.add(passage, [(position, kept)], [(0, next)]);
        summed.push((position, inner));
        next += 1;
    }
    tracks.add(Mixed, summed, []);
    Some(())
}

fn packed_product(tracks: &mut Tracks) -> Option<()> {
    let last = tracks.rank(0)?.checked_sub(1)?;
    (0..last).for_each(|axis| tracks.add(Apart, [(0, axis)], [(0, axis)]));
    tracks.add(Fixed, [(0, last)], []);
    Some(())
}

fn gemm(tracks: &mut Tracks) -> Option<()> {
    let [left, right] = ["transA", "transB"].map(|name| usize::from(tracks.node.int(name).unwrap_or(0) != 0));
    tracks.add(Mixed, [(0, 1 - left), (1, right)], []);
    tracks.add(Apart, [(0, left)], [(0, 0)]);
    tracks.add(Apart, [(1, 1 - right)], [(0, 1)]);
    tracks.stretch(2, 0)
}

/// The label of each axis of an Einsum's inputs, and last of its output. The axes of an ellipsis count down from -1.
pub(crate) fn einsum_labels(node: Node) -> Option<Vec<Vec<i32>>> {
    let equation: String = str::from_utf8(node.text("equation")?).ok()?.split_whitespace().collect();
    let (inputs, output) = equation.split_once("->").map_or((&*equation, None), |(left, right)| (left, Some(right)));
    let once = (b'A'..=b'z').map(char::from).filter(|&letter| inputs.matches(letter).count() == 1);
    let implied: String = "...".chars().chain(once).collect();
    let terms = inputs.split(',').zip(node.inputs()).chain([(output.unwrap_or(&implied), node.output_at(0)?)]);
    let labels = terms.map(|(term, value)| {
        let (before, after) = term.split_once("...").unwrap_or((term, ""));
        let unnamed = value.axes()?.len().checked_sub(before.len() + after.len())? as i32;
        Some(before.bytes().map(i32::from).chain(-unnamed..0).chain(after.bytes().map(i32::from)).collect())
    });
    labels.collect()
}

fn einsum(tracks: &mut Tracks) -> Option<()> {
    let mut terms = einsum_labels(tracks.node)?;
    let output = terms.pop()?;
    let mut labels = terms.concat();
    labels.sort_unstable();
    labels.dedup();
    let ports = |terms: &[Vec<i32>], label: i32| -> Vec<(usize, usize)> {
        let axes = terms.iter().enumerate().flat_map(|(at, term)| term.iter().zip(0..).map(move |it| (at, it)));
        axes.filter(|(_, (own, _))| **own == label).map(|(at, (_, axis))| (at, axis)).collect()
    };
    for label in labels {
        let outputs = ports(std::slice::from_ref(&output), label);
        tracks.add(if outputs.is_empty() { Mixed } else { Apart }, ports(&terms, label), outputs);
    }
    Some(())
}
