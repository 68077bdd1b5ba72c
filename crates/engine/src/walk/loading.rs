//! Faults of the interface that keep a file from loading, though the types can be inferred past them.
//!
//! Each is one that onnxruntime and onnx's full checker both refuse. `tests/runtime/test_loading.py` holds us to that.

use shapecheck_onnx::{Opset, Owner, Source, ValueId, domain_name, signature};
use shapecheck_types::internal::*;

use super::Engine;

use crate::settings::is_rule_body;
use crate::{Code, Diagnostic, Shape, Type};

impl Engine {
    /// Checks that the model states its IR version, and that each input has a type, which its default has too.
    pub fn check_loading(&self) {
        let model = &self.model;
        if model.ir_version() == 0 {
            self.report(Diagnostic::unloadable(Code::BadFormat, "the model states no IR version"));
        }
        self.check_functions();
        let complain = |message: String| self.report(Diagnostic::unloadable(Code::BadDeclaration, message));
        // An input that the user gave a type has it here, and the user knows that the file lacks it.
        for (input, ty) in &self.inputs.types {
            if ty.elem().is_none()
                && model.value_source(*input) == Source::Input
                && wire::to_proto(&ty.skeleton(&Spelled::Anonymous)).is_none()
            {
                complain(format!("the input {} has no element type", model.value_name(*input)));
            }
        }
        for &input in &model.graph(model.main_graph()).inputs {
            let Source::DefaultedInput(tensor) = model.value_source(input) else { continue };
            let Some(Ok(declared)) = model.declared_type(input).map(wire::decode) else { continue };
            let (name, stored) = (model.value_name(input), model.tensor(tensor));
            let default =
                Type::tensor(stored.elem, stored.dims.iter().copied().map(Spelled::Number).collect::<Shape<_>>());
            if !stored.sparse && !are_compatible(&declared, &default) {
                complain(format!("the input {name} is declared as {declared}, but its initializer is {default}"));
            }
        }
    }

    /// onnxruntime puts a function's nodes in the place of each call, and reads them in the model's opsets.
    fn check_functions(&self) {
        let model = &self.model;
        let version =
            |opsets: &[Opset], domain: &str| opsets.iter().rfind(|it| it.domain == domain).map(|it| it.version);
        for graph in model.graphs() {
            let function = self.model.enclosing_function(graph).map(|id| &model.functions()[id.index()]);
            let Some(function) = function.filter(|function| !is_rule_body(function)) else { continue };
            for &node in &model.graph(graph).nodes {
                let (operator, inputs) = (model.operator_of(node), model.node_inputs(node).len());
                let fits = |opset| {
                    let signature = signature::lookup(&operator.domain, &operator.name, opset);
                    signature.is_some_and(|it| (it.min_inputs..=it.max_inputs).contains(&inputs))
                };
                let is_known = !signature::versions(&operator.domain, &operator.name).is_empty();
                let message = match [&function.opsets[..], model.opsets()].map(|it| version(it, &operator.domain)) {
                    [None, _] if self.may_run(graph) => {
                        format!("its function does not import the domain {}", domain_name(&operator.domain))
                    }
                    [Some(own), Some(outer)] if is_known && self.may_run(graph) && fits(own) && !fits(outer) => {
                        format!("it is of opset {own}, and does not fit the model's opset {outer}")
                    }
                    _ => continue,
                };
                let message = format!("{} cannot be used here: {message}", operator.name);
                self.report(Diagnostic::unloadable(Code::BadOpset, message).at(self.model.locate(node)));
            }
        }
    }

    /// Whether a declaration names another element type or kind of value than the inferred one, in a place where
    /// runtimes compare the two. They let a wrong shape pass, except in the body of a Scan.
    pub(super) fn is_refused_declaration(&self, value: ValueId, declared: &[u8]) -> bool {
        let (model, graph) = (&self.model, self.model.value_graph(value));
        let is_checked = match (model.value_source(value), model.graph(graph).owner) {
            // The checker knows nothing of other operators, and onnxruntime makes a Constant an initializer unseen.
            (Source::Node(node), _) if self.has_standard_rule(node) => model.operator_of(node).name != "Constant",
            (Source::Node(node), _) => self.function_named(model.operator_of(node)).is_some(),
            (Source::Input, Owner::Attribute(node, _)) => {
                self.has_standard_rule(node) && self.slot(value).elem().is_some()
            }
            _ => false,
        };
        let conflicts = || {
            let inferred = self.type_of(self.slot(value).ty).skeleton(&Spelled::Anonymous);
            wire::decode(declared).is_ok_and(|declared| match (model.value_source(value), declared) {
                // A Loop may start an optional state with the value itself.
                (Source::Input, Type::Optional(_)) => false,
                (_, declared) => !are_compatible(&declared.skeleton(&Spelled::Anonymous), &inferred),
            })
        };
        is_checked
            && !self.inputs.are_retyped
            && self.model.enclosing_function(graph).is_none()
            && (conflicts() || self.is_misdeclared_scan_input(value))
    }

    /// A Scan's body must declare the shapes that it gets, as far as the file tells them.
    fn is_misdeclared_scan_input(&self, value: ValueId) -> bool {
        let (model, graph) = (&self.model, self.model.graph(self.model.value_graph(value)));
        let (Source::Input, Owner::Attribute(node, _)) = (model.value_source(value), graph.owner) else { return false };
        let is_told = |outer: ValueId| {
            let told = wire::declared(model.declared_type(outer));
            let number = |size: &Spelled| if let Spelled::Number(_) = size { size.clone() } else { Spelled::Anonymous };
            told.is_some_and(|told| told.map_sizes(|size| number(size)) == self.numbers_of(outer))
        };
        // The first version has one more input than its body.
        let outer = model.node_inputs(node).iter().rev().zip(graph.inputs.iter().rev()).find(|pair| *pair.1 == value);
        model.operator_of(node).name == "Scan"
            && outer.and_then(|pair| *pair.0).is_some_and(is_told)
            && self.contradicts_declaration(value)
    }

    /// Whether a value's element type, rank or numbers differ from the declared ones.
    pub fn contradicts_declaration(&self, value: ValueId) -> bool {
        let declared = wire::declared(self.model.declared_type(value));
        declared.is_some_and(|declared| !are_compatible(&declared, &self.numbers_of(value)))
    }

    /// A value's type, with only the sizes that are numbers.
    fn numbers_of(&self, value: ValueId) -> Type<Spelled> {
        let ty = self.type_of(self.slot(value).ty);
        ty.map_sizes(|size| size.constant().map_or(Spelled::Anonymous, Spelled::Number))
    }
}

fn are_compatible(a: &Type<Spelled>, b: &Type<Spelled>) -> bool {
    let unified = a.unify(b, &mut |a, b, _| match (a, b) {
        (Spelled::Number(a), Spelled::Number(b)) if a != b => None,
        _ => Some(Spelled::Anonymous),
    });
    unified.is_ok()
}
