//! Handles to the parts of a draft, and their relation to those of the model that it came from.

use std::ops::{Index, IndexMut};

use super::*;
use crate::{GraphId, NodeId, TensorId, ValueId};

/// How many of each part came from the model. They keep their positions, and new ones follow.
#[derive(Clone, Copy, Default)]
pub(super) struct Origins {
    pub graphs: usize,
    pub nodes: usize,
    pub values: usize,
}

macro_rules! handles {
    ($(
        $(#[$doc:meta])* $name:ident($id:ident, $data:ident, $arena:ident, $word:literal, $get:ident, $origin:ident);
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
            #[doc = concat!("The model's handle for a ", $word, " that came from it.")]
            pub fn $origin(&self, handle: $name) -> Option<$id> {
                ((handle.0 as usize) < self.origins.$arena).then(|| $id::from_index(handle.0 as usize))
            }

            /// Checks a handle that a caller gave.
            pub(super) fn $get(&self, handle: $name) -> Result<&$data> {
                self.$arena.get(handle.0 as usize).filter(|data| !data.removed).ok_or(EditError::Gone($word))
            }
        }
    )*};
}

handles! {
    /// The main graph, a subgraph or a function body of a draft.
    DraftGraph(GraphId, GraphData, graphs, "graph", graph, graph_origin);
    /// A node of a draft.
    DraftNode(NodeId, NodeData, nodes, "node", node, node_origin);
    /// A value of a draft. It outlives changes of its name and of what defines it.
    DraftValue(ValueId, ValueData, values, "value", value, value_origin);
}

impl DraftGraph {
    pub(super) const MAIN: Self = Self(0);
}

impl Draft {
    /// The model's handle for a value's initializer, if it came from there.
    pub fn initializer_origin(&self, value: DraftValue) -> Option<TensorId> {
        self.value(value).ok()?.tensor.as_ref()?.origin
    }

    /// Whether a node is still in the draft. Removing a node also removes those in its subgraphs.
    pub fn has_node(&self, node: DraftNode) -> bool {
        self.node(node).is_ok()
    }

    /// Every graph, with subgraphs and function bodies.
    pub fn graphs(&self) -> Vec<DraftGraph> {
        (0..self.graphs.len() as u32).map(DraftGraph).filter(|&graph| !self.graphs[graph].removed).collect()
    }
}
