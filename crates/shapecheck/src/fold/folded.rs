//! The result of a fold, and saving it.

use std::path::{Path, PathBuf};

use shapecheck_onnx::SaveOptions;

use super::{Census, FoldOptions, Stage};
use crate::{Clause, Diagnostic, Error, Model};

/// A folded model. It shares the weights that did not change with the model that it came from.
#[derive(Clone, Debug)]
pub struct Folded {
    pub(super) original: Model,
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
        self.original.check_target(path)?;
        let mut layout = SaveOptions::default();
        if self.prefers_data_file {
            layout.spill_above = 0;
        }
        let saved = self.model.0.save(path, &layout, |at| self.options.report(Stage::Writing, at.done, at.total));
        saved.map(|saved| saved.data_file).map_err(|error| Error::unsaved(path, error))
    }
}
