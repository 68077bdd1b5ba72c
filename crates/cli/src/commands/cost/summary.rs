//! One model's cost, for people.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use shapecheck::{Amount, Cost, Work, printable};

use super::grid::{Grid, Notation, shortened, signed};
use super::{Costed, Flags};
use crate::commands::{self, bounded, site};
use crate::console::{BAD, Console, DOUBTFUL, FAINT, Failure, GOOD, HEADING};
use crate::table::{Table, cell, plain};

/// The rows of a list that are shown, unless all are asked for.
const SHOWN_ROWS: usize = 8;

/// The characters of a total that are shown, unless all are asked for.
const TOTAL_WIDTH: usize = 160;

const NOT_COUNTED: &str = "this counts weights and peak activations, and not the runtime itself, its scratch space, \
                           its copies of weights or the slack in its allocator";

/// Parts are ranked by their cost when every size is this.
const RANKING_SIZE: i64 = 256;

pub fn print(flags: &Flags, costed: &Costed, grid: &Grid, console: &mut Console) -> Result<(), Failure> {
    let cost = costed.cost;
    match (flags.fit.zip(flags.vary.as_deref()), costed.points.first()) {
        (Some((budget, name)), None) => {
            let weights = Notation::new(flags).bytes(signed(cost.weight_bytes));
            let name = printable(name);
            console.line(format_args!("{BAD}no accepted {name} fits in {budget}{BAD:#}; the weights take {weights}"));
        }
        (Some((budget, name)), Some(point)) => {
            let (name, largest) = (printable(name), point.sizes[0].1);
            console.line(format_args!("{GOOD}the largest accepted {name} that fits in {budget} is {largest}{GOOD:#}"));
            let allowance = match flags.headroom {
                0 => "--headroom 25 allows 25% more for those".into(),
                percent => format!("{percent}% more is allowed for those"),
            };
            console.line(format_args!("{NOT_COUNTED}; {allowance}\n"));
            grid.print(console)?;
        }
        (None, Some(_)) => grid.print(console)?,
        (None, None) => {
            print_totals(flags, cost, console);
            print_parts(flags, "operator", cost.by_operator.clone(), console);
            print_parts(flags, "module", if flags.all { cost.by_module.clone() } else { merge_layers(cost) }, console);
            print_dynamism(flags, cost, console);
        }
    }
    if !cost.caveats.is_empty() || !cost.unknowns.is_empty() {
        console.line("");
        print_caveats(cost, console);
    }
    Ok(())
}

fn shown_rows(flags: &Flags) -> usize {
    if flags.all { usize::MAX } else { SHOWN_ROWS }
}

fn print_rest(flags: &Flags, rows: usize, noun: &str, console: &mut Console) {
    commands::print_rest(rows, shown_rows(flags), &format!("more {noun}"), console);
}

fn print_totals(flags: &Flags, cost: &Cost, console: &mut Console) {
    let (notation, total, mut table) = (Notation::new(flags), &cost.total, Table::default());
    let width = if flags.all { usize::MAX } else { TOTAL_WIDTH };
    let mut row = |label: &str, exact: String, rounded: Option<String>| {
        let rounded =
            rounded.filter(|rounded| *rounded != exact).map_or_else(String::new, |rounded| format!(" ({rounded})"));
        table.row([
            cell(if label.starts_with(' ') { anstyle::Style::new() } else { HEADING }, label),
            plain(exact + &rounded),
        ]);
    };
    let exact = |amount: &Amount| shortened(amount, width);
    row("parameters", total.parameters.to_string(), Some(notation.count(signed(total.parameters))));
    row("weight bytes", cost.weight_bytes.to_string(), Some(notation.bytes(signed(cost.weight_bytes))));
    let all = total.flops();
    let kinds = [
        ("  matrix products", &total.matrix_flops),
        ("  convolutions", &total.convolution_flops),
        ("  others, estimated", &total.elementwise_flops),
    ];
    for (label, flops) in
        [("FLOPs", &all)].into_iter().chain(kinds.into_iter().filter(|kind| kind.1.constant() != Some(0)))
    {
        row(label, exact(flops), flops.constant().map(|flops| notation.count(flops)));
    }
    let rounded = |bytes: &Amount| bytes.constant().map(|bytes| notation.bytes(bytes));
    row("activation bytes", exact(&total.activation_bytes), rounded(&total.activation_bytes));
    let is_alone = cost.peaks.len() == 1;
    if !is_alone {
        row("peak bytes", format!("the largest of these {}", cost.peaks.len()), None);
    }
    let mut peaks: Vec<_> = cost.peaks.iter().collect();
    peaks.sort_by_cached_key(|peak| Reverse(rank(&peak.bytes)));
    for peak in peaks.into_iter().take(shown_rows(flags)) {
        row(if is_alone { "peak bytes" } else { " " }, exact(&peak.bytes), rounded(&peak.bytes));
        peak.node.iter().for_each(|node| row(" ", format!("  at {node}"), None));
    }
    table.print(console);
    print_rest(flags, cost.peaks.len(), "candidate", console);
}

fn rank(amount: &Amount) -> Option<i128> {
    amount.evaluate(|_| Some(RANKING_SIZE))
}

/// Adds up the modules whose names differ only in a number, which becomes `*`.
fn merge_layers(cost: &Cost) -> BTreeMap<String, Work> {
    let mut merged = BTreeMap::<String, Work>::new();
    for (name, work) in &cost.by_module {
        let starred = name.split_inclusive(['.', '/']).map(|part| {
            let rest = part.trim_start_matches(|c: char| c.is_ascii_digit());
            if rest.len() < part.len() && matches!(rest, "" | "." | "/") { format!("*{rest}") } else { part.into() }
        });
        *merged.entry(starred.collect()).or_default() += work;
    }
    merged
}

fn print_parts(flags: &Flags, noun: &str, parts: BTreeMap<String, Work>, console: &mut Console) {
    if parts.keys().all(String::is_empty) {
        return;
    }
    let (notation, mut table) = (Notation::new(flags), Table::default());
    let mut parts: Vec<(String, Work)> = parts.into_iter().collect();
    parts.sort_by_cached_key(|(_, work)| Reverse((rank(&work.flops()), rank(&work.activation_bytes))));
    table.row([noun, "parameters", "FLOPs", "activation bytes"].map(|heading| cell(HEADING, heading)));
    for (name, work) in parts.iter().take(shown_rows(flags)) {
        let name = if name.is_empty() { cell(FAINT, "(none)") } else { plain(name) };
        let figures = [
            notation.count(signed(work.parameters)),
            notation.flops(&work.flops()),
            notation.memory(&work.activation_bytes),
        ];
        table.row([name].into_iter().chain(figures.map(plain)));
    }
    console.line("");
    table.print(console);
    print_rest(flags, parts.len(), noun, console);
}

fn print_dynamism(flags: &Flags, cost: &Cost, console: &mut Console) {
    let (values, mut table) = (&cost.dynamism, Table::default());
    let kinds = [
        (values.fixed, "static"),
        (values.symbolic, "formulas of the input sizes"),
        (values.dependent, "dependent on an unknown"),
        (values.partial, "of unknown rank or type"),
    ];
    let listed: Vec<String> =
        kinds.iter().filter(|kind| kind.0 > 0).map(|(count, kind)| format!("{count} {kind}")).collect();
    table.row([cell(HEADING, "values"), plain(listed.join(", "))]);
    let groups: Vec<_> = values.outputs.chunk_by(|a, b| a.1 == b.1).collect();
    for outputs in groups.iter().take(shown_rows(flags)) {
        let (first, sizes) = &outputs[0];
        let names = if outputs.len() == 1 { first.clone() } else { format!("{first} and {} more", outputs.len() - 1) };
        let sizes = if sizes.is_empty() { "no input size".into() } else { sizes.join(", ") };
        table.row([cell(HEADING, "output"), plain(format!("{names}: {sizes}"))]);
    }
    console.line("");
    table.print(console);
    print_rest(flags, groups.len(), "output", console);
}

pub fn print_caveats(cost: &Cost, console: &mut Console) {
    let mut table = Table::default();
    for caveat in &cost.caveats {
        let label = if caveat.kind.is_bound() { "a bound" } else { "left out" };
        let (operator, place) = match (&caveat.node, caveat.count) {
            (Some(node), 1) => (node.operator.as_str(), node.name.clone()),
            (Some(node), count) => (node.operator.as_str(), format!("{} and {} more", node.name, count - 1)),
            (None, _) => (if caveat.kind.is_bound() { "the model" } else { "an input" }, String::new()),
        };
        table.row([cell(DOUBTFUL, label), plain(format!("{operator}: {}", caveat.kind)), cell(FAINT, place)]);
    }
    for unknown in &cost.unknowns {
        let origin = format!("{} at {}", unknown.cause, site(&unknown.node, &unknown.input));
        table.row([cell(DOUBTFUL, "unknown"), plain(bounded(unknown)), cell(FAINT, origin)]);
    }
    table.print(console);
}
