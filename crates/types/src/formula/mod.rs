//! Sizes and conditions as values that stand apart from any analysis.

mod build;
mod kind;

use std::fmt;
use std::str::FromStr;

pub use kind::{ConditionKind, FormulaKind};
use shapecheck_dim::Expr;

use crate::Error;
use crate::internal::ErrorInternals;

/// A size: an integer, a formula over named sizes, or an anonymous unknown. It prints as Python, or as `?`.
///
/// It is a tree: [`kind`](Self::kind) takes it apart, and `+`, `-`, `*` and the methods under "Building" put one together.
///
/// `==` compares spellings. Whether two formulas are always equal is a question for a [`Solver`](crate::Solver) or an
/// `Analysis`.
///
/// ```
/// # use shapecheck_types as shapecheck;
/// let rows: shapecheck::Formula = "(height + 31)//32".parse()?;
/// assert_eq!(rows.evaluate(|name| (name == "height").then_some(224)), Some(7));
/// # Ok::<(), shapecheck::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Formula(pub(crate) Option<Expr>);

/// A statement about named sizes, such as `height % 16 == 0`. It prints as Python.
///
/// It is a tree: [`kind`](Self::kind) takes it apart. The comparisons of [`Formula`] make one, and `&`, `|` and `!` combine them.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Condition(pub(crate) Expr);

impl Formula {
    /// A size of which nothing is known. Two of them need not be equal.
    pub const UNKNOWN: Self = Self(None);

    /// Whether this is the anonymous unknown.
    pub fn is_unknown(&self) -> bool {
        self.0.is_none()
    }

    /// The value of a constant.
    pub fn constant(&self) -> Option<i64> {
        match self.0 {
            Some(Expr::Int(value)) => Some(value),
            _ => None,
        }
    }

    /// The sizes that it mentions, each once.
    pub fn names(&self) -> Vec<&str> {
        self.0.as_ref().map_or_else(Vec::new, Expr::names)
    }

    /// The value at the given sizes. `None` for an unknown, a missing size, a division by zero or an overflow.
    pub fn evaluate(&self, size_of: impl Fn(&str) -> Option<i64>) -> Option<i128> {
        self.0.as_ref()?.evaluate(&size_of)
    }
}

impl Condition {
    /// The sizes that it mentions, each once.
    pub fn names(&self) -> Vec<&str> {
        self.0.names()
    }

    /// Whether it holds at the given sizes. `None` if that depends on a missing size or on a division by zero.
    pub fn evaluate(&self, size_of: impl Fn(&str) -> Option<i64>) -> Option<bool> {
        self.0.evaluate(&size_of).map(|truth| truth != 0)
    }
}

/// The methods that only the workspace may use.
#[easy_ext::ext(FormulaInternals)]
pub impl Formula {
    /// Wraps the solver's tree. `None` is the anonymous unknown.
    fn of(expr: impl Into<Option<Expr>>) -> Self {
        Self(expr.into())
    }

    /// That tree.
    fn expr(&self) -> Option<&Expr> {
        self.0.as_ref()
    }
}

/// The methods that only the workspace may use.
#[easy_ext::ext(ConditionInternals)]
pub impl Condition {
    /// Wraps the solver's tree.
    fn of(expr: Expr) -> Self {
        Self(expr)
    }

    /// That tree.
    fn expr(&self) -> &Expr {
        &self.0
    }
}

impl From<i64> for Formula {
    fn from(value: i64) -> Self {
        Self(Some(Expr::Int(value)))
    }
}

impl FromStr for Formula {
    type Err = Error;

    /// Reads Python's spelling or SymPy's, or `?`.
    fn from_str(text: &str) -> Result<Self, Error> {
        if text.trim() == "?" {
            return Ok(Self::UNKNOWN);
        }
        match text.parse::<Expr>().map_err(|error| Error::syntax(text, error))? {
            expr if expr.is_condition() => Err(Error::syntax(text, "this is a condition, not a size")),
            expr => Ok(Self(Some(expr))),
        }
    }
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.parse::<Expr>().map_err(|error| Error::syntax(text, error))? {
            expr if expr.is_condition() => Ok(Self(expr)),
            _ => Err(Error::syntax(text, "a condition needs a comparison, as in `seq >= 2`")),
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(expr) => expr.fmt(f),
            None => f.write_str("?"),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
