//! A model, ready to be analysed.

use std::path::Path;
use std::sync::Arc;

use shapecheck_onnx as onnx;

use crate::{Analysis, Code, Diagnostic, Error, Options, Severity};

/// An ONNX model. A clone shares it.
#[derive(Clone, Debug)]
pub struct Model(pub(crate) Arc<onnx::Model>);

impl Model {
    /// Reads a `.onnx` file, or a `.onnxtxt` file in ONNX's text syntax.
    ///
    /// The file is mapped and not copied, so it must not be changed in place while the model or an analysis of it
    /// lives. Replacing it by a rename is safe.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(onnx::Model::open(path.as_ref()), Some(path.as_ref()))
    }

    /// Like [`Self::open`], but copies the file into memory, so that anything may happen to it afterwards.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(onnx::Model::read(path.as_ref()), Some(path.as_ref()))
    }

    /// Reads an encoded `ModelProto`. Its external data is out of reach, which only matters where a shape depends on it.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        Self::new(onnx::Model::from_bytes(bytes.into()), None)
    }

    /// Reads a model in ONNX's text syntax.
    pub fn from_text(text: &str) -> Result<Self, Error> {
        Self::new(onnx::Model::from_text(text), None)
    }

    fn new(read: Result<onnx::Model, onnx::ReadError>, path: Option<&Path>) -> Result<Self, Error> {
        let unreadable =
            |error: onnx::ReadError| Error::Unreadable { path: path.map(Into::into), reason: error.to_string() };
        Ok(Self(Arc::new(read.map_err(unreadable)?)))
    }

    /// Infers the type of every value. It fails only on options that do not fit the model: what is wrong with the
    /// model itself is in [`Analysis::diagnostics`].
    pub fn analyze(&self, options: &Options) -> Result<Analysis, Error> {
        Analysis::new(self, options)
    }

    /// The encoded `ModelProto`, with its references to external data as they are. It fails past 2 GiB.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Ok(within_limit(self.0.encode())?.to_vec())
    }

    /// The files that hold its external data, as it names them: relative to the model's folder, each once.
    pub fn external_files(&self) -> Vec<String> {
        let files = self.0.data_files().map(|(data, _)| data.location.clone());
        files.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// Refuses a path to which this model, or one that was made from it, must not be written.
    pub(crate) fn check_target(&self, path: &Path) -> Result<(), Error> {
        refuse_text_target(path)?;
        self.0.protect_data(path).map_err(|error| Error::unsaved(path, error))
    }

    /// One warning for all the data files that are not at hand, which says what becomes of their tensors.
    pub(crate) fn missing_data(&self, fate: &str) -> Option<Diagnostic> {
        let errors = self.0.data_files().filter_map(|(data, _)| data.open(self.0.path()).err());
        let mut missing = errors.filter(|error| error.is_missing());
        let first = missing.next()?;
        let others = match missing.count() {
            0 => String::new(),
            more => format!(" (and {more} more)"),
        };
        Some(Diagnostic::new(Severity::Warning, Code::ExternalData, format!("{first}{others}: its tensors {fate}")))
    }
}

/// No protobuf reader takes a larger message.
pub(crate) fn within_limit(encoded: onnx::Pieces) -> Result<onnx::Pieces, Error> {
    match encoded.len() {
        ..=onnx::MAX_FILE_SIZE => Ok(encoded),
        size => Err(Error::Invalid(format!(
            "the model takes {size} bytes, over protobuf's limit of 2 GiB: it must be saved with external data"
        ))),
    }
}

/// Models are written in binary, which a file of that name could not be read back as.
pub(crate) fn refuse_text_target(path: &Path) -> Result<(), Error> {
    if !onnx::names_text(path) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "cannot write {}: models are written in binary, so name the file .onnx",
        path.display()
    )))
}
