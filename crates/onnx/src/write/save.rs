//! Saving a model together with its external data.

use std::{
    collections::BTreeSet,
    io::{self, Write},
    ops::ControlFlow,
    path::{self, Path, PathBuf},
};

use bytes::Bytes;
use prost::Message;

use super::{
    atomic::{links_away, replaces_link},
    data_file::{DataFile, TensorBytes},
    is_stream, write_atomically,
};
use crate::{
    ElemType, Format, MAX_FILE_SIZE, Model, Pieces, Tensor,
    proto::{StringStringEntryProto, TensorProto},
    tensor::{External, TensorError},
    wire::{Lenient, fields_of, last_field, put_varint, replace_tensors, rewrite, tag::tensor},
};

/// The bytes that are written between two reports of progress.
pub(super) const STEP: usize = 4 << 20;

/// How [`Model::save`] lays a model out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SaveOptions {
    /// In a model of more bytes, large tensors move to the data file. The default and the most is protobuf's limit.
    pub spill_above: usize,
}

impl Default for SaveOptions {
    fn default() -> Self {
        Self { spill_above: MAX_FILE_SIZE }
    }
}

/// How far a save is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BytesWritten {
    /// The bytes written so far.
    pub done: u64,
    /// The bytes to write. It may grow once the data file is written, and the model's size is known.
    pub total: u64,
}

/// What a save wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Saved {
    /// The size of the model file.
    pub model_bytes: u64,
    /// The data file that was written, if one was needed.
    pub data_file: Option<PathBuf>,
    /// The size of that file.
    pub data_bytes: u64,
    /// The data files that were not found, each once. Their tensors keep their references.
    pub missing: Vec<String>,
}

/// Why a model was not saved. No file has changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum SaveError {
    #[error("the file cannot be written: {0}")]
    Io(#[from] io::Error),
    #[error("the tensor `{name}` cannot be saved: {cause}")]
    Tensor { name: String, cause: TensorError },
    #[error("the model takes {0} bytes even with its weights in a data file, which is over protobuf's limit of 2 GiB")]
    TooLarge(usize),
    #[error("the model needs a data file beside it, so it can only be saved as a regular file")]
    NotAFile,
    #[error("it links into another folder, and a data file can lie beside only one of the two: name the file itself")]
    LinksAway,
    #[error(
        "the external data there links to files that others may share, and no runtime follows such links from a plain file: write to another folder, and copy the data"
    )]
    DataBehindLinks,
    #[error("this file holds the external data of the model: choose another")]
    OverData,
    #[error("ONNX's text syntax is only read: name the file .onnx for binary, or .textproto or .json for text")]
    NoPrinter,
    #[error("the model cannot be put in {}, since {reason}: name the file .onnx", .format.description())]
    OnlyBinary { format: Format, reason: String },
    #[error(transparent)]
    DataChanged(#[from] crate::DataChanged),
    #[error("the save was cancelled")]
    Cancelled,
}

/// Counts written bytes for the caller's callback.
pub(super) struct ByteCounter<'a> {
    progress: BytesWritten,
    report: &'a mut dyn FnMut(BytesWritten) -> ControlFlow<()>,
    cancelled: bool,
}

impl ByteCounter<'_> {
    pub fn write(&mut self, out: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
        for step in bytes.chunks(STEP) {
            out.write_all(step)?;
            self.progress.done += step.len() as u64;
            self.cancelled = (self.report)(self.progress).is_break();
            if self.cancelled {
                return Err(io::Error::other("cancelled"));
            }
        }
        Ok(())
    }
}

impl Model {
    /// Writes the model to `path` in the [`Format`] of that name, and its external data to a file beside it.
    /// `progress` may cancel the save.
    ///
    /// No data file is ever overwritten or deleted, since some model may point to it: the new one is `NAME.data`, or
    /// `NAME.1.data` and so on if that holds other bytes. The model file is replaced last and all at once, so a failure
    /// leaves every earlier model whole. A model that replaces its own file goes on using its data files.
    pub fn save(
        &self,
        path: &Path,
        options: &SaveOptions,
        mut progress: impl FnMut(BytesWritten) -> ControlFlow<()>,
    ) -> Result<Saved, SaveError> {
        let mut meter =
            ByteCounter { progress: BytesWritten { done: 0, total: 0 }, report: &mut progress, cancelled: false };
        let saved = self.save_metered(path, options, &mut meter);
        if meter.cancelled { Err(SaveError::Cancelled) } else { saved }
    }

    /// Fails if writing to `path` would destroy some of the model's external data.
    pub fn protect_data(&self, path: &Path) -> Result<(), SaveError> {
        let holds_data = |data: &External| {
            is_same(self.path().map(|model| model.with_file_name(&data.location)).as_deref(), Some(path))
        };
        if self.data_files().any(|(data, _)| holds_data(data)) { Err(SaveError::OverData) } else { Ok(()) }
    }

    /// Fails if the model, written to `path` with its references as they are, would lose sight of its data. In a
    /// cache, the data is reached through links that count only while the model is such a link too.
    pub fn protect_links(&self, path: &Path) -> Result<(), SaveError> {
        let folder = path::absolute(path)?.parent().and_then(|folder| folder.canonicalize().ok()).unwrap_or_default();
        let lies_away =
            |data: &External| folder.join(&data.location).canonicalize().is_ok_and(|it| !it.starts_with(&folder));
        let ends_up_here = !path.is_symlink() || replaces_link(path, is_same(self.path(), Some(path)));
        let is_lost = ends_up_here && self.data_files().any(|it| lies_away(it.0));
        if is_lost { Err(SaveError::DataBehindLinks) } else { Ok(()) }
    }

    fn save_metered(&self, path: &Path, options: &SaveOptions, meter: &mut ByteCounter) -> Result<Saved, SaveError> {
        let format = Format::of_target(path)?;
        // On Windows, the path of standard output would get a drive.
        let path = &if is_stream(path) { path.to_owned() } else { path::absolute(path)? };
        self.check_data()?;
        let source = self.path();
        let replaces_input = is_same(source, Some(path));
        let in_place =
            replaces_input && is_same(source.and_then(Path::parent), path.parent()) && self.protect_links(path).is_ok();
        let whole = self.encode();
        let plan = Plan::new(self, in_place, whole.len() > options.spill_above.min(MAX_FILE_SIZE))?;
        self.protect_data(path)?;
        if plan.data.len() > 0 && is_stream(path) {
            return Err(SaveError::NotAFile);
        }
        if plan.data.len() > 0 && links_away(path) && !replaces_link(path, replaces_input) {
            return Err(SaveError::LinksAway);
        }
        meter.progress.total = plan.data.len() + plan.encode("")?.len() as u64;

        let written = if plan.offsets.iter().any(Option::is_some) {
            Some(plan.data.write(path, &plan.missing, replaces_input, meter)?)
        } else {
            None
        };
        let encoded = format.contents(plan.encode(written.as_ref().map_or("", |written| &written.location))?)?;
        meter.progress.total = meter.progress.done + encoded.len() as u64;
        write_atomically(path, replaces_input, |file| encoded.chunks().try_for_each(|chunk| meter.write(file, chunk)))?;
        Ok(Saved {
            model_bytes: encoded.len() as u64,
            data_file: written.map(|written| written.keep()),
            data_bytes: plan.data.len(),
            missing: plan.missing,
        })
    }
}

fn is_same(a: Option<&Path>, b: Option<&Path>) -> bool {
    let resolved = |path: Option<&Path>| path?.canonicalize().ok();
    resolved(a).is_some_and(|a| Some(a) == resolved(b))
}

/// Where each tensor goes.
struct Plan<'a> {
    model: &'a Model,
    data: DataFile<'a>,
    /// For each tensor in file order, its offset and length in the data file.
    offsets: Vec<Option<(u64, u64)>>,
    /// The data files that the model refers to and that do not exist.
    missing: Vec<String>,
}

impl<'a> Plan<'a> {
    fn new(model: &'a Model, in_place: bool, spill: bool) -> Result<Self, SaveError> {
        let (mut data, mut offsets) = (DataFile::new(model.path()), Vec::new());
        let mut missing = BTreeSet::new();
        replace_tensors(&model.bytes, |stub| {
            let failed = |cause| SaveError::Tensor {
                name: String::from_utf8_lossy(last_field(stub, tensor::NAME).unwrap_or_default()).into(),
                cause,
            };
            let encoded = model.detached.weight(stub).unwrap_or(stub);
            let content = match reference(encoded).map_err(failed)? {
                Some(external) => match external.open(model.path()) {
                    Ok(_) => (!in_place).then_some(TensorBytes::External(external)),
                    Err(error) if error.is_missing() => {
                        missing.insert(external.location);
                        None
                    }
                    Err(error) => return Err(failed(error)),
                },
                None if spill && !must_stay(encoded) => inline_data(encoded).map_err(failed)?,
                None => None,
            };
            offsets.push(content.map(|content| data.add(content)));
            Ok(None)
        })?;
        Ok(Self { model, data, offsets, missing: missing.into_iter().collect() })
    }

    fn encode(&self, location: &str) -> Result<Pieces, SaveError> {
        let (detached, mut offsets) = (&self.model.detached, self.offsets.iter());
        let encoded = replace_tensors(&self.model.bytes, |stub| {
            Ok::<_, SaveError>(match offsets.next().copied().flatten() {
                Some(place) => Some(pointing_to(detached.weight(stub).unwrap_or(stub), stub, location, place)),
                None => detached.restore(stub),
            })
        })?;
        if encoded.len() > MAX_FILE_SIZE { Err(SaveError::TooLarge(encoded.len())) } else { Ok(encoded) }
    }
}

/// Whether a runtime may read a tensor's elements as it loads the model, which it cannot do from a data file.
/// That goes for shapes, axes and scales, and for the sizes of a Split, which may be many.
pub fn may_be_read_at_load(elem: Option<ElemType>, rank: usize, bytes: usize) -> bool {
    const SMALL: usize = 1 << 10;
    const LONGEST_LIST: usize = 1 << 17;
    bytes < SMALL || elem == Some(ElemType::Int64) && rank == 1 && bytes <= LONGEST_LIST
}

fn must_stay(encoded: &Bytes) -> bool {
    let (mut elem, mut rank) = (None, 0);
    for field in fields_of(encoded) {
        match field.tag {
            tensor::DATA_TYPE => elem = ElemType::from_code(field.varint as i64),
            tensor::DIMS | tensor::PACKED_DIMS => {
                rank += field.payload.of(encoded).iter().filter(|&&it| it < 0x80).count()
            }
            _ => {}
        }
    }
    may_be_read_at_load(elem, rank, encoded.len())
}

fn reference(encoded: &Bytes) -> Result<Option<External>, TensorError> {
    if !fields_of(encoded).any(|field| field.tag == tensor::LOCATION && field.varint == 1) {
        return Ok(None);
    }
    External::of(&TensorProto::read(encoded.clone()).map_err(|error| TensorError::Protobuf(error.to_string()))?)
}

/// The raw data of a tensor that can be stored in a file.
fn inline_data(encoded: &Bytes) -> Result<Option<TensorBytes>, TensorError> {
    let strings = ElemType::String.code() as u64;
    if fields_of(encoded).any(|f| f.tag == tensor::SEGMENT || (f.tag == tensor::DATA_TYPE && f.varint == strings)) {
        return Ok(None);
    }
    let raw = match last_field(encoded, tensor::RAW).filter(|raw| !raw.is_empty()) {
        Some(raw) => Some(encoded.slice_ref(raw)),
        None => Tensor::decode(encoded.clone(), None)?.to_proto("").raw_data,
    };
    Ok(raw.map(TensorBytes::Inline))
}

/// The tensor, under the name in `stub`, with a reference in place of its data.
fn pointing_to(encoded: &Bytes, stub: &Bytes, location: &str, (offset, length): (u64, u64)) -> Pieces {
    use tensor::*;
    #[rustfmt::skip]
    const REPLACED: [u32; 15] = [
        PACKED_FLOAT, FLOAT, INT32, PACKED_INT32, STRING, INT64, PACKED_INT64, NAME, RAW, DOUBLE, PACKED_DOUBLE, UINT64,
        PACKED_UINT64, EXTERNAL_DATA, LOCATION,
    ];
    rewrite(encoded, &REPLACED, |tag, out| match tag {
        NAME => last_field(stub, NAME).into_iter().for_each(|name| out.push_field(tag, &stub.slice_ref(name))),
        EXTERNAL_DATA => {
            for (key, value) in
                [("location", location.into()), ("offset", offset.to_string()), ("length", length.to_string())]
            {
                let entry = StringStringEntryProto { key: Some(key.into()), value: Some(value) };
                out.push_field(tag, &entry.encode_to_vec().into());
            }
        }
        LOCATION => [tag.into(), 1].into_iter().for_each(|number| put_varint(out.tail(), number)),
        _ => {}
    })
}
