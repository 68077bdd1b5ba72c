//! The `shapecheck` command: flags and rendering. It is a library so that the Python package and the tests can run it.

mod clauses;
mod commands;
mod console;
mod flags;
mod json;
mod progress;
mod spellings;
mod table;

use std::ffi::OsString;
use std::io::Write;

use clap::{CommandFactory, Parser, Subcommand};
use terminal_size::terminal_size_of;

use crate::commands::{check, cost, explain, fold, infer, ops, profile, relax, report, simplify};
use crate::console::{Console, Failure, Status};

const EXAMPLES: &str = "\
Examples:
  shapecheck model.onnx                          the type of every value
  shapecheck model.onnx -o typed.onnx            the model with its value_info filled in
  shapecheck check model.onnx                    the input sizes that it accepts
  shapecheck check model.onnx --dim seq=600      whether this size runs
  shapecheck profile model.onnx --range n=1..8   shapes for TensorRT that are proved to run
  shapecheck explain model.onnx logits           where a value's sizes come from
  shapecheck fold model.onnx -o folded.onnx      the model with its constants folded
  shapecheck simplify model.onnx -o out.onnx     the model with fewer nodes
  shapecheck relax model.onnx -o out.onnx        the model for any batch size
  shapecheck cost model.onnx                     FLOPs and memory as formulas
  shapecheck report model.onnx -o page.html      all of it as a page to explore

Exit status: 0 if the model is consistent, 1 if it is in error or fails a check that was asked for, 2 for bad usage
or a file that cannot be used.";

/// Symbolic shape inference for ONNX. `shapecheck MODEL` is short for `shapecheck infer MODEL`.
#[derive(Parser)]
#[command(name = "shapecheck", bin_name = "shapecheck", version, after_help = EXAMPLES, arg_required_else_help = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Show the type of every value, or write the model with them
    Infer(infer::Flags),
    /// Show which input sizes a model accepts, or whether it runs at given ones
    Check(check::Flags),
    /// Derive min, opt and max shapes that run, for TensorRT
    Profile(profile::Flags),
    /// Show where a value's sizes come from, or the root causes of all unknowns
    Explain(explain::Flags),
    /// Write the model with constants for all that is known ahead of time
    Fold(fold::Flags),
    /// Write the model folded, and with fewer nodes
    Simplify(simplify::Flags),
    /// Write a static model with its batch, its lengths or its image size set free
    Relax(relax::Flags),
    /// Show parameters, FLOPs and memory as formulas of the input sizes, or at given ones
    Cost(cost::Flags),
    /// Write a web page on which to explore shapes and costs at any input sizes
    Report(report::Flags),
    /// List the operators that have rules, or those that a model uses
    Ops(ops::Flags),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command on the process's own streams, and returns its exit status. The first argument is the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    // The limits on nesting are made for the stack of a main thread on Linux and macOS. On Windows that has 1 MiB.
    const STACK: usize = 8 << 20;
    let arguments = arguments.into_iter().collect();
    if !cfg!(windows) {
        return run_on_own_streams(arguments);
    }
    let thread = std::thread::Builder::new().stack_size(STACK).spawn(|| run_on_own_streams(arguments));
    thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn run_on_own_streams(arguments: Vec<OsString>) -> u8 {
    let (mut out, mut err) = (anstream::stdout(), anstream::stderr());
    let mut console = Console::new(&mut out, &mut err);
    console.is_last = true;
    let sizes = [terminal_size_of(std::io::stdout()), terminal_size_of(std::io::stderr())];
    console.widths = sizes.map(|size| size.map(|(width, _)| width.0.into()));
    run_on(arguments, console)
}

/// Runs the command, and returns its exit status. What it writes has ANSI styles, for the caller to strip.
#[doc(hidden)]
pub fn run(arguments: impl IntoIterator<Item = OsString>, out: &mut dyn Write, err: &mut dyn Write) -> u8 {
    run_on(arguments, Console::new(out, err))
}

fn run_on(arguments: impl IntoIterator<Item = OsString>, mut console: Console) -> u8 {
    let status = dispatch(arguments.into_iter().collect(), &mut console);
    console.finish(status)
}

fn dispatch(mut arguments: Vec<OsString>, console: &mut Console) -> Result<Status, Failure> {
    let is_command =
        |word: &str| Command::has_subcommand(word) || ["help", "-h", "--help", "-V", "--version"].contains(&word);
    if arguments.get(1).is_some_and(|first| !first.to_str().is_some_and(is_command)) {
        arguments.insert(1, "infer".into());
    }
    match Arguments::try_parse_from(arguments)?.command {
        Command::Infer(flags) => infer::run(&flags, console),
        Command::Check(flags) => check::run(&flags, console),
        Command::Profile(flags) => profile::run(&flags, console),
        Command::Explain(flags) => explain::run(&flags, console),
        Command::Fold(flags) => fold::run(&flags, console),
        Command::Simplify(flags) => simplify::run(&flags, console),
        Command::Relax(flags) => relax::run(flags, console),
        Command::Cost(flags) => cost::run(&flags, console),
        Command::Report(flags) => report::run(&flags, console),
        Command::Ops(flags) => ops::run(&flags, console),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "shapecheck", &mut script);
            console.print(String::from_utf8_lossy(&script));
            Ok(Status::Consistent)
        }
    }
}
