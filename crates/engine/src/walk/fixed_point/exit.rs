//! Leaving a loop's body: restating what was found for one trip in terms of the number of trips.

use rustc_hash::FxHashMap;
use shapecheck_dim::{Cond, Dim, Symbol};

use super::{Settled, Variable};
use crate::rule::{Node, Outcome};
use crate::walk::log::{Claim, ClaimKind};
use crate::walk::scope::Locals;
use crate::walk::store::{Slot, Ty};
use crate::walk::symbols::{Loss, Site};
use crate::{Cause, Type};

/// A loop's results, in terms of what is outside it.
pub(super) struct Finished {
    pub states: Vec<Slot>,
    /// The type of each further output of the body, with an unknown for each size that may differ between trips.
    pub rows: Vec<Type<Dim>>,
}

impl Settled<'_, '_> {
    /// Leaves the body. `count` gives the number of trips from `dims`, once they are in terms of the outside.
    pub(super) fn finish(
        self,
        dims: &mut [Dim],
        count: impl FnOnce(&[Dim]) -> Outcome<Dim>,
    ) -> Outcome<(Dim, Finished)> {
        let Self { node, plan, trial, iteration, states, variables } = self;
        let (engine, locals) = (node.engine, trial.locals);
        let mut results = plan.body.result_slots();
        let mut carried: Vec<Dim> =
            variables.iter().map(|variable| variable.next).chain(dims.iter().copied()).collect();
        let claims = engine.close(trial, &mut results, &mut carried);
        dims.copy_from_slice(&carried[variables.len()..]);
        let trips = count(dims)?;
        let runs = engine.solver().at_least(trips, Dim::Const(1));
        let iteration = engine.solver().as_symbol(iteration).unwrap_or(locals.0);
        engine.log.borrow_mut().loops.insert(node.id, (trips, iteration));
        let exit = Exit { node, locals, iteration, trips, runs: node.decide(node.cond(runs)) };
        let finals: FxHashMap<Dim, Dim> = variables
            .iter()
            .zip(carried)
            .map(|(variable, next)| (variable.symbol, exit.last_value(variable, next, runs)))
            .collect();
        let returned = results.split_off(plan.first_output);
        let states = states
            .iter()
            .zip(&returned)
            .map(|(&state, &last)| exit.last_state(state, last, &finals))
            .collect::<Vec<_>>();
        let row = |slot: &Slot| engine.type_of(slot.ty).map_sizes(|&size| exit.outside(size));
        let rows = returned[states.len()..].iter().map(row).collect();
        let is_of_a_trip =
            |claim: &&Claim| claim.kind == ClaimKind::Requirement && locals.occur_in(engine, claim.cond.indicator());
        if !engine.mode.is_rehearsal.get() {
            engine
                .remarks
                .borrow_mut()
                .unproved
                .extend(claims.iter().filter(is_of_a_trip).filter_map(|claim| claim.node));
        }
        match exit.runs {
            Some(true) => node.promote(claims.into_iter().flat_map(|claim| exit.instances(claim)))?,
            _ => engine.guard(claims, runs),
        }
        Ok((trips, Finished { states, rows }))
    }
}

/// Restates what was found inside the body in terms of what is outside.
struct Exit<'l, 'a> {
    node: &'l Node<'a>,
    locals: Locals,
    iteration: Symbol,
    trips: Dim,
    runs: Option<bool>,
}

impl Exit<'_, '_> {
    fn outside(&self, dim: Dim) -> Dim {
        if self.locals.occur_in(self.node.engine, dim) { Dim::Unknown } else { dim }
    }

    /// The value of a dim in one trip, if it depends on nothing else in the body.
    fn in_trip(&self, dim: Dim, trip: Dim) -> Dim {
        let solver = self.node.engine.solver();
        let is_outside = |symbol: Symbol| symbol < self.locals.0 || symbol == self.iteration;
        if !solver.symbols(dim).into_iter().all(is_outside) {
            return Dim::Unknown;
        }
        solver.substitute(dim, &mut |symbol| (symbol == self.iteration).then_some(trip))
    }

    fn last_trip(&self) -> Dim {
        self.node.engine.solver().sub(self.trips, Dim::Const(1))
    }

    fn last_value(&self, variable: &Variable, next: Dim, runs: Cond) -> Dim {
        let after_trips = self.in_trip(next, self.last_trip());
        // A closed form gives the initial value for no trips too.
        let is_closed = self.in_trip(next, Dim::Const(-1)) == self.node.engine.resolve(variable.initial);
        let engine = self.node.engine;
        match self.runs {
            Some(true) => after_trips,
            Some(false) => variable.initial,
            None if is_closed && !engine.solver().is_partial(after_trips) => after_trips,
            None => engine.choice(runs, after_trips, variable.initial).unwrap_or(Dim::Unknown),
        }
    }

    fn last_state(&self, state: Slot, returned: Slot, finals: &FxHashMap<Dim, Dim>) -> Slot {
        let engine = self.node.engine;
        let last = |dim: Dim| finals.get(&dim).copied().unwrap_or(dim);
        let general = engine.store.borrow().expand(state.ty).map_sizes(|&size| last(size));
        let after_trip = engine.type_of(returned.ty);
        let ty = match general {
            Type::Optional(optional) if matches!(after_trip, Type::Tensor(_) | Type::Sequence(_)) => optional.element,
            // After a trip the state is what the body returned, even if it started as something else.
            Type::Unknown | Type::Tensor(crate::TensorType { shape: None, .. }) if self.runs == Some(true) => {
                after_trip.map_sizes(|&size| self.in_trip(size, self.last_trip()))
            }
            general => general,
        };
        let site = Site::Node(self.node.id);
        let loss = self.node.blamed.get().unwrap_or(Loss { site, cause: Cause::Join });
        let ty = engine.intern(&engine.name_sizes(&ty, site, &|| loss));
        let content =
            engine.map_slot(Slot { ty: Ty::Unknown, ..state }, &mut |dim| self.outside_or(last(dim), dim)).content;
        Slot { ty, content, ..state }
    }

    /// `last`, unless it is still the body's own symbol.
    fn outside_or(&self, last: Dim, symbol: Dim) -> Dim {
        if last == symbol { self.outside(symbol) } else { last }
    }

    /// What a claim about each trip says of the first and the last.
    fn instances(&self, claim: Claim) -> Vec<Claim> {
        let engine = self.node.engine;
        let is_local = |cond: Cond| self.locals.occur_in(engine, cond.indicator());
        // The contract gives a bound on unknowns in words, which speak of every trip.
        if !is_local(claim.cond) || claim.kind == ClaimKind::Proviso {
            let guard = if is_local(claim.guard) { Cond::UNKNOWN } else { claim.guard };
            return vec![Claim { guard, ..claim }];
        }
        if claim.guard != Cond::TRUE || claim.kind != ClaimKind::Requirement {
            return Vec::new();
        }
        let instance = |trip| {
            let truth = self.in_trip(claim.cond.indicator(), trip);
            let cond = engine.solver().is_true(truth);
            (cond != Cond::UNKNOWN && cond != Cond::TRUE).then(|| Claim { cond, ..claim.clone() })
        };
        [Dim::Const(0), self.last_trip()].into_iter().filter_map(instance).collect()
    }
}
