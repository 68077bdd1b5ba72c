//! A model that is being built or edited.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::analysis::Analysis;
use crate::convert::{Convert, Object};
use crate::errors::{exception, parse};
use crate::formulas::no_model;
use crate::graph::{GivenAttribute, GivenOperation};
use crate::model::Model;
use crate::options::Settings;
use crate::tensor::Tensor;
use crate::work::work;

#[pyclass(module = "shapecheck._native")]
pub struct Editor {
    inner: shapecheck::Editor,
    origin: Py<PyAny>,
}

/// Writes the class's methods: those that pass names on to the library's edit of the same name, and then the others.
macro_rules! methods {
    ($($edit:ident($($name:ident),*))* ; $($other:item)*) => {
        #[pymethods]
        impl Editor {
            $(fn $edit(&mut self, $($name: &str),*) -> PyResult<()> {
                self.inner.$edit($($name),*).map_err(exception)
            })*
            $($other)*
        }
    };
}

methods! {
    remove(node) remove_attribute(node, name) rewire(old, new) rename(value, name)
    remove_input(name) add_output(value) remove_output(value) enter_subgraph(node, attribute) enter_function(node);

    #[new]
    fn new(py: Python, model: &Model) -> Self {
        Self { inner: model.inner.edit(), origin: model.origin.clone_ref(py) }
    }

    #[staticmethod]
    fn empty(opset: i64, origin: Py<PyAny>) -> Self {
        Self { inner: shapecheck::Editor::new(opset), origin }
    }

    fn copy(&self, py: Python) -> Self {
        Self { inner: self.inner.clone(), origin: self.origin.clone_ref(py) }
    }

    fn leave(&mut self) {
        self.inner.leave();
    }

    fn inputs(&self) -> Vec<String> {
        self.inner.inputs()
    }

    fn outputs(&self) -> Vec<String> {
        self.inner.outputs()
    }

    fn operations<'py>(&mut self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.inner.operations().map_err(exception)?.convert(&no_model(py)?)
    }

    fn operation<'py>(&self, py: Python<'py>, node: &str) -> PyResult<Object<'py>> {
        self.inner.operation(node).map_err(exception)?.convert(&no_model(py)?)
    }

    fn use_count(&self, value: &str) -> PyResult<usize> {
        self.inner.use_count(value).map_err(exception)
    }

    fn fresh_name(&mut self, stem: &str) -> String {
        self.inner.fresh_name(stem)
    }

    fn add(&mut self, operation: GivenOperation) -> PyResult<()> {
        self.inner.add(operation.read()?).map_err(exception)
    }

    fn replace(&mut self, node: &str, operation: GivenOperation) -> PyResult<()> {
        self.inner.replace(node, operation.read()?).map_err(exception)
    }

    fn set_input(&mut self, node: &str, position: usize, value: &str) -> PyResult<()> {
        self.inner.set_input(node, position, value).map_err(exception)
    }

    fn set_attribute(&mut self, node: &str, name: &str, value: GivenAttribute) -> PyResult<()> {
        self.inner.set_attribute(node, name, value.read()?).map_err(exception)
    }

    fn fuse<'py>(&mut self, py: Python<'py>, nodes: Vec<String>, domain: &str, name: &str) -> PyResult<Object<'py>> {
        let nodes: Vec<&str> = nodes.iter().map(String::as_str).collect();
        self.inner.fuse(&nodes, domain, name).map_err(exception)?.convert(&no_model(py)?)
    }

    fn remove_unused(&mut self) {
        self.inner.remove_unused();
    }

    fn set_constant(&mut self, name: &str, tensor: &Tensor) -> PyResult<()> {
        self.inner.set_constant(name, &tensor.0).map_err(exception)
    }

    fn declare(&mut self, value: &str, ty: &str) -> PyResult<()> {
        self.inner.declare(value, &parse(ty)?).map_err(exception)
    }

    fn add_input(&mut self, name: &str, ty: &str) -> PyResult<()> {
        self.inner.add_input(name, &parse(ty)?).map_err(exception)
    }

    fn set_input_type(&mut self, name: &str, ty: &str) -> PyResult<()> {
        self.inner.set_input_type(name, &parse(ty)?).map_err(exception)
    }

    fn set_opset(&mut self, domain: &str, version: i64) -> PyResult<()> {
        self.inner.set_opset(domain, version).map_err(exception)
    }

    fn model(&mut self, py: Python) -> PyResult<Model> {
        Ok(Model { inner: work(py, || self.inner.to_model())?, origin: self.origin.clone_ref(py) })
    }

    fn analyze(&mut self, py: Python, settings: Settings) -> PyResult<Analysis> {
        let options = settings.into_options()?;
        Ok(Analysis::of(work(py, || self.inner.analyze(&options))?, self.origin.clone_ref(py)))
    }

    fn save(&mut self, py: Python, path: PathBuf, settings: Settings) -> PyResult<Analysis> {
        let options = settings.into_options()?;
        Ok(Analysis::of(work(py, || self.inner.save(path, &options))?, self.origin.clone_ref(py)))
    }
}
