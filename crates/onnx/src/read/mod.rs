//! From a file, bytes or text to a [`Model`].

mod attribute;
mod error;
mod external;
mod graph;
mod node;
mod order;
mod reader;
mod scope;
mod tensor;

use std::{fs::File, io::Read, path::Path};

use bytes::Bytes;
pub use error::{MAX_FILE_SIZE, MAX_GRAPH_DEPTH, ReadError};
use prost::Message;
pub(crate) use tensor::element_count;

use crate::{Model, files, model::records::SourceText, text, wire::with_parts_joined};

impl Model {
    /// Reads a file: as text if its extension is `.onnxtxt` or `.onnxtext`, and as binary otherwise.
    ///
    /// A regular file is mapped, so it must not be changed in place while the model lives.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        Self::from_file(path, load(path, true)?)
    }

    /// Like [`Self::open`], with a copy in place of the map.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        Self::from_file(path, load(path, false)?)
    }

    fn from_file(path: &Path, bytes: Bytes) -> Result<Self, ReadError> {
        let mut model = Self::from_contents(path, bytes)?;
        model.set_path(path.to_owned());
        Ok(model)
    }

    /// Reads what a file of this name holds, as [`Self::open`] would. Its external data is out of reach.
    pub fn from_contents(name: &Path, bytes: impl Into<Bytes>) -> Result<Self, ReadError> {
        let bytes = bytes.into();
        if !names_text(name) {
            return Self::from_bytes(bytes);
        }
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        if is_damaged {
            return Err(ReadError::NotUtf8(encoding_rs::Encoding::utf8_valid_up_to(&bytes) as u32).explained(&bytes));
        }
        Self::from_text(&text)
    }

    /// Reads an encoded `ModelProto`. An ill-formed model is read too, and has [`Self::faults`].
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self, ReadError> {
        let bytes = bytes.into();
        let read = match check_size(bytes.len()).and_then(|()| reader::read(&bytes)) {
            Err(ReadError::SplitMessage(_)) => reader::read(&with_parts_joined(&bytes)),
            read => read,
        };
        read.map_err(|error| error.explained(&bytes))
    }

    /// Reads ONNX's text syntax.
    ///
    /// ```
    /// let text = r#"<ir_version: 10, opset_import: ["": 21]> g (float[n] x) => (y) { y = Relu(x) }"#;
    /// let model = shapecheck_onnx::Model::from_text(text)?;
    /// assert_eq!(model.operators()[0].name, "Relu");
    /// # Ok::<(), shapecheck_onnx::ReadError>(())
    /// ```
    pub fn from_text(source: &str) -> Result<Self, ReadError> {
        let source = text::normalize(source);
        check_size(source.trim().len()).and(check_size(source.len()))?;
        let (proto, lines_as_stored) =
            text::parse_with_lines(&source).map_err(|error| ReadError::from(error).explained(source.as_bytes()))?;
        let mut model = Self::from_bytes(proto.encode_to_vec())?;

        let mut as_stored: Vec<usize> = (0..model.nodes.len()).collect();
        as_stored.sort_by_key(|&node| model.nodes[node].encoded.start);
        let mut lines = vec![Default::default(); as_stored.len()];
        for (node, line) in as_stored.into_iter().zip(lines_as_stored) {
            lines[node] = line;
        }
        model.source = Some(SourceText { text: source, lines });
        Ok(model)
    }
}

/// Whether a file of this name is read as text.
pub fn names_text(path: &Path) -> bool {
    path.extension().is_some_and(|found| ["onnxtxt", "onnxtext"].iter().any(|text| found.eq_ignore_ascii_case(text)))
}

fn check_size(size: usize) -> Result<(), ReadError> {
    match size {
        0 => Err(ReadError::Empty),
        1..=MAX_FILE_SIZE => Ok(()),
        _ => Err(ReadError::TooLarge),
    }
}

fn load(path: &Path, may_map: bool) -> Result<Bytes, ReadError> {
    files::require_files()?;
    if path.is_dir() {
        return Err(ReadError::Folder);
    }
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    // A file that is too large is refused unread.
    if metadata.is_file() && (may_map || metadata.len() > MAX_FILE_SIZE as u64) {
        // A small file is mostly nodes, all of which are read. A large one is mostly weights, which are not.
        const MOSTLY_NODES: u64 = 4 << 20;
        // SAFETY: the map is only read, and `Model::open` asks that nobody change the file meanwhile.
        #[allow(unsafe_code)]
        return Ok(unsafe { files::map(&file, metadata.len() <= MOSTLY_NODES) }?);
    }
    let mut bytes = Vec::with_capacity(metadata.len().min(MAX_FILE_SIZE as u64) as usize);
    file.take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes.into())
}
