//! From a file's name and bytes to the page of `shapecheck report`, or to the error that the command gives.

#[cfg(target_family = "wasm")]
mod exports;

use std::path::Path;

use shapecheck::{Error, Model, Options};
use shapecheck_onnx::{MAX_FILE_SIZE, ReadError};
use shapecheck_types::internal::ErrorInternals;

/// A file of which the host copies in as much as is needed.
pub struct File {
    /// The name, without a folder.
    pub name: Vec<u8>,
    /// All of the file or, if it is too large for a model, enough to tell what it is instead.
    pub bytes: Vec<u8>,
    is_too_large: bool,
}

impl File {
    /// Makes room for a name and a file of these lengths.
    pub fn new(name_length: usize, size: u64) -> Self {
        let whole = usize::try_from(size).ok().filter(|&size| size <= MAX_FILE_SIZE);
        let bytes = vec![0; whole.unwrap_or(ReadError::TELLING_BYTES)];
        Self { name: vec![0; name_length], bytes, is_too_large: whole.is_none() }
    }

    /// The error for a name that is a folder's.
    pub fn refusal_as_folder(&self) -> Error {
        Error::unreadable(Some(Path::new(&*String::from_utf8_lossy(&self.name))), ReadError::Folder)
    }

    /// The report. A model in error has one too.
    pub fn page(self) -> Result<String, Error> {
        let name = String::from_utf8_lossy(&self.name);
        let name = Path::new(&*name);
        if self.is_too_large {
            return Err(Error::unreadable(Some(name), ReadError::TooLarge.explained(&self.bytes)));
        }
        Ok(Model::from_contents(name, self.bytes)?.analyze(&Options::new())?.documents(name).page())
    }
}
