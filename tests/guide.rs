//! The guide to the library, so that its examples run as tests.
#![doc = include_str!("../docs/library.md")]
