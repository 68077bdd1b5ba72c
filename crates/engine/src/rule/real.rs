//! Floats that are computed from sizes, followed for as long as their rounding can be told.

use shapecheck_dim::{self as raw, Float, Precision, Solver};

use super::{Cond, Dim, Node};
use crate::rule::MAX_FOLLOWED;
use crate::walk::Engine;
use crate::walk::store::Elements;
use crate::{Cause, ElemType};

/// An element of a small float tensor: a constant, or a float that was computed from sizes.
///
/// Each operation rounds as its [`FloatFormat`] does. Where the result cannot be told for certain, it is
/// [`UNKNOWN`](Self::UNKNOWN). [`Node::to_integer`] makes a size of it again.
#[derive(Clone, Copy)]
pub struct Real<'a> {
    raw: Float,
    /// A constant needs none.
    engine: Option<&'a Engine>,
}

impl From<f64> for Real<'_> {
    fn from(value: f64) -> Self {
        Self { raw: value.into(), engine: None }
    }
}

impl std::fmt::Debug for Real<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.raw.fmt(f)
    }
}

fn with_solver<T>(engine: Option<&Engine>, work: impl FnOnce(&mut Solver) -> T) -> T {
    match engine {
        Some(engine) => engine.solver().with(work),
        None => work(&mut Solver::new()),
    }
}

impl<'a> Real<'a> {
    /// Some float.
    pub const UNKNOWN: Self = Self { raw: Float::UNKNOWN, engine: None };

    fn computed(engine: Option<&'a Engine>, work: impl FnOnce(&mut Solver) -> Float) -> Self {
        Self { raw: with_solver(engine, work), engine }
    }

    /// An integer, cast to a float type.
    pub fn of(integer: Dim<'a>, format: FloatFormat) -> Self {
        Self::computed(integer.engine, |solver| solver.float_of(integer.raw, format.0))
    }

    /// The value of a constant.
    pub fn constant(self) -> Option<f64> {
        self.raw.constant()
    }

    /// Whether this is anything but [`Self::UNKNOWN`].
    pub fn is_known(self) -> bool {
        self.raw.is_known()
    }

    /// Two integers that compare as these floats do, and the condition under which that is so. Give the condition to
    /// [`Node::trust_floats`].
    pub fn aligned(self, other: Self) -> Option<([Dim<'a>; 2], Cond<'a>)> {
        let engine = self.engine.or(other.engine);
        let aligned = with_solver(engine, |solver| solver.align(self.raw, other.raw))?;
        Some((aligned.numerators.map(|raw| Dim { raw, engine }), Cond { raw: aligned.holds, engine }))
    }

    /// Any function that commutes with scaling both operands, such as a choice between them. It is followed only if
    /// neither has been rounded, so prefer [`Self::plus`] and the like.
    pub fn linear(self, other: Self, format: FloatFormat, function: impl Fn(Dim<'a>, Dim<'a>) -> Dim<'a>) -> Self {
        let engine = self.engine.or(other.engine);
        let Some(aligned) = with_solver(engine, |solver| solver.align(self.raw, other.raw)) else {
            return Self::UNKNOWN;
        };
        let [a, b] = aligned.numerators.map(|raw| Dim { raw, engine });
        let result = function(a, b);
        Self::computed(engine.or(result.engine), |solver| solver.float_beside(aligned, result.raw, format.0))
    }

    /// The sum.
    pub fn plus(self, other: Self, format: FloatFormat) -> Self {
        Self::computed(self.engine.or(other.engine), |solver| solver.float_sum(self.raw, other.raw, format.0))
    }

    /// The difference.
    pub fn minus(self, other: Self, format: FloatFormat) -> Self {
        Self::computed(self.engine.or(other.engine), |solver| solver.float_difference(self.raw, other.raw, format.0))
    }

    /// The product.
    pub fn times(self, other: Self, format: FloatFormat) -> Self {
        Self::computed(self.engine.or(other.engine), |solver| solver.float_product(self.raw, other.raw, format.0))
    }

    /// The quotient.
    pub fn over(self, other: Self, format: FloatFormat) -> Self {
        Self::computed(self.engine.or(other.engine), |solver| solver.float_quotient(self.raw, other.raw, format.0))
    }

    /// The smaller of the two.
    pub fn min(self, other: Self, format: FloatFormat) -> Self {
        Self::computed(self.engine.or(other.engine), |it| it.float_extremum(self.raw, other.raw, false, format.0))
    }

    /// The greater of the two.
    pub fn max(self, other: Self, format: FloatFormat) -> Self {
        Self::computed(self.engine.or(other.engine), |it| it.float_extremum(self.raw, other.raw, true, format.0))
    }

    /// The square root. It is followed only for a square.
    pub fn root(self, format: FloatFormat) -> Self {
        Self::computed(self.engine, |solver| solver.float_root(self.raw, format.0))
    }

    /// The value in another float type.
    pub fn cast(self, from: FloatFormat, to: FloatFormat) -> Self {
        Self::computed(self.engine, |solver| solver.float_cast(self.raw, from.0, to.0))
    }

    /// The value rounded to a whole number, as by Floor or Ceil. Every format holds the result.
    pub fn to_whole(self, rounding: Rounding, _: FloatFormat) -> Self {
        Self::computed(self.engine, |solver| solver.float_whole(self.raw, rounding.raw()))
    }
}

/// How a float becomes a whole number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rounding {
    /// As Floor does.
    Down,
    /// As Ceil does.
    Up,
    /// As a Cast to an integer type does.
    TowardZero,
}

impl Rounding {
    fn raw(self) -> raw::Rounding {
        match self {
            Self::Down => raw::Rounding::Down,
            Self::Up => raw::Rounding::Up,
            Self::TowardZero => raw::Rounding::TowardZero,
        }
    }
}

/// A float type, by the bits of its significand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FloatFormat(Precision);

impl FloatFormat {
    /// That of `float`.
    pub const SINGLE: Self = Self(Precision::SINGLE);
    /// That of `double`.
    pub const DOUBLE: Self = Self(Precision::DOUBLE);

    /// That of a float type of 16 bits or more.
    pub fn of(elem: ElemType) -> Option<Self> {
        match elem {
            ElemType::Bfloat16 => Some(Self(Precision(8))),
            ElemType::Float16 => Some(Self(Precision(11))),
            ElemType::Float => Some(Self::SINGLE),
            ElemType::Double => Some(Self::DOUBLE),
            _ => None,
        }
    }
}

/// # Floats that come from sizes
impl<'a> Node<'a> {
    /// Whether an input has floats that were computed from sizes.
    pub fn has_reals(&self, input: usize) -> bool {
        matches!(self.slot(input).content, Elements::Reals(_))
    }

    /// The elements of a small float input. Those of a value that depends on data are unknown.
    pub fn reals(&self, input: usize) -> Option<Vec<Real<'a>>> {
        if let Elements::Reals(index) = self.slot(input).content {
            return Some(self.stored_reals(index));
        }
        let count = self.count(input).filter(|&count| count <= MAX_FOLLOWED)?;
        Some(match self.certain_content(input).and_then(|tensor| tensor.to_floats()) {
            Some(values) => values.into_iter().map(|value| self.real(value.into())).collect(),
            None => vec![Real::UNKNOWN; count],
        })
    }

    /// Says what the elements of a small float output are, once its shape is set.
    pub fn set_reals(&self, output: usize, reals: impl IntoIterator<Item = Real<'a>>) {
        let floats: Vec<Float> = reals.into_iter().take(MAX_FOLLOWED + 1).map(|real| real.raw).collect();
        if self.engine.element_count(self.output_slot(output)) == Some(floats.len()) {
            self.set_content(output, Elements::Reals(self.store_reals(floats)));
        }
    }

    /// The least and the greatest element of a float input that is too large to follow, such as a Range after a Cast.
    pub fn real_extremes(&self, input: usize) -> Option<[Real<'a>; 2]> {
        let Elements::RealExtremes(index) = self.slot(input).content else { return None };
        self.stored_reals(index).try_into().ok()
    }

    /// Sets those of an output, whose shape is set. Both must be attained whenever it is not empty.
    pub fn set_real_extremes(&self, output: usize, ends: [Real<'a>; 2]) {
        if ends.iter().all(|end| end.is_known()) {
            self.set_content(output, Elements::RealExtremes(self.store_reals(ends.map(|end| end.raw).into())));
        }
    }

    fn real(&self, raw: Float) -> Real<'a> {
        Real { raw, engine: Some(self.engine) }
    }

    fn stored_reals(&self, index: u32) -> Vec<Real<'a>> {
        self.engine.store.borrow().reals[index as usize].iter().map(|&raw| self.real(raw)).collect()
    }

    fn store_reals(&self, floats: Vec<Float>) -> u32 {
        let reals = &mut self.engine.store.borrow_mut().reals;
        reals.push(floats);
        reals.len() as u32 - 1
    }

    /// Lists the bounds under which float arithmetic is exact, and says whether they may be taken for granted.
    pub fn trust_floats(&self, exact: Cond<'a>) -> bool {
        const WHAT: &str = "that float arithmetic on a size is exact";
        let trust = |bound| self.provided(self.cond(bound), WHAT) || self.provided_of_unknowns(bound, WHAT);
        let trusted = self.engine.solver().conjuncts(exact.raw).into_iter().all(trust);
        if !trusted {
            self.blame(Cause::NoFormula);
            self.blame_dim(exact.indicator());
        }
        trusted
    }

    /// A float as an integer, or [`Dim::UNKNOWN`]. The float knows its own format.
    pub fn to_integer(&self, real: Real<'a>, rounding: Rounding, _: FloatFormat) -> Dim<'a> {
        match self.engine.solver().with(|solver| solver.round(real.raw, rounding.raw())) {
            Some((integer, exact)) if self.trust_floats(self.cond(exact)) => self.dim(integer),
            Some(_) => Dim::UNKNOWN,
            None => {
                self.blamed.set(self.blamed.get().or(Some(self.loss())));
                Dim::UNKNOWN
            }
        }
    }
}
