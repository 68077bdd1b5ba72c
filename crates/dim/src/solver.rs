//! The solver's state: symbols, scopes, and bringing terms up to date with the facts.

use egg::{Id, Language};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::journal::{Journal, Mark};
use crate::poly::Poly;
use crate::refute::Samples;
use crate::store::{Ids, Op, Term, Terms};
use crate::{Cond, Dim, Expr, Interval, Symbol, TermId};

/// The longest chain of replacements that is followed at once. A longer one leaves a term that is right but stale.
const MAX_RESOLVE_DEPTH: u32 = 96;

/// The most steps in bringing one term up to date, and in drawing the consequences of one condition. Equalities between
/// products can lead to ever larger ones.
pub(crate) const MAX_STEPS: u64 = 1 << 12;

/// How deep rewrites may nest, and how many one of them may lead to. Facts can make any rule feed another.
const MAX_REWRITE_DEPTH: u32 = 48;
const MAX_REWRITES: u32 = 2000;

/// An operation whose results are memoised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    Add,
    Sub,
    Mul,
    FloorDiv,
    Min,
    Max,
    Broadcast,
    Broadcastable,
    Equal,
    AtLeast,
    Not,
    And,
    Or,
    Tidy,
    IsExact,
}

/// A result, and the epoch of the facts under which it was computed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cached<T> {
    pub epoch: u32,
    pub value: T,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Caches {
    pub resolved: Cached<Dim>,
    pub range: Cached<Interval>,
    pub samples: Cached<Samples>,
    /// The last search for a counterexample that came to the term, and the last that took it as a fact.
    pub reached: u64,
    pub listed: u64,
}

/// An open scope. What is learned in it is forgotten by [`Solver::leave`].
#[derive(Debug)]
#[must_use]
pub struct Scope {
    mark: Mark,
    equalities: usize,
}

/// Builds dims and conditions, learns facts about them, and decides what follows.
#[derive(Clone, Debug)]
pub struct Solver {
    pub(crate) store: Terms,
    pub(crate) journal: Journal,
    pub(crate) symbol_bounds: Vec<Interval>,
    /// The unknowns that stand for no size, and so may be as large as their bounds say.
    numbers: FxHashSet<Symbol>,
    /// For each variable, the terms that contain it and have had facts. They are restated when it changes.
    pub(crate) watchers: FxHashMap<Id, Vec<Id>>,
    /// Equalities that the e-graph has not been told yet.
    pub(crate) equalities: Vec<(Id, Id)>,
    /// How many classes the e-graph has gone through after unions.
    pub(crate) visits: usize,
    pub(crate) open_scopes: usize,
    /// The form with one division of each formula in `x` that was tidied, by the least value of `x`.
    pub(crate) fitted: FxHashMap<(Expr, i64), Option<Expr>>,
    /// The number of searches for a counterexample so far.
    pub(crate) searches: u64,
    /// The steps of proofs and the products of two monomials so far, by which other work is limited.
    pub(crate) steps: u64,
    /// Their number when the outermost resolving began.
    steps_before_resolving: u64,
    caches: Vec<Caches>,
    memo: FxHashMap<(Operation, Dim, Dim), Cached<Dim>>,
    resolve_depth: u32,
    rewrite_depth: u32,
    rewrites: u32,
}

impl Default for Solver {
    fn default() -> Self {
        Self::new()
    }
}

impl Solver {
    /// A solver with no symbols and no facts.
    pub fn new() -> Self {
        Self {
            store: Terms::new(),
            journal: Journal::default(),
            symbol_bounds: Vec::new(),
            numbers: FxHashSet::default(),
            watchers: FxHashMap::default(),
            equalities: Vec::new(),
            visits: 0,
            open_scopes: 0,
            fitted: FxHashMap::default(),
            searches: 0,
            steps: 0,
            steps_before_resolving: 0,
            caches: Vec::new(),
            memo: FxHashMap::default(),
            resolve_depth: 0,
            rewrite_depth: 0,
            rewrites: 0,
        }
    }

    /// A new symbol in terms of which results should be expressed, such as an input size.
    pub fn given(&mut self, bounds: Interval) -> (Symbol, Dim) {
        self.symbol(bounds, false)
    }

    /// A new symbol that an equality eliminates in favour of given symbols and older unknowns.
    pub fn unknown(&mut self, bounds: Interval) -> (Symbol, Dim) {
        self.symbol(bounds, true)
    }

    /// The same for an integer that is no size.
    pub fn number(&mut self, bounds: Interval) -> (Symbol, Dim) {
        self.numbers.insert(self.next_symbol());
        self.unknown(bounds)
    }

    /// Says that `dim` is a size. If it is a [number](Self::number), it no longer counts as one. A scope could not take
    /// that back, so inside one this does nothing.
    pub fn note_size(&mut self, dim: Dim) {
        if let Some(symbol) = self.as_symbol(dim).filter(|_| self.open_scopes == 0) {
            self.numbers.remove(&symbol);
        }
    }

    /// Whether a symbol is a [number](Self::number) that is no size.
    pub fn is_number(&self, symbol: Symbol) -> bool {
        self.numbers.contains(&symbol)
    }

    fn symbol(&mut self, bounds: Interval, unknown: bool) -> (Symbol, Dim) {
        let symbol = self.next_symbol();
        self.symbol_bounds.push(bounds);
        (symbol, Dim::term(self.store.add_leaf(Term::Symbol(symbol), unknown.then_some(symbol))))
    }

    /// A symbol itself, whatever may have replaced it.
    pub(crate) fn dim_of_symbol(&mut self, symbol: Symbol) -> Option<Dim> {
        self.store.add(Term::Symbol(symbol)).map(Dim::term)
    }

    /// The symbol that will be made next. Every symbol made from now on is at least this.
    pub fn next_symbol(&self) -> Symbol {
        Symbol(self.symbol_bounds.len() as u32)
    }

    /// The bounds that a symbol was made with.
    pub fn initial_bounds(&self, symbol: Symbol) -> Interval {
        self.symbol_bounds[symbol.index()]
    }

    /// The symbol that `dim` is, if it is one.
    pub fn as_symbol(&self, dim: Dim) -> Option<Symbol> {
        let Dim::Term(TermId(id)) = dim else { return None };
        match self.store.term(id) {
            Term::Symbol(symbol) => Some(*symbol),
            _ => None,
        }
    }

    /// The newest symbol of `dim` that is not a given one.
    #[inline]
    pub fn newest_unknown(&self, dim: Dim) -> Option<Symbol> {
        let Dim::Term(TermId(id)) = dim else { return None };
        self.store.outline(id).newest_unknown
    }

    /// The number of nodes in the formula.
    pub fn complexity(&self, dim: Dim) -> u32 {
        let Dim::Term(TermId(id)) = dim else { return 0 };
        self.store.outline(id).size
    }

    pub(crate) fn size_of(&self, poly: &Poly) -> u32 {
        poly.terms.iter().map(|term| self.store.outline(term.0).size).sum()
    }

    /// Whether `dim` has a value only where some requirement holds: a broadcast, or a division by a formula.
    pub fn is_partial(&self, dim: Dim) -> bool {
        matches!(dim, Dim::Term(TermId(id)) if self.store.outline(id).partial)
    }

    /// The symbols that occur in `dim`, in order.
    pub fn symbols(&self, dim: Dim) -> Vec<Symbol> {
        let Dim::Term(TermId(id)) = dim else { return Vec::new() };
        let (mut symbols, mut pending) = (Vec::new(), vec![id]);
        while let Some(id) = pending.pop() {
            match self.store.term(id) {
                Term::Symbol(symbol) => symbols.push(*symbol),
                term => pending.extend(term.children()),
            }
        }
        symbols.sort_unstable();
        symbols.dedup();
        symbols
    }

    /// Whether `dim` may be taken to lie within `-limit - 1..=limit`. Arithmetic on sizes is taken not to overflow, so a
    /// formula of those alone may. A [number](Self::number) is no size, and neither is a huge constant.
    pub fn stays_within(&mut self, dim: Dim, limit: i64) -> bool {
        let (dim, bounds) = (self.resolve(dim), self.bounds(dim));
        -limit - 1 <= bounds.least && bounds.greatest <= limit
            || matches!(dim, Dim::Term(_))
                && self.largest_number(dim) <= Interval::SIZE.greatest as u64
                && !self.symbols(dim).iter().any(|symbol| self.numbers.contains(symbol))
    }

    /// The greatest magnitude of a number that occurs in `dim`.
    pub fn largest_number(&self, dim: Dim) -> u64 {
        let Dim::Term(TermId(id)) = dim else { return dim.constant().map_or(0, i64::unsigned_abs) };
        let term = self.store.term(id);
        let own = match term {
            Term::Sum { constant, coefficients, .. } => {
                coefficients.iter().chain([constant]).map(|it| it.unsigned_abs()).max()
            }
            Term::Constant(value) => Some(value.unsigned_abs()),
            _ => None,
        };
        term.children().iter().map(|&child| self.largest_number(self.store.dim(child))).chain(own).max().unwrap_or(0)
    }

    /// A number that names the current facts: while it is the same, so is every result.
    #[inline]
    pub fn epoch(&self) -> u32 {
        self.journal.epoch()
    }

    /// Opens a scope. Scopes are left in the reverse order.
    pub fn enter(&mut self) -> Scope {
        self.open_scopes += 1;
        Scope { mark: self.journal.mark(), equalities: self.equalities.len() }
    }

    /// Forgets what was learned in the scope. Its dims stay valid as formulas.
    pub fn leave(&mut self, scope: Scope) {
        self.journal.undo(scope.mark);
        self.equalities.truncate(scope.equalities);
        self.open_scopes -= 1;
    }

    /// Ends the scope, and keeps what was learned in it.
    pub fn keep(&mut self, _scope: Scope) {
        self.open_scopes -= 1;
    }

    /// The normal form of `dim` under the current facts.
    #[inline]
    pub fn resolve(&mut self, dim: Dim) -> Dim {
        match dim {
            Dim::Term(TermId(id)) => self.resolve_id(id),
            other => other,
        }
    }

    /// The normal form of `cond` under the current facts.
    pub fn resolve_cond(&mut self, cond: Cond) -> Cond {
        Cond(self.resolve(cond.0))
    }

    pub(crate) fn resolve_id(&mut self, id: Id) -> Dim {
        let epoch = self.epoch();
        let cached = self.caches(id).resolved;
        if cached.epoch == epoch {
            return cached.value;
        }
        let itself = self.store.dim(id);
        if self.resolve_depth == 0 {
            self.steps_before_resolving = self.steps;
        }
        if self.resolve_depth >= MAX_RESOLVE_DEPTH || self.steps - self.steps_before_resolving > MAX_STEPS {
            return itself;
        }
        // Should the facts lead back to this term, it stands for itself there.
        self.caches(id).resolved = Cached { epoch, value: itself };
        self.resolve_depth += 1;
        let resolved = match self.journal.facts(id).and_then(|facts| facts.replacement) {
            Some(replacement) => self.resolve(replacement),
            None => self.restate(id),
        };
        self.resolve_depth -= 1;
        let value = if resolved.is_known() { resolved } else { itself };
        self.caches(id).resolved = Cached { epoch, value };
        value
    }

    /// Builds a term again from its resolved operands.
    pub(crate) fn restate(&mut self, id: Id) -> Dim {
        match self.store.op(id) {
            Some(Op::Quotient) if self.journal.is_exact(id) => Dim::term(id),
            _ => self.rebuild(id, &mut Self::resolve_id),
        }
    }

    /// `dim` with symbols replaced. Where `by` gives nothing, the symbol stays.
    pub fn substitute(&mut self, dim: Dim, by: &mut dyn FnMut(Symbol) -> Option<Dim>) -> Dim {
        let Dim::Term(TermId(id)) = dim else { return dim };
        match *self.store.term(id) {
            Term::Symbol(symbol) => self.resolve(by(symbol).unwrap_or(dim)),
            _ => self.rebuild(id, &mut |solver, child| solver.substitute(solver.store.dim(child), by)),
        }
    }

    pub(crate) fn rebuild(&mut self, id: Id, operand: &mut dyn FnMut(&mut Self, Id) -> Dim) -> Dim {
        let term = self.store.term(id).clone();
        let operands: SmallVec<[Dim; 4]> = term.children().iter().map(|&child| operand(self, child)).collect();
        let rebuilt = match term {
            Term::Constant(_) | Term::Symbol(_) => Some(self.store.dim(id)),
            Term::Sum { constant, coefficients, .. } => {
                let terms = coefficients.iter().zip(&operands).map(|(&factor, &dim)| Some((factor, self.poly(dim)?)));
                Poly::combination(constant, terms).and_then(|sum| self.dim_of(&sum))
            }
            Term::Apply(op, _) => self.apply(op, &operands),
        };
        rebuilt.unwrap_or(Dim::Unknown)
    }

    pub(crate) fn apply(&mut self, op: Op, operands: &[Dim]) -> Option<Dim> {
        let conds = || operands.iter().map(|&dim| Cond(dim));
        Some(match op {
            Op::Product => self.product(operands.iter().copied()),
            Op::Div | Op::Quotient => self.divide(operands[0], operands[1])?,
            Op::Min | Op::Max => {
                let polys = operands.iter().map(|&dim| self.poly(dim)).collect::<Option<_>>()?;
                let extremum = self.extremum(op, polys)?;
                self.dim_of(&extremum)?
            }
            Op::Broadcast => self.broadcast_all(operands)?,
            Op::NonNegative => self.non_negative(&self.poly(operands[0])?)?.0,
            Op::Zero => self.is_zero(&self.poly(operands[0])?)?.0,
            Op::NonZero => {
                let zero = self.is_zero(&self.poly(operands[0])?)?;
                self.negate(zero)?.0
            }
            Op::Any | Op::All => self.connect(op, conds())?.0,
        })
    }

    #[inline]
    pub(crate) fn caches(&mut self, id: Id) -> &mut Caches {
        let index = usize::from(id);
        if index >= self.caches.len() {
            self.grow_caches(index + 1);
        }
        &mut self.caches[index]
    }

    #[cold]
    fn grow_caches(&mut self, len: usize) {
        fn never<T>(value: T) -> Cached<T> {
            Cached { epoch: u32::MAX, value }
        }
        let (resolved, range, samples) = (never(Dim::Unknown), never(Interval::ALL), never(Samples::default()));
        self.caches.resize(len, Caches { resolved, range, samples, reached: 0, listed: 0 });
    }

    /// Computes an operation on resolved operands, once for each set of facts.
    pub(crate) fn memoised(
        &mut self,
        operation: Operation,
        a: Dim,
        b: Dim,
        compute: impl FnOnce(&mut Self, Dim, Dim) -> Option<Dim>,
    ) -> Dim {
        self.remembered((operation, a, b), |solver| {
            let (x, y) = (solver.resolve(a), solver.resolve(b));
            compute(solver, x, y).unwrap_or(Dim::Unknown)
        })
    }

    /// The same for work that takes its operands as they stand.
    pub(crate) fn remembered(&mut self, key: (Operation, Dim, Dim), compute: impl FnOnce(&mut Self) -> Dim) -> Dim {
        let epoch = self.epoch();
        if let Some(cached) = self.memo.get(&key).filter(|cached| cached.epoch == epoch) {
            return cached.value;
        }
        let value = compute(self);
        // Inside a rewrite, an unknown may only mean that its budget ran out.
        if value.is_known() || self.rewrite_depth == 0 {
            self.memo.insert(key, Cached { epoch, value });
        }
        value
    }

    /// Runs a rule that can lead back to itself, or gives up once the outermost such rule has spent its budget.
    pub(crate) fn rewrite<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.rewrite_depth == 0 {
            self.rewrites = 0;
        }
        if self.rewrite_depth == MAX_REWRITE_DEPTH || self.rewrites == MAX_REWRITES {
            return None;
        }
        self.rewrites += 1;
        self.rewrite_depth += 1;
        let result = rule(self);
        self.rewrite_depth -= 1;
        result
    }

    /// Stores an application to resolved operands, and returns it or the dim that has replaced it.
    pub(crate) fn make(&mut self, op: Op, operands: Ids) -> Option<Dim> {
        let id = self.store.add(Term::Apply(op, operands))?;
        Some(match self.journal.facts(id).and_then(|facts| facts.replacement) {
            Some(replacement) => self.resolve(replacement),
            None if self.store.has_unions() && self.store.best_atom(id) != id => {
                self.resolve_id(self.store.best_atom(id))
            }
            None => Dim::term(id),
        })
    }

    pub(crate) fn poly(&self, dim: Dim) -> Option<Poly> {
        match dim {
            Dim::Const(value) => Some(Poly::constant(value)),
            Dim::Term(TermId(id)) => Some(self.poly_of(id)),
            Dim::Unknown | Dim::Overflow => None,
        }
    }

    pub(crate) fn poly_of(&self, id: Id) -> Poly {
        match self.store.term(id) {
            Term::Constant(value) => Poly::constant(*value),
            Term::Sum { constant, coefficients, monomials } => {
                let mut poly = Poly::constant(*constant);
                monomials.iter().zip(coefficients).for_each(|(&id, &coefficient)| poly.terms.push((id, coefficient)));
                poly
            }
            _ => Poly::monomial(id, 1),
        }
    }

    pub(crate) fn id_of(&mut self, poly: &Poly) -> Option<Id> {
        match (poly.constant, poly.terms.as_slice()) {
            (constant, []) => self.store.id(Dim::Const(constant)),
            (0, &[(monomial, 1)]) => Some(monomial),
            (constant, terms) => {
                let (monomials, coefficients) = terms.iter().copied().unzip();
                self.store.add(Term::Sum { constant, coefficients, monomials })
            }
        }
    }

    pub(crate) fn dim_of(&mut self, poly: &Poly) -> Option<Dim> {
        let cancelled = self.cancel_exact_divisions(poly);
        let poly = cancelled.as_ref().unwrap_or(poly);
        match poly.as_constant() {
            Some(value) => Some(Dim::Const(value)),
            None => self.id_of(poly).map(Dim::term),
        }
    }
}
