//! Learning that a condition holds: solving it into replacements, bounds and congruences.
//!
//! | Condition | Is learned as |
//! |---|---|
//! | `total == past + seq` | A replacement: `total` becomes `past + seq` |
//! | `h % 4 == 0` | A replacement: `h` becomes `4*q`, for a new quotient `q` |
//! | `seq <= 512` | A bound on `seq` |
//! | `past + seq <= 512` | A bound on each, and an inequality that proofs about either may use |
//! | `2*a == 3*b`, of input sizes | Two inequalities, and a union in the e-graph |
//! | `a == 1 or b == 1` | The truth of that very condition, which is restated when `a` or `b` changes |

use egg::Id;

use crate::journal::Fact;
use crate::poly::Poly;
use crate::solver::MAX_STEPS;
use crate::store::{Ids, Op, Term};
use crate::{Cond, Dim, Interval, Solver, TermId};

/// The most consequences that are drawn from one condition.
const FUEL: u32 = 200;
/// How many of the facts about a variable, newest first, are restated when it changes.
const WATCHERS_RESTATED: usize = 24;
/// An upper bound from here on is not learned. It most likely comes from the limit on every size, as `n <= 2^31/64`
/// does from a size `64*n`, and would only clutter the facts.
const FAR_BOUND: i64 = Interval::SIZE.greatest / 256;

/// The condition cannot hold together with the facts known so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the condition contradicts what is known")]
pub struct Contradiction;

type Learned = Result<(), Contradiction>;

impl Solver {
    /// Makes `cond` a fact until the current scope ends. A contradiction leaves the facts as they were.
    pub fn learn(&mut self, cond: Cond) -> Learned {
        if cond == Cond::TRUE {
            return Ok(());
        }
        let scope = self.enter();
        let learned = Lesson { solver: self, pending: vec![cond], stale: Vec::new() }.run();
        match learned {
            Ok(()) => self.keep(scope),
            Err(Contradiction) => self.leave(scope),
        }
        self.commit_early();
        learned
    }

    /// Runs `then` with `cond` as a fact, and forgets it again. `None` if the condition cannot hold.
    pub fn supposing<T>(&mut self, cond: Cond, then: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let scope = self.enter();
        let result = self.learn(cond).ok().map(|()| then(self));
        self.leave(scope);
        result
    }

    /// Whether `cond` holds, trying harder than its constructor: it supposes each answer and looks for a contradiction.
    pub fn decide(&mut self, cond: Cond) -> Option<bool> {
        let cond = self.resolve_cond(cond);
        if cond.truth().is_some() {
            return cond.truth();
        }
        let opposite = self.not(cond);
        [(opposite, true), (cond, false)]
            .into_iter()
            .find(|&(case, _)| self.is_impossible(case))
            .map(|(_, truth)| truth)
    }

    /// Whether `cond` can be proved. It gives up sooner than [`Self::decide`]: a comparison is not pursued if it is false
    /// at some sizes that meet the bounds and the inequalities.
    pub fn is_proved(&mut self, cond: Cond) -> bool {
        let cond = self.resolve_cond(cond);
        let is_refuted = match self.view(cond) {
            Some((op @ (Op::NonNegative | Op::Zero), operands)) => {
                let poly = self.poly_of(operands[0]);
                self.refutes(&poly) || op == Op::Zero && poly.times(-1).is_some_and(|negated| self.refutes(&negated))
            }
            _ => false,
        };
        cond.truth().unwrap_or_else(|| {
            !is_refuted && {
                let opposite = self.not(cond);
                self.is_impossible(opposite)
            }
        })
    }

    fn is_impossible(&mut self, cond: Cond) -> bool {
        self.disjuncts(cond).into_iter().all(|case| self.supposing(case, |_| ()).is_none())
    }

    /// The modulus and the remainder of the strongest congruence known of `dim`. `(1, 0)` says nothing.
    pub fn congruence(&mut self, dim: Dim) -> (i64, i64) {
        let dim = self.resolve(dim);
        match self.poly(dim).map(|poly| (poly.content(), poly.constant)) {
            Some((modulus @ 1.., constant)) => (modulus, constant.rem_euclid(modulus)),
            _ => (1, 0),
        }
    }
}

/// How good it is to solve an equality for a monomial. An earlier field outweighs all later ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    /// `a == 2*b` is solved for `a`, and not as `b = a//2`.
    needs_no_division: bool,
    form: Form,
    /// `total = past + seq` reads better than `seq = total - past`.
    stands_alone: bool,
    /// `a = b + 1` reads better than `b = a - 1`.
    subtracts_no_constant: bool,
    /// Among equals, the newest is replaced.
    monomial: Id,
}

/// What a monomial is, from the least to the most worth replacing.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    /// A replacement of `a*b` says nothing of `a` alone.
    Product,
    Division,
    Variable,
    /// A `min`, a `max` or a broadcast, which is the hardest to reason about.
    Choice,
}

/// The work of learning one condition.
struct Lesson<'a> {
    solver: &'a mut Solver,
    pending: Vec<Cond>,
    /// Terms with facts, a variable of which has changed.
    stale: Vec<Id>,
}

impl Lesson<'_> {
    fn run(mut self) -> Learned {
        let last_step = self.solver.steps + MAX_STEPS;
        for _ in 0..FUEL {
            if self.solver.steps > last_step {
                break;
            } else if let Some(cond) = self.pending.pop() {
                self.condition(cond)?;
            } else if let Some(id) = self.stale.pop() {
                self.restate(id);
            } else {
                break;
            }
        }
        Ok(())
    }

    fn condition(&mut self, cond: Cond) -> Learned {
        let cond = self.solver.resolve_cond(cond);
        let (Dim::Term(TermId(id)), Some((op, operands))) = (cond.0, self.solver.view(cond)) else {
            return if cond == Cond::FALSE { Err(Contradiction) } else { Ok(()) };
        };
        let poly = self.solver.poly_of(operands[0]);
        // Where a coefficient overflows, less is learned.
        let solved = match op {
            Op::All => {
                self.pending.extend(operands.iter().map(|&part| Cond(Dim::term(part))));
                return Ok(());
            }
            Op::NonNegative => self.inequality(&poly)?,
            Op::Zero => self.equality(&poly).unwrap_or(false),
            Op::NonZero => {
                if let Some(zero) = self.solver.store.add(Term::Apply(Op::Zero, operands)) {
                    self.record(zero, Fact::Replacement(Cond::FALSE.0));
                }
                false
            }
            _ => false,
        };
        if !solved {
            self.record(id, Fact::Replacement(Cond::TRUE.0));
        }
        Ok(())
    }

    /// Records a fact, and has it restated when one of the term's variables changes.
    fn record(&mut self, id: Id, fact: Fact) {
        let first = self.solver.journal.facts(id).is_none();
        self.solver.journal.record(id, fact);
        let mut variables = Ids::new();
        self.solver.store.variables(id, &mut variables);
        let is_condition = self.solver.store.op(id).is_some_and(Op::is_condition);
        for variable in variables {
            let watchers = self.solver.watchers.entry(variable).or_default();
            for &other in watchers.iter().rev().take(WATCHERS_RESTATED) {
                // A true comparison can settle a disjunction, but not another comparison.
                let affected = !is_condition || self.solver.store.op(other) == Some(Op::Any);
                if affected && other != id && !self.stale.contains(&other) {
                    self.stale.push(other);
                }
            }
            if variable != id && (first || !watchers.iter().rev().take(WATCHERS_RESTATED).any(|&other| other == id)) {
                watchers.push(id);
            }
        }
    }

    /// Says again what is known of a term, about the term that it has become.
    fn restate(&mut self, id: Id) {
        let Some(facts) = self.solver.journal.facts(id) else { return };
        let (replacement, bounds) = (facts.replacement, facts.bounds);
        if replacement.is_none() && bounds == Interval::ALL {
            return;
        }
        let now = self.solver.restate(id);
        match replacement {
            Some(Dim::Const(truth)) if self.solver.store.op(id).is_some_and(Op::is_condition) => {
                let cond = if truth == 0 { self.solver.not(Cond(now)) } else { Cond(now) };
                self.pending.push(cond);
            }
            Some(replacement) => self.pending.push(self.solver.equal(now, replacement)),
            None if now != Dim::term(id) => self.confine(now, bounds),
            None => {}
        }
    }

    fn confine(&mut self, dim: Dim, bounds: Interval) {
        if bounds.least != i64::MIN {
            self.pending.push(self.solver.at_least(dim, bounds.least.into()));
        }
        if bounds.greatest < FAR_BOUND {
            self.pending.push(self.solver.at_least(bounds.greatest.into(), dim));
        }
    }

    /// Learns `poly >= 0`, and says whether bounds capture all of it.
    ///
    /// A monomial's *slack* is the most that the other terms can add up to. In `512 - 2*a - b >= 0` that of `a` is
    /// 512, since `b` is not negative, so `a <= 256`.
    fn inequality(&mut self, poly: &Poly) -> Result<bool, Contradiction> {
        if self.solver.proves_checked(poly.times(-1)) && self.equality(poly) == Some(true) {
            return Ok(true);
        }
        for &(monomial, coefficient) in &poly.terms {
            let slack = self.solver.poly_range(&poly.without(monomial)).greatest;
            if slack == i64::MAX || slack == i64::MIN || poly.terms.len() > 1 && slack >= FAR_BOUND {
                continue;
            }
            let reach = slack.div_euclid(coefficient.abs());
            let bounds = if coefficient > 0 { Interval::new(-reach, i64::MAX) } else { Interval::new(i64::MIN, reach) };
            self.narrow(monomial, bounds)?;
        }
        if poly.terms.len() > 1
            && let Some(sum) = self.solver.id_of(poly)
        {
            for &(monomial, _) in &poly.terms {
                self.solver.journal.record(monomial, Fact::Inequality(sum));
            }
        }
        Ok(poly.terms.len() == 1)
    }

    fn narrow(&mut self, monomial: Id, bounds: Interval) -> Learned {
        let before = self.solver.range(monomial);
        let after = before.intersect(bounds);
        if after.least > after.greatest {
            return Err(Contradiction);
        }
        if let Some(only) = after.only() {
            self.replace(monomial, &Poly::constant(only));
        } else if after != before {
            let known = self.solver.journal.facts(monomial).map_or(Interval::ALL, |facts| facts.bounds);
            self.record(monomial, Fact::Bounds(known.intersect(bounds)));
        }
        Ok(())
    }

    /// Learns `poly == 0`, and says whether a replacement captures all of it.
    fn equality(&mut self, poly: &Poly) -> Option<bool> {
        if let Some((atom, remainder)) = self.solver.as_remainder(poly) {
            return self.congruence(atom, remainder).or(Some(false));
        }
        if let Some((monomial, coefficient)) = self.pivot(poly) {
            let multiple = poly.without(monomial).times(-coefficient.signum())?;
            let value = self.solver.divide_by_constant(multiple.clone(), coefficient.abs())?;
            let remainder = multiple.plus_times(-coefficient.abs(), &value)?;
            let divides = self.solver.is_zero(&remainder)?;
            self.replace(monomial, &value)?;
            self.pending.push(divides);
            return Some(true);
        }
        self.solver.note_equality(poly)?;
        for side in [poly.clone(), poly.times(-1)?] {
            let sum = self.solver.id_of(&side)?;
            side.terms.iter().for_each(|term| self.solver.journal.record(term.0, Fact::Inequality(sum)));
        }
        Some(false)
    }

    /// Learns `x % d == remainder`, where `atom` is `x//d`.
    fn congruence(&mut self, atom: Id, remainder: i64) -> Option<bool> {
        const MAX_SEARCHED_MODULUS: i64 = 1 << 12;
        if let Some((dividend, modulus)) = self.solver.store.constant_division(atom)
            && (0..modulus).contains(&remainder)
            && let dividend = self.solver.poly_of(dividend)
            && let &[(variable, coefficient)] = dividend.terms.as_slice()
            && self.solver.store.op(variable).is_none_or(|op| op != Op::Product && !op.is_condition())
        {
            let target = (remainder - dividend.constant).rem_euclid(modulus);
            let solves = |x: &i64| i128::from(coefficient) * i128::from(*x) % i128::from(modulus) == target.into();
            let residue = match coefficient {
                1 => target,
                _ if modulus <= MAX_SEARCHED_MODULUS => (0..modulus).find(solves)?,
                _ => return None,
            };
            let operands = [variable, self.solver.store.id(modulus.into())?, self.solver.store.id(residue.into())?];
            let quotient = self.solver.store.add(Term::Apply(Op::Quotient, Ids::from_slice(&operands)))?;
            self.solver.journal.record(quotient, Fact::Exact);
            self.replace(variable, &Poly::monomial(quotient, modulus).offset(residue)?)?;
            return Some(true);
        }
        if remainder == 0 {
            self.solver.journal.record(atom, Fact::Exact);
            let [dividend, divisor] = [0, 1].map(|at| self.solver.poly_of(self.solver.store.operands(atom)[at]));
            // A multiple of a number needs no help: the normal form cancels it.
            if divisor.as_constant().is_none() {
                let whole = self.solver.multiply(&Poly::monomial(atom, 1), &divisor)?;
                self.solver.note_equal_sides(&whole, &dividend);
            }
        }
        Some(false)
    }

    /// The monomial to solve for. It has the newest unknown, so that no formula is replaced by a vaguer one.
    fn pivot(&self, poly: &Poly) -> Option<(Id, i64)> {
        let store = &self.solver.store;
        let newest = poly.terms.iter().map(|term| store.outline(term.0).newest_unknown).max()?;
        let candidates = poly.terms.iter().copied().filter(|&(monomial, coefficient)| {
            // A condition must resolve to a condition, so no formula may stand for one.
            !store.op(monomial).is_some_and(Op::is_condition)
                && store.outline(monomial).newest_unknown == newest
                && (coefficient.abs() == 1 || store.op(monomial).is_none() && newest.is_some())
                && poly.terms.iter().all(|other| other.0 == monomial || !store.contains(other.0, monomial))
        });
        candidates.max_by_key(|&(monomial, coefficient)| {
            let is_on_its_side = |number: i64| number.signum() == coefficient.signum();
            Merit {
                needs_no_division: coefficient.abs() == 1,
                form: match store.op(monomial) {
                    Some(Op::Product) => Form::Product,
                    Some(Op::Div) => Form::Division,
                    None | Some(Op::Quotient) => Form::Variable,
                    Some(_) => Form::Choice,
                },
                stands_alone: poly.terms.iter().filter(|other| is_on_its_side(other.1)).count() == 1,
                subtracts_no_constant: !is_on_its_side(poly.constant),
                monomial,
            }
        })
    }

    /// Lets `value` stand for a monomial, and keeps what the monomial's bounds and structure say about it.
    fn replace(&mut self, monomial: Id, value: &Poly) -> Option<()> {
        let (bounds, by) = (self.solver.range(monomial), self.solver.dim_of(value)?);
        let operands: Vec<Dim> =
            self.solver.store.operands(monomial).iter().map(|&id| self.solver.store.dim(id)).collect();
        self.record(monomial, Fact::Replacement(by));
        self.confine(by, bounds);
        match (self.solver.store.op(monomial), operands.as_slice()) {
            (Some(Op::Div), &[dividend, divisor @ Dim::Const(step)]) => {
                let whole = self.solver.mul(by, divisor);
                let remainder = self.solver.sub(dividend, whole);
                self.pending.push(self.solver.at_least(remainder, 0.into()));
                self.pending.push(self.solver.at_least((step - 1).into(), remainder));
            }
            (Some(Op::Max), _) => self.pending.extend(operands.iter().map(|&part| self.solver.at_least(by, part))),
            (Some(Op::Min), _) => self.pending.extend(operands.iter().map(|&part| self.solver.at_least(part, by))),
            _ => {}
        }
        Some(())
    }
}
