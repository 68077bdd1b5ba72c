//! Fusing nodes into one call of a new function.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::*;
use crate::{
    proto::attribute_proto::AttributeType as Kind,
    signature,
    wire::{fields_of, last_field, tag},
};

/// The first IR version in which a function has value_info.
const TYPES_IN_FUNCTIONS: i64 = 10;

/// The values that cross the edge of a set of nodes.
struct Boundary {
    inputs: Vec<DraftValue>,
    outputs: Vec<DraftValue>,
}

impl Draft {
    /// Moves nodes of one graph into a new function, and gives the call that replaces them.
    ///
    /// The call reads what the nodes and their subgraphs read from outside, in order of first use, and makes those of
    /// their outputs that are used outside, which keep their handles and names. If the model has a function or a node
    /// of that domain and name, the new one is an overload. A set with a path that leaves it and comes back is refused.
    ///
    /// The time is in proportion to the stretch of the graph's order that the set spans, plus one [`Self::sort`] if an
    /// edit of another kind came before.
    pub fn fuse(&mut self, nodes: &[DraftNode], domain: &str, name: &str) -> Result<DraftNode> {
        let graph = self.node(*nodes.first().ok_or(EditError::Invalid("there is no node to fuse"))?)?.graph;
        for &node in nodes {
            if self.node(node)?.graph != graph {
                return Err(EditError::Invalid("the nodes to fuse must be in one graph"));
            }
        }
        if signature::newest_opset(crate::plain_domain(domain)).is_some() {
            return Err(EditError::Invalid("runtimes define that domain's operators: fuse into a domain of your own"));
        }
        self.sort(graph)?;
        let mut members = nodes.to_vec();
        members.sort_by_key(|&node| self.nodes[node].position);
        members.dedup();
        let before = self.needed_between(&members)?;
        let moved = self.with_nested(members.clone());
        let boundary = self.boundary(&members, &moved)?;
        let references = self.references(&moved);

        let mut operator = functions::operator(domain, name, "");
        let mut number = self.functions.all.len();
        while self.function(&operator).is_some() || self.called.contains(&operator) {
            operator.overload = number.to_string();
            number += 1;
        }
        let mut opsets = self.opsets_of(graph).list.clone();
        opsets.retain(|opset| {
            opset.domain.is_empty() || moved.iter().any(|&n| self.nodes[n].operator.domain == opset.domain)
        });
        let attributes: Vec<_> = references.keys().map(String::as_str).collect();
        let body = self.add_function(&operator, &attributes, &opsets)?;
        self.import(graph, &operator.domain, self.opsets.version(&operator.domain).unwrap_or(1));

        let stretch = self.nodes[members[0]].position..self.nodes[members[members.len() - 1]].position + 1;
        self.fill_body(body, &members, &moved, &boundary);
        let edges = |values: &[DraftValue]| values.iter().copied().map(Some).collect::<Vec<_>>();
        let call = self.push_node(graph, operator, &edges(&boundary.inputs), &edges(&boundary.outputs));
        for (name, kind) in references {
            self.push_attribute(call, &name, AttributeValue::Reference(name.clone(), kind));
        }

        // The call takes a member's slot, after the nodes that it needs and before the rest.
        let listed = &mut self.graphs[graph].nodes;
        listed.pop();
        listed[stretch.start] = call;
        listed[stretch.clone()].sort_by_key(|node| !before.contains(node));
        for position in stretch {
            let node = &mut self.nodes[listed[position]];
            if node.graph == graph {
                node.position = position;
            }
        }
        Ok(call)
    }

    /// The other nodes after the first member that the members need. Fails if one of them needs a member.
    fn needed_between(&self, members: &[DraftNode]) -> Result<HashSet<DraftNode>> {
        let (first, is_member) = (self.nodes[members[0]].position, HashSet::<_>::from_iter(members));
        let (mut needed, mut waiting) = (HashSet::new(), members.to_vec());
        while let Some(node) = waiting.pop() {
            let mut reads_member = false;
            self.for_each_producer(node, |producer| {
                if is_member.contains(&producer) {
                    reads_member = true;
                } else if self.nodes[producer].position > first && needed.insert(producer) {
                    waiting.push(producer);
                }
            });
            if reads_member && !is_member.contains(&node) {
                return Err(EditError::FusionCycle(self.nodes[node].operator.name.clone()));
            }
        }
        Ok(needed)
    }

    fn boundary(&self, members: &[DraftNode], moved: &[DraftNode]) -> Result<Boundary> {
        let mut attributes = moved.iter().flat_map(|&node| &self.nodes[node].attributes);
        if attributes.any(|attribute| matches!(attribute.held, Held::Captures(_))) {
            return Err(EditError::Invalid("a node with a list of graphs cannot be fused"));
        }
        let made: Vec<_> = members.iter().flat_map(|&node| &self.nodes[node].outputs).flatten().copied().collect();
        let mut reads: HashMap<_, usize> = made.iter().map(|&value| (value, 0)).collect();
        let outer: Vec<_> = self.enclosing(self.nodes[members[0]].graph).collect();
        let mut inputs = Vec::new();
        for &node in members {
            self.for_each_read(node, &mut |value| {
                if outer.contains(&self.values[value].graph) {
                    *reads.entry(value).or_insert_with(|| {
                        inputs.push(value);
                        0
                    }) += 1;
                }
            });
        }
        let escapes = |value: &DraftValue| self.uses(*value) > reads[value] || self.values[*value].pinned;
        let mut outputs: Vec<_> = made.iter().copied().filter(escapes).collect();
        if outputs.is_empty() {
            // A node needs an output even if it is dead.
            outputs.extend(made.iter().filter(|value| reads[*value] == 0));
        }
        Ok(Boundary { inputs, outputs })
    }

    /// The attributes of the enclosing function that the nodes refer to, which the call must pass on.
    fn references(&self, nodes: &[DraftNode]) -> BTreeMap<String, Kind> {
        let reference = |attribute: &AttributeData| {
            let name = last_field(&attribute.encoded, tag::attribute::REFERENCE).filter(|name| !name.is_empty())?;
            let kind = fields_of(&attribute.encoded).filter(|field| field.tag == tag::attribute::KIND).last();
            Some((text(name).into(), kind.and_then(|kind| Kind::try_from(kind.varint as i32).ok()).unwrap_or_default()))
        };
        nodes.iter().flat_map(|&node| &self.nodes[node].attributes).filter_map(reference).collect()
    }

    /// The declaration of an output whose type nothing else gives.
    fn sole_declaration(&self, node: DraftNode, output: DraftValue) -> Option<Bytes> {
        let (operator, data) = (&*self.nodes[node].operator, &self.values[output]);
        if !signature::versions(&operator.domain, &operator.name).is_empty() || self.function(operator).is_some() {
            return None;
        }
        let ports = self.graphs[data.graph].outputs.iter().filter(|(port, _)| self.ports[*port].value == output);
        let mut entries = data.info.as_deref().into_iter().chain(ports.map(|(_, entry)| entry));
        entries.find(|entry| last_field(entry, tag::value_info::TYPE).is_some()).cloned()
    }

    fn fill_body(&mut self, body: DraftGraph, members: &[DraftNode], moved: &[DraftNode], boundary: &Boundary) {
        let mut inner = HashMap::new();
        for &outer in boundary.inputs.iter().chain(&boundary.outputs) {
            let name = self.name_for(body, outer);
            inner.insert(outer, self.push_value(body, name));
        }
        boundary.inputs.iter().for_each(|input| self.push_input(inner[input], None));
        boundary.outputs.iter().for_each(|output| self.push_output(body, inner[output], Bytes::new()));
        for &node in members {
            self.list_node(node, body);
            for position in 0..self.nodes[node].outputs.len() {
                let Some(output) = self.nodes[node].outputs[position] else { continue };
                let (declaration, twin) = (self.sole_declaration(node, output), inner.get(&output).copied());
                if let Some(twin) = twin {
                    (self.nodes[node].outputs[position], self.values[twin].producer) = (Some(twin), Some(node));
                } else {
                    self.move_value(output, body);
                }
                let inside = twin.unwrap_or(output);
                if declaration.is_some() {
                    self.graphs[body].described.push(inside);
                    self.require_ir_version(TYPES_IN_FUNCTIONS);
                }
                self.values[inside].info = declaration.map(Box::new);
            }
        }
        for &node in moved {
            for position in 0..self.nodes[node].inputs.len() {
                if let Some(&twin) =
                    self.nodes[node].inputs[position].and_then(|wire| inner.get(&self.wires.value(wire)))
                {
                    self.reattach(node, position, Some(twin));
                }
            }
            for subgraph in self.nodes[node].subgraphs().collect::<Vec<_>>() {
                for (port, entry) in std::mem::take(&mut self.graphs[subgraph].outputs) {
                    let output = self.ports[port].value;
                    self.ports[port].listed -= 1;
                    self.push_output(subgraph, inner.get(&output).copied().unwrap_or(output), entry);
                }
            }
        }
    }
}
