//! Telling a condition that holds a size to a baked-in number from one that merely bounds it.
//!
//! | Condition | Freezes | Why |
//! |---|---|---|
//! | `n == 10`, `n in (1, 10)` | Yes | Single values |
//! | `n//32 == 7` | Yes | The run from 224 to 255 is narrow: it ends below twice its start |
//! | `n*m == 20`, `(n//16)*(m//16) + 1 == 197` | Yes | The same of a formula that grows with each size |
//! | `n <= 512`, `min(n, 512) == n` | No | The run is wide |
//! | `n % 32 == 0`, `n == m or n == 1` | No | There is no end to the runs |

use crate::{Arithmetic, Expr, Interval};

/// The most values, and the most runs of them, that count as few.
const MAX_VALUES: usize = 1 << 10;
const MAX_RUNS: usize = 8;

impl Expr {
    /// Whether this condition by itself leaves its sizes few values. `within` bounds each size by what else is known,
    /// which may rule out a wide run, as `n >= 16` does for `n//16 in (0, 14)`.
    pub fn freezes(&self, within: &dyn Fn(&str) -> Interval) -> bool {
        let (single, within) = match self.names()[..] {
            [only] => (Some(self.clone()), within(only)),
            _ => (self.of_common_part(), Interval::SIZE),
        };
        let Some(mut runs) = single.and_then(|single| single.runs()) else { return false };
        runs.retain(|run| run.greatest >= within.least.max(1) && run.least <= within.greatest);
        // A broadcast with 2 leaves 1 and 2, and a bound would leave 0 too.
        let is_narrow = |run: &Interval| run.greatest < 2 * run.least.max(1) || *run == Interval::new(1, 2);
        (1..=MAX_RUNS).contains(&runs.len()) && runs.iter().all(is_narrow)
    }

    /// Whether this condition has a part in holding some `frozen` sizes to their bounds.
    pub fn confines(&self, frozen: &[(String, Interval)]) -> bool {
        let bounds_of = |name: &str| frozen.iter().find(|size| size.0 == name).map(|size| size.1);
        match self.names().into_iter().map(bounds_of).collect::<Option<Vec<_>>>().as_deref() {
            None | Some([]) => false,
            Some([bounds]) => self.solutions(Interval::SIZE).and_then(|all| all.hull()).is_some_and(|hull| {
                let is_exact_floor = hull.least > 1 && hull.least == bounds.least && !self.holds_only_at_times();
                hull.greatest < bounds.greatest.saturating_mul(2).max(1) || is_exact_floor
            }),
            Some(_) => self.freezes(&|_| Interval::SIZE),
        }
    }

    fn holds_only_at_times(&self) -> bool {
        self.names().into_iter().any(|name| self.period(name).is_some_and(|period| period > 1))
    }

    /// The runs of consecutive sizes that meet a condition on one size, unless those sizes are many.
    fn runs(&self) -> Option<Vec<Interval>> {
        let by_residue = self.solutions(Interval::SIZE)?.by_residue;
        let values = by_residue.iter().flatten().flat_map(|run| (run.least..=run.greatest).step_by(by_residue.len()));
        let mut values: Vec<i64> = values.take(MAX_VALUES + 1).collect();
        values.sort_unstable();
        let runs = values.chunk_by(|a, b| a + 1 == *b).map(|run| Interval::new(run[0], run[run.len() - 1]));
        (values.len() <= MAX_VALUES).then(|| runs.collect())
    }

    /// The condition with one name in the place of a growing formula that has all its sizes.
    fn of_common_part(&self) -> Option<Self> {
        let (count, mut part) = (self.names().len(), self);
        while let Some(inner) = part.operands().iter().find(|inner| inner.names().len() == count) {
            part = inner;
        }
        part.grows().then(|| self.with_name_for(part))?
    }

    /// `None` if a size occurs outside `part`.
    fn with_name_for(&self, part: &Self) -> Option<Self> {
        match self {
            _ if self == part => Some(Self::Name("part".into())),
            Self::Name(_) => None,
            _ => self.map_operands(|operand| operand.with_name_for(part)),
        }
    }

    /// Whether it passes every number as any one of its sizes grows, while no factor is 0.
    fn grows(&self) -> bool {
        match self {
            Self::Name(_) | Self::Int(1..) => true,
            Self::Binary(Arithmetic::Add | Arithmetic::Mul, pair) => pair.iter().all(Self::grows),
            Self::Binary(Arithmetic::Sub | Arithmetic::FloorDiv, pair) => {
                pair[0].grows() && matches!(pair[1], Self::Int(1..))
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equations_freeze_and_bounds_do_not() {
        let freezes = |text: &str| text.parse::<Expr>().unwrap().freezes(&|_| Interval::new(2, i64::MAX));
        for text in ["n in (1, 10)", "n//32 == 7", "n*m == 20", "(n//16)*(m//16) + 1 in (1, 197)", "n//2 in (0, 9)"] {
            assert!(freezes(text), "{text}");
        }
        for text in ["n <= 2", "min(n, 512) == n", "n % 32 == 0", "n == m or n == 1", "n + m <= 20", "n*m % 20 == 0"] {
            assert!(!freezes(text), "{text}");
        }
    }
}
