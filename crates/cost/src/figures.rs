//! A cost at given sizes, and the largest size that fits a budget.

use std::ops::Range;

use rustc_hash::FxHashMap;
use shapecheck_analysis::{Clause, clause};
use shapecheck_dim::{Comparison, Dim, Expr};
use shapecheck_engine::Settings;
use shapecheck_engine::facts::{Facts, Unknown};
use shapecheck_types::internal::*;
use shapecheck_types::{Condition, Error, Formula, Solver};

use super::Cost;

/// How far a search goes on above the size at which memory first runs out, since padding makes it uneven.
const WIDEST_DIP: i64 = 1 << 8;

/// A cost in numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Figures {
    /// The FLOPs of all three kinds.
    pub flops: i128,
    /// Those of matrix products.
    pub matrix_flops: i128,
    /// Those of convolutions.
    pub convolution_flops: i128,
    /// The estimate of all others.
    pub elementwise_flops: i128,
    /// The bytes of all that the nodes write.
    pub activation_bytes: i128,
    /// The most bytes of activations that are alive at once.
    pub peak_bytes: i128,
    /// The first node at which they are.
    pub peak_node: Option<String>,
}

/// The most sizes at which a fit analyses the model.
const MAX_ANALYSES: usize = 128;

/// The given sizes, with those that follow from them.
struct Point<'c> {
    values: FxHashMap<String, i64>,
    /// Whether the contract's equations have a solution.
    is_solved: bool,
    broken: Option<&'c Clause>,
}

fn is_equation(condition: &Condition) -> bool {
    matches!(condition.expr(), Expr::Compare(Comparison::Eq, sides) if !matches!(sides[0], Expr::Binary(shapecheck_dim::Arithmetic::Mod, _)))
}

/// That an unknown stays within its upper bound, where its node runs at all.
pub(crate) fn within_bound(unknown: &Unknown) -> Option<Clause> {
    let most = match unknown.at_most.expr().cloned()? {
        plain @ (Expr::Int(0..) | Expr::Name(_)) => plain,
        other => Expr::Max([Expr::Int(0), other].into()),
    };
    let condition = Condition::of(Expr::compare(Expr::Name(unknown.name.as_str().into()), Comparison::Le, most));
    let reason = format!("gives at most {}", unknown.at_most);
    Some(clause(Some(condition), unknown.node.clone(), reason))
}

impl Cost {
    /// The same cost, for which [`at`](Self::at) and [`fit`](Self::fit) put each unknown at its upper bound, unless
    /// they are given its value. An unknown without a bound is still missing.
    #[must_use]
    pub fn with_unknowns_at_bounds(&self) -> Self {
        Self { takes_bounds: true, ..self.clone() }
    }

    /// The same cost, for which [`fit`](Self::fit) takes a runtime to need so many percent more than is counted.
    ///
    /// Only weights and activations are counted. A runtime also needs scratch space, copies of weights in its own
    /// layouts, and slack in its allocator.
    #[must_use]
    pub fn with_headroom(&self, percent: u32) -> Self {
        Self { headroom: percent, ..self.clone() }
    }

    /// The numbers at given values of the input sizes and of the [unknowns](Self::unknowns). A size that follows from
    /// the others may be left out. It is an error if one is missing, or if the model does not accept them.
    pub fn at(&self, sizes: &[(&str, i64)]) -> Result<Figures, Error> {
        let point = self.point(sizes)?;
        match point.broken.and_then(|clause| clause.condition.as_ref()) {
            Some(condition) => Err(Error::Invalid(format!("these sizes break {condition}"))),
            None => self.figures(&point),
        }
    }

    /// The first requirement or assumption that these sizes break.
    pub fn broken_at(&self, sizes: &[(&str, i64)]) -> Result<Option<&Clause>, Error> {
        Ok(self.point(sizes)?.broken)
    }

    /// The largest value of one size, from 1 on, that the model accepts and at which its weights and its peak
    /// activations fit in so many bytes. `others` has the other sizes, as for [`at`](Self::at).
    ///
    /// It takes memory to grow with the size, apart from dips of up to 256.
    pub fn fit(&self, bytes: u128, size: &str, others: &[(&str, i64)]) -> Result<Option<i64>, Error> {
        let at = |value| self.point(&[others, &[(size, value)]].concat());
        let has_room = |point: &Point| {
            let peak = self.profile.peak(&|name| point.values.get(name).copied());
            let counted = peak.map(|(peak, _)| peak.unsigned_abs().saturating_add(self.weight_bytes));
            let spare = |counted: u128| counted.saturating_mul(self.headroom.into()).div_ceil(100);
            counted.is_some_and(|counted| counted.saturating_add(spare(counted)) <= bytes)
        };
        let candidates = self.candidates(size, others)?;
        // The last of some candidates that passes a test, with its position.
        let last = |positions: Range<i64>, passes: &dyn Fn(&Point) -> bool| {
            for position in positions.clone().rev() {
                if positions.end - position > MAX_TRIED {
                    let reason = format!("the model accepts none of {MAX_TRIED} values in a row that were tried");
                    return Err(Error::Invalid(format!("the search for {size} gave up: {reason}")));
                }
                let point = at(candidates.at(position))?;
                if passes(&point) {
                    return Ok(Some((position, point)));
                }
            }
            Ok(None)
        };
        let (mut small, mut large) = (-1, candidates.count);
        while large - small > 1 {
            let middle = small + (large - small) / 2;
            // Where the equations have no solution, neither has the memory a value.
            match last(small + 1..middle + 1, &|point| point.is_solved)? {
                Some((position, point)) if self.require_values(&point).map(|()| !has_room(&point))? => large = position,
                _ => small = middle,
            }
        }
        let mut end = candidates.up_to(candidates.at(small).saturating_add(WIDEST_DIP));
        // The contract may lack a requirement that shows once the size is a number.
        for _ in 0..MAX_ANALYSES {
            match last(0..end, &|point| point.broken.is_none() && has_room(point))? {
                Some((position, point)) if !self.runs_at(&point) => end = position,
                found => return Ok(found.map(|(position, _)| candidates.at(position))),
            }
        }
        let reason = format!("the model fails at the {MAX_ANALYSES} largest values that fit");
        Err(Error::Invalid(format!("the search for {size} gave up: {reason}")))
    }

    fn runs_at(&self, point: &Point) -> bool {
        let (model, mut settings) = (&self.analysed.0, Settings { strict: false, ..self.analysed.1.clone() });
        let pin = |name: &String| Some((name.clone(), (*point.values.get(name)?).into()));
        settings.dims.extend(self.input_sizes.iter().filter_map(pin));
        Facts::infer(model, &settings).is_ok_and(|facts| facts.is_consistent())
    }

    fn candidates(&self, size: &str, others: &[(&str, i64)]) -> Result<Candidates, Error> {
        let mut solver = self.solver_at(others)?;
        self.conditions().for_each(|(_, condition)| _ = solver.learn(condition));
        Ok(Candidates::of(self.known_name(size)?, &mut solver))
    }

    fn conditions(&self) -> impl Iterator<Item = (&Clause, &Condition)> {
        self.clauses.iter().filter_map(|clause| Some((clause, clause.condition.as_ref()?)))
    }

    fn known_name<'n>(&self, name: &'n str) -> Result<&'n str, Error> {
        let names =
            || self.input_sizes.iter().chain(self.unknowns.iter().map(|unknown| &unknown.name)).map(String::as_str);
        if names().any(|known| known == name) { Ok(name) } else { Err(Error::no_such_name("free size", name, names())) }
    }

    fn solver_at(&self, sizes: &[(&str, i64)]) -> Result<Solver, Error> {
        let mut solver = Solver::new();
        for &(name, value) in sizes {
            let size = solver.size(self.known_name(name)?);
            let is_pinned = solver.raw().equal(size, Dim::Const(value));
            solver.raw().learn(is_pinned).map_err(|_| {
                Error::Invalid(format!("{name} cannot be {value}: a size has one value, from 0 to 2^31 - 1"))
            })?;
        }
        Ok(solver)
    }

    fn point(&self, sizes: &[(&str, i64)]) -> Result<Point<'_>, Error> {
        let mut solver = self.solver_at(sizes)?;
        let mut equations = self.conditions().filter(|(_, condition)| is_equation(condition));
        let unsolvable = equations.find(|(_, equation)| solver.learn(equation).is_err());
        let mut values: FxHashMap<String, i64> = sizes.iter().map(|&(name, value)| (name.into(), value)).collect();
        for name in &self.input_sizes {
            let size = solver.size(name);
            values.extend(solver.raw().resolve(size).constant().map(|value| (name.clone(), value)));
        }
        // A bound names only earlier unknowns.
        for unknown in self.unknowns.iter().filter(|_| self.takes_bounds) {
            let value = |bound: &Formula| i64::try_from(bound.evaluate(|name| values.get(name).copied())?.max(0)).ok();
            if let Some(bound) = [&unknown.at_most, &unknown.ceiling].into_iter().filter_map(value).min() {
                values.entry(unknown.name.clone()).or_insert(bound);
            }
        }
        let is_broken =
            |(_, condition): &(_, &Condition)| condition.evaluate(|name| values.get(name).copied()) == Some(false);
        let broken = unsolvable.or_else(|| self.conditions().find(is_broken)).map(|(clause, _)| clause);
        Ok(Point { values, is_solved: unsolvable.is_none(), broken })
    }

    fn require_values(&self, point: &Point) -> Result<(), Error> {
        let names: Vec<String> = self.names.iter().filter(|&name| !point.values.contains_key(name)).cloned().collect();
        if names.is_empty() { Ok(()) } else { Err(Error::missing_sizes(names)) }
    }

    fn figures(&self, point: &Point) -> Result<Figures, Error> {
        self.require_values(point)?;
        let size_of = |name: &str| point.values.get(name).copied();
        let figures = || {
            let [matrix, convolution, elementwise, bytes] = self.total.amounts().map(|amount| amount.value(&size_of));
            let (peak_bytes, peak_node) = self.profile.peak(&size_of)?;
            Some(Figures {
                flops: matrix?.checked_add(convolution?)?.checked_add(elementwise?)?,
                matrix_flops: matrix?,
                convolution_flops: convolution?,
                elementwise_flops: elementwise?,
                activation_bytes: bytes?,
                peak_bytes,
                peak_node: peak_node.map(Into::into),
            })
        };
        figures().ok_or_else(|| Error::Invalid("at these sizes the cost divides by zero or overflows 128 bits".into()))
    }
}
