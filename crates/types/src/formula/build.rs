//! Putting formulas and conditions together.

use std::ops::{Add, BitAnd, BitOr, Mul, Neg, Not, Sub};
use std::sync::Arc;

use shapecheck_dim::{Arithmetic, Comparison, Expr, is_name};

use super::{Condition, Formula};
use crate::Error;
use crate::internal::ErrorInternals;

/// # Building
///
/// These build the tree as it is written. A [`Solver`](crate::Solver) simplifies it. Arithmetic on
/// [`UNKNOWN`](Self::UNKNOWN) gives `UNKNOWN`, and a comparison with it gives `None`.
///
/// ```
/// # use shapecheck_types as shapecheck;
/// use shapecheck::{Formula, Solver};
///
/// let height = Formula::name("height")?;
/// let rows = (&height + 31).floor_div(32);
/// assert_eq!(rows.to_string(), "(height + 31)//32");
/// assert_eq!(Solver::new().simplify(&(&rows + &rows)).to_string(), "2*((height + 31)//32)");
///
/// let fits = rows.at_most(7).unwrap() & height.modulo(2).equals(0).unwrap();
/// assert_eq!(fits.to_string(), "(height + 31)//32 <= 7 and height % 2 == 0");
/// # Ok::<(), shapecheck::Error>(())
/// ```
impl Formula {
    /// The size of that name. It fails on a text that would not read back as one name, such as `batch size`.
    pub fn name(name: &str) -> Result<Self, Error> {
        if is_name(name) {
            Ok(Self(Some(Expr::Name(name.into()))))
        } else {
            Err(Error::syntax(name, "this is no name"))
        }
    }

    /// `self//divisor`, rounded down.
    pub fn floor_div(&self, divisor: impl Into<Self>) -> Self {
        self.combined(Arithmetic::FloorDiv, divisor.into())
    }

    /// `self % divisor`.
    pub fn modulo(&self, divisor: impl Into<Self>) -> Self {
        self.combined(Arithmetic::Mod, divisor.into())
    }

    /// `min(...)` of one formula or more. (`a.min(b)` is [`Ord::min`], which compares spellings.)
    pub fn min_of(operands: impl IntoIterator<Item = Self>) -> Self {
        Self(listing(operands, Expr::Min))
    }

    /// `max(...)` of one formula or more.
    pub fn max_of(operands: impl IntoIterator<Item = Self>) -> Self {
        Self(listing(operands, Expr::Max))
    }

    /// `self == other`.
    pub fn equals(&self, other: impl Into<Self>) -> Option<Condition> {
        self.compared(Comparison::Eq, other.into())
    }

    /// `self != other`.
    pub fn differs_from(&self, other: impl Into<Self>) -> Option<Condition> {
        self.compared(Comparison::Ne, other.into())
    }

    /// `self < other`.
    pub fn below(&self, other: impl Into<Self>) -> Option<Condition> {
        self.compared(Comparison::Lt, other.into())
    }

    /// `self <= other`.
    pub fn at_most(&self, other: impl Into<Self>) -> Option<Condition> {
        self.compared(Comparison::Le, other.into())
    }

    /// `self > other`.
    pub fn above(&self, other: impl Into<Self>) -> Option<Condition> {
        self.compared(Comparison::Gt, other.into())
    }

    /// `self >= other`.
    pub fn at_least(&self, other: impl Into<Self>) -> Option<Condition> {
        self.compared(Comparison::Ge, other.into())
    }

    /// `self in (...)`, for one option or more.
    pub fn one_of(&self, options: impl IntoIterator<Item = Self>) -> Option<Condition> {
        let all: Arc<[Expr]> = [self.clone()].into_iter().chain(options).map(|it| it.0).collect::<Option<_>>()?;
        (all.len() > 1).then_some(Condition(Expr::In(all)))
    }

    /// The formula with each name replaced for which `replacement` gives something.
    pub fn substitute(&self, replacement: impl Fn(&str) -> Option<Self>) -> Self {
        Self(self.0.as_ref().and_then(|expr| substituted(expr, &replacement)))
    }

    fn combined(&self, operation: Arithmetic, other: Self) -> Self {
        Self(self.0.clone().zip(other.0).map(|(a, b)| Expr::binary(a, operation, b)))
    }

    fn compared(&self, comparison: Comparison, other: Self) -> Option<Condition> {
        Some(Condition(Expr::compare(self.0.clone()?, comparison, other.0?)))
    }
}

impl Condition {
    /// Like [`Formula::substitute`]. `None` if a name becomes [`Formula::UNKNOWN`].
    pub fn substitute(&self, replacement: impl Fn(&str) -> Option<Formula>) -> Option<Self> {
        substituted(&self.0, &replacement).map(Self)
    }
}

fn listing(operands: impl IntoIterator<Item = Formula>, operation: fn(Arc<[Expr]>) -> Expr) -> Option<Expr> {
    let mut operands: Vec<Expr> = operands.into_iter().map(|operand| operand.0).collect::<Option<_>>()?;
    if operands.len() > 1 { Some(operation(operands.into())) } else { operands.pop() }
}

fn substituted(expr: &Expr, replacement: &dyn Fn(&str) -> Option<Formula>) -> Option<Expr> {
    match expr {
        Expr::Name(name) => replacement(name).map_or_else(|| Some(expr.clone()), |formula| formula.0),
        _ => expr.map_operands(|operand| substituted(operand, replacement)),
    }
}

impl From<&Self> for Formula {
    fn from(formula: &Self) -> Self {
        formula.clone()
    }
}

impl From<Condition> for Formula {
    /// 1 where the condition holds, and 0 elsewhere.
    fn from(condition: Condition) -> Self {
        Self(Some(condition.0))
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident;)*) => {$(
        impl<T: Into<Formula>> $operator<T> for &Formula {
            type Output = Formula;
            fn $method(self, other: T) -> Formula {
                self.combined(Arithmetic::$operator, other.into())
            }
        }

        impl<T: Into<Self>> $operator<T> for Formula {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.combined(Arithmetic::$operator, other.into())
            }
        }
    )*};
}

arithmetic! {
    Add add;
    Sub sub;
    Mul mul;
}

impl Neg for Formula {
    type Output = Self;
    fn neg(self) -> Self {
        Self(self.0.map(|operand| Expr::Neg(operand.into())))
    }
}

impl BitAnd for Condition {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(Expr::And([self.0, other.0].into()))
    }
}

impl BitOr for Condition {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(Expr::Or([self.0, other.0].into()))
    }
}

impl Not for Condition {
    type Output = Self;
    fn not(self) -> Self {
        Self(Expr::Not(self.0.into()))
    }
}
