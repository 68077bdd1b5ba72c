//! The walk over a model, the interface in which rules are written, and the facts that a walk leaves. Knows no
//! operator's rule: [`Settings`] brings those.
//!
//! | Module | Job | Who sees it |
//! |---|---|---|
//! | `walk` | Visits the nodes, and keeps all the state that changes on the way | Nobody outside this crate |
//! | [`rule`] | What a rule may read, state and set | Everyone. It is stable. |
//! | [`facts`] | The finished result, which cannot be changed | The other crates of the workspace |

pub mod facts;
pub mod rule;
mod settings;
mod walk;

pub use settings::{Anchor, BuiltInRule, CustomRules, Settings};
pub use shapecheck_types::{
    Attribute, Cause, Code, Condition, Diagnostic, ElemType, Error, Formula, Location, Operand, OptionalType,
    SequenceType, Severity, Shape, Tensor, TensorType, Type,
};
pub use walk::MAX_RANK;
pub use walk::constants::kernel_attribute;
