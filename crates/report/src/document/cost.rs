//! The JSON of `cost`.

use std::collections::BTreeMap;

use serde::Serialize;
use shapecheck_cost as cost;

use super::parts::as_object;
use super::{Clause, CostOutcome, Diagnostic, Located, Overview, Rejection, Size, Unknown, each};
use crate::Source;

/// The JSON of `cost` for a model without errors.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Cost {
    /// The model.
    #[serde(flatten)]
    pub overview: Overview,
    /// The work of the whole model.
    #[serde(flatten)]
    pub total: Work,
    /// The bytes of its weights.
    pub weight_bytes: u128,
    /// The most bytes of activations that are alive at once.
    pub peak_bytes: Size,
    /// The places at which that may be.
    pub peaks: Vec<Peak>,
    /// The work of each operator.
    pub operators: Vec<Part>,
    /// The work of each module.
    pub modules: Vec<Part>,
    /// What is left out, and where the figures are only bounds.
    pub caveats: Vec<Caveat>,
    /// The names in the amounts that are no input sizes.
    pub unknowns: Vec<Unknown>,
    /// How many computed values have each kind of shape.
    pub values: ValueCounts,
    /// The sizes that each output's shape depends on.
    pub outputs: Vec<Dependence>,
    /// The numbers at the sizes of a sweep or a fit.
    pub points: Vec<Point>,
    /// The result of `--fit`.
    pub fit: Option<Fit>,
    /// The warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
}

/// The JSON of `cost` for a model in error.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CostRefusal {
    /// The model.
    #[serde(flatten)]
    pub overview: Overview,
    /// Why the chosen sizes are refused.
    #[serde(flatten)]
    pub rejection: Rejection,
    /// The errors, then the warnings, then the notes.
    pub diagnostics: Vec<Diagnostic>,
}

/// What a part of a model stores, computes and writes. A multiply-add is two FLOPs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Work {
    /// The elements of its weights.
    pub parameters: u128,
    /// The sum of `matrix_flops`, `convolution_flops` and `elementwise_flops`.
    pub flops: Size,
    /// The FLOPs of matrix products.
    pub matrix_flops: Size,
    /// The FLOPs of convolutions.
    pub convolution_flops: Size,
    /// An estimate of all other FLOPs.
    pub elementwise_flops: Size,
    /// The bytes of all that its nodes write.
    pub activation_bytes: Size,
}

impl From<&cost::Work> for Work {
    fn from(work: &cost::Work) -> Self {
        Self {
            parameters: work.parameters,
            flops: (&work.flops()).into(),
            matrix_flops: (&work.matrix_flops).into(),
            convolution_flops: (&work.convolution_flops).into(),
            elementwise_flops: (&work.elementwise_flops).into(),
            activation_bytes: (&work.activation_bytes).into(),
        }
    }
}

/// An operator or a module, with its work.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Part {
    /// Its name.
    pub name: String,
    /// Its work.
    #[serde(flatten)]
    pub work: Work,
}

/// A candidate for the peak of activation memory.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Peak {
    /// The bytes that are alive there.
    pub bytes: Size,
    /// The node. A bound for all nodes has none.
    #[serde(flatten)]
    pub located: Located,
}

/// The nodes of one operator for which a cost is not exact, for one reason.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Caveat {
    /// The reason, as a name such as `no-cost`.
    pub kind: String,
    /// Whether the real cost may be lower. Otherwise something is left out.
    pub bound: bool,
    /// The reason, for people.
    pub reason: String,
    /// The number of nodes.
    pub count: usize,
    /// The first of them.
    #[serde(flatten)]
    pub located: Located,
}

impl From<&cost::Caveat> for Caveat {
    fn from(cost::Caveat { kind, node, count, .. }: &cost::Caveat) -> Self {
        let (bound, reason) = (kind.is_bound(), kind.to_string());
        Self { kind: kind.name().into(), bound, reason, count: *count, located: Located::at(node) }
    }
}

/// How many computed values have each kind of shape.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ValueCounts {
    /// Those whose sizes are numbers.
    #[serde(rename = "static")]
    pub fixed: usize,
    /// Those whose sizes are formulas of the input sizes.
    pub symbolic: usize,
    /// Those whose sizes depend on an unknown.
    pub dependent: usize,
    /// Those of unknown rank or element type.
    pub partial: usize,
}

impl ValueCounts {
    pub(crate) fn of(&cost::Dynamism { fixed, symbolic, dependent, partial, .. }: &cost::Dynamism) -> Self {
        Self { fixed, symbolic, dependent, partial }
    }
}

/// An output, and what its shape depends on.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Dependence {
    /// The output's name.
    pub name: String,
    /// The names of the sizes.
    pub depends_on: Vec<String>,
}

impl Dependence {
    pub(crate) fn of_outputs(dynamism: &cost::Dynamism) -> Vec<Self> {
        dynamism.outputs.iter().cloned().map(|(name, depends_on)| Self { name, depends_on }).collect()
    }
}

/// The cost at some sizes, or the line of the contract that they break.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Point {
    /// The sizes that are swept or varied.
    #[serde(serialize_with = "as_object")]
    #[cfg_attr(test, schemars(with = "BTreeMap<String, i64>"))]
    pub sizes: Vec<(String, i64)>,
    /// The requirement or assumption that they break.
    pub broken: Option<Clause>,
    /// The numbers, unless they break one.
    #[serde(flatten)]
    pub figures: Option<Figures>,
}

impl Point {
    /// From what `Cost::at` or `Cost::broken_at` says of these sizes.
    pub fn new(sizes: &[(&str, i64)], outcome: Result<&cost::Figures, &shapecheck_analysis::Clause>) -> Self {
        let figures = |at: &cost::Figures| Figures {
            flops: at.flops,
            matrix_flops: at.matrix_flops,
            convolution_flops: at.convolution_flops,
            elementwise_flops: at.elementwise_flops,
            activation_bytes: at.activation_bytes,
            peak_bytes: at.peak_bytes,
            peak_node: at.peak_node.clone(),
        };
        Self {
            sizes: sizes.iter().map(|&(name, value)| (name.into(), value)).collect(),
            broken: outcome.err().map(Clause::from),
            figures: outcome.ok().map(figures),
        }
    }
}

/// A cost in numbers.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Figures {
    /// The sum of `matrix_flops`, `convolution_flops` and `elementwise_flops`.
    pub flops: i128,
    /// The FLOPs of matrix products.
    pub matrix_flops: i128,
    /// The FLOPs of convolutions.
    pub convolution_flops: i128,
    /// An estimate of all other FLOPs.
    pub elementwise_flops: i128,
    /// The bytes of all that the nodes write.
    pub activation_bytes: i128,
    /// The most bytes of activations that are alive at once.
    pub peak_bytes: i128,
    /// The first node at which that many are.
    pub peak_node: Option<String>,
}

/// The largest value of a size at which a model fits in some memory.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Fit {
    /// The memory.
    pub bytes: u128,
    /// The size that is varied.
    pub size: String,
    /// Null if no value fits.
    pub largest: Option<i64>,
    /// The percentage that was added to the weights and the peak activations, for all that is not counted.
    pub headroom: u32,
}

impl Fit {
    /// From the arguments and the result of `Cost::fit`.
    pub fn new(bytes: u128, size: &str, largest: Option<i64>) -> Self {
        Self { bytes, size: size.into(), largest, headroom: 0 }
    }
}

impl Source<'_> {
    /// A model in error has no `cost`.
    pub fn cost(&self, cost: Option<&cost::Cost>, points: Vec<Point>, fit: Option<Fit>) -> CostOutcome {
        let (overview, diagnostics) = (self.overview(), self.diagnostics());
        let Some(cost) = cost else {
            return CostOutcome::Refused(
                CostRefusal { overview, rejection: self.rejection_keys(), diagnostics }.into(),
            );
        };
        let peak = |peak: &cost::Peak| Peak { bytes: (&peak.bytes).into(), located: Located::at(&peak.node) };
        let parts = |parts: &BTreeMap<String, cost::Work>| {
            parts.iter().map(|(name, work)| Part { name: name.clone(), work: work.into() }).collect()
        };
        CostOutcome::Costed(Box::new(Cost {
            overview,
            total: (&cost.total).into(),
            weight_bytes: cost.weight_bytes,
            peak_bytes: (&cost.peak_bytes).into(),
            peaks: cost.peaks.iter().map(peak).collect(),
            operators: parts(&cost.by_operator),
            modules: parts(&cost.by_module),
            caveats: each(&cost.caveats),
            unknowns: each(&cost.unknowns),
            values: ValueCounts::of(&cost.dynamism),
            outputs: Dependence::of_outputs(&cost.dynamism),
            points,
            fit,
            diagnostics,
        }))
    }
}
