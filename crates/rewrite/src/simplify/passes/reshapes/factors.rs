//! The factors of a tensor's sizes, as Reshapes and Transposes move them.
//!
//! From `[n, 6]`, a Reshape to `[n, 2, 3]` splits 6 into two factors, and a Transpose may then move one. Axes of size 1
//! have no factor, so they come and go freely.

use shapecheck_dim::Dim;

use crate::simplify::reshaping::ONE;
use crate::view::View;

/// The factors of a tensor's sizes, and the order that a chain has brought them in.
#[derive(Clone)]
pub(super) struct Factors<'q> {
    view: &'q View<'q>,
    /// In the order of the input.
    sizes: Vec<Dim>,
    /// Positions in `sizes`, in the order of the result so far.
    pub order: Vec<usize>,
}

/// A shape to bring the input to, and the order of a Transpose from there.
pub(super) type Move = (Vec<Dim>, Vec<usize>);

impl<'q> Factors<'q> {
    pub fn of(view: &'q View<'q>, shape: &[Dim]) -> Option<Self> {
        let sizes: Vec<_> = shape.iter().copied().filter(|&size| size != ONE).collect();
        (!sizes.contains(&Dim::Const(0))).then(|| Self { view, order: (0..sizes.len()).collect(), sizes })
    }

    /// The factors in each axis of a shape that the result has now. One that straddles two axes is split.
    fn group(&mut self, shape: &[Dim]) -> Option<Vec<Vec<usize>>> {
        let (mut next, mut ends) = (0, Vec::new());
        for &size in shape {
            let mut left = size;
            while left != ONE {
                let factor = *self.order.get(next)?;
                left = self.view.quotient(left, self.sizes[factor]).or_else(|| self.split(next, left).map(|()| ONE))?;
                next += 1;
            }
            ends.push(next);
        }
        let starts = [0].into_iter().chain(ends.iter().copied());
        (next == self.order.len())
            .then(|| starts.zip(&ends).map(|(start, &end)| self.order[start..end].to_vec()).collect())
    }

    /// Makes two factors of the one at a position, of which the first has this size.
    fn split(&mut self, position: usize, outer: Dim) -> Option<()> {
        let factor = self.order[position];
        let inner = self.view.quotient(self.sizes[factor], outer)?;
        self.sizes.splice(factor..=factor, [outer, inner]);
        self.order.iter_mut().filter(|later| **later > factor).for_each(|later| *later += 1);
        self.order.insert(position + 1, factor + 1);
        Some(())
    }

    pub fn transpose(&mut self, shape: &[Dim], order: &[usize]) -> Option<()> {
        let axes = self.group(shape)?;
        self.order = order.iter().map(|&axis| axes.get(axis).cloned()).collect::<Option<Vec<_>>>()?.concat();
        Some(())
    }

    /// A Transpose of the input as it is, if no axis is torn apart. Axes of size 1 go where `to` has them, if it can.
    pub fn on_input_axes(&self, from: &[Dim], to: &[Dim]) -> Option<Move> {
        let axes = Self { order: (0..self.sizes.len()).collect(), ..self.clone() }.group(from)?;
        let place = |axis: &usize| self.order.iter().position(|factor| axes[*axis].first() == Some(factor));
        let (mut moved, ones): (Vec<_>, Vec<_>) = (0..from.len()).partition(|axis| place(axis).is_some());
        moved.sort_by_key(place);
        moved.iter().flat_map(|&axis| &axes[axis]).eq(&self.order).then_some(())?;
        let places = (0..from.len()).filter(|&axis| to.get(axis).is_none_or(|&size| size == ONE)).chain(0..);
        ones.into_iter().zip(places).for_each(|(axis, place)| moved.insert(place.min(moved.len()), axis));
        Some((from.to_vec(), moved))
    }

    /// A Transpose that gives the result as it is, if each of its axes is in one piece in the input.
    pub fn on_output_axes(&self, to: &[Dim]) -> Option<Move> {
        let axes = self.clone().group(to)?;
        axes.iter().all(|axis| axis.windows(2).all(|pair| pair[0] + 1 == pair[1])).then(|| arranged(&axes, to))
    }

    /// A Transpose of the longest runs of factors that stay together.
    pub fn on_runs(&self) -> Option<Move> {
        let runs: Vec<_> = self.order.chunk_by(|a, b| a + 1 == *b).map(<[usize]>::to_vec).collect();
        let size = |run: &Vec<usize>| self.view.questions.product(&self.sizes[run[0]..][..run.len()]);
        Some(runs.iter().map(size).collect::<Vec<_>>())
            .filter(|sizes| sizes.iter().all(|it| it.is_known()))
            .map(|sizes| arranged(&runs, &sizes))
    }
}

/// The move that ends in these axes, each with its factors and its size. An axis of size 1 keeps its place.
fn arranged(axes: &[Vec<usize>], sizes: &[Dim]) -> Move {
    let places: Vec<usize> = (0..axes.len()).filter(|&axis| !axes[axis].is_empty()).collect();
    let mut by_origin = places.clone();
    by_origin.sort_by_key(|&axis| axes[axis][0]);
    let (mut shape, mut order) = (sizes.to_vec(), Vec::from_iter(0..axes.len()));
    for (place, axis) in places.into_iter().zip(by_origin) {
        (shape[place], order[axis]) = (sizes[axis], place);
    }
    (shape, order)
}
