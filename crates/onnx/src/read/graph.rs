//! Reading a graph or a function body.
//!
//! A graph is read whole before its subgraphs. So they see all its names, and its nodes and values are contiguous.

use super::{
    MAX_GRAPH_DEPTH, ReadError,
    node::Deferred,
    reader::{Reader, Result, set_once},
    scope::Scope,
};
use crate::{
    model::{records::*, *},
    type_outline::TypeOutline,
    wire::{Field, Span, tag},
};

/// The bytes that [`warm_cache`] loads at once.
const READ_AHEAD: usize = 8192;

/// A name with its encoded type, which is empty if there is none.
#[derive(Clone, Copy)]
struct Declaration {
    name: Span,
    ty: Span,
}

/// The fields of a graph by kind, since the file may have them in any order.
#[derive(Default)]
struct Outline {
    node_tag: u32,
    node_count: usize,
    /// From the first node's field to the last.
    nodes: Span,
    inputs: Vec<Declaration>,
    outputs: Vec<Declaration>,
    value_info: Vec<Declaration>,
    /// Each with whether it is sparse.
    initializers: Vec<(Span, bool)>,
}

impl Reader<'_> {
    pub fn read_graph(&mut self, encoded: Span, owner: Owner) -> Result<GraphId> {
        match self.outer.len() {
            0 => self.undefined = Default::default(),
            1..=MAX_GRAPH_DEPTH => {}
            _ => return Err(ReadError::TooDeep),
        }
        let id = GraphId::from_index(self.model.graphs.len());
        let (first_node, first_value) = (self.model.nodes.len(), self.model.values.len());
        let first_edge = self.model.edges.len();
        let outline = self.outline(encoded, matches!(owner, Owner::Function(_)))?;
        let mut scope = self.reserve(&outline);

        let inputs = outline.inputs.iter().map(|input| self.define(&mut scope, input.name, Source::Input));
        let inputs = inputs.collect::<Result<_>>()?;
        let initializers = outline.initializers.iter();
        let initializers = initializers.map(|&(tensor, sparse)| self.read_initializer(&mut scope, tensor, sparse));
        let initializers = initializers.filter_map(Result::transpose).collect::<Result<_>>()?;
        let (mut deferred, mut only_nodes) = (Deferred::default(), outline.nodes);
        for field in self.fields(outline.nodes) {
            let field = field?;
            if field.tag == outline.node_tag {
                self.read_node(&mut scope, field.payload, &mut deferred)?;
            } else {
                only_nodes = Span::default();
            }
        }
        // A reader may stand before the repeat that serves it.
        let mut in_order = !self.settle_repeats(&mut scope, first_edge);
        for (node, edge, name) in deferred.inputs {
            let value = self.resolve(&scope, name, Some(node))?;
            in_order &= value.index() < first_value || self.model.value_source(value) == Source::Undefined;
            self.model.edges[edge as usize] = Some(value);
        }
        let outputs = outline.outputs.iter().map(|output| self.resolve(&scope, output.name, None));
        let outputs = outputs.collect::<Result<_>>()?;

        let nodes = (first_node..self.model.nodes.len()).map(NodeId::from_index).collect();
        let record = GraphRecord {
            graph: Graph { inputs, outputs, initializers, nodes, owner },
            encoded,
            only_nodes,
            first_node: first_node as u32,
            values: Span::new(first_value, self.model.values.len()),
            output_types: outline.outputs.iter().map(|output| output.ty).collect(),
            described: outline.value_info.iter().map(|entry| self.find(&scope, entry.name)).collect(),
            children: Vec::new(),
        };
        self.declare_types(&outline, &record);
        self.check_outer_names(&record);
        self.model.graphs.push(record);

        for (node, attribute, subgraph) in deferred.subgraphs {
            scope.host = Some(node);
            self.outer.push(scope);
            self.read_subgraph(id, attribute, subgraph, Owner::Attribute(node, attribute))?;
            scope = self.outer.pop().expect("each graph pops what it pushed");
        }
        self.order_nodes(id, in_order, &scope.captures);
        Ok(id)
    }

    pub fn read_subgraph(
        &mut self,
        parent: GraphId,
        attribute: AttributeId,
        encoded: Span,
        owner: Owner,
    ) -> Result<()> {
        let graph = self.read_graph(encoded, owner)?;
        self.model.attributes[attribute.index()].value = AttributeValue::Graph(graph);
        self.model.graphs[parent.index()].children.push(graph);
        Ok(())
    }

    fn outline(&self, encoded: Span, is_function: bool) -> Result<Outline> {
        let node_tag = if is_function { tag::function::NODE } else { tag::graph::NODE };
        let mut outline = Outline { node_tag, ..Outline::default() };
        let mut warm_until = encoded.start as usize + READ_AHEAD;
        for field in self.fields(encoded) {
            let Field { tag, start, payload, .. } = field?;
            if tag == node_tag {
                let start = if outline.node_count == 0 { start } else { outline.nodes.start };
                outline.nodes = Span { start, end: payload.end };
                outline.node_count += 1;
                if payload.end as usize >= warm_until {
                    warm_until = warm_cache(self.bytes, payload.end as usize);
                }
                continue;
            }
            let untyped = Declaration { name: payload, ty: Span::default() };
            match (is_function, tag) {
                (false, tag::graph::INITIALIZER) => outline.initializers.push((payload, false)),
                (false, tag::graph::SPARSE_INITIALIZER) => outline.initializers.push((payload, true)),
                (false, tag::graph::INPUT) => outline.inputs.push(self.declaration(payload)?),
                (false, tag::graph::OUTPUT) => outline.outputs.push(self.declaration(payload)?),
                (true, tag::function::INPUT) => outline.inputs.push(untyped),
                (true, tag::function::OUTPUT) => outline.outputs.push(untyped),
                (false, tag::graph::VALUE_INFO) | (true, tag::function::VALUE_INFO) => {
                    outline.value_info.push(self.declaration(payload)?);
                }
                _ => {}
            }
        }
        Ok(outline)
    }

    fn declaration(&self, encoded: Span) -> Result<Declaration> {
        let (mut name, mut ty) = (Span::default(), None);
        for field in self.fields(encoded) {
            let field = field?;
            match field.tag {
                tag::value_info::NAME => name = field.payload,
                tag::value_info::TYPE => set_once(&mut ty, &field)?,
                _ => {}
            }
        }
        Ok(Declaration { name, ty: ty.unwrap_or_default() })
    }

    /// Makes room for a usual graph of that size. Growing would touch each page twice, and unused room is free.
    fn reserve(&mut self, outline: &Outline) -> Scope {
        let nodes = outline.node_count;
        let values = nodes + nodes / 16 + outline.inputs.len() + outline.initializers.len();
        self.model.nodes.reserve(nodes);
        self.model.edges.reserve(4 * nodes);
        self.model.values.reserve(values);
        self.model.attributes.reserve(nodes);
        self.model.tensors.reserve(nodes / 2 + outline.initializers.len());
        self.model.ints.reserve(nodes);
        self.model.declared.reserve(outline.value_info.len() + outline.inputs.len());
        Scope::with_capacity(values)
    }

    /// Gives the initializer's value, unless an earlier one has given it.
    fn read_initializer(&mut self, scope: &mut Scope, encoded: Span, sparse: bool) -> Result<Option<ValueId>> {
        let (tensor, name) = self.read_tensor(encoded, sparse, None)?;
        let Some(value) = self.find(scope, name) else {
            return self.define(scope, name, Source::Initializer(tensor)).map(Some);
        };
        let ty = |tensor| Some(self.model.tensor(tensor)).map(|stored| (stored.elem, stored.dims, stored.sparse));
        let earlier = self.model.value_source(value);
        self.model.values[value.index()].source = match earlier {
            Source::Input | Source::DefaultedInput(_) => Source::DefaultedInput(tensor),
            // onnxruntime takes the type from the first, and the elements from the last.
            Source::Initializer(first) if ty(first) == ty(tensor) => Source::Initializer(tensor),
            _ => return self.define(scope, name, Source::Initializer(tensor)).map(Some),
        };
        if earlier == Source::Input {
            return Ok(Some(value));
        }
        let message =
            format!("the initializer `{}` is stored twice, and the last counts", self.model.value_name(value));
        // onnxruntime lets only the main graph do that.
        let kind = if self.outer.is_empty() { FaultKind::RepeatedInitializer } else { FaultKind::Unloadable };
        self.fault(kind, None, message);
        Ok(None)
    }

    /// Enters the declarations from the weakest to the strongest.
    fn declare_types(&mut self, outline: &Outline, record: &GraphRecord) {
        let declared = &mut self.model.declared;
        for (entry, &value) in outline.value_info.iter().zip(&record.described) {
            declared.extend(value.filter(|_| !entry.ty.is_empty()).map(|value| (value, entry.ty)));
        }
        let has_shape = |ty| TypeOutline::new(self.bytes, ty).shape.is_some();
        // Whether the type has a shape is kept, as an output may be listed any number of times.
        let mut shaped = rustc_hash::FxHashMap::default();
        for (entry, &value) in outline.outputs.iter().zip(&record.graph.outputs) {
            if !entry.ty.is_empty() && record.values.range().contains(&value.index()) {
                let shaped =
                    shaped.entry(value).or_insert_with(|| declared.get(&value).copied().is_some_and(has_shape));
                let has_shape = has_shape(entry.ty);
                if has_shape || !*shaped {
                    declared.insert(value, entry.ty);
                    *shaped = has_shape;
                }
            }
        }
        let inputs = outline.inputs.iter().zip(&record.graph.inputs);
        declared.extend(inputs.filter(|(entry, _)| !entry.ty.is_empty()).map(|(entry, &value)| (value, entry.ty)));
    }
}

/// Loads the bytes from `start` into the processor's cache, and returns where it stopped.
///
/// Hopping from node to node waits for memory at each hop, while these loads overlap.
fn warm_cache(bytes: &[u8], start: usize) -> usize {
    const CACHE_LINE: usize = 64;
    let end = bytes.len().min(start + READ_AHEAD);
    std::hint::black_box(bytes[start..end].iter().step_by(CACHE_LINE).fold(0, |all, byte| all ^ byte));
    end
}
