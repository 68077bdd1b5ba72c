//! `shapecheck check`: the input sizes that a model accepts.

use std::path::{Path, PathBuf};

use clap::Args;
use shapecheck::document::{Check, Outcome};
use shapecheck::{Analysis, Clause, Diagnostic, Nearest, Options, Rejection, Role, Value, printable};

use super::name_rows;
use crate::clauses::clause_rows;
use crate::console::{BAD, Console, DOUBTFUL, Failure, GOOD, HEADING, Status, count};
use crate::flags::{AnalysisFlags, open};
use crate::json;
use crate::table::Table;

const EXAMPLES: &str = "\
Examples:
  shapecheck check model.onnx
  shapecheck check model.onnx --dim sequence_length=600
  shapecheck check models/*.onnx --require-exact";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// One or more .onnx or .onnxtxt files, or - for a .onnx model on standard input
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// Exit with 1 if any value's shape is not a formula of the input sizes
    #[arg(long)]
    require_exact: bool,
    /// Print JSON: an object for one model, and a list of them under `models` for several
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    analysis: AnalysisFlags,
}

pub fn run(flags: &Flags, console: &mut Console) -> Result<Status, Failure> {
    let options = flags.analysis.options()?.require_loadable(true);
    let (mut worst, mut documents) = (Status::Consistent, Vec::new());
    let is_alone = flags.models.len() == 1;
    for (position, path) in flags.models.iter().enumerate() {
        if !is_alone && !flags.json {
            let gap = if position == 0 { "" } else { "\n" };
            console.line(format_args!("{gap}{HEADING}{}{HEADING:#}", printable(&path.to_string_lossy())));
        }
        match check(path, &options, flags, console) {
            Ok((status, document)) => {
                documents.extend(document.map(Outcome::Done));
                worst = worst.max(status);
            }
            Err(failure) if is_alone => return Err(failure),
            Err(failure) => {
                documents.push(json::failed(path, &failure));
                worst = console.fail(failure);
            }
        }
    }
    if flags.json {
        json::print_each(console, documents);
    }
    Ok(worst)
}

/// Prints what there is to say of one model, unless that is JSON, which it returns.
fn check(
    path: &Path,
    options: &Options,
    flags: &Flags,
    console: &mut Console,
) -> Result<(Status, Option<Check>), Failure> {
    let analysis = open(path)?.analyze(options)?;
    let objects_to =
        |value: &Value| flags.require_exact && !value.precision().is_exact() && value.role() != Role::Constant;
    let inexact: Vec<String> = analysis.values().filter(objects_to).map(|value| value.path()).collect();
    let status = if inexact.is_empty() { Status::of(&analysis) } else { Status::InError };
    let documents = analysis.documents(path);
    let (rejection, mut document) = (documents.source().rejection(), flags.json.then(|| documents.check()));
    match (&mut document, rejection) {
        (Some(document), _) => document.inexact = inexact,
        (None, Some(rejection)) => print_rejection(rejection, console),
        (None, None) => print(flags, &analysis, &inexact, console),
    }
    // The broken requirement says more than the error that it leads to.
    let is_news = |found: &&Diagnostic| rejection.is_none() || !found.is_error() || !found.code.strikes_at_run_time();
    console.diagnostics(&analysis.diagnostics().iter().filter(is_news).cloned().collect::<Vec<_>>());
    Ok((status, document))
}

fn print(flags: &Flags, analysis: &Analysis, inexact: &[String], console: &mut Console) {
    if !analysis.is_consistent() {
        return console.line(format_args!("{BAD}the model is in error{BAD:#}"));
    }
    let (contract, mut table) = (analysis.contract(), Table::default());
    name_rows(&mut table, analysis);
    clause_rows(&mut table, "requires", &contract.requirements);
    clause_rows(&mut table, "assumes", &contract.assumptions);
    table.print(console);
    contract.guarded.chunk_by(|a, b| guard(a) == guard(b)).for_each(|clauses| print_guarded(clauses, console));
    let is_open = !contract.requirements.is_empty() || !contract.guarded.is_empty();
    let unchecked = analysis.unchecked_nodes();
    let known = if unchecked.is_empty() { "" } else { "known " };
    match (flags.analysis.chooses_sizes(), is_open) {
        (true, false) => console.line(format_args!("{GOOD}these sizes meet every {known}requirement{GOOD:#}")),
        (true, true) => {
            console.line(format_args!("{GOOD}these sizes break no {known}requirement{GOOD:#}; those above remain"))
        }
        (false, false) => console.line(format_args!("{GOOD}no {known}requirement on the input sizes{GOOD:#}")),
        (false, true) => {}
    }
    if let Some(first) = unchecked.first() {
        let nodes = count(unchecked.len(), "node");
        console.line(format_args!("{DOUBTFUL}{nodes} could not be checked{DOUBTFUL:#}, first {first}"));
    }
    if let Some(first) = inexact.first() {
        let all = count(inexact.len(), "value");
        console.complain(
            BAD,
            "error",
            format_args!("{all} without an exact shape, first {}; `shapecheck explain` says why", printable(first)),
        );
    }
}

fn guard(clause: &Clause) -> String {
    let place = || format!("{} runs", clause.node.as_ref().map_or_else(String::new, |node| node.scope.join(" > ")));
    clause.guard.as_ref().map_or_else(place, ToString::to_string)
}

fn print_guarded(clauses: &[Clause], console: &mut Console) {
    console.line(format_args!("{HEADING}where {}:{HEADING:#}", printable(&guard(&clauses[0]))));
    let mut table = Table::default();
    clause_rows(&mut table, "  requires", clauses);
    table.print(console);
}

pub fn print_rejection(rejection: &Rejection, console: &mut Console) {
    console.line(format_args!("{BAD}the model does not run at these sizes{BAD:#}"));
    let mut table = Table::default();
    let (always, guarded): (Vec<Clause>, Vec<Clause>) =
        rejection.broken.iter().cloned().partition(|it| it.guard.is_none());
    clause_rows(&mut table, "requires", &always);
    table.print(console);
    guarded.chunk_by(|a, b| a.guard == b.guard).for_each(|clauses| print_guarded(clauses, console));
    for Nearest { name, refused, below, above, .. } in &rejection.nearest {
        match (below, above) {
            (Some(below), Some(above)) => {
                console.line(format_args!("{name} is {refused}; the nearest that work are {below} and {above}"))
            }
            (Some(only), None) | (None, Some(only)) => {
                console.line(format_args!("{name} is {refused}; the nearest that works is {only}"))
            }
            (None, None) => {
                console.line(format_args!("{name} is {refused}; no value near it works with the other sizes"))
            }
        }
    }
    if !rejection.together.is_empty() {
        let pins: Vec<String> = rejection.together.iter().map(|(name, size)| format!("{name} = {size}")).collect();
        console.line(format_args!("these work together: {}", pins.join(", ")));
    }
    if !rejection.offers_are_checked {
        console.line(format_args!("{DOUBTFUL}some nodes could not be checked at the sizes offered{DOUBTFUL:#}"));
    }
}
