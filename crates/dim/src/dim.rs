//! The handles that a solver hands out.

use std::hash::{Hash, Hasher};

/// A term in a solver's store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(pub(crate) egg::Id);

/// A variable. Symbols are numbered in the order in which they were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub(crate) u32);

impl Symbol {
    /// The number of symbols made before this one.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A symbolic integer.
///
/// `==` compares handles: two terms that differ may still be provably equal, and two `Unknown`s say nothing of each
/// other. Ask [`Solver::equal`](crate::Solver::equal) about values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dim {
    /// A constant.
    Const(i64),
    /// A formula over symbols.
    Term(TermId),
    /// Some integer: the result of a formula past the size limit, or of a division by zero.
    Unknown,
    /// A constant that does not fit 64 bits.
    Overflow,
}

impl Dim {
    /// The value of a constant.
    #[inline]
    pub fn constant(self) -> Option<i64> {
        match self {
            Self::Const(value) => Some(value),
            _ => None,
        }
    }

    /// Whether this is a constant or a formula.
    #[inline]
    pub fn is_known(self) -> bool {
        matches!(self, Self::Const(_) | Self::Term(_))
    }

    /// The result of checked arithmetic on constants.
    #[inline]
    pub fn checked(value: Option<i64>) -> Self {
        value.map_or(Self::Overflow, Self::Const)
    }

    pub(crate) fn term(id: egg::Id) -> Self {
        Self::Term(TermId(id))
    }
}

impl Hash for Dim {
    /// One word for each dim, since shapes are hashed on the hot path.
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(match *self {
            Self::Const(value) => value as u64,
            Self::Term(TermId(id)) => (usize::from(id) as u64) << 32 | 0x9e37_79b9,
            Self::Unknown | Self::Overflow => 1 << 63,
        });
    }
}

impl From<i64> for Dim {
    #[inline]
    fn from(value: i64) -> Self {
        Self::Const(value)
    }
}

/// A condition on dims: an integer that is 1 where it holds and 0 elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cond(pub(crate) Dim);

impl Cond {
    /// Always holds.
    pub const TRUE: Self = Self(Dim::Const(1));
    /// Never holds.
    pub const FALSE: Self = Self(Dim::Const(0));
    /// A condition about which nothing can be said.
    pub const UNKNOWN: Self = Self(Dim::Unknown);

    /// The truth of a condition that was decided when it was built or last resolved.
    #[inline]
    pub fn truth(self) -> Option<bool> {
        self.0.constant().map(|value| value != 0)
    }

    /// The condition as 1 or 0.
    #[inline]
    pub fn indicator(self) -> Dim {
        self.0
    }
}

impl From<bool> for Cond {
    #[inline]
    fn from(truth: bool) -> Self {
        Self(Dim::Const(truth.into()))
    }
}
