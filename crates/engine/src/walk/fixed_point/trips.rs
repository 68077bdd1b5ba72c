//! A loop as a rule describes it: its condition, and how many trips it makes.

use std::cell::Cell;

use shapecheck_dim as raw;

use super::exit::Finished;
use super::{Plan, Settled, settle};
use crate::rule::{Cond, Dim, Hazard, Loop, NoTrip, Node, Outcome, Repeated, Trips, Value, While, with_panic_put_off};
use crate::walk::hazard::{HazardKind, NotedHazard};
use crate::{Cause, Diagnostic, ElemType};

pub(crate) fn repeat<'a>(node: &Node<'a>, described: &Loop<'_, 'a>) -> Outcome<Repeated<'a>> {
    with_panic_put_off(|guard| {
        let feed = |trip| _ = guard.run(|| (described.feed)(node.dim(trip)));
        let (engine, earlier_hazards) = (node.engine, node.engine.log.borrow().hazards.len());
        let is_known_to_vary = engine.loops.borrow().varying_conditions.contains(&node.id);
        let condition_rank = Cell::new(described.condition.and_then(|it| it.first_rank).filter(|_| !is_known_to_vary));
        let start_trip = |trip| {
            feed(trip);
            if let Some(condition) = described.condition {
                node.feed_number(described.body, condition.input, ElemType::Bool, condition_rank.get(), 1.into());
            }
        };
        let settled = match settle_with_condition(node, described, &start_trip, &condition_rank) {
            Ok(settled) => settled,
            Err(error) => return Ok(Repeated::Never(NoTrip(error))),
        };
        let is_misdeclared = described.checks_declarations
            && engine.mode.is_at_load.get()
            && described.body.fed_inputs().any(|input| engine.contradicts_declaration(input));
        let (count, Finished { states, rows }) = finish(node, described, settled)?;
        let is_refused = |it: &NotedHazard| matches!(it.kind, HazardKind::Stated(Hazard::RefusedIfSeen { .. }));
        let has_refused_node = engine.log.borrow().hazards[earlier_hazards..].iter().any(is_refused);
        // Where the loop never runs, its body keeps its declarations, which a runtime compares with what it would get.
        if is_misdeclared {
            node.log_hazard(HazardKind::FailsAtLoad(described.body.graph));
        }
        Ok(Repeated::Ran(Trips {
            count: node.dim(count),
            states: states.into_iter().map(|slot| Value::new(slot, engine)).collect(),
            rows: rows.iter().map(|row| row.map_sizes(|&size| node.dim(size))).collect(),
            has_refused_node,
        }))
    })
}

/// Finds the fixed point, and finds it again if the condition turns out to change its rank.
fn settle_with_condition<'l, 'a>(
    node: &'l Node<'a>,
    described: &'l Loop<'_, 'a>,
    start_trip: &'l dyn Fn(raw::Dim),
    condition_rank: &Cell<Option<usize>>,
) -> Result<Settled<'l, 'a>, Option<Box<Diagnostic>>> {
    let (body, runs) = (described.body, described.runs());
    if (!runs).holds() {
        return Err(None);
    }
    let plan = Plan {
        body,
        initial: described.states.iter().map(|state| state.present_slot()).collect(),
        first_input: described.first_input,
        first_output: described.first_output,
        runs: runs.raw,
        limit: described.limit.unwrap_or(Dim::UNKNOWN).raw,
        start_trip,
    };
    let settled = settle(node, plan.clone())?;
    // Later trips get the condition as the body returned it, which may be with another rank than the first one's.
    let changes_rank = |condition: While| {
        condition_rank.get().is_some_and(|first| Some(first) != body.result(condition.output).rank())
            && body.reads_input(condition.input)
    };
    if !described.condition.is_some_and(changes_rank) {
        return Ok(settled);
    }
    settled.abandon();
    condition_rank.set(None);
    node.engine.loops.borrow_mut().varying_conditions.insert(node.id);
    settle(node, plan)
}

fn finish<'a>(node: &Node<'a>, described: &Loop<'_, 'a>, settled: Settled) -> Outcome<(raw::Dim, Finished)> {
    let Some(condition) = described.condition else {
        let most = || count_trips(node, described.limit, true.into(), &[], false);
        return settled.finish(&mut [], |_| Ok(described.trips.unwrap_or_else(most).raw));
    };
    let (mut ends, ends_otherwise) = last_trips(node, described.body.result(condition.output), &settled);
    let count = |ends: &[raw::Dim]| Ok(count_trips(node, described.limit, condition.starts, ends, ends_otherwise).raw);
    let finished = settled.finish(&mut ends, count)?;
    // That the limit or the condition is fed is no cause of any other unknown.
    node.blamed.set(node.blamed.get().filter(|loss| loss.cause == Cause::Budget));
    Ok(finished)
}

/// For each part of the body's condition that counts trips, the trip after which it is first false, which may be
/// negative. Also says whether the condition can end the loop in some other way.
///
/// For `trip + 1 < n` that trip is `n - 1`.
fn last_trips(node: &Node, condition: Value, settled: &Settled) -> (Vec<raw::Dim>, bool) {
    let engine = node.engine;
    let listed = condition.elements().filter(|elements| elements.len() == 1);
    let Some(goes_on) = listed.map(|elements| elements[0].is_true()) else { return (Vec::new(), true) };
    let iteration = node.dim(settled.iteration);
    let last_trip = |part: raw::Cond| {
        if part == raw::Cond::FALSE {
            return Some(raw::Dim::Const(0));
        }
        // The part is `slack - step*iteration >= 0`.
        let margin = engine.solver().as_inequality(part).map(|margin| node.dim(margin))?;
        let terms = engine.solver().degree_terms(margin.raw);
        let step = terms.iter().find(|term| term.0 == iteration.raw)?.1.checked_neg().filter(|&step| step > 0)?;
        let slack = margin + iteration * step;
        settled.is_invariant(slack.raw).then(|| (slack.floor_div(step) + 1).raw)
    };
    let parts = if goes_on.holds() { Vec::new() } else { engine.solver().conjuncts(goes_on.raw) };
    let ends: Vec<_> = parts.iter().filter_map(|&part| last_trip(part)).collect();
    let ends_otherwise = ends.len() < parts.len();
    (ends, ends_otherwise)
}

fn count_trips<'a>(
    node: &Node<'a>,
    limit: Option<Dim<'a>>,
    starts: Cond<'a>,
    ends: &[raw::Dim],
    ends_otherwise: bool,
) -> Dim<'a> {
    let most = |least: i64| {
        let by_condition = ends.iter().map(|&end| (node.dim(end) + 1).max(least));
        by_condition.chain(limit.map(|limit| limit.max(0))).reduce(Dim::min).unwrap_or(Dim::UNKNOWN)
    };
    let (once_started, unchecked) = (most(1), most(0));
    if ends_otherwise || !once_started.is_known() {
        let trips = node.data_dependent(once_started);
        if (starts & limit.map_or(true.into(), |limit| limit.at_least(1))).holds() {
            let runs = trips.at_least(1).raw;
            _ = node.engine.solver().learn(runs);
        }
        return trips;
    }
    // A while loop tests before its first trip what it tests after each, and then one formula covers no trips too.
    let agrees = |case: Cond, trips: Dim| case.implies(unchecked.equals(trips));
    match starts.select(once_started, 0) {
        _ if !starts.holds() && agrees(starts, once_started) && agrees(!starts, 0.into()) => unchecked,
        trips if starts.holds() || starts.indicator().is_exact() && trips.is_known() => trips,
        _ => node.data_dependent(once_started),
    }
}
