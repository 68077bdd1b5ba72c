//! Which assumptions a fold relied on.
//!
//! Facts flow both ways through a model, so no walk over the graph can tell. An assumption is dropped only when an
//! analysis that does without it proves the same changes.

use std::ops::Range;
use std::sync::Arc;

use shapecheck_analysis::{Clause, Findings, clause, contract_of, shared_names};
use shapecheck_engine::Settings;
use shapecheck_engine::facts::{ClaimKind, Facts, Questions};
use shapecheck_onnx::Model;

use crate::passes::Scene;

/// The most analyses that are spent on dropping assumptions. Those that are not tried stay listed.
const MAX_TRIALS: usize = 16;

#[derive(Default)]
pub(crate) struct Reliance {
    /// What the written types rest on. A runtime may act on those too.
    of_types: Vec<Clause>,
    rounds: Vec<Round>,
}

/// A round that changed the model while it assumed something.
struct Round {
    model: Arc<Model>,
    settings: Settings,
    /// Whether another analysis of the model leads to the same changes.
    is_repeated: Box<dyn Fn(&Scene) -> bool>,
    premises: Vec<Premise>,
}

/// What a round took for granted.
struct Premise {
    clause: Clause,
    /// The name, if it is that several axes are equal because they share one.
    shared_name: Option<String>,
}

fn belief(reason: String) -> Clause {
    clause(None, None, reason)
}

/// Requirements are left out, since one that was derived under an assumption must not excuse it.
pub(crate) fn assumptions(questions: &Questions) -> Vec<Clause> {
    let mut claims = questions.facts().claims().to_vec();
    claims.retain(|claim| claim.kind != ClaimKind::Requirement);
    if claims.is_empty() { Vec::new() } else { contract_of(questions, &claims).assumptions }
}

fn lists(clauses: &[Clause], clause: &Clause) -> bool {
    let is_same = |other: &Clause| {
        other.condition == clause.condition && (clause.condition.is_some() || other.reason == clause.reason)
    };
    clauses.iter().any(is_same)
}

/// Adds the clauses that are not listed yet.
pub(crate) fn merge(clauses: &mut Vec<Clause>, more: Vec<Clause>) {
    let new: Vec<_> = more.into_iter().filter(|clause| !lists(clauses, clause)).collect();
    clauses.extend(new);
}

impl Reliance {
    /// Lists all that an analysis assumes, needed or not.
    pub fn note_assumptions(&mut self, questions: &Questions) {
        merge(&mut self.of_types, assumptions(questions));
    }

    pub fn note_types(&mut self, analysis: &Findings) {
        self.note_assumptions(&analysis.facts().ask());
        merge(&mut self.of_types, analysis.undeclared_choices().into_iter().map(belief).collect());
    }

    /// Notes a round that changed the model. It `has_proofs` unless it only evaluated constants.
    pub fn note_proofs(&mut self, scene: &Scene, has_proofs: bool, is_repeated: impl Fn(&Scene) -> bool + 'static) {
        let assumed = assumptions(&scene.questions).into_iter().map(|clause| Premise { clause, shared_name: None });
        let shared = if has_proofs { shared_names(scene.facts) } else { Vec::new() };
        let shared = shared.into_iter().map(|(name, clause)| Premise { clause, shared_name: Some(name) });
        let premises: Vec<_> = assumed.chain(shared).collect();
        if !premises.is_empty() {
            self.rounds.push(Round {
                model: scene.facts.model().clone(),
                settings: scene.facts.settings().clone(),
                is_repeated: Box::new(is_repeated),
                premises,
            });
        }
    }

    /// What the result rests on, whose analysis is `last`.
    pub fn needed(mut self, last: &Findings) -> Vec<Clause> {
        self.note_types(last);
        let mut needed = self.of_types;
        merge(&mut needed, last.written_assumptions());
        let [mut assumption_trials, mut name_trials] = [0..MAX_TRIALS, 0..MAX_TRIALS];
        for round in self.rounds {
            let mut kept = vec![true; round.premises.len()];
            let untried = |is_of_kind: fn(&Premise) -> bool| -> Vec<usize> {
                let premises = round.premises.iter().enumerate();
                premises.filter(|(_, it)| is_of_kind(it) && !lists(&needed, &it.clause)).map(|(at, _)| at).collect()
            };
            // A belief, or what the user said, is in every analysis.
            let assumed = untried(|it| it.clause.condition.is_some() && it.clause.node.is_some());
            round.drop_needless(&assumed, &mut kept, &mut assumption_trials);
            round.drop_needless(&untried(|it| it.shared_name.is_some()), &mut kept, &mut name_trials);
            merge(&mut needed, round.those(&kept, true).map(|premise| premise.clause.clone()).collect());
        }
        needed
    }
}

impl Round {
    fn those(&self, kept: &[bool], are_kept: bool) -> impl Iterator<Item = &Premise> {
        self.premises.iter().zip(kept).filter_map(move |(premise, &is_kept)| (is_kept == are_kept).then_some(premise))
    }

    /// Most often none of the `optional` premises is needed, so they are tried together first, and then by halves.
    fn drop_needless(&self, optional: &[usize], kept: &mut [bool], trials: &mut Range<usize>) {
        let mut groups = vec![optional];
        while let Some(group) = groups.pop().filter(|group| !group.is_empty() && trials.next().is_some()) {
            group.iter().for_each(|&at| kept[at] = false);
            if !self.holds_with(kept) {
                group.iter().for_each(|&at| kept[at] = true);
                let (first, second) = group.split_at(group.len() / 2);
                groups.extend([first, second].into_iter().filter(|_| group.len() > 1));
            }
        }
    }

    fn holds_with(&self, kept: &[bool]) -> bool {
        let conditions = self.those(kept, true).filter_map(|premise| premise.clause.condition.clone());
        let mut settings =
            conditions.fold(Settings { require_loadable: false, ..self.settings.clone() }, Settings::assume);
        let separated = self.those(kept, false).filter_map(|premise| premise.shared_name.clone());
        settings.dropped_names.get_or_insert_default().extend(separated);
        let findings = Facts::attempt(&self.model, &settings, true).map(Findings::from);
        findings.is_ok_and(|it| it.facts().is_consistent() && (self.is_repeated)(&Scene::new(&it, true)))
    }
}
