//! Sums and products.

use egg::Id;

use crate::poly::Poly;
use crate::solver::Operation;
use crate::store::{Ids, MAX_TERM_SIZE, Op, Term};
use crate::{Cond, Dim, Solver};

impl Solver {
    /// `a + b`.
    #[inline]
    pub fn add(&mut self, a: Dim, b: Dim) -> Dim {
        match (a, b) {
            (Dim::Const(a), Dim::Const(b)) => Dim::checked(a.checked_add(b)),
            (Dim::Overflow, Dim::Const(_)) | (Dim::Const(_), Dim::Overflow) => Dim::Overflow,
            (Dim::Const(0), other) | (other, Dim::Const(0)) => self.resolve(other),
            _ => self.memoised(Operation::Add, a, b, |s, a, b| s.sum_of_terms(s.poly(a)?.plus(&s.poly(b)?)?)),
        }
    }

    /// `a - b`.
    #[inline]
    pub fn sub(&mut self, a: Dim, b: Dim) -> Dim {
        match (a, b) {
            (Dim::Const(a), Dim::Const(b)) => Dim::checked(a.checked_sub(b)),
            (Dim::Overflow, Dim::Const(_)) => Dim::Overflow,
            (_, Dim::Const(0)) => self.resolve(a),
            _ => self.memoised(Operation::Sub, a, b, |s, a, b| s.sum_of_terms(s.poly(a)?.minus(&s.poly(b)?)?)),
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

    /// `then` where the condition holds, and `otherwise` elsewhere. It means something only where both do.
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
        // The difference counts only where the condition holds, and a clamp in it may be settled there.
        let is_clamped = self.poly(difference).is_some_and(|it| self.only_atom(&it, &[Op::Min, Op::Max]).is_some());
        let settled = is_clamped.then(|| self.supposing(cond, |solver| solver.resolve(difference).constant()));
        let change = self.mul(cond.indicator(), settled.flatten().flatten().map_or(difference, Dim::Const));
        self.add(otherwise, change)
    }

    /// A long formula with a condition in it, as a choice between what it is on either side of that, if that is shorter.
    pub(crate) fn restated_by_cases(&mut self, dim: Dim) -> Option<Dim> {
        const SMALLEST_RESTATED: u32 = 10;
        let id = self.store.id(dim).filter(|_| self.complexity(dim) >= SMALLEST_RESTATED)?;
        let cond = Cond(Dim::term(self.store.first_condition(id)?));
        let [then, otherwise] = [cond, self.not(cond)].map(|case| {
            let scope = self.enter();
            let mut value = [self.learn(case).map_or(Dim::Unknown, |()| dim)];
            self.portable(&mut value, scope);
            value[0]
        });
        let choice = self.select(cond, then, otherwise);
        let is_defined = !self.is_partial(then) && !self.is_partial(otherwise);
        let mut width = |dim| Some(self.export(dim, &mut |_| "size".into())?.width());
        (is_defined && width(choice)? < width(dim)?).then_some(choice)
    }

    /// The monomials of `dim`, once resolved, with their coefficients. A constant other than 0 comes last, as a
    /// multiple of `Const(1)`. An unknown is its own only monomial.
    pub fn degree_terms(&mut self, dim: Dim) -> Vec<(Dim, i64)> {
        let dim = self.resolve(dim);
        let Some(poly) = self.poly(dim) else { return vec![(dim, 1)] };
        let constant = (poly.constant != 0).then_some((Dim::Const(1), poly.constant));
        poly.terms.iter().map(|&(monomial, coefficient)| (Dim::term(monomial), coefficient)).chain(constant).collect()
    }

    pub(crate) fn multiply(&mut self, a: &Poly, b: &Poly) -> Option<Poly> {
        if a.terms.len() * b.terms.len() > MAX_TERM_SIZE as usize {
            return None;
        }
        self.steps += (a.terms.len() * b.terms.len()) as u64;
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

    /// The product of atoms, or what has replaced it unless that has a higher degree.
    fn monomial_within_degree(&mut self, atoms: Ids) -> Option<Poly> {
        let product = self.monomial(atoms.clone())?;
        if product.terms.iter().all(|term| self.store.factors(term.0).len() <= atoms.len()) {
            return Some(product);
        }
        Some(Poly::monomial(self.store.add(Term::Apply(Op::Product, atoms))?, 1))
    }

    /// Writes `poly` as `cofactor * atom + rest`, where `rest` lacks the atom as a factor. The cofactor has a lower
    /// degree than `poly`, so that rules which recurse on it end.
    pub(crate) fn split(&mut self, poly: &Poly, atom: Id) -> Option<(Poly, Poly)> {
        let (mut cofactor, mut rest) = (Poly::default(), Poly::constant(poly.constant));
        for &(monomial, coefficient) in &poly.terms {
            match without_factors(self.store.factors(monomial), &[atom]) {
                Some(others) => cofactor = cofactor.plus_times(coefficient, &self.monomial_within_degree(others)?)?,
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
