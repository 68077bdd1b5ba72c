//! `simplify`: the rounds of a fold, and in each round that finds nothing to fold, the passes of this module.
//!
//! A pass reads the model through a [`View`] and proposes [patches](patch). A patch gives a value another way to be
//! computed, from values that come before it. No value ever changes its elements. So each patch is right by itself,
//! whatever the others do, and no set of them makes a cycle.

mod apply;
mod cut;
mod declarations;
mod errands;
mod idioms;
mod options;
mod passes;
mod patch;
mod proposals;
mod reshaping;

pub(crate) use errands::{apply_passes, tidy};
pub use options::SimplifyOptions;
pub use passes::Pass;
use rustc_hash::FxHashMap;
use shapecheck_analysis::Findings;
use shapecheck_onnx::edit::Draft;
use shapecheck_types::{Diagnostic, Error};

use self::declarations::Declarations;
pub(crate) use self::idioms::Idioms;
use self::passes::STAGES;
use self::proposals::Proposals;
use crate::Folded;
use crate::passes::Scene;
use crate::rounds::{self, Refiner, Work};
use crate::view::View;

/// What stands behind `shapecheck::Simplified`.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Simplified {
    pub folded: Folded,
    pub passes: Vec<PassTally>,
}

/// What one pass has done.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassTally {
    /// The pass.
    pub pass: Pass,
    /// Whether it was left out.
    pub skipped: bool,
    /// The number of places that it rewrote.
    pub rewrites: usize,
}

/// Folds a model, and rewrites it with fewer nodes. A model in error is refused.
pub fn simplify(first: &Findings, options: &SimplifyOptions) -> Result<Simplified, Error> {
    let rounds::Outcome { folded, refiner, .. } = rounds::run(first, &options.fold, Simplifier::new(first, options))?;
    Ok(Simplified { folded, passes: refiner.passes })
}

#[derive(Clone)]
struct Simplifier<'a> {
    options: &'a SimplifyOptions,
    declarations: Declarations<'a>,
    passes: Vec<PassTally>,
}

impl<'a> Simplifier<'a> {
    fn new(first: &'a Findings, options: &'a SimplifyOptions) -> Self {
        let tally = |pass| PassTally { pass, skipped: options.skips(pass), rewrites: 0 };
        let declarations = Declarations::of(first.facts().model(), options.keep_output_names);
        Self { options, declarations, passes: Pass::all().map(tally).collect() }
    }
}

impl Refiner for Simplifier<'_> {
    /// Functions and loops take a few rounds for each level of their nesting.
    const MAX_ROUNDS: usize = 256;

    fn choose_part(&mut self, whole: &Findings, work: &mut Work) -> Result<Option<Findings>, Error> {
        cut::cut(whole, self.options, work)
    }

    fn refine(&mut self, scene: &Scene, draft: &mut Draft, work: &mut Work) -> Result<bool, Error> {
        if cut::drop_unread_inputs(draft, self.options) {
            return Ok(true);
        }
        let Some(view) = View::new(scene) else { return Ok(false) };
        for stage in STAGES {
            let passes: Vec<Pass> = stage.iter().copied().filter(|&pass| !self.options.skips(pass)).collect();
            let applied = apply::apply(scene, Proposals::of(&view, &passes).into_patches(), draft, work)?;
            if applied.is_empty() {
                continue;
            }
            // What a fold would list stays listed. Finding out whether it is still needed would take many analyses.
            if self.passes.iter().all(|tally| tally.rewrites == 0) {
                work.reliance.note_assumptions(&scene.questions);
            }
            for tally in &mut self.passes {
                tally.rewrites += applied.iter().filter(|it| it.0 == tally.pass).map(|it| it.1.places()).sum::<usize>();
            }
            work.reliance.note_proofs(scene, true, move |scene| {
                let again = View::new(scene).map(|view| Proposals::of(&view, &passes).into_patches());
                let again: FxHashMap<_, _> = again.iter().flatten().map(|(_, patch)| (patch.key(), patch)).collect();
                applied.iter().all(|(_, patch)| again.get(&patch.key()) == Some(&patch))
            });
            return Ok(true);
        }
        self.declarations.note_skip_connections(&view);
        Ok(false)
    }

    fn remarks(&self, result: &Findings) -> Vec<Diagnostic> {
        cut::unnamed_inputs(result, self.options).into_iter().collect()
    }

    fn value_type(&self, name: &str, inferred: &[u8]) -> Option<Vec<u8>> {
        self.declarations.value_type(name, inferred)
    }

    fn output_type(&self, name: &str, inferred: &[u8]) -> Option<Vec<u8>> {
        self.declarations.output_type(name, inferred)
    }
}
