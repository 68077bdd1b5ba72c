//! The sizes near refused ones that work.
//!
//! The contract only proposes them. It may lack a requirement that shows once a size is a number, so each is offered
//! only after the model has been analysed at it.

use shapecheck_engine::Settings;
use shapecheck_engine::facts::Facts;
use shapecheck_types::internal::*;
use shapecheck_types::{Condition, Formula, Solver, Type};

use super::{Nearest, unguarded};
use crate::Findings;

/// An input size and its value.
pub(super) type Pin = (String, i64);

/// The nodes that may be analysed in a search on one side of one size, and the least and the most analyses in it.
const NODES_PER_SEARCH: usize = 1 << 17;
const ANALYSES_PER_SEARCH: [usize; 2] = [8, 128];

pub(super) struct Search<'a> {
    /// The analysis with nothing chosen.
    general: &'a Findings,
    /// The user's options, and the inputs that they replace as they are in `general`.
    options: Settings,
    declared: Vec<Option<Type>>,
    /// The names that can be pinned under those options.
    known: Vec<String>,
    pins: &'a [Pin],
    conditions: Vec<Condition>,

    /// Whether every node was checked at all the sizes that were found to work.
    pub is_complete: bool,
}

fn value_in<'p>(pins: &'p [Pin]) -> impl Fn(&str) -> Option<i64> + 'p {
    |name| pins.iter().find(|pin| pin.0 == name).map(|pin| pin.1)
}

fn with_value(pins: &[Pin], name: &str, value: i64) -> Vec<Pin> {
    pins.iter().map(|(other, old)| (other.clone(), if other == name { value } else { *old })).collect()
}

impl<'a> Search<'a> {
    pub fn new(chosen: &Findings, general: &'a Findings, pins: &'a [Pin]) -> Self {
        let (contract, options) = (general.contract(), chosen.facts.settings().clone());
        let clauses = contract.requirements.iter().chain(&contract.assumptions);
        let conditions =
            clauses.filter_map(|it| it.condition.clone()).chain(contract.guarded.iter().filter_map(unguarded));
        let facts = general.facts();
        let declared = |(name, _): &(String, Type)| {
            let is_it = |(input, _): &&(_, Type)| facts.model().value_name(*input) == name;
            facts.inputs().types.iter().find(is_it).map(|(_, ty)| ty.clone())
        };
        Self {
            general,
            declared: options.inputs.iter().map(declared).collect(),
            known: chosen.facts.inputs().names.iter().map(|name| name.to_string()).collect(),
            options,
            pins,
            conditions: conditions.collect(),

            is_complete: true,
        }
    }

    /// The pins without each of which the model has no error, or all if there is none such.
    pub fn to_blame(&self) -> Vec<&'a Pin> {
        let helps = |pin: &&Pin| {
            let dims = self.pins.iter().filter(|other| other != pin).map(|(name, size)| (name.clone(), (*size).into()));
            let options = Settings { dims: dims.collect(), ..self.options.clone() };
            Facts::infer(self.general.facts.given_model(), &options).is_ok_and(|facts| facts.is_consistent())
        };
        let blamed: Vec<_> = self.pins.iter().take(self.analyses()).filter(helps).collect();
        if blamed.is_empty() { self.pins.iter().take(ANALYSES_PER_SEARCH[0]).collect() } else { blamed }
    }

    pub fn nearest(&mut self, (name, refused): &Pin) -> Nearest {
        let (pins, analyses, conditions) = (self.pins, self.analyses(), self.conditions.clone());
        let [below, above] = proposals(name, pins, &conditions)
            .map(|side| side.take(analyses).find(|&value| self.works(&with_value(pins, name, value))));
        Nearest { name: name.clone(), refused: *refused, below, above }
    }

    /// Moves each size in turn to the nearest value that suits those before it, with the suspects first.
    pub fn together(&mut self, suspects: &[&Pin]) -> Option<Vec<Pin>> {
        let others = self.pins.iter().filter(|pin| !suspects.contains(pin));
        let (mut settled, mut waiting): (Vec<Pin>, Vec<&Pin>) =
            (Vec::new(), suspects.iter().copied().chain(others).collect());
        waiting.reverse();
        while let Some((name, value)) = waiting.pop() {
            settled.push((name.clone(), *value));
            let waits = |condition: &&Condition| waiting.iter().any(|pin| condition.names().contains(&&*pin.0));
            let due: Vec<Condition> = self.conditions.iter().filter(|it| !waits(it)).cloned().collect();
            if !meets(&due, &settled) {
                let nearby = proposals(name, &settled, &due).map(|mut side| side.next());
                settled.last_mut()?.1 = nearby.into_iter().flatten().min_by_key(|near| near.abs_diff(*value))?;
            }
        }
        let changed: Vec<Pin> = settled.iter().filter(|pin| !self.pins.contains(pin)).cloned().collect();
        (changed.len() > 1 && self.works(&settled)).then_some(changed)
    }

    fn analyses(&self) -> usize {
        let [least, most] = ANALYSES_PER_SEARCH;
        (NODES_PER_SEARCH / self.general.facts.model().node_count().max(1)).clamp(least, most)
    }

    fn works(&mut self, pins: &[Pin]) -> bool {
        let Ok(analysis) = Findings::new(self.general.facts.given_model(), &self.options_at(pins)) else {
            return false;
        };
        let works = analysis.facts.is_consistent();
        self.is_complete &= !works || analysis.unchecked_nodes().is_empty();
        works
    }

    /// The user's options, with these values for the pinned sizes, in whichever way those were chosen.
    fn options_at(&self, pins: &[Pin]) -> Settings {
        let (mut options, value_of) = (self.options.clone(), value_in(pins));
        let pinnable = pins.iter().filter(|(name, _)| self.known.contains(name));
        options.dims.extend(pinnable.map(|(name, size)| (name.clone(), (*size).into())));
        options.assumptions.retain(|condition| condition.names().into_iter().any(|name| value_of(name).is_none()));
        for ((_, chosen), declared) in options.inputs.iter_mut().zip(&self.declared) {
            let declared = declared.as_ref().map(Type::sizes).filter(|it| it.len() == chosen.sizes().len());
            let mut declared = declared.into_iter().flatten();
            *chosen = chosen.map_sizes(|size| {
                let pinned = declared.next().filter(|it| it.constant().is_none()).and_then(|it| it.evaluate(&value_of));
                pinned.and_then(|it| i64::try_from(it).ok()).map_or_else(|| size.clone(), Formula::from)
            });
        }
        options
    }
}

fn meets(conditions: &[Condition], pins: &[Pin]) -> bool {
    conditions.iter().all(|condition| condition.evaluate(value_in(pins)) != Some(false))
}

/// The values of one pinned size that meet the conditions, below its own and above it, each from the nearest on.
fn proposals<'c>(name: &'c str, pins: &[Pin], conditions: &'c [Condition]) -> [Box<dyn Iterator<Item = i64> + 'c>; 2] {
    let (own, others): (Vec<_>, Vec<_>) = conditions.iter().cloned().partition(|it| it.names().contains(&name));
    if !meets(&others, pins) {
        return [(); 2].map(|()| Box::new(std::iter::empty()) as Box<dyn Iterator<Item = i64>>);
    }
    let mut solver = Solver::new();
    for (other, value) in pins.iter().filter(|(other, _)| other != name) {
        let other = solver.size(other);
        let is_pinned = solver.raw().equal(other, (*value).into());
        _ = solver.raw().learn(is_pinned);
    }
    own.iter().for_each(|condition| _ = solver.learn(condition));
    let (candidates, refused) = (Candidates::of(name, &mut solver), value_in(pins)(name).unwrap_or_default());
    let below: Box<dyn Iterator<Item = i64>> = Box::new((0..candidates.up_to(refused - 1)).rev());
    [below, Box::new(candidates.up_to(refused)..candidates.count)].map(|positions| {
        let (own, pins) = (own.clone(), pins.to_vec());
        let suits = move |&value: &i64| {
            let value_of = |wanted: &str| if wanted == name { Some(value) } else { value_in(&pins)(wanted) };
            own.iter().all(|condition| condition.evaluate(value_of) != Some(false))
        };
        let values = positions.take(MAX_TRIED as usize).map(move |position| candidates.at(position));
        Box::new(values.filter(suits)) as Box<dyn Iterator<Item = i64>>
    })
}
