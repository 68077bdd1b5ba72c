//! Targets that are written as they are, since no file can take their place.

use std::{
    fs::{self, File},
    io,
    path::{self, Component, Path, Prefix},
};

use crate::files;

/// The path that stands for standard output, also on a system that has no such file.
pub const STANDARD_OUTPUT: &str = "/dev/stdout";

/// Whether a path leads to something other than a regular file, such as standard output, a pipe or a device.
pub fn is_stream(path: &Path) -> bool {
    // There `/dev/fd/3` looks like the file that it has open, and is no link that could be followed to that file.
    let is_macos_descriptor = cfg!(target_os = "macos") && path.starts_with("/dev");
    path == Path::new(STANDARD_OUTPUT)
        || is_macos_descriptor
        || cfg!(windows) && is_windows_device(path)
        || fs::metadata(path).is_ok_and(|target| !target.is_file())
}

/// `NUL` and named pipes have no metadata. Their full paths start with `\\.\`, which only a drive may also follow.
fn is_windows_device(path: &Path) -> bool {
    path::absolute(path).is_ok_and(|full| match full.components().next() {
        Some(Component::Prefix(start)) => {
            matches!(start.kind(), Prefix::DeviceNS(name) if !name.as_encoded_bytes().ends_with(b":"))
        }
        _ => false,
    })
}

pub(super) fn open(path: &Path) -> io::Result<File> {
    if path == Path::new(STANDARD_OUTPUT) { files::standard_output() } else { File::options().write(true).open(path) }
}
