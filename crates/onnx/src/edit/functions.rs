//! A model's functions, imports and IR version.

use hashbrown::HashMap;
use prost::Message;

use super::*;
use crate::{plain_domain, proto::FunctionProto};

/// The first IR versions with functions, and with overloads.
const FUNCTIONS: i64 = 8;
const OVERLOADS: i64 = 10;

#[derive(Clone, Default)]
pub(super) struct Functions {
    /// In file order, with those that were removed.
    pub all: Vec<(Operator, DraftGraph)>,
    bodies: HashMap<Operator, DraftGraph>,
}

impl Functions {
    pub fn add(&mut self, operator: Operator, body: DraftGraph) {
        self.all.push((operator.clone(), body));
        self.bodies.insert(operator, body);
    }
}

pub(super) fn operator(domain: &str, name: &str, overload: &str) -> Operator {
    Operator { domain: plain_domain(domain).into(), name: name.into(), overload: overload.into() }
}

impl Operator {
    pub(super) fn is_standard(&self, name: &str) -> bool {
        self.domain.is_empty() && self.name == name
    }
}

impl Opsets {
    pub(super) fn version(&self, domain: &str) -> Option<i64> {
        self.list.iter().rfind(|opset| opset.domain == domain).map(|opset| opset.version)
    }
}

impl Draft {
    /// The model's functions, each with its body.
    pub fn functions(&self) -> impl Iterator<Item = (&Operator, DraftGraph)> {
        self.functions.all.iter().filter(|(_, body)| !self.graphs[*body].removed).map(|(name, body)| (name, *body))
    }

    /// The body of the function that an operator calls, if the model has one.
    pub fn function(&self, operator: &Operator) -> Option<DraftGraph> {
        self.functions.bodies.get(operator).copied().filter(|&body| !self.graphs[body].removed)
    }

    /// Adds a function with those attribute names, and gives its empty body.
    ///
    /// The model imports the function's domain, and the function's imports where it lacks them. Its IR version rises
    /// to 8, or 10 for an overload.
    pub fn add_function(&mut self, name: &Operator, attributes: &[&str], opsets: &[Opset]) -> Result<DraftGraph> {
        let name = operator(&name.domain, &name.name, &name.overload);
        if name.domain.is_empty() || name.name.is_empty() {
            return Err(EditError::Invalid("a function needs a name, and a domain other than the standard one"));
        }
        if self.function(&name).is_some() {
            return Err(EditError::Invalid("the model already has a function of that domain, name and overload"));
        }
        let proto = FunctionProto {
            name: Some(name.name.clone()),
            domain: Some(name.domain.clone()),
            overload: (!name.overload.is_empty()).then(|| name.overload.clone()),
            attribute: attributes.iter().map(|&name| name.into()).collect(),
            ..Default::default()
        };
        let function = Some(Opsets { list: opsets.to_vec(), edited: true });
        let body =
            self.push_graph(GraphData { encoded: proto.encode_to_vec().into(), function, ..GraphData::default() });
        opsets.iter().for_each(|opset| self.import(DraftGraph::MAIN, plain_domain(&opset.domain), opset.version));
        self.import(DraftGraph::MAIN, &name.domain, 1);
        self.require_ir_version(if name.overload.is_empty() { FUNCTIONS } else { OVERLOADS });
        self.functions.add(name, body);
        self.edited = true;
        Ok(body)
    }

    /// Sets the version of a domain for the model or function that holds a graph. No node is converted.
    pub fn set_opset(&mut self, graph: DraftGraph, domain: &str, version: i64) -> Result<()> {
        self.graph(graph)?;
        let (root, domain) = (self.root(graph), plain_domain(domain));
        let opsets = self.graphs[root].function.as_mut().unwrap_or(&mut self.opsets);
        opsets.list.retain(|opset| opset.domain != domain);
        opsets.list.push(Opset { domain: domain.into(), version });
        (opsets.edited, self.edited) = (true, true);
        Ok(())
    }

    /// Imports a domain for a graph of this draft and for the model, where they lack it.
    pub fn require_opset(&mut self, graph: DraftGraph, domain: &str, version: i64) {
        let version = self.opsets_of(graph).version(domain).or(self.opsets.version(domain)).unwrap_or(version);
        [graph, DraftGraph::MAIN].into_iter().for_each(|graph| self.import(graph, domain, version));
    }

    /// Raises the IR version to at least this one. From below 4, initializers stop being inputs, to stay constant.
    pub fn require_ir_version(&mut self, version: i64) {
        if self.ir_version < INITIALIZERS_ALONE && version >= INITIALIZERS_ALONE {
            let stored = |value: &&mut ValueData| value.tensor.is_some() && value.graph == DraftGraph::MAIN;
            self.values.iter_mut().filter(stored).for_each(|value| value.input = None);
        }
        self.edited |= self.ir_version < version;
        self.ir_version = self.ir_version.max(version);
    }

    pub(super) fn opsets_of(&self, graph: DraftGraph) -> &Opsets {
        self.graphs[self.root(graph)].function.as_ref().unwrap_or(&self.opsets)
    }

    /// The version that a standard node has, or would have, in a graph.
    pub fn standard_opset(&self, graph: DraftGraph) -> Option<i64> {
        self.opsets_of(graph).version("").or_else(|| self.opsets.version(""))
    }

    pub(super) fn import_standard_opset(&mut self, graph: DraftGraph) {
        /// For a model without standard nodes: the oldest version whose Identity passes every kind of value.
        const ANY_IDENTITY: i64 = 16;
        self.import(graph, "", self.standard_opset(graph).unwrap_or(ANY_IDENTITY));
    }

    /// Imports a domain unless some version of it is.
    pub(super) fn import(&mut self, graph: DraftGraph, domain: &str, version: i64) {
        let root = self.root(graph);
        let opsets = self.graphs[root].function.as_mut().unwrap_or(&mut self.opsets);
        if opsets.version(domain).is_none() {
            opsets.list.push(Opset { domain: domain.into(), version });
            (opsets.edited, self.edited) = (true, true);
        }
    }
}
