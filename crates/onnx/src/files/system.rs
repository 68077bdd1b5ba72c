//! The files of the operating system.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use memmap2::MmapOptions;
#[cfg(target_os = "linux")]
use rustix::fs::{CWD, RenameFlags};
use tempfile::NamedTempFile;

/// Fails in a build without the `files` feature.
pub fn require_files() -> io::Result<()> {
    Ok(())
}

/// The system's folder for temporary files.
pub fn temporary_folder() -> PathBuf {
    std::env::temp_dir()
}

/// Whether two paths lead to one regular file.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    // Comparing opens both, and to open a pipe would block.
    a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
}

/// Standard output, as a file that takes any bytes and has no buffer.
pub fn standard_output() -> io::Result<File> {
    #[cfg(not(windows))]
    let copy = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let copy = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    copy.map(File::from)
}

/// Maps a whole file. To `populate` is to read it all at once.
///
/// # Safety
///
/// No part of the file may change while it is borrowed from the result.
#[allow(unsafe_code)]
pub unsafe fn map(file: &File, populate: bool) -> io::Result<Bytes> {
    let mut options = MmapOptions::new();
    if populate {
        options.populate();
    }
    // SAFETY: the caller keeps the file as it is.
    Ok(Bytes::from_owner(unsafe { options.map(file) }?))
}

/// A new file that no other program can open.
pub fn unnamed_in(folder: &Path) -> io::Result<File> {
    tempfile::tempfile_in(folder)
}

/// A file that is removed unless it is given its final name.
pub struct Temporary(NamedTempFile);

impl Temporary {
    pub fn new_in(folder: &Path) -> io::Result<Self> {
        // Made like any other file, so that the umask decides its permissions.
        tempfile::Builder::new().make_in(folder, |path| File::create_new(path)).map(Self)
    }

    pub fn file(&mut self) -> &mut File {
        self.0.as_file_mut()
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Takes a name, in the place of any file that has it.
    pub fn replace(mut self, target: &Path) -> io::Result<()> {
        // A rename over a file makes ext4 find room for the data first, and an exchange does not. The old file then has
        // the temporary name, and goes with it.
        #[cfg(target_os = "linux")]
        if rustix::fs::renameat_with(CWD, self.path(), CWD, target, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
        // On Windows, tempfile's own rename fails on a long path, and on a target that some program has open.
        fs::rename(self.path(), target)?;
        self.0.disable_cleanup(true);
        Ok(())
    }

    /// Takes a name if it is free, and else gives itself back.
    pub fn take_if_free(self, target: &Path) -> io::Result<Option<Self>> {
        match self.0.persist_noclobber(target) {
            Ok(_) => Ok(None),
            Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => Ok(Some(Self(taken.file))),
            Err(other) => Err(other.error),
        }
    }
}
