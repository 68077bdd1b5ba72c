//! A rule's dims as formulas and back, for rules in another language. It serves the Python package, and may change.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use shapecheck_dim::{self as raw, Expr};

use super::{Cond, Dim, Node, Outcome, Type};
use crate::{Code, Condition, Formula};

/// The dims that one call of a rule has spelled. A dim may say more than its formula, such as that it is a broadcast,
/// so a formula that comes back is the dim that it was.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Spellings(RefCell<FxHashMap<String, raw::Dim>>);

impl Spellings {
    pub fn export(&self, dim: Dim) -> Formula {
        let formula = dim.formula();
        self.0.borrow_mut().insert(formula.to_string(), dim.resolved());
        formula
    }

    pub fn export_type(&self, ty: &Type) -> crate::Type {
        ty.map_sizes(&mut |&size, _| self.export(size))
    }

    /// A name that the model lacks fails the rule.
    pub fn import<'a>(&self, node: &Node<'a>, formula: &Formula) -> Outcome<Dim<'a>> {
        formula.0.as_ref().map_or(Ok(Dim::UNKNOWN), |expr| self.import_expr(node, expr))
    }

    pub fn import_condition<'a>(&self, node: &Node<'a>, condition: &Condition) -> Outcome<Cond<'a>> {
        Ok(self.import_expr(node, &condition.0)?.is_true())
    }

    pub fn import_type<'a>(&self, node: &Node<'a>, ty: &crate::Type) -> Outcome<Type<'a>> {
        let sizes = ty.sizes().iter().map(|size| self.import(node, size)).collect::<Outcome<Vec<_>>>()?;
        let mut sizes = sizes.into_iter();
        Ok(ty.map_sizes(&mut |_, _| sizes.next().unwrap_or(Dim::UNKNOWN)))
    }

    fn import_expr<'a>(&self, node: &Node<'a>, expr: &Expr) -> Outcome<Dim<'a>> {
        let (spelled, expr) = (self.0.borrow(), self.marked(expr));
        let value_of = |name: &str| spelled.get(name).copied().or_else(|| node.engine.dim_named(name));
        node.import(&expr, |name| Some(node.dim(value_of(name)?))).map_err(|name| {
            node.fail(Code::RuleFailed, format_args!("has a rule that uses `{name}`, which is no size of this model"))
        })
    }

    /// The expression, with each part that was spelled here as a variable whose name is that spelling.
    fn marked(&self, expr: &Expr) -> Expr {
        let text = expr.to_string();
        if self.0.borrow().contains_key(&text) {
            return Expr::Name(text.into());
        }
        let all = || expr.operands().iter().map(|operand| self.marked(operand)).collect();
        match expr {
            Expr::Int(_) | Expr::Name(_) => expr.clone(),
            Expr::Neg(operand) => Expr::Neg(self.marked(operand).into()),
            Expr::Not(operand) => Expr::Not(self.marked(operand).into()),
            Expr::Binary(op, pair) => Expr::binary(self.marked(&pair[0]), *op, self.marked(&pair[1])),
            Expr::Compare(op, pair) => Expr::compare(self.marked(&pair[0]), *op, self.marked(&pair[1])),
            Expr::Min(_) => Expr::Min(all()),
            Expr::Max(_) => Expr::Max(all()),
            Expr::In(_) => Expr::In(all()),
            Expr::And(_) => Expr::And(all()),
            Expr::Or(_) => Expr::Or(all()),
        }
    }
}
