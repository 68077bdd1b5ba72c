//! What a rule may require, assume and ask, and how it fails.

use std::fmt::Display;

use shapecheck_dim as raw;

use super::{Cond, Dim, Node, Outcome, Shape, Stop};
use crate::engine::log::ClaimKind;
use crate::{Code, Diagnostic, Severity};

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
        Ok(if a.is_known() { self.dim(a.resolved()) } else { b })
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
        Ok(a.broadcast(b))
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
        if cond == raw::Cond::TRUE || cond == raw::Cond::UNKNOWN {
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
        if engine.solver().learn(cond).is_ok() {
            engine.claim(ClaimKind::Requirement, cond, Some(self.id), reason);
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
    pub(crate) fn leave_unchecked(&self) {
        if !self.engine.rehearsing.get() {
            self.engine.unproved.borrow_mut().insert(self.id);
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
    pub(crate) fn provided(&self, cond: Cond<'a>, what: impl Display) -> bool {
        cond.raw == raw::Cond::TRUE || self.choose(ClaimKind::Proviso, cond, &what)
    }

    fn choose(&self, kind: ClaimKind, cond: Cond<'a>, what: &dyn Display) -> bool {
        let engine = self.engine;
        let decided = engine.solver().decide(cond.raw);
        if let Some(truth) = decided {
            return truth;
        }
        let raw = engine.solver().resolve_cond(cond.raw);
        if engine.cautious.get() || !cond.indicator().is_exact() {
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
    pub(crate) fn by_cases(&self, subject: Dim<'a>, size: impl Fn() -> Dim<'a>) -> Dim<'a> {
        let Some(cond) = self.engine.solver().condition_in(subject.raw) else { return Dim::UNKNOWN };
        let case = |case: Cond| {
            let scope = self.engine.solver().enter();
            let is_possible = self.engine.solver().learn(case.raw).is_ok();
            let mut result = [if is_possible { size().raw } else { raw::Dim::Unknown }];
            self.engine.solver().portable(&mut result, scope);
            self.dim(result[0])
        };
        self.cond(cond).select(case(self.cond(cond)), case(!self.cond(cond)))
    }

    /// Puts the node in error. `message` completes a sentence that starts with the operator's name.
    #[cold]
    pub fn fail(&self, code: Code, message: impl Display) -> Stop {
        Stop::failure(code, format!("{} {message}", self.operator()))
    }

    /// Says that the standard gives another shape than onnxruntime, which we follow.
    pub(crate) fn warn_of_difference(&self, message: impl Display) {
        if self.operator.signature.as_ref().is_some_and(|signature| !signature.standard) {
            return;
        }
        let warning =
            Diagnostic::new(Severity::Warning, Code::RuntimesDiffer, format!("{} {message}", self.operator()));
        self.engine.report(warning.at(self.engine.locate(self.id)));
    }
}
