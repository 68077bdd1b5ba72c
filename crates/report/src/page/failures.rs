//! What the page needs to find the node at which refused sizes fail, and to show the sizes on the way there.
//!
//! The contract cannot tell, since it merges lines: a U-Net's three Concats become one `height % 8 == 0`. So the page gets
//! the claims as the nodes stated them, in their order. The first that is broken is right about its node, since it rests
//! only on those before it.

use rustc_hash::FxHashMap;
use serde::Serialize;
use shapecheck_dim::Cond;
use shapecheck_engine::facts::{Claim, ClaimKind, Facts, Questions, TypeId};

use super::formulas::Formula;
use super::graph::Graph;
use super::shapes::TypePlace;
use super::{Shared, TextPlace};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Failures {
    checkpoints: Vec<Checkpoint>,
    /// Each value of the main graph whose type was another before the claims of later nodes, and that type.
    first_types: Vec<(usize, TypePlace)>,
}

/// A claim on the input sizes.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Checkpoint {
    condition: Formula,
    guard: Option<Formula>,
    /// Otherwise it is assumed.
    is_required: bool,
    node: Option<usize>,
    reason: TextPlace,
    /// The nodes of the main graph that have run by then.
    step: usize,
    /// The two sizes that it compares.
    sides: Option<[Formula; 2]>,
    /// The types of the node's first operands.
    operands: Vec<TypePlace>,
}

struct Tables<'a> {
    questions: Questions<'a>,
    shared: &'a mut Shared,
    types: FxHashMap<TypeId, TypePlace>,
}

impl Tables<'_> {
    fn ty(&mut self, id: TypeId) -> TypePlace {
        *self.types.entry(id).or_insert_with(|| self.shared.ty(&self.questions.type_as_found(id)))
    }

    /// `None` for a claim of which the input sizes cannot tell whether it holds, or whether it applies.
    fn checkpoint(&mut self, claim: &Claim) -> Option<Checkpoint> {
        let (questions, formulas) = (&self.questions, &mut self.shared.formulas);
        let condition = questions.condition(Some(claim.cond).filter(|it| questions.is_exact(it.indicator()))?)?;
        let guard = if claim.guard == Cond::TRUE { None } else { Some(questions.condition_of_inputs(claim.guard)?) };
        Some(Checkpoint {
            condition: formulas.condition(&condition),
            guard: guard.map(|guard| formulas.condition(&guard)),
            is_required: claim.kind == ClaimKind::Requirement,
            node: claim.node.map(|node| node.index()),
            step: claim.step,
            sides: claim.sides.map(|sides| sides.map(|size| formulas.size(&questions.size_as_found(size)))),
            reason: self.shared.text(&claim.reason),
            operands: claim.operands().map(|id| self.ty(id)).collect(),
        })
    }
}

impl Failures {
    pub fn new(facts: &Facts, graph: &Graph, shared: &mut Shared) -> Self {
        let (model, mut tables) =
            (facts.model(), Tables { questions: facts.ask(), shared, types: FxHashMap::default() });
        let checkpoints: Vec<_> = facts.claims().iter().filter_map(|claim| tables.checkpoint(claim)).collect();
        let values = model.values_of(model.main_graph()).filter(|_| !checkpoints.is_empty());
        let first_types = values.map(|value| (value.index(), tables.ty(tables.questions.first_type(value))));
        let first_types = first_types.filter(|&(value, ty)| ty != graph.values[value].4).collect();
        Self { checkpoints, first_types }
    }
}
