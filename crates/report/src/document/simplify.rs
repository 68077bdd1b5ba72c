//! The JSON of `simplify`.

use serde::Serialize;
use shapecheck_rewrite::PassTally;

use super::Fold;

/// The JSON of a `simplify` that wrote a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Simplify {
    /// The same keys as for a fold.
    #[serde(flatten)]
    pub fold: Fold,
    /// Every pass, in the order in which they run.
    pub passes: Vec<Pass>,
}

/// What one pass of `simplify` has done.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Pass {
    /// What `--skip` calls it.
    pub name: String,
    /// The number of places that it rewrote.
    pub rewrites: usize,
    /// Whether it was left out.
    pub skipped: bool,
    /// Whether its rewrites may change the last digits of a float.
    pub changes_rounding: bool,
}

impl Simplify {
    #[doc(hidden)]
    pub fn new(fold: Fold, passes: &[PassTally]) -> Self {
        let pass = |&PassTally { pass, rewrites, skipped, .. }: &PassTally| Pass {
            name: pass.name().into(),
            rewrites,
            skipped,
            changes_rounding: pass.changes_rounding(),
        };
        Self { fold, passes: passes.iter().map(pass).collect() }
    }
}
