//! Formulas and conditions as Python holds them.

use std::collections::HashMap;

use pyo3::prelude::*;
use shapecheck::{Condition, ConditionKind, Formula, FormulaKind};

use crate::errors::{InputError, exception, parse};

/// The most operations and leaves in a tree that Python builds. Trees are walked by recursion, and share their parts,
/// so a loop that doubles one would soon hang.
const MAX_PARTS: usize = 2000;

/// A formula, or a condition as the formula that is 1 where it holds. The anonymous unknown stands for both.
#[pyclass(frozen, from_py_object, module = "shapecheck._native")]
#[derive(Clone)]
pub struct Tree(pub Formula);

/// An operand, and whether it stands for a condition.
type Operand = (Tree, bool);

impl Tree {
    /// `None` for the anonymous unknown.
    pub fn condition(&self) -> Option<Condition> {
        match self.0.kind() {
            FormulaKind::Indicator(condition) => Some(condition),
            _ => self.0.differs_from(0),
        }
    }

    fn limited(formula: Formula) -> PyResult<Self> {
        let (mut pending, mut count) = (vec![(Self(formula.clone()), false)], 0);
        while let Some((tree, is_condition)) = pending.pop() {
            count += 1;
            if count > MAX_PARTS {
                return Err(InputError::new_err(format!("the formula has more than {MAX_PARTS} parts")));
            }
            pending.extend(tree.parts(is_condition).1);
        }
        Ok(Self(formula))
    }
}

#[pymethods]
impl Tree {
    #[staticmethod]
    fn read(text: &str, is_condition: bool) -> PyResult<Self> {
        Ok(Self(if is_condition { parse::<Condition>(text)?.into() } else { parse(text)? }))
    }

    #[staticmethod]
    fn read_either(text: &str) -> PyResult<Self> {
        Self::read(text, false).or_else(|_| Self::read(text, true))
    }

    #[staticmethod]
    fn number(value: &Bound<PyAny>) -> PyResult<Self> {
        let too_large = |_| InputError::new_err(format!("{value} does not fit in 64 bits"));
        Ok(Self(value.extract::<i64>().map_err(too_large)?.into()))
    }

    #[staticmethod]
    fn name(name: &str) -> PyResult<Self> {
        Formula::name(name).map(Self).map_err(exception)
    }

    /// The inverse of `parts`, for the kinds that Python's operators make.
    #[staticmethod]
    fn apply(kind: &str, operands: Vec<Self>) -> PyResult<Self> {
        let indicator = |condition: Option<Condition>| condition.map_or(Formula::UNKNOWN, Formula::from);
        Self::limited(match (kind, &operands[..]) {
            ("add", [a, b]) => &a.0 + &b.0,
            ("sub", [a, b]) => &a.0 - &b.0,
            ("mul", [a, b]) => &a.0 * &b.0,
            ("floordiv", [a, b]) => a.0.floor_div(&b.0),
            ("mod", [a, b]) => a.0.modulo(&b.0),
            ("min", all) => Formula::min_of(all.iter().map(|it| it.0.clone())),
            ("max", all) => Formula::max_of(all.iter().map(|it| it.0.clone())),
            ("eq", [a, b]) => indicator(a.0.equals(&b.0)),
            ("ne", [a, b]) => indicator(a.0.differs_from(&b.0)),
            ("lt", [a, b]) => indicator(a.0.below(&b.0)),
            ("le", [a, b]) => indicator(a.0.at_most(&b.0)),
            ("gt", [a, b]) => indicator(a.0.above(&b.0)),
            ("ge", [a, b]) => indicator(a.0.at_least(&b.0)),
            ("not", [a]) => indicator(a.condition().map(|it| !it)),
            ("and", [a, b]) => indicator(a.condition().zip(b.condition()).map(|(a, b)| a & b)),
            ("or", [a, b]) => indicator(a.condition().zip(b.condition()).map(|(a, b)| a | b)),
            _ => return Err(InputError::new_err(format!("`{kind}` is no operation on {} operands", operands.len()))),
        })
    }

    /// The name of the outermost operation, and its operands.
    fn parts(&self, is_condition: bool) -> (&'static str, Vec<Operand>) {
        match self.0.kind() {
            FormulaKind::Indicator(condition) if is_condition => parts_of_condition(&condition),
            FormulaKind::Indicator(_) => ("indicator", vec![(self.clone(), true)]),
            FormulaKind::Int(_) => ("int", Vec::new()),
            FormulaKind::Name(_) => ("name", Vec::new()),
            FormulaKind::Neg(a) => ("neg", numbers([a])),
            FormulaKind::Add(a, b) => ("add", numbers([a, b])),
            FormulaKind::Sub(a, b) => ("sub", numbers([a, b])),
            FormulaKind::Mul(a, b) => ("mul", numbers([a, b])),
            FormulaKind::FloorDiv(a, b) => ("floordiv", numbers([a, b])),
            FormulaKind::Mod(a, b) => ("mod", numbers([a, b])),
            FormulaKind::Min(all) => ("min", numbers(all)),
            FormulaKind::Max(all) => ("max", numbers(all)),
            _ => ("unknown", Vec::new()),
        }
    }

    fn substitute(&self, replacements: HashMap<String, Self>) -> PyResult<Self> {
        Self::limited(self.0.substitute(|name| replacements.get(name).map(|tree| tree.0.clone())))
    }

    fn names(&self) -> Vec<&str> {
        self.0.names()
    }

    fn evaluate(&self, sizes: HashMap<String, i64>) -> Option<i128> {
        self.0.evaluate(|name| sizes.get(name).copied())
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}

fn numbers(operands: impl IntoIterator<Item = Formula>) -> Vec<Operand> {
    operands.into_iter().map(|operand| (Tree(operand), false)).collect()
}

fn conditions(operands: impl IntoIterator<Item = Condition>) -> Vec<Operand> {
    operands.into_iter().map(|operand| (Tree(operand.into()), true)).collect()
}

fn parts_of_condition(condition: &Condition) -> (&'static str, Vec<Operand>) {
    match condition.kind() {
        ConditionKind::Eq(a, b) => ("eq", numbers([a, b])),
        ConditionKind::Ne(a, b) => ("ne", numbers([a, b])),
        ConditionKind::Lt(a, b) => ("lt", numbers([a, b])),
        ConditionKind::Le(a, b) => ("le", numbers([a, b])),
        ConditionKind::Gt(a, b) => ("gt", numbers([a, b])),
        ConditionKind::Ge(a, b) => ("ge", numbers([a, b])),
        ConditionKind::In(size, options) => ("in", numbers([size].into_iter().chain(options))),
        ConditionKind::Not(operand) => ("not", conditions([operand])),
        ConditionKind::And(all) => ("and", conditions(all)),
        ConditionKind::Or(all) => ("or", conditions(all)),
        _ => ("unknown", Vec::new()),
    }
}
