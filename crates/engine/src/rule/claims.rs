//! What a rule may require, assume and ask, and how it fails.

use std::fmt::Display;

use rustc_hash::FxHashMap;
use shapecheck_dim as raw;
use shapecheck_types::internal::*;

use super::{Cond, Dim, Node, Outcome, Shape, Stop, with_panic_put_off};
use crate::walk::log::ClaimKind;
use crate::walk::symbols::Meaning;
use crate::{Code, Diagnostic, Formula, Severity};

impl<'a> Node<'a> {
    /// States a condition without which the node fails. It becomes a fact, and a line of the model's contract.
    ///
    /// `what` completes "the operator needs ...". It is only formatted if the condition is news.
    #[inline]
    pub fn require(&self, cond: Cond<'a>, what: impl Display) -> Outcome {
        if cond.raw == raw::Cond::TRUE { Ok(()) } else { self.demand(cond.raw, &what, None) }
    }

    /// Requires two sizes to be equal, and returns that size. `what` completes "the operator needs equal ...".
    #[inline]
    pub fn require_equal(&self, a: Dim<'a>, b: impl Into<Dim<'a>>, what: impl Display) -> Outcome<Dim<'a>> {
        let b = b.into();
        if a.is(b) || !b.is_known() {
            return Ok(a);
        }
        self.demand(a.equals(b).raw, &format_args!("equal {what}"), Some(([a, b], "is not")))?;
        Ok(self.thawed_one([a, b]).unwrap_or_else(|| if a.is_known() { self.dim(a.resolved()) } else { b }))
    }

    /// Says that two formulas are one size wherever the node runs, as follows from what it has required. The types then
    /// show the shorter.
    pub fn equate(&self, a: Dim<'a>, b: Dim<'a>) {
        if self.engine.mode.thawed.get().is_none() {
            self.engine.solver().with(|solver| solver.equate(a.raw, b.raw));
        }
    }

    /// Where a thaw has let a size pass for a number, that size.
    fn thawed_one(&self, sizes: [Dim<'a>; 2]) -> Option<Dim<'a>> {
        self.engine.mode.thawed.get()?;
        sizes.into_iter().find(|size| size.is_known() && size.constant().is_none())
    }

    /// Requires `size <= bound`. Where the size is an unknown, it is listed with that bound from then on.
    pub fn require_at_most(&self, size: Dim<'a>, bound: Dim<'a>, what: impl Display) -> Outcome {
        self.require(size.at_most(bound), what).map_err(|stop| stop.about_sizes([bound, size]))?;
        self.engine.note_required_bound(size.raw, bound.raw);
        Ok(())
    }

    /// Requires an input, if the node has it, to have this shape.
    pub fn require_shape(&self, input: usize, expected: impl AsRef<[Dim<'a>]>) -> Outcome {
        if !self.has_input(input) {
            return Ok(());
        }
        let expected = expected.as_ref();
        let shape = self.shape_of_rank(input, expected.len())?;
        for (&size, &wanted) in shape.iter().zip(expected).filter(|(size, wanted)| !size.is(**wanted)) {
            let what = format_args!("its input {} to have the shape {}", self.input_name(input), Shape::from(expected));
            self.demand(size.equals(wanted).raw, &what, Some(([size, wanted], "is not")))?;
        }
        Ok(())
    }

    /// The size of an axis on which two sizes meet, by numpy's rules.
    #[inline]
    pub fn broadcast_dim(&self, a: Dim<'a>, b: Dim<'a>) -> Outcome<Dim<'a>> {
        if a.is(b) || b.is(1) {
            return Ok(a);
        }
        if a.is(1) {
            return Ok(b);
        }
        self.demand(a.broadcastable(b).raw, &"sizes that broadcast", Some(([a, b], "does not broadcast with")))?;
        Ok(self.thawed_one([a, b]).unwrap_or_else(|| a.broadcast(b)))
    }

    /// The shape to which two shapes broadcast, by numpy's rules.
    pub fn broadcast(&self, a: &[Dim<'a>], b: &[Dim<'a>]) -> Outcome<Shape<'a>> {
        let mut shape = Shape::from(if a.len() >= b.len() { a } else { b });
        for (size, (&a, &b)) in shape.iter_mut().rev().zip(a.iter().rev().zip(b.iter().rev())) {
            *size = self.broadcast_dim(a, b)?;
        }
        Ok(shape)
    }

    /// Requires an input, if the node has it and its rank is known, to broadcast to a shape without changing it.
    pub fn require_broadcasts_to(&self, input: usize, target: &[Dim<'a>]) -> Outcome {
        let Some(shape) = self.try_shape(input) else { return Ok(()) };
        if shape.rank() > target.len() {
            return Err(self.wrong_rank(input, format_args!("{} or less", target.len()), shape.rank()));
        }
        for (&size, &wanted) in shape.iter().rev().zip(target.iter().rev()).filter(|(size, wanted)| !size.is(**wanted))
        {
            let what = format_args!("its input {} to broadcast to {}", self.input_name(input), Shape::from(target));
            self.demand((size.equals(1) | size.equals(wanted)).raw, &what, Some(([size, wanted], "is neither 1 nor")))?;
        }
        Ok(())
    }

    fn demand(&self, cond: raw::Cond, what: &dyn Display, clash: Option<([Dim<'a>; 2], &str)>) -> Outcome {
        let engine = self.engine;
        let cond = engine.solver().resolve_cond(cond);
        if cond == raw::Cond::TRUE || self.thaws(cond, clash.map(|(sizes, _)| sizes)) {
            return Ok(());
        }
        // It may be about exact sizes, and only be too large to state.
        if cond == raw::Cond::UNKNOWN {
            if clash.is_none_or(|(sizes, _)| sizes.iter().all(|size| size.is_known())) {
                self.leave_unchecked();
            }
            return Ok(());
        }
        let reason = match clash {
            Some(([a, b], _)) => self.reason("needs", &format_args!("{what}: {a} and {b}")),
            None => self.reason("needs", what),
        };
        // Learning it may give the unknown a formula, and then nothing else shows that it was only taken to fit.
        if engine.solver().newest_unknown(cond.indicator()).is_some() {
            self.leave_unchecked();
        }
        let sides = clash.map(|(sizes, _)| sizes.map(|size| size.raw));
        let bounds = engine.solver().bounds_from(cond).unwrap_or(raw::Cond::TRUE);
        let with_bounds = if bounds == raw::Cond::TRUE { cond } else { engine.solver().and(bounds, cond) };
        if engine.solver().learn(with_bounds).is_ok() {
            if bounds != raw::Cond::TRUE {
                engine.claim_of_sides(ClaimKind::Requirement, bounds, Some(self.id), reason.as_str().into(), sides);
            }
            engine.claim_of_sides(ClaimKind::Requirement, cond, Some(self.id), reason.into(), sides);
            return Ok(());
        }
        let stop = match clash {
            Some(([a, b], verb)) => {
                self.fail(Code::ShapeMismatch, format_args!("needs {what}, but {a} {verb} {b}")).about_sizes([a, b])
            }
            None => self.fail(Code::ShapeMismatch, format_args!("needs {what}")),
        };
        Err(match engine.condition(cond).filter(|_| cond != raw::Cond::FALSE) {
            Some(condition) => stop.note(format!("that takes {condition}, which earlier requirements rule out")),
            None => stop,
        })
    }

    /// For a node that may fail though its requirements on the input sizes hold: it is neither refused nor approved.
    pub fn leave_unchecked(&self) {
        if !self.engine.mode.is_rehearsal.get() {
            self.engine.remarks.borrow_mut().unproved.insert(self.id);
        }
    }

    /// The text of a claim. Unknowns stay nameless in it, since most such claims are never shown.
    fn reason(&self, verb: &str, what: &dyn Display) -> String {
        self.engine.symbols.borrow_mut().withhold_names = true;
        let reason = format!("{verb} {what}");
        self.engine.symbols.borrow_mut().withhold_names = false;
        reason
    }

    /// Takes a condition on the input sizes for granted, lists it, and says whether it did. It never does so for a
    /// size that depends on data. `what` completes "the operator assumes ...".
    ///
    /// Use it only where the answer changes, and for what fails only at odd sizes.
    pub fn assume(&self, cond: Cond<'a>, what: impl Display) -> bool {
        cond.raw == raw::Cond::TRUE || self.choose(ClaimKind::Assumption, cond, &what)
    }

    /// Like [`Self::assume`], for a bound so far off that it would teach the solver nothing.
    pub fn provided(&self, cond: Cond<'a>, what: impl Display) -> bool {
        cond.raw == raw::Cond::TRUE || self.choose(ClaimKind::Proviso, cond, &what)
    }

    /// Like [`Self::provided`], for a bound on sizes that are unknowns. The contract has no names for those, so it
    /// gets the greatest power of two that they may all reach. An integer that is no size may be anything.
    pub(crate) fn provided_of_unknowns(&self, cond: raw::Cond, what: &str) -> bool {
        let (engine, solver) = (self.engine, self.engine.solver());
        let cond = solver.resolve_cond(cond);
        let symbols = solver.symbols(cond.indicator());
        let is_no_size =
            |&symbol| solver.with(|it| it.is_number(symbol)) || matches!(engine.meaning(symbol), Meaning::Iteration(_));
        if engine.mode.is_cautious.get() || engine.loss_in(cond.indicator()).is_none() || symbols.iter().any(is_no_size)
        {
            return false;
        }
        let Some(limit) = solver.with(|solver| solver.safe_power_of_two(cond)) else { return false };
        let reason = format!("assumes {what}, as it is while the sizes in it are at most {limit}");
        engine.claim(ClaimKind::Proviso, cond, Some(self.id), reason);
        true
    }

    /// Lists an assumption that no condition on the input sizes can state. `what` completes "the operator assumes ...".
    pub fn assume_in_words(&self, what: impl Display) {
        self.engine.claim(ClaimKind::Proviso, raw::Cond::UNKNOWN, Some(self.id), format!("assumes {what}"));
    }

    fn choose(&self, kind: ClaimKind, cond: Cond<'a>, what: &dyn Display) -> bool {
        let engine = self.engine;
        let decided = engine.solver().decide(cond.raw);
        if let Some(truth) = decided {
            return truth;
        }
        let raw = engine.solver().resolve_cond(cond.raw);
        if engine.mode.is_cautious.get() || !cond.indicator().is_exact() {
            engine.doubt(raw.indicator());
            return false;
        }
        let reason = self.reason("assumes", what);
        let is_possible = kind == ClaimKind::Proviso || engine.solver().learn(raw).is_ok();
        if is_possible {
            engine.claim(kind, raw, Some(self.id), reason);
        }
        is_possible
    }

    /// Whether a condition holds on every run, or on none. If a later node settles it, the rule runs again.
    pub fn decide(&self, cond: Cond<'a>) -> Option<bool> {
        let truth = cond.raw.truth().or_else(|| self.engine.solver().decide(cond.raw));
        if truth.is_none() {
            self.engine.doubt(cond.raw.indicator());
        }
        truth
    }

    /// The value of a dim that is the same on every run. If a later node makes it so, the rule runs again.
    pub fn constant(&self, dim: Dim<'a>) -> Option<i64> {
        let value = dim.constant();
        if value.is_none() {
            self.engine.doubt(dim.raw);
            self.blame_dim(dim);
        }
        value
    }

    /// Works a size out once for each truth of a condition that occurs in `subject`, and chooses between the results.
    /// It gives [`Dim::UNKNOWN`] if `subject` has no condition in it. `size` must only compute, and state nothing.
    pub fn by_cases(&self, subject: Dim<'a>, size: impl Fn() -> Dim<'a>) -> Dim<'a> {
        let Some(cond) = self.engine.solver().condition_in(subject.raw) else { return Dim::UNKNOWN };
        let case = |case: Cond| {
            with_panic_put_off(|guard| {
                let scope = self.engine.solver().enter();
                let is_possible = self.engine.solver().learn(case.raw).is_ok();
                let mut result = [is_possible.then(|| guard.run(&size)).flatten().unwrap_or(Dim::UNKNOWN).raw];
                self.engine.solver().portable(&mut result, scope);
                self.dim(result[0])
            })
        };
        self.cond(cond).select(case(self.cond(cond)), case(!self.cond(cond)))
    }

    /// A formula as a dim. `size_of` gives its names their values, and a name that it leaves out means the input size
    /// or the unknown that is called so. The error is a name that has no value.
    pub fn evaluate<'f>(
        &self,
        formula: &'f Formula,
        size_of: impl Fn(&str) -> Option<Dim<'a>>,
    ) -> Result<Dim<'a>, &'f str> {
        let Some(expr) = formula.expr() else { return Ok(Dim::UNKNOWN) };
        // `size_of` may compute with dims, so it must not run while the solver is busy.
        let value_of = |name| size_of(name).map(|size| size.raw).or_else(|| self.engine.dim_named(name));
        let values: FxHashMap<&str, _> = expr.names().into_iter().map(|name| (name, value_of(name))).collect();
        self.engine.solver().import(expr, &mut |name| values[name]).map(|raw| self.dim(raw))
    }

    /// Puts the node in error. `message` completes a sentence that starts with the operator's name.
    #[cold]
    pub fn fail(&self, code: Code, message: impl Display) -> Stop {
        Stop::failure(code, format!("{} {message}", self.operator()))
    }

    /// Says that the standard gives another shape than onnxruntime, which we follow.
    pub fn warn_of_difference(&self, message: impl Display) {
        if self.operator.signature.as_ref().is_some_and(|signature| !signature.standard) {
            return;
        }
        let warning =
            Diagnostic::new(Severity::Warning, Code::RuntimesDiffer, format!("{} {message}", self.operator()));
        self.engine.report(warning.at(self.engine.model.locate(self.id)));
    }
}
