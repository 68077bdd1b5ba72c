//! If: a decided condition selects a branch, and otherwise the two are joined.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::{Cond, Dim, Interval};
use shapecheck_types::internal::*;

use super::hazard::HazardKind;
use super::log::{Claim, ClaimKind};
use super::scope::{Failed, Locals};
use super::store::{Either, Elements, Slot, Ty};
use super::symbols::{Loss, Site};
use crate::rule::{Node, Outcome, Subgraph};
use crate::{Cause, Code, Diagnostic};

/// The largest formula that may stand for "this size if the condition holds, and that one otherwise".
const MAX_CHOICE_COMPLEXITY: u32 = 16;

impl super::Engine {
    /// `then` where a condition holds and `otherwise` elsewhere, if that is a short formula of the input sizes.
    pub(super) fn choice(&self, cond: Cond, then: Dim, otherwise: Dim) -> Option<Dim> {
        let solver = self.solver();
        let is_plain = |dim: Dim| dim.is_known() && solver.newest_unknown(dim).is_none() && !solver.is_partial(dim);
        let choice = [cond.indicator(), then, otherwise]
            .into_iter()
            .all(is_plain)
            .then(|| solver.select(cond, then, otherwise))?;
        (choice.is_known() && solver.complexity(choice) <= MAX_CHOICE_COMPLEXITY).then_some(choice)
    }
}

/// A branch that can run.
struct Path {
    cond: Cond,
    results: Vec<Slot>,
    claims: Vec<Claim>,
}

/// The first branch runs where the condition holds, and the second elsewhere.
pub(crate) fn branch<'a>(node: &Node<'a>, cond: crate::rule::Cond<'a>, branches: [Subgraph<'a>; 2]) -> Outcome {
    let engine = node.engine;
    if let Some(truth) = node.decide(cond) {
        let side = usize::from(!truth);
        let taken = &branches[side];
        engine.run_graph(taken.graph, taken.context);
        node.take_results(taken, &taken.result_slots());
        check_other(node, &branches, side, &taken.result_slots(), false);

        return Ok(());
    }
    let locals = Locals(engine.solver().next_symbol());
    let conds = [cond, !cond];
    let explored = |side: usize| {
        let cond = conds[side].raw;
        engine.unless_it_fails(cond, || explore(node, &branches[side], cond))
    };
    match [0, 1].map(explored) {
        [Ok(then), Ok(otherwise)] => join(node, &branches, [then, otherwise], locals),
        [Ok(path), Err(error)] => only(node, &branches, 0, path, error),
        [Err(error), Ok(path)] => only(node, &branches, 1, path, error),
        [Err(first), Err(second)] => {
            let error = first.or(second).ok_or_else(|| node.fail(Code::ShapeMismatch, "can run neither branch"))?;
            engine
                .report(error.note(format!("the other branch of node {} fails too", engine.model.node_label(node.id))));
            node.blame(Cause::Error);
            Ok(())
        }
    }
}

/// Infers a branch under its condition.
fn explore(node: &Node, branch: &Subgraph, cond: Cond) -> Result<Path, Failed> {
    let engine = node.engine;
    let trial = engine.enter();
    let is_possible = engine.solver().learn(cond).is_ok();
    if is_possible {
        engine.run_graph(branch.graph, branch.context);
    }
    if !is_possible || engine.has_failed(&trial) {
        engine.forget(branch.graph);
        return Err(engine.abandon_as_failed(trial));
    }
    let mut results = branch.result_slots();
    let claims = engine.close(trial, &mut results, &mut []);
    Ok(Path { cond, results, claims })
}

/// The other branch cannot complete, so every run that does takes this one.
fn only(node: &Node, branches: &[Subgraph; 2], side: usize, path: Path, error: Option<Box<Diagnostic>>) -> Outcome {
    let other = branches[1 - side].name;
    check_other(node, branches, side, &path.results, error.is_some());
    if let Some(error) = error {
        node.warn_of_failure(&format!("the {other}"), &error);
    }
    node.require(node.cond(path.cond), format_args!("to avoid its {other}, which can only fail"))?;
    node.promote(path.claims)?;
    node.take_results(&branches[side], &path.results);
    Ok(())
}

/// Checks the branch that never completes as a runtime does at load, beside the results of the one on `side`.
fn check_other(node: &Node, branches: &[Subgraph; 2], side: usize, results: &[Slot], has_failed: bool) {
    let others = node.check_at_load(&branches[1 - side], has_failed, || {});
    for (output, (&own, other)) in results.iter().zip(others).enumerate() {
        let pair = if side == 0 { [own, other] } else { [other, own] };
        if let Some(clash) = type_clash(node.engine, output, pair) {
            let fault = Diagnostic::unloadable(Code::TypeMismatch, format!("{} {clash}", node.operator()));
            node.engine.report(fault.at(node.engine.model.locate(node.id)));
        }
        watch_old_merge(node, branches, pair);
        // A dead branch keeps its declarations, which may hold only at other sizes than the chosen ones.
        let declared = node.engine.model.declared_output_type(branches[1 - side].graph, output);
        if is_old_if(node) && shapes_conflict(node.engine, own, node.as_declared(other, declared)) {
            branches.iter().for_each(|branch| node.log_hazard(HazardKind::TwoShapes(branch.graph)));
        }
    }
}

/// What is wrong, if the branches give an output different element types or kinds of value.
fn type_clash(engine: &super::Engine, output: usize, pair: [Slot; 2]) -> Option<String> {
    let [then, otherwise] = pair.map(|slot| engine.type_of(slot.ty).skeleton(&"?"));
    let clashes = then.unify(&otherwise, &mut |&size, _, _| Some(size)).is_err();
    clashes.then(|| format!("needs one type from both branches, but output {output} is {then} or {otherwise}"))
}

fn is_old_if(node: &Node) -> bool {
    node.opset() < 11 && node.engine.model.standard_name(node.id) == "If"
}

/// Before opset 11, onnxruntime takes a rank or a number that it finds in either branch to hold of both.
fn watch_old_merge(node: &Node, branches: &[Subgraph; 2], pair: [Slot; 2]) {
    if !is_old_if(node) {
        return;
    }
    let numbers = |slot: Slot| {
        let shape = node.read_list(slot.shape()?);
        shape.iter().for_each(|size| node.engine.doubt(size.raw));
        Some(shape.iter().map(|size| size.constant()).collect::<Vec<_>>())
    };
    if numbers(pair[0]) != numbers(pair[1]) {
        branches.iter().for_each(|branch| node.log_hazard(HazardKind::TwoShapes(branch.graph)));
    }
}

fn join(node: &Node, branches: &[Subgraph; 2], paths: [Path; 2], locals: Locals) -> Outcome {
    let engine = node.engine;
    let mut joiner = Joiner { node, paths: &paths, locals, joined: FxHashMap::default() };
    let mut differing = Vec::new();
    let pairs = || paths[0].results.iter().copied().zip(paths[1].results.iter().copied());
    for (a, b) in pairs() {
        engine.type_of(a.ty).join(&engine.type_of(b.ty), &mut |&a, &b, _| {
            differing.push([a, b]);
            a
        });
        differing.extend(joiner.listed(a, b).into_iter().flatten());
    }
    differing.retain(|[a, b]| a != b);
    (0..2).for_each(|side| joiner.prefer_other(side, &differing));
    let mut outcome = Ok(());
    for (output, (a, b)) in pairs().enumerate() {
        let (then, otherwise) = (engine.type_of(a.ty), engine.type_of(b.ty));
        if let Some(clash) = type_clash(engine, output, [a, b]) {
            outcome = Err(node.fail(Code::TypeMismatch, clash));
        }
        watch_old_merge(node, branches, [a, b]);
        if is_old_if(node) && shapes_conflict(engine, a, b) {
            node.warn_of_difference(format_args!(
                "gives output {output} two shapes, which the standard allows only from opset 11; \
                 onnxruntime runs the model only while it cannot see them"
            ));
        }
        let ty = engine.intern(&then.join(&otherwise, &mut |&a, &b, place| joiner.size(a, b, place)));
        node.set_slot(output, Slot { ty, content: joiner.content(a, b), constant: a.constant.filter(|_| a == b) });
        if [a, b].iter().any(|slot| slot.is_shapeless()) {
            branches.iter().for_each(|branch| node.inherit_loss(branch.output_id(output)));
        }
    }
    if node.blamed.get().is_none() {
        node.blame(Cause::Join);
    }
    let [then, otherwise] = paths;
    let is_fact = |claim: &&Claim| claim.guard == Cond::TRUE && claim.kind == ClaimKind::Requirement;
    let of_otherwise: FxHashSet<Cond> = otherwise.claims.iter().filter(is_fact).map(|claim| claim.cond).collect();
    let is_shared = |claim: &Claim| {
        is_fact(&claim) && of_otherwise.contains(&claim.cond) && !engine.solver().is_partial(claim.cond.indicator())
    };
    // What both branches require is required.
    let (shared, own) = then.claims.into_iter().partition::<Vec<_>, _>(is_shared);
    engine.guard(own, then.cond);
    engine.guard(otherwise.claims, otherwise.cond);
    // The sizes that the first branch saw are right only where it runs.
    outcome.and(node.promote(shared.into_iter().map(|claim| Claim { sides: None, operands: Box::default(), ..claim })))
}

/// Whether two tensors differ in rank or in a constant size.
fn shapes_conflict(engine: &super::Engine, a: Slot, b: Slot) -> bool {
    let Some((a, b)) = a.shape().zip(b.shape()) else { return false };
    let store = engine.store.borrow();
    let differ = |(a, b): (&Dim, &Dim)| a.constant().zip(b.constant()).is_some_and(|(a, b)| a != b);
    a.len() != b.len() || store.dims(a).iter().zip(store.dims(b)).any(differ)
}

struct Joiner<'n, 'a> {
    node: &'n Node<'a>,
    paths: &'n [Path; 2],
    locals: Locals,
    /// What each pair of sizes became, so that outputs which agree in both branches still agree.
    joined: FxHashMap<[Dim; 2], Dim>,
}

impl Joiner<'_, '_> {
    /// Whether a dim has a value whichever branch runs.
    fn is_total(&self, dim: Dim) -> bool {
        dim.is_known() && !self.locals.occur_in(self.node.engine, dim) && !self.node.engine.solver().is_partial(dim)
    }

    /// Takes the other branch's size wherever it is equal to this side's under this side's facts.
    fn prefer_other(&mut self, side: usize, pairs: &[[Dim; 2]]) {
        let candidates: Vec<_> = pairs.iter().filter(|pair| self.is_total(pair[1 - side])).collect();
        if candidates.is_empty() {
            return;
        }
        let path = &self.paths[side];
        self.node.engine.solver().supposing(path.cond, |solver| {
            for claim in
                path.claims.iter().filter(|claim| claim.guard == Cond::TRUE && claim.kind != ClaimKind::Proviso)
            {
                _ = solver.learn(claim.cond);
            }
            for &pair in candidates {
                if solver.equal(pair[0], pair[1]) == Cond::TRUE {
                    self.joined.entry(pair).or_insert(pair[1 - side]);
                }
            }
        });
    }

    /// One formula for both, if there is one.
    fn formula(&self, a: Dim, b: Dim) -> Option<Dim> {
        let (engine, cond) = (self.node.engine, self.paths[0].cond);
        if let Some(&known) = self.joined.get(&[a, b]).or((a == b).then_some(&a)) {
            return Some(known);
        }
        engine.choice(cond, a, b)
    }

    fn size(&mut self, a: Dim, b: Dim, place: Place) -> Dim {
        let engine = self.node.engine;
        let formula = self.formula(a, b);
        if formula.is_some() || place == Place::Shared {
            return formula.unwrap_or(Dim::Unknown);
        }
        let site = Site::Node(self.node.id);
        let loss = engine.loss_in(a).or(engine.loss_in(b)).unwrap_or(Loss { site, cause: Cause::Join });
        let [a_bounds, b_bounds] = [a, b].map(|dim| engine.solver().bounds(dim));
        let bounds = a_bounds.hull(b_bounds).intersect(Interval::new(0, i64::MAX));
        *self.joined.entry([a, b]).insert_entry(engine.fresh_size(site, loss, bounds)).get()
    }

    /// The elements of two small tensors of one shape, side by side.
    fn listed(&self, a: Slot, b: Slot) -> Option<Vec<[Dim; 2]>> {
        let engine = self.node.engine;
        (a.ty == b.ty).then_some(())?;
        let [a, b] = [engine.known_elements(a)?.ok()?, engine.known_elements(b)?.ok()?];
        let store = engine.store.borrow();
        Some(store.dims(a).iter().zip(store.dims(b)).map(|(&a, &b)| [engine.resolve(a), engine.resolve(b)]).collect())
    }

    fn content(&mut self, a: Slot, b: Slot) -> Elements {
        let engine = self.node.engine;
        if let (Ty::Tensor(_, Some(then)), Ty::Tensor(_, Some(otherwise))) = (a.ty, b.ty)
            && then.len() != otherwise.len()
        {
            let eithers = &mut engine.store.borrow_mut().eithers;
            eithers.push(Either { cond: self.paths[0].cond, shapes: [then, otherwise] });
            return Elements::Either(eithers.len() as u32 - 1);
        }
        let Some(pairs) = self.listed(a, b) else { return Elements::None };
        let mut element = |[a, b]: [Dim; 2]| {
            let is_size = [a, b].iter().all(|&dim| engine.solver().bounds(dim).least >= 0);
            if is_size { Some(self.size(a, b, Place::Single)) } else { self.formula(a, b) }
        };
        let elements = pairs.into_iter().map(&mut element).collect::<Option<Vec<_>>>();
        elements.map_or(Elements::None, |elements| Elements::Ints(engine.store.borrow_mut().list(&elements)))
    }
}
