//! What the page checks the reader's sizes against.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use shapecheck_analysis as analysis;
use shapecheck_engine::facts;
use shapecheck_types::internal::*;
use shapecheck_types::{self as types, Condition, ConditionKind, FormulaKind};

use super::Site;
use super::formulas::{Formula, Formulas};
use crate::Source;
use crate::document::{Nearest, each};

/// The largest size that the page offers.
const MAX_SIZE: i64 = i32::MAX as i64;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Contract {
    requirements: Vec<Clause>,
    assumptions: Vec<Clause>,
    guarded: Vec<Clause>,
    /// The bounds of the derived sizes and of the unknowns.
    limits: Vec<Clause>,
    /// The input sizes that follow a formula of others until the reader sets them.
    derived: Vec<(String, Formula)>,
    /// The requirements that `choices` break.
    broken: Vec<Clause>,
    nearest: Vec<Nearest>,
    unknowns: Vec<Unknown>,
    /// The nodes that may fail though the contract is met.
    unchecked: Vec<usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Clause {
    condition: Option<Formula>,
    guard: Option<Formula>,
    reason: String,
    node: Site,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Unknown {
    name: String,
    cause: &'static str,
    reason: String,
    input: Option<String>,
    at_most: Option<Formula>,
    node: Site,
}

impl Contract {
    pub fn new(source: &Source, cost: Option<&shapecheck_cost::Cost>, formulas: &mut Formulas) -> Self {
        let (contract, facts) = (source.findings.contract(), source.findings.facts());
        let (in_types, mut names) = (facts.ask().unknowns(), IndexSet::new());
        let unknowns = cost.iter().flat_map(|cost| &cost.unknowns).chain(&in_types);
        let unknowns: Vec<_> = unknowns.filter(|unknown| names.insert(&unknown.name)).collect();
        let derived = derived_sizes(contract, facts.free_sizes());
        let broken = source.rejection().map_or(&[][..], |rejection| &rejection.broken);
        let [requirements, assumptions, guarded, broken] =
            [&contract.requirements, &contract.assumptions, &contract.guarded, broken]
                .map(|clauses| clauses.iter().map(|clause| Clause::new(clause, formulas)).collect());
        Self {
            requirements,
            assumptions,
            guarded,
            limits: limits(derived.keys(), &unknowns, formulas),
            derived: derived.into_iter().map(|(name, size)| (name, formulas.size(&size))).collect(),
            broken,
            nearest: each(source.rejection().iter().flat_map(|rejection| &rejection.nearest)),
            unknowns: unknowns.into_iter().map(|unknown| Unknown::new(unknown, formulas)).collect(),
            unchecked: source.findings.unchecked_nodes().iter().map(|node| node.id().index()).collect(),
        }
    }
}

impl Clause {
    fn new(clause: &analysis::Clause, formulas: &mut Formulas) -> Self {
        let [condition, guard] = [&clause.condition, &clause.guard].map(|it| Some(formulas.condition(it.as_ref()?)));
        Self { condition, guard, reason: clause.reason.clone(), node: Site::of(&clause.node) }
    }
}

impl Unknown {
    fn new(unknown: &facts::Unknown, formulas: &mut Formulas) -> Self {
        Self {
            name: unknown.name.clone(),
            cause: unknown.cause.name(),
            reason: unknown.cause.to_string(),
            input: unknown.input.clone(),
            at_most: (!unknown.at_most.is_unknown()).then(|| formulas.size(&unknown.at_most)),
            node: Site::of(&unknown.node),
        }
    }
}

fn limits<'a>(
    derived: impl Iterator<Item = &'a String> + Clone,
    unknowns: &[&facts::Unknown],
    formulas: &mut Formulas,
) -> Vec<Clause> {
    let size = |name: &str| types::Formula::name(name).unwrap_or(types::Formula::UNKNOWN);
    let floors = derived.clone().map(|name| (size(name).at_least(0), "a size is not negative"));
    let ceilings = derived.map(|name| (size(name).at_most(MAX_SIZE), "a size is below 2^31"));
    let bounds = unknowns.iter().flat_map(|unknown| {
        let floor = unknown.at_least.and_then(|least| size(&unknown.name).at_least(least));
        [(floor, "its lower bound"), (size(&unknown.name).at_most(&unknown.at_most), "its upper bound")]
    });
    let clause = |(condition, reason): (Option<Condition>, &str)| {
        let condition = Some(formulas.condition(&condition?));
        Some(Clause { condition, guard: None, reason: reason.into(), node: Site::default() })
    };
    floors.chain(ceilings).chain(bounds).filter_map(clause).collect()
}

/// The input sizes that the contract ties to others, as in `total >= past + seq`. Each follows its formula, so that
/// moving one size does not at once break the tie. Equalities have the first choice, and no size depends on itself.
fn derived_sizes(contract: &analysis::Contract, input_sizes: &[String]) -> IndexMap<String, types::Formula> {
    let conditions = contract.requirements.iter().chain(&contract.assumptions).filter_map(|it| it.condition.as_ref());
    let mut readings: Vec<Reading> = conditions.flat_map(readings).collect();
    readings.sort_by_key(|reading| !reading.is_equality);
    let input_sizes: IndexSet<&str> = input_sizes.iter().map(String::as_str).collect();
    let mut derived = IndexMap::new();
    for Reading { size, formula, .. } in readings {
        if let FormulaKind::Name(name) = size.kind()
            && input_sizes.contains(name)
            && !derived.contains_key(name)
            && !depends_on(&formula, name, &derived)
        {
            derived.insert(name.to_owned(), formula);
        }
    }
    derived
}

/// A way to meet a condition: set `size` to `formula`.
struct Reading {
    size: types::Formula,
    formula: types::Formula,
    is_equality: bool,
}

/// Those of a condition, or of its first alternative. A number is followed only if the size can have no other value.
fn readings(condition: &Condition) -> Vec<Reading> {
    let (first, is_alone) = match condition.kind() {
        ConditionKind::Or(alternatives) => (alternatives[0].kind(), false),
        only => (only, true),
    };
    let reading = |size, formula, is_equality| Reading { size, formula, is_equality };
    let mut readings = match first {
        ConditionKind::Eq(a, b) => vec![reading(a.clone(), b.clone(), true), reading(b, a, true)],
        ConditionKind::Ge(a, b) => vec![reading(a, b, false)],
        _ => Vec::new(),
    };
    readings.retain(|it| it.is_equality && is_alone || !it.formula.names().is_empty());
    readings
}

/// Directly, or through derived sizes.
fn depends_on(formula: &types::Formula, name: &str, derived: &IndexMap<String, types::Formula>) -> bool {
    let (mut reached, mut next) = (IndexSet::<&str>::from_iter(formula.names()), 0);
    while let Some(&found) = reached.get_index(next) {
        reached.extend(derived.get(found).map(types::Formula::names).unwrap_or_default());
        next += 1;
    }
    reached.contains(name)
}
