//! `shapecheck profile`: the min, opt and max shapes that TensorRT asks for.

use std::path::PathBuf;

use bytesize::ByteSize;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use shapecheck::deploy::{LargestOutput, Profile, ProfileFormat, RangeCheck, SizeRange, Verdict};
use shapecheck::{Analysis, printable};

use super::check::{print_broken, print_range, print_rejection};
use super::{pins, print_unchecked};
use crate::console::{BAD, Console, DOUBTFUL, FAINT, Failure, GOOD, HEADING, Status};
use crate::flags::{AnalysisFlags, open};
use crate::json;
use crate::spellings::{Assignment, List, items, numbers};
use crate::table::{Table, cell, plain};

const EXAMPLES: &str = "\
Examples:
  shapecheck profile model.onnx --range batch=1..8 --range seq=1..512 --opt seq=128
  shapecheck profile model.onnx --dim batch=1 --range h=32..1280,w=32..1280 --for trtexec";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// A .onnx, .onnxtxt, .textproto or .json file, or - for a .onnx model on standard input
    model: PathBuf,
    /// The values of an input size, as in seq=1..512 or h=32..640:32; every other size must be pinned or follow
    #[arg(long = "range", value_name = "NAME=LO..HI[:STEP]")]
    ranges: Vec<List<SizeRange>>,
    /// The value of a size to optimise for, which is otherwise the middle of its range
    #[arg(long, value_name = "NAME=NUMBER")]
    opt: Vec<List<Assignment<i64>>>,
    /// Print only the arguments for this tool; the rest goes to standard error
    #[arg(long = "for", value_name = "TOOL", value_parser = tool())]
    tool: Option<ProfileFormat>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    analysis: AnalysisFlags,
}

fn tool() -> impl TypedValueParser<Value = ProfileFormat> {
    PossibleValuesParser::new(["trtexec", "polygraphy", "onnxruntime"]).try_map(|name| name.parse())
}

pub fn run(flags: &Flags, console: &mut Console) -> Result<Status, Failure> {
    let analysis = open(&flags.model)?.analyze(&flags.analysis.options()?.require_loadable(true))?;
    let (ranges, opt) = (Vec::from_iter(items(&flags.ranges)), numbers(&flags.opt));
    let Some(profile) = analysis.profile(&ranges, &opt)?.filter(|_| analysis.is_consistent()) else {
        return Ok(refuse(flags, &analysis, &analysis.check_ranges(&ranges)?, console));
    };
    let arguments = flags.tool.map(|tool| profile.arguments(tool)).transpose()?;
    match arguments {
        arguments if flags.json => {
            let mut document = analysis.documents(&flags.model).profile(&profile);
            document.arguments = arguments;
            json::print(console, document);
        }
        Some(arguments) => {
            print_arguments(&arguments, flags.tool == Some(ProfileFormat::Onnxruntime), console)?;
            console.aside(|console| print_caveats(&profile, console));
        }
        None => {
            print_shapes(&profile, console);
            if profile.between.verdict == Verdict::Proved && profile.between.unchecked.is_empty() {
                console.line(format_args!("{GOOD}every size between the ends meets every requirement{GOOD:#}"));
            }
            print_caveats(&profile, console);
        }
    }
    console.diagnostics(analysis.diagnostics());
    Ok(Status::Consistent)
}

fn refuse(flags: &Flags, analysis: &Analysis, range: &RangeCheck, console: &mut Console) -> Status {
    let documents = analysis.documents(&flags.model);
    if flags.json {
        json::print(console, documents.profile_refusal(range));
    }
    if let Some(rejection) = documents.source().rejection() {
        console.aside(|console| print_rejection(rejection, console));
        return Status::InError;
    }
    if analysis.is_consistent() {
        console.aside(|console| {
            console.line(format_args!("{BAD}there is no profile within these ranges{BAD:#}"));
            print_range(range, console);
        });
    }
    console.diagnostics(analysis.diagnostics());
    Status::InError
}

/// A provider's options take a line each. A command's arguments share one, quoted where a shell would act on a name.
fn print_arguments(arguments: &[String], are_options: bool, console: &mut Console) -> Result<(), Failure> {
    if let Some(unsafe_to_show) = arguments.iter().map(|it| (it, printable(it))).find(|(own, shown)| *own != shown) {
        return Err(Failure::Message(format!("`{}` has a control character; use --json", unsafe_to_show.1)));
    }
    let is_bare = |word: &str| word.chars().all(|mark| mark.is_ascii_alphanumeric() || "_-=:,./".contains(mark));
    let quoted = |word: &String| match shlex::try_quote(word) {
        Ok(quoted) if !are_options && !is_bare(word) => quoted.into_owned(),
        _ => word.clone(),
    };
    match arguments.iter().map(quoted).collect::<Vec<_>>() {
        words if words.is_empty() => console.tell("every input is static, so the tool needs no profile"),
        words => console.print(words.join(if are_options { "\n" } else { " " }) + "\n"),
    }
    Ok(())
}

fn print_shapes(profile: &Profile, console: &mut Console) {
    let heading = |first: &'static str| [first, "min", "opt", "max"].map(|word| cell(HEADING, word));
    let spelled = |shape: &Vec<i64>| match shape.iter().map(i64::to_string).collect::<Vec<_>>() {
        sizes if sizes.is_empty() => plain("scalar"),
        sizes => plain(sizes.join("x")),
    };
    let mut table = Table::default();
    if !profile.sizes.is_empty() {
        table.row(heading("size"));
        profile.sizes.iter().for_each(|(name, values)| table.row([plain(name)].into_iter().chain(values.map(plain))));
        table.row([]);
    }
    table.row(heading("input"));
    for input in &profile.inputs {
        table.row([plain(&input.name), spelled(&input.min), spelled(&input.opt), spelled(&input.max)]);
    }
    table.row([]);
    table.print(console);
    let mut table = Table::default();
    table.row(["output", "largest", "bytes"].map(|word| cell(HEADING, word)));
    for LargestOutput { name, ty, bytes, is_proved, .. } in &profile.outputs {
        let rounded =
            |bytes| u64::try_from(bytes).ok().filter(|&it| it >= 1024).map(|it| format!(" ({})", ByteSize(it)));
        let bytes = bytes.map_or("no bound".into(), |bytes| format!("{bytes}{}", rounded(bytes).unwrap_or_default()));
        table.row([
            plain(name),
            plain(ty),
            plain(bytes),
            cell(FAINT, if *is_proved { "" } else { "of the three feeds only" }),
        ]);
    }
    table.row([]);
    table.print(console);
}

fn print_caveats(profile: &Profile, console: &mut Console) {
    for hole in &profile.holes {
        console.line(format_args!(
            "{DOUBTFUL}some sizes between the ends do not run{DOUBTFUL:#}, such as {}",
            pins(&hole.example)
        ));
        print_broken(std::slice::from_ref(&hole.clause), console);
    }
    if profile.holes.is_empty() && profile.between.verdict != Verdict::Proved {
        print_range(&profile.between, console);
    }
    print_unchecked(
        if profile.unchecked.is_empty() { &profile.between.unchecked } else { &profile.unchecked },
        console,
    );
}
