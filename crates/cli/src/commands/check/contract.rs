//! A contract, and why it refuses some sizes, for people.

use shapecheck::deploy::{RangeCheck, Verdict};
use shapecheck::{Analysis, Clause, Nearest, Rejection, printable};

use crate::clauses::{by_weight, clause_rows};
use crate::commands::{name_rows, pins, print_unchecked};
use crate::console::{BAD, Console, DOUBTFUL, FAINT, GOOD, HEADING, count};
use crate::table::Table;

/// The routine bounds that their one line spells out.
const MAX_ROUTINE: usize = 4;

/// Unless `all` are asked for, the routine bounds share one line at the end.
pub fn print_contract(analysis: &Analysis, all: bool, console: &mut Console) {
    let (contract, mut table, mut routine) = (analysis.contract(), Table::default(), Vec::new());
    let shown = |clauses: &[Clause], routine: &mut Vec<Clause>| {
        let (weighty, rest) = if all { (clauses.to_vec(), Vec::new()) } else { by_weight(clauses) };
        routine.extend(rest);
        weighty
    };
    clause_rows(&mut table, "requires", &shown(&contract.requirements, &mut routine));
    clause_rows(&mut table, "assumes", &shown(&contract.assumptions, &mut routine));
    name_rows(&mut table, analysis);
    table.print(console);
    let unconditional = routine.len();
    for clauses in contract.guarded.chunk_by(|a, b| guard(a) == guard(b)) {
        print_guarded(&shown(clauses, &mut routine), console);
    }
    if !routine.is_empty() {
        let spelled = routine[..unconditional.min(MAX_ROUTINE)].iter().flat_map(|clause| &clause.condition);
        let mut listed: Vec<String> = spelled.map(ToString::to_string).collect();
        listed.extend((listed.len() < routine.len()).then(|| "...".into()));
        let (bounds, listed) = (count(routine.len(), "routine bound"), listed.join(", "));
        console.line(format_args!("{FAINT}{bounds} ({listed}); --all says more{FAINT:#}"));
    }
}

fn guard(clause: &Clause) -> String {
    let place = || format!("{} runs", clause.node.as_ref().map_or_else(String::new, |node| node.scope.join(" > ")));
    clause.guard.as_ref().map_or_else(place, ToString::to_string)
}

fn print_guarded(clauses: &[Clause], console: &mut Console) {
    let Some(first) = clauses.first() else { return };
    console.line(format_args!("{HEADING}where {}:{HEADING:#}", printable(&guard(first))));
    let mut table = Table::default();
    clause_rows(&mut table, "  requires", clauses);
    table.print(console);
}

/// Lines of a contract that some sizes break.
pub fn print_broken(clauses: &[Clause], console: &mut Console) {
    let (always, guarded): (Vec<Clause>, Vec<Clause>) = clauses.iter().cloned().partition(|it| it.guard.is_none());
    let mut table = Table::default();
    for clauses in always.chunk_by(|a, b| kind(a) == kind(b)) {
        clause_rows(&mut table, kind(&clauses[0]), clauses);
    }
    table.print(console);
    guarded.chunk_by(|a, b| a.guard == b.guard).for_each(|clauses| print_guarded(clauses, console));
}

fn kind(broken: &Clause) -> &'static str {
    match broken.condition {
        None => "fails",
        Some(_) if broken.reason.starts_with("assumes ") => "assumes",
        Some(_) => "requires",
    }
}

pub fn print_range(check: &RangeCheck, console: &mut Console) {
    let at = if check.point.is_empty() { String::new() } else { format!(" at {}", pins(&check.point)) };
    match check.verdict {
        Verdict::Proved => {
            let known = if check.unchecked.is_empty() { "" } else { "known " };
            console.line(format_args!("{GOOD}every size in the ranges meets every {known}requirement{GOOD:#}"));
        }
        Verdict::Fails => console.line(format_args!("{BAD}the model does not run{at}{BAD:#}")),
        _ => {
            let reason = printable(check.reason.as_deref().unwrap_or_default());
            console.line(format_args!("{DOUBTFUL}could not decide whether the model runs{at}{DOUBTFUL:#}: {reason}"));
        }
    }
    print_broken(&check.clauses, console);
    print_unchecked(&check.unchecked, console);
}

pub fn print_rejection(rejection: &Rejection, console: &mut Console) {
    console.line(format_args!("{BAD}the model does not run at these sizes{BAD:#}"));
    print_broken(&rejection.broken, console);
    for Nearest { name, refused, below, above, .. } in &rejection.nearest {
        match (below, above) {
            (Some(below), Some(above)) => {
                console.line(format_args!("{name} is {refused}; the nearest that work are {below} and {above}"))
            }
            (Some(only), None) | (None, Some(only)) => {
                console.line(format_args!("{name} is {refused}; the nearest that works is {only}"))
            }
            (None, None) => {
                console.line(format_args!("{name} is {refused}; no value near it works with the other sizes"))
            }
        }
    }
    if !rejection.together.is_empty() {
        console.line(format_args!("these work together: {}", pins(&rejection.together)));
    }
    if !rejection.offers_are_checked {
        console.line(format_args!("{DOUBTFUL}some nodes could not be checked at the sizes offered{DOUBTFUL:#}"));
    }
}
