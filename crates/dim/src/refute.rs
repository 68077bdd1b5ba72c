//! Looking for a counterexample before a proof. Most goals are false, and a failing proof spends all its fuel.
//!
//! A sample only counts if it meets every fact that the proof could use, so no proof is lost.

use egg::Id;
use smallvec::SmallVec;

use crate::Solver;
use crate::poly::Poly;
use crate::store::{Op, Term};

const SAMPLES: usize = 4;

/// The most inequalities that are checked. With more in reach, nothing is refuted.
const MAX_FACTS: usize = 24;

/// A term's value in each sample.
type Values = [i64; SAMPLES];

struct Trial<'a> {
    solver: &'a mut Solver,
    /// Which samples have met the facts so far.
    valid: [bool; SAMPLES],
    known: SmallVec<[(Id, Values); 16]>,
    inequalities: SmallVec<[Id; MAX_FACTS]>,
}

impl Solver {
    /// Whether `poly` is negative at some sizes that the facts allow. `false` says nothing.
    pub(crate) fn refutes(&mut self, poly: &Poly) -> bool {
        let mut trial =
            Trial { solver: self, valid: [true; SAMPLES], known: SmallVec::new(), inequalities: SmallVec::new() };
        let values = trial.sum(poly.constant, poly.terms.iter().copied());
        trial.keep(values, |value| value < 0);
        let mut checked = 0;
        while let Some(&fact) = trial.inequalities.get(checked).filter(|_| trial.valid.contains(&true)) {
            if trial.inequalities.len() > MAX_FACTS {
                return false;
            }
            let values = trial.value(fact);
            trial.keep(values, |value| value >= 0);
            checked += 1;
        }
        trial.valid.contains(&true)
    }
}

impl Trial<'_> {
    fn keep(&mut self, values: Values, is_kept: impl Fn(i64) -> bool) {
        self.valid.iter_mut().zip(values).for_each(|(valid, value)| *valid &= is_kept(value));
    }

    /// Applies checked arithmetic to each sample. One where it fails is dropped.
    fn combine(&mut self, a: Values, b: Values, function: impl Fn(i64, i64) -> Option<i64>) -> Values {
        std::array::from_fn(|sample| {
            let value = function(a[sample], b[sample]);
            self.valid[sample] &= value.is_some();
            value.unwrap_or(0)
        })
    }

    fn sum(&mut self, constant: i64, terms: impl Iterator<Item = (Id, i64)>) -> Values {
        terms.fold([constant; SAMPLES], |sum, (monomial, coefficient)| {
            let values = self.value(monomial);
            self.combine(sum, values, |sum, value| sum.checked_add(value.checked_mul(coefficient)?))
        })
    }

    fn value(&mut self, id: Id) -> Values {
        if let Some(&(_, values)) = self.known.iter().find(|known| known.0 == id) {
            return values;
        }
        let values = match self.solver.store.term(id) {
            Term::Constant(value) => return [*value; SAMPLES],
            Term::Symbol(_) | Term::Apply(Op::Quotient, _) => self.draw(id),
            Term::Sum { .. } => {
                let poly = self.solver.poly_of(id);
                self.sum(poly.constant, poly.terms.into_iter())
            }
            &Term::Apply(op, _) => self.application(op, id),
        };
        if let Some(facts) = self.solver.journal.facts(id) {
            let bounds = facts.bounds;
            for &fact in facts.inequalities.iter().rev().take(MAX_FACTS + 1) {
                if !self.inequalities.contains(&fact) {
                    self.inequalities.push(fact);
                }
            }
            self.keep(values, |value| (bounds.least..=bounds.greatest).contains(&value));
        }
        self.known.push((id, values));
        values
    }

    /// A variable at its least, just above that, and at two large values. Unknowns stay small, since sizes bound them.
    fn draw(&mut self, id: Id) -> Values {
        let range = self.solver.range(id);
        let noise = (usize::from(id) as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bits = |shift: u32, width: u32| (noise >> shift & ((1 << width) - 1)) as i64;
        let width = if self.solver.store.outline(id).newest_unknown.is_some() { 4 } else { 11 };
        [0, 1 + bits(60, 2), 2 + bits(45, width), 2 + bits(30, width)]
            .map(|offset| range.least.max(-64).saturating_add(offset).min(range.greatest))
    }

    fn application(&mut self, op: Op, id: Id) -> Values {
        let operands = self.solver.store.operands(id);
        let first = self.value(operands[0]);
        let function: fn(i64, i64) -> Option<i64> = match op {
            Op::NonNegative => return first.map(|value| i64::from(value >= 0)),
            Op::Zero => return first.map(|value| i64::from(value == 0)),
            Op::NonZero => return first.map(|value| i64::from(value != 0)),
            Op::Product => i64::checked_mul,
            Op::Div | Op::Quotient => |a, b| (b > 0).then(|| a.div_euclid(b)),
            Op::Min | Op::All => |a, b| Some(a.min(b)),
            Op::Max | Op::Any => |a, b| Some(a.max(b)),
            Op::Broadcast => |a, b| Some(if a == 1 { b } else { a }),
        };
        operands[1..].iter().fold(first, |result, &operand| {
            let values = self.value(operand);
            self.combine(result, values, function)
        })
    }
}
