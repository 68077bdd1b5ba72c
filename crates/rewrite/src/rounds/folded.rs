//! The result of a fold, and saving it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use shapecheck_analysis::{Clause, files};
use shapecheck_onnx::{Model, SaveOptions};
use shapecheck_types::internal::*;
use shapecheck_types::{Diagnostic, Error};

use super::{FoldOptions, Stage};
use crate::Census;

/// What stands behind `shapecheck::Folded`, whose methods describe these fields.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Folded {
    pub model: Arc<Model>,
    pub before: Census,
    pub after: Census,
    pub assumptions: Vec<Clause>,
    pub diagnostics: Vec<Diagnostic>,
    pub(crate) original: Arc<Model>,
    pub(super) options: FoldOptions,
    /// Whether some constants were computed from external data, and so belong in a data file too.
    pub(super) prefers_data_file: bool,
}

impl Folded {
    /// Writes the model, and returns the file beside it that holds its external data, if it wrote one.
    pub fn save(&self, path: &Path) -> Result<Option<PathBuf>, Error> {
        files::check_target(&self.original, path)?;
        let mut layout = SaveOptions::default();
        if self.prefers_data_file {
            layout.spill_above = 0;
        }
        let saved = self.model.save(path, &layout, |at| self.options.report(Stage::Writing, at.done, at.total));
        saved.map(|saved| saved.data_file).map_err(|error| Error::unsaved(path, error))
    }
}
