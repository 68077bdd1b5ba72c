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
//! | To | Start at | The types are in |
//! |---|---|---|
//! | Read types and diagnostics, or ask about sizes | [`Model::analyze`] | [`analysis`], [`types`], [`diagnostic`] |
//! | Walk, build or lower a formula | [`Formula::kind`] | [`formula`] |
//! | Learn which input sizes a model accepts | [`Analysis::contract`] | [`contract`] |
//! | Check a range of sizes or a real feed, or derive a TensorRT profile | [`Analysis::check_ranges`] | [`deploy`] |
//! | Count FLOPs and memory | [`Analysis::cost`] | [`cost`] |
//! | Fold constants | [`Analysis::fold`] | [`fold`] |
//! | Make the JSON or the web page of a command | [`Analysis::documents`] | [`document`] |
//! | Build, rewrite or fuse a graph, or type one node | [`Editor`], [`Operation::infer`] | [`edit`] |
//! | Give a custom operator a rule | [`rule::Rules`] | [`rule`], [`operators`] |
//!
//! Most of those types are at the root of the crate too.

pub mod analysis;
pub mod deploy;
pub mod document;
pub mod edit;
pub mod fold;
mod model;
pub mod operators;
mod options;
pub mod relax;
pub mod rule;
pub mod simplify;

/// Which input sizes a model accepts, and why it refuses others.
pub mod contract {
    #[doc(inline)]
    pub use shapecheck_analysis::{Clause, Contract, Nearest, Rejection};
}

/// What a model costs, as formulas of its input sizes.
pub mod cost {
    #[doc(inline)]
    pub use shapecheck_cost::{Amount, Caveat, CaveatKind, Cost, Dynamism, Figures, MemoryStep, Peak, Work};
}

/// What an analysis has to say about a model.
pub mod diagnostic {
    #[doc(inline)]
    pub use shapecheck_types::{Code, Diagnostic, Location, Operand, Severity};
}

/// Sizes and conditions as trees, and a solver for them.
pub mod formula {
    #[doc(inline)]
    pub use shapecheck_types::{Condition, ConditionKind, Formula, FormulaKind, Solver};
}

/// The types of values, and concrete tensors.
pub mod types {
    #[doc(inline)]
    pub use shapecheck_types::{
        Conflict, ElemType, MapType, OptionalType, SequenceType, Shape, Tensor, TensorType, Type,
    };
}

pub use model::Model;
pub use options::Options;
#[doc(hidden)]
pub use shapecheck_analysis::{Origin, Provenance, files::refuse_text_target};
#[doc(inline)]
pub use shapecheck_engine::shape;
#[doc(inline)]
pub use shapecheck_types::Error;
#[doc(hidden)]
pub use shapecheck_types::{internal::interruptible, printable};

#[doc(no_inline)]
pub use self::{
    analysis::{
        Alias, Analysis, Answer, Bounds, Cause, Choice, DroppedName, Explanation, Gap, NodeValues, Precision, Role,
        Step, Unknown, Value,
    },
    contract::{Clause, Contract, Nearest, Rejection},
    cost::{Amount, Caveat, CaveatKind, Cost, Dynamism, Figures, MemoryStep, Peak, Work},
    diagnostic::{Code, Diagnostic, Location, Operand, Severity},
    edit::{Argument, Attribute, Editor, Inference, Operation},
    fold::{Census, FoldOptions, Folded, Progress, Stage},
    formula::{Condition, ConditionKind, Formula, FormulaKind, Solver},
    operators::{KnownOperator, Support, UsedOperator, known_operators},
    relax::{FreedAxis, NewFormula, OutputSamples, RelaxOptions, Relaxed, SampleCheck, SampleVerdict},
    simplify::{Pass, PassTally, Simplified, SimplifyOptions},
    types::{Conflict, ElemType, MapType, OptionalType, SequenceType, Shape, Tensor, TensorType, Type},
};
