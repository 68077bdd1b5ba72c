//! Carrying the user's options from one round to the next, while the model changes under them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use shapecheck_dim::identifier;
use shapecheck_engine::Settings;
use shapecheck_engine::facts::{ClaimKind, Facts, Unknown};
use shapecheck_onnx::{Model, Source};
use shapecheck_types::{Condition, Error, Formula};

/// The input sizes that can only be 0. The edits may remove the node that shows it, so the later rounds get them as pins.
///
/// Without that they would take those tensors to have elements, and conclude `w == 1` from `h*w == h`.
pub(super) fn empty_sizes(facts: &Facts) -> Vec<String> {
    let questions = facts.ask();
    let is_zero =
        |name: &&String| facts.inputs().size(name).is_some_and(|it| questions.resolve(it).constant() == Some(0));
    facts.free_sizes().iter().filter(is_zero).cloned().collect()
}

/// The settings for an `edited` model, from which inputs may be gone: cut off, or made constants. Such an input takes
/// along the sizes that only it had, and the pins that its length implied must be spelled out.
pub(super) fn for_remaining_inputs(
    facts: &Facts,
    edited: &Arc<Model>,
    mut settings: Settings,
) -> Result<Settings, Error> {
    let inputs = edited.graph(edited.main_graph()).inputs.iter();
    let listed: FxHashMap<&str, Source> = inputs.map(|&it| (edited.value_name(it), edited.value_source(it))).collect();
    let is_input =
        |name: &str| listed.get(name).is_some_and(|&it| edited.has_overridable_initializers() || it == Source::Input);
    let mut gone: Vec<String> = settings.values.extract_if(.., |(name, _)| !is_input(name)).map(|it| it.0).collect();
    let earlier = facts.inputs().types.iter().map(|&(input, _)| facts.model().value_name(input));
    gone.extend(earlier.filter(|name| !listed.contains_key(name)).map(String::from));
    if gone.is_empty() {
        return Ok(settings);
    }
    settings.inputs.retain(|(name, _)| !gone.contains(name));
    let pins = std::mem::take(&mut settings.dims);
    let bare = Facts::attempt(edited, &Settings { assumptions: Vec::new(), ..settings.clone() }, false)?;
    let number = |name: &str| facts.inputs().size(name)?.constant().map(Formula::from);
    let numbers = bare.free_sizes().iter().filter_map(|name| Some((name.clone(), number(name)?)));
    let formulas = pins.iter().filter(|(name, _)| number(name).is_none() && !bare.inputs().meant_by(name).is_empty());
    let dims = formulas.map(|(name, size)| (name.clone(), size.substitute(number))).chain(numbers).collect();
    Ok(Settings { dims, assumptions: users_assumptions(facts), ..settings })
}

/// What the user assumes, with the pins applied.
pub(crate) fn users_assumptions(facts: &Facts) -> Vec<Condition> {
    let questions = facts.ask();
    let given = facts.claims().iter().filter(|claim| claim.kind == ClaimKind::Assumption && claim.node.is_none());
    let of_sizes = given.filter(|claim| questions.is_exact(claim.cond.indicator()));
    // An element whose own name was taken has a numbered one, which may mean another element in the next round.
    let is_lasting = |name: &str| match questions.symbol_named(name).and_then(|it| questions.unknown(it)) {
        Some(Unknown { element: Some((input, index)), input: Some(_), .. }) => {
            [identifier(&input), identifier(&format!("{input}_at_{index}"))].iter().any(|own| own == name)
        }
        _ => true,
    };
    let of_data = facts.inputs().assumed_of_data.iter().filter(|it| it.names().into_iter().all(is_lasting)).cloned();
    of_sizes.filter_map(|claim| questions.condition(claim.cond)).chain(of_data).collect()
}

/// The settings for a model whose inputs declare what the user chose, so that the pinned names are gone.
pub(super) fn after_annotation(facts: &Facts, settings: Settings) -> Settings {
    let model = facts.model();
    // Naming such an input is what keeps it from being taken for a constant.
    let defaulted = facts.inputs().types.iter().filter(|(input, _)| {
        matches!(model.value_source(*input), Source::DefaultedInput(_))
            && settings.inputs.iter().any(|(name, _)| name == model.value_name(*input))
    });
    Settings {
        dims: Vec::new(),
        inputs: defaulted.map(|(input, ty)| (model.value_name(*input).into(), ty.clone())).collect(),
        assumptions: users_assumptions(facts),
        ..settings
    }
}
