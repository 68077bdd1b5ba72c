//! The cost, as the page evaluates it.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde::Serialize;
use shapecheck_cost as cost;

use super::formulas::{Formula, Formulas};
use super::{Shared, TextPlace};
use crate::document::{Caveat, Dependence, ValueCounts, each};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Cost {
    #[serde(flatten)]
    total: Part,
    matrix_flops: Formula,
    convolution_flops: Formula,
    elementwise_flops: Formula,
    /// In decimal, since it may be too large for a double.
    weight_bytes: String,
    peak_bytes: Formula,
    operators: Vec<Part>,
    modules: Vec<Part>,
    caveats: Vec<Caveat>,
    values: ValueCounts,
    outputs: Vec<Dependence>,
    /// What the inputs hold, and then each amount that a step refers to.
    amounts: Vec<Formula>,
    steps: Vec<MemoryStep>,
}

/// An operator, a module or the whole model.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Part {
    name: String,
    /// In decimal.
    parameters: String,
    flops: Formula,
    activation_bytes: Formula,
}

/// A node of the main graph, the bytes that it needs while it runs, and the change in the bytes held after it. The
/// latter two are positions in `Cost.amounts`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct MemoryStep(TextPlace, usize, usize);

impl Cost {
    pub fn new(cost: &cost::Cost, shared: &mut Shared) -> Self {
        let mut amounts = IndexSet::from([cost.input_bytes()]);
        let mut place = |amount| amounts.insert_full(amount).0;
        let steps = cost.memory().map(|it| MemoryStep(shared.text(it.node), place(it.needs), place(it.change)));
        let (steps, formulas) = (steps.collect(), &mut shared.formulas);
        Self {
            total: Part::new("", &cost.total, formulas),
            matrix_flops: formulas.amount(&cost.total.matrix_flops),
            convolution_flops: formulas.amount(&cost.total.convolution_flops),
            elementwise_flops: formulas.amount(&cost.total.elementwise_flops),
            weight_bytes: cost.weight_bytes.to_string(),
            peak_bytes: formulas.amount(&cost.peak_bytes),
            operators: Part::each(&cost.by_operator, formulas),
            modules: Part::each(&cost.by_module, formulas),
            caveats: each(&cost.caveats),
            values: ValueCounts::of(&cost.dynamism),
            outputs: Dependence::of_outputs(&cost.dynamism),
            amounts: amounts.into_iter().map(|amount| formulas.unspelled(amount)).collect(),
            steps,
        }
    }
}

impl Part {
    fn new(name: &str, work: &cost::Work, formulas: &mut Formulas) -> Self {
        Self {
            name: name.into(),
            parameters: work.parameters.to_string(),
            flops: formulas.amount(&work.flops()),
            activation_bytes: formulas.unspelled(&work.activation_bytes),
        }
    }

    fn each(parts: &BTreeMap<String, cost::Work>, formulas: &mut Formulas) -> Vec<Self> {
        parts.iter().map(|(name, work)| Self::new(name, work, formulas)).collect()
    }
}
