use std::fs;

use prost::Message;

use super::ElemType::*;
use super::*;
use crate::proto::{SparseTensorProto, StringStringEntryProto, TensorProto};

fn stored(elem: ElemType, dims: &[i64]) -> TensorProto {
    TensorProto { data_type: Some(elem.code()), dims: dims.to_vec(), ..TensorProto::default() }
}

fn read(tensor: &TensorProto) -> Result<Tensor, TensorError> {
    Tensor::decode(tensor.encode_to_vec().into(), None)
}

fn external(location: &str, offset: &str) -> TensorProto {
    let entry = |key: &str, value: &str| StringStringEntryProto { key: Some(key.into()), value: Some(value.into()) };
    let external_data = vec![entry("location", location), entry("offset", offset)];
    TensorProto { data_location: Some(1), external_data, ..stored(Int8, &[2]) }
}

#[test]
fn every_type_round_trips() {
    for &elem in ElemType::ALL {
        let mut proto = stored(elem, &[2, 2]);
        match elem.bits() {
            Some(_) if elem == Bool => proto.raw_data = Some(vec![1, 0, 0, 1].into()),
            Some(bits) => proto.raw_data = Some((1..=bits / 2).map(|i| (i * 157) as u8).collect()),
            None => proto.string_data = vec![vec![], vec![0xff], b"a".to_vec(), b"bc".to_vec()],
        }
        assert_eq!(read(&proto).unwrap().to_proto(""), proto, "{elem}");
    }
}

#[test]
fn typed_fields_are_unpacked() {
    let typed = |elem, entries: &[i32]| read(&TensorProto { int32_data: entries.to_vec(), ..stored(elem, &[3]) });
    assert_eq!(typed(Int4, &[0x8f, 0x07]).unwrap().to_i64s().unwrap(), [-1, -8, 7]);
    assert_eq!(typed(Uint2, &[0b11_01_10]).unwrap().to_i64s().unwrap(), [2, 1, 3]);
    assert_eq!(typed(Float16, &[0x3c00, 0xc000, 0]).unwrap().to_f64s().unwrap(), [1.0, -2.0, 0.0]);
    let six = typed(Float6E2M3, &[0x01, 0x3f, 0x08]).unwrap();
    assert_eq!(six.to_f64s().unwrap(), [0.125, -7.5, 1.0]);
    assert_eq!(six.to_proto("").raw_data(), [0xc1, 0x8f, 0x00]);
    assert_eq!(typed(Int8, &[255, 2, -129]).unwrap().to_i64s().unwrap(), [-1, 2, 127]);
    assert_eq!(typed(Bool, &[0, 256, 1]).unwrap().to_i64s().unwrap(), [0, 1, 1]);
    assert!(matches!(typed(Float16, &[1, 2, 70_000]), Err(TensorError::Value { value: 70_000, .. })));
    assert!(matches!(typed(Int32, &[1, 2]), Err(TensorError::Length { expected: 3, found: 2, .. })));
}

#[test]
fn claimed_sizes_are_not_believed() {
    assert!(matches!(read(&stored(Float, &[1 << 50])), Err(TensorError::Length { .. })));
    for dims in [&[-1][..], &[1 << 40, 1 << 40], &[1 << 62]] {
        assert!(matches!(read(&stored(Double, dims)), Err(TensorError::Shape(_))));
    }
    assert!(matches!(read(&TensorProto::default()), Err(TensorError::ElemType(0))));
    assert_eq!(Tensor::from_i64s(Uint8, &[1], &[256]), None);
    assert_eq!(Tensor::from_i64s(Uint8, &[2], &[1]), None);
}

#[test]
fn small_floats_keep_their_values_and_round_ties_to_even() {
    let largest = [448.0, 240.0, 57344.0, 57344.0, 7.5, 28.0, 6.0];
    let types = [Float8E4M3Fn, Float8E4M3Fnuz, Float8E5M2, Float8E5M2Fnuz, Float6E2M3, Float6E3M2, Float4E2M1];
    for (elem, largest) in types.into_iter().zip(largest) {
        let encode = |value| float::encode(elem, value, Overflow::Saturate).unwrap();
        assert_eq!(float::decode(elem, encode(f64::NEG_INFINITY)), -largest);
        for code in 0..encode(largest) {
            let (low, high) = (float::decode(elem, code), float::decode(elem, code + 1));
            let tie = low.midpoint(high);
            assert_eq!([low, tie, tie.next_up()].map(encode), [code, code + code % 2, code + 1], "{elem}");
        }
    }
    assert_eq!(float::encode(Float8E5M2, -1e6, Overflow::NonFinite), Some(0xfc));
    assert_eq!(float::encode(Float8E4M3Fnuz, -0.0, Overflow::NonFinite), Some(0));
    // Through a float, this would be a tie and round down.
    assert_eq!(float::encode(Float16, 2049.000000001, Overflow::NonFinite), Some(0x6801));
}

#[test]
fn sparse_tensors_become_dense() {
    let dense = |shape: &[usize], indices: &[i64], limit| {
        let values = Some(Tensor::from_i64s(Int32, &[2], &[5, 6]).unwrap().to_proto(""));
        let indices = Some(Tensor::from_i64s(Int64, shape, indices).unwrap().to_proto(""));
        let sparse = SparseTensorProto { values, indices, dims: vec![2, 2] };
        Tensor::decode_sparse(sparse.encode_to_vec().into(), None, limit).ok()?.to_i64s()
    };
    assert_eq!(dense(&[2], &[1, 2], 4).unwrap(), [0, 5, 6, 0]);
    assert_eq!(dense(&[2, 2], &[0, 1, 1, 1], 4).unwrap(), [0, 5, 0, 6]);
    assert_eq!(dense(&[2, 2], &[0, 1, 0, 2], 4), None);
    assert_eq!(dense(&[2], &[1, 1], 4), None);
    assert_eq!(dense(&[2], &[1, 2], 3), None);
}

#[test]
fn external_data_is_checked_against_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("model.onnx");
    fs::write(folder.path().join("data"), [1, 2, 0xff]).unwrap();
    let load = |location, offset| Tensor::from_proto(&external(location, offset), Some(&model));
    assert_eq!(load("./data", "1").unwrap().to_i64s().unwrap(), [2, -1]);
    assert!(load("absent", "0").unwrap_err().is_missing());
    assert!(read(&external("data", "0")).unwrap_err().is_missing());
    assert!(matches!(load("data", "2"), Err(TensorError::OutOfFile { .. })));
    assert!(matches!(load("data", "18446744073709551615"), Err(TensorError::OutOfFile { .. })));
    assert!(matches!(load("data", "-1"), Err(TensorError::ExternalEntry { .. })));
    let absolute = folder.path().join("data");
    for location in ["inner/../data", ".", absolute.to_str().unwrap()] {
        assert!(matches!(load(location, "0"), Err(TensorError::Forbidden { .. })), "{location}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_leads_only_to_where_the_model_is() {
    let root = tempfile::tempdir().unwrap();
    let path = |name: &str| root.path().join(name);
    for folder in ["blobs", "snapshot"] {
        fs::create_dir(path(folder)).unwrap();
    }
    for name in ["model", "data"] {
        fs::write(path("blobs").join(name), [1, 2]).unwrap();
        std::os::unix::fs::symlink(path("blobs").join(name), path("snapshot").join(name)).unwrap();
    }
    fs::write(path("snapshot/copy"), []).unwrap();
    let load = |model: &std::path::Path| Tensor::from_proto(&external("data", "0"), Some(model));
    assert_eq!(load(&path("snapshot/model")).unwrap().to_i64s().unwrap(), [1, 2]);
    assert!(matches!(load(&path("snapshot/copy")), Err(TensorError::Forbidden { .. })));
}
