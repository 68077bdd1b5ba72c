//! `shapecheck check`: the input sizes that a model accepts, and whether it passes the gates that were asked for.

mod contract;
mod samples;

use std::path::{Path, PathBuf};

use clap::Args;
use shapecheck::deploy::{Feed, RangeCheck, SizeRange, Verdict};
use shapecheck::document::{Check, Outcome};
use shapecheck::{Analysis, Code, Diagnostic, Options, Role, SampleCheck, SampleVerdict, Value, printable};

pub use self::contract::{print_broken, print_contract, print_range, print_rejection};
pub use self::samples::print_placements;
use self::samples::print_samples;
use super::explain::print_gaps;
use super::print_unchecked;
use crate::console::{BAD, Console, Failure, GOOD, HEADING, Status, count};
use crate::flags::{AnalysisFlags, open};
use crate::json;
use crate::spellings::{FedShape, List, items};

const EXAMPLES: &str = "\
Examples:
  shapecheck check model.onnx
  shapecheck check model.onnx --dim sequence_length=600
  shapecheck check model.onnx --range batch=1..8 --range height=32..1024:32 --dim width=640
  shapecheck check model.onnx --shape image=1x3x224x224
  shapecheck check model.onnx --feed request.npz
  shapecheck check model.onnx --samples batch
  shapecheck check models/*.onnx --deny frozen-size --require-exact";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// One or more .onnx, .onnxtxt, .textproto or .json files, or - for a .onnx model on standard input
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// Exit with 1 unless the model is proved to accept every size in this range, as in seq=1..512 or h=32..640:32
    #[arg(long = "range", value_name = "NAME=LO..HI[:STEP]")]
    ranges: Vec<List<SizeRange>>,
    /// Check a shape against an input's declared type and the contract, as in x=1x3x224x224 or x=float[1,3,224,224]
    #[arg(long = "shape", value_name = "NAME=SHAPE")]
    shapes: Vec<List<FedShape>>,
    /// The same for all inputs, from a file that numpy.savez wrote
    #[arg(long, value_name = "FILE.npz")]
    feed: Option<PathBuf>,
    /// Exit with 1 unless each sample that this size counts is proved to get the outputs that it gets alone
    #[arg(long, value_name = "NAME")]
    samples: Option<String>,
    /// Exit with 1 if any value's shape is not a formula of the input sizes
    #[arg(long)]
    require_exact: bool,
    /// Exit with 1 if any size is not a number, and say what is left to pin
    #[arg(long)]
    require_static: bool,
    /// Give routine bounds, such as batch >= 1, rows of their own
    #[arg(long)]
    all: bool,
    /// Print JSON: an object for one model, and a list of them under `models` for several
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    analysis: AnalysisFlags,
}

impl Flags {
    fn has_feed(&self) -> bool {
        self.feed.is_some() || !self.shapes.is_empty()
    }

    fn feed(&self) -> Result<Option<Feed>, Failure> {
        let stored = self.feed.as_ref().map(Feed::open).transpose()?.unwrap_or_default();
        let feed = items(&self.shapes).fold(stored, |feed, fed| feed.input(fed.name, fed.elem, &fed.shape));
        Ok(self.has_feed().then_some(feed))
    }
}

pub fn run(flags: &Flags, console: &mut Console) -> Result<Status, Failure> {
    let (options, feed) = (flags.analysis.options()?.require_loadable(true), flags.feed()?);
    let (mut worst, mut documents) = (Status::Consistent, Vec::new());
    let is_alone = flags.models.len() == 1;
    for (position, path) in flags.models.iter().enumerate() {
        if !is_alone && !flags.json {
            let gap = if position == 0 { "" } else { "\n" };
            console.line(format_args!("{gap}{HEADING}{}{HEADING:#}", printable(&path.to_string_lossy())));
        }
        match check(path, &options, feed.as_ref(), flags, console) {
            Ok((status, document)) => {
                documents.extend(document.map(Outcome::Done));
                worst = worst.max(status);
            }
            Err(failure) if is_alone => return Err(failure),
            Err(failure) => {
                documents.push(json::failed(path, &failure));
                worst = console.fail(failure);
            }
        }
    }
    if flags.json {
        json::print_each(console, documents);
    }
    Ok(worst)
}

/// How a model has done at the gates that the flags ask for.
struct Gates {
    /// The paths of the values that `--require-exact` objects to.
    inexact: Vec<String>,
    range: Option<RangeCheck>,
    samples: Option<SampleCheck>,
    is_too_dynamic: bool,
}

impl Gates {
    fn new(flags: &Flags, analysis: &Analysis, samples: Option<SampleCheck>) -> Result<Self, Failure> {
        let objects_to =
            |value: &Value| flags.require_exact && !value.precision().is_exact() && value.role() != Role::Constant;
        let ranges: Vec<SizeRange> = items(&flags.ranges).collect();
        let has_ranges = !ranges.is_empty() && !has_bad_feed(analysis);
        Ok(Self {
            inexact: analysis.values().filter(objects_to).map(|value| value.path()).collect(),
            range: has_ranges.then(|| analysis.check_ranges(&ranges)).transpose()?,
            samples,
            is_too_dynamic: flags.require_static && !analysis.is_static(),
        })
    }

    fn are_passed(&self) -> bool {
        let is_proved = self.range.as_ref().is_none_or(|range| range.verdict == Verdict::Proved);
        let are_apart = self.samples.as_ref().is_none_or(|check| check.verdict == SampleVerdict::Apart);
        is_proved && are_apart && self.inexact.is_empty() && !self.is_too_dynamic
    }
}

fn has_bad_feed(analysis: &Analysis) -> bool {
    analysis.diagnostics().iter().any(|found| found.code == Code::BadFeed)
}

/// Prints what there is to say of one model, unless that is JSON, which it returns.
fn check(
    path: &Path,
    options: &Options,
    feed: Option<&Feed>,
    flags: &Flags,
    console: &mut Console,
) -> Result<(Status, Option<Check>), Failure> {
    let general = open(path)?.analyze(options)?;
    // The answer is about every batch, and not about one feed.
    let samples = flags.samples.as_ref().map(|size| general.check_samples(size)).transpose()?;
    let analysis = feed.map(|feed| general.with_feed(feed)).transpose()?.unwrap_or(general);
    let gates = Gates::new(flags, &analysis, samples)?;
    let status = if gates.are_passed() { Status::of(&analysis) } else { Status::InError };
    let documents = analysis.documents(path);
    let (rejection, mut document) = (documents.source().rejection(), flags.json.then(|| documents.check()));
    match (&mut document, rejection) {
        (Some(document), _) => {
            (document.inexact, document.range) = (gates.inexact, gates.range.as_ref().map(Into::into));
            document.samples = gates.samples.as_ref().map(Into::into);
        }
        (None, Some(rejection)) => print_rejection(rejection, console),
        (None, None) if has_bad_feed(&analysis) => {
            console.line(format_args!("{BAD}the model does not take this feed{BAD:#}"))
        }
        (None, None) if analysis.has_own_error() => console.line(format_args!("{BAD}the model is in error{BAD:#}")),
        (None, None) => print(flags, &analysis, &gates, console),
    }
    // The broken requirement says more than the error that it leads to.
    let is_news = |found: &&Diagnostic| rejection.is_none() || !found.is_error() || !found.code.strikes_at_run_time();
    console.diagnostics(&analysis.diagnostics().iter().filter(is_news).cloned().collect::<Vec<_>>());
    Ok((status, document))
}

fn print(flags: &Flags, analysis: &Analysis, gates: &Gates, console: &mut Console) {
    // The verdict on ranges has the lines that bear on it.
    if gates.range.is_none() || flags.all {
        print_contract(analysis, flags.all, console);
    }
    match &gates.range {
        Some(range) => print_range(range, console),
        None => print_conclusion(analysis, flags.analysis.chooses_sizes() || flags.has_feed(), console),
    }
    gates.samples.iter().for_each(|check| print_samples(check, console));
    if gates.is_too_dynamic {
        let sizes = analysis.input_sizes().join(", ");
        let advice = if sizes.is_empty() { String::new() } else { format!("; still to pin with --dim: {sizes}") };
        console.line(format_args!("{BAD}the model is not static{BAD:#}{advice}"));
        print_gaps(&analysis.gaps(), flags.all, console);
    } else if flags.require_static {
        console.line(format_args!("{GOOD}every size is a number{GOOD:#}"));
    }
    if let Some(first) = gates.inexact.first() {
        let all = count(gates.inexact.len(), "value");
        console.complain(
            BAD,
            "error",
            format_args!("{all} without an exact shape, first {}; `shapecheck explain` says why", printable(first)),
        );
    }
}

fn print_conclusion(analysis: &Analysis, chooses_sizes: bool, console: &mut Console) {
    let (contract, unchecked) = (analysis.contract(), analysis.unchecked_nodes());
    let is_open = !contract.requirements.is_empty() || !contract.guarded.is_empty();
    let known = if unchecked.is_empty() { "" } else { "known " };
    match (chooses_sizes, is_open) {
        (true, false) => console.line(format_args!("{GOOD}these sizes meet every {known}requirement{GOOD:#}")),
        (true, true) => {
            console.line(format_args!("{GOOD}these sizes break no {known}requirement{GOOD:#}; those above remain"))
        }
        (false, false) => console.line(format_args!("{GOOD}no {known}requirement on the input sizes{GOOD:#}")),
        (false, true) => {}
    }
    print_unchecked(&unchecked, console);
}
