//! Sizes and conditions that know their analysis, so that a rule can write arithmetic on them.

use std::fmt;
use std::iter::{Product, Sum};
use std::ops::{Add, BitAnd, BitOr, Mul, Neg, Not, Sub};

use shapecheck_dim::{self as raw, Interval, Solver};

use crate::Formula;
use crate::walk::Engine;

/// A symbolic integer in a rule. `+`, `-` and `*` work on dims and `i64`s, and it prints as its formula.
///
/// A constant that overflows is an error once it becomes a size.
#[derive(Clone, Copy)]
pub struct Dim<'a> {
    pub(crate) raw: raw::Dim,
    /// A constant needs none.
    pub(super) engine: Option<&'a Engine>,
}

/// A condition on dims. `&`, `|` and `!` combine conditions.
#[derive(Clone, Copy)]
pub struct Cond<'a> {
    pub(crate) raw: raw::Cond,
    pub(super) engine: Option<&'a Engine>,
}

impl<'a> Dim<'a> {
    /// Some integer. As the size of an output it becomes an unknown of its own, and so does any formula of it.
    pub const UNKNOWN: Self = Self { raw: raw::Dim::Unknown, engine: None };

    #[inline]
    pub(crate) fn new(raw: raw::Dim, engine: &'a Engine) -> Self {
        Self { raw, engine: Some(engine) }
    }

    /// The dim under the facts that have been learned since it was read.
    #[inline]
    pub(crate) fn resolved(self) -> raw::Dim {
        self.engine.map_or(self.raw, |engine| engine.resolve(self.raw))
    }

    /// The value, if it is the same on every run.
    #[inline]
    pub fn constant(self) -> Option<i64> {
        self.resolved().constant()
    }

    /// Whether this is anything but [`Self::UNKNOWN`].
    pub fn is_known(self) -> bool {
        self.raw != raw::Dim::Unknown
    }

    /// The formula, under the facts so far.
    pub fn formula(self) -> Formula {
        match self.engine {
            Some(engine) => engine.formula(self.resolved()),
            None => self.raw.constant().map_or(Formula::UNKNOWN, Formula::from),
        }
    }

    /// The same size in its simplest form, under the facts that have been learned since it was read.
    pub fn simplified(self) -> Self {
        Self { raw: self.resolved(), ..self }
    }

    /// Whether it is a constant that does not fit 64 bits.
    pub fn has_overflowed(self) -> bool {
        self.raw == raw::Dim::Overflow
    }

    /// A number that it is never below, which is `i64::MIN` where none is known.
    pub fn least(self) -> i64 {
        self.bounds().least
    }

    /// A number that it is never above, which is `i64::MAX` where none is known.
    pub fn greatest(self) -> i64 {
        self.bounds().greatest
    }

    pub(crate) fn bounds(self) -> Interval {
        match (self.raw, self.engine) {
            (raw::Dim::Const(value), _) => Interval::new(value, value),
            (raw::Dim::Term(_), Some(engine)) => engine.solver().bounds(self.raw),
            _ => Interval::ALL,
        }
    }

    /// Whether it is a formula of the input sizes alone.
    pub fn is_exact(self) -> bool {
        let dim = self.resolved();
        dim.is_known() && self.engine.is_none_or(|engine| engine.solver().newest_unknown(dim).is_none())
    }

    /// Whether it has a value only where some requirement holds, as a broadcast and a division by a formula do.
    pub fn is_partial(self) -> bool {
        self.engine.is_some_and(|engine| engine.solver().is_partial(self.raw))
    }

    /// Whether it may be taken to lie within `-limit - 1..=limit`. Arithmetic on sizes is taken not to overflow, so a
    /// formula of those alone may. A fed integer is no size, and neither is the `INT64_MAX` that ends an open Slice.
    pub fn stays_within(self, limit: i64) -> bool {
        match self.engine {
            Some(engine) => engine.solver().with(|solver| solver.stays_within(self.raw, limit)),
            None => self.raw.constant().is_some_and(|value| (-limit - 1..=limit).contains(&value)),
        }
    }

    /// Whether the two are plainly the same. Where not, they may still be equal.
    #[inline]
    pub fn is(self, other: impl Into<Self>) -> bool {
        self.raw == other.into().raw && self.raw.is_known()
    }

    #[inline]
    fn combine(
        self,
        other: Self,
        numbers: impl FnOnce(i64, i64) -> raw::Dim,
        terms: impl FnOnce(&mut Solver, raw::Dim, raw::Dim) -> raw::Dim,
    ) -> Self {
        let engine = self.engine.or(other.engine);
        let raw = match (self.raw, other.raw, engine) {
            (raw::Dim::Const(a), raw::Dim::Const(b), _) => numbers(a, b),
            (raw::Dim::Overflow, raw::Dim::Const(0), _) | (raw::Dim::Const(0), raw::Dim::Overflow, _) => {
                raw::Dim::Unknown
            }
            (raw::Dim::Overflow, raw::Dim::Const(_), _) | (raw::Dim::Const(_), raw::Dim::Overflow, _) => {
                raw::Dim::Overflow
            }
            (a, b, Some(engine)) => engine.solver().with(|solver| terms(solver, a, b)),
            _ => raw::Dim::Unknown,
        };
        Self { raw, engine }
    }

    #[inline]
    fn compare(
        self,
        other: Self,
        numbers: impl FnOnce(&i64, &i64) -> bool,
        terms: impl FnOnce(&mut Solver, raw::Dim, raw::Dim) -> raw::Cond,
    ) -> Cond<'a> {
        let engine = self.engine.or(other.engine);
        let raw = match (self.raw, other.raw, engine) {
            (raw::Dim::Const(a), raw::Dim::Const(b), _) => numbers(&a, &b).into(),
            (a, b, Some(engine)) => engine.solver().with(|solver| terms(solver, a, b)),
            _ => raw::Cond::UNKNOWN,
        };
        Cond { raw, engine }
    }

    /// The quotient, rounded down. It means something only where the divisor is not 0.
    pub fn floor_div(self, divisor: impl Into<Self>) -> Self {
        let numbers = |a: i64, b: i64| quotient(a, b, |rest| -i64::from(rest != 0 && (rest < 0) != (b < 0)));
        self.combine(divisor.into(), numbers, Solver::floor_div)
    }

    /// The quotient, rounded up, for a positive divisor.
    pub fn ceil_div(self, divisor: impl Into<Self>) -> Self {
        let numbers = |a: i64, b: i64| quotient(a, b, |rest| i64::from(rest != 0 && (rest < 0) == (b < 0)));
        self.combine(divisor.into(), numbers, Solver::ceil_div)
    }

    /// The quotient, rounded toward zero as in C and in ONNX's Div.
    pub fn trunc_div(self, divisor: impl Into<Self>) -> Self {
        self.combine(divisor.into(), |a, b| quotient(a, b, |_| 0), Solver::trunc_div)
    }

    /// The formula that gives this one when it is multiplied by the divisor.
    pub fn exact_quotient(self, divisor: Self) -> Option<Self> {
        let quotient = self.floor_div(divisor);
        let is_simpler = self.engine.is_none_or(|engine| {
            let solver = engine.solver();
            solver.complexity(quotient.raw) <= solver.complexity(self.raw)
        });
        (is_simpler && (quotient * divisor).is(self.simplified())).then_some(quotient)
    }

    /// The remainder of [`Self::floor_div`].
    pub fn modulo(self, divisor: impl Into<Self>) -> Self {
        let divisor = divisor.into();
        self - self.floor_div(divisor) * divisor
    }

    /// The smaller of the two.
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.combine(other.into(), |a, b| a.min(b).into(), Solver::min)
    }

    /// The greater of the two.
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.combine(other.into(), |a, b| a.max(b).into(), Solver::max)
    }

    /// `self == other`.
    #[inline]
    pub fn equals(self, other: impl Into<Self>) -> Cond<'a> {
        let other = other.into();
        if self.is(other) { true.into() } else { self.compare(other, i64::eq, Solver::equal) }
    }

    /// `self >= other`.
    #[inline]
    pub fn at_least(self, other: impl Into<Self>) -> Cond<'a> {
        self.compare(other.into(), i64::ge, Solver::at_least)
    }

    /// `self <= other`.
    pub fn at_most(self, other: impl Into<Self>) -> Cond<'a> {
        other.into().at_least(self)
    }

    /// `self > other`.
    pub fn above(self, other: impl Into<Self>) -> Cond<'a> {
        self.compare(other.into(), i64::gt, Solver::greater)
    }

    /// `self < other`.
    pub fn below(self, other: impl Into<Self>) -> Cond<'a> {
        other.into().above(self)
    }

    /// `self % divisor == 0`, which is false for a divisor of 0.
    pub fn divisible_by(self, divisor: impl Into<Self>) -> Cond<'a> {
        let divisor = divisor.into();
        if divisor.is(0) { false.into() } else { self.modulo(divisor).equals(0) }
    }

    /// `self != 0`.
    pub fn is_true(self) -> Cond<'a> {
        self.compare(0.into(), i64::ne, |solver, dim, _| solver.is_true(dim))
    }

    pub(crate) fn broadcastable(self, other: Self) -> Cond<'a> {
        self.compare(other, |&a, &b| a == b || a == 1 || b == 1, Solver::broadcastable)
    }

    /// The size that two sizes broadcast to, where they do. [`Node::broadcast_dim`](super::Node::broadcast_dim) requires that too.
    pub fn broadcast(self, other: Self) -> Self {
        self.combine(other, |a, b| if a == 1 { b.into() } else { a.into() }, Solver::broadcast)
    }
}

fn quotient(a: i64, b: i64, adjust: impl FnOnce(i64) -> i64) -> raw::Dim {
    a.checked_div(b).map_or(raw::Dim::Unknown, |truncated| raw::Dim::Const(truncated + adjust(a % b)))
}

impl<'a> Cond<'a> {
    #[inline]
    pub(crate) fn new(raw: raw::Cond, engine: &'a Engine) -> Self {
        Self { raw, engine: Some(engine) }
    }

    /// Whether it is plainly true. [`Node::decide`](super::Node::decide) tries harder.
    #[inline]
    pub fn holds(self) -> bool {
        self.indicator().constant() == Some(1)
    }

    /// Whether it can be proved. Unlike [`Node::decide`](super::Node::decide), this never has the rule run again.
    pub fn is_proved(self) -> bool {
        self.raw.truth().or_else(|| self.engine?.solver().decide(self.raw)) == Some(true)
    }

    /// Whether `other` can be proved to hold wherever this does. A condition that cannot hold implies any other.
    pub fn implies(self, other: Self) -> bool {
        let Some(engine) = self.engine.or(other.engine) else { return (!self).holds() || other.holds() };
        engine.solver().supposing(self.raw, |solver| solver.decide(other.raw) == Some(true)) != Some(false)
    }

    /// `then` where it holds, and `otherwise` elsewhere.
    pub fn select(self, then: impl Into<Dim<'a>>, otherwise: impl Into<Dim<'a>>) -> Dim<'a> {
        let (then, otherwise) = (then.into(), otherwise.into());
        match (self.indicator().constant(), self.engine.or(then.engine).or(otherwise.engine)) {
            (Some(0), _) => otherwise,
            (Some(_), _) => then,
            (None, Some(engine)) => Dim::new(engine.solver().select(self.raw, then.raw, otherwise.raw), engine),
            (None, None) => Dim::UNKNOWN,
        }
    }

    /// 1 where it holds, and 0 elsewhere.
    #[inline]
    pub fn indicator(self) -> Dim<'a> {
        Dim { raw: self.raw.indicator(), engine: self.engine }
    }

    fn connect(self, other: Self, decisive: bool, terms: fn(&mut Solver, raw::Cond, raw::Cond) -> raw::Cond) -> Self {
        match (self.raw.truth(), other.raw.truth(), self.engine.or(other.engine)) {
            (Some(truth), _, _) => {
                if truth == decisive {
                    self
                } else {
                    other
                }
            }
            (_, Some(truth), _) => {
                if truth == decisive {
                    other
                } else {
                    self
                }
            }
            (_, _, Some(engine)) => {
                Self::new(engine.solver().with(|solver| terms(solver, self.raw, other.raw)), engine)
            }
            _ => self,
        }
    }
}

impl From<i64> for Dim<'_> {
    #[inline]
    fn from(value: i64) -> Self {
        Self { raw: value.into(), engine: None }
    }
}

impl From<bool> for Cond<'_> {
    #[inline]
    fn from(truth: bool) -> Self {
        Self { raw: truth.into(), engine: None }
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident $checked:ident;)*) => {$(
        impl<'a, T: Into<Dim<'a>>> $operator<T> for Dim<'a> {
            type Output = Self;

            #[inline]
            fn $method(self, other: T) -> Self {
                self.combine(other.into(), |a, b| raw::Dim::checked(a.$checked(b)), Solver::$method)
            }
        }

        impl<'a> $operator<Dim<'a>> for i64 {
            type Output = Dim<'a>;

            #[inline]
            fn $method(self, other: Dim<'a>) -> Dim<'a> {
                Dim::from(self).$method(other)
            }
        }
    )*};
}

arithmetic! {
    Add add checked_add;
    Sub sub checked_sub;
    Mul mul checked_mul;
}

impl Neg for Dim<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        0 - self
    }
}

impl Sum for Dim<'_> {
    fn sum<I: Iterator<Item = Self>>(dims: I) -> Self {
        dims.fold(0.into(), Add::add)
    }
}

impl Product for Dim<'_> {
    fn product<I: Iterator<Item = Self>>(dims: I) -> Self {
        // A 0 wins even over a product that has overflowed.
        dims.fold(1.into(), |product: Self, dim| if dim.is(0) { dim } else { product * dim })
    }
}

impl BitAnd for Cond<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.connect(other, false, Solver::and)
    }
}

impl BitOr for Cond<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.connect(other, true, Solver::or)
    }
}

impl Not for Cond<'_> {
    type Output = Self;

    fn not(self) -> Self {
        match (self.raw.truth(), self.engine) {
            (Some(truth), _) => (!truth).into(),
            (None, Some(engine)) => Self::new(engine.solver().not(self.raw), engine),
            (None, None) => self,
        }
    }
}

impl fmt::Display for Dim<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.formula().fmt(f)
    }
}

impl fmt::Debug for Dim<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Cond<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.raw.truth(), self.engine.and_then(|engine| engine.condition(self.raw))) {
            (Some(truth), _) => truth.fmt(f),
            (None, Some(condition)) => condition.fmt(f),
            (None, None) => f.write_str("?"),
        }
    }
}
