//! How a size came about, and where knowledge was lost.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::Symbol;
use shapecheck_engine::facts::{Holder, Loss, Precision, Questions, Site, Unknown};
use shapecheck_onnx::ValueId;
use shapecheck_types::{Cause, Formula, Location};

use crate::{Findings, Role, Value};

/// The most steps that are given for one size.
const MAX_STEPS: usize = 200;

/// Why a value has its type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// For each axis, the steps from its size back to the inputs and initializers. Nodes that only pass a size on
    /// are left out.
    pub axes: Vec<Vec<Step>>,
    /// Where the knowledge that the type lacks was lost.
    pub gaps: Vec<Gap>,
}

/// The place where a size first appears.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The size.
    pub size: Formula,
    /// The first value that has it.
    pub value: String,
    /// What defines that value.
    pub role: Role,
    /// Its axis there. It has none if it is an element of the value.
    pub axis: Option<usize>,
    /// The node that computes the value.
    pub node: Option<Location>,
    /// The sizes in the node's inputs that it was made from. Later steps explain them.
    pub from: Vec<Formula>,
}

/// A root cause of unknowns.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// Why knowledge was lost.
    pub cause: Cause,
    /// The node at which it was.
    pub node: Option<Location>,
    /// The input at which it was, where it was no node.
    pub input: Option<String>,
    /// The made-up names that go back to it.
    pub unknowns: Vec<Unknown>,
    /// How many values are not exact because of it.
    pub affected: usize,
}

impl Value<'_> {
    /// How each size came about, and where what is unknown was lost.
    pub fn explain(&self) -> Explanation {
        Explanation { axes: self.axes(), gaps: self.analysis.gaps_of(&[*self]) }
    }

    /// The [axes](Explanation::axes) alone, since the gaps take a pass over all values.
    #[doc(hidden)]
    pub fn axes(&self) -> Vec<Vec<Step>> {
        let questions = self.analysis.facts.ask();
        let sizes = self.analysis.facts.shown_dims(self.id).shape().into_iter().flatten().enumerate();
        sizes.map(|(axis, &size)| self.derive(&questions, Holder::on_axis(self.id, axis, size))).collect()
    }

    fn derive(&self, questions: &Questions, holder: Holder) -> Vec<Step> {
        let (mut steps, mut pending, mut seen) = (Vec::new(), vec![holder], FxHashSet::default());
        let tracer = questions.tracer();
        while let Some(holder) = pending.pop().filter(|_| steps.len() < MAX_STEPS) {
            let first = tracer.first(holder);
            // One formula has one explanation, and one number may have many.
            if !seen.insert((first.size, first.size.constant().map(|_| first))) {
                continue;
            }
            let (parts, axis) = (tracer.ingredients(first), tracer.axis(first));
            let size = questions.formula(first.size);
            let from = parts.iter().map(|part| questions.formula(part.size)).collect();
            let origin = Value { id: first.value, ..*self };
            steps.push(Step {
                size,
                value: origin.name().into(),
                role: origin.role(),
                axis,
                node: origin.node(),
                from,
            });
            pending.extend(parts.into_iter().rev());
        }
        steps
    }
}

/// What keeps a value from being exact, with the symbol that stands for it if there is one.
pub(crate) fn losses(questions: &Questions, value: ValueId) -> Vec<(Loss, Option<Symbol>)> {
    let facts = questions.facts();
    let symbols = facts.shown_dims(value).sizes().into_iter().flat_map(|size| questions.symbols(size));
    let of_sizes = symbols.filter_map(|symbol| Some((questions.loss(symbol)?, Some(symbol))));
    let site = facts.producer(value).map_or(Site::Value(value), Site::Node);
    let of_type = (facts.precision(value) == Precision::Partial)
        .then(|| facts.loss(value).unwrap_or(Loss { site, cause: Cause::Join }));
    of_sizes.chain(of_type.map(|loss| (loss, None))).collect()
}

impl Findings {
    /// The root causes of all that is unknown, the one that affects most values first.
    pub fn gaps(&self) -> Vec<Gap> {
        self.gaps_where(&self.facts.ask(), |_| true).into_iter().map(|(_, gap)| gap).collect()
    }

    /// Those that affect some values.
    pub fn gaps_of(&self, values: &[Value]) -> Vec<Gap> {
        let questions = self.facts.ask();
        let own: FxHashSet<Loss> = values.iter().flat_map(|it| losses(&questions, it.id)).map(|it| it.0).collect();
        let gaps = if own.is_empty() { Vec::new() } else { self.gaps_where(&questions, |loss| own.contains(loss)) };
        gaps.into_iter().map(|(_, gap)| gap).collect()
    }

    pub(crate) fn gaps_where(&self, questions: &Questions, is_wanted: impl Fn(&Loss) -> bool) -> Vec<(Loss, Gap)> {
        let inexact: Vec<ValueId> =
            self.values().filter(|value| !value.precision().is_exact()).map(|value| value.id).collect();

        let mut found = FxHashMap::<Loss, (usize, Vec<Symbol>)>::default();
        for value in inexact {
            let mut losses = losses(questions, value);
            losses.sort_unstable();
            for group in losses.chunk_by(|a, b| a.0 == b.0).filter(|group| is_wanted(&group[0].0)) {
                let (affected, symbols) = found.entry(group[0].0).or_default();
                *affected += 1;
                symbols.extend(group.iter().filter_map(|&(_, symbol)| symbol));
            }
        }
        let mut found: Vec<_> = found.into_iter().collect();
        found.sort_by_key(|&(loss, (affected, _))| (std::cmp::Reverse(affected), loss));
        let gap = |(loss, (affected, mut symbols)): (Loss, (usize, Vec<Symbol>))| {
            symbols.sort_unstable();
            symbols.dedup();
            let unknowns = symbols.into_iter().filter_map(|symbol| questions.unknown(symbol)).collect();
            let (node, input) = loss.site.place(self.facts.model());
            (loss, Gap { cause: loss.cause, node, input, unknowns, affected })
        };
        found.into_iter().map(gap).collect()
    }
}
