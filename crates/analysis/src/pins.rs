//! Pins that may be slips of the user's.

use rustc_hash::FxHashMap;
use shapecheck_engine::facts::Facts;
use shapecheck_types::internal::*;
use shapecheck_types::{Code, Diagnostic, Severity};

/// A warning for each pin or value that a later one overrides, and a note for each new name.
pub(crate) fn remarks(facts: &Facts) -> Vec<Diagnostic> {
    let (inputs, pins) = (facts.inputs(), &facts.settings().dims);
    let (mut remarks, mut latest) = (Vec::new(), FxHashMap::default());
    for (name, size) in pins {
        if let Some(earlier) = latest.insert(inputs.in_formulas(name), size).filter(|&earlier| earlier != size) {
            let message = format!("{name} is pinned to {earlier} and to {size}; the later pin counts");
            remarks.push(Diagnostic::new(Severity::Warning, Code::ConflictingPins, message));
        }
    }
    let mut latest = FxHashMap::default();
    for (name, value) in facts.settings().values.iter().map(|(name, value)| (name, value.spelled())) {
        if let Some(earlier) = latest.insert(name, value.clone()).filter(|earlier| *earlier != value) {
            let message = format!("{name} is given the values {earlier} and {value}; the later one counts");
            remarks.push(Diagnostic::new(Severity::Warning, Code::ConflictingPins, message));
        }
    }
    for new in &inputs.new_names {
        let renamed = pins.iter().filter(|(_, size)| size.to_string() == *new).map(|(name, _)| name.clone());
        let message = format!("the model has no size named {new}, so that is the new name of {}", listed(renamed));
        remarks.push(Diagnostic::new(Severity::Note, Code::RenamedSize, message));
    }
    remarks
}
