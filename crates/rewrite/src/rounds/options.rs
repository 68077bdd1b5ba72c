//! What a user may tell a fold, and what it tells back while it works.

use shapecheck_types::internal::checkpoint;

use std::fmt;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

/// How to fold. Pins and assumptions belong to the analysis: see `Options`.
#[derive(Clone)]
#[must_use]
pub struct FoldOptions {
    pub(crate) size_limit: u64,
    /// Whether this is the last step of `relax`. It evaluates only the nodes whose operands are as small as a shape,
    /// and keeps each requirement that a sample must meet by itself.
    pub(crate) only_tidies: bool,
    scratch: Option<PathBuf>,
    progress: Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>,
}

/// How far a stage of the work is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done.
    pub stage: Stage,
    /// The part of `total` that is done.
    pub done: u64,
    /// The work in this stage. It may grow.
    pub total: u64,
}

/// What a fold is busy with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Evaluating constants or rewriting nodes, counted in nodes or rewrites. Each round starts again from 0.
    Evaluating,
    /// Saving the result, counted in bytes.
    Writing,
}

impl Default for FoldOptions {
    fn default() -> Self {
        let progress = Arc::new(|_| ControlFlow::Continue(()));
        Self { size_limit: 1 << 20, only_tidies: false, scratch: None, progress }
    }
}

impl FoldOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves a node whose results take more than this many bytes, and over 1.5 times those of its inputs (for a Cast,
    /// twice). The default is 1 MiB.
    pub fn size_limit(mut self, bytes: u64) -> Self {
        self.size_limit = bytes;
        self
    }

    /// Says where folded weights wait, in files without a name, once they outgrow memory. The default is the system's
    /// folder for temporary files.
    pub fn scratch(mut self, folder: impl Into<PathBuf>) -> Self {
        self.scratch = Some(folder.into());
        self
    }

    /// Sets what is called as the fold, and later its save, go on. It may cancel either.
    pub fn progress(mut self, report: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        self.progress = Arc::new(report);
        self
    }

    pub(crate) fn scratch_folder(&self) -> PathBuf {
        self.scratch.clone().unwrap_or_else(shapecheck_onnx::temporary_folder)
    }

    pub(crate) fn report(&self, stage: Stage, done: u64, total: u64) -> ControlFlow<()> {
        checkpoint();

        (self.progress)(Progress { stage, done, total })
    }
}

impl fmt::Debug for FoldOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("FoldOptions");
        fields.field("size_limit", &self.size_limit).field("scratch", &self.scratch).finish_non_exhaustive()
    }
}
