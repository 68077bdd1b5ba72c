//! What a model costs.

use std::collections::HashMap;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use shapecheck::Error;

use crate::analysis::{Analysis, ask};
use crate::convert::{Convert, Object};
use crate::tree::Tree;

/// It keeps its terms, whose coefficients may pass 64 bits.
#[pyclass(frozen, module = "shapecheck._native")]
pub struct Amount(pub shapecheck::Amount);

#[pymethods]
impl Amount {
    fn text(&self, terms: Option<u16>) -> String {
        terms.map_or_else(|| self.0.to_string(), |terms| format!("{:.*}", terms.into(), self.0))
    }

    fn tree(&self) -> Tree {
        Tree(self.0.formula())
    }

    fn names(&self) -> Vec<&str> {
        self.0.names()
    }

    fn evaluate(&self, sizes: HashMap<String, i64>) -> Option<i128> {
        self.0.evaluate(|name| sizes.get(name).copied())
    }
}

#[pyclass(frozen, module = "shapecheck._native")]
pub struct Cost {
    analysis: Py<Analysis>,
    /// The analysis's own cost, unless it has been given other settings.
    changed: Option<shapecheck::Cost>,
}

pub type Sizes = Vec<(String, i64)>;

pub fn borrowed(sizes: &Sizes) -> Vec<(&str, i64)> {
    sizes.iter().map(|(name, value)| (name.as_str(), *value)).collect()
}

impl Cost {
    fn ask<'py, T: Convert + Send>(
        &self,
        py: Python<'py>,
        question: impl FnOnce(&shapecheck::Cost) -> Result<T, Error> + Send,
    ) -> PyResult<Object<'py>> {
        ask(self.analysis.bind(py), |analysis| question(self.of(analysis)?))
    }

    fn of<'a>(&'a self, analysis: &'a shapecheck::Analysis) -> Result<&'a shapecheck::Cost, Error> {
        self.changed.as_ref().map_or_else(|| analysis.cost(), Ok)
    }

    fn change(&self, py: Python, how: impl FnOnce(&shapecheck::Cost) -> shapecheck::Cost + Send) -> PyResult<Self> {
        let changed = self.analysis.get().work(py, |analysis| self.of(analysis).map(how))?;
        Ok(Self { analysis: self.analysis.clone_ref(py), changed: Some(changed) })
    }
}

#[pymethods]
impl Cost {
    #[new]
    fn new(analysis: Py<Analysis>) -> Self {
        Self { analysis, changed: None }
    }

    fn with_unknowns_at_bounds(&self, py: Python) -> PyResult<Self> {
        self.change(py, shapecheck::Cost::with_unknowns_at_bounds)
    }

    fn with_headroom(&self, py: Python, percent: u32) -> PyResult<Self> {
        self.change(py, |cost| cost.with_headroom(percent))
    }

    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let fields = PyDict::new(py);
        macro_rules! copy {
            ($($field:ident),*) => {
                $(fields.set_item(stringify!($field), self.ask(py, |cost| Ok(cost.$field.to_owned()))?)?;)*
            };
        }
        copy!(total, by_operator, by_module, weight_bytes, peak_bytes, peaks, caveats, unknowns, dynamism);
        fields.set_item("input_bytes", self.ask(py, |cost| Ok(cost.input_bytes().clone()))?)?;
        Ok(fields)
    }

    fn memory<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.ask(py, |cost| {
            Ok(Vec::from_iter(cost.memory().map(|it| (it.node.to_owned(), (it.needs.clone(), it.change.clone())))))
        })
    }

    fn at<'py>(&self, py: Python<'py>, sizes: Sizes) -> PyResult<Object<'py>> {
        self.ask(py, |cost| cost.at(&borrowed(&sizes)))
    }

    fn broken_at<'py>(&self, py: Python<'py>, sizes: Sizes) -> PyResult<Object<'py>> {
        self.ask(py, |cost| Ok(cost.broken_at(&borrowed(&sizes))?.cloned()))
    }

    fn fit<'py>(&self, py: Python<'py>, bytes: u128, size: &str, others: Sizes) -> PyResult<Object<'py>> {
        self.ask(py, |cost| cost.fit(bytes, size, &borrowed(&others)))
    }
}
