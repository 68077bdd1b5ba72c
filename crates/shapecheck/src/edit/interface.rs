//! The inputs, outputs and constants of a graph.

use shapecheck_onnx::edit::DraftValue;
use shapecheck_types::internal::*;

use super::{Editor, refused, to_proto};
use crate::{Error, Tensor, Type};

impl Editor {
    /// The names of the inputs, with those that have a default.
    pub fn inputs(&self) -> Vec<String> {
        self.draft.inputs(self.graph()).into_iter().flatten().map(|value| self.name(value)).collect()
    }

    /// The names of the outputs.
    pub fn outputs(&self) -> Vec<String> {
        self.draft.outputs(self.graph()).into_iter().flatten().map(|value| self.name(value)).collect()
    }

    /// Appends an input. A subgraph's may be of [`Type::Unknown`]. The name of a constant makes that its default.
    pub fn add_input(&mut self, name: &str, ty: &Type) -> Result<(), Error> {
        let input = self.draft.add_input(self.graph(), name, to_proto(ty)?.as_ref()).map_err(refused)?;
        self.note_definition(input);
        self.note_interface();
        Ok(())
    }

    /// Changes the type of an input.
    pub fn set_input_type(&mut self, name: &str, ty: &Type) -> Result<(), Error> {
        let input = self.value(name)?;
        self.draft.set_input_type(input, to_proto(ty)?.as_ref()).map_err(refused)?;
        self.changes.values.push(input);
        Ok(())
    }

    /// Removes an input. One that has a default stays as a constant. Any other that is in use must be defined again
    /// or rewired before the model is finished.
    pub fn remove_input(&mut self, name: &str) -> Result<(), Error> {
        self.draft.remove_input(self.value(name)?).map_err(refused)?;
        self.changes.lost_requirements = true;
        self.note_interface();
        Ok(())
    }

    /// Appends a value to the outputs. Its type is inferred.
    pub fn add_output(&mut self, value: &str) -> Result<(), Error> {
        self.draft.add_output(self.graph(), self.value(value)?, None).map_err(refused)?;
        self.note_interface();
        Ok(())
    }

    /// Takes a value off the outputs.
    pub fn remove_output(&mut self, value: &str) -> Result<(), Error> {
        let outputs = self.outputs();
        let position = outputs.iter().position(|output| output == value);
        let position = position.ok_or_else(|| Error::no_such_name("output", value, outputs.iter().map(|it| &**it)))?;
        self.draft.remove_output(self.graph(), position).map_err(refused)?;
        self.note_interface();
        Ok(())
    }

    /// Makes a value a constant, whether the name is new or not. An input stays one, with this for its default.
    pub fn set_constant(&mut self, name: &str, tensor: &Tensor) -> Result<(), Error> {
        let value = match self.value(name) {
            Ok(value) => self.draft.set_constant(value, tensor.raw()).map(|()| value),
            Err(_) => self.draft.add_constant(self.graph(), name, tensor.raw()),
        };
        let value = value.map_err(refused)?;
        self.note_definition(value);
        self.draft.set_value_info(value, None).map_err(refused)
    }

    /// Declares the type of a node's output, which is believed where its operator has no rule.
    ///
    /// The declaration lasts until an edit changes the node or what it depends on, so make it after those edits.
    pub fn declare(&mut self, value: &str, ty: &Type) -> Result<(), Error> {
        self.node(value)?;
        let (value, ty, graph) = (self.value(value)?, to_proto(ty)?, self.graph());
        self.forget_stale(&Default::default())?;
        let outputs = self.draft.outputs(graph).map_err(refused)?;
        for (position, _) in outputs.iter().enumerate().filter(|&(_, &output)| output == value) {
            self.draft.set_output_type(graph, position, ty.as_ref()).map_err(refused)?;
        }
        self.draft.set_value_info(value, ty.as_ref()).map_err(refused)
    }

    /// A new definition of a value that is in use changes what its readers get.
    pub(super) fn note_definition(&mut self, value: DraftValue) {
        self.changes.values.extend(self.draft.use_count(value).is_ok_and(|uses| uses > 0).then_some(value));
    }

    /// The inputs and outputs of a subgraph or a function go by their positions.
    fn note_interface(&mut self) {
        self.changes.graphs.extend(self.entered.last());
    }
}
