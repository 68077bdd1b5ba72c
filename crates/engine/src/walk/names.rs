//! Judging the names of the input sizes.
//!
//! A name that several axes share, or that is a formula, *ties* those axes together. No runtime checks that, and
//! exporters often get it wrong: a mask of `past + seq` entries is published as `past + 1`. A tie is believed unless
//! the model could hardly run with it, and runs well without.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::{Cond, Dim, Symbol};
use shapecheck_onnx::Model;
use shapecheck_types::internal::*;

use super::Engine;
use super::log::ClaimKind;
use crate::{Code, Diagnostic, Error, Settings, Severity};

/// A size with no more values than this has almost none.
const FEW_VALUES: i64 = 3;
/// A size that cannot reach this has gained nothing from a dropped name.
const LEAST_ROOM: i64 = 16;
/// The most ties that are tried one by one, to keep those that do no harm.
const MAX_RESTORED: usize = 32;

/// The most requirements with cases that are looked at for one size.
const MAX_CHOICES: usize = 16;

/// Whether a name only says that an axis is free. A numbered one, such as `unk__486`, is a real name.
pub(crate) fn is_placeholder(name: &str) -> bool {
    ["None", "*", "unk", "dynamic"].iter().any(|placeholder| name.eq_ignore_ascii_case(placeholder))
}

/// The names that the user's own formulas rest on. They stand for one size, whatever else is dropped.
pub(super) fn vouched_names(settings: &Settings) -> FxHashSet<&str> {
    settings.dims.iter().flat_map(|(_, size)| size.names()).collect()
}

/// Analyses a model with the ties that can be true.
pub(super) fn analyse(model: &Arc<Model>, settings: &Settings) -> Result<Engine, Error> {
    let first = Engine::with_safe_assumptions(model, settings);
    // A name that nothing has may be that of an axis, once its tie is dropped.
    let is_settled = |engine: &Engine| engine.inputs.unanchored.is_empty() && !engine.strains_its_ties();
    if settings.dropped_names.is_some() || first.as_ref().is_ok_and(is_settled) {
        return first;
    }
    let judge = Judge { model, vouched: vouched_names(settings) };
    let (mut analysis, mut warnings) = (first, Vec::new());
    // What is untrue of the model as it stands is untrue under any pins. Judging that first also gives the axes the
    // names that the user has seen, and may have pinned.
    let unpinned = Settings { dims: Vec::new(), assumptions: Vec::new(), ..settings.clone() };
    let is_pinned = !(settings.dims.is_empty() && settings.assumptions.is_empty());
    let general = is_pinned.then(|| Engine::with_safe_assumptions(model, &unpinned)).transpose()?;
    let mut ties = general.as_ref().map(Ties::of);
    if let Some((freed, warning)) =
        general.and_then(|general| judge.free(&unpinned, &Ties::of(&general), Some(&general)))
    {
        let kept = Ties::of(&freed);
        analysis = judge.without(settings, &kept.dropped, &[]);
        ties = Some(kept);
        warnings.push(warning);
    }
    if let Some(ties) = ties.or_else(|| analysis.as_ref().ok().map(Ties::of))
        && let Some((freed, warning)) = judge.free(settings, &ties, analysis.as_ref().ok())
    {
        analysis = Ok(freed);
        warnings.push(warning);
    }
    analysis.inspect(|engine| warnings.into_iter().for_each(|warning| engine.report_once(warning)))
}

/// What an analysis made of the names.
struct Ties {
    believed: Vec<String>,
    dropped: Vec<String>,
}

impl Ties {
    fn of(engine: &Engine) -> Self {
        let believed = engine.inputs.ties.iter().map(|tie| tie.name.clone()).collect();
        Self { believed, dropped: engine.inputs.dropped_names() }
    }
}

struct Judge<'a> {
    model: &'a Arc<Model>,
    vouched: FxHashSet<&'a str>,
}

impl Judge<'_> {
    fn without(&self, settings: &Settings, dropped: &[String], more: &[String]) -> Result<Engine, Error> {
        let dropped = dropped.iter().chain(more).filter(|name| !self.vouched.contains(name.as_str()));
        let settings = Settings { dropped_names: Some(dropped.cloned().collect()), ..settings.clone() };
        Engine::with_safe_assumptions(self.model, &settings)
    }

    /// The analysis without the ties that are to blame for how badly `tied` went, if some are. `tied` is `None` where
    /// the options could not even be applied.
    fn free(&self, settings: &Settings, ties: &Ties, tied: Option<&Engine>) -> Option<(Engine, Diagnostic)> {
        let starved = tied.filter(|tied| !tied.fails_at_run_time()).map(Engine::starved_sizes);
        let mut suspects = ties.believed.clone();
        suspects.retain(|name| !self.vouched.contains(name.as_str()));
        let failing = tied.map_or(0, Engine::failing_branches);
        if suspects.is_empty() || failing == 0 && starved.as_ref().is_some_and(Vec::is_empty) {
            return None;
        }
        let runs_without = |suspects: &[String]| {
            self.without(settings, &ties.dropped, suspects).ok().filter(|engine| !engine.fails_at_run_time())
        };
        let mut best = runs_without(&suspects)?;

        // A square image that must have 64 pixels leaves its side one value, and so `height*width == 64` is no proof
        // of an untrue name. A size is freed only if it can pass the square of what it was held to.
        let wanted: Vec<(String, i64)> = match &starved {
            Some(starved) => starved.iter().map(|(name, most)| (name.clone(), most.saturating_mul(*most))).collect(),
            None => tied.map_or_else(Vec::new, Engine::free_sizes).into_iter().map(|name| (name, 0)).collect(),
        };
        let has_room = |engine: &Engine, (name, most): &(String, i64)| {
            let (reach, target) = (Reach::new(engine), most.saturating_add(1).max(LEAST_ROOM));
            engine.inputs.sizes_named(name).into_iter().all(|size| reach.allows(size, target))
        };
        let freed: Vec<_> = wanted.into_iter().filter(|size| has_room(&best, size)).collect();
        let still_failing = best.failing_branches();
        if starved.is_some() && freed.is_empty() && still_failing >= failing {
            return None;
        }
        let is_as_good = |engine: &Engine| {
            engine.failing_branches() <= still_failing && freed.iter().all(|size| has_room(engine, size))
        };

        for tie in suspects.clone().into_iter().take(MAX_RESTORED) {
            let others: Vec<String> = suspects.iter().filter(|&other| *other != tie).cloned().collect();
            let engine = if others.is_empty() { None } else { runs_without(&others) };
            if let Some(engine) = engine.filter(is_as_good) {
                (best, suspects) = (engine, others);
            }
        }
        let rescues_a_failure = starved.is_none() || freed.is_empty();
        let harm = match &starved {
            Some(_) if rescues_a_failure => "a branch or a body could only fail".into(),
            Some(_) => format!("{} could take almost no values", listed(freed.iter().map(|size| size.0.clone()))),
            None if settings.chooses_sizes() => "the model could not run at the chosen sizes".into(),
            None => "the model could not run at any size".into(),
        };
        // An axis that can only be 1 is no rescue: it merely broadcasts with whatever it failed to equal.
        let reach = Reach::new(&best);
        let is_held = |size: Dim| size.constant().is_none() && !reach.allows(size, 2);
        if rescues_a_failure && suspects.iter().flat_map(|name| best.inputs.sizes_named(name)).any(is_held) {
            return None;
        }
        let warning = untrue_names(&best, &suspects, &harm);
        Some((best, warning))
    }
}

fn untrue_names(engine: &Engine, names: &[String], harm: &str) -> Diagnostic {
    let quoted = listed(names.iter().map(|name| format!("`{name}`")));
    let message = match names.len() {
        1 => format!("the size name {quoted} cannot be true, so it is dropped"),
        _ => format!("the size names {quoted} cannot all be true, so they are dropped"),
    };
    let warning = Diagnostic::new(Severity::Warning, Code::UntrueName, message);
    let renamed = engine.inputs.dropped.iter().filter(|dropped| names.contains(&dropped.name));
    renamed.fold(warning.note(format!("if the names were believed, {harm}")), |warning, dropped| {
        warning.note(format!("`{}` is now {}", dropped.name, listed(dropped.sizes.iter().cloned())))
    })
}

impl Engine {
    /// The options, with the verdict on the names that this analysis came to.
    pub fn settled_settings(&self) -> Settings {
        let earlier = self.settings.dropped_names.clone();
        Settings { dropped_names: earlier.or_else(|| Some(self.inputs.dropped_names())), ..self.settings.clone() }
    }

    /// Whether a name ties axes together on the model's word alone.
    pub fn believes_name(&self, name: &str) -> bool {
        self.inputs.ties.iter().any(|tie| tie.name == name) && !vouched_names(&self.settings).contains(name)
    }

    /// Whether some names are believed, and the model can hardly run.
    pub fn strains_its_ties(&self) -> bool {
        !self.inputs.ties.is_empty()
            && (self.fails_at_run_time() || self.failing_branches() > 0 || !self.starved_sizes().is_empty())
    }

    pub(super) fn failing_branches(&self) -> usize {
        self.log.borrow().diagnostics.iter().filter(|found| found.code == Code::FailingBranch).count()
    }

    /// The names of the input sizes that are not pinned, in order of appearance.
    pub fn free_sizes(&self) -> Vec<String> {
        let is_free = |name: &&Arc<str>| self.symbols.borrow().find(name).map(|it| it.dim) == self.inputs.size(name);
        self.inputs.names.iter().filter(is_free).map(|name| name.to_string()).collect()
    }

    /// The free sizes that the requirements leave almost no values, each with a number that it does not exceed.
    fn starved_sizes(&self) -> Vec<(String, i64)> {
        let reach = Reach::new(self);
        let starved = |name: String| {
            let size = self.inputs.size(&name)?;
            let beyond = self.solver().bounds(size).least.saturating_add(FEW_VALUES);
            // Most sizes are in no choice, and their bounds tell at no cost.
            let is_open = match reach.choices_of(size) {
                [] => self.solver().bounds(size).greatest >= beyond,
                _ => reach.allows(size, beyond),
            };
            (!is_open).then_some((name, beyond - 1))
        };
        self.free_sizes().into_iter().filter_map(starved).collect()
    }
}

/// Tells how large a size can be.
struct Reach<'e> {
    engine: &'e Engine,
    /// For each input size, the requirements on it that are a choice between cases. The solver draws no bound from
    /// those: `h` broadcasts with `(h + 1)//2` only up to 2, and only the cases show it. Nor does it from those of a
    /// branch, which are here too.
    choices: FxHashMap<Symbol, Vec<Choice>>,
}

#[derive(Clone)]
struct Choice {
    cases: Vec<Cond>,
    /// That each of its sizes has more than a few, of those that can.
    is_ordinary: Vec<Cond>,
}

impl<'e> Reach<'e> {
    fn new(engine: &'e Engine) -> Self {
        let (mut choices, solver) = (FxHashMap::<Symbol, Vec<Choice>>::default(), engine.solver());
        let log = engine.log.borrow();
        for claim in log.claims.iter().filter(|it| it.kind == ClaimKind::Requirement) {
            let (truth, cases) = (claim.cond.indicator(), solver.with(|solver| solver.disjuncts(claim.cond)));
            if (cases.len() > 1 || claim.guard != Cond::TRUE) && solver.newest_unknown(truth).is_none() {
                let symbols = solver.symbols(truth);
                let ordinary =
                    |&it: &Symbol| solver.at_least(engine.symbols.borrow().entry(it).dim, Dim::Const(FEW_VALUES));
                let choice = Choice {
                    cases,
                    is_ordinary: symbols.iter().map(ordinary).filter(|&it| it != Cond::FALSE).collect(),
                };
                symbols.into_iter().for_each(|symbol| choices.entry(symbol).or_default().push(choice.clone()));
            }
        }
        Self { engine, choices }
    }

    fn choices_of(&self, size: Dim) -> &[Choice] {
        self.engine.solver().as_symbol(size).and_then(|symbol| self.choices.get(&symbol)).map_or(&[], |it| it)
    }

    /// Whether nothing that is known keeps the size below `target`, while the sizes beside it are ordinary ones.
    /// `seq == 1 or past == 0` does keep it: a decoder with a cache could then take one token only.
    fn allows(&self, size: Dim, target: i64) -> bool {
        let solver = self.engine.solver();

        let scope = solver.enter();
        let is_open = solver.learn(solver.at_least(size, Dim::Const(target))).is_ok()
            && self.choices_of(size).iter().take(MAX_CHOICES).all(|choice| self.has_ordinary_case(choice));
        solver.leave(scope);
        is_open
    }

    fn has_ordinary_case(&self, choice: &Choice) -> bool {
        let (solver, scope) = (self.engine.solver(), self.engine.solver().enter());
        let is_possible = choice.is_ordinary.iter().all(|&cond| solver.learn(cond).is_ok())
            && choice.cases.iter().any(|&case| solver.supposing(case, |_| ()).is_some());
        solver.leave(scope);
        is_possible
    }
}
