//! The nodes that only change the shape. They leave the order of the elements, so the batch keeps its stride.

use shapecheck_dim::Dim;

use super::spread::{Doubt, Place, Rows, Scattered, Spread};
use super::walk::Walk;
use crate::tracks::broadcast_operands;
use crate::view::{Node, ONE, RESHAPES, Value};

impl Scattered {
    pub fn finding(self, doubt: Doubt) -> Spread {
        Spread::lost(
            self.by,
            doubt,
            "spreads the batch over several axes, so that its rows hold parts of different samples",
        )
    }
}

impl Walk<'_> {
    pub(super) fn reshaped(&self, node: Node) -> Option<Spread> {
        let rows = self.operand(node, 0).rows().filter(|_| node.is(RESHAPES))?;
        if self.operand(node, 1).rows().is_some() {
            return Some(Spread::unknown(node, "takes a shape from the samples"));
        }
        let (before, after) = (node.input(0)?.axes()?, node.output_at(0)?);
        let outer = self.view.times(self.view.questions.product(&before[..rows.place.axis]), rows.place.outer);
        let keeps_last = before.last().zip(after.axes()?.last()).is_some_and(|(&a, &b)| self.view.are_equal(a, b));
        Some(match (self.place_in(after, outer), &rows.count) {
            (Some(place), count) if count.as_ref().is_none_or(|it| it.steps.len() == 1 || keeps_last) => {
                let is_even = rows.is_even && self.view.are_equal(before[rows.place.axis], after.axes()?[place.axis]);
                let is_even = is_even && self.view.are_equal(place.outer, rows.place.outer);
                Spread::Rows(Rows { place, is_even, count: count.clone() })
            }
            (_, Some(_)) => Spread::unknown(node, "reshapes indices that count the samples"),
            (_, None) => Spread::Scattered(Scattered { by: node.id, outer }),
        })
    }

    /// The axis that holds the samples, if all the elements can be reshaped to `[outer, batch, -1]`.
    fn place_in(&self, value: Value, outer: Dim) -> Option<Place> {
        let shape = value.axes()?;
        let axis = shape.iter().position(|&size| !self.is_steady(size))?;
        let outer = self.view.quotient(outer, self.view.questions.product(&shape[..axis]))?;
        Some(Place { axis, outer }).filter(|&place| self.fits(value, place))
    }

    /// Scattered samples survive elementwise nodes, and another Reshape may gather them again.
    pub(super) fn of_scattered(&self, node: Node) -> Spread {
        let scattered = |value: Value| if let Spread::Scattered(it) = self.spread(value) { Some(*it) } else { None };
        let Some((input, first)) = node.inputs().find_map(|input| Some((input, scattered(input)?))) else {
            return Spread::unknown(node, "reads scattered samples");
        };
        let goes_along = |other: Value| match scattered(other) {
            Some(it) => other.has_shape_of(input) && self.view.are_equal(it.outer, first.outer),
            None => self.spread(other).is_shared() && self.view.scene.facts.element_count(other.id) == Some(1),
        };
        if node.is(RESHAPES) && node.input(0) == Some(input) && self.operand(node, 1).rows().is_none() {
            let place = node.output_at(0).and_then(|output| self.place_in(output, first.outer));
            place.map_or(Spread::Scattered(first), |place| Spread::Rows(Rows::at(place.axis, place.outer)))
        } else if broadcast_operands(node).is_some_and(|all| all.len() > 1 || node.input(0) == Some(input))
            && node.inputs().all(goes_along)
        {
            Spread::Scattered(first)
        } else {
            first.finding(if self.shuffles(node, first.outer) == Some(true) { Doubt::Shuffles } else { Doubt::Full })
        }
    }

    /// Whether a node is a Transpose that reorders the axes over which the batch is spread.
    fn shuffles(&self, node: Node, outer: Dim) -> Option<bool> {
        let (order, shape) = (node.order()?, node.input(0)?.axes()?);
        let lies_outside =
            |axis: usize| self.view.quotient(outer, self.view.questions.product(&shape[..=axis])).is_some();
        let first = (0..shape.len()).find(|&axis| !lies_outside(axis))?;
        let last = shape.iter().position(|&size| !self.is_steady(size))?;
        let is_plain = |&size: &Dim| size.constant().is_some() || self.share_of(size).is_some();
        let spread = order.into_iter().filter(|&axis| (first..=last).contains(&axis) && shape[axis] != ONE);
        Some(shape.iter().all(is_plain) && !spread.is_sorted())
    }
}
