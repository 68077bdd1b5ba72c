//! Cutting a part out of a model.
//!
//! The outputs are cut first. What lies behind them then has no say in the types of the new inputs, and may even be in
//! error.

use shapecheck_analysis::Findings;
use shapecheck_onnx::edit::{Draft, EditError};
use shapecheck_onnx::proto::TypeProto;
use shapecheck_onnx::{Annotations, ValueId};
use shapecheck_types::internal::*;
use shapecheck_types::{Code, Diagnostic, Error, Severity, Type};

use super::SimplifyOptions;
use crate::rounds::{Work, analyze_edited, carried, refuse_errors};

/// The analysis of the part, if the options ask for one.
pub(super) fn cut(whole: &Findings, options: &SimplifyOptions, work: &mut Work) -> Result<Option<Findings>, Error> {
    // A name that the model lacks is told from one that the new outputs leave behind.
    let inputs = find(whole, &options.inputs)?;
    let front = if options.outputs.is_empty() { None } else { with_outputs(whole, options)? };
    if inputs.is_empty() {
        return Ok(front);
    }
    let findings = front.as_ref().unwrap_or(whole);
    refuse_errors(findings, findings.diagnostics())?;
    work.reliance.note_types(findings);
    with_inputs(findings, options)
}

fn with_outputs(findings: &Findings, options: &SimplifyOptions) -> Result<Option<Findings>, Error> {
    let (facts, mut draft) = (findings.facts(), Draft::from_model(findings.facts().model()));
    // Their sizes are written with all the other types, once it is known what the part alone requires.
    let entry = |value: ValueId| {
        let declared = wire::declared(facts.model().declared_type(value));
        let bare = || facts.ty(value).skeleton(&Spelled::Anonymous);
        (value.into(), wire::to_proto(&declared.unwrap_or_else(bare)))
    };
    let outputs: Vec<_> = find(findings, &options.outputs)?.into_iter().map(entry).collect();
    draft.set_outputs(draft.main_graph(), &outputs).map_err(refused)?;
    draft.remove_unused();
    analyze_edited(facts, draft, facts.settings().clone())
}

fn with_inputs(findings: &Findings, options: &SimplifyOptions) -> Result<Option<Findings>, Error> {
    let (facts, model, types) = (findings.facts(), findings.facts().model(), findings.annotations());
    let mut draft = Draft::from_model(model);
    let mut named = Vec::new();
    for name in &options.inputs {
        let unread = || Error::Invalid(format!("no output depends on `{name}`, so it cannot be an input"));
        let value = model.values_of(model.main_graph()).find(|&it| model.value_name(it) == name).ok_or_else(unread)?;
        let ty = input_type(findings, &types, value)
            .ok_or_else(|| Error::Invalid(format!("`{name}` cannot be an input, since its element type is unknown")))?;
        draft.make_input(value.into(), Some(&ty)).map_err(refused)?;
        named.push(value);
    }
    // The old inputs go behind the new ones, from which sizes are then read first.
    for &(input, _) in facts.inputs().types.iter().filter(|(input, _)| !named.contains(input)) {
        draft.make_input(input.into(), None).map_err(refused)?;
    }
    draft.remove_unused();
    drop_unread_inputs(&mut draft, options);
    analyze_edited(facts, draft, carried(facts))
}

/// The inferred type, unless a runtime must not learn it.
fn input_type(findings: &Findings, types: &impl Annotations, value: ValueId) -> Option<TypeProto> {
    let (facts, ty) = (findings.facts(), findings.facts().ty(value));
    wire::to_proto(&match types.keeps(value) && facts.producer(value).is_some() {
        true => wire::declared(facts.model().declared_type(value)).unwrap_or_else(|| Type::tensor(ty.elem(), None)),
        false => wire::declared(types.value_type(value)).unwrap_or_else(|| ty.map_sizes(|size| size.into())),
    })
}

/// In a part of a model, removes the inputs that nothing reads and that the user has not named. Says whether it has.
pub(super) fn drop_unread_inputs(draft: &mut Draft, options: &SimplifyOptions) -> bool {
    if options.inputs.is_empty() && options.outputs.is_empty() {
        return false;
    }
    let is_named = |input| draft.value_name(input).is_ok_and(|name| options.inputs.iter().any(|it| it == name));
    let mut unread = draft.inputs(draft.main_graph()).unwrap_or_default();
    unread.retain(|&input| matches!(draft.use_count(input), Ok(0)) && !draft.is_pinned(input) && !is_named(input));
    unread.into_iter().filter(|&input| draft.remove_input(input).is_ok()).count() > 0
}

/// Says which old inputs a part needs beside those that the user has named.
pub(super) fn unnamed_inputs(result: &Findings, options: &SimplifyOptions) -> Option<Diagnostic> {
    let facts = result.facts();
    let inputs = facts.inputs().types.iter().map(|&(input, _)| facts.model().value_name(input).to_string());
    let others: Vec<_> = inputs.filter(|name| !options.inputs.contains(name)).collect();
    (!options.inputs.is_empty() && !others.is_empty()).then(|| {
        let message = format!("the part also reads {}, so the result has more inputs", listed(others.into_iter()));
        Diagnostic::new(Severity::Warning, Code::KeptInput, message).note("some path to an output goes around the cut")
    })
}

fn find(findings: &Findings, names: &[String]) -> Result<Vec<ValueId>, Error> {
    let model = findings.facts().model();
    let values = || model.values_of(model.main_graph());
    let find = |name: &String| {
        let missing = || Error::no_such_name("value of the main graph", name, values().map(|it| model.value_name(it)));
        values().find(|&it| model.value_name(it) == name).ok_or_else(missing)
    };
    names.iter().map(find).collect()
}

fn refused(error: EditError) -> Error {
    Error::Invalid(format!("the part cannot be cut out: {error}"))
}
