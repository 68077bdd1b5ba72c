//! The integer that a float rounds to, and the bound on the sizes up to which that is certain.
//!
//! A float rounds as its fraction does if no integer lies between the two. That takes an error below the *gap*, the
//! least distance from the fraction to an integer other than itself. Where the fraction is whole, it takes more:
//!
//! | Float | Where the fraction is whole |
//! |---|---|
//! | `(n + 0.1)/37*37` | It never is |
//! | `(n - 5)/5 + 1` | No step rounds there |
//! | `n*0.1` | Those sizes are [tried](super::replay) |

use super::estimate::Estimate;
use super::{Float, Kind, Precision};
use crate::poly::gcd;
use crate::{Cond, Dim, Solver};

/// The least bound on a size that is worth assuming. Under a lower one, the result is an unknown.
const MIN_USEFUL_BOUND: i64 = 1 << 11;

/// How a float becomes a whole number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// As `floor` does.
    Down,
    /// As `ceil` does.
    Up,
    /// As a cast to an integer type does.
    TowardZero,
}

impl Rounding {
    pub(super) fn apply(self, value: f64) -> Option<i64> {
        let whole = match self {
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
            Self::TowardZero => value.trunc(),
        };
        (whole.abs() < 2f64.powi(63)).then_some(whole as i64)
    }
}

impl Solver {
    /// The integer that a float rounds to, and where that is right.
    pub fn round(&mut self, float: Float, rounding: Rounding) -> Option<(Dim, Cond)> {
        let estimate = match float.0 {
            Kind::Unknown => return None,
            Kind::Constant(value) => return Some((rounding.apply(value)?.into(), Cond::TRUE)),
            Kind::Followed(estimate) => estimate,
        };
        if let Some((replay, integer)) = estimate.replay.and_then(|it| Some((it, self.resolve(it.integer).constant()?)))
        {
            return Some((rounding.apply(replay.run(integer))?.into(), estimate.holds));
        }
        let agrees = if estimate.is_exact() { Cond::TRUE } else { self.rounds_as_its_fraction(estimate, rounding)? };
        let integer = match rounding {
            Rounding::Down => self.floor_div(estimate.numerator, estimate.denominator),
            Rounding::Up => self.ceil_div(estimate.numerator, estimate.denominator),
            Rounding::TowardZero => self.trunc_div(estimate.numerator, estimate.denominator),
        };
        Some((integer, self.and(estimate.holds, agrees)))
    }

    fn rounds_as_its_fraction(&mut self, estimate: Estimate, rounding: Rounding) -> Option<Cond> {
        let (modulus, remainder) = match self.resolve(estimate.numerator) {
            Dim::Const(numerator) => (0, numerator),
            numerator => self.congruence(numerator),
        };
        let step = self.resolve(estimate.denominator).constant().map_or(1, |it| gcd(modulus, it).max(1));
        match remainder.rem_euclid(step) {
            0 if estimate.spares_dyadics => return self.strays_less_than(estimate, 1),
            0 => {}
            beyond => return self.strays_less_than(estimate, beyond.min(step - beyond)),
        }
        let (replay, is_near) = (estimate.replay?, self.strays_less_than(estimate, step)?);
        let bounds = self.bounds(replay.integer);
        let least = if (-MIN_USEFUL_BOUND..0).contains(&bounds.least) { bounds.least } else { 0 };
        let most = replay.agrees_up_to(least, bounds.greatest, rounding)?;
        let (above, below) = (self.at_least(replay.integer, least.into()), self.at_least(most.into(), replay.integer));
        let was_tried = self.and(above, below);
        (most >= MIN_USEFUL_BOUND || was_tried == Cond::TRUE).then(|| self.and(is_near, was_tried))
    }

    /// That a float is less than `gap/denominator` away from its fraction. `None` if only small sizes meet that.
    pub(super) fn strays_less_than(&mut self, estimate: Estimate, gap: i64) -> Option<Cond> {
        // The 2 covers the errors of errors, which the estimate leaves out.
        let limit = (gap as f64 / (2.0 * estimate.error)).min(2f64.powi(62)) as i64;
        let is_within = self.lies_within(estimate.magnitude, limit);
        let magnitude = self.poly(estimate.magnitude)?;
        let needed = match self.symbols(estimate.magnitude).len() {
            1 => self.at_useful_sizes(estimate.magnitude)?,
            _ => magnitude.terms.iter().map(|term| term.1.abs()).max().unwrap_or(1).saturating_mul(MIN_USEFUL_BOUND),
        };
        let is_half = estimate.error > Precision(12).unit();
        (is_within == Cond::TRUE || is_half || limit >= needed).then_some(is_within)
    }

    /// The greatest useful power of two such that `cond` holds wherever none of its symbols exceeds that in magnitude.
    pub fn safe_power_of_two(&mut self, cond: Cond) -> Option<i64> {
        let symbols = self.symbols(cond.indicator()).into_iter().map(|symbol| self.dim_of_symbol(symbol));
        let symbols: Vec<Dim> = symbols.collect::<Option<_>>()?;
        let mut suffices = |&limit: &i64| {
            let are_small = symbols.iter().fold(Cond::TRUE, |all, &symbol| {
                let is_small = self.lies_within(symbol, limit);
                self.and(all, is_small)
            });
            self.supposing(are_small, |solver| solver.decide(cond)) == Some(Some(true))
        };
        let limits: Vec<i64> = (MIN_USEFUL_BOUND.ilog2()..31).map(|power| 1 << power).collect();
        limits[..limits.partition_point(&mut suffices)].last().copied().filter(suffices)
    }

    /// The value where each symbol is as near to [`MIN_USEFUL_BOUND`] as it can be.
    pub(super) fn at_useful_sizes(&mut self, dim: Dim) -> Option<i64> {
        let mut sizes = Vec::new();
        for symbol in self.symbols(dim) {
            let size = self.dim_of_symbol(symbol)?;
            let bounds = self.bounds(size);
            sizes.push((symbol, MIN_USEFUL_BOUND.max(bounds.least).min(bounds.greatest)));
        }
        self.substitute(dim, &mut |symbol| Some(sizes.iter().find(|it| it.0 == symbol)?.1.into())).constant()
    }
}
