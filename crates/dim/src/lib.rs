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

mod arithmetic;
mod dim;
mod division;
mod export;
mod expr;
mod extremum;
mod import;
mod interval;
mod journal;
mod learn;
mod logic;
mod parse;
mod poly;
mod print;
mod prove;
mod quotient;
mod refute;
mod residues;
mod shorten;
mod solver;
mod store;

pub use dim::{Cond, Dim, Symbol, TermId};
pub use expr::{Arithmetic, Comparison, Expr};
pub use interval::Interval;
pub use learn::Contradiction;
pub use parse::{ParseError, is_name};
pub use solver::{Scope, Solver};
