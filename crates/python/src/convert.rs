//! The library's results as the package's classes.

use std::collections::BTreeMap;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict, PyTuple};
use shapecheck::deploy::*;
use shapecheck::*;

use crate::tree::Tree;

pub type Object<'py> = Bound<'py, PyAny>;

pub trait Convert {
    /// `scope` is what knows the names in the formulas: an analysis, a rule's node or a solver.
    fn convert<'py>(&self, scope: &Object<'py>) -> PyResult<Object<'py>>;
}

/// Implements the trait for each type, by the expression after it.
macro_rules! convert {
    (|$it:ident, $scope:ident| $($($ty:ty),+ => $made:expr;)*) => {$($(
        impl Convert for $ty {
            fn convert<'py>(&self, $scope: &Object<'py>) -> PyResult<Object<'py>> {
                let $it = self;
                pyo3::IntoPyObjectExt::into_bound_py_any($made, $scope.py())
            }
        }
    )+)*};
}

/// A class of the package, imported once.
macro_rules! class {
    ($scope:ident, $module:literal, $name:ident) => {{
        static CLASS: pyo3::sync::PyOnceLock<Py<pyo3::types::PyType>> = pyo3::sync::PyOnceLock::new();
        CLASS.import($scope.py(), $module, stringify!($name))?
    }};
}

/// Makes each struct the dataclass of the same name, from the fields that they share and those after the `;`.
macro_rules! records {
    ($module:literal, |$it:ident| $($name:ident { $($field:ident),* $(; $($extra:ident = $value:expr),*)? })*) => {$(
        $crate::convert::convert!(|$it, scope| $name => {
            let fields = pyo3::types::PyDict::new(scope.py());
            $(fields.set_item(stringify!($field), $it.$field.convert(scope)?)?;)*
            $($(fields.set_item(stringify!($extra), $value.convert(scope)?)?;)*)?
            class!(scope, $module, $name).call((), Some(&fields))?
        };);
    )*};
}

pub(crate) use {class, convert, records};

convert! { |it, scope|
    bool, i64, i128, u32, u64, u128, usize, f32, f64, String, &str => it;
    Severity, Code => it.to_string();
    Cause, ElemType, Precision, Role, SampleVerdict, Support, Verdict => it.name();
    Formula => class!(scope, "shapecheck._dims", Dim).call_method1("_wrap", (Tree(it.clone()), scope))?;
    Condition => class!(scope, "shapecheck._dims", Condition).call_method1("_wrap", (Tree(it.clone().into()), scope))?;
    Amount => class!(scope, "shapecheck._cost", Amount).call_method1("_of_terms", (crate::cost::Amount(it.clone()), scope))?;
    Type => class!(scope, "shapecheck._types", Type).call_method1("_of", type_parts(it, scope)?)?;
    crate::tensor::Tensor => class!(scope, "shapecheck._tensors", Tensor).call_method1("_wrap", (it.clone(),))?;
    Tensor => match (it.to_ints(), it.to_floats(), it.to_strings()) {
        (Some(ints), ..) => ints.convert(scope)?,
        (_, Some(floats), _) => floats.convert(scope)?,
        (.., Some(strings)) => PyTuple::new(scope.py(), strings)?.into_any(),
        _ => scope.py().None().into_bound(scope.py()),
    };
    Attribute => match it {
        Attribute::Int(value) => value.convert(scope)?,
        Attribute::Float(value) => value.convert(scope)?,
        Attribute::String(bytes) => text_or_bytes(bytes, scope)?,
        Attribute::Ints(values) => values.convert(scope)?,
        Attribute::Floats(values) => values.convert(scope)?,
        Attribute::Strings(all) => tuple(all.iter().map(|bytes| text_or_bytes(bytes, scope)), scope)?,
        Attribute::Tensor(tensor) => tensor.convert(scope)?,
        Attribute::Type(ty) => ty.convert(scope)?,
        _ => scope.py().None().into_bound(scope.py()),
    };
}

records! { "shapecheck._records", |it|
    Location { name, operator, scope, module, trace; line = it.line.as_ref().map(|line| line.0) }
    Operand { name, origin; type = it.ty }
    Diagnostic { severity, code, message, node, operands, related, notes; _text = it.to_string() }
    Clause { condition, guard, node, reason, inputs }
    Unknown { name, cause, node, input, element, at_least, at_most, ceiling }
    Gap { cause, node, input, unknowns, affected; advice = it.cause.advice().to_owned() }
    Step { size, value, role, axis, node; parts = it.from }
    Explanation { axes, gaps }
    Nearest { name, refused, below, above }
    Rejection { broken, nearest, offers_are_checked; together = BTreeMap::from_iter(it.together.clone()) }
    Census { nodes, operators, bytes }
    PassTally {
        rewrites, skipped;
        name = it.pass.to_string(), summary = it.pass.summary().to_string(), changes_rounding = it.pass.changes_rounding()
    }
    FreedAxis { input, axis, was, now }
    NewFormula { node, operand, index, was, now }
    OutputSamples { name, axis, runs }
    SampleCheck { size, verdict, node, reason, outputs }
    Choice { node; answers = it.answers.to_vec() }
    Answer { condition; types = InOrder(it.types.clone()) }
}

records! { "shapecheck._operators", |it|
    KnownOperator { domain, name, versions, standard, has_rule, never_run }
    UsedOperator { domain, name, opset, nodes, support }
}

records! { "shapecheck._graph", |it|
    Inference {
        outputs, diagnostics;
        requirements = it.contract.requirements, guarded = it.contract.guarded, assumptions = it.contract.assumptions
    }
}

records! { "shapecheck._deploy", |it|
    RangeCheck { verdict, clauses, reason, unchecked; point = InOrder(it.point.clone()) }
    InputShapes { name, min, opt, max, is_dynamic }
    LargestOutput { name, bytes, is_proved; type = it.ty }
    Hole { clause; example = InOrder(it.example.clone()) }
    Profile {
        inputs, outputs, between, holes, unchecked;
        sizes = InOrder(it.sizes.iter().map(|(name, values)| (name.clone(), values.to_vec())).collect()),
        _native = crate::deploy::Native(it)
    }
}

/// Becomes a dict that keeps the order of its entries.
struct InOrder<T>(Vec<(String, T)>);

impl<T: Convert> Convert for InOrder<T> {
    fn convert<'py>(&self, scope: &Object<'py>) -> PyResult<Object<'py>> {
        Ok(PyDict::from_sequence(&self.0.convert(scope)?)?.into_any())
    }
}

records! { "shapecheck._cost", |it|
    Work { parameters, matrix_flops, convolution_flops, elementwise_flops, activation_bytes; flops = it.flops() }
    Peak { bytes, node }
    Caveat { node, count; kind = it.kind.name().to_owned(), is_bound = it.kind.is_bound(), reason = it.kind.to_string() }
    Dynamism { fixed, symbolic, dependent, partial; outputs = BTreeMap::from_iter(it.outputs.clone()) }
    Figures { flops, matrix_flops, convolution_flops, elementwise_flops, activation_bytes, peak_bytes, peak_node }
}

impl<T: Convert> Convert for BTreeMap<String, T> {
    fn convert<'py>(&self, scope: &Object<'py>) -> PyResult<Object<'py>> {
        let entries = self.iter().map(|(name, value)| Ok((name, value.convert(scope)?)));
        entries.collect::<PyResult<BTreeMap<_, _>>>()?.into_bound_py_any(scope.py())
    }
}

impl<T: Convert> Convert for Option<T> {
    fn convert<'py>(&self, scope: &Object<'py>) -> PyResult<Object<'py>> {
        self.as_ref().map(|value| value.convert(scope)).transpose()?.into_bound_py_any(scope.py())
    }
}

impl<T: Convert> Convert for Vec<T> {
    fn convert<'py>(&self, scope: &Object<'py>) -> PyResult<Object<'py>> {
        tuple(self.iter().map(|item| item.convert(scope)), scope)
    }
}

impl<A: Convert, B: Convert> Convert for (A, B) {
    fn convert<'py>(&self, scope: &Object<'py>) -> PyResult<Object<'py>> {
        (self.0.convert(scope)?, self.1.convert(scope)?).into_bound_py_any(scope.py())
    }
}

fn tuple<'py>(items: impl Iterator<Item = PyResult<Object<'py>>>, scope: &Object<'py>) -> PyResult<Object<'py>> {
    Ok(PyTuple::new(scope.py(), items.collect::<PyResult<Vec<_>>>()?)?.into_any())
}

/// One of ONNX's strings, which need not be UTF-8.
#[derive(FromPyObject)]
pub enum Text {
    Unicode(String),
    Bytes(PyBackedBytes),
}

impl From<Text> for Vec<u8> {
    fn from(text: Text) -> Self {
        match text {
            Text::Unicode(text) => text.into(),
            Text::Bytes(bytes) => bytes.to_vec(),
        }
    }
}

fn text_or_bytes<'py>(bytes: &[u8], scope: &Object<'py>) -> PyResult<Object<'py>> {
    match str::from_utf8(bytes) {
        Ok(text) => text.into_bound_py_any(scope.py()),
        Err(_) => Ok(PyBytes::new(scope.py(), bytes).into_any()),
    }
}

/// The arguments of `Type._of`.
fn type_parts<'py>(ty: &Type, scope: &Object<'py>) -> PyResult<Bound<'py, PyTuple>> {
    let (kind, elem, inner, length) = match ty {
        Type::Tensor(tensor) => ("tensor", tensor.elem, None, None),
        Type::SparseTensor(tensor) => ("sparse", tensor.elem, None, None),
        Type::Sequence(sequence) => ("sequence", None, Some(&sequence.element), Some(&sequence.length)),
        Type::Optional(optional) => ("optional", None, Some(&optional.element), None),
        Type::Map(map) => ("map", map.key, Some(&map.value), None),
        Type::Opaque(_) => ("opaque", None, None, None),
        Type::Unreachable => ("unreachable", None, None, None),
        _ => ("unknown", None, None, None),
    };
    let shape = ty.shape().map(|shape| shape.to_vec()).convert(scope)?;
    let (inner, length) = (inner.cloned().convert(scope)?, length.cloned().convert(scope)?);
    (ty.to_string(), kind, elem.convert(scope)?, shape, inner, length).into_pyobject(scope.py())
}
