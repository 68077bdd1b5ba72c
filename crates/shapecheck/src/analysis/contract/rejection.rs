//! Why a model refuses the sizes that the user chose, and which ones near them it accepts.

use shapecheck_dim::{Comparison, Cond, Expr};

use super::Clause;
use crate::candidates::{Candidates, MAX_TRIED};
use crate::{Analysis, Condition, Options, Solver};

/// The requirements that the pinned sizes, replaced inputs or assumptions break.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rejection {
    /// The broken lines of the contract that the model has when nothing is chosen.
    pub broken: Vec<Clause>,
    /// What to use instead, for each pinned size in them.
    pub nearest: Vec<Nearest>,
}

/// The values next to a refused one that meet every requirement on that size, if the other sizes stay.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Nearest {
    /// The input size.
    pub name: String,
    /// Its refused value.
    pub refused: i64,
    /// The largest one below, if one was found.
    pub below: Option<i64>,
    /// The smallest one above, if one was found.
    pub above: Option<i64>,
}

impl Analysis {
    /// For a model in error, the requirements that the options break. `None` if it is not they that are at fault.
    ///
    /// This analyses the model once more, without those options.
    pub fn rejection(&self) -> Option<Rejection> {
        let options = self.engine().options.clone();
        if self.is_consistent()
            || options.dims.is_empty() && options.inputs.is_empty() && options.assumptions.is_empty()
        {
            return None;
        }
        let general = self
            .model()
            .analyze(&Options { dims: Vec::new(), inputs: Vec::new(), assumptions: Vec::new(), ..options.clone() })
            .ok()?;
        let mut solver = Solver::new();
        let names = general.input_sizes();
        let choices = self.equations(&general).into_iter().chain(options.assumptions);
        choices.for_each(|choice| _ = solver.learn(&choice));
        let mut value_of = |name: &String| {
            let size = solver.size(name);
            Some((name.clone(), solver.facts.resolve(size).constant()?))
        };
        let pins: Vec<(String, i64)> = names.iter().filter_map(&mut value_of).collect();
        let requirements = &general.contract().requirements;
        let is_broken = |clause: &&Clause| {
            clause
                .condition
                .as_ref()
                .is_some_and(|condition| solver.decide(condition) == Some(false) || solver.learn(condition).is_err())
        };
        let broken: Vec<Clause> = requirements.iter().filter(is_broken).cloned().collect();
        let mentions = |clause: &Clause, name: &str| {
            clause.condition.as_ref().is_some_and(|condition| condition.names().contains(&name))
        };
        let nearest = pins.iter().filter(|(name, _)| broken.iter().any(|clause| mentions(clause, name))).map(
            |(name, refused)| {
                let clauses =
                    requirements.iter().chain(&general.contract().assumptions).filter(|clause| mentions(clause, name));
                nearest(
                    name,
                    *refused,
                    &pins,
                    &clauses.filter_map(|clause| clause.condition.as_ref()).collect::<Vec<_>>(),
                )
            },
        );
        let nearest = nearest.collect();
        (!broken.is_empty()).then_some(Rejection { broken, nearest })
    }

    /// That each size of an input in the general analysis is what it is in this one.
    fn equations(&self, general: &Self) -> Vec<Condition> {
        let (chosen, declared) = (self.engine().inputs.types.clone(), general.engine().inputs.types.clone());
        let pairs = declared.iter().filter_map(|(input, declared)| {
            let (_, chosen) = chosen.iter().find(|(other, _)| other == input)?;
            Some((declared.sizes(), chosen.sizes())).filter(|(declared, chosen)| declared.len() == chosen.len())
        });
        let sizes = pairs.flat_map(|(declared, chosen)| declared.into_iter().zip(chosen));
        sizes
            .filter_map(|(declared, chosen)| Some(Condition(Expr::compare(declared.0?, Comparison::Eq, chosen.0?))))
            .collect()
    }
}

fn nearest(name: &str, refused: i64, pins: &[(String, i64)], conditions: &[&Condition]) -> Nearest {
    let mut solver = Solver::new();
    for (other, value) in pins.iter().filter(|(other, _)| other != name) {
        let other = solver.size(other);
        let is_pinned: Cond = solver.facts.equal(other, (*value).into());
        _ = solver.facts.learn(is_pinned);
    }
    conditions.iter().for_each(|condition| _ = solver.learn(condition));
    let candidates = Candidates::of(name, &mut solver);
    let works = |&candidate: &i64| {
        let value_of = |wanted: &str| {
            if wanted == name { Some(candidate) } else { pins.iter().find(|pin| pin.0 == wanted).map(|pin| pin.1) }
        };
        conditions.iter().all(|condition| condition.evaluate(value_of) != Some(false))
    };
    let value = |position| candidates.at(position);
    let below = (0..candidates.up_to(refused - 1)).rev().take(MAX_TRIED as usize).map(value).find(works);
    let above = (candidates.up_to(refused)..candidates.count).take(MAX_TRIED as usize).map(value).find(works);
    Nearest { name: name.into(), refused, below, above }
}
