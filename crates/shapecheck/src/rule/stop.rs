//! How a rule ends early.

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

    pub(crate) fn about_types(self, inputs: [usize; 2]) -> Self {
        self.with(|failure| failure.clash = Clash::Types(inputs))
    }

    pub(crate) fn about_sizes(self, sizes: [super::Dim; 2]) -> Self {
        self.with(|failure| failure.clash = Clash::Sizes(sizes.map(super::Dim::resolved)))
    }

    pub(crate) fn note(self, note: String) -> Self {
        self.with(|failure| failure.notes.push(note))
    }
}
