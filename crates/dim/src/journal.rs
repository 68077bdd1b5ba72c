//! The facts known about terms, in a form that can be undone when a scope ends.

use egg::Id;
use smallvec::SmallVec;

use crate::{Dim, Interval};

/// What is known of one term beyond its structure.
#[derive(Clone, Debug)]
pub(crate) struct TermFacts {
    /// An equal dim that stands in its place.
    pub replacement: Option<Dim>,
    pub bounds: Interval,
    /// For a division, that it leaves no remainder. For a quotient, that its congruence holds.
    pub exact: bool,
    /// Sums that have this term as a monomial and are not negative.
    pub inequalities: SmallVec<[Id; 4]>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fact {
    Replacement(Dim),
    Bounds(Interval),
    Exact,
    Inequality(Id),
}

/// A point in a journal to return to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    entries: usize,
    epoch: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Journal {
    /// By term.
    facts: Vec<Option<Box<TermFacts>>>,
    /// Each change, with the bounds that it overwrote.
    entries: Vec<(Id, Fact)>,
    /// Names the current set of facts. A result cached under another epoch is out of date.
    epoch: u32,
    epochs_used: u32,
    /// The divisions and quotients that are exact, oldest first.
    exact: Vec<Id>,
}

impl Journal {
    #[inline]
    pub fn epoch(&self) -> u32 {
        self.epoch
    }

    #[inline]
    pub fn facts(&self, id: Id) -> Option<&TermFacts> {
        self.facts.get(usize::from(id))?.as_deref()
    }

    pub fn is_exact(&self, id: Id) -> bool {
        self.facts(id).is_some_and(|facts| facts.exact)
    }

    pub fn has_exact_terms(&self) -> bool {
        !self.exact.is_empty()
    }

    pub fn exact_terms(&self) -> &[Id] {
        &self.exact
    }

    /// Records a fact. A term gets at most one replacement, and is marked exact at most once.
    pub fn record(&mut self, id: Id, mut fact: Fact) {
        self.facts.resize(self.facts.len().max(usize::from(id) + 1), None);
        let facts = self.facts[usize::from(id)].get_or_insert_with(|| {
            Box::new(TermFacts {
                replacement: None,
                bounds: Interval::ALL,
                exact: false,
                inequalities: SmallVec::new(),
            })
        });
        match &mut fact {
            Fact::Replacement(_) if facts.replacement.is_some() => return,
            Fact::Exact if facts.exact => return,
            Fact::Replacement(by) => facts.replacement = Some(*by),
            Fact::Bounds(bounds) => std::mem::swap(&mut facts.bounds, bounds),
            Fact::Exact => {
                facts.exact = true;
                self.exact.push(id);
            }
            Fact::Inequality(sum) => facts.inequalities.push(*sum),
        }
        self.entries.push((id, fact));
        self.advance();
    }

    pub fn advance(&mut self) {
        self.epochs_used += 1;
        self.epoch = self.epochs_used;
    }

    pub fn mark(&self) -> Mark {
        Mark { entries: self.entries.len(), epoch: self.epoch }
    }

    pub fn undo(&mut self, mark: Mark) {
        for (id, fact) in self.entries.drain(mark.entries..).rev() {
            let Some(facts) = &mut self.facts[usize::from(id)] else { continue };
            match fact {
                Fact::Replacement(_) => facts.replacement = None,
                Fact::Bounds(before) => facts.bounds = before,
                Fact::Exact => {
                    facts.exact = false;
                    self.exact.pop();
                }
                Fact::Inequality(_) => drop(facts.inequalities.pop()),
            }
        }
        self.epoch = mark.epoch;
    }
}
