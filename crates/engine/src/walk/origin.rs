//! What a value is made from, and the diagnostic of a node that failed.

use shapecheck_dim::Dim;
use shapecheck_onnx::{NodeId, ValueId};
use shapecheck_types::internal::*;

use super::Engine;
use super::store::{Elements, Slot, Ty};
use crate::rule::{Clash, Failure, Node};
use crate::{Diagnostic, Operand, Severity};

/// How many errors get their origins traced. Each trace may walk the whole graph.
const MAX_TRACED_ERRORS: usize = 200;

/// The most inputs that a diagnostic lists.
const MAX_OPERANDS: usize = 10;

impl Engine {
    /// Follows a value back through the feeders that `passes_on` accepts, to the first one that has none.
    pub fn trace(&self, value: ValueId, passes_on: impl Fn(Slot) -> bool) -> ValueId {
        let earlier =
            |&value: &ValueId| self.model.feeders(value).into_iter().find(|&feeder| passes_on(self.slot(feeder)));
        // A cycle is an error, but the walk goes on after it.
        std::iter::successors(Some(value), earlier).take(self.model.value_count()).last().unwrap_or(value)
    }

    /// The sizes on a value's axes, and those in its elements.
    pub fn sizes_in(&self, slot: Slot) -> Vec<Dim> {
        self.stored_sizes_in(slot).into_iter().map(|size| self.resolve(size)).collect()
    }

    /// The same, as they were when the value was inferred.
    pub fn stored_sizes_in(&self, slot: Slot) -> Vec<Dim> {
        let elements = self.known_elements(slot).and_then(Result::ok);
        let store = self.store.borrow();
        let mut sizes = store.expand(slot.ty).sizes();
        sizes.extend(elements.map_or(&[][..], |list| store.dims(list)));
        if let Elements::Reals(index) = slot.content {
            sizes.extend(store.reals[index as usize].iter().filter_map(|real| real.size()));
        }
        sizes
    }

    pub fn carries(&self, slot: Slot, size: Dim) -> bool {
        self.sizes_in(slot).contains(&size)
    }

    fn origin_of_elem(&self, value: ValueId) -> ValueId {
        let elem = self.slot(value).elem();
        self.trace(value, |slot| slot.elem() == elem)
    }
}

impl Node<'_> {
    pub(super) fn diagnose(&self, failure: Failure) -> Diagnostic {
        let engine = self.engine;
        let mut diagnostic =
            Diagnostic::new(Severity::Error, failure.code, failure.message).at(engine.model.locate(self.id));
        diagnostic.notes = failure.notes;
        let traced = !engine.mode.is_rehearsal.get() && engine.log.borrow().diagnostics.len() < MAX_TRACED_ERRORS;
        let mut origins = if traced { self.origins(failure.clash) } else { Vec::new() };
        diagnostic = diagnostic.going_back_to(origins.iter().map(|origin| origin.root).collect());
        for (position, value) in self.inputs.iter().enumerate() {
            let Some(value) = *value else { continue };
            let traced =
                origins.iter().position(|origin| origin.position == position).map(|at| origins.remove(at).text);
            if traced.is_some() || position < MAX_OPERANDS {
                let (name, origin) =
                    (engine.model.value_name(value).into(), traced.or_else(|| self.content_text(position)));
                diagnostic.operands.push(Operand::new(name, engine.shown_type(value), origin));
            }
        }
        let callers: Vec<NodeId> = self.context.callers().collect();
        diagnostic
            .notes
            .extend(callers.into_iter().map(|call| format!("called by node {}", engine.model.locate(call))));
        diagnostic
    }

    /// As in "10 comes from the initializer positions".
    pub(super) fn origin_of_number(&self, number: Dim) -> Option<String> {
        let is_traced = self.engine.remarks.borrow().holders.len() < MAX_TRACED_ERRORS;
        Some(is_traced.then(|| self.origins(Clash::Sizes([number; 2])))?.into_iter().next()?.text)
    }

    fn origins(&self, clash: Clash) -> Vec<ClashOrigin> {
        let engine = self.engine;
        let origin = |position, roots: &[ValueId], what: &dyn std::fmt::Display| {
            let sources: Vec<String> = roots.iter().map(|&root| engine.model.source_text(root)).collect();
            Some(ClashOrigin {
                position,
                root: *roots.first()?,
                text: format!("{what} comes from {}", sources.join(" or ")),
            })
        };
        match clash {
            Clash::Unspecified => Vec::new(),
            Clash::Types([first, second]) => (std::iter::once(first).chain((second != first).then_some(second)))
                .filter_map(|position| {
                    origin(position, &[engine.origin_of_elem(self.input_id(position)?)], &self.elem(position)?)
                })
                .collect(),
            Clash::Sizes(sizes) => {
                let mut origins: Vec<ClashOrigin> = Vec::new();
                for size in sizes {
                    let is_new = |position: &usize| origins.iter().all(|origin| origin.position != *position);
                    let position =
                        (0..self.input_count()).filter(is_new).find(|&at| engine.carries(self.slot(at), size));
                    if let Some((position, value)) =
                        position.and_then(|position| Some((position, self.input_id(position)?)))
                    {
                        origins.extend(origin(position, &engine.origins_of_size(value, size), &engine.formula(size)));
                    }
                }
                origins
            }
        }
    }

    /// The elements of a small integer input, such as the target of a Reshape.
    fn content_text(&self, position: usize) -> Option<String> {
        let Slot { ty: Ty::Tensor(..), content: Elements::Ints(list), .. } = self.slot(position) else { return None };
        let elements = self.engine.store.borrow().dims(list).to_vec();
        let is_shown = list.len() <= MAX_OPERANDS && elements.iter().any(|&dim| self.engine.loss_in(dim).is_none());
        let shown = elements.into_iter().map(|dim| self.engine.formula(self.engine.resolve(dim)));
        is_shown.then(|| format!("holds {}", shown.collect::<crate::Shape>()))
    }
}

/// Where an input's part in a clash came from.
struct ClashOrigin {
    position: usize,
    root: ValueId,
    text: String,
}
