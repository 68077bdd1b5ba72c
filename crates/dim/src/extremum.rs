//! Operations that pick one of their operands: min, max and broadcast.

use egg::Id;

use crate::poly::{Poly, gcd};
use crate::solver::Operation;
use crate::store::{Ids, Op};
use crate::{Cond, Dim, Solver, TermId};

const ONE: Dim = Dim::Const(1);

/// The most operands of a min, a max or a broadcast, which are compared in pairs.
const MAX_OPERANDS: usize = 12;

/// The most terms of a sum whose `min`s and `max`es are tried in their other form.
const MAX_FLIPPED_TERMS: usize = 8;

/// What a min or a max becomes when a coefficient is moved inside it.
pub(crate) fn directed(op: Op, coefficient: i64) -> Op {
    if (op == Op::Max) == (coefficient > 0) { Op::Max } else { Op::Min }
}

impl Solver {
    /// The smaller of the two, both taken to fit 64 bits.
    pub fn min(&mut self, a: Dim, b: Dim) -> Dim {
        match (a, b) {
            (Dim::Const(a), Dim::Const(b)) => Dim::Const(a.min(b)),
            (Dim::Const(i64::MAX), other @ Dim::Term(_)) | (other @ Dim::Term(_), Dim::Const(i64::MAX)) => {
                self.resolve(other)
            }
            _ => self.memoised(Operation::Min, a, b, |s, a, b| s.extremum_of_two(Op::Min, a, b)),
        }
    }

    /// The greater of the two, both taken to fit 64 bits.
    pub fn max(&mut self, a: Dim, b: Dim) -> Dim {
        match (a, b) {
            (Dim::Const(a), Dim::Const(b)) => Dim::Const(a.max(b)),
            (Dim::Const(i64::MIN), other @ Dim::Term(_)) | (other @ Dim::Term(_), Dim::Const(i64::MIN)) => {
                self.resolve(other)
            }
            _ => self.memoised(Operation::Max, a, b, |s, a, b| s.extremum_of_two(Op::Max, a, b)),
        }
    }

    fn extremum_of_two(&mut self, op: Op, a: Dim, b: Dim) -> Option<Dim> {
        let extremum = self.extremum(op, vec![self.poly(a)?, self.poly(b)?])?;
        self.dim_of(&extremum)
    }

    /// The dim of a sum. `max(a, b)` is `a + b - min(a, b)`, and the other way round, so each is tried in that form:
    ///
    /// | Sum | Becomes | As in |
    /// |---|---|---|
    /// | `n - max(n - 128, 0)` | `min(n, 128)` | The last 128 rows |
    /// | `min(n, 16) + max(min(n, 32) - 16, 0)` | `min(n, 32)` | Two chunks, joined again |
    pub(crate) fn sum_of_terms(&mut self, mut sum: Poly) -> Option<Dim> {
        if (2..=MAX_FLIPPED_TERMS).contains(&sum.terms.len()) {
            for (atom, _) in sum.terms.clone().into_iter().rev() {
                if let Some(flipped) = self.flipped(&sum, atom)
                    && flipped.terms.len() < sum.terms.len()
                    && self.size_of(&flipped) < self.size_of(&sum)
                {
                    sum = flipped;
                }
            }
        }
        self.dim_of(&sum)
    }

    fn flipped(&mut self, sum: &Poly, atom: Id) -> Option<Poly> {
        let (op @ (Op::Min | Op::Max), &[a, b]) = self.store.application(atom)? else { return None };
        let (both, [a, b]) = (self.poly_of(a).plus(&self.poly_of(b))?, [a, b].map(|id| self.store.dim(id)));
        let opposite = if op == Op::Max { self.min(a, b) } else { self.max(a, b) };
        sum.without(atom).plus_times(sum.coefficient(atom), &both.minus(&self.poly(opposite)?)?)
    }

    /// `poly` with each operand of `atom` in turn in the atom's place.
    pub(crate) fn cases(&self, poly: &Poly, atom: Id) -> Option<Vec<Poly>> {
        let (rest, coefficient) = (poly.without(atom), poly.coefficient(atom));
        self.store.operands(atom).iter().map(|&operand| rest.plus_times(coefficient, &self.poly_of(operand))).collect()
    }

    pub(crate) fn extremum(&mut self, op: Op, operands: Vec<Poly>) -> Option<Poly> {
        // Pruning first keeps an operand that wins as it is.
        let mut operands = self.undominated(op, operands)?;
        if operands.len() == 1 {
            return operands.pop();
        }
        let mut flat = Vec::new();
        for operand in &operands {
            match self.only_atom(operand, &[Op::Min, Op::Max]) {
                Some((atom, coefficient)) if directed(self.store.op(atom)?, coefficient) == op => {
                    flat.extend(self.cases(operand, atom)?);
                }
                _ => flat.push(operand.clone()),
            }
        }
        if flat.len() > operands.len() {
            operands = self.undominated(op, flat)?;
        }
        if operands.len() == 1 {
            return operands.pop();
        }
        self.extremum_atom(op, operands)
    }

    /// The operands that no other one provably beats.
    fn undominated(&mut self, op: Op, operands: Vec<Poly>) -> Option<Vec<Poly>> {
        let mut kept: Vec<Poly> = Vec::new();
        for operand in operands {
            let mut beats = |winner: &Poly, loser: &Poly| {
                let (high, low) = if op == Op::Max { (winner, loser) } else { (loser, winner) };
                match high.minus(low) {
                    Some(margin) => self.proves(&margin),
                    None => {
                        let (least, greatest) = (self.poly_range(high).least, self.poly_range(low).greatest);
                        least >= greatest && least != i64::MIN && greatest != i64::MAX
                    }
                }
            };
            if !kept.iter().any(|other| beats(other, &operand)) {
                kept.retain(|other| !beats(&operand, other));
                kept.push(operand);
            }
        }
        // In `max(0, m - 1, 2*m - 2)` no operand always beats the middle one, but one of the two always does.
        let is_between = |at: usize| {
            let others = || kept[..at].iter().chain(&kept[at + 1..]);
            others().any(|a| others().any(|b| kept[at].lies_between(a, b) == Some(true)))
        };
        if let Some(needless) =
            (0..kept.len()).find(|&at| (3..=MAX_OPERANDS + 1).contains(&kept.len()) && is_between(at))
        {
            kept.remove(needless);
        }
        (kept.len() <= MAX_OPERANDS).then_some(kept)
    }

    /// Moves out what the operands share, so that `max(n - 3, 0)` and `max(2*n, 6)` have one atom, `max(n, 3)`.
    fn extremum_atom(&mut self, mut op: Op, mut operands: Vec<Poly>) -> Option<Poly> {
        let mut shared = Poly::default();
        for &(monomial, coefficient) in &operands[0].terms {
            if operands.iter().all(|operand| operand.coefficient(monomial) == coefficient) {
                shared.terms.push((monomial, coefficient));
            }
        }
        operands = operands.iter().map(|operand| operand.minus(&shared)).collect::<Option<_>>()?;
        let negative = operands.iter().all(|operand| operand.terms.iter().all(|term| term.1 < 0));
        let sign = if negative { -1 } else { 1 };
        operands = operands.iter().map(|operand| operand.times(sign)).collect::<Option<_>>()?;
        op = directed(op, sign);
        operands.sort_by(|a, b| a.terms.is_empty().cmp(&b.terms.is_empty()).then_with(|| a.cmp(b)));
        let offset = operands[0].constant;
        operands = operands.iter().map(|operand| operand.offset(offset.checked_neg()?)).collect::<Option<_>>()?;
        let scale =
            operands.iter().fold(0, |scale, operand| gcd(gcd(scale, operand.content()), operand.constant)).max(1);
        let ids = operands.iter().map(|operand| self.id_of(&operand.floor_by(scale))).collect::<Option<_>>()?;
        let atom = self.make(op, ids)?;
        shared.plus_times(sign, &self.poly(atom)?.times(scale)?.offset(offset)?)
    }

    /// The size of an axis on which `a` meets `b`. It means something only where they are [`Self::broadcastable`].
    #[inline]
    pub fn broadcast(&mut self, a: Dim, b: Dim) -> Dim {
        match (a, b) {
            (ONE, other) | (other, ONE) => self.resolve(other),
            (constant @ Dim::Const(_), _) | (_, constant @ Dim::Const(_)) => constant,
            _ if a == b => self.resolve(a),
            _ => self.memoised(Operation::Broadcast, a, b, |s, a, b| s.broadcast_all(&[a, b])),
        }
    }

    /// That the two are equal, or one is 1.
    #[inline]
    pub fn broadcastable(&mut self, a: Dim, b: Dim) -> Cond {
        if a == ONE || b == ONE || a == b && a.is_known() {
            return Cond::TRUE;
        }
        Cond(self.memoised(Operation::Broadcastable, a, b, |s, a, b| {
            let (left, right) = (s.broadcast_operands(a)?, s.broadcast_operands(b)?);
            if left.iter().all(|id| right.contains(id)) || right.iter().all(|id| left.contains(id)) {
                return Some(Cond::TRUE.0);
            }
            let cases = [s.equal(a, b), s.equal(a, ONE), s.equal(b, ONE)];
            Some(s.connect(Op::Any, cases)?.0)
        }))
    }

    fn broadcast_operands(&mut self, dim: Dim) -> Option<Ids> {
        match dim {
            Dim::Term(TermId(id)) if self.store.op(id) == Some(Op::Broadcast) => Some(self.store.operands(id)),
            _ => Some(Ids::from_slice(&[self.store.id(dim)?])),
        }
    }

    pub(crate) fn broadcast_all(&mut self, dims: &[Dim]) -> Option<Dim> {
        let mut never_one: Vec<Dim> = dims.iter().copied().filter(|&dim| self.equal(dim, ONE) == Cond::FALSE).collect();
        never_one.sort_by_key(|&dim| (self.newest_unknown(dim), self.complexity(dim)));
        if let Some(&size) = never_one.first() {
            return Some(size);
        }
        let mut ids = Ids::new();
        for &dim in dims.iter().filter(|&&dim| dim != ONE) {
            ids.extend(self.broadcast_operands(dim)?);
        }
        if ids.len() > MAX_OPERANDS {
            return None;
        }
        ids.sort_unstable_by_key(|&id| (self.store.outline(id).newest_unknown, self.store.outline(id).size, id));
        ids.dedup();
        let mut kept = Ids::new();
        for id in ids {
            if !kept.iter().any(|&other| self.absorbs(other, id)) {
                kept.retain(|&mut other| !self.absorbs(id, other));
                kept.push(id);
            }
        }
        match *kept.as_slice() {
            [] => Some(ONE),
            [only] => Some(self.store.dim(only)),
            _ => self.make(Op::Broadcast, kept),
        }
    }

    /// Whether `minor` is 1 whenever `major` is, so that their broadcast is `major`.
    fn absorbs(&mut self, major: Id, minor: Id) -> bool {
        let (major, minor) = (self.store.dim(major), self.store.dim(minor));
        if self.at_least(minor, ONE) == Cond::TRUE && self.at_least(major, minor) == Cond::TRUE {
            return true;
        }
        let (major_is_one, minor_is_one) = (self.equal(major, ONE), self.equal(minor, ONE));
        self.implies(major_is_one, minor_is_one)
    }
}
