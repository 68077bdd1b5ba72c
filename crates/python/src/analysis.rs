//! A finished analysis.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use shapecheck::{Error, Model, Operation, Options, Value};

use crate::convert::{Convert, Object};
use crate::deploy::{FeedSource, Ranges, size_ranges};
use crate::errors::exception;
use crate::options::Settings;
use crate::rule::Raised;
use crate::tree::Tree;

#[derive(FromPyObject)]
enum Source {
    Bytes(PyBackedBytes),
    File(PathBuf),
}

#[pyclass(frozen, module = "shapecheck._native")]
pub struct Analysis {
    inner: shapecheck::Analysis,
    pub raised: Raised,
}

impl Analysis {
    /// Another analysis with the rules of this one.
    pub fn beside(&self, inner: shapecheck::Analysis) -> Self {
        Self { inner, raised: self.raised.clone() }
    }

    /// Works without the GIL, which a rule on another thread may need while it holds the analysis's lock.
    pub fn work<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&shapecheck::Analysis) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let result = py.detach(|| job(&self.inner));
        self.raised.reraise()?;
        result.map_err(exception)
    }
}

/// Asks a question, and converts its answer.
pub fn ask<'py, T: Convert + Send>(
    this: &Bound<'py, Analysis>,
    question: impl FnOnce(&shapecheck::Analysis) -> Result<T, Error> + Send,
) -> PyResult<Object<'py>> {
    this.get().work(this.py(), question)?.convert(this)
}

fn paths(values: Vec<Value>) -> Vec<String> {
    values.iter().map(Value::path).collect()
}

#[pymethods]
impl Analysis {
    /// A file is mapped only for an analysis that `is_brief`, since a user may save over it while another one lives.
    #[new]
    fn new(py: Python, source: Source, settings: Settings, is_brief: bool) -> PyResult<Self> {
        let raised = Raised::default();
        let options = settings.into_options(&raised)?;
        let analyzed = py.detach(|| {
            let model = match &source {
                Source::Bytes(bytes) => Model::from_bytes(&**bytes),
                Source::File(path) if is_brief => Model::open(path),
                Source::File(path) => Model::read(path),
            };
            model?.analyze(&options)
        });
        raised.reraise()?;
        Ok(Self { inner: analyzed.map_err(exception)?, raised })
    }

    fn is_consistent(&self, py: Python) -> PyResult<bool> {
        self.work(py, |analysis| Ok(analysis.is_consistent()))
    }

    fn diagnostics<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.diagnostics().to_vec()))
    }

    /// Whether a node's domain is not imported.
    fn lacks_an_import(&self) -> bool {
        self.inner.model().operators(&Options::new()).iter().any(|operator| operator.opset.is_none())
    }

    fn has_external_data(&self) -> bool {
        !self.inner.model().external_files().is_empty()
    }

    /// The path of each value, with its role and its precision.
    fn values(&self, py: Python) -> PyResult<Vec<(String, &'static str, &'static str)>> {
        let row = |value: Value| (value.path(), value.role().name(), value.precision().name());
        self.work(py, |analysis| Ok(analysis.values().map(row).collect()))
    }

    /// The paths of the model's inputs, and those of its outputs.
    fn interface(&self, py: Python) -> PyResult<(Vec<String>, Vec<String>)> {
        self.work(py, |analysis| Ok((paths(analysis.inputs()), paths(analysis.outputs()))))
    }

    /// The main graph's values that a node computes.
    fn computed(&self, py: Python) -> PyResult<Vec<String>> {
        let is_computed = |value: &Value| value.scope().is_empty() && value.node().is_some();
        self.work(py, |analysis| Ok(paths(analysis.values().filter(is_computed).collect())))
    }

    fn type_of<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.value(name)?.ty().clone()))
    }

    fn node<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.value(name)?.node()))
    }

    fn module(&self, py: Python, name: &str) -> PyResult<Option<String>> {
        self.work(py, |analysis| Ok(analysis.value(name)?.module().map(Into::into)))
    }

    /// The place of the node of this name, with the paths of its inputs and those of its outputs.
    fn node_values<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Object<'py>> {
        ask(this, |analysis| analysis.node(name).map(|node| (node.location, (paths(node.inputs), paths(node.outputs)))))
    }

    fn choices<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.choices()))
    }

    fn is_static(&self, py: Python) -> PyResult<bool> {
        self.work(py, |analysis| Ok(analysis.is_static()))
    }

    fn check_ranges<'py>(this: &Bound<'py, Self>, ranges: Ranges) -> PyResult<Object<'py>> {
        ask(this, |analysis| analysis.check_ranges(&size_ranges(ranges)))
    }

    fn check_samples<'py>(this: &Bound<'py, Self>, size: &str) -> PyResult<Object<'py>> {
        ask(this, |analysis| analysis.check_samples(size))
    }

    fn with_feed(&self, py: Python, feed: FeedSource) -> PyResult<Self> {
        Ok(self.beside(self.work(py, |analysis| analysis.with_feed(&feed.into_feed()?))?))
    }

    fn elements<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.value(name)?.elements()))
    }

    fn content<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.value(name)?.content()))
    }

    fn byte_size<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.value(name)?.byte_size()))
    }

    fn explain<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.value(name)?.explain()))
    }

    fn requirements<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.contract().requirements.clone()))
    }

    fn guarded<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.contract().guarded.clone()))
    }

    fn assumptions<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.contract().assumptions.clone()))
    }

    fn rejection<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.rejection()))
    }

    fn unchecked_nodes<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.unchecked_nodes()))
    }

    fn written_assumptions<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.written_assumptions()))
    }

    fn withheld<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.withheld()))
    }

    fn unknowns<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.unknowns()))
    }

    fn gaps<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.gaps()))
    }

    fn input_sizes(&self, py: Python) -> PyResult<Vec<String>> {
        self.work(py, |analysis| Ok(analysis.input_sizes()))
    }

    fn aliases(&self, py: Python) -> PyResult<Vec<(String, String)>> {
        self.work(py, |analysis| Ok(analysis.aliases().into_iter().map(|it| (it.name, it.original)).collect()))
    }

    fn dropped_names(&self, py: Python) -> PyResult<Vec<(String, Vec<String>)>> {
        self.work(py, |analysis| Ok(analysis.dropped_names().into_iter().map(|it| (it.name, it.sizes)).collect()))
    }

    fn simplify(&self, py: Python, formula: Tree) -> PyResult<Tree> {
        self.work(py, |analysis| analysis.simplified(&formula.0).map(Tree))
    }

    fn decide(&self, py: Python, condition: Tree) -> PyResult<Option<bool>> {
        self.work(py, |analysis| Ok(condition.condition().and_then(|condition| analysis.decide(&condition))))
    }

    /// The values that the given sizes settle for these names, or `None` if the model rejects those sizes.
    fn settle(
        &self,
        py: Python,
        names: Vec<String>,
        sizes: HashMap<String, i64>,
    ) -> PyResult<Option<HashMap<String, i64>>> {
        self.work(py, |analysis| {
            let is_ours = |name: &str| analysis.formula(name).is_ok();
            let given: Vec<_> =
                sizes.iter().map(|(name, &value)| (name.as_str(), value)).filter(|(name, _)| is_ours(name)).collect();
            let settled =
                |name: String| Some((name.clone(), analysis.evaluate(&analysis.formula(&name).ok()?, &given)?));
            Ok(analysis.evaluate(&0.into(), &given).map(|_| names.into_iter().filter_map(settled).collect()))
        })
    }

    fn bounds(&self, py: Python, formula: Tree) -> PyResult<(Option<i64>, Option<i64>)> {
        let bounds = self.work(py, |analysis| Ok(analysis.bounds(&analysis.simplified(&formula.0)?)))?;
        Ok((bounds.at_least, bounds.at_most))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &self.work(py, |analysis| analysis.to_bytes())?))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.work(py, |analysis| analysis.save(path))
    }

    /// The model without our types, with these values as further outputs, and the names of the outputs that it gains
    /// for the shapes of those in `measured`.
    fn exposed<'py>(
        &self,
        py: Python<'py>,
        values: Vec<String>,
        measured: Vec<String>,
    ) -> PyResult<(Bound<'py, PyBytes>, Vec<String>)> {
        let (bytes, shapes) = self.work(py, |analysis| {
            let (mut editor, mut shapes) = (analysis.model().edit(), Vec::new());
            for value in &measured {
                let shape = editor.fresh_name("shape");
                editor.add(Operation::new("Shape", &[value], &[&shape]))?;
                shapes.push(shape);
            }
            let outputs: HashSet<_> = editor.outputs().into_iter().collect();
            for value in values.iter().chain(&shapes).filter(|value| !outputs.contains(*value)) {
                editor.add_output(value)?;
            }
            Ok((editor.to_model()?.to_bytes()?, shapes))
        })?;
        Ok((PyBytes::new(py, &bytes), shapes))
    }
}
