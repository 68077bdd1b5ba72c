//! A concrete tensor.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use shapecheck::ElemType;

use crate::convert::{Convert, Object, Text};
use crate::errors::{InputError, exception};
use crate::formulas::no_model;

#[pyclass(frozen, eq, hash, from_py_object, module = "shapecheck._native")]
#[derive(Clone, PartialEq, Hash)]
pub struct Tensor(pub shapecheck::Tensor);

fn element(name: &str) -> PyResult<ElemType> {
    ElemType::from_name(name).ok_or_else(|| InputError::new_err(format!("ONNX has no element type {name}")))
}

#[pymethods]
impl Tensor {
    #[staticmethod]
    fn of_ints(elem: &str, shape: Vec<usize>, ints: Vec<i64>) -> PyResult<Self> {
        shapecheck::Tensor::from_ints(element(elem)?, &shape, &ints).map(Self).map_err(exception)
    }

    #[staticmethod]
    fn of_floats(elem: &str, shape: Vec<usize>, floats: Vec<f64>) -> PyResult<Self> {
        shapecheck::Tensor::from_floats(element(elem)?, &shape, &floats).map(Self).map_err(exception)
    }

    #[staticmethod]
    fn of_strings(shape: Vec<usize>, strings: Vec<Text>) -> PyResult<Self> {
        let strings: Vec<Vec<u8>> = strings.into_iter().map(Into::into).collect();
        shapecheck::Tensor::from_strings(&shape, &strings).map(Self).map_err(exception)
    }

    /// From ONNX's raw data.
    #[staticmethod]
    fn of_bytes(elem: &str, shape: Vec<usize>, bytes: PyBackedBytes) -> PyResult<Self> {
        shapecheck::Tensor::from_bytes(element(elem)?, &shape, &bytes).map(Self).map_err(exception)
    }

    fn elem(&self) -> &'static str {
        self.0.elem().name()
    }

    fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    fn elements<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.0.convert(&no_model(py)?)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyBytes>> {
        self.0.to_bytes().map(|bytes| PyBytes::new(py, &bytes))
    }
}

/// The bits that one element takes in raw data. A string has no fixed size.
#[pyfunction]
pub fn element_bits(name: &str) -> PyResult<Option<u32>> {
    element(name).map(ElemType::bits)
}
