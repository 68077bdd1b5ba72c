//! Assumptions about unknowns, such as `nonzero_1 <= 100`.
//!
//! An unknown is named only after the walk, so such an assumption needs an earlier analysis to give each name an
//! [`Anchor`](crate::Anchor). The walk learns the assumption as it passes the last of its anchors.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use shapecheck_dim::Dim;
use shapecheck_onnx::{Owner, ValueId};
use shapecheck_types::internal::*;

use super::Engine;
use super::log::ClaimKind;
use super::store::Elements;
use super::symbols::{Loss, Meaning};
use crate::{Cause, Condition, Error};

#[derive(Default)]
pub(super) struct Anchored {
    /// For each name, the position of its anchor in the settings, and the value that it is on.
    places: FxHashMap<String, (usize, ValueId)>,
    /// The assumptions to learn once a value has its slot.
    due: FxHashMap<ValueId, Vec<Condition>>,
    impossible: OnceCell<Condition>,
}

impl Engine {
    pub(super) fn find_anchors(&self) -> Result<Anchored, Error> {
        let (model, mut anchored) = (&self.model, Anchored::default());
        if self.settings.anchors.is_empty() {
            return Ok(anchored);
        }
        let mut by_name = FxHashMap::<&str, Vec<ValueId>>::default();
        model.values().for_each(|value| by_name.entry(model.value_name(value)).or_default().push(value));
        for (position, anchor) in self.settings.anchors.iter().enumerate() {
            self.symbols.borrow_mut().reserved.insert(anchor.name.clone());
            let mut values = by_name.get(&*anchor.value).cloned().unwrap_or_default();
            values.retain(|&value| model.graph_path(model.value_graph(value)) == anchor.scope);
            // A fold may have removed the value, and the assumption is then of no use.
            if let [value] = values[..] {
                anchored.places.insert(anchor.name.clone(), (position, value));
            }
        }
        for condition in &self.inputs.assumed_of_data {
            let places: Vec<_> = condition.names().into_iter().filter_map(|name| anchored.places.get(name)).collect();
            let Some(&&(_, last)) = places.iter().max() else { continue };
            let outer = |&graph: &_| match model.graph(graph).owner {
                Owner::Attribute(node, _) => Some(model.node_graph(node)),
                _ => None,
            };
            let in_sight: Vec<_> = std::iter::successors(Some(model.value_graph(last)), outer).collect();
            if !places.iter().all(|place| in_sight.contains(&model.value_graph(place.1))) {
                return Err(Error::Invalid(format!("`{condition}` relates sizes that no one node can see")));
            }
            anchored.due.entry(last).or_default().push(condition.clone());
        }
        Ok(anchored)
    }

    /// Learns what the user assumes of values that have just got their slots.
    #[inline]
    pub(super) fn assume_of<'v>(&self, values: impl IntoIterator<Item = &'v ValueId>) {
        if self.anchored.due.is_empty() || self.mode.is_rehearsal.get() {
            return;
        }
        for &value in values {
            self.anchored.due.get(&value).into_iter().flatten().for_each(|it| _ = self.assume_at(value, it));
        }
    }

    fn assume_at(&self, value: ValueId, condition: &Condition) -> Option<()> {
        let (solver, names) = (self.solver(), condition.names());
        let dim_of = |name| Some((name, self.anchored_dim(name).or_else(|| self.dim_named(name))?));
        let dims: BTreeMap<&str, Dim> = names.iter().copied().map(dim_of).collect::<Option<_>>()?;
        let cond = solver.import_cond(condition.expr(), &mut |name| dims.get(name).copied()).ok()?;
        // In a subgraph, a bound holds of an unknown only if that was made here.
        let is_own = |dim: Dim| {
            let meaning = solver.as_symbol(dim).map(|symbol| self.meaning(symbol));
            self.position.scope.get() == 0
                || matches!(meaning, Some(Meaning::Size { site, .. }) if site == self.site_of(value))
        };
        for margin in solver.conjuncts(cond).into_iter().filter_map(|part| solver.as_inequality(part)) {
            dims.values().filter(|&&dim| is_own(dim)).for_each(|&dim| self.tighten_bound(dim, solver.add(margin, dim)));
        }
        if solver.learn(cond).is_err() {
            return self.anchored.impossible.set(condition.clone()).ok();
        }
        self.claim(ClaimKind::Assumption, cond, None, "given by the user");
        Some(())
    }

    /// Adds a bound to the one that is shown beside an unknown, if it is made of older sizes.
    fn tighten_bound(&self, dim: Dim, at_most: Dim) {
        let solver = self.solver();
        let is_newest = |symbol: &_| solver.symbols(at_most).iter().all(|other| other < symbol);
        if let Some(symbol) = solver.as_symbol(dim).filter(is_newest) {
            let old = self.symbols.borrow().entry(symbol).at_most;
            self.note_bound(dim, if old.is_known() { solver.with(|solver| solver.min(old, at_most)) } else { at_most });
        }
    }

    fn anchored_dim(&self, name: &str) -> Option<Dim> {
        let &(position, value) = self.anchored.places.get(name)?;
        let (anchor, slot) = (&self.settings.anchors[position], self.slot(value));
        let element = |list| self.store.borrow().dims(list).get(anchor.index).copied();
        let size = match slot.content {
            _ if !anchor.is_element => *self.type_of(slot.ty).sizes().get(anchor.index)?,
            Elements::Ints(list) => element(list)?,
            _ if slot.is_constant() => return None,
            _ => element(self.name_elements(value, Loss { site: self.site_of(value), cause: Cause::Data })?)?,
        };
        let newest = || Some(self.symbols.borrow().entry(self.solver().symbols(size).into_iter().max()?).dim);
        if anchor.is_part { newest() } else { Some(size) }
    }

    /// Gives the unknowns the names that they had in the earlier analysis.
    pub(super) fn restore_names(&self) -> Result<(), Error> {
        for anchor in &self.settings.anchors {
            let symbol = self.anchored_dim(&anchor.name).and_then(|dim| self.solver().as_symbol(dim));
            let symbols = &mut self.symbols.borrow_mut();
            if let Some(symbol) = symbol.filter(|&symbol| symbols.entry(symbol).name.is_none()) {
                symbols.give_name(symbol, anchor.name.as_str().into());
            }
        }
        let refusal = |condition| Error::Invalid(format!("`{condition}` is impossible, given what the model computes"));
        self.anchored.impossible.get().map_or(Ok(()), |condition| Err(refusal(condition)))
    }
}
