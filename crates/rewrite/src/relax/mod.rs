//! `relax`: freeing the sizes of a static model.
//!
//! | Step | Module | What it does |
//! |---|---|---|
//! | 1 | `interface`, `origin` | Finds the axes to free, and the sizes that they had |
//! | 2 | `lengths` | Frees all but the batch. The result is the original at the old sizes. |
//! | 3 | `batch` | Frees a batch of 1, by rewriting each node to work on many samples |
//! | 3 | `lengths`, `samples` | Frees a larger batch as if it were a length, and proves that the samples stay apart |
//! | 4 | `simplify` | Builds the size arithmetic anew, and declares the types |
//!
//! `job` runs the steps. After each one the model is analysed afresh, and must pass the `checks`.

mod batch;
mod checks;
mod interface;
mod job;
mod lengths;
mod obstacles;
mod options;
mod origin;
mod writer;

pub use options::RelaxOptions;
use shapecheck_analysis::Findings;
use shapecheck_onnx::ValueId;
use shapecheck_types::internal::*;
use shapecheck_types::{Error, Formula, Location};

use self::interface::Interface;
use self::job::Job;
use crate::{Folded, OutputSamples};

/// What stands behind `shapecheck::Relaxed`, whose methods describe these fields.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Relaxed {
    pub folded: Folded,
    pub findings: Findings,
    pub batch: Option<String>,
    pub axes: Vec<FreedAxis>,
    pub formulas: Vec<NewFormula>,
    pub outputs: Vec<OutputSamples>,
}

/// An axis of an input that `relax` has freed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FreedAxis {
    /// The input.
    pub input: String,
    /// The axis.
    pub axis: usize,
    /// The size at which the original was taken. A batch that was free already has its old name here.
    pub was: Formula,
    /// What the result declares.
    pub now: String,
}

/// A constant that `relax` has turned into a formula. At the old sizes the two are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NewFormula {
    /// The node that had it.
    pub node: Location,
    /// The name that the operator gives that input or attribute, such as `shape`.
    pub operand: String,
    /// Its place in that list.
    pub index: usize,
    /// The constant.
    pub was: i64,
    /// The formula.
    pub now: Formula,
}

/// An axis of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Site {
    value: ValueId,
    axis: usize,
}

/// Frees some sizes of a model's inputs. A model in error is refused, and so is one with a node in the way.
pub fn relax(first: &Findings, options: &RelaxOptions) -> Result<Relaxed, Error> {
    let errors: Vec<_> = first.facts().diagnostics().iter().filter(|it| it.is_error()).cloned().collect();
    if !errors.is_empty() {
        return Err(Error::not_relaxed(errors));
    }
    let mut interface = Interface::new(first.facts(), options)?;
    let mut warnings = Vec::new();
    let latest = origin::pin(first, &mut interface, options, &mut warnings)?;
    let advice = interface.advice();
    Job { first, options, interface, latest, assumptions: Vec::new(), of_one_sample: Vec::new(), warnings }
        .run()
        .map_err(|mut error| {
            if let Error::NotRelaxed { diagnostics, .. } = &mut error
                && let Some(last) = diagnostics.last_mut()
            {
                last.notes.extend(advice);
            }
            error
        })
}
