//! Join and unify on the structure of types. What to do with two sizes is the caller's to say.

use super::{OptionalType, Place, SequenceType, TensorType, Type};

/// Two facts about one value that cannot both hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Conflict(pub(crate) String);

type JoinSizes<'f, D> = dyn FnMut(&D, &D, Place) -> D + 'f;
type UnifySizes<'f, D> = dyn FnMut(&D, &D, Place) -> Option<D> + 'f;

/// The methods that only the workspace may use.
#[easy_ext::ext(LatticeInternals)]
pub impl<D: Clone> Type<D> {
    /// What two paths agree on.
    fn join(&self, other: &Self, sizes: &mut JoinSizes<D>) -> Self {
        self.join_at(other, Place::Single, sizes)
    }

    /// What follows from two facts about one value. `sizes` gives `None` for two sizes that cannot be equal.
    fn unify(&self, other: &Self, sizes: &mut UnifySizes<D>) -> Result<Type<D>, Conflict> {
        self.unify_at(other, Place::Single, sizes)
    }

    /// This type, with each element type, rank and kind of value that it lacks taken from another.
    fn completed_by(&self, other: &Self) -> Self {
        let tensor = |own: &TensorType<D>, other: &TensorType<D>| TensorType {
            elem: own.elem.or(other.elem),
            shape: own.shape.as_ref().or(other.shape.as_ref()).cloned(),
        };
        match (self, other) {
            (Self::Unknown, _) => other.clone(),
            (Self::Tensor(own), Self::Tensor(other)) => Self::Tensor(tensor(own, other)),
            (Self::SparseTensor(own), Self::SparseTensor(other)) => Self::SparseTensor(tensor(own, other)),
            (Self::Sequence(own), Self::Sequence(other)) => {
                Self::sequence(own.element.completed_by(&other.element), own.length.clone())
            }
            (Self::Optional(own), Self::Optional(other)) => Self::optional(own.element.completed_by(&other.element)),
            (Self::Map(own), Self::Map(other)) => {
                Self::map(own.key.or(other.key), own.value.completed_by(&other.value))
            }
            _ => self.clone(),
        }
    }
}

impl<D: Clone> Type<D> {
    /// What holds of a value that has one of two types. `sizes` says what two sizes in one place have in common.
    pub fn join_with(&self, other: &Self, mut sizes: impl FnMut(&D, &D) -> D) -> Self {
        self.join_at(other, Place::Single, &mut |a, b, _| sizes(a, b))
    }

    fn join_at(&self, other: &Self, place: Place, sizes: &mut JoinSizes<D>) -> Self {
        match (self, other) {
            (Self::Unreachable, only) | (only, Self::Unreachable) => only.clone(),
            (Self::Tensor(a), Self::Tensor(b)) => Self::Tensor(a.join(b, place, sizes)),
            (Self::SparseTensor(a), Self::SparseTensor(b)) => Self::SparseTensor(a.join(b, place, sizes)),
            (Self::Sequence(a), Self::Sequence(b)) => {
                let element =
                    join_contents([(&a.element, a.is_empty()), (&b.element, b.is_empty())], Place::Shared, sizes);
                let length = sizes(&a.length, &b.length, place);
                let both = a.items.as_ref().zip(b.items.as_ref()).filter(|(a, b)| a.len() == b.len());
                let items = both.map(|(a, b)| a.iter().zip(b).map(|(a, b)| a.join_at(b, place, sizes)).collect());
                Self::Sequence(Box::new(SequenceType { element, length, items }))
            }
            (Self::Optional(a), Self::Optional(b)) => Self::Optional(Box::new(OptionalType {
                element: join_contents([a, b].map(|side| (&side.element, side.present == Some(false))), place, sizes),
                present: agreed(a.present, b.present),
            })),
            (Self::Map(a), Self::Map(b)) => {
                Self::map(agreed(a.key, b.key), a.value.join_at(&b.value, Place::Shared, sizes))
            }
            (Self::Opaque(a), Self::Opaque(b)) if a == b => self.clone(),
            _ => Self::Unknown,
        }
    }

    fn unify_at(&self, other: &Self, place: Place, sizes: &mut UnifySizes<D>) -> Result<Self, Conflict> {
        Ok(match (self, other) {
            (Self::Unreachable, _) | (_, Self::Unreachable) => Self::Unreachable,
            (Self::Unknown, only) | (only, Self::Unknown) => only.clone(),
            (Self::Tensor(a), Self::Tensor(b)) => Self::Tensor(a.unify(b, place, sizes)?),
            (Self::SparseTensor(a), Self::SparseTensor(b)) => Self::SparseTensor(a.unify(b, place, sizes)?),
            (Self::Sequence(a), Self::Sequence(b)) => {
                let length = sizes(&a.length, &b.length, place).ok_or_else(sizes_differ)?;
                let element = a.element.unify_at(&b.element, Place::Shared, sizes)?;
                let items = match (&a.items, &b.items) {
                    (Some(a), Some(b)) => {
                        Some(a.iter().zip(b).map(|(a, b)| a.unify_at(b, place, sizes)).collect::<Result<_, _>>()?)
                    }
                    (a, b) => a.clone().or_else(|| b.clone()),
                };
                Self::Sequence(Box::new(SequenceType { element, length, items }))
            }
            (Self::Optional(a), Self::Optional(b)) => {
                let present = either(a.present, b.present).ok_or_else(|| Conflict("only one has a value".into()))?;
                let place = if present == Some(true) { place } else { Place::Shared };
                Self::Optional(Box::new(OptionalType {
                    element: a.element.unify_at(&b.element, place, sizes)?,
                    present,
                }))
            }
            (Self::Map(a), Self::Map(b)) => Self::map(
                either(a.key, b.key).ok_or_else(|| Conflict("the keys differ in type".into()))?,
                a.value.unify_at(&b.value, Place::Shared, sizes)?,
            ),
            (Self::Opaque(a), Self::Opaque(b)) if a == b => self.clone(),
            _ => return Err(Conflict(format!("{} is not {}", self.kind(), other.kind()))),
        })
    }
}

impl<D> Type<D> {
    /// The kind of value, for a message.
    fn kind(&self) -> &'static str {
        match self {
            Self::Unreachable | Self::Unknown => "a value of unknown type",
            Self::Tensor(_) => "a tensor",
            Self::SparseTensor(_) => "a sparse tensor",
            Self::Sequence(_) => "a sequence",
            Self::Optional(_) => "an optional",
            Self::Map(_) => "a map",
            Self::Opaque(_) => "an opaque value",
        }
    }
}

/// Joins what two containers hold. One that is known to be empty has no say in the shape.
fn join_contents<D: Clone>(sides: [(&Type<D>, bool); 2], place: Place, sizes: &mut JoinSizes<D>) -> Type<D> {
    match sides {
        [(empty, true), (full, false)] | [(full, false), (empty, true)]
            if empty.skeleton(&()) == full.skeleton(&()) =>
        {
            full.join_at(full, place, sizes)
        }
        [(a, _), (b, _)] => a.join_at(b, place, sizes),
    }
}

impl<D: Clone> TensorType<D> {
    fn join(&self, other: &Self, place: Place, sizes: &mut JoinSizes<D>) -> Self {
        let both = self.shape.as_ref().zip(other.shape.as_ref()).filter(|(a, b)| a.rank() == b.rank());
        let shape = both.map(|(a, b)| a.iter().zip(b).map(|(a, b)| sizes(a, b, place)).collect());
        Self { elem: agreed(self.elem, other.elem), shape }
    }

    fn unify(&self, other: &Self, place: Place, sizes: &mut UnifySizes<D>) -> Result<Self, Conflict> {
        let elem = match (self.elem, other.elem) {
            (Some(a), Some(b)) if a != b => return Err(Conflict(format!("{a} is not {b}"))),
            (a, b) => a.or(b),
        };
        let shape = match (&self.shape, &other.shape) {
            (Some(a), Some(b)) if a.rank() != b.rank() => {
                return Err(Conflict(format!("rank {} is not rank {}", a.rank(), b.rank())));
            }
            (Some(a), Some(b)) => {
                Some(a.iter().zip(b).map(|(a, b)| sizes(a, b, place)).collect::<Option<_>>().ok_or_else(sizes_differ)?)
            }
            (a, b) => a.clone().or_else(|| b.clone()),
        };
        Ok(Self { elem, shape })
    }
}

fn sizes_differ() -> Conflict {
    Conflict("the sizes differ".into())
}

fn agreed<T: PartialEq>(a: Option<T>, b: Option<T>) -> Option<T> {
    if a == b { a } else { None }
}

/// Whichever is known, or `None` if both are and they differ.
fn either<T: PartialEq>(a: Option<T>, b: Option<T>) -> Option<Option<T>> {
    (a.is_none() || b.is_none() || a == b).then(|| a.or(b))
}
