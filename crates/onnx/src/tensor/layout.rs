//! Moving elements without reading them. Each method gives `None` where its arguments do not fit the tensor.

use std::sync::Arc;

use ndarray::{ArrayViewD, Slice};

use super::{Tensor, Words, element_count, with_words};

/// A tensor with the elements of an ndarray view of `$tensor`.
macro_rules! viewed {
    ($tensor:expr, |$view:ident| $body:expr) => {
        with_words!(&*$tensor.words, |words, Variant| {
            let $view = ArrayViewD::from_shape($tensor.shape(), words).ok()?;
            let view = $body;
            Tensor::new($tensor.elem, view.shape(), Variant(row_major(&view)))
        })
    };
}

impl Tensor {
    /// The same elements, shared, in another shape.
    pub fn reshaped(&self, shape: &[usize]) -> Option<Self> {
        let same_count = element_count(shape)? == self.len();
        same_count.then(|| Self { elem: self.elem, shape: shape.to_vec(), words: Arc::clone(&self.words) })
    }

    /// The tensor whose axis `i` is this one's axis `order[i]`.
    pub fn permuted(&self, order: &[usize]) -> Option<Self> {
        let mut sorted = order.to_vec();
        sorted.sort_unstable();
        sorted.into_iter().eq(0..self.rank()).then_some(())?;
        if order.is_sorted() {
            return Some(self.clone());
        }
        viewed!(self, |view| view.permuted_axes(order))
    }

    /// The tensor repeated along new leading axes, and along its axes of size 1.
    pub fn broadcast(&self, shape: &[usize]) -> Option<Self> {
        if shape == self.shape {
            return Some(self.clone());
        }
        viewed!(self, |view| view.broadcast(shape)?)
    }

    /// A slice of each axis, whose bounds are in order and lie in `0..=size`. A negative step starts from the end.
    pub fn sliced(&self, slices: &[Slice]) -> Option<Self> {
        let fits = |(slice, &size): (&Slice, &usize)| {
            let end = slice.end.unwrap_or(size as isize);
            [0, slice.start, end, size as isize].is_sorted() && slice.step != 0 && slice.step != isize::MIN
        };
        (slices.len() == self.rank() && slices.iter().zip(&self.shape).all(fits)).then_some(())?;
        viewed!(self, |view| view.slice_each_axis(|axis| slices[axis.axis.index()]))
    }

    /// The elements at the given row-major positions.
    pub fn take(&self, shape: &[usize], positions: &mut dyn Iterator<Item = usize>) -> Option<Self> {
        let words = with_words!(&*self.words, |words, Variant| Variant(taken(words, positions)?));
        Self::new(self.elem, shape, words)
    }

    /// Joins tensors of one type that agree on every axis but `axis`.
    pub fn concat(parts: &[&Self], axis: usize) -> Option<Self> {
        let first = parts.first()?;
        let mut shape = first.shape.clone();
        *shape.get_mut(axis)? = 0;
        for part in parts {
            let agrees = |i| i == axis || part.shape[i] == shape[i];
            (part.elem == first.elem && part.rank() == shape.len() && (0..shape.len()).all(agrees)).then_some(())?;
            shape[axis] = shape[axis].checked_add(part.shape[axis])?;
        }
        let count = element_count(&shape)?;
        let rows: usize = if count == 0 { 0 } else { shape[..axis].iter().product() };
        let parts: Vec<_> = parts.iter().filter(|part| !part.is_empty()).collect();
        let words = with_words!(&*first.words, |_, Variant| {
            let mut joined = Vec::with_capacity(count);
            for (row, part) in (0..rows).flat_map(|row| parts.iter().map(move |part| (row, part))) {
                let Variant(words) = &*part.words else { return None };
                let width = words.len() / rows;
                joined.extend_from_slice(&words[row * width..][..width]);
            }
            Variant(joined)
        });
        Self::new(first.elem, &shape, words)
    }
}

fn taken<T: Clone>(words: &[T], positions: &mut dyn Iterator<Item = usize>) -> Option<Vec<T>> {
    positions.map(|position| words.get(position).cloned()).collect()
}

/// Copies by rows, which is far quicker than ndarray's iteration over a dynamic number of axes.
fn row_major<T: Clone>(view: &ArrayViewD<T>) -> Vec<T> {
    let mut elements = Vec::with_capacity(view.len());
    if !view.is_empty() {
        for row in view.rows() {
            elements.extend(row.iter().cloned());
        }
    }
    elements
}
