//! Replacing a file all at once.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use super::stream::{self, is_stream};
use crate::files::{Temporary, require_files};

/// Creates or replaces the file at `path` with the bytes that `fill` writes. After an error, the old file is whole.
///
/// A replaced file keeps its permissions. A target that is not a regular file, such as `/dev/null`, is written
/// directly. If the file `is_input`, the data is on the disk before it is replaced. A symbolic link to the input,
/// or to a file in another folder, is itself replaced. Any other is followed.
pub fn write_atomically(path: &Path, is_input: bool, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    require_files()?;
    if is_stream(path) {
        return fill(&mut stream::open(path)?);
    }
    let takes_links_place = replaces_link(path, is_input);
    let permissions = match fs::metadata(path) {
        Ok(_) if takes_links_place => None,
        Ok(old) => {
            // A rename would replace even a file that may not be written.
            File::options().write(true).open(path)?;
            Some(old.permissions())
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let target = if takes_links_place { path.to_owned() } else { follow_links(path) };
    let folder = target.parent().unwrap_or(&target);
    let mut temporary = Temporary::new_in(folder)?;
    if let Some(permissions) = permissions {
        temporary.file().set_permissions(permissions)?;
    }
    fill(temporary.file())?;
    if is_input {
        temporary.file().sync_all()?;
    }
    temporary.replace(&target)
}

/// Whether a write puts a file in the place of this link, and leaves the file that the link led to as it is.
///
/// Other links may lead there too: a download cache keeps one file for all the revisions that share it. So a link is
/// only followed to a file beside it that is not the input, or to what `/dev/stdout` and its like stand for.
pub(super) fn replaces_link(path: &Path, is_input: bool) -> bool {
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|place| path.starts_with(place));
    path.is_symlink() && path.is_file() && !is_descriptor && (is_input || links_away(path))
}

/// Whether a path leads into another folder than the one that it names.
pub(super) fn links_away(path: &Path) -> bool {
    let folder = |path: &Path| std::path::absolute(path).ok()?.parent()?.canonicalize().ok();
    folder(&follow_links(path)) != folder(path)
}

/// The end of a chain of links, which need not exist. The caller's `metadata` has refused a loop.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    while let Ok(link) = fs::read_link(&path) {
        path.pop();
        path.push(link);
    }
    path
}
