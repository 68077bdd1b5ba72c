//! How dynamic a model is.

use shapecheck_analysis::{Findings, Role};
use shapecheck_engine::facts::Precision;

/// The inputs and computed values of a model, by what their shapes depend on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dynamism {
    /// Those whose sizes are all numbers.
    pub fixed: usize,
    /// Those whose sizes are formulas of the input sizes.
    pub symbolic: usize,
    /// Those with a size that is no such formula, as one that depends on data.
    pub dependent: usize,
    /// Those whose element type or rank is unknown.
    pub partial: usize,
    /// Each output's name, with the input sizes and the unknowns that its shape depends on.
    pub outputs: Vec<(String, Vec<String>)>,
}

impl Dynamism {
    pub(crate) fn new(analysis: &Findings) -> Self {
        let mut dynamism = Self::default();
        for value in analysis.values().filter(|value| value.role() != Role::Constant) {
            match value.precision() {
                Precision::Unreachable => {}
                Precision::Static => dynamism.fixed += 1,
                Precision::Symbolic => dynamism.symbolic += 1,
                Precision::Dependent => dynamism.dependent += 1,
                _ => dynamism.partial += 1,
            }
        }
        for output in analysis.outputs() {
            let mut names: Vec<String> = Vec::new();
            for name in output.ty().sizes().iter().flat_map(|size| size.names()) {
                if !names.iter().any(|seen| seen == name) {
                    names.push(name.into());
                }
            }
            dynamism.outputs.push((output.name().into(), names));
        }
        dynamism
    }
}
