//! Dropping the declared types that edits may have made wrong, and no others.

use hashbrown::HashSet;
use prost::Message;

use super::{interface::retyped, *};
use crate::{
    proto::{TypeProto, type_proto::Value},
    wire::{fields_of, last_field, tag},
};

/// The edits since the declared types were last right.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// The nodes that may compute something else.
    pub nodes: Vec<DraftNode>,
    /// The values that may be new to their readers.
    pub values: Vec<DraftValue>,
    /// The subgraphs and functions whose inputs or outputs are others.
    pub graphs: Vec<DraftGraph>,
    /// The domains that have another version.
    pub domains: Vec<String>,
    /// Whether something was removed. Every other change implies it.
    pub lost_requirements: bool,
}

impl Draft {
    /// Drops the declared types of all that depends on a change.
    ///
    /// Elsewhere a size may rest on a requirement of a node that is gone, so declarations keep only their element types
    /// and ranks. Those of an operator without a rule or a function stay whole, as nothing could infer them again.
    pub fn forget_stale_types(&mut self, changes: &Changes, has_rule: impl Fn(&Operator) -> bool) -> Result<()> {
        let Changes { nodes, values, graphs, domains, lost_requirements } = changes;
        if !lost_requirements && nodes.is_empty() && values.is_empty() && graphs.is_empty() && domains.is_empty() {
            return Ok(());
        }
        self.sort(DraftGraph::MAIN)?;
        let changed: HashSet<_> = values.iter().copied().collect();
        let stale = self.dependents(changes, &changed);
        let is_inferred = |node: DraftNode| {
            let operator = &*self.nodes[node].operator;
            has_rule(operator) || self.function(operator).is_some()
        };
        let fates: Vec<Fate> = (0..self.values.len() as u32)
            .map(|index| (DraftValue(index), &self.values[index as usize]))
            .map(|(value, data)| match (data.producer, self.graphs[data.graph].host) {
                // The kernel of a custom operator feeds its subgraph as that declares.
                (None, Some(host)) if !self.nodes[host].operator.domain.is_empty() => Fate::Keep,
                _ if stale.contains(&value) => Fate::Forget,
                (Some(node), _) if !is_inferred(node) => Fate::Keep,
                (None, _) if data.graph == DraftGraph::MAIN || data.tensor.is_some() => Fate::Keep,
                _ => Fate::Loosen,
            })
            .collect();
        for (value, fate) in self.values.iter_mut().zip(&fates).filter(|(_, fate)| **fate != Fate::Keep) {
            // An entry stays for its doc string and metadata.
            let says_more = |entry: &Bytes| fields_of(entry).any(|field| field.tag != tag::value_info::NAME);
            value.info = value.info.as_deref().map(|entry| fate.apply(entry)).filter(says_more).map(Box::new);
            value.input = value.input.as_deref().map(|entry| fate.apply(entry)).map(Box::new);
        }
        for (port, entry) in self.graphs.iter_mut().flat_map(|graph| &mut graph.outputs) {
            let value = self.ports[*port].value;
            *entry = if changed.contains(&value) { Fate::Forget } else { fates[value.0 as usize] }.apply(entry);
        }
        self.edited = true;
        Ok(())
    }

    /// The values that are computed from a change. A node with subgraphs, and all functions, change as a whole.
    fn dependents(&self, changes: &Changes, changed: &HashSet<DraftValue>) -> HashSet<DraftValue> {
        let (nodes, graphs) = (HashSet::<_>::from_iter(&changes.nodes), HashSet::<_>::from_iter(&changes.graphs));
        let is_changed = |node: &DraftNode| {
            let data = &self.nodes[*node];
            nodes.contains(node)
                || changes.domains.contains(&data.operator.domain)
                || data.subgraphs().any(|graph| graphs.contains(&graph))
        };
        let reads = |node: DraftNode, is_wanted: &dyn Fn(&DraftValue) -> bool| {
            let mut found = false;
            self.for_each_read(node, &mut |value| found |= is_wanted(&value));
            found
        };
        let in_function = |graph: DraftGraph| self.root(graph) != DraftGraph::MAIN;
        let bodies = self.with_nested(self.functions().flat_map(|(_, body)| self.live_nodes(body)).collect());
        let function_changed = bodies.iter().any(is_changed)
            || changes.graphs.iter().any(|&graph| in_function(graph))
            || changed.iter().any(|&value| in_function(self.values[value].graph));

        let values = (0..self.values.len() as u32).map(DraftValue);
        let mut stale: HashSet<_> = values.filter(|&value| in_function(self.values[value].graph)).collect();
        for node in self.live_nodes(DraftGraph::MAIN) {
            let all = self.with_nested(vec![node]);
            let calls = |node: &DraftNode| self.function(&self.nodes[*node].operator).is_some();
            if all.iter().any(|node| is_changed(node) || function_changed && calls(node))
                || reads(node, &|value| changed.contains(value) || stale.contains(value))
            {
                for node in all.into_iter().map(|node| &self.nodes[node]) {
                    stale.extend(node.outputs.iter().flatten());
                    stale.extend(node.subgraphs().flat_map(|graph| &self.graphs[graph].inputs));
                }
            }
        }
        stale
    }
}

/// What becomes of a declared type.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Keep,
    /// It loses its sizes.
    Loosen,
    Forget,
}

impl Fate {
    fn apply(self, entry: &Bytes) -> Bytes {
        match (self, last_field(entry, tag::value_info::TYPE)) {
            (Self::Keep, _) | (_, None) => entry.clone(),
            (Self::Forget, _) => retyped(entry, None),
            (Self::Loosen, Some(encoded)) => retyped(entry, without_sizes(encoded).as_ref()),
        }
    }
}

/// An encoded type with all that it says but its sizes.
pub fn without_sizes(encoded: &[u8]) -> Option<TypeProto> {
    let mut ty = TypeProto::decode(encoded).ok();
    erase_sizes(ty.as_mut());
    ty
}

fn erase_sizes(ty: Option<&mut TypeProto>) {
    let shape = match ty.and_then(|ty| ty.value.as_mut()) {
        Some(Value::TensorType(tensor)) => &mut tensor.shape,
        Some(Value::SparseTensorType(tensor)) => &mut tensor.shape,
        Some(Value::SequenceType(sequence)) => return erase_sizes(sequence.elem_type.as_deref_mut()),
        Some(Value::OptionalType(optional)) => return erase_sizes(optional.elem_type.as_deref_mut()),
        Some(Value::MapType(map)) => return erase_sizes(map.value_type.as_deref_mut()),
        Some(Value::OpaqueType(_)) | None => return,
    };
    shape.iter_mut().flat_map(|shape| &mut shape.dim).for_each(|dim| dim.value = None);
}
