//! Running the library without the GIL, and stopping it when Python has an exception to raise.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use shapecheck::{Error, interruptible};

use crate::errors::exception;

/// How often long work takes the GIL to look for Ctrl-C.
const LOOK_EVERY: Duration = Duration::from_millis(50);

thread_local! {
    /// What a rule or a signal's handler has raised, on its way past the engine.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
    static NEXT_LOOK: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// A rule on another thread may need the GIL while it holds an analysis's lock, so no job may keep the GIL.
pub fn work<T: Send>(py: Python, job: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    let result = py.detach(|| interruptible(should_stop, job));
    NEXT_LOOK.set(None);
    match (RAISED.take(), result) {
        (Some(raised), _) => Err(raised),
        (None, result) => result.unwrap_or(Err(Error::Cancelled)).map_err(exception),
    }
}

/// Ends the work of this thread, which then raises this exception.
pub fn raise_later(error: PyErr) {
    RAISED.set(Some(error));
}

pub fn is_raising() -> bool {
    RAISED.with_borrow(Option::is_some)
}

fn should_stop() -> bool {
    let now = Instant::now();
    if NEXT_LOOK.get().is_none_or(|due| due <= now) && !is_raising() {
        let has_waited = NEXT_LOOK.replace(Some(now + LOOK_EVERY)).is_some();
        if has_waited && let Err(error) = Python::attach(|py| py.check_signals()) {
            raise_later(error);
        }
    }
    is_raising()
}
