//! Walking the fields of an encoded message without copying them.

use std::ops::Range;

/// The wire types that open and close a group, and how deep protobuf lets messages nest.
const GROUP_START: u32 = 3;
const GROUP_END: u32 = 4;
const DEEPEST_GROUP: usize = 100;

/// A range of positions in a buffer of less than 4 GiB, or in an arena.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first position.
    pub start: u32,
    /// The position after the last.
    pub end: u32,
}

impl Span {
    /// The positions `start..end`, which must fit in 32 bits.
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        debug_assert!(start <= end && u32::try_from(end).is_ok());
        Self { start: start as u32, end: end as u32 }
    }

    /// The same positions, for indexing.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The items at these positions.
    #[inline]
    pub fn of<T>(self, items: &[T]) -> &[T] {
        &items[self.range()]
    }

    /// The number of positions.
    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    /// Whether there is no position.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// Bytes that are not protobuf, with the offset of the field at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WireError {
    /// The field runs past the end of its message.
    Overrun(u32),
    /// The field has an impossible tag or number.
    Invalid(u32),
}

/// One field of a message.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// The field number and wire type, as in [`super::tag`].
    pub tag: u32,
    /// Where the tag starts.
    pub start: u32,
    /// What follows the tag and the length. Its end is the end of the field.
    pub payload: Span,
    /// The value, for a varint field.
    pub varint: u64,
}

/// The fields of one message, in the order in which they are stored. Ends after an error.
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    /// The buffer up to the end of the message, so that offsets stay those of the buffer.
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Fields<'a> {
    /// The fields of the message at `message` in `buffer`.
    #[inline]
    pub fn new(buffer: &'a [u8], message: Span) -> Self {
        Self { bytes: &buffer[..message.end as usize], at: message.start as usize }
    }

    /// The payloads with that tag, up to the first error.
    pub fn tagged(self, tag: u32) -> impl Iterator<Item = Span> + 'a {
        self.flatten().filter(move |field| field.tag == tag).map(|field| field.payload)
    }

    /// Reads the same bytes as a packed list of varints.
    #[inline]
    pub fn for_each_varint(mut self, mut visit: impl FnMut(u64)) -> Result<(), WireError> {
        while self.at < self.bytes.len() {
            visit(self.varint(self.at as u32)?);
        }
        Ok(())
    }

    #[inline(always)]
    fn varint(&mut self, field: u32) -> Result<u64, WireError> {
        match self.bytes.get(self.at) {
            Some(&byte) if byte < 0x80 => {
                self.at += 1;
                Ok(byte.into())
            }
            _ => {
                let (value, length) = long_varint(&self.bytes[self.at..], field)?;
                self.at += length;
                Ok(value)
            }
        }
    }

    /// Passes over a group, the old way of nesting a message. ONNX has none, so it is an unknown field.
    #[cold]
    fn group(&mut self, tag: u32, start: u32) -> Result<Field, WireError> {
        let (from, mut open) = (self.at, vec![tag]);
        while let Some(&innermost) = open.last() {
            let before = self.at;
            let next = u32::try_from(self.varint(start)?).map_err(|_| WireError::Invalid(start))?;
            match next & 7 {
                GROUP_START if open.len() < DEEPEST_GROUP => open.push(next),
                GROUP_END if next >> 3 == innermost >> 3 => _ = open.pop(),
                GROUP_START | GROUP_END => return Err(WireError::Invalid(start)),
                _ => {
                    self.at = before;
                    self.field()?;
                }
            }
        }
        Ok(Field { tag, start, payload: Span::new(from, self.at), varint: 0 })
    }

    #[inline(always)]
    fn field(&mut self) -> Result<Field, WireError> {
        let start = self.at as u32;
        let tag = self.varint(start)?;
        if !(8..=u32::MAX.into()).contains(&tag) {
            return Err(WireError::Invalid(start));
        }
        let tag = tag as u32;
        let length = if tag & 7 == 2 {
            self.varint(start)?
        } else if tag & 7 == 0 {
            let from = self.at;
            let varint = self.varint(start)?;
            return Ok(Field { tag, start, payload: Span::new(from, self.at), varint });
        } else if tag & 7 == GROUP_START {
            return self.group(tag, start);
        } else if tag & 3 == 1 {
            if tag & 4 == 0 { 8 } else { 4 }
        } else {
            return Err(WireError::Invalid(start));
        };
        if length > (self.bytes.len() - self.at) as u64 {
            return Err(WireError::Overrun(start));
        }
        let from = self.at;
        self.at += length as usize;
        Ok(Field { tag, start, payload: Span::new(from, self.at), varint: 0 })
    }
}

impl Iterator for Fields<'_> {
    type Item = Result<Field, WireError>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.bytes.get(self.at..).filter(|rest| !rest.is_empty())?;
        // Most fields are short strings, whose tag and length take a byte each.
        if let &[tag @ 8..0x80, length @ ..0x80, ref payload @ ..] = rest
            && tag & 7 == 2
            && usize::from(length) <= payload.len()
        {
            let start = self.at;
            self.at += 2 + usize::from(length);
            let payload = Span::new(start + 2, self.at);
            return Some(Ok(Field { tag: tag.into(), start: start as u32, payload, varint: 0 }));
        }
        let field = self.field();
        if field.is_err() {
            self.at = self.bytes.len();
        }
        Some(field)
    }
}

/// The value and the length of the varint that `bytes` starts with.
#[inline]
fn long_varint(bytes: &[u8], field: u32) -> Result<(u64, usize), WireError> {
    if let &[low @ 0x80..=0xff, high @ ..0x80, ..] = bytes {
        return Ok((u64::from(low & 0x7f) | u64::from(high) << 7, 2));
    }
    let mut value = 0;
    for (index, &byte) in bytes.iter().take(10).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Ok((value, index + 1));
        }
    }
    Err(if bytes.len() < 10 { WireError::Overrun(field) } else { WireError::Invalid(field) })
}

/// Appends a varint.
#[inline]
pub fn put_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Appends the tag and the length of a field whose payload follows.
#[inline]
pub fn put_header(out: &mut Vec<u8>, tag: u32, length: usize) {
    put_varint(out, tag.into());
    put_varint(out, length as u64);
}

/// The bytes that a length takes as a varint.
#[inline]
pub fn varint_len(length: usize) -> usize {
    prost::length_delimiter_len(length)
}
