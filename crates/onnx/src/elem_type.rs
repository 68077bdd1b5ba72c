//! The element types of tensors.

use std::fmt;

macro_rules! elem_types {
    ($($(#[$doc:meta])* $variant:ident = $code:literal, $name:literal, $bits:literal;)*) => {
        /// The type of a tensor's elements.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum ElemType {
            $($(#[$doc])* $variant = $code,)*
        }

        impl ElemType {
            /// Every element type, in the order of its code.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The name in ONNX's text syntax, such as `float16`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The type of that name in ONNX's text syntax.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            /// The type of that `TensorProto.DataType` number.
            pub const fn from_code(code: i64) -> Option<Self> {
                match code { $($code => Some(Self::$variant),)* _ => None }
            }

            /// The bits that one stored element takes. A string has no fixed size.
            pub const fn bits(self) -> Option<u32> {
                match match self { $(Self::$variant => $bits,)* } {
                    0 => None,
                    bits => Some(bits),
                }
            }
        }
    };
}

elem_types! {
    /// IEEE single precision.
    Float = 1, "float", 32;
    /// An unsigned integer of 8 bits.
    Uint8 = 2, "uint8", 8;
    /// A signed integer of 8 bits.
    Int8 = 3, "int8", 8;
    /// An unsigned integer of 16 bits.
    Uint16 = 4, "uint16", 16;
    /// A signed integer of 16 bits.
    Int16 = 5, "int16", 16;
    /// A signed integer of 32 bits.
    Int32 = 6, "int32", 32;
    /// A signed integer of 64 bits.
    Int64 = 7, "int64", 64;
    /// Text of any length.
    String = 8, "string", 0;
    /// True or false.
    Bool = 9, "bool", 8;
    /// IEEE half precision.
    Float16 = 10, "float16", 16;
    /// IEEE double precision.
    Double = 11, "double", 64;
    /// An unsigned integer of 32 bits.
    Uint32 = 12, "uint32", 32;
    /// An unsigned integer of 64 bits.
    Uint64 = 13, "uint64", 64;
    /// Two floats.
    Complex64 = 14, "complex64", 64;
    /// Two doubles.
    Complex128 = 15, "complex128", 128;
    /// The upper half of a float.
    Bfloat16 = 16, "bfloat16", 16;
    /// 4 exponent bits, no infinity.
    Float8E4M3Fn = 17, "float8e4m3fn", 8;
    /// 4 exponent bits, no infinity, one zero.
    Float8E4M3Fnuz = 18, "float8e4m3fnuz", 8;
    /// 5 exponent bits.
    Float8E5M2 = 19, "float8e5m2", 8;
    /// 5 exponent bits, no infinity, one zero.
    Float8E5M2Fnuz = 20, "float8e5m2fnuz", 8;
    /// An unsigned integer of 4 bits.
    Uint4 = 21, "uint4", 4;
    /// A signed integer of 4 bits.
    Int4 = 22, "int4", 4;
    /// 2 exponent bits, finite.
    Float4E2M1 = 23, "float4e2m1", 4;
    /// A power of two.
    Float8E8M0 = 24, "float8e8m0", 8;
    /// An unsigned integer of 2 bits.
    Uint2 = 25, "uint2", 2;
    /// A signed integer of 2 bits.
    Int2 = 26, "int2", 2;
    /// 2 exponent bits, finite.
    Float6E2M3 = 27, "float6e2m3", 6;
    /// 3 exponent bits, finite.
    Float6E3M2 = 28, "float6e3m2", 6;
}

impl ElemType {
    /// The `TensorProto.DataType` number.
    pub const fn code(self) -> i32 {
        self as i32
    }

    /// The least and greatest value of an integer type.
    pub const fn integer_range(self) -> Option<(i128, i128)> {
        let Some(bits) = self.bits() else { return None };
        match self {
            Self::Uint2 | Self::Uint4 | Self::Uint8 | Self::Uint16 | Self::Uint32 | Self::Uint64 => {
                Some((0, (1 << bits) - 1))
            }
            Self::Int2 | Self::Int4 | Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64 => {
                Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1))
            }
            _ => None,
        }
    }

    /// Whether this is a signed or unsigned integer type.
    pub const fn is_integer(self) -> bool {
        self.integer_range().is_some()
    }

    /// Whether this is a real floating-point type.
    pub const fn is_float(self) -> bool {
        !self.is_integer() && !matches!(self, Self::String | Self::Bool | Self::Complex64 | Self::Complex128)
    }
}

impl fmt::Display for ElemType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
