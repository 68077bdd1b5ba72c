//! `shapecheck explain`: where a size comes from, and where knowledge was lost.

use std::path::PathBuf;

use clap::Args;
use shapecheck::{Cause, Explanation, Gap, Role, Step, Value, printable};

use super::{bounded, site};
use crate::console::{Console, DOUBTFUL, FAINT, Failure, GOOD, HEADING, Status, count};
use crate::flags::{AnalysisFlags, open};
use crate::json;
use crate::table::{Table, cell, plain};

/// The root causes, and the steps for an axis, that fit a screen.
const MAX_GAPS: usize = 16;
const MAX_STEPS: usize = 16;

const EXAMPLES: &str = "\
Examples:
  shapecheck explain model.onnx          the root causes of all unknowns
  shapecheck explain model.onnx logits   each axis of one value";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// A .onnx or .onnxtxt file, or - for a .onnx model on standard input
    model: PathBuf,
    /// A value's name, or its path as `infer` prints it
    value: Option<String>,
    /// Show every root cause and every step, and not only what fits a screen
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    analysis: AnalysisFlags,
}

pub fn run(flags: &Flags, console: &mut Console) -> Result<Status, Failure> {
    let analysis = open(&flags.model)?.analyze(&flags.analysis.options()?)?;
    let value = flags.value.as_deref().map(|name| analysis.value(name)).transpose()?;
    if flags.json {
        json::print(console, analysis.documents(&flags.model).explain(value));
    } else {
        let explanation = value.map(|value| (value, value.explain()));
        let gaps = explanation.as_ref().map_or_else(|| analysis.gaps(), |(_, explanation)| explanation.gaps.clone());
        match &explanation {
            Some((value, explanation)) => print_axes(value, explanation, flags.all, console),
            None if gaps.is_empty() => console.line(format_args!("{GOOD}every value is exact{GOOD:#}")),
            None => {}
        }
        print_gaps(&gaps, flags.all, console);
    }
    console.diagnostics(analysis.diagnostics());
    Ok(Status::of(&analysis))
}

fn print_axes(value: &Value, explanation: &Explanation, all: bool, console: &mut Console) {
    console.line(format_args!(
        "{HEADING}{}{HEADING:#}: {}",
        printable(&value.path()),
        printable(&value.ty().to_string())
    ));
    let mut table = Table::default();
    for (axis, steps) in explanation.axes.iter().enumerate() {
        let shown = if all { steps.len() } else { steps.len().min(MAX_STEPS) };
        for (position, step) in steps[..shown].iter().enumerate() {
            table.row([
                plain(if position == 0 { format!("axis {axis}") } else { String::new() }),
                plain(&step.size),
                cell(FAINT, origin(step)),
            ]);
        }
        if shown < steps.len() {
            table.row([
                plain(""),
                plain("..."),
                cell(FAINT, format!("{}; --all shows them", count(steps.len() - shown, "more step"))),
            ]);
        }
    }
    table.print(console);
    if !explanation.gaps.is_empty() {
        console.line("");
    }
}

fn origin(step: &Step) -> String {
    let part = step.axis.map_or("an element".into(), |axis| format!("axis {axis}"));
    let from: Vec<String> = step.from.iter().map(ToString::to_string).collect();
    match (&step.node, step.role) {
        (Some(node), Role::Constant) => format!("{part} of the constant {node}"),
        (Some(node), _) => {
            // A node without a name goes by its operator.
            let is_nameless = node.name.starts_with(&format!("{}(", node.operator));
            let maker = if is_nameless { node.to_string() } else { format!("{} {node}", node.operator) };
            if from.is_empty() {
                format!("made by {maker}")
            } else {
                format!("made by {maker} from {}", from.join(", "))
            }
        }
        (None, Role::Constant) => format!("{part} of the initializer {}", step.value),
        (None, _) => format!("{part} of the input {}", step.value),
    }
}

fn print_gaps(gaps: &[Gap], all: bool, console: &mut Console) {
    let (shown, rest) = gaps.split_at(if all { gaps.len() } else { gaps.len().min(MAX_GAPS) });
    let mut table = Table::default();
    for gap in shown {
        let first = gap.unknowns.first().map_or("the type".into(), bounded);
        let names = if gap.unknowns.len() > 1 { format!("{first} and {} more", gap.unknowns.len() - 1) } else { first };
        table.row([
            plain(count(gap.affected, "value")),
            cell(DOUBTFUL, gap.cause),
            plain(site(&gap.node, &gap.input)),
            cell(FAINT, names),
        ]);
    }
    table.print(console);
    if !rest.is_empty() {
        console.line(format_args!(
            "and {}: {}; --all shows them",
            count(rest.len(), "more cause"),
            printable(&by_operator(rest))
        ));
    }
    let mut causes: Vec<Cause> = gaps.iter().map(|gap| gap.cause).collect();
    causes.sort();
    causes.dedup();
    for cause in causes {
        console.line(format_args!("{DOUBTFUL}{cause}{DOUBTFUL:#}: {}", cause.advice()));
    }
}

/// "5 NonZero, 2 If".
fn by_operator(gaps: &[Gap]) -> String {
    let mut operators: Vec<&str> =
        gaps.iter().map(|gap| gap.node.as_ref().map_or("input", |node| &node.operator)).collect();
    operators.sort_unstable();
    operators
        .chunk_by(|a, b| a == b)
        .map(|group| format!("{} {}", group.len(), group[0]))
        .collect::<Vec<_>>()
        .join(", ")
}
