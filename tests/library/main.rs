//! The library, as a compiler would use it.

mod cost;
mod deploy;
mod documents;
mod editor;
mod fold;
mod interrupts;
mod questions;
mod rule_files;
mod rules;
mod simplify;
mod single_node;
mod subgraph_rules;
mod trees;

use shapecheck::rule::Rules;
use shapecheck::{Analysis, Code, Model, Options};

fn model(graph: &str) -> Model {
    let text = format!("<ir_version: 10, opset_import: [\"\": 21, \"my\": 3]>\n{graph}");
    Model::from_text(&text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn analyze(graph: &str, rules: Rules) -> Analysis {
    model(graph).analyze(&Options::new().rules(rules)).unwrap()
}

fn ty(analysis: &Analysis, value: &str) -> String {
    analysis.value(value).unwrap().ty().to_string()
}

fn codes(analysis: &Analysis) -> Vec<Code> {
    analysis.diagnostics().iter().map(|diagnostic| diagnostic.code).collect()
}

fn conditions(clauses: &[shapecheck::Clause]) -> Vec<String> {
    clauses.iter().filter_map(|clause| Some(clause.condition.as_ref()?.to_string())).collect()
}
