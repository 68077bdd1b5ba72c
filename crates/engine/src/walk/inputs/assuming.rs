//! What the user assumes of the input sizes, and of the elements of small inputs.

use rustc_hash::FxHashMap;
use shapecheck_dim::{Dim, Expr, identifier};
use shapecheck_types::internal::*;

use super::Reader;
use crate::{Condition, Error};

/// How many conditions one assumption may stand for, once its dropped names are each of their axes in turn.
const MAX_INSTANCES: usize = 1 << 12;

impl Reader<'_> {
    /// A condition on a dropped name holds of each of its axes. One on an unknown is left for the walk to learn.
    pub(super) fn assume(&mut self, condition: &Expr, reason: &'static str) -> Result<(), Error> {
        let (engine, mut instances) = (self.engine, vec![FxHashMap::<&str, Dim>::default()]);
        let mut is_of_data = false;
        for name in condition.names() {
            let mut sizes = self.inputs.sizes_named(name);
            if sizes.is_empty() {
                is_of_data = true;
                let truth = || name.parse::<bool>().ok().map(|truth| Dim::Const(truth.into()));
                sizes.extend(self.element_named(name).or_else(truth));
            }
            if sizes.is_empty() {
                let is_anchored = engine.settings.anchors.iter().any(|anchor| anchor.name == name);
                self.inputs.unanchored.extend((!is_anchored).then(|| name.into()));
                continue;
            }
            if instances.len() * sizes.len() > MAX_INSTANCES {
                return Err(Error::Invalid(format!("`{condition}` stands for too many axes: name each by itself")));
            }
            let with = |(instance, size): (&FxHashMap<_, _>, Dim)| instance.clone().into_iter().chain([(name, size)]);
            let pairs = instances.iter().flat_map(|instance| sizes.iter().map(move |&size| (instance, size)));
            instances = pairs.map(|pair| with(pair).collect()).collect();
        }
        for sizes in instances {
            let pinned = || Condition::of(condition.clone()).substitute(|name| Some(engine.formula(*sizes.get(name)?)));
            self.inputs.assumed_of_data.extend(is_of_data.then(pinned).flatten().filter(|it| !it.names().is_empty()));
            let imported = engine.solver().import_cond(condition, &mut |name| sizes.get(name).copied());
            imported.into_iter().try_for_each(|cond| self.learn(cond, reason, condition))?;
        }
        Ok(())
    }

    /// The element of an input that prints under this name, or would if it had no value.
    fn element_named(&self, name: &str) -> Option<Dim> {
        let engine = self.engine;
        self.inputs.types.iter().find_map(|&(input, _)| {
            let list = engine.known_elements(engine.slot(input))?.ok()?;
            let elements = engine.store.borrow().dims(list).to_vec();
            let is_it = |&(index, element): &(usize, Dim)| match engine.solver().as_symbol(element) {
                Some(symbol) => *engine.name(symbol) == *name,
                None => identifier(&engine.element_label(input, index)) == name,
            };
            elements.into_iter().enumerate().find(is_it).map(|(_, element)| element)
        })
    }
}
