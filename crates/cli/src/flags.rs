//! The flags that every command which analyses a model shares.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use shapecheck::rule::Rules;
use shapecheck::{Code, Condition, Formula, Model, Options, Type};
use shapecheck_onnx::STANDARD_OUTPUT;

use crate::console::Failure;
use crate::spellings::{Assignment, Denial, Elements, List, items};

#[derive(Args, Clone)]
#[command(next_help_heading = "Analysis")]
pub struct AnalysisFlags {
    /// Pin, relate or rename input sizes, as in batch=1,seq=128 or "total=past + seq"
    #[arg(long = "dim", value_name = "NAME=FORMULA")]
    dims: Vec<List<Assignment<Formula>>>,
    /// Replace an input's declared type, as in "x=float[n,3,h,w]"
    #[arg(long = "input", value_name = "NAME=TYPE")]
    inputs: Vec<Assignment<Type>>,
    /// Fix the elements of a small input, as in sr=16000, use_cache=true or scales=1,1,2,2
    #[arg(long = "value", value_name = "NAME=V[,V...]")]
    values: Vec<List<Assignment<Elements>>>,
    /// Take a condition for granted, as in "h % 32 == 0" or "nonzero_1 <= 100"
    #[arg(long = "assume", value_name = "CONDITION")]
    assumptions: Vec<Condition>,
    /// Give custom operators the rules in this file; a later file wins
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// Give each axis of the inputs a size of its own, whatever the model names it
    #[arg(long)]
    separate_axes: bool,
    /// Make a declared type that differs from the inferred one an error
    #[arg(long)]
    strict: bool,
    /// Make the warnings of this code errors, as in frozen-size, or with `warnings` all of them
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    deny: Vec<Denial>,
    /// Leave out the warnings of this code
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    allow: Vec<Code>,
    /// Believe the declared types of all values
    #[arg(long)]
    trust_declared: bool,
    /// Take an input that has an initializer for a constant
    #[arg(long)]
    freeze_initializers: bool,
    /// Give up on the shapes of a loop's states after this many passes over its body
    #[arg(long, value_name = "N")]
    max_passes: Option<usize>,
}

impl AnalysisFlags {
    /// Whether the user has said anything about the input sizes.
    pub fn chooses_sizes(&self) -> bool {
        !(self.dims.is_empty() && self.inputs.is_empty() && self.assumptions.is_empty())
    }

    /// Takes `--input` out, for a command to which it means the types of its result.
    pub fn take_inputs(&mut self) -> Vec<Assignment<Type>> {
        std::mem::take(&mut self.inputs)
    }

    pub fn options(&self) -> Result<Options, Failure> {
        let mut options = Options::new()
            .separate_axes(self.separate_axes)
            .strict(self.strict)
            .trust_declared(self.trust_declared)
            .freeze_initializers(self.freeze_initializers);
        options = items(&self.dims).fold(options, |options, Assignment(name, size)| options.dim(name, size));
        options = self.inputs.iter().cloned().fold(options, |options, Assignment(name, ty)| options.input(name, ty));
        options = items(&self.values).fold(options, |options, Assignment(name, given)| options.value(name, given.0));
        options = self.allow.iter().copied().fold(options, Options::allow);
        options = self.deny.iter().fold(options, |options, denial| match *denial {
            Denial::Warnings => options.deny_warnings(true),
            Denial::Code(code) => options.deny(code),
        });
        options = self.assumptions.iter().cloned().fold(options, Options::assume);
        for path in &self.rules {
            options = options.rules(Rules::open(path)?);
        }
        Ok(self.max_passes.into_iter().fold(options, Options::max_passes))
    }
}

/// Reads the path of an output, with `-` for standard output.
pub fn target() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| if path == Path::new("-") { STANDARD_OUTPUT.into() } else { path })
}

/// Opens a file, or reads standard input for `-`.
pub fn open(path: &Path) -> Result<Model, Failure> {
    if path != Path::new("-") {
        return Ok(Model::open(path)?);
    }
    // One byte more than a model can have, so that an endless stream is refused.
    const MOST: u64 = 1 << 31;
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MOST)
        .read_to_end(&mut bytes)
        .map_err(|error| Failure::Message(format!("cannot read standard input: {error}")))?;
    Ok(Model::from_bytes(bytes)?)
}
