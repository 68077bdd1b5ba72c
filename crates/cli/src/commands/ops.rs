//! `shapecheck ops`: the operators that have rules, and those that a model uses.

use std::path::PathBuf;

use clap::Args;
use shapecheck::document::{KnownOperators, UsedOperators};
use shapecheck::{KnownOperator, Support, UsedOperator, known_operators};

use crate::console::{Console, DOUBTFUL, FAINT, Failure, GOOD, HEADING, Status, count};
use crate::flags::{AnalysisFlags, open};
use crate::json;
use crate::table::{Table, cell, plain};

#[derive(Args)]
pub struct Flags {
    /// A model, to list the operators that it uses and whether they have rules
    model: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    analysis: AnalysisFlags,
}

pub fn run(flags: &Flags, console: &mut Console) -> Result<Status, Failure> {
    match &flags.model {
        Some(path) => {
            let operators = open(path)?.operators(&flags.analysis.options()?);
            if flags.json {
                json::print(console, UsedOperators::new(path, operators))
            } else {
                print_used(&operators, console)
            }
        }
        None if flags.json => json::print(console, KnownOperators::new(known_operators())),
        None => print_known(&known_operators(), console),
    }
    Ok(Status::Consistent)
}

fn print_known(operators: &[KnownOperator], console: &mut Console) {
    for (position, domain) in operators.chunk_by(|a, b| a.domain == b.domain).enumerate() {
        let (gap, covered) =
            (if position == 0 { "" } else { "\n" }, domain.iter().filter(|operator| operator.has_rule).count());
        console.line(format_args!(
            "{gap}{HEADING}{}{HEADING:#}: {covered} of {} with a rule",
            domain[0].domain,
            count(domain.len(), "operator")
        ));
        let mut table = Table::default();
        for operator in domain {
            let versions: Vec<String> = operator.versions.iter().map(ToString::to_string).collect();
            table.row([
                plain(format!("  {}", operator.name)),
                cell(FAINT, versions.join(" ")),
                cell(DOUBTFUL, caveat(operator)),
            ]);
        }
        table.print(console);
    }
    let never_run = operators.iter().filter(|operator| operator.never_run).count();
    console.line(format_args!(
        "\n{} never run against a runtime, for want of a kernel that runs on any CPU",
        count(never_run, "rule")
    ));
}

fn caveat(operator: &KnownOperator) -> &'static str {
    match (operator.has_rule, operator.never_run) {
        (false, _) => "no rule",
        (true, true) => "never run",
        (true, false) => "",
    }
}

fn print_used(operators: &[UsedOperator], console: &mut Console) {
    let mut table = Table::default();
    for operator in operators {
        let domain =
            operator.opset.map_or_else(|| operator.domain.clone(), |opset| format!("{} {opset}", operator.domain));
        let support = if operator.support == Support::Missing {
            cell(DOUBTFUL, "no rule")
        } else {
            cell(FAINT, operator.support.name())
        };
        table.row([cell(FAINT, domain), plain(&operator.name), plain(count(operator.nodes, "node")), support]);
    }
    table.print(console);
    match operators.iter().filter(|operator| operator.support == Support::Missing).count() {
        0 => console.line(format_args!("{GOOD}every operator has a rule{GOOD:#}")),
        missing => console.line(format_args!(
            "{DOUBTFUL}{} without a rule{DOUBTFUL:#}; --rules gives them one",
            count(missing, "operator")
        )),
    }
}
