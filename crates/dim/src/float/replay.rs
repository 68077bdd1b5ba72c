//! Running a float's arithmetic on numbers, at the few sizes where a bound on its error does not settle the result.
//!
//! `floor(n*0.1)` is `n//10` wherever 10 does not divide `n`, since the error is tiny. At the multiples of 10, the
//! least error downward would change it. Those are tried one by one.

use super::estimate::as_fraction;
use super::{Precision, Rounding};
use crate::Dim;
use crate::poly::gcd;

const MAX_STEPS: usize = 5;

/// How many of the sizes with a whole result are tried, and how far apart they may be.
const MAX_TRIED: i64 = 1 << 14;
const MAX_PERIOD: i64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Add,
    Multiply,
    Divide,
}

impl Operation {
    /// For singles, rounding first to a double and then to a single gives what one rounding does.
    pub fn apply(self, a: f64, b: f64, precision: Precision) -> f64 {
        let result = match self {
            Self::Add => a + b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
        };
        if precision == Precision::SINGLE { f64::from(result as f32) } else { result }
    }
}

/// A float that is computed from one integer and constants.
#[derive(Clone, Copy, Debug)]
pub(super) struct Replay {
    pub integer: Dim,
    /// The power of two that the integer is divided by first.
    denominator: i64,
    steps: [Option<(Operation, f64, Precision)>; MAX_STEPS],
}

impl Replay {
    pub fn of(integer: Dim, denominator: i64) -> Self {
        Self { integer, denominator, steps: [None; MAX_STEPS] }
    }

    /// With one more operation. Runtimes differ in how they round a half, so that has no replay.
    pub fn then(mut self, operation: Operation, constant: f64, precision: Precision) -> Option<Self> {
        *self.steps.iter_mut().find(|step| step.is_none())? = Some((operation, constant, precision));
        (precision >= Precision::SINGLE).then_some(self)
    }

    pub fn run(&self, integer: i64) -> f64 {
        let start = integer as f64 / self.denominator as f64;
        self.steps
            .iter()
            .flatten()
            .fold(start, |value, &(operation, constant, to)| operation.apply(value, constant, to))
    }

    /// The fraction that the steps stand for, as `(slope*integer + offset)/denominator`.
    fn line(&self) -> Option<[i64; 3]> {
        self.steps.iter().flatten().try_fold([1, 0, self.denominator], |[slope, offset, below], step| {
            let (numerator, denominator, _) = as_fraction(step.1)?;
            let (up, down) = match step.0 {
                Operation::Add => (denominator, denominator),
                Operation::Multiply => (numerator, denominator),
                Operation::Divide => (denominator * numerator.signum(), numerator.abs()),
            };
            let added = if step.0 == Operation::Add { numerator.checked_mul(below)? } else { 0 };
            Some([slope.checked_mul(up)?, offset.checked_mul(up)?.checked_add(added)?, below.checked_mul(down)?])
        })
    }

    /// The greatest integer up to which, from `least` on, the float rounds to the fraction wherever that is whole.
    /// No integer above `most` is tried.
    pub fn agrees_up_to(&self, least: i64, most: i64, rounding: Rounding) -> Option<i64> {
        let [slope, offset, denominator] = self.line().filter(|line| line[2] > 0)?;
        let period = Some(denominator / gcd(slope, denominator)).filter(|&period| period <= MAX_PERIOD)?;
        let numerator = |integer: i64| slope.checked_mul(integer)?.checked_add(offset);
        let first =
            (least..least + period).find(|&integer| numerator(integer).is_some_and(|it| it % denominator == 0))?;
        let (tries, rise) = ((most.saturating_sub(first) / period).min(MAX_TRIED), slope / (denominator / period));
        let whole = numerator(first)? / denominator;
        whole.checked_add(rise.checked_mul(tries)?)?;
        let is_wrong = |&at: &i64| rounding.apply(self.run(first + at * period)) != Some(whole + at * rise);
        let last = most.min(first + (tries + 1) * period - 1);
        Some((0..=tries).find(is_wrong).map_or(last, |wrong| first + wrong * period - 1))
    }
}
