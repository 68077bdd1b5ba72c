//! Why a request cannot be carried out. What is wrong with a model is a diagnostic instead.

use std::io;
use std::path::{Path, PathBuf};

use shapecheck_onnx::SaveError;

use crate::printable;

/// Why a request cannot be carried out. It prints as one line.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A model or a rule file cannot be read.
    #[error("{}{}", prefix(.path), printable(.reason))]
    #[non_exhaustive]
    Unreadable {
        /// The file, if there is one.
        path: Option<PathBuf>,
        /// What is wrong, and what to do about it.
        reason: String,
    },
    /// A file cannot be written. An earlier file of that name is still whole.
    #[error("cannot write {}: {source}", printable(&.path.to_string_lossy()))]
    #[non_exhaustive]
    Unwritable {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A formula, a condition or a type cannot be parsed.
    #[error("cannot read `{}`: {}", printable(.text), printable(.reason))]
    #[non_exhaustive]
    Syntax {
        /// The text.
        text: String,
        /// What is wrong, and where.
        reason: String,
    },
    /// A rule file has a mistake.
    #[error("{}line {line}, column {column}: {}", prefix(.path), printable(.reason))]
    #[non_exhaustive]
    BadRule {
        /// The file, if there is one.
        path: Option<PathBuf>,
        /// The line, from 1.
        line: usize,
        /// The column, in characters from 1.
        column: usize,
        /// What is wrong there.
        reason: String,
    },
    /// The model has nothing of that name.
    #[error("the model has no {kind} named `{}`{}", printable(.name), printable(.hint))]
    #[non_exhaustive]
    NoSuchName {
        /// What was looked for, such as `value` or `input size`.
        kind: &'static str,
        /// The name.
        name: String,
        /// The names that may have been meant, as the end of a sentence.
        hint: String,
    },
    /// The model is in error, or does not run at the chosen sizes, so it cannot be folded.
    #[error("the model cannot be folded: {}", printable(.reason))]
    #[non_exhaustive]
    Inconsistent {
        /// The requirement that the chosen sizes break, or else the first error.
        reason: String,
        /// All that is wrong with it.
        diagnostics: Vec<crate::Diagnostic>,
    },
    /// `relax` has found no way to free the sizes that it can stand behind.
    #[error("the model cannot be relaxed: {}", printable(.reason))]
    #[non_exhaustive]
    NotRelaxed {
        /// The first thing in the way.
        reason: String,
        /// Every node in the way, each with its reason.
        diagnostics: Vec<crate::Diagnostic>,
    },
    /// A progress callback ended the work. No file has changed.
    #[error("the work was cancelled")]
    Cancelled,
    /// A number was asked for, and it depends on sizes that were given no value.
    #[error("the cost needs a value for {}", .names.join(", "))]
    #[non_exhaustive]
    MissingSizes {
        /// Their names.
        names: Vec<String>,
    },
    /// The request contradicts itself, or does not fit the model.
    #[error("{}", printable(.0))]
    Invalid(String),
}

fn prefix(path: &Option<PathBuf>) -> String {
    path.as_ref().map_or_else(String::new, |path| format!("{}: ", printable(&path.to_string_lossy())))
}

/// The methods that only the workspace may use.
#[easy_ext::ext(ErrorInternals)]
pub impl Error {
    /// See [`Error::Syntax`].
    fn syntax(text: &str, reason: impl ToString) -> Self {
        Self::Syntax { text: text.into(), reason: reason.to_string() }
    }

    /// Why a model could not be saved at a path.
    fn unsaved(path: &Path, error: SaveError) -> Self {
        let source = match error {
            SaveError::Cancelled => return Self::Cancelled,
            SaveError::Io(source) => source,
            other => io::Error::other(printable(&other.to_string())),
        };
        Self::Unwritable { path: path.into(), source }
    }

    /// Lists the real names if they are few, and the most similar ones otherwise.
    fn no_such_name<'n>(kind: &'static str, name: &str, real: impl IntoIterator<Item = &'n str>) -> Self {
        const MAX_LISTED: usize = 16;
        const SUGGESTIONS: usize = 3;
        let real: Vec<&str> = real.into_iter().collect();
        let hint = if real.is_empty() {
            "; it has none".into()
        } else if real.len() <= MAX_LISTED {
            format!("; it has {}", real.join(", "))
        } else {
            let likeness = |other: &str| strsim::sorensen_dice(name, other) + f64::from(u8::from(other.contains(name)));
            let mut ranked: Vec<_> = real.into_iter().map(|other| (likeness(other), other)).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            let nearest: Vec<_> = ranked.iter().take(SUGGESTIONS).map(|&(_, other)| other).collect();
            format!("; the nearest names are {}", nearest.join(", "))
        };
        Self::NoSuchName { kind, name: name.into(), hint }
    }

    /// The same, with no word of the names that there are.
    fn no_such_value(name: String) -> Self {
        Self::NoSuchName { kind: "value", name, hint: String::new() }
    }

    /// See [`Error::Unreadable`].
    fn unreadable(path: Option<&Path>, reason: impl ToString) -> Self {
        Self::Unreadable { path: path.map(Into::into), reason: reason.to_string() }
    }

    /// See [`Error::Unwritable`].
    fn unwritable(path: impl Into<PathBuf>, source: io::Error) -> Self {
        Self::Unwritable { path: path.into(), source }
    }

    /// See [`Error::BadRule`].
    fn bad_rule(path: Option<&Path>, line: usize, column: usize, reason: String) -> Self {
        Self::BadRule { path: path.map(Into::into), line, column, reason }
    }

    /// See [`Error::Inconsistent`].
    fn inconsistent(reason: String, diagnostics: Vec<crate::Diagnostic>) -> Self {
        Self::Inconsistent { reason, diagnostics }
    }

    /// See [`Error::NotRelaxed`].
    fn not_relaxed(diagnostics: Vec<crate::Diagnostic>) -> Self {
        let reason = diagnostics.first().map_or_else(String::new, |first| match &first.node {
            Some(node) => format!("{} (node {})", first.message, node.name),
            None => first.message.clone(),
        });
        Self::NotRelaxed { reason, diagnostics }
    }

    /// See [`Error::MissingSizes`].
    fn missing_sizes(names: Vec<String>) -> Self {
        Self::MissingSizes { names }
    }
}
