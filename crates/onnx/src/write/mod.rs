//! Writing a model: new type annotations, external data and atomic files.

mod annotate;
mod atomic;
mod data_file;
mod entry;
mod save;
mod stream;

pub use annotate::Annotations;
pub use atomic::write_atomically;
pub(crate) use entry::put_retyped;
pub use save::{BytesWritten, SaveError, SaveOptions, Saved, may_be_read_at_load};
pub use stream::{STANDARD_OUTPUT, is_stream};
