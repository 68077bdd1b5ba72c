//! Types as the walk found them, before later claims made them simpler.
//!
//! The final types are right only where all claims hold. Once a Concat has required `2*(h//2) == h`, both its inputs read
//! `h`, and at 225 that hides the 224 which it fails on. A type as it was found needs only the claims before it.

use shapecheck_dim::Dim;
use shapecheck_onnx::ValueId;

use super::{Claim, Questions, TypeId};
use crate::{Formula, Type};

impl Questions<'_> {
    /// The type that a value of the main graph had when its node was done.
    pub fn first_type(&self, value: ValueId) -> TypeId {
        TypeId(self.engine.first_type(value))
    }

    /// A type without the good of any later fact.
    pub fn type_as_found(&self, id: TypeId) -> Type {
        self.engine.store.borrow().expand(id.0).map_sizes(|&size| self.size_as_found(size))
    }

    /// The same for a size. It is unknown unless the input sizes tell it.
    pub fn size_as_found(&self, size: Dim) -> Formula {
        if self.is_exact(size) { self.formula(size) } else { Formula::UNKNOWN }
    }
}

impl Claim {
    /// The types that the first few inputs of its node had when it was stated.
    pub fn operands(&self) -> impl Iterator<Item = TypeId> {
        self.operands.iter().map(|&ty| TypeId(ty))
    }
}
