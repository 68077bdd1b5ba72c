//! Making a draft from a model or from nothing.

use std::sync::Arc;

use super::*;
use crate::{
    Attribute, FaultKind, GraphId, Model, NodeId, Owner, Source, ValueId,
    model::detached::SMALLEST_DETACHED,
    wire::{Fields, Pieces, last_field, payloads, tag},
};

impl Draft {
    /// A model with an empty main graph.
    pub fn new(ir_version: i64, opsets: &[Opset]) -> Self {
        let opsets = Opsets { list: opsets.to_vec(), edited: true };
        Self { ir_version, opsets, graphs: vec![GraphData::named("main")], edited: true, ..Self::empty() }
    }

    /// A draft of the model. A graph that is the default of a function's attribute is kept, but cannot be edited.
    pub fn from_model(model: &Model) -> Self {
        let mut draft = Self {
            encoded: model.bytes.clone(),
            home: model.home.clone(),
            ir_version: model.ir_version,
            opsets: Opsets { list: model.opsets.clone(), edited: false },
            called: model.operators.iter().filter(|operator| !operator.domain.is_empty()).cloned().collect(),
            from_skeleton: !model.detached.weights.is_empty(),
            has_bad_tensor: model.faults.iter().any(|fault| fault.kind == FaultKind::BadTensor),
            ..Self::empty()
        };
        let operators: Vec<_> = model.operators.iter().cloned().map(Arc::new).collect();
        let graphs = || (0..model.graph_count()).map(GraphId::from_index);
        // With room for edits, which is free until it is used.
        draft.values.reserve(2 * model.value_count());
        draft.nodes.reserve(2 * model.node_count());
        graphs().for_each(|graph| draft.load_values(model, graph));
        for graph in graphs() {
            draft.load_interface(model, graph);
            let first = model.graphs[graph.index()].first_node as usize;
            for index in first..first + model.graph(graph).nodes.len() {
                draft.load_node(model, graph, NodeId::from_index(index), &operators);
            }
        }
        for function in &model.functions {
            let (domain, name, overload) = (function.domain.clone(), function.name.clone(), function.overload.clone());
            draft.functions.add(Operator { domain, name, overload }, function.body.into());
        }
        draft.pin_opaque_names();
        for graph in graphs().filter(|&graph| matches!(model.graph(graph).owner, Owner::FunctionDefault(_))) {
            draft.make_opaque(graph.into());
        }
        draft.edited = false;
        draft
    }

    fn empty() -> Self {
        let (encoded, home, ir_version, opsets, called, opaque_calls) = Default::default();
        let (graphs, nodes, values, ports, wires, functions, fresh) = Default::default();
        let [edited, from_skeleton, has_bad_tensor] = [false; 3];
        Self {
            encoded,
            home,
            ir_version,
            opsets,
            graphs,
            nodes,
            values,
            ports,
            wires,
            functions,
            fresh,
            opaque_calls,
            called,
            edited,
            from_skeleton,
            has_bad_tensor,
        }
    }

    fn load_values(&mut self, model: &Model, id: GraphId) {
        let record = &model.graphs[id.index()];
        let mut data = GraphData { encoded: model.bytes.slice(record.encoded.range()), ..GraphData::default() };
        match record.graph.owner {
            Owner::Attribute(node, _) => {
                (data.parent, data.host) = (Some(model.node_graph(node).into()), Some(node.into()))
            }
            Owner::Function(function) => {
                data.function = Some(Opsets { list: model.functions[function.index()].opsets.clone(), edited: false });
            }
            Owner::Model | Owner::FunctionDefault(_) => {}
        }
        data.scope.reserve(record.values.len());
        let graph = self.push_graph(data);
        for stored in record.values.of(&model.values) {
            let value = self.push_value(graph, model.bytes.slice(stored.name.range()));
            match stored.source {
                Source::Node(node) => self.values[value].producer = Some(node.into()),
                Source::Initializer(id) | Source::DefaultedInput(id) => {
                    let (tensor, encoded) = (model.tensor(id), model.tensor_bytes(id));
                    let (sparse, elem, dims) = (tensor.sparse, tensor.elem, tensor.dims.to_vec());
                    self.values[value].tensor = Some(Box::new(TensorData { encoded, sparse, elem, dims }));
                }
                Source::Input | Source::Undefined => {}
            }
        }
    }

    fn load_interface(&mut self, model: &Model, id: GraphId) {
        let (record, graph) = (&model.graphs[id.index()], DraftGraph::from(id));
        let handles = |values: &[ValueId]| values.iter().map(|&value| value.into()).collect();
        self.graphs[graph].inputs = handles(&record.graph.inputs);
        self.graphs[graph].initializers = handles(&record.graph.initializers);
        let is_function = self.graphs[graph].function.is_some();
        let (mut inputs, mut outputs) = (record.graph.inputs.iter(), record.graph.outputs.iter());
        let mut described = record.described.iter();
        for field in Fields::new(&model.bytes, record.encoded).flatten() {
            let entry = || model.bytes.slice(field.payload.range());
            let declaration = || if is_function { Bytes::new() } else { entry() };
            match (is_function, field.tag) {
                (false, tag::graph::INPUT) | (true, tag::function::INPUT) => {
                    if let Some(&value) = inputs.next() {
                        self.values[value.index()].input = Some(declaration().into());
                    }
                }
                (false, tag::graph::OUTPUT) | (true, tag::function::OUTPUT) => {
                    if let Some(&value) = outputs.next() {
                        self.push_output(graph, value.into(), declaration());
                    }
                }
                (false, tag::graph::VALUE_INFO) | (true, tag::function::VALUE_INFO) => match described.next() {
                    Some(&Some(value)) => {
                        self.values[value.index()].info = Some(entry().into());
                        self.graphs[graph].described.push(value.into());
                    }
                    _ => self.graphs[graph].push_stray(field.tag, entry()),
                },
                (false, tag::graph::QUANTIZATION) => self.load_quantization(graph, entry()),
                _ => {}
            }
        }
    }

    fn load_quantization(&mut self, graph: DraftGraph, entry: Bytes) {
        for parameter in payloads(&entry, tag::quantization::PARAMETER) {
            self.pin(graph, last_field(&parameter, tag::entry::VALUE).unwrap_or_default());
        }
        match last_field(&entry, tag::value_info::NAME).and_then(|name| self.graphs[graph].scope.get(name)) {
            Some(&value) if self.values[value].quantization.is_none() => {
                self.values[value].quantization = Some(entry.into());
                self.graphs[graph].quantized.push(value);
            }
            _ => self.graphs[graph].push_stray(tag::graph::QUANTIZATION, entry),
        }
    }

    fn load_node(&mut self, model: &Model, graph: GraphId, id: NodeId, operators: &[Arc<Operator>]) {
        let encoded = model.bytes.slice(model.nodes[id.index()].encoded.range());
        let mut attributes = Vec::with_capacity(model.node_attributes(id).len());
        for (attribute, encoded) in model.node_attributes(id).zip(payloads(&encoded, tag::node::ATTRIBUTE)) {
            let held = match model.attribute(attribute) {
                Attribute::Graph(graph) => Held::Graph(graph.into()),
                Attribute::Tensor(tensor) if model.tensor(tensor).encoded.len() >= SMALLEST_DETACHED => {
                    Held::Weight(model.tensor_bytes(tensor))
                }
                Attribute::Other => self.pin_captures(graph.into(), &encoded),
                _ => Held::Nothing,
            };
            attributes.push(AttributeData { encoded, held });
        }
        let inputs = model.node_inputs(id).iter().map(|input| input.map(|value| self.attach(value.into()))).collect();
        let listed = &mut self.graphs[graph.index()].nodes;
        self.nodes.push(NodeData {
            graph: graph.into(),
            position: listed.len(),
            encoded,
            operator: operators[model.node_operator(id).index()].clone(),
            inputs,
            outputs: model.node_outputs(id).iter().map(|output| output.map(Into::into)).collect(),
            attributes,
            edited: false,
            removed: false,
        });
        listed.push(id.into());
    }
}

impl GraphData {
    fn push_stray(&mut self, tag: u32, encoded: Bytes) {
        let after = if tag == tag::graph::QUANTIZATION { self.quantized.len() } else { self.described.len() };
        self.strays.push(Stray { tag, encoded, after });
    }

    pub(super) fn named(name: &str) -> Self {
        let mut encoded = Pieces::default();
        encoded.push_field(tag::graph::NAME, &owned(name));
        Self { encoded: encoded.to_vec().into(), ..Self::default() }
    }
}
