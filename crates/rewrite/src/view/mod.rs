//! The model as the passes see it: handles to nodes and values, with short ways to what is known of them.
//!
//! A node is *open* if a pass may replace it or look through it. The others are hidden, lie where the facts say
//! nothing, or belong to an [idiom](Idioms). [`Value::maker`] and [`Value::only_reader`] give open nodes only, so
//! a pass that keeps to them cannot harm the rest.

mod node;
mod value;

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::Dim;
use shapecheck_engine::facts::{Operation, Questions};
use shapecheck_onnx::{Model, NodeId, ValueId};

pub(crate) use self::node::{Node, from_front};
pub(crate) use self::value::Value;
use crate::passes::Scene;
use crate::simplify::Idioms;

pub(crate) const ONE: Dim = Dim::Const(1);

/// The operators that always only change the shape.
pub(crate) const RESHAPES: &[&str] = &["Flatten", "Reshape", "Squeeze", "Unsqueeze"];

/// Before this opset, operators broadcast by attributes, and no runtime in use runs them.
pub(crate) const OLDEST_OPSET: i64 = 7;

/// From this opset on, onnxruntime has Min and Max for `int64`.
pub(crate) const INTEGER_EXTREMES: i64 = 12;

pub(crate) struct View<'s> {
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

    /// `whole/part`, if that is proved to leave no remainder.
    pub fn quotient(&self, whole: Dim, part: Dim) -> Option<Dim> {
        if part == ONE {
            return Some(whole);
        } else if self.are_equal(whole, part) {
            return Some(ONE);
        }
        (self.sample(whole)?.checked_rem(self.sample(part)?)? == 0).then_some(())?;
        let quotient = Some(self.questions.compute(Operation::Div, whole, part)).filter(|it| it.is_known())?;
        self.are_equal(self.times(quotient, part), whole).then_some(quotient)
    }

    pub fn times(&self, a: Dim, b: Dim) -> Dim {
        self.questions.compute(Operation::Mul, a, b)
    }
}
