//! How the samples lie in a tensor, and the nodes that lead from one layout to another.

use shapecheck_analysis::clause;
use shapecheck_dim::Dim;
use shapecheck_engine::facts::Operation;
use shapecheck_onnx::edit::{AttributeValue, DraftNode, DraftValue};

use super::{Batcher, shape_of};
use crate::relax::writer::{Entry, Made};
use crate::rounds::merge;
use crate::view::{ONE, Value, View};

/// From this opset on, a Reshape can take a 0 to mean an empty axis.
const ALLOWS_ZERO: i64 = 14;

/// A tensor has `shape` at a batch of 1. One axis grows with the batch, and can be reshaped to `[outer, batch, -1]`.
///
/// `shape` need not be that of the value. It has the same elements in the same order.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    pub shape: Vec<Dim>,
    pub axis: usize,
    pub outer: Dim,
}

impl Layout {
    pub fn new(shape: &[Dim], axis: usize, outer: Dim) -> Self {
        Self { shape: shape.to_vec(), axis, outer }
    }

    /// One more axis, in front.
    pub fn lifted(shape: &[Dim]) -> Self {
        Self::new(&[&[ONE], shape].concat(), 0, ONE)
    }

    /// The first axis of size 1, or else one more.
    pub fn plain(shape: &[Dim]) -> Self {
        shape
            .iter()
            .position(|&size| size == ONE)
            .map_or_else(|| Self::lifted(shape), |axis| Self::new(shape, axis, ONE))
    }

    /// Whether the batch has its axis to itself.
    pub fn is_pure(&self) -> bool {
        self.shape[self.axis] == ONE
    }

    /// How often the elements, in their order, run through the batch. A Reshape does not change that.
    pub fn runs(&self, view: &View) -> Dim {
        view.times(view.questions.product(&self.shape[..self.axis]), self.outer)
    }

    /// The layouts of another shape that a Reshape alone leads to.
    ///
    /// With a batch of 1, arithmetic does not say where the batch goes. `[8, 1, 24]` runs through it 8 times. In
    /// `[8, 4, 6]` it may so be the inner factor of axis 0, or the outer factor of axis 1.
    pub fn reshapes(&self, view: &View, shape: &[Dim]) -> Vec<Self> {
        let (mut rest, mut found) = (Some(self.runs(view)), Vec::new());
        for (axis, &size) in shape.iter().enumerate() {
            let Some(outer) = rest else { break };
            found.extend(view.quotient(size, outer).map(|_| Self::new(shape, axis, outer)));
            rest = view.quotient(outer, size);
        }
        found
    }

    pub fn is_same(&self, view: &View, other: &Self) -> bool {
        self.axis == other.axis && view.are_equal(self.outer, other.outer) && view.are_same(&self.shape, &other.shape)
    }

    pub fn has_order_of(&self, view: &View, other: &Self) -> bool {
        view.are_equal(self.runs(view), other.runs(view))
    }
}

/// One value, for all the samples.
#[derive(Clone)]
pub(super) struct Stack {
    pub tensor: DraftValue,
    pub layout: Layout,
    /// Whether a rule has moved the batch on the way here, so that its stride says nothing of what the author meant.
    pub is_moved: bool,
}

impl Stack {
    /// An axis of size 1 serves best, and one that a Reshape reaches is the one that the author had in mind.
    pub fn layout_as_output(&self, view: &View, shape: &[Dim]) -> Layout {
        let reached = self.layout.reshapes(view, shape);
        let own = reached.iter().find(|it| it.is_same(view, &self.layout));
        let pure = own.filter(|it| it.is_pure()).or(reached.iter().find(|it| it.is_pure()));
        match (pure, own.or(reached.last())) {
            (Some(layout), _) => layout.clone(),
            (None, Some(layout)) if !self.is_moved && (layout.runs(view) == ONE || !shape.contains(&ONE)) => {
                layout.clone()
            }
            _ if shape.is_empty() || shape.contains(&ONE) => Layout::plain(shape),
            _ => Layout::new(shape, 0, ONE),
        }
    }

    /// About how much work it is to bring it in a layout.
    pub fn cost(&self, view: &View, layout: &Layout) -> usize {
        const OF_RESHAPE: usize = 2;
        const OF_TRANSPOSE: usize = 10;
        match self.layout.has_order_of(view, layout) {
            true if self.layout.is_same(view, layout) => 0,
            true => OF_RESHAPE,
            false => OF_TRANSPOSE,
        }
    }
}

impl<'v> Batcher<'v> {
    /// A value in a layout. One that all samples share is repeated for each.
    pub(super) fn laid_out(&mut self, value: Value<'v>, layout: &Layout) -> Made {
        if let Some(stack) = self.stacks.get(&value.id).cloned() {
            return self.arrange(&stack, layout);
        }
        let shape = shape_of(value)?;
        let fits = layout.is_pure() && layout.shape.ends_with(shape);
        let own = if fits { layout.clone() } else { Layout::lifted(shape) };
        let mut target = vec![Entry::Number(1); own.shape.len()];
        target[own.axis] = self.batch()?;
        let target = self.writer.list(&target)?;
        let tensor = self.writer.add("Expand", &[value.id.into(), target])?;
        self.arrange(&Stack { tensor, layout: own, is_moved: false }, layout)
    }

    pub(super) fn arrange(&mut self, stack: &Stack, to: &Layout) -> Made {
        let key = (self.writer.graph, stack.tensor, to.clone());
        if stack.layout.is_same(self.view, to) {
            return Ok(stack.tensor);
        } else if let Some(&known) = self.arranged.get(&key) {
            return Ok(known);
        }
        let tensor = match self.dequantized.get(&(self.writer.graph, stack.tensor)) {
            Some(&node) => self.arrange_quantized(node, stack, to)?,
            None if stack.layout.has_order_of(self.view, to) => self.reshape_to(stack.tensor, to)?,
            None => self.reorder(stack.tensor, &stack.layout, to)?,
        };
        self.arranged.insert(key, tensor);
        Ok(tensor)
    }

    /// Runtimes fuse a DequantizeLinear with its reader, so the integers are laid out and dequantized once more.
    fn arrange_quantized(&mut self, node: DraftNode, stack: &Stack, to: &Layout) -> Made {
        let mut inputs = self.writer.draft.node_inputs(node)?;
        let integers = Stack { tensor: inputs[0].ok_or("has no input")?, ..stack.clone() };
        inputs[0] = Some(self.arrange(&integers, to)?);
        let copy = self.writer.draft.copy_node(node, &inputs)?;
        self.writer.result(copy)
    }

    fn reorder(&mut self, mut tensor: DraftValue, from: &Layout, to: &Layout) -> Made {
        let view = self.view;
        let others = |layout: &Layout| [&layout.shape[..layout.axis], &layout.shape[layout.axis + 1..]].concat();
        if from.is_pure() && to.is_pure() && view.are_same(&others(from), &others(to)) {
            let mut order: Vec<_> = (0..from.shape.len()).filter(|&axis| axis != from.axis).collect();
            order.insert(to.axis, from.axis);
            return self.writer.transpose(tensor, order);
        }
        // By way of the front: from `[runs, batch, rest]` to `[batch, runs, rest]`, and back with the new runs.
        for (layout, axis) in [(from, 1), (to, 0)] {
            let inner =
                view.quotient(layout.shape[layout.axis], layout.outer).ok_or("has a size that does not divide")?;
            let (runs, rest) = (layout.runs(view), view.questions.product(&layout.shape[layout.axis + 1..]));
            if runs != ONE {
                let mut shape = vec![runs, view.times(inner, rest)];
                shape.insert(axis, ONE);
                tensor = self.reshape_to(tensor, &Layout { shape, axis, outer: ONE })?;
                tensor = self.writer.transpose(tensor, [1, 0, 2])?;
            }
        }
        self.reshape_to(tensor, to)
    }

    pub(super) fn reshape_to(&mut self, tensor: DraftValue, to: &Layout) -> Made {
        if self.reads_disputed {
            return Err("would need a Reshape of a value whose size onnxruntime and the standard dispute".into());
        }
        let node = self.writer.node("Reshape", &[tensor])?;
        self.aim(node, to)?;
        self.writer.result(node)
    }

    /// Gives a Reshape the target that leads to a layout.
    pub(super) fn aim(&mut self, reshape: DraftNode, to: &Layout) -> Made<()> {
        let is_rest = |axis, size| axis == to.axis && !self.view.scene.has_division(size);
        let target =
            if to.shape.iter().enumerate().all(|(axis, &size)| size.constant() > Some(0) || is_rest(axis, size)) {
                self.writer.draft.remove_attribute(reshape, "allowzero")?;
                let entry = |(axis, size): (usize, &Dim)| size.constant().filter(|_| axis != to.axis).unwrap_or(-1);
                self.writer.numbers(to.shape.iter().enumerate().map(entry))?
            } else {
                match self.view.opset >= ALLOWS_ZERO {
                    true => self.writer.draft.set_attribute(reshape, "allowzero", AttributeValue::Int(1))?,
                    false if to.shape.contains(&Dim::Const(0)) => {
                        return Err(
                            format!("works on an empty tensor, which takes opset {ALLOWS_ZERO} to reshape").into()
                        );
                    }
                    false => self.assume_not_empty(&to.shape),
                }
                let entries = self.extents(to)?;
                self.writer.list(&entries)?
            };
        Ok(self.writer.draft.set_input(reshape, 1, Some(target))?)
    }

    /// A size of 0 in a target would copy the input's size there.
    fn assume_not_empty(&mut self, shape: &[Dim]) {
        let questions = self.view.questions;
        for &size in shape.iter().filter(|&&size| !questions.is_positive(size)) {
            let condition = questions.formula(size).at_least(1).filter(|_| questions.is_exact(size));
            let reason =
                format!("assumes that no axis is empty, which before opset {ALLOWS_ZERO} a Reshape cannot say");
            merge(&mut self.assumptions, vec![clause(condition, None, reason)]);
        }
    }

    /// The sizes that a tensor of this layout has at run time.
    pub(super) fn extents(&mut self, layout: &Layout) -> Made<Vec<Entry>> {
        let (mut entries, batch) = (self.sizes(&layout.shape)?, self.batch()?);
        entries[layout.axis] = self.writer.compute(Operation::Mul, batch, entries[layout.axis])?;
        Ok(entries)
    }
}
