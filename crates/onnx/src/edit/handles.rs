//! Handles to the parts of a draft.

use std::ops::{Index, IndexMut};

use super::*;
use crate::{GraphId, NodeId, ValueId};

macro_rules! handles {
    ($(
        $(#[$doc:meta])* $name:ident($id:ident, $data:ident, $arena:ident, $word:literal, $get:ident);
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(super) u32);

        impl From<$id> for $name {
            fn from(id: $id) -> Self {
                Self(id.index() as u32)
            }
        }

        impl Index<$name> for Vec<$data> {
            type Output = $data;

            fn index(&self, handle: $name) -> &$data {
                &self[handle.0 as usize]
            }
        }

        impl IndexMut<$name> for Vec<$data> {
            fn index_mut(&mut self, handle: $name) -> &mut $data {
                &mut self[handle.0 as usize]
            }
        }

        impl Draft {
            /// Checks a handle that a caller gave.
            pub(super) fn $get(&self, handle: $name) -> Result<&$data> {
                self.$arena.get(handle.0 as usize).filter(|data| !data.removed).ok_or(EditError::Gone($word))
            }
        }
    )*};
}

handles! {
    /// The main graph, a subgraph or a function body of a draft.
    DraftGraph(GraphId, GraphData, graphs, "graph", graph);
    /// A node of a draft.
    DraftNode(NodeId, NodeData, nodes, "node", node);
    /// A value of a draft. It outlives changes of its name and of what defines it.
    DraftValue(ValueId, ValueData, values, "value", value);
}

impl DraftGraph {
    pub(super) const MAIN: Self = Self(0);
}

impl Draft {
    /// Every graph, with subgraphs and function bodies.
    pub fn graphs(&self) -> Vec<DraftGraph> {
        (0..self.graphs.len() as u32).map(DraftGraph).filter(|&graph| !self.graphs[graph].removed).collect()
    }
}
