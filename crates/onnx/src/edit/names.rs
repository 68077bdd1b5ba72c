//! Finding, giving and making up the names of values.

use hashbrown::{HashMap, HashSet};

use super::*;
use crate::wire::{last_field, tag};

#[derive(Clone, Default)]
pub(super) struct FreshNames {
    /// Names that no value has, but that must not be made up either.
    pub reserved: Vec<Bytes>,
    /// Every name that has been in use. Gathered when the first one is made up.
    taken: Option<HashSet<Bytes>>,
    /// The last suffix that was tried for each stem.
    suffixes: HashMap<Bytes, u32>,
}

/// `stem`, or else the first of `stem_1`, `stem_2` and so on that is not taken, which it then is.
pub(super) fn take_free(stem: Bytes, taken: &mut HashSet<Bytes>, suffixes: &mut HashMap<Bytes, u32>) -> Bytes {
    let mut name = stem.clone();
    while !taken.insert(name.clone()) {
        let suffix = suffixes.entry(stem.clone()).or_default();
        *suffix += 1;
        name = format!("{}_{suffix}", text(&stem)).into();
    }
    name
}

impl Draft {
    /// The value that a name stands for in a graph, which may belong to an enclosing one.
    pub fn find_value(&self, graph: DraftGraph, name: &str) -> Result<DraftValue> {
        self.graph(graph)?;
        self.lookup(graph, name.as_bytes()).ok_or_else(|| EditError::UnknownName(name.into()))
    }

    /// A value's name.
    pub fn value_name(&self, value: DraftValue) -> Result<&str> {
        Ok(text(&self.value(value)?.name))
    }

    /// A name like `stem` that no value of any graph has had, and that is never given again.
    pub fn fresh_name(&mut self, stem: &str) -> String {
        text(&self.fresh(owned(if stem.is_empty() { "value" } else { stem }))).into()
    }

    /// Gives a value another name, in all its uses and entries.
    pub fn rename(&mut self, value: DraftValue, name: &str) -> Result<()> {
        let data = self.value(value)?;
        if data.name == name {
            return Ok(());
        }
        if data.pinned {
            return Err(EditError::Pinned(text(&data.name).into()));
        }
        if self.free_name(data.graph, name)?.is_some_and(|waiting| self.is_used(waiting)) {
            return Err(EditError::NameTaken(name.into()));
        }
        self.rebind(value, data.graph, owned(name));
        Ok(())
    }

    pub(super) fn lookup(&self, graph: DraftGraph, name: &[u8]) -> Option<DraftValue> {
        let mut named = self.enclosing(graph).filter_map(|graph| self.graphs[graph].scope.get(name).copied());
        named.find(|&value| self.values[value].is_defined() || self.is_used(value))
    }

    /// Checks that a graph can define a name. Gives the value that has lost its definition and waits for one, if any.
    pub(super) fn free_name(&self, graph: DraftGraph, name: &str) -> Result<Option<DraftValue>> {
        match self.graph(graph)?.scope.get(name.as_bytes()) {
            _ if name.is_empty() => Err(EditError::Invalid("a value needs a name")),
            Some(&value) if self.values[value].is_defined() => Err(EditError::NameTaken(name.into())),
            waiting => Ok(waiting.copied()),
        }
    }

    /// The value for a name that the caller is about to define.
    pub(super) fn claim(&mut self, graph: DraftGraph, name: &str) -> Result<DraftValue> {
        let waiting = self.free_name(graph, name)?;
        self.edited = true;
        let Some(value) = waiting else { return Ok(self.push_value(graph, owned(name))) };
        self.unsort(graph);
        Ok(value)
    }

    pub(super) fn push_value(&mut self, graph: DraftGraph, name: Bytes) -> DraftValue {
        let value = DraftValue(self.values.len() as u32);
        self.note_name(&name);
        self.graphs[graph].scope.entry(name.clone()).or_insert(value);
        self.values.push(ValueData {
            name,
            graph,
            wire: self.wires.add(value),
            producer: None,
            tensor: None,
            input: None,
            info: None,
            quantization: None,
            port: None,
            pinned: false,
            removed: false,
        });
        value
    }

    pub(super) fn fresh(&mut self, stem: Bytes) -> Bytes {
        let FreshNames { reserved, taken, suffixes } = &mut self.fresh;
        let taken = taken.get_or_insert_with(|| {
            let strays = self.graphs.iter().flat_map(|graph| &graph.strays).map(|stray| &stray.encoded);
            let strays = strays.filter_map(|entry| Some(entry.slice_ref(last_field(entry, tag::value_info::NAME)?)));
            self.values.iter().map(|value| value.name.clone()).chain(strays).collect()
        });
        taken.extend(reserved.drain(..));
        take_free(stem, taken, suffixes)
    }

    pub(super) fn rename_freshly(&mut self, value: DraftValue) {
        let name = self.fresh(self.values[value].name.clone());
        self.rebind(value, self.values[value].graph, name);
    }

    /// Moves a value to another graph, under a fresh name if its own is taken there.
    pub(super) fn move_value(&mut self, value: DraftValue, graph: DraftGraph) {
        let name = self.name_for(graph, value);
        self.rebind(value, graph, name);
        let (data, graph) = (&self.values[value], &mut self.graphs[graph]);
        graph.initializers.extend(data.tensor.is_some().then_some(value));
        graph.described.extend(data.info.is_some().then_some(value));
        graph.quantized.extend(data.quantization.is_some().then_some(value));
    }

    /// The name of `value` if `graph` does not have it, or else a fresh one.
    pub(super) fn name_for(&mut self, graph: DraftGraph, value: DraftValue) -> Bytes {
        let name = self.values[value].name.clone();
        if self.graphs[graph].scope.contains_key(&name) { self.fresh(name) } else { name }
    }

    pub(super) fn rebind(&mut self, value: DraftValue, graph: DraftGraph, name: Bytes) {
        self.note_name(&name);
        let data = &mut self.values[value];
        let scope = &mut self.graphs[data.graph].scope;
        if scope.get(&data.name) == Some(&value) {
            scope.remove(&data.name);
        }
        (data.graph, data.name) = (graph, name.clone());
        if let Some(displaced) = self.graphs[graph].scope.insert(name, value) {
            self.values[displaced].removed = true;
        }
        self.edited = true;
    }

    fn note_name(&mut self, name: &Bytes) {
        if let Some(taken) = &mut self.fresh.taken {
            taken.insert(name.clone());
        }
    }

    /// Renames each value that has the name of one in an enclosing graph, which onnx's checker and onnxruntime refuse.
    pub(super) fn end_shadowing(&mut self) {
        for value in (0..self.values.len() as u32).map(DraftValue) {
            let data = &self.values[value];
            if data.removed || !data.is_defined() {
                continue;
            }
            // A node's own outputs are not yet defined within its subgraphs.
            let hidden = self.enclosing(data.graph).find_map(|graph| {
                let GraphData { parent, host, .. } = self.graphs[graph];
                let outer = *self.graphs[parent?].scope.get(&data.name)?;
                let from_host = host.is_some() && self.values[outer].producer == host;
                (self.values[outer].is_defined() && !from_host).then_some(outer)
            });
            match hidden {
                Some(_) if !data.pinned => self.rename_freshly(value),
                Some(outer) if !self.values[outer].pinned && !self.is_interface(outer) => self.rename_freshly(outer),
                _ => {}
            }
        }
    }

    fn is_interface(&self, value: DraftValue) -> bool {
        self.values[value].input.is_some() || self.is_output(value)
    }
}
