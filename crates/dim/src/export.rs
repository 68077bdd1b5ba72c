//! From a dim or a condition to an expression.

use std::sync::Arc;

use egg::Id;

use crate::poly::Poly;
use crate::shorten::{Atom, Sum};
use crate::store::{Op, Term};
use crate::{Arithmetic, Comparison, Cond, Dim, Expr, Solver, Symbol, TermId};

impl Solver {
    /// A short formula for `dim` as it stands: it is not resolved first. `None` for an unknown.
    pub fn export(&mut self, dim: Dim, name: &mut dyn FnMut(Symbol) -> Arc<str>) -> Option<Expr> {
        match dim {
            Dim::Const(value) => Some(Expr::Int(value)),
            Dim::Term(TermId(id)) => Exporter { solver: self, name }.formula(id),
            Dim::Unknown | Dim::Overflow => None,
        }
    }

    /// A condition as it stands: it is not resolved first. `None` for an unknown.
    pub fn export_cond(&mut self, cond: Cond, name: &mut dyn FnMut(Symbol) -> Arc<str>) -> Option<Expr> {
        match cond.0 {
            Dim::Const(truth) => Some(Expr::compare(Expr::Int(truth), Comparison::Eq, Expr::Int(1))),
            Dim::Term(TermId(id)) => Exporter { solver: self, name }.condition(id),
            Dim::Unknown | Dim::Overflow => None,
        }
    }
}

struct Exporter<'a> {
    solver: &'a mut Solver,
    name: &'a mut dyn FnMut(Symbol) -> Arc<str>,
}

fn extremum(greatest: bool, operands: impl Into<Vec<Sum>>) -> Sum {
    Sum::of(Atom::Extremum { greatest, operands: operands.into() })
}

impl Exporter<'_> {
    fn formula(&mut self, id: Id) -> Option<Expr> {
        match *self.solver.store.term(id) {
            Term::Symbol(symbol) => Some(Expr::Name((self.name)(symbol))),
            _ => self.sum_of(id)?.spell(),
        }
    }

    fn sum_of(&mut self, id: Id) -> Option<Sum> {
        self.sum(&self.solver.poly_of(id))
    }

    fn sum(&mut self, poly: &Poly) -> Option<Sum> {
        let mut sum = Sum::default();
        for &(monomial, mut coefficient) in &poly.terms {
            let mut product = Sum::constant(1);
            for (atom, share) in self.solver.shares(monomial, &mut coefficient) {
                product = product.times(&self.atom(atom, share)?);
            }
            sum = sum.plus_times(coefficient.into(), &product);
        }
        Some(sum.plus_times(1, &Sum::constant(poly.constant.into())))
    }

    /// `share * atom`, where a share other than 1 divides a quotient's modulus.
    fn atom(&mut self, atom: Id, share: i64) -> Option<Sum> {
        let (op, operands) = match self.solver.store.term(atom).clone() {
            Term::Symbol(symbol) => return Some(Sum::of(Atom::Plain(Expr::Name((self.name)(symbol))))),
            Term::Apply(op, operands) => (op, operands),
            Term::Constant(_) | Term::Sum { .. } => return self.sum_of(atom),
        };
        if op == Op::Quotient {
            let (root, modulus, remainder) = self.solver.root(atom)?;
            let divisor = modulus / share;
            return Some(self.sum_of(root)?.over(divisor).plus_times(-1, &Sum::constant((remainder / divisor).into())));
        }
        let mut parts = operands.iter().map(|&operand| self.sum_of(operand)).collect::<Option<Vec<_>>>()?;
        let [zero, one] = [0, 1].map(Sum::constant);
        let first = parts.first()?.clone();
        let range = self.solver.poly_range(&self.solver.poly_of(operands[0]));
        Some(match op {
            Op::Div => match self.solver.store.dim(operands[1]) {
                Dim::Const(divisor) => first.over(divisor),
                _ => Sum::of(Atom::Plain(Expr::binary(first.spell()?, Arithmetic::FloorDiv, parts[1].spell()?))),
            },
            Op::Broadcast if operands.iter().any(|&operand| self.solver.range(operand).least < 1) => {
                let greatest = extremum(true, parts.clone());
                let mut may_be_empty = operands.iter().map(|&operand| self.solver.range(operand).least < 1);
                parts.retain(|_| may_be_empty.next() == Some(true));
                parts.insert(0, one);
                greatest.times(&extremum(false, parts))
            }
            Op::Max | Op::Any | Op::Broadcast => extremum(true, parts),
            Op::Min | Op::All => extremum(false, parts),
            Op::NonNegative if range.least >= -1 => extremum(false, [first.plus_times(1, &one), one]),
            Op::NonNegative => extremum(false, [extremum(true, [first.plus_times(1, &one), zero]), one]),
            Op::Zero if range.least >= 0 => one.plus_times(-1, &extremum(false, [first, one.clone()])),
            Op::Zero => {
                extremum(true, [extremum(false, [one.plus_times(-1, &first), first.plus_times(1, &one)]), zero])
            }
            Op::NonZero if range.least >= 0 => extremum(false, [first, one]),
            Op::NonZero => extremum(false, [extremum(true, [zero.plus_times(-1, &first), first]), one]),
            Op::Product | Op::Quotient => return None,
        })
    }

    /// Reads `broadcast(a, b) == a` as `b == a or b == 1`.
    fn broadcast_cases(&mut self, difference: &Poly) -> Option<Expr> {
        let is_broadcast =
            |&&(atom, sign): &&(Id, i64)| sign.abs() == 1 && self.solver.store.op(atom) == Some(Op::Broadcast);
        let &(atom, sign) = difference.terms.iter().find(is_broadcast)?;
        let result = difference.without(atom).times(-sign)?;
        let (same, others): (Vec<Id>, Vec<Id>) =
            self.solver.store.operands(atom).into_iter().partition(|&operand| self.solver.poly_of(operand) == result);
        let result = self.sum(&result)?.spell().filter(|_| !same.is_empty())?;
        let mut fits = |operand| {
            let operand = self.formula(operand)?;
            Some(Expr::Or(
                [result.clone(), Expr::Int(1)].map(|size| Expr::compare(operand.clone(), Comparison::Eq, size)).into(),
            ))
        };
        let mut all = others.into_iter().map(&mut fits).collect::<Option<Vec<_>>>()?;
        if all.len() == 1 { all.pop() } else { Some(Expr::And(all.into())) }
    }

    /// The sides of `poly == 0` as `x % d == r`. `(h + 3) % 4 == 3` is `h % 4 == 0`.
    fn remainder(&mut self, poly: &Poly) -> Option<[Expr; 2]> {
        let (atom, mut remainder) = self.solver.as_remainder(poly)?;
        let parts = self.solver.store.operands(atom);
        let mut dividend = self.solver.poly_of(parts[0]);
        if let Some(divisor) = self.solver.store.dim(parts[1]).constant() {
            let is_plain = dividend.terms.iter().all(|term| self.solver.store.op(term.0) != Some(Op::Quotient));
            (is_plain && (0..divisor).contains(&remainder)).then_some(())?;
            remainder = (remainder - std::mem::take(&mut dividend.constant)).rem_euclid(divisor);
        }
        let left = Expr::binary(self.sum(&dividend)?.spell()?, Arithmetic::Mod, self.formula(parts[1])?);
        Some([left, Expr::Int(remainder)])
    }

    fn condition(&mut self, id: Id) -> Option<Expr> {
        let (op, operands) = (self.solver.store.op(id)?, self.solver.store.operands(id));
        if matches!(op, Op::Any | Op::All) {
            let parts = operands.iter().map(|&part| self.condition(part)).collect::<Option<Vec<_>>>()?;
            return Some(if op == Op::Any { disjunction(parts) } else { Expr::And(parts.into()) });
        }
        let mut poly = self.solver.poly_of(operands[0]);
        if let Some(cases) = (op == Op::Zero).then(|| self.broadcast_cases(&poly)).flatten() {
            return Some(cases);
        }
        if let Some([left, right]) = matches!(op, Op::Zero | Op::NonZero).then(|| self.remainder(&poly)).flatten() {
            return Some(Expr::compare(left, if op == Op::Zero { Comparison::Eq } else { Comparison::Ne }, right));
        }
        // `h//32 >= 2` is `h >= 64`, where 32 divides `h`.
        if let &[(atom, coefficient)] = poly.terms.as_slice()
            && let Some((root, modulus, remainder)) = self.solver.root(atom)
        {
            let constant = poly.constant.checked_mul(modulus)?.checked_sub(coefficient.checked_mul(remainder)?)?;
            poly = Poly::monomial(root, coefficient).offset(constant)?;
        }
        let sum = self.sum(&poly)?;
        let sum = sum.with_remainder().unwrap_or(sum);
        let variables = sum.plus_times(-1, &Sum::constant(sum.constant_term()));
        let (mut left, mut right) = variables.sides();
        let mut bound = -sum.constant_term();
        let swap = left.terms.is_empty() || !right.terms.is_empty() && right.terms.len() < left.terms.len();
        if swap {
            (left, right, bound) = (right, left, -bound);
        }
        let comparison = match op {
            Op::Zero => Comparison::Eq,
            Op::NonZero => Comparison::Ne,
            _ if swap => Comparison::Le,
            _ => Comparison::Ge,
        };
        Some(Expr::compare(left.spell()?, comparison, right.plus_times(1, &Sum::constant(bound)).spell()?))
    }
}

/// Joins by `or`, with `n == 1 or n == 4` as `n in (1, 4)`.
fn disjunction(parts: Vec<Expr>) -> Expr {
    let as_option = |part: &Expr| match part {
        Expr::Compare(Comparison::Eq, pair) if matches!(pair[1], Expr::Int(_)) => Some((**pair).clone()),
        _ => None,
    };
    match parts.iter().map(as_option).collect::<Option<Vec<_>>>() {
        Some(mut options) if options.iter().all(|option| option[0] == options[0][0]) => {
            options.sort();
            let subject = options[0][0].clone();
            Expr::In([subject].into_iter().chain(options.into_iter().map(|[_, value]| value)).collect())
        }
        _ => Expr::Or(parts.into()),
    }
}
