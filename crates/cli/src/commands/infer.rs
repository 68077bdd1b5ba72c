//! `shapecheck infer`: the type of every value.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use shapecheck::{Analysis, Clause, Diagnostic, Precision, Role, Value, printable};
use wildmatch::WildMatch;

use super::{bounded, clause_row, name_rows, site};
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
    if flags.json {
        print_json(flags, &analysis, &assumptions(), &diagnostics, console);
    } else if !flags.quiet {
        if flags.output.is_none() {
            print_values(flags, &analysis, console);
        }
        print_summary(&analysis, &assumptions(), console);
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
fn selected<'a>(flags: &Flags, analysis: &'a Analysis) -> Vec<(Value<'a>, bool)> {
    let outputs = analysis.outputs();
    #[expect(clippy::mutable_key_type, reason = "a value is hashed by its identity alone")]
    let is_output: HashSet<_> = outputs.iter().copied().collect();
    let others = if flags.io {
        analysis.inputs()
    } else {
        analysis.values().filter(|value| value.role() == Role::Input || !is_output.contains(value)).collect()
    };
    let pattern =
        |text: &String| WildMatch::new(&if text.contains(['*', '?']) { text.clone() } else { format!("*{text}*") });
    let patterns: Vec<_> = flags.only.iter().map(pattern).collect();
    let matches = |value: &Value| {
        patterns.is_empty()
            || patterns.iter().any(|pattern| pattern.matches(value.name()) || pattern.matches(&value.path()))
    };
    let all = others.into_iter().map(|value| (value, false)).chain(outputs.into_iter().map(|value| (value, true)));
    all.filter(|(value, _)| matches(value)).collect()
}

fn print_values(flags: &Flags, analysis: &Analysis, console: &mut Console) {
    let mut table = Table::default();
    // Weights and constants would bury the rest, so they are shown only when asked for.
    let is_shown =
        |(value, is_output): &(Value, bool)| *is_output || !flags.only.is_empty() || value.role() != Role::Constant;
    let shown: Vec<_> = selected(flags, analysis).into_iter().filter(is_shown).collect();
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

/// The number of values that nodes compute, and of those that are exact.
pub fn tally(analysis: &Analysis) -> (usize, usize) {
    let computed = analysis.values().filter(|value| value.role() == Role::Computed).map(|value| value.precision());
    let reachable = computed.filter(|&precision| precision != Precision::Unreachable);
    reachable.fold((0, 0), |(all, exact), precision| (all + 1, exact + usize::from(precision.is_exact())))
}

fn print_summary(analysis: &Analysis, assumptions: &[Clause], console: &mut Console) {
    let ((all, exact), unknowns) = (tally(analysis), analysis.unknowns());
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

    assumptions.iter().take(MAX_LISTED).for_each(|clause| clause_row(&mut table, "assumes", clause));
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

fn print_json(
    flags: &Flags,
    analysis: &Analysis,
    assumptions: &[Clause],
    diagnostics: &[Diagnostic],
    console: &mut Console,
) {
    let value = |(value, is_output): (Value, bool)| {
        let keys =
            json!({"name": value.name(), "scope": value.scope(), "role": value.role().name(), "output": is_output});
        json::merged(json::merged(keys, json::typed(value.ty())), json!({"precision": value.precision().name()}))
    };
    let (all, exact) = tally(analysis);
    let keys = json!({
        "values": selected(flags, analysis).into_iter().map(value).collect::<Vec<_>>(),
        "summary": {"computed": all, "exact": exact},
        "unknowns": analysis.unknowns().iter().map(json::unknown).collect::<Vec<_>>(),
        "assumptions": json::clauses(assumptions),
        "diagnostics": json::diagnostics(diagnostics),
    });
    json::print(console, &json::document([json::overview(&flags.model, analysis), keys]));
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
