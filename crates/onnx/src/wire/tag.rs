//! The tags of the fields of `proto/onnx.proto` that are walked by hand, by message.
//!
//! A tag includes the wire type, so a field of another wire type counts as unknown, as protobuf has it.

#![allow(missing_docs)]

const VARINT: u32 = 0;
const FIXED64: u32 = 1;
const BYTES: u32 = 2;
const FIXED32: u32 = 5;

macro_rules! tags {
    ($($message:ident { $($name:ident = $number:literal $wire:ident),* $(,)? })*) => {
        $(pub mod $message { $(pub const $name: u32 = ($number << 3) | super::$wire;)* })*
    };
}

tags! {
    model { IR_VERSION = 1 VARINT, GRAPH = 7 BYTES, OPSET = 8 BYTES, TRAINING = 20 BYTES, FUNCTION = 25 BYTES }
    training { INITIALIZATION = 1 BYTES, ALGORITHM = 2 BYTES }
    quantization { PARAMETER = 2 BYTES }
    opset { DOMAIN = 1 BYTES, VERSION = 2 VARINT }
    entry { KEY = 1 BYTES, VALUE = 2 BYTES }
    graph {
        NODE = 1 BYTES, INITIALIZER = 5 BYTES, INPUT = 11 BYTES, OUTPUT = 12 BYTES, VALUE_INFO = 13 BYTES,
        NAME = 2 BYTES, QUANTIZATION = 14 BYTES, SPARSE_INITIALIZER = 15 BYTES,
    }
    function {
        NAME = 1 BYTES, INPUT = 4 BYTES, OUTPUT = 5 BYTES, NODE = 7 BYTES, OPSET = 9 BYTES, DOMAIN = 10 BYTES,
        DEFAULT = 11 BYTES, VALUE_INFO = 12 BYTES, OVERLOAD = 13 BYTES, ATTRIBUTE = 6 BYTES,
    }
    node {
        INPUT = 1 BYTES, OUTPUT = 2 BYTES, NAME = 3 BYTES, OP_TYPE = 4 BYTES, ATTRIBUTE = 5 BYTES, DOC = 6 BYTES,
        DOMAIN = 7 BYTES, OVERLOAD = 8 BYTES, METADATA = 9 BYTES,
    }
    attribute {
        NAME = 1 BYTES, FLOAT = 2 FIXED32, INT = 3 VARINT, STRING = 4 BYTES, TENSOR = 5 BYTES, GRAPH = 6 BYTES,
        FLOATS = 7 FIXED32, PACKED_FLOATS = 7 BYTES, INTS = 8 VARINT, PACKED_INTS = 8 BYTES, STRINGS = 9 BYTES,
        TYPE_PROTO = 14 BYTES, KIND = 20 VARINT, REFERENCE = 21 BYTES, SPARSE_TENSOR = 22 BYTES,
        TENSORS = 10 BYTES, GRAPHS = 11 BYTES, SPARSE_TENSORS = 23 BYTES,
    }
    value_info { NAME = 1 BYTES, TYPE = 2 BYTES }
    type_proto {
        TENSOR = 1 BYTES, SEQUENCE = 4 BYTES, MAP = 5 BYTES, DENOTATION = 6 BYTES, SPARSE_TENSOR = 8 BYTES,
        OPTIONAL = 9 BYTES,
    }
    tensor_type { ELEMENT = 1 VARINT, SHAPE = 2 BYTES }
    container_type { ELEMENT = 1 BYTES, MAP_VALUE = 2 BYTES }
    shape { DIM = 1 BYTES }
    dim { PARAM = 2 BYTES, DENOTATION = 3 BYTES }
    tensor {
        DIMS = 1 VARINT, PACKED_DIMS = 1 BYTES, DATA_TYPE = 2 VARINT, SEGMENT = 3 BYTES,
        FLOAT = 4 FIXED32, PACKED_FLOAT = 4 BYTES, INT32 = 5 VARINT, PACKED_INT32 = 5 BYTES, STRING = 6 BYTES,
        INT64 = 7 VARINT, PACKED_INT64 = 7 BYTES, NAME = 8 BYTES, RAW = 9 BYTES,
        DOUBLE = 10 FIXED64, PACKED_DOUBLE = 10 BYTES, UINT64 = 11 VARINT, PACKED_UINT64 = 11 BYTES,
        DOC = 12 BYTES, EXTERNAL_DATA = 13 BYTES, METADATA = 16 BYTES, LOCATION = 14 VARINT,
        // Not in ONNX and never in a file: see `model::detached`.
        DETACHED = 536_870_000 VARINT,
    }
    sparse_tensor { VALUES = 1 BYTES, INDICES = 2 BYTES, DIMS = 3 VARINT, PACKED_DIMS = 3 BYTES }
}
