//! Where onnxruntime takes more than the standard allows, or less. The rules follow it, and say so.

use std::fmt::Display;

use super::reshape::count;
use crate::prelude::*;

#[easy_ext::ext(Differences)]
pub(crate) impl<'a> Node<'a> {
    /// A flag that only 1 turns on. Each kernel has its own test, so `keepdims = 2` is off and `transA = 2` is on.
    fn on_if_one(&self, name: &str) -> bool {
        self.read_flag(name, false)
    }

    /// A flag that any value but 0 turns on.
    fn on_unless_zero(&self, name: &str) -> bool {
        self.read_flag(name, true)
    }

    /// A flag for which onnxruntime too takes only 0 and 1, in its kernel or in the inference that runs at load.
    fn strict_flag(&self, name: &str) -> Outcome<bool> {
        match self.try_int(name).unwrap_or(0) {
            value @ (0 | 1) => Ok(value == 1),
            value => Err(self.bad_attribute(name, "0 or 1", value)),
        }
    }

    #[inline]
    fn read_flag(&self, name: &str, others_are_on: bool) -> bool {
        match self.try_int(name).unwrap_or(0) {
            value @ (0 | 1) => value == 1,
            value => {
                let meaning = i64::from(others_are_on);
                self.warn_of_difference(format_args!(
                    "reads {name} = {value} as {meaning}, as onnxruntime does; the standard has only 0 and 1"
                ));
                others_are_on
            }
        }
    }

    /// Warns if an input is no vector, where the standard asks for one and onnxruntime reads any rank flat.
    fn allow_any_rank(&self, input: usize) {
        if let Some(rank) = self.rank(input).filter(|&rank| rank != 1) {
            self.warn_of_difference(format_args!(
                "reads its input {} of rank {rank} flat, as onnxruntime does; the standard asks for a vector",
                self.input_name(input)
            ));
        }
    }

    /// The number of elements in an input that is read flat.
    fn flat_length(&self, input: usize) -> Dim<'a> {
        self.allow_any_rank(input);
        self.try_shape(input).map_or(Dim::UNKNOWN, |shape| count(&shape))
    }

    /// The kernels read a shape flat, but the inference that runs at load lets only a stored one be no vector.
    fn require_vector_or_stored(&self, input: usize) -> Outcome {
        match self.rank(input) {
            Some(rank) if rank != 1 && !self.is_stored(input) => {
                self.refuse_if_seen(&[input], "a shape that is no vector", || self.wrong_rank(input, 1, rank))
            }
            _ => Ok(()),
        }
    }

    /// Like [`Self::sizes`], for an input that is read flat.
    fn flat_sizes(&self, input: usize) -> Outcome<Shape<'a>> {
        self.require_vector_or_stored(input)?;
        self.allow_any_rank(input);
        if matches!(self.rank(input), Some(2..)) {
            self.elements(input).ok_or(Stop::UNKNOWN)
        } else {
            self.sizes(input)
        }
    }

    /// Like [`Self::sizes_of_length`], for an input that is read flat. An unknown rank stays unknown.
    fn flat_sizes_of_length(&self, input: usize, length: usize) -> Outcome<Shape<'a>> {
        if self.rank(input) == Some(1) {
            return self.sizes_of_length(input, length);
        }
        self.require_equal(self.flat_length(input), length as i64, "numbers of sizes and of axes")?;
        let sizes = self.elements(input).filter(|sizes| sizes.rank() == length);
        Ok(sizes.unwrap_or_else(|| (0..length).map(|_| self.unknown()).collect()))
    }

    /// Like [`Self::require`], for a limit that the operator does not have, and that another runtime may not have.
    fn require_in_kernel(&self, cond: Cond<'a>, what: impl Display) -> Outcome {
        self.require(cond, format_args!("{what}, in onnxruntime's kernel"))
    }

    /// Requires sizes at which the kernel alone needs an entry.
    fn require_entries(&self, sizes: &[Dim<'a>], what: impl Display) -> Outcome {
        sizes.iter().try_for_each(|size| self.require_in_kernel(size.at_least(1), &what))
    }

    /// For a kernel that refuses a 0 among these sizes, unless `excuse` holds.
    ///
    /// A line such as `batch == 0 or height >= 1` would help nobody, so nothing is required until a size is known to
    /// be 0, as a pinned one is.
    fn refuse_empty(&self, sizes: &[Dim<'a>], excuse: impl Fn() -> Cond<'a>, what: impl Display) -> Outcome {
        if sizes.iter().any(|size| size.is(0)) { self.require_in_kernel(excuse(), what) } else { Ok(()) }
    }
}
