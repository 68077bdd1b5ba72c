//! Sums and products.

use egg::Id;

use crate::poly::Poly;
use crate::solver::Operation;
use crate::store::{Ids, MAX_TERM_SIZE, Op};
use crate::{Cond, Dim, Solver};

impl Solver {
    /// `a + b`.
    #[inline]
    pub fn add(&mut self, a: Dim, b: Dim) -> Dim {
        match (a, b) {
            (Dim::Const(a), Dim::Const(b)) => Dim::checked(a.checked_add(b)),
            (Dim::Overflow, Dim::Const(_)) | (Dim::Const(_), Dim::Overflow) => Dim::Overflow,
            (Dim::Const(0), other) | (other, Dim::Const(0)) => self.resolve(other),
            _ => self.memoised(Operation::Add, a, b, |s, a, b| s.dim_of(&s.poly(a)?.plus(&s.poly(b)?)?)),
        }
    }

    /// `a - b`.
    #[inline]
    pub fn sub(&mut self, a: Dim, b: Dim) -> Dim {
        match (a, b) {
            (Dim::Const(a), Dim::Const(b)) => Dim::checked(a.checked_sub(b)),
            (Dim::Overflow, Dim::Const(_)) => Dim::Overflow,
            (_, Dim::Const(0)) => self.resolve(a),
            _ => self.memoised(Operation::Sub, a, b, |s, a, b| s.dim_of(&s.poly(a)?.minus(&s.poly(b)?)?)),
        }
    }

    /// `-a`.
    pub fn neg(&mut self, a: Dim) -> Dim {
        self.sub(Dim::Const(0), a)
    }

    /// `a * b`.
    #[inline]
    pub fn mul(&mut self, a: Dim, b: Dim) -> Dim {
        match (a, b) {
            (Dim::Const(a), Dim::Const(b)) => Dim::checked(a.checked_mul(b)),
            (Dim::Const(0), _) | (_, Dim::Const(0)) => Dim::Const(0),
            (Dim::Overflow, Dim::Const(_)) | (Dim::Const(_), Dim::Overflow) => Dim::Overflow,
            (Dim::Const(1), other) | (other, Dim::Const(1)) => self.resolve(other),
            _ => self.memoised(Operation::Mul, a, b, |s, a, b| {
                let product = s.multiply(&s.poly(a)?, &s.poly(b)?)?;
                s.dim_of(&product)
            }),
        }
    }

    /// The product of the dims, which is 1 for none.
    pub fn product(&mut self, dims: impl IntoIterator<Item = Dim>) -> Dim {
        dims.into_iter().fold(Dim::Const(1), |product, dim| self.mul(product, dim))
    }

    /// `then` where the condition holds, and `otherwise` elsewhere.
    pub fn select(&mut self, cond: Cond, then: Dim, otherwise: Dim) -> Dim {
        let cond = self.resolve_cond(cond);
        if let Some(truth) = cond.truth() {
            return self.resolve(if truth { then } else { otherwise });
        }
        // Exporters spell a clamp as a choice: `x if x > y else y`.
        let negation = self.not(cond);
        let (above, below) = (self.at_least(then, otherwise), self.at_least(otherwise, then));
        if self.implies(cond, above) && self.implies(negation, below) {
            return self.max(then, otherwise);
        }
        if self.implies(cond, below) && self.implies(negation, above) {
            return self.min(then, otherwise);
        }
        let same = self.equal(then, otherwise);
        for (case, other) in [(cond, otherwise), (negation, then)] {
            if !self.is_partial(other) && self.implies(case, same) {
                return self.resolve(other);
            }
        }
        let difference = self.sub(then, otherwise);
        let change = self.mul(cond.indicator(), difference);
        self.add(otherwise, change)
    }

    pub(crate) fn multiply(&mut self, a: &Poly, b: &Poly) -> Option<Poly> {
        if a.terms.len() * b.terms.len() > MAX_TERM_SIZE as usize {
            return None;
        }
        let mut product = b.times(a.constant)?;
        for &(left, factor) in &a.terms {
            product = product.plus_times(b.constant, &Poly::monomial(left, factor))?;
            for &(right, other_factor) in &b.terms {
                let mut atoms = self.store.factors(left);
                atoms.extend(self.store.factors(right));
                product = product.plus_times(factor.checked_mul(other_factor)?, &self.monomial(atoms)?)?;
            }
        }
        Some(product)
    }

    /// The product of atoms.
    pub(crate) fn monomial(&mut self, mut atoms: Ids) -> Option<Poly> {
        atoms.sort_unstable();
        match *atoms.as_slice() {
            [] => Some(Poly::constant(1)),
            [atom] => Some(Poly::monomial(atom, 1)),
            _ => {
                let product = self.make(Op::Product, atoms)?;
                self.poly(product)
            }
        }
    }

    /// Writes `poly` as `cofactor * atom + rest`, where `rest` lacks the atom as a factor.
    pub(crate) fn split(&mut self, poly: &Poly, atom: Id) -> Option<(Poly, Poly)> {
        let (mut cofactor, mut rest) = (Poly::default(), Poly::constant(poly.constant));
        for &(monomial, coefficient) in &poly.terms {
            match without_factors(self.store.factors(monomial), &[atom]) {
                Some(others) => cofactor = cofactor.plus_times(coefficient, &self.monomial(others)?)?,
                None => rest.terms.push((monomial, coefficient)),
            }
        }
        Some((cofactor, rest))
    }

    /// An atom that is a factor of every term.
    pub(crate) fn common_atom(&self, poly: &Poly) -> Option<Id> {
        let &(first, _) = poly.terms.first().filter(|_| poly.constant == 0)?;
        let in_all = |atom: &Id| poly.terms.iter().all(|term| self.store.factors(term.0).contains(atom));
        self.store.factors(first).into_iter().find(in_all)
    }

    /// The only monomial that is an application of one of `ops`, with its coefficient.
    pub(crate) fn only_atom(&self, poly: &Poly, ops: &[Op]) -> Option<(Id, i64)> {
        let mut found = poly.terms.iter().filter(|term| self.store.op(term.0).is_some_and(|op| ops.contains(&op)));
        found.next().copied().filter(|_| found.next().is_none())
    }
}

/// The atoms that are left once `divisor`'s are taken out, if they are all there.
pub(crate) fn without_factors(mut atoms: Ids, divisor: &[Id]) -> Option<Ids> {
    for factor in divisor {
        atoms.remove(atoms.iter().position(|atom| atom == factor)?);
    }
    Some(atoms)
}
