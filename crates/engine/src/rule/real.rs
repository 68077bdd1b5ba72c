//! Floats that are computed from sizes, followed for as long as their rounding can be told.

use shapecheck_dim as raw;

use super::{Cond, Dim, Node};
use crate::rule::MAX_FOLLOWED;
use crate::walk::store::Elements;
use crate::{Cause, ElemType};

/// The least bound on a size that is worth assuming. Under a lower one, the result is an unknown.
const MIN_USEFUL_BOUND: i64 = 1 << 11;

/// The largest denominator of a simple fraction, and how many of its multiples are tried for a rounding error.
const MAX_DENOMINATOR: i64 = 1 << 10;
const MULTIPLES_TRIED: i64 = 1 << 14;

/// An element of a float tensor. `D` and `C` are a rule's dims and conditions, or the store's.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Number<D, C> {
    Unknown,
    Constant(f64),
    /// Exactly `numerator / 2^shift`, where `exact` holds.
    Dyadic {
        numerator: D,
        shift: u32,
        exact: C,
    },
    /// The float nearest to a quotient of integers that the type holds exactly, where `exact` holds.
    Quotient {
        numerator: D,
        denominator: D,
        exact: C,
    },
    /// The float nearest to `integer * factor`, where `exact` holds. The factor is positive.
    Scaled {
        integer: D,
        factor: f64,
        exact: C,
    },
}

pub(crate) type StoredReal = Number<raw::Dim, raw::Cond>;
type Live<'a> = Number<Dim<'a>, Cond<'a>>;

/// An element of a small float tensor: a constant, or a float that was computed from sizes.
///
/// Each operation rounds as its [`FloatFormat`] does. Where the result cannot be told for certain, it is
/// [`UNKNOWN`](Self::UNKNOWN). [`Node::to_integer`] makes a size of it again.
#[derive(Clone, Copy, Debug)]
pub struct Real<'a>(Live<'a>);

impl From<f64> for Real<'_> {
    fn from(value: f64) -> Self {
        Self(Number::Constant(value))
    }
}

impl<'a> Real<'a> {
    /// Some float.
    pub const UNKNOWN: Self = Self(Number::Unknown);

    /// An integer, cast to a float type.
    pub fn of(integer: Dim<'a>, format: FloatFormat) -> Self {
        Self(Live::dyadic(integer, 0, true.into(), format))
    }

    /// The value of a stored or an evaluated constant.
    pub fn constant(self) -> Option<f64> {
        if let Number::Constant(value) = self.0 { Some(value) } else { None }
    }

    /// Two integers that compare as these floats do, and the condition under which that is so. Give the condition to
    /// [`Node::trust_floats`].
    pub fn aligned(self, other: Self) -> Option<([Dim<'a>; 2], Cond<'a>)> {
        self.0.aligned(other.0).map(|(integers, _, exact)| (integers, exact))
    }

    /// A sum, a difference, a minimum or the like: a function that commutes with scaling both operands.
    pub fn linear(self, other: Self, format: FloatFormat, function: impl Fn(Dim<'a>, Dim<'a>) -> Dim<'a>) -> Self {
        let combined =
            |([a, b], shift, exact): ([Dim<'a>; 2], _, _)| Live::dyadic(function(a, b), shift, exact, format);
        Self(self.0.aligned(other.0).map_or(Number::Unknown, combined))
    }

    /// The product.
    pub fn times(self, other: Self, format: FloatFormat) -> Self {
        Self(self.0.times(other.0, format))
    }

    /// The quotient.
    pub fn over(self, other: Self, format: FloatFormat) -> Self {
        Self(self.0.over(other.0, format))
    }

    /// The value in another float type.
    pub fn cast(self, from: FloatFormat, to: FloatFormat) -> Self {
        Self(self.0.cast(from, to))
    }

    /// The value rounded to a whole number, as by Floor or Ceil.
    pub fn to_whole(self, rounding: Rounding, format: FloatFormat) -> Self {
        Self(match self.0.rounded(rounding, format) {
            Some((numerator, exact)) if numerator.is_known() => Number::Dyadic { numerator, shift: 0, exact },
            _ => Number::Unknown,
        })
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

/// A float type, by the bits of its significand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FloatFormat(u32);

impl FloatFormat {
    /// That of `float`.
    pub const SINGLE: Self = Self(24);
    /// That of `double`.
    pub const DOUBLE: Self = Self(53);

    /// That of a float type of 16 bits or more.
    pub fn of(elem: ElemType) -> Option<Self> {
        match elem {
            ElemType::Bfloat16 => Some(Self(8)),
            ElemType::Float16 => Some(Self(11)),
            ElemType::Float => Some(Self::SINGLE),
            ElemType::Double => Some(Self::DOUBLE),
            _ => None,
        }
    }

    /// That the type holds an integer exactly.
    fn holds(self, integer: Dim<'_>) -> Cond<'_> {
        let limit = 1 << self.0;
        // The sizes that we speak of are far below what a double holds.
        if self == Self::DOUBLE && integer.stays_within(limit - 1) {
            true.into()
        } else {
            integer.at_most(limit) & integer.at_least(-limit)
        }
    }

    /// The largest shift that stays clear of the subnormal numbers of every type with this precision.
    fn max_shift(self) -> u32 {
        self.0.min(MAX_DENOMINATOR.ilog2() + 4)
    }
}

impl<D: Copy, C: Copy> Number<D, C> {
    /// The integer that it was computed from.
    pub fn size(self) -> Option<D> {
        match self {
            Self::Unknown | Self::Constant(_) => None,
            Self::Dyadic { numerator: size, .. }
            | Self::Quotient { numerator: size, .. }
            | Self::Scaled { integer: size, .. } => Some(size),
        }
    }

    fn convert<E, F>(self, dim: impl Fn(D) -> E, cond: impl Fn(C) -> F) -> Number<E, F> {
        match self {
            Self::Unknown => Number::Unknown,
            Self::Constant(value) => Number::Constant(value),
            Self::Dyadic { numerator, shift, exact } => {
                Number::Dyadic { numerator: dim(numerator), shift, exact: cond(exact) }
            }
            Self::Quotient { numerator, denominator, exact } => {
                Number::Quotient { numerator: dim(numerator), denominator: dim(denominator), exact: cond(exact) }
            }
            Self::Scaled { integer, factor, exact } => {
                Number::Scaled { integer: dim(integer), factor, exact: cond(exact) }
            }
        }
    }
}

impl<'a> Live<'a> {
    fn dyadic(numerator: Dim<'a>, shift: u32, exact: Cond<'a>, precision: FloatFormat) -> Self {
        let exact = exact & precision.holds(numerator);
        let is_lost = !numerator.raw.is_known() || shift > precision.max_shift() || (!exact).holds();
        if is_lost { Self::Unknown } else { Self::Dyadic { numerator, shift, exact } }
    }

    /// The numerator, the shift and the condition, if the value is known exactly. A constant must be short in binary.
    fn parts(self) -> Option<(Dim<'a>, u32, Cond<'a>)> {
        match self {
            Self::Dyadic { numerator, shift, exact } => Some((numerator, shift, exact)),
            Self::Constant(value) => (0..=MAX_DENOMINATOR.ilog2()).find_map(|shift| {
                let scaled = value * f64::from(1 << shift);
                (scaled.fract() == 0.0 && scaled.abs() < 2f64.powi(53))
                    .then(|| ((scaled as i64).into(), shift, true.into()))
            }),
            _ => None,
        }
    }

    /// Two exact values as numerators over one shift.
    fn aligned(self, other: Self) -> Option<([Dim<'a>; 2], u32, Cond<'a>)> {
        let ((a, a_shift, a_exact), (b, b_shift, b_exact)) = (self.parts()?, other.parts()?);
        let shift = a_shift.max(b_shift);
        Some(([a * (1 << (shift - a_shift)), b * (1 << (shift - b_shift))], shift, a_exact & b_exact))
    }

    fn times(self, other: Self, precision: FloatFormat) -> Self {
        match (self.parts(), other.parts(), self, other) {
            (Some((a, a_shift, a_exact)), Some((b, b_shift, b_exact)), ..) => {
                // Doubling only changes the exponent. float16 has too few of those to count on it.
                let is_power =
                    |factor: Dim| factor.constant().is_some_and(|factor| factor.count_ones() == 1 && factor < 1 << 16);
                let is_free = precision >= FloatFormat::SINGLE
                    && (is_power(a) || is_power(b))
                    && a_shift + b_shift <= precision.max_shift();
                let (numerator, shift, exact) = (a * b, a_shift + b_shift, a_exact & b_exact);
                if is_free {
                    Self::Dyadic { numerator, shift, exact }
                } else {
                    Self::dyadic(numerator, shift, exact, precision)
                }
            }
            (Some((integer, 0, exact)), _, _, Self::Constant(factor))
            | (_, Some((integer, 0, exact)), Self::Constant(factor), _)
                if factor > 0.0 && precision >= FloatFormat::SINGLE =>
            {
                Self::Scaled { integer, factor, exact }
            }
            (_, _, any, Self::Constant(1.0)) | (_, _, Self::Constant(1.0), any) => any,
            _ => Self::Unknown,
        }
    }

    fn over(self, other: Self, precision: FloatFormat) -> Self {
        let Some(([numerator, denominator], _, exact)) = self.aligned(other) else { return Self::Unknown };
        match denominator.constant() {
            Some(power @ 1..) if power.count_ones() == 1 && power.ilog2() <= precision.max_shift() => {
                Self::dyadic(numerator, power.ilog2(), exact, precision)
            }
            // Below this bound, a quotient that is no integer is too far from one to be rounded to it.
            _ => Self::Quotient {
                numerator,
                denominator,
                exact: exact & precision.holds(numerator * 2) & denominator.at_least(1),
            },
        }
    }

    /// The value in another float type.
    fn cast(self, from: FloatFormat, to: FloatFormat) -> Self {
        match self {
            _ if from == to => self,
            Self::Constant(_) | Self::Dyadic { .. } if from < to => self,
            _ => self
                .parts()
                .map_or(Self::Unknown, |(numerator, shift, exact)| Self::dyadic(numerator, shift, exact, to)),
        }
    }

    /// The value rounded to an integer, and where that is right.
    fn rounded(self, rounding: Rounding, precision: FloatFormat) -> Option<(Dim<'a>, Cond<'a>)> {
        let divide = |numerator: Dim<'a>, denominator: Dim<'a>| match rounding {
            Rounding::Down => numerator.floor_div(denominator),
            Rounding::Up => numerator.ceil_div(denominator),
            Rounding::TowardZero => numerator.trunc_div(denominator),
        };
        match self {
            Self::Unknown => None,
            Self::Constant(value) => Some((round(value, rounding)?.into(), true.into())),
            Self::Dyadic { numerator, shift, exact } => Some((divide(numerator, (1 << shift).into()), exact)),
            Self::Quotient { numerator, denominator, exact } => Some((divide(numerator, denominator), exact)),
            Self::Scaled { integer, factor, exact } => {
                if let Some(integer) = integer.constant() {
                    return Some((round(multiply(integer, factor, precision), rounding)?.into(), exact));
                }
                let (numerator, denominator) = simple_fraction(factor, precision)?;
                let bound = exact_bound(factor, (numerator, denominator), rounding, precision);
                let is_within = integer.at_least(0) & integer.at_most(bound);
                (bound >= MIN_USEFUL_BOUND || is_within.holds())
                    .then(|| (divide(integer * numerator, denominator.into()), exact & is_within))
            }
        }
    }
}

fn round(value: f64, rounding: Rounding) -> Option<i64> {
    let whole = match rounding {
        Rounding::Down => value.floor(),
        Rounding::Up => value.ceil(),
        Rounding::TowardZero => value.trunc(),
    };
    (whole.abs() < 2f64.powi(63)).then_some(whole as i64)
}

fn multiply(integer: i64, factor: f64, precision: FloatFormat) -> f64 {
    if precision == FloatFormat::SINGLE { f64::from(integer as f32 * factor as f32) } else { integer as f64 * factor }
}

/// The fraction with the smallest denominator that the factor stands for. An exporter may have rounded it to single
/// precision on the way.
fn simple_fraction(factor: f64, precision: FloatFormat) -> Option<(i64, i64)> {
    let tolerance = factor * 2f64.powi(-(precision.0.min(FloatFormat::SINGLE.0) as i32 - 1));
    (1..=MAX_DENOMINATOR).find_map(|denominator| {
        let numerator = (factor * denominator as f64).round();
        let is_near = (numerator / denominator as f64 - factor).abs() <= tolerance && numerator < 1e6;
        is_near.then_some((numerator as i64, denominator))
    })
}

/// A size up to which rounding `size * factor` gives what rounding `size * fraction` does.
fn exact_bound(factor: f64, (numerator, denominator): (i64, i64), rounding: Rounding, precision: FloatFormat) -> i64 {
    // Up to here the error is below 1/denominator, so it can only matter where the true product is an integer.
    let safe = (1 << (FloatFormat::SINGLE.0 - 2)) / numerator.max(1);
    let multiples = (safe / denominator).min(MULTIPLES_TRIED);
    let is_wrong = |&multiple: &i64| {
        let error = multiply(multiple * denominator, factor, precision) - (multiple * numerator) as f64;
        !(0.0..1.0).contains(&if rounding == Rounding::Up { -error } else { error })
    };
    (1..=multiples).find(is_wrong).map_or(multiples * denominator, |multiple| multiple * denominator - 1)
}

/// # Floats that come from sizes
impl<'a> Node<'a> {
    /// Whether an input has floats that were computed from sizes.
    pub fn has_reals(&self, input: usize) -> bool {
        matches!(self.slot(input).content, Elements::Reals(_))
    }

    /// The elements of a small float input. Those of a value that depends on data are unknown.
    pub fn reals(&self, input: usize) -> Option<Vec<Real<'a>>> {
        let slot = self.slot(input);
        if let Elements::Reals(index) = slot.content {
            let stored = self.engine.store.borrow().reals[index as usize].clone();
            return Some(
                stored
                    .into_iter()
                    .map(|real| Real(real.convert(|dim| self.dim(dim), |cond| self.cond(cond))))
                    .collect(),
            );
        }
        let count = self.count(input).filter(|&count| count <= MAX_FOLLOWED)?;
        Some(match self.certain_content(input).and_then(|tensor| tensor.to_floats()) {
            Some(values) => values.into_iter().map(Real::from).collect(),
            None => vec![Real::UNKNOWN; count],
        })
    }

    /// Says what the elements of a small float output are, once its shape is set.
    pub fn set_reals(&self, output: usize, reals: impl IntoIterator<Item = Real<'a>>) {
        let stored: Vec<StoredReal> = reals
            .into_iter()
            .take(super::MAX_FOLLOWED + 1)
            .map(|real| real.0.convert(|dim| dim.raw, |cond| cond.raw))
            .collect();
        if self.engine.element_count(self.output_slot(output)) == Some(stored.len()) {
            let mut store = self.engine.store.borrow_mut();
            store.reals.push(stored);
            let content = Elements::Reals(store.reals.len() as u32 - 1);
            drop(store);
            self.set_content(output, content);
        }
    }

    /// Lists the bounds under which float arithmetic is exact, and says whether they may be taken for granted.
    pub fn trust_floats(&self, exact: Cond<'a>) -> bool {
        let bounds = self.engine.solver().conjuncts(exact.raw);
        let trusted =
            bounds.into_iter().all(|bound| self.provided(self.cond(bound), "that float arithmetic on a size is exact"));
        if !trusted {
            self.blame(Cause::NoFormula);
            self.blame_dim(exact.indicator());
        }
        trusted
    }

    /// A float as an integer, or [`Dim::UNKNOWN`].
    pub fn to_integer(&self, real: Real<'a>, rounding: Rounding, precision: FloatFormat) -> Dim<'a> {
        match real.0.rounded(rounding, precision) {
            Some((integer, exact)) if self.trust_floats(exact) => integer,
            Some(_) => Dim::UNKNOWN,
            None => {
                self.blamed.set(self.blamed.get().or(Some(self.loss())));
                Dim::UNKNOWN
            }
        }
    }
}
