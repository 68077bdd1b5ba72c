//! Defining and resolving the names of values.

use std::hash::{BuildHasher, Hasher};

use hashbrown::{DefaultHashBuilder, HashTable, hash_table::Entry};

use super::reader::{Reader, Result};
use crate::{
    ElemType,
    model::{
        records::{GraphRecord, ValueRecord},
        *,
    },
    wire::Span,
};

/// The names that one graph defines.
pub(super) struct Scope {
    names: HashTable<ValueId>,
    /// The last value that got a name.
    latest: Option<(Span, ValueId)>,
    /// The values whose name the graph had already.
    repeats: Vec<ValueId>,
    /// The node whose subgraph is being read.
    pub host: Option<NodeId>,
    /// Each node, with a value of this graph that one of its subgraphs reads.
    pub captures: Vec<(NodeId, ValueId)>,
}

impl Scope {
    pub fn with_capacity(names: usize) -> Self {
        Self {
            names: HashTable::with_capacity(names),
            latest: None,
            repeats: Vec::new(),
            host: None,
            captures: Vec::new(),
        }
    }
}

#[inline(always)]
fn hash(hasher: &DefaultHashBuilder, name: &[u8]) -> u64 {
    let mut hasher = hasher.build_hasher();
    hasher.write(name);
    hasher.finish()
}

/// `a == b` without a call, which costs more than comparing a name. Names mostly differ at their ends.
#[inline(always)]
pub(super) fn is_same(a: &[u8], b: &[u8]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    match (a.last_chunk::<8>(), b.last_chunk::<8>()) {
        (Some(x), Some(y)) => x == y && a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0).all(|(x, y)| x == y),
        _ => a.iter().zip(b).all(|(x, y)| x == y),
    }
}

impl Reader<'_> {
    /// The value of that name in one graph.
    #[inline(always)]
    pub fn find(&self, scope: &Scope, name: Span) -> Option<ValueId> {
        let name = name.of(self.bytes);
        let is_it = |value: &ValueId| is_same(self.model.values[value.index()].name.of(self.bytes), name);
        scope.names.find(hash(&self.hasher, name), is_it).copied()
    }

    /// The last value of the graph, if it has that name. Most nodes read the one before them.
    #[inline(always)]
    pub fn latest(&self, scope: &Scope, name: Span) -> Option<ValueId> {
        let (latest, value) = scope.latest?;
        is_same(latest.of(self.bytes), name.of(self.bytes)).then_some(value)
    }

    /// A new value, to which the name refers unless the graph has it already.
    #[inline(always)]
    pub fn define(&mut self, scope: &mut Scope, name: Span, source: Source) -> Result<ValueId> {
        let value = self.push_value(name, source)?;
        let name_of = |value: &ValueId| self.model.values[value.index()].name.of(self.bytes);
        let text = name.of(self.bytes);
        let rehash = |other: &ValueId| hash(&self.hasher, name_of(other));
        match scope.names.entry(hash(&self.hasher, text), |other| is_same(name_of(other), text), rehash) {
            Entry::Vacant(entry) => scope.latest = Some((name, *entry.insert(value).get())),
            Entry::Occupied(_) => scope.repeats.push(value),
        }
        Ok(value)
    }

    /// The value that a name stands for, once `scope` has all its definitions. `user` is None for a graph output.
    pub fn resolve(&mut self, scope: &Scope, name: Span, user: Option<NodeId>) -> Result<ValueId> {
        if let Some(value) = self.find(scope, name) {
            return Ok(value);
        }
        for level in (0..self.outer.len()).rev() {
            if let Some(value) = self.find(&self.outer[level], name) {
                let scope = &mut self.outer[level];
                scope.captures.extend(scope.host.map(|host| (host, value)));
                return Ok(value);
            }
        }
        if let Some(&value) = self.undefined.get(name.of(self.bytes)) {
            return Ok(value);
        }
        let value = self.push_value(name, Source::Undefined)?;
        self.undefined.insert(name.of(self.bytes), value);
        let role = if user.is_some() { "input" } else { "graph output" };
        let message =
            format!("the {role} `{}` is not defined by any input, initializer or node", self.model.text(name));
        self.fault(FaultKind::UndefinedName, user, message);
        Ok(value)
    }

    /// Checks that a subgraph neither computes a name that is in sight already, nor returns an outer value as it is.
    pub fn check_outer_names(&mut self, record: &GraphRecord) {
        let Owner::Attribute(host, _) = record.graph.owner else { return };
        for value in record.values.range().map(ValueId::from_index) {
            let ValueRecord { name, source: Source::Node(node) } = self.model.values[value.index()] else { continue };
            let is_in_sight = |scope: &Scope| match self.find(scope, name).map(|it| self.model.value_source(it)) {
                Some(Source::Node(maker)) => Some(maker) < scope.host,
                other => other.is_some(),
            };
            if self.outer.iter().any(is_in_sight) {
                let message = format!("`{}` is defined in a subgraph, and also around it", self.model.text(name));
                self.fault(FaultKind::Unloadable, Some(node), message);
            }
        }
        for &output in record.graph.outputs.iter().filter(|it| it.index() < record.values.start as usize) {
            if self.model.value_source(output) != Source::Undefined {
                let name = self.model.value_name(output);
                let message = format!("a subgraph returns the outer value `{name}` without an Identity node");
                self.fault(FaultKind::Unloadable, Some(host), message);
            }
        }
    }

    #[inline(always)]
    fn push_value(&mut self, name: Span, source: Source) -> Result<ValueId> {
        let name = self.name(name);
        self.model.values.push(ValueRecord { name, source });
        Ok(ValueId::from_index(self.model.values.len() - 1))
    }

    /// Deals with the names that a graph defines twice, once its nodes, from `first_edge` on, are read.
    ///
    /// To onnxruntime a Constant is one more initializer, and the last of a name and a type serves all its readers.
    /// Returns whether one took another's place.
    pub fn settle_repeats(&mut self, scope: &mut Scope, first_edge: usize) -> bool {
        if scope.repeats.is_empty() {
            return false;
        }
        let mut successors = rustc_hash::FxHashMap::default();
        for second in std::mem::take(&mut scope.repeats) {
            let name = self.model.values[second.index()].name;
            let Some(first) = self.find(scope, name) else { continue };
            self.model.duplicates.push(second);
            if !self.outer.is_empty() || self.stored_type(first).is_none_or(|it| Some(it) != self.stored_type(second)) {
                self.report_duplicate(first, second);
                continue;
            }
            let message = format!("the constant `{}` is defined twice, and the last counts", self.model.text(name));
            self.fault(FaultKind::RepeatedInitializer, None, message);
            if let Some(entry) = scope.names.find_mut(hash(&self.hasher, name.of(self.bytes)), |&it| it == first) {
                *entry = second;
            }
            successors.insert(first, name);
        }
        let last = |(first, name)| Some((first, self.find(scope, name)?));
        let successors: rustc_hash::FxHashMap<_, _> = successors.into_iter().filter_map(last).collect();
        let nodes = self.model.nodes.iter().rev().take_while(|node| node.inputs.start as usize >= first_edge);
        for edge in nodes.flat_map(|node| node.inputs.range()) {
            self.model.edges[edge] = self.model.edges[edge].map(|value| *successors.get(&value).unwrap_or(&value));
        }
        !successors.is_empty()
    }

    /// The element type and the shape of an initializer, or of a Constant's tensor.
    fn stored_type(&self, value: ValueId) -> Option<(Option<ElemType>, Vec<i64>)> {
        let model = &self.model;
        let tensor = match model.value_source(value) {
            Source::Initializer(tensor) => tensor,
            Source::Node(node) if model.operator_of(node).name == "Constant" => {
                let Attribute::Tensor(tensor) = model.attribute(model.node_attributes(node).next()?) else {
                    return None;
                };
                tensor
            }
            _ => return None,
        };
        Some((model.tensor(tensor).elem, model.tensor(tensor).dims.to_vec()))
    }

    #[cold]
    fn report_duplicate(&mut self, first: ValueId, second: ValueId) {
        let role = |value| match self.model.value_source(value) {
            Source::Input => "an input",
            Source::Node(_) => "a node's output",
            _ => "an initializer",
        };
        let name = self.model.value_name(second);
        let message = format!("`{name}` is defined twice: as {}, and again as {}", role(first), role(second));
        let node = if let Source::Node(node) = self.model.value_source(second) { Some(node) } else { None };
        self.fault(FaultKind::DuplicateName, node, message);
    }
}
