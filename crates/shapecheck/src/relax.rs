//! Freeing the sizes of a static model, and the proof that the samples of a batch stay apart.

use std::ops::Deref;

#[doc(inline)]
pub use shapecheck_rewrite::{FreedAxis, NewFormula, OutputSamples, RelaxOptions, SampleCheck, SampleVerdict};

use crate::{Analysis, Error, Folded};

impl Analysis {
    /// Makes a model that was exported at one size run at others.
    ///
    /// The batch is proved: each sample gets the outputs that the original gives for it alone. Any other size is solved:
    /// the result is the original at the old size, and [`Relaxed::formulas`] lists what it does at the others. If a node
    /// is in the way, the error is [`Error::NotRelaxed`].
    ///
    /// ```
    /// use shapecheck::{Model, Options, RelaxOptions};
    ///
    /// let model = Model::from_text(
    ///     r#"<ir_version: 10, opset_import: ["": 21]>
    ///     g (float[1, 8, 6] x) => (y) <int64[3] heads = {8, 2, 3}> { y = Reshape(x, heads) }"#,
    /// )?;
    /// let options = RelaxOptions::new().input("x", "float[batch, seq, 6]".parse()?);
    /// let relaxed = model.analyze(&Options::new())?.relax(&options)?;
    /// assert_eq!(relaxed.analysis().value("y")?.ty().to_string(), "float[batch*seq, 2, 3]");
    /// assert_eq!((relaxed.formulas()[0].was, relaxed.formulas()[0].now.to_string()), (8, "seq".into()));
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn relax(&self, options: &RelaxOptions) -> Result<Relaxed, Error> {
        let shapecheck_rewrite::Relaxed { folded, findings, batch, axes, formulas, outputs } =
            shapecheck_rewrite::relax(&self.findings, options)?;
        let folded = Folded::new(folded);
        Ok(Relaxed { analysis: Analysis::of(folded.model(), findings), folded, batch, axes, formulas, outputs })
    }

    /// Tells whether each sample of a batch gets the outputs that it would get alone. `size` counts the samples.
    ///
    /// ```
    /// use shapecheck::{Model, Options, SampleVerdict};
    ///
    /// let model = Model::from_text(
    ///     r#"<ir_version: 10, opset_import: ["": 21]>
    ///     g (float[batch, 3] x) => (y) { [mean] m = ReduceMean(x)  y = Sub(x, m) }"#,
    /// )?;
    /// let check = model.analyze(&Options::new())?.check_samples("batch")?;
    /// assert_eq!((check.verdict, check.node.unwrap().name), (SampleVerdict::Mixed, "mean".into()));
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn check_samples(&self, size: &str) -> Result<SampleCheck, Error> {
        shapecheck_rewrite::check_samples(&self.findings, size)
    }
}

/// A relaxed model. It has all the methods of a [`Folded`] one.
#[derive(Debug)]
pub struct Relaxed {
    folded: Folded,
    analysis: Analysis,
    batch: Option<String>,
    axes: Vec<FreedAxis>,
    formulas: Vec<NewFormula>,
    outputs: Vec<OutputSamples>,
}

impl Relaxed {
    /// The analysis of the result, with its types and its contract.
    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    /// The same, to keep.
    pub fn into_analysis(self) -> Analysis {
        self.analysis
    }

    /// The size that counts the samples, if one does. Its samples are proved to stay apart.
    pub fn batch(&self) -> Option<&str> {
        self.batch.as_deref()
    }

    /// The axes of the inputs that were freed.
    pub fn axes(&self) -> &[FreedAxis] {
        &self.axes
    }

    /// The constants that follow a freed size now. Those that follow the batch are proved, and are not listed.
    pub fn formulas(&self) -> &[NewFormula] {
        &self.formulas
    }

    /// Where the samples lie in each output. It is empty without a batch.
    pub fn outputs(&self) -> &[OutputSamples] {
        &self.outputs
    }
}

impl Deref for Relaxed {
    type Target = Folded;

    fn deref(&self) -> &Folded {
        &self.folded
    }
}
