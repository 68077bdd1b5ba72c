//! Ranges of integers, with arithmetic that only ever widens.

/// The integers from `least` to `greatest`. `i64::MIN` and `i64::MAX` stand for no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// The lower bound.
    pub least: i64,
    /// The upper bound.
    pub greatest: i64,
}

/// So far out that adding any `i64` leaves it outside the range of `i64`.
const INFINITY: i128 = 1 << 65;

impl Interval {
    /// Every integer.
    pub const ALL: Self = Self::new(i64::MIN, i64::MAX);
    /// What a symbolic size may be.
    pub const SIZE: Self = Self::new(0, i32::MAX as i64);
    /// False or true.
    pub const BOOL: Self = Self::new(0, 1);

    /// The integers from `least` to `greatest`.
    pub const fn new(least: i64, greatest: i64) -> Self {
        Self { least, greatest }
    }

    pub(crate) const fn point(value: i64) -> Self {
        Self::new(value, value)
    }

    /// The only member, if there is just one.
    pub(crate) fn only(self) -> Option<i64> {
        (self.least == self.greatest && self.least != i64::MIN && self.least != i64::MAX).then_some(self.least)
    }

    fn wide(self) -> (i128, i128) {
        let least = if self.least == i64::MIN { -INFINITY } else { self.least.into() };
        (least, if self.greatest == i64::MAX { INFINITY } else { self.greatest.into() })
    }

    fn narrow(least: i128, greatest: i128) -> Self {
        let clamp = |bound: i128| bound.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        Self::new(clamp(least), clamp(greatest))
    }

    pub(crate) fn add(self, other: Self) -> Self {
        let ((a, b), (c, d)) = (self.wide(), other.wide());
        Self::narrow(a + c, b + d)
    }

    /// `self + factor * other`.
    #[inline]
    pub(crate) fn plus_times(self, factor: i64, other: Self) -> Self {
        // Sizes and their coefficients are small, and then no step needs 128 bits.
        let is_small = |value: i64| value.unsigned_abs() <= 1 << 31;
        let is_bounded = |value: i64| value.unsigned_abs() < 1 << 62;
        if [factor, other.least, other.greatest].into_iter().all(is_small)
            && is_bounded(self.least)
            && is_bounded(self.greatest)
        {
            let (a, b) = (factor * other.least, factor * other.greatest);
            return Self::new(self.least + a.min(b), self.greatest + a.max(b));
        }
        self.add(other.mul(Self::point(factor)))
    }

    pub(crate) fn mul(self, other: Self) -> Self {
        let ((a, b), (c, d)) = (self.wide(), other.wide());
        if a >= 0 && c >= 0 {
            return Self::narrow(a * c, b.saturating_mul(d));
        }
        let [p, q, r, s] = [a.saturating_mul(c), a.saturating_mul(d), b.saturating_mul(c), b.saturating_mul(d)];
        Self::narrow(p.min(q).min(r).min(s), p.max(q).max(r).max(s))
    }

    /// The floor of the quotient, where the divisor is not 0.
    pub(crate) fn floor_div(self, divisor: Self) -> Self {
        if divisor.least < 0 || divisor.greatest < 1 {
            return Self::ALL;
        }
        let (small, large) = (divisor.least.max(1), divisor.greatest);
        let least = match self.least {
            i64::MIN => i64::MIN,
            least if least >= 0 && large == i64::MAX => 0,
            least => least.div_euclid(if least < 0 { small } else { large }),
        };
        let greatest = match self.greatest {
            i64::MAX => i64::MAX,
            ..0 if large == i64::MAX => -1,
            greatest => greatest.div_euclid(if greatest < 0 { large } else { small }),
        };
        Self::new(least, greatest)
    }

    pub(crate) fn min(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.greatest.min(other.greatest))
    }

    pub(crate) fn max(self, other: Self) -> Self {
        Self::new(self.least.max(other.least), self.greatest.max(other.greatest))
    }

    /// The smallest interval that contains both.
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.greatest.max(other.greatest))
    }

    /// The integers in both.
    pub fn intersect(self, other: Self) -> Self {
        Self::new(self.least.max(other.least), self.greatest.min(other.greatest))
    }
}
