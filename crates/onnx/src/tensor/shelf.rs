//! Keeping encoded tensors without filling the heap.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

use bytes::Bytes;
use prost::Message;

use super::Tensor;
use crate::files;
use crate::wire::{put_header, tag};

/// The bytes that may stay on the heap, beside tensors too small to be worth a write.
const HEAP_BYTES: usize = 64 << 20;
const SMALLEST_FILED: usize = 1 << 10;

/// The least size of a scratch file. One is freed with the last tensor in it.
const FILE_BYTES: usize = 256 << 20;

/// Encodes tensors: the first ones on the heap, and the rest in mapped files that have no name.
pub struct Shelf {
    folder: PathBuf,
    heap_left: usize,
    open: Option<Scratch>,
}

struct Scratch {
    file: File,
    map: Bytes,
    used: usize,
}

impl Shelf {
    /// A shelf that makes its files in this folder, once it needs them.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, heap_left: HEAP_BYTES, open: None }
    }

    /// The tensor as a `TensorProto` without a name.
    pub fn put(&mut self, tensor: Tensor) -> io::Result<Bytes> {
        let mut proto = tensor.to_proto("");
        drop(tensor);
        let size = proto.encoded_len();
        if size <= self.heap_left.max(SMALLEST_FILED) {
            self.heap_left = self.heap_left.saturating_sub(size);
            return Ok(proto.encode_to_vec().into());
        }
        // The data is the last field, so it can follow the rest without a copy.
        let raw = proto.raw_data.take();
        let mut head = proto.encode_to_vec();
        raw.iter().for_each(|raw| put_header(&mut head, tag::tensor::RAW, raw.len()));
        let scratch = match self.open.take().filter(|open| open.map.len() - open.used >= size) {
            Some(open) => open,
            None => Scratch::new(files::unnamed_in(&self.folder)?, size.max(FILE_BYTES))?,
        };
        self.open.insert(scratch).append(&head, &raw.unwrap_or_default())
    }
}

impl Scratch {
    fn new(file: File, size: usize) -> io::Result<Self> {
        file.set_len(size as u64)?;
        // SAFETY: no other program can open the file, and a range of it is written before it is lent, and never after.
        #[allow(unsafe_code)]
        let map = unsafe { files::map(&file, false) }?;
        Ok(Self { file, map, used: 0 })
    }

    /// Writes through the file, so that a full disk is an error and not a signal.
    fn append(&mut self, head: &[u8], data: &[u8]) -> io::Result<Bytes> {
        let start = self.used;
        self.file.seek(SeekFrom::Start(start as u64))?;
        self.file.write_all(head)?;
        self.file.write_all(data)?;
        self.used += head.len() + data.len();
        Ok(self.map.slice(start..self.used))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filed_tensor_has_the_bytes_of_a_held_one() {
        let numbers = |from: u16| Tensor::from_f32s(&[2, 300], &(from..from + 600).map(f32::from).collect::<Vec<_>>());
        let text = Tensor::from_strings(&[2], vec![vec![b'a'; 900], vec![b'b'; 900]]);
        let tensors = [numbers(0), text, numbers(7)].map(Option::unwrap);
        let folder = tempfile::tempdir().unwrap();
        let mut shelf = Shelf { heap_left: 0, ..Shelf::new(folder.path().into()) };
        let filed = tensors.clone().map(|tensor| shelf.put(tensor).unwrap());
        assert_eq!(shelf.open.as_ref().unwrap().used, filed.iter().map(Bytes::len).sum::<usize>());
        assert_eq!(filed, tensors.map(|tensor| tensor.to_proto("").encode_to_vec()));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
