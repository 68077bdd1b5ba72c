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

use std::{borrow::Cow, fs::File, io::Read, path::Path};

use bytes::Bytes;
pub use error::{MAX_FILE_SIZE, MAX_GRAPH_DEPTH, ReadError};
use prost::Message;
pub(crate) use tensor::element_count;

use crate::{Format, Model, files, format, model::records::SourceText, text, wire::with_parts_joined};

impl Model {
    /// Reads a file in the [`Format`] that its extension stands for.
    ///
    /// A regular file is mapped, so it must not be changed in place while the model lives.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        // Windows does not let a mapped file be replaced, so the model could not be saved under its own name.
        Self::from_file(path, load(path, !cfg!(windows))?)
    }

    /// Like [`Self::open`], with a copy in place of the map.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        Self::from_file(path, load(path, false)?)
    }

    fn from_file(path: &Path, bytes: Bytes) -> Result<Self, ReadError> {
        let mut model = Self::from_contents(path, bytes)?;
        model.set_path(path)?;
        Ok(model)
    }

    /// Reads what a file of this name holds, as [`Self::open`] would. Its external data is out of reach.
    pub fn from_contents(name: &Path, bytes: impl Into<Bytes>) -> Result<Self, ReadError> {
        let bytes = bytes.into();
        let named = Format::of_name(name);
        let read = match named {
            Format::Binary => return Self::from_bytes(bytes),
            Format::Syntax => decoded(&bytes).and_then(|text| Self::from_text(&text)),
            // Earlier releases wrote binary under these names too, and those files must go on opening.
            Format::TextProto | Format::Json => match Self::from_bytes(bytes.clone()) {
                Err(_) if Format::of_start(&bytes) != Some(Format::Binary) => Self::translated(named, &bytes),
                binary => return binary,
            },
        };
        read.map_err(|error| error.explained_as(named, &bytes))
    }

    fn translated(named: Format, bytes: &[u8]) -> Result<Self, ReadError> {
        check_size(bytes.len())?;
        let text = text::normalize(&decoded(bytes)?);
        check_size(text.trim().len())?;
        Self::from_bytes(format::to_binary(named, &text)?)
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
        let (proto, lines_as_stored) = text::parse_with_lines(&source)
            .map_err(|error| ReadError::from(error).explained_as(Format::Syntax, source.as_bytes()))?;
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

/// The text of a file in UTF-8 or, after a byte order mark, in UTF-16.
fn decoded(bytes: &[u8]) -> Result<Cow<'_, str>, ReadError> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        _ => Err(ReadError::NotUtf8(encoding_rs::Encoding::utf8_valid_up_to(bytes) as u32)),
    }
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
