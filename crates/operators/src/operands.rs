//! Ways to read operands that many rules share.

use smallvec::SmallVec;

use crate::prelude::*;

/// Integers that are an attribute in old opsets and an optional input in new ones.
pub(crate) enum Listed {
    Absent,
    Known(SmallVec<[i64; 6]>),
    /// They are fed at run time. Their number may be known.
    Fed(Option<usize>),
}

#[easy_ext::ext(Operands)]
pub(crate) impl<'a> Node<'a> {
    /// Axes counted from the front, none of which may be named twice.
    fn distinct_axes(&self, axes: &[i64], rank: usize) -> Outcome<SmallVec<[usize; 6]>> {
        let mut distinct = SmallVec::new();
        for &axis in axes {
            match self.axis(axis, rank)? {
                axis if distinct.contains(&axis) => {
                    return Err(self.fail(Code::BadAxis, format_args!("is given the axis {axis} twice")));
                }
                axis => distinct.push(axis),
            }
        }
        Ok(distinct)
    }

    /// The only element of a bool input.
    fn truth(&self, input: usize) -> Outcome<Cond<'a>> {
        Ok(self.scalar(input)?.is_true())
    }

    /// Integers that the node gives by this attribute or by this input.
    #[inline]
    fn listed(&self, attribute: &str, input: usize) -> Listed {
        if self.has_input(input) {
            let constants =
                || self.elements(input)?.iter().map(|&element| self.constant(element)).collect::<Option<_>>();
            constants().map_or_else(|| Listed::Fed(self.count(input)), Listed::Known)
        } else {
            self.ints(attribute).map_or(Listed::Absent, |values| Listed::Known(values.into()))
        }
    }

    /// The sizes in an input that describes a shape. If not even their number is known, the rule ends.
    fn sizes(&self, input: usize) -> Outcome<Shape<'a>> {
        if let Some(rank @ 2..) = self.rank(input) {
            return Err(self.wrong_rank(input, 1, rank));
        }
        if let Some(elements) = self.elements(input) {
            return Ok(elements);
        }
        let count = self.count(input).ok_or(Stop::UNKNOWN)?;
        self.limit_rank(count)?;
        self.blame_input(input);
        Ok((0..count).map(|_| Dim::UNKNOWN).collect())
    }

    /// The sizes in an input that must list so many.
    fn sizes_of_length(&self, input: usize, length: usize) -> Outcome<Shape<'a>> {
        self.limit_rank(length)?;
        self.require_shape(input, [Dim::from(length as i64)])?;
        let sizes = self.elements(input).filter(|sizes| sizes.rank() == length);
        Ok(sizes.unwrap_or_else(|| (0..length).map(|_| self.unknown()).collect()))
    }

    /// Requires the indices in an input to lie within an axis, counting from either end.
    fn require_indices(&self, input: usize, indices: Extremes<'a>, size: Dim<'a>, axis: usize) -> Outcome {
        let Extremes { least, greatest } = indices;
        for (index, is_within) in [(greatest, greatest.below(size)), (least, least.at_least(-size))] {
            if !is_within.holds() && !holds_unless_empty(self, input, is_within) {
                let named = if index.is_exact() { format!("the index {index}") } else { "each index".into() };
                let what = format_args!("{named} to lie within the {size} entries of axis {axis}");
                self.require(is_within, what).map_err(|stop| stop.about_sizes([size, index + 1]))?;
            }
        }
        Ok(())
    }

    /// The element of a float input that has one.
    fn real_scalar(&self, input: usize) -> Real<'a> {
        let real = self.reals(input).and_then(|mut all| all.pop()).unwrap_or(Real::UNKNOWN);
        if self.has_reals(input) && !real.is_known() {
            self.blame_input(input);
        }
        real
    }

    /// The elements of a float input, if they are the same on every run.
    fn float_constants(&self, input: usize) -> Option<Vec<f64>> {
        self.certain_content(input)?.to_floats()
    }
}

/// Whether a condition can only fail where an input has no element.
fn holds_unless_empty<'a>(node: &Node<'a>, input: usize, cond: Cond<'a>) -> bool {
    let sizes = node.try_shape(input).unwrap_or_default();
    let is_full = sizes.iter().fold(Cond::from(true), |all, size| all & size.at_least(1));
    !is_full.holds() && is_full.implies(cond)
}
