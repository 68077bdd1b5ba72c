//! The JSON of `relax`, and of `check --samples`.

use serde::Serialize;
use shapecheck_rewrite as rewrite;

use super::{Clause, Diagnostic, Fold, Located, Overview, Size, each};
use crate::Source;

/// The JSON of a `relax` that wrote a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Relax {
    /// The same keys as for a fold.
    #[serde(flatten)]
    pub fold: Fold,
    /// The size that counts the samples, which are proved to stay apart. Null if none does.
    pub batch: Option<String>,
    /// The axes of the inputs that were freed.
    pub axes: Vec<FreedAxis>,
    /// The constants that follow a freed size now, other than the batch.
    pub formulas: Vec<NewFormula>,
    /// Where the samples lie in each output. Empty without a batch.
    pub outputs: Vec<OutputSamples>,
    /// The conditions without which a run of the result fails.
    pub requirements: Vec<Clause>,
    /// The requirements of the result's branches and bodies that may not run.
    pub guarded: Vec<Clause>,
    /// The nodes of the result that may fail on sizes that meet the requirements.
    pub unchecked: Vec<Located>,
}

/// The JSON of a `relax` that wrote nothing.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RelaxRefusal {
    /// The model.
    #[serde(flatten)]
    pub overview: Overview,
    /// Null, since nothing was written.
    output: Option<()>,
    /// Every node in the way with its reason, or else the model's own errors.
    pub diagnostics: Vec<Diagnostic>,
}

/// An axis of an input that was freed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FreedAxis {
    /// The input.
    pub input: String,
    /// The axis.
    pub axis: usize,
    /// The size at which the original was taken. A batch that was free already has its old name here.
    pub was: Option<Size>,
    /// What the result declares.
    pub now: String,
}

/// A constant that has become a formula.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NewFormula {
    /// The node that had it.
    #[serde(flatten)]
    pub located: Located,
    /// The name that the operator gives that input or attribute.
    pub operand: String,
    /// Its place in that list.
    pub index: usize,
    /// The constant.
    pub was: i64,
    /// The formula. Null if it is not known.
    pub now: Option<Size>,
}

/// Where the samples lie in an output.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct OutputSamples {
    /// The output.
    pub name: String,
    /// The axis that holds the samples. Null if the output is the same for all of them.
    pub axis: Option<usize>,
    /// How often that axis runs through the batch: it can be reshaped to `[runs, batch, -1]`.
    pub runs: Option<Size>,
}

/// Whether one sample's result depends on the others in its batch.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SampleCheck {
    /// The input size that counts the samples.
    pub size: String,
    /// `apart`, `mixed` or `unknown`.
    pub verdict: &'static str,
    /// The first node at which they are no longer proved apart.
    #[serde(flatten)]
    pub located: Located,
    /// What that node does, for people. Null if they stay apart.
    pub reason: Option<String>,
    /// If they stay apart, where they lie in each output.
    pub outputs: Vec<OutputSamples>,
}

impl From<&rewrite::OutputSamples> for OutputSamples {
    fn from(output: &rewrite::OutputSamples) -> Self {
        Self { name: output.name.clone(), axis: output.axis, runs: Size::of(&output.runs) }
    }
}

impl From<&rewrite::SampleCheck> for SampleCheck {
    fn from(check: &rewrite::SampleCheck) -> Self {
        Self {
            size: check.size.clone(),
            verdict: check.verdict.name(),
            located: Located::at(&check.node),
            reason: Some(check.reason.clone()).filter(|reason| !reason.is_empty()),
            outputs: each(&check.outputs),
        }
    }
}

impl Source<'_> {
    /// This is the source of the result, and `fold` comes from that of the original.
    pub fn relax(
        &self,
        fold: Fold,
        batch: Option<&str>,
        axes: &[rewrite::FreedAxis],
        formulas: &[rewrite::NewFormula],
        outputs: &[rewrite::OutputSamples],
    ) -> Relax {
        let axis = |it: &rewrite::FreedAxis| FreedAxis {
            input: it.input.clone(),
            axis: it.axis,
            was: Size::of(&it.was),
            now: it.now.clone(),
        };
        let formula = |it: &rewrite::NewFormula| NewFormula {
            located: (&it.node).into(),
            operand: it.operand.clone(),
            index: it.index,
            was: it.was,
            now: Size::of(&it.now),
        };
        let contract = self.findings.contract();
        Relax {
            fold,
            batch: batch.map(Into::into),
            axes: axes.iter().map(axis).collect(),
            formulas: formulas.iter().map(formula).collect(),
            outputs: each(outputs),
            requirements: each(&contract.requirements),
            guarded: each(&contract.guarded),
            unchecked: each(&self.findings.unchecked_nodes()),
        }
    }

    /// The diagnostics are those of the error.
    pub fn relax_refusal(&self, diagnostics: &[shapecheck_types::Diagnostic]) -> RelaxRefusal {
        RelaxRefusal { overview: self.overview(), output: None, diagnostics: each(diagnostics) }
    }
}
