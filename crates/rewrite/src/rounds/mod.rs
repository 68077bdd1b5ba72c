//! The rounds of `fold` and `simplify`. They go on until one changes nothing, not even a type, which is why a second
//! run changes nothing either.

mod folded;
mod options;
mod refiner;
mod reliance;
mod settings;

use std::sync::Arc;

pub use folded::Folded;
pub use options::{FoldOptions, Progress, Stage};
use shapecheck_analysis::{Findings, files};
use shapecheck_engine::Settings;
use shapecheck_engine::facts::Facts;
use shapecheck_onnx::Model;
use shapecheck_onnx::edit::Draft;
use shapecheck_onnx::tensor::Shelf;
use shapecheck_types::internal::*;
use shapecheck_types::{Code, Diagnostic, Error, Severity};

pub(crate) use self::refiner::Refiner;
use self::refiner::Types;
use self::reliance::Reliance;
pub(crate) use self::reliance::{assumptions, merge};
pub(crate) use self::settings::users_assumptions;
use self::settings::{after_annotation, empty_sizes, for_remaining_inputs};
use crate::evaluate::{Budget, evaluate};
use crate::passes::{Pass, Scene, branches, copies, known_values, targets};
use crate::plan::Plan;
use crate::{Census, apply};

/// A target is only made constant if no pass before has replaced it, so `targets` comes after the passes on values.
const PASSES: &[Pass] = &[copies::bypass, known_values::replace, targets::make_constant, branches::inline];

/// The rounds that only write the types, after the last one that may edit the model.
const TYPING_ROUNDS: usize = 2;

/// Replaces what is known ahead of time by constants, and removes what does nothing. A model in error is refused.
pub fn fold(first: &Findings, options: &FoldOptions) -> Result<Folded, Error> {
    Ok(run(first, options, ())?.folded)
}

/// Only declares the types. It also gives the analysis of the result, unless that is `first`.
pub(crate) fn retype(first: &Findings, options: &FoldOptions) -> Result<(Folded, Option<Findings>), Error> {
    #[derive(Clone)]
    struct NoEdits;
    impl Refiner for NoEdits {
        const MAX_ROUNDS: usize = 0;
    }
    run(first, options, NoEdits).map(|outcome| (outcome.folded, outcome.last))
}

/// What the rounds leave.
pub(crate) struct Outcome<R> {
    pub folded: Folded,
    pub refiner: R,
    /// The analysis of the result, unless nothing has changed.
    pub last: Option<Findings>,
}

/// Runs the rounds, with what a refiner adds to them.
pub(crate) fn run<R: Refiner>(first: &Findings, options: &FoldOptions, refiner: R) -> Result<Outcome<R>, Error> {
    first.facts().model().check_data().map_err(|changed| Error::Invalid(changed.to_string()))?;
    let (mut work, mut working) = (Work::new(first, options), refiner.clone());
    let part = working.choose_part(first, &mut work)?;
    let start = part.as_ref().unwrap_or(first);
    refuse_errors(start, start.diagnostics())?;
    let mut diagnostics = Vec::new();
    let mut latest: Option<Findings> = None;
    for round in 1..=R::MAX_ROUNDS + TYPING_ROUNDS {
        let Some(next) = work.round(latest.as_ref().unwrap_or(start), round, &mut working)? else { break };
        refuse_errors(&next, next.facts().diagnostics())?;
        latest = Some(next);
        if round == R::MAX_ROUNDS {
            let message = format!("folding stopped after {round} rounds, so another run may do more");
            diagnostics.push(Diagnostic::new(Severity::Note, Code::Budget, message));
        }
    }
    let last = latest.as_ref().unwrap_or(start);
    if let Some(again) = without_refuted_names(first, last.facts())? {
        return run(&again, options, refiner);
    }
    let model = last.facts().model();
    diagnostics.extend(last.withheld().into_iter().chain(working.remarks(last)));
    diagnostics.extend(last.facts().inputs().values.iter().map(|(input, tensor)| {
        let message = format!("{} stays an input, and may only be fed {}", model.value_name(*input), tensor.spelled());
        Diagnostic::new(Severity::Warning, Code::KeptDeclarations, message)
            .note("as a constant, it might change what a runtime does as it loads the model")
    }));
    diagnostics.extend(files::missing_data(model, "are not folded, and keep their references"));
    if work.budget.reached_ceiling {
        let message = format!("folding stopped at constants of {} bytes, far more than the model", work.budget.ceiling);
        diagnostics.push(Diagnostic::new(Severity::Note, Code::Budget, message));
    }
    let diagnostics = [start.diagnostics(), &first.facts().settings().levels.judge_all(diagnostics)].concat();
    refuse_errors(start, &diagnostics)?;
    let folded = Folded {
        model: model.clone(),
        original: first.facts().model().clone(),
        before: work.before,
        after: Census::of(model),
        assumptions: work.reliance.needed(last),
        diagnostics,
        options: options.clone(),
        prefers_data_file: work.budget.read_external_data,
    };
    Ok(Outcome { folded, refiner: working, last: latest.or(part) })
}

/// A folded model has plainer requirements, which may show a name to be untrue that the first analysis believed. Then
/// the fold must start again without it, from the analysis that this gives.
fn without_refuted_names(first: &Findings, folded: &Facts) -> Result<Option<Findings>, Error> {
    if !folded.ask().strains_its_ties() {
        return Ok(None);
    }
    let open_minded = Settings { dropped_names: None, ..folded.settings().clone() };
    let Ok(judged) = Facts::infer(folded.model(), &open_minded) else { return Ok(None) };
    let mut refuted = judged.inputs().dropped_names();
    refuted.retain(|name| first.facts().ask().believes_name(name));
    let Some(warning) = judged.diagnostics().iter().find(|it| it.code == Code::UntrueName && !refuted.is_empty())
    else {
        return Ok(None);
    };
    let mut settings = first.facts().settings().clone();
    settings.dropped_names.get_or_insert_default().extend(refuted);
    let mut again = Findings::new(first.facts().given_model(), &settings)?;
    let earlier = first.diagnostics().iter().filter(|it| it.code == Code::UntrueName);
    again.report(earlier.chain([warning]).cloned());
    Ok(Some(again))
}

/// What lasts from round to round.
pub(crate) struct Work<'a> {
    pub options: &'a FoldOptions,
    pub shelf: Shelf,
    pub reliance: Reliance,
    pub budget: Budget,
    before: Census,
}

impl<'a> Work<'a> {
    pub fn new(first: &Findings, options: &'a FoldOptions) -> Self {
        let (shelf, before) = (Shelf::new(options.scratch_folder()), Census::of(first.facts().model()));
        let budget = Budget::new(before.bytes, options.size_limit);
        Self { options, shelf, reliance: Reliance::default(), budget, before }
    }

    /// The analysis of the model after one more round, unless that changes nothing.
    fn round<R: Refiner>(
        &mut self,
        findings: &Findings,
        round: usize,
        refiner: &mut R,
    ) -> Result<Option<Findings>, Error> {
        let (facts, model) = (findings.facts(), findings.facts().model());
        let mut draft = Draft::from_model(model);
        let mut settings = carried(facts);
        let empty = empty_sizes(facts);
        // An input that keeps its declaration could not show such a pin.
        let may_edit = round <= R::MAX_ROUNDS && (empty.is_empty() || findings.hidden_values().is_empty());
        if may_edit && self.edit(findings, &mut draft, refiner)? {
            settings.dims.extend(empty.into_iter().map(|name| (name, 0.into())));
            return analyze_edited(facts, draft, settings);
        } else {
            let types = Types::new(findings, refiner);
            if model.has_annotations(&types) {
                return Ok(None);
            }
            // Only a model that came from a draft can be annotated without a copy of its weights.
            if round > 1 {
                self.reliance.note_types(findings);
                let mut settings = after_annotation(facts, settings);
                // The later rounds must go on at the user's sizes, also where an input cannot declare them.
                settings.inputs.extend(findings.undeclared_inputs());
                return analyze(&encoded(model.with_annotations(&types))?, &settings);
            }
        }
        analyze(&encoded(draft.to_model())?, &settings)
    }

    /// Says whether the draft has changed.
    fn edit(&mut self, findings: &Findings, draft: &mut Draft, refiner: &mut impl Refiner) -> Result<bool, Error> {
        let mut scene = Scene::new(findings, !draft.is_trainable());
        scene.keeps_divisions = self.options.only_tidies;
        let mut plan = Plan::new(scene.model, scene.run(PASSES));
        let proofs = plan.proofs(scene.model);
        evaluate(&scene, draft, &mut plan, &mut self.shelf, &mut self.budget, self.options)?;
        if !apply::apply(&scene, plan, draft) {
            return refiner.refine(&scene, draft, self);
        }
        self.reliance.note_proofs(&scene, !proofs.is_empty(), move |scene| scene.run(PASSES).includes(&proofs));
        Ok(true)
    }
}

/// The settings for the next round. Once the nodes that showed a name to be untrue are gone, it must still stay dropped.
pub(crate) fn carried(facts: &Facts) -> Settings {
    Settings { strict: false, require_loadable: false, ..facts.settings().clone() }
}

/// The analysis of a draft of the model of these facts.
pub(crate) fn analyze_edited(facts: &Facts, mut draft: Draft, settings: Settings) -> Result<Option<Findings>, Error> {
    let edited = encoded(draft.to_model())?;
    analyze(&edited, &for_remaining_inputs(facts, &edited, settings)?)
}

fn encoded(made: Result<Model, impl ToString>) -> Result<Arc<Model>, Error> {
    let unsound = |error: String| Error::Invalid(format!("the folded model cannot be encoded: {error}"));
    made.map(Arc::new).map_err(|error| unsound(error.to_string()))
}

/// Unlike [`Findings::new`], it lets an assumption name an input or an unknown that is gone by now.
fn analyze(model: &Arc<Model>, settings: &Settings) -> Result<Option<Findings>, Error> {
    Ok(Some(Facts::infer(model, settings)?.into()))
}

pub(crate) fn refuse_errors(findings: &Findings, diagnostics: &[Diagnostic]) -> Result<(), Error> {
    let Some(first) = diagnostics.iter().find(|found| found.is_error()) else { return Ok(()) };
    let broken = findings.rejection().and_then(|rejection| rejection.broken.into_iter().next()?.condition);
    let reason = broken.map_or_else(|| first.message.clone(), |condition| format!("it requires {condition}"));
    Err(Error::inconsistent(reason, diagnostics.to_vec()))
}
