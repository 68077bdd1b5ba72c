//! Computing with dims, for a rewrite that must find another way to a size.

use std::sync::Arc;

use shapecheck_dim::{Arithmetic, Dim, Expr, Symbol};

use super::Questions;

/// An operation on two integers. Division and remainder round down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Min,
    Max,
}

/// An operation with its operands.
pub type Calculation = (Operation, [Dim; 2]);

/// # Arithmetic
impl Questions<'_> {
    /// The result of an operation, in its simplest form.
    pub fn compute(&self, operation: Operation, a: Dim, b: Dim) -> Dim {
        self.resolve(self.engine.solver().with(|solver| match operation {
            Operation::Add => solver.add(a, b),
            Operation::Sub => solver.sub(a, b),
            Operation::Mul => solver.mul(a, b),
            Operation::Div => solver.floor_div(a, b),
            Operation::Mod => solver.modulo(a, b),
            Operation::Min => solver.min(a, b),
            Operation::Max => solver.max(a, b),
        }))
    }

    /// The product of some sizes.
    pub fn product(&self, sizes: &[Dim]) -> Dim {
        self.resolve(self.engine.solver().with(|solver| solver.product(sizes.iter().copied())))
    }

    /// The value of a dim where each symbol is some large number. It is a hint at relations, and proves none.
    pub fn sample(&self, dim: Dim) -> Option<i64> {
        let number = |symbol: Symbol| 10_007 + 7_919 * (symbol.index() as i64 % 64);
        self.engine.solver().substitute(dim, &mut |symbol| Some(number(symbol).into())).constant()
    }

    /// Each part of a dim's formula, with the calculation that gives it. For `2*n + 1` those are `2*n` and the whole.
    pub fn calculations(&self, dim: Dim) -> Vec<(Dim, Calculation)> {
        let (mut symbols, mut found) = (Vec::new(), Vec::new());
        let formula = self.engine.solver().export(dim, &mut |symbol| {
            symbols.push(self.engine.symbols.borrow().entry(symbol).dim);
            Arc::from((symbols.len() - 1).to_string())
        });
        let whole = formula.and_then(|formula| self.take_apart(&formula, &symbols, &mut found));
        // The parts may add up to another spelling of the dim.
        if let Some(last) = found.last_mut().filter(|last| Some(last.0) == whole) {
            last.0 = dim;
        }
        found
    }

    fn take_apart(&self, formula: &Expr, symbols: &[Dim], found: &mut Vec<(Dim, Calculation)>) -> Option<Dim> {
        let (operation, first) = match formula {
            Expr::Int(number) => return Some((*number).into()),
            Expr::Name(place) => return Some(self.resolve(*symbols.get(place.parse::<usize>().ok()?)?)),
            Expr::Neg(_) => (Operation::Sub, Some(Dim::Const(0))),
            Expr::Binary(Arithmetic::Add, _) => (Operation::Add, None),
            Expr::Binary(Arithmetic::Sub, _) => (Operation::Sub, None),
            Expr::Binary(Arithmetic::Mul, _) => (Operation::Mul, None),
            Expr::Binary(Arithmetic::FloorDiv, _) => (Operation::Div, None),
            Expr::Binary(Arithmetic::Mod, _) => (Operation::Mod, None),
            Expr::Min(_) => (Operation::Min, None),
            Expr::Max(_) => (Operation::Max, None),
            _ => return None,
        };
        let mut so_far = first;
        for operand in formula.operands() {
            let next = self.take_apart(operand, symbols, found)?;
            so_far = Some(so_far.map_or(next, |left| {
                let result = self.compute(operation, left, next);
                found.push((result, (operation, [left, next])));
                result
            }));
        }
        so_far.filter(|it| it.is_known())
    }
}
