//! The gathers and scatters. Where each sample has data and indices of its own, the indices must count the batch.

use shapecheck_onnx::ElemType;
use shapecheck_onnx::edit::AttributeValue;

use super::lifts::Lift;
use super::stacks::Layout;
use super::{Batcher, shape_of};
use crate::relax::writer::{Entry, Made};
use crate::tracks::{axis_of, batch_axes};
use crate::view::{Node, ONE, Value};

/// From this opset on, a GatherND has `batch_dims`.
const GATHERS_BY_BATCH: i64 = 12;

fn operands(node: Node) -> Made<(Value, Value)> {
    node.input(0).zip(node.input(1)).ok_or("lacks an input".into())
}

impl<'v> Batcher<'v> {
    pub(super) fn lift_gather(&mut self, node: Node<'v>) -> Made<Lift> {
        let (data, indices) = operands(node)?;
        if !self.survey.is_batched(indices) {
            return self.lift_with_axis(node, &[0]);
        }
        let (axis, shape, asked) =
            (axis_of(node).ok_or("has an axis out of range")?, shape_of(data)?, shape_of(indices)?);
        let layout = Some(Layout::new(&[&shape[..axis], &[ONE], asked, &shape[axis + 1..]].concat(), axis, ONE));
        let mut own = self.lifted(indices, 0)?;
        if !self.survey.is_batched(data) {
            return Ok(Lift { inputs: vec![(1, own)], layout, ..Lift::default() });
        }
        if shape[axis] == 0.into() {
            return Err("reads from an empty axis".into());
        }
        // The samples' rows follow each other, so sample `b` reads row `b*n + i`. The remainder makes -1 its own last row.
        if indices.elem() != Some(ElemType::Int64) {
            own = self.writer.add_with("Cast", &[own], "to", AttributeValue::Int(ElemType::Int64 as i64))?;
        }
        let (batch, rows) = (self.batch()?, self.size(shape[axis])?);
        let (places, rows) = (self.writer.counting(batch, 0, asked.len() + 1)?, self.writer.list(&[rows])?);
        let (starts, within) = (self.writer.add("Mul", &[places, rows])?, self.writer.add("Mod", &[own, rows])?);
        let all = self.writer.add("Add", &[starts, within])?;
        let data = self.laid_out(data, &Layout::new(shape, axis, ONE))?;
        Ok(Lift { inputs: vec![(0, data), (1, all)], layout, ..Lift::default() })
    }

    pub(super) fn lift_gather_nd(&mut self, node: Node<'v>) -> Made<Lift> {
        let (data, _) = operands(node)?;
        let shared = batch_axes(node).ok_or("has data and indices that may differ on its batch_dims")? as i64;
        if !self.survey.is_batched(data) && shared == 0 {
            self.lift_inputs(node, &[1])
        } else if self.view.opset >= GATHERS_BY_BATCH {
            Ok(self.lift_inputs(node, &[0, 1])?.with("batch_dims", AttributeValue::Int(shared + 1)))
        } else {
            self.lift_with_counting_indices(node, &[0])
        }
    }

    pub(super) fn lift_scatter_nd(&mut self, node: Node<'v>) -> Made<Lift> {
        self.lift_with_counting_indices(node, &[0, 2])
    }

    /// Each index gets the number of its sample as a first component.
    fn lift_with_counting_indices(&mut self, node: Node<'v>, others: &[usize]) -> Made<Lift> {
        let (indices, mut lift) = (operands(node)?.1, self.lift_inputs(node, others)?);
        if shape_of(indices)?.contains(&0.into()) {
            return Err("has no indices, and onnxruntime would drop the Expand that adds the batch to them".into());
        }
        let (rank, batch) = (shape_of(indices)?.len(), self.batch()?);
        let mut extent = [vec![Entry::Number(1)], self.sizes(shape_of(indices)?)?].concat();
        extent[rank] = Entry::Number(1);
        let (places, extent) = (self.writer.counting(batch, 0, rank + 1)?, self.writer.list(&extent)?);
        let parts = [self.writer.add("Expand", &[places, extent])?, self.lifted(indices, 0)?];
        lift.inputs.push((1, self.writer.add_with("Concat", &parts, "axis", AttributeValue::Int(rank as i64))?));
        Ok(lift)
    }
}
