//! Asking about the uses of a value, and moving them to another.

use super::*;

impl Draft {
    /// The node that makes a value, if one does.
    pub fn producer(&self, value: DraftValue) -> Result<Option<DraftNode>> {
        Ok(self.value(value)?.producer)
    }

    /// How many node inputs and graph outputs, in any graph, are this value.
    pub fn use_count(&self, value: DraftValue) -> Result<usize> {
        self.value(value)?;
        Ok(self.uses(value))
    }

    /// Makes every use of `old` a use of `new`, except those by the node that makes `new`. Returns whether any changed.
    ///
    /// A graph output keeps its name: `new` takes it if it can, and otherwise passes through an Identity. Later uses
    /// of `old` are not redirected, so a pass should take `new` from [`Self::node_inputs`] rather than from the model.
    pub fn rewire(&mut self, old: DraftValue, new: DraftValue) -> Result<bool> {
        let data = self.value(old)?;
        self.check_visible(new, data.graph)?;
        if old == new {
            return Ok(false);
        }
        let moves_output = self.is_output(old) && (self.can_be_output(new, old) || !self.is_identity_of(old, new));
        if moves_output && data.pinned {
            return Err(EditError::Pinned(text(&data.name).into()));
        }
        if moves_output && data.input.is_some() && data.graph == DraftGraph::MAIN {
            return Err(EditError::Invalid(
                "a value that is both an input and an output of the model cannot be rewired",
            ));
        }
        let moved = self.move_uses(old, new);
        if moves_output {
            self.move_output(old, new);
        }
        Ok(moved || moves_output)
    }

    /// Like [`Self::rewire`], for a `new` value of the same graph that also takes the name and the entries of `old`.
    pub fn hand_over(&mut self, old: DraftValue, new: DraftValue) -> Result<()> {
        let ValueData { name, graph, pinned, .. } = self.value(old)?.clone();
        if pinned {
            return Err(EditError::Pinned(text(&name).into()));
        }
        self.rewire(old, new)?;
        if self.values[old].name == name && self.can_be_output(new, old) {
            self.rename_freshly(old);
            self.rebind(new, graph, name);
            (self.values[new].info, self.values[new].quantization) =
                (self.values[old].info.take(), self.values[old].quantization.take());
            self.graphs[graph].described.push(new);
            self.graphs[graph].quantized.push(new);
        }
        Ok(())
    }

    /// Makes `new` the output that `old` was, under that name. The nodes that read `old` go on doing so.
    pub fn hand_over_output(&mut self, old: DraftValue, new: DraftValue) -> Result<()> {
        let data = self.value(old)?;
        self.check_visible(new, data.graph)?;
        if data.pinned || data.input.is_some() {
            return Err(EditError::Pinned(text(&data.name).into()));
        }
        if old != new && self.is_output(old) {
            self.move_output(old, new);
        }
        Ok(())
    }

    pub(super) fn uses(&self, value: DraftValue) -> usize {
        let data = &self.values[value];
        self.wires.uses(data.wire) + data.port.map_or(0, |port| self.ports[port].listed)
    }

    pub(super) fn is_used(&self, value: DraftValue) -> bool {
        self.uses(value) > 0 || self.values[value].pinned
    }

    pub(super) fn is_output(&self, value: DraftValue) -> bool {
        self.values[value].port.is_some_and(|port| self.ports[port].listed > 0)
    }

    pub(super) fn check_visible(&self, value: DraftValue, graph: DraftGraph) -> Result<()> {
        let data = self.value(value)?;
        self.graph(graph)?;
        let visible = self.enclosing(graph).any(|graph| graph == data.graph);
        if visible { Ok(()) } else { Err(EditError::OutOfScope(text(&data.name).into())) }
    }

    pub(super) fn push_identity(&mut self, from: DraftValue, to: DraftValue) {
        let graph = self.values[to].graph;
        self.import_standard_opset(graph);
        self.push_node(graph, functions::operator("", "Identity", ""), &[Some(from)], &[Some(to)]);
        self.unsort(graph);
        self.unsort(self.values[from].graph);
    }

    fn move_uses(&mut self, old: DraftValue, new: DraftValue) -> bool {
        let (wire, producer) = (self.values[old].wire, self.values[new].producer);
        let inputs = producer.iter().flat_map(|&node| self.nodes[node].inputs.iter().enumerate());
        let kept = inputs.filter(|(_, input)| input.is_some_and(|input| self.wires.value(input) == old));
        let kept: Vec<usize> = kept.map(|(position, _)| position).collect();
        if self.wires.uses(wire) == kept.len() {
            return false;
        }
        self.wires.merge(wire, self.values[new].wire);
        self.values[old].wire = self.wires.add(old);
        for position in kept {
            producer.into_iter().for_each(|node| self.reattach(node, position, Some(old)));
        }
        self.unsort(self.values[new].graph);
        true
    }

    fn move_output(&mut self, old: DraftValue, new: DraftValue) {
        let (graph, name) = (self.values[old].graph, self.values[old].name.clone());
        let direct = self.can_be_output(new, old);
        self.rename_freshly(old);
        let output = if direct {
            self.rebind(new, graph, name);
            new
        } else {
            let output = self.push_value(graph, name);
            self.push_identity(new, output);
            output
        };
        self.values[output].port = self.values[old].port.take();
        self.values[output].port.into_iter().for_each(|port| self.ports[port].value = output);
    }

    /// Whether `new` can take over the name of the output `old`.
    fn can_be_output(&self, new: DraftValue, old: DraftValue) -> bool {
        let data = &self.values[new];
        data.graph == self.values[old].graph && data.producer.is_some() && !data.pinned && !self.is_output(new)
    }

    fn is_identity_of(&self, output: DraftValue, input: DraftValue) -> bool {
        self.values[output].producer.map(|node| &self.nodes[node]).is_some_and(|node| {
            node.operator.is_standard("Identity")
                && matches!(node.inputs[..], [Some(wire)] if self.wires.value(wire) == input)
        })
    }
}
