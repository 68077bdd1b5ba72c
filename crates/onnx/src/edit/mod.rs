//! Building and editing models.
//!
//! In a [`Draft`], a node refers to values and not to their names, so no edit can capture another scope's name. Order
//! and names are put right when the draft is encoded: each node follows those that it reads from, and a value that
//! would hide one of an enclosing graph gets a fresh name. The main graph's inputs and outputs keep theirs.
//!
//! ```
//! use shapecheck_onnx::{Model, edit::{Draft, NewNode}};
//!
//! let text = r#"<ir_version: 10, opset_import: ["": 21]> g (float[n] x) => (y) { a = Neg(x)  y = Relu(a) }"#;
//! let mut draft = Draft::from_model(&Model::from_text(text)?);
//! let main = draft.main_graph();
//! let negation = draft.producer(draft.find_value(main, "a")?)?.unwrap();
//! draft.replace_node(negation, NewNode::new("Abs", &["x"], &["a"]))?;
//! assert_eq!(draft.to_model()?.operators()[0].name, "Abs");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attribute;
mod clean;
mod constant;
mod copy;
mod encode;
mod error;
mod functions;
mod fuse;
mod handles;
mod inline;
mod interface;
mod load;
mod names;
mod nodes;
mod opaque;
mod order;
mod records;
mod rewire;
mod stale;
mod wires;

use std::sync::Arc;

pub use attribute::AttributeValue;
use bytes::Bytes;
pub use constant::MAX_CONSTANT_SIZE;
pub use error::EditError;
pub use handles::{DraftGraph, DraftNode, DraftValue};
pub use nodes::NewNode;
use records::*;
pub use stale::{Changes, without_sizes};

use crate::{Operator, Opset, model::INITIALIZERS_ALONE};

type Result<T> = std::result::Result<T, EditError>;

/// A model that can be edited. It shares the bytes of the model that it came from, and keeps all that no edit touches.
///
/// The model's `GraphId`, `NodeId` and `ValueId` convert into handles of the draft.
/// An edit that returns an error has changed nothing.
#[derive(Clone)]
pub struct Draft {
    /// The `ModelProto`, for the fields that are not held below.
    encoded: Bytes,
    home: Option<Arc<crate::model::Home>>,
    ir_version: i64,
    opsets: Opsets,
    graphs: Vec<GraphData>,
    nodes: Vec<NodeData>,
    values: Vec<ValueData>,
    ports: Vec<Port>,
    wires: wires::Wires,
    functions: functions::Functions,
    fresh: names::FreshNames,
    /// What the graphs that cannot be edited call.
    opaque_calls: Vec<Operator>,
    /// The operators outside the standard domain that some node calls, or did call.
    called: hashbrown::HashSet<Operator>,
    edited: bool,
    /// Whether `encoded` has stubs for its weights.
    from_skeleton: bool,
    /// Then weights are not detached, so that the next model reports the fault too.
    has_bad_tensor: bool,
}

impl Draft {
    /// Whether any edit has been made since the draft was created.
    pub fn is_edited(&self) -> bool {
        self.edited
    }

    /// The graph that the model runs.
    pub fn main_graph(&self) -> DraftGraph {
        DraftGraph::MAIN
    }
}

impl std::fmt::Debug for Draft {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Draft").field("home", &self.home).field("edited", &self.edited).finish_non_exhaustive()
    }
}

/// A name that is not UTF-8 is kept as it is in the model, and cannot be spelled.
fn text(name: &[u8]) -> &str {
    str::from_utf8(name).unwrap_or_default()
}

fn owned(text: &str) -> Bytes {
    Bytes::copy_from_slice(text.as_bytes())
}
