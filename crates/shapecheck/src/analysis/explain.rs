//! How a size came about, and where knowledge was lost.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::Symbol;
use shapecheck_onnx::ValueId;

use super::{Analysis, Cause, Precision, Role, Unknown, Value, unknowns};
use crate::engine::Engine;
use crate::engine::symbols::Loss;
use crate::engine::trace::{Holder, Settlers};
use crate::{Formula, Location};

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

impl Cause {
    /// What a user can do about it.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Data => {
                "if the tensor is really constant, make it an initializer or use --freeze-initializers; otherwise plan for the bound"
            }
            Self::NoRule => "give the operator a rule with --rules, or declare the types of its outputs in the model",
            Self::Join => "decide the condition or the trip count with --dim or --assume, or make the paths agree",
            Self::Trip => "nothing is lost: the size is a formula of the trip's number",
            Self::Budget => "raise --max-passes if it is set, or fold the model's large constants first",
            Self::NoFormula => "pin the input sizes with --dim, or narrow them with --assume",
            Self::Input => "give the input's type with --input",
            Self::MissingData => "put the external data file beside the model",
            Self::Error => "fix the error",
        }
    }
}

impl Value<'_> {
    /// How each size came about, and where what is unknown was lost.
    pub fn explain(&self) -> Explanation {
        let description = self.analysis.descriptions.of(self.id);
        let sizes = description.dims.shape().map_or(&[][..], |shape| shape);
        let axes =
            sizes.iter().enumerate().map(|(axis, &size)| self.derive(Holder::on_axis(self.id, axis, size))).collect();
        let engine = self.analysis.engine();
        let own: Vec<Loss> = losses(&engine, self.analysis, self.id).into_iter().map(|(loss, _)| loss).collect();
        drop(engine);
        let gaps = if own.is_empty() { Vec::new() } else { self.analysis.gaps_where(|loss| own.contains(loss)) };
        Explanation { axes, gaps: gaps.into_iter().map(|(_, gap)| gap).collect() }
    }

    fn derive(&self, holder: Holder) -> Vec<Step> {
        let (mut steps, mut pending, mut seen) = (Vec::new(), vec![holder], FxHashSet::default());
        let settlers = Settlers::new();
        while let Some(holder) = pending.pop().filter(|_| steps.len() < MAX_STEPS) {
            let engine = self.analysis.engine();
            let first = engine.first_holder(holder, &settlers);
            // One formula has one explanation, and one number may have many.
            if !seen.insert((first.size, first.size.constant().map(|_| first))) {
                continue;
            }
            let (parts, axis) = (engine.ingredients(first), engine.axis_of(first));
            let (size, from) =
                (engine.formula(first.size), parts.iter().map(|part| engine.formula(part.size)).collect());
            drop(engine);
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
pub(super) fn losses(engine: &Engine, analysis: &Analysis, value: ValueId) -> Vec<(Loss, Option<Symbol>)> {
    let description = analysis.descriptions.of(value);
    let symbols =
        description.dims.sizes().into_iter().flat_map(|size| engine.solver().symbols(size)).collect::<Vec<_>>();
    let of_sizes = symbols.into_iter().filter_map(|symbol| Some((engine.meaning(symbol).loss()?, Some(symbol))));
    let site = engine.site_of(value);
    let of_type = (description.precision == Precision::Partial)
        .then(|| engine.loss_of(value).unwrap_or(Loss { site, cause: Cause::Join }));
    of_sizes.chain(of_type.map(|loss| (loss, None))).collect()
}

impl Analysis {
    /// The root causes of all that is unknown, the one that affects most values first.
    pub fn gaps(&self) -> Vec<Gap> {
        self.gaps_where(|_| true).into_iter().map(|(_, gap)| gap).collect()
    }

    pub(super) fn gaps_where(&self, is_wanted: impl Fn(&Loss) -> bool) -> Vec<(Loss, Gap)> {
        let inexact: Vec<ValueId> =
            self.values().filter(|value| !value.precision().is_exact()).map(|value| value.id).collect();
        let engine = self.engine();
        let mut found = FxHashMap::<Loss, (usize, Vec<Symbol>)>::default();
        for value in inexact {
            let mut losses = losses(&engine, self, value);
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
            let unknowns = symbols.into_iter().filter_map(|symbol| Unknown::of(&engine, symbol)).collect();
            let (node, input) = unknowns::place(&engine, loss.site);
            (loss, Gap { cause: loss.cause, node, input, unknowns, affected })
        };
        found.into_iter().map(gap).collect()
    }
}
