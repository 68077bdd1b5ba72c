//! `shapecheck relax`: a static model with some of its sizes set free.

use std::collections::HashMap;
use std::path::Path;

use clap::Args;
use shapecheck::document::Documents;
use shapecheck::{Folded, RelaxOptions, Relaxed, printable};

use super::check::{print_contract, print_placements};
use super::print_unchecked;
use super::writing::{self, Rewritten, WritingFlags, print_assumptions};
use crate::console::{Console, DOUBTFUL, FAINT, Failure, GOOD, Status, count};
use crate::json;
use crate::spellings::{Assignment, List, items};
use crate::table::{Table, cell, plain};

const EXAMPLES: &str = "\
Examples:
  shapecheck relax model.onnx -o batched.onnx
  shapecheck relax model.onnx -o any_size.onnx --input \"image=float[batch,3,height,width]\"
  shapecheck relax model.onnx -o batched.onnx --input \"x=float[50,n,24]\" --samples n";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("inputs", |it| it.help("Free the axes that this type names, as in \"x=float[seq,batch,24]\"").help_heading(None)))]
pub struct Flags {
    /// The size that counts the samples, if that is not `batch`
    #[arg(long, value_name = "NAME")]
    samples: Option<String>,
    /// What a declared size was when the model was exported, where the model does not show it
    #[arg(long, value_name = "NAME=N")]
    traced: Vec<List<Assignment<i64>>>,
    #[command(flatten)]
    writing: WritingFlags,
}

pub fn run(mut flags: Flags, console: &mut Console) -> Result<Status, Failure> {
    let inputs = flags.writing.analysis.take_inputs().into_iter();
    let mut options = inputs.fold(RelaxOptions::new(), |options, Assignment(name, ty)| options.input(name, ty));
    options = flags.samples.iter().fold(options, RelaxOptions::samples);
    options = items(&flags.traced).fold(options, |options, Assignment(name, size)| options.traced(name, size));
    writing::run(&flags.writing, console, |analysis, fold| analysis.relax(&options.fold(fold)))
}

impl Rewritten for Relaxed {
    fn folded(&self) -> &Folded {
        self
    }

    fn print_json(&self, documents: &Documents, output: &Path, data_file: Option<&Path>, console: &mut Console) {
        json::print(console, documents.relax(self, output, data_file));
    }

    fn print_summary(&self, console: &mut Console) {
        let analysis = self.analysis();
        let (mut table, mut olds) = (Table::default(), HashMap::<&str, Vec<String>>::new());
        for axis in self.axes().iter().filter(|axis| axis.was.constant().is_some()) {
            olds.entry(&axis.input).or_default().push(format!("{} was {}", axis.now, axis.was));
        }
        let inputs = analysis.inputs().into_iter().map(|it| ("input", it));
        for (role, value) in inputs.chain(analysis.outputs().into_iter().map(|it| ("output", it))) {
            let olds = olds.remove(value.name()).unwrap_or_default();
            table.row([plain(role), plain(value.name()), plain(value.ty()), cell(FAINT, olds.join(", "))]);
        }
        table.print(console);
        print_formulas(self, console);
        print_contract(analysis, false, console);
        let mut assumptions = self.assumptions().to_vec();
        assumptions.retain(|it| !analysis.contract().assumptions.iter().any(|shown| shown.condition == it.condition));
        print_assumptions(&assumptions, console);
        print_unchecked(&analysis.unchecked_nodes(), console);
        if let Some(batch) = self.batch() {
            print_placements(self.outputs(), console);
            let batch = printable(batch);
            console.line(format_args!(
                "{GOOD}proved:{GOOD:#} at any {batch}, each sample gets the outputs that it gets alone"
            ));
        }
        if self.axes().iter().any(|axis| Some(&*axis.now) != self.batch()) {
            console.line(format_args!(
                "{DOUBTFUL}solved:{DOUBTFUL:#} the result is the original at the old sizes; compare it with the source at others"
            ));
        }
    }
}

/// Each layer of a model has the same formulas, so the nodes that share one share a line.
fn print_formulas(relaxed: &Relaxed, console: &mut Console) {
    let (mut lines, mut places) = (Vec::<(String, Vec<String>)>::new(), HashMap::new());
    for formula in relaxed.formulas() {
        let (node, change) = (&formula.node, format!("{} -> {}", formula.was, formula.now));
        let place = format!("{node} {}[{}]", formula.operand, formula.index);
        let at = *places.entry(change.clone()).or_insert(lines.len());
        lines.extend((at == lines.len()).then(|| (change, Vec::new())));
        lines[at].1.push(place);
    }
    if !lines.is_empty() {
        let formulas = if relaxed.formulas().len() == 1 { "a formula" } else { "formulas" };
        console.line(format_args!("{} turned into {formulas}:", count(relaxed.formulas().len(), "constant")));
    }
    let mut table = Table::default();
    lines
        .into_iter()
        .for_each(|(change, places)| table.row([plain(format!("  {change}")), cell(FAINT, places.join(", "))]));
    table.print(console);
}
