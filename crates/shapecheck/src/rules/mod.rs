//! The built-in rules, one file for a family of operators. One rule serves all versions of its operator.
//!
//! Each operator is described at `https://onnx.ai/onnx/operators/onnx__NAME.html`.

mod arithmetic;
mod cast;
mod concat;
mod containers;
mod control;
mod elements;
mod elementwise;
mod gather;
mod generate;
mod layout;
mod matrix;
mod reduce;
mod reshape;
mod search;
mod slice;

use crate::rule::BuiltIn;

const ONNX: &str = "";

/// A domain, some of its operators, and their rule.
type Entry = (&'static str, &'static [&'static str], BuiltIn);

const FAMILIES: &[&[Entry]] = &[
    arithmetic::RULES,
    cast::RULES,
    concat::RULES,
    containers::RULES,
    control::RULES,
    elementwise::RULES,
    gather::RULES,
    generate::RULES,
    layout::RULES,
    matrix::RULES,
    reduce::RULES,
    reshape::RULES,
    search::RULES,
    slice::RULES,
];

pub(crate) fn find(domain: &str, name: &str) -> Option<BuiltIn> {
    let mut entries = FAMILIES.iter().copied().flatten();
    entries.find(|(its_domain, names, _)| *its_domain == domain && names.contains(&name)).map(|&(_, _, rule)| rule)
}
