//! Deciding that a polynomial is never negative: by intervals, then by eliminating atoms while the fuel lasts.

use egg::Id;

use crate::poly::Poly;
use crate::solver::Cached;
use crate::store::{Ids, Op, Term};
use crate::{Dim, Interval, Solver, TermId};

/// The most polynomials that one proof looks at.
const FUEL: u32 = 96;
const MAX_DEPTH: u32 = 10;
/// How many of a monomial's inequalities, newest first, a step tries.
pub(crate) const INEQUALITIES_TRIED: usize = 4;

impl Solver {
    /// Bounds of `dim` that hold under the current facts. They may be wider than the tightest ones.
    pub fn bounds(&mut self, dim: Dim) -> Interval {
        match self.resolve(dim) {
            Dim::Const(value) => Interval::point(value),
            Dim::Term(TermId(id)) => self.range(id),
            Dim::Unknown | Dim::Overflow => Interval::ALL,
        }
    }

    #[inline]
    pub(crate) fn range(&mut self, id: Id) -> Interval {
        let cached = self.caches(id).range;
        if cached.epoch == self.epoch() { cached.value } else { self.compute_range(id) }
    }

    fn compute_range(&mut self, id: Id) -> Interval {
        let structural = match *self.store.term(id) {
            Term::Constant(value) => Interval::point(value),
            Term::Symbol(symbol) => self.symbol_bounds[symbol.index()],
            Term::Sum { .. } => self.poly_range(&self.poly_of(id)),
            Term::Apply(op, _) if op.is_condition() => Interval::BOOL,
            Term::Apply(op, _) => self.application_range(op, &self.store.operands(id)),
        };
        let value = self.journal.facts(id).map_or(structural, |facts| facts.bounds.intersect(structural));
        self.caches(id).range = Cached { epoch: self.epoch(), value };
        value
    }

    fn application_range(&mut self, op: Op, operands: &[Id]) -> Interval {
        let combine = match op {
            Op::Div | Op::Quotient => return self.range(operands[0]).floor_div(self.range(operands[1])),
            Op::Product => Interval::mul,
            Op::Min => Interval::min,
            Op::Max => Interval::max,
            _ => Interval::hull,
        };
        operands.iter().map(|&operand| self.range(operand)).reduce(combine).unwrap_or(Interval::ALL)
    }

    pub(crate) fn poly_range(&mut self, poly: &Poly) -> Interval {
        poly.terms.iter().fold(Interval::point(poly.constant), |sum, &(monomial, coefficient)| {
            sum.plus_times(coefficient, self.range(monomial))
        })
    }

    /// Whether `poly >= 0` can be proved. `false` says nothing.
    pub(crate) fn proves(&mut self, poly: &Poly) -> bool {
        Proof { solver: self, fuel: FUEL }.non_negative(poly, 0)
    }

    pub(crate) fn proves_checked(&mut self, poly: Option<Poly>) -> bool {
        poly.is_some_and(|poly| self.proves(&poly))
    }
}

struct Proof<'a> {
    solver: &'a mut Solver,
    fuel: u32,
}

impl Proof<'_> {
    fn non_negative(&mut self, poly: &Poly, depth: u32) -> bool {
        let range = self.solver.poly_range(poly);
        if range.least >= 0 {
            return true;
        }
        if range.greatest < 0 || self.fuel == 0 || depth == MAX_DEPTH {
            return false;
        }
        if depth == 0 && self.solver.refutes(poly) {
            return false;
        }
        self.fuel -= 1;
        self.solver.steps += 1;
        let poly = poly.tightened();
        let reductions = self.reductions(&poly);
        // Each use of a fact costs much of the depth, since facts can be chained in very many ways.
        let after_fact = (depth + 3).min(MAX_DEPTH);
        reductions.iter().any(|reduced| self.solver.poly_range(reduced).least >= 0)
            || self.by_elimination(&poly, depth + 1)
            || reductions.iter().any(|reduced| self.non_negative(reduced, after_fact))
    }

    fn holds(&mut self, poly: Option<Poly>, depth: u32) -> bool {
        poly.is_some_and(|poly| self.non_negative(&poly, depth))
    }

    /// `poly` less each known inequality that cancels one of its monomials.
    fn reductions(&self, poly: &Poly) -> Vec<Poly> {
        let mut reductions = Vec::new();
        for &(monomial, _) in &poly.terms {
            let known = self.solver.journal.facts(monomial).map_or(&[][..], |facts| &facts.inequalities);
            for &sum in known.iter().rev().take(INEQUALITIES_TRIED) {
                reductions.extend(poly.cancelled_by(&self.solver.poly_of(sum), monomial));
            }
        }
        reductions
    }

    /// Eliminates the newest compound atom, which no other atom contains, or else the variables of a product.
    fn by_elimination(&mut self, poly: &Poly, depth: u32) -> bool {
        let store = &self.solver.store;
        let is_compound = |atom: &Id| store.op(*atom).is_some_and(|op| op != Op::Quotient && !op.is_condition());
        let atoms = poly.terms.iter().flat_map(|term| store.factors(term.0));
        let mut in_products: Ids = (poly.terms.iter().filter(|term| store.op(term.0) == Some(Op::Product)))
            .flat_map(|term| store.factors(term.0))
            .collect();
        in_products.sort_unstable();
        in_products.dedup();
        let compound = atoms.filter(is_compound).max();
        compound.is_some_and(|atom| self.by_structure(poly, atom, depth) == Some(true))
            || compound.into_iter().chain(in_products).any(|atom| self.by_bound(poly, atom, depth) == Some(true))
    }

    /// Whether a cofactor is never negative (`true`) or never positive (`false`).
    fn sign(&mut self, cofactor: &Poly, depth: u32) -> Option<bool> {
        if self.non_negative(cofactor, depth) {
            return Some(true);
        }
        self.holds(cofactor.times(-1), depth).then_some(false)
    }

    fn by_bound(&mut self, poly: &Poly, atom: Id, depth: u32) -> Option<bool> {
        let (cofactor, rest) = self.solver.split(poly, atom)?;
        let range = self.solver.range(atom);
        let bound = if self.sign(&cofactor, depth)? { range.least } else { range.greatest };
        Some(bound != i64::MIN && bound != i64::MAX && self.holds(rest.plus_times(bound, &cofactor), depth))
    }

    fn by_structure(&mut self, poly: &Poly, atom: Id, depth: u32) -> Option<bool> {
        let (cofactor, rest) = self.solver.split(poly, atom)?;
        let (op, operands) = (self.solver.store.op(atom)?, self.solver.store.operands(atom));
        let rising = self.sign(&cofactor, depth);
        if op == Op::Div {
            return self.by_division(&cofactor, &rest, rising?, &operands, depth);
        }
        let mut holds_for = |operand: &Id| {
            let product = self.solver.multiply(&cofactor, &self.solver.poly_of(*operand));
            self.holds(product.and_then(|product| product.plus(&rest)), depth)
        };
        // The atom is one of its operands. Where it can only improve on an operand, one is enough.
        Some(match (op, rising) {
            (Op::Max, Some(true)) | (Op::Min, Some(false)) => operands.iter().any(&mut holds_for),
            _ => operands.iter().all(&mut holds_for),
        })
    }

    /// Uses `x - d + 1 <= d*(x//d) <= x`.
    fn by_division(&mut self, cofactor: &Poly, rest: &Poly, rising: bool, operands: &[Id], depth: u32) -> Option<bool> {
        let (dividend, divisor) = (self.solver.poly_of(operands[0]), self.solver.poly_of(operands[1]));
        if !self.holds(divisor.offset(-1), depth) {
            return None;
        }
        let bound = if rising { dividend.minus(&divisor)?.offset(1)? } else { dividend };
        let scaled_rest = self.solver.multiply(&rest.offset(1)?, &divisor)?.offset(-1)?;
        let scaled = self.solver.multiply(cofactor, &bound)?.plus(&scaled_rest);
        Some(self.holds(scaled, depth))
    }
}
