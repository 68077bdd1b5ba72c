//! Printing the library's documents.

use std::borrow::Cow;
use std::path::Path;

use serde::Serialize;
use shapecheck::document::{Document, Outcome, Several};
use shapecheck::printable;

use crate::console::{Console, Failure};

/// JSON's own escapes leave out the controls past ASCII and the direction marks, which a terminal obeys.
pub fn print(console: &mut Console, body: impl Serialize) {
    let text = serde_json::to_string_pretty(&Document::new(body)).expect("a document has only strings for keys");
    let escaped = |c: char| match printable(c.encode_utf8(&mut [0; 4])) {
        Cow::Borrowed(_) => c.to_string(),
        Cow::Owned(_) => format!("\\u{:04x}", u32::from(c)),
    };
    for line in text.lines() {
        match printable(line) {
            Cow::Borrowed(line) => console.print(format_args!("{line}\n")),
            Cow::Owned(_) => console.print(line.chars().map(escaped).collect::<String>() + "\n"),
        }
    }
}

/// One model's document stands alone, and those of several make a list.
pub fn print_each<T: Serialize>(console: &mut Console, outcomes: Vec<Outcome<T>>) {
    match &outcomes[..] {
        [only] => print(console, only),
        _ => print(console, Several::from_iter(outcomes)),
    }
}

pub fn failed<T>(path: &Path, failure: &Failure) -> Outcome<T> {
    Outcome::Failed { model: path.to_string_lossy().into(), error: failure.to_string() }
}
