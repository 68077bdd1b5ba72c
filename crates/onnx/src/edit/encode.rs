//! From a draft to bytes or to a model.

use hashbrown::{HashMap, HashSet};
use prost::Message;

use super::*;
use crate::{
    Model, Pieces,
    model::detached::detach,
    proto::OperatorSetIdProto,
    wire::{fields_of, last_field, payloads, put_varint, rewrite, tag, with_field},
};

impl Draft {
    /// The model in binary form, sharing its weights. Without an edit, these are the bytes that it came from.
    ///
    /// Fails on a cycle, or on a use of a value that has lost its definition.
    pub fn encode(&mut self) -> Result<Pieces> {
        if !self.edited && !self.from_skeleton {
            return Ok(self.encoded.clone().into());
        }
        self.settle()?;
        Ok(Encoder { draft: self, weights: None }.model())
    }

    /// The draft as a model, to analyse or to [save](Model::save). Its handles are not those of the draft.
    ///
    /// Dense weights are shared and not copied, so the time does not depend on them, and they may exceed 2 GiB.
    pub fn to_model(&mut self) -> Result<Model> {
        self.settle()?;
        let mut encoder = Encoder { draft: self, weights: (!self.has_bad_tensor).then(Vec::new) };
        let skeleton = encoder.model();
        Ok(Model::from_skeleton(&skeleton, encoder.weights.unwrap_or_default(), self.home.clone())?)
    }

    /// Puts right what edits may leave wrong until the end.
    fn settle(&mut self) -> Result<()> {
        if !self.edited {
            return Ok(());
        }
        let mut values = (0..self.values.len() as u32).map(DraftValue);
        if let Some(value) =
            values.find(|&v| !self.values[v].is_defined() && !self.values[v].removed && self.is_used(v))
        {
            return Err(EditError::Undefined(text(&self.values[value].name).into()));
        }
        for graph in self.graphs() {
            self.sort(graph)?;
            if std::mem::take(&mut self.graphs[graph].gained_names) {
                self.separate_node_names(graph);
            }
        }
        self.end_shadowing();
        Ok(())
    }

    /// onnxruntime refuses two nodes of one name in a graph.
    fn separate_node_names(&mut self, graph: DraftGraph) {
        let (mut taken, mut suffixes, mut repeats) = (HashSet::new(), HashMap::new(), Vec::new());
        let mut oldest_first: Vec<_> = self.live_nodes(graph).collect();
        oldest_first.sort();
        for node in oldest_first {
            let name = payloads(&self.nodes[node].encoded, tag::node::NAME).last();
            repeats
                .extend(name.filter(|name| !name.is_empty() && !taken.insert(name.clone())).map(|name| (node, name)));
        }
        for (node, name) in repeats {
            self.set_node_field(node, tag::node::NAME, &[names::take_free(name, &mut taken, &mut suffixes)]);
        }
    }
}

struct Encoder<'a> {
    draft: &'a Draft,
    /// Where large tensors go, if they are to be detached.
    weights: Option<Vec<Bytes>>,
}

impl Encoder<'_> {
    fn model(&mut self) -> Pieces {
        use tag::model::*;
        let draft = self.draft;
        rewrite(&draft.encoded, &[IR_VERSION, GRAPH, OPSET, FUNCTION], |tag, out| match tag {
            IR_VERSION if draft.ir_version == 0 => {}
            IR_VERSION => [tag.into(), draft.ir_version as u64].into_iter().for_each(|n| put_varint(out.tail(), n)),
            GRAPH => out.push_message(tag, self.graph(DraftGraph::MAIN)),
            OPSET => put_opsets(out, tag, &draft.opsets, &draft.encoded),
            _ => draft.functions().for_each(|(_, body)| out.push_message(tag, self.function(body))),
        })
    }

    fn graph(&mut self, graph: DraftGraph) -> Pieces {
        use tag::graph::*;
        let (draft, data) = (self.draft, &self.draft.graphs[graph]);
        let initializers = draft.listed(graph, &data.initializers, |value| value.tensor.is_some());
        let tags = [NODE, INITIALIZER, INPUT, OUTPUT, VALUE_INFO, QUANTIZATION, SPARSE_INITIALIZER];
        rewrite(&data.encoded, &tags, |tag, out| match tag {
            NODE => draft.live_nodes(graph).for_each(|node| self.put_node(out, tag, &draft.nodes[node])),
            INPUT => self.put_entries(out, tag, graph, &data.inputs, |value| value.input.as_deref()),
            VALUE_INFO => self.put_entries(out, tag, graph, &data.described, |value| value.info.as_deref()),
            QUANTIZATION => self.put_entries(out, tag, graph, &data.quantized, |value| value.quantization.as_deref()),
            OUTPUT => {
                for (port, entry) in &data.outputs {
                    put_named(out, tag, entry, &draft.values[draft.ports[*port].value].name);
                }
            }
            _ => {
                for value in initializers.iter().map(|&value| &draft.values[value]) {
                    if let Some(tensor) = value.tensor.as_ref().filter(|it| it.sparse == (tag == SPARSE_INITIALIZER)) {
                        out.push_message(tag, self.initializer(tensor, &value.name));
                    }
                }
            }
        })
    }

    fn function(&mut self, body: DraftGraph) -> Pieces {
        use tag::function::*;
        let (draft, data) = (self.draft, &self.draft.graphs[body]);
        let put_names = |out: &mut Pieces, tag, values: Result<Vec<DraftValue>>| {
            values.into_iter().flatten().for_each(|value| out.push_field(tag, &draft.values[value].name));
        };
        rewrite(&data.encoded, &[INPUT, OUTPUT, NODE, OPSET, VALUE_INFO], |tag, out| match tag {
            INPUT => put_names(out, tag, draft.inputs(body)),
            OUTPUT => put_names(out, tag, draft.outputs(body)),
            NODE => draft.live_nodes(body).for_each(|node| self.put_node(out, tag, &draft.nodes[node])),
            OPSET => put_opsets(out, tag, draft.opsets_of(body), &data.encoded),
            _ => self.put_entries(out, tag, body, &data.described, |value| value.info.as_deref()),
        })
    }

    fn put_entries(
        &self,
        out: &mut Pieces,
        tag: u32,
        graph: DraftGraph,
        list: &[DraftValue],
        entry: fn(&ValueData) -> Option<&Bytes>,
    ) {
        let (draft, data) = (self.draft, &self.draft.graphs[graph]);
        // A stray must not come to describe a new value of its name.
        let is_named = |stray: &Stray| {
            data.scope.contains_key(last_field(&stray.encoded, tag::value_info::NAME).unwrap_or_default())
        };
        let is_kept = |stray: &&Stray| stray.tag == tag && (tag == tag::graph::QUANTIZATION || !is_named(stray));
        let mut strays = data.strays.iter().filter(is_kept).peekable();
        for (position, value) in draft.listed(graph, list, ValueData::is_defined).into_iter().enumerate() {
            while let Some(stray) = strays.next_if(|stray| stray.after <= position) {
                out.push_field(tag, &stray.encoded);
            }
            let value = &draft.values[value];
            entry(value).into_iter().for_each(|entry| put_named(out, tag, entry, &value.name));
        }
        strays.for_each(|stray| out.push_field(tag, &stray.encoded));
    }

    fn put_node(&mut self, out: &mut Pieces, tag: u32, node: &NodeData) {
        use tag::node::*;
        let draft = self.draft;
        let skipped = Bytes::new();
        let name = |value: Option<DraftValue>| value.map_or(&skipped, |value| &draft.values[value].name);
        let inputs = || node.inputs.iter().map(|wire| name(wire.map(|wire| draft.wires.value(wire))));
        let outputs = || node.outputs.iter().map(|&value| name(value));
        let stored = fields_of(&node.encoded).filter(|field| matches!(field.tag, INPUT | OUTPUT));
        let current = inputs().map(|name| (INPUT, &name[..])).chain(outputs().map(|name| (OUTPUT, &name[..])));
        if !node.edited
            && node.attributes.iter().all(|attribute| matches!(attribute.held, Held::Nothing))
            && stored.map(|field| (field.tag, field.payload.of(&node.encoded))).eq(current)
        {
            return out.push_field(tag, &node.encoded);
        }
        let encoded = rewrite(&node.encoded, &[INPUT, OUTPUT, ATTRIBUTE], |tag, out| match tag {
            INPUT => inputs().for_each(|name| out.push_field(tag, name)),
            OUTPUT => outputs().for_each(|name| out.push_field(tag, name)),
            _ => node.attributes.iter().for_each(|attribute| self.put_attribute(out, attribute)),
        });
        out.push_message(tag, encoded);
    }

    fn put_attribute(&mut self, out: &mut Pieces, AttributeData { encoded, held }: &AttributeData) {
        use tag::attribute::*;
        let encoded = match held {
            Held::Nothing | Held::Captures(_) => return out.push_field(tag::node::ATTRIBUTE, encoded),
            &Held::Graph(graph) => rewrite(encoded, &[GRAPH], |tag, out| out.push_message(tag, self.graph(graph))),
            Held::Weight(weight) => {
                rewrite(encoded, &[TENSOR], |tag, out| out.push_field(tag, &self.stub_or_whole(weight)))
            }
        };
        out.push_message(tag::node::ATTRIBUTE, encoded);
    }

    fn initializer(&mut self, tensor: &TensorData, name: &Bytes) -> Pieces {
        if !tensor.sparse {
            return with_field(&self.stub_or_whole(&tensor.encoded), tag::tensor::NAME, name);
        }
        let values = payloads(&tensor.encoded, tag::sparse_tensor::VALUES).last().unwrap_or_default();
        rewrite(&tensor.encoded, &[tag::sparse_tensor::VALUES], |tag, out| {
            out.push_message(tag, with_field(&values, tag::tensor::NAME, name));
        })
    }

    fn stub_or_whole(&mut self, tensor: &Bytes) -> Bytes {
        self.weights.as_mut().and_then(|weights| detach(tensor, weights)).unwrap_or_else(|| tensor.clone())
    }
}

/// Appends a `ValueInfoProto` or a `TensorAnnotation`, which both start with a name.
fn put_named(out: &mut Pieces, tag: u32, entry: &Bytes, name: &Bytes) {
    if last_field(entry, tag::value_info::NAME) == Some(name) {
        out.push_field(tag, entry);
    } else {
        out.push_message(tag, with_field(entry, tag::value_info::NAME, name));
    }
}

fn put_opsets(out: &mut Pieces, tag: u32, opsets: &Opsets, owner: &Bytes) {
    if !opsets.edited {
        return payloads(owner, tag).for_each(|opset| out.push_field(tag, &opset));
    }
    for Opset { domain, version } in &opsets.list {
        let proto = OperatorSetIdProto { domain: Some(domain.clone()), version: Some(*version) };
        out.push_field(tag, &proto.encode_to_vec().into());
    }
}
