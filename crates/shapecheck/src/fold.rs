//! Constant folding.

use std::path::{Path, PathBuf};

#[doc(inline)]
pub use shapecheck_rewrite::{Census, FoldOptions, Progress, Stage};

use crate::{Analysis, Clause, Diagnostic, Error, Model};

impl Analysis {
    /// Replaces what is known ahead of time by constants, and removes what does nothing.
    ///
    /// The result gives the same outputs wherever the model runs and [`Folded::assumptions`] hold. Its inputs have the
    /// sizes that the analysis pinned, and it declares the types of its values. A model in error is refused.
    ///
    /// ```
    /// use shapecheck::{FoldOptions, Model, Options};
    ///
    /// let model = Model::from_text(
    ///     r#"<ir_version: 10, opset_import: ["": 21]>
    ///     width (float[n, 3] x) => (y) { y = Shape<start = 1>(x) }"#,
    /// )?;
    /// let folded = model.analyze(&Options::new())?.fold(&FoldOptions::new())?;
    /// assert_eq!((folded.before().nodes, folded.after().nodes), (1, 0));
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn fold(&self, options: &FoldOptions) -> Result<Folded, Error> {
        shapecheck_rewrite::fold(&self.findings, options).map(Folded::new)
    }
}

/// A folded model. It shares the weights that did not change with the model that it came from.
#[derive(Clone, Debug)]
pub struct Folded {
    model: Model,
    pub(crate) result: shapecheck_rewrite::Folded,
}

impl Folded {
    pub(crate) fn new(result: shapecheck_rewrite::Folded) -> Self {
        Self { model: Model(result.model.clone()), result }
    }

    /// The result, to analyse, to edit or to encode.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The size of the original.
    pub fn before(&self) -> &Census {
        &self.result.before
    }

    /// The size of the result.
    pub fn after(&self) -> &Census {
        &self.result.after
    }

    /// What the rewrites, and the types that the result declares, take for granted.
    pub fn assumptions(&self) -> &[Clause] {
        &self.result.assumptions
    }

    /// The warnings and notes about the original, and those of the fold.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.result.diagnostics
    }

    /// Writes the model, and returns the file beside it that holds its external data, if it wrote one.
    ///
    /// No data file is ever overwritten, and the model's file is replaced last and all at once. So a failure leaves
    /// every earlier model whole, and `path` may be the original.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Option<PathBuf>, Error> {
        self.result.save(path.as_ref())
    }
}
