//! One file for each command, and the parts of their text that they share.

pub mod check;
pub mod cost;
pub mod explain;
pub mod fold;
pub mod infer;
pub mod ops;
pub mod profile;
pub mod relax;
pub mod report;
pub mod simplify;
mod writing;

use shapecheck::{Analysis, Location, Unknown};

use crate::console::{Console, DOUBTFUL, FAINT, count};
use crate::table::{Table, cell, plain};

/// Adds a line for each name of the model's that formulas do not use.
fn name_rows(table: &mut Table, analysis: &Analysis) {
    const MAX_LISTED: usize = 6;
    for alias in analysis.aliases() {
        table.row([plain("alias"), plain(alias.name), cell(FAINT, format!("stands for \"{}\"", alias.original))]);
    }
    for dropped in analysis.dropped_names().into_iter().filter(|dropped| !dropped.sizes.is_empty()) {
        let (shown, rest) = dropped.sizes.split_at(dropped.sizes.len().min(MAX_LISTED));
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        table.row([plain("dropped"), plain(&dropped.name), cell(FAINT, format!("is now {}{more}", shown.join(", ")))]);
    }
}

/// "1 <= topk_2 <= nonzero_1 <= 1000", or as much of it as is known.
fn bounded(unknown: &Unknown) -> String {
    let least = unknown.at_least.filter(|&least| least != 0 || !unknown.at_most.is_unknown());
    let mut bounds = vec![&unknown.at_most, &unknown.ceiling];
    bounds.dedup();
    let most: String = bounds.iter().filter(|bound| !bound.is_unknown()).map(|bound| format!(" <= {bound}")).collect();
    format!("{}{}{most}", least.map_or_else(String::new, |least| format!("{least} <= ")), unknown.name)
}

/// "h=32,w=64", as `--dim` takes it.
fn pins(point: &[(String, i64)]) -> String {
    point.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(",")
}

/// Says how many of so many rows were not shown.
fn print_rest(rows: usize, shown: usize, noun: &str, console: &mut Console) {
    if let more @ 1.. = rows.saturating_sub(shown) {
        console.line(format_args!("{FAINT}and {}; --all shows them{FAINT:#}", count(more, noun)));
    }
}

fn print_unchecked(nodes: &[Location], console: &mut Console) {
    if let Some(first) = nodes.first() {
        let nodes = count(nodes.len(), "node");
        console.line(format_args!("{DOUBTFUL}{nodes} could not be checked{DOUBTFUL:#}, first {first}"));
    }
}

/// The node, or else the input, at which knowledge was lost.
fn site(node: &Option<Location>, input: &Option<String>) -> String {
    node.as_ref().map_or_else(|| format!("the input {}", input.as_deref().unwrap_or_default()), ToString::to_string)
}
