//! What a user may tell an analysis.

use crate::rule::Rules;
use crate::{Condition, Formula, Type};

/// What to take for granted in an analysis, and how strict to be.
///
/// ```
/// let options = shapecheck::Options::new().dim("batch", 1).assume("seq >= 2".parse()?);
/// # Ok::<(), shapecheck::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) dims: Vec<(String, Formula)>,
    pub(crate) inputs: Vec<(String, Type)>,
    pub(crate) assumptions: Vec<Condition>,
    pub(crate) rules: Rules,
    pub(crate) strict: bool,
    pub(crate) trust_declared: bool,
    pub(crate) freeze_initializers: bool,
    pub(crate) max_passes: Option<usize>,
    pub(crate) separate_axes: bool,
    pub(crate) require_loadable: bool,
    /// The size names to drop, where an earlier analysis of the model has settled that.
    pub(crate) dropped_names: Option<Vec<String>>,
}

impl Options {
    /// The model as it is.
    pub fn new() -> Self {
        Self::default()
    }

    /// Pins an input size to a number, or to a formula of the other input sizes.
    pub fn dim(mut self, name: impl Into<String>, size: impl Into<Formula>) -> Self {
        self.dims.push((name.into(), size.into()));
        self
    }

    /// Replaces an input's declared type.
    pub fn input(mut self, name: impl Into<String>, ty: Type) -> Self {
        self.inputs.push((name.into(), ty));
        self
    }

    /// Takes a condition on the input sizes for granted.
    pub fn assume(mut self, condition: Condition) -> Self {
        self.assumptions.push(condition);
        self
    }

    /// Adds rules for custom operators. They win over built-in rules and over those added before.
    pub fn rules(mut self, rules: Rules) -> Self {
        self.rules.extend(rules);
        self
    }

    /// Makes a declared type that differs from the inferred one an error, and not a warning.
    pub fn strict(mut self, strict: bool) -> Self {
        self.strict = strict;
        self
    }

    /// Believes the declared types of all values, and lists that as an assumption.
    pub fn trust_declared(mut self, trust: bool) -> Self {
        self.trust_declared = trust;
        self
    }

    /// Takes an input that has an initializer for a constant.
    pub fn freeze_initializers(mut self, freeze: bool) -> Self {
        self.freeze_initializers = freeze;
        self
    }

    /// Limits the passes over one loop's body. Past the limit nothing is known of its states but their element types.
    pub fn max_passes(mut self, passes: usize) -> Self {
        self.max_passes = Some(passes);
        self
    }

    /// Gives each axis of the inputs a size of its own, also where the model gives several axes one name, or names
    /// one by a formula. See [`Analysis::dropped_names`](crate::Analysis::dropped_names).
    pub fn separate_axes(mut self, separate: bool) -> Self {
        self.separate_axes = separate;
        self
    }

    /// Makes a fault for which onnxruntime and onnx's checker both refuse the file an error, and not a warning.
    /// `shapecheck check` does so.
    pub fn require_loadable(mut self, require: bool) -> Self {
        self.require_loadable = require;
        self
    }

    /// Whether the user has said anything about the input sizes.
    pub(crate) fn chooses_sizes(&self) -> bool {
        !(self.dims.is_empty() && self.inputs.is_empty() && self.assumptions.is_empty())
    }
}
