//! `shapecheck explain`: where a size comes from, and where knowledge was lost.

use std::path::PathBuf;

use clap::Args;
use shapecheck::{Answer, Cause, Choice, Gap, Location, NodeValues, Role, Step, Value, printable};

use super::{bounded, print_rest, site};
use crate::console::{Console, DOUBTFUL, FAINT, Failure, GOOD, HEADING, Status, count};
use crate::flags::{AnalysisFlags, open};
use crate::json;
use crate::table::{Table, cell, plain};

/// The root causes, the steps for an axis, the Ifs and the outputs of each that fit a screen.
const MAX_GAPS: usize = 16;
const MAX_STEPS: usize = 16;
const MAX_CHOICES: usize = 4;
const MAX_OUTPUTS: usize = 6;

const EXAMPLES: &str = "\
Examples:
  shapecheck explain model.onnx                 the root causes of all unknowns
  shapecheck explain model.onnx logits          each axis of one value
  shapecheck explain model.onnx /head/Reshape   what a node reads and makes";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// A .onnx, .onnxtxt, .textproto or .json file, or - for a .onnx model on standard input
    model: PathBuf,
    /// A value's name or path, as `infer` prints it, or a node's name, as `check` does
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
    let (value, node) = match flags.value.as_deref().map(|name| (name, analysis.value(name))) {
        Some((_, Ok(value))) => (Some(value), None),
        Some((name, Err(no_value))) => (None, Some(analysis.node(name).map_err(|_| no_value)?)),
        None => (None, None),
    };
    let documents = analysis.documents(&flags.model);
    if flags.json {
        json::print(console, documents.source().explain(value, node.as_ref()));
    } else {
        let (gaps, choices) = documents.source().causes(value, node.as_ref());
        value.iter().for_each(|value| print_axes(value, flags.all, console));
        node.iter().for_each(|node| print_node(node, flags.all, console));
        match (flags.value.is_some(), gaps.is_empty()) {
            (false, true) => console.line(format_args!("{GOOD}every value is exact{GOOD:#}")),
            (true, false) => console.line(""),
            _ => {}
        }
        print_gaps(&gaps, flags.all, console);
        print_choices(&choices, flags.all, console);
    }
    console.diagnostics(analysis.diagnostics());
    Ok(Status::of(&analysis))
}

fn print_node(node: &NodeValues, all: bool, console: &mut Console) {
    console.line(format_args!("{HEADING}node {}{HEADING:#}", maker(&node.location)));
    let mut table = Table::default();
    node.inputs.iter().for_each(|input| table.row([plain("reads"), plain(input.path()), plain(input.ty())]));
    table.print(console);
    for output in &node.outputs {
        console.line("");
        print_axes(output, all, console);
    }
}

fn print_choices(choices: &[Choice], all: bool, console: &mut Console) {
    let most = |limit| if all { usize::MAX } else { limit };
    for choice in choices.iter().take(most(MAX_CHOICES)) {
        console
            .line(format_args!("\n{HEADING}{} is undecided{HEADING:#}; --assume takes either condition", choice.node));
        for Answer { condition, types, .. } in &choice.answers {
            console.line(format_args!("where {condition}:"));
            let mut table = Table::default();
            types
                .iter()
                .take(most(MAX_OUTPUTS))
                .for_each(|(name, ty)| table.row([plain(format!("  {name}")), plain(ty)]));
            table.print(console);
            print_rest(types.len(), most(MAX_OUTPUTS), "more output", console);
        }
    }
    print_rest(choices.len(), most(MAX_CHOICES), "more undecided If", console);
}

fn print_axes(value: &Value, all: bool, console: &mut Console) {
    console.line(format_args!(
        "{HEADING}{}{HEADING:#}: {}",
        printable(&value.path()),
        printable(&value.ty().to_string())
    ));
    let mut table = Table::default();
    for (axis, steps) in value.axes().iter().enumerate() {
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
}

/// A node after its operator, unless it has no name and goes by that already.
fn maker(node: &Location) -> String {
    let is_nameless = node.name.starts_with(&format!("{}(", node.operator));
    if is_nameless { node.to_string() } else { format!("{} {node}", printable(&node.operator)) }
}

fn origin(step: &Step) -> String {
    let part = step.axis.map_or("an element".into(), |axis| format!("axis {axis}"));
    let from: Vec<String> = step.from.iter().map(ToString::to_string).collect();
    match (&step.node, step.role) {
        (Some(node), Role::Constant) => format!("{part} of the constant {node}"),
        (Some(node), _) if from.is_empty() => format!("made by {}", maker(node)),
        (Some(node), _) => format!("made by {} from {}", maker(node), from.join(", ")),
        (None, Role::Constant) => format!("{part} of the initializer {}", step.value),
        (None, _) => format!("{part} of the input {}", step.value),
    }
}

pub fn print_gaps(gaps: &[Gap], all: bool, console: &mut Console) {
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
