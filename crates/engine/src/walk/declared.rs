//! The types that a model declares for its values: believing them where we must, and finding the stale ones.

use rustc_hash::FxHashMap;
use shapecheck_dim::{Cond, Dim, Expr, Interval};
use shapecheck_onnx::{Source, ValueId};
use shapecheck_types::internal::*;

use super::Engine;
use super::log::ClaimKind;
use super::store::{Slot, Ty};
use super::symbols::{Loss, Meaning, Site};
use crate::rule::Node;
use crate::{Cause, Code, Diagnostic, Severity, Type};

impl Engine {
    /// Adds a value's declared type to what the node's rule gave.
    pub(super) fn believe(&self, node: &Node, value: ValueId, lacks_rule: bool) {
        let Some(Ok(declared)) = self.model.declared_type(value).map(wire::decode) else { return };
        let (slot, site) = (self.slot(value), Site::Node(node.id));
        let loss = if lacks_rule { Loss { site, cause: Cause::NoRule } } else { node.loss() };
        let inferred = self.type_of(slot.ty);
        let sizes = declared.map_places(|size, place| match size {
            Spelled::Text(text) if self.inputs.distrusts(text) => Dim::Unknown,
            Spelled::Text(text) if place == Place::Single => {
                self.declared_size(size).unwrap_or_else(|| self.declared_unknown(text, site, loss))
            }
            _ => self.declared_size(size).unwrap_or(Dim::Unknown),
        });
        let scope = self.solver().enter();
        let mut taught = false;
        let unified = inferred.unify(&sizes, &mut |&a, &b, place| {
            let equal = if place == Place::Single { self.solver().equal(a, b) } else { Cond::TRUE };
            taught |= equal != Cond::TRUE && equal != Cond::UNKNOWN;
            self.solver().learn(equal).ok()?;
            Some(if a.is_known() { a } else { b })
        });
        // A declaration that cannot be true is reported with the other stale ones.
        let Ok(unified) = unified else { return self.solver().leave(scope) };
        self.solver().keep(scope);
        if taught || unified != inferred {
            let ty = self.intern(&self.name_sizes(&unified, site, &|| loss));
            self.set_slot(value, Slot { ty, ..slot });
            if lacks_rule {
                let reason = format!("{} is {declared}, as declared", self.model.value_name(value));
                self.claim(ClaimKind::Proviso, Cond::UNKNOWN, Some(node.id), reason);
            } else {
                self.claim(ClaimKind::Proviso, Cond::UNKNOWN, None, "the declared types are right");
            }
        }
    }

    /// A declared size that is a number or a formula of the input sizes.
    fn declared_size(&self, size: &Spelled) -> Option<Dim> {
        match size {
            Spelled::Number(size) => Some(Dim::Const(*size)),
            Spelled::Anonymous => None,
            Spelled::Text(text) if self.inputs.distrusts(text) => None,
            Spelled::Text(text) => self.inputs.size(text).or_else(|| {
                let expr = text.parse::<Expr>().ok().filter(|expr| !expr.is_condition())?;
                self.solver().import(&expr, &mut |name| self.inputs.size(name)).ok().filter(|dim| dim.is_known())
            }),
        }
    }

    /// The unknown of that name. Inside a loop or a function, it may be another size each time.
    fn declared_unknown(&self, name: &str, site: Site, loss: Loss) -> Dim {
        let is_once = self.position.depth.get() == 1;
        if let Some(known) = self.symbols.borrow().find(name).filter(|entry| is_once && entry.declared) {
            return known.dim;
        }
        let dim = self.fresh_size(site, loss, Interval::SIZE);
        if is_once {
            self.lend_name(dim, name);
        }
        dim
    }

    /// Gives a declared name to an unknown that has none, if nothing else has that name.
    fn lend_name(&self, dim: Dim, name: &str) {
        let Some(symbol) = self.solver().as_symbol(dim) else { return };
        let mut symbols = self.symbols.borrow_mut();
        let entry = symbols.entry(symbol);
        let says_nothing = name.starts_with("unk__")
            && !self.settings.trust_declared
            && entry.meaning.loss().is_some_and(|loss| loss.cause != Cause::NoRule);
        if entry.name.is_none()
            && matches!(entry.meaning, Meaning::Size { .. })
            && symbols.is_free(name)
            && !self.inputs.distrusts(name)
            && !says_nothing
        {
            symbols.give_name(symbol, name.into());
            symbols.mark_declared(symbol);
        }
    }

    /// Compares every declaration with the inferred type, and reports those that differ in one diagnostic.
    pub fn check_declarations(&self) {
        let model = &self.model;
        let mut of_values: Vec<_> = model.declared_types().collect();
        of_values.sort_unstable_by_key(|&(value, _)| value);
        let of_values = of_values.into_iter().filter(|&(value, bytes)| match model.value_source(value) {
            Source::Node(_) => true,
            Source::Input => self.is_refused_declaration(value, bytes),
            _ => false,
        });
        let of_outputs = model.graphs().flat_map(|graph| {
            let outputs = model.graph(graph).outputs.iter().enumerate();
            outputs.filter_map(move |(position, &value)| Some((value, model.declared_output_type(graph, position)?)))
        });
        let mut verdicts = FxHashMap::<(&[u8], Ty), bool>::default();
        let mut stale: Vec<(ValueId, &[u8])> = of_outputs.chain(of_values).collect();
        stale.retain(|&(value, bytes)| {
            let ty = self.slot(value).ty;
            *verdicts.entry((bytes, ty)).or_insert_with(|| self.is_stale(value, bytes, ty))
        });
        // One that keeps the file from loading must not hide behind a harmless one.
        stale.sort_by_cached_key(|&(value, bytes)| (!self.is_refused_declaration(value, bytes), value, bytes));
        stale.dedup_by_key(|(value, _)| *value);
        if let Some(&(value, bytes)) = stale.first() {
            self.report(self.stale_diagnostic(value, bytes, stale.len() - 1));
        }
    }

    fn is_stale(&self, value: ValueId, bytes: &[u8], ty: Ty) -> bool {
        let declared = match wire::decode(bytes) {
            Ok(declared) => declared,
            Err(fault) => {
                let message = format!("the declared type of {} {fault}", self.model.value_name(value));
                self.report_once(Diagnostic::new(Severity::Error, Code::BadDeclaration, message));
                return false;
            }
        };
        let inferred = self.type_of(ty).map_sizes(|&dim| Ok(dim));
        let agreement =
            inferred.unify(&declared.map_sizes(|size| Err(size.clone())), &mut |inferred, declared, _| match (
                inferred, declared,
            ) {
                (&Ok(dim), Err(size)) if self.contradicts(size, dim) => None,
                _ => Some(inferred.clone()),
            });
        agreement.is_err()
    }

    fn contradicts(&self, declared: &Spelled, inferred: Dim) -> bool {
        let Some(size) = self.declared_size(declared) else {
            if let Spelled::Text(name) = declared {
                self.lend_name(inferred, name);
            }
            return false;
        };
        let is_plain = size.constant().is_some() || self.solver().as_symbol(size).is_some();
        let is_exact = inferred.is_known() && self.solver().newest_unknown(inferred).is_none();
        let equal = self.solver().equal(size, inferred);
        // Two formulas may be equal in a way that we cannot prove, so only a plain size is stale for lack of proof.
        self.solver().decide(equal).map_or(is_plain && is_exact, |equal| !equal)
    }

    fn stale_diagnostic(&self, value: ValueId, bytes: &[u8], others: usize) -> Diagnostic {
        let severity = if self.settings.strict { Severity::Error } else { Severity::Warning };
        let (name, declared) = (self.model.value_name(value), wire::decode(bytes).unwrap_or(Type::Unknown));
        let message = format!("{name} is declared as {declared}, but it is {}", self.shown_type(value));
        let mut diagnostic =
            Diagnostic::new(severity, Code::StaleDeclaration, message).at(self.model.locate_maker(value));
        if self.is_refused_declaration(value, bytes) {
            diagnostic = diagnostic.stopping_the_load();
        }
        match others {
            0 => diagnostic,
            1 => diagnostic.note("1 more declaration differs"),
            _ => diagnostic.note(format!("{others} more declarations differ")),
        }
    }
}
