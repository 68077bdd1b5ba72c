//! Output that borrows the unchanged parts of its input.

use std::{io, mem};

use bytes::Bytes;

use super::{Field, Span, put_header};

/// Shorter runs are copied, which is cheaper than a write of their own.
const SHORTEST_PIECE: usize = 4096;

/// A byte string made of shared pieces.
#[derive(Clone, Debug, Default)]
pub struct Pieces {
    closed: Vec<Bytes>,
    closed_len: usize,
    tail: Vec<u8>,
}

impl Pieces {
    /// The total number of bytes.
    pub fn len(&self) -> usize {
        self.closed_len + self.tail.len()
    }

    /// Whether there is no byte.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The pieces in order.
    pub fn chunks(&self) -> impl Iterator<Item = &[u8]> {
        self.closed.iter().map(|piece| &piece[..]).chain([&self.tail[..]])
    }

    /// Writes all the bytes, in one call where `out` takes that. Linux then caches a file in larger and fewer parts.
    pub fn write_to(&self, out: &mut impl io::Write) -> io::Result<()> {
        let mut all: Vec<_> = self.chunks().filter(|chunk| !chunk.is_empty()).map(io::IoSlice::new).collect();
        let mut left = all.as_mut_slice();
        while !left.is_empty() {
            match out.write_vectored(left) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => io::IoSlice::advance_slices(&mut left, written),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// All the bytes in one buffer.
    pub fn to_vec(&self) -> Vec<u8> {
        self.chunks().collect::<Vec<_>>().concat()
    }

    /// The buffer at the end, to append new bytes to.
    pub fn tail(&mut self) -> &mut Vec<u8> {
        &mut self.tail
    }

    /// Appends a part of `source`.
    pub fn push_span(&mut self, source: &Bytes, span: Span) {
        if span.len() < SHORTEST_PIECE {
            self.tail.extend_from_slice(span.of(source));
        } else {
            self.push_piece(source.slice(span.range()));
        }
    }

    /// Appends a field that holds `payload`.
    pub fn push_field(&mut self, tag: u32, payload: &Bytes) {
        put_header(&mut self.tail, tag, payload.len());
        self.push_span(payload, Span::new(0, payload.len()));
    }

    /// Appends a field that holds `message`.
    pub fn push_message(&mut self, tag: u32, message: Pieces) {
        put_header(&mut self.tail, tag, message.len());
        for piece in message.closed.into_iter().chain([message.tail.into()]) {
            if piece.len() < SHORTEST_PIECE {
                self.tail.extend_from_slice(&piece);
            } else {
                self.push_piece(piece);
            }
        }
    }

    fn push_piece(&mut self, piece: Bytes) {
        self.closed_len = self.len() + piece.len();
        if !self.tail.is_empty() {
            self.closed.push(mem::take(&mut self.tail).into());
        }
        self.closed.push(piece);
    }
}

impl From<Bytes> for Pieces {
    fn from(bytes: Bytes) -> Self {
        let mut pieces = Self::default();
        pieces.push_piece(bytes);
        pieces
    }
}

/// A copy of a message in which some fields, taken in their stored order, are replaced.
#[derive(Debug)]
pub struct Splice<'a> {
    source: &'a Bytes,
    rest: Span,
    out: Pieces,
}

impl<'a> Splice<'a> {
    /// Starts a copy of the message at `message` in `source`.
    pub fn new(source: &'a Bytes, message: Span) -> Self {
        Self { source, rest: message, out: Pieces::default() }
    }

    /// Drops `field`. What is appended to the result takes its place.
    pub fn replace(&mut self, field: &Field) -> &mut Pieces {
        self.out.push_span(self.source, Span { start: self.rest.start, end: field.start });
        self.rest.start = field.payload.end;
        &mut self.out
    }

    /// The whole copy, to which more fields can be appended.
    pub fn finish(mut self) -> Pieces {
        self.out.push_span(self.source, self.rest);
        self.out
    }
}
