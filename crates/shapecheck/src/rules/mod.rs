//! The built-in rules, one file for a family of operators. One rule serves all versions of its operator.
//!
//! Each operator is described at `https://onnx.ai/onnx/operators/onnx__NAME.html`.

mod arithmetic;
mod attention;
mod cast;
mod concat;
mod containers;
mod control;
mod differences;
pub(crate) mod einsum;
mod elements;
mod elementwise;
mod gather;
mod generate;
mod image;
mod layout;
mod matrix;
mod ml;
pub(crate) mod never_run;
mod normalization;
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

use crate::rule::BuiltIn;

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

pub(crate) fn find(domain: &str, name: &str) -> Option<BuiltIn> {
    let mut entries = FAMILIES.iter().copied().flatten();
    // The name goes first: some processors are very slow to compare two empty strings, as most domains are.
    entries.find(|(its_domain, names, _)| names.contains(&name) && *its_domain == domain).map(|&(_, _, rule)| rule)
}
