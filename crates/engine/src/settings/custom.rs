//! Rules for custom operators.

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use shapecheck_onnx::{Model, Operator, plain_domain};
use shapecheck_types::internal::is_interrupt;
use shapecheck_types::internal::rule_body::{self, Body};

use crate::rule::{Node, Outcome};
use crate::walk::store::Slot;
use crate::{Code, Error};

type Closure = Arc<dyn Fn(&Node) -> Outcome + Send + Sync>;

/// A user's rule for one operator.
pub(crate) enum CustomRule {
    Written(Closure),
    /// A call of the function that [`CustomRules::supply_bodies`] adds under this name.
    Body(Operator),
}

/// The rules that a user has given. `shapecheck::rule::Rules` says which of them wins.
#[derive(Clone, Default)]
pub struct CustomRules(Vec<Entry>);

#[derive(Clone)]
struct Entry {
    domain: String,
    name: String,
    opsets: (Bound<i64>, Bound<i64>),
    rule: Rule,
}

#[derive(Clone)]
enum Rule {
    Written(Closure),
    Composed(Arc<Body>),
}

impl CustomRules {
    /// Adds a rule for some opsets of an operator.
    pub fn add_rule(
        &mut self,
        domain: &str,
        name: &str,
        opsets: impl RangeBounds<i64>,
        rule: impl Fn(&Node) -> Outcome + Send + Sync + 'static,
    ) {
        self.add(domain, name, opsets, Rule::Written(Arc::new(move |node| contained(node, &rule))));
    }

    /// Makes a graph the rule.
    pub fn add_body(
        &mut self,
        domain: &str,
        name: &str,
        opsets: impl RangeBounds<i64>,
        body: &Model,
    ) -> Result<(), Error> {
        self.add(domain, name, opsets, Rule::Composed(Arc::new(Body::new(plain_domain(domain), name, body)?)));
        Ok(())
    }

    fn add(&mut self, domain: &str, name: &str, opsets: impl RangeBounds<i64>, rule: Rule) {
        let opsets = (opsets.start_bound().cloned(), opsets.end_bound().cloned());
        self.0.push(Entry { domain: plain_domain(domain).into(), name: name.into(), opsets, rule });
    }

    /// Adds rules that win over these.
    pub fn extend(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    /// Whether some version of the operator has a rule.
    pub fn covers(&self, domain: &str, name: &str) -> bool {
        self.0.iter().any(|entry| entry.domain == domain && entry.name == name)
    }

    /// Whether this version of the operator has one.
    pub fn has_rule(&self, domain: &str, name: &str, opset: i64) -> bool {
        self.find(domain, name, opset).is_some()
    }

    pub(crate) fn find(&self, domain: &str, name: &str, opset: i64) -> Option<CustomRule> {
        let applies = |entry: &Entry| entry.domain == domain && entry.name == name && entry.opsets.contains(&opset);
        let candidates = self.0.iter().enumerate().filter(|(_, entry)| applies(entry));
        let (position, entry) = candidates.max_by_key(|(_, entry)| matches!(entry.rule, Rule::Written(_)))?;
        Some(match &entry.rule {
            Rule::Written(rule) => CustomRule::Written(rule.clone()),
            Rule::Composed(body) => CustomRule::Body(body.operator(position)),
        })
    }

    /// The model to analyse: this one, with the bodies that it needs as further functions.
    pub(crate) fn supply_bodies(&self, model: &Arc<Model>) -> Result<Arc<Model>, Error> {
        let bodies = self.0.iter().enumerate().filter_map(|(position, entry)| match &entry.rule {
            Rule::Composed(body) => Some((position, (entry.domain.as_str(), entry.name.as_str()), body)),
            Rule::Written(_) => None,
        });
        let mut waiting: Vec<_> = bodies.collect();
        if waiting.is_empty() {
            return Ok(model.clone());
        }
        let mut called: FxHashSet<_> = model.operators().iter().map(|it| (&*it.domain, &*it.name)).collect();
        let mut functions = Vec::new();
        while let Some(next) = waiting.iter().position(|(_, operator, _)| called.contains(operator)) {
            let (position, _, body) = waiting.remove(next);
            called.extend(body.calls());
            functions.extend(body.functions(position));
        }
        if functions.is_empty() { Ok(model.clone()) } else { rule_body::extended(model, functions) }
    }
}

/// Runs a user's rule. The engine holds no borrow across a rule, so a panic leaves it whole.
fn contained(node: &Node, rule: &dyn Fn(&Node) -> Outcome) -> Outcome {
    let outcome = match catch_unwind(AssertUnwindSafe(|| rule(node))) {
        Err(payload) if is_interrupt(&*payload) && !node.engine.mode.is_finished.get() => resume_unwind(payload),
        outcome => outcome,
    };
    (0..node.output_count()).for_each(|output| node.drop_misfit_elements(output));
    outcome.unwrap_or_else(|panic| {
        node.engine.symbols.borrow_mut().withhold_names = false;
        (0..node.output_count()).for_each(|output| node.set_slot(output, Slot::UNKNOWN));
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(node.fail(Code::RuleFailed, format_args!("has a rule that panicked: {}", text.unwrap_or("no message"))))
    })
}

impl fmt::Debug for CustomRules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|entry| (&entry.domain, &entry.name))).finish()
    }
}
