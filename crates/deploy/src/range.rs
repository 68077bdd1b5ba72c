//! The values that one input size may take.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use shapecheck_dim::Interval;
use shapecheck_types::Error;
use shapecheck_types::internal::*;

/// The values of an input size from `least` to `greatest`, in steps. It reads and prints as `seq=1..512` or
/// `height=32..1024:32`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SizeRange {
    /// The input size.
    pub name: String,
    /// The first value.
    pub least: i64,
    /// No value is above this.
    pub greatest: i64,
    /// The distance between two values.
    pub step: i64,
}

impl SizeRange {
    /// Every value between two, with both.
    pub fn new(name: impl Into<String>, values: RangeInclusive<i64>) -> Self {
        Self { name: name.into(), least: *values.start(), greatest: *values.end(), step: 1 }
    }

    /// Only the first value and those that are whole steps from it.
    #[must_use]
    pub fn step(self, step: i64) -> Self {
        Self { step, ..self }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let fault = match self {
            Self { least: ..0, .. } => "a size is from 0 to 2^31 - 1",
            _ if self.greatest > Interval::SIZE.greatest => "a size is from 0 to 2^31 - 1",
            _ if self.greatest < self.least => "it ends before it starts",
            Self { step: ..1, .. } => "a step is 1 or more",
            _ => return Ok(()),
        };
        Err(Error::Invalid(format!("{self} is no range: {fault}")))
    }

    /// How many values it has.
    pub(crate) fn count(&self) -> i64 {
        (self.greatest - self.least) / self.step + 1
    }

    /// The value at a position, counted from 0.
    pub(crate) fn at(&self, position: i64) -> i64 {
        self.least + position * self.step
    }

    pub(crate) fn last(&self) -> i64 {
        self.at(self.count() - 1)
    }

    /// Its values from `least` to `greatest`. `None` if it has none there.
    pub(crate) fn within(&self, least: i64, greatest: i64) -> Option<Self> {
        let skipped = ((least - self.least).max(0) as u64).div_ceil(self.step as u64) as i64;
        let (least, greatest) = ((skipped < self.count()).then(|| self.at(skipped))?, greatest.min(self.greatest));
        (least <= greatest).then(|| Self { least, greatest, ..self.clone() })
    }

    /// Its values at some positions.
    pub(crate) fn part(&self, first: i64, last: i64) -> Self {
        Self { least: self.at(first), greatest: self.at(last), ..self.clone() }
    }
}

impl FromStr for SizeRange {
    type Err = Error;

    /// One number is a range too, as in `batch=1`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, values) = text
            .rsplit_once('=')
            .ok_or_else(|| Error::syntax(text, "expected a name and a range, as in seq=1..512"))?;
        let (ends, step) = values.split_once(':').unwrap_or((values, "1"));
        let (least, greatest) = ends.split_once("..").unwrap_or((ends, ends));
        let number =
            |word: &str| word.trim().parse().map_err(|_| Error::syntax(text, format!("`{word}` is no number")));
        let range = Self::new(name.trim(), number(least)?..=number(greatest)?).step(number(step)?);
        range.validate().map(|()| range)
    }
}

impl fmt::Display for SizeRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}..{}", self.name, self.least, self.greatest)?;
        if self.step == 1 { Ok(()) } else { write!(f, ":{}", self.step) }
    }
}
