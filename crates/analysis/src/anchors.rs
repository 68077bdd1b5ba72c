//! Giving a meaning to the unknowns that a user names in an assumption.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_engine::facts::Facts;
use shapecheck_engine::{Anchor, Settings};
use shapecheck_types::Error;
use shapecheck_types::internal::*;

use crate::Findings;

impl Findings {
    /// The analysis in which every assumption is applied. One may bring out an unknown that another names, so this
    /// goes on while there are new ones. An unknown keeps its name throughout.
    pub(crate) fn anchored(mut self, settings: &Settings) -> Result<Self, Error> {
        let mut settings = settings.clone();
        while let Some(name) = self.facts.inputs().unanchored.first() {
            let (anchors, unanchored) = (self.anchors(), &self.facts.inputs().unanchored);
            if !anchors.iter().any(|anchor| unanchored.contains(&anchor.name)) {
                let sizes = self.facts.inputs().names.iter().map(|name| &**name);
                let unknowns = anchors.iter().map(|anchor| anchor.name.as_str());
                return Err(Error::no_such_name("input size or unknown", name, sizes.chain(unknowns)));
            }
            settings.anchors = anchors;
            self = Facts::infer(self.facts.given_model(), &settings)?.into();
        }
        Ok(self)
    }

    /// Those that this analysis was given, and one for each further unknown in its types.
    fn anchors(&self) -> Vec<Anchor> {
        let (facts, questions) = (&self.facts, self.facts.ask());
        let old = &facts.settings().anchors;
        let mut wanted: FxHashSet<String> = questions.unknowns().into_iter().map(|unknown| unknown.name).collect();
        old.iter().for_each(|anchor| _ = wanted.remove(&anchor.name));
        let symbols = wanted.iter().filter_map(|name| Some((questions.symbol_named(name)?, name)));
        let mut wanted: FxHashMap<_, _> = symbols.collect();
        let mut anchors = Vec::new();
        for value in self.values() {
            let is_here = |anchor: &&Anchor| anchor.value == value.name() && anchor.scope == value.scope();
            anchors.extend(old.iter().filter(is_here).cloned());
            let elements = questions.followed_elements(value.id).unwrap_or_default();
            for (is_element, dims) in [(false, &facts.shown_dims(value.id).sizes()[..]), (true, &elements[..])] {
                for (index, &dim) in dims.iter().enumerate() {
                    let newest = questions.symbols(dim).into_iter().max();
                    let Some(name) = newest.and_then(|symbol| wanted.remove(&symbol)).cloned() else { continue };
                    let (is_part, scope) = (questions.as_symbol(dim).is_none(), value.scope());
                    anchors.push(Anchor { name, value: value.name().into(), scope, is_element, index, is_part });
                }
            }
        }
        anchors
    }
}
