//! What a user may tell `simplify`.

use super::Pass;
use crate::FoldOptions;

/// How to simplify. Pins and assumptions belong to the analysis: see `Options`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SimplifyOptions {
    pub(super) fold: FoldOptions,
    skipped: Vec<Pass>,
    exact: bool,
    pub(super) keep_output_names: bool,
    pub(super) inputs: Vec<String>,
    pub(super) outputs: Vec<String>,
}

impl SimplifyOptions {
    /// The defaults: all passes, on the whole model.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the size limit, the scratch folder and the report of progress.
    pub fn fold(mut self, options: FoldOptions) -> Self {
        self.fold = options;
        self
    }

    /// Leaves a pass out.
    pub fn skip(mut self, pass: Pass) -> Self {
        self.skipped.push(pass);
        self
    }

    /// Leaves out each pass that [changes rounding](Pass::changes_rounding).
    pub fn exact(mut self, exact: bool) -> Self {
        self.exact = exact;
        self
    }

    /// Keeps the names that the model's outputs declare for their sizes, in the place of formulas.
    pub fn keep_output_names(mut self, keep: bool) -> Self {
        self.keep_output_names = keep;
        self
    }

    /// Makes a value of the main graph an input of the result. An old input stays only if the result needs it.
    pub fn input(mut self, name: impl Into<String>) -> Self {
        push_new(&mut self.inputs, name.into());
        self
    }

    /// Makes a value of the main graph an output of the result, which then has no others than those named here.
    pub fn output(mut self, name: impl Into<String>) -> Self {
        push_new(&mut self.outputs, name.into());
        self
    }

    pub(super) fn skips(&self, pass: Pass) -> bool {
        self.skipped.contains(&pass) || self.exact && pass.changes_rounding()
    }
}

fn push_new(names: &mut Vec<String>, name: String) {
    if !names.contains(&name) {
        names.push(name);
    }
}
