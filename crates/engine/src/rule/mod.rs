//! The interface in which rules are written. `shapecheck::rule` re-exports it, and has the introduction.

mod attributes;
mod claims;
mod content;
mod dim;
pub(crate) mod extremes;
mod inputs;
mod loops;
mod outputs;
pub(crate) mod real;
mod runtime;
mod stop;
mod subgraph;
mod value;

use std::cell::Cell;

pub use dim::{Cond, Dim};
pub use extremes::{Extremes, Ramp};
pub(crate) use loops::While;
pub use loops::{Loop, NoTrip, Repeated, Trips};
pub use real::{FloatFormat, Real, Rounding};
pub use runtime::Hazard;
use shapecheck_onnx::{GraphId, NodeId, ValueId};
pub(crate) use stop::{Clash, Failure, with_panic_put_off};
pub use stop::{Outcome, Stop};
pub use subgraph::Subgraph;
pub use value::Value;

use crate::walk::operators::Operator;
use crate::walk::symbols::Loss;
use crate::walk::{Context, Engine};

/// The most elements of a tensor, or of a sequence, that are followed one by one.
pub const MAX_FOLLOWED: usize = 64;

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
    /// The subgraphs that a custom rule has asked for, and so infers itself.
    pub(crate) taken_subgraphs: Cell<Vec<GraphId>>,
}

impl<'a> Node<'a> {
    #[inline]
    pub(crate) fn new(engine: &'a Engine, id: NodeId, operator: &'a Operator, context: &'a Context<'a>) -> Self {
        let (inputs, outputs) = (engine.model.node_inputs(id), engine.model.node_outputs(id));
        Self {
            engine,
            id,
            operator,
            context,
            inputs,
            outputs,
            blamed: Cell::new(None),
            taken_subgraphs: Cell::default(),
        }
    }

    /// The operator's name, without its domain.
    pub fn operator(&self) -> &'a str {
        let model = &self.engine.model;
        &model.operator_of(self.id).name
    }

    /// The operator's domain, which is empty for the standard one.
    pub fn domain(&self) -> &'a str {
        let model = &self.engine.model;
        &model.operator_of(self.id).domain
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
        f.debug_tuple("Node").field(&self.engine.model.node_label(self.id)).finish()
    }
}
