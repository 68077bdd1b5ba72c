//! A finished analysis, and what it tells of each value.

use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

#[doc(inline)]
pub use shapecheck_analysis::{Answer, Choice, Explanation, Gap, NodeValues, Role, Step, Value};
use shapecheck_analysis::{Findings, Provenance};
#[doc(inline)]
pub use shapecheck_engine::facts::{Alias, Bounds, DroppedName, Precision, Unknown};
#[doc(inline)]
pub use shapecheck_types::Cause;
use shapecheck_types::internal::DiagnosticInternals;

use crate::{
    Clause, Code, Condition, Contract, Cost, Diagnostic, Error, Formula, Location, Model, Options, Rejection, Severity,
};

/// What is known of a model: the type of every value, the sizes that it accepts, and what is wrong with it.
///
/// It never changes, is `Send` and `Sync`, and keeps its model alive.
pub struct Analysis {
    model: Model,
    pub(crate) findings: Findings,
    cost: OnceLock<Cost>,
}

impl Analysis {
    pub(crate) fn new(model: &Model, options: &Options) -> Result<Self, Error> {
        Ok(Self::of(model, Findings::new(&model.0, &options.0)?))
    }

    pub(crate) fn of(model: &Model, findings: Findings) -> Self {
        Self { model: model.clone(), findings, cost: OnceLock::new() }
    }

    /// The model that was analysed.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The errors, then the warnings, then the notes, each in the order of the model.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.findings.diagnostics()
    }

    /// Whether no diagnostic is an error, as a [denied](Options::deny) warning is too. Some sizes may still be unknown.
    pub fn is_consistent(&self) -> bool {
        self.findings.is_consistent()
    }

    /// The names of the input sizes that are not pinned, in order of appearance.
    pub fn input_sizes(&self) -> Vec<String> {
        self.findings.facts().free_sizes().to_vec()
    }

    /// The size names that tie no axes together: placeholders such as `None`, names that cannot be true, and with
    /// [`Options::separate_axes`] all that are shared or are formulas.
    pub fn dropped_names(&self) -> Vec<DroppedName> {
        self.findings.facts().inputs().dropped.clone()
    }

    /// The input sizes whose own names cannot stand in a formula.
    pub fn aliases(&self) -> Vec<Alias> {
        self.findings.facts().inputs().aliases.clone()
    }

    /// The model's parameters, FLOPs and memory as formulas. A model in error has none.
    ///
    /// ```
    /// use shapecheck::{Model, Options};
    ///
    /// let model = Model::from_text(
    ///     r#"<ir_version: 10, opset_import: ["": 21]>
    ///     g (float[n, 8] x, float[8, 4] w) => (y) { y = MatMul(x, w) }"#,
    /// )?;
    /// let analysis = model.analyze(&Options::new())?;
    /// let cost = analysis.cost()?;
    /// assert_eq!(cost.total.matrix_flops.to_string(), "64*n");
    /// assert_eq!(cost.peak_bytes.to_string(), "48*n + 128");
    /// assert_eq!(cost.at(&[("n", 10)])?.flops, 640);
    /// assert_eq!(cost.fit(1000, "n", &[])?, Some(18));
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn cost(&self) -> Result<&Cost, Error> {
        match self.diagnostics().iter().find(|found| found.is_error()) {
            Some(error) => Err(Error::Invalid(format!("a model in error has no cost: {}", error.message))),
            None => Ok(self.cost.get_or_init(|| shapecheck_cost::cost_of(&self.findings))),
        }
    }

    /// Whether there is an error in the model itself, beside those of a feed and the denied warnings.
    #[doc(hidden)]
    pub fn has_own_error(&self) -> bool {
        !self.findings.facts().is_consistent()
    }

    /// A warning of the command's, with the severity that the options give its code.
    #[doc(hidden)]
    pub fn warning(&self, code: Code, message: String) -> Option<Diagnostic> {
        self.findings.facts().settings().levels.judge(Diagnostic::new(Severity::Warning, code, message))
    }

    /// The number of passes that were made over the bodies of all loops, for the tests of their bound.
    #[doc(hidden)]
    pub fn loop_passes(&self) -> usize {
        self.findings.facts().loop_passes()
    }
}

/// # Values
impl Analysis {
    /// Every value: the inputs, the initializers and the nodes' outputs in order, with each subgraph's before its
    /// node's, and then those of the functions.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
        self.findings.values()
    }

    /// The inputs of the model that are not constants.
    pub fn inputs(&self) -> Vec<Value<'_>> {
        self.findings.inputs()
    }

    /// The outputs of the model.
    pub fn outputs(&self) -> Vec<Value<'_>> {
        self.findings.outputs()
    }

    /// The value of that name or [path](Value::path). A name means the main graph's value, or else the first one.
    /// The error suggests similar names.
    pub fn value(&self, name: &str) -> Result<Value<'_>, Error> {
        self.findings.value(name)
    }

    /// Every node, each after those that it reads from and after those of its subgraphs, and then those of the functions.
    /// [`Operation::from`](crate::Operation) gives a node's operator and attributes.
    ///
    /// ```
    /// use shapecheck::{Model, Operation, Options};
    ///
    /// let model = Model::from_text(
    ///     r#"<ir_version: 10, opset_import: ["": 21]> g (float[n] x) => (y) { r = Relu(x)  y = Add(r, x) }"#,
    /// )?;
    /// let analysis = model.analyze(&Options::new())?;
    /// let operators: Vec<_> = analysis.nodes().map(|node| Operation::from(&node).operator).collect();
    /// assert_eq!(operators, ["Relu", "Add"]);
    /// assert_eq!(analysis.value("r")?.users()[0].location.to_string(), "Add(y)");
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeValues<'_>> {
        self.findings.nodes()
    }

    /// The node that a [`Location`] prints so, with the values that it reads and makes. The scope may be left out.
    pub fn node(&self, name: &str) -> Result<NodeValues<'_>, Error> {
        self.findings.node(name)
    }

    /// The Ifs that an input's elements or sizes leave undecided, each with its condition and its types either way.
    pub fn choices(&self) -> Vec<Choice> {
        self.findings.choices()
    }

    /// The made-up names that occur in the types, in the order of the model.
    pub fn unknowns(&self) -> Vec<Unknown> {
        self.findings.facts().ask().unknowns()
    }

    /// The root causes of all that is unknown, the one that affects most values first.
    pub fn gaps(&self) -> Vec<Gap> {
        self.findings.gaps()
    }
}

/// # The contract
impl Analysis {
    /// The conditions on the input sizes that the model requires, and those that the types assume.
    pub fn contract(&self) -> &Contract {
        self.findings.contract()
    }

    /// For a model in error, the requirements that the options break. `None` if it is not they that are at fault.
    ///
    /// This analyses the model once more without those options, and then at each size that it may offer.
    pub fn rejection(&self) -> Option<Rejection> {
        self.findings.rejection()
    }

    /// The nodes at which the model may fail on sizes that meet the contract, in the order of the model.
    ///
    /// Such a node has no rule, reads a value whose shape is not a formula of the input sizes, or needs something of
    /// an unknown size. Or it is a loop with such a result, or is one that onnxruntime runs only at times, or has
    /// indices that follow from the sizes and were not followed.
    ///
    /// Indices that are fed do not count: no check of sizes can speak for those.
    pub fn unchecked_nodes(&self) -> Vec<Location> {
        self.findings.unchecked_nodes()
    }
}

/// # Questions about sizes
///
/// `Some(true)` means on every run, `Some(false)` on none, and `None` that it depends on the run or cannot be proved.
///
/// An input size is known by its name, so formulas of those can be carried from one analysis to another. A formula
/// with a name that this model lacks, or with an [unknown](crate::Unknown) that this analysis did not make, gives `None`.
///
/// ```
/// # use shapecheck::{Model, Options};
/// let model = Model::from_text(
///     r#"<ir_version: 10, opset_import: ["": 21]> g (float[n, 3] x) => (y) { y = Concat<axis = 0>(x, x) }"#,
/// )?;
/// let analysis = model.analyze(&Options::new())?;
/// let rows = &analysis.value("y")?.ty().shape().unwrap()[0];
/// assert_eq!(analysis.divisible(rows, 2), Some(true));
/// assert_eq!(analysis.divisible(rows, 8), None);
/// assert_eq!(analysis.evaluate(rows, &[("n", 5)]), Some(10));
/// # Ok::<(), shapecheck::Error>(())
/// ```
impl Analysis {
    /// Reads a formula over this analysis's input sizes and unknowns, and simplifies it by what the model requires.
    pub fn formula(&self, text: &str) -> Result<Formula, Error> {
        self.simplified(&text.parse()?)
    }

    /// The same for a formula that has been built or read already. A name that the analysis lacks is an error.
    pub fn simplified(&self, formula: &Formula) -> Result<Formula, Error> {
        self.findings.facts().ask().simplify(formula)
    }

    /// Whether a condition holds. Its names are this analysis's input sizes and unknowns.
    pub fn decide(&self, condition: &Condition) -> Option<bool> {
        self.findings.facts().ask().decide(condition)
    }

    /// Whether `a == b`.
    pub fn equal(&self, a: &Formula, b: &Formula) -> Option<bool> {
        self.findings.facts().ask().equal(a, b)
    }

    /// Whether `a <= b`.
    pub fn at_most(&self, a: &Formula, b: &Formula) -> Option<bool> {
        self.findings.facts().ask().at_most(a, b)
    }

    /// Whether a size is a multiple of a number. Only 0 is a multiple of 0.
    pub fn divisible(&self, size: &Formula, divisor: i64) -> Option<bool> {
        self.findings.facts().ask().divisible(size, divisor)
    }

    /// Bounds of a size.
    pub fn bounds(&self, size: &Formula) -> Bounds {
        self.findings.facts().ask().bounds(size)
    }

    /// A size at the given sizes, with the help of the pins and of the equalities that the model requires.
    ///
    /// `None` if they do not settle it, if the model has no size of some name, or if it is known to reject them.
    pub fn evaluate(&self, size: &Formula, sizes: &[(&str, i64)]) -> Option<i64> {
        self.findings.facts().ask().evaluate(size, sizes)
    }

    /// Whether two dense tensors take the same number of bytes. A value of another analysis gives `None`.
    pub fn same_bytes(&self, a: Value, b: Value) -> Option<bool> {
        self.findings.same_bytes(a, b)
    }
}

/// # Writing the model with its types
impl Analysis {
    /// The encoded model, with the inferred types in its value_info and outputs. Every other byte is kept. It fails
    /// past 2 GiB, where [`Editor::save`](crate::Editor::save) moves the weights to a data file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.findings.to_bytes()
    }

    /// Writes what [`Self::to_bytes`] gives, atomically. References to external data stay as they are, and their files
    /// are not copied.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.findings.save(path.as_ref())
    }

    /// The same, with the external data copied to a file beside it. So are the weights of a model that would pass 2 GiB.
    #[doc(hidden)]
    pub fn save_with_data(&self, path: &Path) -> Result<(), Error> {
        self.findings.save_with_data(path)
    }

    /// Says why the written model has fewer types than this analysis, if it does.
    ///
    /// onnxruntime infers shapes as it loads a model, and some models load only because that inference learns little.
    /// The values that lead to such a place keep their declarations.
    pub fn withheld(&self) -> Option<Diagnostic> {
        self.findings.withheld()
    }

    /// What a written model takes for granted beyond the [contract](Self::contract): that the axes of one name are
    /// equal, where two values get one type only for that reason. onnxruntime lets such values share their memory.
    ///
    /// This analyses the model once more, with those axes apart.
    pub fn written_assumptions(&self) -> Vec<Clause> {
        self.findings.written_assumptions()
    }

    /// How the sizes of all values came about, and where what is unknown was lost.
    #[doc(hidden)]
    pub fn provenance(&self) -> Provenance<'_> {
        self.findings.provenance()
    }
}

impl fmt::Debug for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings.fmt(f)
    }
}
