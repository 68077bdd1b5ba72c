//! The options of an analysis, as `_options.py` hands them over.

use std::path::PathBuf;

use pyo3::prelude::*;
use shapecheck::rule::Rules;
use shapecheck::{ElemType, Error, Options, Tensor};

use crate::errors::{InputError, exception, parse};
use crate::rule::in_python;
use crate::tree::Tree;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    dims: Vec<(String, Tree)>,
    inputs: Vec<(String, String)>,
    values: Vec<(String, Array)>,
    assume: Vec<Tree>,
    deny: Vec<String>,
    allow: Vec<String>,
    rules: Vec<RuleSource>,
    separate_axes: bool,
    require_loadable: bool,
    strict: bool,
    trust_declared: bool,
    freeze_initializers: bool,
    max_passes: Option<usize>,
}

#[derive(FromPyObject)]
enum RuleSource {
    Function(String, String, Py<PyAny>),
    File(PathBuf),
}

/// A shape, and the elements in row-major order.
#[derive(FromPyObject)]
pub enum Array {
    Ints(Vec<usize>, Vec<i64>),
    Floats(Vec<usize>, Vec<f64>),
    Strings(Vec<usize>, Vec<String>),
}

impl Array {
    /// Without an element type, it gets the widest of its kind.
    pub fn tensor(&self, elem: Option<ElemType>) -> Result<Tensor, Error> {
        match self {
            Self::Ints(shape, ints) => Tensor::from_ints(elem.unwrap_or(ElemType::Int64), shape, ints),
            Self::Floats(shape, floats) => Tensor::from_floats(elem.unwrap_or(ElemType::Double), shape, floats),
            Self::Strings(shape, strings) => Tensor::from_strings(shape, strings),
        }
    }
}

impl Settings {
    pub fn into_options(self) -> PyResult<Options> {
        let mut options = Options::new()
            .separate_axes(self.separate_axes)
            .require_loadable(self.require_loadable)
            .strict(self.strict)
            .trust_declared(self.trust_declared)
            .freeze_initializers(self.freeze_initializers);
        for (name, size) in self.dims {
            options = options.dim(name, size.0);
        }
        for (name, ty) in self.inputs {
            options = options.input(name, parse(&ty)?);
        }
        for (name, array) in self.values {
            options = options.value(name, array.tensor(None).map_err(exception)?);
        }
        for code in self.deny {
            options = if code == "warnings" { options.deny_warnings(true) } else { options.deny(parse(&code)?) };
        }
        for code in self.allow {
            options = options.allow(parse(&code)?);
        }
        for condition in self.assume {
            let unknown = || InputError::new_err("a condition on an anonymous unknown cannot be assumed");
            options = options.assume(condition.condition().ok_or_else(unknown)?);
        }
        for source in self.rules {
            options = options.rules(match source {
                RuleSource::File(path) => Rules::open(path).map_err(exception)?,
                RuleSource::Function(domain, name, function) => {
                    Rules::new().with(&domain, &name, .., in_python(function))
                }
            });
        }
        Ok(self.max_passes.into_iter().fold(options, Options::max_passes))
    }
}
