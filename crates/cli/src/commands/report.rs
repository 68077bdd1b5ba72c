//! `shapecheck report`: one web page on which to explore a model's shapes and costs.

use std::path::PathBuf;

use clap::Args;
use shapecheck::printable;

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
    let analysis = open(&flags.model)?.analyze(&flags.analysis.options()?)?;
    console.make_way_for(&flags.output);
    let documents = analysis.documents(&flags.model);
    documents.save_page(&flags.output)?;
    if flags.json {
        json::print(console, documents.report(&flags.output));
    } else {
        console.line(format_args!("wrote {}", printable(&flags.output.to_string_lossy())));
    }
    console.diagnostics(analysis.diagnostics());
    Ok(Status::of(&analysis))
}
