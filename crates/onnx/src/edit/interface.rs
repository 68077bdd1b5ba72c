//! The inputs, outputs and declared types of a graph.

use prost::Message;

use super::*;
use crate::{
    proto::TypeProto,
    wire::{Pieces, fields_of, last_field, tag},
    write::put_retyped,
};

/// A `ValueInfoProto` with another type or none, and with its denotations where the rank stays.
pub(super) fn retyped(entry: &Bytes, ty: Option<&TypeProto>) -> Bytes {
    let (mut old, mut new) = (Pieces::default(), Vec::new());
    old.push_field(tag::graph::INPUT, entry);
    let (old, ty) = (old.to_vec(), ty.map(TypeProto::encode_to_vec));
    fields_of(&old).for_each(|field| put_retyped(&mut new, &old, &field, ty.as_deref()));
    Bytes::copy_from_slice(last_field(&new, tag::graph::INPUT).unwrap_or_default())
}

impl Draft {
    /// A graph's inputs, with those that have a default.
    pub fn inputs(&self, graph: DraftGraph) -> Result<Vec<DraftValue>> {
        Ok(self.listed(graph, &self.graph(graph)?.inputs, |value| value.input.is_some()))
    }

    /// A graph's outputs.
    pub fn outputs(&self, graph: DraftGraph) -> Result<Vec<DraftValue>> {
        Ok(self.graph(graph)?.outputs.iter().map(|&(port, _)| self.ports[port].value).collect())
    }

    /// Appends an input. The name of an initializer makes that its default. A function's inputs have no type.
    pub fn add_input(&mut self, graph: DraftGraph, name: &str, ty: Option<&TypeProto>) -> Result<DraftValue> {
        let value = match self.graph(graph)?.scope.get(name.as_bytes()) {
            Some(&value) if self.values[value].tensor.is_some() && self.values[value].input.is_none() => value,
            _ => self.claim(graph, name)?,
        };
        self.push_input(value, ty);
        Ok(value)
    }

    /// Makes a value the last input of its graph, in the place of whatever defined it. An input keeps its entry.
    pub fn make_input(&mut self, value: DraftValue, ty: Option<&TypeProto>) -> Result<()> {
        let data = self.value(value)?;
        let is_fed = data.tensor.is_none() || self.ir_version >= INITIALIZERS_ALONE;
        match data.input.is_some() && is_fed {
            true => self.graphs[self.values[value].graph].inputs.push(value),
            false => {
                self.disown(value);
                self.values[value].tensor = None;
                self.push_input(value, ty);
            }
        }
        self.edited = true;
        Ok(())
    }

    /// Gives a graph these outputs, which must be its own values. One that it has already keeps its entry.
    pub fn set_outputs(&mut self, graph: DraftGraph, outputs: &[(DraftValue, Option<TypeProto>)]) -> Result<()> {
        outputs.iter().try_for_each(|&(value, _)| self.check_visible(value, graph))?;
        let old = std::mem::take(&mut self.graphs[graph].outputs);
        old.iter().for_each(|&(port, _)| self.ports[port].listed -= 1);
        for (value, ty) in outputs {
            let entry = old.iter().find(|&&(port, _)| self.ports[port].value == *value).map(|it| it.1.clone());
            self.push_output(graph, *value, entry.unwrap_or_else(|| retyped(&Bytes::new(), ty.as_ref())));
        }
        self.edited = true;
        Ok(())
    }

    /// Removes an input. One that has a default stays as a constant initializer, which raises the IR version to 4.
    pub fn remove_input(&mut self, value: DraftValue) -> Result<()> {
        self.input_entry(value)?;
        if self.values[value].tensor.is_some() {
            self.require_ir_version(INITIALIZERS_ALONE);
        }
        (self.values[value].input, self.edited) = (None, true);
        Ok(())
    }

    /// Changes the type of an input.
    pub fn set_input_type(&mut self, value: DraftValue, ty: Option<&TypeProto>) -> Result<()> {
        let entry = retyped(self.input_entry(value)?, ty);
        let data = &mut self.values[value];
        (data.input, data.info, self.edited) = (Some(entry.into()), None, true);
        Ok(())
    }

    /// Appends an output. A value that a subgraph or function does not make itself passes through an Identity.
    pub fn add_output(&mut self, graph: DraftGraph, mut value: DraftValue, ty: Option<&TypeProto>) -> Result<()> {
        self.check_visible(value, graph)?;
        let data = &self.values[value];
        if data.graph != graph
            || (self.graphs[graph].function.is_some() && (data.input.is_some() || self.is_output(value)))
        {
            let name = self.fresh(data.name.clone());
            let copy = self.push_value(graph, name);
            self.push_identity(value, copy);
            value = copy;
        }
        self.push_output(graph, value, retyped(&Bytes::new(), ty));
        self.edited = true;
        Ok(())
    }

    /// Removes the output at that position.
    pub fn remove_output(&mut self, graph: DraftGraph, position: usize) -> Result<()> {
        self.output_entry(graph, position)?;
        let (port, _) = self.graphs[graph].outputs.remove(position);
        self.ports[port].listed -= 1;
        self.edited = true;
        Ok(())
    }

    /// Changes the type of the output at that position.
    pub fn set_output_type(&mut self, graph: DraftGraph, position: usize, ty: Option<&TypeProto>) -> Result<()> {
        self.graphs[graph].outputs[position].1 = retyped(self.output_entry(graph, position)?, ty);
        self.edited = true;
        Ok(())
    }

    /// Sets the type in a value's value_info entry, or removes the entry.
    pub fn set_value_info(&mut self, value: DraftValue, ty: Option<&TypeProto>) -> Result<()> {
        let data = self.value(value)?;
        let (graph, old) = (data.graph, data.info.clone());
        self.graphs[graph].described.extend(old.is_none().then_some(value));
        self.values[value].info = ty.map(|ty| retyped(&old.unwrap_or_default(), Some(ty)).into());
        self.edited = true;
        Ok(())
    }

    pub(super) fn push_input(&mut self, value: DraftValue, ty: Option<&TypeProto>) {
        let data = &mut self.values[value];
        (data.input, self.edited) = (Some(retyped(&Bytes::new(), ty).into()), true);
        self.graphs[data.graph].inputs.push(value);
    }

    pub(super) fn push_output(&mut self, graph: DraftGraph, value: DraftValue, entry: Bytes) {
        let port = *self.values[value].port.get_or_insert_with(|| {
            self.ports.push(Port { value, listed: 0 });
            self.ports.len() - 1
        });
        self.ports[port].listed += 1;
        self.graphs[graph].outputs.push((port, entry));
    }

    fn input_entry(&self, value: DraftValue) -> Result<&Bytes> {
        let data = self.value(value)?;
        data.input.as_deref().ok_or_else(|| EditError::WrongRole { name: text(&data.name).into(), role: "an input" })
    }

    fn output_entry(&self, graph: DraftGraph, position: usize) -> Result<&Bytes> {
        let outputs = &self.graph(graph)?.outputs;
        Ok(&outputs.get(position).ok_or(EditError::Position { position, count: outputs.len() })?.1)
    }
}
