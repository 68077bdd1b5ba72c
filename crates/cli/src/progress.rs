//! A progress bar on standard error, if that is a terminal and the work takes long.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use shapecheck::{Progress, Stage};

/// Shorter work shows no bar.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Bar {
    bar: ProgressBar,
    started: Instant,
}

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:10} {wide_bar} {percent:>3}%").expect("the template is valid");
        Self { bar: ProgressBar::no_length().with_style(style), started: Instant::now() }
    }

    pub fn show(&self, progress: Progress) -> ControlFlow<()> {
        if self.started.elapsed() >= PATIENCE {
            self.bar.update(|state| {
                state.set_len(progress.total);
                state.set_pos(progress.done);
            });
            self.bar.set_message(if progress.stage == Stage::Writing { "writing" } else { "folding" });
        }
        ControlFlow::Continue(())
    }

    pub fn clear(&self) {
        if self.bar.length().is_some() {
            self.bar.finish_and_clear();
        }
    }
}
