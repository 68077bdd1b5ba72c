//! Questions about sizes. An answer holds on every run that completes and meets the assumptions.

use std::sync::Arc;

use shapecheck_dim::{Cond, Dim, Expr, Solver};
use shapecheck_onnx::ValueId;
use shapecheck_types::internal::*;

use super::Questions;
use crate::walk::Engine;
use crate::{Condition, Error, Formula, Type};

/// Numbers that a size never passes. They need not be the tightest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bounds {
    /// A lower bound, if one is known.
    pub at_least: Option<i64>,
    /// An upper bound, if one is known.
    pub at_most: Option<i64>,
}

/// # Questions about formulas
///
/// These are the methods of the same names on `shapecheck::Analysis`.
impl Questions<'_> {
    /// Simplifies a formula over this analysis's input sizes and unknowns by what the model requires.
    pub fn simplify(&self, formula: &Formula) -> Result<Formula, Error> {
        let Some(expr) = formula.expr() else { return Ok(Formula::UNKNOWN) };
        let engine = &*self.engine;
        let imported = engine.solver().import(expr, &mut |name| engine.dim_named(name));
        let unknown = |name| Error::no_such_name("size", name, engine.inputs.names.iter().map(|name| &**name));
        let dim = engine.resolve(imported.map_err(unknown)?);
        let dim = engine.solver().tidy(dim);
        Ok(engine.formula(dim))
    }

    /// Whether a condition holds. Its names are this analysis's input sizes and unknowns.
    pub fn decide(&self, condition: &Condition) -> Option<bool> {
        let engine = &*self.engine;
        let cond = engine.import_condition(condition)?;
        engine.solver().decide(cond)
    }

    /// Whether `a == b`.
    pub fn equal(&self, a: &Formula, b: &Formula) -> Option<bool> {
        self.compare(a, b, Solver::equal)
    }

    /// Whether `a <= b`.
    pub fn at_most(&self, a: &Formula, b: &Formula) -> Option<bool> {
        self.compare(b, a, Solver::at_least)
    }

    /// Whether a size is a multiple of a number. Only 0 is a multiple of 0.
    pub fn divisible(&self, size: &Formula, divisor: i64) -> Option<bool> {
        self.compare(size, &divisor.checked_abs()?.into(), |solver, size, by| {
            let rest = if divisor == 0 { size } else { solver.modulo(size, by) };
            solver.equal(rest, Dim::Const(0))
        })
    }

    /// Bounds of a size.
    pub fn bounds(&self, size: &Formula) -> Bounds {
        let engine = &*self.engine;
        let Some(dim) = import(engine, size) else { return Bounds::default() };
        let bounds = engine.solver().bounds(dim);
        // The ends of the range stand for no bound.
        let bound = |bound: i64, end: i64| dim.constant().or((bound != end).then_some(bound));
        Bounds { at_least: bound(bounds.least, i64::MIN), at_most: bound(bounds.greatest, i64::MAX) }
    }

    /// A size at the given sizes, with the help of the pins and of the equalities that the model requires.
    ///
    /// `None` if they do not settle it, if the model has no size of some name, or if it is known to reject them.
    pub fn evaluate(&self, size: &Formula, sizes: &[(&str, i64)]) -> Option<i64> {
        let engine = &*self.engine;
        let dim = import(engine, size)?;
        let given = sizes.iter().map(|&(name, value)| Some((engine.dim_named(name)?, Dim::Const(value))));
        let given = given.collect::<Option<Vec<_>>>()?;
        let solver = engine.solver();
        let scope = solver.enter();
        let is_accepted = given.into_iter().all(|(named, value)| {
            let equal = solver.equal(named, value);
            solver.learn(equal).is_ok()
        });
        let value_of = |name: &str| solver.resolve(engine.dim_named(name)?).constant();
        // The solver gives a division by zero some value, so it is asked only where a name has none.
        let value = match size.names().into_iter().all(|name| value_of(name).is_some()) {
            true => size.evaluate(value_of).and_then(|value| value.try_into().ok()),
            false => solver.resolve(dim).constant(),
        };
        solver.leave(scope);
        value.filter(|_| is_accepted)
    }

    /// Whether two dense tensors take the same number of bytes.
    pub fn same_bytes(&self, a: ValueId, b: ValueId) -> Option<bool> {
        answer(&self.engine, self.bytes(a)?, self.bytes(b)?, Solver::equal)
    }

    /// The number of bytes in a dense tensor.
    pub fn byte_size(&self, value: ValueId) -> Formula {
        self.bytes(value).map_or(Formula::UNKNOWN, |bytes| self.formula(bytes))
    }

    fn bytes(&self, value: ValueId) -> Option<Dim> {
        let Type::Tensor(tensor) = self.facts.shown_dims(value) else { return None };
        let (bits, shape) = (i64::from(tensor.elem?.bits()?), tensor.shape.as_ref()?);
        let solver = self.engine.solver();
        let (unit, per_byte) = if bits % 8 == 0 { (bits / 8, 1) } else { (bits, 8) };
        let units = shape.iter().fold(Dim::Const(unit), |product, &size| solver.mul(product, size));
        let bytes = solver.with(|solver| solver.ceil_div(units, Dim::Const(per_byte)));
        Some(solver.resolve(bytes)).filter(|bytes| bytes.is_known())
    }

    fn compare(&self, a: &Formula, b: &Formula, relation: impl FnOnce(&mut Solver, Dim, Dim) -> Cond) -> Option<bool> {
        let engine = &*self.engine;
        answer(engine, import(engine, a)?, import(engine, b)?, relation)
    }
}

fn answer(engine: &Engine, a: Dim, b: Dim, relation: impl FnOnce(&mut Solver, Dim, Dim) -> Cond) -> Option<bool> {
    let solver = engine.solver();
    let cond = solver.with(|solver| relation(solver, a, b));
    solver.decide(cond)
}

fn import(engine: &Engine, formula: &Formula) -> Option<Dim> {
    let expr = formula.expr().filter(|expr| is_ours(engine, expr))?;
    let imported = engine.solver().import(expr, &mut |name| engine.dim_named(name));
    imported.ok().filter(|dim| dim.is_known())
}

/// Every analysis makes up the same names, but the formulas that this one gives share its very strings.
fn is_ours(engine: &Engine, expr: &Expr) -> bool {
    let Expr::Name(name) = expr else { return expr.operands().iter().all(|operand| is_ours(engine, operand)) };
    let symbols = engine.symbols.borrow();
    let own = symbols.find(name).and_then(|entry| entry.name.as_ref());
    engine.inputs.size(name).is_some() || own.is_some_and(|own| Arc::ptr_eq(own, name))
}
