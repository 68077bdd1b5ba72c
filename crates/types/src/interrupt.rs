//! Stopping long work from outside, as Ctrl-C does in Python.
//!
//! Work is stopped by unwinding from a [`checkpoint`], so nothing has to pass an error along. Whatever was being built is
//! dropped, and a lazy result stays unset. A checkpoint must therefore stand only where nothing that outlives the work
//! is half changed. Above all, no scope may be open in the solver of a finished analysis: its facts would stay behind.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

thread_local! {
    static SHOULD_STOP: Cell<Option<fn() -> bool>> = const { Cell::new(None) };
}

/// What the unwinding carries.
struct Interrupt;

/// Runs work on this thread, and gives it up as soon as `should_stop` says so. It may be called for every node.
pub fn interruptible<T>(should_stop: fn() -> bool, work: impl FnOnce() -> T) -> Option<T> {
    let outer = SHOULD_STOP.replace(Some(should_stop));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    SHOULD_STOP.set(outer);
    match outcome {
        Ok(result) => Some(result),
        Err(payload) if is_interrupt(&*payload) => None,
        Err(payload) => resume_unwind(payload),
    }
}

/// Runs work whose checkpoints must not stop it, since its caller has a scope open.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let outer = SHOULD_STOP.take();
    let result = work();
    SHOULD_STOP.set(outer);
    result
}

/// A place at which [`interruptible`] work may end.
#[inline]
pub fn checkpoint() {
    if SHOULD_STOP.get().is_some_and(|should_stop| should_stop()) {
        resume_unwind(Box::new(Interrupt));
    }
}

/// Whether what was caught comes from a checkpoint, and so must go on unwinding.
pub fn is_interrupt(payload: &(dyn Any + Send)) -> bool {
    payload.is::<Interrupt>()
}
