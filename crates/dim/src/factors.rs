//! Equations between two products, which Reshapes make.

use egg::Id;

use crate::poly::Poly;
use crate::store::{Ids, Op};
use crate::{Cond, Solver};

impl Solver {
    /// Splits an equation into one for each size, where no factor on one side exceeds its partner on the other.
    ///
    /// In `h*w == 16*(h//4)*(w//4)`, `h` is never below `4*(h//4)`, nor `w` below `4*(w//4)`. So neither can make up for
    /// the other: both pairs are equal, or else `h` or `w` is 0.
    pub(crate) fn zero_by_factors(&mut self, poly: &Poly) -> Option<Cond> {
        let (0, &[(left, left_factor @ 1..), (right, right_factor @ ..0)]) = (poly.constant, poly.terms.as_slice())
        else {
            return None;
        };
        let (left, mut right) = (self.store.factors(left), self.store.factors(right));
        let (mut pairs, mut lone, mut scales) = (Vec::new(), Ids::new(), [left_factor, right_factor.checked_neg()?]);
        for atom in left {
            let (variable, [rise, run]) = self.growth(atom)?;
            let Some(partner) = right.iter().position(|&other| self.growth(other).is_some_and(|it| it.0 == variable))
            else {
                lone.push(atom);
                continue;
            };
            let partner = right.remove(partner);
            let [other_rise, other_run] = self.growth(partner)?.1;
            let factors = [run.checked_mul(other_rise)?, rise.checked_mul(other_run)?];
            scales = [scales[0].checked_mul(factors[1])?, scales[1].checked_mul(factors[0])?];
            pairs.push([Poly::monomial(atom, factors[0]), Poly::monomial(partner, factors[1])]);
        }
        // What is left over on either side makes one more pair, most often of two equal numbers.
        (pairs.len() + usize::from(lone.len() + right.len() > 0) > 1).then_some(())?;
        pairs.push([self.monomial(lone)?.times(scales[0])?, self.monomial(right)?.times(scales[1])?]);
        let mut exceeds = |side: usize| {
            pairs
                .iter()
                .all(|pair| self.proves(&pair[1 - side]) && self.proves_checked(pair[side].minus(&pair[1 - side])))
        };
        let larger = (0..2).find(|&side| exceeds(side))?;
        let equal: Vec<Cond> = pairs.iter().map(|[a, b]| self.is_zero(&a.minus(b)?)).collect::<Option<_>>()?;
        let mut cases: Vec<Cond> = pairs.iter().map(|pair| self.is_zero(&pair[larger])).collect::<Option<_>>()?;
        cases.push(self.connect(Op::All, equal)?);
        self.connect(Op::Any, cases)
    }

    /// The one variable of an atom such as `(h + 3)//4`, and the fraction by which the atom grows with it.
    fn growth(&self, atom: Id) -> Option<(Id, [i64; 2])> {
        let Some((dividend, divisor)) = self.store.constant_division(atom) else {
            return matches!(self.store.op(atom), None | Some(Op::Quotient)).then_some((atom, [1, 1]));
        };
        let &[(inner, coefficient @ 1..)] = self.poly_of(dividend).terms.as_slice() else { return None };
        let (variable, [rise, run]) = self.growth(inner)?;
        Some((variable, [rise.checked_mul(coefficient)?, run.checked_mul(divisor)?]))
    }

    /// The newest atom of `poly` that is a division which is known to leave no remainder.
    fn exact_division(&mut self, poly: &Poly) -> Option<Id> {
        let atoms: Ids = poly.terms.iter().flat_map(|term| self.store.factors(term.0)).collect();
        atoms.into_iter().filter(|&atom| self.leaves_no_remainder(atom)).max()
    }

    /// Divides a multiple of such a division, where that cancels something: `(n*x//d)//n` is `x//d`.
    pub(crate) fn divide_exact_division(&mut self, dividend: &Poly, divisor: &Poly) -> Option<Poly> {
        let atom = self.journal.has_exact_terms().then(|| self.exact_division(dividend))??;
        let [inner, inner_divisor] = [0, 1].map(|operand| self.poly_of(self.store.operands(atom)[operand]));
        let (cofactor, _) = self.split(dividend, atom).filter(|(_, rest)| rest.is_zero())?;
        let (above, below) = (self.multiply(&cofactor, &inner)?, self.multiply(divisor, &inner_divisor)?);
        let quotient = self.rewrite(|solver| solver.divide_polys(above, below))?;
        (self.size_of(&quotient) < self.size_of(dividend)).then_some(quotient)
    }

    /// Multiplies an equation by the divisor of such a division: `x//d == n` is `x == d*n`.
    pub(crate) fn zero_without_division(&mut self, poly: &Poly) -> Option<Cond> {
        let atom = self.journal.has_exact_terms().then(|| self.exact_division(poly))??;
        let [dividend, divisor] = [0, 1].map(|operand| self.poly_of(self.store.operands(atom)[operand]));
        let (cofactor, rest) = self.split(poly, atom)?;
        // An equation that solves for an unknown is of more use as it is.
        let has_newer = self
            .id_of(&rest)
            .is_none_or(|rest| self.store.outline(rest).newest_unknown > self.store.outline(atom).newest_unknown);
        if has_newer || self.as_remainder(poly).is_some() || !self.proves_checked(divisor.offset(-1)) {
            return None;
        }
        let product = self.multiply(&cofactor, &dividend)?.plus(&self.multiply(&rest, &divisor)?)?;
        self.is_zero(&product)
    }
}
