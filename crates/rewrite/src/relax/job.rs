//! The steps of `relax`, each from one analysis to the next.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use shapecheck_analysis::{Clause, Findings};
use shapecheck_engine::Settings;
use shapecheck_engine::facts::Facts;
use shapecheck_onnx::ValueId;
use shapecheck_onnx::edit::Draft;
use shapecheck_types::internal::*;
use shapecheck_types::{Diagnostic, Error, Formula};

use super::batch::{self, Batched};
use super::interface::{Axis, Interface, Role};
use super::lengths::{self, Freed, Solution, Written};
use super::obstacles::refusal;
use super::{FreedAxis, NewFormula, RelaxOptions, Relaxed, Site, checks};
use crate::passes::Scene;
use crate::rounds::{assumptions, merge, retype, users_assumptions};
use crate::simplify::{apply_passes, tidy};
use crate::view::{OLDEST_OPSET, View};
use crate::{Census, OutputSamples};

pub(super) struct Job<'a> {
    pub first: &'a Findings,
    pub options: &'a RelaxOptions,
    pub interface: Interface,
    /// The analysis of the model so far, unless that is the first.
    pub latest: Option<Findings>,
    /// What the steps so far rest on.
    pub assumptions: Vec<Clause>,
    /// What the model requires of one sample. An analysis of the batch may not see all of it.
    pub of_one_sample: Vec<Clause>,
    pub warnings: Vec<Diagnostic>,
}

impl Job<'_> {
    pub fn run(mut self) -> Result<Relaxed, Error> {
        self.interface.check_old_sizes()?;
        self.apply_passes(&["functions", "squeezes"])?;
        let formulas = self.free_lengths()?;
        let outputs = self.free_batch()?;
        self.finish(formulas, outputs)
    }

    fn findings(&self) -> &Findings {
        self.latest.as_ref().unwrap_or(self.first)
    }

    fn apply_passes(&mut self, names: &[&str]) -> Result<(), Error> {
        let changed = apply_passes(self.findings(), names, &self.options.fold)?;
        self.latest = changed.or(self.latest.take());
        Ok(())
    }

    /// Runs a step on the model so far, and the axes of one role in it.
    fn step<T>(
        &self,
        role: Role,
        step: impl for<'v> FnOnce(&'v View<'v>, &[Site]) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let facts = self.findings().facts();
        if Draft::from_model(facts.model()).is_trainable() {
            return Err(refusal("the model has training graphs", "export it for inference"));
        }
        let (sites, scene) = (self.interface.sites(facts, role), Scene::new(self.findings(), true));
        let too_old =
            || refusal(format!("the model's opset is older than {OLDEST_OPSET}"), "convert it to a later one first");
        step(&View::new(&scene).ok_or_else(too_old)?, &sites)
    }

    fn free_lengths(&mut self) -> Result<Vec<NewFormula>, Error> {
        // New names come first, so that all that is said of the result is said in them.
        if self.interface.with_role(Role::Length).next().is_none() && !self.interface.renames() {
            return Ok(Vec::new());
        }
        let Solution { draft, written, warning } =
            self.step(Role::Length, |view, sites| lengths::free(view, sites, Freed::Lengths))?;
        self.go_on_with(draft, false)?;
        self.warnings.extend(warning);
        Ok(formulas(self.findings().facts(), written))
    }

    fn free_batch(&mut self) -> Result<Vec<OutputSamples>, Error> {
        let old = self.interface.with_role(Role::Batch).next().map(|it| it.2.old.constant());
        let draft = match old {
            Some(Some(1)) => return self.free_batch_of_one(),
            Some(Some(_)) => self.step(Role::Batch, |view, sites| lengths::free(view, sites, Freed::Batch))?.draft,
            // Only names may change.
            _ => self.step(Role::Batch, |view, _| lengths::free(view, &[], Freed::Lengths))?.draft,
        };
        self.go_on_with(draft, true)?;
        let Some(name) = &self.interface.batch else { return Ok(Vec::new()) };
        let outputs = checks::prove_batch(self.findings(), name, old.flatten())?;
        self.note_assumptions();
        Ok(outputs)
    }

    fn free_batch_of_one(&mut self) -> Result<Vec<OutputSamples>, Error> {
        let facts = self.findings().facts();
        // Folding takes away the branches that one sample never takes.
        if facts.model().graphs().any(|graph| !facts.may_run(graph)) {
            let (folded, findings) = tidy(self.findings(), &self.options.fold)?;
            merge(&mut self.assumptions, folded.assumptions);
            self.latest = findings.or(self.latest.take());
        }
        // A sequence that a short Loop fills becomes tensors once that is unrolled. Other loops stay.
        let fills_sequence = self.findings().facts().model().operators().iter().any(|it| it.name == "SequenceInsert");
        self.apply_passes(&["functions", "sequences", "loops"][..if fills_sequence { 3 } else { 2 }])?;
        self.note_assumptions();
        self.of_one_sample = self.findings().contract().requirements.clone();
        let Batched { draft, outputs, assumptions } = self.step(Role::Batch, batch::free)?;
        merge(&mut self.assumptions, assumptions);
        self.go_on_with(draft, true)?;
        checks::confirm_batch(self.findings(), self.interface.batch.as_deref().unwrap_or_default(), &outputs)?;
        Ok(outputs)
    }

    fn note_assumptions(&mut self) {
        let more = assumptions(&self.findings().facts().ask());
        merge(&mut self.assumptions, more);
    }

    /// Analyses a draft with its new inputs, and refuses it unless it runs at all the sizes that it declares free.
    fn go_on_with(&mut self, mut draft: Draft, frees_batch: bool) -> Result<(), Error> {
        self.interface.declare(&mut draft, frees_batch)?;
        let unsound = |error| refusal(format!("the result cannot be written: {error}"), "free fewer sizes at once");
        let model = Arc::new(draft.to_model().map_err(unsound)?);
        let findings = Findings::from(Facts::infer(&model, &self.settings(frees_batch))?);
        checks::refuse_unless_free(&findings)?;
        self.latest = Some(findings);
        Ok(())
    }

    /// The user's settings, for a model whose inputs declare the pins and the new names.
    fn settings(&self, frees_batch: bool) -> Settings {
        let (facts, interface) = (self.first.facts(), &self.interface);
        let is_declared =
            |it: &(&str, usize, &Axis)| frees_batch || it.2.role != Role::Batch || it.2.old.constant().is_none();
        let names: Vec<String> = interface.axes().filter(is_declared).map(|it| it.2.new.to_string()).collect();
        let is_gone = |name: &str| facts.inputs().size(name).is_some() && !names.iter().any(|it| it == name);
        let mut assumptions = users_assumptions(facts);
        assumptions.retain(|condition| !condition.names().into_iter().any(is_gone));
        // The user's names are true, whatever the model's were.
        let mut dropped = facts.inputs().dropped_names();
        dropped.retain(|name| interface.axes().all(|it| it.2.role == Role::Kept || it.2.new.to_string() != *name));
        Settings {
            dims: Vec::new(),
            inputs: Vec::new(),
            assumptions,
            separate_axes: false,
            dropped_names: Some(dropped),
            strict: false,
            require_loadable: false,
            ..facts.settings().clone()
        }
    }

    fn finish(mut self, formulas: Vec<NewFormula>, outputs: Vec<OutputSamples>) -> Result<Relaxed, Error> {
        let original = self.first.facts().model();
        // Where no axis was a number, the nodes are the original's and stay so.
        let was_number =
            |axis: &Axis| axis.role == Role::Length || axis.role == Role::Batch && axis.old.constant().is_some();
        let is_rewritten = self.interface.axes().any(|it| was_number(it.2));
        let (mut folded, findings) = if is_rewritten { tidy } else { retype }(self.findings(), &self.options.fold)?;
        (folded.original, folded.before) = (original.clone(), Census::of(original));
        merge(&mut folded.assumptions, self.assumptions);
        folded.diagnostics.extend(self.first.facts().settings().levels.judge_all(self.warnings));
        if folded.diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Error::not_relaxed(folded.diagnostics));
        }
        let findings = match findings.or(self.latest.take()) {
            Some(findings) => findings,
            None => Findings::new(original, self.first.facts().settings())?,
        };
        // Folding may show more of the sizes than the analysis before it saw.
        checks::refuse_unless_free(&findings)?;
        let names: Vec<_> =
            self.interface.axes().filter(|it| it.2.role != Role::Kept).map(|it| it.2.new.to_string()).collect();
        checks::refuse_if_undeclared(&findings, &names)?;
        self.of_one_sample.retain(|clause| checks::is_unseen(&findings, clause));
        merge(&mut folded.assumptions, self.of_one_sample);
        let freed = self.interface.axes().filter(|it| it.2.role != Role::Kept).map(|(input, axis, it)| FreedAxis {
            input: input.into(),
            axis,
            was: it.old.clone(),
            now: it.new.to_string(),
        });
        Ok(Relaxed { folded, findings, axes: freed.collect(), batch: self.interface.batch, formulas, outputs })
    }
}

/// What the new operands come to. One that is a number after all has changed nothing.
fn formulas(facts: &Facts, written: Vec<Written>) -> Vec<NewFormula> {
    let (model, questions) = (facts.model(), facts.ask());
    let values: FxHashMap<&str, ValueId> = model.values().map(|value| (model.value_name(value), value)).collect();
    let formula = |(name, axis): &(String, Option<usize>)| {
        let value = *values.get(name.as_str())?;
        let size = match axis {
            Some(axis) => *facts.shape(value)?.get(*axis)?,
            None => *questions.followed_elements(value)?.first()?,
        };
        Some(facts.spelling(size).unwrap_or_else(|| questions.formula(size)))
    };
    let listed = written.into_iter().map(|Written { node, operand, index, was, now }| NewFormula {
        node,
        operand,
        index,
        was,
        now: formula(&now).unwrap_or(Formula::UNKNOWN),
    });
    listed.filter(|it| it.now.constant() != Some(it.was)).collect()
}
