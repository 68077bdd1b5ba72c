//! The built-in rules, one file for a family of operators. One rule serves all versions of its operator.
//!
//! They use only what a user's rule can: `tests/outside_rules` compiles this very source against the `shapecheck` crate.
//!
//! Each operator is described at `https://onnx.ai/onnx/operators/onnx__NAME.html`.

mod arithmetic;
mod attention;
mod cast;
mod concat;
mod containers;
mod control;
mod differences;
pub mod einsum;
mod elements;
mod elementwise;
mod gather;
mod generate;
mod image;
mod indices;
mod layout;
mod matrix;
mod ml;
pub mod never_run;
mod normalization;
mod operands;
mod quantization;
mod recurrent;
mod reduce;
mod reshape;
mod resize;
mod runtime;
mod search;
mod signal;
mod slice;
mod text;
mod training;
mod unseen;
mod window;

/// The rule interface, and the helpers that this crate builds on it. Each file takes all of it.
mod prelude {
    pub use shapecheck_engine::rule::{
        Cond, Dim, Extremes, FloatFormat, Hazard, Loop, MAX_FOLLOWED, NoTrip, Node, Outcome, Ramp, Real, Repeated,
        Rounding, Shape, Stop, Subgraph, Trips, Type, Value,
    };
    pub use shapecheck_engine::{Attribute, Cause, Code, ElemType, OptionalType, SequenceType, shape};

    pub(crate) use crate::differences::Differences;
    pub(crate) use crate::elements::PickElements;
    pub(crate) use crate::operands::{Listed, Operands};
    pub(crate) use crate::unseen::Unseen;
}

use prelude::{Node, Outcome};

type BuiltIn = fn(&Node) -> Outcome;

const ONNX: &str = "";
const ML: &str = "ai.onnx.ml";
const PREVIEW: &str = "ai.onnx.preview";
const TRAINING: &str = "ai.onnx.preview.training";

/// A domain, some of its operators, and their rule.
type Entry = (&'static str, &'static [&'static str], BuiltIn);

const FAMILIES: &[&[Entry]] = &[
    arithmetic::RULES,
    attention::RULES,
    cast::RULES,
    concat::RULES,
    containers::RULES,
    control::RULES,
    einsum::RULES,
    elementwise::RULES,
    gather::RULES,
    generate::RULES,
    image::RULES,
    layout::RULES,
    matrix::RULES,
    ml::features::RULES,
    ml::predictors::RULES,
    normalization::RULES,
    quantization::RULES,
    recurrent::RULES,
    reduce::RULES,
    reshape::RULES,
    resize::RULES,
    runtime::attention::RULES,
    runtime::convolution::RULES,
    runtime::elementwise::RULES,
    runtime::embedding::RULES,
    runtime::experts::RULES,
    runtime::generation::RULES,
    runtime::grouped_attention::RULES,
    runtime::image::RULES,
    runtime::matrix::RULES,
    runtime::normalization::RULES,
    runtime::packed_attention::RULES,
    runtime::pool::RULES,
    runtime::rotary::RULES,
    runtime::stateful::RULES,
    runtime::tensors::RULES,
    runtime::text::RULES,
    search::RULES,
    signal::RULES,
    slice::RULES,
    text::RULES,
    training::RULES,
    window::conv::RULES,
    window::pool::RULES,
];

/// The rule for an operator, if there is one.
pub fn find(domain: &str, name: &str) -> Option<BuiltIn> {
    let mut entries = FAMILIES.iter().copied().flatten();
    // The name goes first: some processors are very slow to compare two empty strings, as most domains are.
    entries.find(|(its_domain, names, _)| names.contains(&name) && *its_domain == domain).map(|&(_, _, rule)| rule)
}
