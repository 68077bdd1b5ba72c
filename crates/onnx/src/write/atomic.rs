//! Replacing a file all at once.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

#[cfg(target_os = "linux")]
use rustix::fs::{CWD, RenameFlags};

/// Creates or replaces the file at `path` with the bytes that `fill` writes. After an error, the old file is whole.
///
/// A replaced file keeps its permissions. A target that is not a regular file, such as `/dev/null`, is written
/// directly. If the file `is_input`, the data is on the disk before it is replaced. A symbolic link to the input,
/// or to a file in another folder, is itself replaced. Any other is followed.
pub fn write_atomically(path: &Path, is_input: bool, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let takes_links_place = replaces_link(path, is_input);
    let permissions = match fs::metadata(path) {
        Ok(old) if !old.is_file() => return fill(&mut File::options().write(true).open(path)?),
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
    // Made like any other file, so that the umask decides its permissions.
    let mut temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    fill(temporary.as_file_mut())?;
    if is_input {
        temporary.as_file().sync_all()?;
    }
    // A rename over a file makes ext4 find room for the data first, and an exchange does not. The old file then has
    // the temporary name, and goes with it.
    #[cfg(target_os = "linux")]
    if rustix::fs::renameat_with(CWD, temporary.path(), CWD, &target, RenameFlags::EXCHANGE).is_ok() {
        return Ok(());
    }
    temporary.persist(&target)?;
    Ok(())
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

/// Whether two paths lead to one regular file.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    // Comparing opens both, and to open a pipe would block.
    a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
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
