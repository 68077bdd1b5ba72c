//! An analysis in the forms that leave the program: the JSON [documents](document), and the web page.
//!
//! The types here are the only description of both. `docs/schema.json` and `page/data.d.ts` are generated from them.

pub mod document;
#[cfg(test)]
mod generated;
pub mod operators;
mod page;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use shapecheck_analysis::{Findings, Rejection};

/// An analysis, and the name under which its model is reported.
#[derive(Debug)]
pub struct Source<'a> {
    findings: &'a Findings,
    path: PathBuf,
    rejection: OnceCell<Option<Rejection>>,
}

impl<'a> Source<'a> {
    /// Nothing is read from the path.
    pub fn new(findings: &'a Findings, path: &Path) -> Self {
        Self { findings, path: path.into(), rejection: OnceCell::new() }
    }

    /// It takes several analyses, so it is worked out once.
    pub fn rejection(&self) -> Option<&Rejection> {
        self.rejection.get_or_init(|| self.findings.rejection()).as_ref()
    }
}
