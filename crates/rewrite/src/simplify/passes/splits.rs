//! Making one Split of the Slices or Gathers that share out an axis between them.

use rustc_hash::FxHashSet;
use shapecheck_dim::Dim;

use super::slices::cuts;
use crate::simplify::patch::Patch;
use crate::simplify::proposals::Proposals;
use crate::simplify::reshaping::{RESHAPES, reshape};
use crate::view::{Node, Value};

/// A node that takes the entries from `start` to `end` of one axis.
struct Share<'v> {
    node: Node<'v>,
    axis: usize,
    start: i64,
    end: i64,
}

pub(super) fn gather(proposals: &mut Proposals) {
    let mut seen = FxHashSet::default();
    for node in proposals.view.open_nodes().filter(|node| node.is(&["Gather", "Slice"])) {
        if let Some((whole, Share { axis, .. })) = node.input(0).zip(share(node))
            && seen.insert((whole.id, axis, node.graph()))
            && let Some(patch) = split(node, whole, axis)
        {
            proposals.add(patch);
        }
    }
}

fn share(node: Node) -> Option<Share> {
    let whole = node.input(0)?;
    // The pass on sizes has better ways to the entries of a shape.
    (node.is_open() && !whole.is_stored() && whole.sizes().is_none()).then_some(())?;
    let (axis, (start, end)) =
        match (node.name(), &cuts(node).filter(|_| node.name() == "Slice").unwrap_or_default()[..]) {
            ("Slice", &[cut]) => (cut.axis, cut.within(whole.size(cut.axis)?)?),
            ("Gather", _) => {
                let (axis, &[index]) = (node.axis(0)?, &node.input(1)?.ints()?[..]) else { return None };
                let index = if index < 0 { index + whole.size(axis)? } else { index };
                (axis, (index, index.checked_add(1)?))
            }
            _ => return None,
        };
    (start < end).then_some(Share { node, axis, start, end })
}

fn split(first: Node, whole: Value, axis: usize) -> Option<Patch> {
    let readers = whole.readers().filter(|it| it.graph() == first.graph() && it.input(0) == Some(whole));
    let mut shares: Vec<_> = readers.filter_map(share).filter(|share| share.axis == axis).collect();
    shares.sort_by_key(|share| share.start);
    let covered = shares.iter().try_fold(0, |reached, share| (share.start == reached).then_some(share.end));
    (covered? == whole.size(axis)?).then_some(())?;

    let mut patch = Patch::at(first);
    let lengths: Vec<_> = shares.iter().map(|share| share.end - share.start).collect();
    let parts = patch.split(whole.into(), axis, &lengths);
    for ((share, part), length) in shares.iter().zip(parts).zip(lengths) {
        let (mut shape, taken) = (whole.shape()?.to_vec(), share.node.output()?);
        shape[axis] = Dim::Const(length);
        // A Gather drops the axis. That costs no node if a Reshape follows it anyway.
        let next =
            taken.only_reader(RESHAPES).filter(|next| share.node.name() == "Gather" && next.input(0) == Some(taken));
        let mut reshaped = |to: Value| reshape(first.view, &mut patch, part.clone(), &shape, to.shape()?);
        match next.and_then(Node::output).and_then(|later| Some((later, reshaped(later)?))) {
            Some((later, result)) => {
                patch.replace(later, result);
                patch.absorb(share.node);
            }
            None => {
                let result = reshaped(taken)?;
                patch.replace(taken, result);
            }
        }
    }
    (patch.nodes.len() < shares.len() + patch.absorbed.len()).then_some(patch)
}
