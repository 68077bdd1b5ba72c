//! Ranges, feeds and profiles.

use std::path::PathBuf;

use pyo3::prelude::*;
use shapecheck::deploy::{Feed, SizeRange};
use shapecheck::{ElemType, Error};

use crate::analysis::Analysis;
use crate::convert::{Convert, Object};
use crate::cost::{Sizes, borrowed};
use crate::errors::{exception, parse};
use crate::options::Array;

/// Each size's name, its first and its last value, and its step.
pub type Ranges = Vec<(String, i64, i64, i64)>;

pub fn size_ranges(ranges: Ranges) -> Vec<SizeRange> {
    ranges.into_iter().map(|(name, least, greatest, step)| SizeRange::new(name, least..=greatest).step(step)).collect()
}

/// An input's name, its element type if that is given, its shape, its elements if they are few, and otherwise the least
/// and the greatest if they are integers.
type Fed = (String, Option<String>, Vec<usize>, Option<Array>, Option<[i64; 2]>);

#[derive(FromPyObject)]
pub enum FeedSource {
    File(PathBuf),
    Inputs(Vec<Fed>),
}

impl FeedSource {
    /// Arrays alone are what a runtime is given, so they must be all that it needs.
    pub fn into_feed(self) -> Result<Feed, Error> {
        let inputs = match self {
            Self::File(path) => return Feed::open(path),
            Self::Inputs(inputs) => inputs,
        };
        let feed = Feed::new().complete(inputs.iter().all(|(_, elem, ..)| elem.is_some()));
        inputs.into_iter().try_fold(feed, |feed, (name, elem, shape, elements, extremes)| {
            let named = |elem: String| {
                ElemType::from_name(&elem).ok_or_else(|| Error::Invalid(format!("ONNX has no {elem}, which {name} is")))
            };
            let elem = elem.map(named).transpose()?;
            Ok(match (elements.and_then(|elements| elements.tensor(elem).ok()), elem.zip(extremes)) {
                (Some(tensor), _) => feed.tensor(name, tensor),
                (_, Some((elem, extremes))) => feed.indices(name, elem, &shape, extremes),
                _ => feed.input(name, elem, &shape),
            })
        })
    }
}

#[pyclass(frozen, module = "shapecheck._native")]
pub struct Profile(shapecheck::deploy::Profile);

#[pymethods]
impl Profile {
    /// The package's record of the profile, which keeps the native one for its arguments.
    #[staticmethod]
    fn derive<'py>(analysis: &Bound<'py, Analysis>, ranges: Ranges, opt: Sizes) -> PyResult<Object<'py>> {
        crate::analysis::ask(analysis, |analysis| analysis.profile(&size_ranges(ranges), &borrowed(&opt)))
    }

    fn arguments(&self, tool: &str) -> PyResult<Vec<String>> {
        self.0.arguments(parse(tool)?).map_err(exception)
    }
}

/// What a record holds on to.
pub struct Native<'a>(pub &'a shapecheck::deploy::Profile);

impl Convert for Native<'_> {
    fn convert<'py>(&self, scope: &Object<'py>) -> PyResult<Object<'py>> {
        Ok(Bound::new(scope.py(), Profile(self.0.clone()))?.into_any())
    }
}
