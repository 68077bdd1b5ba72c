//! The sizes at which a model was exported, where it declares a name and has a number baked in.

use shapecheck_analysis::Findings;
use shapecheck_dim::Interval;
use shapecheck_engine::Settings;
use shapecheck_types::internal::*;
use shapecheck_types::{Code, Diagnostic, Error, Formula, FormulaKind, Severity};

use super::RelaxOptions;
use super::checks::failure_at;
use super::interface::{Interface, NAME_THE_AXES, Role};
use super::obstacles::{diagnostic, refusal};
use crate::{SampleVerdict, check_samples};

/// The most values of a frozen size that are tried, from its greatest one down.
const MAX_TRIED: i64 = 4096;

/// The analysis of the model at its old sizes, unless that is `first`. The interface learns them.
///
/// A batch that is free already stays so if its samples are proved apart. Any other is taken at 1.
pub(super) fn pin(
    first: &Findings,
    interface: &mut Interface,
    options: &RelaxOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Findings>, Error> {
    let mut pins = options.traced.clone();
    for (name, _) in &pins {
        let sizes = || first.facts().free_sizes().iter().map(String::as_str);
        sizes().find(|it| it == name).ok_or_else(|| Error::no_such_name("free input size", name, sizes()))?;
    }
    let mut traced = at(first, &pins)?;
    let of_batch = batch_pins(traced.as_ref().unwrap_or(first), interface, &pins, warnings)?;
    if !of_batch.is_empty() {
        pins.extend(of_batch);
        traced = at(first, &pins)?;
    }
    // One size may hide that another is frozen too.
    while let Some(more) = Some(frozen_pins(traced.as_ref().unwrap_or(first))?).filter(|more| !more.is_empty()) {
        let known = pins.len();
        pins.extend(more);
        // Each was chosen by itself, and the first may leave the others fewer values.
        traced = at(first, &pins).or_else(|_| {
            pins.truncate(known + 1);
            at(first, &pins)
        })?;
    }
    interface.pin(pins);
    Ok(traced)
}

fn at(first: &Findings, pins: &[(String, i64)]) -> Result<Option<Findings>, Error> {
    if pins.is_empty() {
        return Ok(None);
    }
    let settings = first.facts().settings();
    let dims =
        settings.dims.iter().cloned().chain(pins.iter().map(|(name, size)| (name.clone(), Formula::from(*size))));
    let traced = Findings::new(first.facts().given_model(), &Settings { dims: dims.collect(), ..settings.clone() })?;
    let Some(error) = traced.facts().diagnostics().iter().find(|it| it.is_error()) else { return Ok(Some(traced)) };
    let pins = listed(pins.iter().map(|(name, size)| format!("{name} == {size}")));
    let failure = diagnostic(format!("the model does not run where {pins}: {}", error.message)).at(error.node.clone());
    Err(Error::not_relaxed(vec![failure.note("say at which sizes it was exported, with --traced")]))
}

fn batch_pins(
    findings: &Findings,
    interface: &Interface,
    pins: &[(String, i64)],
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<(String, i64)>, Error> {
    let (mut names, mut number) = (Vec::<String>::new(), None);
    for (input, at, axis) in interface.with_role(Role::Batch) {
        match axis.old.kind() {
            FormulaKind::Int(size) => number = Some(size),
            FormulaKind::Name(name) if let Some(pin) = pins.iter().find(|pin| pin.0 == name) => number = Some(pin.1),
            FormulaKind::Name(name) => names.extend((!names.iter().any(|it| it == name)).then(|| name.into())),
            _ => {
                let message = format!("axis {at} of {input} is {}, so it cannot count the samples", axis.old);
                return Err(refusal(message, NAME_THE_AXES));
            }
        }
    }
    let frozen = if names.is_empty() { Vec::new() } else { findings.frozen_groups() };
    let own = frozen.iter().map(|group| &group.0).find(|sizes| sizes.iter().any(|size| names.contains(&size.0)));
    let value = match (number, own.map(Vec::as_slice), names.first()) {
        (_, _, None) => return Ok(Vec::new()),
        (Some(number), None, Some(name)) if interface.is_presumed => {
            return Err(refusal(format!("axis 0 is {name} in one input and {number} in another"), NAME_THE_AXES));
        }
        (Some(number), ..) => number,
        (_, Some([(name, bounds)]), _) => likeliest(findings, name, *bounds),
        (_, Some(_), _) => 1,
        (_, None, Some(name)) if names.len() == 1 && failure_at(findings, name, 3)?.is_some() => 1,
        (_, None, Some(name)) => {
            let Some(mixing) = mixing(findings, &names)? else { return Ok(Vec::new()) };
            // The result will differ from the original where that runs, which only the user may ask for.
            if interface.is_presumed {
                let advice = format!(
                    "name the axes with --input, or if {name} alone counts the samples, say `--samples {name}`"
                );
                return Err(Error::not_relaxed(vec![diagnostic(mixing.message).at(mixing.node).note(advice)]));
            }
            warnings.push(mixing.note(format!("each sample now gets what the original gives it where {name} == 1")));
            1
        }
    };
    Ok(names.into_iter().map(|name| (name, value)).collect())
}

/// Why the sizes of these names, once they are equal, are not proved to count samples that stay apart.
fn mixing(findings: &Findings, names: &[String]) -> Result<Option<Diagnostic>, Error> {
    let warning = |message| Diagnostic::new(Severity::Warning, Code::MixedSamples, message);
    let (facts, first) = (findings.facts(), Formula::name(&names[0])?);
    let dims = facts.settings().dims.iter().cloned().chain(names[1..].iter().map(|name| (name.clone(), first.clone())));
    let settings = Settings { dims: dims.collect(), ..facts.settings().clone() };
    let tied = (names.len() > 1).then(|| Findings::new(facts.given_model(), &settings)).transpose()?;
    let check = check_samples(tied.as_ref().unwrap_or(findings), &names[0])?;
    let message = format!("{} is free already, and its samples are not proved apart: {}", names[0], check.cause());
    Ok((check.verdict != SampleVerdict::Apart).then(|| warning(message).at(check.node)))
}

fn frozen_pins(findings: &Findings) -> Result<Vec<(String, i64)>, Error> {
    let groups = findings.frozen_groups();
    let single = groups.iter().filter_map(|(sizes, _)| match &sizes[..] {
        [(name, bounds)] => Some((name.clone(), likeliest(findings, name, *bounds))),
        _ => None,
    });
    match (single.collect::<Vec<_>>(), groups.first()) {
        (pins, Some((sizes, warning))) if pins.is_empty() => {
            let flags = sizes.iter().map(|size| format!("--traced {}=N", size.0)).collect::<Vec<_>>().join(" ");
            let unclear = diagnostic(warning.message.clone()).at(warning.node.clone());
            Err(Error::not_relaxed(vec![unclear.note(format!("say at which sizes it was exported: {flags}"))]))
        }
        (pins, _) => Ok(pins),
    }
}

/// One of the few values at which the model runs. A stride lets several lead to the same constants, and then the
/// roundest serves. A broadcast lets 1 run beside the true one.
fn likeliest(findings: &Findings, name: &str, bounds: Interval) -> i64 {
    let conditions = || findings.contract().requirements.iter().filter_map(|clause| clause.condition.as_ref());
    let runs = |&size: &i64| conditions().all(|it| it.evaluate(|other| (other == name).then_some(size)) != Some(false));
    let tried = (bounds.least.max(bounds.greatest.saturating_sub(MAX_TRIED)).max(1)..=bounds.greatest).filter(runs);
    tried.max_by_key(|&size| (size.trailing_zeros(), size)).unwrap_or(bounds.greatest)
}
