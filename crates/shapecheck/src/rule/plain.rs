//! A node as plain data. The hidden item serves the Python package, and may change.

use shapecheck_dim::Expr;
use shapecheck_onnx as onnx;

use super::{Dim, Node};
use crate::{Attribute, Tensor};

impl<'a> Node<'a> {
    /// The operator's domain, which is empty for the standard one.
    pub fn domain(&self) -> &'a str {
        let model = &self.engine.model;
        &model.operator_of(self.id).domain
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
