//! Moving the ends and the middle of some ranges to sizes that run.
//!
//! Sizes that a condition ties together move in proportion to their ranges. Under `seq + past <= 64`, the top of
//! `seq=1..64` and `past=1..64` becomes 32 and 32, so that all sizes below it run too.

use shapecheck_analysis::Findings;
use shapecheck_dim::{Comparison, Expr};
use shapecheck_types::internal::*;
use shapecheck_types::{Error, Formula};

use crate::demands::{Demands, Kind};
use crate::proof::new_failing_branch;
use crate::search::{Search, connected};
use crate::space::Space;
use crate::{Pin, SizeRange, value_in};

/// The most points that may turn out to fail, though the contract proposed them.
const MAX_REFUSED: usize = 64;

/// A point of the grid, and the analysis that shows it to run.
pub(super) struct Chosen {
    pub point: Vec<Pin>,
    pub analysis: Findings,
}

impl Chosen {
    /// The value of an input's size. It has one, since the model was analysed with it.
    pub fn value_of(&self, size: &Formula) -> i64 {
        size.evaluate(value_in(&self.point)).and_then(|value| value.try_into().ok()).unwrap_or_default()
    }
}

pub(super) struct Chooser<'a> {
    space: &'a Space<'a>,
    demands: &'a Demands,
    /// The sizes of all inputs.
    axes: Vec<Formula>,
    conditions: Vec<Expr>,
}

impl<'a> Chooser<'a> {
    pub fn new(space: &'a Space<'a>, demands: &'a Demands, mut axes: Vec<Formula>, conditions: Vec<Expr>) -> Self {
        axes.sort();
        axes.dedup();
        Self { space, demands, axes, conditions }
    }

    /// The least, the middle and the greatest. `None` if no point of the grid runs.
    pub fn three(mut self, wanted: &[Pin]) -> Result<Option<[Chosen; 3]>, Error> {
        let mut grid = self.space.grid.clone();
        let Some(max) = self.choose(&grid, SizeRange::last)? else { return Ok(None) };
        self.keep_to(&mut grid, Comparison::Le, &max);
        let Some(min) = self.choose(&grid, |axis| axis.least)? else { return Ok(None) };
        self.keep_to(&mut grid, Comparison::Ge, &min);
        // A wish need not lie on a step.
        grid.iter_mut().filter(|axis| value_in(wanted)(&axis.name).is_some()).for_each(|axis| axis.step = 1);
        let middle = |axis: &SizeRange| match wanted.iter().rfind(|pin| pin.0 == axis.name) {
            Some(pin) => pin.1.clamp(axis.least, axis.greatest),
            None => axis.at((axis.count() - 1) / 2),
        };
        Ok(self.choose(&grid, middle)?.map(|opt| [min, opt, max]))
    }

    /// Keeps the later points on one side of an end, on every axis of every input.
    fn keep_to(&mut self, grid: &mut [SizeRange], side: Comparison, end: &Chosen) {
        for axis in grid {
            let bound = if side == Comparison::Le { &mut axis.greatest } else { &mut axis.least };
            *bound = value_in(&end.point)(&axis.name).unwrap_or(*bound);
        }
        let bound = |size: &Formula| match size.expr()? {
            Expr::Int(_) | Expr::Name(_) => None,
            formula => Some(Expr::compare(formula.clone(), side, Expr::Int(end.value_of(size)))),
        };
        self.conditions.extend(self.axes.iter().filter_map(bound));
    }

    fn choose(&mut self, grid: &[SizeRange], target: impl Fn(&SizeRange) -> i64) -> Result<Option<Chosen>, Error> {
        let target: Vec<Pin> = grid.iter().map(|axis| (axis.name.clone(), target(axis))).collect();
        for _ in 0..MAX_REFUSED {
            let Some(point) = nearest(&self.conditions, grid, &target)? else { return Ok(None) };
            match self.running_at(&point) {
                Some(analysis) => return Ok(Some(Chosen { point, analysis })),
                None => self.rule_out(&point),
            }
        }
        Err(gave_up(&format!("the model fails at {MAX_REFUSED} sizes that break no known requirement")))
    }

    fn running_at(&self, pins: &[Pin]) -> Option<Findings> {
        let runs = |it: &Findings| it.facts().is_consistent() && new_failing_branch(self.space.general, it).is_none();
        self.space.analyse(pins).ok().filter(runs)
    }

    /// Adds a condition that a failing point breaks, and that as many others like it as possible do.
    fn rule_out(&mut self, point: &[Pin]) {
        let assumptions = self.demands.all.iter().filter(|demand| demand.kind == Kind::Assumption);
        let broken = assumptions.map(|it| &it.condition).find(|it| it.evaluate(&value_in(point)) != Some(1));
        let differs =
            |(name, value): &Pin| Expr::compare(Expr::Name(name.as_str().into()), Comparison::Ne, Expr::Int(*value));
        let to_blame = || point.iter().find(|&pin| self.running_at(std::slice::from_ref(pin)).is_none()).map(differs);
        let condition =
            broken.cloned().or_else(to_blame).unwrap_or_else(|| Expr::Or(point.iter().map(differs).collect()));
        self.conditions.push(condition);
    }
}

fn gave_up(reason: &str) -> Error {
    Error::Invalid(format!("the search for a profile gave up: {reason}; narrow the ranges"))
}

/// A point that meets the conditions, near the target.
fn nearest(conditions: &[Expr], grid: &[SizeRange], target: &[Pin]) -> Result<Option<Vec<Pin>>, Error> {
    let mut point = target.to_vec();
    for group in connected(conditions) {
        let is_own = |axis: &&SizeRange| group.iter().any(|condition| condition.names().contains(&&*axis.name));
        let own: Vec<SizeRange> = grid.iter().filter(is_own).cloned().collect();
        let Some(mut found) = closest(&group, &own, target)? else { return Ok(None) };
        // All sizes have moved by one share of their ranges. Some need not have.
        for moving in own.iter().filter(|_| own.len() > 1) {
            let held = |(name, value): &Pin| {
                if *name == moving.name { moving.clone() } else { SizeRange::new(name, *value..=*value) }
            };
            found = closest(&group, &found.iter().map(held).collect::<Vec<_>>(), target)?.unwrap_or(found);
        }
        point.iter_mut().for_each(|(name, value)| *value = value_in(&found)(name).unwrap_or(*value));
    }
    Ok(Some(point))
}

/// Bisects for the smallest box around the target that has such a point. Its sides keep the proportions of the grid.
fn closest(conditions: &[Expr], grid: &[SizeRange], target: &[Pin]) -> Result<Option<Vec<Pin>>, Error> {
    let (search, width) = (Search::new(), |axis: &SizeRange| axis.greatest - axis.least);
    let anywhere = search.find(conditions, grid).map_err(|_| gave_up("the requirements are too hard to solve"))?;
    let (Some(mut best), widest) = (anywhere, grid.iter().map(width).max().unwrap_or_default()) else {
        return Ok(None);
    };
    let (mut too_small, mut enough) = (-1, widest);
    while enough - too_small > 1 {
        let radius = too_small + (enough - too_small) / 2;
        let around = |axis: &SizeRange| {
            let centre = value_in(target)(&axis.name)?.clamp(axis.least, axis.greatest);
            let reach = radius * width(axis) / widest.max(1);
            axis.within(centre - reach, centre + reach)
        };
        let near: Option<Vec<SizeRange>> = grid.iter().map(around).collect();
        match near.and_then(|near| search.find(conditions, &near).ok()?) {
            Some(point) => (best, enough) = (point, radius),
            None => too_small = radius,
        }
    }
    Ok(Some(best))
}
