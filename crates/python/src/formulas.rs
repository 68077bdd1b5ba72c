//! Formulas, conditions and types that belong to no model.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use shapecheck::{ElemType, Type};

use crate::convert::{Convert, Object};
use crate::errors::{InputError, parse};
use crate::tree::Tree;

/// Reasons about names that stand for any sizes.
#[pyclass(frozen, module = "shapecheck._native")]
pub struct Solver;

#[pymethods]
impl Solver {
    #[new]
    fn new() -> Self {
        Self
    }

    fn simplify(&self, formula: Tree) -> Tree {
        Tree(shapecheck::Solver::new().simplify(&formula.0))
    }

    fn decide(&self, condition: Tree) -> Option<bool> {
        shapecheck::Solver::new().decide(&condition.condition()?)
    }
}

/// The scope of formulas that belong to no model.
pub fn no_model(py: Python<'_>) -> PyResult<Object<'_>> {
    static SCOPE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    SCOPE.import(py, "shapecheck._dims", "NO_MODEL").cloned()
}

#[pyfunction]
pub fn element_name(code: i64) -> PyResult<&'static str> {
    let unknown = || InputError::new_err(format!("{code} is not the number of an element type"));
    ElemType::from_code(code).map(ElemType::name).ok_or_else(unknown)
}

#[pyfunction]
pub fn parse_type<'py>(text: &str, scope: &Object<'py>) -> PyResult<Object<'py>> {
    parse::<Type>(text)?.convert(scope)
}

/// A dense tensor with the element type that is spelled `elem`.
#[pyfunction]
pub fn tensor_type<'py>(elem: &str, shape: Vec<Tree>, scope: &Object<'py>) -> PyResult<Object<'py>> {
    let elem = parse::<Type>(&format!("{elem}[*]"))?.elem();
    Type::tensor(elem, Some(shape.into_iter().map(|size| size.0).collect())).convert(scope)
}
