//! The fixed point that Loop, Scan and SequenceMap share.
//!
//! A *pass* infers the body once, from what is known of the states at the start of a trip, and joins in what the body
//! returns. A size that differs is *widened*: it becomes a symbol that stands for its value at the start of any trip.
//!
//! | Pass | The state comes in as | The body returns | So |
//! |---|---|---|---|
//! | 1 | `[0, 8]` | `[n, 8]` | Axis 0 differs, and is widened |
//! | 2 | `[s, 8]` | `[s + n, 8]` | Nothing more is lost: this is the fixed point |
//!
//! `s` then grows by `n` in each trip, so it is `n*trip` inside the body, and `n*trips` after it (see [`exit`]).
//!
//! # Invariants
//!
//! - **A state covers every trip so far,** the first included. So a body that fails in a pass fails in the first trip.
//! - **Each pass but the last loses something:** a size, a rank, an element type or a tensor's elements. There are
//!   only so many of those, which bounds the passes.
//! - **Only the last pass counts.** Each runs in a scope of its own, and the earlier ones are taken back whole.
//! - **A symbol made in the body stands for one trip.** None may leave it, except inside a closed form.

mod exit;
mod trips;

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::{Cond, Dim, Interval};
use shapecheck_onnx::NodeId;
use shapecheck_types::internal::*;

pub(crate) use self::trips::repeat;
use super::Engine;
use super::scope::{Failed, Locals, Trial};
use super::store::{Elements, Slot};
use super::symbols::{Loss, Meaning, Site};
use crate::rule::{Node, Subgraph};
use crate::{Cause, Code, Diagnostic, OptionalType, Severity, Type};

/// What holds of a state at the start of every trip so far.
#[derive(Clone, Debug, PartialEq)]
struct State {
    /// With [`Dim::Unknown`] for each size that changes.
    ty: Type<Dim>,
    keeps_content: bool,
}

/// What an enclosing loop's earlier passes found of the loops in its body. Starting from it keeps nested loops from
/// multiplying their passes.
#[derive(Default)]
pub(super) struct LoopMemory {
    /// The states at which each loop last settled.
    settled: FxHashMap<NodeId, Vec<State>>,
    /// The loops whose condition changes its rank.
    varying_conditions: FxHashSet<NodeId>,
}

/// What tells one kind of loop from another.
#[derive(Clone)]
struct Plan<'l, 'a> {
    pub body: &'l Subgraph<'a>,
    /// The states before the first trip.
    pub initial: Vec<Slot>,
    /// The places of the first state among the body's inputs, and among its outputs.
    pub first_input: usize,
    pub first_output: usize,
    /// That there is a first trip.
    pub runs: Cond,
    /// A bound on the trips, or an unknown.
    pub limit: Dim,
    /// Fills the slots of the body's other inputs, given the number of the trip.
    pub start_trip: &'l dyn Fn(Dim),
}

/// A size or an element of a state that changes from trip to trip.
#[derive(Clone, Copy)]
struct Variable {
    symbol: Dim,
    initial: Dim,
    /// Its value after a trip.
    next: Dim,
}

/// The last pass, with its scope still open.
struct Settled<'l, 'a> {
    node: &'l Node<'a>,
    plan: Plan<'l, 'a>,
    trial: Trial,
    /// The number of the trip.
    pub iteration: Dim,
    states: Vec<Slot>,
    variables: Vec<Variable>,
}

/// Finds the fixed point. If the body can only fail, returns its error instead.
fn settle<'l, 'a>(node: &'l Node<'a>, plan: Plan<'l, 'a>) -> Result<Settled<'l, 'a>, Option<Box<Diagnostic>>> {
    node.engine.unless_it_fails(plan.runs, || make_passes(node, plan.clone()))
}

fn make_passes<'l, 'a>(node: &'l Node<'a>, plan: Plan<'l, 'a>) -> Result<Settled<'l, 'a>, Failed> {
    let engine = node.engine;
    // They are read out here, since a fact of the body need not hold where there is no trip.
    let initial: Vec<Type<Dim>> = plan.initial.iter().map(|slot| engine.type_of(slot.ty)).collect();
    let mut states = starting_states(node, &initial);
    let open_loops = engine.position.open_loops.replace(engine.position.open_loops.get() + 1);
    let mut passes = 0;
    let mut gave_up = false;
    // The passes share their symbols, and so the terms over them. Otherwise memory would grow with each one.
    let (locals, mut symbols) = (Locals(engine.solver().next_symbol()), vec![Vec::new(); states.len()]);
    let iteration = engine.fresh(Interval::new(0, i64::MAX), Meaning::Iteration(node.id));
    let settled = loop {
        if !gave_up && (engine.settings.max_passes.is_some_and(|most| passes >= most) || engine.is_over_budget()) {
            gave_up = true;
            states
                .iter_mut()
                .for_each(|state| *state = State { ty: state.ty.skeleton(&Dim::Unknown), keeps_content: false });
            node.blame(Cause::Budget);
        }
        passes += 1;
        engine.position.passes.set(engine.position.passes.get() + 1);
        // A state costs what a node does, also in a body that only passes it on.
        engine.position.visits.set(engine.position.visits.get() + states.len());
        let mut trial = engine.enter();
        trial.locals = locals;
        let Some((slots, mut variables)) = start_trip(node, &plan, iteration, &initial, &states, &mut symbols) else {
            break Err(engine.abandon_as_failed(trial));
        };
        engine.run_graph(plan.body.graph, plan.body.context);
        // Every pass admits the first trip, so what fails here fails there.
        if engine.has_failed(&trial) {
            break Err(engine.abandon_as_failed(trial));
        }
        let next = widen(&plan, &states, &slots, &mut variables, trial.locals);
        if next == states {
            break Ok((trial, slots, variables));
        }
        engine.abandon(trial);
        states = next;
    };
    engine.position.open_loops.set(open_loops);
    let mut memory = engine.loops.borrow_mut();
    if open_loops == 0 {
        memory.settled.clear()
    } else {
        _ = memory.settled.insert(node.id, states)
    }
    drop(memory);
    if gave_up && !plan.initial.is_empty() {
        let limit = engine
            .settings
            .max_passes
            .map_or("the budget of node visits".into(), |most| format!("the limit of {most} passes"));
        let message = format!("{} reached {limit}, so the shapes of its states are unknown", node.operator());
        engine.report(Diagnostic::new(Severity::Note, Code::Budget, message).at(engine.model.locate(node.id)));
    }
    let (trial, states, variables) = settled.inspect_err(|_| engine.forget(plan.body.graph))?;
    let settled = Settled { node, plan, trial, iteration, states, variables };
    settled.check_element_types();
    settled.learn_closed_forms();
    Ok(settled)
}

/// The initial states, less what changed when an enclosing loop last came here. So nesting does not multiply.
fn starting_states(node: &Node, initial: &[Type<Dim>]) -> Vec<State> {
    let memory = node.engine.loops.borrow();
    let earlier = memory.settled.get(&node.id);
    let state = |(position, ty): (usize, &Type<Dim>)| match earlier.and_then(|states| states.get(position)) {
        Some(old) => State {
            ty: ty.join(&old.ty, &mut |&now, &old, _| if old.is_known() { now } else { Dim::Unknown }),
            keeps_content: old.keeps_content,
        },
        None => State { ty: ty.clone(), keeps_content: true },
    };
    initial.iter().enumerate().map(state).collect()
}

/// Gives the body's inputs their slots. `None` if there can be no trip.
fn start_trip(
    node: &Node,
    plan: &Plan,
    iteration: Dim,
    initial_types: &[Type<Dim>],
    states: &[State],
    symbols: &mut [Vec<Dim>],
) -> Option<(Vec<Slot>, Vec<Variable>)> {
    let engine = node.engine;
    let in_range = engine.solver().greater(plan.limit, iteration);
    engine.solver().learn(in_range).ok()?;
    (plan.start_trip)(iteration);
    let site = Site::Node(node.id);
    let loss = node.blamed.get().unwrap_or(Loss { site, cause: Cause::Join });
    let (mut slots, mut variables) = (Vec::new(), Vec::new());
    for (position, (state, &initial)) in states.iter().zip(&plan.initial).enumerate() {
        let input = plan.body.input_id(plan.first_input + position);
        let (own, mut used) = (&mut symbols[position], 0);
        let ty = state.ty.join(&initial_types[position], &mut |&size, &initial, place| {
            if size.is_known() || place == Place::Shared {
                return size;
            }
            if own.get(used).is_none_or(|&symbol| engine.loss_in(symbol) != Some(loss)) {
                own.insert(used, engine.fresh_size(site, loss, Interval::SIZE));
            }
            let symbol = own[used];
            used += 1;
            variables.push(Variable { symbol, initial, next: Dim::Unknown });
            symbol
        });
        let ty = engine.intern(&ty);
        let keeps_content =
            state.keeps_content && !Slot::of(ty).is_shapeless() && ty == engine.intern(&initial_types[position]);
        engine.set_slot(input, if keeps_content { Slot { ty, ..initial } } else { Slot::of(ty) });
        if engine.slot(input).is_shapeless() {
            engine.record_loss(input, if initial.is_shapeless() { node.loss() } else { loss });
        }
        if !keeps_content
            && ty == initial.ty
            && let Some(Ok(before)) = engine.known_elements(initial)
            && let Some(now) = engine.name_elements(input, loss)
        {
            let store = engine.store.borrow();
            let pairs = store.dims(now).iter().zip(store.dims(before));
            variables.extend(pairs.map(|(&symbol, &initial)| Variable { symbol, initial, next: Dim::Unknown }));
        }
        slots.push(engine.slot(input));
    }
    Some((slots, variables))
}

/// Joins the body's results into the states, and notes what became of each variable.
fn widen(plan: &Plan, states: &[State], slots: &[Slot], variables: &mut [Variable], locals: Locals) -> Vec<State> {
    let engine = plan.body.engine;
    let places: FxHashMap<Dim, usize> =
        variables.iter().enumerate().map(|(at, variable)| (variable.symbol, at)).collect();
    let mut keep = |before: Dim, after: Dim| {
        if let Some(&at) = places.get(&before) {
            variables[at].next = after;
        }
        let is_same = engine.solver().equal(before, after) == Cond::TRUE;
        if is_same && !locals.occur_in(engine, before) { before } else { Dim::Unknown }
    };
    let mut next = Vec::new();
    for (position, (state, &before)) in states.iter().zip(slots).enumerate() {
        let after = plan.body.result_slot(plan.first_output + position);
        let started = engine.store.borrow().expand(before.ty);
        let returned = match (&started, engine.type_of(after.ty)) {
            // A body may return the value itself for an optional state.
            (Type::Optional(_), element @ (Type::Tensor(_) | Type::Sequence(_))) => {
                OptionalType::new(element, Some(true)).into()
            }
            (_, returned) => returned,
        };
        let ty = started.join(&returned, &mut |&before, &after, _| keep(before, after));
        let keeps_content = match (engine.known_elements(before), engine.known_elements(after)) {
            (Some(Ok(old)), Some(Ok(new))) if old.len() == new.len() => {
                let [old, new] = [old, new].map(|list| engine.store.borrow().dims(list).to_vec());
                old.into_iter().zip(new).fold(true, |all, (old, new)| keep(old, new).is_known() && all)
            }
            _ => {
                let has_none = before.content == Elements::None && before.constant.is_none();
                has_none || (before.content, before.constant) == (after.content, after.constant)
            }
        };
        // Content belongs to one shape.
        let keeps_content = state.keeps_content
            && keeps_content
            && (ty == state.ty || before.content == Elements::None && before.constant.is_none());
        next.push(State { ty, keeps_content });
    }
    next
}

impl<'a> Settled<'_, 'a> {
    fn engine(&self) -> &'a Engine {
        self.node.engine
    }

    fn check_element_types(&self) {
        for (position, initial) in self.plan.initial.iter().enumerate() {
            let returned = self.plan.body.result_slot(self.plan.first_output + position).elem();
            if let Some((first, next)) = initial.elem().zip(returned).filter(|(first, next)| first != next) {
                let message =
                    format!("{} starts state {position} as {first}, but its body returns {next}", self.node.operator());
                self.engine().report(
                    Diagnostic::unloadable(Code::TypeMismatch, message).at(self.engine().model.locate(self.node.id)),
                );
            }
        }
    }

    /// Takes the last pass back.
    pub fn abandon(self) {
        self.engine().abandon(self.trial);
    }

    pub fn is_invariant(&self, dim: Dim) -> bool {
        dim.is_known() && !self.trial.locals.occur_in(self.engine(), dim)
    }

    /// What a variable grows by in each trip, if that is always the same.
    fn growth(&self, variable: &Variable) -> Option<Dim> {
        let growth = self.engine().solver().sub(variable.next, variable.symbol);
        (self.is_invariant(growth) && variable.initial.is_known()).then_some(growth)
    }

    /// Teaches the scope that a variable which grows by `k` is `initial + k*iteration`.
    fn learn_closed_forms(&self) {
        let growths: Vec<_> = self.variables.iter().map(|variable| self.growth(variable)).collect();
        for (variable, growth) in self.variables.iter().zip(growths) {
            let Some(growth) = growth else { continue };
            let solver = self.engine().solver();
            let grown = solver.mul(growth, self.iteration);
            let closed = solver.add(variable.initial, grown);
            let equal = solver.equal(variable.symbol, closed);
            _ = solver.learn(equal);
        }
    }
}
