//! The cost, as the page evaluates it.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde::Serialize;
use shapecheck_cost as cost;

use super::formulas::{Formula, Formulas};
use super::modules::Module;
use super::{Shared, Site};
use crate::document::each;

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
    operators: Vec<(String, Part)>,
    /// Without the modules in them.
    modules: Vec<(Module, Part)>,
    /// Each node that has FLOPs, and those of one run of it.
    nodes: Vec<(usize, Formula)>,
    /// The nodes of which some FLOPs are left out.
    uncounted: Vec<usize>,
    caveats: Vec<Caveat>,
    /// What the inputs hold, and then each amount that a step refers to.
    amounts: Vec<Formula>,
    steps: Vec<MemoryStep>,
}

/// An operator, a module or the whole model.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Part {
    /// In decimal.
    parameters: String,
    flops: Formula,
    activation_bytes: Formula,
}

/// The bytes that a node of the main graph needs while it runs, and the change in the bytes held after it. Both are
/// positions in `Cost.amounts`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct MemoryStep(usize, usize);

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Caveat {
    kind: &'static str,
    reason: String,
    bound: bool,
    count: usize,
    node: Site,
}

impl From<&cost::Caveat> for Caveat {
    fn from(cost::Caveat { kind, node, count, .. }: &cost::Caveat) -> Self {
        Self {
            kind: kind.name(),
            reason: kind.to_string(),
            bound: kind.is_bound(),
            count: *count,
            node: Site::of(node),
        }
    }
}

impl Cost {
    pub fn new(cost: &cost::Cost, Shared { formulas, modules, .. }: &mut Shared) -> Self {
        let mut amounts = IndexSet::from([cost.input_bytes()]);
        let mut place = |amount| amounts.insert_full(amount).0;
        let steps = cost.memory().map(|it| MemoryStep(place(it.needs), place(it.change))).collect();
        let mut known = FxHashMap::default();
        let cost::NodeFlops { counted, uncounted } = cost::NodeFlops::of(cost);
        let nodes = counted
            .iter()
            .map(|(node, flops)| (node.index(), *known.entry(flops).or_insert_with(|| formulas.amount(flops))));
        Self {
            nodes: nodes.collect(),
            uncounted: uncounted.iter().map(|node| node.index()).collect(),
            total: Part::new(&cost.total, formulas),
            matrix_flops: formulas.amount(&cost.total.matrix_flops),
            convolution_flops: formulas.amount(&cost.total.convolution_flops),
            elementwise_flops: formulas.amount(&cost.total.elementwise_flops),
            weight_bytes: cost.weight_bytes.to_string(),
            peak_bytes: formulas.amount(&cost.peak_bytes),
            operators: cost.by_operator.iter().map(|(name, work)| (name.clone(), Part::new(work, formulas))).collect(),
            modules: cost
                .by_module
                .iter()
                .map(|(name, work)| (modules.place(name), Part::new(work, formulas)))
                .collect(),
            caveats: each(&cost.caveats),
            amounts: amounts.into_iter().map(|amount| formulas.unspelled(amount)).collect(),
            steps,
        }
    }
}

impl Part {
    fn new(work: &cost::Work, formulas: &mut Formulas) -> Self {
        Self {
            parameters: work.parameters.to_string(),
            flops: formulas.amount(&work.flops()),
            activation_bytes: formulas.unspelled(&work.activation_bytes),
        }
    }
}
