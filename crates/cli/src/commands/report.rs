//! `shapecheck report`: one web page on which to explore a model's shapes and costs.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use shapecheck::printable;
use shapecheck_onnx::{is_same_file, write_atomically};

use crate::console::{Console, Failure, Status};
use crate::flags::{AnalysisFlags, open, target};
use crate::json;

const EXAMPLES: &str = "\
Examples:
  shapecheck report model.onnx -o report.html
  shapecheck report model.onnx --dim batch=1 -o report.html";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// A .onnx, .onnxtxt, .textproto or .json file, or - for a .onnx model on standard input
    model: PathBuf,
    /// The page to write, or - for standard output
    #[arg(short, long, value_name = "FILE", value_parser = target())]
    output: PathBuf,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    analysis: AnalysisFlags,
}

pub fn run(flags: &Flags, console: &mut Console) -> Result<Status, Failure> {
    let target = flags.output.to_string_lossy();
    let unwritable = |reason: String| Failure::Message(format!("cannot write {}: {reason}", printable(&target)));
    let is_target = |file: &Path| is_same_file(file, &flags.output);
    if is_target(&flags.model) {
        return Err(unwritable("it is the model itself".into()));
    }
    let analysis = open(&flags.model)?.analyze(&flags.analysis.options()?)?;
    if analysis.model().external_files().iter().any(|data| is_target(&flags.model.with_file_name(data))) {
        return Err(unwritable("it holds the external data of the model".into()));
    }
    console.make_way_for(&flags.output);
    let documents = analysis.documents(&flags.model);
    let page = documents.page();
    write_atomically(&flags.output, false, |file| file.write_all(page.as_bytes()))
        .map_err(|error| unwritable(error.to_string()))?;
    if flags.json {
        json::print(console, documents.report(&flags.output));
    } else {
        console.line(format_args!("wrote {}", printable(&target)));
    }
    console.diagnostics(analysis.diagnostics());
    Ok(Status::of(&analysis))
}
