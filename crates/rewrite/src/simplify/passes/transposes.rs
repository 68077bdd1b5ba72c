//! Cancelling Transposes across the nodes between them.
//!
//! A *region* is a connected set of nodes that work in any order of the axes, such as a Relu, an Add or a Pad. One that
//! a Transpose feeds may just as well run before it. Then the Transposes at its border change: those that bring that
//! order or undo it go, and a border that had none gets one. It is done if fewer are left, and none is larger.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::Dim;
use shapecheck_onnx::edit::AttributeValue;
use shapecheck_onnx::{NodeId, ValueId};

use super::pads::{margins, with_margins};
use super::reductions::{REDUCTIONS, reduced_axes};
use crate::simplify::patch::{Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::view::{Node, Value};

#[rustfmt::skip]
pub(super) const ELEMENTWISE: &[&str] = &[
    "Abs", "Add", "And", "Cast", "Ceil", "Celu", "Clip", "Cos", "Div", "Elu", "Equal", "Erf", "Exp", "Floor", "Gelu",
    "Greater", "GreaterOrEqual", "HardSigmoid", "HardSwish", "IsInf", "IsNaN", "LeakyRelu", "Less", "LessOrEqual",
    "Log", "Max", "Min", "Mish", "Mul", "Neg", "Not", "Or", "PRelu", "Pow", "Reciprocal", "Relu", "Round", "Selu",
    "Sigmoid", "Sign", "Sin", "Softplus", "Softsign", "Sqrt", "Sub", "Sum", "Tanh", "Where", "Xor",
];

pub(super) fn cancel(proposals: &mut Proposals) {
    cancel_in_regions(proposals, false);
}

/// A runtime adds up the elements of another axis in another order, so these regions have a pass of their own.
pub(super) fn cancel_across_sums(proposals: &mut Proposals) {
    cancel_in_regions(proposals, true);
}

fn cancel_in_regions(proposals: &mut Proposals, with_sums: bool) {
    let view = proposals.view;
    let places = LazyCell::new(|| view.scene.nodes.iter().copied().zip(0..).collect::<FxHashMap<NodeId, usize>>());
    let mut visited = FxHashSet::default();
    for transpose in view.nodes().filter(|node| node.name() == "Transpose" && node.is_open()) {
        let Some((order, output)) = transpose.order().filter(|it| it.len() > 1).zip(transpose.output()) else {
            continue;
        };
        let belongs = |node: Node| is_movable(node, order.len()) && (with_sums || !is_sum(node));
        for seed in output.readers() {
            let mut nodes = region(seed, order.len(), belongs, &mut visited);
            if with_sums == nodes.iter().any(|&node| is_sum(node)) {
                nodes.sort_by_key(|node| places[&node.id]);
                moved(&nodes, &order).into_iter().for_each(|patch| _ = proposals.add(patch));
            }
        }
    }
}

fn is_sum(node: Node) -> bool {
    node.is(REDUCTIONS) && !node.is(&["ReduceMax", "ReduceMin"])
}

/// The inputs of a node that have the axes of its result.
fn data_inputs(node: Node) -> impl Iterator<Item = Value> {
    let count = if node.is(&["Clip", "Pad", "Split"]) || node.is(REDUCTIONS) { 1 } else { usize::MAX };
    node.inputs().take(count)
}

fn is_movable(node: Node, rank: usize) -> bool {
    let is_free_of_order = match node.name() {
        "Concat" | "Split" => true,
        "Pad" => margins(node).is_some(),
        _ if node.is(REDUCTIONS) => node.int("keepdims") != Some(0) && reduced_axes(node).is_some(),
        _ => node.is(ELEMENTWISE),
    };
    is_free_of_order && node.is_open() && node.outputs().all(|output| output.rank() == Some(rank))
}

/// The nodes of the seed's region, unless that has been visited.
fn region<'v>(
    seed: Node<'v>,
    rank: usize,
    belongs: impl Fn(Node) -> bool,
    visited: &mut FxHashSet<NodeId>,
) -> Vec<Node<'v>> {
    let (mut nodes, mut pending, mut passed) = (Vec::new(), vec![seed], FxHashSet::default());
    while let Some(node) = pending.pop() {
        if node.graph() == seed.graph() && !visited.contains(&node.id) && belongs(node) {
            visited.insert(node.id);
            nodes.push(node);
            let shared = data_inputs(node).filter(|input| input.rank() == Some(rank) && !input.is_stored());
            for value in shared.chain(node.outputs()).filter(|value| passed.insert(value.id)) {
                pending.extend(value.producer().into_iter().chain(value.readers()));
            }
        }
    }
    nodes
}

/// A region on its way to the other side of a Transpose by `order`.
struct Move<'a> {
    order: &'a [usize],
    members: FxHashSet<NodeId>,
    patch: Patch,
    /// Each value as it would be before that Transpose.
    earlier: FxHashMap<ValueId, Operand>,
    /// The numbers of elements in the Transposes that go, and in those that come.
    removed: Vec<Dim>,
    added: Vec<Dim>,
}

fn moved(nodes: &[Node], order: &[usize]) -> Option<Patch> {
    let (&first, members) = (nodes.first()?, nodes.iter().map(|node| node.id).collect());
    let (earlier, removed, added) = Default::default();
    let mut it = Move { order, members, patch: Patch::at(first), earlier, removed, added };
    for &node in nodes {
        let inputs: Vec<_> = data_inputs(node).map(|input| it.enter(input)).collect::<Option<_>>()?;
        it.copy(node, inputs)?;
        let results = it.patch.outputs(node.outputs().count());
        node.outputs().zip(results).try_for_each(|(output, result)| it.leave(output, result))?;
    }
    let Move { patch, mut removed, added, .. } = it;
    for count in added {
        removed.swap_remove(removed.iter().position(|&old| first.view.questions.is_at_least(old, count))?);
    }
    (!removed.is_empty()).then_some(patch)
}

impl Move<'_> {
    fn inverse(&self) -> Vec<usize> {
        let mut inverse = vec![0; self.order.len()];
        self.order.iter().enumerate().for_each(|(axis, &source)| inverse[source] = axis);
        inverse
    }

    fn is_inside(&self, node: Node) -> bool {
        self.members.contains(&node.id)
    }

    /// An input of the region in the new order.
    fn enter(&mut self, value: Value) -> Option<Operand> {
        let (shape, rank) = (value.shape()?, self.order.len());
        if let Some(known) = self.earlier.get(&value.id) {
            return Some(known.clone());
        }
        let count = value.view.questions.product(shape);
        let bringer = value.maker(&["Transpose"]).filter(|it| it.order().as_deref() == Some(self.order));
        let operand = if count == Dim::Const(1) {
            value.into()
        } else if let Some(tensor) = value.tensor() {
            let padded = [&vec![1; rank - shape.len()], tensor.shape()].concat();
            Operand::Constant(tensor.reshaped(&padded)?.permuted(&self.inverse())?)
        } else if let Some(transpose) = bringer {
            // One that also reads from the region would still need the old order.
            let source = transpose.input(0).filter(|it| it.producer().is_none_or(|it| !self.is_inside(it)))?;
            if !value.is_returned() && value.readers().all(|reader| self.is_inside(reader)) {
                self.removed.push(count);
                self.patch.absorb(transpose);
            }
            source.into()
        } else if shape.len() == rank && !value.is_stored() {
            self.added.push(count);
            let inverse = self.inverse();
            self.patch.transpose(value.into(), &inverse)
        } else {
            return None;
        };
        Some(self.earlier.entry(value.id).or_insert(operand).clone())
    }

    /// Adds a node as it is in the new order.
    fn copy(&mut self, node: Node, mut inputs: Vec<Operand>) -> Option<()> {
        if node.name() == "Pad" {
            let (old, inverse) = (margins(node)?, self.inverse());
            let new = old.chunks(inverse.len()).flat_map(|side| inverse.iter().map(|&axis| side[axis]));
            with_margins(node, inputs.pop()?, new.collect(), &mut self.patch);
            return Some(());
        }
        let has_axes = node.is(REDUCTIONS) && !node.list("axes", 1, [])?.is_empty();
        let old_axes = if has_axes { reduced_axes(node)? } else { Vec::new() };
        let mut axes: Vec<_> = old_axes.into_iter().map(|axis| self.order[axis] as i64).collect();
        axes.sort_unstable();
        let is_attribute = node.attribute("axes").is_some();
        inputs.extend((has_axes && !is_attribute).then(|| Operand::list(&axes)));
        self.patch.copy(node, inputs.into_iter().enumerate());
        if has_axes && is_attribute {
            self.patch.set("axes", AttributeValue::Ints(axes));
        } else if node.is(&["Concat", "Split"]) {
            self.patch.set_axis(self.order[node.axis(0)?]);
        }
        Some(())
    }

    /// Serves the readers outside the region from a value in the new order.
    fn leave(&mut self, value: Value, earlier: Operand) -> Option<()> {
        let (count, mut is_wanted) = (value.view.questions.product(value.shape()?), value.is_returned());
        for reader in value.readers() {
            let is_own = reader.is_open() && reader.graph() == self.patch.graph;
            match reader.order().filter(|_| is_own) {
                Some(next) => {
                    let both: Vec<_> = next.iter().map(|&axis| self.order[axis]).collect();
                    self.removed.extend(both.is_sorted().then_some(count));
                    let result = self.patch.transpose(earlier.clone(), &both);
                    self.patch.replace(reader.output()?, result);
                }
                None => is_wanted |= !self.is_inside(reader) || data_inputs(reader).all(|it| it != value),
            }
        }
        if is_wanted {
            self.added.push(count);
            let result = self.patch.transpose(earlier.clone(), self.order);
            self.patch.replace(value, result);
        } else {
            self.patch.absorb(value.producer()?);
        }
        self.earlier.insert(value.id, earlier);
        Some(())
    }
}
