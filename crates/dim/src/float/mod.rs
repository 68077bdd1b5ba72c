//! Floats that are computed from sizes, and the integers that they round to.
//!
//! A float is followed as the fraction that arithmetic without rounding would give, and a bound on how far rounding
//! has moved it from there. [`estimate`] does that arithmetic. [`rounding`] tells up to which size the float and the
//! fraction round to the same integer.

mod estimate;
mod replay;
mod rounding;

use estimate::Estimate;
use replay::Operation;
pub use rounding::Rounding;

use crate::{Cond, Dim, Solver};

/// A float type, by the bits of its significand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Precision(pub u32);

impl Precision {
    /// That of `f32`.
    pub const SINGLE: Self = Self(24);
    /// That of `f64`.
    pub const DOUBLE: Self = Self(53);

    /// The most that one rounding changes a number by, as a share of it.
    fn unit(self) -> f64 {
        0.5f64.powi(self.0 as i32)
    }

    /// The largest power of two to divide by that stays clear of the subnormal numbers of each type with this precision.
    fn max_denominator(self) -> i64 {
        1 << self.0.min(14)
    }
}

/// A float.
#[derive(Clone, Copy, Debug)]
pub struct Float(Kind);

#[derive(Clone, Copy, Debug)]
enum Kind {
    Unknown,
    Constant(f64),
    Followed(Estimate),
}

/// Two floats as numerators over one denominator.
#[derive(Clone, Copy, Debug)]
pub struct Aligned {
    /// They compare as the floats do.
    pub numerators: [Dim; 2],
    /// Where that is so.
    pub holds: Cond,
    /// The denominator, if both floats are exactly these fractions.
    denominator: Option<i64>,
}

impl From<f64> for Float {
    fn from(value: f64) -> Self {
        Self(Kind::Constant(value))
    }
}

impl Float {
    /// Some float.
    pub const UNKNOWN: Self = Self(Kind::Unknown);

    /// The value, if it was made from one.
    pub fn constant(self) -> Option<f64> {
        if let Kind::Constant(value) = self.0 { Some(value) } else { None }
    }

    /// The integer that it was computed from.
    pub fn size(self) -> Option<Dim> {
        let Kind::Followed(estimate) = self.0 else { return None };
        Some(estimate.replay.map_or(estimate.numerator, |replay| replay.integer))
    }

    /// Whether anything is known of it.
    pub fn is_known(self) -> bool {
        !matches!(self.0, Kind::Unknown)
    }

    /// The value, if it is the same on every run.
    fn number(self) -> Option<f64> {
        match self.0 {
            Kind::Followed(it) if it.is_exact() && it.holds == Cond::TRUE => {
                Some(it.numerator.constant()? as f64 / it.denominator.constant()? as f64)
            }
            _ => self.constant(),
        }
    }

    fn estimate(self) -> Option<Estimate> {
        match self.0 {
            Kind::Unknown => None,
            Kind::Constant(value) => Estimate::of_constant(value),
            Kind::Followed(estimate) => Some(estimate),
        }
    }

    fn of(estimate: Option<Estimate>) -> Self {
        Self(estimate.map_or(Kind::Unknown, Kind::Followed))
    }
}

/// # Floats
///
/// Each operation rounds to the nearest float of its precision.
impl Solver {
    /// An integer as a float.
    pub fn float_of(&mut self, integer: Dim, precision: Precision) -> Float {
        Float::of(self.exactly(integer, 1, Cond::TRUE, precision))
    }

    /// `a + b`.
    pub fn float_sum(&mut self, a: Float, b: Float, precision: Precision) -> Float {
        self.operate(Operation::Add, a, b, precision)
    }

    /// `a - b`.
    pub fn float_difference(&mut self, a: Float, b: Float, precision: Precision) -> Float {
        let negated = match b.0 {
            Kind::Unknown => b,
            Kind::Constant(value) => Float::from(-value),
            Kind::Followed(estimate) => Float::of(Some(self.negated(estimate))),
        };
        self.operate(Operation::Add, a, negated, precision)
    }

    /// `a * b`.
    pub fn float_product(&mut self, a: Float, b: Float, precision: Precision) -> Float {
        self.operate(Operation::Multiply, a, b, precision)
    }

    /// `a / b`.
    pub fn float_quotient(&mut self, a: Float, b: Float, precision: Precision) -> Float {
        self.operate(Operation::Divide, a, b, precision)
    }

    fn operate(&mut self, operation: Operation, a: Float, b: Float, precision: Precision) -> Float {
        match (operation, a.number(), b.number()) {
            (Operation::Multiply | Operation::Divide, _, Some(1.0)) => return a,
            (Operation::Multiply, Some(1.0), _) => return b,
            (_, Some(a), Some(b)) if precision >= Precision::SINGLE => return operation.apply(a, b, precision).into(),
            _ => {}
        }
        let Some((left, right)) = a.estimate().zip(b.estimate()) else { return Float::UNKNOWN };
        let result = match operation {
            Operation::Add => self.sum_of(left, right, precision),
            Operation::Multiply => self.product_of(left, right, precision),
            Operation::Divide => self.quotient_of(left, right, precision),
        };
        let replay = match (a.number(), b.number()) {
            (_, Some(constant)) => left.replay_and(operation, constant, precision),
            (Some(constant), _) if operation != Operation::Divide => right.replay_and(operation, constant, precision),
            _ => None,
        };
        Float::of(result.map(|result| Estimate { replay: replay.filter(|_| !result.is_exact()), ..result }))
    }

    /// The greater of the two, or else the smaller.
    pub fn float_extremum(&mut self, a: Float, b: Float, greatest: bool, precision: Precision) -> Float {
        let both = a.estimate().zip(b.estimate());
        Float::of(both.and_then(|(a, b)| self.extremum_of(a, b, greatest, precision)))
    }

    /// The square root. Only that of a square is followed, which has no error.
    pub fn float_root(&mut self, square: Float, precision: Precision) -> Float {
        let square = square.estimate().filter(|it| it.is_exact() && it.denominator == Dim::Const(1));
        Float::of(square.and_then(|square| {
            let root = self.square_root(square.numerator)?;
            self.exactly(root, 1, square.holds, precision)
        }))
    }

    /// The value in another float type.
    pub fn float_cast(&mut self, float: Float, from: Precision, to: Precision) -> Float {
        match (float.0, float.estimate()) {
            _ if from == to => float,
            // A runtime may carry a half as a single, and then this cast does not show its rounding.
            (Kind::Followed(estimate), _) if from < Precision::SINGLE && !estimate.is_exact() => Float::UNKNOWN,
            _ if from < to => float,
            (Kind::Constant(value), _) if to == Precision::SINGLE => f64::from(value as f32).into(),
            (_, estimate) => Float::of(estimate.and_then(|estimate| self.narrowed(estimate, to))),
        }
    }

    /// The value rounded to a whole number, as by `floor` or `ceil`.
    pub fn float_whole(&mut self, float: Float, rounding: Rounding) -> Float {
        let whole = self.round(float, rounding).filter(|(integer, _)| integer.is_known());
        Float::of(whole.map(|(integer, holds)| Estimate::exact(integer, 1, holds)))
    }

    /// Integers that compare as the two floats do.
    pub fn align(&mut self, a: Float, b: Float) -> Option<Aligned> {
        let ([a, b], denominator) = self.over_one_denominator(a.estimate()?, b.estimate()?);
        let mut holds = self.and(a.holds, b.holds);
        let denominator = denominator.constant().filter(|_| a.is_exact() && b.is_exact());
        if denominator.is_none() {
            // Where the fractions are equal, the floats must be so too.
            let inexact = [(a, b), (b, a)].into_iter().find(|(it, other)| it.spares_dyadics && other.is_exact())?.0;
            let is_near = self.strays_less_than(inexact, 1)?;
            holds = self.and(holds, is_near);
        }
        Some(Aligned { numerators: [a.numerator, b.numerator], holds, denominator })
    }

    /// The float with another numerator over the denominator of two that have no error.
    pub fn float_beside(&mut self, aligned: Aligned, numerator: Dim, precision: Precision) -> Float {
        let denominator = aligned.denominator;
        Float::of(denominator.and_then(|denominator| self.exactly(numerator, denominator, aligned.holds, precision)))
    }
}
