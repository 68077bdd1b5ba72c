//! What a model costs, as formulas of its input sizes. The conventions are in `docs/cost.md`.

mod amount;
mod caveat;
mod dynamism;
mod factor;
mod figures;
mod flops;
mod memory;
mod meter;
mod order;
mod profile;
mod sizes;
mod trips;
mod weights;
mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use shapecheck_analysis::{Clause, Findings, clause, unguarded};
use shapecheck_engine::Settings;
use shapecheck_engine::facts::Unknown;
use shapecheck_onnx::{Model, NodeId};
use shapecheck_types::Location;
use shapecheck_types::internal::*;

use self::meter::Meter;
use self::order::Order;
use self::profile::Profile;
use self::sizes::Sizes;

pub use amount::Amount;
pub use caveat::{Caveat, CaveatKind};
pub use dynamism::Dynamism;
pub use figures::Figures;
pub use profile::MemoryStep;
pub use work::Work;

/// A model's parameters, FLOPs and memory, for all input sizes at once.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cost {
    /// The whole model's work.
    pub total: Work,
    /// The same for each operator. Under an undecided If each has its own larger branch, so they may add up to more.
    pub by_operator: BTreeMap<String, Work>,
    /// The same for each module: the one in a node's metadata, or else its name up to the last `/`. Nodes with neither
    /// are under the empty name.
    pub by_module: BTreeMap<String, Work>,
    /// The bytes of all stored tensors.
    pub weight_bytes: u128,
    /// The most bytes of activations that are alive at once, in the model's node order, for input sizes from 1 on.
    pub peak_bytes: Amount,
    /// The places at which that may be. With several, the sizes decide which is the largest.
    pub peaks: Vec<Peak>,
    /// What is left out, and where the figures are only bounds.
    pub caveats: Vec<Caveat>,
    /// The names in the amounts that are no input sizes. One that differs between trips stands for its largest value.
    pub unknowns: Vec<Unknown>,
    /// How dynamic the model is.
    pub dynamism: Dynamism,
    profile: Profile,
    by_node: NodeFlops,
    /// The names in the total and in the profile.
    names: BTreeSet<String>,
    input_sizes: Vec<String>,
    /// The requirements, the assumptions and the bounds of the unknowns.
    clauses: Vec<Clause>,
    /// What was analysed, to check a size before it is offered.
    analysed: (Arc<Model>, Settings),
    /// Whether an unknown that is given no value is at its bound.
    takes_bounds: bool,
    /// The percentage that a fit adds to the memory that is counted.
    headroom: u32,
}

// The rules in `analysed` are closures, but a cost only reads them.
impl std::panic::UnwindSafe for Cost {}
impl std::panic::RefUnwindSafe for Cost {}

/// A candidate for the peak of activation memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Peak {
    /// The bytes that are alive there.
    pub bytes: Amount,
    /// The node of the main graph. A bound for all of them has none.
    pub node: Option<Location>,
}

/// The cost of a model that is not in error.
pub fn cost_of(findings: &Findings) -> Cost {
    let (contract, facts, dynamism) = (findings.contract(), findings.facts(), Dynamism::new(findings));
    let (questions, model) = (&facts.ask(), facts.model());
    let sizes = Sizes::new(questions, Order::new(questions, contract, 0));
    let mut meter = Meter::new(model, sizes, Order::new(questions, contract, 1));
    let (mut tally, timeline) = questions.replay(|main| meter.graph(main, None));
    let weight_bytes = weights::count(facts.given_model(), &mut tally);
    let (amounts, nodes): (Vec<_>, Vec<_>) = meter.peaks(&timeline, None).into_iter().unzip();
    let profile = Profile::new(model, timeline);
    let names = tally.total.amounts().into_iter().chain(profile.amounts()).flat_map(Amount::names);
    let names: BTreeSet<String> = names.collect::<BTreeSet<_>>().into_iter().map(Into::into).collect();
    let mut symbols: Vec<_> = names.iter().filter_map(|name| questions.symbol_named(name)).collect();
    symbols.sort_unstable();
    let unknowns: Vec<_> = symbols.into_iter().filter_map(|symbol| questions.unknown(symbol)).collect();
    let stated = contract.requirements.iter().chain(&contract.assumptions).cloned();
    let everywhere = |it: &Clause| Some(clause(Some(unguarded(it)?), it.node.clone(), it.reason.clone()));
    let stated = stated.chain(contract.guarded.iter().filter_map(everywhere));
    let clauses = stated.chain(unknowns.iter().filter_map(figures::within_bound)).collect();
    let by_node = NodeFlops { counted: meter.flops_by_node, uncounted: meter.caveats.uncounted() };
    Cost {
        total: tally.total,
        by_operator: tally.by_operator,
        by_module: tally.by_module,
        weight_bytes,
        peak_bytes: Amount::largest(&amounts),
        peaks: amounts
            .into_iter()
            .zip(nodes)
            .map(|(bytes, node)| Peak { bytes, node: node.map(|node| model.locate(node)) })
            .collect(),
        caveats: meter.caveats.grouped(model),
        unknowns,
        dynamism,
        profile,
        by_node,
        names,
        input_sizes: facts.free_sizes().to_vec(),
        clauses,
        analysed: (facts.given_model().clone(), facts.settings().clone()),
        takes_bounds: false,
        headroom: 0,
    }
}

/// The FLOPs of single nodes, for the report.
#[derive(Clone, Debug)]
pub struct NodeFlops {
    /// Those of one run of each node that has some, with those of its subgraphs and calls. A function's own nodes have
    /// others in each call, and are not here.
    pub counted: Vec<(NodeId, Amount)>,
    /// The nodes of which some are left out.
    pub uncounted: Vec<NodeId>,
}

impl NodeFlops {
    /// Those in a cost.
    pub fn of(cost: &Cost) -> &Self {
        &cost.by_node
    }
}

impl Cost {
    /// The bytes of the model's inputs, which are held before its first node.
    pub fn input_bytes(&self) -> &Amount {
        &self.profile.amounts()[0]
    }

    /// Memory over the nodes of the main graph, in their order.
    pub fn memory(&self) -> impl ExactSizeIterator<Item = MemoryStep<'_>> {
        self.profile.steps()
    }
}
