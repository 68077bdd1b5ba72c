//! The solver, behind a cell that is borrowed for one call at a time, so that calls can nest in an expression.

use std::cell::RefCell;

use crate::{Cond, Contradiction, Dim, Expr, Interval, Scope, Solver, Symbol};

/// A [`Solver`] whose methods take `&self`.
#[derive(Default)]
pub struct SharedSolver(RefCell<Solver>);

macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        #[inline]
        pub fn $name(&self, $($argument: $ty),*) $(-> $result)? {
            self.0.borrow_mut().$name($($argument),*)
        }
    )*};
}

/// A closure that is given to one of these runs while the solver is borrowed, and must not come back to it.
#[allow(missing_docs, reason = "they are the solver's methods")]
impl SharedSolver {
    #[inline]
    pub fn with<T>(&self, work: impl FnOnce(&mut Solver) -> T) -> T {
        work(&mut self.0.borrow_mut())
    }

    pub fn supposing<T>(&self, cond: Cond, then: impl FnOnce(&mut Solver) -> T) -> Option<T> {
        self.0.borrow_mut().supposing(cond, then)
    }

    pub fn import<'e>(&self, expr: &'e Expr, variable: &mut dyn FnMut(&str) -> Option<Dim>) -> Result<Dim, &'e str> {
        self.0.borrow_mut().import(expr, variable)
    }

    pub fn import_cond<'e>(
        &self,
        expr: &'e Expr,
        variable: &mut dyn FnMut(&str) -> Option<Dim>,
    ) -> Result<Cond, &'e str> {
        self.0.borrow_mut().import_cond(expr, variable)
    }

    forward! {
        export(dim: Dim, name: &mut dyn FnMut(Symbol) -> std::sync::Arc<str>) -> Option<Expr>;
        export_cond(cond: Cond, name: &mut dyn FnMut(Symbol) -> std::sync::Arc<str>) -> Option<Expr>;
        substitute(dim: Dim, by: &mut dyn FnMut(Symbol) -> Option<Dim>) -> Dim;

        given(bounds: Interval) -> (Symbol, Dim);
        next_symbol() -> Symbol;
        initial_bounds(symbol: Symbol) -> Interval;
        epoch() -> u32;
        as_symbol(dim: Dim) -> Option<Symbol>;
        newest_unknown(dim: Dim) -> Option<Symbol>;
        symbols(dim: Dim) -> Vec<Symbol>;
        complexity(dim: Dim) -> u32;
        is_partial(dim: Dim) -> bool;
        degree_terms(dim: Dim) -> Vec<(Dim, i64)>;
        condition_in(dim: Dim) -> Option<Cond>;
        as_inequality(cond: Cond) -> Option<Dim>;
        conjuncts(cond: Cond) -> Vec<Cond>;

        enter() -> Scope;
        leave(scope: Scope);
        keep(scope: Scope);
        portable(dims: &mut [Dim], scope: Scope);
        learn(cond: Cond) -> Result<(), Contradiction>;
        bounds_from(cond: Cond) -> Option<Cond>;
        commit();
        shortest(dim: Dim) -> Dim;
        decide(cond: Cond) -> Option<bool>;
        resolve(dim: Dim) -> Dim;
        resolve_cond(cond: Cond) -> Cond;
        bounds(dim: Dim) -> Interval;
        tidy(dim: Dim) -> Dim;

        add(a: Dim, b: Dim) -> Dim;
        sub(a: Dim, b: Dim) -> Dim;
        mul(a: Dim, b: Dim) -> Dim;
        select(cond: Cond, then: Dim, otherwise: Dim) -> Dim;
        equal(a: Dim, b: Dim) -> Cond;
        at_least(a: Dim, b: Dim) -> Cond;
        greater(a: Dim, b: Dim) -> Cond;
        is_true(dim: Dim) -> Cond;
        not(cond: Cond) -> Cond;
        and(a: Cond, b: Cond) -> Cond;
    }
}
