//! Rule files: one signature for each operator. `docs/rules.md` is the format's reference.

mod apply;
mod parse;
mod scanner;
mod sketch;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use shapecheck_dim::Expr;
pub(crate) use sketch::sketch;

use super::Rules;
use crate::{ElemType, Error};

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

impl Rules {
    /// Reads a rule file, in UTF-8 or, after a byte order mark, in UTF-16. To read a text, use [`str::parse`].
    ///
    /// ```
    /// use shapecheck::{Model, Options};
    ///
    /// let rules = "my.Stretch<factor = 2>(x: T[...outer, last]) -> T[...outer, factor*last]".parse()?;
    /// let model = Model::from_text(
    ///     r#"<ir_version: 10, opset_import: ["my": 1]> g (float[n, w] x) => (y) { y = my.Stretch(x) }"#,
    /// )?;
    /// let analysis = model.analyze(&Options::new().rules(rules))?;
    /// assert_eq!(analysis.value("y")?.ty().to_string(), "float[n, 2*w]");
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        let read = File::open(&path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
        let path = Some(path.as_ref());
        read.map_err(|error| Error::Unreadable {
            path: path.map(Into::into),
            reason: format!("the rule file cannot be read: {error}"),
        })?;
        check_size(bytes.len(), path)?;
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        match text.split_once(char::REPLACEMENT_CHARACTER).filter(|_| is_damaged) {
            Some((valid, _)) => Err(mistake(path, valid, "this is not text: save the rule file as UTF-8".into())),
            None => Self::read(&text, path),
        }
    }

    fn read(text: &str, path: Option<&Path>) -> Result<Self, Error> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let signatures = parse::file(text).map_err(|fault| mistake(path, &text[..fault.offset], fault.reason))?;
        Ok(signatures.into_iter().fold(Self::new(), |rules, signature| {
            let (domain, name) = (signature.domain.clone(), signature.name.clone());
            rules.with(&domain, &name, .., move |node| signature.apply(node))
        }))
    }
}

impl FromStr for Rules {
    type Err = Error;

    /// Reads the text of a rule file.
    fn from_str(text: &str) -> Result<Self, Error> {
        check_size(text.len(), None)?;
        Self::read(text, None)
    }
}

fn check_size(bytes: usize, path: Option<&Path>) -> Result<(), Error> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    let reason = format!("a rule file may have at most {} MiB", MAX_BYTES >> 20);
    Err(Error::Unreadable { path: path.map(Into::into), reason })
}

/// The error for what comes right after `before`.
fn mistake(path: Option<&Path>, before: &str, reason: String) -> Error {
    let (line, column) = scanner::place_after(before);
    Error::BadRule { path: path.map(Into::into), line, column, reason }
}
