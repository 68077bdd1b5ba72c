//! Single passes, for the other work that this crate does.

use shapecheck_analysis::Findings;
use shapecheck_onnx::edit::Draft;
use shapecheck_types::Error;

use super::proposals::Proposals;
use super::{Pass, Simplifier, SimplifyOptions, apply};
use crate::passes::Scene;
use crate::rounds::{self, Refiner, Work, analyze_edited, carried};
use crate::view::View;
use crate::{FoldOptions, Folded};

/// The analysis of a model after the passes of these names, unless they change nothing. Nothing is folded, so a size
/// that the model computes stays computed.
pub(crate) fn apply_passes(first: &Findings, names: &[&str], options: &FoldOptions) -> Result<Option<Findings>, Error> {
    let passes: Vec<Pass> = Pass::all().filter(|pass| names.contains(&pass.name())).collect();
    let (mut work, mut latest) = (Work::new(first, options), None);
    for _ in 0..Simplifier::MAX_ROUNDS {
        let findings = latest.as_ref().unwrap_or(first);
        let scene = Scene::new(findings, true);
        let patches = View::new(&scene).map_or_else(Vec::new, |view| Proposals::of(&view, &passes).into_patches());
        if patches.is_empty() {
            break;
        }
        let mut draft = Draft::from_model(scene.model);
        if apply::apply(&scene, patches, &mut draft, &mut work)?.is_empty() {
            break;
        }
        drop(scene);
        latest = analyze_edited(findings.facts(), draft, carried(findings.facts()))?;
    }
    Ok(latest)
}

/// Folds a model and rebuilds its size arithmetic, and leaves its weights alone. It also gives the analysis of the
/// result, unless that is `first`.
pub(crate) fn tidy(first: &Findings, options: &FoldOptions) -> Result<(Folded, Option<Findings>), Error> {
    let mut fold = options.clone();
    fold.only_tidies = true;
    let others = Pass::all().filter(|pass| pass.name() != "sizes");
    let options = others.fold(SimplifyOptions::new().fold(fold), SimplifyOptions::skip);
    let outcome = rounds::run(first, &options.fold, Simplifier::new(first, &options))?;
    Ok((outcome.folded, outcome.last))
}
