//! The parts that several documents share.

use serde::{Serialize, Serializer};
use shapecheck_analysis as analysis;
use shapecheck_cost::Amount;
use shapecheck_engine::facts;
use shapecheck_types::{Formula, Location, Type};

use super::{each, spelled};
use crate::Source;

/// The keys that open each document about a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
#[non_exhaustive]
pub struct Overview {
    /// The model's path.
    pub model: String,
    /// Whether no diagnostic is an error.
    pub consistent: bool,
    /// The names of the input sizes that are not pinned.
    pub input_sizes: Vec<String>,
    /// The input sizes whose own names cannot stand in a formula.
    pub aliases: Vec<Alias>,
    /// The size names that tie no axes together.
    pub dropped_names: Vec<DroppedName>,
}

/// An input size that has another name in formulas than in the model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
#[non_exhaustive]
pub struct Alias {
    /// The name in formulas.
    pub name: String,
    /// The name in the model.
    pub original: String,
}

/// A size name of the model that ties no axes together.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
#[non_exhaustive]
pub struct DroppedName {
    /// The name in the model.
    pub name: String,
    /// The names that its axes have instead.
    pub sizes: Vec<String>,
}

/// A size or an amount.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(untagged)]
pub enum Size {
    /// An exact integer. An amount may pass 64 bits.
    Number(i128),
    /// A formula, spelled as in Python.
    Formula(String),
}

impl Size {
    /// `None` for the anonymous unknown.
    pub(crate) fn of(size: &Formula) -> Option<Self> {
        let formula = || (!size.is_unknown()).then(|| Self::Formula(size.to_string()));
        size.constant().map(|number| Self::Number(number.into())).or_else(formula)
    }
}

impl From<&Amount> for Size {
    fn from(amount: &Amount) -> Self {
        amount.constant().map_or_else(|| Self::Formula(amount.to_string()), Self::Number)
    }
}

/// The keys that give a value's type.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Typed {
    /// The whole type, as in `float[n, 3]`.
    #[serde(rename = "type")]
    pub ty: String,
    /// The element type of a tensor, if it is known.
    pub element: Option<String>,
    /// The sizes of a tensor of known rank. One of which nothing is known is null.
    pub shape: Option<Vec<Option<Size>>>,
}

impl From<&Type> for Typed {
    fn from(ty: &Type) -> Self {
        Self {
            ty: ty.to_string(),
            element: ty.elem().map(|elem| elem.name().into()),
            shape: ty.shape().map(|shape| shape.iter().map(Size::of).collect()),
        }
    }
}

/// The keys that say where a node is.
#[derive(Default, Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Located {
    /// The node's name or, if it has none, its operator and first output. Null if there is no node.
    pub node: Option<String>,
    /// Its operator.
    pub operator: Option<String>,
    /// The subgraphs and functions around it, from the outermost.
    pub scope: Vec<String>,
}

impl Located {
    pub(crate) fn at(node: &Option<Location>) -> Self {
        node.as_ref().map(Self::from).unwrap_or_default()
    }
}

impl From<&Location> for Located {
    fn from(node: &Location) -> Self {
        Self { node: Some(node.name.clone()), operator: Some(node.operator.clone()), scope: node.scope.clone() }
    }
}

/// A requirement or an assumption.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Clause {
    /// What must hold. Null if it is not about sizes.
    pub condition: Option<String>,
    /// The condition under which its node runs, if it may not and that can be said of the input sizes.
    pub guard: Option<String>,
    /// Why, for people.
    pub reason: String,
    /// The inputs that it is about: for each size in the condition, the first input that has it.
    pub inputs: Vec<String>,
    /// The node that states it.
    #[serde(flatten)]
    pub located: Located,
}

impl From<&analysis::Clause> for Clause {
    fn from(clause: &analysis::Clause) -> Self {
        Self {
            condition: clause.condition.as_ref().map(ToString::to_string),
            guard: clause.guard.as_ref().map(ToString::to_string),
            reason: clause.reason.clone(),
            inputs: clause.inputs.clone(),
            located: Located::at(&clause.node),
        }
    }
}

/// The keys that say why the chosen sizes are refused. They are empty if no size is.
#[derive(Default, Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Rejection {
    /// The requirements that the sizes break.
    pub broken: Vec<Clause>,
    /// For each size at fault, the nearest values that work.
    pub nearest: Vec<Nearest>,
    /// Values of several sizes that work together, where no single change does.
    #[serde(serialize_with = "as_object")]
    #[cfg_attr(test, schemars(with = "std::collections::BTreeMap<String, i64>"))]
    pub together: Vec<(String, i64)>,
    /// Whether every node was checked at the sizes offered. Null if no size was refused.
    pub offers_are_checked: Option<bool>,
}

impl From<&analysis::Rejection> for Rejection {
    fn from(rejection: &analysis::Rejection) -> Self {
        Self {
            broken: each(&rejection.broken),
            nearest: each(&rejection.nearest),
            together: rejection.together.clone(),
            offers_are_checked: Some(rejection.offers_are_checked),
        }
    }
}

pub(super) fn as_object<S: Serializer>(pairs: &[(String, i64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

/// The values of one size that work, next to one that is refused.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
#[non_exhaustive]
pub struct Nearest {
    /// The size.
    pub name: String,
    /// The value that was chosen.
    pub refused: i64,
    /// The nearest smaller value that works.
    pub below: Option<i64>,
    /// The nearest larger value that works.
    pub above: Option<i64>,
}

impl From<&analysis::Nearest> for Nearest {
    fn from(near: &analysis::Nearest) -> Self {
        Self { name: near.name.clone(), refused: near.refused, below: near.below, above: near.above }
    }
}

/// A size that is no formula of the input sizes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unknown {
    /// Its name in formulas.
    pub name: String,
    /// Why it is unknown, as a name such as `data`.
    pub cause: String,
    /// A number that it is never below.
    pub at_least: Option<i64>,
    /// A size that it is never above.
    pub at_most: Option<Size>,
    /// The same without other unknowns: a number, or a formula of the input sizes.
    pub ceiling: Option<Size>,
    /// The input that it comes from, if no node makes it.
    pub input: Option<String>,
    /// The node that makes it.
    #[serde(flatten)]
    pub located: Located,
}

impl From<&facts::Unknown> for Unknown {
    fn from(unknown: &facts::Unknown) -> Self {
        Self {
            name: unknown.name.clone(),
            cause: unknown.cause.name().into(),
            at_least: unknown.at_least,
            at_most: Size::of(&unknown.at_most),
            ceiling: Size::of(&unknown.ceiling),
            input: unknown.input.clone(),
            located: Located::at(&unknown.node),
        }
    }
}

impl Source<'_> {
    pub(crate) fn overview(&self) -> Overview {
        let facts = self.findings.facts();
        let alias = |it: &facts::Alias| Alias { name: it.name.clone(), original: it.original.clone() };
        let dropped = |it: &facts::DroppedName| DroppedName { name: it.name.clone(), sizes: it.sizes.clone() };
        Overview {
            model: spelled(&self.path),
            consistent: self.findings.is_consistent(),
            input_sizes: facts.free_sizes().to_vec(),
            aliases: facts.inputs().aliases.iter().map(alias).collect(),
            dropped_names: facts.inputs().dropped.iter().map(dropped).collect(),
        }
    }

    pub(super) fn rejection_keys(&self) -> Rejection {
        self.rejection().map(Rejection::from).unwrap_or_default()
    }
}
