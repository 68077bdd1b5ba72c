//! The examples of the library's guide, run as tests.

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Guide;
