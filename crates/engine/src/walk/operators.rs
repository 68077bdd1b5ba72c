//! Finding what stands behind a node's operator: a signature, and a rule or a function.

use std::cell::{Cell, OnceCell};

use shapecheck_onnx::signature::{self, AttributeKind, AttributeSpec, Signature};
use shapecheck_onnx::{self as onnx, FunctionId, NodeId, Opset, domain_name};
use shapecheck_types::internal::*;

use super::{Context, Engine};
use crate::rule::Node;
use crate::settings::{BuiltInRule, CustomRule};
use crate::{Code, Diagnostic, Severity};

pub(crate) enum Behaviour {
    BuiltIn(BuiltInRule),
    Custom(CustomRule),
    Function(FunctionId),
    Missing,
}

/// An operator in one opset.
pub(crate) struct Operator {
    /// The imported version, if the domain is imported.
    imported: Option<i64>,
    /// The version that the rule follows.
    pub opset: i64,
    pub signature: Option<Signature>,
    pub behaviour: Behaviour,
    pub has_kernel: bool,
    /// Whether it is the standard's Constant.
    pub is_constant: bool,
    /// Whether it has a built-in rule and is of the standard, has no subgraph, and is not random.
    pub is_repeatable: bool,
    /// What the first node that calls it must tell the user.
    complaints: Vec<Complaint>,
    /// Whether that is still to be done.
    pub has_news: Cell<bool>,
    /// The same operator in another opset, since each function has its own.
    other: OnceCell<Box<Operator>>,
}

enum Complaint {
    Unimported,
    /// It came with this later opset.
    TooEarly(i64),
    /// It was withdrawn in this opset.
    Withdrawn(i64),
    NoRule,
}

/// Operators of early opsets that onnx's checker still lets pass, and that the signature table lacks.
const EXPERIMENTAL: [&str; 2] = ["ATen", "ConstantFill"];

impl Engine {
    #[inline]
    pub fn operator(&self, node: NodeId, context: &Context) -> &Operator {
        let id = self.model.node_operator(node);
        match self.operators[id.index()].get() {
            Some(operator) if self.model.functions().is_empty() => operator,
            _ => self.find_operator(node, context),
        }
    }

    #[inline(never)]
    fn find_operator(&self, node: NodeId, context: &Context) -> &Operator {
        let id = self.model.node_operator(node);
        let named = &self.model.operators()[id.index()];
        let version =
            |opsets: &[Opset]| opsets.iter().rfind(|opset| opset.domain == named.domain).map(|opset| opset.version);
        let own = context.function().and_then(|function| version(&self.model.functions()[function.index()].opsets));
        let imported = own.or_else(|| version(self.model.opsets()));
        let mut operator = self.operators[id.index()].get_or_init(|| self.look_up(named, imported));
        while operator.imported != imported {
            operator = operator.other.get_or_init(|| Box::new(self.look_up(named, imported)));
        }
        operator
    }

    /// For each of the model's operators, whether it has neither a rule nor a function.
    pub fn lacking_rules(&self) -> Vec<bool> {
        let lacks = |operator: &Operator| matches!(operator.behaviour, Behaviour::Missing);
        let outside_functions = |(known, named): (&OnceCell<Operator>, &onnx::Operator)| {
            let imported = self.model.opsets().iter().rfind(|it| it.domain == named.domain).map(|it| it.version);
            let known = known.get().filter(|known| known.imported == imported);
            known.map_or_else(|| lacks(&self.look_up(named, imported)), lacks)
        };
        self.operators.iter().zip(self.model.operators()).map(outside_functions).collect()
    }

    /// Whether a node has a built-in rule, for an operator that onnx defines.
    pub(super) fn has_standard_rule(&self, node: NodeId) -> bool {
        let operator = self.operator(node, &Context::MAIN);
        let is_standard = operator.signature.as_ref().is_some_and(|signature| signature.standard);
        is_standard && matches!(operator.behaviour, Behaviour::BuiltIn(_))
    }

    fn look_up(&self, named: &onnx::Operator, imported: Option<i64>) -> Operator {
        let (domain, name) = (named.domain.as_str(), named.name.as_str());
        let mut complaints = Vec::from_iter(imported.is_none().then_some(Complaint::Unimported));
        let mut opset = imported.or_else(|| signature::newest_opset(domain)).unwrap_or(1);
        let function = self.function_named(named);
        let mut signature =
            signature::lookup(domain, name, opset).filter(|_| named.overload.is_empty() || function.is_none());
        let custom = self.settings.rules.find(domain, name, opset);
        if signature.is_none()
            && custom.is_none()
            && function.is_none()
            && let Some(&first) = signature::versions(domain, name).first()
        {
            complaints.push(Complaint::TooEarly(first));
            (opset, signature) = (first, signature::lookup(domain, name, first));
        }
        complaints.extend(signature.as_ref().filter(|it| it.deprecated).map(|it| Complaint::Withdrawn(it.since)));
        let built_in = signature.as_ref().and_then(|_| (self.settings.built_in)(domain, name));
        let behaviour = (custom.map(Behaviour::Custom).or(built_in.map(Behaviour::BuiltIn)))
            .or(function.map(Behaviour::Function))
            .unwrap_or(Behaviour::Missing);
        match behaviour {
            Behaviour::Function(_) => signature = None,
            Behaviour::Missing => complaints.push(Complaint::NoRule),
            _ => {}
        }
        let has_kernel =
            matches!(behaviour, Behaviour::BuiltIn(_)) && domain.is_empty() && shapecheck_eval::has_kernel(name);
        // Each random operator takes a seed, but for the first versions of Dropout.
        let is_plain = |it: &AttributeSpec| it.name != "seed" && it.kind != AttributeKind::Graph;
        let is_repeatable = matches!(behaviour, Behaviour::BuiltIn(_))
            && signature.as_ref().is_some_and(|it| it.standard && it.attributes.iter().all(is_plain))
            && name != "Dropout";
        Operator {
            is_repeatable,
            imported,
            opset,
            signature,
            behaviour,
            has_kernel,
            is_constant: has_kernel && name == "Constant",
            has_news: Cell::new(!complaints.is_empty()),
            complaints,
            other: OnceCell::new(),
        }
    }

    /// Warns once if the model or one of its functions imports an opset that is newer than the rules.
    pub fn report_newer_opsets(&self) {
        let opsets =
            self.model.opsets().iter().chain(self.model.functions().iter().flat_map(|function| &function.opsets));
        let is_used = |domain: &str| self.model.operators().iter().any(|operator| operator.domain == domain);
        let mut newer: Vec<String> = opsets
            .filter_map(|Opset { domain, version }| {
                let newest = signature::newest_opset(domain).filter(|newest| version > newest && is_used(domain))?;
                Some(format!("{} {version} is read as {newest}", domain_name(domain)))
            })
            .collect();
        newer.sort();
        newer.dedup();
        if !newer.is_empty() {
            let message = format!("the model's opset is newer than the rules: {}", newer.join(", "));
            self.report_once(Diagnostic::new(Severity::Warning, Code::NewerOpset, message));
        }
    }
}

impl Node<'_> {
    /// Reports what is wrong with the node's operator, once for all its nodes.
    #[cold]
    pub(super) fn tell_news(&self) {
        let (engine, is_rehearsal) = (self.engine, self.engine.mode.is_rehearsal.get());
        self.operator.has_news.set(is_rehearsal);
        for found in self.operator.complaints.iter().filter_map(|complaint| self.explain_complaint(complaint)) {
            let found = found.at(engine.model.locate(self.id));
            if is_rehearsal { engine.report(found) } else { engine.report_once(found) }
        }
    }

    fn explain_complaint(&self, complaint: &Complaint) -> Option<Diagnostic> {
        let (engine, named) = (self.engine, self.engine.model.operator_of(self.id));
        let (name, domain, newest) = (named.full_name(), &*named.domain, signature::newest_opset(&named.domain));
        Some(match *complaint {
            Complaint::Unimported => {
                if !engine.mode.is_rehearsal.get() && !engine.functions.borrow_mut().unimported.insert(domain.into()) {
                    return None;
                }
                let message = format!("the domain {} is not in the model's opset imports", domain_name(domain));
                // onnxruntime imports the domains that it knows by itself, unless the model imports none at all.
                match newest.filter(|_| !engine.model.opsets().is_empty()) {
                    Some(newest) => Diagnostic::new(Severity::Warning, Code::BadOpset, message)
                        .note(format!("it is read as opset {newest}, the newest, as onnxruntime does")),
                    None => Diagnostic::new(Severity::Error, Code::BadOpset, message),
                }
            }
            Complaint::TooEarly(first) => {
                let imported = self.operator.imported.unwrap_or(first);
                let message = format!("{name} came with opset {first}, but the model imports {imported}");
                Diagnostic::new(Severity::Error, Code::BadOpset, message)
            }
            Complaint::Withdrawn(since) => {
                let message = format!("{name} was withdrawn in opset {since}");
                // onnxruntime has a schema of its own for the first GroupNormalization.
                let loads = name == "GroupNormalization" || matches!(self.operator.behaviour, Behaviour::Custom(_));
                let warning = Diagnostic::new(Severity::Warning, Code::BadOpset, message);
                if loads { warning } else { warning.stopping_the_load() }
            }
            Complaint::NoRule => {
                let message = format!("{name} has no rule, so its outputs have only their declared types");
                let warning = Diagnostic::new(Severity::Warning, Code::NoRule, message);
                // The standard's domains are closed: an operator that an opset lacks does not exist.
                let is_made_up = matches!(domain, "" | "ai.onnx.ml")
                    && self.operator.signature.is_none()
                    && newest.is_some_and(|newest| self.opset() <= newest)
                    && !EXPERIMENTAL.contains(&&*name);
                let warning = if is_made_up { warning.stopping_the_load() } else { warning };
                warning.note(format!("a rule to start from, for --rules: {}", super::sketch::sketch(self)))
            }
        })
    }
}
