//! What `fold`, `simplify` and `relax` share: their flags, saving the result, and the summary.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::Args;
use shapecheck::document::Documents;
use shapecheck::{Analysis, Census, Clause, Diagnostic, Error, FoldOptions, Folded, printable, refuse_text_target};
use shapecheck_onnx::is_stream;

use super::check::print_rejection;
use crate::clauses::clause_rows;
use crate::console::{Console, FAINT, Failure, HEADING, Status};
use crate::flags::{AnalysisFlags, open, target};
use crate::json;
use crate::progress::Bar;
use crate::table::{Table, cell};

#[derive(Args)]
pub struct WritingFlags {
    /// A .onnx, .onnxtxt, .textproto or .json file, or - for a .onnx model on standard input
    model: PathBuf,
    /// The .onnx, .textproto or .json file to write, which may be the model itself, or - for standard output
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
    pub analysis: AnalysisFlags,
}

/// The result of one of those commands.
pub trait Rewritten {
    fn folded(&self) -> &Folded;

    fn print_json(&self, documents: &Documents, output: &Path, data_file: Option<&Path>, console: &mut Console);

    /// Prints what the summary has beside the counts of nodes.
    fn print_details(&self, _console: &mut Console) {}

    fn print_summary(&self, console: &mut Console) {
        print_counts(self.folded(), console);
        self.print_details(console);
        print_assumptions(self.folded().assumptions(), console);
    }
}

pub fn run<R: Rewritten>(
    flags: &WritingFlags,
    console: &mut Console,
    rewrite: impl FnOnce(&Analysis, FoldOptions) -> Result<R, Error>,
) -> Result<Status, Failure> {
    refuse_text_target(&flags.output)?;
    let analysis = open(&flags.model)?.analyze(&flags.analysis.options()?)?;
    console.make_way_for(&flags.output);
    let bar = Bar::new();
    let outcome = rewrite(&analysis, options(flags, bar.clone()))
        .and_then(|result| Ok((result.folded().save(&flags.output)?, result)));
    bar.clear();
    let (data_file, result) = match outcome {
        Err(Error::Inconsistent { diagnostics, .. }) => return Ok(refuse(flags, &analysis, &diagnostics, console)),
        Err(Error::NotRelaxed { diagnostics, .. }) => {
            if flags.json {
                json::print(console, analysis.documents(&flags.model).relax_refusal(&diagnostics));
            }
            console.diagnostics(&diagnostics);
            return Ok(give_up(flags, console));
        }
        other => other?,
    };
    if flags.json {
        result.print_json(&analysis.documents(&flags.model), &flags.output, data_file.as_deref(), console);
    } else if !flags.quiet {
        result.print_summary(console);
        if let Some(file) = data_file {
            console.line(format_args!("its external data is in {}", printable(&file.to_string_lossy())));
        }
    }
    console.diagnostics(result.folded().diagnostics());
    Ok(Status::Consistent)
}

fn options(flags: &WritingFlags, bar: Bar) -> FoldOptions {
    let mut options = FoldOptions::new().size_limit(flags.size_limit.as_u64());
    if !flags.quiet {
        options = options.progress(move |progress| bar.show(progress));
    }
    // The result needs room there anyway, and the system's folder may be in memory.
    match flags.output.parent().filter(|_| !is_stream(&flags.output)) {
        Some(folder) => options.scratch(Path::new(".").join(folder)),
        None => options,
    }
}

fn refuse(flags: &WritingFlags, analysis: &Analysis, diagnostics: &[Diagnostic], console: &mut Console) -> Status {
    let documents = analysis.documents(&flags.model);
    if flags.json {
        json::print(console, documents.fold_refusal(diagnostics));
    }
    match documents.source().rejection() {
        // Nothing was made, so the reason goes where errors do.
        Some(rejection) => console.aside(|console| print_rejection(rejection, console)),
        None => console.diagnostics(diagnostics),
    }
    give_up(flags, console)
}

fn give_up(flags: &WritingFlags, console: &mut Console) -> Status {
    console.tell(format_args!("{} was not written", printable(&flags.output.to_string_lossy())));
    Status::InError
}

fn print_counts(folded: &Folded, console: &mut Console) {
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
}

pub fn print_assumptions(assumptions: &[Clause], console: &mut Console) {
    let mut table = Table::default();
    clause_rows(&mut table, "assumes", assumptions);
    table.print(console);
}
