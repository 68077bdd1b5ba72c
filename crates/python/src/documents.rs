//! The JSON of the commands as text, and the report.

use std::path::PathBuf;

use pyo3::prelude::*;
use serde::Serialize;
use shapecheck::document::{Document, Point};
use shapecheck::{Error, document};

use crate::analysis::Analysis;
use crate::cost::{Sizes, borrowed};
use crate::deploy::{Ranges, size_ranges};
use crate::errors::parse;

pub fn json(body: impl Serialize) -> Result<String, Error> {
    Ok(serde_json::to_string(&Document::new(body)).expect("a document has only strings for keys"))
}

#[pyclass(frozen, module = "shapecheck._native")]
pub struct Documents {
    analysis: Py<Analysis>,
    /// What they call the model.
    label: PathBuf,
}

impl Documents {
    fn make<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&shapecheck::Analysis, document::Documents) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        self.analysis.get().work(py, |analysis| job(analysis, analysis.documents(&self.label)))
    }

    fn judge(
        &self,
        py: Python,
        job: impl FnOnce(&shapecheck::Analysis, document::Documents) -> Result<String, Error> + Send,
    ) -> PyResult<String> {
        self.make(py, |analysis, _| analysis.as_a_gate(|gate| job(gate, gate.documents(&self.label))))
    }
}

#[pymethods]
impl Documents {
    #[new]
    fn new(analysis: Py<Analysis>, label: PathBuf) -> Self {
        Self { analysis, label }
    }

    fn infer(&self, py: Python) -> PyResult<String> {
        self.make(py, |_, documents| json(documents.infer()))
    }

    fn check(
        &self,
        py: Python,
        ranges: Option<Ranges>,
        samples: Option<&str>,
        inexact: Vec<String>,
    ) -> PyResult<String> {
        self.judge(py, |analysis, documents| {
            let range = ranges.map(|ranges| analysis.check_ranges(&size_ranges(ranges))).transpose()?;
            let samples = samples.map(|size| analysis.check_samples(size)).transpose()?;
            let mut document = documents.check();
            (document.range, document.samples) = (range.as_ref().map(Into::into), samples.as_ref().map(Into::into));
            document.inexact = inexact;
            json(document)
        })
    }

    fn explain(&self, py: Python, name: Option<&str>) -> PyResult<String> {
        self.make(py, |analysis, documents| match name.map(|name| (name, analysis.value(name))) {
            Some((name, Err(no_value))) => json(documents.explain_node(&analysis.node(name).map_err(|_| no_value)?)),
            found => json(documents.explain(found.and_then(|(_, value)| value.ok()))),
        })
    }

    fn profile(&self, py: Python, ranges: Ranges, opt: Sizes, tool: Option<&str>) -> PyResult<String> {
        let (ranges, tool) = (size_ranges(ranges), tool.map(parse).transpose()?);
        self.judge(py, |analysis, documents| {
            let Some(profile) = analysis.profile(&ranges, &borrowed(&opt))?.filter(|_| analysis.is_consistent()) else {
                return json(documents.profile_refusal(&analysis.check_ranges(&ranges)?));
            };
            let mut document = documents.profile(&profile);
            document.arguments = tool.map(|tool| profile.arguments(tool)).transpose()?;
            json(document)
        })
    }

    fn cost(&self, py: Python, points: Vec<Sizes>) -> PyResult<String> {
        self.make(py, |analysis, documents| {
            let Ok(cost) = analysis.cost() else { return json(documents.cost(Vec::new(), None)) };
            let point = |sizes: Vec<(&str, i64)>| match cost.broken_at(&sizes)? {
                Some(clause) => Ok(Point::new(&sizes, Err(clause))),
                None => Ok(Point::new(&sizes, Ok(&cost.at(&sizes)?))),
            };
            json(documents.cost(points.iter().map(borrowed).map(point).collect::<Result<_, Error>>()?, None))
        })
    }

    fn page(&self, py: Python) -> PyResult<String> {
        self.make(py, |_, documents| Ok(documents.page()))
    }

    fn save_page(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.make(py, |_, documents| documents.save_page(path))
    }
}
