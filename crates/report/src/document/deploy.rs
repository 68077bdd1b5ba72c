//! The JSON of `profile`, and of `check --range`.

use serde::Serialize;
use shapecheck_deploy as deploy;

use super::parts::as_object;
use super::{Clause, Diagnostic, Located, Overview, Typed, each};
use crate::Source;

/// Whether a model runs at every size in some ranges.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RangeCheck {
    /// `proved`, `fails` or `undecided`.
    pub verdict: String,
    /// The sizes at which the model fails, or those that are in doubt.
    #[serde(serialize_with = "as_object")]
    #[cfg_attr(test, schemars(with = "std::collections::BTreeMap<String, i64>"))]
    pub point: Vec<(String, i64)>,
    /// The lines that the point breaks, or that could not be proved.
    pub clauses: Vec<Clause>,
    /// Why nothing was decided, for people.
    pub reason: Option<String>,
    /// The nodes that may fail though the contract is proved.
    pub unchecked: Vec<Located>,
}

impl From<&deploy::RangeCheck> for RangeCheck {
    fn from(check: &deploy::RangeCheck) -> Self {
        Self {
            verdict: check.verdict.name().into(),
            point: check.point.clone(),
            clauses: each(&check.clauses),
            reason: check.reason.clone(),
            unchecked: each(&check.unchecked),
        }
    }
}

/// The JSON of `profile`: three feeds at which a model runs, and what holds between them.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Profile {
    /// The model.
    #[serde(flatten)]
    pub overview: Overview,
    /// The input sizes that are not pinned.
    pub sizes: Vec<ProfileSize>,
    /// The shapes of each input.
    pub inputs: Vec<InputShapes>,
    /// The most room that each output needs, for sizes between the ends.
    pub outputs: Vec<LargestOutput>,
    /// Whether every size between the ends runs, whatever the steps of the ranges.
    pub between: RangeCheck,
    /// The requirements that some sizes between the ends break.
    pub holes: Vec<Hole>,
    /// The nodes that could not be checked at one of the three feeds.
    pub unchecked: Vec<Located>,
    /// The arguments for the tool of `--for`, without a shell's quotes. Null without that flag.
    pub arguments: Option<Vec<String>>,
    /// The warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
}

/// The JSON of `profile` where no size in the ranges runs, or a diagnostic is an error.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ProfileRefusal {
    /// The model.
    #[serde(flatten)]
    pub overview: Overview,
    /// What `check --range` says of the ranges.
    pub range: RangeCheck,
    /// The errors, then the warnings, then the notes.
    pub diagnostics: Vec<Diagnostic>,
}

/// An input size in a profile.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ProfileSize {
    /// Its name.
    pub name: String,
    /// Its value in the least shapes.
    pub min: i64,
    /// Its value in those to optimise for.
    pub opt: i64,
    /// Its value in the greatest.
    pub max: i64,
}

/// The shapes of an input in a profile.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct InputShapes {
    /// The input.
    pub name: String,
    /// The least.
    pub min: Vec<i64>,
    /// The one to optimise for.
    pub opt: Vec<i64>,
    /// The greatest.
    pub max: Vec<i64>,
    /// Whether a tool must be told its shapes.
    pub dynamic: bool,
}

impl From<&deploy::InputShapes> for InputShapes {
    fn from(input: &deploy::InputShapes) -> Self {
        let deploy::InputShapes { name, min, opt, max, is_dynamic, .. } = input.clone();
        Self { name, min, opt, max, dynamic: is_dynamic }
    }
}

/// An output, with each axis at its greatest and each unknown at its bound.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LargestOutput {
    /// The output.
    pub name: String,
    /// Its type. A size without a bound is null.
    #[serde(flatten)]
    pub typed: Typed,
    /// The bytes of a dense tensor of that type.
    pub bytes: Option<u128>,
    /// Whether it is a bound for all sizes between the ends. Otherwise it is only the largest for the three feeds.
    pub proved: bool,
}

impl From<&deploy::LargestOutput> for LargestOutput {
    fn from(output: &deploy::LargestOutput) -> Self {
        Self { name: output.name.clone(), typed: (&output.ty).into(), bytes: output.bytes, proved: output.is_proved }
    }
}

/// Sizes between the ends of a profile that do not run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Hole {
    /// The requirement that they break.
    #[serde(flatten)]
    pub clause: Clause,
    /// Values of its sizes at which the model fails.
    #[serde(serialize_with = "as_object")]
    #[cfg_attr(test, schemars(with = "std::collections::BTreeMap<String, i64>"))]
    pub example: Vec<(String, i64)>,
}

impl Source<'_> {
    /// It has the arguments for no tool.
    pub fn profile(&self, profile: &deploy::Profile) -> Profile {
        let size = |(name, [min, opt, max]): (String, [i64; 3])| ProfileSize { name, min, opt, max };
        let hole = |hole: &deploy::Hole| Hole { clause: (&hole.clause).into(), example: hole.example.clone() };
        Profile {
            overview: self.overview(),
            sizes: profile.sizes.iter().cloned().map(size).collect(),
            inputs: each(&profile.inputs),
            outputs: each(&profile.outputs),
            between: (&profile.between).into(),
            holes: profile.holes.iter().map(hole).collect(),
            unchecked: each(&profile.unchecked),
            arguments: None,
            diagnostics: self.diagnostics(),
        }
    }

    /// From the check of the ranges for which there is no profile.
    pub fn profile_refusal(&self, range: &deploy::RangeCheck) -> ProfileRefusal {
        ProfileRefusal { overview: self.overview(), range: range.into(), diagnostics: self.diagnostics() }
    }
}
