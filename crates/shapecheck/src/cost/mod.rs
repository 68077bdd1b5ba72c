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

pub use amount::Amount;
pub use caveat::{Caveat, CaveatKind};
pub use dynamism::Dynamism;
pub use figures::Figures;
pub use profile::MemoryStep;
pub use work::Work;

use self::meter::Meter;
use self::order::Order;
use self::profile::Profile;
use self::sizes::Sizes;
use crate::engine::Context;
use crate::{Analysis, Clause, Location, Model, Options, Unknown};

/// A model's parameters, FLOPs and memory, for all input sizes at once.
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
    /// The names in the total and in the profile.
    names: BTreeSet<String>,
    input_sizes: Vec<String>,
    /// The requirements, the assumptions and the bounds of the unknowns.
    clauses: Vec<Clause>,
    /// What was analysed, to check a size before it is offered.
    analysed: (Model, Options),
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

impl Cost {
    pub(crate) fn new(analysis: &Analysis) -> Self {
        let (contract, input_sizes, dynamism) = (analysis.contract(), analysis.input_sizes(), Dynamism::new(analysis));
        let engine = &*analysis.engine();
        let sizes = Sizes::new(analysis, engine, Order::new(engine, contract, 0));
        let mut meter = Meter::new(engine, sizes, Order::new(engine, contract, 1));
        let (mut tally, timeline) = engine.revisiting(|| meter.graph(engine.model.main_graph(), &Context::MAIN, None));
        let weight_bytes = weights::count(engine, &analysis.model().0, &mut tally);
        let (amounts, nodes): (Vec<_>, Vec<_>) = meter.peaks(&timeline, None).into_iter().unzip();
        let profile = Profile::new(engine, timeline);
        let names = tally.total.amounts().into_iter().chain(profile.amounts()).flat_map(Amount::names);
        let names: BTreeSet<String> = names.collect::<BTreeSet<_>>().into_iter().map(Into::into).collect();
        let mut symbols: Vec<_> = names.iter().filter_map(|name| engine.symbols.borrow().symbol(name)).collect();
        symbols.sort_unstable();
        let unknowns: Vec<_> = symbols.into_iter().filter_map(|symbol| Unknown::of(engine, symbol)).collect();
        let stated = contract.requirements.iter().chain(&contract.assumptions).cloned();
        let unguarded = |it: &Clause| Some(Clause { condition: Some(it.unguarded()?), guard: None, ..it.clone() });
        let stated = stated.chain(contract.guarded.iter().filter_map(unguarded));
        let clauses = stated.chain(unknowns.iter().filter_map(figures::within_bound)).collect();
        Self {
            total: tally.total,
            by_operator: tally.by_operator,
            by_module: tally.by_module,
            weight_bytes,
            peak_bytes: Amount::largest(&amounts),
            peaks: amounts
                .into_iter()
                .zip(nodes)
                .map(|(bytes, node)| Peak { bytes, node: node.map(|node| engine.locate(node)) })
                .collect(),
            caveats: meter.caveats.grouped(engine),
            unknowns,
            dynamism,
            profile,
            names,
            input_sizes,
            clauses,
            analysed: (analysis.model().clone(), engine.settled_options()),
        }
    }

    /// The bytes of the model's inputs, which are held before its first node.
    pub fn input_bytes(&self) -> &Amount {
        &self.profile.amounts()[0]
    }

    /// Memory over the nodes of the main graph, in their order.
    pub fn memory(&self) -> impl ExactSizeIterator<Item = MemoryStep<'_>> {
        self.profile.steps()
    }
}
