//! How a rule describes a loop, and what it gets back.

use super::{Cond, Dim, Node, Outcome, Stop, Subgraph, Type, Value, with_panic_put_off};
use crate::{Cause, Code, Diagnostic};

/// A subgraph that runs again and again, for [`Node::repeat`]. Some of its outputs may be *states*, which are its inputs
/// in the next trip. Those after the states are *rows*, of which each trip gives one.
#[must_use]
pub struct Loop<'l, 'a> {
    pub(crate) body: &'l Subgraph<'a>,
    pub(crate) limit: Option<Dim<'a>>,
    pub(crate) feed: &'l dyn Fn(Dim<'a>),
    pub(crate) states: Vec<Value<'a>>,
    pub(crate) first_input: usize,
    pub(crate) first_output: usize,
    pub(crate) trips: Option<Dim<'a>>,
    pub(crate) condition: Option<While<'a>>,
    pub(crate) checks_declarations: bool,
}

/// The arguments of [`Loop::while_true`].
#[derive(Clone, Copy)]
pub(crate) struct While<'a> {
    pub starts: Cond<'a>,
    pub input: usize,
    pub output: usize,
    pub first_rank: Option<usize>,
}

impl<'l, 'a> Loop<'l, 'a> {
    /// A loop without states that makes `limit` trips, or none if that is negative. `feed` gets the number of a trip,
    /// from 0, and feeds the body's inputs other than the states. It may be called several times.
    pub fn new(body: &'l Subgraph<'a>, limit: Option<Dim<'a>>, feed: &'l dyn Fn(Dim<'a>)) -> Self {
        let (states, trips, condition) = Default::default();
        Self {
            body,
            limit,
            feed,
            states,
            first_input: 0,
            first_output: 0,
            trips,
            condition,
            checks_declarations: false,
        }
    }

    /// Gives the states before the first trip, and the place of the first among the body's inputs and its outputs.
    pub fn states(self, initial: Vec<Value<'a>>, first_input: usize, first_output: usize) -> Self {
        Self { states: initial, first_input, first_output, ..self }
    }

    /// Says how many trips a loop without a condition makes, which is at most its limit.
    pub fn making(self, trips: Dim<'a>) -> Self {
        Self { trips: Some(trips), ..self }
    }

    /// Has the loop make its first trip only where `starts` holds, and end once the body's bool `output` is false. The
    /// body's `input` gets that bool, which in the first trip has `first_rank`.
    pub fn while_true(self, starts: Cond<'a>, input: usize, output: usize, first_rank: Option<usize>) -> Self {
        Self { condition: Some(While { starts, input, output, first_rank }), ..self }
    }

    /// Says that a runtime refuses the model at load if the body declares other shapes than it is fed.
    pub fn checking_declarations(self) -> Self {
        Self { checks_declarations: true, ..self }
    }

    /// That there is a first trip.
    pub fn runs(&self) -> Cond<'a> {
        let starts = self.condition.map_or(true.into(), |condition| condition.starts);
        starts & self.limit.map_or(true.into(), |limit| limit.at_least(1))
    }

    fn fits_its_body(&self) -> bool {
        let (inputs, outputs) = (self.body.fed_inputs().len(), self.body.output_count());
        self.first_input.saturating_add(self.states.len()) <= inputs
            && self.first_output.saturating_add(self.states.len()) <= outputs
            && self.condition.is_none_or(|it| it.input < inputs && it.output < outputs)
    }
}

impl std::fmt::Debug for Loop<'_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Loop").field("body", self.body).field("states", &self.states).finish_non_exhaustive()
    }
}

/// What became of a [`Loop`].
#[derive(Debug)]
#[must_use]
pub enum Repeated<'a> {
    /// Its body may run.
    Ran(Trips<'a>),
    /// Its body never starts, or can only fail.
    Never(NoTrip),
}

/// The results of a loop, in terms of what is outside it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Trips<'a> {
    /// How many it makes.
    pub count: Dim<'a>,
    /// The states after the last one.
    pub states: Vec<Value<'a>>,
    /// The type of each row, with [`Dim::UNKNOWN`] for each size that may differ between trips.
    pub rows: Vec<Type<'a>>,
    /// Whether a node of the body has noted [`Hazard::RefusedIfSeen`](super::Hazard::RefusedIfSeen).
    pub has_refused_node: bool,
}

/// Why a loop completes no trip. Hand it to [`Node::fail_with`] or [`Node::skip`].
#[derive(Debug)]
#[must_use]
pub struct NoTrip(pub(crate) Option<Box<Diagnostic>>);

impl NoTrip {
    /// Whether the body can only fail. Otherwise it never starts.
    pub fn has_failed(&self) -> bool {
        self.0.is_some()
    }
}

/// # Loops
impl<'a> Node<'a> {
    /// Infers a loop's body until its states are stable. It sets none of the node's outputs.
    pub fn repeat(&self, described: &Loop<'_, 'a>) -> Outcome<Repeated<'a>> {
        if !described.fits_its_body() {
            return Err(self.fail(Code::RuleFailed, "has a rule whose loop has more states than its body"));
        }
        crate::walk::fixed_point::repeat(self, described)
    }

    /// Reports the failure of a body that is certain to run, and ends the rule.
    pub fn fail_with(&self, no_trip: NoTrip) -> Stop {
        no_trip.0.into_iter().for_each(|error| self.engine.report(*error));
        self.give_up(Cause::Error)
    }

    /// Goes on without a body that completes no trip, with a warning if it can only fail. A runtime still checks such a
    /// body at load, so it is inferred once more, on what `feed` gives its inputs.
    pub fn skip(&self, body: &Subgraph<'a>, no_trip: NoTrip, feed: impl Fn()) {
        with_panic_put_off(|guard| self.check_at_load(body, no_trip.has_failed(), || _ = guard.run(&feed)));
        no_trip.0.iter().for_each(|error| self.warn_of_failure("the body", error));
    }
}
