//! Constant folding. A round plans from an analysis, evaluates what is constant, and edits a draft. Rounds go on until
//! one changes nothing, not even a type, which is why a second fold changes nothing either.

mod apply;
mod census;
mod evaluate;
mod exposure;
mod folded;
mod operands;
mod options;
mod plan;
mod prove;
mod redundant;
mod reliance;
mod target;
mod wrapping;

use std::sync::Arc;

pub use census::Census;
pub use folded::Folded;
pub use options::{FoldOptions, Progress, Stage};
use shapecheck_onnx::edit::Draft;
use shapecheck_onnx::tensor::Shelf;
use shapecheck_onnx::{self as onnx, Source};

use self::evaluate::Tally;
use self::plan::Plan;
use self::reliance::Reliance;
use crate::engine::Engine;
use crate::engine::log::ClaimKind;
use crate::{Analysis, Code, Diagnostic, Error, Model, Options, Severity};

/// The most rounds that may edit the model. Exported models need a handful.
const MAX_ROUNDS: usize = 64;

/// The rounds after those, which only write the types.
const TYPING_ROUNDS: usize = 2;

impl Analysis {
    /// Replaces what is known ahead of time by constants, and removes what does nothing.
    ///
    /// The result gives the same outputs wherever the model runs and [`Folded::assumptions`] hold. Its inputs have the
    /// sizes that the analysis pinned, and it declares the types of its values. A model in error is refused.
    ///
    /// ```
    /// use shapecheck::{FoldOptions, Model, Options};
    ///
    /// let model = Model::from_text(
    ///     r#"<ir_version: 10, opset_import: ["": 21]>
    ///     width (float[n, 3] x) => (y) { y = Shape<start = 1>(x) }"#,
    /// )?;
    /// let folded = model.analyze(&Options::new())?.fold(&FoldOptions::new())?;
    /// assert_eq!((folded.before().nodes, folded.after().nodes), (1, 0));
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn fold(&self, options: &FoldOptions) -> Result<Folded, Error> {
        refuse_errors(self)?;
        let shelf = Shelf::new(options.scratch_folder());
        let before = Census::of(&self.model.0);
        let tally = Tally::new(before.bytes, options.size_limit);
        let mut folder = Folder { options, shelf, reliance: Reliance::default(), tally };
        let mut diagnostics = self.diagnostics().to_vec();
        let mut latest: Option<Analysis> = None;
        for round in 1..=MAX_ROUNDS + TYPING_ROUNDS {
            let Some(next) = folder.round(latest.as_ref().unwrap_or(self), round)? else { break };
            refuse_errors(latest.insert(next))?;
            if round == MAX_ROUNDS {
                let message = format!("folding stopped after {MAX_ROUNDS} rounds, so another fold may do more");
                diagnostics.push(Diagnostic::new(Severity::Note, Code::Budget, message));
            }
        }
        let last = latest.as_ref().unwrap_or(self);
        if let Some(again) = self.without_names_refuted_by(last)? {
            return again.fold(options);
        }

        diagnostics.extend(last.withheld());
        diagnostics.extend(last.model.missing_data("are not folded, and keep their references"));
        if folder.tally.reached_ceiling {
            let message =
                format!("folding stopped at constants of {} bytes, far more than the model", folder.tally.ceiling);
            diagnostics.push(Diagnostic::new(Severity::Note, Code::Budget, message));
        }
        Ok(Folded {
            model: last.model.clone(),
            original: self.model.clone(),
            before,
            after: Census::of(&last.model.0),
            assumptions: folder.reliance.needed(last),
            diagnostics,
            options: options.clone(),
            prefers_data_file: folder.tally.read_external_data,
        })
    }

    /// A folded model has plainer requirements, which may show a name to be untrue that this analysis believed. Then
    /// the fold must start again without it, from the analysis that this gives.
    fn without_names_refuted_by(&self, folded: &Self) -> Result<Option<Self>, Error> {
        if !folded.engine().strains_its_ties() {
            return Ok(None);
        }
        let open_minded = Options { dropped_names: None, ..folded.engine().options.clone() };
        let Ok(judged) = folded.model.analyze(&open_minded) else { return Ok(None) };
        let mut refuted = judged.engine().inputs.dropped_names();
        refuted.retain(|name| self.engine().believes_name(name));
        let Some(warning) = judged.diagnostics().iter().find(|it| it.code == Code::UntrueName && !refuted.is_empty())
        else {
            return Ok(None);
        };
        let mut options = self.engine().settled_options();
        options.dropped_names.get_or_insert_default().extend(refuted);
        let mut again = self.model().analyze(&options)?;
        let earlier = self.diagnostics().iter().filter(|it| it.code == Code::UntrueName);
        earlier.chain([warning]).for_each(|warning| again.warn(Some(warning.clone())));
        Ok(Some(again))
    }
}

/// What lasts from round to round.
struct Folder<'a> {
    options: &'a FoldOptions,
    shelf: Shelf,
    reliance: Reliance,
    tally: Tally,
}

impl Folder<'_> {
    /// The analysis of the model after one more round, unless that changes nothing.
    fn round(&mut self, analysis: &Analysis, round: usize) -> Result<Option<Analysis>, Error> {
        let model = &analysis.model.0;
        let mut draft = Draft::from_model(model);
        // Once the nodes that showed a name to be untrue are gone, it must still stay dropped.
        let mut options = Options { strict: false, require_loadable: false, ..analysis.engine().settled_options() };
        let empty: Vec<_> = empty_sizes(&analysis.engine()).collect();
        // An input that keeps its declaration could not show such a pin.
        let may_edit = round <= MAX_ROUNDS && (empty.is_empty() || analysis.engine().hidden_values().is_empty());
        let has_changed = may_edit && self.edit(&analysis.engine(), &mut draft)?;
        if has_changed {
            options.dims.extend(empty.into_iter().map(|name| (name, 0.into())));
        } else {
            let types = analysis.encoded();
            if model.has_annotations(&types) {
                return Ok(None);
            }
            // Only a model that came from a draft can be annotated without a copy of its weights.
            if round > 1 {
                self.reliance.note_types(analysis);
                let mut options = after_annotation(&analysis.engine(), options);
                // The later rounds must go on at the user's sizes, also where an input cannot declare them.
                options.inputs.extend(analysis.undeclared_inputs());
                return analyze(model.with_annotations(&types), &options);
            }
        }
        analyze(draft.to_model(), &options)
    }

    fn edit(&mut self, engine: &Engine, draft: &mut Draft) -> Result<bool, Error> {
        let mut plan = Plan::new(engine, draft);
        let proofs = plan.proofs(&engine.model);
        evaluate::evaluate(engine, draft, &mut plan, &mut self.shelf, &mut self.tally, self.options)?;
        let has_changed = apply::apply(engine, plan, draft);
        if has_changed {
            self.reliance.note_proofs(engine, proofs);
        }
        Ok(has_changed)
    }
}

/// The input sizes that can only be 0. The edits may remove the node that shows it, so the later rounds get them as pins.
///
/// Without that they would take those tensors to have elements, and conclude `w == 1` from `h*w == h`.
fn empty_sizes(engine: &Engine) -> impl Iterator<Item = String> {
    let is_zero =
        |name: &String| engine.inputs.size(name).is_some_and(|size| engine.resolve(size).constant() == Some(0));
    engine.free_sizes().into_iter().filter(is_zero)
}

fn analyze(made: Result<onnx::Model, impl ToString>, options: &Options) -> Result<Option<Analysis>, Error> {
    let unsound = |error: String| Error::Invalid(format!("the folded model cannot be encoded: {error}"));
    Model(Arc::new(made.map_err(|error| unsound(error.to_string()))?)).analyze(options).map(Some)
}

/// The options for a model whose inputs declare what the user chose, so that the pinned names are gone.
fn after_annotation(engine: &Engine, options: Options) -> Options {
    let claims = engine.log.borrow().claims.clone();
    let given = claims.iter().filter(|claim| claim.kind == ClaimKind::Assumption && claim.node.is_none());
    // Naming such an input is what keeps it from being taken for a constant.
    let defaulted = engine.inputs.types.iter().filter(|(input, _)| {
        matches!(engine.model.value_source(*input), Source::DefaultedInput(_))
            && options.inputs.iter().any(|(name, _)| name == engine.model.value_name(*input))
    });
    Options {
        dims: Vec::new(),
        inputs: defaulted.map(|(input, ty)| (engine.model.value_name(*input).into(), ty.clone())).collect(),
        assumptions: given.filter_map(|claim| engine.condition(claim.cond)).collect(),
        ..options
    }
}

fn refuse_errors(analysis: &Analysis) -> Result<(), Error> {
    let Some(first) = analysis.diagnostics().iter().find(|found| found.is_error()) else { return Ok(()) };
    let broken = analysis.rejection().and_then(|rejection| rejection.broken.into_iter().next()?.condition);
    let reason = broken.map_or_else(|| first.message.clone(), |condition| format!("it requires {condition}"));
    Err(Error::Inconsistent { reason, diagnostics: analysis.diagnostics().to_vec() })
}

/// The name of a node's operator, if it is a standard one, and otherwise nothing.
fn standard_name(model: &onnx::Model, node: onnx::NodeId) -> &str {
    let operator = model.operator_of(node);
    if operator.domain.is_empty() && operator.overload.is_empty() { &operator.name } else { "" }
}
