//! The library's errors as exceptions.

use pyo3::exceptions::{PyKeyError, PyOSError};
use pyo3::prelude::*;
use shapecheck::{Diagnostic, Error, printable};

use crate::convert::Convert;
use crate::formulas::no_model;

pyo3::import_exception!(shapecheck._errors, InputError);
pyo3::import_exception!(shapecheck._errors, ModelError);
pyo3::import_exception!(shapecheck._errors, RelaxError);

pub fn exception(error: Error) -> PyErr {
    match &error {
        Error::NoSuchName { kind: "value" | "node", .. } => PyKeyError::new_err(error.to_string()),
        Error::Unwritable { path, source, .. } => match source.raw_os_error() {
            Some(number) => PyOSError::new_err((number, source.kind().to_string(), path.clone().into_os_string())),
            None => std::io::Error::new(source.kind(), error.to_string()).into(),
        },
        Error::Inconsistent { diagnostics, .. } => {
            with_diagnostics(ModelError::new_err(error.to_string()), diagnostics)
        }
        Error::NotRelaxed { diagnostics, .. } => {
            // The notes say what to do about it.
            let notes = diagnostics.iter().take(1).flat_map(|first| &first.notes);
            let message = notes.fold(error.to_string(), |message, note| format!("{message}\n{}", printable(note)));
            with_diagnostics(RelaxError::new_err(message), diagnostics)
        }
        _ => InputError::new_err(error.to_string()),
    }
}

fn with_diagnostics(made: PyErr, diagnostics: &[Diagnostic]) -> PyErr {
    Python::attach(|py| {
        let attach = || made.value(py).setattr("diagnostics", diagnostics.to_vec().convert(&no_model(py)?)?);
        attach().err().unwrap_or(made)
    })
}

/// Reads a formula, a condition or a type.
pub fn parse<T: std::str::FromStr<Err = Error>>(text: &str) -> PyResult<T> {
    text.parse().map_err(exception)
}
