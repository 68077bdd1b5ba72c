//! What node inputs are attached to. Wires merge as disjoint sets, so moving all the uses of a value is one step.

use super::DraftValue;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Wire(u32);

#[derive(Clone, Copy)]
struct Entry {
    parent: Wire,
    /// The rest is valid where an entry is its own parent.
    size: u32,
    value: DraftValue,
    uses: u32,
}

#[derive(Clone, Default)]
pub(super) struct Wires(Vec<Entry>);

impl Wires {
    pub fn add(&mut self, value: DraftValue) -> Wire {
        let wire = Wire(self.0.len() as u32);
        self.0.push(Entry { parent: wire, size: 1, value, uses: 0 });
        wire
    }

    pub fn value(&self, wire: Wire) -> DraftValue {
        self.0[self.root(wire)].value
    }

    pub fn uses(&self, wire: Wire) -> usize {
        self.0[self.root(wire)].uses as usize
    }

    /// Counts one more node input on the wire.
    pub fn attach(&mut self, wire: Wire) -> Wire {
        let root = self.root(wire);
        self.0[root].uses += 1;
        wire
    }

    pub fn detach(&mut self, wire: Wire) {
        let root = self.root(wire);
        self.0[root].uses -= 1;
    }

    /// Makes `from` carry the value of `to`, which must be another.
    pub fn merge(&mut self, from: Wire, to: Wire) {
        let (from, to) = (self.0[self.root(from)], self.0[self.root(to)]);
        let (small, large) = if from.size < to.size { (from.parent, to.parent) } else { (to.parent, from.parent) };
        self.0[small.0 as usize].parent = large;
        self.0[large.0 as usize] =
            Entry { parent: large, size: from.size + to.size, value: to.value, uses: from.uses + to.uses };
    }

    fn root(&self, mut wire: Wire) -> usize {
        while self.0[wire.0 as usize].parent != wire {
            wire = self.0[wire.0 as usize].parent;
        }
        wire.0 as usize
    }
}
