//! All that an analysis is told, beside the model.

mod custom;

pub(crate) use custom::CustomRule;
pub use custom::CustomRules;
use shapecheck_dim::Interval;
use shapecheck_types::internal::Levels;
pub(crate) use shapecheck_types::internal::rule_body::is_rule_body;

use crate::rule::{Node, Outcome};
use crate::{Condition, Formula, Tensor, Type};

/// The rule of an operator that shapecheck knows.
pub type BuiltInRule = fn(&Node) -> Outcome;

/// The user's options as plain data. The methods of `shapecheck::Options` say what each field means.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Settings {
    /// Finds the built-in rule for a domain and a name.
    pub built_in: fn(&str, &str) -> Option<BuiltInRule>,
    pub dims: Vec<(String, Formula)>,
    pub inputs: Vec<(String, Type)>,
    pub values: Vec<(String, Tensor)>,
    pub assumptions: Vec<Condition>,
    pub levels: Levels,
    pub rules: CustomRules,
    pub strict: bool,
    pub trust_declared: bool,
    pub freeze_initializers: bool,
    pub max_passes: Option<usize>,
    pub separate_axes: bool,
    pub require_loadable: bool,
    /// The size names to drop, where an earlier analysis of the model has settled that.
    pub dropped_names: Option<Vec<String>>,
    /// Where the unknowns of an earlier analysis are, in the order of the walk. Assumptions may then name them.
    pub anchors: Vec<Anchor>,
    /// For the analysis of one feed: the least and the greatest element of each large integer input. The `values` are
    /// then no assumptions.
    pub feed: Option<Vec<(String, [i64; 2])>>,
    /// Frozen sizes with their bounds, for an analysis that only looks for the nodes that hold them there.
    pub thawed: Vec<(String, Interval)>,
}

/// The first place at which an unknown shows. Unlike a symbol, it means the same in every analysis of the model.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Anchor {
    pub name: String,
    pub value: String,
    pub scope: Vec<String>,
    /// Whether `index` counts elements, and not the sizes in the type.
    pub is_element: bool,
    pub index: usize,
    /// Whether the unknown is only the newest name in that size, as in `if_1 + 24`.
    pub is_part: bool,
}

impl Settings {
    /// The model as it is, with these built-in rules.
    pub fn new(built_in: fn(&str, &str) -> Option<BuiltInRule>) -> Self {
        Self {
            built_in,
            dims: Vec::new(),
            inputs: Vec::new(),
            values: Vec::new(),
            assumptions: Vec::new(),
            levels: Levels::default(),
            rules: CustomRules::default(),
            strict: false,
            trust_declared: false,
            freeze_initializers: false,
            max_passes: None,
            separate_axes: false,
            require_loadable: false,
            dropped_names: None,
            anchors: Vec::new(),
            feed: None,
            thawed: Vec::new(),
        }
    }

    /// The same with one more assumption.
    #[must_use]
    pub fn assume(mut self, condition: Condition) -> Self {
        self.assumptions.push(condition);
        self
    }

    /// Whether the user has said anything about the input sizes.
    pub fn chooses_sizes(&self) -> bool {
        !(self.dims.is_empty() && self.inputs.is_empty() && self.assumptions.is_empty())
    }
}
