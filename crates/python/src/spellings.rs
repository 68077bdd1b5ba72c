//! A rule's dims as formulas and back.

use std::cell::RefCell;
use std::collections::HashMap;

use shapecheck::rule::{Cond, Dim, Node, Outcome, Stop, Type};
use shapecheck::{Code, Condition, ConditionKind, Formula, FormulaKind};

/// The dims that one call of a rule has handed to Python. A dim may say more than its formula, such as that it is a
/// broadcast, so a formula that comes back is the dim that it was.
pub struct Spellings<'n> {
    node: &'n Node<'n>,
    by_text: RefCell<HashMap<String, Dim<'n>>>,
}

impl<'n> Spellings<'n> {
    pub fn new(node: &'n Node<'n>) -> Self {
        Self { node, by_text: RefCell::default() }
    }

    pub fn export(&self, dim: Dim<'n>) -> Formula {
        let formula = dim.formula();
        if !formula.is_unknown() {
            self.by_text.borrow_mut().insert(formula.to_string(), dim);
        }
        formula
    }

    pub fn export_all(&self, dims: &[Dim<'n>]) -> Vec<Formula> {
        dims.iter().map(|&dim| self.export(dim)).collect()
    }

    pub fn export_type(&self, ty: &Type<'n>) -> shapecheck::Type {
        ty.map_sizes(|&size| self.export(size))
    }

    /// A name that the model lacks fails the rule.
    pub fn import(&self, formula: &Formula) -> Outcome<Dim<'n>> {
        if let Some(&dim) = self.by_text.borrow().get(&formula.to_string()) {
            return Ok(dim);
        }
        Ok(match formula.kind() {
            FormulaKind::Neg(a) => -self.import(&a)?,
            FormulaKind::Add(a, b) => self.import(&a)? + self.import(&b)?,
            FormulaKind::Sub(a, b) => self.import(&a)? - self.import(&b)?,
            FormulaKind::Mul(a, b) => self.import(&a)? * self.import(&b)?,
            FormulaKind::FloorDiv(a, b) => self.import(&a)?.floor_div(self.import(&b)?),
            FormulaKind::Mod(a, b) => self.import(&a)?.modulo(self.import(&b)?),
            FormulaKind::Min(all) => self.import_all(&all)?.into_iter().reduce(Dim::min).unwrap_or(Dim::UNKNOWN),
            FormulaKind::Max(all) => self.import_all(&all)?.into_iter().reduce(Dim::max).unwrap_or(Dim::UNKNOWN),
            FormulaKind::Indicator(condition) => self.import_condition(&condition)?.indicator(),
            _ => self.node.evaluate(formula, |_| None).map_err(|name| self.no_such_size(name))?,
        })
    }

    pub fn import_all<'f>(&self, formulas: impl IntoIterator<Item = &'f Formula>) -> Outcome<Vec<Dim<'n>>> {
        formulas.into_iter().map(|formula| self.import(formula)).collect()
    }

    fn import_condition(&self, condition: &Condition) -> Outcome<Cond<'n>> {
        if let Some(dim) = self.by_text.borrow().get(&condition.to_string()) {
            return Ok(dim.is_true());
        }
        Ok(match condition.kind() {
            ConditionKind::Eq(a, b) => self.import(&a)?.equals(self.import(&b)?),
            ConditionKind::Ne(a, b) => !self.import(&a)?.equals(self.import(&b)?),
            ConditionKind::Lt(a, b) => self.import(&a)?.below(self.import(&b)?),
            ConditionKind::Le(a, b) => self.import(&a)?.at_most(self.import(&b)?),
            ConditionKind::Gt(a, b) => self.import(&a)?.above(self.import(&b)?),
            ConditionKind::Ge(a, b) => self.import(&a)?.at_least(self.import(&b)?),
            ConditionKind::In(size, options) => {
                let size = self.import(&size)?;
                self.import_all(&options)?.into_iter().fold(false.into(), |any, option| any | size.equals(option))
            }
            ConditionKind::Not(operand) => !self.import_condition(&operand)?,
            ConditionKind::And(parts) => {
                parts.iter().try_fold(true.into(), |all: Cond, part| self.import_condition(part).map(|it| all & it))?
            }
            ConditionKind::Or(parts) => {
                parts.iter().try_fold(false.into(), |any: Cond, part| self.import_condition(part).map(|it| any | it))?
            }
            _ => Dim::UNKNOWN.is_true(),
        })
    }

    pub fn import_type(&self, ty: &shapecheck::Type) -> Outcome<Type<'n>> {
        let mut sizes = self.import_all(&ty.sizes())?.into_iter();
        Ok(ty.map_sizes(|_| sizes.next().unwrap_or(Dim::UNKNOWN)))
    }

    fn no_such_size(&self, name: &str) -> Stop {
        self.node.fail(Code::RuleFailed, format_args!("has a rule that uses `{name}`, which is no size of this model"))
    }
}
