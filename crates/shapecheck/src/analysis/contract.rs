//! The claims of the rules, solved and merged into a contract that a person can read.

use rustc_hash::FxHashSet;
use shapecheck_dim::{Cond, Expr};

use crate::engine::Engine;
use crate::engine::log::{Claim, ClaimKind};
use crate::{Condition, Location, Solver};

/// Past this many clauses, those that later ones imply are no longer looked for. The search is quadratic.
const MAX_MINIMISED: usize = 96;

/// The conditions on a model's input sizes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Contract {
    /// Where the assumptions hold, a run that breaks one of these fails. Each has a condition.
    pub requirements: Vec<Clause>,
    /// What the types take for granted.
    pub assumptions: Vec<Clause>,
    /// The requirements of branches and bodies that may not run. Each has a condition.
    pub guarded: Vec<Clause>,
}

/// A line of a contract.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Clause {
    /// The condition, over the input sizes. An assumption that is not about sizes has none.
    pub condition: Option<Condition>,
    /// Where a guarded requirement applies, if that can be said in terms of the model's inputs.
    pub guard: Option<Condition>,
    /// The node that it comes from. What the user or an input's name states has none.
    pub node: Option<Location>,
    /// Why, as in "needs sizes that broadcast".
    pub reason: String,
}

/// A claim, or one part of it, in terms of the input sizes.
#[derive(Clone)]
struct Line<'c> {
    claim: &'c Claim,
    condition: Expr,
}

impl Contract {
    pub(super) fn new(engine: &Engine) -> Self {
        let claims = engine.log.borrow().claims.clone();
        let of_sizes =
            |cond: Cond| engine.condition(Some(cond).filter(|cond| engine.loss_in(cond.indicator()).is_none())?);
        let mut seen = FxHashSet::default();
        let (mut facts, mut provisos, mut guarded, mut beliefs) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for claim in &claims {
            if claim.cond == Cond::UNKNOWN {
                beliefs.extend(seen.insert((claim.cond, claim.guard, &*claim.reason)).then_some(claim));
                continue;
            }
            let parts = engine.solver().conjuncts(claim.cond);
            for condition in parts.into_iter().filter(|&part| seen.insert((part, claim.guard, ""))).filter_map(of_sizes)
            {
                let line = Line { claim, condition: condition.0 };
                match (claim.kind, claim.guard == Cond::TRUE) {
                    (ClaimKind::Requirement, false) => guarded.push(line),
                    (ClaimKind::Requirement | ClaimKind::Assumption, true) => facts.push(line),
                    _ => provisos.push(match of_sizes(claim.guard).filter(|_| claim.guard != Cond::TRUE) {
                        Some(guard) => {
                            Line { claim, condition: Expr::Or([Expr::Not(guard.0.into()), line.condition].into()) }
                        }
                        None => line,
                    }),
                }
            }
        }
        let clause = |line: &Line| Clause {
            condition: Some(Condition(line.condition.clone())),
            guard: None,
            node: line.claim.node.map(|node| engine.locate(node)),
            reason: line.claim.reason.to_string(),
        };
        let mut solver = Solver::new();
        engine.inputs.names.iter().for_each(|name| _ = solver.size(name));
        let facts = minimal(&mut solver, facts);
        let (requirements, assumptions): (Vec<_>, Vec<_>) =
            facts.iter().partition(|line| line.claim.kind == ClaimKind::Requirement);
        let mut contract = Self { requirements: requirements.into_iter().map(clause).collect(), ..Self::default() };
        facts.iter().for_each(|line| learn(&mut solver, line));
        contract.assumptions = assumptions.into_iter().chain(&minimal(&mut solver, provisos)).map(clause).collect();
        contract.assumptions.extend(beliefs.into_iter().map(|claim| Clause {
            condition: None,
            guard: None,
            node: claim.node.map(|node| engine.locate(node)),
            reason: claim.reason.to_string(),
        }));
        for lines in guarded.chunk_by(|a, b| a.claim.guard == b.claim.guard) {
            let guard = engine.condition_of_inputs(lines[0].claim.guard);
            let lines = minimal(&mut solver, lines.to_vec());
            contract.guarded.extend(lines.iter().map(|line| Clause { guard: guard.clone(), ..clause(line) }));
        }
        contract
    }
}

fn learn(solver: &mut Solver, line: &Line) {
    let cond = solver.import_cond(&line.condition);
    _ = solver.facts.learn(cond);
}

fn is_implied(solver: &mut Solver, line: &Line) -> bool {
    let cond = solver.import_cond(&line.condition);
    solver.facts.decide(cond) == Some(true)
}

/// The lines, without those that the solver's facts and the other lines imply. The solver learns nothing.
fn minimal<'c>(solver: &mut Solver, mut lines: Vec<Line<'c>>) -> Vec<Line<'c>> {
    let scope = solver.facts.enter();
    lines.retain(|line| {
        let is_news = !is_implied(solver, line);
        learn(solver, line);
        is_news
    });
    solver.facts.leave(scope);
    let mut position = 0;
    while position < lines.len() && lines.len() <= MAX_MINIMISED {
        // A requirement that only an assumption implies is still worth knowing.
        let is_requirement = |line: &Line| line.claim.kind == ClaimKind::Requirement;
        let counts =
            |line: &Line| is_requirement(line) || !is_requirement(&lines[position]) || line.claim.node.is_none();
        let scope = solver.facts.enter();
        lines
            .iter()
            .enumerate()
            .filter(|&(other, line)| other != position && counts(line))
            .for_each(|(_, line)| learn(solver, line));
        let is_needless = lines[position].claim.node.is_some() && is_implied(solver, &lines[position]);
        solver.facts.leave(scope);
        if is_needless { _ = lines.remove(position) } else { position += 1 }
    }
    lines
}
