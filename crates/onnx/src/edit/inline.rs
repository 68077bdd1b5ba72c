//! Replacing an If by one of its branches.

use super::*;

impl Draft {
    /// Replaces an If by the branch that `condition` selects.
    ///
    /// The branch's nodes and values keep their handles, and their names where those are free.
    pub fn inline_if(&mut self, node: DraftNode, condition: bool) -> Result<()> {
        let data = self.node(node)?;
        let (graph, outputs) = (data.graph, data.outputs.clone());
        let name = if condition { "then_branch" } else { "else_branch" };
        let position = data.attributes.iter().position(|attribute| attribute.name() == name);
        let position = position.filter(|_| data.operator.is_standard("If"));
        let Some((position, &Held::Graph(branch))) = position.map(|at| (at, &data.attributes[at].held)) else {
            return Err(EditError::Invalid("the node is not an If that holds that branch"));
        };
        let results = self.outputs(branch)?;
        if results.len() != outputs.len() || !self.inputs(branch)?.is_empty() {
            return Err(EditError::Invalid("a branch must have no input, and one output for each of the If's"));
        }
        let mut values: Vec<_> = self.graphs[branch].scope.values().copied().collect();
        values.retain(|&value| self.values[value].is_defined() || self.is_used(value));
        values.sort();
        let mut places = Vec::with_capacity(values.len());
        for data in values.iter().map(|&value| &self.values[value]) {
            if data.pinned && self.graphs[graph].scope.contains_key(&data.name) {
                return Err(EditError::Pinned(text(&data.name).into()));
            }
            places.push(data.tensor.as_ref().map(|tensor| self.place(graph, tensor)).transpose()?);
        }

        self.nodes[node].attributes.remove(position);
        self.discard_node(node);
        for (value, place) in values.into_iter().zip(places) {
            let tensor = self.values[value].tensor.take();
            self.move_value(value, graph);
            if let Some((tensor, place)) = tensor.zip(place) {
                self.store(value, *tensor, place);
            }
        }
        self.live_nodes(branch).collect::<Vec<_>>().into_iter().for_each(|inner| self.list_node(inner, graph));
        self.discard_graph(branch);
        self.graphs[graph].gained_names = true;
        self.unsort(graph);
        for (output, result) in outputs.into_iter().zip(results) {
            match output {
                Some(output) if self.values[output].pinned => self.push_identity(result, output),
                Some(output) => drop(self.rewire(output, result)?),
                None => {}
            }
        }
        Ok(())
    }
}
