//! A contract as conditions on the sizes of a grid.

use shapecheck_analysis::{Clause, Contract, unguarded};
use shapecheck_dim::Expr;
use shapecheck_types::{Condition, ConditionKind};

use crate::search::connected;
use crate::space::{Space, is_size};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A size that follows from the others must not be negative.
    Follower,
    Requirement,
    /// The requirement of a branch or a body that runs or not by what is fed.
    Conditional,
    /// A rule's assumption. The contract says nothing of the sizes that break it.
    Assumption,
}

pub(crate) struct Demand {
    pub kind: Kind,
    pub condition: Expr,
    pub clause: Clause,
}

pub(crate) struct Demands {
    /// What the user assumes. A point that breaks one of these is no part of the question.
    pub premises: Vec<Expr>,
    /// In the order of their kinds.
    pub all: Vec<Demand>,
}

impl Demands {
    pub fn new(space: &Space, contract: &Contract) -> Self {
        let on_grid = |clause: &Clause| space.condition_on_grid(clause.condition.as_ref()?);
        let demand = |kind, condition: Option<Expr>, clause: &Clause| {
            Some(Demand { kind, condition: condition?, clause: clause.clone() })
        };
        let (users, rules): (Vec<_>, Vec<_>) = contract.assumptions.iter().partition(|clause| clause.node.is_none());
        let (mut premises, mut all) = (Vec::from_iter(users.into_iter().filter_map(on_grid)), Vec::new());
        for follower in &space.followers {
            match &follower.source {
                Some(clause) if clause.node.is_some() => {
                    all.extend(demand(Kind::Follower, is_size(&follower.formula), clause))
                }
                Some(_) => premises.extend(is_size(&follower.formula)),
                None => {}
            }
        }
        all.extend(contract.requirements.iter().filter_map(|it| demand(Kind::Requirement, on_grid(it), it)));
        all.extend(contract.guarded.iter().filter_map(|clause| {
            let certain = unguarded(clause).and_then(|whole| space.condition_on_grid(&whole));
            let cases = || cases_of_sizes(space, clause.guard.as_ref()).chain([on_grid(clause)]).collect::<Option<_>>();
            demand(Kind::Requirement, certain, clause)
                .or_else(|| demand(Kind::Conditional, cases().map(Expr::Or), clause))
        }));
        all.extend(rules.into_iter().filter_map(|it| demand(Kind::Assumption, on_grid(it), it)));
        all.sort_by_key(|demand| demand.kind as u8);
        Self { premises, all }
    }

    /// That a demand is broken, at a point that the premises about its sizes allow.
    pub fn breach(&self, demand: &Demand) -> Expr {
        let broken = Expr::Not(demand.condition.clone().into());
        let all = [&self.premises[..], std::slice::from_ref(&broken)].concat();
        // The group of the last condition comes last.
        connected(&all).pop().map_or(broken, |group| Expr::And(group.into()))
    }

    /// What must hold of a point that is to be offered.
    pub fn conditions(&self) -> Vec<Expr> {
        let binding = self.all.iter().filter(|demand| demand.kind != Kind::Assumption);
        self.premises.iter().chain(binding.map(|demand| &demand.condition)).cloned().collect()
    }
}

/// The ways in which the sizes alone make a guard false: `n <= 4` for the guard `n > 4 and sr == 16000`.
fn cases_of_sizes(space: &Space, guard: Option<&Condition>) -> impl Iterator<Item = Option<Expr>> {
    let parts = guard.map_or_else(Vec::new, |guard| match guard.kind() {
        ConditionKind::And(parts) => parts,
        _ => Vec::new(),
    });
    parts.into_iter().filter_map(|part| space.condition_on_grid(&!part)).map(Some)
}
