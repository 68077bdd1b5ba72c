//! Proving that one amount is never less than another.
//!
//! Each term that the first lacks must be paid for by terms that it has to spare. The rate between two terms comes from
//! pairing their factors, whose ratios the solver bounds: `h` is at most twice `(h + 1)//2`.

use rustc_hash::FxHashMap;
use shapecheck_analysis::Contract;
use shapecheck_dim::{Dim, Expr, Interval};
use shapecheck_engine::facts::Questions;
use shapecheck_types::internal::*;
use shapecheck_types::{Formula, Solver};

use super::Amount;
use super::factor::{Factor, Form, Monomial};

/// Ratios between factors are tried in powers of two, up to this one and down to its inverse.
const MAX_EXPONENT: i32 = 12;

/// How many pairs of terms are compared in all: so many for each node, and so many more. Then nothing more is proved.
const PAIRS_PER_NODE: usize = 64;
const SPARE_PAIRS: usize = 1 << 16;

/// The same for the pairs of factors that the solver is asked about, which takes far longer.
const NODES_PER_QUESTION: usize = 4;
const SPARE_QUESTIONS: usize = 128;

/// An upper bound on the ratio of two terms.
#[derive(Clone, Copy)]
struct Ratio {
    above: i128,
    below: i128,
}

impl Ratio {
    fn times(self, above: i128, below: i128) -> Option<Self> {
        Some(Self { above: self.above.checked_mul(above)?, below: self.below.checked_mul(below)? })
    }
}

/// What holds of the sizes wherever the model runs. The facts of a branch are not among it.
pub(crate) struct Order<'e> {
    questions: &'e Questions<'e>,
    solver: Solver,
    dims: FxHashMap<Factor, Dim>,
    exponents: FxHashMap<[Dim; 2], Option<i32>>,
    ratios: FxHashMap<[Monomial; 2], Option<Ratio>>,
    fuel: usize,
    max_questions: usize,
}

impl<'e> Order<'e> {
    /// For the sizes that meet a contract, and are at least `least` where it lets them.
    pub fn new(questions: &'e Questions<'e>, contract: &Contract, least: i64) -> Self {
        let mut solver = Solver::new();
        let sizes: Vec<Dim> = questions.facts().inputs().names.iter().map(|name| solver.size(name)).collect();
        let clauses = contract.requirements.iter().chain(&contract.assumptions);
        clauses.filter_map(|clause| clause.condition.as_ref()).for_each(|condition| _ = solver.learn(condition));
        for size in sizes {
            let is_large = solver.raw().at_least(size, Dim::Const(least));
            _ = solver.raw().learn(is_large);
        }
        let nodes = questions.facts().model().node_count();
        let (fuel, max_questions) =
            (SPARE_PAIRS + PAIRS_PER_NODE * nodes, SPARE_QUESTIONS + nodes / NODES_PER_QUESTION);
        let (dims, exponents, ratios) = Default::default();
        Self { questions, solver, dims, exponents, ratios, fuel, max_questions }
    }

    fn import(&mut self, expr: &Expr) -> Dim {
        for name in expr.names() {
            // Unlike a size, a tensor's element may be negative.
            if self.questions.symbol_named(name).is_some_and(|symbol| self.questions.is_element(symbol)) {
                self.solver.declare(name, Interval::new(i64::MIN, i64::MAX));
            }
        }
        let dim = self.solver.import(&Formula::of(expr.clone()));
        self.solver.raw().resolve(dim)
    }

    fn holds(&mut self, larger: Dim, smaller: Dim) -> bool {
        let cond = self.solver.raw().at_least(larger, smaller);
        self.solver.raw().is_proved(cond)
    }

    pub fn is_never_negative(&mut self, expr: &Expr) -> bool {
        let dim = self.import(expr);
        self.holds(dim, Dim::Const(0))
    }

    /// Whether `larger >= smaller` can be proved.
    pub fn covers(&mut self, larger: &Amount, smaller: &Amount) -> bool {
        let difference = larger.clone().minus(smaller);
        let (mut spare, owed): (Vec<_>, Vec<_>) = difference.terms().partition(|term| term.1 > 0);
        !difference.has_overflowed() && owed.into_iter().all(|(term, debt)| self.pay(term, debt, &mut spare).is_some())
    }

    fn pay(&mut self, term: &Monomial, debt: i128, spare: &mut [(&Monomial, i128)]) -> Option<()> {
        self.fuel = self.fuel.checked_sub(spare.len())?;
        let rated = |(position, spare): (usize, &(&Monomial, i128))| Some((self.ratio(term, spare.0)?, position));
        let mut payers: Vec<_> = spare.iter().enumerate().rev().filter_map(rated).collect();
        let price = |ratio: &Ratio| ratio.above as f64 / ratio.below as f64;
        payers.sort_by(|a, b| price(&a.0).total_cmp(&price(&b.0)));
        let mut owed = debt.checked_neg()?;
        for (Ratio { above, below }, position) in payers {
            let funds = &mut spare[position].1;
            let paid = funds.checked_mul(below)?.checked_div(above).map_or(owed, |most| most.min(owed));
            *funds -= (paid * above).unsigned_abs().div_ceil(below.unsigned_abs()) as i128;
            owed -= paid;
        }
        (owed == 0).then_some(())
    }

    fn ratio(&mut self, term: &Monomial, payer: &Monomial) -> Option<Ratio> {
        let key = [term.clone(), payer.clone()];
        if let Some(&known) = self.ratios.get(&key) {
            return known;
        }
        let ratio = self.pair_factors(term, payer);
        *self.ratios.entry(key).or_insert(ratio)
    }

    fn pair_factors(&mut self, term: &Monomial, payer: &Monomial) -> Option<Ratio> {
        let mut free: Vec<&Factor> = payer.factors().collect();
        let is_unmatched =
            |factor: &&Factor| free.iter().position(|other| other == factor).map(|at| free.remove(at)).is_none();
        let unmatched: Vec<&Factor> = term.factors().filter(is_unmatched).collect();
        let mut ratio = Ratio { above: 1, below: 1 };
        for factor in unmatched {
            let names = factor.names();
            let related =
                free.iter().enumerate().filter(|(_, other)| other.names().iter().any(|name| names.contains(name)));
            ratio = match related.filter_map(|(at, other)| Some((self.exponent(factor, other)?, at))).min() {
                Some((exponent, at)) => {
                    free.remove(at);
                    ratio.times(1 << exponent.max(0), 1 << (-exponent).max(0))?
                }
                None => ratio.times(
                    Some(self.bounds(factor).greatest).filter(|&most| most < Interval::SIZE.greatest)?.into(),
                    1,
                )?,
            };
        }
        free.into_iter().try_fold(ratio, |ratio, factor| {
            ratio.times(1, Some(self.bounds(factor).least).filter(|&least| least > 0)?.into())
        })
    }

    fn dim(&mut self, factor: &Factor) -> Dim {
        if let Some(&known) = self.dims.get(factor) {
            return known;
        }
        let dim = if let Form::Size(size) = factor.form() { self.import(size) } else { Dim::Unknown };
        *self.dims.entry(factor.clone()).or_insert(dim)
    }

    fn bounds(&mut self, factor: &Factor) -> Interval {
        let dim = self.dim(factor);
        let mut bounds = self.solver.raw().bounds(dim).intersect(Interval::new(0, i64::MAX));
        bounds.least = bounds.least.max(self.holds(dim, Dim::Const(1)).into());
        bounds
    }

    /// The least `k` found for which `factor <= 2^k * other`.
    fn exponent(&mut self, factor: &Factor, other: &Factor) -> Option<i32> {
        let key @ [factor, other] = [factor, other].map(|factor| self.dim(factor));
        if let Some(&known) = self.exponents.get(&key) {
            return known;
        }
        if self.exponents.len() >= self.max_questions {
            return None;
        }
        let mut is_enough = |exponent: i32| {
            let larger = self.solver.raw().mul(other, Dim::Const(1 << exponent.max(0)));
            let smaller = self.solver.raw().mul(factor, Dim::Const(1 << (-exponent).max(0)));
            self.holds(larger, smaller)
        };
        let exponent = is_enough(MAX_EXPONENT).then(|| {
            let (mut failed, mut proved) = (-MAX_EXPONENT - 1, MAX_EXPONENT);
            while proved - failed > 1 {
                let middle = (proved + failed).div_euclid(2);
                if is_enough(middle) { proved = middle } else { failed = middle }
            }
            proved
        });
        *self.exponents.entry(key).or_insert(exponent)
    }

    /// Adds a candidate for the largest, unless an earlier one covers it, and drops those that it covers.
    pub fn compete<T>(&mut self, candidates: &mut Vec<(Amount, T)>, amount: Amount, tag: T) {
        if !candidates.iter().any(|(earlier, _)| self.covers(earlier, &amount)) {
            candidates.retain(|(earlier, _)| !self.covers(&amount, earlier));
            candidates.push((amount, tag));
        }
    }

    pub fn larger(&mut self, a: Amount, b: Amount) -> Amount {
        match () {
            () if b.is_zero() || self.covers(&a, &b) => a,
            () if a.is_zero() || self.covers(&b, &a) => b,
            () => Amount::largest(&[a, b]),
        }
    }
}
