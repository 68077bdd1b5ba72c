//! Rules for custom operators.

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use super::{Node, Outcome};

pub(crate) type BuiltIn = fn(&Node) -> Outcome;
pub(crate) type Custom = Arc<dyn Fn(&Node) -> Outcome + Send + Sync>;

/// A set of rules, by domain, name and opset. Where two apply, the later one wins.
#[derive(Clone, Default)]
#[must_use]
pub struct Rules(Vec<Entry>);

#[derive(Clone)]
struct Entry {
    domain: String,
    name: String,
    opsets: (Bound<i64>, Bound<i64>),
    rule: Custom,
}

impl Rules {
    /// No rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a rule for the models that import one of `opsets` of the domain. The standard domain is `""`.
    pub fn with(
        mut self,
        domain: &str,
        name: &str,
        opsets: impl RangeBounds<i64>,
        rule: impl Fn(&Node) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        let domain = if domain == "ai.onnx" { "" } else { domain };
        let opsets = (opsets.start_bound().cloned(), opsets.end_bound().cloned());
        self.0.push(Entry { domain: domain.into(), name: name.into(), opsets, rule: Arc::new(rule) });
        self
    }

    pub(crate) fn extend(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    pub(crate) fn find(&self, domain: &str, name: &str, opset: i64) -> Option<Custom> {
        let applies = |entry: &&Entry| entry.domain == domain && entry.name == name && entry.opsets.contains(&opset);
        self.0.iter().rfind(applies).map(|entry| entry.rule.clone())
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|entry| (&entry.domain, &entry.name))).finish()
    }
}
