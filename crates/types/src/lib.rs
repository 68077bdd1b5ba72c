//! The vocabulary that all parts of shapecheck share: formulas, types, tensors, diagnostics and errors. Knows nothing
//! of inference.
//!
//! The `shapecheck` crate re-exports the root of this one, so every method of these types is stable. What only the
//! other crates may use is in [`internal`].

mod attribute;
mod candidates;
mod cause;
mod diagnostic;
mod echoes;
mod error;
mod formula;
mod given;
mod interrupt;
mod levels;
mod location;
#[doc(hidden)]
pub mod rule_body;
mod solver;
mod tensor;
mod ty;

pub use attribute::Attribute;
pub use cause::Cause;
pub use diagnostic::{Code, Diagnostic, Operand, Severity, printable};
pub use error::Error;
pub use formula::{Condition, ConditionKind, Formula, FormulaKind};
pub use location::Location;
pub use shapecheck_onnx::ElemType;
pub use solver::Solver;
pub use tensor::Tensor;
pub use ty::{Conflict, MapType, OptionalType, SequenceType, Shape, TensorType, Type};

/// What the other crates of the workspace need of these types, and users must not rely on. Each trait adds methods to
/// the type that it is named after.
pub mod internal {
    pub use crate::attribute::AttributeInternals;
    pub use crate::candidates::{Candidates, MAX_TRIED};
    pub use crate::diagnostic::{DiagnosticInternals, OperandInternals, listed};
    pub use crate::echoes::without_echoes;
    pub use crate::error::ErrorInternals;
    pub use crate::formula::{ConditionInternals, FormulaInternals};
    pub use crate::given::{GivenValue, MAX_GIVEN};
    pub use crate::interrupt::{checkpoint, interruptible, is_interrupt, uninterrupted};
    pub use crate::levels::Levels;
    pub use crate::location::{Locate, LocationInternals};
    pub use crate::rule_body;
    pub use crate::solver::SolverInternals;
    pub use crate::tensor::TensorInternals;
    pub use crate::ty::wire::{self, Spelled};
    pub use crate::ty::{LatticeInternals, Place, TypeInternals};
}
