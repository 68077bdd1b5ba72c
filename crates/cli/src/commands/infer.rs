//! `shapecheck infer`: the type of every value.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use shapecheck::document::{Documents, Summary};
use shapecheck::{Analysis, Clause, Code, Diagnostic, Formula, Precision, Role, Value, printable, refuse_text_target};
use shapecheck_onnx::is_stream;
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
    /// A .onnx, .onnxtxt, .textproto or .json file, or - for a .onnx model on standard input
    model: PathBuf,
    /// Write the model with its value_info and output types, and print only the summary; - is standard output
    #[arg(short, long, value_name = "FILE", value_parser = target())]
    output: Option<PathBuf>,
    /// Show only the model's inputs and outputs
    #[arg(long)]
    io: bool,
    /// Show only the values of this operator or module, or whose name contains this; * and ? are wildcards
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
    flags.output.as_deref().map_or(Ok(()), refuse_text_target)?;
    let analysis = open(&flags.model)?.analyze(&flags.analysis.options()?)?;
    let mut diagnostics = analysis.diagnostics().to_vec();
    if let Some(target) = flags.output.as_deref().filter(|_| analysis.is_consistent()) {
        diagnostics.extend(analysis.withheld().into_iter().chain(left_data(&flags.model, target, &analysis)));
        diagnostics.sort_by_key(|found| found.severity);
    }
    let has_error = diagnostics.iter().any(Diagnostic::is_error);
    let target = flags.output.as_deref().filter(|_| !has_error);
    if let Some(target) = target {
        console.make_way_for(target);
        analysis.save(target)?;
    }
    let assumptions = || {
        let written = target.map(|_| analysis.written_assumptions()).unwrap_or_default();
        [&analysis.contract().assumptions[..], &written].concat()
    };
    let documents = analysis.documents(&flags.model);
    if flags.json {
        let mut document = documents.source().infer(&selected(flags, &analysis, &documents));
        document.assumptions = assumptions().iter().map(Into::into).collect();
        document.overview.consistent = !has_error;
        document.diagnostics = diagnostics.iter().map(Into::into).collect();
        json::print(console, document);
    } else if !flags.quiet {
        let table = flags.output.is_none().then(|| selected(flags, &analysis, &documents));
        table.iter().for_each(|values| print_values(flags, values, console));
        let narrowed = table.filter(|_| flags.io || !flags.only.is_empty());
        print_summary(&analysis, documents.source().summary(), narrowed.as_deref(), &assumptions(), console);
    }
    console.diagnostics(&diagnostics);
    if let Some(skipped) = flags.output.as_ref().filter(|_| has_error) {
        console.tell(format_args!("{} was not written", printable(&skipped.to_string_lossy())));
    }
    console.let_go(analysis);
    Ok(if has_error { Status::InError } else { Status::Consistent })
}

/// The values that the flags ask for, each with whether it is an output of the model.
fn selected<'a>(flags: &Flags, analysis: &'a Analysis, documents: &Documents<'a>) -> Vec<(Value<'a>, bool)> {
    let mut values = if flags.io {
        let inputs = analysis.inputs().into_iter().map(|input| (input, false));
        inputs.chain(analysis.outputs().into_iter().map(|output| (output, true))).collect()
    } else {
        documents.source().listing()
    };
    let patterns: Vec<Pattern> = flags.only.iter().map(|text| Pattern::new(text)).collect();
    values.retain(|(value, _)| patterns.is_empty() || patterns.iter().any(|pattern| pattern.matches(value)));
    values
}

/// What `--only` is given. Without `*` and `?` it is a part of a name, a whole operator, or whole parts of a module:
/// `layers.1` is in the module `model.layers.1.mlp`, and not in `model.layers.10`.
struct Pattern<'a> {
    text: &'a str,
    wildcard: Option<WildMatch>,
}

impl<'a> Pattern<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, wildcard: text.contains(['*', '?']).then(|| WildMatch::new(text)) }
    }

    fn matches(&self, value: &Value) -> bool {
        let (path, operator, module) = (value.path(), value.operator(), value.module());
        let mut operators = operator.iter().flat_map(|full| [full, full.rsplit('.').next().unwrap_or(full)]);
        let dotted = |module: &str| format!(".{}.", module.trim_matches(['.', '/']).replace('/', "."));
        match &self.wildcard {
            Some(wildcard) => {
                [value.name(), &path].into_iter().chain(operators).chain(module).any(|it| wildcard.matches(it))
            }
            None => {
                path.contains(self.text)
                    || operators.any(|operator| operator == self.text)
                    || module.is_some_and(|module| dotted(module).contains(&dotted(self.text)))
            }
        }
    }
}

fn print_values(flags: &Flags, values: &[(Value, bool)], console: &mut Console) {
    let mut table = Table::default();
    // Weights and constants would bury the rest, so they are shown only when asked for.
    let is_shown =
        |(value, is_output): &&(Value, bool)| *is_output || !flags.only.is_empty() || value.role() != Role::Constant;
    let shown: Vec<_> = values.iter().filter(is_shown).collect();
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

/// Under a table that is `narrowed` to some values, only their unknowns are listed.
fn print_summary(
    analysis: &Analysis,
    summary: Summary,
    narrowed: Option<&[(Value, bool)]>,
    assumptions: &[Clause],
    console: &mut Console,
) {
    let (Summary { computed: all, exact, .. }, mut unknowns) = (summary, analysis.unknowns());
    let is_partial = |value: &Value| value.role() == Role::Computed && value.precision() == Precision::Partial;
    let partial = analysis.values().filter(is_partial).count();
    let style = if exact == all { GOOD } else { DOUBTFUL };
    let gaps =
        [(unknowns.len(), count(unknowns.len(), "unknown size")), (partial, format!("{partial} without a full type"))];
    let gaps: String = gaps.into_iter().filter(|gap| gap.0 > 0).map(|gap| format!(", {}", gap.1)).collect();
    console.line(format_args!("{style}{exact} of {} exact{style:#}{gaps}", count(all, "computed value")));
    if let Some(values) = narrowed {
        let sizes: Vec<Formula> = values.iter().flat_map(|(value, _)| value.ty().sizes()).collect();
        let used: HashSet<&str> = sizes.iter().flat_map(Formula::names).collect();
        unknowns.retain(|unknown| used.contains(&*unknown.name));
    }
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

/// A warning if the model is about to be written to another folder than that of its external data.
fn left_data(source: &Path, target: &Path, analysis: &Analysis) -> Option<Diagnostic> {
    let folder = |path: &Path| Path::new(".").join(path.parent().unwrap_or(Path::new("")));
    if same_file::is_same_file(folder(source), folder(target)).unwrap_or(false) || is_stream(target) {
        return None;
    }
    let files = analysis.model().external_files();
    let (first, rest) = files.split_first()?;
    let more = if rest.is_empty() { String::new() } else { format!(" and {}", count(rest.len(), "more file")) };
    let message = format!("the model keeps weights in {first}{more}, which must be copied beside {}", target.display());
    analysis.warning(Code::ExternalData, message)
}
