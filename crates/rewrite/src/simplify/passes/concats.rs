//! Merging Concats of Concats, and leaving out what a Concat need not read.

use crate::simplify::patch::{Kind, Patch};
use crate::simplify::proposals::Proposals;
use crate::view::Node;

pub(super) fn merge(proposals: &mut Proposals) {
    proposals.at_each(&["Concat"], |node| rejoined(node).or_else(|| flattened(node)));
}

/// All the parts of a Split, in their order, are its input.
fn rejoined(node: Node) -> Option<Patch> {
    let split = node.input(0)?.maker(&["Split"])?;
    let whole = split.input(0).filter(|&whole| node.output().is_some_and(|it| it.has_shape_of(whole)))?;
    (split.axis(0)? == node.axis(0)? && split.outputs().eq(node.inputs())).then_some(())?;
    Patch::at(node).finish(node.output()?, whole.into(), [])
}

fn flattened(node: Node) -> Option<Patch> {
    let (axis, mut patch) = (node.axis(0)?, Patch::at(node));
    let (mut pending, mut parts, mut has_lost_part) = (Vec::from_iter(node.inputs().rev()), Vec::new(), false);
    while let Some(part) = pending.pop() {
        match part.private_maker(&["Concat"]).filter(|inner| inner.axis(0) == Some(axis)) {
            Some(inner) => {
                patch.absorb(inner);
                pending.extend(inner.inputs().rev());
            }
            None if part.size(axis) == Some(0) => has_lost_part = true,
            None => parts.push(part.into()),
        }
    }
    (!parts.is_empty() && (has_lost_part || !patch.absorbed.is_empty())).then_some(())?;
    let result = patch.push(Kind::Like(node.id), parts);
    patch.finish(node.output()?, result, [])
}
