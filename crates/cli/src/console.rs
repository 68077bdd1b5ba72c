//! The two streams, the styles and the exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use shapecheck::{Analysis, Diagnostic, Severity};
use shapecheck_onnx::STANDARD_OUTPUT;

pub const HEADING: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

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
    /// The columns of standard output and of standard error, for each that is a terminal.
    pub widths: [Option<usize>; 2],
}

impl<'s> Console<'s> {
    pub fn new(out: &'s mut dyn Write, err: &'s mut dyn Write) -> Self {
        let out = io::BufWriter::with_capacity(1 << 16, out);
        Self { out, err, broken: None, is_diverted: false, is_last: false, widths: [None; 2] }
    }

    /// Keeps the results out of a file that is about to be written.
    pub fn make_way_for(&mut self, target: &Path) {
        self.is_diverted = target == Path::new(STANDARD_OUTPUT);
    }

    /// The columns that results must fit in.
    pub fn width(&self) -> Option<usize> {
        self.widths[usize::from(self.is_diverted)]
    }

    /// Writes results as they are.
    pub fn print(&mut self, text: impl Display) {
        if self.broken.is_none() {
            self.broken = if self.is_diverted { write!(self.err, "{text}") } else { write!(self.out, "{text}") }.err();
        }
    }

    /// Writes results for people, wrapped to the terminal.
    pub fn line(&mut self, text: impl Display) {
        self.print(wrapped(text, self.width()));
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
        _ = self.err.write_all(wrapped(text, self.widths[1]).as_bytes());
    }

    /// Sends to standard error what `print` writes as results.
    pub fn aside(&mut self, print: impl FnOnce(&mut Console)) {
        self.flush();
        let mut nowhere = io::sink();
        let mut aside = Console::new(self.err, &mut nowhere);
        aside.widths[0] = self.widths[1];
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

    /// For a command that is done with its analysis. The system frees that faster than we can.
    pub fn let_go(&self, analysis: Analysis) {
        if self.is_last {
            std::mem::forget(analysis);
        }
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

/// A text with its newline. What does not fit goes on below, a little further in than its line began.
fn wrapped(text: impl Display, width: Option<usize>) -> String {
    let text = format!("{text}\n");
    let Some(width) = width else { return text };
    let line = |line: &str| fill(line, width, 0, line.len() - line.trim_start().len() + 2) + "\n";
    text.lines().map(line).collect()
}

/// Breaks a line at its spaces alone, so that a name can still be copied. Its first part has `first` columns before it,
/// and each further one `rest`.
pub fn fill(line: &str, width: usize, first: usize, rest: usize) -> String {
    let (first, rest) = (" ".repeat(first), " ".repeat(rest));
    let options = textwrap::Options::new(width).initial_indent(&first).subsequent_indent(&rest);
    textwrap::fill(line, options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation))
}

/// "1 value", "2 values".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
