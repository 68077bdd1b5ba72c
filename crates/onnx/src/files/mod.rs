//! What takes a file system: maps, temporary files and the identity of files.
//!
//! The `files` feature chooses between two modules with the same items, so no other code has to know of it.

#[cfg_attr(not(feature = "files"), path = "absent.rs")]
mod system;

pub(crate) use system::{Temporary, map, standard_output, unnamed_in};
pub use system::{is_same_file, require_files, temporary_folder};
