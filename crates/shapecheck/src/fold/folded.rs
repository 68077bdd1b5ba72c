//! The result of a fold, and saving it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use shapecheck_onnx::{self as onnx, SaveOptions};

use super::{Census, FoldOptions, Stage};
use crate::model::{external_data, refuse_text_target};
use crate::{Clause, Code, Diagnostic, Error, Model, Severity};

/// A folded model. It shares the weights that did not change with the model that it came from.
#[derive(Clone, Debug)]
pub struct Folded {
    pub(super) model: Model,
    pub(super) before: Census,
    pub(super) after: Census,
    pub(super) assumptions: Vec<Clause>,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) options: FoldOptions,
    /// Whether some constants were computed from external data, and so belong in a data file too.
    pub(super) prefers_data_file: bool,
}

impl Folded {
    /// The result, to analyse, to edit or to encode.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The size of the original.
    pub fn before(&self) -> &Census {
        &self.before
    }

    /// The size of the result.
    pub fn after(&self) -> &Census {
        &self.after
    }

    /// What the rewrites, and the types that the result declares, take for granted.
    pub fn assumptions(&self) -> &[Clause] {
        &self.assumptions
    }

    /// The warnings and notes about the original, and those of the fold.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Writes the model, and returns the file beside it that holds its external data, if it wrote one.
    ///
    /// No data file is ever overwritten, and the model's file is replaced last and all at once. So a failure leaves
    /// every earlier model whole, and `path` may be the original.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Option<PathBuf>, Error> {
        let path = path.as_ref();
        refuse_text_target(path)?;
        let mut layout = SaveOptions::default();
        if self.prefers_data_file {
            layout.spill_above = 0;
        }
        let saved = self.model.0.save(path, &layout, |at| self.options.report(Stage::Writing, at.done, at.total));
        saved.map(|saved| saved.data_file).map_err(|error| Error::unsaved(path, error))
    }
}

/// One warning for all the data files that are not at hand.
pub(super) fn missing_data(model: &onnx::Model) -> Option<Diagnostic> {
    let files: BTreeMap<_, _> = external_data(model).map(|data| (data.location.clone(), data)).collect();
    let mut missing =
        files.values().filter_map(|data| data.open(model.path()).err()).filter(|error| error.is_missing());
    let first = missing.next()?;
    let others = match missing.count() {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    };
    let message = format!("{first}{others}: its tensors are not folded, and keep their references");
    Some(Diagnostic::new(Severity::Warning, Code::ExternalData, message))
}
