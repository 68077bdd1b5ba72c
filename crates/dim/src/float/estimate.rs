//! Arithmetic on fractions, with a bound on the error of the floats that stand for them.
//!
//! The bound is the classic one. Do the same arithmetic on magnitudes, with each `-` as a `+`. The float is then off by
//! at most that result times the sum of the errors of the roundings, as long as that sum is tiny. In single precision,
//! where one rounding has the error `u = 2^-24`:
//!
//! | Float | Fraction | Magnitude | Error |
//! |---|---|---|---|
//! | `n - 5` | `n - 5` | | None, while `n - 5 <= 2^24` |
//! | `(n - 5)/5` | `(n - 5)/5` | `(n + 5)/5` | `u` |
//! | `(n - 5)/5 + 1` | `n/5` | `(n + 10)/5` | `2*u` |

use super::Precision;
use super::replay::{Operation, Replay};
use crate::poly::gcd;
use crate::{Cond, Dim, Solver};

/// The largest denominator of the fraction that a constant is read as.
const MAX_DENOMINATOR: i64 = 1 << 10;

/// The largest error that is followed through a further operation.
const MAX_ERROR: f64 = 1.0 / (1 << 18) as f64;

/// What is known of a float where `holds` does. It differs from `numerator/denominator` by at most about
/// `error*magnitude/denominator`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub numerator: Dim,
    /// Positive. Without an error, it is a power of two.
    pub denominator: Dim,
    pub holds: Cond,
    pub error: f64,
    /// At least the magnitude of the numerator. Without an error it is not needed, and is unknown.
    pub magnitude: Dim,
    /// Whether nothing is rounded at the sizes where the fraction is short in binary, as where it is whole.
    /// That is so for `n/5 + 1`, and not for `n/5*3` or `n*0.2`.
    pub spares_dyadics: bool,
    pub replay: Option<Replay>,
}

/// The fraction that a constant is short for, and how far off it is, as a share of it. An exporter may have rounded
/// it to single precision on the way.
pub(super) fn as_fraction(value: f64) -> Option<(i64, i64, f64)> {
    let scaled = |denominator: i64| (value * denominator as f64, denominator);
    let mut powers = (0..=MAX_DENOMINATOR.ilog2()).map(|shift| scaled(1 << shift));
    if let Some((numerator, denominator)) = powers.find(|(it, _)| it.fract() == 0.0 && it.abs() < 2f64.powi(53)) {
        return Some((numerator as i64, denominator, 0.0));
    }
    // A fraction that is so near is one of the convergents of the value's continued fraction.
    let (mut rest, mut denominators) = (value.abs().fract(), [0, 1]);
    while denominators[1] <= MAX_DENOMINATOR {
        let (product, denominator) = scaled(denominators[1]);
        let numerator = product.round();
        let error = (product / numerator - 1.0).abs() + 2.0 * f64::EPSILON;
        if error <= 2.0 * Precision::SINGLE.unit() && numerator.abs() < 1e6 {
            return Some((numerator as i64, denominator, error));
        }
        let next = Some(rest.recip()).filter(|next| *next < 2.0 * MAX_DENOMINATOR as f64)?;
        (rest, denominators) = (next.fract(), [denominator, denominators[0] + denominator * next as i64]);
    }
    None
}

impl Estimate {
    pub fn exact(numerator: Dim, denominator: i64, holds: Cond) -> Self {
        let denominator = denominator.into();
        Self { numerator, denominator, holds, error: 0.0, magnitude: Dim::Unknown, spares_dyadics: true, replay: None }
    }

    pub fn of_constant(value: f64) -> Option<Self> {
        let (numerator, denominator, error) = as_fraction(value)?;
        let exact = Self::exact(numerator.into(), denominator, Cond::TRUE);
        Some(Self { error, magnitude: numerator.abs().into(), spares_dyadics: error == 0.0, ..exact })
    }

    pub fn is_exact(self) -> bool {
        self.error == 0.0
    }

    /// How to compute this float and then one more operation, if all of that starts from one integer.
    pub fn replay_and(self, operation: Operation, constant: f64, precision: Precision) -> Option<Replay> {
        let start = if self.is_exact() { Some(Replay::of(self.numerator, self.denominator.constant()?)) } else { None };
        start.or(self.replay)?.then(operation, constant, precision)
    }

    /// Whether multiplying by it changes only the exponent of a float, and not by much.
    fn is_power_of_two(self) -> bool {
        let is_power = |factor: i64| factor.unsigned_abs().is_power_of_two() && factor.unsigned_abs() < 1 << 16;
        self.is_exact() && self.numerator.constant().is_some_and(is_power)
    }
}

impl Solver {
    /// A fraction with a power of two below, as a float that has no error while the numerator fits the precision.
    pub(super) fn exactly(&mut self, numerator: Dim, denominator: i64, holds: Cond, to: Precision) -> Option<Estimate> {
        let fits = self.lies_within(numerator, 1 << to.0);
        let holds = self.and(holds, fits);
        let is_followed = numerator.is_known() && denominator <= to.max_denominator() && holds != Cond::FALSE;
        is_followed.then(|| Estimate::exact(numerator, denominator, holds))
    }

    pub(super) fn lies_within(&mut self, dim: Dim, limit: i64) -> Cond {
        // The sizes that we speak of are far below what a double holds.
        if limit > 1 << 40 && self.stays_within(dim, limit - 1) {
            return Cond::TRUE;
        }
        let (below, above) = (self.at_least(limit.into(), dim), self.at_least(dim, (-limit).into()));
        self.and(below, above)
    }

    fn magnitude(&mut self, estimate: Estimate) -> Dim {
        if !estimate.is_exact() {
            return estimate.magnitude;
        }
        // A sum is simpler than a `max`, and `n + 5` is hardly more than the magnitude of `n - 5`.
        match self.bounds(estimate.numerator).least {
            least @ -65536.. if estimate.numerator.constant().is_none() => {
                self.sub(estimate.numerator, (2 * least.min(0)).into())
            }
            _ => {
                let negated = self.neg(estimate.numerator);
                self.max(estimate.numerator, negated)
            }
        }
    }

    pub(super) fn negated(&mut self, estimate: Estimate) -> Estimate {
        let replay = estimate.replay.and_then(|replay| replay.then(Operation::Multiply, -1.0, Precision::DOUBLE));
        Estimate { numerator: self.neg(estimate.numerator), replay, ..estimate }
    }

    /// The two with their numerators and magnitudes scaled to the denominator that is returned.
    pub(super) fn over_one_denominator(&mut self, a: Estimate, b: Estimate) -> ([Estimate; 2], Dim) {
        let factors = match (a.denominator, b.denominator) {
            (a, b) if a == b => [Dim::Const(1); 2],
            (Dim::Const(a), Dim::Const(b)) => [b, a].map(|other| (other / gcd(a, b)).into()),
            (a, b) => [b, a],
        };
        let denominator = self.mul(a.denominator, factors[0]);
        let scaled = [(a, factors[0]), (b, factors[1])].map(|(estimate, factor)| Estimate {
            numerator: self.mul(estimate.numerator, factor),
            magnitude: self.mul(estimate.magnitude, factor),
            denominator,
            ..estimate
        });
        (scaled, denominator)
    }

    /// The result of an operation on these operands, once it has been rounded.
    fn with_rounding(&mut self, result: Estimate, operands: [Estimate; 2], precision: Precision) -> Option<Estimate> {
        // A half has so few exponents that a chain of operations may leave them. So may a huge denominator.
        let is_chain = operands.iter().any(|operand| !operand.is_exact());
        let is_safe = !is_chain
            || precision >= Precision::SINGLE
                && result.error <= MAX_ERROR
                && self.bounds(result.denominator).greatest < i64::MAX;
        let is_known = [result.numerator, result.denominator, result.magnitude].iter().all(|part| part.is_known());
        (is_safe && is_known).then_some(Estimate { error: result.error + precision.unit(), replay: None, ..result })
    }

    pub(super) fn sum_of(&mut self, a: Estimate, b: Estimate, precision: Precision) -> Option<Estimate> {
        let spares_dyadics = a.spares_dyadics && b.is_exact() || b.spares_dyadics && a.is_exact();
        self.combined([a, b], Self::add, spares_dyadics, precision)
    }

    pub(super) fn extremum_of(&mut self, a: Estimate, b: Estimate, greatest: bool, to: Precision) -> Option<Estimate> {
        self.combined([a, b], if greatest { Self::max } else { Self::min }, a.spares_dyadics && b.spares_dyadics, to)
    }

    /// A sum, a `min` or a `max`. Each is done on the numerators over one denominator, and is off by no more than the
    /// two errors together.
    fn combined(
        &mut self,
        [a, b]: [Estimate; 2],
        operation: fn(&mut Self, Dim, Dim) -> Dim,
        spares_dyadics: bool,
        precision: Precision,
    ) -> Option<Estimate> {
        let ([a, b], denominator) = self.over_one_denominator(a, b);
        let (numerator, holds) = (operation(self, a.numerator, b.numerator), self.and(a.holds, b.holds));
        if a.is_exact() && b.is_exact() {
            return self.exactly(numerator, denominator.constant()?, holds, precision);
        }
        let magnitudes = [self.magnitude(a), self.magnitude(b)];
        let magnitude = self.add(magnitudes[0], magnitudes[1]);
        let result = Estimate { numerator, holds, error: a.error.max(b.error), magnitude, spares_dyadics, ..a };
        self.with_rounding(result, [a, b], precision)
    }

    pub(super) fn product_of(&mut self, a: Estimate, b: Estimate, precision: Precision) -> Option<Estimate> {
        let (numerator, denominator) = (self.mul(a.numerator, b.numerator), self.mul(a.denominator, b.denominator));
        let holds = self.and(a.holds, b.holds);
        if a.is_exact() && b.is_exact() {
            let denominator = denominator.constant()?;
            // A half has too few exponents to count on doubling being free.
            let is_free = precision >= Precision::SINGLE
                && (a.is_power_of_two() || b.is_power_of_two())
                && denominator <= precision.max_denominator();
            return match is_free {
                true => Some(Estimate::exact(numerator, denominator, holds)),
                false => self.exactly(numerator, denominator, holds, precision),
            };
        }
        let magnitudes = [self.magnitude(a), self.magnitude(b)];
        let magnitude = self.mul(magnitudes[0], magnitudes[1]);
        let spares_dyadics = a.spares_dyadics && b.is_power_of_two() || b.spares_dyadics && a.is_power_of_two();
        let error = a.error + b.error;
        let product = Estimate { numerator, denominator, holds, error, magnitude, spares_dyadics, replay: None };
        self.with_rounding(product, [a, b], precision)
    }

    pub(super) fn quotient_of(&mut self, a: Estimate, b: Estimate, precision: Precision) -> Option<Estimate> {
        if b.numerator.constant().is_some_and(|divisor| divisor < 0) {
            let (a, b) = (self.negated(a), self.negated(b));
            return self.quotient_of(a, b, precision);
        }
        // The error of a divisor must be a share of its value, which is not so after a subtraction.
        if !b.is_exact() && b.magnitude != b.numerator {
            return None;
        }
        let ([a, scaled], _) = self.over_one_denominator(a, b);
        let (numerator, denominator) = (a.numerator, scaled.numerator);
        let (both, is_defined) = (self.and(a.holds, b.holds), self.at_least(denominator, 1.into()));
        // To assume that `2 - n` is positive would rule out nearly all sizes.
        if is_defined != Cond::TRUE && self.at_useful_sizes(denominator)? < 1 {
            return None;
        }
        let holds = self.and(both, is_defined);
        if let Some((numerator, power)) = self.as_dyadic(numerator, denominator).filter(|_| a.error + b.error == 0.0)
            && power <= precision.max_denominator()
        {
            return self.exactly(numerator, power, holds, precision);
        }
        let (error, magnitude) = (a.error + 2.0 * b.error, self.magnitude(a));
        let spares_dyadics = a.spares_dyadics && b.is_exact();
        let quotient = Estimate { numerator, denominator, holds, error, magnitude, spares_dyadics, replay: None };
        self.with_rounding(quotient, [a, b], precision)
    }

    /// A fraction as one with a power of two below, if all else cancels: `3*h/(2*h)` is `3/2`.
    fn as_dyadic(&mut self, numerator: Dim, denominator: Dim) -> Option<(Dim, i64)> {
        let divisor = self.poly(denominator)?;
        let power = 1 << gcd(divisor.content(), divisor.constant).trailing_zeros().min(62);
        let odd = divisor.floor_by(power);
        let (quotient, remainder) = self.long_division(&self.poly(numerator)?, &odd)?;
        remainder.is_zero().then(|| Some((self.dim_of(&quotient)?, power)))?
    }

    /// The float after a cast to a lower precision.
    pub(super) fn narrowed(&mut self, estimate: Estimate, to: Precision) -> Option<Estimate> {
        if estimate.is_exact() {
            return self.exactly(estimate.numerator, estimate.denominator.constant()?, estimate.holds, to);
        }
        let replay = estimate.replay_and(Operation::Multiply, 1.0, to);
        Some(Estimate { replay, ..self.with_rounding(estimate, [estimate; 2], to)? })
    }
}
