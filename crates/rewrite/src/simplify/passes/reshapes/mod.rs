//! Shortening chains of Reshape, Squeeze, Unsqueeze, Flatten and Transpose.
//!
//! Such a chain only reorders the [factors] of its input's sizes. Any order of those takes at most a Reshape, a
//! Transpose and a Reshape.

mod factors;

use shapecheck_dim::Dim;

use self::factors::{Factors, Move};
use crate::simplify::patch::{Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::simplify::reshaping::{only_reshapes, reshape};
use crate::view::{Node, View};

const LINKS: &[&str] = &["Expand", "Flatten", "Gather", "Reshape", "Squeeze", "Transpose", "Unsqueeze"];

/// The most nodes that are looked at together. A longer chain takes several rounds.
const MAX_CHAIN: usize = 8;

pub(super) fn shorten(proposals: &mut Proposals) {
    proposals.at_each(LINKS, |last| {
        let mut chain = vec![Some(last).filter(|&node| is_link(node))?];
        while let Some(earlier) =
            chain[0].input(0)?.private_maker(LINKS).filter(|&it| is_link(it) && chain.len() < MAX_CHAIN)
        {
            chain.insert(0, earlier);
        }
        let gains = (0..chain.len()).filter_map(|start| {
            let patch = shortest(&chain[start..])?;
            Some((
                chain[start..].iter().map(|&node| weight(node)).sum::<usize>().checked_sub(new_weight(last, &patch))?,
                patch,
            ))
        });
        let best = gains.rev().max_by_key(|(gain, _)| *gain).filter(|(gain, _)| *gain > 0);
        best.map(|(_, patch)| patch).or_else(|| past_shared_link(last))
    });
}

fn is_link(node: Node) -> bool {
    node.name() == "Transpose" || only_reshapes(node)
}

/// A node counts for more than a computed operand, which is often shared.
fn weight(node: Node) -> usize {
    2 + node.inputs().skip(1).filter(|operand| !operand.is_stored()).count()
}

fn new_weight(last: Node, patch: &Patch) -> usize {
    let target = last.input(1).filter(|target| !target.is_stored());
    2 * patch.nodes.len() + patch.reads().filter(|&read| target.is_some_and(|it| it.id == read)).count()
}

/// Reads past a link that has other readers too. It costs no node, and the link goes if all its readers do that.
fn past_shared_link(last: Node) -> Option<Patch> {
    let is_alike = |&first: &Node| is_link(first) && (first.name() == "Transpose") == (last.name() == "Transpose");
    let mut patch = shortest(&[last.input(0)?.maker(LINKS).filter(is_alike)?, last])?;
    patch.absorbed.clear();
    (new_weight(last, &patch) <= weight(last)).then_some(patch)
}

/// The fewest nodes that do what a chain does.
fn shortest(chain: &[Node]) -> Option<Patch> {
    let (&last, input) = (chain.last()?, chain.first()?.input(0)?);
    let (view, output) = (last.view, last.output()?);
    let (from, to) = (input.shape()?, output.shape()?);
    let mut factors = Factors::of(view, from)?;
    for &node in chain.iter().filter(|node| node.name() == "Transpose") {
        factors.transpose(node.input(0)?.shape()?, &node.order()?)?;
    }
    let plan = |(middle, order): Move| {
        let mut patch = Patch::at(last);
        let split = reshape(view, &mut patch, input.into(), from, &middle)?;
        let (moved, shape) = (patch.transpose(split, &order), Vec::from_iter(order.iter().map(|&axis| middle[axis])));
        let result = reshape(view, &mut patch, moved.clone(), &shape, to)
            .or_else(|| with_old_target(view, last, &mut patch, moved, &shape))?;
        patch.finish(output, result, chain[..chain.len() - 1].iter().copied())
    };
    let transposes = [factors.on_input_axes(from, to), factors.on_output_axes(to), factors.on_runs()];
    let unmoved = factors.order.is_sorted().then(|| (from.to_vec(), (0..from.len()).collect()));
    unmoved.into_iter().chain(transposes.into_iter().flatten()).filter_map(plan).min_by_key(|it| new_weight(last, it))
}

/// The chain's last Reshape on another input, if no entry of its target may copy a size that is another there.
fn with_old_target(view: &View, last: Node, patch: &mut Patch, input: Operand, shape: &[Dim]) -> Option<Operand> {
    let (old, target) = (last.input(0)?.shape()?, last.input(1).filter(|_| last.name() == "Reshape")?.sizes()?);
    // Beside a size of 0, onnxruntime works a -1 out from the input's other sizes.
    let sizes = target.iter().zip(last.output()?.shape()?);
    let may_have_zero =
        || sizes.clone().any(|(&entry, &size)| entry != Dim::Const(-1) && !view.questions.is_positive(size));
    (!target.contains(&Dim::Const(-1)) || !may_have_zero()).then_some(())?;
    let is_unchanged = |(axis, &entry): (usize, &Dim)| {
        let copies_alike = || old.get(axis).zip(shape.get(axis)).is_some_and(|(&a, &b)| view.are_equal(a, b));
        entry == Dim::Const(-1) || view.questions.is_positive(entry) || copies_alike()
    };
    (last.int("allowzero") == Some(1) || target.iter().enumerate().all(is_unchanged))
        .then(|| patch.copy(last, [(0, input)]))
}
