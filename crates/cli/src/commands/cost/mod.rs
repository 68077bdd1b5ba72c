//! `shapecheck cost`: parameters, FLOPs and memory, as formulas or at chosen sizes.

mod grid;
mod summary;
mod sweep;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::Args;
use shapecheck::document::{self, CostOutcome, Outcome};
use shapecheck::{Analysis, Clause, Code, Cost, Error, Figures, Options, printable};

use self::grid::Grid;
use self::sweep::Sweep;
use super::check::print_rejection;
use crate::console::{Console, DOUBTFUL, Failure, Status};
use crate::flags::{AnalysisFlags, open};
use crate::json;
use crate::spellings::{Assignment, List, numbers};

const EXAMPLES: &str = "\
Examples:
  shapecheck cost model.onnx                                        formulas of the input sizes
  shapecheck cost model.onnx --dim batch=1 --dim seq=128            numbers
  shapecheck cost model.onnx --dim batch=1 --sweep seq=1..4096      a row for each size
  shapecheck cost model.onnx --dim batch=1 --fit 2GiB --vary seq    the largest size that fits
  shapecheck cost models/*.onnx --csv                               a row for each model";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// One or more .onnx, .onnxtxt, .textproto or .json files, or - for a .onnx model on standard input
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// A row for each value of a size: 1..4096 doubles, 0..100:10 steps, 1,3,8 lists
    #[arg(long = "sweep", value_name = "NAME=VALUES", conflicts_with = "fit")]
    sweeps: Vec<Sweep>,
    /// Find the largest size at which weights and peak activations fit in this, as in 2GiB
    #[arg(long, value_name = "BYTES", requires = "vary")]
    fit: Option<ByteSize>,
    /// The size that --fit varies
    #[arg(long, value_name = "NAME", requires = "fit")]
    vary: Option<String>,
    /// Let --fit allow this much more than it counts, for the runtime's own needs
    #[arg(long, value_name = "PERCENT", requires = "fit", default_value = "0", value_parser = percentage)]
    headroom: u32,
    /// Give a value to a size that depends on data, as in nonzero_1=100
    #[arg(long = "unknown", value_name = "NAME=NUMBER")]
    unknowns: Vec<List<Assignment<i64>>>,
    /// Put every other such size at its upper bound
    #[arg(long)]
    at_bounds: bool,
    /// Show every term, operator and module
    #[arg(long)]
    all: bool,
    /// Print the rows as CSV, with exact numbers
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Print JSON: an object for one model, and a list of them under `models` for several
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    analysis: AnalysisFlags,
}

fn percentage(text: &str) -> Result<u32, &'static str> {
    text.trim_end_matches('%').parse().map_err(|_| "expected a whole number of percent, as in 25")
}

impl Flags {
    fn chooses_points(&self) -> bool {
        self.fit.is_some() || !self.sweeps.is_empty() || !self.unknowns.is_empty() || self.at_bounds
    }

    fn cost<'a>(&self, analysis: &'a Analysis) -> Result<Cow<'a, Cost>, Error> {
        let cost = analysis.cost()?;
        let cost = if self.at_bounds { Cow::Owned(cost.with_unknowns_at_bounds()) } else { Cow::Borrowed(cost) };
        Ok(if self.headroom > 0 { Cow::Owned(cost.with_headroom(self.headroom)) } else { cost })
    }
}

/// The cost at some sizes, or the line of the contract that they break.
struct Point<'a> {
    /// The sizes that are swept or varied.
    sizes: Vec<(&'a str, i64)>,
    figures: Result<Figures, &'a Clause>,
}

/// One model's cost, with the points that the flags ask for. Where nothing fits there is none.
struct Costed<'a> {
    path: &'a Path,
    analysis: &'a Analysis,
    cost: &'a Cost,
    points: Vec<Point<'a>>,
}

impl<'a> Costed<'a> {
    fn new(flags: &'a Flags, path: &'a Path, analysis: &'a Analysis, cost: &'a Cost) -> Result<Self, Failure> {
        let given = numbers(&flags.unknowns);
        let advise = |error: Error| match error {
            Error::MissingSizes { .. } if cost.unknowns.is_empty() => Failure::Message(format!("{error}; use --dim")),
            Error::MissingSizes { .. } => {
                let other = if flags.at_bounds {
                    "--unknown for one that has no bound"
                } else {
                    "--unknown or --at-bounds for any other"
                };
                Failure::Message(format!("{error}; use --dim for an input size, and {other}"))
            }
            error => error.into(),
        };
        let chosen = match flags.fit.zip(flags.vary.as_deref()) {
            Some((budget, name)) => {
                let largest = cost.fit(budget.as_u64().into(), name, &given).map_err(advise)?;
                largest.map(|value| vec![(name, value)]).into_iter().collect()
            }
            None if flags.chooses_points() => sweep::combinations(&flags.sweeps)?,
            None => Vec::new(),
        };
        let point = |sizes: Vec<(&'a str, i64)>| {
            let all = [&given[..], &sizes].concat();
            let figures = match cost.broken_at(&all)? {
                Some(clause) => Err(clause),
                None => Ok(cost.at(&all)?),
            };
            Ok(Point { sizes, figures })
        };
        let points = chosen.into_iter().map(point).collect::<Result<_, Error>>().map_err(advise)?;
        Ok(Self { path, analysis, cost, points })
    }

    fn document(&self, flags: &Flags) -> CostOutcome {
        let point = |it: &Point| document::Point::new(&it.sizes, it.figures.as_ref().map_err(|clause| *clause));
        let fit = flags.fit.zip(flags.vary.as_deref()).map(|(budget, size)| {
            let largest = self.points.first().map(|point| point.sizes[0].1);
            let mut fit = document::Fit::new(budget.as_u64().into(), size, largest);
            fit.headroom = flags.headroom;
            fit
        });
        self.analysis.documents(self.path).cost(self.points.iter().map(point).collect(), fit)
    }
}

/// What is printed after the last model.
struct Gathered {
    grid: Grid,
    documents: Vec<Outcome<CostOutcome>>,
}

pub fn run(flags: &Flags, console: &mut Console) -> Result<Status, Failure> {
    let (options, is_alone) = (flags.analysis.options()?, flags.models.len() == 1);
    let (mut worst, mut gathered) = (Status::Consistent, Gathered { grid: Grid::new(flags), documents: Vec::new() });
    for path in &flags.models {
        worst = worst.max(match gather(flags, path, &options, &mut gathered, console) {
            Ok(status) => status,
            Err(failure) if is_alone => return Err(failure),
            Err(failure) => {
                gathered.documents.push(json::failed(path, &failure));
                console.fail(naming(path, failure))
            }
        });
    }
    let Gathered { grid, documents } = gathered;
    if flags.json {
        json::print_each(console, documents);
    } else if flags.csv || !is_alone {
        grid.print(console)?;
    }
    Ok(worst)
}

fn naming(path: &Path, failure: Failure) -> Failure {
    let (path, message) = (printable(&path.to_string_lossy()).into_owned(), failure.to_string());
    Failure::Message(if message.starts_with(&path) { message } else { format!("{path}: {message}") })
}

fn gather(
    flags: &Flags,
    path: &Path,
    options: &Options,
    gathered: &mut Gathered,
    console: &mut Console,
) -> Result<Status, Failure> {
    let (analysis, is_alone) = (open(path)?.analyze(options)?, flags.models.len() == 1);
    if !analysis.is_consistent() {
        let documents = analysis.documents(path);
        gathered.documents.push(Outcome::Done(documents.cost(Vec::new(), None)));
        if !is_alone {
            console.tell(naming(path, Failure::Message("has no cost".into())));
        }
        match documents.source().rejection() {
            Some(rejection) => console.aside(|console| print_rejection(rejection, console)),
            None => console.diagnostics(analysis.diagnostics()),
        }
        return Ok(Status::InError);
    }
    let cost = flags.cost(&analysis)?;
    let costed = Costed::new(flags, path, &analysis, &cost)?;
    if flags.json {
        gathered.documents.push(Outcome::Done(costed.document(flags)));
    } else {
        gathered.grid.add(&costed);
        if is_alone && flags.csv {
            console.aside(|console| summary::print_caveats(costed.cost, console));
        } else if is_alone {
            summary::print(flags, &costed, &gathered.grid, console)?;
        }
    }
    if is_alone {
        console.diagnostics(analysis.diagnostics());
    } else {
        // The other warnings of many models would bury the table, but this one says that a row's sizes cannot vary.
        for frozen in analysis.diagnostics().iter().filter(|found| found.code == Code::FrozenSize) {
            let message = naming(path, Failure::Message(frozen.message.clone()));
            console.complain(DOUBTFUL, "warning[frozen-size]", message);
        }
    }
    Ok(if flags.fit.is_some() && costed.points.is_empty() { Status::InError } else { Status::Consistent })
}
