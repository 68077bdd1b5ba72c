//! Following the elements of small tensors through operators that only move them.

use smallvec::SmallVec;

use crate::prelude::*;

/// The sizes of a small static tensor, or a position in one.
pub(super) type Index = SmallVec<[usize; 4]>;

/// Row-major positions.
pub(super) type Picks = SmallVec<[usize; 8]>;

pub(super) fn static_shape(shape: &[Dim]) -> Index {
    shape.iter().map(|size| saturated(size.constant().unwrap_or(0))).collect()
}

/// A count or a position. One that does not fit is too large for every use, where a cast to 32 bits might make it small.
pub(super) fn saturated(number: i64) -> usize {
    number.try_into().unwrap_or(usize::MAX)
}

/// The row-major position of an index.
pub(super) fn offset(shape: &[usize], index: impl IntoIterator<Item = usize>) -> usize {
    shape.iter().zip(index).fold(0, |offset, (size, index)| offset * size + index)
}

/// What `pick` gives for each index of a shape, in row-major order.
pub(super) fn each_index(shape: &[usize], mut pick: impl FnMut(&[usize]) -> usize) -> Picks {
    let count = if shape.contains(&0) { 0 } else { shape.iter().product() };
    let mut index: Index = shape.iter().map(|_| 0).collect();
    let next = |_| {
        let picked = pick(&index);
        for (position, size) in index.iter_mut().zip(shape).rev() {
            *position = (*position + 1) % size;
            if *position != 0 {
                break;
            }
        }
        picked
    };
    (0..count).map(next).collect()
}

/// Where each element of a broadcast result is in one of its operands.
pub(super) fn broadcast_picks(operand: &[usize], result: &[usize]) -> Picks {
    let skipped = result.len() - operand.len();
    each_index(result, |index| offset(operand, index[skipped..].iter().zip(operand).map(|(index, size)| index % size)))
}

#[easy_ext::ext(PickElements)]
pub(crate) impl<'a> Node<'a> {
    /// Whether an output, whose shape is set, is worth building from the elements of these inputs.
    fn follows(&self, output: usize, inputs: std::ops::Range<usize>) -> bool {
        // No kernel computes a constant that is moved with what is fed, such as the fixed ones among a Resize's scales.
        let is_constant = |input| self.input(input).is_constant() || !self.has_input(input);
        let is_mixed = || inputs.clone().any(is_constant) && !(0..self.input_count()).all(is_constant);
        let has_reals = || inputs.clone().any(|input| self.has_reals(input)) || is_mixed();
        let is_float = || self.output(output).elem().and_then(FloatFormat::of).is_some();
        let is_wanted = self.tracks(output) || self.output(output).is_small() && is_float() && has_reals();
        is_wanted && inputs.into_iter().all(|input| self.input(input).is_small())
    }

    /// Sets an output's elements to those at `picks` among the elements of the inputs, taken one after the other.
    fn pick_elements(&self, output: usize, inputs: std::ops::Range<usize>, picks: &[usize]) -> Outcome {
        if self.tracks(output) {
            let mut all = Shape::new();
            for input in inputs {
                let Some(elements) = self.elements(input) else { return Ok(()) };
                all.extend(elements.iter().copied());
            }
            let picked: Option<Shape> = picks.iter().map(|&pick| all.get(pick).copied()).collect();
            return picked.map_or(Ok(()), |picked| self.set_elements(output, picked));
        }
        if let Some(all) = inputs.map(|input| self.reals(input)).collect::<Option<Vec<_>>>().map(|parts| parts.concat())
        {
            self.set_reals(output, picks.iter().filter_map(|&pick| all.get(pick).copied()));
        }
        Ok(())
    }
}
