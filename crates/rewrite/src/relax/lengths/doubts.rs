//! The constants that may have come from an old size, where no requirement can say so. They are refused, or warned of.

use super::Freed;
use super::factors::{Factor, Factors, has_free};
use super::reach::Reach;
use super::trace::Trace;
use crate::tracks::{axis_of, padding, reduced_axes};
use crate::view::{Node, Value};

pub(super) const REACHES_THE_END: &str =
    "has a constant place near the end of a freed axis or of a row in it, and nothing says whether that moves";

impl<'v> Trace<'v> {
    /// Whether an index is the last place of a freed axis, or counts from the back to its first. With a length of 8, a
    /// tracer may write 7 for -1, and -8 for 0.
    pub(super) fn is_at_far_end(&self, axis: &[Factor], index: i64) -> bool {
        let length = self.old_size(axis).constant().filter(|&it| it > 1 && has_free(axis));
        self.freed == Freed::Lengths && length.is_some_and(|length| index == length - 1 || index == -length)
    }

    /// Whether an index into a flattened axis passes a freed factor other than the first. Of `h*w` with `w == 4`, place
    /// 5 is another pixel at any other width. An index from `unbounded` on means no place.
    pub(super) fn skips_a_row(&self, axis: &[Factor], index: i64, unbounded: i64) -> bool {
        let inner = axis.iter().rposition(Factor::is_free).filter(|&at| self.old_size(&axis[..at]) != 1.into());
        let row = inner.and_then(|at| self.old_size(&axis[at..]).constant());
        let distance = if index < 0 { -(index + 1) } else { index };
        self.freed == Freed::Lengths && row.is_some_and(|row| (row..unbounded - 1).contains(&distance))
    }

    pub(super) fn doubt_indices(&mut self, node: Node<'v>) -> Option<()> {
        let (before, indices): (Vec<Factors>, Value) = (self.axes(node.input(0)?), node.input(1)?);
        let picked = match node.name().ends_with("ND") {
            true => {
                let first = usize::try_from(node.int("batch_dims").unwrap_or(0)).ok()?;
                first..first + usize::try_from(indices.axes()?.last()?.constant()?).ok()?
            }
            false => axis_of(node).map(|axis| axis..axis + 1)?,
        };
        let picked = before.get(picked).filter(|axes| axes.iter().any(|axis| has_free(axis)))?;
        if self.freed == Freed::Batch {
            return self.let_indices_count(indices, picked);
        }
        // Indices that are clamped to the old length are as much in doubt as constant ones.
        let clamp = indices.producer().filter(|it| it.is(&["Clip", "Min"])).and_then(|it| it.inputs().next_back());
        let constants = clamp.filter(|_| picked.len() == 1).unwrap_or(indices);
        (self.reach_of_all(constants) == Reach::Still && !has_free(&self.axes(constants).concat())).then_some(())?;
        let mut places = constants.known_ints()?.into_iter().zip(picked.iter().cycle());
        let is_doubted =
            places.any(|(index, axis)| self.is_at_far_end(axis, index) || self.skips_a_row(axis, index, i64::MAX));
        is_doubted.then(|| self.obstacles.add(node.id, REACHES_THE_END))
    }

    /// A tracer bakes in TensorFlow's "same" padding, or one up to a multiple. Both are uneven, and many true constants
    /// are too, so this is worth a warning and no refusal.
    pub(super) fn note_padding(&mut self, node: Node<'v>) -> Option<()> {
        let (pads, entries) = match node.name() {
            "Pad" if node.input(1).is_none_or(|it| self.reach_of_all(it) == Reach::Still) => {
                (node.known_list("pads", 1)??, padding(node)?)
            }
            _ => {
                let (pads, strides) = node.ints("pads").zip(node.ints("strides"))?;
                let strided = strides.iter().enumerate().map(|(at, &it)| (it > 1).then_some([at, at + strides.len()]));
                (pads.to_vec(), [None, None].into_iter().chain(strided).collect())
            }
        };
        let is_uneven =
            |entries: Option<[usize; 2]>| entries.is_some_and(|[before, after]| pads.get(before) < pads.get(after));
        let is_doubted = self.axes(node.input(0)?).iter().zip(entries).any(|it| has_free(it.0) && is_uneven(it.1));
        self.paddings.extend(is_doubted.then_some(node.id));
        Some(())
    }

    /// Some operands hold a length as their elements, where no requirement can settle it.
    pub(super) fn doubt_lengths(&mut self, node: Node<'v>) -> Option<()> {
        let positions: &[usize] = match node.operator().1 {
            "RNN" | "GRU" | "LSTM" | "DynamicQuantizeLSTM" => &[4],
            "AffineGrid" | "ReverseSequence" | "OneHot" | "DFT" | "Col2Im" => &[1],
            "Attention" | "GroupQueryAttention" => &[6],
            "MultiHeadAttention" => &[8],
            // The bound of a loop's counter.
            "Less" | "LessOrEqual" if node.graph() != self.view.model.main_graph() => return self.doubt_bound(node),
            "Div" | "Mul" => return self.doubt_mean(node),
            _ => return None,
        };
        let lists = positions.iter().filter_map(|&position| node.input(position));
        // The indices of a OneHot may come from an ArgMax over the freed axis.
        let is_near = node.name() == "OneHot" || self.reads_free(node);
        let lists = lists.filter(|&list| is_near && self.reach_of_all(list) == Reach::Still);
        let numbers: Vec<i64> = lists.filter_map(Value::known_ints).flatten().collect();
        self.unsettled.extend(numbers.into_iter().map(|number| (node.id, number.into())));
        Some(())
    }

    /// A sum over a freed axis that is divided by the old length may be a mean.
    fn doubt_mean(&mut self, node: Node<'v>) -> Option<()> {
        let (sum, factor) = node.with_constant()?;
        let sum = sum.producer().filter(|it| it.name() == "ReduceSum")?;
        let before = self.axes(sum.input(0)?);
        let summed: Factors = reduced_axes(sum)?.into_iter().flat_map(|axis| before[axis].clone()).collect();
        let count = self.old_size(&summed).constant().filter(|&count| count > 1 && has_free(&summed))? as f64;
        let divisor = factor.float().map(|it| if node.name() == "Div" { it } else { 1.0 / it })?;
        let is_count = self.freed == Freed::Lengths && (divisor / count - 1.0).abs() < 1e-3;
        is_count.then(|| {
            self.obstacles.add(node.id, "divides a sum by the old length, and nothing says whether that grows")
        })
    }

    fn doubt_bound(&mut self, node: Node<'v>) -> Option<()> {
        let bound = node.input(1).filter(|&it| self.reach_of_all(it) == Reach::Still)?;
        let &[number] = &bound.known_ints()?[..] else { return None };
        self.unsettled.push((node.id, number.saturating_add((node.name() == "LessOrEqual").into()).into()));
        Some(())
    }
}
