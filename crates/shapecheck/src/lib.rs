//! Symbolic shape inference for ONNX: the type of every value as a formula of the input sizes, and the sizes that a
//! model accepts.
//!
//! ```
//! use shapecheck::{Model, Options};
//!
//! let model = Model::from_text(
//!     r#"<ir_version: 10, opset_import: ["": 21]>
//!     twice (float[n, 3] x) => (y) { y = Concat<axis = 0>(x, x) }"#,
//! )?;
//! let analysis = model.analyze(&Options::new())?;
//! assert_eq!(analysis.value("y")?.ty().to_string(), "float[2*n, 3]");
//! # Ok::<(), shapecheck::Error>(())
//! ```
//!
//! Every reported type holds on every run that completes and meets the listed assumptions.
//!
//! | To | Start at |
//! |---|---|
//! | Read types, requirements and diagnostics, or ask about sizes | [`Model::analyze`], [`Analysis`], [`Value`] |
//! | Build, rewrite or fuse a graph | [`Editor`] |
//! | Type one node, with no model | [`Operation::infer`] |
//! | Give a custom operator a rule | [`rule`] |

mod analysis;
mod attribute;
mod candidates;
mod cost;
mod coverage;
mod diagnostic;
mod edit;
mod engine;
mod error;
mod fold;
mod formula;
mod model;
mod options;
pub mod rule;
mod rules;
mod solver;
mod tensor;
mod types;

pub use analysis::{
    Alias, Analysis, Bounds, Cause, Clause, Contract, DroppedName, Explanation, Gap, Nearest, Precision, Rejection,
    Role, Step, Unknown, Value,
};
#[doc(hidden)]
pub use analysis::{Origin, Provenance};
pub use attribute::Attribute;
pub use cost::{Amount, Caveat, CaveatKind, Cost, Dynamism, Figures, MemoryStep, Peak, Work};
pub use coverage::{KnownOperator, Support, UsedOperator, known_operators};
pub use diagnostic::{Code, Diagnostic, Location, Operand, Severity, printable};
pub use edit::{Argument, Editor, Inference, Operation};
pub use error::Error;
pub use fold::{Census, FoldOptions, Folded, Progress, Stage};
pub use formula::{Condition, Formula};
pub use model::Model;
pub use options::Options;
#[doc(inline)]
pub use shapecheck_onnx::ElemType;
pub use solver::Solver;
pub use tensor::Tensor;
pub use types::{Conflict, MapType, OptionalType, SequenceType, Shape, TensorType, Type};
