//! Finding the points of a grid of sizes at which a condition holds, or proving that there is none.
//!
//! The solver rules out whole parts of the grid. Where it cannot, the shortest axis is halved, until only one size
//! varies. A condition on one size is solved exactly, and what is left after that is tried point by point.

use std::cell::Cell;
use std::ops::ControlFlow::{self, Break, Continue};

use shapecheck_dim::{Arithmetic, Expr, Interval};
use shapecheck_types::internal::*;
use shapecheck_types::{Condition, Formula, Solver};

use crate::{Pin, SizeRange, value_in};

/// A part of the grid with no more points than this is tried point by point.
const FEW_POINTS: i64 = 64;

/// The work that a search may do, counted in the characters of the conditions that it evaluates.
const MAX_WORK: i64 = 1 << 29;
/// What a question to the solver costs, in evaluations.
const COST_OF_A_QUESTION: i64 = 256;

/// Why a search has ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The visitor has seen enough.
    Done,
    /// The limit on work was reached, so there may be further points.
    GaveUp,
}

type Visitor<'v> = dyn FnMut(&[Pin]) -> ControlFlow<Stop> + 'v;

/// The work that is left, which several searches may share.
pub(crate) struct Search {
    work_left: Cell<i64>,
}

impl Search {
    pub fn new() -> Self {
        Self { work_left: MAX_WORK.into() }
    }

    /// Shows `visit` each point at which a condition holds or divides by zero. A point has only the condition's sizes.
    pub fn each(&self, condition: &Expr, grid: &[SizeRange], visit: &mut Visitor) -> ControlFlow<Stop> {
        let names = condition.names();
        let own: Vec<SizeRange> = grid.iter().filter(|axis| names.contains(&&*axis.name)).cloned().collect();
        self.each_in(condition, &own, visit)
    }

    /// A point at which all conditions hold, with a value for each of their sizes. The error is that the search gave up.
    pub fn find(&self, conditions: &[Expr], grid: &[SizeRange]) -> Result<Option<Vec<Pin>>, Stop> {
        let mut point = Vec::new();
        for group in connected(conditions) {
            let all = Expr::And(group.into());
            let mut keep = |found: &[Pin]| match all.evaluate(&value_in(found)) {
                Some(1) => {
                    point.extend_from_slice(found);
                    Break(Stop::Done)
                }
                _ => Continue(()),
            };
            match self.each(&all, grid, &mut keep) {
                Break(Stop::Done) => {}
                Break(gave_up) => return Err(gave_up),
                Continue(()) => return Ok(None),
            }
        }
        Ok(Some(point))
    }

    fn spend(&self, condition: &Expr, evaluations: i64) -> ControlFlow<Stop> {
        checkpoint();

        self.work_left.update(|left| left.saturating_sub(condition.width() as i64 * evaluations));
        if self.work_left.get() < 0 { Break(Stop::GaveUp) } else { Continue(()) }
    }

    fn each_in(&self, condition: &Expr, grid: &[SizeRange], visit: &mut Visitor) -> ControlFlow<Stop> {
        let count = point_count(grid);
        if count <= FEW_POINTS {
            self.spend(condition, count)?;
            let mut points = (0..count).map(|position| point_at(grid, position));
            return points.try_for_each(|point| match condition.evaluate(&value_in(&point)) {
                Some(0) => Continue(()),
                _ => visit(&point),
            });
        }
        self.spend(condition, COST_OF_A_QUESTION)?;
        let by_position = in_positions(condition, grid);
        let varying: Vec<usize> = (0..grid.len()).filter(|&axis| grid[axis].count() > 1).collect();
        if varying.len() == 1
            && let Some(solutions) = by_position.solutions(Interval::new(0, count - 1))
        {
            self.spend(condition, 4 * solutions.by_residue.len() as i64)?;
            let mut positions = std::iter::successors(solutions.first_from(0), |&last| solutions.first_from(last + 1));
            return positions.try_for_each(|position| {
                self.spend(condition, 1)?;
                visit(&point_at(grid, position))
            });
        }
        if is_refuted(&by_position, grid) {
            return Continue(());
        }
        let shortest = varying.into_iter().min_by_key(|&axis| grid[axis].count()).unwrap_or_default();
        let (axis, mut half) = (&grid[shortest], grid.to_vec());
        for (first, last) in [(0, axis.count() / 2 - 1), (axis.count() / 2, axis.count() - 1)] {
            half[shortest] = axis.part(first, last);
            self.each_in(condition, &half, visit)?;
        }
        Continue(())
    }
}

/// It stops counting at `i64::MAX`.
pub(crate) fn point_count(grid: &[SizeRange]) -> i64 {
    grid.iter().fold(1, |count: i64, axis| count.saturating_mul(axis.count()))
}

/// The first axis changes fastest.
pub(crate) fn point_at(grid: &[SizeRange], mut position: i64) -> Vec<Pin> {
    let pin = |axis: &SizeRange| {
        let own = position % axis.count();
        position /= axis.count();
        (axis.name.clone(), axis.at(own))
    };
    grid.iter().map(pin).collect()
}

/// The condition with each name standing for a position on its axis: for `h=32..96:32`, `h` becomes `32 + 32*h`.
fn in_positions(condition: &Expr, grid: &[SizeRange]) -> Expr {
    let value = |name: &str| {
        let axis = grid.iter().find(|axis| axis.name == name)?;
        let steps = Expr::binary(Expr::Int(axis.step), Arithmetic::Mul, Expr::Name(name.into()));
        let least = Expr::Int(axis.least);
        Some(Formula::of(if axis.count() == 1 { least } else { Expr::binary(least, Arithmetic::Add, steps) }))
    };
    Condition::of(condition.clone()).substitute(value).map_or_else(|| condition.clone(), |it| it.expr().clone())
}

fn is_refuted(by_position: &Expr, grid: &[SizeRange]) -> bool {
    let mut solver = Solver::new();
    grid.iter().for_each(|axis| _ = solver.declare(&axis.name, Interval::new(0, axis.count() - 1)));
    let cond = solver.import_cond(by_position);
    solver.raw().decide(cond) == Some(false)
}

/// The conditions in groups, such that no two groups share a size.
pub(crate) fn connected(conditions: &[Expr]) -> Vec<Vec<Expr>> {
    let mut groups: Vec<(Vec<&str>, Vec<Expr>)> = Vec::new();
    for condition in conditions {
        let (mut names, mut members) = (condition.names(), Vec::new());
        let own = names.clone();
        for (theirs, others) in groups.extract_if(.., |(theirs, _)| theirs.iter().any(|name| own.contains(name))) {
            names.extend(theirs.into_iter().filter(|name| !own.contains(name)));
            members.extend(others);
        }
        members.push(condition.clone());
        groups.push((names, members));
    }
    groups.into_iter().map(|(_, members)| members).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_visits_just_the_points_that_meet_the_condition() {
        let grid = ["a=0..90", "b=3..400:3"].map(|text| text.parse::<SizeRange>().unwrap());
        let conditions = [
            "a*b == 120",
            "a + b > 480",
            "(a + 1)//2*b % 97 == 1",
            "a > b and a % 7 == 0",
            "b//(a % 30) == 399",
            "a*a == b",
        ];
        for text in conditions {
            let (condition, mut visited) = (text.parse::<Expr>().unwrap(), Vec::new());
            let ended = Search::new().each(&condition, &grid, &mut |point| {
                visited.push(point.to_vec());
                Continue(())
            });
            let holds = |point: &Vec<Pin>| condition.evaluate(&value_in(point)) == Some(1);
            let mut wanted: Vec<_> = (0..point_count(&grid)).map(|at| point_at(&grid, at)).filter(holds).collect();
            assert!(visited.iter().all(|point| condition.evaluate(&value_in(point)) != Some(0)), "{text}");
            visited.retain(holds);
            visited.sort();
            wanted.sort();
            assert!(ended.is_continue() && !wanted.is_empty() && visited == wanted, "{text}");
        }
    }
}
