//! The explanations of all values at once, with each step worked out once. They serve the report, and
//! are no part of the library's stable interface.

use rustc_hash::FxHashMap;
use shapecheck_engine::facts::{Holder, Tracer};
use shapecheck_types::Formula;
use shapecheck_types::internal::checkpoint;

use crate::explain::losses;
use crate::{Findings, Gap, Value};

/// What [`Value::explain`] gives, for every value. The steps are shared, so it takes time and memory in proportion to
/// the model, where asking each value in turn would trace the same paths again and again.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Provenance<'a> {
    /// Each place where a size first appears.
    pub origins: Vec<Origin<'a>>,
    /// As [`Findings::gaps`].
    pub gaps: Vec<Gap>,
    /// For each of [`Findings::values`], the position in `origins` of each axis's size.
    pub value_origins: Vec<Vec<usize>>,
    /// For each of [`Findings::values`], the positions in `gaps` of what keeps it from being exact.
    pub value_gaps: Vec<Vec<usize>>,
}

/// A [`Step`](crate::Step) that refers to the steps before it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Origin<'a> {
    /// The size.
    pub size: Formula,
    /// The first value that has it.
    pub value: Value<'a>,
    /// Its axis there. It has none if it is an element of the value.
    pub axis: Option<usize>,
    /// The positions in [`Provenance::origins`] of the sizes that it was made from.
    pub from: Vec<usize>,
}

struct Origins<'q> {
    tracer: Tracer<'q>,
    firsts: Vec<Holder>,
    /// For each holder that has been passed, the position of its first one.
    places: FxHashMap<Holder, usize>,
}

impl Origins<'_> {
    fn place(&mut self, mut holder: Holder) -> usize {
        checkpoint();
        let (next, mut passed) = (self.firsts.len(), Vec::new());
        // Marking the way at once also ends a walk around a cycle.
        let place = loop {
            if let Some(&known) = self.places.get(&holder) {
                break known;
            }
            self.places.insert(holder, next);
            passed.push(holder);
            match self.tracer.earlier(holder) {
                Some(earlier) => holder = earlier,
                None => break next,
            }
        };
        if place == next {
            self.firsts.push(self.tracer.teacher(holder).unwrap_or(holder));
        } else {
            self.places.extend(passed.into_iter().map(|holder| (holder, place)));
        }
        place
    }
}

impl Findings {
    /// How the sizes of all values came about, and where what is unknown was lost.
    pub fn provenance(&self) -> Provenance<'_> {
        let questions = &self.facts.ask();
        let (causes, gaps): (Vec<_>, Vec<_>) = self.gaps_where(questions, |_| true).into_iter().unzip();
        let causes: FxHashMap<_, usize> = causes.into_iter().zip(0..).collect();
        let mut found = Origins { tracer: questions.tracer(), firsts: Vec::new(), places: FxHashMap::default() };
        let of_value = |value: Value| {
            let sizes = self.facts.shown_dims(value.id).shape().into_iter().flatten();
            let lost = if value.precision().is_exact() { Vec::new() } else { losses(questions, value.id) };
            let mut gaps: Vec<usize> = lost.iter().filter_map(|(loss, _)| causes.get(loss).copied()).collect();
            gaps.sort_unstable();
            gaps.dedup();
            (sizes.enumerate().map(|(axis, &size)| found.place(Holder::on_axis(value.id, axis, size))).collect(), gaps)
        };
        let (value_origins, value_gaps) = self.values().map(of_value).unzip();
        let mut origins = Vec::new();
        while let Some(&first) = found.firsts.get(origins.len()) {
            origins.push(Origin {
                size: questions.formula(first.size),
                value: Value { analysis: self, id: first.value },
                axis: found.tracer.axis(first),
                from: found.tracer.ingredients(first).into_iter().map(|part| found.place(part)).collect(),
            });
        }
        Provenance { origins, gaps, value_origins, value_gaps }
    }
}
