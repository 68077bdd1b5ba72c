//! Merging a reduction with a node after it that only drops the reduced axes, or brings them back.

use shapecheck_dim::Dim;
use shapecheck_onnx::edit::AttributeValue;

use crate::simplify::patch::Patch;
use crate::simplify::proposals::Proposals;
use crate::simplify::reshaping::{ONE, RESHAPES};
use crate::view::{Node, from_front};

#[rustfmt::skip]
pub(super) const REDUCTIONS: &[&str] = &[
    "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd",
    "ReduceSum", "ReduceSumSquare",
];

pub(super) fn keep_axes(proposals: &mut Proposals) {
    proposals.at_each(RESHAPES, |node| {
        let (reduction, output, mut patch) =
            (node.input(0)?.private_maker(REDUCTIONS)?, node.output()?, Patch::at(node));
        let (axes, keeps) = (reduced_axes(reduction)?, reduction.int("keepdims") == Some(0));
        let sizes = reduction.input(0)?.shape()?.iter().enumerate();
        let left =
            sizes.filter_map(|(axis, &size)| if axes.contains(&axis) { keeps.then_some(ONE) } else { Some(size) });
        node.view.are_same(&left.collect::<Vec<Dim>>(), output.shape()?).then_some(())?;
        let result = patch.copy(reduction, []);
        patch.set("keepdims", AttributeValue::Int(keeps.into()));
        patch.finish(output, result, [reduction])
    });
}

/// The axes that a reduction names.
pub(super) fn reduced_axes(node: Node) -> Option<Vec<usize>> {
    let (rank, axes) = (node.input(0)?.rank()?, node.list("axes", 1, [])?);
    match axes.is_empty() {
        true => (node.int("noop_with_empty_axes") != Some(1)).then(|| (0..rank).collect()),
        false => axes.into_iter().map(|axis| from_front(axis, rank)).collect(),
    }
}
