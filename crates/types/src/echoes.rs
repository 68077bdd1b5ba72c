//! One diagnostic for one cause.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::DiagnosticInternals;
use crate::{Diagnostic, Severity};

/// How many of the other nodes with the same fault are named.
const NAMED_ECHOES: usize = 3;

/// The diagnostics by severity, without repeats, and with those that go back to one value merged into the first. If the
/// model `must_load`, what stops that is an error.
pub fn without_echoes<'d>(all: impl Iterator<Item = &'d Diagnostic>, must_load: bool) -> Vec<Diagnostic> {
    let mut seen = FxHashSet::default();
    let mut first_by_cause = FxHashMap::default();
    let mut kept: Vec<(Diagnostic, Vec<&str>)> = Vec::new();
    for diagnostic in all {
        let place = diagnostic.node.as_ref().map(|node| (&node.name, &node.scope));
        if !seen.insert((&diagnostic.message, place)) {
            continue;
        }
        let mut causes: Vec<_> = diagnostic.roots().iter().map(|&root| (diagnostic.code, Some(root), None)).collect();
        if !diagnostic.is_error() {
            causes.push((diagnostic.code, None, Some(&diagnostic.message)));
        }
        let first = causes.iter().find_map(|cause| first_by_cause.get(cause).copied());
        first_by_cause.extend(causes.into_iter().map(|cause| (cause, first.unwrap_or(kept.len()))));
        match first {
            Some(first) => kept[first].1.extend(diagnostic.node.as_ref().map(|node| node.name.as_str())),
            None => kept.push((diagnostic.clone(), Vec::new())),
        }
    }
    let mut diagnostics: Vec<Diagnostic> =
        kept.into_iter().map(|(first, echoes)| with_echoes(first, &echoes)).collect();
    for diagnostic in diagnostics.iter_mut().filter(|it| it.stops_loading() && must_load) {
        diagnostic.severity = Severity::Error;
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    diagnostics
}

fn with_echoes(first: Diagnostic, echoes: &[&str]) -> Diagnostic {
    let named = echoes[..echoes.len().min(NAMED_ECHOES)].join(", ");
    match echoes.len() {
        0 => first,
        1..=NAMED_ECHOES => first.note(format!("the same cause shows at {named}")),
        count => first.note(format!("the same cause shows at {named} and {} more nodes", count - NAMED_ECHOES)),
    }
}
