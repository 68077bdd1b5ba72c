//! Adding nodes to a draft, above all those that compute sizes.
//!
//! The arithmetic here is plain and wasteful. The pass `sizes` builds it anew at the end.

use rustc_hash::FxHashMap;
use shapecheck_engine::facts::Operation;
use shapecheck_onnx::edit::{AttributeValue, Changes, Draft, DraftNode, DraftValue, without_sizes};
use shapecheck_onnx::{ElemType, GraphId, Owner, Tensor, ValueId, signature};
use shapecheck_types::Type;
use shapecheck_types::internal::*;

use super::obstacles::Obstacle;
use crate::view::{Node, Value, View};

pub(super) type Made<T = DraftValue> = Result<T, Obstacle>;

/// One entry of a list of sizes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Entry {
    Number(i64),
    /// An `int64` tensor of the shape `[1]`.
    Computed(DraftValue),
}

/// What a value that was added holds, so that it is added once in each graph.
#[derive(PartialEq, Eq, Hash)]
enum Meaning {
    List(Vec<Entry>),
    Shape(DraftValue),
    Element(DraftValue, usize),
    Result(Operation, Entry, Entry),
}

pub(super) struct Writer<'v> {
    pub view: &'v View<'v>,
    pub draft: Draft,
    /// The graph that gets the new nodes.
    pub graph: GraphId,
    /// What the new values are named after.
    stem: &'v str,
    added: FxHashMap<(GraphId, Meaning), DraftValue>,
    /// The old values that new ones take over when the work is done. Until then, a reader may name the old one.
    heirs: Vec<(ValueId, DraftValue)>,
}

impl<'v> Writer<'v> {
    pub fn new(view: &'v View<'v>) -> Self {
        let (draft, graph) = (Draft::from_model(view.model), view.model.main_graph());
        Self { view, draft, graph, stem: "size", added: FxHashMap::default(), heirs: Vec::new() }
    }

    /// Goes on in the graph of this value, and names what it adds after that.
    pub fn move_to(&mut self, value: Value<'v>) {
        (self.graph, self.stem) = (self.view.model.value_graph(value.id), value.name());
    }

    pub fn node(&mut self, operator: &str, inputs: &[DraftValue]) -> Made<DraftNode> {
        if signature::lookup("", operator, self.view.opset).is_none() {
            return Err(
                format!("would need the operator {operator}, which opset {} does not have", self.view.opset).into()
            );
        }
        let inputs: Vec<_> = inputs.iter().copied().map(Some).collect();
        let stem = format!("{}/{operator}", self.stem);
        let node = self.draft.add_reader(self.graph.into(), operator, &inputs, (&stem, 1))?;
        let name = self.draft.value_name(self.result(node)?)?.to_string();
        self.draft.set_node_name(node, &name)?;
        Ok(node)
    }

    pub fn result(&self, node: DraftNode) -> Made {
        self.draft.node_outputs(node)?.first().copied().flatten().ok_or("has no output".into())
    }

    pub fn add(&mut self, operator: &str, inputs: &[DraftValue]) -> Made {
        let node = self.node(operator, inputs)?;
        self.result(node)
    }

    /// The same, with one attribute.
    pub fn add_with(&mut self, operator: &str, inputs: &[DraftValue], name: &str, value: AttributeValue) -> Made {
        let node = self.node(operator, inputs)?;
        self.draft.set_attribute(node, name, value)?;
        self.result(node)
    }

    pub fn transpose(&mut self, input: DraftValue, order: impl IntoIterator<Item = usize>) -> Made {
        let order = order.into_iter().map(|axis| axis as i64).collect();
        self.add_with("Transpose", &[input], "perm", AttributeValue::Ints(order))
    }

    /// Converts an `int64` tensor, unless that is the type.
    pub fn cast(&mut self, input: DraftValue, elem: Option<ElemType>) -> Made {
        match elem.ok_or("has an operand of an unknown type")? {
            ElemType::Int64 => Ok(input),
            other => self.add_with("Cast", &[input], "to", AttributeValue::Int(other as i64)),
        }
    }

    /// An old tensor of integers, as `int64`.
    pub fn widen(&mut self, old: Value) -> Made {
        match old.elem() {
            Some(ElemType::Int64) => Ok(old.id.into()),
            _ => self.add_with("Cast", &[old.id.into()], "to", AttributeValue::Int(ElemType::Int64 as i64)),
        }
    }

    pub fn constant(&mut self, tensor: Option<Tensor>) -> Made {
        let name = self.draft.fresh_name(&format!("{}/constant", self.stem));
        Ok(self.draft.add_constant(
            self.graph.into(),
            &name,
            &tensor.ok_or("needs a constant that its type cannot hold")?,
        )?)
    }

    pub fn ints(&mut self, shape: &[usize], numbers: &[i64]) -> Made {
        self.constant(Tensor::from_i64s(ElemType::Int64, shape, numbers))
    }

    fn once(&mut self, meaning: Meaning, make: impl FnOnce(&mut Self) -> Made) -> Made {
        let key = (self.graph, meaning);
        if let Some(&known) = self.added.get(&key) {
            return Ok(known);
        }
        let made = make(self)?;
        self.added.insert(key, made);
        Ok(made)
    }

    pub fn list(&mut self, entries: &[Entry]) -> Made {
        let number = |entry: &Entry| if let Entry::Number(number) = entry { Some(*number) } else { None };
        self.once(Meaning::List(entries.to_vec()), |it| match (entries, entries.iter().map(number).collect()) {
            (_, Some::<Vec<_>>(numbers)) => it.ints(&[numbers.len()], &numbers),
            (&[Entry::Computed(only)], _) => Ok(only),
            _ => {
                let parts = entries.iter().map(|&entry| it.list(&[entry])).collect::<Made<Vec<_>>>()?;
                it.add_with("Concat", &parts, "axis", AttributeValue::Int(0))
            }
        })
    }

    pub fn numbers(&mut self, numbers: impl IntoIterator<Item = i64>) -> Made {
        self.list(&numbers.into_iter().map(Entry::Number).collect::<Vec<_>>())
    }

    pub fn scalar(&mut self, entry: Entry) -> Made {
        match entry {
            Entry::Number(number) => self.ints(&[], &[number]),
            Entry::Computed(list) => {
                let first = self.ints(&[], &[0])?;
                self.add("Gather", &[list, first])
            }
        }
    }

    /// An element of a list of `int64`.
    pub fn element(&mut self, list: DraftValue, index: usize) -> Made<Entry> {
        let read = self.once(Meaning::Element(list, index), |it| {
            let index = it.numbers([index as i64])?;
            it.add("Gather", &[list, index])
        });
        read.map(Entry::Computed)
    }

    /// The size that an axis has at run time.
    pub fn size_of(&mut self, tensor: DraftValue, axis: usize) -> Made<Entry> {
        let shape = self.once(Meaning::Shape(tensor), |it| it.add("Shape", &[tensor]))?;
        self.element(shape, axis)
    }

    /// One node. A division rounds towards 0.
    pub fn compute(&mut self, operation: Operation, a: Entry, b: Entry) -> Made<Entry> {
        match (operation, a, b) {
            (Operation::Mul, Entry::Number(1), only) | (Operation::Add, Entry::Number(0), only) => return Ok(only),
            (Operation::Mul | Operation::Div, only, Entry::Number(1)) => return Ok(only),
            (Operation::Add | Operation::Sub, only, Entry::Number(0)) => return Ok(only),
            _ => {}
        }
        let made = self.once(Meaning::Result(operation, a, b), |it| {
            let operands = [it.list(&[a])?, it.list(&[b])?];
            // Each operation is named after its operator.
            it.add(&format!("{operation:?}"), &operands)
        });
        made.map(Entry::Computed)
    }

    /// `0, 1, ..., count - 1`, along one axis of a tensor of this rank.
    pub fn counting(&mut self, count: Entry, axis: usize, rank: usize) -> Made {
        let operands = [self.ints(&[], &[0])?, self.scalar(count)?, self.ints(&[], &[1])?];
        let range = self.add("Range", &operands)?;
        let shape = self.numbers((0..rank).map(|it| if it == axis { -1 } else { 1 }))?;
        self.add("Reshape", &[range, shape])
    }

    pub fn set_input(&mut self, node: Node, position: usize, value: DraftValue) -> Made<()> {
        Ok(self.draft.set_input(node.id.into(), position, Some(value))?)
    }

    /// Lets the last of some new nodes take the place of an old one, with its name, its metadata and the name of its result.
    pub fn replace(&mut self, old: Value, new: DraftValue) -> Made<()> {
        if let Some((node, heir)) = old.producer().zip(self.draft.producer(new)?) {
            self.draft.copy_labels(node.id.into(), heir)?;
        }
        self.heirs.push((old.id, new));
        Ok(())
    }

    /// Hands the replaced values over, from the last on, so that each has gained all its uses before they move.
    pub fn hand_over(&mut self) -> Made<()> {
        std::mem::take(&mut self.heirs)
            .into_iter()
            .rev()
            .try_for_each(|(old, new)| Ok(self.draft.hand_over(old.into(), new)?))
    }

    /// Drops the declared sizes, which the freed inputs have outdated. `ranks` has the new rank of each value that a
    /// graph takes or returns, where that has changed. A returned one is told by its graph and its position.
    pub fn finish(mut self, freed: &[ValueId], ranks: &FxHashMap<Border, usize>) -> Made<Draft> {
        let (model, facts) = (self.view.model, self.view.scene.facts);
        self.hand_over()?;
        let changes = Changes { values: freed.iter().map(|&it| it.into()).collect(), ..Changes::default() };
        let operators = model.nodes().filter(|&node| facts.lacks_rule(node)).map(|node| model.operator_of(node));
        let lacking: Vec<_> = operators.collect();
        self.draft.forget_stale_types(&changes, |operator| !lacking.contains(&operator))?;
        // A runtime and the checker want the element type and the rank of what crosses a border.
        let outline = |border, value: ValueId, declared: Option<&[u8]>| {
            // A runtime may refuse a node once it knows the rank of a hidden value.
            let keeps_rank =
                ranks.get(&border).is_none_or(|&rank| facts.ty(value).shape().is_some_and(|it| it.rank() == rank));
            if self.view.scene.hidden.contains(&value) && keeps_rank
                || !self.view.scene.describes(model.value_graph(value))
            {
                return without_sizes(declared?);
            }
            let known = facts.ty(value).map_sizes(|_| Spelled::Anonymous);
            let ty = match ranks.get(&border).filter(|_| matches!(known, Type::Tensor(_))) {
                Some(&rank) => {
                    Type::tensor(known.elem(), Some(std::iter::repeat_n(Spelled::Anonymous, rank).collect()))
                }
                None => known,
            };
            // A declaration that says as much is kept for its denotations.
            let says_as_much =
                |own: &Type<Spelled>| ty.shape().is_none() || own.map_sizes(|_| Spelled::Anonymous) == ty;
            let is_kept = wire::declared(declared).is_some_and(|own| own != Type::Unknown && says_as_much(&own));
            if is_kept { without_sizes(declared?) } else { wire::to_proto(&ty) }
        };
        // The kernel of a custom operator feeds its subgraph as that declares.
        let is_fed_by_kernel = |graph| matches!(model.graph(graph).owner, Owner::Attribute(node, _) if model.standard_name(node).is_empty());
        for graph in
            model.graphs().filter(|&graph| model.enclosing_function(graph).is_none() && !is_fed_by_kernel(graph))
        {
            for (position, &output) in model.graph(graph).outputs.iter().enumerate() {
                let ty = outline(Border::Output(graph, position), output, model.declared_output_type(graph, position));
                self.draft.set_output_type(graph.into(), position, ty.as_ref())?;
            }
            for &input in model.graph(graph).inputs.iter().filter(|_| graph != model.main_graph()) {
                let ty = outline(Border::Input(input), input, model.declared_type(input));
                self.draft.set_input_type(input.into(), ty.as_ref())?;
            }
        }
        self.draft.remove_unused();
        Ok(self.draft)
    }
}

/// A place at which a value enters a subgraph, or leaves any graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Border {
    Input(ValueId),
    Output(GraphId, usize),
}
