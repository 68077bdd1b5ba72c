//! Whether a model runs at every size in some ranges.
//!
//! The search looks for sizes that break a line of the contract. The model is then analysed with just those sizes
//! pinned. If it fails there, that is the answer. If not, as where only an assumption was broken, that analysis has a
//! contract of its own, and the same is done with it and the other ranges.

use std::ops::ControlFlow::{self, Break, Continue};

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_analysis::{Clause, Findings, clause};
use shapecheck_types::{Code, Diagnostic, Error, Location};

use crate::demands::{Demand, Demands, Kind};
use crate::search::{Search, Stop, point_at, point_count};
use crate::space::Space;
use crate::{Pin, SizeRange, value_in};

/// The nodes that may be visited to follow up on broken lines, and the least and the most analyses in that.
const FOLLOW_UPS: [usize; 3] = [1 << 21, 128, 4096];
/// The same for the points at which the model is analysed though they break nothing.
const SAMPLES: [usize; 3] = [1 << 17, 8, 256];

/// The answer to whether a model runs at every size in some ranges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// Every size meets the contract.
    Proved,
    /// The model fails at some size.
    Fails,
    /// Neither could be shown.
    Undecided,
}

impl Verdict {
    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Fails => "fails",
            Self::Undecided => "undecided",
        }
    }
}

/// A [`Verdict`] with its grounds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RangeCheck {
    /// The answer.
    pub verdict: Verdict,
    /// The sizes at which the model fails, with those that follow. Where nothing was decided, those that are in doubt.
    pub point: Vec<(String, i64)>,
    /// The lines that the point breaks, or that could not be proved. A failure that the contract does not foresee has a
    /// line without a condition.
    pub clauses: Vec<Clause>,
    /// Why nothing was decided, for people.
    pub reason: Option<String>,
    /// The nodes that may fail though the contract is proved.
    pub unchecked: Vec<Location>,
}

impl RangeCheck {
    fn new(verdict: Verdict, point: Vec<Pin>, clauses: Vec<Clause>, reason: Option<String>) -> Self {
        Self { verdict, point, clauses, reason, unchecked: Vec::new() }
    }
}

/// Decides whether the model runs at every size in the ranges that meets the user's assumptions.
pub fn check_ranges(findings: &Findings, ranges: &[SizeRange]) -> Result<RangeCheck, Error> {
    let space = Space::new(findings, ranges)?;
    check_grid(&space, &space.grid)
}

/// The same for a grid that has the sizes of the space.
pub(crate) fn check_grid(space: &Space, grid: &[SizeRange]) -> Result<RangeCheck, Error> {
    let (demands, search) = (Demands::new(space, space.general.contract()), Search::new());
    if search.find(&demands.premises, grid) == Ok(None) {
        return Err(Error::Invalid("no size in the ranges meets the assumptions".into()));
    }
    let analyses_left = space.analyses_in(FOLLOW_UPS[0], FOLLOW_UPS[1], FOLLOW_UPS[2]);
    let mut proof = Proof {
        space,
        demands: &demands,
        search: &search,
        analyses_left,
        seen: FxHashSet::default(),
        found: None,
        unchecked: FxHashMap::default(),
    };
    proof.note_unchecked(space.general.unchecked_nodes());
    _ = proof.prove(space.general, &demands, grid, &[]);
    if !proof.has_failed() {
        proof.sample(grid);
    }
    let mut unchecked: Vec<_> = proof.unchecked.into_values().collect();
    unchecked.sort_by_key(|&(position, _)| position);
    let unchecked = unchecked.into_iter().map(|(_, node)| node).collect();
    Ok(proof
        .found
        .unwrap_or(RangeCheck { unchecked, ..RangeCheck::new(Verdict::Proved, Vec::new(), Vec::new(), None) }))
}

struct Proof<'a> {
    space: &'a Space<'a>,
    /// Those of the general analysis.
    demands: &'a Demands,
    search: &'a Search,
    analyses_left: usize,
    /// The sets of pins that have been followed up.
    seen: FxHashSet<Vec<Pin>>,
    /// A failure, or else the first doubt.
    found: Option<RangeCheck>,
    /// By name and scope, each with the order in which it was met.
    unchecked: FxHashMap<(String, Vec<String>), (usize, Location)>,
}

impl Proof<'_> {
    fn has_failed(&self) -> bool {
        self.found.as_ref().is_some_and(|found| found.verdict == Verdict::Fails)
    }

    /// Goes through the contract of an analysis in which the `fixed` sizes are pinned. It breaks at a failure.
    fn prove(&mut self, findings: &Findings, demands: &Demands, grid: &[SizeRange], fixed: &[Pin]) -> ControlFlow<()> {
        if let Some(error) = findings.facts().diagnostics().iter().find(|found| found.is_error()) {
            return self.confirm(error, grid, fixed);
        }
        for demand in &demands.all {
            let search = self.search;
            let mut follow_up = |pins: &[Pin]| self.follow_up(demand, grid, fixed, pins);
            if search.each(&demands.breach(demand), grid, &mut follow_up) == Break(Stop::GaveUp) {
                self.doubt(fixed, Some(&demand.clause), "this line could not be proved within the limit on work");
            }
            if self.has_failed() {
                return Break(());
            }
        }
        Continue(())
    }

    fn follow_up(&mut self, demand: &Demand, grid: &[SizeRange], fixed: &[Pin], pins: &[Pin]) -> ControlFlow<Stop> {
        let rest: Vec<SizeRange> = grid.iter().filter(|axis| value_in(pins)(&axis.name).is_none()).cloned().collect();
        let mut pinned = [fixed, pins].concat();
        pinned.sort();
        match demand.kind {
            Kind::Follower => {
                // The equation may rest on an assumption that these sizes break.
                let point = self.completed(&rest, &pinned);
                match self.space.analyse_with(&point, &[]).is_ok_and(|it| it.facts().is_consistent()) {
                    true => self.doubt(
                        &point,
                        Some(&demand.clause),
                        "there the other sizes do not follow; give them ranges",
                    ),
                    false => self.fail(&point, vec![demand.clause.clone()]),
                }
            }
            Kind::Conditional => self.doubt(&pinned, Some(&demand.clause), FAILS_FOR_SOME_FEEDS),
            _ if !self.seen.insert(pinned.clone()) && !pins.is_empty() => return Continue(()),
            _ if self.analyses_left == 0 || pins.is_empty() => self.doubt(
                &pinned,
                Some(&demand.clause),
                "too many sizes break this line to analyse each; narrow the ranges",
            ),
            _ => {
                self.analyses_left -= 1;
                return self.descend(&rest, &pinned).map_break(|()| Stop::Done);
            }
        }
        Break(Stop::Done)
    }

    fn descend(&mut self, grid: &[SizeRange], pinned: &[Pin]) -> ControlFlow<()> {
        let findings = match self.space.analyse(pinned) {
            Ok(findings) => findings,
            Err(error) => {
                self.doubt(pinned, None, &error.to_string());
                return Continue(());
            }
        };
        if findings.facts().is_consistent() {
            if let Some(failure) = new_failing_branch(self.space.general, &findings) {
                self.doubt(pinned, Some(&clause_of(failure)), FAILS_FOR_SOME_FEEDS);
            }
            self.note_unchecked(findings.unchecked_nodes());
        }
        let mut demands = Demands::new(self.space, findings.contract());
        // The followers have been pinned, and their signs have been checked on the whole grid.
        demands.all.retain(|demand| demand.kind != Kind::Follower);
        demands.premises.retain(|premise| premise.names().iter().all(|name| value_in(pinned)(name).is_none()));
        self.prove(&findings, &demands, grid, pinned)
    }

    /// An error at some pins may rest on an assumption about the other sizes, so it must show at a whole point too.
    fn confirm(&mut self, error: &Diagnostic, grid: &[SizeRange], fixed: &[Pin]) -> ControlFlow<()> {
        let point = self.completed(grid, fixed);
        let is_of_sizes = error.code.strikes_at_run_time();
        if is_of_sizes && !grid.is_empty() && self.space.analyse(&point).is_ok_and(|it| it.facts().is_consistent()) {
            self.doubt(fixed, Some(&clause_of(error)), "the model fails at some of the other sizes only");
            return Continue(());
        }
        let is_broken =
            |it: &&Demand| it.kind == Kind::Requirement && it.condition.evaluate(&value_in(&point)) == Some(0);
        let broken: Vec<Clause> = self.demands.all.iter().filter(is_broken).map(|it| it.clause.clone()).collect();
        self.fail(&point, if broken.is_empty() { vec![clause_of(error)] } else { broken });
        Break(())
    }

    /// A whole point with these pins. Its other sizes meet the premises, and if they can, the contract too.
    fn completed(&self, grid: &[SizeRange], fixed: &[Pin]) -> Vec<Pin> {
        let pinned = fixed.iter().map(|(name, value)| SizeRange::new(name, *value..=*value));
        let whole: Vec<SizeRange> = pinned.chain(grid.iter().cloned()).collect();
        let is_open = |it: &&Demand| it.condition.names().iter().all(|name| value_in(fixed)(name).is_none());
        let wishes = self.demands.all.iter().filter(is_open).map(|demand| demand.condition.clone());
        let tries = [self.demands.premises.iter().cloned().chain(wishes).collect(), self.demands.premises.clone()];
        let found = tries.iter().find_map(|all: &Vec<_>| Search::new().find(all, &whole).ok()?).unwrap_or_default();
        // An empty tensor may pass where any other fails.
        let usual = |axis: &SizeRange| axis.within(1, axis.greatest).map_or(axis.least, |rest| rest.least);
        whole
            .iter()
            .map(|axis| (axis.name.clone(), value_in(&found)(&axis.name).unwrap_or_else(|| usual(axis))))
            .collect()
    }

    /// Analyses the model at points that break nothing, since some nodes can only be checked at numbers.
    fn sample(&mut self, grid: &[SizeRange]) {
        let (count, most) = (point_count(grid), self.space.analyses_in(SAMPLES[0], SAMPLES[1], SAMPLES[2]) as i64);
        let corner = |end: fn(&SizeRange) -> i64| grid.iter().map(|axis| (axis.name.clone(), end(axis))).collect();
        let points: Vec<Vec<Pin>> = match count <= most {
            true => (0..count).map(|position| point_at(grid, position)).collect(),
            false => [corner(|it| it.least), corner(SizeRange::last)]
                .into_iter()
                .chain((1..most - 1).map(|draw| scattered(grid, draw)))
                .collect(),
        };
        // With all points analysed, it no longer matters what the formulas left open.
        if count <= most {
            self.unchecked.clear();
        }
        let premises = &self.demands.premises;
        let is_asked = |point: &&Vec<Pin>| premises.iter().all(|it| it.evaluate(&value_in(point)) == Some(1));
        _ = points.iter().filter(is_asked).try_for_each(|point| self.descend(&[], point));
    }

    fn note_unchecked(&mut self, nodes: Vec<Location>) {
        for node in nodes {
            let position = self.unchecked.len();
            self.unchecked.entry((node.name.clone(), node.scope.clone())).or_insert((position, node));
        }
    }

    fn fail(&mut self, point: &[Pin], clauses: Vec<Clause>) {
        self.found = Some(RangeCheck::new(Verdict::Fails, self.sizes_at(point), clauses, None));
    }

    /// The pins, with each follower that is a size there.
    fn sizes_at(&self, pins: &[Pin]) -> Vec<Pin> {
        self.space.with_followers(pins).into_iter().filter(|pin| pin.1 >= 0).collect()
    }

    fn doubt(&mut self, pins: &[Pin], clause: Option<&Clause>, reason: &str) {
        let (point, clauses) = (self.sizes_at(pins), Vec::from_iter(clause.cloned()));
        self.found.get_or_insert_with(|| RangeCheck::new(Verdict::Undecided, point, clauses, Some(reason.into())));
    }
}

const FAILS_FOR_SOME_FEEDS: &str = "a branch or a body fails there, and what is fed decides whether it runs";

/// A point of a sequence that spreads evenly over the grid. Each axis steps by another irrational part of its length.
fn scattered(grid: &[SizeRange], draw: i64) -> Vec<Pin> {
    let pin = |(axis, number): (&SizeRange, u32)| {
        let stride = (f64::from(number * number + 1)).sqrt();
        (axis.name.clone(), axis.at(((draw as f64 * stride).fract() * axis.count() as f64) as i64))
    };
    grid.iter().zip(1..).map(pin).collect()
}

/// The warning about a branch that the pins leave able only to fail.
pub(crate) fn new_failing_branch<'f>(general: &Findings, pinned: &'f Findings) -> Option<&'f Diagnostic> {
    let is_known =
        |new: &Diagnostic| general.facts().diagnostics().iter().any(|it| (it.code, &it.node) == (new.code, &new.node));
    pinned.facts().diagnostics().iter().find(|found| found.code == Code::FailingBranch && !is_known(found))
}

pub(crate) fn clause_of(failure: &Diagnostic) -> Clause {
    clause(None, failure.node.clone(), failure.message.clone())
}
