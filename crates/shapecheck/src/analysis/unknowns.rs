//! The names in formulas that are not the model's own.

use std::fmt;

use rustc_hash::FxHashSet;
use shapecheck_dim::{Interval, Symbol};

use super::Analysis;
use crate::engine::Engine;
use crate::engine::symbols::{Meaning, Site};
use crate::{Formula, Location};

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

/// A size that has a made-up name. It stands for one size throughout a run or, inside a loop's body, a trip.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unknown {
    /// The name in formulas.
    pub name: String,
    /// Why it is no formula of the input sizes.
    pub cause: Cause,
    /// The node at which that began.
    pub node: Option<Location>,
    /// The input at which that began, where it was no node.
    pub input: Option<String>,
    /// If it stands for an element of a small integer tensor, the value's [path](crate::Value::path) and the element's
    /// position in row-major order.
    pub element: Option<(String, usize)>,
    /// A lower bound, if one is known.
    pub at_least: Option<i64>,
    /// An upper bound, or [`Formula::UNKNOWN`].
    pub at_most: Formula,
}

/// The name that stands in formulas for an input size whose own name cannot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alias {
    /// The name in formulas.
    pub name: String,
    /// The name in the model.
    pub original: String,
}

/// A name of the model's that is not believed to stand for one size, or for its formula.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DroppedName {
    /// The name in the model. A pin or an assumption that uses it applies to each of its axes.
    pub name: String,
    /// The names that those axes have instead.
    pub sizes: Vec<String>,
}

impl Analysis {
    /// The made-up names that occur in the types, in the order of the model.
    pub fn unknowns(&self) -> Vec<Unknown> {
        let engine = self.engine();
        let sizes = self.descriptions.distinct.iter().flat_map(|description| description.dims.sizes());
        let sizes: FxHashSet<_> = sizes.filter(|&size| engine.loss_in(size).is_some()).collect();
        let mut symbols: Vec<Symbol> = sizes.into_iter().flat_map(|size| engine.solver().symbols(size)).collect();
        symbols.sort_unstable();
        symbols.dedup();
        symbols.into_iter().filter_map(|symbol| Unknown::of(&engine, symbol)).collect()
    }
}

impl Unknown {
    /// `None` for an input size.
    pub(crate) fn of(engine: &Engine, symbol: Symbol) -> Option<Self> {
        let meaning = engine.meaning(symbol);
        let (loss, dim) = (meaning.loss()?, engine.symbols.borrow().entry(symbol).dim);
        let bounds = engine.solver().bounds(dim);
        let is_short =
            |bound: &Formula| bound.0.as_ref().is_some_and(|expr| expr.width() <= super::describe::MAX_INEXACT_WIDTH);
        let at_most = engine.symbols.borrow().entry(symbol).at_most;
        let stated =
            Some(engine.formula_if_named(engine.resolve(at_most))).filter(is_short).unwrap_or(Formula::UNKNOWN);
        let is_tighter = bounds.greatest < Interval::SIZE.greatest
            && stated.constant().is_none_or(|stated| bounds.greatest < stated);
        let (node, input) = place(engine, loss.site);
        Some(Self {
            name: engine.name(symbol).to_string(),
            cause: loss.cause,
            node,
            input,
            element: match meaning {
                Meaning::Element { value, index, .. } => {
                    let mut path = engine.graph_path(engine.model.value_graph(value));
                    path.push(engine.model.value_name(value).into());
                    Some((path.join(" > "), index))
                }
                _ => None,
            },
            at_least: Some(bounds.least).filter(|&least| least > i32::MIN.into()),
            at_most: if is_tighter && stated.names().is_empty() { bounds.greatest.into() } else { stated },
        })
    }
}

/// The node at a site, or else the input.
pub(super) fn place(engine: &Engine, site: Site) -> (Option<Location>, Option<String>) {
    match site {
        Site::Node(node) => (Some(engine.locate(node)), None),
        Site::Value(value) => (None, Some(engine.model.value_name(value).into())),
    }
}
