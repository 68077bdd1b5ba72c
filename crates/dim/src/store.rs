//! The e-graph: every term, stored once, and the classes of terms that are equal on every run.

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use smallvec::SmallVec;

use crate::{Dim, Symbol};

/// The most nodes in a term, counted as a tree. It bounds the depth of every recursion over terms.
pub(crate) const MAX_TERM_SIZE: u32 = 300;

/// The most nodes in a term's formula, which would otherwise double with each level of some operators.
const MAX_SPELLED_SIZE: u32 = 4 * MAX_TERM_SIZE;

pub(crate) type Ids = SmallVec<[Id; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Op {
    /// Two or more atoms, sorted.
    Product,
    /// The floor of the first operand over the second.
    Div,
    /// `q` in `x = m*q + r`, with operands `x`, `m` and `r`. It replaces `x` once that congruence is known, so that
    /// divisibility needs no reasoning of its own: it shows in the coefficients.
    Quotient,
    Min,
    Max,
    /// The operand that is not 1, if any. It has a value only where the operands can be broadcast.
    Broadcast,
    NonNegative,
    Zero,
    NonZero,
    Any,
    All,
}

impl Op {
    pub fn is_condition(self) -> bool {
        matches!(self, Self::NonNegative | Self::Zero | Self::NonZero | Self::Any | Self::All)
    }
}

/// One node of a normal form. Everything but a constant, a sum and a product is an atom.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Term {
    Constant(i64),
    Symbol(Symbol),
    Sum { constant: i64, coefficients: SmallVec<[i64; 2]>, monomials: Ids },
    Apply(Op, Ids),
}

impl Language for Term {
    type Discriminant = std::mem::Discriminant<Self>;

    fn discriminant(&self) -> Self::Discriminant {
        std::mem::discriminant(self)
    }

    fn matches(&self, other: &Self) -> bool {
        let head = |term: &Self| term.clone().map_children(|_| Id::from(0));
        head(self) == head(other)
    }

    fn children(&self) -> &[Id] {
        match self {
            Self::Constant(_) | Self::Symbol(_) => &[],
            Self::Sum { monomials: ids, .. } | Self::Apply(_, ids) => ids,
        }
    }

    fn children_mut(&mut self) -> &mut [Id] {
        match self {
            Self::Constant(_) | Self::Symbol(_) => &mut [],
            Self::Sum { monomials: ids, .. } | Self::Apply(_, ids) => ids,
        }
    }
}

/// Keeps the best members of each class up to date as classes merge.
#[derive(Clone, Debug, Default)]
struct Members {
    /// By term.
    outlines: Vec<Outline>,
}

#[derive(Clone, Copy, Debug)]
struct Best {
    member: Id,
    /// Among the divisions, `min`s, `max`es and broadcasts.
    atom: Option<Id>,
}

impl Analysis<Term> for Members {
    type Data = Best;

    fn make(_: &mut EGraph<Term, Self>, term: &Term, id: Id) -> Best {
        let is_atom = matches!(term, Term::Apply(Op::Div | Op::Min | Op::Max | Op::Broadcast, _));
        Best { member: id, atom: is_atom.then_some(id) }
    }

    /// No class's best member depends on another's, so there is no change to pass on.
    fn merge(&mut self, kept: &mut Best, other: Best) -> DidMerge {
        let rank = |&id: &Id| (self.outlines[usize::from(id)].rank(), id);
        kept.member = std::cmp::min_by_key(kept.member, other.member, rank);
        kept.atom = kept.atom.into_iter().chain(other.atom).min_by_key(rank);
        DidMerge(false, false)
    }
}

/// What follows from a term's structure alone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outline {
    pub size: u32,
    spelled_size: u32,
    /// The newest symbol in the term that is not a given one.
    pub newest_unknown: Option<Symbol>,
    /// Whether the term has a value only where some requirement holds.
    pub partial: bool,
}

impl Outline {
    /// Orders equal terms, the best to show first.
    pub fn rank(self) -> impl Ord {
        (self.newest_unknown, self.partial, self.size)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Terms {
    graph: EGraph<Term, Members>,
    has_unions: bool,
}

impl Terms {
    pub fn new() -> Self {
        // With explanations on, egg gives each distinct term an id of its own even inside one class. An id therefore
        // always reads back as the term that was added, whatever was united since.
        Self { graph: EGraph::new(Members::default()).with_explanations_enabled(), has_unions: false }
    }

    #[inline]
    pub fn term(&self, id: Id) -> &Term {
        self.graph.id_to_node(id)
    }

    #[inline]
    pub fn outline(&self, id: Id) -> Outline {
        self.graph.analysis.outlines[usize::from(id)]
    }

    pub fn len(&self) -> usize {
        self.graph.analysis.outlines.len()
    }

    pub fn add_leaf(&mut self, leaf: Term, newest_unknown: Option<Symbol>) -> Id {
        self.insert(leaf, Outline { size: 1, spelled_size: 1, newest_unknown, partial: false })
    }

    /// Adds a term, unless it is past the size limit.
    pub fn add(&mut self, term: Term) -> Option<Id> {
        let partial = match &term {
            Term::Apply(Op::Div, operands) => self.dim(operands[1]).constant().is_none(),
            Term::Apply(op, _) => *op == Op::Broadcast,
            _ => false,
        };
        let copies = if matches!(term, Term::Apply(Op::Broadcast | Op::Zero | Op::NonZero, _)) { 2 } else { 1 };
        let outline = term.fold(Outline { size: 1, spelled_size: 1, newest_unknown: None, partial }, |whole, child| {
            let part = self.outline(child);
            Outline {
                size: whole.size.saturating_add(part.size),
                spelled_size: whole.spelled_size.saturating_add(copies * part.spelled_size),
                newest_unknown: whole.newest_unknown.max(part.newest_unknown),
                partial: whole.partial || part.partial,
            }
        });
        (outline.size <= MAX_TERM_SIZE && outline.spelled_size <= MAX_SPELLED_SIZE).then(|| self.insert(term, outline))
    }

    fn insert(&mut self, term: Term, outline: Outline) -> Id {
        let id = self.graph.add_uncanonical(term);
        if usize::from(id) == self.len() {
            self.graph.analysis.outlines.push(outline);
            // A term that is congruent to an older one joins its class without a merge.
            if self.has_unions {
                self.graph[id].data.member = self.best_member(id);
            }
        }
        id
    }

    #[inline]
    pub fn dim(&self, id: Id) -> Dim {
        match *self.term(id) {
            Term::Constant(value) => Dim::Const(value),
            _ => Dim::term(id),
        }
    }

    pub fn id(&mut self, dim: Dim) -> Option<Id> {
        match dim {
            Dim::Const(value) => Some(self.add_leaf(Term::Constant(value), None)),
            Dim::Term(term) => Some(term.0),
            Dim::Unknown | Dim::Overflow => None,
        }
    }

    /// The operator and operands of an application.
    #[inline]
    pub fn application(&self, id: Id) -> Option<(Op, &[Id])> {
        match self.term(id) {
            Term::Apply(op, operands) => Some((*op, operands)),
            _ => None,
        }
    }

    #[inline]
    pub fn op(&self, id: Id) -> Option<Op> {
        self.application(id).map(|(op, _)| op)
    }

    pub fn operands(&self, id: Id) -> Ids {
        Ids::from_slice(self.term(id).children())
    }

    /// The atoms of a monomial, sorted.
    pub fn factors(&self, monomial: Id) -> Ids {
        match self.application(monomial) {
            Some((Op::Product, factors)) => Ids::from_slice(factors),
            _ => Ids::from_slice(&[monomial]),
        }
    }

    /// The dividend and the divisor of a division by a constant.
    pub fn constant_division(&self, id: Id) -> Option<(Id, i64)> {
        match self.application(id)? {
            (Op::Div, &[dividend, divisor]) => Some((dividend, self.dim(divisor).constant()?)),
            _ => None,
        }
    }

    /// Whether `part` is `whole` or occurs in it. A quotient is as opaque as a symbol.
    pub fn contains(&self, whole: Id, part: Id) -> bool {
        whole == part
            || whole > part
                && self.op(whole) != Some(Op::Quotient)
                && self.term(whole).any(|id| self.contains(id, part))
    }

    /// Whether all symbols and quotients of a term are older than `variable`.
    pub fn has_only_variables_before(&self, id: Id, variable: Id) -> bool {
        let is_variable = matches!(self.term(id), Term::Symbol(_) | Term::Apply(Op::Quotient, _));
        id < variable || !is_variable && self.term(id).all(|child| self.has_only_variables_before(child, variable))
    }

    /// The first condition in a term.
    pub fn first_condition(&self, id: Id) -> Option<Id> {
        let inner = || self.term(id).children().iter().find_map(|&child| self.first_condition(child));
        self.op(id).filter(|op| op.is_condition()).map(|_| id).or_else(inner)
    }

    /// Collects the symbols and quotients of a term, each once.
    pub fn variables(&self, id: Id, found: &mut Ids) {
        match self.term(id) {
            Term::Symbol(_) | Term::Apply(Op::Quotient, _) if !found.contains(&id) => found.push(id),
            Term::Apply(Op::Quotient, _) => {}
            term => term.for_each(|child| self.variables(child, found)),
        }
    }

    pub fn same_class(&self, a: Id, b: Id) -> bool {
        self.graph.find(a) == self.graph.find(b)
    }

    #[inline]
    pub fn has_unions(&self) -> bool {
        self.has_unions
    }

    /// The best term to show among those that are equal to this one.
    pub fn best_member(&self, id: Id) -> Id {
        std::cmp::min_by_key(id, self.graph[id].data.member, |&member| self.outline(member).rank())
    }

    /// For a division, a `min`, a `max` or a broadcast, the one among those that stands for all that are equal to it.
    pub fn best_atom(&self, id: Id) -> Id {
        let is_atom = matches!(self.op(id), Some(Op::Div | Op::Min | Op::Max | Op::Broadcast));
        self.graph[id].data.atom.filter(|&best| is_atom && !self.contains(best, id)).unwrap_or(id)
    }

    /// Unites each pair, and then the terms that differ only in parts that are united.
    pub fn unite(&mut self, pairs: &[(Id, Id)]) {
        for &(a, b) in pairs {
            self.has_unions |= self.graph.union_trusted(a, b, "learned");
        }
        // egg times each rebuild, and its real clock spends a millisecond calibrating itself.
        quanta::with_clock(&quanta::Clock::mock().0, || self.graph.rebuild());
    }
}
