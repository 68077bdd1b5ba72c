//! Spelling a polynomial briefly. The normal form is expanded, which is rarely how people write it.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::Arithmetic::{Add, FloorDiv, Mod, Mul, Sub};
use crate::Expr;
use crate::poly::gcd;

/// An atom, with as much of its structure as the spelling of a sum can use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Atom {
    Plain(Expr),
    Division(Sum, i64),
    Extremum { greatest: bool, operands: Vec<Sum> },
}

/// An atom that is spelled at most once, however many spellings of its sum are tried.
#[derive(Clone, Debug)]
pub(crate) struct SpelledAtom(Rc<(Atom, OnceCell<Option<Expr>>)>);

/// A polynomial over atoms that are ready to print. Coefficients are `i128`, so that respelling cannot overflow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sum {
    pub terms: Vec<(Vec<SpelledAtom>, i128)>,
}

/// Sums with more terms are left expanded.
const MAX_RESPELLED_TERMS: usize = 32;

impl SpelledAtom {
    fn atom(&self) -> &Atom {
        &self.0.0
    }

    fn spell(&self) -> Option<Expr> {
        self.0.1.get_or_init(|| self.atom().spell()).clone()
    }
}

impl PartialEq for SpelledAtom {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || self.atom() == other.atom()
    }
}

impl Eq for SpelledAtom {}

impl Atom {
    fn spell(&self) -> Option<Expr> {
        Some(match self {
            Self::Plain(expr) => expr.clone(),
            Self::Division(dividend, divisor) => Expr::binary(dividend.spell()?, FloorDiv, Expr::Int(*divisor)),
            Self::Extremum { greatest, operands } => {
                let operands = operands.iter().map(Sum::spell).collect::<Option<_>>()?;
                if *greatest { Expr::Max(operands) } else { Expr::Min(operands) }
            }
        })
    }
}

fn same_factors(a: &[SpelledAtom], b: &[SpelledAtom]) -> bool {
    let count = |all: &[SpelledAtom], factor| all.iter().filter(|other| *other == factor).count();
    a.len() == b.len() && a.iter().all(|factor| count(a, factor) == count(b, factor))
}

fn int(value: i128) -> Option<Expr> {
    value.try_into().ok().map(Expr::Int)
}

/// `a*b`, with `b`'s own factors in the same flat product.
fn times(a: Expr, b: Expr) -> Expr {
    match (&a, &b) {
        (Expr::Int(1), _) => b,
        (_, Expr::Int(1)) => a,
        (_, Expr::Binary(Mul, pair)) => times(times(a, pair[0].clone()), pair[1].clone()),
        _ => Expr::binary(a, Mul, b),
    }
}

impl Sum {
    pub fn constant(value: i128) -> Self {
        Self::default().plus_term(Vec::new(), value)
    }

    pub fn of(atom: Atom) -> Self {
        Self::term(&SpelledAtom(Rc::new((atom, OnceCell::new()))))
    }

    fn term(factor: &SpelledAtom) -> Self {
        Self { terms: vec![(vec![factor.clone()], 1)] }
    }

    /// `self // divisor`, merged with a division that `self` already is.
    pub fn over(self, divisor: i64) -> Self {
        match self.terms.as_slice() {
            _ if divisor == 1 => self,
            [(factors, 1)] if factors.len() == 1 => match factors[0].atom() {
                Atom::Division(dividend, inner) if inner.checked_mul(divisor).is_some() => {
                    Self::of(Atom::Division(dividend.clone(), inner * divisor))
                }
                _ => Self::of(Atom::Division(self, divisor)),
            },
            _ => Self::of(Atom::Division(self, divisor)),
        }
    }

    fn plus_term(mut self, factors: Vec<SpelledAtom>, coefficient: i128) -> Self {
        match self.terms.iter_mut().find(|term| same_factors(&term.0, &factors)) {
            Some(term) => term.1 = term.1.saturating_add(coefficient),
            None => self.terms.push((factors, coefficient)),
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }

    pub fn plus_times(&self, scale: i128, other: &Self) -> Self {
        let terms = other.terms.iter();
        terms.fold(self.clone(), |sum, (factors, coefficient)| {
            sum.plus_term(factors.clone(), coefficient.saturating_mul(scale))
        })
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut product = Self::default();
        for (left, a) in &self.terms {
            for (right, b) in &other.terms {
                product = product.plus_term([left.as_slice(), right].concat(), a.saturating_mul(*b));
            }
        }
        product
    }

    pub fn constant_term(&self) -> i128 {
        self.terms.iter().find(|term| term.0.is_empty()).map_or(0, |term| term.1)
    }

    /// The terms with positive coefficients, and the negation of the others.
    pub fn sides(&self) -> (Self, Self) {
        let (positive, negative) = self.terms.iter().cloned().partition(|term| term.1 > 0);
        (Self { terms: positive }, Self::default().plus_times(-1, &Self { terms: negative }))
    }

    /// The shortest spelling found. `None` if a coefficient does not fit 64 bits.
    pub fn spell(&self) -> Option<Expr> {
        if self.terms.len() < 2 || self.terms.len() > MAX_RESPELLED_TERMS {
            return self.expanded();
        }
        // All remainders at once: trying them one by one, between factorings, takes exponential time.
        let with_remainders = std::iter::successors(self.with_remainder(), Self::with_remainder).last();
        let respelled = [with_remainders.and_then(|sum| sum.spell()), self.absorbed().and_then(|sum| sum.expanded())];
        respelled.into_iter().chain([self.expanded(), self.factored()]).flatten().min_by_key(Expr::width)
    }

    /// Positive terms first, and the constant last unless it is the only positive one.
    fn expanded(&self) -> Option<Expr> {
        let mut terms: Vec<_> = self.terms.iter().collect();
        let leads = terms.iter().any(|term| term.1 > 0 && !term.0.is_empty());
        terms.sort_by_key(|term| (term.0.is_empty() && (leads || term.1 < 0), term.1 < 0));
        let mut sum = None;
        for (factors, coefficient) in terms {
            let magnitude =
                if sum.is_none() && *coefficient != -1 { *coefficient } else { coefficient.checked_abs()? };
            let term =
                factors.iter().try_fold(int(magnitude)?, |product, factor| Some(times(product, factor.spell()?)))?;
            sum = Some(match sum {
                None if *coefficient == -1 && factors.is_empty() => Expr::Int(-1),
                None if *coefficient == -1 => Expr::Neg(term.into()),
                None => term,
                Some(sum) => Expr::binary(sum, if *coefficient < 0 { Sub } else { Add }, term),
            });
        }
        Some(sum.unwrap_or(Expr::Int(0)))
    }

    /// Finds `x - c*(x//c)`, and writes it as `x % c`.
    pub fn with_remainder(&self) -> Option<Self> {
        self.terms.iter().find_map(|(factors, coefficient)| {
            let [atom] = factors.as_slice() else { return None };
            let Atom::Division(dividend, divisor) = atom.atom() else { return None };
            let scale = (coefficient % i128::from(*divisor) == 0).then(|| -coefficient / i128::from(*divisor))?;
            let rest = self.plus_times(-coefficient, &Self::term(atom)).plus_times(-scale, dividend);
            let variables = |sum: &Self| sum.terms.iter().filter(|term| !term.0.is_empty()).count();
            if variables(&rest) + 1 >= variables(self) {
                return None;
            }
            // (x + c - 1) % c is c - 1 - (-x % c), which is how padding up to a multiple is written.
            let last = i128::from(*divisor) - 1;
            let (rest, scale, dividend) = match scale < 0 && dividend.constant_term() == last {
                true => (
                    rest.plus_times(scale, &Self::constant(last)),
                    -scale,
                    Self::constant(last).plus_times(-1, dividend),
                ),
                false => (rest, scale, dividend.clone()),
            };
            Some(
                rest.plus_times(
                    scale,
                    &Self::of(Atom::Plain(Expr::binary(dividend.spell()?, Mod, Expr::Int(*divisor)))),
                ),
            )
        })
    }

    /// Moves the other terms into a division, a min or a max: `(h + 1)//2 - 1` is `(h - 1)//2`.
    fn absorbed(&self) -> Option<Self> {
        let is_compound = |factor: &&SpelledAtom| !matches!(factor.atom(), Atom::Plain(_));
        if self.terms.iter().flat_map(|term| &term.0).filter(is_compound).count() > 1 {
            return None;
        }
        self.terms.iter().find_map(|(factors, coefficient)| {
            let [atom] = factors.as_slice() else { return None };
            let rest = self.plus_times(-coefficient, &Self::term(atom));
            match atom.atom() {
                Atom::Division(dividend, divisor) if rest.terms.iter().all(|term| term.1 % coefficient == 0) => {
                    let rest =
                        Self { terms: rest.terms.into_iter().map(|(factors, c)| (factors, c / coefficient)).collect() };
                    let division = Atom::Division(dividend.plus_times((*divisor).into(), &rest), *divisor);
                    Some(Self::default().plus_times(*coefficient, &Self::of(division)))
                }
                Atom::Extremum { greatest, operands } => Some(Self::of(Atom::Extremum {
                    greatest: *greatest == (*coefficient > 0),
                    operands: operands.iter().map(|operand| rest.plus_times(*coefficient, operand)).collect(),
                })),
                _ => None,
            }
        })
    }

    fn content(&self) -> Option<i128> {
        let content = self.terms.iter().try_fold(0, |content, term| Some(gcd(content, term.1.try_into().ok()?)))?;
        let lead = self.terms.iter().find(|term| !term.0.is_empty()).or(self.terms.first())?;
        Some(i128::from(content) * lead.1.signum())
    }

    fn divided(&self, by: i128) -> Self {
        Self { terms: self.terms.iter().map(|(factors, coefficient)| (factors.clone(), coefficient / by)).collect() }
    }

    /// Takes out a factor: `h*w + h + w + 1` is `(h + 1)*(w + 1)`. Failing that, groups by the commonest atom.
    fn factored(&self) -> Option<Expr> {
        let mut grouped: Option<(usize, Self, Self, Self)> = None;
        for atom in self.terms.iter().flat_map(|term| &term.0) {
            let (mut cofactor, mut rest) = (Self::default(), Self::default());
            for (factors, coefficient) in &self.terms {
                let mut others = factors.clone();
                let position = factors.iter().position(|factor| factor == atom);
                position.map(|position| others.remove(position));
                if position.is_some() { &mut cofactor } else { &mut rest }.terms.push((others, *coefficient));
            }
            if cofactor.terms.len() < 2 {
                continue;
            }
            let scale = cofactor.content()?;
            let primitive = cofactor.divided(scale);
            let (lead, lead_coefficient) = primitive.terms.first()?;
            let matching = rest.terms.iter().find(|term| same_factors(&term.0, lead));
            let offset = matching.map_or(0, |term| term.1 / lead_coefficient);
            let left = rest.plus_times(-offset, &primitive);
            let binomial = Self::constant(offset).plus_times(scale, &Self::term(atom));
            if left.terms.is_empty() {
                return Self::product(&binomial, &primitive);
            }
            if grouped.as_ref().is_none_or(|(size, ..)| *size < cofactor.terms.len()) {
                let fits = left.terms.len() < rest.terms.len();
                let (first, rest) =
                    if fits { (binomial, left) } else { (Self { terms: vec![(vec![atom.clone()], scale)] }, rest) };
                grouped = Some((cofactor.terms.len(), first, primitive, rest));
            }
        }
        let (_, first, second, rest) = grouped?;
        let group = Self::of(Atom::Plain(Self::product(&first, &second)?));
        let rest = if rest.terms.len() > 2 { Self::of(Atom::Plain(rest.spell()?)) } else { rest };
        group.plus_times(1, &rest).expanded()
    }

    fn product(first: &Self, second: &Self) -> Option<Expr> {
        let scale = first.content()?.abs();
        Some(times(times(int(scale)?, first.divided(scale).spell()?), second.spell()?))
    }
}
