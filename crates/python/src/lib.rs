//! `shapecheck._native`: the library's calls. The package in `python/` makes an interface of them.
#![cfg(feature = "extension")]

mod analysis;
mod convert;
mod cost;
mod deploy;
mod documents;
mod editor;
mod errors;
mod fold;
mod formulas;
mod graph;
mod model;
mod options;
mod rule;
mod spellings;
mod tensor;
mod tree;
mod work;

use pyo3::prelude::*;

/// Runs the command, and returns its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| shapecheck_cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        analysis::Analysis,
        cost::{Amount, Cost},
        deploy::Profile,
        documents::Documents,
        editor::Editor,
        fold::Folded,
        formulas::{Solver, element_name, parse_type, tensor_type},
        graph::infer_alone,
        main,
        model::{Model, known_operators},
        rule::Node,
        tensor::{Tensor, element_bits},
        tree::Tree,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
