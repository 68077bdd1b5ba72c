//! The flags that every command which analyses a model shares.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use shapecheck::rule::Rules;
use shapecheck::{Condition, Formula, Model, Options, Type};

use crate::console::{Failure, STANDARD_OUTPUT};

#[derive(Args, Clone)]
#[command(next_help_heading = "Analysis")]
pub struct AnalysisFlags {
    /// Pin or relate an input size, as in batch=1 or "total=past + seq"
    #[arg(long = "dim", value_name = "NAME=FORMULA", value_parser = assignment::<Formula>)]
    dims: Vec<(String, Formula)>,
    /// Replace an input's declared type, as in "x=float[n,3,h,w]"
    #[arg(long = "input", value_name = "NAME=TYPE", value_parser = assignment::<Type>)]
    inputs: Vec<(String, Type)>,
    /// Take a condition on the input sizes for granted, as in "h % 32 == 0"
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

/// A name may hold an `=`, and a formula or a type cannot.
pub fn assignment<T: std::str::FromStr<Err: ToString>>(text: &str) -> Result<(String, T), String> {
    let (name, value) = text.rsplit_once('=').ok_or("expected a name, `=` and a value")?;
    Ok((name.trim().into(), value.parse().map_err(|error: T::Err| error.to_string())?))
}

impl AnalysisFlags {
    /// Whether the user has said anything about the input sizes.
    pub fn chooses_sizes(&self) -> bool {
        !(self.dims.is_empty() && self.inputs.is_empty() && self.assumptions.is_empty())
    }

    pub fn options(&self) -> Result<Options, Failure> {
        let mut options = Options::new()
            .separate_axes(self.separate_axes)
            .strict(self.strict)
            .trust_declared(self.trust_declared)
            .freeze_initializers(self.freeze_initializers);
        options = self.dims.iter().cloned().fold(options, |options, (name, size)| options.dim(name, size));
        options = self.inputs.iter().cloned().fold(options, |options, (name, ty)| options.input(name, ty));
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
