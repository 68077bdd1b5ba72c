//! Splicing types into every graph of a model.

use super::entry::{put_entry, put_retyped};
use crate::{
    ReadError,
    model::{records::GraphRecord, *},
    wire::{Field, Fields, Pieces, Span, Splice, tag},
};

/// The first IR version in which a function has value_info.
const FUNCTION_VALUE_INFO: i64 = 10;

/// The bytes of a long value_info entry, for reserving room.
const LONG_ENTRY: usize = 192;

/// The types to write into a model, each an encoded `TypeProto`.
pub trait Annotations {
    /// The type of an input or a node's output. None says nothing.
    ///
    /// A function's outputs take their types from here too, since they have only value_info entries.
    fn value_type(&self, value: ValueId) -> Option<&[u8]>;

    /// Whether a value's input and value_info entries stay as they are, and it gets no new one.
    fn keeps(&self, _value: ValueId) -> bool {
        false
    }

    /// The type of a graph's output. None keeps what is declared.
    fn output_type(&self, graph: GraphId, position: usize) -> Option<&[u8]>;
}

impl Model {
    /// The model's bytes with these types in its inputs, outputs and value_info. Every other byte is kept.
    ///
    /// An entry keeps all but its type, and its denotations too where the rank stays. An entry for a node's output
    /// of which nothing is said loses its type, which may be stale. Annotating the result again changes nothing.
    pub fn annotated(&self, annotations: &impl Annotations) -> Pieces {
        self.with_weights(self.annotated_bytes(annotations))
    }

    /// What [`Self::annotated`] encodes, as a model with the same handles, to save with its external data.
    pub fn with_annotations(&self, annotations: &impl Annotations) -> Result<Self, ReadError> {
        // A draft's model has its weights detached already, so they are not copied here.
        Self::from_skeleton(&self.annotated_bytes(annotations), self.detached.weights.clone(), self.home.clone())
    }

    /// Whether the model has these types already, so that [`Self::annotated`] would change no byte.
    pub fn has_annotations(&self, annotations: &impl Annotations) -> bool {
        // Weights are shared, and need not be read to be compared.
        let rest = self.annotated_bytes(annotations).chunks().try_fold(&self.bytes[..], |rest, chunk| {
            let (old, rest) = rest.split_at_checked(chunk.len())?;
            (std::ptr::eq(old, chunk) || old == chunk).then_some(rest)
        });
        rest.is_some_and(<[u8]>::is_empty)
    }

    fn annotated_bytes(&self, annotations: &impl Annotations) -> Pieces {
        let mut roots: Vec<_> =
            self.functions.iter().map(|function| function.body).chain([self.main_graph()]).collect();
        roots.sort_by_key(|root| self.graphs[root.index()].encoded.start);
        Annotator { model: self, annotations }.container(Span::new(0, self.bytes.len()), &mut &roots[..])
    }
}

struct Annotator<'a, A> {
    model: &'a Model,
    annotations: &'a A,
}

impl<A: Annotations> Annotator<'_, A> {
    /// Copies a message that holds the first of `graphs`, which are in file order, and drops those that it holds.
    fn container(&self, message: Span, graphs: &mut &[GraphId]) -> Pieces {
        let mut splice = Splice::new(&self.model.bytes, message);
        for field in Fields::new(&self.model.bytes, message).flatten() {
            self.descend(&field, graphs, &mut splice);
        }
        splice.finish()
    }

    /// Replaces a field if it is, or holds, the first of `graphs`.
    #[inline]
    fn descend(&self, field: &Field, graphs: &mut &[GraphId], splice: &mut Splice) {
        let Some((&next, rest)) = graphs.split_first() else { return };
        let encoded = self.model.graphs[next.index()].encoded;
        if encoded == field.payload {
            *graphs = rest;
            splice.replace(field).push_message(field.tag, self.graph(next));
        } else if encoded.end <= field.payload.end {
            splice.replace(field).push_message(field.tag, self.container(field.payload, graphs));
        }
    }

    fn graph(&self, id: GraphId) -> Pieces {
        let (model, annotations) = (self.model, self.annotations);
        let record = &model.graphs[id.index()];
        let is_function = matches!(record.graph.owner, Owner::Function(_));
        let value_info = if is_function { tag::function::VALUE_INFO } else { tag::graph::VALUE_INFO };

        let mut splice = Splice::new(&model.bytes, record.encoded);
        let mut children = &record.children[..];
        let (mut inputs, mut outputs, mut described) = (record.graph.inputs.iter(), 0.., record.described.iter());
        let is_open = |&value: &ValueId| !annotations.keeps(value);
        // Nodes that lie together and hold no graph need not be walked.
        let skipped = if children.is_empty() { record.only_nodes } else { Span::default() };
        let parts = [Span { end: skipped.start, ..record.encoded }, Span { start: skipped.end, ..record.encoded }];
        let parts = if skipped.is_empty() { &[record.encoded][..] } else { &parts };
        for field in parts.iter().flat_map(|&part| Fields::new(&model.bytes, part).flatten()) {
            // The outer None keeps the entry, and the inner one removes its type.
            let ty = if field.tag == value_info {
                described.next().copied().flatten().filter(is_open).and_then(|value| match model.value_source(value) {
                    Source::Node(_) => Some(annotations.value_type(value)),
                    Source::Input if is_function => annotations.value_type(value).map(Some),
                    _ => None,
                })
            } else if field.tag == tag::graph::INPUT && !is_function {
                inputs.next().copied().filter(is_open).and_then(|value| annotations.value_type(value)).map(Some)
            } else if field.tag == tag::graph::OUTPUT && !is_function {
                outputs.next().and_then(|position| annotations.output_type(id, position)).map(Some)
            } else {
                self.descend(&field, &mut children, &mut splice);
                None
            };
            if let Some(ty) = ty {
                put_retyped(splice.replace(&field).tail(), &model.bytes, &field, ty);
            }
        }
        let mut pieces = splice.finish();
        if !is_function || model.ir_version >= FUNCTION_VALUE_INFO {
            self.put_missing_entries(pieces.tail(), record, value_info, is_function);
        }
        pieces
    }

    fn put_missing_entries(&self, out: &mut Vec<u8>, record: &GraphRecord, tag: u32, is_function: bool) {
        let model = self.model;
        let mut has_entry = vec![false; record.values.len()];
        let outputs = if is_function { &[][..] } else { &record.graph.outputs };
        for value in record.described.iter().flatten().chain(outputs) {
            if record.values.range().contains(&value.index()) {
                has_entry[value.index() - record.values.start as usize] = true;
            }
        }
        out.reserve(LONG_ENTRY * record.values.len().saturating_sub(record.described.len()));
        for (index, has_entry) in record.values.range().zip(has_entry) {
            let (value, defined) = (ValueId::from_index(index), &model.values[index]);
            let needs_entry = match defined.source {
                Source::Node(_) => true,
                Source::Input => is_function,
                _ => false,
            };
            if needs_entry
                && !has_entry
                && !self.annotations.keeps(value)
                && model.duplicates.binary_search(&value).is_err()
                && let Some(ty) = self.annotations.value_type(value)
            {
                put_entry(out, tag, defined.name.of(&model.bytes), ty);
            }
        }
    }
}
