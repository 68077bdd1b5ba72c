//! A finished analysis.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use shapecheck::{Error, Formula, Operation, Value, printable};

use crate::convert::{Convert, Object};
use crate::deploy::{FeedSource, Ranges, size_ranges};
use crate::graph::GraphNode;
use crate::model::Model;
use crate::options::Settings;
use crate::tensor::Tensor;
use crate::tree::Tree;
use crate::work::work;

pub enum Owner {
    Alone(Box<shapecheck::Analysis>),
    /// The analysis is that of the result.
    Relaxed(Arc<shapecheck::Relaxed>),
}

#[pyclass(frozen, module = "shapecheck._native")]
pub struct Analysis {
    pub owner: Owner,
    /// That of its model.
    #[pyo3(get)]
    pub origin: Py<PyAny>,
}

impl Analysis {
    pub fn of(analysis: shapecheck::Analysis, origin: Py<PyAny>) -> Self {
        Self { owner: Owner::Alone(Box::new(analysis)), origin }
    }

    fn inner(&self) -> &shapecheck::Analysis {
        match &self.owner {
            Owner::Alone(analysis) => analysis,
            Owner::Relaxed(relaxed) => relaxed.analysis(),
        }
    }

    pub fn work<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&shapecheck::Analysis) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        work(py, || job(self.inner()))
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
    #[new]
    fn new(py: Python, model: &Model, settings: Settings) -> PyResult<Self> {
        let options = settings.into_options()?;
        Ok(Self::of(work(py, || model.inner.analyze(&options))?, model.origin.clone_ref(py)))
    }

    fn model(&self, py: Python) -> Model {
        Model { inner: self.inner().model().clone(), origin: self.origin.clone_ref(py) }
    }

    fn is_consistent(&self, py: Python) -> PyResult<bool> {
        self.work(py, |analysis| Ok(analysis.is_consistent()))
    }

    fn diagnostics<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.diagnostics().to_vec()))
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

    fn nodes<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(Vec::from_iter(analysis.nodes().map(GraphNode::from))))
    }

    fn users<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(Vec::from_iter(analysis.value(name)?.users().into_iter().map(GraphNode::from))))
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
        Ok(Self::of(self.work(py, |analysis| analysis.with_feed(&feed.into_feed()?))?, self.origin.clone_ref(py)))
    }

    fn elements<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.value(name)?.elements()))
    }

    fn content<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.value(name)?.content()))
    }

    fn tensor<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Object<'py>> {
        ask(this, |analysis| Ok(analysis.value(name)?.content().map(Tensor)))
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

    /// What there is to say of each name that is no size of the model.
    fn strangers(&self, py: Python, names: Vec<String>) -> PyResult<Vec<String>> {
        self.work(py, |analysis| {
            let complaint = |name: &String| {
                let refusal = Formula::name(name).and_then(|size| analysis.simplified(&size)).err()?;
                let alias = analysis.aliases().into_iter().find(|alias| alias.original == *name);
                Some(alias.map_or(refusal.to_string(), |it| format!("formulas call `{}` {}", printable(name), it.name)))
            };
            Ok(names.iter().filter_map(complaint).collect())
        })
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

    fn save(&self, py: Python, path: PathBuf, with_data: bool) -> PyResult<()> {
        self.work(py, |analysis| if with_data { analysis.save_with_data(&path) } else { analysis.save(path) })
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
