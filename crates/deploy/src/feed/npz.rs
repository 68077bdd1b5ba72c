//! Reading a feed from numpy's archive of arrays.

use std::error::Error;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use shapecheck_types::{ElemType, Tensor};

use super::{Fed, elements_count, extremes, may_be_indices};

/// The elements of a large array that are held at once.
const BLOCK: usize = 1 << 16;

pub(super) fn read(path: &Path) -> Result<Vec<Fed>, String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    let mut archive = zip::ZipArchive::new(BufReader::new(file))
        .map_err(|error| format!("this is no .npz file ({error}); write one with numpy.savez(path, **feed)"))?;
    let positions = 0..archive.len();
    let entry = |position| {
        let mut entry = archive.by_index(position).map_err(|error| error.to_string())?;
        let name = entry.name().map_err(|error| error.to_string())?.into_owned();
        let name = name.strip_suffix(".npy").unwrap_or(&name);
        array(name, &mut entry).map_err(|error| format!("the array {name} cannot be read: {error}"))
    };
    positions.map(entry).collect()
}

fn array(name: &str, reader: &mut impl Read) -> Result<Fed, Box<dyn Error>> {
    let header = NpyHeader::from_reader(&mut *reader)?;
    let DType::Plain(dtype) = header.dtype() else { return Err("it has fields, which no tensor has".into()) };
    let bits = dtype.size_field().saturating_mul(8);
    let elem = match (dtype.type_char(), bits) {
        (TypeChar::Bool, _) => Some(ElemType::Bool),
        (TypeChar::Int, _) => ElemType::from_name(&format!("int{bits}")),
        (TypeChar::Uint, _) => ElemType::from_name(&format!("uint{bits}")),
        (TypeChar::Complex, _) => ElemType::from_name(&format!("complex{bits}")),
        (TypeChar::Float, 16) => Some(ElemType::Float16),
        (TypeChar::Float, 32) => Some(ElemType::Float),
        (TypeChar::Float, 64) => Some(ElemType::Double),
        (TypeChar::ByteStr | TypeChar::UnicodeStr | TypeChar::Object, _) => Some(ElemType::String),
        _ => None,
    };
    let elem = elem.ok_or_else(|| format!("ONNX has no element type for numpy's `{dtype}`"))?;
    let shape: Vec<usize> = header.shape().iter().map(|&size| size.try_into()).collect::<Result<_, _>>()?;
    let width = dtype.size_field() as usize;
    let mut read = |count: usize| {
        let mut bytes = vec![0; width * count];
        reader.read_exact(&mut bytes)?;
        if dtype.endianness() == Endianness::Big {
            bytes.chunks_mut(width).for_each(<[u8]>::reverse);
        }
        Ok::<_, std::io::Error>(bytes)
    };
    if elements_count(elem, &shape) {
        let mut bytes = read(header.len() as usize)?;
        if header.order() == Order::Fortran {
            let in_order = (0..bytes.len() / width).flat_map(|at| &bytes[by_columns(&shape, at) * width..][..width]);
            bytes = in_order.copied().collect();
        }
        return Ok(Fed::of(name, Tensor::from_bytes(elem, &shape, &bytes)?));
    }
    let mut fed = Fed::new(name, Some(elem), &shape);
    for start in (0..header.len()).step_by(BLOCK).take_while(|_| may_be_indices(elem)) {
        let count = (header.len() - start).min(BLOCK as u64) as usize;
        let block = Tensor::from_bytes(elem, &[count], &read(count)?)?.to_ints();
        fed.extremes = extremes(block.into_iter().flatten().chain(fed.extremes.into_iter().flatten()));
    }
    Ok(fed)
}

/// Where Fortran's order keeps the element that row-major order has at `position`.
fn by_columns(shape: &[usize], position: usize) -> usize {
    shape.iter().rev().fold((position, 0), |(rest, place), &size| (rest / size, place * size + rest % size)).1
}
