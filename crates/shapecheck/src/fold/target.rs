//! Constants that ask for the same shape as a computed target does.

use shapecheck_dim::Dim;

use super::prove::Facts;

/// A Reshape's target, without `allowzero`: 0 copies the input's size, and -1 takes what is left.
pub(super) fn of_reshape(facts: Facts, input: Option<&[Dim]>, output: &[Dim]) -> Option<Vec<i64>> {
    let entry = |(axis, &size): (usize, &Dim)| match size.constant() {
        Some(size @ 1..) => size,
        _ if input.and_then(|input| input.get(axis)).is_some_and(|&old| facts.are_equal(old, size)) => 0,
        _ => -1,
    };
    let target: Vec<i64> = output.iter().enumerate().map(entry).collect();
    let is_sound = match target.iter().filter(|&&entry| entry == -1).count() {
        0 => true,
        // Beside a size of 0, nothing says what is left.
        1 => target.iter().zip(output).all(|(&entry, &size)| entry != 0 || facts.is_positive(size)),
        _ => false,
    };
    is_sound.then_some(target)
}

/// An Expand's target: 1 keeps the input's size.
pub(super) fn of_expand(facts: Facts, input: Option<&[Dim]>, output: &[Dim]) -> Option<Vec<i64>> {
    let entry = |(axis, &size): (usize, &Dim)| {
        size.constant().or_else(|| {
            let old = input?[(axis + input?.len()).checked_sub(output.len())?];
            facts.are_equal(old, size).then_some(1)
        })
    };
    output.iter().enumerate().map(entry).collect()
}
