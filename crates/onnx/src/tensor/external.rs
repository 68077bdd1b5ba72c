//! Data that lies in a file beside the model.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{self, Component, Path};

use super::TensorError;
use super::codec::stated_length;
use crate::proto::TensorProto;
use crate::proto::tensor_proto::DataLocation;

/// The entries of a reference.
pub(crate) const KEYS: [&str; 3] = ["location", "offset", "length"];

/// Where a tensor's raw data is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct External {
    /// The file, relative to the model's folder.
    pub location: String,
    /// The first byte.
    pub offset: u64,
    /// The number of bytes, which is what the tensor's type and shape need.
    pub length: u64,
}

impl External {
    /// The tensor's reference to external data, if it has one. Touches no file.
    pub fn of(tensor: &TensorProto) -> Result<Option<Self>, TensorError> {
        if tensor.data_location != Some(DataLocation::External as i32) {
            return Ok(None);
        }
        let entry = |key| tensor.external_data.iter().rfind(|entry| entry.key() == key).map(|entry| entry.value());
        let length = stated_length(tensor)?;
        let (location, offset) = Self::place(KEYS.map(entry), length)?;
        Ok(Some(Self { location: location.into(), offset, length }))
    }

    /// The location and the offset in the values of the [`KEYS`], for a tensor of that many bytes.
    pub(crate) fn place(
        [location, offset, stated]: [Option<&str>; 3],
        length: u64,
    ) -> Result<(&str, u64), TensorError> {
        let number = |key, value: Option<&str>| {
            let value = value.unwrap_or("0");
            value.parse::<u64>().map_err(|_| TensorError::ExternalEntry { key, value: value.into() })
        };
        let location = location.filter(|location| !location.is_empty());
        let location = location.ok_or(TensorError::Malformed("the external data has no location"))?;
        let stated = number("length", stated)?;
        // As in onnxruntime, a length of 0 is one that is not stated.
        if stated != 0 && stated != length {
            return Err(TensorError::Length { unit: "bytes", expected: length, found: stated });
        }
        relative_path(location)?;
        Ok((location, number("offset", offset)?))
    }

    /// Opens the file, and gives the data's place in it. The file's cursor is at the start of the data.
    ///
    /// With links resolved, the file must lie under the model's folder, or under the folder of the model's own
    /// resolved path. The latter admits a cache in which the model and its data both link into one store.
    pub fn open(&self, model_path: Option<&Path>) -> Result<(File, Range<u64>), TensorError> {
        let relative = relative_path(&self.location)?;
        let model = model_path.ok_or_else(|| TensorError::NoFolder { location: self.location.clone() })?;
        let model = path::absolute(model).map_err(|cause| self.io(cause))?;
        let folder = model.parent().unwrap_or(&model).canonicalize().map_err(|cause| self.io(cause))?;
        let path = folder.join(relative).canonicalize().map_err(|cause| self.io(cause))?;
        let beside_target = || model.canonicalize().is_ok_and(|to| to.parent().is_some_and(|to| path.starts_with(to)));
        if !path.starts_with(&folder) && !beside_target() {
            return Err(self.forbidden("it links out of the model's folder"));
        }
        // Opening a pipe would block.
        let metadata = path.metadata().map_err(|cause| self.io(cause))?;
        if !metadata.is_file() {
            return Err(self.forbidden("it is not a regular file"));
        }
        let (offset, length, size) = (self.offset, self.length, metadata.len());
        let Some(end) = offset.checked_add(length).filter(|&end| end <= size) else {
            return Err(TensorError::OutOfFile { location: self.location.clone(), offset, length, size });
        };
        let mut file = File::open(path).map_err(|cause| self.io(cause))?;
        file.seek(SeekFrom::Start(offset)).map_err(|cause| self.io(cause))?;
        Ok((file, offset..end))
    }

    pub(super) fn read(&self, model_path: Option<&Path>) -> Result<Vec<u8>, TensorError> {
        let (file, _) = self.open(model_path)?;
        let mut bytes = Vec::new();
        let room = bytes.try_reserve_exact(self.length.try_into().unwrap_or(usize::MAX));
        room.map_err(|cause| self.io(cause.into()))?;
        file.take(self.length).read_to_end(&mut bytes).map_err(|cause| self.io(cause))?;
        Ok(bytes)
    }

    fn forbidden(&self, reason: &'static str) -> TensorError {
        TensorError::Forbidden { location: self.location.clone(), reason }
    }

    fn io(&self, cause: io::Error) -> TensorError {
        let location = self.location.clone();
        match cause.kind() {
            io::ErrorKind::NotFound => TensorError::Missing { location },
            _ => TensorError::Io { location, cause },
        }
    }
}

fn relative_path(location: &str) -> Result<&Path, TensorError> {
    let path = Path::new(location);
    let reason = match path.components().find(|part| !matches!(part, Component::Normal(_) | Component::CurDir)) {
        None => return Ok(path),
        Some(Component::ParentDir) => "it contains `..`",
        Some(_) => "it is not relative",
    };
    Err(TensorError::Forbidden { location: location.into(), reason })
}
