//! What is known of each value, as small handles into interned lists of dims.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::{FxHashMap, FxHasher};
use shapecheck_dim::{Dim, Float};
use shapecheck_onnx::TensorId;

use super::Engine;
use crate::rule::MAX_FOLLOWED;
use crate::{ElemType, TensorType, Type};

/// An interned list of dims. Equal lists have equal handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct List {
    start: u32,
    len: u16,
    /// Whether every dim is a constant.
    pub is_static: bool,
    /// The product of the dims, if they are constants and it is at most [`MAX_FOLLOWED`].
    small_product: u8,
}

/// Stands for a product that is symbolic or not small.
const LARGE: u8 = u8::MAX;

impl List {
    /// Taken as a shape, the number of its elements, if they are few enough to follow.
    #[inline]
    pub fn small_count(self) -> Option<usize> {
        (self.small_product != LARGE).then_some(self.small_product.into())
    }

    pub fn len(self) -> usize {
        self.len.into()
    }
}

/// A type. A size outside a container's shared element is never [`Dim::Unknown`]: it has a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ty {
    Unreachable,
    /// An input of a function that the call leaves out.
    Absent,
    Unknown,
    Tensor(Option<ElemType>, Option<List>),
    /// Any other type, by its place in the store.
    Other(u32),
}

impl Ty {
    /// A word that most types which differ differ in.
    #[inline]
    fn fingerprint(self) -> u32 {
        match self {
            Self::Tensor(elem, Some(shape)) => shape.start << 6 ^ elem.map_or(0, |elem| elem.code() as u32),
            Self::Other(index) => index,
            _ => u32::MAX,
        }
    }
}

impl Hash for Ty {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u32(self.fingerprint());
    }
}

/// What is known of a tensor's elements as formulas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Elements {
    None,
    /// Each element of a small integer or bool tensor, in row-major order.
    Ints(List),
    /// Each element of a small float tensor, by their place in the store.
    Reals(u32),
    /// The first element and the step of a progression in row-major order.
    Ramp(List),
    /// The least and the greatest element: one pair, or a pair for each position on the last axis.
    Extremes(List),
    /// The least and the greatest element of a float tensor, by the place of that pair in the store.
    RealExtremes(u32),
    /// The integer that each element of each tensor in a sequence is.
    Alike(List),
    /// Not content but a clue: the value has one of two shapes of different rank, by their place in the store.
    Either(u32),
    /// Not content but a clue: the number of elements of a tensor whose rank is unknown.
    Count(List),
}

/// How to get the elements of a value that is the same on every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Constant {
    Stored(TensorId),
    Derived {
        recipe: u32,
        output: u16,
    },
    /// The value that the user gave an input, by its place among those.
    Given(u32),
}

impl Constant {
    /// Stands for every constant where it does not matter which.
    pub const ANY: Self = Self::Stored(TensorId::from_index(0));
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub ty: Ty,
    pub content: Elements,
    pub constant: Option<Constant>,
}

impl Slot {
    pub const UNREACHABLE: Self = Self::of(Ty::Unreachable);
    pub const UNKNOWN: Self = Self::of(Ty::Unknown);

    pub const fn of(ty: Ty) -> Self {
        Self { ty, content: Elements::None, constant: None }
    }

    #[inline]
    pub fn elem(self) -> Option<ElemType> {
        if let Ty::Tensor(elem, _) = self.ty { elem } else { None }
    }

    #[inline]
    pub fn shape(self) -> Option<List> {
        if let Ty::Tensor(_, shape) = self.ty { shape } else { None }
    }

    /// Whether the shape is static, with few enough elements to follow each.
    #[inline]
    pub fn is_small(self) -> bool {
        self.shape().and_then(List::small_count).is_some()
    }

    /// Whether not even a rank is known.
    #[inline]
    pub fn is_shapeless(self) -> bool {
        matches!(self.ty, Ty::Unknown | Ty::Tensor(_, None))
    }

    #[inline]
    pub fn is_constant(self) -> bool {
        self.constant.is_some() || self.has_static_elements()
    }

    /// Whether [`Engine::map_slot`] may find a dim that is not a constant.
    #[inline]
    pub fn has_terms(self) -> bool {
        matches!(self.ty, Ty::Tensor(_, Some(List { is_static: false, .. })) | Ty::Other(_))
            || matches!(self.content, Elements::Ints(list) if !list.is_static)
    }

    #[inline]
    pub fn has_static_elements(self) -> bool {
        matches!(self.content, Elements::Ints(list) if list.is_static)
    }

    /// A word that most slots which differ differ in.
    #[inline]
    pub fn fingerprint(self) -> u64 {
        let content = match self.content {
            Elements::Ints(list) | Elements::Ramp(list) | Elements::Extremes(list) => list.start,
            Elements::Alike(list) | Elements::Count(list) => list.start,
            Elements::Reals(index) | Elements::RealExtremes(index) | Elements::Either(index) => index,
            Elements::None => u32::MAX,
        };
        u64::from(self.ty.fingerprint()) << 32 | u64::from(content)
    }
}

/// The shapes that an If gives a value where its condition holds, and where it does not.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Either {
    pub cond: shapecheck_dim::Cond,
    pub shapes: [List; 2],
}

#[derive(Default)]
pub(crate) struct SlotStore {
    dims: Vec<Dim>,
    /// Each with its hash.
    lists: HashTable<(u64, List)>,
    others: Vec<Type<Dim>>,
    other_ids: FxHashMap<Type<Dim>, u32>,
    pub reals: Vec<Vec<Float>>,
    pub eithers: Vec<Either>,
}

impl SlotStore {
    #[inline]
    pub fn dims(&self, list: List) -> &[Dim] {
        &self.dims[list.start as usize..][..list.len()]
    }

    /// Interns a list, whose length the caller has limited.
    #[inline]
    pub fn list(&mut self, dims: &[Dim]) -> List {
        self.list_of(dims.iter().copied())
    }

    #[inline]
    pub fn list_of_numbers(&mut self, numbers: impl Iterator<Item = i64>) -> List {
        self.list_of(numbers.map(Dim::Const))
    }

    /// Writes the dims after all others, and takes them back if the list is there already.
    #[inline]
    fn list_of(&mut self, dims: impl Iterator<Item = Dim>) -> List {
        let start = self.dims.len();
        let mut hasher = FxHasher::default();
        for dim in dims {
            dim.hash(&mut hasher);
            self.dims.push(dim);
        }
        hasher.write_usize(self.dims.len() - start);
        let hash = hasher.finish();
        match self.lists.find(hash, |&(_, list)| *self.dims(list) == self.dims[start..]) {
            Some(&(_, list)) => {
                self.dims.truncate(start);
                list
            }
            None => self.add_list(hash, start),
        }
    }

    fn add_list(&mut self, hash: u64, start: usize) -> List {
        let dims = &self.dims[start..];
        let is_static = dims.iter().all(|dim| dim.constant().is_some());
        let product = dims.iter().try_fold(1i64, |product, dim| product.checked_mul(dim.constant()?));
        let small_product = product
            .filter(|product| (0..=MAX_FOLLOWED as i64).contains(product))
            .map_or(LARGE, |product| product as u8);
        let list = List { start: start as u32, len: dims.len() as u16, is_static, small_product };
        self.lists.insert_unique(hash, (hash, list), |&(hash, _)| hash);
        list
    }

    pub fn ty(&mut self, ty: &Type<Dim>) -> Ty {
        match ty {
            Type::Unreachable => Ty::Unreachable,
            Type::Unknown => Ty::Unknown,
            Type::Tensor(TensorType { elem, shape, .. }) => {
                let shape = shape.as_ref().filter(|shape| shape.rank() <= super::MAX_RANK);
                Ty::Tensor(*elem, shape.map(|shape| self.list(shape)))
            }
            _ => Ty::Other(*self.other_ids.entry(ty.clone()).or_insert_with(|| {
                self.others.push(ty.clone());
                self.others.len() as u32 - 1
            })),
        }
    }

    pub fn other(&self, index: u32) -> &Type<Dim> {
        &self.others[index as usize]
    }

    /// The type as it was stored.
    pub fn expand(&self, ty: Ty) -> Type<Dim> {
        match ty {
            Ty::Unreachable => Type::Unreachable,
            Ty::Absent | Ty::Unknown => Type::Unknown,
            Ty::Tensor(elem, shape) => Type::tensor(elem, shape.map(|shape| self.dims(shape).into())),
            Ty::Other(index) => self.other(index).clone(),
        }
    }
}

impl Engine {
    /// A type under the current facts.
    pub fn type_of(&self, ty: Ty) -> Type<Dim> {
        self.store.borrow().expand(ty).map_sizes(|&dim| self.resolve(dim))
    }

    pub fn intern(&self, ty: &Type<Dim>) -> Ty {
        self.store.borrow_mut().ty(ty)
    }

    /// The number of elements of a tensor whose shape is static under the current facts. On 32 bits it saturates.
    #[inline]
    pub fn element_count(&self, slot: Slot) -> Option<usize> {
        slot.shape()?.small_count().or_else(|| self.multiply_sizes(slot))
    }

    fn multiply_sizes(&self, slot: Slot) -> Option<usize> {
        let store = self.store.borrow();
        let mut sizes = store.dims(slot.shape()?).iter().map(|&dim| u64::try_from(self.resolve(dim).constant()?).ok());
        Some(sizes.try_fold(1u64, |count, size| count.checked_mul(size?))?.try_into().unwrap_or(usize::MAX))
    }

    /// The slot with every dim of its type and of its listed elements replaced. Other content stays as it is.
    pub fn map_slot(&self, slot: Slot, convert: &mut dyn FnMut(Dim) -> Dim) -> Slot {
        let ty = match slot.ty {
            Ty::Tensor(_, Some(List { is_static: false, .. })) | Ty::Other(_) => {
                let stored = self.store.borrow().expand(slot.ty);
                self.intern(&stored.map_sizes(|&dim| convert(dim)))
            }
            ty => ty,
        };
        let content = match slot.content {
            Elements::Ints(list) if !list.is_static => {
                let stored = self.store.borrow().dims(list).to_vec();
                let elements: Vec<Dim> = stored.into_iter().map(convert).collect();
                let is_whole = elements.iter().all(|element| element.is_known());
                if is_whole { Elements::Ints(self.store.borrow_mut().list(&elements)) } else { Elements::None }
            }
            content => content,
        };
        Slot { ty, content, ..slot }
    }
}
