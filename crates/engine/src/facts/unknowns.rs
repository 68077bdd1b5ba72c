//! The names in formulas that are not the model's own.

use rustc_hash::FxHashSet;
use shapecheck_dim::{Dim, Expr, Interval, Symbol};
use shapecheck_types::internal::*;

use super::{Questions, Site};
use crate::walk::Engine;
use crate::walk::symbols::Meaning;
use crate::{Cause, Formula, Location};

/// A size that has a made-up name. It stands for one size throughout a run or, inside a loop's body, a trip.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unknown {
    /// The name in formulas.
    pub name: String,
    /// Why it is no formula of the input sizes.
    pub cause: Cause,
    /// The node at which that began.
    pub node: Option<Location>,
    /// The input at which that began, where it was no node.
    pub input: Option<String>,
    /// If it stands for an element of a small integer tensor, the value's path and the element's
    /// position in row-major order.
    pub element: Option<(String, usize)>,
    /// A lower bound, if one is known.
    pub at_least: Option<i64>,
    /// An upper bound, or [`Formula::UNKNOWN`].
    pub at_most: Formula,
    /// An upper bound that has no unknown in it, and so is a number or a formula of the input sizes. It is where the
    /// chain of bounds from `at_most` ends. [`Formula::UNKNOWN`] if there is none.
    pub ceiling: Formula,
}

/// The most bounds that are followed for one ceiling.
const MAX_CHAINED: usize = 64;

impl Questions<'_> {
    /// The made-up names that occur in the types, in the order of the model.
    pub fn unknowns(&self) -> Vec<Unknown> {
        let engine = &*self.engine;
        let sizes = self.facts.distinct_types().flat_map(|(ty, _)| ty.sizes());
        let sizes: FxHashSet<_> = sizes.filter(|&size| engine.loss_in(size).is_some()).collect();
        let mut symbols: Vec<Symbol> = sizes.into_iter().flat_map(|size| engine.solver().symbols(size)).collect();
        symbols.sort_unstable();
        symbols.dedup();
        symbols.into_iter().filter_map(|symbol| self.unknown(symbol)).collect()
    }

    /// What a symbol stands for. `None` for an input size.
    pub fn unknown(&self, symbol: Symbol) -> Option<Unknown> {
        Unknown::of(&self.engine, symbol)
    }
}

impl Unknown {
    fn of(engine: &Engine, symbol: Symbol) -> Option<Self> {
        let meaning = engine.meaning(symbol);
        let (loss, dim) = (meaning.loss()?, engine.symbols.borrow().entry(symbol).dim);
        let bounds = engine.solver().bounds(dim);
        let is_short =
            |bound: &Formula| bound.expr().is_some_and(|expr| expr.width() <= super::describe::MAX_INEXACT_WIDTH);
        let at_most = engine.symbols.borrow().entry(symbol).at_most;
        let stated =
            Some(engine.formula_if_named(engine.resolve(at_most))).filter(is_short).unwrap_or(Formula::UNKNOWN);
        let is_tighter = bounds.greatest < Interval::SIZE.greatest
            && stated.constant().is_none_or(|stated| bounds.greatest < stated);
        let (node, input) = loss.site.place(&engine.model);
        Some(Self {
            name: engine.name(symbol).to_string(),
            cause: loss.cause,
            node,
            input,
            element: match meaning {
                Meaning::Element { value, index, .. } => Some((engine.model.value_path(value), index)),
                _ => None,
            },
            at_least: Some(bounds.least).filter(|&least| least > i32::MIN.into()),
            at_most: if is_tighter && stated.names().is_empty() { bounds.greatest.into() } else { stated },
            ceiling: Some(engine.formula(ceiling(engine, symbol, &mut (0..MAX_CHAINED))))
                .filter(is_short)
                .unwrap_or(Formula::UNKNOWN),
        })
    }
}

/// A symbol's upper bound, with each unknown in that replaced by its own.
fn ceiling(engine: &Engine, symbol: Symbol, steps: &mut std::ops::Range<usize>) -> Dim {
    let (solver, symbols) = (engine.solver(), engine.symbols.borrow());
    let (dim, stated) = (symbols.entry(symbol).dim, engine.resolve(symbols.entry(symbol).at_most));
    // These symbols may have no names yet, and must get none.
    let inner = solver.symbols(stated);
    let stated = solver.export(stated, &mut |symbol| format!("{}", symbol.index()).into());
    let symbol_at = |name: &str| inner.iter().copied().find(|symbol| symbol.index().to_string() == name);
    let mut ceilings = Vec::new();
    let bound = stated.filter(|_| steps.next().is_some()).and_then(|stated| {
        stated.bound(true, &mut |name, is_upper| {
            let (symbol, entry) = symbol_at(name).map(|symbol| (symbol, symbols.entry(symbol)))?;
            if !is_upper && entry.meaning != Meaning::InputSize {
                return Some(solver.bounds(entry.dim).least).filter(|&least| least > i64::MIN).map(Expr::Int);
            }
            ceilings.push(if entry.meaning == Meaning::InputSize { entry.dim } else { ceiling(engine, symbol, steps) });
            ceilings.last()?.is_known().then(|| Expr::Name((ceilings.len() - 1).to_string().into()))
        })
    });
    let import =
        |bound: Expr| solver.import(&bound, &mut |name| ceilings.get(name.parse::<usize>().ok()?).copied()).ok();
    let number = Some(solver.bounds(dim).greatest).filter(|&most| most < Interval::SIZE.greatest).map(Dim::Const);
    let all = bound.and_then(import).into_iter().filter(|bound| bound.is_known()).chain(number);
    all.reduce(|a, b| solver.with(|solver| solver.min(a, b))).unwrap_or(Dim::Unknown)
}

impl Site {
    /// The node, or else the name of the input.
    pub fn place(self, model: &shapecheck_onnx::Model) -> (Option<Location>, Option<String>) {
        match self {
            Self::Node(node) => (Some(model.locate(node)), None),
            Self::Value(value) => (None, Some(model.value_name(value).into())),
        }
    }
}
