//! Polynomials as sums of monomials, with checked coefficients.

use egg::Id;
use smallvec::SmallVec;

/// `constant + Σ coefficient * monomial`, sorted by monomial, with no zero coefficient.
///
/// A monomial is an atom or a product of atoms. Operations return `None` when a coefficient overflows.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Poly {
    pub terms: SmallVec<[(Id, i64); 4]>,
    pub constant: i64,
}

/// The greatest common divisor, or 1 where that does not fit. `gcd(0, 0)` is 0.
pub(crate) fn gcd(a: i64, b: i64) -> i64 {
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    i64::try_from(a).unwrap_or(1)
}

impl Poly {
    pub fn constant(constant: i64) -> Self {
        Self { terms: SmallVec::new(), constant }
    }

    pub fn monomial(id: Id, coefficient: i64) -> Self {
        Self { terms: SmallVec::from_slice(&[(id, coefficient)]), constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn is_zero(&self) -> bool {
        self.as_constant() == Some(0)
    }

    pub fn coefficient(&self, monomial: Id) -> i64 {
        self.terms.iter().find(|term| term.0 == monomial).map_or(0, |term| term.1)
    }

    pub fn without(&self, monomial: Id) -> Self {
        Self { terms: self.terms.iter().copied().filter(|term| term.0 != monomial).collect(), constant: self.constant }
    }

    /// `self + factor * other`.
    pub fn plus_times(&self, factor: i64, other: &Self) -> Option<Self> {
        let mut sum = Self::constant(self.constant.checked_add(other.constant.checked_mul(factor)?)?);
        let mut mine = self.terms.as_slice();
        for &(id, coefficient) in &other.terms {
            let mut total = coefficient.checked_mul(factor)?;
            while let [term, rest @ ..] = mine
                && term.0 <= id
            {
                if term.0 == id {
                    total = total.checked_add(term.1)?
                } else {
                    sum.terms.push(*term)
                }
                mine = rest;
            }
            match total {
                0 => {}
                i64::MIN => return None, // Every coefficient can be negated.
                _ => sum.terms.push((id, total)),
            }
        }
        mine.iter().for_each(|&term| sum.terms.push(term));
        Some(sum)
    }

    /// `constant + Σ factor * poly`. Adding them one by one would take quadratic time.
    pub fn combination(constant: i64, parts: impl Iterator<Item = Option<(i64, Self)>>) -> Option<Self> {
        let (mut sum, mut terms) = (Self::constant(constant), SmallVec::<[(Id, i64); 8]>::new());
        for part in parts {
            let (factor, poly) = part?;
            sum.constant = sum.constant.checked_add(poly.constant.checked_mul(factor)?)?;
            for &(id, coefficient) in &poly.terms {
                terms.push((id, coefficient.checked_mul(factor)?));
            }
        }
        terms.sort_unstable();
        for alike in terms.chunk_by(|a, b| a.0 == b.0) {
            match alike.iter().try_fold(0i64, |total, term| total.checked_add(term.1))? {
                0 => {}
                i64::MIN => return None,
                total => sum.terms.push((alike[0].0, total)),
            }
        }
        Some(sum)
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        self.plus_times(1, other)
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus_times(-1, other)
    }

    pub fn times(&self, factor: i64) -> Option<Self> {
        Self::default().plus_times(factor, self)
    }

    pub fn offset(&self, by: i64) -> Option<Self> {
        Some(Self { terms: SmallVec::from_slice(&self.terms), constant: self.constant.checked_add(by)? })
    }

    /// `-self - 1`, which is non-negative exactly where `self` is not.
    pub fn complement(&self) -> Option<Self> {
        self.times(-1)?.offset(-1)
    }

    /// The greatest common divisor of the coefficients, the constant aside.
    pub fn content(&self) -> i64 {
        self.terms.iter().fold(0, |divisor, term| gcd(divisor, term.1))
    }

    /// The floor of `self / divisor`, for a positive divisor of every coefficient.
    pub fn floor_by(&self, divisor: i64) -> Self {
        let terms = self.terms.iter().map(|&(id, coefficient)| (id, coefficient / divisor)).collect();
        Self { terms, constant: self.constant.div_euclid(divisor) }
    }

    /// The polynomial with the smallest coefficients that is non-negative at the same integers.
    pub fn tightened(&self) -> Self {
        match self.content() {
            ..=1 => Self { terms: SmallVec::from_slice(&self.terms), constant: self.constant },
            content => self.floor_by(content),
        }
    }

    /// Whether it is `a + t*(b - a)` for some fraction `t` between 0 and 1.
    pub fn lies_between(&self, a: &Self, b: &Self) -> Option<bool> {
        let (behind, ahead) = (self.minus(a)?, b.minus(self)?);
        let (behind_lead, ahead_lead) = (behind.terms.first()?.1, ahead.terms.first()?.1);
        Some(behind.times(ahead_lead.abs())? == ahead.times(behind_lead.abs())?)
    }

    pub fn leads_negative(&self) -> bool {
        self.terms.first().is_some_and(|term| term.1 < 0)
    }

    /// A polynomial without `monomial` that, where `fact >= 0`, is non-negative only if `self` is.
    pub fn cancelled_by(&self, fact: &Self, monomial: Id) -> Option<Self> {
        let (mine, theirs) = (self.coefficient(monomial), fact.coefficient(monomial));
        if theirs == 0 || mine.signum() != theirs.signum() {
            return None;
        }
        match theirs.abs() {
            1 => self.plus_times(-mine.abs(), fact),
            factor => self.scaled_inequality(factor)?.plus_times(-mine.abs(), fact),
        }
    }

    /// `factor * self + factor - 1`: the weakest multiple that is non-negative at the same integers.
    pub fn scaled_inequality(&self, factor: i64) -> Option<Self> {
        self.times(factor)?.offset(factor - 1)
    }
}
