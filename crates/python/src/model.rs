//! A model that has been read, and the operators that models use.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::convert::{Convert, Object};
use crate::formulas::no_model;
use crate::options::Settings;
use crate::work::work;

#[pyclass(frozen, module = "shapecheck._native")]
pub struct Model {
    pub inner: shapecheck::Model,
    /// The package's note of where it came from. Every model that is made from this one keeps it.
    #[pyo3(get)]
    pub origin: Py<PyAny>,
}

#[pymethods]
impl Model {
    /// A file is mapped only for a use that `is_brief`, since a user may save over it while another one lasts.
    #[staticmethod]
    fn open(py: Python, path: PathBuf, is_brief: bool, origin: Py<PyAny>) -> PyResult<Self> {
        let inner = work(py, || if is_brief { shapecheck::Model::open(path) } else { shapecheck::Model::read(path) })?;
        Ok(Self { inner, origin })
    }

    /// `folder` is where its external data is.
    #[staticmethod]
    fn decode(py: Python, bytes: PyBackedBytes, folder: Option<PathBuf>, origin: Py<PyAny>) -> PyResult<Self> {
        let inner = work(py, || match folder {
            Some(folder) => shapecheck::Model::from_bytes_in(&folder, bytes.to_vec()),
            None => shapecheck::Model::from_bytes(&*bytes),
        })?;
        Ok(Self { inner, origin })
    }

    fn external_files(&self) -> Vec<String> {
        self.inner.external_files()
    }

    fn operators<'py>(&self, py: Python<'py>, settings: Settings) -> PyResult<Object<'py>> {
        self.inner.operators(&settings.into_options()?).convert(&no_model(py)?)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &work(py, || self.inner.to_bytes())?))
    }
}

#[pyfunction]
pub fn known_operators(py: Python<'_>) -> PyResult<Object<'_>> {
    shapecheck::known_operators().convert(&no_model(py)?)
}
