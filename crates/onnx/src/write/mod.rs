//! Writing a model with new type annotations.

mod annotate;
mod atomic;
mod entry;

pub use annotate::Annotations;
pub use atomic::write_atomically;
