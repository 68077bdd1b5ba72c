//! Input sizes that are declared free, though the model runs at only one value of them, or at a few.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::{Cond, Expr, Interval};
use shapecheck_engine::Settings;
use shapecheck_engine::facts::{Claim, ClaimKind, Facts, Questions};
use shapecheck_onnx::NodeId;
use shapecheck_types::internal::*;
use shapecheck_types::{Code, Condition, Diagnostic, Formula, Severity, Solver};

use crate::Findings;

/// The most warnings for which the model is walked again. A later one names only the nodes that the contract does.
const MAX_THAWS: usize = 16;

/// The most assumptions that are tried for one warning.
const MAX_PREMISES: usize = 8;

/// Large sizes with many divisors. A requirement that holds at one of them freezes nothing, and most do.
pub const FAR_SIZES: [i64; 2] = [46_126_080, 1 << 30];

/// Sizes that are frozen together, as `seq` and `batch` are by `seq*batch == 20`.
struct Frozen {
    sizes: Vec<(String, Interval)>,
    /// The nodes whose requirements mention them.
    requirers: Vec<NodeId>,
}

impl Findings {
    /// A warning for each frozen size.
    pub(crate) fn frozen_sizes(&self) -> Vec<Diagnostic> {
        self.frozen_groups().into_iter().map(|group| group.1).collect()
    }

    /// Each group of sizes that are frozen together, with their bounds, and the warning about it.
    pub fn frozen_groups(&self) -> Vec<(Vec<(String, Interval)>, Diagnostic)> {
        if !self.facts.is_consistent() || self.facts.free_sizes().is_empty() {
            return Vec::new();
        }
        let groups = frozen_groups(&self.facts.ask());
        let warned = |(position, frozen): (usize, Frozen)| {
            self.warning(&frozen, position < MAX_THAWS).map(|warning| (frozen.sizes, warning))
        };
        groups.into_iter().enumerate().filter_map(warned).collect()
    }

    /// `None` if the sizes are only bounded, once the rules' assumptions are set aside.
    fn warning(&self, frozen: &Frozen, may_thaw: bool) -> Option<Diagnostic> {
        let (facts, names) = (&self.facts, listed(frozen.sizes.iter().map(|size| size.0.clone())));
        let (left, verb) = (self.values_left(frozen)?, if frozen.sizes.len() == 1 { "is" } else { "are" });
        let floors = frozen.sizes.iter().filter_map(|(name, bounds)| size(name).at_least(bounds.least));
        let premises = self.premises_of(&floors.fold(left.clone(), |all, floor| all & floor), may_thaw);
        // A pool over 7 assumes `h >= 7`, and may then need `h <= 13`. All sizes below 7 run too.
        let is_floor = |premise: &Condition| {
            let starts_at = |(name, bounds): &(String, Interval)| {
                let holds_at = |size| premise.evaluate(|other| (other == name).then_some(size));
                holds_at(bounds.least) == Some(true) && holds_at(bounds.least - 1) == Some(false)
            };
            frozen.sizes.iter().any(starts_at)
        };
        if premises.iter().any(is_floor) {
            return None;
        }
        let unless = premises.into_iter().reduce(|a, b| a & b).map_or_else(String::new, |all| format!("if {all}, "));
        let message = format!("{names} {verb} declared free, but {unless}the model runs only where {left}");
        let settings = Settings { thawed: frozen.sizes.clone(), ..facts.settings().clone() };
        let thaw = may_thaw.then(|| Facts::attempt(facts.model(), &settings, false).ok()).flatten();
        let (mut nodes, origins): (Vec<NodeId>, Vec<_>) = thaw.iter().flat_map(Facts::holders).cloned().unzip();
        if nodes.is_empty() {
            nodes.clone_from(&frozen.requirers);
        }
        let mut seen = FxHashSet::default();
        let mut places = nodes.into_iter().filter(|&node| seen.insert(node)).map(|node| facts.model().locate(node));
        let mut warning = Diagnostic::new(Severity::Warning, Code::FrozenSize, message).at(places.next());
        warning.related = places.collect();
        let mut seen = FxHashSet::default();
        warning.notes = origins.into_iter().flatten().filter(|origin| seen.insert(origin.clone())).collect();
        let holders = if warning.related.is_empty() { "this node holds" } else { "these nodes hold" };
        Some(warning.note(match facts.settings().dims.is_empty() {
            true => {
                format!("{holders} it to that; pin {names} with --dim if that is meant, or else try `shapecheck relax`")
            }
            false => format!("the pins may be the cause; if that is meant, pin {names} too"),
        }))
    }

    /// The values that the sizes may have.
    fn values_left(&self, frozen: &Frozen) -> Option<Condition> {
        match &frozen.sizes[..] {
            [(name, Interval { least, greatest })] if least == greatest => size(name).equals(*least),
            [(name, Interval { greatest: 1, .. })] => size(name).at_most(1),
            sizes => {
                let is_frozen = |name: &str| sizes.iter().any(|size| size.0 == name);
                let conditions = self.contract().requirements.iter().filter_map(|clause| clause.condition.clone());
                conditions.filter(|condition| condition.names().into_iter().any(is_frozen)).reduce(|a, b| a & b)
            }
        }
    }

    /// The rules' assumptions that a requirement rests on: where one is broken, a run may break the requirement too.
    /// Unless `may_analyse`, that is taken of each one that is about the same sizes.
    fn premises_of(&self, required: &Condition, may_analyse: bool) -> Vec<Condition> {
        let chosen = self.contract().assumptions.iter().filter(|clause| clause.node.is_some());
        let mut assumed: Vec<&Condition> = chosen.filter_map(|clause| clause.condition.as_ref()).collect();
        let is_related = |condition: &Condition| condition.names().iter().any(|name| required.names().contains(name));
        assumed.sort_by_key(|condition| !is_related(condition));
        let is_premise = |&(position, assumption): &(usize, &Condition)| {
            // Requirements do not speak of empty tensors.
            let names = assumption.names().into_iter().chain(required.names());
            let full = names.filter_map(|name| size(name).at_least(1));
            let beyond: Vec<Condition> = full.chain([!assumption.clone(), !required.clone()]).collect();
            let runs = || {
                let settings = beyond.iter().cloned().fold(self.facts.settings().clone(), Settings::assume);
                Facts::infer(self.facts.given_model(), &settings).is_ok_and(|facts| facts.is_consistent())
            };
            let mut solver = Solver::new();
            beyond.iter().all(|condition| solver.learn(condition).is_ok())
                && if may_analyse && position < MAX_PREMISES { runs() } else { is_related(assumption) }
        };
        assumed.into_iter().enumerate().filter(is_premise).map(|(_, assumption)| assumption.clone()).collect()
    }
}

fn size(name: &str) -> Formula {
    Formula::of(Expr::Name(name.into()))
}

fn frozen_groups(questions: &Questions) -> Vec<Frozen> {
    let facts = questions.facts();
    let bounds_of = |name: &str| {
        let size = facts.inputs().size(name);
        size.map_or(Interval::SIZE, |size| questions.interval(questions.resolve(size)).intersect(Interval::SIZE))
    };
    let conditions_of = |counts: fn(&Claim) -> bool| -> Vec<(Option<NodeId>, Expr)> {
        let claims = facts.claims().iter().filter(|claim| counts(claim) && claim.guard == Cond::TRUE);
        let exact = claims.filter(|claim| questions.is_exact(claim.cond.indicator()));
        exact.filter_map(|claim| Some((claim.node, questions.condition(claim.cond)?.expr().clone()))).collect()
    };
    let required = conditions_of(|claim| claim.kind == ClaimKind::Requirement);

    let mut groups: Vec<Vec<&str>> = Vec::new();
    let single = facts.free_sizes().iter().filter(|name| has_one_value(bounds_of(name)));
    groups.extend(single.map(|name| vec![name.as_str()]));
    let mut known: FxHashSet<&str> = groups.iter().flatten().copied().collect();
    let ends = |condition: &Expr| FAR_SIZES.iter().all(|&size| condition.evaluate(&|_| Some(size)) == Some(0));
    for (_, condition) in required.iter().filter(|(_, condition)| ends(condition)) {
        let names = condition.names();
        if names.iter().any(|name| !known.contains(name)) && condition.freezes(&bounds_of) {
            known.extend(&names);
            groups.push(names);
        }
    }
    if groups.is_empty() {
        return Vec::new();
    }

    // A user who has left a size one value knows of it.
    let mut chosen = Solver::new();
    for (_, condition) in conditions_of(|claim| claim.kind == ClaimKind::Assumption && claim.node.is_none()) {
        let cond = chosen.import_cond(&condition);
        _ = chosen.raw().learn(cond);
    }
    let mut is_chosen = |name: &&str| {
        let size = chosen.size(name);
        let size = chosen.raw().resolve(size);
        has_one_value(chosen.raw().bounds(size))
    };
    groups.retain(|names| !names.iter().all(&mut is_chosen));
    let mut requirers = FxHashMap::<&str, Vec<NodeId>>::default();
    for (node, condition) in &required {
        condition.names().into_iter().for_each(|name| requirers.entry(name).or_default().extend(*node));
    }
    let frozen = |names: Vec<&str>| Frozen {
        requirers: names.iter().filter_map(|name| requirers.get(name)).flatten().copied().collect(),
        sizes: names.into_iter().map(|name| (name.into(), bounds_of(name))).collect(),
    };
    groups.into_iter().map(frozen).filter(|frozen| !frozen.requirers.is_empty()).collect()
}

/// An empty tensor is no second value, since requirements do not speak of those.
fn has_one_value(bounds: Interval) -> bool {
    bounds.least == bounds.greatest || bounds.greatest == 1
}
