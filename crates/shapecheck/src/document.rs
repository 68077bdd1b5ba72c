//! What the commands print with `--json`, as types that serde can write, and the web page of `shapecheck report`.
//!
//! ```
//! use shapecheck::document::Document;
//! use shapecheck::{Model, Options};
//!
//! let model = Model::from_text(
//!     r#"<ir_version: 10, opset_import: ["": 21]> g (float[n, 3] x) => (y) { y = Concat<axis = 0>(x, x) }"#,
//! )?;
//! let analysis = model.analyze(&Options::new())?;
//! let json = serde_json::to_value(Document::new(analysis.documents("model.onnx").infer()))?;
//! assert_eq!(json["values"][1]["shape"], serde_json::json!(["2*n", 3]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `docs/schema.json` is the JSON Schema of these types. Formulas are text in them; to walk one, use the
//! [`Analysis`] itself.

use std::io::{self, Write};
use std::path::Path;

use shapecheck_onnx::{is_same_file, write_atomically};
use shapecheck_report::Source;
#[doc(inline)]
pub use shapecheck_report::document::{
    Alias, Answer, Caveat, Census, Check, Choice, Clause, Cost, CostOutcome, CostRefusal, Dependence, Diagnostic,
    Document, DroppedName, Explain, ExplainedNode, ExplainedValue, Figures, Fit, Fold, FoldRefusal, FreedAxis, Gap,
    Hole, Infer, InputShapes, LargestOutput, Located, NamedType, Nearest, NewFormula, Operand, OutputSamples, Overview,
    Part, Pass, Peak, Point, Profile, ProfileRefusal, ProfileSize, RangeCheck, Rejection, Related, Relax, RelaxRefusal,
    Report, SampleCheck, Simplify, Size, Step, Summary, Typed, Unknown, Value, ValueCounts, Work,
};
// Only the command puts these together.
#[doc(hidden)]
pub use shapecheck_report::document::{KnownOperators, Outcome, Several, UsedOperators};
use shapecheck_types::internal::*;

use crate::{Analysis, Error, Folded, Relaxed, Simplified};

/// Makes the documents about one analysis.
#[derive(Debug)]
pub struct Documents<'a> {
    analysis: &'a Analysis,
    source: Source<'a>,
}

impl Analysis {
    /// The documents about this analysis. `model` is the path that they give for the model, and is not read.
    pub fn documents(&self, model: impl AsRef<Path>) -> Documents<'_> {
        Documents { analysis: self, source: Source::new(&self.findings, model.as_ref()) }
    }
}

impl<'a> Documents<'a> {
    /// The type of every value.
    pub fn infer(&self) -> Infer {
        self.source.infer(&self.source.listing())
    }

    /// The input sizes that the model accepts. The command analyses with [`require_loadable`](crate::Options::require_loadable).
    pub fn check(&self) -> Check {
        self.source.check()
    }

    /// Where the sizes of a value come from, or without one, the root causes of all that is unknown.
    pub fn explain(&self, value: Option<crate::Value>) -> Explain {
        self.source.explain(value, None)
    }

    /// The same for the outputs of a node.
    pub fn explain_node(&self, node: &crate::NodeValues) -> Explain {
        self.source.explain(None, Some(node))
    }

    /// A profile, without the arguments for any tool.
    pub fn profile(&self, profile: &crate::deploy::Profile) -> Profile {
        self.source.profile(profile)
    }

    /// Why there is no profile, from the [check](Analysis::check_ranges) of its ranges.
    pub fn profile_refusal(&self, range: &crate::deploy::RangeCheck) -> ProfileRefusal {
        self.source.profile_refusal(range)
    }

    /// The cost as formulas, with the numbers at any `points`.
    pub fn cost(&self, points: Vec<Point>, fit: Option<Fit>) -> CostOutcome {
        self.source.cost(self.analysis.cost().ok(), points, fit)
    }

    /// What a fold has done, and the files in which it was saved.
    pub fn fold(&self, folded: &Folded, output: &Path, data_file: Option<&Path>) -> Fold {
        self.source.fold(&folded.result, output, data_file)
    }

    /// The same for a simplified model, with what each pass has done.
    pub fn simplify(&self, simplified: &Simplified, output: &Path, data_file: Option<&Path>) -> Simplify {
        Simplify::new(self.fold(simplified, output, data_file), simplified.passes())
    }

    /// The same for a relaxed model, with what was freed and its new contract.
    pub fn relax(&self, relaxed: &Relaxed, output: &Path, data_file: Option<&Path>) -> Relax {
        let (fold, result) = (self.fold(relaxed, output, data_file), relaxed.analysis().documents(output));
        result.source.relax(fold, relaxed.batch(), relaxed.axes(), relaxed.formulas(), relaxed.outputs())
    }

    /// Why a model was not relaxed, from the diagnostics of the [error](crate::Error::NotRelaxed).
    pub fn relax_refusal(&self, diagnostics: &[crate::Diagnostic]) -> RelaxRefusal {
        self.source.relax_refusal(diagnostics)
    }

    /// Why a fold or a simplification was refused, from the diagnostics of its [error](crate::Error::Inconsistent).
    pub fn fold_refusal(&self, diagnostics: &[crate::Diagnostic]) -> FoldRefusal {
        self.source.fold_refusal(diagnostics)
    }

    /// The web page, as one file of HTML that needs no network.
    pub fn page(&self) -> String {
        self.source.page(self.analysis.cost().ok())
    }

    /// Writes the page, atomically. It refuses to replace the model's file, or one with its external data.
    pub fn save_page(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (path, model) = (path.as_ref(), &self.analysis.model().0);
        if model.path().is_some_and(|own| is_same_file(own, path)) {
            return Err(Error::unwritable(path, io::Error::other("it is the model itself")));
        }
        model.protect_data(path).map_err(|error| Error::unsaved(path, error))?;
        let page = self.page();
        write_atomically(path, false, |file| file.write_all(page.as_bytes()))
            .map_err(|why| Error::unwritable(path, why))
    }

    /// Says that the [page](Self::page) was saved at this path.
    pub fn report(&self, page: &Path) -> Report {
        self.source.report(page)
    }

    /// For the command, whose text shares the work of its JSON.
    #[doc(hidden)]
    pub fn source(&self) -> &Source<'a> {
        &self.source
    }
}
