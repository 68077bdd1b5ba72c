//! The items of `system.rs` for a build without files, in which whatever needs one fails.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;

fn refusal<T>() -> io::Result<T> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "shapecheck was built without its `files` feature"))
}

/// Fails in a build without the `files` feature.
pub fn require_files() -> io::Result<()> {
    refusal()
}

/// A stand-in for the system's folder, since `std::env::temp_dir` panics where there is none.
pub fn temporary_folder() -> PathBuf {
    ".".into()
}

/// No path leads to a file.
pub fn is_same_file(_: &Path, _: &Path) -> bool {
    false
}

pub fn standard_output() -> io::Result<File> {
    refusal()
}

#[allow(unsafe_code)]
pub unsafe fn map(_: &File, _populate: bool) -> io::Result<Bytes> {
    refusal()
}

pub fn unnamed_in(_: &Path) -> io::Result<File> {
    refusal()
}

pub enum Temporary {}

impl Temporary {
    pub fn new_in(_: &Path) -> io::Result<Self> {
        refusal()
    }

    pub fn file(&mut self) -> &mut File {
        match *self {}
    }

    pub fn path(&self) -> &Path {
        match *self {}
    }

    pub fn replace(self, _: &Path) -> io::Result<()> {
        match self {}
    }

    pub fn take_if_free(self, _: &Path) -> io::Result<Option<Self>> {
        match self {}
    }
}
