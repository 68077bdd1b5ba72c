//! Rule files: one signature for each operator. `docs/rules.md` is the format's reference.

mod apply;
mod parse;
mod scanner;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use shapecheck_dim::Expr;
use shapecheck_engine::{CustomRules, ElemType, Error};
use shapecheck_types::internal::*;

const MAX_BYTES: usize = 4 << 20;

/// What a rule file says of one operator.
#[derive(Default)]
struct Signature {
    domain: String,
    name: String,
    attributes: Vec<IntAttribute>,
    inputs: Vec<Input>,
    /// Whether a node may have inputs past those that are listed.
    more_inputs: bool,
    /// `None` is any type.
    outputs: Vec<Option<Pattern>>,
    more_outputs: bool,
    conditions: Vec<Expr>,
}

/// An attribute that holds one integer, or a list of as many as there are variables.
struct IntAttribute {
    name: String,
    is_list: bool,
    /// Each with its default.
    variables: Vec<(String, Option<i64>)>,
}

struct Input {
    name: String,
    is_optional: bool,
    pattern: Option<Pattern>,
}

/// A tensor type with variables in it.
struct Pattern {
    elem: Elem,
    axes: Vec<Axes>,
}

enum Elem {
    Any,
    Fixed(ElemType),
    Variable(String),
    /// The type whose number is in this attribute.
    Attribute(String),
}

/// One axis, or a run of them.
enum Axes {
    /// `?`, or `?name`.
    Unknown(Option<String>),
    Size(Expr),
    /// `...`, `...name`, or the broadcast of several names.
    Rest(Vec<String>),
}

/// Reads a rule file, in UTF-8 or, after a byte order mark, in UTF-16.
pub fn open(path: &Path) -> Result<CustomRules, Error> {
    let mut bytes = Vec::new();
    let file = shapecheck_onnx::require_files().and_then(|()| File::open(path));
    let read = file.and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    let path = Some(path);
    read.map_err(|error| Error::unreadable(path, format_args!("the rule file cannot be read: {error}")))?;
    check_size(bytes.len(), path)?;
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    match text.split_once(char::REPLACEMENT_CHARACTER).filter(|_| is_damaged) {
        Some((valid, _)) => Err(mistake(path, valid, "this is not text: save the rule file as UTF-8".into())),
        None => rules_in(&text, path),
    }
}

/// Reads the text of a rule file.
pub fn read(text: &str) -> Result<CustomRules, Error> {
    check_size(text.len(), None)?;
    rules_in(text, None)
}

fn rules_in(text: &str, path: Option<&Path>) -> Result<CustomRules, Error> {
    let (text, mut rules) = (text.strip_prefix('\u{feff}').unwrap_or(text), CustomRules::default());
    for signature in parse::file(text).map_err(|fault| mistake(path, &text[..fault.offset], fault.reason))? {
        let (domain, name) = (signature.domain.clone(), signature.name.clone());
        rules.add_rule(&domain, &name, .., move |node| signature.apply(node));
    }
    Ok(rules)
}

fn check_size(bytes: usize, path: Option<&Path>) -> Result<(), Error> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    let reason = format!("a rule file may have at most {} MiB", MAX_BYTES >> 20);
    Err(Error::unreadable(path, reason))
}

/// The error for what comes right after `before`.
fn mistake(path: Option<&Path>, before: &str, reason: String) -> Error {
    let (line, column) = scanner::place_after(before);
    Error::bad_rule(path, line, column, reason)
}
