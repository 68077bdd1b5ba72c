//! The proof that the samples of a batch stay apart: that each gets the outputs that it would get alone.
//!
//! One walk gives every value a [`Spread`], which says where the samples lie in it. Most nodes keep them apart if they
//! lie on a [track](crate::tracks) along which the node works apart. The other modules have the nodes that need more.
//!
//! | Module | Nodes |
//! |---|---|
//! | `lanes` | All that have tracks |
//! | `reshapes` | Those that only change the shape. The batch keeps its stride. |
//! | `growth` | Those that take the size of the batch as an operand, such as an Expand |
//! | `counting` | Indices that count the samples, and the nodes that read by them |
//! | `control` | If, Loop and Scan |

mod control;
mod counting;
mod growth;
mod lanes;
mod reshapes;
mod spread;
mod walk;

use shapecheck_analysis::Findings;
use shapecheck_engine::Settings;
use shapecheck_engine::facts::Facts;
use shapecheck_types::internal::*;
use shapecheck_types::{Error, Formula, Location};

use self::walk::Walk;
use crate::FoldOptions;
use crate::passes::Scene;
use crate::simplify::apply_passes;
use crate::view::{OLDEST_OPSET, View};

/// Whether one sample's result depends on the others in its batch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SampleCheck {
    /// The input size that counts the samples.
    pub size: String,
    /// The answer.
    pub verdict: SampleVerdict,
    /// Unless they stay apart, the first node at which that is no longer proved. It may be no node's fault.
    pub node: Option<Location>,
    /// What that node does, as in "adds up the samples". It is empty if they stay apart.
    pub reason: String,
    /// If they stay apart, where they lie in each output.
    pub outputs: Vec<OutputSamples>,
}

/// The answer of a [`SampleCheck`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SampleVerdict {
    /// At every size of the batch, each sample gets the outputs that it would get alone.
    Apart,
    /// A node computes one element from several samples, or gives one sample another's, and an output reads that.
    Mixed,
    /// Neither could be proved.
    Unknown,
}

impl SampleVerdict {
    /// `apart`, `mixed` or `unknown`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Apart => "apart",
            Self::Mixed => "mixed",
            Self::Unknown => "unknown",
        }
    }
}

/// Where the samples lie in an output.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutputSamples {
    /// The output.
    pub name: String,
    /// The axis that holds the samples. An output that is the same for all of them has none.
    pub axis: Option<usize>,
    /// How often the axis runs through the batch: it can be reshaped to `[runs, batch, -1]`. Nearly always 1.
    pub runs: Formula,
}

/// Checks the samples that the input size of this name counts.
pub fn check_samples(findings: &Findings, size: &str) -> Result<SampleCheck, Error> {
    let facts = findings.facts();
    let names = || facts.inputs().names.iter().map(|name| &**name);
    facts.inputs().size(size).ok_or_else(|| Error::no_such_name("input size", size, names()))?;
    // The answer is about every size of the batch, whichever one the user has pinned.
    let is_pin = |(name, pin): &(String, Formula)| {
        pin.constant().is_some() && facts.inputs().meant_by(name) == facts.inputs().meant_by(size)
    };
    if facts.settings().dims.iter().any(is_pin) {
        let dims = facts.settings().dims.iter().filter(|pin| !is_pin(pin)).cloned().collect();
        let unpinned = Facts::infer(facts.given_model(), &Settings { dims, ..facts.settings().clone() })?;
        return check_samples(&unpinned.into(), size);
    }
    if !facts.is_consistent() {
        return Ok(SampleCheck::unknown(size, "the model is in error"));
    }
    let plain = apply_passes(findings, &["functions", "sequences"], &FoldOptions::new())?;
    let scene = Scene::new(plain.as_ref().unwrap_or(findings), true);
    Ok(match View::new(&scene) {
        Some(view) => Walk::check(&view, size),
        None => SampleCheck::unknown(size, &format!("the model's opset is older than {OLDEST_OPSET}")),
    })
}

impl SampleCheck {
    /// The reason, after the operator of its node.
    pub(crate) fn cause(&self) -> String {
        self.node.as_ref().map_or(String::new(), |node| format!("{} ", node.operator)) + &self.reason
    }

    fn unknown(size: &str, reason: &str) -> Self {
        Self {
            size: size.into(),
            verdict: SampleVerdict::Unknown,
            node: None,
            reason: reason.into(),
            outputs: Vec::new(),
        }
    }
}
