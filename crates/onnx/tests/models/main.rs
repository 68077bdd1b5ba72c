//! Reading, parsing and writing whole models.

mod atomic;
mod bad_input;
mod formats;
mod mutation;
mod reading;
mod syntax;
mod unusual;
mod writing;

use prost::Message;
use shapecheck_onnx::{Annotations, GraphId, Model, NodeId, ValueId, proto::ModelProto, text, wire};

/// A model with a little of everything.
const SAMPLE: &str = r#"
<ir_version: 10, opset_import: ["": 21, "local": 1], metadata_props: ["k": "v"]>
main (float[n, 2] x, bool c, int64[1] k = {3}) => (float[] y, seq(float[?]) s) <float[2] w = {1, -inf}, float[n, 2] a> {
    [first] a = Add(x, w)
    b = If(c) <
        then_branch = yes () => (t) { t = Neg(a) },
        else_branch = no () => (float[n, 2] t) { u = Abs(a)  t = Clip(u, , w) }
    >
    y = local.Scale:v2 <by = 2.5, axes = [0, -1], tags = ["p", "q"]> (b)
    s = SequenceEmpty <value = string[1] {"é"}, type = map(int64, optional(float))> ()
}
<domain: "local", overload: "v2", opset_import: ["": 21]>
Scale <axes, by: float = 1, hook = g () => (z) { z = Zero() }> (p) => (q) {
    f = Constant <value_float: float = @by> ()
    q = Mul(p, f)
}"#;

fn read(text: &str) -> Model {
    Model::from_text(text).unwrap()
}

fn parse(text: &str) -> ModelProto {
    text::parse_model(text).unwrap()
}

fn encoded_type(text: &str) -> Vec<u8> {
    text::parse_type(text).unwrap().encode_to_vec()
}

fn values(model: &Model) -> impl Iterator<Item = ValueId> {
    (0..model.value_count()).map(ValueId::from_index)
}

fn value(model: &Model, name: &str) -> ValueId {
    values(model).find(|&value| model.value_name(value) == name).unwrap()
}

fn operator(model: &Model, node: NodeId) -> &str {
    &model.operator_of(node).name
}

/// A length-delimited field, encoded.
fn field(number: u32, payload: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    wire::put_header(&mut bytes, number << 3 | 2, payload.len());
    [&bytes, payload].concat()
}

/// Gives everything the same type, or says nothing.
struct Everywhere(Option<Vec<u8>>);

impl Annotations for Everywhere {
    fn value_type(&self, _: ValueId) -> Option<&[u8]> {
        self.0.as_deref()
    }

    fn output_type(&self, _: GraphId, _: usize) -> Option<&[u8]> {
        self.0.as_deref()
    }
}

fn annotate(model: &Model, ty: Option<&str>) -> Vec<u8> {
    model.annotated(&Everywhere(ty.map(encoded_type))).to_vec()
}
