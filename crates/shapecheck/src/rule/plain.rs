//! A node as plain data, and formulas back into its terms. The hidden items serve the Python package, and may change.

use shapecheck_dim::Expr;
use shapecheck_onnx as onnx;

use super::{Cond, Dim, Node, Outcome, Type};
use crate::{Attribute, Code, Condition, Formula, Tensor};

impl Type<'_> {
    /// The type with formulas for its sizes, so that it can outlive the rule. [`Node::import_type`] goes back.
    #[doc(hidden)]
    pub fn to_formulas(&self) -> crate::Type {
        self.map_sizes(&mut |size, _| size.formula())
    }
}

impl<'a> Node<'a> {
    /// The operator's domain, which is empty for the standard one.
    pub fn domain(&self) -> &'a str {
        let model = &self.engine.model;
        &model.operators()[model.node_operator(self.id).index()].domain
    }

    /// The attributes that the node sets, by name.
    #[doc(hidden)]
    pub fn attributes(&self) -> Vec<(&'a str, Attribute)> {
        let plain = |name| {
            Some(match self.given_attribute(name)? {
                onnx::Attribute::Int(value) => Attribute::Int(value),
                onnx::Attribute::Float(value) => Attribute::Float(value),
                onnx::Attribute::String(value) => Attribute::String(value.into()),
                onnx::Attribute::Ints(values) => Attribute::Ints(values.into()),
                onnx::Attribute::Floats(values) => Attribute::Floats(values.into()),
                onnx::Attribute::Strings(values) => Attribute::Strings(values.iter().map(Into::into).collect()),
                onnx::Attribute::Tensor(id) | onnx::Attribute::SparseTensor(id) => {
                    self.engine.decode(id).map_or(Attribute::Other, |tensor| Attribute::Tensor(Tensor(tensor)))
                }
                onnx::Attribute::Type(bytes) => Attribute::of_encoded_type(bytes),
                onnx::Attribute::Graph(_) => Attribute::Graph,
                onnx::Attribute::Reference(_) | onnx::Attribute::Other => Attribute::Other,
            })
        };
        self.attribute_names().into_iter().filter_map(|name| Some((name, plain(name)?))).collect()
    }

    pub(crate) fn attribute_names(&self) -> Vec<&'a str> {
        let model = &self.engine.model;
        model.node_attributes(self.id).map(|attribute| model.attribute_name(attribute)).collect()
    }

    /// An input that is the same on every run, if it has at most 2^20 elements.
    pub fn content(&self, input: usize) -> Option<Tensor> {
        self.engine.tensor(self.slot(input)).ok().map(Tensor)
    }

    /// The dim of a formula over the names that [`Dim::formula`] gives. Any other name fails the rule.
    #[doc(hidden)]
    pub fn import_formula(&self, formula: &Formula) -> Outcome<Dim<'a>> {
        let Some(expr) = &formula.0 else { return Ok(Dim::UNKNOWN) };
        // An input's own dim may say more than its spelling does, such as that it is a broadcast.
        let is_spelled_so = |size: &Dim| self.engine.formula_if_named(size.resolved()) == *formula;
        let mut sizes = (0..self.input_count()).flat_map(|input| self.input_type(input).sizes());
        let same = if expr.operands().is_empty() { None } else { sizes.find(is_spelled_so) };
        same.map_or_else(|| self.import_named(expr), Ok)
    }

    /// Like [`Self::import_formula`], for a condition.
    #[doc(hidden)]
    pub fn import_condition(&self, condition: &Condition) -> Outcome<Cond<'a>> {
        Ok(self.import_named(&condition.0)?.is_true())
    }

    /// Like [`Self::import_formula`], for a type.
    #[doc(hidden)]
    pub fn import_type(&self, ty: &crate::Type) -> Outcome<Type<'a>> {
        let mut failure = None;
        let imported = ty.map_sizes(&mut |size, _| {
            self.import_formula(size).unwrap_or_else(|stop| {
                failure.get_or_insert(stop);
                Dim::UNKNOWN
            })
        });
        failure.map_or(Ok(imported), Err)
    }

    fn import_named(&self, expr: &Expr) -> Outcome<Dim<'a>> {
        self.import(expr, |name| Some(self.dim(self.engine.dim_named(name)?))).map_err(|name| {
            self.fail(Code::RuleFailed, format_args!("has a rule that uses `{name}`, which is no size of this model"))
        })
    }

    /// The value of an expression, or the name that has none.
    pub(crate) fn import<'e>(
        &self,
        expr: &'e Expr,
        value_of: impl Fn(&str) -> Option<Dim<'a>>,
    ) -> Result<Dim<'a>, &'e str> {
        let imported = self.engine.solver().import(expr, &mut |name| Some(value_of(name)?.raw));
        imported.map(|raw| self.dim(raw))
    }
}
