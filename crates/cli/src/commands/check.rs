//! `shapecheck check`: the input sizes that a model accepts.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value as Json, json};
use shapecheck::{Analysis, Clause, Nearest, Options, Rejection, Role, printable};

use super::{clause_row, name_rows};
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

/// One model, checked.
struct Checked {
    analysis: Analysis,
    rejection: Option<Rejection>,
    /// The values that `--require-exact` objects to.
    inexact: Vec<String>,
}

impl Checked {
    fn new(path: &Path, options: &Options, flags: &Flags) -> Result<Self, Failure> {
        let analysis = open(path)?.analyze(options)?;
        let inexact = analysis
            .values()
            .filter(|value| flags.require_exact && !value.precision().is_exact() && value.role() != Role::Constant);
        Ok(Self { rejection: analysis.rejection(), inexact: inexact.map(|value| value.path()).collect(), analysis })
    }

    fn status(&self) -> Status {
        if self.inexact.is_empty() { Status::of(&self.analysis) } else { Status::InError }
    }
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
        match Checked::new(path, &options, flags) {
            Ok(checked) => {
                if flags.json {
                    documents.push(to_json(path, &checked))
                } else {
                    print(flags, &checked, console)
                }
                // The broken requirement says more than the error that it leads to.
                let is_news = |found: &&shapecheck::Diagnostic| {
                    checked.rejection.is_none() || !found.is_error() || !found.code.strikes_at_run_time()
                };
                console
                    .diagnostics(&checked.analysis.diagnostics().iter().filter(is_news).cloned().collect::<Vec<_>>());
                worst = worst.max(checked.status());
            }
            Err(failure) if is_alone => return Err(failure),
            Err(failure) => {
                documents.push(json!({"model": path.to_string_lossy(), "error": failure.to_string()}));
                worst = console.fail(failure);
            }
        }
    }
    if flags.json {
        json::print(console, &json::document(if is_alone { documents } else { vec![json!({"models": documents})] }));
    }
    Ok(worst)
}

fn print(flags: &Flags, checked: &Checked, console: &mut Console) {
    if let Some(rejection) = &checked.rejection {
        return print_rejection(rejection, console);
    }
    if !checked.analysis.is_consistent() {
        return console.line(format_args!("{BAD}the model is in error{BAD:#}"));
    }
    let (contract, mut table) = (checked.analysis.contract(), Table::default());
    name_rows(&mut table, &checked.analysis);
    contract.requirements.iter().for_each(|clause| clause_row(&mut table, "requires", clause));
    contract.assumptions.iter().for_each(|clause| clause_row(&mut table, "assumes", clause));
    table.print(console);
    contract.guarded.chunk_by(|a, b| guard(a) == guard(b)).for_each(|clauses| print_guarded(clauses, console));
    let is_open = !contract.requirements.is_empty() || !contract.guarded.is_empty();
    let unchecked = checked.analysis.unchecked_nodes();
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
    if let Some(first) = checked.inexact.first() {
        let all = count(checked.inexact.len(), "value");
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
    clauses.iter().for_each(|clause| clause_row(&mut table, "  requires", clause));
    table.print(console);
}

pub fn print_rejection(rejection: &Rejection, console: &mut Console) {
    console.line(format_args!("{BAD}the model does not run at these sizes{BAD:#}"));
    let mut table = Table::default();
    let (always, guarded): (Vec<Clause>, Vec<Clause>) =
        rejection.broken.iter().cloned().partition(|it| it.guard.is_none());
    always.iter().for_each(|clause| clause_row(&mut table, "requires", clause));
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

fn to_json(path: &Path, Checked { analysis, rejection, inexact }: &Checked) -> Json {
    let contract = analysis.contract();
    let keys = json!({
        "requirements": json::clauses(&contract.requirements),
        "assumptions": json::clauses(&contract.assumptions),
        "guarded": json::clauses(&contract.guarded),
    });
    let findings = json!({
        "inexact": inexact,
    "unchecked": analysis.unchecked_nodes().iter().map(|node| json::located(Some(node))).collect::<Vec<_>>(),
        "diagnostics": json::diagnostics(analysis.diagnostics()),
    });
    [keys, json::rejection(rejection.as_ref()), findings].into_iter().fold(json::overview(path, analysis), json::merged)
}
