//! The model as the passes see it: handles to nodes and values, with short ways to what is known of them.
//!
//! A node is *open* if a pass may replace it or look through it. The others are hidden, lie where the facts say
//! nothing, or belong to an [idiom](super::idioms). [`Value::maker`] and [`Value::only_reader`] give open nodes only, so
//! a pass that keeps to them cannot harm the rest.

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::Dim;
use shapecheck_engine::facts::Questions;
use shapecheck_onnx::{Attribute, ElemType, GraphId, Model, NodeId, Source, Tensor, TensorId, ValueId};

use super::idioms::Idioms;
use crate::evaluate::held_tensor;
use crate::passes::Scene;

/// Before this opset, operators broadcast by attributes, and no runtime in use runs them.
const OLDEST_OPSET: i64 = 7;

/// The most elements of a constant that a pass reads to decide on a rewrite.
const MAX_READ: usize = 1 << 16;

pub(super) struct View<'s> {
    pub scene: &'s Scene<'s>,
    pub model: &'s Model,
    pub questions: &'s Questions<'s>,
    /// The version of the standard operators.
    pub opset: i64,
    /// The values that some graph returns.
    returned: FxHashSet<ValueId>,
    idioms: OnceCell<Idioms>,
    samples: RefCell<FxHashMap<Dim, Option<i64>>>,
}

impl<'s> View<'s> {
    pub fn new(scene: &'s Scene<'s>) -> Option<Self> {
        let model = scene.model;
        let imports = model.functions().iter().flat_map(|function| &function.opsets).chain(model.opsets());
        let opset = imports.rev().find(|it| it.domain.is_empty())?.version;
        let returned = model.graphs().flat_map(|graph| &model.graph(graph).outputs).copied().collect();
        let (idioms, samples) = Default::default();
        let view = Self { scene, model, questions: &scene.questions, opset, returned, idioms, samples };
        (opset >= OLDEST_OPSET).then_some(view)
    }

    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node { view: self, id }
    }

    pub fn value(&self, id: ValueId) -> Value<'_> {
        Value { view: self, id }
    }

    /// The nodes that the facts describe, each after what it reads.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> {
        self.scene.nodes.iter().filter(|&&id| self.scene.is_described(id)).map(|&id| self.node(id))
    }

    pub fn open_nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> {
        self.nodes().filter(|node| node.is_open())
    }

    pub fn idioms(&self) -> &Idioms {
        self.idioms.get_or_init(|| Idioms::find(self))
    }

    /// A size where each symbol is some large number.
    pub fn sample(&self, size: Dim) -> Option<i64> {
        size.constant()
            .or_else(|| *self.samples.borrow_mut().entry(size).or_insert_with(|| self.questions.sample(size)))
    }

    /// Whether two sizes are proved equal. Most that a pass asks about are not, which samples show far sooner.
    pub fn are_equal(&self, a: Dim, b: Dim) -> bool {
        a == b || self.sample(a) == self.sample(b) && self.questions.are_equal(a, b)
    }

    /// The same for two shapes.
    pub fn are_same(&self, a: &[Dim], b: &[Dim]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| self.are_equal(a, b))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node<'v> {
    pub view: &'v View<'v>,
    pub id: NodeId,
}

impl<'v> Node<'v> {
    /// The name of its operator if that is a standard one, and otherwise the empty name.
    pub fn name(self) -> &'v str {
        self.view.model.standard_name(self.id)
    }

    pub fn is(self, names: &[&str]) -> bool {
        names.contains(&self.name())
    }

    pub fn graph(self) -> GraphId {
        self.view.model.node_graph(self.id)
    }

    pub fn is_open(self) -> bool {
        let scene = self.view.scene;
        scene.is_described(self.id) && !scene.is_hidden(self.id) && !self.view.idioms().holds(self.id)
    }

    pub fn input(self, position: usize) -> Option<Value<'v>> {
        Some(self.view.value((*self.view.model.node_inputs(self.id).get(position)?)?))
    }

    /// Its inputs, without those that are skipped.
    pub fn inputs(self) -> impl DoubleEndedIterator<Item = Value<'v>> + Clone {
        self.view.model.node_inputs(self.id).iter().flatten().map(move |&id| self.view.value(id))
    }

    /// Its outputs, without those that are skipped.
    pub fn outputs(self) -> impl Iterator<Item = Value<'v>> + Clone {
        self.view.model.node_outputs(self.id).iter().flatten().map(move |&id| self.view.value(id))
    }

    /// Its first output, if no other is in use.
    pub fn output(self) -> Option<Value<'v>> {
        let first = self.view.value((*self.view.model.node_outputs(self.id).first()?)?);
        self.outputs().skip(1).all(|other| !other.is_used()).then_some(first)
    }

    /// Of two inputs, the one beside this.
    pub fn other_input(self, value: Value) -> Option<Value<'v>> {
        let (a, b) = (self.input(0)?, self.input(1)?);
        [(a, b), (b, a)].into_iter().find(|pair| pair.0 == value).map(|pair| pair.1)
    }

    /// Of two inputs, one that is computed and one that is stored. Sub and Div must have them in that order.
    pub fn with_constant(self) -> Option<(Value<'v>, Value<'v>)> {
        let (a, b) = (self.input(0)?, self.input(1).filter(|_| self.input(2).is_none())?);
        match (a.is_stored(), b.is_stored()) {
            (false, true) => Some((a, b)),
            (true, false) if self.is(&["Add", "And", "Mul", "Or"]) => Some((b, a)),
            _ => None,
        }
    }

    pub fn attribute(self, name: &str) -> Option<Attribute<'v>> {
        Some(self.view.model.attribute(self.view.model.find_attribute(self.id, name)?))
    }

    pub fn int(self, name: &str) -> Option<i64> {
        if let Attribute::Int(number) = self.attribute(name)? { Some(number) } else { None }
    }

    pub fn float(self, name: &str) -> Option<f64> {
        if let Attribute::Float(number) = self.attribute(name)? { Some(number.into()) } else { None }
    }

    pub fn text(self, name: &str) -> Option<&'v [u8]> {
        if let Attribute::String(text) = self.attribute(name)? { Some(text) } else { None }
    }

    pub fn ints(self, name: &str) -> Option<&'v [i64]> {
        if let Attribute::Ints(numbers) = self.attribute(name)? { Some(numbers) } else { None }
    }

    /// A list that is an attribute in early opsets and an input in later ones. It is `absent` where it is neither, and
    /// `None` if it is not a constant.
    pub fn list(self, name: &str, position: usize, absent: impl IntoIterator<Item = i64>) -> Option<Vec<i64>> {
        match (self.ints(name), self.input(position)) {
            (Some(numbers), _) => Some(numbers.to_vec()),
            (None, Some(input)) => input.ints(),
            (None, None) => Some(absent.into_iter().collect()),
        }
    }

    /// Its `axis` attribute, counted from the front of its first input.
    pub fn axis(self, default: i64) -> Option<usize> {
        from_front(self.int("axis").unwrap_or(default), self.input(0)?.rank()?)
    }

    /// The order of the axes of a Transpose.
    pub fn order(self) -> Option<Vec<usize>> {
        let rank = self.input(0).filter(|_| self.name() == "Transpose")?.rank()?;
        match self.ints("perm") {
            Some(order) if order.len() == rank => order.iter().map(|&axis| axis.try_into().ok()).collect(),
            Some(_) => None,
            None => Some((0..rank).rev().collect()),
        }
    }
}

/// An axis that may be negative, counted from the front.
pub(super) fn from_front(axis: i64, rank: usize) -> Option<usize> {
    usize::try_from(if axis < 0 { axis + rank as i64 } else { axis }).ok().filter(|&axis| axis < rank)
}

#[derive(Clone, Copy)]
pub(super) struct Value<'v> {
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

    /// The formulas of its elements, if it is a short list of integers that come from sizes and constants.
    pub fn sizes(self) -> Option<Vec<Dim>> {
        let (scene, questions) = (self.view.scene, self.view.questions);
        (self.elem()?.is_integer() && !scene.may_wrap(self.id) && !questions.holds_fed_integers(self.id))
            .then_some(())?;
        Some(questions.elements(self.id).filter(|all| all.iter().all(|it| it.is_known()))?.to_vec())
    }
}
