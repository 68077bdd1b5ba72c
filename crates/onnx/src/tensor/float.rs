//! The bit patterns of the floating-point types.

use half::{bf16, f16};

use crate::ElemType;

/// What a value too large for an 8-bit float becomes. Wider floats always overflow to infinity, and narrower ones,
/// which are all finite, always saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    /// The largest finite value, with its sign.
    Saturate,
    /// Infinity, or NaN where the type has none.
    NonFinite,
}

/// The value of an element of a real float type.
#[inline]
pub(super) fn decode(elem: ElemType, bits: u64) -> f64 {
    match elem {
        ElemType::Double => f64::from_bits(bits),
        ElemType::Float => f32::from_bits(bits as u32).into(),
        ElemType::Float16 => f16::from_bits(bits as u16).to_f64(),
        ElemType::Bfloat16 => bf16::from_bits(bits as u16).to_f64(),
        ElemType::Float8E8M0 if bits == 0xff => f64::NAN,
        ElemType::Float8E8M0 => power_of_two(bits as i32 - 127),
        _ => Format::of(elem).map_or(f64::NAN, |format| format.decode(bits as u8)),
    }
}

/// The nearest element, with ties to even. `float8e8m0` has no mantissa to be even, so its ties round up.
/// `None` if the type cannot hold the value's NaN or sign.
#[inline]
pub(super) fn encode(elem: ElemType, value: f64, overflow: Overflow) -> Option<u64> {
    Some(match elem {
        ElemType::Double => value.to_bits(),
        ElemType::Float => (value as f32).to_bits().into(),
        ElemType::Float16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
        ElemType::Bfloat16 => bf16::from_f32(round_to_odd(value)).to_bits().into(),
        ElemType::Float8E8M0 if value.is_nan() => 0xff,
        ElemType::Float8E8M0 if value.is_sign_negative() => return None,
        ElemType::Float8E8M0 => {
            let biased = exponent(value) + (value.to_bits() >> 51 & 1) as i32 + 127;
            if overflow == Overflow::Saturate || (0..0xff).contains(&biased) {
                biased.clamp(0, 0xfe) as u64
            } else {
                0xff
            }
        }
        _ => Format::of(elem)?.encode(value, overflow)?.into(),
    })
}

/// Narrows so that a second rounding, to fewer bits, gives what one rounding would.
fn round_to_odd(value: f64) -> f32 {
    let near = value as f32;
    if f64::from(near) == value || !near.is_finite() {
        return near;
    }
    f32::from_bits((near.to_bits() - u32::from(f64::from(near).abs() > value.abs())) | 1)
}

fn exponent(value: f64) -> i32 {
    (value.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// A signed float of at most 8 bits.
struct Format {
    sign: u8,
    mantissa_bits: i32,
    bias: i32,
    largest: u8,
    infinity: Option<u8>,
    /// Equal to `sign` in the types where NaN takes the place of -0.
    nan: Option<u8>,
}

impl Format {
    fn of(elem: ElemType) -> Option<Self> {
        let (sign, mantissa_bits, bias, largest, infinity, nan) = match elem {
            ElemType::Float8E4M3Fn => (0x80, 3, 7, 0x7e, None, Some(0x7f)),
            ElemType::Float8E4M3Fnuz => (0x80, 3, 8, 0x7f, None, Some(0x80)),
            ElemType::Float8E5M2 => (0x80, 2, 15, 0x7b, Some(0x7c), Some(0x7e)),
            ElemType::Float8E5M2Fnuz => (0x80, 2, 16, 0x7f, None, Some(0x80)),
            ElemType::Float6E2M3 => (0x20, 3, 1, 0x1f, None, None),
            ElemType::Float6E3M2 => (0x20, 2, 3, 0x1f, None, None),
            ElemType::Float4E2M1 => (0x08, 1, 1, 0x07, None, None),
            _ => return None,
        };
        Some(Self { sign, mantissa_bits, bias, largest, infinity, nan })
    }

    fn decode(&self, bits: u8) -> f64 {
        let code = bits & !self.sign;
        let magnitude = if Some(code) == self.infinity {
            f64::INFINITY
        } else if code > self.largest || Some(bits) == self.nan {
            f64::NAN
        } else {
            let biased = i32::from(code >> self.mantissa_bits).max(1);
            let steps = i32::from(code) - ((biased - 1) << self.mantissa_bits);
            f64::from(steps) * power_of_two(biased - self.bias - self.mantissa_bits)
        };
        if bits == code { magnitude } else { -magnitude }
    }

    fn encode(&self, value: f64, overflow: Overflow) -> Option<u8> {
        let sign = if value.is_sign_negative() { self.sign } else { 0 };
        if value.is_nan() {
            return Some(self.nan? | sign);
        }
        let magnitude = value.abs().min(f32::MAX.into());
        let biased = (exponent(magnitude) + self.bias).max(1);
        let steps = (magnitude * power_of_two(self.bias + self.mantissa_bits - biased)).round_ties_even();
        // A mantissa that rounds up to the next power of two carries into the exponent.
        let code = ((biased - 1) << self.mantissa_bits) + steps as i32;
        Some(match u8::try_from(code) {
            Ok(0) if self.nan == Some(self.sign) => 0,
            Ok(code) if code <= self.largest => code | sign,
            _ if overflow == Overflow::Saturate => self.largest | sign,
            _ => self.infinity.or(self.nan).unwrap_or(self.largest) | sign,
        })
    }
}
