//! A cost at given sizes, and the largest size that fits a budget.

use rustc_hash::FxHashMap;
use shapecheck_dim::{Comparison, Dim, Expr, Interval};

use super::Cost;
use crate::{Clause, Condition, Error, Solver};

/// How far a search goes one by one: above the size at which memory first runs out, since padding makes it uneven,
/// and below, for a size that meets the requirements.
const SEARCHED_ABOVE: i64 = 1 << 8;
const SEARCHED_BELOW: i64 = 1 << 14;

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

/// The given sizes, with those that follow from them.
struct Point<'c> {
    values: FxHashMap<String, i64>,
    /// Whether the contract's equations have a solution.
    is_solved: bool,
    broken: Option<&'c Clause>,
}

fn is_equation(condition: &Condition) -> bool {
    matches!(&condition.0, Expr::Compare(Comparison::Eq, sides) if !matches!(sides[0], Expr::Binary(shapecheck_dim::Arithmetic::Mod, _)))
}

impl Cost {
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
            peak.is_some_and(|(peak, _)| peak.unsigned_abs().saturating_add(self.weight_bytes) <= bytes)
        };
        let range = self.range(size, others)?;
        let (mut small, mut large) = (range.least - 1, range.greatest + 1);
        while large - small > 1 {
            let middle = small + (large - small) / 2;
            let point = at(middle)?;
            if point.is_solved {
                self.require_values(&point)?;
            }
            if has_room(&point) { small = middle } else { large = middle }
        }
        for value in (range.least.max(small - SEARCHED_BELOW)..=range.greatest.min(small + SEARCHED_ABOVE)).rev() {
            if Some(at(value)?).is_some_and(|point| point.broken.is_none() && has_room(&point)) {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// The bounds that the contract puts on one size.
    fn range(&self, size: &str, others: &[(&str, i64)]) -> Result<Interval, Error> {
        let mut solver = self.solver_at(others)?;
        self.conditions().for_each(|(_, condition)| _ = solver.learn(condition));
        let size = solver.size(self.known_name(size)?);
        let bounds = solver.facts.bounds(size);
        Ok(Interval { least: bounds.least.max(1), greatest: bounds.greatest.min(Interval::SIZE.greatest) })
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
            let is_pinned = solver.facts.equal(size, Dim::Const(value));
            solver.facts.learn(is_pinned).map_err(|_| {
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
            values.extend(solver.facts.resolve(size).constant().map(|value| (name.clone(), value)));
        }
        let is_broken =
            |(_, condition): &(_, &Condition)| condition.evaluate(|name| values.get(name).copied()) == Some(false);
        let broken = unsolvable.or_else(|| self.conditions().find(is_broken)).map(|(clause, _)| clause);
        Ok(Point { values, is_solved: unsolvable.is_none(), broken })
    }

    fn require_values(&self, point: &Point) -> Result<(), Error> {
        let names: Vec<String> = self.names.iter().filter(|&name| !point.values.contains_key(name)).cloned().collect();
        if names.is_empty() { Ok(()) } else { Err(Error::MissingSizes { names }) }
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
