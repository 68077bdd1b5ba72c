//! Handles to the parts of a model. Each kind is numbered densely from zero over the whole model.

use std::{fmt, num::NonZeroU32};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(NonZeroU32);

        impl $name {
            /// Its position among all of its kind.
            #[inline]
            pub const fn index(self) -> usize {
                self.0.get() as usize - 1
            }

            /// The handle at that position.
            #[inline]
            pub const fn from_index(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({})", stringify!($name), self.index())
            }
        }
    )*};
}

ids! {
    /// The main graph, a subgraph or a function body. A graph comes before those nested in it.
    GraphId;
    /// A node. Those of one graph are numbered in file order.
    NodeId;
    /// One definition of a name.
    ValueId;
    /// An attribute of a node, or a default of a function.
    AttributeId;
    /// An initializer, or the tensor of an attribute.
    TensorId;
    /// A distinct domain, name and overload among the nodes.
    OperatorId;
    /// A function that the model defines.
    FunctionId;
}
