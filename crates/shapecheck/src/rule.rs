//! The interface in which rules are written, built-in ones and yours alike.
//!
//! A rule reads a [`Node`]'s inputs and attributes, states what they must satisfy, and sets its outputs. Whatever it
//! leaves unset is unknown. `?` ends it early, both where too little is known and where the node is in error.
//!
//! ```
//! use shapecheck::rule::{Node, Outcome, Rules};
//! use shapecheck::{Model, Options, shape};
//!
//! /// Splits the last axis into `heads` equal parts.
//! fn split_heads(node: &Node) -> Outcome {
//!     node.set_elem(0, node.elem(0));
//!     let ([batch, width], heads) = (node.dims(0)?, node.int("heads")?);
//!     node.require(width.divisible_by(heads), "a width that the heads divide")?;
//!     node.set_shape(0, shape![batch, heads, width.floor_div(heads)])
//! }
//!
//! let rules = Rules::new().with("my", "SplitHeads", .., split_heads);
//! let model = Model::from_text(
//!     r#"<ir_version: 10, opset_import: ["my": 1]>
//!     g (float[n, 64] x) => (y) { y = my.SplitHeads<heads = 8>(x) }"#,
//! )?;
//! let analysis = model.analyze(&Options::new().rules(rules))?;
//! assert_eq!(analysis.value("y")?.ty().to_string(), "float[n, 8, 8]");
//! # Ok::<(), shapecheck::Error>(())
//! ```
//!
//! The built-in rules use nothing but this module, so yours can do all that they do. Most need only the first row:
//!
//! | To | Use |
//! |---|---|
//! | Read inputs and attributes, state requirements, and set outputs | [`Node`], [`Dim`], [`Cond`] |
//! | Follow the elements of small tensors, such as shapes | [`Node::elements`], [`Node::set_elements`], [`Value`] |
//! | Follow index tensors, or floats that come from sizes | [`Extremes`], [`Ramp`], [`Real`] |
//! | Run a subgraph once, as a branch or in a loop | [`Subgraph`], [`Node::branch`], [`Node::repeat`] |
//! | Keep a written model from telling a runtime too much | [`Hazard`] |

use std::fmt;
use std::ops::RangeBounds;
use std::path::Path;
use std::str::FromStr;

use shapecheck_engine::CustomRules;
#[doc(inline)]
pub use shapecheck_engine::rule::{
    Cond, Dim, Extremes, FloatFormat, Hazard, Loop, MAX_FOLLOWED, NoTrip, Node, Outcome, Ramp, Real, Repeated,
    Rounding, Shape, Stop, Subgraph, Trips, Type, Value,
};

use crate::{Error, Model};

/// A set of rules, by domain, name and opset.
///
/// They win over the built-in rules and over a model's functions. Among them, a rule that is written by hand wins over
/// a body, and otherwise the later one wins.
#[derive(Clone, Default)]
#[must_use]
pub struct Rules(pub(crate) CustomRules);

impl Rules {
    /// No rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a rule for the models that import one of `opsets` of the domain. The standard domain is `""`.
    ///
    /// A rule may run more than once for a node. One that panics puts its node in error.
    pub fn with(
        mut self,
        domain: &str,
        name: &str,
        opsets: impl RangeBounds<i64>,
        rule: impl Fn(&Node) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        self.0.add_rule(domain, name, opsets, rule);
        self
    }

    /// Makes a graph the rule of an operator, which is then inferred like a call of a function.
    ///
    /// The graph is `body`'s function of that domain and name if it has one, as after a fusion. Otherwise it is the
    /// main graph: its inputs without an initializer are the node's inputs, and its declared types play no part.
    ///
    /// ```
    /// use shapecheck::{Model, Options, rule::Rules};
    ///
    /// let body = Model::from_text(
    ///     r#"<ir_version: 10, opset_import: ["": 21]> g (x, w) => (y) { p = MatMul(x, w)  y = Relu(p) }"#,
    /// )?;
    /// let model = Model::from_text(
    ///     r#"<ir_version: 10, opset_import: ["my": 1]> g (float[n, 8] a, float[8, 4] b) => (c) { c = my.Dense(a, b) }"#,
    /// )?;
    /// let rules = Rules::new().with_body("my", "Dense", .., &body)?;
    /// assert_eq!(model.analyze(&Options::new().rules(rules))?.value("c")?.ty().to_string(), "float[n, 4]");
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn with_body(
        mut self,
        domain: &str,
        name: &str,
        opsets: impl RangeBounds<i64>,
        body: &Model,
    ) -> Result<Self, Error> {
        self.0.add_body(domain, name, opsets, &body.0)?;
        Ok(self)
    }

    /// Reads a rule file, in UTF-8 or, after a byte order mark, in UTF-16. To read a text, use [`str::parse`].
    ///
    /// ```
    /// use shapecheck::{Model, Options};
    ///
    /// let rules = "my.Stretch<factor = 2>(x: T[...outer, last]) -> T[...outer, factor*last]".parse()?;
    /// let model = Model::from_text(
    ///     r#"<ir_version: 10, opset_import: ["my": 1]> g (float[n, w] x) => (y) { y = my.Stretch(x) }"#,
    /// )?;
    /// let analysis = model.analyze(&Options::new().rules(rules))?;
    /// assert_eq!(analysis.value("y")?.ty().to_string(), "float[n, 2*w]");
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        shapecheck_rulefile::open(path.as_ref()).map(Self)
    }
}

impl FromStr for Rules {
    type Err = Error;

    /// Reads the text of a rule file.
    fn from_str(text: &str) -> Result<Self, Error> {
        shapecheck_rulefile::read(text).map(Self)
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
