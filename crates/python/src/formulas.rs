//! Formulas, conditions and types that belong to no model.

use std::collections::HashMap;

use pyo3::prelude::*;
use shapecheck::{Condition, ElemType, Formula, Type};

use crate::convert::Convert;
use crate::errors::{InputError, parse};

/// Reasons about names that stand for any sizes.
#[pyclass(frozen, module = "shapecheck._native")]
pub struct Solver;

#[pymethods]
impl Solver {
    #[new]
    fn new() -> Self {
        Self
    }

    fn simplify(&self, formula: &str) -> PyResult<String> {
        Ok(shapecheck::Solver::new().simplify(&parse(formula)?).to_string())
    }

    fn decide(&self, condition: &str) -> PyResult<Option<bool>> {
        Ok(shapecheck::Solver::new().decide(&parse(condition)?))
    }
}

#[pyfunction]
pub fn spell(text: &str, is_condition: bool) -> PyResult<String> {
    Ok(if is_condition { parse::<Condition>(text)?.to_string() } else { parse::<Formula>(text)?.to_string() })
}

#[pyfunction]
pub fn names(text: &str, is_condition: bool) -> PyResult<Vec<String>> {
    let owned = |names: Vec<&str>| names.into_iter().map(Into::into).collect();
    Ok(if is_condition { owned(parse::<Condition>(text)?.names()) } else { owned(parse::<Formula>(text)?.names()) })
}

#[pyfunction]
pub fn evaluate(text: &str, is_condition: bool, sizes: HashMap<String, i64>) -> PyResult<Option<i128>> {
    let size_of = |name: &str| sizes.get(name).copied();
    Ok(match is_condition {
        true => parse::<Condition>(text)?.evaluate(size_of).map(Into::into),
        false => parse::<Formula>(text)?.evaluate(size_of),
    })
}

#[pyfunction]
pub fn element_name(code: i64) -> PyResult<&'static str> {
    let unknown = || InputError::new_err(format!("{code} is not the number of an element type"));
    ElemType::from_code(code).map(ElemType::name).ok_or_else(unknown)
}

#[pyfunction]
pub fn parse_type<'py>(text: &str, scope: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    parse::<Type>(text)?.convert(scope)
}
