//! Memory over the main graph's nodes. Each distinct amount is kept, and evaluated, once.

use rustc_hash::FxHashMap;
use shapecheck_onnx::Model;
use shapecheck_types::internal::checkpoint;

use super::Amount;
use super::memory::Timeline;

/// A node of the main graph, and what it does to the activations that are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryStep<'a> {
    /// The node's name, as in a [`Location`](shapecheck_types::Location).
    pub node: &'a str,
    /// The bytes that it needs while it runs, on top of those held before it.
    pub needs: &'a Amount,
    /// The bytes held after it, less those held before it.
    pub change: &'a Amount,
}

#[derive(Clone, Debug)]
pub(crate) struct Profile {
    /// The first is what the model's inputs hold.
    amounts: Vec<Amount>,
    /// Each node's name, and the places of its needs and its change.
    steps: Vec<(String, [usize; 2])>,
}

impl Profile {
    pub fn new(model: &Model, timeline: Timeline) -> Self {
        let (mut amounts, mut places) = (vec![timeline.start], FxHashMap::<Amount, usize>::default());
        let mut place = |amount: Amount| {
            checkpoint();
            *places.entry(amount).or_insert_with_key(|amount| {
                amounts.push(amount.clone());
                amounts.len() - 1
            })
        };
        let steps = timeline.steps.into_iter();
        let steps = steps
            .map(|step| (model.node_label(step.node), [Amount::largest(&step.needs), step.change].map(&mut place)))
            .collect();
        Self { amounts, steps }
    }

    pub fn amounts(&self) -> &[Amount] {
        &self.amounts
    }

    pub fn steps(&self) -> impl ExactSizeIterator<Item = MemoryStep<'_>> {
        let amounts = &self.amounts;
        self.steps.iter().map(|(node, [needs, change])| MemoryStep {
            node,
            needs: &amounts[*needs],
            change: &amounts[*change],
        })
    }

    /// The most bytes that are alive at once, and the first node at which they are.
    pub fn peak(&self, size_of: &dyn Fn(&str) -> Option<i64>) -> Option<(i128, Option<&str>)> {
        let values: Vec<i128> = self.amounts.iter().map(|amount| amount.value(size_of)).collect::<Option<_>>()?;
        let (mut held, mut peak) = (values[0], (values[0], None));
        for (node, [needs, change]) in &self.steps {
            let alive = held.checked_add(values[*needs])?;
            if alive > peak.0 || peak.1.is_none() {
                peak = (alive, Some(node.as_str()));
            }
            held = held.checked_add(values[*change])?;
        }
        Some(peak)
    }
}
