//! A model, ready to be analysed.

use std::path::Path;
use std::sync::Arc;

use shapecheck_analysis::files::within_limit;
use shapecheck_onnx as onnx;
use shapecheck_types::internal::*;

use crate::{Analysis, Error, Options};

/// An ONNX model. A clone shares it.
#[derive(Clone, Debug)]
pub struct Model(pub(crate) Arc<onnx::Model>);

impl Model {
    /// Reads a file in the format that its extension stands for in `onnx.save`: `.textproto` is protobuf's text format,
    /// `.json` is JSON, `.onnxtxt` is ONNX's text syntax, and `.onnx` or an unknown extension is binary.
    ///
    /// The file is mapped and not copied, so it must not be changed in place while the model or an analysis of it
    /// lives. Replacing it by a rename is safe. On Windows it is copied, since a mapped file could not be replaced.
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

    /// For Python, which holds models in memory whose external data lies in a folder.
    #[doc(hidden)]
    pub fn from_bytes_in(folder: &Path, bytes: Vec<u8>) -> Result<Self, Error> {
        let placed = |mut model: onnx::Model| {
            model.set_path(&folder.join("(a model in memory)"))?;
            Ok(model)
        };
        Self::new(onnx::Model::from_bytes(bytes).and_then(placed), None)
    }

    /// For the web site, which is handed a file's name and bytes. It reads them as [`Self::open`] would, but external
    /// data is out of reach.
    #[doc(hidden)]
    pub fn from_contents(name: &Path, bytes: Vec<u8>) -> Result<Self, Error> {
        Self::new(onnx::Model::from_contents(name, bytes), Some(name))
    }

    /// Reads a model in ONNX's text syntax.
    pub fn from_text(text: &str) -> Result<Self, Error> {
        Self::new(onnx::Model::from_text(text), None)
    }

    fn new(read: Result<onnx::Model, onnx::ReadError>, path: Option<&Path>) -> Result<Self, Error> {
        Ok(Self(Arc::new(read.map_err(|error| Error::unreadable(path, error))?)))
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
}
