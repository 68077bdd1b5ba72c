//! Which operators have rules.

use serde::{Serialize, Serializer};
use shapecheck_engine::CustomRules;
use shapecheck_onnx::{Model, domain_name, signature};
use shapecheck_operators as rules;

/// An operator that onnx or onnxruntime defines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KnownOperator {
    /// Its domain, with `ai.onnx` for the standard one.
    pub domain: &'static str,
    /// Its name.
    pub name: &'static str,
    /// The opsets that introduced or changed it.
    pub versions: Vec<i64>,
    /// Whether onnx defines it, rather than onnxruntime.
    pub standard: bool,
    /// Whether it has a built-in rule. A rule serves all versions.
    pub has_rule: bool,
    /// Whether it has a rule that was never compared with a run, for want of a kernel that runs on any CPU. Such a rule
    /// rests on the operator's schema, and on its shape inference or its kernel's source where it has those.
    pub never_run: bool,
}

/// An operator that a model's nodes call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct UsedOperator {
    /// Its domain, with `ai.onnx` for the standard one.
    pub domain: String,
    /// Its name.
    pub name: String,
    /// The version of the domain that the model imports.
    pub opset: Option<i64>,
    /// The number of nodes, in all subgraphs and functions.
    pub nodes: usize,
    /// Where its types come from. In JSON it is `built-in`, `custom`, `function` or `missing`.
    #[cfg_attr(test, schemars(with = "String"))]
    pub support: Support,
}

/// Where an operator's types come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Support {
    /// A rule of ours.
    BuiltIn,
    /// A rule in the options.
    Custom,
    /// A function of the model.
    Function,
    /// Nowhere.
    Missing,
}

impl Support {
    /// A name that never changes, such as `built-in`.
    pub fn name(self) -> &'static str {
        match self {
            Self::BuiltIn => "built-in",
            Self::Custom => "custom",
            Self::Function => "function",
            Self::Missing => "missing",
        }
    }
}

impl Serialize for Support {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// Every operator in the signature table, by domain and name.
pub fn known_operators() -> Vec<KnownOperator> {
    let signatures: Vec<_> = signature::all().collect();
    let operator = |versions: &[signature::Signature]| KnownOperator {
        domain: domain_name(versions[0].domain),
        name: versions[0].name,
        versions: versions.iter().map(|version| version.since).collect(),
        standard: versions.iter().any(|version| version.standard),
        has_rule: rules::find(versions[0].domain, versions[0].name).is_some(),
        never_run: rules::never_run::contains(versions[0].domain, versions[0].name),
    };
    signatures.chunk_by(|a, b| (a.domain, a.name) == (b.domain, b.name)).map(operator).collect()
}

/// The operators that a model's nodes call, by domain and name.
pub fn used_operators(model: &Model, custom: &CustomRules) -> Vec<UsedOperator> {
    let mut counts = vec![0; model.operators().len()];
    for &node in model.graphs().flat_map(|graph| &model.graph(graph).nodes) {
        counts[model.node_operator(node).index()] += 1;
    }
    let functions: rustc_hash::FxHashSet<_> =
        model.functions().iter().map(|function| (&function.domain, &function.name, &function.overload)).collect();
    let opsets = model.opsets().iter().chain(model.functions().iter().flat_map(|function| &function.opsets));
    let versions: rustc_hash::FxHashMap<_, _> = opsets.rev().map(|opset| (&opset.domain, opset.version)).collect();
    let used = |(operator, nodes): (&shapecheck_onnx::Operator, usize)| {
        let (domain, name) = (&operator.domain, &operator.name);
        let (opset, is_function) =
            (versions.get(domain).copied(), functions.contains(&(domain, name, &operator.overload)));
        let support = match rules::find(domain, name) {
            _ if custom.has_rule(domain, name, opset.unwrap_or(1)) => Support::Custom,
            Some(_) if !is_function || operator.overload.is_empty() => Support::BuiltIn,
            _ if is_function => Support::Function,
            _ => Support::Missing,
        };
        UsedOperator { domain: domain_name(domain).into(), name: name.clone(), opset, nodes, support }
    };
    let mut all: Vec<_> = model.operators().iter().zip(counts).map(used).collect();
    all.sort_by(|a, b| (&a.domain, &a.name).cmp(&(&b.domain, &b.name)));
    all
}
