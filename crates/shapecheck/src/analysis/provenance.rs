//! The explanations of all values at once, with each step worked out once. They serve the command's report, and
//! are no part of the library's stable interface.

use rustc_hash::FxHashMap;
use shapecheck_dim::Dim;
use shapecheck_onnx::ValueId;

use super::explain::{axis_of, ingredients, losses};
use super::{Analysis, Gap, Value};
use crate::Formula;
use crate::engine::Engine;
use crate::engine::origin::Settlers;

/// What [`Value::explain`] gives, for every value. The steps are shared, so it takes time and memory in proportion to
/// the model, where asking each value in turn would trace the same paths again and again.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Provenance<'a> {
    /// Each place where a size first appears.
    pub origins: Vec<Origin<'a>>,
    /// As [`Analysis::gaps`].
    pub gaps: Vec<Gap>,
    /// For each of [`Analysis::values`], the position in `origins` of each axis's size.
    pub value_origins: Vec<Vec<usize>>,
    /// For each of [`Analysis::values`], the positions in `gaps` of what keeps it from being exact.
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

/// A size, and a value that has it.
type Holder = (ValueId, Dim);

struct Tracer<'e> {
    engine: &'e Engine,
    settlers: Settlers,
    firsts: Vec<Holder>,
    /// For each holder that has been passed, the position of its first one.
    places: FxHashMap<Holder, usize>,
}

impl Tracer<'_> {
    fn place(&mut self, (mut value, size): Holder) -> usize {
        let (next, mut passed) = (self.firsts.len(), Vec::new());
        // Marking the way at once also ends a walk around a cycle.
        let place = loop {
            if let Some(&known) = self.places.get(&(value, size)) {
                break known;
            }
            self.places.insert((value, size), next);
            passed.push(value);
            let carries = |feeder: &ValueId| self.engine.carries(self.engine.slot(*feeder), size);
            match self.engine.feeders(value).into_iter().find(carries) {
                Some(earlier) => value = earlier,
                None => break next,
            }
        };
        if place == next {
            self.firsts.push((self.engine.teacher(value, size, &self.settlers).unwrap_or(value), size));
        } else {
            self.places.extend(passed.into_iter().map(|value| ((value, size), place)));
        }
        place
    }
}

impl Analysis {
    /// How the sizes of all values came about, and where what is unknown was lost.
    #[doc(hidden)]
    pub fn provenance(&self) -> Provenance<'_> {
        let (causes, gaps): (Vec<_>, Vec<_>) = self.gaps_where(|_| true).into_iter().unzip();
        let causes: FxHashMap<_, usize> = causes.into_iter().zip(0..).collect();
        let (values, engine) = (self.values(), &*self.engine());
        let mut tracer = Tracer { engine, settlers: Settlers::new(), firsts: Vec::new(), places: FxHashMap::default() };
        let of_value = |value: Value| {
            let sizes = self.descriptions.of(value.id).dims.shape().into_iter().flatten();
            let lost = if value.precision().is_exact() { Vec::new() } else { losses(engine, self, value.id) };
            let mut gaps: Vec<usize> = lost.iter().filter_map(|(loss, _)| causes.get(loss).copied()).collect();
            gaps.sort_unstable();
            gaps.dedup();
            (sizes.map(|&size| tracer.place((value.id, size))).collect(), gaps)
        };
        let (value_origins, value_gaps) = values.map(of_value).unzip();
        let mut origins = Vec::new();
        while let Some(&(id, size)) = tracer.firsts.get(origins.len()) {
            origins.push(Origin {
                size: engine.formula(size),
                value: Value { analysis: self, id },
                axis: axis_of(engine, id, size),
                from: ingredients(engine, id, size).into_iter().map(|part| tracer.place(part)).collect(),
            });
        }
        Provenance { origins, gaps, value_origins, value_gaps }
    }
}
