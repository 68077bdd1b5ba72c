//! What a cost leaves out, and where it is only a bound.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use shapecheck_onnx::{Model, NodeId};
use shapecheck_types::Location;
use shapecheck_types::internal::*;

/// Why a cost is not exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum CaveatKind {
    /// The operator's FLOPs are left out, since there is no formula for them.
    NoCost,
    /// FLOPs are left out, since a shape or a number of trips that they need is unknown.
    UnknownWork,
    /// Bytes are left out: those of strings, of maps, or of a value whose shape is unknown.
    UnknownBytes,
    /// An If is not decided, and its larger branch is counted.
    Branch,
    /// The peak inside a loop is that of its largest trip, on top of the loop's results.
    LoopPeak,
    /// Too many nodes may have the peak, so each of its candidates is a bound for several.
    ManyPeaks,
}

impl CaveatKind {
    /// A name that never changes, such as `no-cost`.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoCost => "no-cost",
            Self::UnknownWork => "unknown-work",
            Self::UnknownBytes => "unknown-bytes",
            Self::Branch => "branch",
            Self::LoopPeak => "loop-peak",
            Self::ManyPeaks => "many-peaks",
        }
    }

    /// Whether the real cost may be lower. Otherwise something is left out, and it may be higher.
    pub fn is_bound(self) -> bool {
        self >= Self::Branch
    }
}

impl fmt::Display for CaveatKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoCost => "there is no formula for its FLOPs",
            Self::UnknownWork => "its FLOPs depend on an unknown shape",
            Self::UnknownBytes => "its bytes are unknown",
            Self::Branch => "the larger branch is counted",
            Self::LoopPeak => "the peak is that of the largest trip",
            Self::ManyPeaks => "each formula for the peak covers several nodes",
        })
    }
}

/// The nodes of one operator for which a cost is not exact, for one reason.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Caveat {
    /// The reason.
    pub kind: CaveatKind,
    /// The first of the nodes. What concerns the model's inputs, or its main graph as a whole, has none.
    pub node: Option<Location>,
    /// How many nodes there are.
    pub count: usize,
}

#[derive(Default)]
pub(crate) struct Caveats(Vec<(CaveatKind, Option<NodeId>)>);

impl Caveats {
    pub fn note(&mut self, kind: CaveatKind, node: impl Into<Option<NodeId>>) {
        self.0.push((kind, node.into()));
    }

    /// The nodes of which some FLOPs are left out.
    pub fn uncounted(&self) -> Vec<NodeId> {
        let left_out = self.0.iter().filter(|(kind, _)| matches!(kind, CaveatKind::NoCost | CaveatKind::UnknownWork));
        left_out.filter_map(|&(_, node)| node).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn grouped(mut self, model: &Model) -> Vec<Caveat> {
        self.0.sort_unstable();
        self.0.dedup();
        let mut groups = BTreeMap::new();
        for (kind, node) in self.0 {
            let operator = node.map(|node| model.operator_of(node).full_name());
            let first = || Caveat { kind, node: node.map(|node| model.locate(node)), count: 0 };
            groups.entry((kind, operator)).or_insert_with(first).count += usize::from(node.is_some());
        }
        groups.into_values().collect()
    }
}
