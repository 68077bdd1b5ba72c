//! Rehearsals: inferring nodes on other inputs than their own, and leaving no trace.
//!
//! A runtime checks a subgraph as it loads the model, whether or not that subgraph ever runs. So one that never
//! completes is rehearsed on what a written model would declare: ranks, constant sizes and constants.

use rustc_hash::FxHashMap;
use shapecheck_dim::{Dim, Interval};
use shapecheck_onnx::{NodeId, ValueId};
use shapecheck_types::internal::*;

use super::Engine;
use super::hazard::{HazardKind, NotedHazard};
use super::store::{Constant, Elements, Slot};
use super::symbols::{Loss, Site};
use crate::rule::{Node, Subgraph};
use crate::{Cause, Code, Diagnostic, Severity, Type};

/// What a rehearsal found.
pub(super) struct Rehearsed {
    pub diagnostics: Vec<Diagnostic>,
    hazards: Vec<NotedHazard>,
}

impl Engine {
    /// Runs `infer` while some values have other slots. The dims that it gives are restated for the outside.
    pub(super) fn rehearse(
        &self,
        stand_ins: &[(ValueId, Slot)],
        infer: impl FnOnce() -> Vec<Dim>,
    ) -> (Vec<Dim>, Rehearsed) {
        let own: Vec<Slot> = stand_ins.iter().map(|&(value, _)| self.slot(value)).collect();
        stand_ins.iter().for_each(|&(value, slot)| self.set_slot(value, slot));
        let (trial, was_rehearsing) = (self.enter(), self.mode.is_rehearsal.replace(true));
        let mut dims = infer();
        let mut log = self.log.borrow_mut();
        let hazards = log.hazards.split_off(trial.mark.hazards);
        let diagnostics = log.diagnostics.split_off(trial.mark.diagnostics);
        drop(log);
        self.abandon_keeping(trial, &mut dims);
        self.mode.is_rehearsal.set(was_rehearsing);
        stand_ins.iter().zip(own).for_each(|(&(value, _), slot)| self.set_slot(value, slot));
        (dims, Rehearsed { diagnostics, hazards })
    }
}

impl Node<'_> {
    /// Checks a subgraph that never completes as a runtime would at load, and leaves its values unreachable. Gives
    /// its results as that runtime sees them. `feed` fills the slots of its inputs.
    pub(crate) fn check_at_load(&self, body: &Subgraph, has_failed: bool, feed: impl Fn()) -> Vec<Slot> {
        let (engine, mut results) = (self.engine, Vec::new());
        // In a rehearsal, a failure is already one on the declared shapes.
        if has_failed && engine.mode.is_rehearsal.get() || engine.is_over_budget() {
            engine.forget(body.graph);
            self.log_hazard(HazardKind::FailsAtLoad(body.graph));
            return Vec::new();
        }
        let mut captured = Vec::new();
        engine.model.visit_reads(body.graph, &mut |value| captured.push(value));
        captured.retain(|&value| engine.model.value_graph(value) < body.graph);
        captured.sort_unstable();
        captured.dedup();
        let mut names = FxHashMap::default();
        let stand_ins: Vec<_> = captured.into_iter().map(|it| (it, self.as_written(it, &mut names))).collect();

        let mut rehearse = |stand_ins: &[(ValueId, Slot)]| {
            let (was_cautious, was_at_load) =
                (engine.mode.is_cautious.replace(true), engine.mode.is_at_load.replace(true));
            let (_, found) = engine.rehearse(stand_ins, || {
                feed();
                engine.run_graph(body.graph, body.context);
                results.push(body.result_slots());
                Vec::new()
            });
            engine.mode.is_cautious.set(was_cautious);
            engine.mode.is_at_load.set(was_at_load);
            engine.forget(body.graph);
            found
        };
        let found = rehearse(&stand_ins);
        let fails = |found: &Diagnostic| found.is_error() && found.code.strikes_at_run_time();
        // PyTorch's `tile` has a dead branch that expands 1 to 0. It loads whether or not the optimiser removes that.
        let loads_without = |expand| {
            let outer = engine.mode.removed.replace(Some(expand));
            let without = rehearse(&stand_ins);
            engine.mode.removed.set(outer);
            without.hazards.is_empty() && !without.diagnostics.iter().any(fails)
        };
        if found.diagnostics.iter().any(fails)
            || !found.hazards.is_empty() && !self.lone_expand(body, &found.hazards).is_some_and(loads_without)
        {
            self.log_hazard(HazardKind::FailsAtLoad(body.graph));
        }
        if !has_failed && !engine.mode.is_rehearsal.get() && found.diagnostics.iter().any(fails) {
            let as_it_is: Vec<_> =
                stand_ins.iter().map(|&(value, slot)| (value, self.as_in_the_file(value, slot))).collect();
            if let Some(error) = rehearse(&as_it_is).diagnostics.into_iter().find(fails) {
                let message =
                    "a subgraph that never runs does not accept the declared shapes, so a runtime may refuse the model";
                let warning = Diagnostic::new(Severity::Warning, Code::FailingBranch, message);
                engine.report(warning.at(error.node).note(error.message));
            }
        }
        for mut fault in found.diagnostics.into_iter().filter(|found| !fails(found)) {
            match fault.severity {
                // It is no error of the types, and a fold may remove the subgraph.
                Severity::Error => {
                    fault.severity = Severity::Warning;
                    engine.report(fault.stopping_the_load());
                }
                _ if fault.stops_loading() => engine.report(fault),
                _ => {}
            }
        }
        results.swap_remove(0)
    }

    /// The Expand that all the hazards of a dead branch come from. Its size can harm only that branch, since from
    /// opset 11 an If claims no more of its results than both branches do.
    fn lone_expand(&self, branch: &Subgraph, hazards: &[NotedHazard]) -> Option<NodeId> {
        let (model, expand) = (&self.engine.model, hazards.first()?.node);
        let is = |node, operator| &*model.operator_of(node).name == operator;
        let is_alone = model.node_graph(expand) == branch.graph && hazards.iter().all(|it| it.node == expand);
        (is(self.id, "If") && self.opset() >= 11 && is(expand, "Expand") && is_alone).then_some(expand)
    }

    /// A value's slot, with no more of a shape than the file states.
    fn as_in_the_file(&self, value: ValueId, slot: Slot) -> Slot {
        match slot.constant {
            Some(Constant::Stored(_)) => slot,
            _ => self.as_declared(slot, self.engine.model.declared_type(value)),
        }
    }

    /// A slot's type with the rank and the numbers of an encoded declaration, and an unknown for each other size.
    pub(super) fn as_declared(&self, slot: Slot, declared: Option<&[u8]>) -> Slot {
        let (engine, site) = (self.engine, Site::Node(self.id));
        let declared = wire::declared(declared);
        let numbers = declared.unwrap_or(Type::Unknown).map_sizes(|size| match *size {
            Spelled::Number(size) => Dim::Const(size),
            _ => Dim::Unknown,
        });
        let ty = engine.type_of(slot.ty).skeleton(&Dim::Unknown).completed_by(&numbers);
        Slot::of(engine.intern(&engine.name_sizes(&ty, site, &|| Loss { site, cause: Cause::Join })))
    }

    /// A value's slot as a written model would declare it: with a symbol of which nothing is known for each size that
    /// is not a number.
    fn as_written(&self, value: ValueId, names: &mut FxHashMap<Dim, Dim>) -> Slot {
        let (engine, site) = (self.engine, Site::Node(self.id));
        let slot = engine.slot(value);
        let listed = engine.map_slot(slot, &mut |dim| engine.resolve(dim));
        let content = if listed.has_static_elements() { listed.content } else { Elements::None };
        engine.map_slot(Slot { content, ..listed }, &mut |size| match size {
            Dim::Term(_) => *names.entry(size).or_insert_with(|| {
                // A later node may yet make it a number.
                engine.doubt(size);
                engine.fresh_size(site, Loss { site, cause: Cause::Join }, Interval::SIZE)
            }),
            _ => size,
        })
    }
}
