//! All that the page shows, as JSON. `page/types.d.ts` describes it.

use std::path::Path;

use indexmap::IndexSet;
use serde_json::{Value as Json, json};
use shapecheck::{Analysis, Cost, Diagnostic, Unknown};

use super::graph::{self, Texts};
use crate::commands::cost::document;
use crate::flags::AnalysisFlags;
use crate::json::{self, merged};

pub fn gather(path: &Path, flags: &AnalysisFlags, analysis: &Analysis) -> Json {
    let (contract, cost, mut texts) = (analysis.contract(), analysis.cost().ok(), Texts::default());
    let keys = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "choices": flags.choices(),
        "requirements": json::clauses(&contract.requirements),
        "assumptions": json::clauses(&contract.assumptions),
        "guarded": json::clauses(&contract.guarded),
        "diagnostics": analysis.diagnostics().iter().map(diagnostic).collect::<Vec<_>>(),
        "unknowns": unknowns(analysis, cost),
        "cost": cost.map(|cost| merged(document::formulas(cost), memory(cost, &mut texts))),
    });
    let graph = graph::gather(analysis, texts);
    // A report is passed around, and its reader has no use for the author's folders.
    let name = path.file_name().map_or(path, Path::new);
    [json::rejection(analysis.rejection().as_ref()), keys, graph]
        .into_iter()
        .fold(json::overview(name, analysis), merged)
}

fn diagnostic(diagnostic: &Diagnostic) -> Json {
    let Diagnostic { severity, code, message, .. } = diagnostic;
    let text = diagnostic.to_string();
    let details: Vec<&str> = text.lines().skip(1).collect();
    json!({"severity": severity.to_string(), "code": code.name(), "message": message, "details": details})
}

/// Those of the cost, and then the others in the types.
fn unknowns(analysis: &Analysis, cost: Option<&Cost>) -> Vec<Json> {
    let (in_types, mut names) = (analysis.unknowns(), IndexSet::new());
    let all = cost.iter().flat_map(|cost| &cost.unknowns).chain(&in_types);
    let described = |unknown: &Unknown| merged(json::unknown(unknown), json!({"reason": unknown.cause.to_string()}));
    all.filter(|unknown| names.insert(&unknown.name)).map(described).collect()
}

fn memory(cost: &Cost, texts: &mut Texts) -> Json {
    let mut amounts = IndexSet::from([cost.input_bytes()]);
    let steps: Vec<[usize; 3]> = cost
        .memory()
        .map(|step| [texts.place(step.node), amounts.insert_full(step.needs).0, amounts.insert_full(step.change).0])
        .collect();
    json!({"amounts": amounts.iter().map(ToString::to_string).collect::<Vec<_>>(), "steps": steps})
}
