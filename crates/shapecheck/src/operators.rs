//! Which operators have rules.

#[doc(inline)]
pub use shapecheck_report::operators::{KnownOperator, Support, UsedOperator, known_operators};

use crate::{Model, Options};

impl Model {
    /// The operators that its nodes call, by domain and name.
    pub fn operators(&self, options: &Options) -> Vec<UsedOperator> {
        shapecheck_report::operators::used_operators(&self.0, &options.0.rules)
    }
}
