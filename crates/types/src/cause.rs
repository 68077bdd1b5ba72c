//! Why something is not known.

use std::fmt;

/// Why a size or a rank is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cause {
    /// It depends on the elements of a tensor.
    Data,
    /// An operator has no rule.
    NoRule,
    /// It differs between two branches, between the trips of a loop, or between the elements of a sequence.
    Join,
    /// It depends on which trip of a loop is running.
    Trip,
    /// A limit on work or size was reached.
    Budget,
    /// It follows from the input sizes, but by no formula that is always right, as after rounding a float.
    NoFormula,
    /// The model does not declare it for an input.
    Input,
    /// It depends on external data that is not at hand.
    MissingData,
    /// A node is in error.
    Error,
}

impl Cause {
    /// A name that never changes, such as `no-rule`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Data => "data",
            Self::NoRule => "no-rule",
            Self::Join => "join",
            Self::Trip => "trip",
            Self::Budget => "budget",
            Self::NoFormula => "no-formula",
            Self::Input => "input",
            Self::MissingData => "missing-data",
            Self::Error => "error",
        }
    }

    /// What a user can do about it.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Data => {
                "if the tensor is really constant, fix it with --value or --freeze-initializers; otherwise plan for the bound, or give one with --assume"
            }
            Self::NoRule => "give the operator a rule with --rules, or declare the types of its outputs in the model",
            Self::Join => {
                "decide the condition or the trip count with --dim, --value or --assume, or make the paths agree"
            }
            Self::Trip => "nothing is lost: the size is a formula of the trip's number",
            Self::Budget => "raise --max-passes if it is set, or fold the model's large constants first",
            Self::NoFormula => "pin the input sizes with --dim, or narrow them with --assume",
            Self::Input => "give the input's type with --input",
            Self::MissingData => "put the external data file beside the model",
            Self::Error => "fix the error",
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Data => "depends on data",
            Self::NoRule => "the operator has no rule",
            Self::Join => "differs between branches, trips or elements",
            Self::Trip => "the number of the trip",
            Self::Budget => "a limit was reached",
            Self::NoFormula => "no formula is always right",
            Self::Input => "the input does not declare it",
            Self::MissingData => "external data is missing",
            Self::Error => "the node is in error",
        })
    }
}
