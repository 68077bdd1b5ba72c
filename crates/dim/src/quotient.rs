//! Reading the quotients that congruences bring in as divisions of what they replaced.

use egg::Id;

use crate::poly::gcd;
use crate::store::Op;
use crate::{Dim, Scope, Solver, TermId};

impl Solver {
    /// Leaves the scope, and rewrites the dims to read as they did inside it: where it knew `h % 4 == 0`, `h` stays
    /// `h`, and does not become `4*(h//4)`. They equal the originals only where the scope's facts hold.
    pub fn portable(&mut self, dims: &mut [Dim], scope: Scope) {
        for dim in dims.iter_mut() {
            *dim = self.resolve(*dim);
        }
        self.leave(scope);
        for dim in dims {
            if let Dim::Term(TermId(id)) = *dim {
                *dim = self.without_quotients(id).filter(|dim| dim.is_known()).unwrap_or_else(|| self.resolve_id(id));
            }
        }
    }

    fn without_quotients(&mut self, id: Id) -> Option<Dim> {
        let poly = self.poly_of(id);
        let mut sum = Dim::Const(poly.constant);
        for (monomial, mut coefficient) in poly.terms {
            let shares = self.shares(monomial, &mut coefficient);
            let mut product = Dim::Const(coefficient);
            for (atom, share) in shares {
                let factor = self.multiple_without_quotients(atom, share)?;
                product = self.mul(product, factor);
            }
            sum = self.add(sum, product);
        }
        Some(self.resolve(sum))
    }

    /// `share * atom`, where a share other than 1 divides a quotient's modulus.
    fn multiple_without_quotients(&mut self, atom: Id, share: i64) -> Option<Dim> {
        match self.store.op(atom) {
            None => Some(self.resolve_id(atom)),
            Some(Op::Quotient) => {
                let (root, modulus, remainder) = self.root(atom)?;
                let (root, divisor) = (self.without_quotients(root)?, modulus / share);
                let quotient = self.floor_div(root, divisor.into());
                Some(self.sub(quotient, (remainder / divisor).into()))
            }
            Some(op) => {
                let operands = self.store.operands(atom).into_iter().map(|operand| self.without_quotients(operand));
                let operands: Vec<Dim> = operands.collect::<Option<_>>()?;
                self.apply(op, &operands)
            }
        }
    }

    /// The atom that a quotient divides, with the modulus and the remainder. Any other atom is its own, modulo 1.
    pub(crate) fn root(&self, atom: Id) -> Option<(Id, i64, i64)> {
        let store = &self.store;
        let Some((Op::Quotient, &[inner, modulus, remainder])) = store.application(atom) else {
            return Some((atom, 1, 0));
        };
        let (root, outer, offset) = self.root(inner)?;
        let (modulus, remainder) = (store.dim(modulus).constant()?, store.dim(remainder).constant()?);
        Some((root, outer.checked_mul(modulus)?, outer.checked_mul(remainder)?.checked_add(offset)?))
    }

    /// Deals the coefficient's factors out to the quotients in turn: `4*(h//8)*(w//8)` becomes `(h//4)*(w//4)`.
    pub(crate) fn shares(&self, monomial: Id, coefficient: &mut i64) -> Vec<(Id, i64)> {
        let mut atoms = self.store.factors(monomial);
        atoms.sort_by_key(|&atom| self.symbols(Dim::term(atom)).first().copied());
        let moduli: Vec<i64> = atoms.iter().map(|&atom| self.root(atom).map_or(1, |root| root.1)).collect();
        let mut shares = vec![1; atoms.len()];
        loop {
            let before = *coefficient;
            for (share, modulus) in shares.iter_mut().zip(&moduli) {
                let common = gcd(*coefficient, modulus / *share);
                let step = (2..=7).find(|prime| common % prime == 0).unwrap_or(common);
                *share *= step;
                *coefficient /= step;
            }
            if *coefficient == before {
                return atoms.into_iter().zip(shares).collect();
            }
        }
    }
}
