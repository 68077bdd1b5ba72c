//! The values of one size that a search has to try.

use shapecheck_dim::Interval;

use crate::Solver;
use crate::internal::SolverInternals;

/// How many candidates in a row a search tries before it gives up.
pub const MAX_TRIED: i64 = 1 << 14;

/// The values from 1 on that meet the bounds and the congruence known of a size, in ascending order.
#[derive(Clone, Copy)]
pub struct Candidates {
    first: i64,
    step: i64,
    /// How many there are.
    pub count: i64,
}

impl Candidates {
    /// Those of the size of that name.
    pub fn of(name: &str, solver: &mut Solver) -> Self {
        let size = solver.size(name);
        let Interval { least, greatest } = solver.facts.bounds(size).intersect(Interval::SIZE);
        let (least, (step, remainder)) = (least.max(1), solver.facts.congruence(size));
        let first = least.saturating_add((remainder - least).rem_euclid(step));
        Self { first, step, count: if first > greatest { 0 } else { (greatest - first) / step + 1 } }
    }

    /// The one at a position, counted from 0.
    pub fn at(&self, position: i64) -> i64 {
        self.first + position * self.step
    }

    /// How many are at most `value`.
    pub fn up_to(&self, value: i64) -> i64 {
        if value < self.first { 0 } else { ((value - self.first) / self.step + 1).min(self.count) }
    }
}
