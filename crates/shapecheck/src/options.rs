//! What a user may tell an analysis.

use shapecheck_engine::Settings;

use crate::rule::Rules;
use crate::{Code, Condition, Formula, Tensor, Type};

/// What to take for granted in an analysis, and how strict to be.
///
/// ```
/// let options = shapecheck::Options::new().dim("batch", 1).assume("seq >= 2".parse()?);
/// # Ok::<(), shapecheck::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Options(pub(crate) Settings);

impl Default for Options {
    fn default() -> Self {
        Self(Settings::new(shapecheck_operators::find))
    }
}

impl Options {
    /// The model as it is.
    pub fn new() -> Self {
        Self::default()
    }

    /// Pins an input size to a number, or to a formula of the other input sizes. A pin to a name that the model lacks
    /// renames the size.
    pub fn dim(mut self, name: impl Into<String>, size: impl Into<Formula>) -> Self {
        self.0.dims.push((name.into(), size.into()));
        self
    }

    /// Replaces an input's declared type.
    pub fn input(mut self, name: impl Into<String>, ty: Type) -> Self {
        self.0.inputs.push((name.into(), ty));
        self
    }

    /// Fixes the elements of an input, of which there may be up to 64. They are converted to the input's element type,
    /// and a list takes the input's shape. A fold makes such an input a constant.
    ///
    /// ```
    /// use shapecheck::{ElemType, Options, Tensor};
    ///
    /// let options = Options::new().value("sr", Tensor::from_ints(ElemType::Int64, &[], &[16000])?);
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn value(mut self, name: impl Into<String>, elements: Tensor) -> Self {
        self.0.values.push((name.into(), elements));
        self
    }

    /// Takes a condition for granted. It may name input sizes, elements of small inputs, and unknowns.
    pub fn assume(mut self, condition: Condition) -> Self {
        self.0.assumptions.push(condition);
        self
    }

    /// Adds rules for custom operators. They win over built-in rules and over those added before.
    pub fn rules(mut self, rules: Rules) -> Self {
        self.0.rules.extend(rules.0);
        self
    }

    /// Makes a declared type that differs from the inferred one an error, and not a warning.
    pub fn strict(mut self, strict: bool) -> Self {
        self.0.strict = strict;
        self
    }

    /// Makes each warning or note of this code an error. That wins over [`allow`](Self::allow).
    pub fn deny(mut self, code: Code) -> Self {
        self.0.levels.denied.push(code);
        self
    }

    /// Makes every warning an error, unless its code is [allowed](Self::allow).
    pub fn deny_warnings(mut self, deny: bool) -> Self {
        self.0.levels.denies_warnings = deny;
        self
    }

    /// Leaves out the warnings and notes of this code. An error is always reported.
    pub fn allow(mut self, code: Code) -> Self {
        self.0.levels.allowed.push(code);
        self
    }

    /// Believes the declared types of all values, and lists that as an assumption.
    pub fn trust_declared(mut self, trust: bool) -> Self {
        self.0.trust_declared = trust;
        self
    }

    /// Takes an input that has an initializer for a constant.
    pub fn freeze_initializers(mut self, freeze: bool) -> Self {
        self.0.freeze_initializers = freeze;
        self
    }

    /// Limits the passes over one loop's body. Past the limit nothing is known of its states but their element types.
    pub fn max_passes(mut self, passes: usize) -> Self {
        self.0.max_passes = Some(passes);
        self
    }

    /// Gives each axis of the inputs a size of its own, also where the model gives several axes one name, or names
    /// one by a formula. See [`Analysis::dropped_names`](crate::Analysis::dropped_names).
    pub fn separate_axes(mut self, separate: bool) -> Self {
        self.0.separate_axes = separate;
        self
    }

    /// Makes a fault for which onnxruntime and onnx's checker both refuse the file an error, and not a warning.
    /// `shapecheck check` does so.
    pub fn require_loadable(mut self, require: bool) -> Self {
        self.0.require_loadable = require;
        self
    }
}
