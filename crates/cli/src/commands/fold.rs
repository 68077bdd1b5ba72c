//! `shapecheck fold`: the model with constants for what is known ahead of time.

use std::path::Path;

use clap::Args;
use shapecheck::Folded;
use shapecheck::document::Documents;

use super::writing::{self, Rewritten, WritingFlags};
use crate::console::{Console, Failure, Status};
use crate::json;

const EXAMPLES: &str = "\
Examples:
  shapecheck fold model.onnx -o folded.onnx
  shapecheck fold model.onnx -o static.onnx --dim batch=1 --dim seq=128
  shapecheck fold model.onnx -o folded.onnx --assume 'batch >= 1' --size-limit 16MiB";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    #[command(flatten)]
    writing: WritingFlags,
}

pub fn run(flags: &Flags, console: &mut Console) -> Result<Status, Failure> {
    writing::run(&flags.writing, console, |analysis, options| analysis.fold(&options))
}

impl Rewritten for Folded {
    fn folded(&self) -> &Folded {
        self
    }

    fn print_json(&self, documents: &Documents, output: &Path, data_file: Option<&Path>, console: &mut Console) {
        json::print(console, documents.fold(self, output, data_file));
    }
}
