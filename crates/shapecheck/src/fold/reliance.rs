//! Which assumptions a fold relied on.
//!
//! Facts flow both ways through a model, so no walk over the graph can tell. An assumption is dropped only when an
//! analysis that does without it proves the same changes.

use std::sync::Arc;

use shapecheck_onnx::Model;

use super::plan::Changes;
use super::prove::prove;
use crate::engine::Engine;
use crate::engine::log::ClaimKind;
use crate::{Clause, Contract, Options};

/// The most analyses that are spent on dropping assumptions. Those that are not tried stay listed.
const MAX_TRIALS: usize = 16;

#[derive(Default)]
pub(super) struct Reliance {
    /// What the written types rest on. A runtime may act on those too.
    of_types: Vec<Clause>,
    rounds: Vec<Round>,
}

/// A round that changed the model while it assumed something.
struct Round {
    model: Arc<Model>,
    options: Options,
    proofs: Changes,
    assumptions: Vec<Clause>,
}

/// Requirements are left out, since one that was derived under an assumption must not excuse it.
fn assumptions(engine: &Engine) -> Vec<Clause> {
    let mut claims = engine.log.borrow().claims.clone();
    claims.retain(|claim| claim.kind != ClaimKind::Requirement);
    if claims.is_empty() { Vec::new() } else { Contract::of_claims(engine, &claims).assumptions }
}

fn lists(clauses: &[Clause], clause: &Clause) -> bool {
    let is_same = |other: &Clause| {
        other.condition == clause.condition && (clause.condition.is_some() || other.reason == clause.reason)
    };
    clauses.iter().any(is_same)
}

fn merge(clauses: &mut Vec<Clause>, more: Vec<Clause>) {
    let new: Vec<_> = more.into_iter().filter(|clause| !lists(clauses, clause)).collect();
    clauses.extend(new);
}

impl Reliance {
    pub fn note_types(&mut self, engine: &Engine) {
        merge(&mut self.of_types, assumptions(engine));
    }

    pub fn note_proofs(&mut self, engine: &Engine, proofs: Changes) {
        let assumptions = assumptions(engine);
        if !assumptions.is_empty() {
            self.rounds.push(Round {
                model: engine.model.clone(),
                options: engine.options.clone(),
                proofs,
                assumptions,
            });
        }
    }

    pub fn needed(self) -> Vec<Clause> {
        let (mut needed, mut trials) = (self.of_types, 0..MAX_TRIALS);
        for round in self.rounds {
            // A belief, or what the user said, is in every analysis.
            let is_optional =
                |clause: &Clause| clause.condition.is_some() && clause.node.is_some() && !lists(&needed, clause);
            let mut kept: Vec<bool> = vec![true; round.assumptions.len()];
            let optional: Vec<usize> = (0..kept.len()).filter(|&at| is_optional(&round.assumptions[at])).collect();
            // Most often none is needed, so they are tried together first, and then by halves.
            let mut groups = vec![&optional[..]];
            while let Some(group) = groups.pop().filter(|group| !group.is_empty() && trials.next().is_some()) {
                group.iter().for_each(|&at| kept[at] = false);
                if !round.holds_with(&kept) {
                    group.iter().for_each(|&at| kept[at] = true);
                    let (first, second) = group.split_at(group.len() / 2);
                    groups.extend([first, second].into_iter().filter(|_| group.len() > 1));
                }
            }
            merge(&mut needed, round.chosen(&kept).cloned().collect());
        }
        needed
    }
}

impl Round {
    fn chosen(&self, kept: &[bool]) -> impl Iterator<Item = &Clause> {
        self.assumptions.iter().zip(kept).filter_map(|(clause, &is_kept)| is_kept.then_some(clause))
    }

    fn holds_with(&self, kept: &[bool]) -> bool {
        let conditions = self.chosen(kept).filter_map(|clause| clause.condition.clone());
        let options = conditions.fold(self.options.clone(), Options::assume);
        Engine::attempt(&self.model, &options, true)
            .is_ok_and(|engine| !engine.log.borrow().has_errors() && prove(&engine, true).0.includes(&self.proofs))
    }
}
