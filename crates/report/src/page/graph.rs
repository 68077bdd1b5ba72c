//! The values, nodes and explanations of the page. A value's or a node's position is its handle in the model.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde::Serialize;
use shapecheck_analysis::{self as analysis, Findings, Origin, Value};
use shapecheck_onnx::{Attribute, AttributeId, Model, NodeId, ValueId};
use shapecheck_types::Shape;
use shapecheck_types::internal::checkpoint;

use super::formulas::Formula;
use super::modules::Module;
use super::shapes::{Piece, TypePlace, list};
use super::{Shared, Site, TextPlace};
use crate::document::each;

/// A longer list or string in an attribute is only counted, since it may be weights.
const MAX_LISTED: usize = 16;
const MAX_STRING_BYTES: usize = 200;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Graph {
    /// Positions in `values`.
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    /// All the values of the model, in the order in which it defines them.
    listing: Vec<usize>,
    /// The nodes of the main graph, in their order.
    main_nodes: Vec<usize>,
    pub values: Vec<ValueRow>,
    pub nodes: Vec<NodeRow>,
    /// The elements of small tensors.
    contents: Vec<Vec<Piece>>,
    origins: Vec<OriginRow>,
    gaps: Vec<Gap>,
}

/// A name, a scope, a role, a precision, a type and its bytes. Then positions in `contents`, `origins` (for each axis)
/// and `gaps`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct ValueRow(
    String,
    TextPlace,
    TextPlace,
    TextPlace,
    pub TypePlace,
    Formula,
    Option<usize>,
    Vec<usize>,
    Vec<usize>,
);

/// A name, a scope, an operator, its attributes, and a module. Then the positions in `values` of
/// the operands and of the results.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct NodeRow(String, TextPlace, pub TextPlace, pub Vec<TextPlace>, pub Module, Vec<usize>, Vec<usize>);

/// A size, the position of the value in which it first appears, its axis there, and the origins that it is made from.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct OriginRow(Formula, usize, Option<usize>, Vec<usize>);

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Gap {
    cause: &'static str,
    reason: String,
    advice: &'static str,
    affected: usize,
    input: Option<String>,
    node: Site,
}

impl From<&analysis::Gap> for Gap {
    fn from(analysis::Gap { cause, node, input, affected, .. }: &analysis::Gap) -> Self {
        let (reason, advice) = (cause.to_string(), cause.advice());
        Self { cause: cause.name(), reason, advice, affected: *affected, input: input.clone(), node: Site::of(node) }
    }
}

/// `None` for a subgraph, which is drawn, and for a tensor, which may be weights.
fn attribute_line(model: &Model, attribute: AttributeId) -> Option<String> {
    let value = match model.attribute(attribute) {
        Attribute::Int(number) => number.to_string(),
        Attribute::Float(number) => format!("{number:?}"),
        Attribute::Ints(numbers) if numbers.len() <= MAX_LISTED => format!("{numbers:?}"),
        Attribute::Floats(numbers) if numbers.len() <= MAX_LISTED => format!("{numbers:?}"),
        Attribute::Ints(numbers) => format!("{} integers", numbers.len()),
        Attribute::Floats(numbers) => format!("{} floats", numbers.len()),
        Attribute::String(text) if text.len() <= MAX_STRING_BYTES => String::from_utf8_lossy(text).into(),
        Attribute::String(text) => format!("{} bytes", text.len()),
        Attribute::Reference(name) => format!("@{name}"),
        _ => return None,
    };
    Some(format!("{} = {value}", model.attribute_name(attribute)))
}

fn places(values: impl IntoIterator<Item = ValueId>) -> Vec<usize> {
    values.into_iter().map(ValueId::index).collect()
}

struct Tables<'a, 's> {
    model: &'a Model,
    shared: &'s mut Shared,
    /// By graph.
    scopes: Vec<TextPlace>,
    bytes: FxHashMap<TypePlace, Formula>,
    contents: IndexSet<Shape>,
}

impl Tables<'_, '_> {
    fn node(&mut self, node: NodeId) -> NodeRow {
        let (model, operator) = (self.model, self.model.operator_of(node));
        let attributes = model.node_attributes(node).filter(|_| model.standard_name(node) != "Constant");
        let attributes = attributes.filter_map(|it| Some(self.shared.text(&attribute_line(model, it)?))).collect();
        let [operands, results] =
            [model.node_inputs(node), model.node_outputs(node)].map(|values| places(values.iter().flatten().copied()));
        let (scope, module) =
            (self.scopes[model.node_graph(node).index()], self.shared.modules.place(model.module(node)));
        NodeRow(
            model.node_label(node),
            scope,
            self.shared.text(&operator.full_name()),
            attributes,
            module,
            operands,
            results,
        )
    }

    fn value(&mut self, value: Value, [origins, gaps]: [Vec<usize>; 2]) -> ValueRow {
        checkpoint();
        let ty = self.shared.ty(value.ty());
        let bytes = *self.bytes.entry(ty).or_insert_with(|| self.shared.formulas.size(&value.byte_size()));
        let content = value.elements().map(|elements| self.contents.insert_full(elements.into_iter().collect()).0);
        let scope = self.scopes[self.model.value_graph(Findings::id_of(value)).index()];
        let [role, precision] = [value.role().name(), value.precision().name()].map(|text| self.shared.text(text));
        ValueRow(value.name().into(), scope, role, precision, ty, bytes, content, origins, gaps)
    }

    fn origin(&mut self, Origin { size, value, axis, from, .. }: &Origin) -> OriginRow {
        OriginRow(self.shared.formulas.size(size), Findings::id_of(*value).index(), *axis, from.clone())
    }
}

impl Graph {
    pub fn new(findings: &Findings, shared: &mut Shared) -> Self {
        let (model, provenance) = (&**findings.facts().model(), findings.provenance());
        let scopes = model.graphs().map(|graph| shared.text(&model.graph_path(graph).join(" > "))).collect();
        let mut tables = Tables { model, shared, scopes, bytes: FxHashMap::default(), contents: IndexSet::new() };
        let listing = places(findings.values().map(Findings::id_of));
        let mut explanations = vec![<[Vec<usize>; 2]>::default(); model.value_count()];
        for ((&value, origins), gaps) in listing.iter().zip(provenance.value_origins).zip(provenance.value_gaps) {
            explanations[value] = [origins, gaps];
        }
        let [inputs, outputs] =
            [findings.inputs(), findings.outputs()].map(|values| places(values.into_iter().map(Findings::id_of)));
        Self {
            inputs,
            outputs,
            listing,
            main_nodes: model.graph(model.main_graph()).nodes.iter().map(|node| node.index()).collect(),
            values: model.values().zip(explanations).map(|(id, it)| tables.value(findings.value_at(id), it)).collect(),
            nodes: model.nodes().map(|node| tables.node(node)).collect(),
            origins: provenance.origins.iter().map(|origin| tables.origin(origin)).collect(),
            contents: tables.contents.iter().map(|sizes| list("", sizes, &mut tables.shared.formulas)).collect(),
            gaps: each(&provenance.gaps),
        }
    }
}
