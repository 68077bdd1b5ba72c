//! Joining the parts of one box to each other, and to its frame.

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use shapecheck_onnx::ValueId;

use super::flow::Flow;
use super::{Item, places};
use crate::page::modules::without_numbers;

/// The most wires that leave a part, and the most items of one kind on a frame. More values than that share them.
const MAX_BUNDLES: usize = 12;

/// Each wire of a part has a label, and more than this side by side are hard to take in.
const FEW_BUNDLES: usize = 4;

/// The values that a part reads, and those that it makes.
pub(super) struct Plug {
    pub reads: Vec<ValueId>,
    pub makes: Vec<ValueId>,
}

/// The values that begin or end in a box.
#[derive(Clone, Copy, Default)]
pub(super) struct Ends<'a> {
    /// Those of a graph.
    pub inputs: &'a [ValueId],
    pub outputs: &'a [ValueId],
    /// What is read outside a box that is no graph.
    pub exports: &'a [ValueId],
}

/// Values that go from one item to some others. Items are counted from the sources on, through the parts to the sinks.
pub(super) struct Wire {
    pub values: Vec<ValueId>,
    pub source: usize,
    pub targets: Vec<usize>,
}

pub(super) struct Wiring {
    pub sources: Vec<Item>,
    pub sinks: Vec<Item>,
    pub wires: Vec<Wire>,
    /// For each part, the values that leave it.
    pub exports: Vec<Vec<ValueId>>,
}

/// Who makes and who reads each value that passes between parts. Readers are counted from the first part on.
struct Traffic {
    makers: FxHashMap<ValueId, usize>,
    readers: IndexMap<ValueId, Vec<usize>, FxBuildHasher>,
}

impl Traffic {
    fn new(plugs: &[Plug]) -> Self {
        let makers = plugs.iter().zip(0..).flat_map(|(plug, at)| plug.makes.iter().map(move |&it| (it, at))).collect();
        let mut traffic = Self { makers, readers: IndexMap::default() };
        plugs.iter().enumerate().for_each(|(at, plug)| traffic.read(&plug.reads, at));
        traffic
    }

    fn read(&mut self, values: &[ValueId], reader: usize) {
        for &value in values.iter().filter(|value| self.makers.get(value) != Some(&reader)) {
            let readers = self.readers.entry(value).or_default();
            if readers.last() != Some(&reader) {
                readers.push(reader);
            }
        }
    }

    fn readers_of(&self, value: ValueId) -> &[usize] {
        self.readers.get(&value).map_or(&[], Vec::as_slice)
    }

    fn exports(&self, plugs: &[Plug]) -> Vec<Vec<ValueId>> {
        plugs
            .iter()
            .map(|plug| plug.makes.iter().copied().filter(|it| self.readers.contains_key(it)).collect())
            .collect()
    }
}

/// For each part, what the other parts read of it, and what it makes of `wanted`.
pub(super) fn exports(plugs: &[Plug], wanted: &[ValueId]) -> Vec<Vec<ValueId>> {
    let mut traffic = Traffic::new(plugs);
    traffic.read(wanted, plugs.len());
    traffic.exports(plugs)
}

impl Wiring {
    pub fn new(flow: &Flow, plugs: &[Plug], Ends { inputs, outputs, exports }: Ends) -> Self {
        let mut traffic = Traffic::new(plugs);
        let ty = |value| flow.ty(value);
        // The inputs `key.0` and `key.1` are one item, and `mask` is another though it has their type.
        let look = |value| (flow.ty(value), without_numbers(flow.model.value_name(value)));
        let maker = |value| traffic.makers.get(&value).copied();
        let (outputs, exits) = (bundles(outputs, MAX_BUNDLES, maker, look), bundles(exports, MAX_BUNDLES, maker, ty));
        for (sink, values) in outputs.iter().chain(&exits).enumerate() {
            let carried: Vec<_> = values.iter().copied().filter(|&value| flow.carries(value)).collect();
            traffic.read(&carried, plugs.len() + sink);
        }

        let readers = |value| traffic.readers_of(value);
        let mut outer = traffic.readers.clone();
        inputs.iter().chain(traffic.makers.keys()).for_each(|own| _ = outer.swap_remove(own));
        let mut outer: Vec<_> = outer.into_keys().collect();
        outer.sort_unstable();
        let (entries, inputs) =
            (bundles(&outer, MAX_BUNDLES, readers, ty), bundles(inputs, MAX_BUNDLES, readers, look));
        let exports = traffic.exports(plugs);

        let first_part = entries.len() + inputs.len();
        let wire = |source, values: Vec<ValueId>| {
            let mut targets: Vec<_> = values.iter().flat_map(|&it| readers(it)).map(|it| first_part + it).collect();
            targets.sort_unstable();
            targets.dedup();
            Wire { values, source, targets }
        };
        let of_sources = entries.iter().chain(&inputs).cloned().enumerate();
        let of_parts = exports.iter().zip(first_part..).flat_map(|(values, source)| {
            bundles(values, FEW_BUNDLES, readers, ty).into_iter().map(move |bundle| (source, bundle))
        });
        let items = |bundles: &[Vec<ValueId>], item: fn(Vec<usize>) -> Item| -> Vec<Item> {
            bundles.iter().map(|values| item(places(values))).collect()
        };
        Self {
            wires: of_sources.chain(of_parts).map(|(source, values)| wire(source, values)).collect(),
            sources: items(&entries, Item::Entry).into_iter().chain(items(&inputs, Item::Inputs)).collect(),
            sinks: items(&outputs, Item::Outputs).into_iter().chain(items(&exits, Item::Exit)).collect(),
            exports,
        }
    }
}

/// Puts together the values that go the same way and look the same. If that leaves more bundles than are `wanted`, their
/// look does not count. If there are still too many, nor does their way.
fn bundles<W: Hash + Eq, L: Hash + Eq>(
    values: &[ValueId],
    wanted: usize,
    way: impl Fn(ValueId) -> W,
    look: impl Fn(ValueId) -> L,
) -> Vec<Vec<ValueId>> {
    fn by<K: Hash + Eq>(values: &[ValueId], most: usize, key: impl Fn(ValueId) -> K) -> Option<Vec<Vec<ValueId>>> {
        let mut bundles = IndexMap::<K, Vec<ValueId>, FxBuildHasher>::default();
        values.iter().for_each(|&value| bundles.entry(key(value)).or_default().push(value));
        (bundles.len() <= most).then(|| bundles.into_values().collect())
    }
    by(values, wanted, |it| (way(it), look(it)))
        .or_else(|| by(values, MAX_BUNDLES, &way))
        .unwrap_or_else(|| vec![values.to_vec()])
}
