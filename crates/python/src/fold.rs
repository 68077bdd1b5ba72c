//! A folded, simplified or relaxed model.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use shapecheck::{FoldOptions, PassTally, Progress, RelaxOptions, SimplifyOptions};

use crate::analysis::Analysis;
use crate::convert::{Convert, Object};
use crate::errors::parse;
use crate::rule::Raised;

/// How often long work takes the GIL to look for Ctrl-C.
const LOOKS_PER_SECOND: f64 = 10.0;

#[pyclass(frozen, module = "shapecheck._native")]
pub struct Folded {
    inner: shapecheck::Folded,
    passes: Vec<PassTally>,
    original: Py<Analysis>,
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

fn fold_options(analysis: &Analysis, size_limit: Option<u64>) -> FoldOptions {
    let options = FoldOptions::new().progress(watch_signals(analysis.raised.clone()));
    size_limit.into_iter().fold(options, FoldOptions::size_limit)
}

/// Cancels the work when a signal's handler raises.
fn watch_signals(raised: Raised) -> impl Fn(Progress) -> ControlFlow<()> + Send + Sync {
    let (start, last_look) = (Instant::now(), AtomicU64::new(0));
    move |_| {
        let look = (start.elapsed().as_secs_f64() * LOOKS_PER_SECOND) as u64;
        if last_look.swap(look, Ordering::Relaxed) != look
            && !raised.is_pending()
            && let Err(error) = Python::attach(|py| py.check_signals())
        {
            raised.keep(error);
        }
        if raised.is_pending() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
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
        let options = fold_options(analysis.get(), size_limit);
        let (inner, passes) = analysis.get().work(py, |analysis| match simplifying {
            Some(how) => analysis.simplify(&how.options(options)?).map(|it| ((*it).clone(), it.passes().to_vec())),
            None => Ok((analysis.fold(&options)?, Vec::new())),
        })?;
        Ok(Self { inner, passes, original: analysis })
    }

    /// The model, its analysis, and the batch, the axes, the formulas and the outputs of a `Relaxed`.
    #[staticmethod]
    fn relaxed<'py>(
        original: Bound<'py, Analysis>,
        size_limit: Option<u64>,
        relaxing: Relaxing,
    ) -> PyResult<(Self, Bound<'py, Analysis>, Object<'py>)> {
        let (py, options) = (original.py(), relaxing.options(fold_options(original.get(), size_limit))?);
        let relaxed = original.get().work(py, |analysis| analysis.relax(&options))?;
        let (inner, batch) = ((*relaxed).clone(), relaxed.batch().map(String::from));
        let (axes, rest) =
            (relaxed.axes().to_vec().convert(&original)?, (relaxed.formulas().to_vec(), relaxed.outputs().to_vec()));
        let result = Bound::new(py, original.get().beside(relaxed.into_analysis()))?;
        let details = (batch, axes, rest.0.convert(&result)?, rest.1.convert(&result)?).into_pyobject(py)?.into_any();
        Ok((Self { inner, passes: Vec::new(), original: original.unbind() }, result, details))
    }

    fn passes<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.passes.convert(self.original.bind(py))
    }

    fn censuses<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        (self.inner.before().clone(), self.inner.after().clone()).convert(self.original.bind(py))
    }

    fn assumptions<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.inner.assumptions().to_vec().convert(self.original.bind(py))
    }

    fn diagnostics<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.inner.diagnostics().to_vec().convert(self.original.bind(py))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &self.original.get().work(py, |_| self.inner.model().to_bytes())?))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<Option<PathBuf>> {
        self.original.get().work(py, |_| self.inner.save(path))
    }
}
