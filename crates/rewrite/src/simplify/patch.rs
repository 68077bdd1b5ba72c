//! A few new nodes, and the places where their results are read from then on.

use shapecheck_onnx::edit::AttributeValue;
use shapecheck_onnx::{ElemType, GraphId, NodeId, Tensor, ValueId};

use crate::view::{Node, Value};

/// The first opset in which Squeeze, Unsqueeze and Split take their lists as inputs.
const LISTS_ARE_INPUTS: i64 = 13;

/// What a new node reads.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operand {
    Skipped,
    Old(ValueId),
    /// An output of a node of the patch, by their positions.
    New(usize, usize),
    Constant(Tensor),
    Scaled(Box<Scaled>),
}

/// A stored tensor with a factor for each channel. It is computed only when the patch is applied.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Scaled {
    pub weights: ValueId,
    pub factors: Vec<f64>,
    /// The tensor is read as `[groups, any, factors.len() / groups, run]`. The channel is the first and the third index.
    pub groups: usize,
    pub run: usize,
}

impl From<Value<'_>> for Operand {
    fn from(value: Value) -> Self {
        Self::Old(value.id)
    }
}

impl Operand {
    /// A list of `int64`.
    pub fn list(numbers: &[i64]) -> Self {
        Self::ints(&[numbers.len()], numbers)
    }

    pub fn scalar(number: i64) -> Self {
        Self::ints(&[], &[number])
    }

    pub fn ints(shape: &[usize], numbers: &[i64]) -> Self {
        Tensor::from_i64s(ElemType::Int64, shape, numbers).map_or(Self::Skipped, Self::Constant)
    }
}

/// What a new node does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Standard(&'static str),
    /// The same as an old node, whose attributes it starts with.
    Like(NodeId),
    /// All that the function or the body of an old node does. It stands for a copy of those nodes.
    BodyOf(NodeId),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct NewNode {
    pub kind: Kind,
    pub inputs: Vec<Operand>,
    /// Each is set, or with `None` removed.
    pub attributes: Vec<(&'static str, Option<AttributeValue>)>,
    pub outputs: usize,
}

/// A change to one graph.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Patch {
    pub graph: GraphId,
    opset: i64,
    pub nodes: Vec<NewNode>,
    /// Each old value, with what is read in its place.
    pub replaced: Vec<(ValueId, Operand)>,
    /// Each input of an old node that reads something else, while the old value stays as it is.
    pub inputs: Vec<(NodeId, usize, Operand)>,
    /// The attributes that old nodes lose.
    pub dropped: Vec<(NodeId, &'static str)>,
    /// The other old nodes that the patch makes needless.
    pub absorbed: Vec<NodeId>,
}

impl Patch {
    /// An empty patch for the graph of this node.
    pub fn at(node: Node) -> Self {
        Self::within(node.graph(), node.view.opset)
    }

    pub fn within(graph: GraphId, opset: i64) -> Self {
        let (nodes, replaced, inputs, dropped, absorbed) = Default::default();
        Self { graph, opset, nodes, replaced, inputs, dropped, absorbed }
    }

    /// Adds a node with one output, and gives that.
    pub fn add(&mut self, operator: &'static str, inputs: impl IntoIterator<Item = Operand>) -> Operand {
        self.push(Kind::Standard(operator), inputs)
    }

    /// Adds a copy of a node, with other inputs at these positions, and gives its first output.
    pub fn copy(&mut self, node: Node, changed: impl IntoIterator<Item = (usize, Operand)>) -> Operand {
        let old = node.view.model.node_inputs(node.id).iter();
        let mut inputs: Vec<_> = old.map(|input| input.map_or(Operand::Skipped, Operand::Old)).collect();
        for (position, operand) in changed {
            inputs.resize(inputs.len().max(position + 1), Operand::Skipped);
            inputs[position] = operand;
        }
        while inputs.pop_if(|last| *last == Operand::Skipped).is_some() {}
        self.push(Kind::Like(node.id), inputs)
    }

    pub fn push(&mut self, kind: Kind, inputs: impl IntoIterator<Item = Operand>) -> Operand {
        self.nodes.push(NewNode { kind, inputs: inputs.into_iter().collect(), attributes: Vec::new(), outputs: 1 });
        Operand::New(self.nodes.len() - 1, 0)
    }

    /// Gives the last node so many outputs, and returns them.
    pub fn outputs(&mut self, count: usize) -> Vec<Operand> {
        self.nodes.last_mut().into_iter().for_each(|node| node.outputs = count);
        (0..count).map(|position| Operand::New(self.nodes.len() - 1, position)).collect()
    }

    /// Sets or removes an attribute of the last node.
    pub fn set(&mut self, name: &'static str, value: impl Into<Option<AttributeValue>>) {
        let value = value.into();
        self.nodes.last_mut().into_iter().for_each(|node| node.attributes.push((name, value.clone())));
    }

    pub fn set_axis(&mut self, axis: usize) {
        self.set("axis", AttributeValue::Int(axis as i64));
    }

    /// Adds a Squeeze or an Unsqueeze with its `axes`, or a Split with its `split`, in the form that the opset has.
    pub fn add_with_list(&mut self, operator: &'static str, input: Operand, list: &[i64]) -> Operand {
        if self.opset >= LISTS_ARE_INPUTS {
            return self.add(operator, [input, Operand::list(list)]);
        }
        let result = self.add(operator, [input]);
        self.set(if operator == "Split" { "split" } else { "axes" }, AttributeValue::Ints(list.to_vec()));
        result
    }

    pub fn transpose(&mut self, input: Operand, order: &[usize]) -> Operand {
        if order.is_sorted() {
            return input;
        }
        let result = self.add("Transpose", [input]);
        self.set("perm", AttributeValue::Ints(order.iter().map(|&axis| axis as i64).collect()));
        result
    }

    pub fn concat(&mut self, mut parts: Vec<Operand>, axis: i64) -> Operand {
        if parts.len() == 1 {
            return parts.swap_remove(0);
        }
        let result = self.add("Concat", parts);
        self.set("axis", AttributeValue::Int(axis));
        result
    }

    /// Joins tensors along a new axis.
    pub fn stack(&mut self, parts: Vec<Operand>, axis: i64) -> Operand {
        let rows = parts.into_iter().map(|part| self.add_with_list("Unsqueeze", part, &[axis])).collect();
        self.concat(rows, axis)
    }

    pub fn split(&mut self, input: Operand, axis: usize, lengths: &[i64]) -> Vec<Operand> {
        self.add_with_list("Split", input, lengths);
        self.set_axis(axis);
        self.outputs(lengths.len())
    }

    pub fn replace(&mut self, old: Value, new: Operand) {
        self.replaced.push((old.id, new));
    }

    pub fn absorb(&mut self, node: Node) {
        self.absorbed.push(node.id);
    }

    /// The finished patch, which replaces one more value and makes these nodes needless.
    pub fn finish<'v>(
        mut self,
        old: Value,
        new: Operand,
        absorbed: impl IntoIterator<Item = Node<'v>>,
    ) -> Option<Self> {
        self.replace(old, new);
        absorbed.into_iter().for_each(|node| self.absorb(node));
        Some(self)
    }

    /// The old values that it reads.
    pub fn reads(&self) -> impl Iterator<Item = ValueId> {
        let of_nodes = self.nodes.iter().flat_map(|node| &node.inputs);
        let all = of_nodes.chain(self.replaced.iter().map(|it| &it.1)).chain(self.inputs.iter().map(|it| &it.2));
        all.filter_map(|operand| if let Operand::Old(value) = operand { Some(*value) } else { None })
    }

    /// The number of rewrites that it counts as.
    pub fn places(&self) -> usize {
        self.inputs.len().max(1)
    }

    /// What tells it from the other patches of its round.
    pub fn key(&self) -> (GraphId, Option<ValueId>) {
        (self.graph, self.replaced.first().map(|it| it.0))
    }
}
