//! Reading a node.

use super::{
    reader::{RECENT_OPERATORS, Reader, Result, plain_domain},
    scope::{Scope, is_same},
};
use crate::{
    model::{records::NodeRecord, *},
    wire::{Field, Span, tag},
};

/// What must wait until all the nodes of a graph are read.
#[derive(Default)]
pub(super) struct Deferred {
    /// The inputs that no earlier part of the graph defines: the node, the index in `Model::edges`, and the name.
    pub inputs: Vec<(NodeId, u32, Span)>,
    pub subgraphs: Vec<(NodeId, AttributeId, Span)>,
}

impl Reader<'_> {
    #[inline]
    pub fn read_node(&mut self, scope: &mut Scope, encoded: Span, deferred: &mut Deferred) -> Result<()> {
        let node = NodeId::from_index(self.model.nodes.len());
        let (first_edge, first_attribute) = (self.model.edges.len(), self.model.attributes.len());
        let [mut domain, mut op_type, mut overload] = [Span::default(); 3];
        self.output_names.clear();
        for field in self.fields(encoded) {
            let Field { tag, payload, .. } = field?;
            match tag {
                tag::node::INPUT if payload.is_empty() => self.model.edges.push(None),
                tag::node::INPUT => {
                    let value = self.latest(scope, payload).or_else(|| self.find(scope, payload));
                    if value.is_none() {
                        deferred.inputs.push((node, self.model.edges.len() as u32, payload));
                    }
                    self.model.edges.push(value);
                }
                tag::node::OUTPUT => self.output_names.push(payload),
                tag::node::NAME => _ = self.name(payload),
                tag::node::OP_TYPE => op_type = payload,
                tag::node::DOMAIN => domain = plain_domain(self.bytes, payload),
                tag::node::OVERLOAD => overload = payload,
                tag::node::ATTRIBUTE => {
                    if let (attribute, Some(graph)) = self.read_attribute(payload, Some(node))? {
                        deferred.subgraphs.push((node, attribute, graph));
                    }
                }
                _ => {}
            }
        }
        let inputs = Span::new(first_edge, self.model.edges.len());
        for index in 0..self.output_names.len() {
            let name = self.output_names[index];
            let value = if name.is_empty() { None } else { Some(self.define(scope, name, Source::Node(node))?) };
            self.model.edges.push(value);
        }
        let operator = self.intern_operator(domain, op_type, overload)?;
        self.model.nodes.push(NodeRecord {
            encoded,
            operator,
            inputs,
            outputs_end: self.model.edges.len() as u32,
            attributes: Span::new(first_attribute, self.model.attributes.len()),
        });
        Ok(())
    }

    #[inline]
    fn intern_operator(&mut self, domain: Span, name: Span, overload: Span) -> Result<OperatorId> {
        let (bytes, next) = (self.bytes, OperatorId::from_index(self.model.operators.len()));
        let id = if domain.is_empty() && overload.is_empty() {
            let text = name.of(bytes);
            let recent = &mut self.recent_operators[recent_slot(text)];
            if !recent.0.is_some_and(|recent| is_same(recent, text)) {
                *recent = (Some(text), *self.standard_operators.entry(text).or_insert(next));
            }
            recent.1
        } else {
            *self.other_operators.entry([domain, name, overload].map(|span| span.of(bytes))).or_insert(next)
        };
        if id == next {
            let (domain, name, overload) = (self.string(domain), self.string(name), self.string(overload));
            self.model.operators.push(Operator { domain, name, overload });
        }
        Ok(id)
    }
}

#[inline]
fn recent_slot(name: &[u8]) -> usize {
    let [first, middle, last] = [name.first(), name.get(name.len() / 2), name.last()].map(|byte| *byte.unwrap_or(&0));
    (usize::from(first) * 31 + usize::from(middle) * 7 + usize::from(last) + name.len() * 13) % RECENT_OPERATORS
}
