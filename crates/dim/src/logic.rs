//! Conditions in normal form: comparisons with zero, joined by `and` and `or`.

use egg::Id;

use crate::extremum::directed;
use crate::poly::Poly;
use crate::solver::Operation;
use crate::store::{Ids, Op};
use crate::{Cond, Dim, Solver, TermId};

/// The largest comparison that is split into the cases of a min or a max in it.
const MAX_SPLIT_SIZE: u32 = 48;
/// The most operands of an `and` or an `or` that are compared in pairs.
const MAX_COMPARED: usize = 8;

impl Solver {
    /// `a >= b`.
    #[inline]
    pub fn at_least(&mut self, a: Dim, b: Dim) -> Cond {
        match (a, b) {
            (Dim::Const(a), Dim::Const(b)) => (a >= b).into(),
            _ => Cond(self.memoised(Operation::AtLeast, a, b, |s, a, b| {
                Some(s.non_negative(&s.poly(a)?.minus(&s.poly(b)?)?)?.0)
            })),
        }
    }

    /// `a > b`.
    pub fn greater(&mut self, a: Dim, b: Dim) -> Cond {
        let at_most = self.at_least(b, a);
        self.not(at_most)
    }

    /// `a == b`.
    #[inline]
    pub fn equal(&mut self, a: Dim, b: Dim) -> Cond {
        match (a, b) {
            (Dim::Const(a), Dim::Const(b)) => (a == b).into(),
            (Dim::Term(a), Dim::Term(b)) if a == b => Cond::TRUE,
            _ => Cond(self.memoised(Operation::Equal, a, b, |s, a, b| match (a, b) {
                (Dim::Term(a), Dim::Term(b)) if s.store.same_class(a.0, b.0) => Some(Cond::TRUE.0),
                _ => Some(s.is_zero(&s.poly(a)?.minus(&s.poly(b)?)?)?.0),
            })),
        }
    }

    /// `dim != 0`: the truth of an integer.
    pub fn is_true(&mut self, dim: Dim) -> Cond {
        match self.resolve(dim) {
            dim @ Dim::Term(TermId(id)) if self.store.op(id).is_some_and(Op::is_condition) => Cond(dim),
            dim => {
                let zero = self.equal(dim, Dim::Const(0));
                self.not(zero)
            }
        }
    }

    /// The opposite condition.
    #[inline]
    pub fn not(&mut self, cond: Cond) -> Cond {
        match cond.truth() {
            Some(truth) => (!truth).into(),
            None => Cond(self.memoised(Operation::Not, cond.0, cond.0, |s, a, _| Some(s.negate(Cond(a))?.0))),
        }
    }

    /// That both hold.
    pub fn and(&mut self, a: Cond, b: Cond) -> Cond {
        match (a, b) {
            (Cond::TRUE, other) | (other, Cond::TRUE) => self.resolve_cond(other),
            _ => {
                Cond(self.memoised(Operation::And, a.0, b.0, |s, a, b| Some(s.connect(Op::All, [Cond(a), Cond(b)])?.0)))
            }
        }
    }

    /// That at least one holds.
    pub fn or(&mut self, a: Cond, b: Cond) -> Cond {
        match (a, b) {
            (Cond::FALSE, other) | (other, Cond::FALSE) => self.resolve_cond(other),
            _ => {
                Cond(self.memoised(Operation::Or, a.0, b.0, |s, a, b| Some(s.connect(Op::Any, [Cond(a), Cond(b)])?.0)))
            }
        }
    }

    /// The conditions that `cond` joins by `and`, or `cond` itself.
    pub fn conjuncts(&self, cond: Cond) -> Vec<Cond> {
        self.parts(Op::All, cond)
    }

    /// The conditions that `cond` joins by `or`, or `cond` itself.
    pub fn disjuncts(&self, cond: Cond) -> Vec<Cond> {
        self.parts(Op::Any, cond)
    }

    /// A condition that is a factor of one of `dim`'s terms.
    pub fn condition_in(&self, dim: Dim) -> Option<Cond> {
        let atoms = self.poly(dim)?.terms.into_iter().flat_map(|(monomial, _)| self.store.factors(monomial));
        atoms
            .into_iter()
            .find(|&atom| self.store.op(atom).is_some_and(Op::is_condition))
            .map(|atom| Cond(Dim::term(atom)))
    }

    /// `p`, where the condition is the single comparison `p >= 0`.
    pub fn as_inequality(&self, cond: Cond) -> Option<Dim> {
        let (Op::NonNegative, operands) = self.view(cond)? else { return None };
        Some(self.store.dim(operands[0]))
    }

    fn parts(&self, op: Op, cond: Cond) -> Vec<Cond> {
        match self.view(cond) {
            Some((found, operands)) if found == op => operands.iter().map(|&id| Cond(Dim::term(id))).collect(),
            _ => vec![cond],
        }
    }

    pub(crate) fn view(&self, cond: Cond) -> Option<(Op, Ids)> {
        let Dim::Term(TermId(id)) = cond.0 else { return None };
        Some((self.store.op(id)?, self.store.operands(id)))
    }

    fn comparison(&mut self, op: Op, poly: &Poly) -> Option<Cond> {
        let operand = self.id_of(poly)?;
        self.make(op, Ids::from_slice(&[operand])).map(Cond)
    }

    fn is_small(&self, poly: &Poly) -> bool {
        self.size_of(poly) <= MAX_SPLIT_SIZE
    }

    pub(crate) fn non_negative(&mut self, poly: &Poly) -> Option<Cond> {
        self.rewrite(|solver| solver.solve_inequality(poly))
    }

    fn solve_inequality(&mut self, poly: &Poly) -> Option<Cond> {
        let poly = poly.tightened();
        if self.proves(&poly) {
            return Some(Cond::TRUE);
        }
        if self.proves_checked(poly.complement()) {
            return Some(Cond::FALSE);
        }
        if let Some((atom, coefficient)) = self.only_atom(&poly, &[Op::Min, Op::Max]).filter(|_| self.is_small(&poly)) {
            let op = if directed(self.store.op(atom)?, coefficient) == Op::Max { Op::Any } else { Op::All };
            let cases = self.cases(&poly, atom)?;
            let conds: Vec<Cond> = cases.iter().map(|case| self.non_negative(case)).collect::<Option<_>>()?;
            return self.connect(op, conds);
        }
        if let Some((atom, sign @ (1 | -1))) = self.only_atom(&poly, &[Op::Div])
            && let Some((inner, divisor)) = self.store.constant_division(atom)
            && let Some(linear) = self.without_division(&poly, atom, sign, inner, divisor)
        {
            return self.non_negative(&linear);
        }
        match (poly.terms.as_slice(), poly.constant) {
            (&[(monomial, 1)], -1) => self.positive_monomial(monomial),
            (&[(monomial, -1)], 0) => self.positive_monomial(monomial).and_then(|positive| self.negate(positive)),
            (&[(monomial, sign @ (1 | -1))], constant) => self.bounded_square(monomial, sign, constant),
            _ => None,
        }
        .or_else(|| self.comparison(Op::NonNegative, &poly))
    }

    /// `sign*x*x + constant >= 0` as a bound on `x`, where that is never negative: `x*x <= 20` is `x <= 4`.
    fn bounded_square(&mut self, square: Id, sign: i64, constant: i64) -> Option<Cond> {
        let (Op::Product, &[root, other]) = self.store.application(square)? else { return None };
        (root == other && self.range(root).least >= 0).then_some(())?;
        // `x*x >= 17` is the opposite of `x*x <= 16`.
        let bound = if sign < 0 { constant.checked_isqrt()? } else { -(-1 - constant).checked_isqrt()? - 1 };
        self.non_negative(&Poly::monomial(root, sign).offset(bound)?)
    }

    /// `monomial >= 1` in terms of its parts, where it has parts that are never negative.
    fn positive_monomial(&mut self, monomial: Id) -> Option<Cond> {
        let op = self.store.op(monomial)?;
        if op.is_condition() {
            return Some(Cond(Dim::term(monomial)));
        }
        let parts: Vec<Poly> = self.store.operands(monomial).iter().map(|&id| self.poly_of(id)).collect();
        if !matches!(op, Op::Product | Op::Broadcast) || !parts.iter().all(|part| self.proves(part)) {
            return None;
        }
        let conds: Vec<Cond> = parts.iter().map(|part| self.non_negative(&part.offset(-1)?)).collect::<Option<_>>()?;
        self.connect(Op::All, conds)
    }

    pub(crate) fn is_zero(&mut self, poly: &Poly) -> Option<Cond> {
        self.rewrite(|solver| solver.solve_equation(poly))
    }

    fn solve_equation(&mut self, poly: &Poly) -> Option<Cond> {
        let cancelled = self.cancel_exact_divisions(poly);
        let poly = cancelled.as_ref().unwrap_or(poly);
        if let Some(constant) = poly.as_constant() {
            return Some((constant == 0).into());
        }
        if poly.constant % poly.content() != 0 {
            return Some(Cond::FALSE);
        }
        let poly = poly.tightened().times(if poly.leads_negative() { -1 } else { 1 })?;
        if self.proves_checked(poly.offset(-1)) || self.proves_checked(poly.complement()) {
            return Some(Cond::FALSE);
        }
        if self.proves(&poly) && self.proves_checked(poly.times(-1)) {
            return Some(Cond::TRUE);
        }
        let simpler = self.zero_by_parts(&poly).or_else(|| self.zero_by_factors(&poly));
        simpler.or_else(|| self.zero_without_division(&poly)).or_else(|| self.comparison(Op::Zero, &poly))
    }

    /// `poly == 0` as simpler conditions, where there are such.
    fn zero_by_parts(&mut self, poly: &Poly) -> Option<Cond> {
        if let &[(monomial, 1)] = poly.terms.as_slice() {
            let op = self.store.op(monomial)?;
            match poly.constant {
                0 if op.is_condition() => return self.negate(Cond(Dim::term(monomial))),
                -1 if op.is_condition() => return Some(Cond(Dim::term(monomial))),
                -1 if matches!(op, Op::Product | Op::Broadcast) => return self.all_one(monomial),
                0 if op == Op::Div => {
                    let (above, below) = (self.non_negative(poly)?, self.non_negative(&poly.times(-1)?)?);
                    return self.connect(Op::All, [above, below]);
                }
                _ => {}
            }
        }
        if let Some(atom) = self.common_atom(poly) {
            let (cofactor, _) = self.split(poly, atom)?;
            if cofactor.as_constant().is_none() {
                let cases = [self.is_zero(&Poly::monomial(atom, 1))?, self.is_zero(&cofactor)?];
                return self.connect(Op::Any, cases);
            }
        }
        self.zero_by_cases(poly)
    }

    /// That every part of a product or a broadcast of sizes is 1.
    fn all_one(&mut self, monomial: Id) -> Option<Cond> {
        let mut conds = Vec::new();
        for part in self.store.operands(monomial) {
            let part = self.poly_of(part);
            self.proves(&part).then_some(())?;
            conds.push(self.is_zero(&part.offset(-1)?)?);
        }
        self.connect(Op::All, conds)
    }

    /// Splits on which operand a min or a max picks: `min(n, 512) == n` is `n <= 512`.
    fn zero_by_cases(&mut self, poly: &Poly) -> Option<Cond> {
        let (atom, _) = self.only_atom(poly, &[Op::Min, Op::Max]).filter(|_| self.is_small(poly))?;
        let (op, &[first, second]) = self.store.application(atom)? else { return None };
        let lead = self.poly_of(first).minus(&self.poly_of(second))?.times(if op == Op::Max { 1 } else { -1 })?;
        let mut options = Vec::new();
        for (case, sign) in self.cases(poly, atom)?.iter().zip([1, -1]) {
            let both = [self.is_zero(case)?, self.non_negative(&lead.times(sign)?)?];
            options.push(self.connect(Op::All, both)?);
        }
        self.connect(Op::Any, options).filter(|&cond| !matches!(self.view(cond), Some((Op::Any, _))))
    }

    pub(crate) fn negate(&mut self, cond: Cond) -> Option<Cond> {
        if let Some(truth) = cond.truth() {
            return Some((!truth).into());
        }
        let (op, operands) = self.view(cond)?;
        let poly = self.poly_of(operands[0]);
        match op {
            Op::NonNegative => self.comparison(Op::NonNegative, &poly.complement()?),
            Op::NonZero => self.make(Op::Zero, operands).map(Cond),
            Op::Zero if self.proves(&poly) => self.non_negative(&poly.offset(-1)?),
            Op::Zero if self.proves_checked(poly.times(-1)) => self.non_negative(&poly.complement()?),
            Op::Zero => self.make(Op::NonZero, operands).map(Cond),
            _ => {
                let conds: Vec<Cond> =
                    operands.iter().map(|&id| self.negate(Cond(Dim::term(id)))).collect::<Option<_>>()?;
                self.connect(if op == Op::Any { Op::All } else { Op::Any }, conds)
            }
        }
    }

    /// Joins resolved conditions by `and` ([`Op::All`]) or `or` ([`Op::Any`]).
    pub(crate) fn connect(&mut self, op: Op, conds: impl IntoIterator<Item = Cond>) -> Option<Cond> {
        let (neutral, decisive) = (Cond::from(op == Op::All), Cond::from(op == Op::Any));
        let parts: Vec<Cond> = conds.into_iter().flat_map(|cond| self.parts(op, cond)).collect();
        if parts.contains(&decisive) {
            return Some(decisive);
        }
        let mut kept: Vec<Cond> = Vec::new();
        for part in parts.into_iter().filter(|&part| part != neutral) {
            if kept.len() >= MAX_COMPARED {
                kept.push(part);
                continue;
            }
            let mut covers = |a: Cond, b: Cond| if op == Op::All { self.implies(a, b) } else { self.implies(b, a) };
            if !kept.iter().any(|&other| covers(other, part)) {
                kept.retain(|&other| !covers(part, other));
                if kept.iter().any(|&other| self.are_complementary(op, part, other)) {
                    return Some(decisive);
                }
                kept.push(part);
            }
        }
        if let (Op::All, &[a, b]) = (op, kept.as_slice())
            && let Some(poly) = self.squeezed(a, b)
        {
            return self.comparison(Op::Zero, &poly);
        }
        let mut ids: Ids = kept.iter().map(|cond| self.store.id(cond.0)).collect::<Option<_>>()?;
        ids.sort_unstable();
        ids.dedup();
        match *ids.as_slice() {
            [] => Some(neutral),
            [only] => Some(Cond(Dim::term(only))),
            _ => self.make(op, ids).map(Cond),
        }
    }

    /// Whether two comparisons exclude each other ([`Op::All`]) or cover every case ([`Op::Any`]).
    fn are_complementary(&mut self, op: Op, a: Cond, b: Cond) -> bool {
        let opposite = match self.view(a) {
            Some((Op::NonNegative, operands)) => {
                self.poly_of(operands[0]).complement().and_then(|poly| self.comparison(Op::NonNegative, &poly))
            }
            Some((Op::Zero, operands)) => self.make(Op::NonZero, operands).map(Cond),
            Some((Op::NonZero, operands)) => self.make(Op::Zero, operands).map(Cond),
            _ => None,
        };
        opposite.is_some_and(|not_a| if op == Op::All { self.implies(b, not_a) } else { self.implies(not_a, b) })
    }

    /// `p`, where the two conditions are `p >= 0` and `p <= 0`.
    fn squeezed(&self, a: Cond, b: Cond) -> Option<Poly> {
        let ((Op::NonNegative, a), (Op::NonNegative, b)) = (self.view(a)?, self.view(b)?) else { return None };
        let (a, b) = (self.poly_of(a[0]), self.poly_of(b[0]));
        a.plus(&b)?.is_zero().then(|| if a.leads_negative() { b } else { a })
    }

    /// A quick test that `premise` implies `conclusion`, which compares one comparison with another.
    pub(crate) fn implies(&mut self, premise: Cond, conclusion: Cond) -> bool {
        if premise == Cond::FALSE || conclusion == Cond::TRUE || premise == conclusion && premise.0.is_known() {
            return true;
        }
        let (Some((from, given)), Some((to, wanted))) = (self.view(premise), self.view(conclusion)) else {
            return false;
        };
        let cond = |id: &Id| Cond(Dim::term(*id));
        match (from, to) {
            (Op::Any, _) => given.iter().all(|part| self.implies(cond(part), conclusion)),
            (_, Op::All) => wanted.iter().all(|part| self.implies(premise, cond(part))),
            (_, Op::Any) => wanted.iter().any(|part| self.implies(premise, cond(part))),
            (Op::All, _) => given.iter().any(|part| self.implies(cond(part), conclusion)),
            (Op::NonZero, _) => false,
            _ => {
                let (fact, goal) = (self.poly_of(given[0]), self.poly_of(wanted[0]));
                let mut follows = |goal: Option<Poly>| goal.is_some_and(|goal| self.follows(from, &fact, &goal));
                match to {
                    Op::NonNegative => follows(Some(goal)),
                    Op::Zero => follows(goal.times(-1)) && follows(Some(goal)),
                    _ => follows(goal.offset(-1)) || follows(goal.complement()),
                }
            }
        }
    }

    /// Whether `goal >= 0` follows from `fact >= 0`, or from `fact == 0` for [`Op::Zero`].
    fn follows(&mut self, op: Op, fact: &Poly, goal: &Poly) -> bool {
        let negated = fact.times(-1).filter(|_| op == Op::Zero);
        self.poly_range(goal).least >= 0
            || [Some(fact), negated.as_ref()].into_iter().flatten().any(|fact| {
                fact.terms.iter().any(|&(monomial, _)| self.proves_checked(goal.cancelled_by(fact, monomial)))
            })
    }
}
