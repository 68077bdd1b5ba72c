//! Finding what stands behind a node's operator: a signature, and a rule or a function.

use std::cell::OnceCell;

use shapecheck_onnx::signature::{self, Signature};
use shapecheck_onnx::{self as onnx, FunctionId, NodeId, Opset};

use super::{Context, Engine};
use crate::rule::{BuiltIn, Custom};
use crate::{Code, Diagnostic, Severity, rules};

pub(crate) enum Behaviour {
    BuiltIn(BuiltIn),
    Custom(Custom),
    Function(FunctionId),
    /// No rule. The cell is set once the user has been told.
    Missing(OnceCell<()>),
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
    /// The same operator in another opset, since each function has its own.
    other: OnceCell<Box<Operator>>,
}

/// The name by which a person knows an operator.
pub(crate) fn full_name(operator: &onnx::Operator) -> String {
    if operator.domain.is_empty() { operator.name.clone() } else { format!("{}.{}", operator.domain, operator.name) }
}

pub(crate) fn domain_name(domain: &str) -> &str {
    if domain.is_empty() { "ai.onnx" } else { domain }
}

impl Engine {
    #[inline]
    pub fn operator(&self, node: NodeId, context: &Context) -> &Operator {
        let id = self.model.node_operator(node);
        match self.operators[id.index()].get() {
            Some(operator) if self.model.functions().is_empty() => operator,
            _ => self.find_operator(node, context),
        }
    }

    fn find_operator(&self, node: NodeId, context: &Context) -> &Operator {
        let id = self.model.node_operator(node);
        let named = &self.model.operators()[id.index()];
        let version =
            |opsets: &[Opset]| opsets.iter().rfind(|opset| opset.domain == named.domain).map(|opset| opset.version);
        let own = context.function().and_then(|function| version(&self.model.functions()[function.index()].opsets));
        let imported = own.or_else(|| version(self.model.opsets()));
        let mut operator = self.operators[id.index()].get_or_init(|| self.look_up(named, imported, node));
        while operator.imported != imported {
            operator = operator.other.get_or_init(|| Box::new(self.look_up(named, imported, node)));
        }
        operator
    }

    fn look_up(&self, named: &onnx::Operator, imported: Option<i64>, node: NodeId) -> Operator {
        let (domain, name) = (named.domain.as_str(), named.name.as_str());
        let complain = |severity, message: String| {
            self.report_once(Diagnostic::new(severity, Code::BadOpset, message).at(self.locate(node)));
        };
        let newest = signature::newest_opset(domain);
        let mut opset = imported.or(newest).unwrap_or(1);
        let function = self.function_named(named);
        if imported.is_none() && self.functions.borrow_mut().unimported.insert(domain.into()) {
            complain(
                Severity::Error,
                format!("the domain {} is not in the model's opset imports", domain_name(domain)),
            );
        }
        let mut signature =
            signature::lookup(domain, name, opset).filter(|_| named.overload.is_empty() || function.is_none());
        let custom = self.options.rules.find(domain, name, opset);
        if signature.is_none()
            && custom.is_none()
            && function.is_none()
            && let Some(&first) = signature::versions(domain, name).first()
        {
            complain(
                Severity::Error,
                format!("{} came with opset {first}, but the model imports {opset}", full_name(named)),
            );
            (opset, signature) = (first, signature::lookup(domain, name, first));
        }
        if let Some(withdrawn) = signature.as_ref().filter(|signature| signature.deprecated) {
            complain(Severity::Warning, format!("{} was withdrawn in opset {}", full_name(named), withdrawn.since));
        }
        let built_in = signature.as_ref().and_then(|_| rules::find(domain, name));
        let behaviour = (custom.map(Behaviour::Custom).or(built_in.map(Behaviour::BuiltIn)))
            .or(function.map(Behaviour::Function))
            .unwrap_or(Behaviour::Missing(OnceCell::new()));
        if let Behaviour::Function(_) = behaviour {
            signature = None;
        }
        let has_kernel =
            matches!(behaviour, Behaviour::BuiltIn(_)) && domain.is_empty() && shapecheck_eval::has_kernel(name);
        Operator {
            imported,
            opset,
            signature,
            behaviour,
            has_kernel,
            is_constant: has_kernel && name == "Constant",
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
