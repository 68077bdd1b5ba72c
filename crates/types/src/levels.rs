//! Which warnings a user wants to be errors, and which not to hear of.

use crate::internal::DiagnosticInternals;
use crate::{Code, Diagnostic, Severity};

/// A denied code wins over an allowed one, and that over `denies_warnings`. No error can be allowed.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Levels {
    pub denied: Vec<Code>,
    pub allowed: Vec<Code>,
    pub denies_warnings: bool,
}

impl Levels {
    /// A diagnostic as the user wants it. `None` if it is allowed.
    pub fn judge(&self, found: Diagnostic) -> Option<Diagnostic> {
        let is_allowed = self.allowed.contains(&found.code);
        let denial = match found.severity {
            Severity::Error => return Some(found),
            _ if self.denied.contains(&found.code) => format!("{} is denied, so this is an error", found.code),
            Severity::Warning if self.denies_warnings && !is_allowed => {
                "warnings are denied, so this is an error".into()
            }
            _ => return (!is_allowed).then_some(found),
        };
        let mut error = found.note(denial);
        error.severity = Severity::Error;
        Some(error)
    }

    /// The same for many, with the errors first.
    pub fn judge_all(&self, all: impl IntoIterator<Item = Diagnostic>) -> Vec<Diagnostic> {
        let mut judged: Vec<_> = all.into_iter().filter_map(|found| self.judge(found)).collect();
        judged.sort_by_key(|found| found.severity);
        judged
    }
}
