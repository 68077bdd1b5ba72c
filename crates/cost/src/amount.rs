//! Counts as polynomials over sizes. They outgrow the 64 bits of a size, so they have arithmetic of their own.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;

use shapecheck_dim::Expr;
use shapecheck_types::Formula;

use super::factor::{Factor, Monomial};

/// A number of operations or bytes: an integer, or a sum of products of sizes.
///
/// It prints as Python, with the leading terms first. A precision limits their number, as in `{:.2}`. One that has
/// overflowed 128 bits prints as `?`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Amount {
    terms: BTreeMap<Monomial, i128>,
    has_overflowed: bool,
}

impl Amount {
    /// The value, if it depends on no size.
    pub fn constant(&self) -> Option<i128> {
        self.evaluate(|_| None)
    }

    /// The sizes that it mentions, each once, in alphabetical order.
    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.terms.keys().flat_map(Monomial::factors).flat_map(Factor::names).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The value at the given sizes. `None` for a missing size, a division by zero or an overflow.
    pub fn evaluate(&self, size_of: impl Fn(&str) -> Option<i64>) -> Option<i128> {
        self.value(&size_of)
    }

    /// The same as a tree, with the leading terms first. A coefficient that passes 64 bits is spelled as arithmetic on
    /// smaller numbers. An amount that has overflowed gives [`Formula::UNKNOWN`].
    pub fn formula(&self) -> Formula {
        let term = |(monomial, coefficient): (&Monomial, i128)| {
            let magnitude = (coefficient.unsigned_abs() != 1).then(|| wide_number(coefficient.unsigned_abs()));
            let product = magnitude.into_iter().chain(monomial.factors().map(Factor::formula)).reduce(|a, b| a * b);
            Summand { is_negative: coefficient < 0, magnitude: product.unwrap_or_else(|| 1.into()) }
        };
        if self.has_overflowed { Formula::UNKNOWN } else { sum(self.leading_first().into_iter().map(term).collect()) }
    }

    fn leading_first(&self) -> Vec<(&Monomial, i128)> {
        let mut terms: Vec<_> = self.terms().collect();
        // Of two terms of one degree, the one that is larger at large sizes leads.
        let weight = |monomial: &Monomial, coefficient: i128| coefficient as f64 * monomial.estimate(1 << 16);
        terms.sort_by(|a, b| {
            b.0.degree().cmp(&a.0.degree()).then_with(|| weight(b.0, b.1).total_cmp(&weight(a.0, a.1)))
        });
        terms
    }

    pub(crate) fn value(&self, size_of: &dyn Fn(&str) -> Option<i64>) -> Option<i128> {
        let term = |monomial: &Monomial, coefficient: i128| {
            monomial.factors().try_fold(coefficient, |product, factor| product.checked_mul(factor.value(size_of)?))
        };
        let sum = self.terms().try_fold(0i128, |sum, (monomial, count)| sum.checked_add(term(monomial, count)?));
        sum.filter(|_| !self.has_overflowed)
    }

    /// Roughly its value where every size is the same.
    pub(crate) fn estimate(&self, size: i64) -> f64 {
        self.terms().map(|(monomial, coefficient)| coefficient as f64 * monomial.estimate(size)).sum()
    }

    pub(crate) fn number(number: impl Into<i128>) -> Self {
        Self::term(Monomial::default(), number.into())
    }

    /// A formula, left whole. It must never be negative.
    pub(crate) fn size(size: Expr) -> Self {
        size.evaluate(&|_| None).map_or_else(|| Self::factor(Factor::size(size)), Self::number)
    }

    pub(crate) fn factor(factor: Factor) -> Self {
        Self::term(Monomial::from_iter([factor]), 1)
    }

    pub(crate) fn term(monomial: Monomial, coefficient: i128) -> Self {
        let mut amount = Self::default();
        amount.add_term(&monomial, Some(coefficient));
        amount
    }

    /// From the highest degree down.
    pub(crate) fn terms(&self) -> impl ExactSizeIterator<Item = (&Monomial, i128)> {
        self.terms.iter().map(|(monomial, &coefficient)| (monomial, coefficient))
    }

    pub(crate) fn coefficient(&self, monomial: &Monomial) -> i128 {
        self.terms.get(monomial).copied().unwrap_or(0)
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.terms.is_empty() && !self.has_overflowed
    }

    pub(crate) fn has_overflowed(&self) -> bool {
        self.has_overflowed
    }

    fn add_term(&mut self, monomial: &Monomial, coefficient: Option<i128>) {
        match coefficient.and_then(|coefficient| coefficient.checked_add(self.coefficient(monomial))) {
            None => self.has_overflowed = true,
            Some(0) => _ = self.terms.remove(monomial),
            Some(sum) => _ = self.terms.insert(monomial.clone(), sum),
        }
    }

    /// Adds a multiple of another amount.
    pub(crate) fn add_times(&mut self, other: &Self, times: i128) {
        self.has_overflowed |= other.has_overflowed;
        other.terms().for_each(|(monomial, coefficient)| self.add_term(monomial, coefficient.checked_mul(times)));
    }

    pub(crate) fn plus(mut self, other: &Self) -> Self {
        self += other;
        self
    }

    pub(crate) fn minus(mut self, other: &Self) -> Self {
        self.add_times(other, -1);
        self
    }

    pub(crate) fn times(&self, other: &Self) -> Self {
        let mut product = Self { has_overflowed: self.has_overflowed || other.has_overflowed, ..Self::default() };
        for (left, a) in self.terms() {
            for (right, b) in other.terms() {
                product.add_term(&left.factors().chain(right.factors()).cloned().collect(), a.checked_mul(b));
            }
        }
        product
    }

    /// The sum of what each term becomes.
    pub(crate) fn map_terms(&self, mut map: impl FnMut(&Monomial, i128) -> Self) -> Self {
        let start = Self { has_overflowed: self.has_overflowed, ..Self::default() };
        self.terms().fold(start, |sum, (monomial, coefficient)| sum.plus(&map(monomial, coefficient)))
    }

    /// Raises the coefficient of a monomial to that which it has in another amount, if that is greater.
    pub(crate) fn raise(&mut self, monomial: &Monomial, other: &Self) {
        self.has_overflowed |= other.has_overflowed;
        let shortfall = other.coefficient(monomial).checked_sub(self.coefficient(monomial));
        self.add_term(monomial, shortfall.map(|shortfall| shortfall.max(0)));
    }

    /// The greatest coefficient of each monomial. No factor is negative, so this is at least each of the amounts.
    pub(crate) fn ceiling<'a>(amounts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut ceiling = Self::default();
        for amount in amounts {
            ceiling.has_overflowed |= amount.has_overflowed;
            amount.terms.keys().for_each(|monomial| ceiling.raise(monomial, amount));
        }
        ceiling
    }

    /// The largest of some amounts, none of which is negative.
    pub(crate) fn largest(amounts: &[Self]) -> Self {
        let [first, _, ..] = amounts else { return amounts.first().cloned().unwrap_or_default() };
        let least = |monomial: &Monomial| amounts.iter().map(|amount| amount.coefficient(monomial)).min();
        let common = first.map_terms(|monomial, _| Self::term(monomial.clone(), least(monomial).unwrap_or(0).max(0)));
        let rests: Vec<Self> = amounts.iter().map(|amount| amount.clone().minus(&common)).collect();
        if let Some(numbers) = rests.iter().map(Self::constant).collect::<Option<Vec<_>>>() {
            return common.plus(&Self::number(numbers.into_iter().max().unwrap_or(0)));
        }
        // No factor may be negative, and what is left of `h*w - h` and `h*w - w` is.
        let can_split = rests.iter().any(|rest| rest.terms().all(|(_, coefficient)| coefficient > 0));
        let (common, rests) = if can_split { (common, rests) } else { (Self::default(), amounts.to_vec()) };
        Factor::largest(rests).map_or_else(|| Self::ceiling(amounts), |rest| common.plus(&Self::factor(rest)))
    }
}

struct Summand {
    is_negative: bool,
    magnitude: Formula,
}

/// A long sum is a sum of shorter ones, so that no walk over the tree needs a deep stack.
fn sum(summands: Vec<Summand>) -> Formula {
    const MAX_IN_A_ROW: usize = 64;
    let in_a_row = |row: &[Summand]| {
        let add = |sum: Option<Formula>, Summand { is_negative, magnitude }: &Summand| {
            Some(match (sum, is_negative) {
                (None, false) => magnitude.clone(),
                (None, true) => -magnitude.clone(),
                (Some(sum), false) => sum + magnitude,
                (Some(sum), true) => sum - magnitude,
            })
        };
        row.iter().fold(None, add).unwrap_or_else(|| 0.into())
    };
    if summands.len() <= MAX_IN_A_ROW {
        return in_a_row(&summands);
    }
    sum(summands.chunks(MAX_IN_A_ROW).map(|row| Summand { is_negative: false, magnitude: in_a_row(row) }).collect())
}

fn wide_number(number: u128) -> Formula {
    const BASE: i64 = 10i64.pow(18);
    let in_parts = |_| wide_number(number / BASE as u128) * BASE + (number % BASE as u128) as i64;
    i64::try_from(number).map_or_else(in_parts, Formula::from)
}

impl AddAssign<&Self> for Amount {
    fn add_assign(&mut self, other: &Self) {
        self.add_times(other, 1);
    }
}

impl<'a> Sum<&'a Self> for Amount {
    fn sum<I: Iterator<Item = &'a Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Self::plus)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.has_overflowed || self.terms.is_empty() {
            return f.write_str(if self.has_overflowed { "?" } else { "0" });
        }
        let terms = self.leading_first();
        let shown = f.precision().unwrap_or(usize::MAX).max(1);
        for (position, &(monomial, coefficient)) in terms.iter().take(shown).enumerate() {
            f.write_str(match (position, coefficient < 0) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            })?;
            match (coefficient.unsigned_abs(), monomial.factors().len()) {
                (magnitude, 0) => write!(f, "{magnitude}")?,
                (1, _) => write!(f, "{monomial}")?,
                (magnitude, _) => write!(f, "{magnitude}*{monomial}")?,
            }
        }
        f.write_str(if terms.len() > shown { " + ..." } else { "" })
    }
}

impl fmt::Debug for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
