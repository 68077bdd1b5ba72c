//! Making a list of conditions short and plain without changing what it says.

use rustc_hash::FxHashMap;
use shapecheck_dim::{Expr, Interval};
use shapecheck_engine::facts::Claim;
use shapecheck_types::Solver;
use shapecheck_types::internal::*;

use super::periodic;

/// Past this many lines, one is dropped only if those before it imply it, or those after it. To try all is quadratic.
const MAX_COMPARED: usize = 96;

/// The longest period of a size for which a line is proved one remainder at a time.
const MAX_SPLIT_PERIOD: i64 = 32;

/// A claim, or one part of it, in terms of the input sizes.
#[derive(Clone)]
pub(super) struct Line<'c> {
    pub claim: &'c Claim,
    pub condition: Expr,
    /// The claim may be an assumption that has turned out to be needed.
    pub is_requirement: bool,
}

impl Line<'_> {
    fn is_bound(&self) -> bool {
        matches!(&self.condition, Expr::Compare(_, pair) if matches!(**pair, [Expr::Name(_), Expr::Int(_)]))
    }

    pub fn teach(&self, solver: &mut Solver) {
        let cond = solver.import_cond(&self.condition);
        _ = solver.raw().learn(cond);
    }

    /// Teaches the line, and says whether the solver did not know it.
    fn is_news(&self, solver: &mut Solver) -> bool {
        let is_news = !self.follows(solver);
        self.teach(solver);
        is_news
    }

    pub fn follows(&self, solver: &mut Solver) -> bool {
        checkpoint();
        let cond = solver.import_cond(&self.condition);
        solver.raw().decide(cond).unwrap_or_else(|| {
            let names = self.condition.names();
            let mut periods = names.iter().filter_map(|&name| Some((name, self.condition.period(name)?)));
            periods.any(|(name, period)| {
                let size = solver.size(name);
                (2..=MAX_SPLIT_PERIOD).contains(&period) && solver.raw().holds_by_residue(cond, size, period)
            })
        })
    }
}

/// Lines that say the same where the solver's facts hold. The solver learns nothing.
pub(super) fn simplified<'c>(solver: &mut Solver, lines: Vec<Line<'c>>) -> Vec<Line<'c>> {
    let mut lines = without_repeats(solver, lines);
    lines.retain(|line| !periodic::is_identity(&line.condition));
    for line in &mut lines {
        checkpoint();
        // A case that has become shorter may now come first.
        for _ in 0..2 {
            line.condition = plain_cases(solver, &line.condition).unwrap_or_else(|| line.condition.clone());
        }
    }
    let mut lines = without_repeats(solver, solved(lines));
    if lines.len() > MAX_COMPARED {
        lines = without_superseded(solver, lines);
    }
    if lines.len() > MAX_COMPARED { lines } else { without_implied(solver, lines) }
}

/// Drops each requirement that the requirements after it imply.
fn without_superseded<'c>(solver: &mut Solver, mut lines: Vec<Line<'c>>) -> Vec<Line<'c>> {
    let scope = solver.raw().enter();
    lines.reverse();
    lines.retain(|line| !line.is_requirement || line.is_news(solver));
    lines.reverse();
    solver.raw().leave(scope);
    lines
}

/// Drops each line that those before it imply.
fn without_repeats<'c>(solver: &mut Solver, mut lines: Vec<Line<'c>>) -> Vec<Line<'c>> {
    let scope = solver.raw().enter();
    lines.retain(|line| line.is_news(solver));
    solver.raw().leave(scope);
    lines
}

/// Drops each line of a node that the others imply.
fn without_implied<'c>(solver: &mut Solver, mut lines: Vec<Line<'c>>) -> Vec<Line<'c>> {
    let mut position = 0;
    while let Some(line) = lines.get(position) {
        // A requirement that only an assumption of ours implies is still worth knowing. An assumption stays even if
        // requirements imply it, since they may rest on it.
        let counts = |other: &Line| other.is_requirement == line.is_requirement || other.claim.node.is_none();
        let scope = solver.raw().enter();
        lines
            .iter()
            .enumerate()
            .filter(|&(at, other)| at != position && counts(other))
            .for_each(|(_, other)| other.teach(solver));
        let is_needless = line.claim.node.is_some() && line.follows(solver);
        solver.raw().leave(scope);
        if is_needless { _ = lines.remove(position) } else { position += 1 }
    }
    lines
}

/// A disjunction with each case stated where the earlier ones fail: `a >= b or min(a, b) == 1` is `a >= b or a == 1`.
fn plain_cases(solver: &mut Solver, condition: &Expr) -> Option<Expr> {
    let Expr::Or(cases) = condition else { return None };
    let mut cases = cases.to_vec();
    cases.sort_by_key(Expr::width);
    let scope = solver.raw().enter();
    let mut restate = |case: Expr| {
        let cond = solver.import_cond(&case);
        let restated =
            solver.export_cond(cond).filter(|restated| cond.truth().is_none() && restated.width() < case.width());
        let opposite = solver.raw().not(cond);
        _ = solver.raw().learn(opposite);
        (cond.truth() != Some(false)).then(|| restated.unwrap_or(case))
    };
    let mut cases: Vec<Expr> = cases.into_iter().filter_map(&mut restate).collect();
    solver.raw().leave(scope);
    let plain = if cases.len() > 1 { Expr::Or(cases.into()) } else { cases.pop()? };
    (plain.width() < condition.width()).then_some(plain)
}

/// Replaces all the intricate requirements on one size by bounds and a remainder, in the place of the last of them.
fn solved(lines: Vec<Line<'_>>) -> Vec<Line<'_>> {
    let mut groups = FxHashMap::<String, Vec<usize>>::default();
    for (position, line) in lines.iter().enumerate().filter(|(_, line)| line.is_requirement) {
        if let [name] = line.condition.names()[..] {
            groups.entry(name.into()).or_default().push(position);
        }
    }
    let mut replaced = FxHashMap::<usize, Vec<Expr>>::default();
    for (name, group) in groups {
        let (bounds, intricate): (Vec<usize>, Vec<usize>) =
            group.iter().partition(|&&position| lines[position].is_bound());
        let mut solver = Solver::new();
        bounds.iter().for_each(|&position| lines[position].teach(&mut solver));
        let size = solver.size(&name);
        let domain = solver.raw().bounds(size).intersect(Interval::SIZE);
        let all = Expr::And(intricate.iter().map(|&position| lines[position].condition.clone()).collect());
        if let Some((&last, plain)) =
            intricate.last().and_then(|last| Some((last, periodic::solve(&all, &name, domain)?)))
        {
            replaced.extend(intricate.iter().map(|&position| (position, Vec::new())));
            replaced.insert(last, plain);
        }
    }
    let mut result = Vec::new();
    for (position, line) in lines.into_iter().enumerate() {
        match replaced.remove(&position) {
            Some(plain) => result.extend(plain.into_iter().map(|condition| Line { condition, ..line.clone() })),
            None => result.push(line),
        }
    }
    result
}
