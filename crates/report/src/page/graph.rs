//! The values, nodes and explanations of the page.

use indexmap::IndexSet;
use serde::Serialize;
use shapecheck_analysis::{self as analysis, Findings, Origin, Value};
use shapecheck_types::{self as types, Shape, Type};

use super::formulas::{Formula, Formulas};
use super::{Shared, TextPlace};
use crate::document::{Located, each};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Graph {
    /// Positions in `values`.
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    values: Vec<ValueRow>,
    nodes: Vec<NodeRow>,
    types: Vec<TypeRow>,
    /// The elements of small tensors.
    contents: Vec<Vec<Piece>>,
    origins: Vec<OriginRow>,
    gaps: Vec<Gap>,
}

/// A name, a scope, a role and a precision. Then positions in `types`, `contents`, `origins` (for each axis) and `gaps`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ValueRow(String, TextPlace, TextPlace, TextPlace, usize, Option<usize>, Vec<usize>, Vec<usize>);

/// A name, an operator, a module, and the positions in `values` of the operands and of the results.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct NodeRow(TextPlace, TextPlace, TextPlace, Vec<usize>, Vec<usize>);

/// A type as it prints, and the bytes of a value that has it.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct TypeRow(Vec<Piece>, Formula);

/// A size, the position of the value in which it first appears, its axis there, and the origins that it is made from.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct OriginRow(Formula, usize, Option<usize>, Vec<usize>);

/// A part of a type or of a list as it prints.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(untagged)]
enum Piece {
    Literal(String),
    Size(Formula),
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Gap {
    reason: String,
    advice: &'static str,
    affected: usize,
    input: Option<String>,
    #[serde(flatten)]
    located: Located,
}

impl From<&analysis::Gap> for Gap {
    fn from(analysis::Gap { cause, node, input, affected, .. }: &analysis::Gap) -> Self {
        let (reason, advice) = (cause.to_string(), cause.advice());
        Self { reason, advice, affected: *affected, input: input.clone(), located: Located::at(node) }
    }
}

fn literal(text: &str) -> Piece {
    Piece::Literal(text.into())
}

fn spell(ty: &Type, formulas: &mut Formulas) -> Vec<Piece> {
    let mut within = |before: &str, inner| [vec![literal(before)], spell(inner, formulas)].concat();
    let mut pieces = match ty {
        Type::Sequence(sequence) if sequence.length.is_unknown() => within("seq(", &sequence.element),
        Type::Sequence(sequence) => {
            let element = within("seq(", &sequence.element);
            [element, vec![literal(", "), Piece::Size(formulas.size(&sequence.length))]].concat()
        }
        Type::Optional(optional) => within("optional(", &optional.element),
        Type::Map(map) => within(&format!("map({}, ", map.key.map_or("?", |key| key.name())), &map.value),
        Type::SparseTensor(tensor) => within("sparse(", &Type::Tensor(tensor.clone())),
        _ => {
            let elem = ty.elem().map_or("?", |elem| elem.name());
            return ty.shape().map_or_else(|| vec![literal(&ty.to_string())], |shape| list(elem, shape, formulas));
        }
    };
    pieces.push(literal(")"));
    pieces
}

fn list(before: &str, sizes: &[types::Formula], formulas: &mut Formulas) -> Vec<Piece> {
    let sizes = sizes.iter().flat_map(|size| [literal(", "), Piece::Size(formulas.size(size))]).skip(1);
    [literal(&format!("{before}["))].into_iter().chain(sizes).chain([literal("]")]).collect()
}

struct Tables<'a, 's> {
    shared: &'s mut Shared,
    /// Those of the analysis in its order, and then any that nothing defines.
    values: IndexSet<Value<'a>>,
    types: IndexSet<&'a Type>,
    type_rows: Vec<TypeRow>,
    contents: IndexSet<Shape>,
}

impl<'a> Tables<'a, '_> {
    fn places(&mut self, values: Vec<Value<'a>>) -> Vec<usize> {
        values.into_iter().map(|value| self.values.insert_full(value).0).collect()
    }

    fn nodes(&mut self) -> Vec<NodeRow> {
        let (mut rows, mut is_done) = (Vec::new(), vec![false; self.values.len()]);
        for position in 0..is_done.len() {
            let value = self.values[position];
            let Some(node) = (!is_done[position]).then(|| value.node()).flatten() else { continue };
            let (operands, results) = (self.places(value.operands()), self.places(value.node_outputs()));
            results.iter().for_each(|&result| is_done[result] = true);
            let [name, operator, module] =
                [node.name, node.operator, node.module.unwrap_or_default()].map(|text| self.shared.text(&text));
            rows.push(NodeRow(name, operator, module, operands, results));
        }
        rows
    }

    fn value(&mut self, value: Value<'a>, origins: Option<&Vec<usize>>, gaps: Option<&Vec<usize>>) -> ValueRow {
        let ((ty, is_new), formulas) = (self.types.insert_full(value.ty()), &mut self.shared.formulas);
        if is_new {
            self.type_rows.push(TypeRow(spell(value.ty(), formulas), formulas.size(&value.byte_size())));
        }
        let content = value.elements().map(|elements| self.contents.insert_full(elements.into_iter().collect()).0);
        let [scope, role, precision] = [&value.scope().join(" > "), value.role().name(), value.precision().name()]
            .map(|text| self.shared.text(text));
        let [origins, gaps] = [origins, gaps].map(|places| places.cloned().unwrap_or_default());
        ValueRow(value.name().into(), scope, role, precision, ty, content, origins, gaps)
    }

    fn origin(&mut self, Origin { size, value, axis, from, .. }: &Origin<'a>) -> OriginRow {
        OriginRow(self.shared.formulas.size(size), self.values.insert_full(*value).0, *axis, from.clone())
    }
}

impl Graph {
    pub fn new(findings: &Findings, shared: &mut Shared) -> Self {
        let (values, provenance) = (findings.values().collect(), findings.provenance());
        let mut tables =
            Tables { shared, values, types: IndexSet::new(), type_rows: Vec::new(), contents: IndexSet::new() };
        let nodes = tables.nodes();
        let [inputs, outputs] = [findings.inputs(), findings.outputs()].map(|values| tables.places(values));
        let origins = provenance.origins.iter().map(|origin| tables.origin(origin)).collect();
        let values = (0..tables.values.len())
            .map(|at| tables.value(tables.values[at], provenance.value_origins.get(at), provenance.value_gaps.get(at)))
            .collect();
        let contents = tables.contents.iter().map(|sizes| list("", sizes, &mut tables.shared.formulas)).collect();
        Self {
            inputs,
            outputs,
            values,
            nodes,
            types: tables.type_rows,
            contents,
            origins,
            gaps: each(&provenance.gaps),
        }
    }
}
