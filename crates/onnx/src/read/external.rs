//! Checking each reference to external data, as far as that takes no file.

use super::reader::Reader;
use crate::{
    tensor::TensorError,
    tensor::external::{External, KEYS},
    wire::{Span, tag},
};

impl Reader<'_> {
    /// Notes the file to which a tensor of that many bytes refers.
    pub fn note_reference(&mut self, tensor: Span, name: Span, length: u64) -> Result<(), TensorError> {
        let mut values = [None; 3];
        for field in self.fields(tensor) {
            let Ok(field) = field else { break };
            match field.tag {
                tag::tensor::DETACHED => return Ok(()),
                tag::tensor::EXTERNAL_DATA => {
                    let [mut key, mut value] = [&[][..]; 2];
                    for part in self.fields(field.payload) {
                        match part {
                            Ok(part) if part.tag == tag::entry::KEY => key = part.payload.of(self.bytes),
                            Ok(part) if part.tag == tag::entry::VALUE => value = part.payload.of(self.bytes),
                            Ok(_) => {}
                            Err(_) => break,
                        }
                    }
                    if let Some(position) = KEYS.iter().position(|known| known.as_bytes() == key) {
                        values[position] = str::from_utf8(value).ok();
                    }
                }
                _ => {}
            }
        }
        let (location, offset) = External::place(values, length)?;
        let files = &mut self.model.data_files;
        let position = *self.data_files.entry(location).or_insert_with(|| {
            files.push((External { location: location.into(), offset, length }, name));
            files.len() - 1
        });
        let (furthest, its_name) = &mut files[position];
        if offset.saturating_add(length) > furthest.offset.saturating_add(furthest.length) {
            (furthest.offset, furthest.length, *its_name) = (offset, length, name);
        }
        Ok(())
    }
}
