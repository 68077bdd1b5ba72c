//! Rewriting a model by what is known of it.
//!
//! A *round* turns the findings of one analysis into edits of a draft, in four steps:
//!
//! | Step | Module | What it does |
//! |---|---|---|
//! | 1 | `passes` | Each pass reads the facts and proposes changes, such as "this value is a copy of that one" |
//! | 2 | `plan` | Finds the nodes that are still needed after those changes |
//! | 3 | `evaluate` | Runs the kernels of the needed nodes whose inputs are constants, which gives more changes |
//! | 4 | `apply` | Carries the changes out in the draft |
//!
//! A command such as [`fold`] is a list of passes, and runs rounds until one changes nothing.

mod apply;
mod census;
mod changes;
mod evaluate;
mod exposure;
mod fold;
mod passes;
mod plan;

pub use census::Census;
pub use fold::{FoldOptions, Folded, Progress, Stage, fold};
