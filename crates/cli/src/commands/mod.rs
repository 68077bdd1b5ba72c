//! One file for each command, and the parts of their text that they share.

pub mod check;
pub mod cost;
pub mod explain;
pub mod fold;
pub mod infer;
pub mod ops;
pub mod report;

use shapecheck::{Clause, Location, Unknown};

use crate::console::{DOUBTFUL, FAINT};
use crate::table::{Table, cell, plain};

/// Adds a line of a contract: its kind, its condition, and the node with its reason.
fn clause_row(table: &mut Table, kind: &str, clause: &Clause) {
    let node = clause.node.as_ref().map_or_else(String::new, |node| format!("{node} "));
    let style = if kind.ends_with("requires") { anstyle::Style::new() } else { DOUBTFUL };
    let reason = clause.reason.trim_start_matches("assumes ").trim_start_matches("that ");
    match &clause.condition {
        Some(condition) => table.row([cell(style, kind), plain(condition), cell(FAINT, format!("{node}({reason})"))]),
        None => table.row([cell(style, kind), plain(reason), cell(FAINT, node.trim_end())]),
    }
}

/// "0 <= nonzero_1 <= n", or as much of it as is known.
fn bounded(unknown: &Unknown) -> String {
    let least = unknown.at_least.filter(|&least| least != 0 || !unknown.at_most.is_unknown());
    let most = if unknown.at_most.is_unknown() { String::new() } else { format!(" <= {}", unknown.at_most) };
    format!("{}{}{most}", least.map_or_else(String::new, |least| format!("{least} <= ")), unknown.name)
}

/// The node, or else the input, at which knowledge was lost.
fn site(node: &Option<Location>, input: &Option<String>) -> String {
    node.as_ref().map_or_else(|| format!("the input {}", input.as_deref().unwrap_or_default()), ToString::to_string)
}
