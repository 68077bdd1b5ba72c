//! Whether a model will run on what it is going to be given: a range of sizes, or a real feed. It also derives the
//! profiles that TensorRT asks for. Knows nothing of how the facts were found.
//!
//! The contract proposes, and an analysis at the numbers confirms. No size is said to fail, or is offered, on the
//! contract's word alone.

mod demands;
mod feed;
mod profile;
mod proof;
mod range;
mod search;
mod space;

pub use feed::{Feed, with_feed};
pub use profile::{Hole, InputShapes, LargestOutput, Profile, ProfileFormat, profile};
pub use proof::{RangeCheck, Verdict, check_ranges};
pub use range::SizeRange;

/// An input size and its value.
type Pin = (String, i64);

fn value_in(pins: &[Pin]) -> impl Fn(&str) -> Option<i64> {
    |name| pins.iter().find(|pin| pin.0 == name).map(|pin| pin.1)
}
