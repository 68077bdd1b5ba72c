//! A node: its operands and its attributes.

use shapecheck_onnx::{Attribute, GraphId, NodeId};

use super::{Value, View};

#[derive(Clone, Copy)]
pub(crate) struct Node<'v> {
    pub view: &'v View<'v>,
    pub id: NodeId,
}

impl<'v> Node<'v> {
    /// The name of its operator if that is a standard one, and otherwise the empty name.
    pub fn name(self) -> &'v str {
        self.view.model.standard_name(self.id)
    }

    /// The domain and the name of its operator. The standard domain is the empty one.
    pub fn operator(self) -> (&'v str, &'v str) {
        let operator = self.view.model.operator_of(self.id);
        (&operator.domain, &operator.name)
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

    /// Its inputs with their positions, without those that are skipped.
    pub fn numbered_inputs(self) -> impl Iterator<Item = (usize, Value<'v>)> + Clone {
        (0..self.view.model.node_inputs(self.id).len()).filter_map(move |at| Some((at, self.input(at)?)))
    }

    /// The same, without the second input of CastLike, of which only the type matters.
    pub fn read_inputs(self) -> impl Iterator<Item = (usize, Value<'v>)> + Clone {
        self.numbered_inputs().filter(move |&(at, _)| at == 0 || self.name() != "CastLike")
    }

    pub fn output_at(self, position: usize) -> Option<Value<'v>> {
        Some(self.view.value((*self.view.model.node_outputs(self.id).get(position)?)?))
    }

    /// Its outputs that something reads, with their positions.
    pub fn used_outputs(self) -> impl Iterator<Item = (usize, Value<'v>)> + Clone {
        let positions = 0..self.view.model.node_outputs(self.id).len();
        positions.filter_map(move |at| Some((at, self.output_at(at).filter(|it| it.is_used())?)))
    }

    /// Its subgraph of that name.
    pub fn subgraph(self, name: &str) -> Option<GraphId> {
        if let Attribute::Graph(graph) = self.attribute(name)? { Some(graph) } else { None }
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

    /// The same, also where nodes compute a list that is the same on every run. The inner `None` is an absent list.
    pub fn known_list(self, name: &str, position: usize) -> Option<Option<Vec<i64>>> {
        match (self.ints(name), self.input(position)) {
            (Some(numbers), _) => Some(Some(numbers.to_vec())),
            (None, Some(input)) => input.known_ints().map(Some),
            (None, None) => Some(None),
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
pub(crate) fn from_front(axis: i64, rank: usize) -> Option<usize> {
    usize::try_from(if axis < 0 { axis + rank as i64 } else { axis }).ok().filter(|&axis| axis < rank)
}
