//! The claims of the rules, solved and merged into a contract that a person can read.

mod lines;
mod offers;
mod periodic;
mod rejection;

use lines::{Line, simplified};
pub use rejection::{Nearest, Rejection};
use rustc_hash::FxHashSet;
use shapecheck_dim::{Comparison, Cond, Expr};
use shapecheck_onnx::NodeId;

use crate::engine::Engine;
use crate::engine::log::{Claim, ClaimKind};
use crate::{Condition, Location, Solver};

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

impl Clause {
    fn mentions(&self, size: &str) -> bool {
        self.condition.iter().chain(&self.guard).any(|condition| condition.names().contains(&size))
    }

    /// A guarded requirement as one that holds everywhere, if its guard can be said.
    pub(crate) fn unguarded(&self) -> Option<Condition> {
        let (guard, condition) = (self.guard.clone()?.0, self.condition.clone()?.0);
        Some(Condition(Expr::Or([Expr::Not(guard.into()), condition].into())))
    }
}

/// The claims that are about the input sizes or about no size, by what becomes of them.
#[derive(Default)]
struct Sorted<'c> {
    facts: Vec<Line<'c>>,
    provisos: Vec<Line<'c>>,
    guarded: Vec<Line<'c>>,
    beliefs: Vec<&'c Claim>,
}

impl<'c> Sorted<'c> {
    fn new(engine: &Engine, claims: &'c [Claim]) -> Self {
        let of_sizes = |cond: Cond| {
            Some(engine.condition(Some(cond).filter(|cond| engine.loss_in(cond.indicator()).is_none())?)?.0)
        };
        let (mut sorted, mut seen) = (Self::default(), FxHashSet::default());
        for claim in claims {
            if claim.cond == Cond::UNKNOWN {
                sorted.beliefs.extend(seen.insert((claim.cond, Cond::TRUE, &*claim.reason)).then_some(claim));
                continue;
            }
            let parts = engine.solver().conjuncts(claim.cond);
            let conditions =
                parts.into_iter().filter(|&part| seen.insert((part, claim.guard, ""))).filter_map(of_sizes);
            for condition in
                conditions.flat_map(|all| if let Expr::And(parts) = all { parts.to_vec() } else { vec![all] })
            {
                let (lines, condition) = match (claim.kind, claim.guard == Cond::TRUE) {
                    (ClaimKind::Requirement, false) => (&mut sorted.guarded, condition),
                    (ClaimKind::Requirement | ClaimKind::Assumption, true) => (&mut sorted.facts, condition),
                    (_, is_certain) => match of_sizes(claim.guard).filter(|_| !is_certain) {
                        Some(guard) => (&mut sorted.provisos, Expr::Or([Expr::Not(guard.into()), condition].into())),
                        None => (&mut sorted.provisos, condition),
                    },
                };
                lines.push(Line { claim, condition });
            }
        }
        sorted
    }
}

impl Contract {
    pub(super) fn new(engine: &Engine) -> Self {
        let claims = engine.log.borrow().claims.clone();
        Self::of_claims(engine, &claims)
    }

    pub(crate) fn of_claims(engine: &Engine, claims: &[Claim]) -> Self {
        let Sorted { facts, provisos, guarded, beliefs } = Sorted::new(engine, claims);
        let clause = |line: &Line| clause(engine, line.claim, Some(&line.condition));
        let mut solver = Solver::new();
        engine.inputs.names.iter().for_each(|name| _ = solver.size(name));
        let facts = simplified(&mut solver, facts);
        // A requirement may rest on what a branch assumed, so only other assumptions can make that needless.
        facts.iter().filter(|line| !line.is_requirement()).for_each(|line| line.teach(&mut solver));
        let (conditional, provisos): (Vec<_>, Vec<_>) =
            provisos.into_iter().partition(|line| line.claim.kind == ClaimKind::Assumption);
        let conditional = simplified(&mut solver, conditional);
        facts.iter().filter(|line| line.is_requirement()).for_each(|line| line.teach(&mut solver));
        let (requirements, assumptions): (Vec<&Line>, Vec<&Line>) =
            facts.iter().partition(|line| line.is_requirement());
        let mut contract = Self { requirements: requirements.into_iter().map(clause).collect(), ..Self::default() };
        let all = assumptions.into_iter().chain(&conditional).cloned().chain(simplified(&mut solver, provisos));
        contract.assumptions = all.map(|line| clause(&line)).collect();
        contract.assumptions.extend(beliefs.into_iter().map(|claim| self::clause(engine, claim, None)));
        for lines in guarded.chunk_by(|a, b| a.claim.guard == b.claim.guard && is_beside(engine, a.claim, b.claim)) {
            let guard = engine.condition_of_inputs(lines[0].claim.guard);
            let lines = simplified(&mut solver, lines.to_vec());
            contract.guarded.extend(lines.iter().map(|line| Clause { guard: guard.clone(), ..clause(line) }));
        }
        contract
    }
}

/// Whether two claims with one guard hold together. Guards that are both unknown need not be the same.
fn is_beside(engine: &Engine, a: &Claim, b: &Claim) -> bool {
    let graph = |claim: &Claim| claim.node.map(|node| engine.model.node_graph(node));
    a.guard != Cond::UNKNOWN || graph(a) == graph(b)
}

fn clause(engine: &Engine, claim: &Claim, condition: Option<&Expr>) -> Clause {
    let table = claim
        .node
        .zip(condition)
        .filter(|_| claim.kind == ClaimKind::Requirement)
        .and_then(|(node, condition)| limit_origin(engine, node, condition));
    Clause {
        condition: condition.cloned().map(Condition),
        guard: None,
        node: claim.node.map(|node| engine.locate(node)),
        reason: table.map_or_else(|| claim.reason.to_string(), |table| format!("{}; {table}", claim.reason)),
    }
}

/// For `size <= 512`, the stored tensor that has 512 entries: the node reads it, or a slice of it.
fn limit_origin(engine: &Engine, node: NodeId, condition: &Expr) -> Option<String> {
    let Expr::Compare(Comparison::Le, sides) = condition else { return None };
    let Expr::Int(limit) = sides[1] else { return None };
    let inputs = || engine.model.node_inputs(node).iter().flatten().copied();
    let is_clamped =
        |size| matches!(engine.formula_if_named(size).0, Some(Expr::Min(operands)) if operands.contains(&sides[1]));
    let slicer = inputs().find_map(|input| {
        let clamped = engine.stored_sizes_in(engine.slot(input)).into_iter().find(|&size| is_clamped(size))?;
        Some(engine.trace(input, |slot| engine.stored_sizes_in(slot).contains(&clamped)))
    });
    let reader = slicer.map_or_else(|| inputs().next(), |slice| engine.feeders(slice).first().copied())?;
    let [table] = engine.origins_of_size(reader, limit.into())[..] else { return None };
    let is_stored =
        engine.slot(table).constant.is_some() && engine.sizes_in(engine.slot(table)).contains(&limit.into());
    is_stored.then(|| format!("{limit} comes from {}", engine.source_text(table)))
}
