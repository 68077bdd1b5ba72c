//! `shapecheck._native`: the library's calls. The package in `python/` makes an interface of them.
#![cfg(feature = "extension")]

mod analysis;
mod convert;
mod cost;
mod deploy;
mod errors;
mod fold;
mod formulas;
mod options;
mod rule;
mod spellings;
mod tree;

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
        fold::Folded,
        formulas::{Solver, element_name, parse_type, tensor_type},
        main,
        rule::Node,
        tree::Tree,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
