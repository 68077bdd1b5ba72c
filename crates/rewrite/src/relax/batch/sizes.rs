//! The nodes that compute a size of one sample, in a model that works on many.

use rustc_hash::FxHashMap;
use shapecheck_dim::Dim;
use shapecheck_engine::facts::Operation;
use shapecheck_onnx::edit::DraftValue;
use shapecheck_onnx::{ElemType, GraphId, Owner};

use super::Batcher;
use crate::relax::writer::{Entry, Made};
use crate::view::{INTEGER_EXTREMES, Value};

/// For each size, where it can be read, with the graph in which that is.
pub(super) type Sources = FxHashMap<Dim, Vec<(GraphId, Source)>>;

#[derive(Clone, Copy)]
pub(super) enum Source {
    Axis(DraftValue, usize),
    /// An axis that is so long for each sample.
    Share(DraftValue, usize),
    Element(DraftValue, usize),
}

impl<'v> Batcher<'v> {
    pub(super) fn batch(&mut self) -> Made<Entry> {
        self.writer.size_of(self.first.value.into(), self.first.axis)
    }

    /// Notes the sizes that can be read from a value.
    pub(super) fn offer_sizes(&mut self, value: Value) {
        let (view, own) = (self.view, value.id.into());
        let mut offers = Vec::new();
        if let Some(stack) = self.stacks.get(&value.id) {
            let source =
                |axis| if axis == stack.layout.axis { Source::Share } else { Source::Axis }(stack.tensor, axis);
            offers.extend(stack.layout.shape.iter().enumerate().map(|(axis, &size)| (size, source(axis))));
        } else if !self.survey.is_batched(value) {
            let shape = view.scene.facts.shape(value.id).unwrap_or_default();
            offers.extend(shape.iter().enumerate().map(|(axis, &size)| (size, Source::Axis(own, axis))));
            let is_list = shape.len() == 1 && value.elem() == Some(ElemType::Int64) && !view.scene.may_wrap(value.id);
            let elements = view.questions.followed_elements(value.id).filter(|_| is_list).unwrap_or_default();
            offers.extend(elements.into_iter().enumerate().map(|(index, size)| (size, Source::Element(own, index))));
        }
        let graph = view.model.value_graph(value.id);
        for (size, source) in offers.into_iter().filter(|it| it.0.constant().is_none() && it.0.is_known()) {
            let known = self.sources.entry(size).or_default();
            if known.last().is_none_or(|last| last.0 != graph && last.0 != view.model.main_graph()) {
                known.push((graph, source));
            }
        }
    }

    fn source(&self, size: Dim) -> Option<Source> {
        let model = self.view.model;
        let parent = |&graph: &GraphId| match model.graph(graph).owner {
            Owner::Attribute(node, _) => Some(model.node_graph(node)),
            _ => None,
        };
        let is_in_sight = |graph| std::iter::successors(Some(self.writer.graph), parent).any(|it| it == graph);
        self.sources.get(&size)?.iter().rfind(|it| is_in_sight(it.0)).map(|it| it.1)
    }

    pub(super) fn sizes(&mut self, sizes: &[Dim]) -> Made<Vec<Entry>> {
        sizes.iter().map(|&size| self.size(size)).collect()
    }

    pub(super) fn size(&mut self, size: Dim) -> Made<Entry> {
        if let Some(direct) = self.read(size) {
            return direct;
        }
        // Each part comes after its own parts. One that cannot be had does no harm unless a later one needs it.
        let mut made = FxHashMap::<Dim, Entry>::default();
        for (part, (operation, operands)) in self.view.questions.calculations(size) {
            let [a, b] = operands.map(|it| made.get(&it).copied().or_else(|| self.read(it)?.ok()));
            if let Some(entry) = self.read(part).or_else(|| Some(self.calculate(operation, operands, [a?, b?]))) {
                made.insert(part, entry?);
            }
        }
        let formula = || self.view.questions.formula(size);
        made.get(&size)
            .copied()
            .ok_or_else(|| format!("needs the size {}, which no earlier value has", formula()).into())
    }

    fn read(&mut self, size: Dim) -> Option<Made<Entry>> {
        if let Some(number) = size.constant() {
            return Some(Ok(Entry::Number(number)));
        }
        Some(match self.source(size)? {
            Source::Axis(tensor, axis) => self.writer.size_of(tensor, axis),
            Source::Element(list, index) => self.writer.element(list, index),
            Source::Share(tensor, axis) => (|| {
                let (whole, batch) = (self.writer.size_of(tensor, axis)?, self.batch()?);
                self.writer.compute(Operation::Div, whole, batch)
            })(),
        })
    }

    fn calculate(&mut self, operation: Operation, sizes: [Dim; 2], [a, b]: [Entry; 2]) -> Made<Entry> {
        let questions = self.view.questions;
        match operation {
            // ONNX divides towards 0, which is down only for what is not negative.
            Operation::Div if !sizes.iter().all(|&it| questions.is_at_least(it, Dim::Const(0))) => {
                let rest = self.writer.compute(Operation::Mod, a, b)?;
                let whole = self.writer.compute(Operation::Sub, a, rest)?;
                self.writer.compute(Operation::Div, whole, b)
            }
            Operation::Min | Operation::Max if self.view.opset < INTEGER_EXTREMES => {
                let [a, b] = [self.writer.list(&[a])?, self.writer.list(&[b])?];
                let is_first =
                    self.writer.add(if operation == Operation::Min { "Less" } else { "Greater" }, &[a, b])?;
                self.writer.add("Where", &[is_first, a, b]).map(Entry::Computed)
            }
            _ => self.writer.compute(operation, a, b),
        }
    }
}
