//! Looking for a counterexample before a proof. Most goals are false, and a failing proof spends all its fuel.
//!
//! A sample only counts if it meets the facts that the proof could use. Those are few, however many the solver has. A
//! sample that breaks some other fact can at worst cost a proof, and never makes a wrong one.

use egg::{Id, Language};
use smallvec::SmallVec;

use crate::Solver;
use crate::journal::TermFacts;
use crate::poly::Poly;
use crate::prove::INEQUALITIES_TRIED;
use crate::solver::Cached;
use crate::store::{Ids, Op, Term};

const SAMPLES: usize = 4;

/// The most inequalities that are checked for each term of a goal. With more in reach, those that are nearest count.
const FACTS_PER_TERM: usize = 24;

/// A term's value in each sample.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Samples {
    values: [i64; SAMPLES],
    /// A bit for each sample in which the arithmetic fails, or a part of the term is outside its bounds.
    void: u8,
    /// Whether the term, or a part of it, occurs in a known inequality.
    has_inequalities: bool,
}

impl Samples {
    fn of(values: [i64; SAMPLES]) -> Self {
        Self { values, ..Self::default() }
    }

    fn kept(mut self, is_kept: impl Fn(i64) -> bool) -> Self {
        (0..SAMPLES).for_each(|sample| self.void |= u8::from(!is_kept(self.values[sample])) << sample);
        self
    }

    fn combine(self, other: Self, function: impl Fn(i64, i64) -> Option<i64>) -> Self {
        let mut void = self.void | other.void;
        let values = std::array::from_fn(|sample| {
            let value = function(self.values[sample], other.values[sample]);
            void |= u8::from(value.is_none()) << sample;
            value.unwrap_or(0)
        });
        Self { values, void, has_inequalities: self.has_inequalities || other.has_inequalities }
    }
}

const ALL_VOID: u8 = (1 << SAMPLES) - 1;

/// The inequalities that a proof could come to use.
type Reach = SmallVec<[Id; 2 * FACTS_PER_TERM]>;

impl Solver {
    /// Whether `poly` is negative at some sizes that the facts allow. `false` says nothing.
    pub(crate) fn refutes(&mut self, poly: &Poly) -> bool {
        let mut void = self.sample_sum(poly).kept(|value| value < 0).void;
        if void == ALL_VOID {
            return false;
        }
        let mut reach = Reach::new();
        self.searches += 1;
        poly.terms.iter().for_each(|term| self.extend_reach(term.0, &mut reach));
        let mut checked = 0;
        while let Some(&fact) = reach.get(checked).filter(|_| checked < FACTS_PER_TERM * poly.terms.len()) {
            void |= self.sample(fact).kept(|value| value >= 0).void;
            if void == ALL_VOID {
                return false;
            }
            self.extend_reach(fact, &mut reach);
            checked += 1;
        }
        true
    }

    /// Adds the inequalities of a term, which has been sampled, and of its parts.
    fn extend_reach(&mut self, id: Id, reach: &mut Reach) {
        let (search, caches) = (self.searches, self.caches(id));
        if !caches.samples.value.has_inequalities || std::mem::replace(&mut caches.reached, search) == search {
            return;
        }
        let known = self.journal.facts(id).map_or(0, |facts| facts.inequalities.len());
        for at in (known.saturating_sub(INEQUALITIES_TRIED)..known).rev() {
            let Some(fact) = self.journal.facts(id).map(|facts| facts.inequalities[at]) else { break };
            if std::mem::replace(&mut self.caches(fact).listed, search) != search {
                reach.push(fact);
            }
        }
        if self.store.op(id) != Some(Op::Quotient) {
            for at in 0..self.store.term(id).len() {
                self.extend_reach(self.store.term(id).children()[at], reach);
            }
        }
    }

    fn sample_sum(&mut self, poly: &Poly) -> Samples {
        poly.terms.iter().fold(Samples::of([poly.constant; SAMPLES]), |sum, &(monomial, coefficient)| {
            sum.combine(self.sample(monomial), |sum, value| sum.checked_add(value.checked_mul(coefficient)?))
        })
    }

    fn sample(&mut self, id: Id) -> Samples {
        let (epoch, cached) = (self.epoch(), self.caches(id).samples);
        if cached.epoch == epoch {
            return cached.value;
        }
        let mut value = match *self.store.term(id) {
            Term::Constant(value) => Samples::of([value; SAMPLES]),
            Term::Symbol(_) | Term::Apply(Op::Quotient, _) => self.draw(id),
            Term::Sum { .. } => self.sample_sum(&self.poly_of(id)),
            Term::Apply(op, _) => self.sample_application(op, id),
        };
        if let Some(TermFacts { bounds, inequalities, .. }) = self.journal.facts(id) {
            value.has_inequalities |= !inequalities.is_empty();
            value = value.kept(|value| (bounds.least..=bounds.greatest).contains(&value));
        }
        self.caches(id).samples = Cached { epoch, value };
        value
    }

    /// A variable at its least, just above that, and at two large values. Unknowns stay small, since sizes bound them.
    fn draw(&mut self, id: Id) -> Samples {
        let range = self.range(id);
        let noise = (usize::from(id) as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bits = |shift: u32, width: u32| (noise >> shift & ((1 << width) - 1)) as i64;
        let width = if self.store.outline(id).newest_unknown.is_some() { 4 } else { 11 };
        let offsets = [0, 1 + bits(60, 2), 2 + bits(45, width), 2 + bits(30, width)];
        let mut values = offsets.map(|offset| range.least.max(-64).saturating_add(offset).min(range.greatest));
        // Of a hundred counts that must each stay below an older size, some would be drawn above it in every sample.
        let facts = self.journal.facts(id).map(|facts| facts.inequalities.iter().take(INEQUALITIES_TRIED).copied());
        for fact in facts.into_iter().flatten().collect::<Ids>() {
            let fact = self.poly_of(fact);
            let (rest, coefficient) = (fact.without(id), fact.coefficient(id));
            if coefficient >= 0 || !rest.terms.iter().all(|term| self.store.has_only_variables_before(term.0, id)) {
                continue;
            }
            for (value, room) in values.iter_mut().zip(self.sample_sum(&rest).values) {
                *value = (*value).min(room.div_euclid(-coefficient)).max(range.least);
            }
        }
        Samples::of(values)
    }

    fn sample_application(&mut self, op: Op, id: Id) -> Samples {
        let operands = self.store.operands(id);
        let first = self.sample(operands[0]);
        let truth = |holds: fn(i64) -> bool| Samples { values: first.values.map(|value| holds(value).into()), ..first };
        let function: fn(i64, i64) -> Option<i64> = match op {
            Op::NonNegative => return truth(|value| value >= 0),
            Op::Zero => return truth(|value| value == 0),
            Op::NonZero => return truth(|value| value != 0),
            Op::Product => i64::checked_mul,
            Op::Div | Op::Quotient => |a, b| (b > 0).then(|| a.div_euclid(b)),
            Op::Min | Op::All => |a, b| Some(a.min(b)),
            Op::Max | Op::Any => |a, b| Some(a.max(b)),
            Op::Broadcast => |a, b| Some(if a == 1 { b } else { a }),
        };
        operands[1..].iter().fold(first, |result, &operand| result.combine(self.sample(operand), function))
    }
}
