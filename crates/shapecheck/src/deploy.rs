//! Whether a model will run on what it is going to be given, and the profiles that TensorRT asks for.
//!
//! ```
//! use shapecheck::deploy::{Feed, ProfileFormat, SizeRange, Verdict};
//! use shapecheck::{Model, Options};
//!
//! let model = Model::from_text(
//!     r#"<ir_version: 10, opset_import: ["": 21]>
//!     pairs (float[n] x) => (y) <int64[2] target = {-1, 2}> { y = Reshape(x, target) }"#,
//! )?;
//! let analysis = model.analyze(&Options::new())?;
//! assert_eq!(analysis.check_ranges(&["n=2..64:2".parse()?])?.verdict, Verdict::Proved);
//! assert!(!analysis.with_feed(&Feed::new().input("x", None, &[7]))?.is_consistent());
//!
//! let profile = analysis.profile(&[SizeRange::new("n", 1..=63)], &[("n", 16)])?.unwrap();
//! assert_eq!(profile.arguments(ProfileFormat::Trtexec)?, ["--minShapes=x:2", "--optShapes=x:16", "--maxShapes=x:62"]);
//! # Ok::<(), shapecheck::Error>(())
//! ```

#[doc(inline)]
pub use shapecheck_deploy::{
    Feed, Hole, InputShapes, LargestOutput, Profile, ProfileFormat, RangeCheck, SizeRange, Verdict,
};

use crate::{Analysis, Error};

/// # Deploying
impl Analysis {
    /// Decides whether the model runs at every size in some ranges, leaving out those that the options assume away.
    ///
    /// It is an error unless each input size has a range, is pinned, or follows from the others by an equation.
    pub fn check_ranges(&self, ranges: &[SizeRange]) -> Result<RangeCheck, Error> {
        self.as_a_gate(|analysis| shapecheck_deploy::check_ranges(&analysis.findings, ranges))
    }

    /// The least, the usual and the greatest shapes within some ranges at which the model runs. `None` if none does.
    ///
    /// The ranges are as for [`check_ranges`](Self::check_ranges). `opt` gives the usual value of any of their sizes,
    /// which is otherwise the middle.
    pub fn profile(&self, ranges: &[SizeRange], opt: &[(&str, i64)]) -> Result<Option<Profile>, Error> {
        self.as_a_gate(|analysis| shapecheck_deploy::profile(&analysis.findings, ranges, opt))
    }

    /// The analysis of the same model at a feed.
    ///
    /// What does not fit the declared inputs is an error of the code [`BadFeed`](crate::Code::BadFeed). For sizes
    /// that break the contract there is a [`rejection`](Self::rejection), as for pins.
    pub fn with_feed(&self, feed: &Feed) -> Result<Self, Error> {
        Ok(Self::of(self.model(), shapecheck_deploy::with_feed(&self.findings, feed)?))
    }

    /// Whether the model has no error of its own, every input size is pinned, and every value's sizes are numbers.
    /// If not, [`input_sizes`](Self::input_sizes) and [`gaps`](Self::gaps) say what is left.
    pub fn is_static(&self) -> bool {
        self.findings.is_static()
    }

    /// Asks a question of the analysis that [`require_loadable`](crate::Options::require_loadable) would have given.
    /// No size runs in a file that no runtime loads, whatever the options were.
    #[doc(hidden)]
    pub fn as_a_gate<T>(&self, question: impl FnOnce(&Self) -> Result<T, Error>) -> Result<T, Error> {
        question(self.findings.for_a_gate()?.map(|findings| Self::of(self.model(), findings)).as_ref().unwrap_or(self))
    }
}
