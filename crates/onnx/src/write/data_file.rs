//! Laying out and writing a file of external data.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use bytes::Bytes;

use super::save::{ByteCounter, STEP};
use crate::{files::Temporary, tensor::External};

/// Runtimes map large tensors, which must then start at a multiple of this on every system.
const MAPPED_ALIGNMENT: u64 = 1 << 16;
const SMALLEST_MAPPED: u64 = 1 << 20;
const ALIGNMENT: u64 = 64;

/// The bytes of one tensor.
pub(super) enum TensorBytes {
    Inline(Bytes),
    External(External),
}

pub(super) struct DataFile<'a> {
    source_model: Option<&'a Path>,
    /// Each with the padding before it.
    contents: Vec<(u64, TensorBytes)>,
    /// The new offset of each old place, so that tied weights stay tied.
    copied: HashMap<(String, u64, u64), u64>,
    len: u64,
}

/// A data file under its final name. A new one is removed again unless it is kept.
pub(super) struct Written {
    pub location: String,
    path: PathBuf,
    remove: bool,
}

impl Written {
    pub fn keep(mut self) -> PathBuf {
        self.remove = false;
        self.path.clone()
    }
}

impl Drop for Written {
    fn drop(&mut self) {
        if self.remove {
            // The save has failed already, and its error is the one to report.
            let _ = fs::remove_file(&self.path);
        }
    }
}

impl<'a> DataFile<'a> {
    pub fn new(source_model: Option<&'a Path>) -> Self {
        Self { source_model, contents: Vec::new(), copied: HashMap::new(), len: 0 }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Gives the content an offset and a length.
    pub fn add(&mut self, content: TensorBytes) -> (u64, u64) {
        let length = match &content {
            TensorBytes::Inline(bytes) => bytes.len() as u64,
            TensorBytes::External(external) => external.length,
        };
        let offset = self.len.next_multiple_of(if length < SMALLEST_MAPPED { ALIGNMENT } else { MAPPED_ALIGNMENT });
        if let TensorBytes::External(old) = &content {
            let key = (old.location.clone(), old.offset, length);
            if let Some(&offset) = self.copied.get(&key) {
                return (offset, length);
            }
            self.copied.insert(key, offset);
        }
        self.contents.push((offset - self.len, content));
        self.len = offset + length;
        (offset, length)
    }

    /// Writes the file beside `model`, under a name that is free or holds the same bytes, and is not in `reserved`.
    pub fn write(&self, model: &Path, reserved: &[String], sync: bool, meter: &mut ByteCounter) -> io::Result<Written> {
        let folder = model.parent().unwrap_or(model);
        let mut temporary = Temporary::new_in(folder)?;
        self.fill(temporary.file(), meter)?;
        if sync {
            temporary.file().sync_all()?;
        }
        let stem = model.file_name().unwrap_or_default().to_string_lossy();
        let mut attempt = 0;
        loop {
            let location = if attempt == 0 { format!("{stem}.data") } else { format!("{stem}.{attempt}.data") };
            let path = folder.join(&location);
            attempt += 1;
            // On Windows and macOS, names that differ only in case are one file.
            if reserved.iter().any(|it| folder.join(it.to_lowercase()) == folder.join(location.to_lowercase())) {
                continue;
            }
            temporary = match temporary.take_if_free(&path)? {
                None => return Ok(Written { location, path, remove: true }),
                Some(temporary) => temporary,
            };
            // A file that cannot be read is as good as a different one.
            if has_same_bytes(&path, temporary.path()).unwrap_or(false) {
                return Ok(Written { location, path, remove: false });
            }
        }
    }

    fn fill(&self, file: &mut File, meter: &mut ByteCounter) -> io::Result<()> {
        let (mut out, mut buffer) = (BufWriter::new(file), vec![0; STEP]);
        for (padding, content) in &self.contents {
            meter.write(&mut out, &vec![0; *padding as usize])?;
            match content {
                TensorBytes::Inline(bytes) => meter.write(&mut out, bytes)?,
                TensorBytes::External(external) => {
                    let (mut source, range) = external.open(self.source_model).map_err(io::Error::other)?;
                    for start in range.clone().step_by(STEP) {
                        let step = &mut buffer[..(range.end - start).min(STEP as u64) as usize];
                        source.read_exact(step)?;
                        meter.write(&mut out, step)?;
                    }
                }
            }
        }
        out.flush()
    }
}

fn has_same_bytes(old: &Path, new: &Path) -> io::Result<bool> {
    let metadata = fs::symlink_metadata(old)?;
    if !metadata.is_file() || metadata.len() != fs::metadata(new)?.len() {
        return Ok(false);
    }
    let (mut old, mut new) = (BufReader::with_capacity(STEP, File::open(old)?), File::open(new)?);
    let mut buffer = vec![0; STEP];
    loop {
        let step = old.fill_buf()?;
        let length = step.len();
        new.read_exact(&mut buffer[..length])?;
        if length == 0 || *step != buffer[..length] {
            return Ok(length == 0);
        }
        old.consume(length);
    }
}
