//! A value: its type, its elements, and the nodes that make and read it.

use shapecheck_dim::Dim;
use shapecheck_onnx::{ElemType, Source, Tensor, TensorId, ValueId};
use shapecheck_types::Type;

use super::{Node, View};
use crate::evaluate::held_tensor;

/// The most elements of a constant that a pass reads to decide on a rewrite.
const MAX_READ: usize = 1 << 16;

#[derive(Clone, Copy)]
pub(crate) struct Value<'v> {
    pub view: &'v View<'v>,
    pub id: ValueId,
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<'v> Value<'v> {
    /// Its element type, if it is a tensor of a type that every operator on layout takes.
    pub fn elem(self) -> Option<ElemType> {
        use ElemType::*;
        let is_plain = |elem: &ElemType| {
            matches!(elem, Float | Float16 | Bfloat16 | Double | Bool) || elem.is_integer() && elem.bits() >= Some(8)
        };
        self.view.scene.facts.elem(self.id).filter(is_plain)
    }

    /// The sizes of such a tensor.
    pub fn shape(self) -> Option<&'v [Dim]> {
        self.elem().and(self.view.scene.facts.shape(self.id))
    }

    /// The sizes of a tensor of any element type. The maps that a ZipMap gives, one for each row, count as an axis.
    pub fn axes(self) -> Option<&'v [Dim]> {
        match self.view.scene.facts.dims(self.id) {
            Type::Sequence(rows) if matches!(rows.element, Type::Map(_)) => Some(std::slice::from_ref(&rows.length)),
            _ => self.view.scene.facts.shape(self.id),
        }
    }

    pub fn name(self) -> &'v str {
        self.view.model.value_name(self.id)
    }

    pub fn rank(self) -> Option<usize> {
        Some(self.shape()?.len())
    }

    /// The size of an axis, if it is a number.
    pub fn size(self, axis: usize) -> Option<i64> {
        self.shape()?.get(axis)?.constant()
    }

    pub fn has_shape_of(self, other: Value) -> bool {
        self.shape().zip(other.shape()).is_some_and(|(a, b)| self.view.are_same(a, b))
    }

    pub fn is_hidden(self) -> bool {
        self.view.scene.hidden.contains(&self.id)
    }

    pub fn is_returned(self) -> bool {
        self.view.returned.contains(&self.id)
    }

    pub fn is_used(self) -> bool {
        self.is_returned() || self.readers().next().is_some()
    }

    /// The node that computes it, open or not.
    pub fn producer(self) -> Option<Node<'v>> {
        Some(self.view.node(self.view.model.producer(self.id)?))
    }

    /// The same, if it is open and calls one of these operators.
    pub fn maker(self, names: &[&str]) -> Option<Node<'v>> {
        self.producer().filter(|node| node.is(names) && node.is_open())
    }

    /// The same, if the value has one reader, so that a patch which replaces that reader makes this node needless.
    pub fn private_maker(self, names: &[&str]) -> Option<Node<'v>> {
        self.maker(names).filter(|node| self.sole_reader().is_some() && node.output() == Some(self))
    }

    /// The nodes that read it, open or not. One that reads it twice comes twice.
    pub fn readers(self) -> impl ExactSizeIterator<Item = Node<'v>> + Clone {
        self.view.scene.facts.users(self.id).iter().map(move |&id| self.view.node(id))
    }

    /// The node, open or not, that is its only use and lies in its graph.
    pub fn sole_reader(self) -> Option<Node<'v>> {
        let reader = self.readers().next().filter(|_| self.readers().len() == 1 && !self.is_returned())?;
        (reader.graph() == self.view.model.value_graph(self.id)).then_some(reader)
    }

    /// The same, if it is open and calls one of these operators.
    pub fn only_reader(self, names: &[&str]) -> Option<Node<'v>> {
        self.sole_reader().filter(|node| node.is(names) && node.is_open())
    }

    /// The dense tensor that the model stores for it, if no caller can feed another.
    pub fn stored(self) -> Option<TensorId> {
        let model = self.view.model;
        let tensor = match model.value_source(self.id) {
            Source::Initializer(tensor) => Some(tensor),
            Source::DefaultedInput(tensor) if !model.has_overridable_initializers() => Some(tensor),
            Source::Node(node) => held_tensor(model, node),
            _ => None,
        };
        tensor.filter(|&it| self.view.scene.facts.is_literal(self.id) && !model.tensor(it).sparse)
    }

    pub fn is_stored(self) -> bool {
        self.stored().is_some()
    }

    /// Its stored tensor, if that is small and at hand.
    pub fn tensor(self) -> Option<Tensor> {
        let (model, tensor) = (self.view.model, self.stored()?);
        (self.view.scene.facts.element_count(self.id)? <= MAX_READ).then_some(())?;
        Tensor::decode(model.tensor_bytes(tensor), model.path()).ok()
    }

    /// The elements of that tensor, if they are floats.
    pub fn floats(self) -> Option<Vec<f64>> {
        self.tensor()?.to_f64s()
    }

    /// The same, if there is just one.
    pub fn float(self) -> Option<f64> {
        (self.view.scene.facts.element_count(self.id)? == 1).then(|| self.floats()?.pop())?
    }

    /// The elements of that tensor, if they are integers.
    pub fn ints(self) -> Option<Vec<i64>> {
        self.tensor()?.to_i64s()
    }

    /// Its elements, stored or computed, if they are integers and the same on every run.
    pub fn known_ints(self) -> Option<Vec<i64>> {
        self.view.scene.constants(self.id).or_else(|| self.view.questions.content(self.id)?.to_ints())
    }

    /// The formulas of its elements, if it is a short list of integers that come from sizes and constants.
    pub fn sizes(self) -> Option<Vec<Dim>> {
        let (scene, questions) = (self.view.scene, self.view.questions);
        (self.elem()?.is_integer() && !scene.may_wrap(self.id) && !questions.holds_fed_integers(self.id))
            .then_some(())?;
        Some(questions.elements(self.id).filter(|all| all.iter().all(|it| it.is_known()))?.to_vec())
    }
}
