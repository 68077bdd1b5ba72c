//! From an expression to a dim or a condition.

use crate::{Arithmetic, Comparison, Cond, Dim, Expr, Solver};

impl Solver {
    /// The dim that an expression denotes. `variable` gives each name's dim, and a name that it lacks is returned.
    pub fn import<'e>(
        &mut self,
        expr: &'e Expr,
        variable: &mut dyn FnMut(&str) -> Option<Dim>,
    ) -> Result<Dim, &'e str> {
        let operands = expr.operands().iter().map(|operand| self.import(operand, variable));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        let first = operands.first().copied().unwrap_or(Dim::Unknown);
        Ok(match expr {
            Expr::Int(value) => Dim::Const(*value),
            Expr::Name(name) => self.resolve(variable(name).ok_or(&**name)?),
            Expr::Neg(_) => self.neg(first),
            Expr::Binary(Arithmetic::Add, _) => self.add(first, operands[1]),
            Expr::Binary(Arithmetic::Sub, _) => self.sub(first, operands[1]),
            Expr::Binary(Arithmetic::Mul, _) => self.mul(first, operands[1]),
            Expr::Binary(Arithmetic::FloorDiv, _) => self.floor_div(first, operands[1]),
            Expr::Binary(Arithmetic::Mod, _) => self.modulo(first, operands[1]),
            Expr::Min(_) => operands.into_iter().fold(first, |least, dim| self.min(least, dim)),
            Expr::Max(_) => operands.into_iter().fold(first, |greatest, dim| self.max(greatest, dim)),
            Expr::Compare(op, _) => self.compare(first, *op, operands[1]).indicator(),
            Expr::In(_) => {
                let cases: Vec<Cond> = operands.iter().skip(1).map(|&option| self.equal(first, option)).collect();
                cases.into_iter().fold(Cond::FALSE, |any, case| self.or(any, case)).indicator()
            }
            Expr::Not(_) => self.equal(first, Dim::Const(0)).indicator(),
            Expr::And(_) | Expr::Or(_) => {
                let (neutral, join): (_, fn(&mut Self, _, _) -> _) =
                    if matches!(expr, Expr::And(_)) { (Cond::TRUE, Self::and) } else { (Cond::FALSE, Self::or) };
                let parts: Vec<Cond> = operands.iter().map(|&dim| self.is_true(dim)).collect();
                parts.into_iter().fold(neutral, |joined, part| join(self, joined, part)).indicator()
            }
        })
    }

    /// The condition that an expression denotes, as [`Self::import`] reads it.
    pub fn import_cond<'e>(
        &mut self,
        expr: &'e Expr,
        variable: &mut dyn FnMut(&str) -> Option<Dim>,
    ) -> Result<Cond, &'e str> {
        self.import(expr, variable).map(|dim| self.is_true(dim))
    }

    /// `a op b`.
    pub fn compare(&mut self, a: Dim, op: Comparison, b: Dim) -> Cond {
        match op {
            Comparison::Eq => self.equal(a, b),
            Comparison::Ne => {
                let equal = self.equal(a, b);
                self.not(equal)
            }
            Comparison::Lt => self.greater(b, a),
            Comparison::Le => self.at_least(b, a),
            Comparison::Gt => self.greater(a, b),
            Comparison::Ge => self.at_least(a, b),
        }
    }
}
