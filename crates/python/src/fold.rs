//! A folded, simplified or relaxed model.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use shapecheck::{FoldOptions, RelaxOptions, Relaxed, Simplified, SimplifyOptions};

use crate::analysis::{Analysis, Owner};
use crate::convert::{Convert, Object};
use crate::documents::json;
use crate::errors::parse;
use crate::model::Model;
use crate::work::work;

enum Rewritten {
    Folded(shapecheck::Folded),
    Simplified(Simplified),
    Relaxed(Arc<Relaxed>),
}

#[pyclass(frozen, module = "shapecheck._native")]
pub struct Folded {
    result: Rewritten,
    original: Py<Analysis>,
}

impl Folded {
    fn folded(&self) -> &shapecheck::Folded {
        match &self.result {
            Rewritten::Folded(folded) => folded,
            Rewritten::Simplified(simplified) => simplified,
            Rewritten::Relaxed(relaxed) => relaxed,
        }
    }
}

/// The arguments that `simplify` has beside those of `fold`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Simplifying {
    skip: Vec<String>,
    exact: bool,
    keep_output_names: bool,
    inputs: Vec<String>,
    outputs: Vec<String>,
}

impl Simplifying {
    fn options(self, fold: FoldOptions) -> Result<SimplifyOptions, shapecheck::Error> {
        let options = SimplifyOptions::new().fold(fold).exact(self.exact).keep_output_names(self.keep_output_names);
        let options = self.inputs.into_iter().fold(options, SimplifyOptions::input);
        let options = self.outputs.into_iter().fold(options, SimplifyOptions::output);
        self.skip.iter().try_fold(options, |options, name| Ok(options.skip(name.parse()?)))
    }
}

/// The same for `relax`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Relaxing {
    inputs: Vec<(String, String)>,
    samples: Option<String>,
    traced: Vec<(String, i64)>,
}

impl Relaxing {
    fn options(self, fold: FoldOptions) -> PyResult<RelaxOptions> {
        let options = self.samples.into_iter().fold(RelaxOptions::new().fold(fold), RelaxOptions::samples);
        let options = self.traced.into_iter().fold(options, |options, (name, size)| options.traced(name, size));
        self.inputs.into_iter().try_fold(options, |options, (name, ty)| Ok(options.input(name, parse(&ty)?)))
    }
}

fn fold_options(size_limit: Option<u64>) -> FoldOptions {
    size_limit.into_iter().fold(FoldOptions::new(), FoldOptions::size_limit)
}

#[pymethods]
impl Folded {
    #[new]
    fn new(
        py: Python,
        analysis: Py<Analysis>,
        size_limit: Option<u64>,
        simplifying: Option<Simplifying>,
    ) -> PyResult<Self> {
        let options = fold_options(size_limit);
        let result = analysis.get().work(py, |analysis| match simplifying {
            Some(how) => analysis.simplify(&how.options(options)?).map(Rewritten::Simplified),
            None => analysis.fold(&options).map(Rewritten::Folded),
        })?;
        Ok(Self { result, original: analysis })
    }

    /// The model, its analysis, and the batch, the axes, the formulas and the outputs of a `Relaxed`.
    #[staticmethod]
    fn relaxed<'py>(
        original: Bound<'py, Analysis>,
        size_limit: Option<u64>,
        relaxing: Relaxing,
    ) -> PyResult<(Self, Bound<'py, Analysis>, Object<'py>)> {
        let (py, options) = (original.py(), relaxing.options(fold_options(size_limit))?);
        let relaxed = Arc::new(original.get().work(py, |analysis| analysis.relax(&options))?);
        let origin = original.get().origin.clone_ref(py);
        let result = Bound::new(py, Analysis { owner: Owner::Relaxed(relaxed.clone()), origin })?;
        let axes = relaxed.axes().to_vec().convert(&original)?;
        let formulas = relaxed.formulas().to_vec().convert(&result)?;
        let outputs = relaxed.outputs().to_vec().convert(&result)?;
        let details = (relaxed.batch(), axes, formulas, outputs).into_pyobject(py)?.into_any();
        Ok((Self { result: Rewritten::Relaxed(relaxed), original: original.unbind() }, result, details))
    }

    fn passes<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let passes = if let Rewritten::Simplified(simplified) = &self.result { simplified.passes() } else { &[] };
        passes.to_vec().convert(self.original.bind(py))
    }

    fn censuses<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        (self.folded().before().clone(), self.folded().after().clone()).convert(self.original.bind(py))
    }

    fn assumptions<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.folded().assumptions().to_vec().convert(self.original.bind(py))
    }

    fn diagnostics<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.folded().diagnostics().to_vec().convert(self.original.bind(py))
    }

    fn model(&self, py: Python) -> Model {
        Model { inner: self.folded().model().clone(), origin: self.original.get().origin.clone_ref(py) }
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<Option<PathBuf>> {
        work(py, || self.folded().save(path))
    }

    /// The JSON of the command, which calls the original `label` and has written these files.
    fn document(&self, py: Python, label: PathBuf, output: PathBuf, data_file: Option<PathBuf>) -> PyResult<String> {
        self.original.get().work(py, |analysis| {
            let (documents, data_file) = (analysis.documents(label), data_file.as_deref());
            match &self.result {
                Rewritten::Folded(folded) => json(documents.fold(folded, &output, data_file)),
                Rewritten::Simplified(simplified) => json(documents.simplify(simplified, &output, data_file)),
                Rewritten::Relaxed(relaxed) => json(documents.relax(relaxed, &output, data_file)),
            }
        })
    }
}
