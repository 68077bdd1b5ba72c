//! Finding every node that holds a frozen size to its number.
//!
//! Once a Reshape to `[10, 8]` has required `seq == 10`, no later node has anything to require. So a *thaw* walks the
//! model without learning such a requirement, and goes on as if the node had been repaired to give `[seq, 8]`. The next
//! node that has the 10 then requires it too. Only the list of those nodes is kept, and none of the types.

use shapecheck_dim::{Cond, Dim, Solver};
use shapecheck_types::internal::*;

use super::store::{Slot, Ty};
use crate::rule::{self, Node};

impl Node<'_> {
    /// Whether a thaw leaves this requirement unlearned. `clash` has the two sizes that it compares.
    pub(crate) fn thaws(&self, cond: Cond, clash: Option<[rule::Dim; 2]>) -> bool {
        let (engine, frozen) = (self.engine, &self.engine.settings.thawed);
        let is_tried = !frozen.is_empty() && !engine.mode.is_rehearsal.get();
        if !is_tried || !engine.condition(cond).is_some_and(|condition| condition.expr().confines(frozen)) {
            return false;
        }
        let number = clash.into_iter().flatten().find(|size| size.raw.constant().is_some());
        let origin = number.and_then(|number| self.origin_of_number(number.raw));
        engine.remarks.borrow_mut().holders.push((self.id, origin));
        engine.mode.thawed.set(Some(cond));
        engine.leave_out_of_memo();
        true
    }

    /// Puts the frozen sizes of the first input back into the first output, after the rule has required `cond`.
    pub(super) fn repair(&self, cond: Cond) -> Option<()> {
        let (engine, output) = (self.engine, self.output_id(0)?);
        let sizes = |slot: Slot| Some(engine.type_of(slot.ty).shape()?.to_vec());
        let (old, mut new) = (sizes(self.slot(0))?, sizes(engine.slot(output))?);
        let is_frozen = |size: Dim| {
            engine.formula(size).names().iter().any(|name| engine.settings.thawed.iter().any(|it| it.0 == *name))
        };
        let lost = old.iter().position(|&size| is_frozen(size) && !new.contains(&size))?;
        let is_kept = |solver: &mut Solver| old.iter().zip(&new).all(|(&a, &b)| solver.equal(a, b) == Cond::TRUE);
        if old.len() == new.len() && engine.solver().supposing(cond, is_kept)? {
            new = old;
        } else if self.operator() == "Reshape" {
            let axis = engine.solver().supposing(cond, |solver| axis_with(solver, &old, lost, &new))??;
            new[axis] = Dim::Const(1);
            new[axis] = engine.solver().with(|solver| {
                let (all, others) = (solver.product(old), solver.product(new.iter().copied()));
                solver.floor_div(all, others)
            });
        }
        let shape = engine.store.borrow_mut().list(&new);
        new.iter()
            .all(|size| size.is_known())
            .then(|| engine.set_slot(output, Slot::of(Ty::Tensor(engine.slot(output).elem(), Some(shape)))))
    }
}

/// The axis of a Reshape's result in which the input's axis `lost` starts. From `[2, n, 8]` with `n == 10`, that is
/// axis 1 of `[2, 10, 2, 4]`, and axis 0 of `[20, 8]`.
fn axis_with(solver: &mut Solver, old: &[Dim], lost: usize, new: &[Dim]) -> Option<usize> {
    let start = solver.product(old[..lost].iter().copied());
    (0..new.len()).find(|&axis| {
        let end = solver.product(new[..=axis].iter().copied());
        // A size of 1 takes no room, and goes to an axis of 1 in its place if there is one.
        let is_twin = [(end, start), (new[axis], old[lost])].iter().all(|&(a, b)| solver.equal(a, b) == Cond::TRUE);
        let lies_before = solver.at_least(start, end);
        is_twin || solver.decide(lies_before) != Some(true)
    })
}
