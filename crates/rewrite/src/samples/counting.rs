//! Indices that count the samples, and the nodes that read and write by them.
//!
//! `mask[arange(batch)[:, None], columns]` reads across the batch's axis and still keeps the samples apart, since sample
//! `b` reads row `b`. So does `flat[arange(batch)[:, None]*n + columns]`, if each sample has `n` rows of `flat`.

use shapecheck_dim::Dim;
use shapecheck_engine::facts::Operation;
use shapecheck_onnx::ElemType;

use super::spread::{Count, Doubt, Rows, Spread};
use super::walk::Walk;
use crate::tracks::{axis_of, size_at};
use crate::view::{Node, ONE, RESHAPES, Value};

const ZERO: Dim = Dim::Const(0);

/// The most nodes that are followed back to show that an index is not negative.
const MAX_TRACED: usize = 64;

impl Walk<'_> {
    fn count(&self, node: Node, position: usize) -> Option<&Count> {
        self.operand(node, position).rows()?.count.as_ref()
    }

    pub(super) fn counted(&self, node: Node) -> Option<Spread> {
        match node.name() {
            "Gather" => return self.gathered(node),
            "GatherND" | "ScatterND" => return self.indexed(node),
            _ => node.numbered_inputs().find_map(|(position, _)| self.count(node, position))?,
        };
        let mut count = match node.name() {
            "Add" | "Sub" => self.summed(node)?,
            "Mul" => self.scaled(node)?,
            "Concat" => self.stacked(node)?,
            "Cast" if matches!(node.output_at(0)?.elem()?, ElemType::Int32 | ElemType::Int64) => {
                self.count(node, 0)?.clone()
            }
            "Identity" | "Expand" => self.count(node, 0)?.clone(),
            "Slice" | "Transpose" => self.count(node, 0).filter(|it| it.steps.len() == 1)?.clone(),
            _ => return None,
        };
        if count.steps.iter().all(|&step| step == count.steps[0]) {
            count.steps.truncate(1);
        }
        let count = Some(count).filter(|it| it.steps.iter().any(|&step| step != ZERO));
        Some(match self.through_lane(node).map(|mut all| all.swap_remove(0)) {
            Ok(Spread::Rows(rows)) => Spread::Rows(Rows { count, is_even: false, ..rows }),
            Ok(other) | Err(other) => other,
        })
    }

    /// Two lists of steps, broadcast along the last axis.
    fn combined(&self, operation: Operation, a: &[Dim], b: &[Dim]) -> Vec<Dim> {
        let pairs = a.iter().cycle().zip(b.iter().cycle()).take(a.len().max(b.len()));
        pairs.map(|(&a, &b)| self.view.questions.compute(operation, a, b)).collect()
    }

    fn summed(&self, node: Node) -> Option<Count> {
        let [a, b] = [0, 1].map(|position| self.count(node, position).map_or(&[ZERO][..], |it| &it.steps));
        let steps = self.combined(if node.name() == "Add" { Operation::Add } else { Operation::Sub }, a, b);
        Some(Count { steps, is_natural: node.name() == "Add" && node.inputs().all(|it| self.is_natural(it)) })
    }

    fn scaled(&self, node: Node) -> Option<Count> {
        let position = (0..2).find(|&position| self.count(node, position).is_some())?;
        let factor = node.input(1 - position).filter(|&it| self.spread(it).is_shared())?;
        let factors = factor.sizes()?;
        (factors.len() == 1 || factor.axes()?.last()?.constant() == Some(factors.len() as i64)).then_some(())?;
        let steps = self.combined(Operation::Mul, &self.count(node, position)?.steps, &factors);
        Some(Count { steps, is_natural: node.inputs().all(|it| self.is_natural(it)) })
    }

    /// A Concat of the components of indices.
    fn stacked(&self, node: Node) -> Option<Count> {
        let (axis, mut all) = (axis_of(node)?, Count { steps: Vec::new(), is_natural: true });
        for (position, input) in node.numbered_inputs() {
            let length = usize::try_from(input.size(axis)?).ok().filter(|&it| it <= MAX_TRACED)?;
            (input.rank()? == axis + 1).then_some(())?;
            let count = self.count(node, position);
            all.steps.extend(count.map_or(&[ZERO][..], |it| &it.steps).iter().cycle().take(length));
            all.is_natural &= count.is_none_or(|it| it.is_natural);
        }
        Some(all)
    }

    /// Whether no element is negative.
    fn is_natural(&self, value: Value) -> bool {
        let (mut pending, is_at_least) = (vec![value], |size, least| self.view.questions.is_at_least(size, least));
        for _ in 0..MAX_TRACED {
            let Some(value) = pending.pop() else { return true };
            let count = self.spread(value).rows().and_then(|rows| rows.count.as_ref());
            let all_are =
                |value: Value, least| value.sizes().is_some_and(|all| all.iter().all(|&it| is_at_least(it, least)));
            if count.is_some_and(|it| it.is_natural && it.steps.len() == 1)
                || all_are(value, ZERO)
                || value.known_ints().is_some_and(|all| all.iter().all(|&it| it >= 0))
            {
                continue;
            }
            let Some(node) = value.producer() else { return false };
            match node.name() {
                "ArgMax" | "ArgMin" | "NonZero" | "Shape" => {}
                "TopK" if node.output_at(1) == Some(value) => {}
                "Range" if node.input(2).is_some_and(|delta| all_are(delta, ONE)) => pending.extend(node.input(0)),
                // A remainder has the sign of its divisor.
                "Mod" if node.int("fmod").unwrap_or(0) == 0 => pending.extend(node.input(1)),
                "Add" | "Mul" | "Concat" => pending.extend(node.inputs()),
                "Cast" if value.elem() == Some(ElemType::Int64) => pending.extend(node.input(0)),
                "Expand" | "Gather" | "Identity" | "Slice" | "Tile" | "Transpose" => pending.extend(node.input(0)),
                name if RESHAPES.contains(&name) => pending.extend(node.input(0)),
                _ => return false,
            }
        }
        false
    }

    /// Whether indices with this step stay within each sample's own rows of the data.
    fn stays_within(&self, node: Node, step: Dim) -> Option<bool> {
        let place = self.operand(node, 0).rows()?.place;
        let rows = self.share_of(size_at(node.input(0)?, place.axis)?)?;
        Some(place.outer == ONE && self.view.are_equal(step, rows) && self.count(node, 1)?.is_natural)
    }

    fn gathered(&self, node: Node) -> Option<Spread> {
        let (data, indices) = (self.operand(node, 0).rows()?, self.operand(node, 1).rows()?);
        (data.count.is_none() && !data.is_even && data.place.axis == axis_of(node)?).then_some(())?;
        let Some(count) = &indices.count else { return Some(without_a_count(node)) };
        (count.steps.len() == 1 && self.stays_within(node, count.steps[0])?).then_some(())?;
        Some(Spread::Rows(Rows::at(data.place.axis + indices.place.axis, indices.place.outer)))
    }

    /// A GatherND or a ScatterND whose indices have one component for the axis that holds the samples.
    fn indexed(&self, node: Node) -> Option<Spread> {
        let (data, indices) = (self.operand(node, 0).rows()?, self.operand(node, 1).rows()?);
        let (depth, leading) = node.input(1)?.axes()?.split_last()?;
        let depth = usize::try_from(depth.constant()?).ok()?;
        (data.count.is_none() && node.int("batch_dims").unwrap_or(0) == 0).then_some(())?;
        (data.place.axis < depth && indices.place.axis < leading.len()).then_some(())?;
        let Some(count) = &indices.count else {
            return (node.name() == "GatherND" && !data.is_even).then(|| without_a_count(node));
        };
        let steps: Vec<Dim> = count.steps.iter().copied().cycle().take(depth).collect();
        steps.iter().enumerate().all(|(axis, &step)| axis == data.place.axis || step == ZERO).then_some(())?;
        self.stays_within(node, steps[data.place.axis])?.then_some(())?;
        if node.name() == "GatherND" {
            return Some(Spread::Rows(Rows::at(indices.place.axis, indices.place.outer)));
        }
        let updates =
            self.operand(node, 2).rows().filter(|it| it.count.is_none() && it.place.axis == indices.place.axis)?;
        let is_aligned = updates.is_even || self.view.are_equal(updates.place.outer, indices.place.outer);
        is_aligned.then(|| Spread::Rows(Rows::at(data.place.axis, ONE)))
    }
}

fn without_a_count(node: Node) -> Spread {
    Spread::lost(node.id, Doubt::None, "reads from the whole batch, by indices that do not count the samples")
}
