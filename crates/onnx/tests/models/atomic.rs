//! Replacing files.

use std::{fs, io, io::Write, path::Path};

use shapecheck_onnx::write_atomically;

fn write(path: &Path, text: &str) {
    write_atomically(path, false, |file| file.write_all(text.as_bytes())).unwrap();
}

#[test]
fn a_failure_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    write(&path, "old");
    let fill = |file: &mut fs::File| file.write_all(b"half").and(Err(io::ErrorKind::StorageFull.into()));
    assert_eq!(write_atomically(&path, false, fill).unwrap_err().kind(), io::ErrorKind::StorageFull);
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [link, target, ordinary] = ["link", "target", "ordinary"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    symlink("target", &link).unwrap();
    fs::write(&ordinary, "").unwrap();
    write(&link, "first");
    assert_eq!(mode(&target), mode(&ordinary));

    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    write(&link, "second");
    assert!(link.is_symlink());
    assert_eq!((fs::read_to_string(&target).unwrap().as_str(), mode(&target)), ("second", 0o640));
}

#[cfg(unix)]
#[test]
fn a_pipe_is_written_and_read_directly() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe.onnxtxt");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let model = std::thread::scope(|scope| {
        scope.spawn(|| write(&pipe, crate::SAMPLE));
        shapecheck_onnx::Model::open(&pipe).unwrap()
    });
    assert_eq!(model.bytes(), crate::read(crate::SAMPLE).bytes());
    assert!(!pipe.is_file());
}
