//! The nodes that give each sample a part of its own from the size of the batch, or that run through the batch more often.

use shapecheck_dim::Dim;

use super::spread::{Count, Rows, Spread};
use super::walk::Walk;
use crate::tracks::size_at;
use crate::view::{Node, ONE};

impl Walk<'_> {
    pub(super) fn grown(&self, node: Node) -> Option<Spread> {
        let is_sized = |position| matches!(self.operand(node, position), Spread::Sized);
        let rows = match node.name() {
            "ConstantOfShape" if is_sized(0) => Rows { is_even: true, ..self.on_growing_axis(node)? },
            "Expand" | "Tile" if is_sized(1) && self.operand(node, 0).is_shared() => self.repeated(node)?,
            "Range" if is_sized(1) && [0, 2].iter().all(|&at| self.operand(node, at).is_shared()) => {
                self.range(node)?
            }
            "Tile" if self.operand(node, 1).is_shared() => self.tiled(node)?,
            "SpaceToDepth" | "DepthToSpace" => self.in_blocks(node)?,
            _ => return None,
        };
        Some(Spread::Rows(rows))
    }

    /// The samples one after the other, on the first axis of the result that depends on the batch.
    fn on_growing_axis(&self, node: Node) -> Option<Rows> {
        let axis = node.output_at(0)?.axes()?.iter().position(|&size| !self.is_steady(size))?;
        Some(Rows::at(axis, ONE))
    }

    fn repeated(&self, node: Node) -> Option<Rows> {
        let (rows, before, after) = (self.on_growing_axis(node)?, node.input(0)?.axes()?, node.output_at(0)?.axes()?);
        let old = (rows.place.axis + before.len()).checked_sub(after.len()).map_or(ONE, |axis| before[axis]);
        // Each sample must get whole copies.
        self.view.quotient(self.share_of(after[rows.place.axis])?, old)?;
        Some(Rows { is_even: old == ONE, ..rows })
    }

    fn range(&self, node: Node) -> Option<Rows> {
        let single = |position| node.input(position)?.sizes()?.first().copied();
        let (start, delta, questions) = (single(0)?, single(2)?, self.view.questions);
        let step = self.view.times(self.share_of(size_at(node.output_at(0)?, 0)?)?, delta);
        let is_natural = questions.is_at_least(start, Dim::Const(0)) && questions.is_positive(delta);
        Some(Rows { count: Some(Count { steps: vec![step], is_natural }), ..Rows::at(0, ONE) })
    }

    /// Repeating the axis that holds the samples runs through the batch more often.
    fn tiled(&self, node: Node) -> Option<Rows> {
        let rows =
            self.operand(node, 0).rows().filter(|rows| rows.count.as_ref().is_none_or(|it| it.steps.len() == 1))?;
        let repeats = *node.input(1)?.sizes()?.get(rows.place.axis)?;
        let mut tiled = rows.clone();
        tiled.place.outer = self.view.times(rows.place.outer, repeats);
        Some(tiled)
    }

    /// TensorFlow's dilated Conv moves blocks of the image onto the batch, which it has turned into the channels.
    fn in_blocks(&self, node: Node) -> Option<Rows> {
        let place = self.operand(node, 0).rows().filter(|rows| rows.place.axis == 1 && rows.count.is_none())?.place;
        let blocks = Dim::Const(node.int("blocksize")?.checked_pow(2)?);
        node.text("mode").is_none_or(|mode| mode == b"DCR").then_some(())?;
        match node.name() {
            "SpaceToDepth" => Some(Rows::at(1, self.view.times(blocks, place.outer))),
            _ => Some(Rows::at(1, self.view.quotient(place.outer, blocks)?)),
        }
    }
}
