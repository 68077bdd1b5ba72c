//! How a rule ends early.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use shapecheck_dim::Dim;

use crate::Code;

/// The result of a rule, or of one of its steps.
pub type Outcome<T = ()> = Result<T, Stop>;

/// Why a rule ends early: too little is known to go on, or the node is in error. Its outputs keep what was set.
#[derive(Debug)]
#[must_use]
pub struct Stop(Option<Box<Failure>>);

#[derive(Debug)]
pub(crate) struct Failure {
    pub code: Code,
    pub message: String,
    pub clash: Clash,
    pub notes: Vec<String>,
}

/// What did not fit, so that it can be traced to its origin.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Clash {
    Unspecified,
    Sizes([Dim; 2]),
    /// The element types of the inputs at these positions.
    Types([usize; 2]),
}

impl Stop {
    /// Too little is known to go on. That is no error.
    pub const UNKNOWN: Self = Self(None);

    pub(crate) fn failure(code: Code, message: String) -> Self {
        Self(Some(Box::new(Failure { code, message, clash: Clash::Unspecified, notes: Vec::new() })))
    }

    /// Whether the node is in error. Otherwise too little is known.
    pub fn is_error(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn code(&self) -> Option<Code> {
        self.0.as_ref().map(|failure| failure.code)
    }

    pub(crate) fn into_failure(self) -> Option<Box<Failure>> {
        self.0
    }

    fn with(mut self, change: impl FnOnce(&mut Failure)) -> Self {
        self.0.as_deref_mut().map(change);
        self
    }

    /// Says that the element types of these two inputs clash. The diagnostic then tells where each came from.
    pub fn about_types(self, inputs: [usize; 2]) -> Self {
        self.with(|failure| failure.clash = Clash::Types(inputs))
    }

    /// Says that these two sizes clash. The diagnostic then tells where each came from.
    pub fn about_sizes(self, sizes: [super::Dim; 2]) -> Self {
        self.with(|failure| failure.clash = Clash::Sizes(sizes.map(super::Dim::resolved)))
    }

    /// Adds a line to the diagnostic.
    pub fn note(self, note: String) -> Self {
        self.with(|failure| failure.notes.push(note))
    }
}

/// Holds the panic of a rule's closure.
#[derive(Default)]
pub(crate) struct PanicGuard(Cell<Option<Box<dyn Any + Send>>>);

impl PanicGuard {
    /// `None` if the closure panics.
    pub fn run<T>(&self, closure: impl FnOnce() -> T) -> Option<T> {
        catch_unwind(AssertUnwindSafe(closure)).map_err(|panic| self.0.set(Some(panic))).ok()
    }
}

/// Runs work that calls a rule's closure inside a scope. A panic goes on only once the work has closed its scopes, so
/// that no fact of theirs stays behind.
pub(crate) fn with_panic_put_off<T>(work: impl FnOnce(&PanicGuard) -> T) -> T {
    let guard = PanicGuard::default();
    let result = work(&guard);
    guard.0.into_inner().map_or(result, |panic| resume_unwind(panic))
}
