//! The two streams, the styles and the exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use shapecheck::{Analysis, Diagnostic, Severity};

pub const HEADING: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

pub const STANDARD_OUTPUT: &str = "/dev/stdout";

/// The most diagnostics that are shown. JSON has them all.
const MAX_DIAGNOSTICS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Consistent = 0,
    InError = 1,
    Unusable = 2,
}

impl Status {
    pub fn of(analysis: &Analysis) -> Self {
        if analysis.is_consistent() { Self::Consistent } else { Self::InError }
    }
}

/// Why a command could not do its work. Help ends one early too.
pub enum Failure {
    Usage(clap::Error),
    Message(String),
}

impl Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Usage(error) => error.fmt(f),
            Self::Message(message) => message.fmt(f),
        }
    }
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Self {
        Self::Usage(error)
    }
}

impl From<shapecheck::Error> for Failure {
    fn from(error: shapecheck::Error) -> Self {
        Self::Message(error.to_string())
    }
}

pub struct Console<'s> {
    out: io::BufWriter<&'s mut dyn Write>,
    err: &'s mut dyn Write,
    /// The first failure to write the results. Nothing is written after it.
    broken: Option<io::Error>,
    /// Whether a file is written to standard output, so that the results go to standard error.
    is_diverted: bool,
    /// Whether the process ends with the command.
    pub is_last: bool,
}

impl<'s> Console<'s> {
    pub fn new(out: &'s mut dyn Write, err: &'s mut dyn Write) -> Self {
        Self { out: io::BufWriter::with_capacity(1 << 16, out), err, broken: None, is_diverted: false, is_last: false }
    }

    /// Keeps the results out of a file that is about to be written.
    pub fn make_way_for(&mut self, target: &Path) {
        self.is_diverted = target == Path::new(STANDARD_OUTPUT);
    }

    /// Writes results.
    pub fn print(&mut self, text: impl Display) {
        if self.broken.is_none() {
            self.broken = if self.is_diverted { write!(self.err, "{text}") } else { write!(self.out, "{text}") }.err();
        }
    }

    pub fn line(&mut self, text: impl Display) {
        self.print(format_args!("{text}\n"));
    }

    fn flush(&mut self) {
        if self.broken.is_none() {
            self.broken = self.out.flush().err();
        }
    }

    /// Writes to standard error, after the results so far.
    pub fn tell(&mut self, text: impl Display) {
        self.flush();
        // With standard error gone, there is nobody left to tell.
        _ = self.err.write_all(format!("{text}\n").as_bytes());
    }

    /// Sends to standard error what `print` writes as results.
    pub fn aside(&mut self, print: impl FnOnce(&mut Console)) {
        self.flush();
        let mut nowhere = io::sink();
        let mut aside = Console::new(self.err, &mut nowhere);
        print(&mut aside);
        aside.flush();
    }

    pub fn complain(&mut self, style: Style, heading: &str, message: impl Display) {
        let style = style.bold();
        self.tell(format_args!("{style}{heading}{style:#}: {message}"));
    }

    pub fn diagnostics(&mut self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics.iter().take(MAX_DIAGNOSTICS) {
            let style = match diagnostic.severity {
                Severity::Error => BAD,
                Severity::Warning => DOUBTFUL,
                _ => Style::new(),
            };
            let text = diagnostic.to_string();
            let (heading, rest) = text.split_once(": ").unwrap_or_default();
            self.complain(style, heading, rest);
        }
        if let Some(more @ 1..) = diagnostics.len().checked_sub(MAX_DIAGNOSTICS) {
            self.tell(format_args!("and {}; --json lists them all", count(more, "more diagnostic")));
        }
    }

    /// The status of a command that is done with its analysis. The system frees that faster than we can.
    pub fn conclude(&self, analysis: Analysis) -> Status {
        let status = Status::of(&analysis);
        if self.is_last {
            std::mem::forget(analysis);
        }
        status
    }

    pub fn fail(&mut self, failure: Failure) -> Status {
        match failure {
            Failure::Usage(help) if !help.use_stderr() => {
                self.print(help.render().ansi());
                return Status::Consistent;
            }
            Failure::Usage(error) => self.tell(error.render().ansi().to_string().trim_end()),
            Failure::Message(message) => self.complain(BAD, "error", message),
        }
        Status::Unusable
    }

    pub fn finish(mut self, outcome: Result<Status, Failure>) -> u8 {
        let status = outcome.unwrap_or_else(|failure| self.fail(failure));
        self.flush();
        // A reader that has seen enough closes the pipe.
        match self.broken.as_ref().filter(|error| error.kind() != io::ErrorKind::BrokenPipe).map(ToString::to_string) {
            Some(error) => self.fail(Failure::Message(format!("cannot write the results: {error}"))) as u8,
            None => status as u8,
        }
    }
}

/// "1 value", "2 values".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
