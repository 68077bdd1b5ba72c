//! The tracks of the operators that move, pick, join and reduce the elements of arrays.

use shapecheck_dim::Dim;

use super::Passage::{Apart, Derived, Mixed, Placed};
use super::{Lay, Tracks};
use crate::view::{Node, ONE, from_front};

/// From this opset on, a Softmax works on one axis, and not on all from `axis` on.
const SOFTMAX_ON_ONE_AXIS: i64 = 13;

pub(super) fn lay(node: Node) -> Option<Lay> {
    Some(match node.operator() {
        ("", "Transpose") => transpose,
        ("", "Squeeze" | "Unsqueeze") => squeeze,
        ("", "Expand") => expand,
        ("", "Concat") => |it| it.along(&positions(it.node), axis_of(it.node)?, Derived),
        ("com.microsoft", "QLinearConcat") => quantized_concat,
        ("", "Split" | "TopK") => |it| it.along(&[0], axis_of(it.node)?, Derived),
        ("", "Slice") => slice,
        ("", "Pad") => pad,
        ("", "Tile") => tile,
        ("", "Gather") | ("com.microsoft", "GatherBlockQuantized") => gather,
        ("", "GatherElements" | "Scatter" | "ScatterElements") => by_elements,
        ("", "GatherND") => gather_nd,
        ("", "ScatterND") => scatter_nd,
        ("", "OneHot") => one_hot,
        ("", "Softmax" | "LogSoftmax" | "Hardmax") => softmax,
        ("", "LpNormalization" | "CumSum" | "CumProd") => |it| it.along(&[0], axis_of(it.node)?, Mixed),
        ("", "Trilu") | ("com.microsoft", "Trilu") => |it| {
            let rank = it.rank(0)?;
            it.straight(&[0], |axis| if axis + 2 < rank { Apart } else { Placed })
        },
        ("", "ArgMax" | "ArgMin" | "Det") => reduce,
        ("", name) if name.starts_with("Reduce") => reduce,
        ("", "Compress") if node.attribute("axis").is_some() => |it| it.along(&[0], axis_of(it.node)?, Derived),
        // No axis passes through these.
        ("", "NonZero" | "NonMaxSuppression" | "Unique" | "Compress") => |_| Some(()),
        _ => return None,
    })
}

fn positions(node: Node) -> Vec<usize> {
    node.numbered_inputs().map(|it| it.0).collect()
}

/// The one axis that a node works on, counted from the front.
pub(crate) fn axis_of(node: Node) -> Option<usize> {
    let rank = node.input(0)?.axes()?.len();
    let default = match node.operator().1 {
        "CumSum" | "CumProd" => return from_front(*node.input(1)?.known_ints()?.first()?, rank),
        "OneHot" => return from_front(node.int("axis").unwrap_or(-1), rank + 1),
        "GatherBlockQuantized" => return from_front(node.int("gather_axis").unwrap_or(0), rank),
        "Softmax" | "LogSoftmax" | "Hardmax" if node.view.opset < SOFTMAX_ON_ONE_AXIS => 1,
        "QuantizeLinear" | "DequantizeLinear" => 1,
        "Softmax" | "LogSoftmax" | "Hardmax" | "TopK" => -1,
        name if name.ends_with("Normalization") => -1,
        _ => 0,
    };
    from_front(node.int("axis").unwrap_or(default), rank)
}

fn from_fronts(axes: Vec<i64>, rank: usize) -> Option<Vec<usize>> {
    axes.into_iter().map(|axis| from_front(axis, rank)).collect()
}

fn transpose(tracks: &mut Tracks) -> Option<()> {
    for (to, from) in tracks.node.order()?.into_iter().enumerate() {
        tracks.add(Apart, [(0, from)], [(0, to)]);
    }
    Some(())
}

fn squeeze(tracks: &mut Tracks) -> Option<()> {
    let (before, after) = (tracks.rank(0)?, tracks.output_shape()?.len());
    let axes = from_fronts(tracks.node.known_list("axes", 1)?.filter(|axes| !axes.is_empty())?, before.max(after))?;
    for (short, long) in (0..before.max(after)).filter(|axis| !axes.contains(axis)).enumerate() {
        let (from, to) = if before > after { (long, short) } else { (short, long) };
        tracks.add(Apart, [(0, from)], [(0, to)]);
    }
    Some(())
}

fn expand(tracks: &mut Tracks) -> Option<()> {
    (0..tracks.output_shape()?.len()).for_each(|axis| tracks.add(Apart, [], [(0, axis)]));
    tracks.stretch(0, 0)
}

fn quantized_concat(tracks: &mut Tracks) -> Option<()> {
    let axis = from_front(tracks.node.int("axis")?, tracks.rank(2)?)?;
    let tensors: Vec<_> = positions(tracks.node).into_iter().filter(|at| at % 3 == 2).collect();
    tracks.along(&tensors, axis, Derived)
}

/// What a Slice takes of one axis. An operand's entry is `None` if it has no formula.
#[derive(Clone, Copy)]
pub(crate) struct Cut {
    pub axis: usize,
    pub start: Option<Dim>,
    pub end: Option<Dim>,
    pub step: Option<Dim>,
}

/// The cuts of a Slice, in the order of its operands.
pub(crate) fn cuts(node: Node) -> Option<Vec<Cut>> {
    let entries = |name: &str, position: usize| match node.ints(name) {
        Some(numbers) => Some(numbers.iter().map(|&it| Dim::Const(it)).collect()),
        None => node.view.questions.elements(node.input(position)?.id),
    };
    let count =
        node.ints("starts").map(<[_]>::len).or_else(|| node.view.scene.facts.element_count(node.input(1)?.id))?;
    let axes = node.known_list("axes", 3)?.unwrap_or_else(|| (0..count as i64).collect());
    let steps =
        if node.input(4).is_some() { entries("steps", 4) } else { Some(std::iter::repeat_n(ONE, count).collect()) };
    let lists = [entries("starts", 1), entries("ends", 2), steps];
    let cut = |(index, axis): (usize, usize)| {
        let [start, end, step] = lists.each_ref().map(|it| it.as_ref()?.get(index).copied().filter(|it| it.is_known()));
        Cut { axis, start, end, step }
    };
    Some(from_fronts(axes, node.input(0)?.axes()?.len())?.into_iter().enumerate().map(cut).collect())
}

fn slice(tracks: &mut Tracks) -> Option<()> {
    let cuts = cuts(tracks.node)?;
    tracks.straight(&[0], |axis| if cuts.iter().any(|cut| cut.axis == axis) { Derived } else { Apart })
}

/// For each axis, the positions in a Pad's `pads` of what it adds before and after. An axis may have none.
pub(crate) fn padding(node: Node) -> Option<Vec<Option<[usize; 2]>>> {
    let rank = node.input(0)?.axes()?.len();
    let axes = from_fronts(node.known_list("axes", 3)?.unwrap_or_else(|| (0..rank as i64).collect()), rank)?;
    let entries = |axis| axes.iter().position(|&it| it == axis).map(|at| [at, at + axes.len()]);
    // An axis that is named twice has no single pair.
    Some((0..rank).map(entries).collect::<Vec<_>>()).filter(|all| all.iter().flatten().count() == axes.len())
}

fn pad(tracks: &mut Tracks) -> Option<()> {
    let (node, padding) = (tracks.node, padding(tracks.node)?);
    let amounts = match node.ints("pads") {
        Some(numbers) => Some(numbers.iter().map(|&it| Dim::Const(it)).collect()),
        None => node.view.questions.elements(node.input(1)?.id),
    };
    let is_zero = |at: usize| amounts.as_ref().is_some_and(|all| all.get(at) == Some(&Dim::Const(0)));
    tracks.straight(&[0], |axis| if padding[axis].into_iter().flatten().all(is_zero) { Apart } else { Derived })
}

fn tile(tracks: &mut Tracks) -> Option<()> {
    let repeats = tracks.node.view.questions.elements(tracks.node.input(1)?.id).unwrap_or_default();
    tracks.straight(&[0], |axis| if repeats.get(axis) == Some(&ONE) { Apart } else { Derived })
}

fn gather(tracks: &mut Tracks) -> Option<()> {
    let (axis, added) = (axis_of(tracks.node)?, tracks.rank(1)?);
    // Quantized data has scales beside it, and may hold two elements in a byte.
    if tracks.node.name() == "Gather" {
        for kept in (0..tracks.rank(0)?).filter(|&it| it != axis) {
            tracks.add(Apart, [(0, kept)], [(0, if kept < axis { kept } else { kept + added - 1 })]);
        }
    }
    (0..added).for_each(|at| tracks.add(Apart, [(1, at)], [(0, axis + at)]));
    Some(())
}

/// Off their axis, the indices may be shorter than the data. They then stand for its first places only.
fn by_elements(tracks: &mut Tracks) -> Option<()> {
    let (special, data, indices) = (axis_of(tracks.node)?, tracks.shape(0)?, tracks.shape(1)?);
    let gathers = tracks.node.name() == "GatherElements";
    for (axis, (&held, &asked)) in data.iter().zip(indices).enumerate() {
        let output = [(0, axis)];
        match (axis != special && tracks.node.view.are_equal(held, asked), gathers) {
            (true, _) => tracks.add(Apart, [(0, axis), (1, axis), (2, axis)], output),
            (false, true) => tracks.add(if axis == special { Apart } else { Placed }, [(1, axis)], output),
            (false, false) => {
                tracks.add(Placed, [(0, axis)], output);
                tracks.add(Placed, [(1, axis), (2, axis)], []);
            }
        }
    }
    Some(())
}

/// The axes of the indices before the last, and the number of axes that each index picks from.
fn index_layout(tracks: &Tracks) -> Option<(usize, usize)> {
    let (depth, leading) = tracks.shape(1)?.split_last()?;
    Some((leading.len(), depth.constant()?.try_into().ok()?))
}

/// The `batch_dims` of a GatherND, if the data and the indices agree on those axes. onnxruntime also runs one where they
/// do not, and then shares the indices out in their order.
pub(crate) fn batch_axes(node: Node) -> Option<usize> {
    let count = usize::try_from(node.int("batch_dims").unwrap_or(0)).ok()?;
    node.view.are_same(node.input(0)?.axes()?.get(..count)?, node.input(1)?.axes()?.get(..count)?).then_some(count)
}

fn gather_nd(tracks: &mut Tracks) -> Option<()> {
    let (leading, depth) = index_layout(tracks)?;
    let shared = batch_axes(tracks.node)?;
    (0..shared).for_each(|axis| tracks.add(Apart, [(0, axis), (1, axis)], [(0, axis)]));
    (shared..leading).for_each(|axis| tracks.add(Apart, [(1, axis)], [(0, axis)]));
    (shared + depth..tracks.rank(0)?).zip(leading..).for_each(|(from, to)| tracks.add(Apart, [(0, from)], [(0, to)]));
    Some(())
}

fn scatter_nd(tracks: &mut Tracks) -> Option<()> {
    let (leading, depth) = index_layout(tracks)?;
    (0..depth).for_each(|axis| tracks.add(Placed, [(0, axis)], [(0, axis)]));
    (0..leading).for_each(|axis| tracks.add(Placed, [(1, axis), (2, axis)], []));
    (depth..tracks.rank(0)?).zip(leading..).for_each(|(axis, at)| tracks.add(Apart, [(0, axis), (2, at)], [(0, axis)]));
    Some(())
}

fn one_hot(tracks: &mut Tracks) -> Option<()> {
    let added = axis_of(tracks.node)?;
    (0..tracks.rank(0)?).for_each(|axis| tracks.add(Apart, [(0, axis)], [(0, axis + usize::from(axis >= added))]));
    Some(())
}

fn softmax(tracks: &mut Tracks) -> Option<()> {
    let (first, takes_rest) = (axis_of(tracks.node)?, tracks.node.view.opset < SOFTMAX_ON_ONE_AXIS);
    tracks.straight(&[0], |axis| if axis == first || takes_rest && axis > first { Mixed } else { Apart })
}

/// The axes that a reduction, an ArgMax or a Det takes away.
pub(crate) fn reduced_axes(node: Node) -> Option<Vec<usize>> {
    let rank = node.input(0)?.axes()?.len();
    match (node.name(), node.known_list("axes", 1)?.filter(|axes| !axes.is_empty())) {
        ("ArgMax" | "ArgMin", _) => Some(vec![axis_of(node)?]),
        ("Det", _) => Some((rank.checked_sub(2)?..rank).collect()),
        // An axis may be named twice.
        (_, Some(axes)) => from_fronts(axes, rank).map(|named| (0..rank).filter(|axis| named.contains(axis)).collect()),
        (_, None) if node.int("noop_with_empty_axes").unwrap_or(0) != 0 => Some(Vec::new()),
        (_, None) => Some((0..rank).collect()),
    }
}

fn reduce(tracks: &mut Tracks) -> Option<()> {
    let (reduced, rank) = (reduced_axes(tracks.node)?, tracks.rank(0)?);
    let (keeps_axes, mut next) = (tracks.output_shape()?.len() == rank, 0);
    for axis in 0..rank {
        match reduced.contains(&axis) {
            true => tracks.add(Mixed, [(0, axis)], []),
            false => tracks.add(Apart, [(0, axis)], [(0, next)]),
        }
        next += usize::from(keeps_axes || !reduced.contains(&axis));
    }
    Some(())
}

/// The axes whose sizes a Shape gives.
pub(crate) fn measured_axes(node: Node, rank: usize) -> std::ops::Range<usize> {
    let clamped = |axis: i64| (if axis < 0 { axis.saturating_add(rank as i64) } else { axis }).clamp(0, rank as i64);
    let [start, end] = [node.int("start").unwrap_or(0), node.int("end").unwrap_or(i64::MAX)].map(clamped);
    start as usize..end.max(start) as usize
}
