//! The claims of the rules, solved and merged into a contract that a person can read.

mod lines;
mod needed;
mod offers;
mod periodic;
mod rejection;

use std::cell::RefCell;

use lines::{Line, simplified};
use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::{Comparison, Cond, Expr};
use shapecheck_engine::facts::{Claim, ClaimKind, Facts, Questions};
use shapecheck_onnx::NodeId;
use shapecheck_types::internal::*;
use shapecheck_types::{Condition, Location, Solver};

pub use rejection::{Nearest, Rejection};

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
    /// The inputs that it is about: for each size in the condition, the first input that has it.
    pub inputs: Vec<String>,
}

impl Clause {
    fn mentions(&self, size: &str) -> bool {
        self.condition.iter().chain(&self.guard).any(|condition| condition.names().contains(&size))
    }
}

/// A line without a guard.
pub fn clause(condition: Option<Condition>, node: Option<Location>, reason: String) -> Clause {
    Clause { condition, guard: None, node, reason, inputs: Vec::new() }
}

/// A guarded requirement as one that holds everywhere, if its guard can be said.
pub fn unguarded(clause: &Clause) -> Option<Condition> {
    Some(!clause.guard.clone()? | clause.condition.clone()?)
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
    fn new(questions: &Questions, claims: &'c [Claim]) -> Self {
        let of_sizes = |cond: Cond| {
            Some(questions.condition(Some(cond).filter(|cond| questions.is_exact(cond.indicator()))?)?.expr().clone())
        };
        let (mut sorted, mut seen) = (Self::default(), FxHashSet::default());
        for claim in claims {
            let bounds_unknowns = claim.kind == ClaimKind::Proviso && !questions.is_exact(claim.cond.indicator());
            if claim.cond == Cond::UNKNOWN || bounds_unknowns {
                sorted.beliefs.extend(seen.insert((Cond::UNKNOWN, Cond::TRUE, &*claim.reason)).then_some(claim));
                continue;
            }
            let parts = questions.conjuncts(claim.cond);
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
                lines.push(Line { claim, condition, is_requirement: claim.kind == ClaimKind::Requirement });
            }
        }
        sorted
    }
}

/// The contract that some of the claims make.
pub fn contract_of(questions: &Questions, claims: &[Claim]) -> Contract {
    restated(questions, claims, false)
}

/// The contract of all the claims, in which each assumption that the model cannot do without is a requirement.
pub(crate) fn whole_contract(questions: &Questions) -> Contract {
    restated(questions, questions.facts().claims(), questions.facts().is_consistent())
}

fn restated(questions: &Questions, claims: &[Claim], tries_assumptions: bool) -> Contract {
    let model = questions.facts().model();
    let Sorted { facts, provisos, guarded, beliefs } = Sorted::new(questions, claims);
    // A node with thousands of inputs has as many lines, and finding its name reads all of it.
    let places = RefCell::new(FxHashMap::default());
    let owners = Owners::new(questions.facts());
    let clause_of = |claim: &Claim, condition: Option<&Expr>| {
        let locate = |node| places.borrow_mut().entry(node).or_insert_with(|| model.locate(node)).clone();
        let inputs = condition.map(|condition| owners.of(condition)).unwrap_or_default();
        Clause { node: claim.node.map(locate), inputs, ..unplaced_clause(questions, claim, condition) }
    };
    let clause = |line: &Line| {
        let mut clause = clause_of(line.claim, Some(&line.condition));
        if let Some(assumed) = clause.reason.strip_prefix("assumes that ").filter(|_| line.is_requirement) {
            clause.reason = format!("makes the model fail unless {assumed}");
        }
        clause
    };
    let mut solver = Solver::new();
    questions.facts().inputs().names.iter().for_each(|name| _ = solver.size(name));
    let mut facts = simplified(&mut solver, facts);
    if tries_assumptions && needed::require_needed(questions.facts(), &mut solver, &mut facts, &provisos) {
        facts = simplified(&mut solver, facts);
    }
    // A requirement may rest on what a branch assumed, so only other assumptions can make that needless.
    facts.iter().filter(|line| !line.is_requirement).for_each(|line| line.teach(&mut solver));
    let (conditional, provisos): (Vec<_>, Vec<_>) =
        provisos.into_iter().partition(|line| line.claim.kind == ClaimKind::Assumption);
    let conditional = simplified(&mut solver, conditional);
    facts.iter().filter(|line| line.is_requirement).for_each(|line| line.teach(&mut solver));
    let (requirements, assumptions): (Vec<&Line>, Vec<&Line>) = facts.iter().partition(|line| line.is_requirement);
    let mut contract = Contract { requirements: requirements.into_iter().map(clause).collect(), ..Contract::default() };
    let all = assumptions.into_iter().chain(&conditional).cloned().chain(simplified(&mut solver, provisos));
    contract.assumptions = all.map(|line| clause(&line)).collect();
    // The solver of a contract knows only sizes, so these stand as the user gave them.
    let of_data = questions.facts().inputs().assumed_of_data.iter();
    contract.assumptions.extend(of_data.map(|it| self::clause(Some(it.clone()), None, "given by the user".into())));
    contract.assumptions.extend(beliefs.into_iter().map(|claim| clause_of(claim, None)));
    for lines in guarded.chunk_by(|a, b| a.claim.guard == b.claim.guard && is_beside(questions, a.claim, b.claim)) {
        let guard = questions.condition_of_inputs(lines[0].claim.guard);
        let lines = simplified(&mut solver, lines.to_vec());
        contract.guarded.extend(lines.iter().map(|line| Clause { guard: guard.clone(), ..clause(line) }));
    }
    contract
}

/// Whether two claims with one guard hold together. Guards that are both unknown need not be the same.
fn is_beside(questions: &Questions, a: &Claim, b: &Claim) -> bool {
    let graph = |claim: &Claim| claim.node.map(|node| questions.facts().model().node_graph(node));
    a.guard != Cond::UNKNOWN || graph(a) == graph(b)
}

fn unplaced_clause(questions: &Questions, claim: &Claim, condition: Option<&Expr>) -> Clause {
    let table = claim
        .node
        .zip(condition)
        .filter(|_| claim.kind == ClaimKind::Requirement)
        .and_then(|(node, condition)| limit_origin(questions, node, condition));
    let reason = table.map_or_else(|| claim.reason.to_string(), |table| format!("{}; {table}", claim.reason));
    clause(condition.cloned().map(Condition::of), None, reason)
}

/// For each input size, the first input that has it as a whole axis, or else in a formula.
struct Owners<'f>(FxHashMap<String, &'f str>);

impl<'f> Owners<'f> {
    fn new(facts: &'f Facts) -> Self {
        let inputs = facts.inputs().types.iter().map(|(input, ty)| (facts.model().value_name(*input), ty.sizes()));
        let mut axes: Vec<_> = inputs.flat_map(|(input, sizes)| sizes.into_iter().map(move |it| (input, it))).collect();
        axes.sort_by_key(|(_, size)| !matches!(size.expr(), Some(Expr::Name(_))));
        let names = axes.iter().flat_map(|(input, size)| size.names().into_iter().map(move |it| (it.into(), *input)));
        // Of two entries for a name, the later one stays.
        Self(names.rev().collect())
    }

    fn of(&self, condition: &Expr) -> Vec<String> {
        let mut seen = FxHashSet::default();
        let inputs = condition.names().into_iter().filter_map(|name| self.0.get(name).copied());
        inputs.filter(|&input| seen.insert(input)).map(Into::into).collect()
    }
}

/// For `size <= 512`, the stored tensor that has 512 entries.
fn limit_origin(questions: &Questions, node: NodeId, condition: &Expr) -> Option<String> {
    let Expr::Compare(Comparison::Le, sides) = condition else { return None };
    let Expr::Int(limit) = sides[1] else { return None };
    Some(format!(
        "{limit} comes from {}",
        questions.facts().model().source_text(questions.table_of_length(node, limit)?)
    ))
}
