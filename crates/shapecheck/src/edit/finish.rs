//! From an editor to a model, an analysis or a file.

use std::path::Path;
use std::sync::Arc;

use shapecheck_analysis::files::{check_target, missing_data, refuse_text_target};
use shapecheck_engine::CustomRules;
use shapecheck_onnx::Operator;

use super::{Editor, refused};
use crate::{Analysis, Error, Model, Options};

impl Editor {
    /// The model as it now is, without the declared types that may be stale. Editing can go on afterwards.
    ///
    /// Fails on a cycle, or on a use of a value whose definition was removed.
    pub fn to_model(&mut self) -> Result<Model, Error> {
        self.forget_stale(&CustomRules::default())?;
        Ok(Model(Arc::new(self.draft.to_model().map_err(refused)?)))
    }

    /// Infers the types of the model as it now is.
    pub fn analyze(&mut self, options: &Options) -> Result<Analysis, Error> {
        self.forget_stale(&options.0.rules)?;
        self.to_model()?.analyze(options)
    }

    /// Infers the types and writes the model with them, atomically. The analysis says whether the model has errors,
    /// and warns of a data file that is missing.
    ///
    /// External data is copied to a file beside it, and so are the weights of a model that would pass 2 GiB.
    pub fn save(&mut self, path: impl AsRef<Path>, options: &Options) -> Result<Analysis, Error> {
        let path = path.as_ref();
        self.original.as_ref().map_or_else(|| refuse_text_target(path), |original| check_target(&original.0, path))?;
        let mut analysis = self.analyze(options)?;
        analysis.save_with_data(path)?;
        let missing = missing_data(&analysis.model().0, "are not copied, and keep their references");
        analysis.findings.report(missing.into_iter().chain(analysis.withheld()));
        Ok(analysis)
    }

    pub(super) fn forget_stale(&mut self, custom: &CustomRules) -> Result<(), Error> {
        let has_rule = |Operator { domain, name, .. }: &Operator| {
            shapecheck_operators::find(domain, name).is_some() || custom.covers(domain, name)
        };
        self.draft.forget_stale_types(&self.changes, has_rule).map_err(refused)?;
        self.changes = Default::default();
        Ok(())
    }
}
