//! An axis as an ordered list of factors. After a Reshape of `[c, h, w]` to `[c, h*w]`, axis 1 has two.

use std::collections::VecDeque;
use std::ops::Range;

use shapecheck_dim::Dim;
use smallvec::{SmallVec, smallvec};

use crate::relax::Site;
use crate::view::{ONE, View};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Factor {
    /// Its size in the original.
    pub old: Dim,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// It stays as it is. The number goes back to that axis, if to any.
    Fixed(Option<Site>),
    /// It follows a freed size, and is as large as that axis.
    Free(Site),
    /// It is as large as that axis, which was no number in the original either.
    Other(Site),
    /// A constant of the node that makes that axis, and a choice that is still open.
    Open(Site),
    /// It follows from an open choice.
    Pending,
}

pub(super) type Factors = SmallVec<[Factor; 2]>;

impl Factor {
    pub fn is_fixed(&self) -> bool {
        matches!(self.kind, Kind::Fixed(_))
    }

    pub fn is_free(&self) -> bool {
        matches!(self.kind, Kind::Free(_))
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self.kind, Kind::Open(_) | Kind::Pending)
    }
}

pub(super) fn one(old: Dim, kind: Kind) -> Factors {
    smallvec![Factor { old, kind }]
}

pub(super) fn has_free(factors: &[Factor]) -> bool {
    factors.iter().any(Factor::is_free)
}

pub(super) fn is_waiting(factors: &[Factor]) -> bool {
    factors.iter().any(Factor::is_waiting)
}

/// The factor of an axis whose size is some formula of these.
pub(super) fn derived(from: &[Factor], site: Site, old: Dim) -> Factors {
    let origin = from.iter().find_map(|it| if let Kind::Fixed(origin) = it.kind { origin } else { None });
    one(
        old,
        match () {
            () if has_free(from) => Kind::Free(site),
            () if is_waiting(from) => Kind::Pending,
            () if old.constant().is_none() => Kind::Other(site),
            () => Kind::Fixed(origin),
        },
    )
}

/// Some neighbouring axes, and the factors that fill them.
pub(super) struct Group {
    pub axes: Range<usize>,
    pub factors: Factors,
    /// Whether all these axes and factors have size 1. Their sizes then do not say which belongs to which.
    pub is_gap: bool,
}

/// Shares out factors, in their order, among axes of these sizes.
///
/// A fixed factor is split where an axis ends within it: `[n, 24]` to `[n, 4, 6]` gives three groups. Any other is not,
/// so with `n == 8`, `[n, 24]` to `[2, 4, 24]` gives one group of the first two axes.
pub(super) fn regroup(view: &View, factors: &[Factor], sizes: &[Dim]) -> Vec<Group> {
    let (mut queue, mut groups, mut axis): (VecDeque<Factor>, _, _) =
        (factors.iter().copied().collect(), Vec::new(), 0);
    loop {
        let start = axis;
        axis += sizes[start..].iter().take_while(|&&size| size == ONE).count();
        let units: Factors = std::iter::from_fn(|| queue.pop_front_if(|it| it.old == ONE)).collect();
        if axis > start || !units.is_empty() {
            groups.push(Group { axes: start..axis, factors: units, is_gap: true });
        }
        let (start, mut taken) = (axis, Factors::new());
        let Some(&(mut needed)) = sizes.get(axis) else { return groups };
        axis += 1;
        while needed != ONE {
            let Some(next) = queue.front_mut() else { break };
            if let Some(rest) = view.quotient(needed, next.old) {
                needed = rest;
                taken.extend(queue.pop_front());
            } else if let Some(rest) = view.quotient(next.old, needed).filter(|_| next.is_fixed()) {
                taken.push(Factor { old: needed, ..*next });
                (next.old, needed) = (rest, ONE);
            } else if let Some(&size) = sizes.get(axis) {
                (needed, axis) = (view.times(needed, size), axis + 1);
            } else {
                taken.extend(queue.drain(..));
            }
        }
        groups.push(Group { axes: start..axis, factors: taken, is_gap: false });
    }
}
