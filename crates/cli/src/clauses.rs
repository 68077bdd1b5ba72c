//! The lines of a contract, as rows of a table.

use std::collections::HashMap;

use shapecheck::{Clause, Condition, ConditionKind};

use crate::console::{DOUBTFUL, FAINT};
use crate::table::{Table, cell, plain};

/// Adds a row for each clause: its kind, its condition, and the node with its reason. A lower and an upper bound on one
/// size share a row, as in `1 <= seq <= 512`.
pub fn clause_rows(table: &mut Table, kind: &str, clauses: &[Clause]) {
    let style = if kind.ends_with("requires") { anstyle::Style::new() } else { DOUBTFUL };
    let (mut lower, mut upper) = (HashMap::new(), HashMap::new());
    for (at, clause) in clauses.iter().enumerate() {
        let (bounds, size, limit) = match clause.condition.as_ref().map(Condition::kind) {
            Some(ConditionKind::Ge(size, limit)) => (&mut lower, size, limit),
            Some(ConditionKind::Le(size, limit)) => (&mut upper, size, limit),
            _ => continue,
        };
        bounds.extend(limit.constant().map(|limit| (size, (at, limit))));
    }
    let ranges = lower.iter().filter_map(|(size, &(low, least))| {
        let &(high, most) = upper.get(size)?;
        let mut sources = vec![source(&clauses[low]), source(&clauses[high])];
        sources.dedup();
        let range = if least == most { format!("{size} == {most}") } else { format!("{least} <= {size} <= {most}") };
        Some([(low.min(high), Some((range, sources.join("; ")))), (low.max(high), None)])
    });
    let mut ranges: HashMap<usize, Option<(String, String)>> = ranges.flatten().collect();
    for (at, clause) in clauses.iter().enumerate() {
        let own = || match &clause.condition {
            Some(condition) => (condition.to_string(), source(clause)),
            None => (reason(clause).into(), clause.node.as_ref().map_or_else(String::new, ToString::to_string)),
        };
        if let Some((what, why)) = ranges.remove(&at).unwrap_or_else(|| Some(own())) {
            table.row([cell(style, kind), plain(what), cell(FAINT, why)]);
        }
    }
}

fn reason(clause: &Clause) -> &str {
    clause.reason.trim_start_matches("assumes ").trim_start_matches("that ")
}

fn source(clause: &Clause) -> String {
    let node = clause.node.as_ref().map_or_else(String::new, |node| format!("{node} "));
    format!("{node}({})", reason(clause))
}
