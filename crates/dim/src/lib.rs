//! Symbolic integers: a store of terms in normal form, the facts learned about them, and their text.
//! Knows nothing of ONNX.
//!
//! A [`Solver`] builds [`Dim`]s and [`Cond`]s. Every constructor returns a normal form under the facts known so
//! far, and [`Solver::resolve`] brings an older result up to date. An [`Expr`] is the same thing as a plain tree,
//! which can be printed, parsed and evaluated without a solver.
//!
//! ```
//! use shapecheck_dim::{Dim, Interval, Solver};
//!
//! let mut solver = Solver::new();
//! let (_, height) = solver.given(Interval::SIZE);
//! let mut size = height;
//! for _ in 0..5 {
//!     let padded = solver.add(size, Dim::Const(1));
//!     size = solver.floor_div(padded, Dim::Const(2));
//! }
//! let formula = solver.export(size, &mut |_| "height".into()).unwrap();
//! assert_eq!(formula.to_string(), "(height + 31)//32");
//! ```
//!
//! # Invariants
//!
//! - **A term keeps its value.** Normalising, resolving and printing give something equal at all sizes that meet the
//!   facts and at which no part divides by zero.
//! - **Stale is never wrong.** A dim that was built before a fact is still equal to its resolved form.
//! - **Every limit loses knowledge, and none invents it.** Past a limit on size, depth or fuel a result is unknown or
//!   less simplified, a question has no answer, and a condition teaches less.
//! - **A replacement makes nothing vaguer.** An equality is solved for its newest unknown, so a formula of the input
//!   sizes stays one.
//! - **A scope leaves nothing behind.** Facts live in a journal that can be undone, and each cached result names the
//!   set of facts, the *epoch*, under which it was computed. Only [`Solver::portable`] carries a dim out.
//! - **The e-graph unites only what holds outside all scopes,** since it cannot forget. `classes.rs` has its work.
//! - **A contradiction changes nothing.** The facts stay as they were before the attempt.

mod arithmetic;
mod ceiling;
mod classes;
mod confine;
mod dim;
mod division;
mod export;
mod expr;
mod extremum;
mod factors;
mod float;
mod import;
mod interval;
mod journal;
mod learn;
mod logic;
mod parse;
mod pieces;
mod poly;
mod print;
mod prove;
mod quotient;
mod refute;
mod residues;
mod shared;
mod shorten;
mod solver;
mod store;

pub use dim::{Cond, Dim, Symbol, TermId};
pub use expr::{Arithmetic, Comparison, Expr};
pub use float::{Aligned, Float, Precision, Rounding};
pub use interval::Interval;
pub use learn::Contradiction;
pub use parse::{ParseError, identifier, is_name};
pub use pieces::Solutions;
pub use shared::SharedSolver;
pub use solver::{Scope, Solver};
