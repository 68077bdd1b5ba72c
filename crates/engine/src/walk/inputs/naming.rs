//! Giving every size of the inputs a name that can stand in a formula.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::{Cond, Expr, Interval, is_name};
use shapecheck_onnx::ValueId;
use shapecheck_types::internal::*;

use super::{Alias, Declared, DroppedName, Reader, Tie};
use crate::Type;
use crate::walk::log::ClaimKind;
use crate::walk::names::{is_placeholder, vouched_names};
use crate::walk::symbols::Meaning;

impl Reader<'_> {
    /// Notes the model's ties that are believed, and returns the names of the others.
    pub(super) fn sort_ties(&mut self, declared: &[Declared]) -> FxHashSet<String> {
        // Each name in order of appearance, with the number of axes that have it.
        let (mut uses, mut places) = (Vec::<(Tie, usize)>::new(), FxHashMap::<String, usize>::default());
        for input in declared {
            input.ty.map_places(|size, place| {
                let Spelled::Text(name) = size else { return };
                let at = places.get(name).copied().unwrap_or_else(|| {
                    uses.push((Tie { name: name.clone(), is_formula: false, inputs: Vec::new() }, 0));
                    *places.entry(name.clone()).or_insert(uses.len() - 1)
                });
                let (tie, axes) = &mut uses[at];
                // A container's elements are many.
                *axes += if place == Place::Single { 1 } else { 2 };
                if !input.is_the_users && tie.inputs.last() != Some(&input.value) {
                    tie.inputs.push(input.value);
                }
            });
        }
        let (settings, mut untied) = (&self.engine.settings, FxHashSet::default());
        let vouched = vouched_names(settings);
        for (mut tie, axes) in uses.into_iter().filter(|(tie, _)| !tie.inputs.is_empty()) {
            tie.is_formula = !is_name(&tie.name) && as_formula(&tie.name, |name| places.contains_key(name)).is_some();
            let is_dropped = match &settings.dropped_names {
                Some(names) => names.contains(&tie.name),
                None => (settings.separate_axes || is_placeholder(&tie.name)) && !vouched.contains(&*tie.name),
            };
            match is_dropped {
                _ if axes == 1 && !tie.is_formula => {}
                true => _ = untied.insert(tie.name),
                false => self.inputs.ties.push(tie),
            }
        }
        self.inputs.ties.sort_by_key(|tie| tie.is_formula);
        untied
    }

    /// Gives a symbol to each name, and a name to each size that lacks a usable one.
    pub(super) fn name_sizes(
        &mut self,
        declared: &[Declared],
        untied: &FxHashSet<String>,
    ) -> Vec<(ValueId, Type<Spelled>)> {
        let is_untied = |input: &Declared, text: &String| !input.is_the_users && untied.contains(text);
        // Real names come first, so that none that we make up can take one.
        for input in declared {
            input.ty.map_sizes(|size| match size {
                Spelled::Text(text) if is_name(text) && !is_untied(input, text) && self.inputs.size(text).is_none() => {
                    self.add(text.as_str().into())
                }
                _ => {}
            });
        }
        let real: FxHashSet<Arc<str>> = self.inputs.names.iter().cloned().collect();
        let (mut renamed, mut dropped) = (FxHashMap::<String, String>::default(), FxHashMap::default());
        let mut rename = |declared: &Declared| {
            let (input, ty) = (self.engine.model.value_name(declared.value), &declared.ty);
            let holds_sequence = [Some(ty), ty.inner()].iter().any(|ty| matches!(ty, Some(Type::Sequence(_))));
            let mut axes = 0..;
            ty.map_places(|size, place| {
                let axis = axes.next().unwrap_or_default();
                let mut own_name = || {
                    let stem = || if holds_sequence { format!("{input}_length") } else { format!("{input}_{axis}") };
                    (place == Place::Single).then(|| self.make_up(&stem()))
                };
                match size {
                    Spelled::Anonymous => own_name().map_or(Spelled::Anonymous, Spelled::Text),
                    Spelled::Text(text) if is_untied(declared, text) => {
                        let (name, all) = (own_name(), &mut self.inputs.dropped);
                        let at = *dropped.entry(text.clone()).or_insert_with(|| {
                            all.push(DroppedName { name: text.clone(), sizes: Vec::new() });
                            all.len() - 1
                        });
                        all[at].sizes.extend(name.clone());
                        name.map_or(Spelled::Anonymous, Spelled::Text)
                    }
                    Spelled::Text(text) if !real.contains(text.as_str()) => {
                        let name = renamed.entry(text.clone());
                        Spelled::Text(name.or_insert_with(|| self.read_odd_name(text, &real, input, axis)).clone())
                    }
                    _ => size.clone(),
                }
            })
        };
        declared.iter().map(|input| (input.value, rename(input))).collect()
    }

    /// What to call a size whose name cannot stand in a formula: the name itself if it is a formula, or an alias.
    fn read_odd_name(&mut self, text: &str, real: &FxHashSet<Arc<str>>, input: &str, axis: usize) -> String {
        if let Some(expr) = as_formula(text, |name| real.contains(name)) {
            let reason = format!("axis {axis} of {input} is {expr}, as its name says");
            self.engine.claim(ClaimKind::Proviso, Cond::UNKNOWN, None, reason);
            self.formulas.insert(text.into(), expr);
            return text.into();
        }
        let name = self.make_up(text);
        self.inputs.aliases.push(Alias { name: name.clone(), original: text.into() });
        name
    }

    fn make_up(&mut self, stem: &str) -> String {
        let name = self.engine.symbols.borrow_mut().unused(stem);
        self.add(name.clone());
        name.to_string()
    }

    pub(super) fn add(&mut self, name: Arc<str>) {
        let (symbol, dim) = self.engine.given(Interval::SIZE, Meaning::InputSize);
        self.engine.symbols.borrow_mut().give_name(symbol, name.clone());
        self.inputs.names.push(name.clone());
        self.inputs.sizes.insert(name, dim);
    }
}

/// A name such as `past + seq`, if it is a formula of real names.
fn as_formula(text: &str, is_real: impl Fn(&str) -> bool) -> Option<Expr> {
    text.parse().ok().filter(|expr: &Expr| {
        let names = expr.names();
        !expr.is_condition() && !names.is_empty() && names.into_iter().all(is_real)
    })
}
