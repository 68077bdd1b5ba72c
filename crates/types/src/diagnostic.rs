//! What an analysis has to say about a model, and how that reads.

use std::borrow::Cow;
use std::fmt;

use shapecheck_onnx::ValueId;

use crate::{Error, Location, Type};

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// The model cannot run, or has a warning that the options deny.
    Error,
    /// The model may run, but something deserves a look.
    Warning,
    /// The analysis gave up on something, or says how it read an option.
    Note,
}

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The kind of a diagnostic. Its name never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* $variant,)*
        }

        impl Code {
            /// Every code.
            #[doc(hidden)]
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The name, such as `shape-mismatch`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

codes! {
    /// Sizes cannot be what an operator needs.
    ShapeMismatch = "shape-mismatch",
    /// An input has the wrong number of axes.
    RankMismatch = "rank-mismatch",
    /// An element type, or a kind of value, is not what an operator needs.
    TypeMismatch = "type-mismatch",
    /// An axis is out of range, or is named twice.
    BadAxis = "bad-axis",
    /// A constant input has a value that the operator refuses.
    BadValue = "bad-value",
    /// An attribute is missing, or has the wrong type or value.
    BadAttribute = "bad-attribute",
    /// A node or a subgraph has the wrong number of inputs or outputs.
    BadArity = "bad-arity",
    /// A size does not fit 64 bits.
    Overflow = "overflow",
    /// A name is used and never defined.
    UndefinedName = "undefined-name",
    /// A name is defined twice.
    DuplicateName = "duplicate-name",
    /// Nodes depend on their own outputs.
    Cycle = "cycle",
    /// A function calls itself, directly or through others.
    Recursion = "recursion",
    /// A stored tensor's type, shape and data do not fit together.
    BadTensor = "bad-tensor",
    /// A declared type cannot be read.
    BadDeclaration = "bad-declaration",
    /// A domain is not imported, or an operator is not in the imported version.
    BadOpset = "bad-opset",
    /// A custom rule failed.
    RuleFailed = "rule-failed",
    /// An operator has no rule.
    NoRule = "no-rule",
    /// An opset is newer than the rules.
    NewerOpset = "newer-opset",
    /// A declared type differs from the inferred one.
    StaleDeclaration = "stale-declaration",
    /// A branch or a loop's body can only fail.
    FailingBranch = "failing-branch",
    /// The standard and onnxruntime give different shapes.
    RuntimesDiffer = "runtimes-differ",
    /// External data is not where the model says.
    ExternalData = "external-data",
    /// A limit on work or size was reached.
    Budget = "budget",
    /// The names of the input sizes cannot be true, so they were dropped.
    UntrueName = "untrue-name",
    /// The file breaks a rule of the format that has no bearing on the types.
    BadFormat = "bad-format",
    /// A written model keeps some declarations as they were, since a runtime would act on better ones.
    KeptDeclarations = "kept-declarations",
    /// A part that is cut out of a model needs an input beside those that the user has named.
    KeptInput = "kept-input",
    /// An input size is declared free, and the model runs at only one value of it, or at a few.
    FrozenSize = "frozen-size",
    /// One size was pinned to two different things, or one input was given two values.
    ConflictingPins = "conflicting-pins",
    /// A size was pinned to a name that the model does not have, and now goes by that name.
    RenamedSize = "renamed-size",
    /// A feed does not fit the inputs that the model declares.
    BadFeed = "bad-feed",
    /// A node stands in the way of `relax`.
    CannotRelax = "cannot-relax",
    /// `relax` has kept a padding that its exporter may have computed from the old size.
    KeptPadding = "kept-padding",
    /// `relax` has rewritten a batch that was free already, since its samples were not proved apart.
    MixedSamples = "mixed-samples",
}

impl std::str::FromStr for Code {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|code| code.name() == name).ok_or_else(|| {
            let likeness = |code: &&Self| strsim::levenshtein(code.name(), name);
            let nearest = Self::ALL.iter().min_by_key(likeness).map_or("", |code| code.name());
            Error::Invalid(format!("no diagnostic has the code `{name}`; the nearest is {nearest}"))
        })
    }
}

impl Code {
    /// Whether such an error only strikes a run that reaches the node. Any other stops the model from loading.
    #[doc(hidden)]
    pub fn strikes_at_run_time(self) -> bool {
        matches!(self, Self::ShapeMismatch | Self::RankMismatch | Self::BadAxis | Self::BadValue | Self::Overflow)
    }
}

/// An error, a warning or a note. It prints on several lines, with control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// Its kind.
    pub code: Code,
    /// One sentence.
    pub message: String,
    /// The node that it is about.
    pub node: Option<Location>,
    /// The node's inputs.
    pub operands: Vec<Operand>,
    /// Further nodes of which it says the same.
    pub related: Vec<Location>,
    /// Further facts, and advice.
    pub notes: Vec<String>,
    /// The values that the two sides of a clash go back to. Errors that share one have one cause.
    roots: Vec<ValueId>,
    /// Whether it is a warning about a file that no runtime loads. The analysis can go on past such a fault.
    stops_loading: bool,
}

/// An input of a node in error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Operand {
    /// The value's name.
    pub name: String,
    /// Its type when the node was reached.
    pub ty: Type,
    /// Where its part in the clash came from.
    pub origin: Option<String>,
}

impl Diagnostic {
    /// Whether its severity is that of an error.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// The methods that only the workspace may use.
#[easy_ext::ext(DiagnosticInternals)]
pub impl Diagnostic {
    /// One that is about no node.
    fn new(severity: Severity, code: Code, message: impl Into<String>) -> Self {
        let (node, operands, related, notes, roots) = Default::default();
        Self { severity, code, message: message.into(), node, operands, related, notes, roots, stops_loading: false }
    }

    /// A fault for which onnxruntime and onnx's checker both refuse the file.
    fn unloadable(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message).stopping_the_load()
    }

    /// Marks it as such a fault.
    fn stopping_the_load(self) -> Self {
        Self { stops_loading: true, ..self }.note("onnxruntime and onnx's checker refuse the file for this")
    }

    /// Whether it is marked so.
    fn stops_loading(&self) -> bool {
        self.stops_loading
    }

    /// Sets the node that it is about.
    fn at(self, node: impl Into<Option<Location>>) -> Self {
        Self { node: node.into(), ..self }
    }

    /// Adds a note.
    fn note(self, note: impl Into<String>) -> Self {
        let mut noted = self;
        noted.notes.push(note.into());
        noted
    }

    /// Sets the values that the two sides of a clash go back to.
    fn going_back_to(self, roots: Vec<ValueId>) -> Self {
        Self { roots, ..self }
    }

    /// Those values.
    fn roots(&self) -> &[ValueId] {
        &self.roots
    }
}

/// The methods that only the workspace may use.
#[easy_ext::ext(OperandInternals)]
pub impl Operand {
    /// One with these fields.
    fn new(name: String, ty: Type, origin: Option<String>) -> Self {
        Self { name, ty, origin }
    }
}

/// "a, b and c", with a count in the place of a long tail.
pub fn listed(items: impl Iterator<Item = String>) -> String {
    const MAX_LISTED: usize = 6;
    let mut items: Vec<String> = items.collect();
    if items.len() > MAX_LISTED {
        let rest = items.split_off(MAX_LISTED - 1);
        items.push(format!("{} more", rest.len()));
    }
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// Text from a model as it may be shown on a terminal: control characters and direction marks are escaped.
#[doc(hidden)]
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const TRACE_LINES: usize = 6;
        write!(f, "{}[{}]: {}", self.severity, self.code, printable(&self.message))?;
        if let Some(node) = &self.node {
            write!(f, "\n  --> node {node}")?;
            if let Some((number, text)) = &node.line {
                write!(f, ", line {number}\n   | {}", printable(text.trim()))?;
            }
        }
        let typed: Vec<_> = self.operands.iter().map(|operand| format!("{}: {}", operand.name, operand.ty)).collect();
        let width = typed.iter().map(|text| text.chars().count()).max().unwrap_or(0);
        for (operand, typed) in self.operands.iter().zip(&typed) {
            match &operand.origin {
                Some(origin) => write!(f, "\n   | {:width$}    {}", printable(typed), printable(origin))?,
                None => write!(f, "\n   | {}", printable(typed))?,
            }
        }
        if let Some(module) = self.node.as_ref().and_then(|node| node.module.as_ref()) {
            write!(f, "\n   = module: {}", printable(module))?;
        }
        if let Some(trace) = self.node.as_ref().and_then(|node| node.trace.as_ref()) {
            f.write_str("\n   = exported from:")?;
            let lines: Vec<_> = trace.lines().filter(|line| !line.trim().is_empty()).collect();
            for line in &lines[lines.len().saturating_sub(TRACE_LINES)..] {
                write!(f, "\n       {}", printable(line.trim_end()))?;
            }
        }
        for node in &self.related {
            write!(f, "\n  --> node {node}")?;
            node.line.iter().try_for_each(|(number, _)| write!(f, ", line {number}"))?;
            node.module.iter().try_for_each(|module| write!(f, ", module {}", printable(module)))?;
            node.source_line().iter().try_for_each(|line| write!(f, ", exported from {}", printable(line)))?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n   = {}", printable(note)))
    }
}
