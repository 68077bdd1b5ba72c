//! `shapecheck fold`: the model with constants for what is known ahead of time.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::Args;
use shapecheck::{Analysis, Census, Diagnostic, Error, FoldOptions, Folded, printable};

use super::check::print_rejection;
use crate::clauses::clause_rows;
use crate::console::{Console, FAINT, Failure, HEADING, Status};
use crate::flags::{AnalysisFlags, open, target};
use crate::json;
use crate::progress::Bar;
use crate::table::{Table, cell};

const EXAMPLES: &str = "\
Examples:
  shapecheck fold model.onnx -o folded.onnx
  shapecheck fold model.onnx -o static.onnx --dim batch=1 --dim seq=128
  shapecheck fold model.onnx -o folded.onnx --assume 'batch >= 1' --size-limit 16MiB";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// A .onnx or .onnxtxt file, or - for a .onnx model on standard input
    model: PathBuf,
    /// Where to write the folded model, which may be the model itself, or - for standard output
    #[arg(short, long, value_name = "FILE", value_parser = target())]
    output: PathBuf,
    /// Leave a node whose result is over this size and much larger than its inputs
    #[arg(long, value_name = "BYTES", default_value = "1MiB")]
    size_limit: ByteSize,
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
    console.make_way_for(&flags.output);
    let bar = Bar::new();
    let outcome = fold(flags, &analysis, bar.clone());
    bar.clear();
    let (folded, data_file) = match outcome {
        Err(Error::Inconsistent { diagnostics, .. }) => return Ok(refuse(flags, &analysis, &diagnostics, console)),
        other => other?,
    };
    if flags.json {
        json::print(console, analysis.documents(&flags.model).fold(&folded, &flags.output, data_file.as_deref()));
    } else if !flags.quiet {
        print_summary(&folded, data_file.as_deref(), console);
    }
    console.diagnostics(folded.diagnostics());
    Ok(Status::Consistent)
}

fn fold(flags: &Flags, analysis: &Analysis, bar: Bar) -> Result<(Folded, Option<PathBuf>), Error> {
    let mut options = FoldOptions::new().size_limit(flags.size_limit.as_u64());
    if !flags.quiet {
        options = options.progress(move |progress| bar.show(progress));
    }
    // The result needs room there anyway, and the system's folder may be in memory.
    if let Some(folder) = flags.output.parent().filter(|_| flags.output.is_file() || !flags.output.exists()) {
        options = options.scratch(Path::new(".").join(folder));
    }
    let folded = analysis.fold(&options)?;
    let data_file = folded.save(&flags.output)?;
    Ok((folded, data_file))
}

fn refuse(flags: &Flags, analysis: &Analysis, diagnostics: &[Diagnostic], console: &mut Console) -> Status {
    let documents = analysis.documents(&flags.model);
    if flags.json {
        json::print(console, documents.fold_refusal(diagnostics));
    }
    match documents.source().rejection() {
        // Nothing was made, so the reason goes where errors do.
        Some(rejection) => console.aside(|console| print_rejection(rejection, console)),
        None => console.diagnostics(diagnostics),
    }
    console.tell(format_args!("{} was not written", printable(&flags.output.to_string_lossy())));
    Status::InError
}

fn print_summary(folded: &Folded, data_file: Option<&Path>, console: &mut Console) {
    let (before, after) = (folded.before(), folded.after());
    let width = before.bytes.max(after.bytes).to_string().len().max("before".len());
    let mut table = Table::default();
    let mut row = |style, name: &str, old: &dyn std::fmt::Display, new: &dyn std::fmt::Display| {
        table.row([cell(style, name), cell(style, format!("{old:>width$}")), cell(style, format!("{new:>width$}"))]);
    };
    row(HEADING, "operator", &"before", &"after");
    let names: BTreeSet<&String> = before.operators.keys().chain(after.operators.keys()).collect();
    let count = |census: &Census, name: &String| census.operators.get(name).copied().unwrap_or(0);
    let mut counts: Vec<_> = names.into_iter().map(|name| (name, count(before, name), count(after, name))).collect();
    counts.sort_by_key(|&(_, old, new)| Reverse(old.abs_diff(new)));
    for (name, old, new) in counts {
        row(if old == new { FAINT } else { anstyle::Style::new() }, name, &old, &new);
    }
    row(HEADING, "all nodes", &before.nodes, &after.nodes);
    row(HEADING, "bytes", &before.bytes, &after.bytes);
    table.print(console);
    let mut table = Table::default();
    clause_rows(&mut table, "assumes", folded.assumptions());
    table.print(console);
    if let Some(file) = data_file {
        console.line(format_args!("its external data is in {}", printable(&file.to_string_lossy())));
    }
}
