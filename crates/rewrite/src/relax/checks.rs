//! What a result must pass, in an analysis that knows nothing of the rewrite.

use shapecheck_analysis::{Clause, FAR_SIZES, Findings};
use shapecheck_dim::{Arithmetic, Expr};
use shapecheck_engine::facts::Facts;
use shapecheck_onnx::ValueId;
use shapecheck_types::internal::*;
use shapecheck_types::{Condition, Diagnostic, Error, Formula};

use super::interface::NAME_THE_AXES;
use super::obstacles::{diagnostic, refusal};
use crate::{OutputSamples, SampleVerdict, check_samples};

/// Refuses a result that is in error, or that declares a size free and runs at only a few values of it.
pub(super) fn refuse_unless_free(result: &Findings) -> Result<(), Error> {
    const STILL: &str = "this is so even with every constant freed that `relax` can free";
    let errors = result.facts().diagnostics().iter().filter(|it| it.is_error());
    let mut obstacles: Vec<_> =
        errors.map(|it| diagnostic(it.message.clone()).at(it.node.clone()).note(STILL)).collect();
    let (frozen, requirements) = (result.frozen_groups(), &result.contract().requirements);
    let confined = |clause: &Clause, condition: &Condition| {
        let because = format!("the node {}", clause.reason);
        diagnostic(format!("the result would run only where {condition}"))
            .at(clause.node.clone())
            .note(because)
            .note(STILL)
    };
    for (sizes, warning) in frozen {
        let is_about = |it: &&Condition| sizes.iter().any(|size| it.names().contains(&&*size.0));
        let clause = requirements.iter().find_map(|clause| Some((clause, clause.condition.as_ref().filter(is_about)?)));
        let mut obstacle = clause.map_or_else(|| diagnostic(&warning.message), |(clause, it)| confined(clause, it));
        obstacle.related =
            warning.node.into_iter().chain(warning.related).filter(|it| Some(it) != obstacle.node.as_ref()).collect();
        obstacles.push(obstacle);
    }
    if obstacles.is_empty() {
        let rare = |clause: &Clause| {
            Some(confined(clause, clause.condition.as_ref().filter(|it| holds_by_chance(it.expr()))?))
        };
        obstacles.extend(requirements.iter().filter_map(rare));
    }
    if obstacles.is_empty() { Ok(()) } else { Err(Error::not_relaxed(obstacles)) }
}

/// Whether a condition needs one size to divide another, and large round sizes break it. `77 % n == 0` leaves `n` a few
/// values that no bound shows.
fn holds_by_chance(condition: &Expr) -> bool {
    fn divides_by_size(expr: &Expr) -> bool {
        let operands = expr.operands();
        matches!(expr, Expr::Binary(Arithmetic::Mod, _)) && !operands[1].names().is_empty()
            || operands.iter().any(divides_by_size)
    }
    divides_by_size(condition) && FAR_SIZES.iter().all(|&size| condition.evaluate(&|_| Some(size)) == Some(0))
}

/// Two ways of not being free that do not count as frozen. A size that can only be 0 is no longer declared. Neither is a
/// name that would leave the other sizes almost no values.
pub(super) fn refuse_if_undeclared(result: &Findings, names: &[String]) -> Result<(), Error> {
    let facts = result.facts();
    let is_lost = |name: &&String| {
        Formula::name(name).is_ok() && facts.inputs().size(name).is_none_or(|it| it.constant().is_some())
    };
    match names.iter().find(is_lost) {
        Some(name) => Err(refusal(format!("the result would hardly run with {name} as a free size"), NAME_THE_AXES)),
        None => Ok(()),
    }
}

/// Why a model fails at a batch of this size. A node that no contract covers may show that only once it is a number.
pub(super) fn failure_at(findings: &Findings, batch: &str, size: i64) -> Result<Option<Diagnostic>, Error> {
    let (facts, mut settings) = (findings.facts(), findings.facts().settings().clone());
    settings.dims.push((batch.into(), size.into()));
    Ok(Facts::infer(facts.given_model(), &settings)?.diagnostics().iter().find(|it| it.is_error()).cloned())
}

/// Whether the result's contract neither lists nor implies a requirement.
pub(super) fn is_unseen(result: &Findings, requirement: &Clause) -> bool {
    !result.contract().requirements.iter().any(|listed| listed.condition == requirement.condition)
        && requirement.condition.as_ref().is_some_and(|it| result.facts().ask().decide(it) != Some(true))
}

fn outputs(result: &Findings) -> &[ValueId] {
    let model = result.facts().model();
    &model.graph(model.main_graph()).outputs
}

/// The proof for a batch that was `old` in the original, or free. It gives the places of the samples.
pub(super) fn prove_batch(result: &Findings, batch: &str, old: Option<i64>) -> Result<Vec<OutputSamples>, Error> {
    let (facts, check) = (result.facts(), check_samples(result, batch)?);
    if check.verdict != SampleVerdict::Apart {
        let advice =
            "a batch above 1 is freed only where its samples are proved apart; export the model at a batch of 1";
        return Err(Error::not_relaxed(vec![diagnostic(check.cause()).at(check.node).note(advice)]));
    }
    if let Some(failure) = old.map(|old| failure_at(result, batch, old.saturating_add(1))).transpose()?.flatten() {
        let message = format!("the result would fail at another batch: {}", failure.message);
        return Err(Error::not_relaxed(vec![diagnostic(message).at(failure.node)]));
    }
    // No proof can tell whether a constant output was meant to have a part for each sample.
    let may_hold_batch = |output: ValueId| {
        let mut sizes = facts.shape(output).unwrap_or_default().iter().filter_map(|it| it.constant());
        old.is_some_and(|old| sizes.any(|size| size % old == 0))
    };
    match outputs(result).iter().zip(&check.outputs).find(|(value, it)| it.axis.is_none() && may_hold_batch(**value)) {
        Some((&value, OutputSamples { name, .. })) => {
            let message =
                format!("the output {name} depends on no sample, and nothing says whether it grows with the batch");
            Err(Error::not_relaxed(vec![diagnostic(message).at(facts.model().locate_maker(value))]))
        }
        None => Ok(check.outputs),
    }
}

/// A batch of 1 is rewritten by rules that need no proof. Only a fault in one of them fails here.
pub(super) fn confirm_batch(result: &Findings, batch: &str, places: &[OutputSamples]) -> Result<(), Error> {
    let has_batch = |(&value, place): (&ValueId, &OutputSamples)| {
        let size = place.axis.zip(result.facts().ty(value).shape()).map(|(axis, shape)| shape.get(axis));
        size.is_none_or(|size| size.is_some_and(|size| size.constant().is_none_or(|it| it == 0)))
    };
    let check = check_samples(result, batch)?;
    if check.verdict == SampleVerdict::Mixed || !outputs(result).iter().zip(places).all(has_batch) {
        let failure = diagnostic("the rewritten model does not keep its samples apart").at(check.node);
        return Err(Error::not_relaxed(vec![failure.note("this is a fault in shapecheck; please report it")]));
    }
    Ok(())
}
