//! Reading, changing and fusing the nodes of a graph.

use shapecheck_onnx::edit::{DraftNode, EditError};

use super::operation::{attribute_from_draft, attribute_to_draft};
use super::{Editor, Operation, refused};
use crate::{Attribute, Error};

impl Editor {
    /// The nodes, each after those that it reads from. Fails on a cycle.
    pub fn operations(&mut self) -> Result<Vec<Operation>, Error> {
        self.draft.sort(self.graph()).map_err(refused)?;
        let nodes = self.draft.nodes(self.graph()).map_err(refused)?;
        nodes.into_iter().map(|node| self.describe(node).map_err(refused)).collect()
    }

    /// The node that makes a value.
    pub fn operation(&self, node: &str) -> Result<Operation, Error> {
        self.describe(self.node(node)?).map_err(refused)
    }

    /// How many node inputs and graph outputs are this value, in all subgraphs too.
    pub fn use_count(&self, value: &str) -> Result<usize, Error> {
        self.draft.use_count(self.value(value)?).map_err(refused)
    }

    /// Adds a node. An output may take up the name, and with it the uses, of a value whose definition was removed.
    pub fn add(&mut self, operation: Operation) -> Result<(), Error> {
        let node = self.draft.add_node(self.graph(), operation.to_draft()?).map_err(refused)?;
        self.import(&operation.domain);
        let outputs = self.draft.node_outputs(node).map_err(refused)?.to_vec();
        outputs.into_iter().flatten().for_each(|output| self.note_definition(output));
        Ok(())
    }

    /// Puts a new node in the place of another. Outputs of the same name keep their uses.
    pub fn replace(&mut self, node: &str, operation: Operation) -> Result<(), Error> {
        let new = self.draft.replace_node(self.node(node)?, operation.to_draft()?).map_err(refused)?;
        self.import(&operation.domain);
        self.changes.nodes.push(new);
        Ok(())
    }

    /// Removes a node. An output that is in use must be defined again or rewired before the model is finished.
    pub fn remove(&mut self, node: &str) -> Result<(), Error> {
        self.draft.remove_node(self.node(node)?).map_err(refused)?;
        self.changes.lost_requirements = true;
        Ok(())
    }

    /// Makes one input of a node read another value. An empty name skips the input.
    pub fn set_input(&mut self, node: &str, position: usize, value: &str) -> Result<(), Error> {
        let (node, value) = (self.node(node)?, (!value.is_empty()).then(|| self.value(value)).transpose()?);
        self.draft.set_input(node, position, value).map_err(refused)?;
        self.changes.nodes.push(node);
        Ok(())
    }

    /// Adds or replaces an attribute of a node.
    pub fn set_attribute(&mut self, node: &str, name: &str, value: impl Into<Attribute>) -> Result<(), Error> {
        let node = self.node(node)?;
        self.draft.set_attribute(node, name, attribute_to_draft(&value.into(), name)?).map_err(refused)?;
        self.changes.nodes.push(node);
        Ok(())
    }

    /// Removes an attribute of a node, if it has it.
    pub fn remove_attribute(&mut self, node: &str, name: &str) -> Result<(), Error> {
        let node = self.node(node)?;
        let had_it = self.draft.remove_attribute(node, name).map_err(refused)?;
        self.changes.nodes.extend(had_it.then_some(node));
        Ok(())
    }

    /// Makes every use of `old` a use of `new`, but for those by the node that makes `new`.
    ///
    /// An output of the graph keeps its name: if `old` is one, `new` takes that name or passes through an Identity.
    pub fn rewire(&mut self, old: &str, new: &str) -> Result<(), Error> {
        let (old, new) = (self.value(old)?, self.value(new)?);
        let moved = self.draft.rewire(old, new).map_err(refused)?;
        self.changes.values.extend(moved.then_some(new));
        Ok(())
    }

    /// Gives a value another name, in all its uses.
    pub fn rename(&mut self, value: &str, name: &str) -> Result<(), Error> {
        self.draft.rename(self.value(value)?, name).map_err(refused)
    }

    /// Moves nodes into a new function of the model, and gives the node that calls it in their place.
    ///
    /// Its rule is the composition of theirs. It reads what they read from outside, in order of first use, and makes
    /// those of their outputs that are used outside. Where the model has a function or a node of that name, it is an
    /// overload. A domain of the standard or of onnxruntime is refused. So is a set that a path leaves and comes back
    /// to, since that would make a cycle.
    ///
    /// ```
    /// use shapecheck::{Model, Options};
    ///
    /// let model = Model::from_text(
    ///     r#"<ir_version: 10, opset_import: ["": 21]>
    ///     g (float[1, 3, h, w] x, float[8, 3, 3, 3] k) => (y) { c = Conv(x, k)  y = Relu(c) }"#,
    /// )?;
    /// let mut editor = model.edit();
    /// assert_eq!(editor.fuse(&["c", "y"], "my", "ConvRelu")?.inputs, ["x", "k"]);
    /// assert_eq!(editor.analyze(&Options::new())?.value("y")?.ty().to_string(), "float[1, 8, h - 2, w - 2]");
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn fuse(&mut self, nodes: &[&str], domain: &str, name: &str) -> Result<Operation, Error> {
        let nodes = nodes.iter().map(|node| self.node(node)).collect::<Result<Vec<_>, _>>()?;
        let call = self.draft.fuse(&nodes, domain, name).map_err(refused)?;
        self.describe(call).map_err(refused)
    }

    /// Removes the nodes, constants and functions that no output needs, in the whole model. Inputs stay.
    pub fn remove_unused(&mut self) {
        self.changes.lost_requirements |= self.draft.remove_unused();
    }

    fn describe(&self, node: DraftNode) -> Result<Operation, EditError> {
        let (draft, operator) = (&self.draft, self.draft.operator(node)?.clone());
        let attribute = |name: &str| {
            Ok::<_, EditError>((
                name.to_owned(),
                draft.attribute(node, name)?.map_or(Attribute::Other, attribute_from_draft),
            ))
        };
        Ok(Operation {
            domain: operator.domain,
            operator: operator.name,
            overload: operator.overload,
            name: draft.node_name(node)?.into(),
            inputs: draft.node_inputs(node)?.into_iter().map(|value| self.name(value)).collect(),
            outputs: draft.node_outputs(node)?.iter().map(|&value| self.name(value)).collect(),
            attributes: draft.attribute_names(node)?.into_iter().map(attribute).collect::<Result<_, _>>()?,
        })
    }
}
