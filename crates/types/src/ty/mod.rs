//! The types of values. They are generic in what stands for a size, so users, rules and the engine share them.

mod lattice;
mod text;
pub mod wire;

use std::ops::{Deref, DerefMut};

pub use lattice::{Conflict, LatticeInternals};
use smallvec::SmallVec;

use crate::{ElemType, Formula};

/// What is known of a value's type: a lattice from [`Type::Unreachable`] up to [`Type::Unknown`].
///
/// It prints and parses as `float[n, 3]`, with `[]` for a scalar, `[*]` for an unknown rank and `?` for what is
/// unknown, and as `sparse(float[n])`, `seq(float[n], 2)`, `optional(float[n])` and `map(string, float[])`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type<D = Formula> {
    /// The value is never computed.
    Unreachable,
    /// The value may be anything.
    Unknown,
    /// A dense tensor.
    Tensor(TensorType<D>),
    /// A sparse tensor, with its dense shape.
    SparseTensor(TensorType<D>),
    /// A list of values.
    Sequence(Box<SequenceType<D>>),
    /// A value or nothing.
    Optional(Box<OptionalType<D>>),
    /// A dictionary.
    Map(Box<MapType<D>>),
    /// A type that only its own domain understands, by its domain and name.
    Opaque(Box<(String, String)>),
}

/// What is known of a tensor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TensorType<D = Formula> {
    /// The type of the elements.
    pub elem: Option<ElemType>,
    /// The sizes, if the rank is known.
    pub shape: Option<Shape<D>>,
}

/// What is known of a sequence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SequenceType<D = Formula> {
    /// What holds of every element. An unknown size here may differ from one element to the next.
    pub element: Type<D>,
    /// The number of elements.
    pub length: D,
    /// The type of each element, while they are few and known.
    pub items: Option<Vec<Type<D>>>,
}

/// What is known of an optional value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct OptionalType<D = Formula> {
    /// The type of the value, where there is one.
    pub element: Type<D>,
    /// Whether there is one.
    pub present: Option<bool>,
}

/// What is known of a map.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MapType<D = Formula> {
    /// The type of the keys.
    pub key: Option<ElemType>,
    /// What holds of every value.
    pub value: Type<D>,
}

/// The size of each axis.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape<D = Formula>(SmallVec<[D; 6]>);

/// What a size in a type describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// One tensor or sequence, so an unknown there can have a name.
    Single,
    /// All the elements of a container, which may be none or may differ.
    Shared,
}

impl<D> Type<D> {
    /// A dense tensor.
    pub fn tensor(elem: impl Into<Option<ElemType>>, shape: impl Into<Option<Shape<D>>>) -> Self {
        Self::Tensor(TensorType { elem: elem.into(), shape: shape.into() })
    }

    /// A sequence of `length` values of one type.
    pub fn sequence(element: Self, length: D) -> Self {
        Self::Sequence(Box::new(SequenceType { element, length, items: None }))
    }

    /// A value of that type, or nothing.
    pub fn optional(element: Self) -> Self {
        Self::Optional(Box::new(OptionalType { element, present: None }))
    }

    /// A dictionary.
    pub fn map(key: impl Into<Option<ElemType>>, value: Self) -> Self {
        Self::Map(Box::new(MapType { key: key.into(), value }))
    }

    /// The element type of a dense or sparse tensor.
    pub fn elem(&self) -> Option<ElemType> {
        self.as_tensor()?.elem
    }

    /// The shape of a dense or sparse tensor of known rank.
    pub fn shape(&self) -> Option<&Shape<D>> {
        self.as_tensor()?.shape.as_ref()
    }

    fn as_tensor(&self) -> Option<&TensorType<D>> {
        match self {
            Self::Tensor(tensor) | Self::SparseTensor(tensor) => Some(tensor),
            _ => None,
        }
    }

    /// The type inside a container.
    pub fn inner(&self) -> Option<&Self> {
        match self {
            Self::Sequence(sequence) => Some(&sequence.element),
            Self::Optional(optional) => Some(&optional.element),
            Self::Map(map) => Some(&map.value),
            _ => None,
        }
    }

    /// The same type with each size replaced.
    ///
    /// ```
    /// # use shapecheck_types as shapecheck;
    /// let ty: shapecheck::Type = "float[n, 3]".parse()?;
    /// assert_eq!(ty.map_sizes(|size| size.constant().unwrap_or(1)).to_string(), "float[1, 3]");
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn map_sizes<E>(&self, mut convert: impl FnMut(&D) -> E) -> Type<E> {
        self.map_at(Place::Single, &mut |size, _| convert(size))
    }

    fn map_at<E>(&self, place: Place, convert: &mut dyn FnMut(&D, Place) -> E) -> Type<E> {
        let mut tensor = |TensorType { elem, shape }: &TensorType<D>| TensorType {
            elem: *elem,
            shape: shape.as_ref().map(|shape| shape.iter().map(|size| convert(size, place)).collect()),
        };
        match self {
            Self::Unreachable => Type::Unreachable,
            Self::Unknown => Type::Unknown,
            Self::Tensor(dense) => Type::Tensor(tensor(dense)),
            Self::SparseTensor(sparse) => Type::SparseTensor(tensor(sparse)),
            Self::Sequence(sequence) => Type::Sequence(Box::new(SequenceType {
                element: sequence.element.map_at(Place::Shared, convert),
                length: convert(&sequence.length, place),
                items: sequence
                    .items
                    .as_ref()
                    .map(|items| items.iter().map(|item| item.map_at(place, convert)).collect()),
            })),
            Self::Optional(optional) => Type::Optional(Box::new(OptionalType {
                element: optional.element.map_at(place, convert),
                present: optional.present,
            })),
            Self::Map(map) => Type::map(map.key, map.value.map_at(Place::Shared, convert)),
            Self::Opaque(name) => Type::Opaque(name.clone()),
        }
    }

    /// Every size, in the order of [`Self::map_sizes`].
    pub fn sizes(&self) -> Vec<D>
    where
        D: Clone,
    {
        let mut sizes = Vec::new();
        self.map_sizes(|size| sizes.push(size.clone()));
        sizes
    }

    /// The same kind of value and element type, with no rank, and `unknown` for a length.
    pub fn skeleton<E: Clone>(&self, unknown: &E) -> Type<E> {
        match self {
            Self::Unreachable => Type::Unreachable,
            Self::Unknown => Type::Unknown,
            Self::Tensor(tensor) => Type::tensor(tensor.elem, None),
            Self::SparseTensor(tensor) => Type::SparseTensor(TensorType { elem: tensor.elem, shape: None }),
            Self::Sequence(sequence) => Type::sequence(sequence.element.skeleton(unknown), unknown.clone()),
            Self::Optional(optional) => Type::optional(optional.element.skeleton(unknown)),
            Self::Map(map) => Type::map(map.key, map.value.skeleton(unknown)),
            Self::Opaque(name) => Type::Opaque(name.clone()),
        }
    }
}

/// The methods that only the workspace may use.
#[easy_ext::ext(TypeInternals)]
pub impl<D> Type<D> {
    /// Like [`Type::map_sizes`], for a caller that must know what each size describes.
    fn map_places<E>(&self, mut convert: impl FnMut(&D, Place) -> E) -> Type<E> {
        self.map_at(Place::Single, &mut convert)
    }
}

impl<D> OptionalType<D> {
    /// One with these fields.
    pub fn new(element: Type<D>, present: Option<bool>) -> Self {
        Self { element, present }
    }
}

impl<D> From<OptionalType<D>> for Type<D> {
    fn from(optional: OptionalType<D>) -> Self {
        Self::Optional(Box::new(optional))
    }
}

impl<D> From<SequenceType<D>> for Type<D> {
    fn from(sequence: SequenceType<D>) -> Self {
        Self::Sequence(Box::new(sequence))
    }
}

impl<D> SequenceType<D> {
    /// One whose elements are not known one by one.
    pub fn new(element: Type<D>, length: D) -> Self {
        Self { element, length, items: None }
    }

    /// Whether it is known to have no element, so that `element` gives only an element type.
    pub(crate) fn is_empty(&self) -> bool {
        self.items.as_ref().is_some_and(Vec::is_empty)
    }
}

impl<D> Shape<D> {
    /// The shape of a scalar.
    pub fn new() -> Self {
        Self(SmallVec::new())
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.0.len()
    }

    /// Adds a last axis.
    pub fn push(&mut self, size: impl Into<D>) {
        self.0.push(size.into());
    }

    /// Adds an axis before `axis`, which is at most the rank.
    pub fn insert(&mut self, axis: usize, size: impl Into<D>) {
        self.0.insert(axis, size.into());
    }

    /// Takes out an axis, which is below the rank.
    pub fn remove(&mut self, axis: usize) -> D {
        self.0.remove(axis)
    }

    /// Takes out the last axis.
    pub fn pop(&mut self) -> Option<D> {
        self.0.pop()
    }
}

impl<D> Default for Shape<D> {
    fn default() -> Self {
        Self::new()
    }
}

impl<D> Deref for Shape<D> {
    type Target = [D];

    fn deref(&self) -> &[D] {
        &self.0
    }
}

impl<D> DerefMut for Shape<D> {
    fn deref_mut(&mut self) -> &mut [D] {
        &mut self.0
    }
}

impl<D> AsRef<[D]> for Shape<D> {
    fn as_ref(&self) -> &[D] {
        &self.0
    }
}

impl<D> FromIterator<D> for Shape<D> {
    fn from_iter<I: IntoIterator<Item = D>>(sizes: I) -> Self {
        Self(sizes.into_iter().collect())
    }
}

impl<D> Extend<D> for Shape<D> {
    fn extend<I: IntoIterator<Item = D>>(&mut self, sizes: I) {
        self.0.extend(sizes);
    }
}

impl<D: Clone> From<&[D]> for Shape<D> {
    fn from(sizes: &[D]) -> Self {
        Self(sizes.into())
    }
}

impl<'s, D> IntoIterator for &'s Shape<D> {
    type Item = &'s D;
    type IntoIter = std::slice::Iter<'s, D>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
