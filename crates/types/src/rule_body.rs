//! A graph as the rule of an operator. For the analysis alone, it joins the model as a function that no node names.

use std::sync::Arc;

use prost::Message;
use rustc_hash::FxHashSet;
use shapecheck_onnx::proto::attribute_proto::AttributeType;
use shapecheck_onnx::proto::{AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto};
use shapecheck_onnx::{self as onnx, Model, Operator};

use crate::Error;

/// The function that is the rule, and then those that it may call.
pub struct Body(Vec<FunctionProto>);

impl Body {
    /// The rule that a model gives for an operator.
    pub fn new(domain: &str, name: &str, model: &Model) -> Result<Self, Error> {
        let refuse = |reason: &str| Error::Invalid(format!("the body for {name} {reason}"));
        if let Some(fault) = model.faults().iter().find(|fault| fault.kind.leaves_no_meaning()) {
            return Err(refuse(&format!("is ill-formed: {}", fault.message)));
        }
        let proto = ModelProto::decode(&model.encode().to_vec()[..]).map_err(|error| refuse(&error.to_string()))?;
        let (mut functions, helpers): (Vec<_>, Vec<_>) =
            proto.functions.into_iter().partition(|function| (function.domain(), function.name()) == (domain, name));
        match functions.len() {
            0 if model.data_files().next().is_some() => return Err(refuse("cannot have external data")),
            0 => functions.push(FunctionProto {
                domain: Some(domain.into()),
                name: Some(name.into()),
                opset_import: proto.opset_import,
                ..as_function(proto.graph.unwrap_or_default())
            }),
            1 => {}
            _ => return Err(refuse("is ambiguous: the model has several functions of that name")),
        }
        functions.extend(helpers);
        Ok(Self(functions))
    }

    /// The functions under overloads of their own, so that none is taken for one of the model's or of another rule's.
    pub fn functions(&self, rule: usize) -> Vec<FunctionProto> {
        let key = |it: &FunctionProto| [it.domain(), it.name(), it.overload()].map(str::to_owned);
        let own: FxHashSet<_> = self.0.iter().map(key).collect();
        let mut functions = self.0.clone();
        for function in &mut functions {
            function.overload = Some(private(function.overload(), rule));
            function.value_info.clear();
            redirect(&mut function.node, &own, rule);
        }
        functions
    }

    /// The name under which [`Self::functions`] has the one that is the rule.
    pub fn operator(&self, rule: usize) -> Operator {
        let entry = &self.0[0];
        Operator { domain: entry.domain().into(), name: entry.name().into(), overload: private(entry.overload(), rule) }
    }

    /// The domain and name of each operator that it calls.
    pub fn calls(&self) -> Vec<(&str, &str)> {
        let (mut calls, mut pending) = (Vec::new(), Vec::from_iter(self.0.iter().flat_map(|function| &function.node)));
        while let Some(node) = pending.pop() {
            calls.push((node.domain(), node.op_type()));
            pending.extend(node.attribute.iter().flat_map(|attribute| &attribute.g).flat_map(|graph| &graph.node));
        }
        calls
    }
}

/// The model with more functions. Its handles stay valid, since the new parts come after them.
pub fn extended(model: &Model, functions: Vec<FunctionProto>) -> Result<Arc<Model>, Error> {
    let extended = model.with_fields(&ModelProto { functions, ..ModelProto::default() }.encode_to_vec());
    Ok(Arc::new(extended.map_err(|error| Error::Invalid(format!("a rule's body cannot be used: {error}")))?))
}

/// Whether a function came with a rule, and so is no part of the model's file.
pub fn is_rule_body(function: &onnx::Function) -> bool {
    function.overload.contains(PRIVATE)
}

const PRIVATE: &str = "(rule ";

fn private(overload: &str, rule: usize) -> String {
    format!("{overload}{PRIVATE}{})", rule + 1)
}

fn redirect(nodes: &mut [NodeProto], own: &FxHashSet<[String; 3]>, rule: usize) {
    for node in nodes {
        if own.contains(&[node.domain(), node.op_type(), node.overload()].map(str::to_owned)) {
            node.overload = Some(private(node.overload(), rule));
        }
        for graph in node.attribute.iter_mut().flat_map(|attribute| &mut attribute.g) {
            redirect(&mut graph.node, own, rule);
        }
    }
}

/// A function has no initializers, so they become Constant nodes.
fn as_function(graph: GraphProto) -> FunctionProto {
    let constant = |output: &str, name: &str, kind: AttributeType, value: AttributeProto| NodeProto {
        op_type: Some("Constant".into()),
        output: vec![output.into()],
        attribute: vec![AttributeProto { name: Some(name.into()), r#type: Some(kind.into()), ..value }],
        ..NodeProto::default()
    };
    let dense = graph.initializer.iter().map(|tensor| {
        let value = AttributeProto { t: Some(tensor.clone()), ..AttributeProto::default() };
        constant(tensor.name(), "value", AttributeType::Tensor, value)
    });
    let sparse = graph.sparse_initializer.iter().map(|tensor| {
        let value = AttributeProto { sparse_tensor: Some(tensor.clone()), ..AttributeProto::default() };
        constant(tensor.values.as_ref().map_or("", |it| it.name()), "sparse_value", AttributeType::SparseTensor, value)
    });
    let mut node: Vec<_> = dense.chain(sparse).collect();
    let stored: FxHashSet<_> = node.iter().map(|constant| constant.output[0].clone()).collect();
    node.extend(graph.node);
    FunctionProto {
        input: graph.input.iter().map(|input| input.name().to_owned()).filter(|name| !stored.contains(name)).collect(),
        output: graph.output.iter().map(|output| output.name().into()).collect(),
        node,
        ..FunctionProto::default()
    }
}
