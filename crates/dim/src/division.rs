//! Floor division and what is built on it.

use egg::Id;

use crate::arithmetic::without_factors;
use crate::extremum::directed;
use crate::poly::{Poly, gcd};
use crate::solver::Operation;
use crate::store::{Ids, Op};
use crate::{Cond, Dim, Solver};

const MAX_LONG_DIVISION_STEPS: usize = 64;
/// How many of the exact divisions, newest first, another one is compared with.
const EXACT_DIVISIONS_TRIED: usize = 8;

impl Solver {
    /// `a // b`, rounded down as in Python. The result means something only where `b` is not 0.
    #[inline]
    pub fn floor_div(&mut self, a: Dim, b: Dim) -> Dim {
        match (a, b) {
            (_, Dim::Const(0)) => Dim::Unknown,
            (Dim::Const(a), Dim::Const(b)) if b > 0 => Dim::Const(a.div_euclid(b)),
            (_, Dim::Const(1)) => self.resolve(a),
            _ => self.memoised(Operation::FloorDiv, a, b, Self::divide),
        }
    }

    /// `a / b`, rounded up, for a positive `b`.
    pub fn ceil_div(&mut self, a: Dim, b: Dim) -> Dim {
        if let (Dim::Const(a), Dim::Const(b @ 1..)) = (a, b) {
            return Dim::Const(a.div_euclid(b) + i64::from(a % b != 0));
        }
        let less = self.sub(a, Dim::Const(1));
        let quotient = self.floor_div(less, b);
        self.add(quotient, Dim::Const(1))
    }

    /// `a / b`, rounded toward zero. It is unknown unless the sign of `b` is known.
    pub fn trunc_div(&mut self, a: Dim, b: Dim) -> Dim {
        const ZERO: Dim = Dim::Const(0);
        if let (Dim::Const(a), Dim::Const(b)) = (a, b) {
            return a.checked_div(b).map_or(Dim::Unknown, Dim::Const);
        }
        if self.at_least(b, ZERO) != Cond::TRUE {
            if self.at_least(ZERO, b) != Cond::TRUE {
                return Dim::Unknown;
            }
            let (a, b) = (self.neg(a), self.neg(b));
            return if self.at_least(b, ZERO) == Cond::TRUE { self.trunc_div(a, b) } else { Dim::Unknown };
        }
        let down = self.floor_div(a, b);
        if self.at_least(a, ZERO) == Cond::TRUE || self.mul(down, b) == self.resolve(a) {
            return down;
        }
        let up = self.ceil_div(a, b);
        let nearer_zero = self.min(up, ZERO);
        self.max(down, nearer_zero)
    }

    /// `a % b`, with the sign of `b` as in Python.
    pub fn modulo(&mut self, a: Dim, b: Dim) -> Dim {
        if let (Dim::Const(a), Dim::Const(b @ 1..)) = (a, b) {
            return Dim::Const(a.rem_euclid(b));
        }
        let quotient = self.floor_div(a, b);
        let whole = self.mul(quotient, b);
        self.sub(a, whole)
    }

    pub(crate) fn divide(&mut self, a: Dim, b: Dim) -> Option<Dim> {
        let quotient = self.divide_polys(self.poly(a)?, self.poly(b)?)?;
        self.dim_of(&quotient)
    }

    pub(crate) fn divide_polys(&mut self, dividend: Poly, divisor: Poly) -> Option<Poly> {
        match divisor.as_constant() {
            Some(0) => return None,
            Some(constant @ 1..) => return self.divide_by_constant(dividend, constant),
            Some(constant) => return self.divide_by_constant(dividend.times(-1)?, constant.checked_neg()?),
            None => {}
        }
        let scale = gcd(divisor.content(), divisor.constant);
        let primitive = divisor.floor_by(scale);
        let (quotient, remainder) = self.long_division(&dividend, &primitive)?;
        if remainder.is_zero() {
            return self.divide_by_constant(quotient, scale);
        }
        for atom in divisor.terms.first().map(|term| self.store.factors(term.0)).unwrap_or_default() {
            let ((a, a_rest), (b, b_rest)) = (self.split(&dividend, atom)?, self.split(&divisor, atom)?);
            if a_rest.is_zero() && b_rest.is_zero() {
                return self.rewrite(|solver| solver.divide_polys(a, b));
            }
        }
        if let Some(quotient) = self.divide_exact_division(&dividend, &divisor) {
            return Some(quotient);
        }
        if self.proves(&remainder) && self.proves(&primitive.minus(&remainder)?.offset(-1)?) {
            return self.divide_by_constant(quotient, scale);
        }
        // -1//d is -1 for every size that can be a divisor.
        let lowest =
            if remainder.as_constant() == Some(-1) { primitive.clone() } else { primitive.plus(&remainder)? };
        if self.proves(&remainder.complement()?) && self.proves(&lowest) {
            return self.divide_by_constant(quotient.offset(-1)?, scale);
        }
        let common = gcd(gcd(dividend.content(), dividend.constant), scale);
        self.division_atom(&dividend.floor_by(common), &divisor.floor_by(common))
    }

    fn division_atom(&mut self, dividend: &Poly, divisor: &Poly) -> Option<Poly> {
        let operands = Ids::from_slice(&[self.id_of(dividend)?, self.id_of(divisor)?]);
        let atom = self.make(Op::Div, operands)?;
        self.poly(atom)
    }

    pub(crate) fn divide_by_constant(&mut self, dividend: Poly, divisor: i64) -> Option<Poly> {
        // (c*a + b)//c = a + b//c
        let mut whole = Poly::constant(dividend.constant.div_euclid(divisor));
        let mut rest = Poly::constant(dividend.constant.rem_euclid(divisor));
        for &(monomial, coefficient) in &dividend.terms {
            match coefficient % divisor {
                0 => whole.terms.push((monomial, coefficient / divisor)),
                _ => rest.terms.push((monomial, coefficient)),
            }
        }
        if rest.terms.is_empty() {
            return Some(whole);
        }
        let common = gcd(rest.content(), divisor);
        whole.plus(&self.rewrite(|solver| solver.divide_reduced(rest.floor_by(common), divisor / common))?)
    }

    /// Divides a polynomial that has no factor in common with the divisor, and a constant below it.
    fn divide_reduced(&mut self, dividend: Poly, divisor: i64) -> Option<Poly> {
        if dividend.leads_negative() {
            // (-x)//c = -((x + c - 1)//c)
            return self.divide_by_constant(dividend.times(-1)?.offset(divisor - 1)?, divisor)?.times(-1);
        }
        if let Some(only) = self.poly_range(&dividend).floor_div(crate::Interval::point(divisor)).only() {
            return Some(Poly::constant(only));
        }
        if let Some((atom, sign @ (1 | -1))) = self.only_atom(&dividend, &[Op::Div])
            && let Some((inner, inner_divisor)) = self.store.constant_division(atom)
            && let Some(both) = inner_divisor.checked_mul(divisor)
            && let Some(scaled) = self.without_division(&dividend, atom, sign, inner, inner_divisor)
        {
            // (x//a + b)//c = (x + a*b)//(a*c)
            return self.divide_by_constant(scaled, both);
        }
        if let Some((atom, coefficient)) = self.only_atom(&dividend, &[Op::Min, Op::Max]) {
            // Division keeps order, so it goes inside, where it may cancel.
            let op = directed(self.store.op(atom)?, coefficient);
            let cases = self.cases(&dividend, atom)?;
            let quotients = cases.into_iter().map(|case| self.divide_by_constant(case, divisor)).collect::<Option<_>>();
            return self.extremum(op, quotients?);
        }
        // Intervals do not see that a remainder is small.
        let has_division = dividend.terms.iter().any(|term| self.store.op(term.0) == Some(Op::Div));
        if has_division && self.proves(&dividend) && self.proves(&dividend.complement()?.offset(divisor)?) {
            return Some(Poly::constant(0));
        }
        self.division_atom(&dividend, &Poly::constant(divisor))
    }

    /// For `poly = ±(inner//divisor) + rest`, the polynomial whose floor over `divisor` is `poly`.
    pub(crate) fn without_division(&self, poly: &Poly, atom: Id, sign: i64, inner: Id, divisor: i64) -> Option<Poly> {
        let scaled = poly.without(atom).times(divisor)?.plus_times(sign, &self.poly_of(inner))?;
        scaled.offset(if sign < 0 { divisor - 1 } else { 0 })
    }

    /// Reads `poly == 0` as `x % d == r`, and returns the atom `x//d` and `r`.
    pub(crate) fn as_remainder(&mut self, poly: &Poly) -> Option<(Id, i64)> {
        let atoms: Ids = poly.terms.iter().flat_map(|term| self.store.factors(term.0)).collect();
        atoms.into_iter().find_map(|atom| {
            let (Op::Div, &[dividend, divisor]) = self.store.application(atom)? else { return None };
            let whole = self.multiply(&Poly::monomial(atom, 1), &self.poly_of(divisor))?;
            let remainder = self.poly_of(dividend).minus(&whole)?;
            let value = |sign| remainder.plus_times(sign, poly)?.as_constant();
            Some((atom, value(1).or_else(|| value(-1))?))
        })
    }

    /// The term of highest degree, as its atoms and its coefficient.
    fn leading_term(&self, poly: &Poly) -> (Ids, i64) {
        let terms = poly.terms.iter().map(|&(monomial, coefficient)| (self.store.factors(monomial), coefficient));
        let graded = |a: &(Ids, i64), b: &(Ids, i64)| {
            a.0.len().cmp(&b.0.len()).then_with(|| a.0.iter().rev().cmp(b.0.iter().rev()))
        };
        terms.max_by(graded).unwrap_or((Ids::new(), poly.constant))
    }

    /// A quotient and a remainder, with `dividend = quotient*divisor + remainder`.
    pub(crate) fn long_division(&mut self, dividend: &Poly, divisor: &Poly) -> Option<(Poly, Poly)> {
        let (lead_atoms, lead_coefficient) = self.leading_term(divisor);
        let (mut quotient, mut remainder) = (Poly::default(), dividend.clone());
        for _ in 0..MAX_LONG_DIVISION_STEPS {
            let (atoms, coefficient) = self.leading_term(&remainder);
            let divisible = coefficient != 0 && coefficient.checked_rem(lead_coefficient) == Some(0);
            let Some(atoms) = without_factors(atoms, &lead_atoms).filter(|_| divisible) else { break };
            let step = self.monomial(atoms)?.times(coefficient / lead_coefficient)?;
            remainder = remainder.minus(&self.multiply(&step, divisor)?)?;
            quotient = quotient.plus(&step)?;
        }
        Some((quotient, remainder))
    }

    /// The formula that is never negative and has this square, if there is one.
    pub(crate) fn square_root(&mut self, square: Dim) -> Option<Dim> {
        let square = self.poly(square)?;
        let (atoms, coefficient) = self.leading_term(&square);
        let halved = self.monomial(atoms.iter().copied().step_by(2).collect())?;
        let lead = halved.times(coefficient.checked_isqrt().filter(|&root| root > 0)?)?;
        // As by hand: each further term is the lead of what is left, over twice the first term.
        let mut root = lead.clone();
        for _ in 0..square.terms.len() + 1 {
            let left = square.minus(&self.multiply(&root, &root)?)?;
            if left.is_zero() {
                let root = self.dim_of(&root)?;
                let negated = self.neg(root);
                return Some(self.max(root, negated));
            }
            let (atoms, coefficient) = self.leading_term(&left);
            let next = self.monomial(atoms)?.times(coefficient)?;
            root = root.plus(&self.long_division(&next, &lead.times(2)?)?.0)?;
        }
        None
    }

    /// Whether a division is known to be exact. `n*x//2` is so if `x//(8*k)` is.
    pub(crate) fn leaves_no_remainder(&mut self, atom: Id) -> bool {
        let Some((Op::Div, &[dividend, divisor])) = self.store.application(atom) else { return false };
        if self.journal.is_exact(atom) {
            return true;
        }
        let known: Ids = self.journal.exact_terms().iter().rev().take(EXACT_DIVISIONS_TRIED).copied().collect();
        let follows_from = |solver: &mut Self, other| {
            let Some((Op::Div, &[multiple, factor])) = solver.store.application(other) else { return false };
            [(factor, divisor), (dividend, multiple)].into_iter().all(|(whole, part)| {
                solver.long_division(&solver.poly_of(whole), &solver.poly_of(part)).is_some_and(|it| it.1.is_zero())
            })
        };
        let truth = self.remembered((Operation::IsExact, Dim::term(atom), Dim::Unknown), |solver| {
            Cond::from(known.into_iter().any(|other| follows_from(solver, other))).0
        });
        truth == Cond::TRUE.0
    }

    /// Applies `d*(x//d) = x` wherever the division is known to be exact. `None` if that changes nothing.
    pub(crate) fn cancel_exact_divisions(&mut self, poly: &Poly) -> Option<Poly> {
        if !self.journal.has_exact_terms() {
            return None;
        }
        let atoms: Ids = poly.terms.iter().flat_map(|term| self.store.factors(term.0)).collect();
        let mut result = None;
        for atom in atoms {
            let Some((Op::Div, &[dividend, divisor])) = self.store.application(atom) else { continue };
            if !self.leaves_no_remainder(atom) {
                continue;
            }
            let (cofactor, rest) = self.split(result.as_ref().unwrap_or(poly), atom)?;
            let (dividend, divisor) = (self.poly_of(dividend), self.poly_of(divisor));
            let (times, remainder) = self.long_division(&cofactor, &divisor)?;
            if remainder.is_zero() {
                result = Some(self.multiply(&times, &dividend)?.plus(&rest)?);
            }
        }
        result
    }
}
