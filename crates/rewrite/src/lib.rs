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
//! [`fold`] runs rounds until one changes nothing. [`simplify`] does the same, and gives each round in which there is
//! nothing to fold to passes of its own, which put new nodes in the place of old ones.
//!
//! [`relax`] frees the sizes of a static model, and ends with such rounds. [`check_samples`] rewrites nothing, but shares
//! with it the `tracks` of the operators.

mod apply;
mod census;
mod changes;
mod evaluate;
mod exposure;
mod loops;
mod passes;
mod plan;
mod relax;
mod rounds;
mod samples;
mod simplify;
mod tracks;
mod view;

pub use census::Census;
pub use relax::{FreedAxis, NewFormula, RelaxOptions, Relaxed, relax};
pub use rounds::{FoldOptions, Folded, Progress, Stage, fold};
pub use samples::{OutputSamples, SampleCheck, SampleVerdict, check_samples};
pub use simplify::{Pass, PassTally, Simplified, SimplifyOptions, simplify};
