//! Rewriting a model with fewer nodes.

use std::ops::Deref;

#[doc(inline)]
pub use shapecheck_rewrite::{Pass, PassTally, SimplifyOptions};

use crate::{Analysis, Error, Folded};

impl Analysis {
    /// Does what [`Self::fold`] does, with the same promise, and also rewrites the model with fewer nodes.
    ///
    /// ```
    /// use shapecheck::{Model, Options, SimplifyOptions};
    ///
    /// let model = Model::from_text(
    ///     r#"<ir_version: 10, opset_import: ["": 21]>
    ///     g (float[n, 3] x) => (y) { a = Transpose(x)  b = Relu(a)  y = Transpose(b) }"#,
    /// )?;
    /// let simplified = model.analyze(&Options::new())?.simplify(&SimplifyOptions::new())?;
    /// assert_eq!((simplified.before().nodes, simplified.after().nodes), (3, 1));
    /// let busy = simplified.passes().iter().find(|tally| tally.rewrites > 0).unwrap();
    /// assert_eq!(busy.pass.name(), "transposes");
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn simplify(&self, options: &SimplifyOptions) -> Result<Simplified, Error> {
        let result = shapecheck_rewrite::simplify(&self.findings, options)?;
        Ok(Simplified { folded: Folded::new(result.folded), passes: result.passes })
    }
}

/// A simplified model. It has all the methods of a [`Folded`] one.
#[derive(Clone, Debug)]
pub struct Simplified {
    folded: Folded,
    passes: Vec<PassTally>,
}

impl Simplified {
    /// Every pass, with what it has done.
    pub fn passes(&self) -> &[PassTally] {
        &self.passes
    }
}

impl Deref for Simplified {
    type Target = Folded;

    fn deref(&self) -> &Folded {
        &self.folded
    }
}
