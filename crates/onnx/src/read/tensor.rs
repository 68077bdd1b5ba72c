//! Reading the header of a tensor, and checking it against the length of its data.

use super::reader::{Reader, Result, set_once};
use crate::{
    ElemType,
    model::{records::TensorRecord, *},
    wire::{Span, tag},
};

/// The longest packed list whose varints are counted. A longer one is a weight, and is judged by its length alone.
const LONGEST_COUNTED: usize = 1 << 16;

/// The lists in which a `TensorProto` can hold its elements.
#[derive(Clone, Copy)]
enum List {
    Float,
    Int32,
    String,
    Int64,
    Double,
    Uint64,
}

impl List {
    const NAMES: [&str; 6] = ["float_data", "int32_data", "string_data", "int64_data", "double_data", "uint64_data"];

    /// The list for that element type, and how many entries `count` elements take.
    fn holding(elem: ElemType, count: u64) -> (Self, u64) {
        match elem {
            ElemType::Float => (Self::Float, count),
            ElemType::Complex64 => (Self::Float, 2 * count),
            ElemType::Double => (Self::Double, count),
            ElemType::Complex128 => (Self::Double, 2 * count),
            ElemType::String => (Self::String, count),
            ElemType::Int64 => (Self::Int64, count),
            ElemType::Uint32 | ElemType::Uint64 => (Self::Uint64, count),
            _ if elem.bits() == Some(4) => (Self::Int32, count.div_ceil(2)),
            _ if elem.bits() == Some(2) => (Self::Int32, count.div_ceil(4)),
            _ => (Self::Int32, count),
        }
    }
}

/// A `TensorProto` without its elements.
#[derive(Default)]
struct Header {
    encoded: Span,
    name: Span,
    /// In `Model::ints`.
    dims: Span,
    code: i32,
    raw: Span,
    external: bool,
    segmented: bool,
    /// The least and the most entries that each [`List`] has.
    entries: [(u32, u32); 6],
}

impl Header {
    fn elem(&self) -> Option<ElemType> {
        ElemType::from_code(self.code.into())
    }

    /// What is wrong with the tensor, to follow its name in a sentence.
    #[inline]
    fn problem(&self, ints: &[i64]) -> Option<String> {
        let Some(elem) = self.elem() else {
            return Some(format!("has the element type {}, which ONNX does not define", self.code));
        };
        let dims = self.dims.of(ints);
        let count = match element_count(dims) {
            Ok(count) => count,
            Err(problem) => return Some(problem),
        };
        if self.external || self.segmented {
            return None;
        }
        if !self.raw.is_empty() {
            let Some(bits) = elem.bits() else { return Some("holds strings, which cannot be in raw_data".into()) };
            let (needed, found) = ((u128::from(count) * u128::from(bits)).div_ceil(8), self.raw.len());
            return (needed != found as u128)
                .then(|| format!("has {found} bytes of data, but its shape {dims:?} of {elem} takes {needed}"));
        }
        let (list, needed) = List::holding(elem, count);
        let (least, most) = self.entries[list as usize];
        (needed < least.into() || needed > most.into()).then(|| {
            let found = if least == most { least.to_string() } else { format!("{least} to {most}") };
            format!(
                "has {found} entries in {}, but its shape {dims:?} of {elem} takes {needed}",
                List::NAMES[list as usize]
            )
        })
    }
}

#[inline]
pub(crate) fn element_count(dims: &[i64]) -> std::result::Result<u64, String> {
    if dims.iter().any(|&dim| dim < 0) {
        return Err(format!("has a negative size in its shape {dims:?}"));
    }
    match dims.iter().try_fold(1_i64, |product, &dim| product.checked_mul(dim.max(1))) {
        None => Err(format!("has the shape {dims:?}, whose number of elements overflows 64 bits")),
        Some(_) if dims.contains(&0) => Ok(0),
        Some(count) => Ok(count as u64),
    }
}

impl Reader<'_> {
    /// Returns the tensor and its name. `attribute` is the node and the name of the attribute that holds it.
    pub fn read_tensor(
        &mut self,
        encoded: Span,
        sparse: bool,
        attribute: Option<(Option<NodeId>, Span)>,
    ) -> Result<(TensorId, Span)> {
        let (header, problem) = if sparse {
            self.sparse_header(encoded)?
        } else {
            let header = self.header(encoded)?;
            let problem = self.problem(&header);
            (header, problem)
        };
        if let Some(problem) = problem {
            let message = match attribute {
                Some((_, name)) => format!("the tensor in the attribute `{}` {problem}", self.model.text(name)),
                None => format!("the initializer `{}` {problem}", self.model.text(header.name)),
            };
            self.fault(FaultKind::BadTensor, attribute.and_then(|(node, _)| node), message);
        }
        let Header { name, dims, raw, external, .. } = header;
        let raw = if external || header.segmented || raw.is_empty() { Span::default() } else { raw };
        self.model.tensors.push(TensorRecord { encoded, dims, raw, elem: header.elem(), sparse, external });
        Ok((TensorId::from_index(self.model.tensors.len() - 1), name))
    }

    #[inline]
    fn problem(&mut self, header: &Header) -> Option<String> {
        let problem = header.problem(&self.model.ints);
        if problem.is_some() || !header.external {
            return problem;
        }
        let Some(bits) = header.elem()?.bits() else { return Some("holds strings, which cannot be external".into()) };
        let count = element_count(header.dims.of(&self.model.ints)).ok()?;
        let length = (u128::from(count) * u128::from(bits)).div_ceil(8).try_into().unwrap_or(u64::MAX);
        self.note_reference(header.encoded, header.name, length).err().map(|error| format!("cannot be read: {error}"))
    }

    #[inline(always)]
    fn header(&mut self, encoded: Span) -> Result<Header> {
        use tag::tensor::*;
        let mut header = Header { encoded, ..Header::default() };
        let first_dim = self.model.ints.len();
        for field in self.fields(encoded) {
            let field = field?;
            let payload = field.payload;
            let mut add = |list: List, (least, most): (usize, usize)| {
                header.entries[list as usize].0 += least as u32;
                header.entries[list as usize].1 += most as u32;
            };
            let fixed = |width: usize| (payload.len().div_ceil(width), payload.len() / width);
            match field.tag {
                DIMS | PACKED_DIMS => self.push_ints(payload)?,
                DATA_TYPE => header.code = field.varint as i32,
                NAME => header.name = payload,
                RAW => header.raw = payload,
                LOCATION => header.external = field.varint == 1,
                SEGMENT => header.segmented = true,
                FLOAT | PACKED_FLOAT => add(List::Float, fixed(4)),
                DOUBLE | PACKED_DOUBLE => add(List::Double, fixed(8)),
                INT32 | PACKED_INT32 => add(List::Int32, varint_count(payload.of(self.bytes))),
                INT64 | PACKED_INT64 => add(List::Int64, varint_count(payload.of(self.bytes))),
                UINT64 | PACKED_UINT64 => add(List::Uint64, varint_count(payload.of(self.bytes))),
                STRING => add(List::String, (1, 1)),
                _ => {}
            }
        }
        header.dims = Span::new(first_dim, self.model.ints.len());
        Ok(header)
    }

    /// The header of the dense tensor that a `SparseTensorProto` stands for, and what is wrong with it.
    fn sparse_header(&mut self, encoded: Span) -> Result<(Header, Option<String>)> {
        use tag::sparse_tensor::*;
        let (mut values, mut indices) = (None, None);
        let first_dim = self.model.ints.len();
        for field in self.fields(encoded) {
            let field = field?;
            match field.tag {
                VALUES => set_once(&mut values, &field)?,
                INDICES => set_once(&mut indices, &field)?,
                DIMS | PACKED_DIMS => self.push_ints(field.payload)?,
                _ => {}
            }
        }
        let dims = Span::new(first_dim, self.model.ints.len());
        let values = self.header(values.unwrap_or_default())?;
        let indices = indices.map(|indices| self.header(indices)).transpose()?;

        let of_shape = element_count(dims.of(&self.model.ints)).err();
        let mut part = |name: &str, part: &Header| Some(format!("has a tensor of {name} that {}", self.problem(part)?));
        let problem = of_shape.or_else(|| part("values", &values)).or_else(|| part("indices", indices.as_ref()?));
        let external = values.external || indices.is_some_and(|indices| indices.external);
        Ok((Header { name: values.name, code: values.code, dims, external, ..Header::default() }, problem))
    }
}

/// The least and the most varints that the payload holds.
fn varint_count(payload: &[u8]) -> (usize, usize) {
    if payload.len() > LONGEST_COUNTED {
        return (payload.len().div_ceil(10), payload.len());
    }
    let count = payload.iter().filter(|&&byte| byte < 0x80).count();
    (count, count)
}
