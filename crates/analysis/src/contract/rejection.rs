//! Why a model refuses the sizes that the user chose.

use shapecheck_dim::{Comparison, Expr};
use shapecheck_engine::Settings;
use shapecheck_types::internal::*;
use shapecheck_types::{Condition, Solver};

use super::offers::{Pin, Search};
use super::{Clause, Contract, clause};
use crate::Findings;

/// The requirements that the pinned sizes, replaced inputs or assumptions break.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rejection {
    /// The broken lines of the contract that the model has when nothing is chosen. If the contract does not foresee
    /// the failure, one line rules out just these sizes.
    pub broken: Vec<Clause>,
    /// What to use instead, for each pinned size in them.
    pub nearest: Vec<Nearest>,
    /// Where it is no help to change one size: a value for each of several that help together, if some were found.
    pub together: Vec<(String, i64)>,
    /// Whether every node was checked at each of the sizes offered. If not, they only break no known requirement.
    pub offers_are_checked: bool,
}

/// The values next to a refused one at which the model has no error, if the other sizes stay.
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

impl Findings {
    /// For a model in error, the requirements that the options break. `None` if it is not they that are at fault.
    pub fn rejection(&self) -> Option<Rejection> {
        let options = self.facts.settings().clone();
        if self.facts.is_consistent() || !options.chooses_sizes() {
            return None;
        }
        // What the user says of data stays, since it decides which branches have a say.
        let is_size = |name: &str| !self.facts.inputs().meant_by(name).is_empty();
        let (of_sizes, assumptions): (Vec<_>, _) =
            options.assumptions.iter().cloned().partition(|it| it.names().into_iter().all(is_size));
        let nothing_chosen = Settings { dims: Vec::new(), inputs: Vec::new(), assumptions, ..options.clone() };
        let general = Self::new(self.facts.given_model(), &nothing_chosen).ok()?;
        let mut solver = Solver::new();
        let choices = self.equations(&general).into_iter().chain(of_sizes.iter().cloned());
        choices.for_each(|choice| _ = solver.learn(&choice));
        let as_pin = |name: String| {
            let size = solver.size(&name);
            Some((name, solver.raw().resolve(size).constant()?))
        };
        let pins: Vec<Pin> = general.facts.free_sizes().iter().cloned().filter_map(as_pin).collect();

        let mut broken = broken_clauses(&general, &mut solver);
        let mut search = Search::new(self, &general, &pins);
        let suspects: Vec<&Pin> = if broken.is_empty() {
            broken.push(self.unforeseen(&general, &pins).filter(|_| of_sizes.is_empty())?);
            search.to_blame()
        } else {
            pins.iter().filter(|(name, _)| broken.iter().any(|clause| clause.mentions(name))).collect()
        };
        let nearest: Vec<Nearest> = suspects.iter().map(|pin| search.nearest(pin)).collect();
        let has_offer = nearest.iter().any(|near| near.below.or(near.above).is_some());
        let together = if has_offer { None } else { search.together(&suspects) };
        Some(Rejection {
            broken,
            nearest,
            together: together.unwrap_or_default(),
            offers_are_checked: search.is_complete,
        })
    }

    /// That each size of an input in the general analysis is what it is in this one.
    fn equations(&self, general: &Self) -> Vec<Condition> {
        let (chosen, declared) = (self.facts.inputs().types.clone(), general.facts.inputs().types.clone());
        let pairs = declared.iter().filter_map(|(input, declared)| {
            let (_, chosen) = chosen.iter().find(|(other, _)| other == input)?;
            Some((declared.sizes(), chosen.sizes())).filter(|(declared, chosen)| declared.len() == chosen.len())
        });
        let sizes = pairs.flat_map(|(declared, chosen)| declared.into_iter().zip(chosen));
        sizes.filter_map(|(declared, chosen)| declared.equals(chosen)).collect()
    }

    /// A line for a failure that shows only at the pinned sizes, as after a float has been rounded.
    fn unforeseen(&self, general: &Self, pins: &[Pin]) -> Option<Clause> {
        let error =
            self.facts.diagnostics().iter().find(|found| found.is_error() && found.code.strikes_at_run_time())?;
        let options = self.facts.settings();
        let only_pins = options.inputs.is_empty() && options.dims.iter().all(|(_, size)| size.constant().is_some());
        let differs =
            |(name, size): &Pin| Expr::compare(Expr::Name(name.as_str().into()), Comparison::Ne, Expr::Int(*size));
        let condition = match pins {
            _ if !only_pins || !general.facts.is_consistent() => return None,
            [] => return None,
            [only] => differs(only),
            _ => Expr::Or(pins.iter().map(differs).collect()),
        };
        Some(clause(Some(Condition::of(condition)), error.node.clone(), error.message.clone()))
    }
}

/// The requirements that cannot hold with what the solver knows, with those whose guard is sure to hold.
fn broken_clauses(general: &Findings, solver: &mut Solver) -> Vec<Clause> {
    let Contract { requirements, guarded, .. } = general.contract();
    let guarded = guarded.iter().filter(|clause| clause.guard.is_some());
    let mut is_broken = |clause: &&Clause| {
        clause.guard.as_ref().is_none_or(|guard| solver.decide(guard) == Some(true))
            && clause.condition.as_ref().is_some_and(|it| solver.decide(it) == Some(false) || solver.learn(it).is_err())
    };
    requirements.iter().chain(guarded).filter(&mut is_broken).cloned().collect()
}
