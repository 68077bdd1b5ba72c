//! What a user may tell `relax`.

use shapecheck_types::Type;

use crate::FoldOptions;

/// Which axes to free. Pins and assumptions belong to the analysis: see `Options`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RelaxOptions {
    pub(super) fold: FoldOptions,
    pub(super) inputs: Vec<(String, Type)>,
    pub(super) samples: Option<String>,
    pub(super) traced: Vec<(String, i64)>,
}

impl RelaxOptions {
    /// The defaults: axis 0 of every input becomes `batch`, unless the model has a size of that name already.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the size limit, the scratch folder and the report of progress.
    pub fn fold(mut self, options: FoldOptions) -> Self {
        self.fold = options;
        self
    }

    /// Gives an input its new type, as in `float[seq, batch, 24]`. Once one input has that, no other is changed.
    pub fn input(mut self, name: impl Into<String>, ty: Type) -> Self {
        self.inputs.push((name.into(), ty));
        self
    }

    /// Says which size counts the samples. The default is `batch`.
    pub fn samples(mut self, size: impl Into<String>) -> Self {
        self.samples = Some(size.into());
        self
    }

    /// Says what a size that the model declares was when the model was exported. That is needed only where the model
    /// does not show it, as when it requires `height*width == 1024`.
    pub fn traced(mut self, size: impl Into<String>, value: i64) -> Self {
        self.traced.push((size.into(), value));
        self
    }
}
