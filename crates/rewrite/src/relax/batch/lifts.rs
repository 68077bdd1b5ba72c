//! Running a node with one more axis in front. That works for every node that takes any rank.

use rustc_hash::FxHashSet;
use shapecheck_dim::Dim;
use shapecheck_onnx::edit::{AttributeValue, DraftValue};
use shapecheck_onnx::{ElemType, Tensor};

use super::lanes::must_be_shared;
use super::stacks::Layout;
use super::{Batcher, shape_of};
use crate::relax::writer::{Entry, Made};
use crate::tracks::{axis_of, broadcast_operands, cuts, is_plain, padding, reduced_axes};
use crate::view::{Node, ONE, Value};

/// The opsets from which ReduceSum, and the other reductions, take their axes as an input.
const AXES_ARE_INPUTS: [i64; 2] = [13, 18];

const UNKNOWN_AXES: &str = "has axes that are not constants";

/// The changes to one node. They are made together, once all the new operands are there.
#[derive(Default)]
pub(super) struct Lift {
    pub inputs: Vec<(usize, DraftValue)>,
    pub attributes: Vec<(&'static str, AttributeValue)>,
    /// The layout of the result, if that is not the value's shape behind one more axis.
    pub layout: Option<Layout>,
    /// What takes the node's place, if another node does.
    pub heir: Option<DraftValue>,
}

impl Lift {
    pub fn with(mut self, name: &'static str, value: AttributeValue) -> Self {
        self.attributes.push((name, value));
        self
    }

    fn with_input(mut self, position: usize, value: DraftValue) -> Self {
        self.inputs.push((position, value));
        self
    }
}

fn moved_up(axes: impl IntoIterator<Item = usize>) -> Vec<i64> {
    axes.into_iter().map(|axis| axis as i64 + 1).collect()
}

impl<'v> Batcher<'v> {
    /// `None` if the operator cannot be lifted. After an error the node is as it was.
    pub(super) fn lift(&mut self, node: Node<'v>) -> Option<Made<()>> {
        is_plain(node).then_some(())?;
        let all: Vec<_> = node.numbered_inputs().map(|it| it.0).collect();
        let lift = match node.name() {
            "Clip" if self.batched_inputs(node).iter().any(|it| it.0 > 0) => self.lift_clip(node),
            "RandomNormal" | "RandomUniform" => self.lift_random(node),
            "Expand" => self.lift_broadcast(node, &[0]),
            _ if let Some(positions) = broadcast_operands(node) => self.lift_broadcast(node, &positions),
            "PRelu" => self.lift_broadcast(node, &all),
            "Concat" | "GatherElements" | "Scatter" | "ScatterElements" => self.lift_with_axis(node, &all),
            "QuantizeLinear" | "DequantizeLinear" if node.int("block_size").unwrap_or(0) != 0 => return None,
            "ArgMax"
            | "ArgMin"
            | "DequantizeLinear"
            | "Hardmax"
            | "LayerNormalization"
            | "LogSoftmax"
            | "LpNormalization"
            | "OneHot"
            | "QuantizeLinear"
            | "RMSNormalization"
            | "SimplifiedLayerNormalization"
            | "Softmax"
            | "Split"
            | "TopK" => self.lift_with_axis(node, &[0]),
            "CumSum" | "CumProd" => self.lift_running(node),
            "Det" | "Trilu" => self.lift_inputs(node, &[0]),
            "Transpose" => self.lift_transpose(node),
            "Slice" => self.lift_slice(node),
            "Pad" => self.lift_pad(node),
            "Tile" => self.lift_tile(node),
            "MatMul" => self.lift_product(node),
            "Gemm" => self.lift_gemm(node),
            "Einsum" => self.lift_einsum(node),
            "Gather" => self.lift_gather(node),
            "GatherND" => self.lift_gather_nd(node),
            "ScatterND" => self.lift_scatter_nd(node),
            name if name.starts_with("Reduce") => self.lift_reduction(node),
            _ => return None,
        };
        Some(lift.and_then(|lift| self.carry_out(node, lift)))
    }

    fn carry_out(&mut self, node: Node<'v>, lift: Lift) -> Made<()> {
        let batched = self.batched_inputs(node);
        let changed: FxHashSet<usize> = lift.inputs.iter().map(|it| it.0).collect();
        let is_left = |position: usize| lift.heir.is_none() && !changed.contains(&position);
        if let Some(&(_, input)) = batched.iter().find(|it| is_left(it.0)) {
            return Err(must_be_shared(input));
        }
        let stacks = batched.iter().map(|it| &self.stacks[&it.1.id]);
        let is_moved = stacks.into_iter().any(|it| it.is_moved || it.layout.runs(self.view) != ONE);
        for (position, tensor) in lift.inputs {
            self.writer.set_input(node, position, tensor)?;
        }
        for (name, value) in lift.attributes {
            self.writer.draft.set_attribute(node.id.into(), name, value)?;
        }
        for (_, output) in node.used_outputs() {
            lift.heir.map_or(Ok(()), |heir| self.writer.replace(output, heir))?;
            self.set(output, lift.layout.clone().unwrap_or(Layout::lifted(shape_of(output)?)), is_moved);
        }
        Ok(())
    }

    /// A value behind an axis for the batch, with as many axes of size 1 between them as bring it to a rank.
    pub(super) fn lifted(&mut self, value: Value<'v>, rank: usize) -> Made {
        let shape = shape_of(value)?;
        self.laid_out(value, &Layout::lifted(&[&vec![ONE; rank.saturating_sub(shape.len())], shape].concat()))
    }

    /// The same where it differs from sample to sample. A shared value broadcasts by itself.
    pub(super) fn lifted_if_batched(&mut self, value: Value<'v>, rank: usize) -> Made {
        if self.survey.is_batched(value) { self.lifted(value, rank) } else { Ok(value.id.into()) }
    }

    pub(super) fn lift_inputs(&mut self, node: Node<'v>, positions: &[usize]) -> Made<Lift> {
        let inputs = node.numbered_inputs().filter(|it| positions.binary_search(&it.0).is_ok());
        let inputs = inputs.map(|(position, input)| Ok((position, self.lifted(input, 0)?))).collect::<Made<_>>()?;
        Ok(Lift { inputs, ..Lift::default() })
    }

    pub(super) fn result_shape(&self, node: Node<'v>) -> Made<&'v [Dim]> {
        shape_of(node.outputs().next().ok_or("has no output")?)
    }

    fn lift_broadcast(&mut self, node: Node<'v>, positions: &[usize]) -> Made<Lift> {
        let (rank, mut lift) = (self.result_shape(node)?.len(), Lift::default());
        for (position, input) in node.numbered_inputs().filter(|it| positions.binary_search(&it.0).is_ok()) {
            // The first input of these does not broadcast.
            let is_whole = position == 0 && (positions.len() == 1 || node.name() == "PRelu");
            let tensor = if is_whole { self.lifted(input, rank) } else { self.lifted_if_batched(input, rank) };
            lift.inputs.push((position, tensor?));
        }
        Ok(lift)
    }

    pub(super) fn lift_with_axis(&mut self, node: Node<'v>, positions: &[usize]) -> Made<Lift> {
        let axis = axis_of(node).ok_or(UNKNOWN_AXES)?;
        Ok(self.lift_inputs(node, positions)?.with("axis", AttributeValue::Int(axis as i64 + 1)))
    }

    fn lift_running(&mut self, node: Node<'v>) -> Made<Lift> {
        let axis = self.writer.ints(&[], &moved_up([axis_of(node).ok_or(UNKNOWN_AXES)?]))?;
        Ok(self.lift_inputs(node, &[0])?.with_input(1, axis))
    }

    fn lift_transpose(&mut self, node: Node<'v>) -> Made<Lift> {
        let order = [vec![0], moved_up(node.order().ok_or(UNKNOWN_AXES)?)].concat();
        Ok(self.lift_inputs(node, &[0])?.with("perm", AttributeValue::Ints(order)))
    }

    fn lift_reduction(&mut self, node: Node<'v>) -> Made<Lift> {
        let (input, mut lift) = (node.input(0).ok_or("has no input")?, Lift::default());
        let reduced = reduced_axes(node).ok_or(UNKNOWN_AXES)?;
        let mut axes = moved_up(reduced.iter().copied());
        let own = self.stacks.get(&input.id).filter(|it| it.layout.is_pure() && input.axes() == Some(&it.layout.shape));
        if let Some(stack) = own.filter(|it| reduced.len() > 1 && reduced.contains(&it.layout.axis)) {
            // The batch has an axis to itself, so it is enough to spare that.
            let (batch, keeps_axes) = (stack.layout.axis, node.int("keepdims").unwrap_or(1) != 0);
            let (mut shape, mut axis) = (self.result_shape(node)?.to_vec(), batch);
            if !keeps_axes {
                axis = (0..batch).filter(|axis| !reduced.contains(axis)).count();
                shape.insert(axis, ONE);
            }
            axes = reduced.iter().filter(|&&axis| axis != batch).map(|&axis| axis as i64).collect();
            (lift.inputs, lift.layout) = (vec![(0, stack.tensor)], Some(Layout::new(&shape, axis, ONE)));
        } else if axes.is_empty() && node.int("noop_with_empty_axes").unwrap_or(0) != 0 {
            return self.lift_inputs(node, &[0]);
        } else {
            if axes.is_empty() {
                // No axes would mean all of them, so a scalar gets one to lose.
                (axes, lift) = (vec![1], lift.with("keepdims", AttributeValue::Int(0)));
            }
            lift.inputs.push((0, self.lifted(input, 1)?));
        }
        Ok(match self.view.opset >= AXES_ARE_INPUTS[usize::from(node.name() != "ReduceSum")] {
            true => lift.with_input(1, self.writer.numbers(axes)?),
            false => lift.with("axes", AttributeValue::Ints(axes)),
        })
    }

    fn lift_slice(&mut self, node: Node<'v>) -> Made<Lift> {
        let axes = moved_up(cuts(node).ok_or(UNKNOWN_AXES)?.iter().map(|cut| cut.axis));
        let lift = self.lift_inputs(node, &[0])?;
        let Some(starts) = node.input(1) else { return Ok(lift.with("axes", AttributeValue::Ints(axes))) };
        let axes = Tensor::from_i64s(starts.elem().unwrap_or(ElemType::Int64), &[axes.len()], &axes);
        Ok(lift.with_input(3, self.writer.constant(axes)?))
    }

    /// The entries of a list that all samples share.
    pub(super) fn entries(&mut self, list: Value<'v>) -> Made<Vec<Entry>> {
        if self.survey.is_batched(list) {
            return Err(must_be_shared(list));
        } else if let Some(numbers) = list.known_ints() {
            return Ok(numbers.into_iter().map(Entry::Number).collect());
        }
        let count = self.view.scene.facts.element_count(list.id).ok_or("has a list of an unknown length")?;
        (0..count).map(|index| self.writer.element(list.id.into(), index)).collect()
    }

    fn lift_pad(&mut self, node: Node<'v>) -> Made<Lift> {
        let (lift, padding) = (self.lift_inputs(node, &[0])?, padding(node).ok_or(UNKNOWN_AXES)?);
        if let Some(pads) = node.ints("pads") {
            let (before, after) = pads.split_at(pads.len() / 2);
            return Ok(lift.with("pads", AttributeValue::Ints([&[0], before, &[0], after].concat())));
        } else if node.input(3).is_some() {
            let mut axes: Vec<_> = (0..padding.len()).filter(|&axis| padding[axis].is_some()).collect();
            axes.sort_by_key(|&axis| padding[axis]);
            return Ok(lift.with_input(3, self.writer.numbers(moved_up(axes))?));
        }
        let (pads, none) = (self.entries(node.input(1).ok_or("has no pads")?)?, [Entry::Number(0)]);
        let (before, after) = pads.split_at(pads.len() / 2);
        Ok(lift.with_input(1, self.writer.list(&[&none, before, &none, after].concat())?))
    }

    fn lift_tile(&mut self, node: Node<'v>) -> Made<Lift> {
        let repeats = [vec![Entry::Number(1)], self.entries(node.input(1).ok_or("has no repeats")?)?].concat();
        Ok(self.lift_inputs(node, &[0])?.with_input(1, self.writer.list(&repeats)?))
    }

    /// A Clip takes one pair of bounds, so Max and Min do its work.
    fn lift_clip(&mut self, node: Node<'v>) -> Made<Lift> {
        let rank = self.result_shape(node)?.len();
        let mut result = self.lifted_if_batched(node.input(0).ok_or("has no input")?, rank)?;
        for (position, bound) in node.numbered_inputs().skip(1) {
            let bound = match self.survey.is_batched(bound) {
                true => self.laid_out(bound, &Layout::lifted(&vec![ONE; rank]))?,
                false => bound.id.into(),
            };
            result = self.writer.add(if position == 1 { "Max" } else { "Min" }, &[result, bound])?;
        }
        Ok(Lift { heir: Some(result), ..Lift::default() })
    }

    /// The shape of these is an attribute, so their kin that takes it from a tensor does their work.
    fn lift_random(&mut self, node: Node<'v>) -> Made<Lift> {
        let layout = Layout::plain(self.result_shape(node)?);
        let extents = self.extents(&layout)?;
        let shape = self.writer.list(&extents)?;
        let pattern = self.writer.add("ConstantOfShape", &[shape])?;
        let like = self.writer.node(&format!("{}Like", node.name()), &[pattern])?;
        for name in ["dtype", "mean", "scale", "low", "high"] {
            if let Some(value) = self.writer.draft.attribute(node.id.into(), name)? {
                self.writer.draft.set_attribute(like, name, value)?;
            }
        }
        Ok(Lift { heir: Some(self.writer.result(like)?), layout: Some(layout), ..Lift::default() })
    }
}
