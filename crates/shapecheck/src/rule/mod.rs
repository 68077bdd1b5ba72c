//! The interface in which rules are written, built-in ones and yours alike.
//!
//! A rule reads a [`Node`]'s inputs and attributes, states what they must satisfy, and sets its outputs. Whatever it
//! leaves unset is unknown. `?` ends it early, both where too little is known and where the node is in error.
//!
//! ```
//! use shapecheck::rule::{Node, Outcome, Rules};
//! use shapecheck::{Model, Options, shape};
//!
//! /// Splits the last axis into `heads` equal parts.
//! fn split_heads(node: &Node) -> Outcome {
//!     node.set_elem(0, node.elem(0));
//!     let ([batch, width], heads) = (node.dims(0)?, node.int("heads")?);
//!     node.require(width.divisible_by(heads), "a width that the heads divide")?;
//!     node.set_shape(0, shape![batch, heads, width.floor_div(heads)])
//! }
//!
//! let rules = Rules::new().with("my", "SplitHeads", .., split_heads);
//! let model = Model::from_text(
//!     r#"<ir_version: 10, opset_import: ["my": 1]>
//!     g (float[n, 64] x) => (y) { y = my.SplitHeads<heads = 8>(x) }"#,
//! )?;
//! let analysis = model.analyze(&Options::new().rules(rules))?;
//! assert_eq!(analysis.value("y")?.ty().to_string(), "float[n, 8, 8]");
//! # Ok::<(), shapecheck::Error>(())
//! ```

mod attributes;
mod body;
mod claims;
mod content;
mod dim;
pub(crate) mod extremes;
mod file;
mod inputs;
mod outputs;
mod plain;
pub(crate) mod real;
mod registry;
mod spellings;
mod stop;
mod subgraph;

use std::cell::Cell;

pub(crate) use body::is_rule_body;
pub(crate) use content::Listed;
pub use dim::{Cond, Dim};
pub(crate) use file::sketch;
pub use registry::Rules;
pub(crate) use registry::{BuiltIn, Custom};
use shapecheck_onnx::{NodeId, ValueId};
#[doc(hidden)]
pub use spellings::Spellings;
pub(crate) use stop::{Clash, Failure};
pub use stop::{Outcome, Stop};
pub(crate) use subgraph::Subgraph;

use crate::engine::operators::Operator;
use crate::engine::symbols::Loss;
use crate::engine::{Context, Engine};

/// A shape as a rule sees it.
pub type Shape<'a> = crate::Shape<Dim<'a>>;

/// A type as a rule sees it.
pub type Type<'a> = crate::Type<Dim<'a>>;

/// Builds a rule's [`Shape`](crate::rule::Shape) from dims and integers: `shape![batch, 3]`.
#[macro_export]
macro_rules! shape {
    ($($size:expr),* $(,)?) => {
        $crate::rule::Shape::from(&[$($crate::rule::Dim::from($size)),*][..])
    };
}

/// A node whose outputs are being inferred. Inputs and outputs are numbered from 0, and one that the node lacks is
/// of unknown type when read and ignored when set.
pub struct Node<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) id: NodeId,
    pub(crate) operator: &'a Operator,
    pub(crate) context: &'a Context<'a>,
    pub(crate) inputs: &'a [Option<ValueId>],
    pub(crate) outputs: &'a [Option<ValueId>],
    /// Why the unknowns that the rule makes from now on are unknown.
    pub(crate) blamed: Cell<Option<Loss>>,
}

impl<'a> Node<'a> {
    #[inline]
    pub(crate) fn new(engine: &'a Engine, id: NodeId, operator: &'a Operator, context: &'a Context<'a>) -> Self {
        let (inputs, outputs) = (engine.model.node_inputs(id), engine.model.node_outputs(id));
        Self { engine, id, operator, context, inputs, outputs, blamed: Cell::new(None) }
    }

    /// The operator's name, without its domain.
    pub fn operator(&self) -> &'a str {
        let model = &self.engine.model;
        &model.operator_of(self.id).name
    }

    /// The version of the operator's domain that the model imports.
    pub fn opset(&self) -> i64 {
        self.operator.opset
    }

    /// The number of inputs, with those that are skipped.
    pub fn input_count(&self) -> usize {
        self.inputs.len()
    }

    /// The number of outputs, with those that are skipped.
    pub fn output_count(&self) -> usize {
        self.outputs.len()
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Node").field(&self.engine.node_label(self.id)).finish()
    }
}
