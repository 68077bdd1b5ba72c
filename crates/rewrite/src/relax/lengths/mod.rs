//! Freeing sizes that a model has baked in.
//!
//! The facts describe the model at its old sizes, where equal numbers prove nothing: in a square image, 8 may be the
//! height, the width or the channels. So a *trace* follows each axis as an ordered list of [factors](factors), each
//! tied to the axis that it comes from. A constant that a freed factor reaches becomes the product of its factors.
//!
//! A constant that no factor reaches, such as a Resize's size, is a *choice*. It is settled when its axis must equal
//! another. Each trace knows what the earlier ones have settled, and they go on until no choice is open.
//!
//! | Module | What it does |
//! |---|---|
//! | `factors` | Factors, and regrouping them |
//! | `trace` | The walk, and the nodes that have tracks |
//! | `reach` | Which entries of a computed list follow a freed size already |
//! | `choices` | Settling choices, and finding the sizes that are held fast |
//! | `reshapes`, `constants`, `control` | The nodes that hold sizes as constants, and those with subgraphs |
//! | `doubts` | The constants that may be an old size in disguise |
//! | `edits`, `tables` | Writing the result |

mod choices;
mod constants;
mod control;
mod doubts;
mod edits;
mod factors;
mod reach;
mod reshapes;
mod tables;
mod trace;

use rustc_hash::FxHashMap;
use shapecheck_onnx::edit::Draft;
use shapecheck_types::internal::*;
use shapecheck_types::{Code, Diagnostic, Error, Severity};

pub(super) use self::edits::Written;
use self::trace::Trace;
use super::Site;
use super::obstacles::{Obstacle, refusal};
use super::writer::Writer;
use crate::view::View;

/// The most traces. Each settles all the choices that it can.
const MAX_TRACES: usize = 256;

/// What the freed axes stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Freed {
    Lengths,
    /// A batch of more than 1. A proof follows, so the trace need not doubt a constant, and may rebuild a table.
    Batch,
}

pub(super) struct Solution {
    pub draft: Draft,
    /// The constants that have become formulas.
    pub written: Vec<Written>,
    pub warning: Option<Diagnostic>,
}

/// A model that follows these axes of its inputs.
pub(super) fn free<'v>(view: &'v View<'v>, sites: &[Site], freed: Freed) -> Result<Solution, Error> {
    let mut settled = FxHashMap::default();
    for _ in 0..MAX_TRACES {
        let mut trace = Trace::run(view, sites, freed, settled);
        if trace.close_some_choices() {
            settled = trace.settled;
            continue;
        }
        trace.doubt_coincidences();
        let (mut writer, mut obstacles) = (Writer::new(view), std::mem::take(&mut trace.obstacles));
        let written = edits::carry_out(&mut writer, &trace.edits, &mut obstacles);
        tables::rebuild(&mut writer, &trace, &mut obstacles);
        obstacles.refuse(view.model)?;
        let inputs: Vec<_> = sites.iter().map(|site| site.value).collect();
        let unwritten = |Obstacle(reason)| refusal(format!("the model {reason}"), "please report this");
        let draft = writer.finish(&inputs, &FxHashMap::default()).map_err(unwritten)?;
        return Ok(Solution { draft, written, warning: kept_paddings(&trace) });
    }
    Err(refusal(format!("the model's constants are not settled after {MAX_TRACES} rounds"), "free fewer sizes at once"))
}

fn kept_paddings(trace: &Trace) -> Option<Diagnostic> {
    let mut nodes = trace.paddings.iter().map(|&node| trace.view.model.locate(node));
    let message =
        "an uneven padding of a freed axis stays as it is, though it may have been computed from the old size";
    let mut warning = Diagnostic::new(Severity::Warning, Code::KeptPadding, message).at(nodes.next()?);
    warning.related = nodes.collect();
    Some(warning.note(
        "if it was, the result is right only at the sizes that need the same padding, as multiples of the strides do",
    ))
}
