//! `shapecheck simplify`: the model folded, and rewritten with fewer nodes.

use std::path::Path;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use shapecheck::document::Documents;
use shapecheck::{Folded, Pass, Simplified, SimplifyOptions};

use super::writing::{self, Rewritten, WritingFlags};
use crate::console::{Console, DOUBTFUL, FAINT, Failure, HEADING, Status};
use crate::json;
use crate::table::{Table, cell, plain};

const EXAMPLES: &str = "\
Examples:
  shapecheck simplify model.onnx -o simple.onnx
  shapecheck simplify model.onnx -o static.onnx --dim batch=1 --exact
  shapecheck simplify model.onnx -o backbone.onnx --outputs features --skip loops";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// Leave a pass out
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = passes())]
    skip: Vec<Pass>,
    /// Leave out the passes that change how floats are rounded
    #[arg(long)]
    exact: bool,
    /// Keep the names that the outputs declare for their sizes, in the place of formulas
    #[arg(long)]
    keep_output_names: bool,
    /// Cut the model before these values, and make them inputs
    #[arg(long = "inputs", id = "cut_inputs", value_name = "NAME", value_delimiter = ',')]
    inputs: Vec<String>,
    /// Cut the model after these values, and make them its only outputs
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    outputs: Vec<String>,
    #[command(flatten)]
    writing: WritingFlags,
}

fn passes() -> impl TypedValueParser<Value = Pass> {
    let names = Pass::all().map(|pass| PossibleValue::new(pass.name()).help(pass.summary()));
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

pub fn run(flags: &Flags, console: &mut Console) -> Result<Status, Failure> {
    let mut options = SimplifyOptions::new().exact(flags.exact).keep_output_names(flags.keep_output_names);
    options = flags.skip.iter().copied().fold(options, SimplifyOptions::skip);
    options = flags.inputs.iter().fold(options, SimplifyOptions::input);
    options = flags.outputs.iter().fold(options, SimplifyOptions::output);
    writing::run(&flags.writing, console, |analysis, fold| analysis.simplify(&options.fold(fold)))
}

impl Rewritten for Simplified {
    fn folded(&self) -> &Folded {
        self
    }

    fn print_json(&self, documents: &Documents, output: &Path, data_file: Option<&Path>, console: &mut Console) {
        json::print(console, documents.simplify(self, output, data_file));
    }

    fn print_details(&self, console: &mut Console) {
        let busy: Vec<_> = self.passes().iter().filter(|tally| tally.rewrites > 0).collect();
        let mut table = Table::default();
        if !busy.is_empty() {
            table.row([cell(HEADING, "pass"), cell(HEADING, "rewrites")]);
        }
        for tally in &busy {
            let rewrites = format!("{:>width$}", tally.rewrites, width = "rewrites".len());
            table.row([plain(tally.pass.name()), plain(rewrites), cell(FAINT, tally.pass.summary())]);
        }
        table.print(console);
        let rounding: Vec<_> =
            busy.iter().map(|it| it.pass).filter(|it| it.changes_rounding()).map(Pass::name).collect();
        if !rounding.is_empty() {
            let names = rounding.join(", ");
            console.line(format_args!(
                "{DOUBTFUL}floats may round differently{DOUBTFUL:#} after {names}; --exact skips those"
            ));
        }
    }
}
