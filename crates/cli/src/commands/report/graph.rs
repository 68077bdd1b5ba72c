//! The values, nodes and explanations of a report, as tables that refer to each other by position. What repeats is
//! stored once, so they grow with the model and no faster.

use indexmap::IndexSet;
use serde_json::{Value as Json, json};
use shapecheck::{Analysis, Formula, Gap, Origin, Shape, Type, Value};

use crate::json::{self, merged};

/// Names and formulas, each once.
#[derive(Default)]
pub struct Texts(IndexSet<String>);

impl Texts {
    pub fn place(&mut self, text: &str) -> usize {
        self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0)
    }

    fn formula(&mut self, formula: &Formula) -> usize {
        self.place(&formula.to_string())
    }

    /// A type as it prints, in pieces: text, and the position of each size's formula.
    fn spell(&mut self, ty: &Type) -> Vec<Json> {
        let mut within = |before: &str, inner| [vec![before.into()], self.spell(inner)].concat();
        let mut pieces = match ty {
            Type::Sequence(sequence) if sequence.length.is_unknown() => within("seq(", &sequence.element),
            Type::Sequence(sequence) => {
                [within("seq(", &sequence.element), vec![", ".into(), self.formula(&sequence.length).into()]].concat()
            }
            Type::Optional(optional) => within("optional(", &optional.element),
            Type::Map(map) => within(&format!("map({}, ", map.key.map_or("?", |key| key.name())), &map.value),
            Type::SparseTensor(tensor) => within("sparse(", &Type::Tensor(tensor.clone())),
            _ => {
                let elem = ty.elem().map_or("?", |elem| elem.name());
                return ty.shape().map_or_else(|| vec![ty.to_string().into()], |shape| self.list(elem, shape));
            }
        };
        pieces.push(")".into());
        pieces
    }

    fn list(&mut self, before: &str, sizes: &[Formula]) -> Vec<Json> {
        let sizes = sizes.iter().flat_map(|size| [", ".into(), self.formula(size).into()]).skip(1);
        [format!("{before}[").into()].into_iter().chain(sizes).chain(["]".into()]).collect()
    }
}

struct Tables<'a> {
    texts: Texts,
    /// Those of the analysis in its order, and then any that nothing defines.
    values: IndexSet<Value<'a>>,
    types: IndexSet<&'a Type>,
    type_rows: Vec<Json>,
    contents: IndexSet<Shape>,
}

impl<'a> Tables<'a> {
    fn places(&mut self, values: Vec<Value<'a>>) -> Vec<usize> {
        values.into_iter().map(|value| self.values.insert_full(value).0).collect()
    }

    fn nodes(&mut self) -> Vec<Json> {
        let (mut rows, mut is_done) = (Vec::new(), vec![false; self.values.len()]);
        for position in 0..is_done.len() {
            let value = self.values[position];
            let Some(node) = (!is_done[position]).then(|| value.node()).flatten() else { continue };
            let (operands, results) = (self.places(value.operands()), self.places(value.node_outputs()));
            results.iter().for_each(|&result| is_done[result] = true);
            let [name, operator, module] =
                [node.name, node.operator, node.module.unwrap_or_default()].map(|text| self.texts.place(&text));
            rows.push(json!([name, operator, module, operands, results]));
        }
        rows
    }

    fn value(&mut self, value: Value<'a>, origins: Option<&Vec<usize>>, gaps: Option<&Vec<usize>>) -> Json {
        let (ty, is_new) = self.types.insert_full(value.ty());
        if is_new {
            let (pieces, bytes) = (self.texts.spell(value.ty()), self.texts.formula(&value.byte_size()));
            self.type_rows.push(json!([pieces, bytes]));
        }
        let content = value.elements().map(|elements| self.contents.insert_full(elements.into_iter().collect()).0);
        let [scope, role, precision] = [&value.scope().join(" > "), value.role().name(), value.precision().name()]
            .map(|text| self.texts.place(text));
        let [origins, gaps] = [origins, gaps].map(|places| places.map_or(&[][..], Vec::as_slice));
        json!([value.name(), scope, role, precision, ty, content, origins, gaps])
    }

    fn origin(&mut self, Origin { size, value, axis, from, .. }: &Origin<'a>) -> Json {
        json!([self.texts.formula(size), self.values.insert_full(*value).0, axis, from])
    }
}

fn gap(Gap { cause, node, input, affected, .. }: &Gap) -> Json {
    let keys = json!({"reason": cause.to_string(), "advice": cause.advice(), "affected": affected, "input": input});
    merged(keys, json::located(node.as_ref()))
}

pub fn gather(analysis: &Analysis, texts: Texts) -> Json {
    let (values, provenance) = (analysis.values().collect(), analysis.provenance());
    let mut tables = Tables { texts, values, types: IndexSet::new(), type_rows: Vec::new(), contents: IndexSet::new() };
    let nodes = tables.nodes();
    let [inputs, outputs] = [analysis.inputs(), analysis.outputs()].map(|values| tables.places(values));
    let origins = provenance.origins.iter().map(|origin| tables.origin(origin)).collect();
    let values = (0..tables.values.len())
        .map(|at| tables.value(tables.values[at], provenance.value_origins.get(at), provenance.value_gaps.get(at)))
        .collect();
    let contents = tables.contents.iter().map(|elements| tables.texts.list("", elements)).collect();
    // `json!` would copy each table.
    Json::from_iter([
        ("inputs", inputs.into()),
        ("outputs", outputs.into()),
        ("values", values),
        ("nodes", nodes.into()),
        ("types", tables.type_rows.into()),
        ("contents", contents),
        ("origins", origins),
        ("gaps", provenance.gaps.iter().map(gap).collect()),
        ("texts", Json::from_iter(tables.texts.0)),
    ])
}
