//! Finding the assumptions without which the model fails. They are requirements.
//!
//! A requirement that implies an assumption does not show that, since it may rest on the assumption. Only an analysis
//! of the sizes that break the assumption does.

use shapecheck_dim::{Comparison, Cond, Expr};
use shapecheck_engine::Settings;
use shapecheck_engine::facts::{Claim, ClaimKind, Facts};
use shapecheck_types::internal::*;
use shapecheck_types::{Condition, Solver};

use super::lines::Line;

/// The most analyses for one assumption, and for all together. One that is not settled by then stays an assumption.
const ANALYSES_PER_ASSUMPTION: usize = 12;
const MAX_ANALYSES: usize = 24;

/// Makes a requirement of each line that is a rule's assumption and is needed. Says whether there was one.
pub(super) fn require_needed(facts: &Facts, solver: &mut Solver, lines: &mut [Line], provisos: &[Line]) -> bool {
    let (mut analyses_left, mut has_changed) = (MAX_ANALYSES, false);
    for position in 0..lines.len() {
        if !lines[position].claim.is_a_rules_choice() || !is_worth_trying(solver, lines, &lines[position]) {
            continue;
        }
        // One that has just become a requirement was proved under this one, so it is no premise.
        let others = lines.iter().enumerate().filter(|&(at, line)| at != position && !line.is_requirement);
        let premises = others.map(|(_, line)| line).chain(provisos).filter(|line| line.claim.node.is_some());
        let settings = Settings { require_loadable: false, ..facts.settings().clone() };
        let settings = premises.map(|line| Condition::of(line.condition.clone())).fold(settings, Settings::assume);
        let broken = !Condition::of(lines[position].condition.clone());
        let mut allowed = ANALYSES_PER_ASSUMPTION.min(analyses_left);
        analyses_left -= allowed;
        if always_fails(facts, lines[position].claim, settings.assume(broken), &mut allowed) {
            (lines[position].is_requirement, has_changed) = (true, true);
        }
        analyses_left += allowed;
    }
    has_changed
}

/// Most assumptions only say that a size is not 0, and empty tensors are outside the promise of a requirement. Such a
/// one is tried only if the requirements imply it, since it would then be a puzzling line.
fn is_worth_trying(solver: &mut Solver, lines: &[Line], line: &Line) -> bool {
    let mut follows_from = |premises: &mut dyn Iterator<Item = Expr>| {
        let scope = solver.raw().enter();
        premises.for_each(|premise| _ = solver.learn(&Condition::of(premise)));
        let follows = line.follows(solver);
        solver.raw().leave(scope);
        follows
    };
    let is_full = |name: &str| Expr::compare(Expr::Name(name.into()), Comparison::Ge, Expr::Int(1));
    let requirements = lines.iter().filter(|other| other.claim.kind == ClaimKind::Requirement);
    !follows_from(&mut line.condition.names().into_iter().map(is_full))
        || follows_from(&mut requirements.map(|other| other.condition.clone()))
}

/// Whether every run under these settings fails. If the failure rests on further assumptions, the model must also fail
/// where each of those is the first to be broken.
fn always_fails(facts: &Facts, broken: &Claim, mut settings: Settings, analyses: &mut usize) -> bool {
    let Some(left) = analyses.checked_sub(1) else { return false };
    *analyses = left;
    let Ok(found) = Facts::attempt(facts.model(), &settings, false) else { return false };
    // Where a kernel does not check what the standard demands, the analysis refuses what the runtime may run.
    if broken.node.is_some_and(|node| found.is_unproved(node)) {
        return false;
    }
    let (Some(premises), questions) = (found.premises_of_failure(), found.ask()) else { return false };
    premises.iter().filter(|claim| claim.is_a_rules_choice()).all(|claim| {
        let is_plain = claim.guard == Cond::TRUE && questions.is_exact(claim.cond.indicator());
        questions.condition(claim.cond).filter(|_| is_plain).is_some_and(|assumed| {
            let fails = always_fails(facts, claim, settings.clone().assume(!assumed.clone()), analyses);
            settings.assumptions.push(assumed);
            fails
        })
    })
}
