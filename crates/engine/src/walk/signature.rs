//! Checking a node against its operator's signature, and giving its outputs the element types that follow.

use shapecheck_dim::Dim;
use shapecheck_onnx::Attribute;
use shapecheck_onnx::signature::{Arity, AttributeKind, Constraint, ElemSet, Parameter, Signature};
use shapecheck_types::internal::*;
use smallvec::{SmallVec, smallvec};

use super::store::{Slot, Ty};
use crate::rule::{Node, Outcome, Stop};
use crate::{Code, Diagnostic, ElemType, Severity, Type};

/// The element type that each type variable has taken, and the input that gave it.
type Bindings = SmallVec<[Option<(ElemType, u32)>; 8]>;

fn parameter(parameters: &[Parameter], position: usize) -> Option<&Parameter> {
    parameters.get(position).or(parameters.last())
}

impl Node<'_> {
    /// Checks the number of inputs and outputs, and the attributes. A rule cannot run without them.
    #[inline]
    pub(super) fn check_form(&self, signature: &Signature) -> Outcome {
        self.check_count("input", self.input_count(), signature.min_inputs, signature.max_inputs)?;
        self.check_count("output", self.output_count(), signature.min_outputs, signature.max_outputs)?;
        if signature.standard && self.outputs.contains(&None) {
            self.check_skipped_outputs(signature);
        }
        // Its rule checks what onnxruntime does, which is less.
        if self.operator.is_constant { Ok(()) } else { self.check_attributes(signature) }
    }

    #[cold]
    fn check_skipped_outputs(&self, signature: &Signature) {
        let is_needed =
            |(output, parameter): &(&Option<_>, &Parameter)| output.is_none() && parameter.arity == Arity::Single;
        if let Some((_, parameter)) = self.outputs.iter().zip(&signature.outputs).find(is_needed) {
            self.warn_of_load(Code::BadArity, format_args!("needs a name for its output {}", parameter.name));
        }
    }

    fn warn_of_load(&self, code: Code, message: std::fmt::Arguments) {
        let fault = Diagnostic::unloadable(code, format!("{} {message}", self.operator()));
        self.engine.report(fault.at(self.engine.model.locate(self.id)));
    }

    #[inline]
    fn check_count(&self, what: &str, count: usize, least: usize, most: usize) -> Outcome {
        if (least..=most).contains(&count) {
            return Ok(());
        }
        let range = match most {
            usize::MAX => format!("at least {least}"),
            _ if least == most => least.to_string(),
            _ => format!("{least} to {most}"),
        };
        let plural = if range == "1" || range == "at least 1" { "" } else { "s" };
        Err(self.fail(Code::BadArity, format_args!("needs {range} {what}{plural}, but has {count}")))
    }

    #[inline]
    fn check_attributes(&self, signature: &Signature) -> Outcome {
        let model = &*self.engine.model;
        for attribute in model.node_attributes(self.id) {
            let name = model.attribute_key(attribute);
            let Some(spec) = signature.attributes.iter().find(|spec| spec.name.as_bytes() == name) else {
                self.warn_of_stray_attribute(signature, model.attribute_name(attribute));
                continue;
            };
            if signature.standard && model.find_attribute(self.id, spec.name) != Some(attribute) {
                self.warn_of_load(Code::BadAttribute, format_args!("has the attribute `{}` twice", spec.name));
            }
            let kind = match self.context.follow(model, attribute).map(|(holder, _)| model.attribute(holder)) {
                None => continue,
                Some(Attribute::Int(_)) => AttributeKind::Int,
                Some(Attribute::Float(_)) => AttributeKind::Float,
                Some(Attribute::String(_)) => AttributeKind::String,
                Some(Attribute::Ints(_)) => AttributeKind::Ints,
                Some(Attribute::Floats(_)) => AttributeKind::Floats,
                Some(Attribute::Strings(_)) => AttributeKind::Strings,
                Some(Attribute::Tensor(_)) => AttributeKind::Tensor,
                Some(Attribute::SparseTensor(_)) => AttributeKind::SparseTensor,
                Some(Attribute::Graph(_)) => AttributeKind::Graph,
                Some(Attribute::Type(_)) => AttributeKind::Type,
                Some(Attribute::Reference(_) | Attribute::Other) => AttributeKind::Other,
            };
            if kind != spec.kind {
                let message = format_args!("needs the attribute {} to be of type {}, not {kind}", spec.name, spec.kind);
                return Err(self.fail(Code::BadAttribute, message));
            }
        }
        match signature.attributes.iter().find(|spec| spec.required && !self.has_attribute(spec.name)) {
            Some(spec) => Err(self.fail(Code::BadAttribute, format_args!("needs the attribute `{}`", spec.name))),
            None => Ok(()),
        }
    }

    /// A misspelt attribute leaves the default in force. onnxruntime's own operators and marks are not checked.
    #[cold]
    fn warn_of_stray_attribute(&self, signature: &Signature, name: &str) {
        if signature.standard && !name.starts_with("__") {
            let message =
                format!("{} has no attribute `{name}` in opset {}, so it is ignored", signature.name, self.opset());
            let warning = Diagnostic::new(Severity::Warning, Code::BadAttribute, message);
            // It is the one standard operator whose schema lets any attribute pass.
            let warning = if signature.name == "LayerNormalization" { warning } else { warning.stopping_the_load() };
            self.engine.report(warning.at(self.engine.model.locate(self.id)));
        }
    }

    /// Checks the inputs' types, and starts each output with the element type that the signature gives it.
    #[inline]
    pub(super) fn check_types(&self, signature: &Signature) -> Outcome {
        let mut bindings: Bindings = smallvec![None; signature.constraints.len()];
        let checked = self.bind_inputs(signature, &mut bindings);
        for (position, output) in self.outputs.iter().enumerate() {
            let (Some(output), Some(parameter)) = (output, parameter(&signature.outputs, position)) else { continue };
            let constraint = &signature.constraints[parameter.constraint];
            let bound = bindings[parameter.constraint].filter(|_| checked.is_ok()).map(|(elem, _)| elem);
            let only_tensors = constraint.sequence.is_empty() && constraint.optional.is_empty() && !constraint.maps;
            let is_tensor = bound.is_some() || only_tensors && !constraint.tensor.is_empty();
            let ty = if is_tensor { Ty::Tensor(bound.or_else(|| constraint.tensor.only()), None) } else { Ty::Unknown };
            self.engine.set_slot(*output, Slot::of(ty));
        }
        checked
    }

    #[inline]
    fn bind_inputs(&self, signature: &Signature, bindings: &mut Bindings) -> Outcome {
        for position in 0..self.input_count() {
            let Some(parameter) = parameter(&signature.inputs, position) else { break };
            let constraint = &signature.constraints[parameter.constraint];
            let ty = self.slot(position).ty;
            let is_allowed = match ty {
                Ty::Absent if parameter.arity == Arity::Single => {
                    return Err(self.fail(Code::BadArity, format_args!("needs its input {}", parameter.name)));
                }
                Ty::Absent | Ty::Unknown | Ty::Unreachable => true,
                Ty::Tensor(elem, _) => has(constraint.tensor, elem),
                Ty::Other(index) => allows(constraint, self.engine.store.borrow().other(index)),
            };
            if !is_allowed {
                return Err(self.refuse_type(position, parameter, constraint));
            }
            if let Ty::Tensor(Some(elem), _) = ty
                && parameter.arity != Arity::Heterogeneous
                && let (first, earlier) = *bindings[parameter.constraint].get_or_insert((elem, position as u32))
                && first != elem
            {
                let message = format_args!("needs one element type for both, but {first} is not {elem}");
                return Err(self.fail(Code::TypeMismatch, message).about_types([earlier as usize, position]));
            }
        }
        Ok(())
    }

    #[cold]
    fn refuse_type(&self, position: usize, parameter: &Parameter, constraint: &Constraint) -> Stop {
        let ty = self.engine.type_of(self.slot(position).ty).skeleton(&"?");
        let found = ty.elem().map_or_else(|| ty.to_string(), |elem| elem.to_string());
        let names = |set: ElemSet| set.iter().map(ElemType::name).collect::<Vec<_>>().join(", ");
        let expected = match constraint.tensor.only() {
            Some(elem) => elem.to_string(),
            None if !constraint.tensor.is_empty() && matches!(ty, Type::Tensor(_)) => {
                format!("one of {}", names(constraint.tensor))
            }
            None if !constraint.tensor.is_empty() => "a tensor".into(),
            None if !constraint.sequence.is_empty() => format!("a sequence of {}", names(constraint.sequence)),
            None if constraint.maps => "a map".into(),
            None if !constraint.sparse.is_empty() => "a sparse tensor".into(),
            None => "an optional".into(),
        };
        let message = format_args!("needs its input {} to be {expected}, but it is {found}", parameter.name);
        self.fail(Code::TypeMismatch, message).about_types([position; 2])
    }
}

#[inline]
fn has(set: ElemSet, elem: Option<ElemType>) -> bool {
    elem.map_or(!set.is_empty(), |elem| set.contains(elem))
}

fn allows(constraint: &Constraint, ty: &Type<Dim>) -> bool {
    match (ty, ty.inner()) {
        (Type::SparseTensor(_), _) => has(constraint.sparse, ty.elem()),
        (Type::Map(_), _) | (Type::Sequence(_), Some(Type::Map(_))) => constraint.maps,
        (Type::Sequence(_), Some(element)) => has(constraint.sequence, element.elem()),
        (Type::Optional(_), Some(Type::Sequence(inner))) => has(constraint.optional_sequence, inner.element.elem()),
        (Type::Optional(_), Some(element)) => has(constraint.optional, element.elem()),
        _ => false,
    }
}
