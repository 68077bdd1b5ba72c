//! Equalities that solve for no symbol, such as `2*a*b == 3*h*w`. They are the e-graph's work.
//!
//! No replacement can say that, so the two sides are united in one class. That has three effects:
//!
//! - Terms of one class are [equal](Solver::equal).
//! - Congruence unites the terms above them, as `t//(2*a*b)` and `t//(3*h*w)`. Of the atoms in one class, the
//!   constructors return only the best, so sums and products of them agree too.
//! - A size is [shown](Solver::shortest) as the shortest member of its class.

use egg::Id;

use crate::poly::Poly;
use crate::store::Op;
use crate::{Dim, Solver, TermId};

/// egg visits every class after a union. Early unions may take this many visits for each term, and so many more.
const VISITS_PER_TERM: usize = 8;
const SPARE_VISITS: usize = 1 << 15;

/// How deep in a formula shorter members are looked for.
const MAX_DEPTH: u32 = 6;

impl Solver {
    /// Notes that `poly` is 0, for the e-graph.
    pub(crate) fn note_equality(&mut self, poly: &Poly) -> Option<()> {
        let mut sides = [Poly::constant(poly.constant.max(0)), Poly::constant(poly.constant.min(0).checked_neg()?)];
        for &(monomial, coefficient) in &poly.terms {
            sides[usize::from(coefficient < 0)].terms.push((monomial, coefficient.abs()));
        }
        self.note_equal_sides(&sides[0], &sides[1])
    }

    /// Notes that two formulas of one size are equal until the current scope ends. Unlike [`Self::learn`], this takes
    /// the caller's word for it, and draws no conclusion but for the e-graph.
    pub fn equate(&mut self, a: Dim, b: Dim) {
        if let (Dim::Term(a), Dim::Term(b)) = (self.resolve(a), self.resolve(b))
            && !self.store.same_class(a.0, b.0)
        {
            self.equalities.push((a.0, b.0));
            self.commit_early();
        }
    }

    /// Notes that two sides are equal. From `16*m == x` it also follows that `m` is `x//16`.
    pub(crate) fn note_equal_sides(&mut self, left: &Poly, right: &Poly) -> Option<()> {
        let pair = (self.id_of(left)?, self.id_of(right)?);
        self.equalities.push(pair);
        for (side, other) in [(left, right), (right, left)] {
            if let factor @ 2.. = crate::poly::gcd(side.content(), side.constant) {
                let quotient = self.divide_by_constant(other.clone(), factor)?;
                let pair = (self.id_of(&side.floor_by(factor))?, self.id_of(&quotient)?);
                self.equalities.push(pair);
            }
        }
        Some(())
    }

    /// Unites what has been noted, unless unions have taken their share of the time. Then it waits for the next
    /// [`Self::commit`].
    pub(crate) fn commit_early(&mut self) {
        if self.visits <= SPARE_VISITS + VISITS_PER_TERM * self.store.len() {
            self.commit();
        }
    }

    /// Unites all that has been noted. The e-graph cannot forget, so this does nothing inside a scope.
    pub fn commit(&mut self) {
        if self.open_scopes == 0 && !self.equalities.is_empty() {
            self.visits += self.store.len();
            self.store.unite(&std::mem::take(&mut self.equalities));
            self.journal.advance();
        }
    }

    /// The best formula to show for `dim`: one without unknowns if there is such, and then the shortest.
    pub fn shortest(&mut self, dim: Dim) -> Dim {
        let member = match self.resolve(dim) {
            Dim::Term(TermId(id)) if self.store.has_unions() => self.shortest_member(id, MAX_DEPTH),
            dim => dim,
        };
        self.restated_by_cases(member).unwrap_or(member)
    }

    fn shortest_member(&mut self, id: Id, depth: u32) -> Dim {
        if depth == 0 || self.store.op(id) == Some(Op::Quotient) {
            return self.store.dim(id);
        }
        let rebuilt = self.rebuild(id, &mut |solver, part| solver.shortest_member(part, depth - 1));
        let member = self.store.best_member(id);
        // Facts may have made the member simpler since. They may also lead back to this very term.
        let candidates = [self.store.dim(id), rebuilt, self.resolve_id(member), self.store.dim(member)];
        let known: Vec<Id> = candidates.into_iter().filter_map(|candidate| self.store.id(candidate)).collect();
        self.store.dim(known.into_iter().min_by_key(|&candidate| self.store.outline(candidate).rank()).unwrap_or(id))
    }
}
