//! Checks that every writer of a model makes.

use std::path::Path;

use shapecheck_onnx::{self as onnx, Model};
use shapecheck_types::internal::*;
use shapecheck_types::{Code, Diagnostic, Error, Severity, printable};

/// Refuses a path to which a model, or one that was made from it, must not be written.
pub fn check_target(model: &Model, path: &Path) -> Result<(), Error> {
    refuse_text_target(path)?;
    model.protect_data(path).map_err(|error| Error::unsaved(path, error))
}

/// One warning for all the data files that are not at hand, which says what becomes of their tensors.
pub fn missing_data(model: &Model, fate: &str) -> Option<Diagnostic> {
    let errors = model.data_files().filter_map(|(data, _)| data.open(model.path()).err());
    let mut missing = errors.filter(|error| error.is_missing());
    let first = missing.next()?;
    let others = match missing.count() {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    };
    Some(Diagnostic::new(Severity::Warning, Code::ExternalData, format!("{first}{others}: its tensors {fate}")))
}

/// No protobuf reader takes a larger message.
pub fn within_limit(encoded: onnx::Pieces) -> Result<onnx::Pieces, Error> {
    match encoded.len() {
        ..=onnx::MAX_FILE_SIZE => Ok(encoded),
        size => Err(Error::Invalid(format!(
            "the model takes {size} bytes, over protobuf's limit of 2 GiB: it must be saved with external data"
        ))),
    }
}

/// Refuses a name that stands for ONNX's text syntax, for which there is no printer.
pub fn refuse_text_target(path: &Path) -> Result<(), Error> {
    match onnx::Format::of_target(path) {
        Ok(_) => Ok(()),
        Err(error) => Err(Error::Invalid(format!("cannot write {}: {error}", printable(&path.to_string_lossy())))),
    }
}
