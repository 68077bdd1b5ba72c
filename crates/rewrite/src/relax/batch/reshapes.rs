//! The nodes that only change a shape, and those that only read one.

use shapecheck_engine::facts::Operation;

use super::lanes::must_be_shared;
use super::stacks::Layout;
use super::{Batcher, shape_of};
use crate::relax::writer::{Entry, Made};
use crate::tracks::{measured_axes, tracks};
use crate::view::{Node, ONE, Value};

impl<'v> Batcher<'v> {
    pub(super) fn reshape(&mut self, node: Node<'v>) -> Made<()> {
        if let Some((_, operand)) = self.batched_inputs(node).into_iter().find(|it| it.0 > 0) {
            return Err(must_be_shared(operand));
        }
        let (input, output) = node.input(0).zip(node.output_at(0)).ok_or("lacks an operand")?;
        let (view, stack, shape) = (self.view, self.stacks[&input.id].clone(), shape_of(output)?);
        let kept = self.axis_kept_by(node, &stack.layout);
        // An axis of its own is best. Next comes the outer factor of one, which keeps each sample in one piece.
        let reached = stack.layout.reshapes(view, shape).into_iter();
        let wanted = reached.filter(|layout| !self.survey.is_unwanted(output, layout.axis));
        let Some(layout) = wanted.min_by_key(|it| (!it.is_pure(), it.outer != ONE, Some(it.axis) != kept)) else {
            // The elements are in the right order already, and each reader will give them the shape that it needs.
            self.stacks.insert(output.id, stack);
            return Ok(());
        };
        if Some(layout.axis) == kept {
            self.writer.set_input(node, 0, stack.tensor)?;
        } else if output.is_hidden() && node.name() == "Reshape" && !node.input(1).is_some_and(Value::is_stored) {
            return Err("would show onnxruntime a shape at load that a later node must not be seen to have".into());
        } else if node.name() == "Reshape" {
            self.writer.set_input(node, 0, stack.tensor)?;
            self.aim(node.id.into(), &layout)?;
        } else {
            let heir = self.reshape_to(stack.tensor, &layout)?;
            self.writer.replace(output, heir)?;
        }
        self.set(output, layout, stack.is_moved);
        Ok(())
    }

    /// The axis that the batch comes to if a Squeeze, an Unsqueeze or a Flatten stays as it is.
    fn axis_kept_by(&self, node: Node<'v>, layout: &Layout) -> Option<usize> {
        let shape = node.input(0)?.axes().filter(|shape| self.view.are_same(shape, &layout.shape))?;
        if node.name() == "Flatten" {
            let axis = node.int("axis").unwrap_or(1);
            return Some(usize::from(layout.axis as i64 >= if axis < 0 { axis + shape.len() as i64 } else { axis }));
        }
        let tracks = tracks(node)?;
        Some(tracks.iter().find(|it| it.input(0).is_some_and(|port| port.axis == layout.axis))?.output(0)?.axis)
    }

    /// A Shape or a Size must go on giving what it gives for one sample.
    pub(super) fn measure(&mut self, node: Node<'v>) -> Made<()> {
        let (input, output) = node.input(0).zip(node.output_at(0)).ok_or("lacks an operand")?;
        if !self.survey.is_batched(input) {
            return Ok(());
        }
        let shape = shape_of(input)?;
        let sizes = if output.is_hidden() { self.unseen_sizes(input)? } else { self.sizes(shape)? };
        let result = if node.name() == "Size" {
            let count = match self.view.questions.product(shape).constant().filter(|_| !output.is_hidden()) {
                Some(count) => Entry::Number(count),
                None => sizes
                    .into_iter()
                    .try_fold(Entry::Number(1), |all, it| self.writer.compute(Operation::Mul, all, it))?,
            };
            self.writer.scalar(count)?
        } else {
            self.writer.list(&sizes[measured_axes(node, shape.len())])?
        };
        let heir = self.writer.add("Identity", &[result])?;
        self.writer.replace(output, heir)
    }

    /// The sizes of one sample, read at run time. As constants, they would let a runtime infer what it must not.
    fn unseen_sizes(&mut self, value: Value<'v>) -> Made<Vec<Entry>> {
        let tensor = self.lifted(value, 0)?;
        (0..shape_of(value)?.len()).map(|axis| self.writer.size_of(tensor, axis + 1)).collect()
    }
}
