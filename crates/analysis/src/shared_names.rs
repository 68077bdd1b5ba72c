//! Which of the names that several axes share the written types rest on.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::Dim;
use shapecheck_engine::facts::{Facts, Tie};
use shapecheck_types::internal::*;

use crate::{Clause, Findings, clause};

/// The names that are believed to make axes equal, each with the assumption that says so. A pinned name is left out,
/// since a written model declares its number.
pub fn shared_names(facts: &Facts) -> Vec<(String, Clause)> {
    let is_open = |name: &str| facts.inputs().size(name).is_some_and(|size| size.constant().is_none());
    let assumption = |tie: &Tie| {
        let inputs = listed(tie.inputs.iter().map(|&input| facts.model().value_name(input).into()));
        let reason = format!("the axes named {} in {inputs} are equal; --separate-axes frees them", tie.name);
        (tie.name.clone(), clause(None, None, reason))
    };
    facts.inputs().ties.iter().filter(|tie| !tie.is_formula && is_open(&tie.name)).map(assumption).collect()
}

impl Findings {
    /// The shared names that the written types rest on.
    pub fn written_assumptions(&self) -> Vec<Clause> {
        let facts = &self.facts;
        let (mut shared, mut options) = (shared_names(facts), facts.settings().clone());
        if shared.is_empty() {
            return Vec::new();
        }
        options.dropped_names.get_or_insert_default().extend(shared.iter().map(|(name, _)| name.clone()));
        if let Ok(apart) = Facts::attempt(facts.model(), &options, false) {
            let (own, others) = (facts.ask(), apart.ask());
            let sizes = self.sizes_that_differ(&apart);
            let symbols: FxHashSet<_> = sizes.into_iter().flat_map(|size| own.symbols(size)).collect();
            let occurs = |size: Dim| own.symbols(own.resolve(size)).iter().any(|it| symbols.contains(it));
            let is_required = |name: &str| {
                let axes: Vec<Dim> =
                    apart.inputs().sizes_named(name).into_iter().map(|it| others.resolve(it)).collect();
                axes.iter().all(|&axis| axis == axes[0])
            };
            shared.retain(|(name, _)| facts.inputs().size(name).is_some_and(occurs) && !is_required(name));
        }
        shared.into_iter().map(|(_, assumption)| assumption).collect()
    }

    /// The sizes on which two computed values of one type differ in another analysis.
    fn sizes_that_differ(&self, other: &Facts) -> FxHashSet<Dim> {
        let (model, mut firsts, mut differing) = (self.facts.model(), FxHashMap::default(), FxHashSet::default());
        let values = model.values();
        let mut seen = FxHashSet::default();
        for value in values.filter(|&value| model.producer(value).is_some()) {
            if seen.insert((self.facts.type_place(value), other.type_place(value))) {
                let (own, theirs) = (self.facts.shown_dims(value).sizes(), other.dims(value).sizes());
                let first: &Vec<Dim> = firsts.entry(own.clone()).or_insert_with(|| theirs.clone());
                let differs = |&(axis, _): &(usize, Dim)| first.get(axis) != theirs.get(axis);
                differing.extend(own.into_iter().enumerate().filter(differs).map(|(_, size)| size));
            }
        }
        differing
    }
}
