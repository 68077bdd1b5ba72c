//! The lines of a contract, as rows of a table.

use std::collections::{HashMap, HashSet};

use shapecheck::{Clause, Condition, ConditionKind, Formula, FormulaKind};

use crate::console::{DOUBTFUL, FAINT};
use crate::table::{Table, cell, plain};

/// An upper bound from here on is one of the number formats, and no real input comes near it.
const FAR: i64 = 1 << 24;

/// Adds a row for each clause: its kind, its condition, and the node with its reason. A lower and an upper bound on one
/// size share a row, as in `1 <= seq <= 512`.
pub fn clause_rows(table: &mut Table, kind: &str, clauses: &[Clause]) {
    let is_required = kind.ends_with("requires");
    let style = if is_required { anstyle::Style::new() } else { DOUBTFUL };
    let (mut lower, mut upper) = (HashMap::new(), HashMap::new());
    for (at, bound) in clauses.iter().map(Bound::of).enumerate() {
        let Some(Bound { size, limit, is_upper }) = bound else { continue };
        if is_upper { &mut upper } else { &mut lower }.insert(size, (at, limit));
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
            let is_about_inputs = is_required && !clause.inputs.is_empty();
            let why = if is_about_inputs { format!("about {}: {why}", clause.inputs.join(", ")) } else { why };
            table.row([cell(style, kind), plain(what), cell(FAINT, why)]);
        }
    }
}

/// `size >= limit` or `size <= limit`.
struct Bound {
    size: Formula,
    limit: i64,
    is_upper: bool,
}

impl Bound {
    fn of(clause: &Clause) -> Option<Self> {
        let (size, limit, is_upper) = match clause.condition.as_ref().map(Condition::kind)? {
            ConditionKind::Ge(size, limit) => (size, limit, false),
            ConditionKind::Le(size, limit) => (size, limit, true),
            _ => return None,
        };
        Some(Self { size, limit: limit.constant()?, is_upper })
    }

    fn is_routine(&self) -> bool {
        if self.is_upper {
            self.limit >= FAR
        } else {
            self.limit <= 1 && matches!(self.size.kind(), FormulaKind::Name(_))
        }
    }
}

/// The clauses that matter, and the routine ones: that a size is not 0, or is not huge. The `1 <=` of `1 <= seq <= 512`
/// takes no row of its own, and so stays.
pub fn by_weight(clauses: &[Clause]) -> (Vec<Clause>, Vec<Clause>) {
    let bounds = clauses.iter().filter_map(Bound::of);
    let capped: HashSet<Formula> = bounds.filter(|it| it.is_upper && !it.is_routine()).map(|it| it.size).collect();
    let matters = |bound: Bound| !bound.is_routine() || capped.contains(&bound.size);
    clauses.iter().cloned().partition(|clause| clause.node.is_none() || Bound::of(clause).is_none_or(matters))
}

fn reason(clause: &Clause) -> &str {
    clause.reason.trim_start_matches("assumes ").trim_start_matches("that ")
}

fn source(clause: &Clause) -> String {
    let node = clause.node.as_ref().map_or_else(String::new, |node| format!("{node} "));
    format!("{node}({})", reason(clause))
}
