//! `shapecheck infer`: the type of every value.

use std::path::{Path, PathBuf};

use clap::Args;
use shapecheck::document::{Documents, Summary};
use shapecheck::{Analysis, Clause, Precision, Role, Value, printable};
use wildmatch::WildMatch;

use super::{bounded, name_rows, site};
use crate::clauses::clause_rows;
use crate::console::{Console, DOUBTFUL, FAINT, Failure, GOOD, HEADING, Status, count};
use crate::flags::{AnalysisFlags, open, target};
use crate::json;
use crate::table::{Table, cell, plain};

/// The most unknowns, and the most assumptions, in the summary.
const MAX_LISTED: usize = 24;

const EXAMPLES: &str = "\
Examples:
  shapecheck infer model.onnx --io
  shapecheck infer model.onnx --only '*layer.0*' --dim batch=1
  shapecheck infer model.onnx --input 'x=float[n,3,h,w]' --assume 'h % 32 == 0' -o typed.onnx";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// A .onnx or .onnxtxt file, or - for a .onnx model on standard input
    model: PathBuf,
    /// Write the model with its value_info and output types, and print only the summary; - is standard output
    #[arg(short, long, value_name = "FILE", value_parser = target())]
    output: Option<PathBuf>,
    /// Show only the model's inputs and outputs
    #[arg(long)]
    io: bool,
    /// Show only the values whose name contains this, or matches it with * and ?
    #[arg(long, value_name = "PATTERN")]
    only: Vec<String>,
    /// Print nothing but diagnostics
    #[arg(short, long, conflicts_with = "json")]
    quiet: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    analysis: AnalysisFlags,
}

pub fn run(flags: &Flags, console: &mut Console) -> Result<Status, Failure> {
    let analysis = open(&flags.model)?.analyze(&flags.analysis.options()?)?;
    let target = flags.output.as_deref().filter(|_| analysis.is_consistent());
    if let Some(target) = target {
        console.make_way_for(target);
        analysis.save(target)?;
    }
    let withheld = target.and_then(|_| analysis.withheld());
    let diagnostics: Vec<_> = analysis.diagnostics().iter().cloned().chain(withheld).collect();
    let assumptions = || {
        let written = target.map(|_| analysis.written_assumptions()).unwrap_or_default();
        [&analysis.contract().assumptions[..], &written].concat()
    };
    let documents = analysis.documents(&flags.model);
    if flags.json {
        let mut document = documents.source().infer(&selected(flags, &analysis, &documents));
        document.assumptions = assumptions().iter().map(Into::into).collect();
        document.diagnostics = diagnostics.iter().map(Into::into).collect();
        json::print(console, document);
    } else if !flags.quiet {
        if flags.output.is_none() {
            print_values(flags, selected(flags, &analysis, &documents), console);
        }
        print_summary(&analysis, documents.source().summary(), &assumptions(), console);
    }
    console.diagnostics(&diagnostics);
    match (target, &flags.output) {
        (Some(target), _) => warn_of_left_data(&flags.model, target, &analysis, console),
        (None, Some(skipped)) => {
            console.tell(format_args!("{} was not written", printable(&skipped.to_string_lossy())))
        }
        (None, None) => {}
    }
    Ok(console.conclude(analysis))
}

/// The values that the flags ask for, each with whether it is an output of the model.
fn selected<'a>(flags: &Flags, analysis: &'a Analysis, documents: &Documents<'a>) -> Vec<(Value<'a>, bool)> {
    let mut values = if flags.io {
        let inputs = analysis.inputs().into_iter().map(|input| (input, false));
        inputs.chain(analysis.outputs().into_iter().map(|output| (output, true))).collect()
    } else {
        documents.source().listing()
    };
    let pattern =
        |text: &String| WildMatch::new(&if text.contains(['*', '?']) { text.clone() } else { format!("*{text}*") });
    let patterns: Vec<_> = flags.only.iter().map(pattern).collect();
    let matches = |value: &Value| {
        patterns.is_empty()
            || patterns.iter().any(|pattern| pattern.matches(value.name()) || pattern.matches(&value.path()))
    };
    values.retain(|(value, _)| matches(value));
    values
}

fn print_values(flags: &Flags, values: Vec<(Value, bool)>, console: &mut Console) {
    let mut table = Table::default();
    // Weights and constants would bury the rest, so they are shown only when asked for.
    let is_shown =
        |(value, is_output): &(Value, bool)| *is_output || !flags.only.is_empty() || value.role() != Role::Constant;
    let shown: Vec<_> = values.into_iter().filter(is_shown).collect();
    for (value, is_output) in &shown {
        let kind = match value.node() {
            _ if *is_output => cell(HEADING, "output"),
            Some(node) => cell(FAINT, node.operator.rsplit('.').next().unwrap_or_default()),
            None if value.role() == Role::Input => cell(HEADING, "input"),
            None => cell(FAINT, "initializer"),
        };
        let style = if value.precision().is_exact() { anstyle::Style::new() } else { DOUBTFUL };
        table.row([kind, plain(value.path()), cell(style, value.ty())]);
    }
    table.print(console);
    console.line(if shown.is_empty() { "no value matches\n" } else { "" });
}

fn print_summary(analysis: &Analysis, summary: Summary, assumptions: &[Clause], console: &mut Console) {
    let (Summary { computed: all, exact, .. }, unknowns) = (summary, analysis.unknowns());
    let style = if exact == all { GOOD } else { DOUBTFUL };
    let partial = analysis
        .values()
        .filter(|value| value.role() == Role::Computed && value.precision() == Precision::Partial)
        .count();
    let gaps =
        [(unknowns.len(), count(unknowns.len(), "unknown size")), (partial, format!("{partial} without a full type"))];
    let gaps: String = gaps.into_iter().filter(|gap| gap.0 > 0).map(|gap| format!(", {}", gap.1)).collect();
    console.line(format_args!("{style}{exact} of {} exact{style:#}{gaps}", count(all, "computed value")));
    let mut table = Table::default();
    name_rows(&mut table, analysis);
    for unknown in unknowns.iter().take(MAX_LISTED) {
        table.row([
            cell(DOUBTFUL, "unknown"),
            plain(bounded(unknown)),
            cell(FAINT, format!("{} ({})", site(&unknown.node, &unknown.input), unknown.cause)),
        ]);
    }

    clause_rows(&mut table, "assumes", &assumptions[..assumptions.len().min(MAX_LISTED)]);
    table.print(console);
    for (listed, noun) in [(unknowns.len(), "more unknown"), (assumptions.len(), "more assumption")] {
        if listed > MAX_LISTED {
            console.line(format_args!("and {}; --json lists them all", count(listed - MAX_LISTED, noun)));
        }
    }
    if partial > 0 {
        console.line(format_args!("{FAINT}`shapecheck explain` shows where knowledge was lost{FAINT:#}"));
    }
}

fn warn_of_left_data(source: &Path, target: &Path, analysis: &Analysis, console: &mut Console) {
    let folder = |path: &Path| Path::new(".").join(path.parent().unwrap_or(Path::new("")));
    if same_file::is_same_file(folder(source), folder(target)).unwrap_or(false) || !target.is_file() {
        return;
    }
    let files = analysis.model().external_files();
    if let Some(first) = files.first() {
        let more =
            if files.len() > 1 { format!(" and {}", count(files.len() - 1, "more file")) } else { String::new() };
        let message =
            format!("the model keeps weights in {first}{more}, which must be copied beside {}", target.display());
        console.complain(DOUBTFUL, "warning[external-data]", printable(&message));
    }
}
