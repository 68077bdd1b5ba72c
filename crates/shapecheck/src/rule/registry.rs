//! Rules for custom operators.

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use shapecheck_onnx::plain_domain;

use super::body::{self, Body};
use super::{Node, Outcome};
use crate::engine::store::Slot;
use crate::{Code, Error, Model};

pub(crate) type BuiltIn = fn(&Node) -> Outcome;
pub(crate) type Custom = Arc<dyn Fn(&Node) -> Outcome + Send + Sync>;

/// A set of rules, by domain, name and opset.
///
/// They win over the built-in rules and over a model's functions. Among them, a rule that is written by hand wins over
/// a body, and otherwise the later one wins.
#[derive(Clone, Default)]
#[must_use]
pub struct Rules(Vec<Entry>);

#[derive(Clone)]
struct Entry {
    domain: String,
    name: String,
    opsets: (Bound<i64>, Bound<i64>),
    rule: Rule,
}

#[derive(Clone)]
enum Rule {
    Written(Custom),
    Composed(Arc<Body>),
}

impl Rules {
    /// No rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a rule for the models that import one of `opsets` of the domain. The standard domain is `""`.
    ///
    /// A rule may run more than once for a node. One that panics puts its node in error.
    pub fn with(
        self,
        domain: &str,
        name: &str,
        opsets: impl RangeBounds<i64>,
        rule: impl Fn(&Node) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        self.add(domain, name, opsets, Rule::Written(Arc::new(move |node| contained(node, &rule))))
    }

    /// Makes a graph the rule of an operator, which is then inferred like a call of a function.
    ///
    /// The graph is `body`'s function of that domain and name if it has one, as after a fusion. Otherwise it is the
    /// main graph: its inputs without an initializer are the node's inputs, and its declared types play no part.
    ///
    /// ```
    /// use shapecheck::{Model, Options, rule::Rules};
    ///
    /// let body = Model::from_text(
    ///     r#"<ir_version: 10, opset_import: ["": 21]> g (x, w) => (y) { p = MatMul(x, w)  y = Relu(p) }"#,
    /// )?;
    /// let model = Model::from_text(
    ///     r#"<ir_version: 10, opset_import: ["my": 1]> g (float[n, 8] a, float[8, 4] b) => (c) { c = my.Dense(a, b) }"#,
    /// )?;
    /// let rules = Rules::new().with_body("my", "Dense", .., &body)?;
    /// assert_eq!(model.analyze(&Options::new().rules(rules))?.value("c")?.ty().to_string(), "float[n, 4]");
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn with_body(
        self,
        domain: &str,
        name: &str,
        opsets: impl RangeBounds<i64>,
        body: &Model,
    ) -> Result<Self, Error> {
        Ok(self.add(domain, name, opsets, Rule::Composed(Arc::new(Body::new(plain_domain(domain), name, body)?))))
    }

    fn add(mut self, domain: &str, name: &str, opsets: impl RangeBounds<i64>, rule: Rule) -> Self {
        let opsets = (opsets.start_bound().cloned(), opsets.end_bound().cloned());
        self.0.push(Entry { domain: plain_domain(domain).into(), name: name.into(), opsets, rule });
        self
    }

    pub(crate) fn extend(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    /// Whether some version of the operator has a rule.
    pub(crate) fn covers(&self, domain: &str, name: &str) -> bool {
        self.0.iter().any(|entry| entry.domain == domain && entry.name == name)
    }

    pub(crate) fn find(&self, domain: &str, name: &str, opset: i64) -> Option<Custom> {
        let applies = |entry: &Entry| entry.domain == domain && entry.name == name && entry.opsets.contains(&opset);
        let candidates = self.0.iter().enumerate().filter(|(_, entry)| applies(entry));
        let (position, entry) = candidates.max_by_key(|(_, entry)| matches!(entry.rule, Rule::Written(_)))?;
        Some(match &entry.rule {
            Rule::Written(rule) => rule.clone(),
            Rule::Composed(body) => body.rule(position),
        })
    }

    /// The model to analyse: this one, with the bodies that it needs as further functions.
    pub(crate) fn supply_bodies(&self, model: &Model) -> Result<Model, Error> {
        let bodies = self.0.iter().enumerate().filter_map(|(position, entry)| match &entry.rule {
            Rule::Composed(body) => Some((position, (entry.domain.as_str(), entry.name.as_str()), body)),
            Rule::Written(_) => None,
        });
        let mut waiting: Vec<_> = bodies.collect();
        if waiting.is_empty() {
            return Ok(model.clone());
        }
        let mut called: FxHashSet<_> = model.0.operators().iter().map(|it| (&*it.domain, &*it.name)).collect();
        let mut functions = Vec::new();
        while let Some(next) = waiting.iter().position(|(_, operator, _)| called.contains(operator)) {
            let (position, _, body) = waiting.remove(next);
            called.extend(body.calls());
            functions.extend(body.functions(position));
        }
        if functions.is_empty() { Ok(model.clone()) } else { body::extended(&model.0, functions) }
    }
}

/// Runs a user's rule. The engine holds no borrow across a rule, so a panic leaves it whole.
fn contained(node: &Node, rule: &dyn Fn(&Node) -> Outcome) -> Outcome {
    catch_unwind(AssertUnwindSafe(|| rule(node))).unwrap_or_else(|panic| {
        node.engine.symbols.borrow_mut().withhold_names = false;
        (0..node.output_count()).for_each(|output| node.set_slot(output, Slot::UNKNOWN));
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(node.fail(Code::RuleFailed, format_args!("has a rule that panicked: {}", text.unwrap_or("no message"))))
    })
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|entry| (&entry.domain, &entry.name))).finish()
    }
}
