//! What is known of the samples in one value.

use std::rc::Rc;

use shapecheck_dim::Dim;
use shapecheck_onnx::NodeId;

use crate::view::Node;

#[derive(Clone)]
pub(super) enum Spread {
    /// It is the same whatever the batch holds, and whatever its size.
    Shared,
    /// Its shape is, but its elements come from the size of the batch.
    Sized,
    /// Each sample has its own part of it.
    Rows(Rows),
    /// The same, but a Reshape has left no axis that tells the samples apart.
    Scattered(Scattered),
    /// Nothing more is proved of it.
    Lost(Rc<Finding>),
}

/// An axis that can be reshaped to `[outer, batch, inner]`.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub axis: usize,
    pub outer: Dim,
}

#[derive(Clone)]
pub(super) struct Rows {
    pub place: Place,
    /// Whether the value is one and the same all along that axis. Then any `outer` would do.
    pub is_even: bool,
    /// Without this, a sample's part is what the value would be if the sample were alone.
    pub count: Option<Count>,
}

impl Rows {
    pub fn at(axis: usize, outer: Dim) -> Self {
        Self { place: Place { axis, outer }, is_even: false, count: None }
    }
}

/// Says that sample `b` has what it would have alone, plus `b*step`. `Range(batch)` has the step 1.
#[derive(Clone)]
pub(super) struct Count {
    /// One step for all elements, or one for each place on the last axis.
    pub steps: Vec<Dim>,
    /// Whether the elements that have a step are never negative. An index of -1 plus a step is another sample's.
    pub is_natural: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Scattered {
    pub by: NodeId,
    /// All the elements can be reshaped to `[outer, batch, -1]`.
    pub outer: Dim,
}

/// The node at which the proof ends.
#[derive(Clone)]
pub(super) struct Finding {
    pub node: NodeId,
    pub reason: String,
    pub doubt: Doubt,
}

/// How sure it is that the samples are mixed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    None,
    /// The node takes some samples out of the batch. That is harmless if they are put back, and mixes if they meet the rest.
    Picks,
    /// A Transpose has moved parts of samples among the others. Only a second one could put them back.
    Shuffles,
    /// Some elements are mixed and some are not, and a later node may keep only those that are not.
    Joined,
    Full,
}

impl Spread {
    pub fn lost(node: NodeId, doubt: Doubt, reason: impl Into<String>) -> Self {
        Self::Lost(Rc::new(Finding { node, reason: reason.into(), doubt }))
    }

    pub fn mixed(node: Node, reason: impl Into<String>) -> Self {
        Self::lost(node.id, Doubt::None, reason)
    }

    pub fn unknown(node: Node, reason: impl Into<String>) -> Self {
        Self::lost(node.id, Doubt::Full, reason)
    }

    pub fn rows(&self) -> Option<&Rows> {
        if let Self::Rows(rows) = self { Some(rows) } else { None }
    }

    pub fn is_shared(&self) -> bool {
        matches!(self, Self::Shared)
    }
}
