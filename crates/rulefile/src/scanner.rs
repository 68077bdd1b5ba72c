//! The words, quoted names and formulas of a rule file.

use shapecheck_dim::{Expr, is_name};

/// A mistake, and the byte at which it is.
pub(super) struct Fault {
    pub offset: usize,
    pub reason: String,
}

pub(super) type Parsed<T> = Result<T, Fault>;

pub(super) fn fault<T>(offset: usize, reason: impl Into<String>) -> Parsed<T> {
    Err(Fault { offset, reason: reason.into() })
}

/// The line and the column, in characters from 1, of what follows a text.
pub(super) fn place_after(text: &str) -> (usize, usize) {
    let line = text.rsplit('\n').next().unwrap_or_default();
    (text.matches('\n').count() + 1, line.chars().count() + 1)
}

/// Whether a character may stand in a name without quotes.
pub(super) fn is_plain(c: char) -> bool {
    if c.is_ascii() {
        c.is_ascii_alphanumeric() || matches!(c, '_' | '.')
    } else {
        !c.is_whitespace() && !c.is_control()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Scanner<'t> {
    length: usize,
    /// It starts with a token: spaces and comments are skipped after each one.
    rest: &'t str,
    /// Where the last token ended.
    end: usize,
    starts_line: bool,
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut scanner = Self { length: text.len(), rest: text, end: 0, starts_line: true };
        scanner.advance(0);
        scanner
    }

    pub fn offset(&self) -> usize {
        self.length - self.rest.len()
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    /// Whether the next token is the first of its line, or there is none.
    pub fn starts_line(&self) -> bool {
        self.starts_line || self.is_done()
    }

    fn advance(&mut self, bytes: usize) -> &'t str {
        let (token, after) = self.rest.split_at(bytes);
        self.rest = after.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self.rest.trim_start_matches(|c| c != '\n' && c != '\r').trim_start();
        }
        self.end = self.length - after.len();
        self.starts_line = after[..after.len() - self.rest.len()].contains(['\n', '\r']);
        token
    }

    pub fn sees(&self, token: &str) -> bool {
        let is_word = token.starts_with(char::is_alphabetic);
        self.rest.strip_prefix(token).is_some_and(|after| !(is_word && after.starts_with(is_plain)))
    }

    pub fn take(&mut self, token: &str) -> bool {
        self.sees(token).then(|| self.advance(token.len())).is_some()
    }

    pub fn expect(&mut self, token: &str, purpose: &str) -> Parsed<()> {
        if self.take(token) { Ok(()) } else { self.expected(&format!("`{token}` {purpose}")) }
    }

    /// What is missing at the end of a line is reported there, and not at the next token.
    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        match self.rest.chars().next() {
            Some(found) if !self.starts_line || self.end == 0 => {
                fault(self.offset(), format!("expected {what}, but found `{}`", found.escape_debug()))
            }
            _ => fault(self.end, format!("expected {what}")),
        }
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool, what: &str) -> Parsed<&'t str> {
        match self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()) {
            0 => self.expected(what),
            length => Ok(self.advance(length)),
        }
    }

    pub fn word(&mut self, what: &str) -> Parsed<&'t str> {
        self.take_while(is_plain, what)
    }

    /// A name that can stand in a formula.
    pub fn variable(&mut self, what: &str) -> Parsed<&'t str> {
        let (start, word) = (self.offset(), self.word(what)?);
        if is_name(word) { Ok(word) } else { fault(start, format!("`{word}` cannot be the name of a variable")) }
    }

    pub fn integer(&mut self) -> Parsed<i64> {
        let (start, digits) = (self.offset(), self.take_while(|c| c == '-' || is_plain(c), "an integer")?);
        digits.parse().or_else(|_| fault(start, format!("`{digits}` is not an integer that fits 64 bits")))
    }

    /// The domain and the name of an operator.
    pub fn operator(&mut self) -> Parsed<(String, String)> {
        if self.sees("\"") {
            let domain = self.quoted()?;
            self.expect(".", "between the quoted domain and name")?;
            return Ok((domain, self.quoted()?));
        }
        if !self.rest.starts_with(is_plain) {
            return Self { starts_line: false, ..*self }.expected("an operator's name, such as `com.example.Gelu`");
        }
        let start = self.offset();
        let word = self.take_while(|c| is_plain(c) || matches!(c, '-' | ':' | '/'), "an operator's name")?;
        match word.rsplit_once('.').unwrap_or(("", word)) {
            (_, "") => fault(start + word.len(), "expected the operator's name after its domain"),
            (domain, name) => Ok((domain.into(), name.into())),
        }
    }

    /// A text in quotes, in which `\u{22}` stands for the character of that number.
    fn quoted(&mut self) -> Parsed<String> {
        let start = self.offset();
        let Some(inside) = self.rest.strip_prefix('"') else { return self.expected("a name in quotes") };
        let Some(length) = inside.find(['"', '\n']).filter(|&end| inside[end..].starts_with('"')) else {
            return fault(start, "this quote is never closed");
        };
        self.advance(length + 2);
        let mut parts = inside[..length].split('\\');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let escape = part.strip_prefix("u{").and_then(|part| part.split_once('}'));
            let read =
                escape.and_then(|(hex, after)| Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, after)));
            let Some((character, after)) = read else {
                return fault(start, "a backslash in quotes must start an escape such as `\\u{22}`");
            };
            text.push(character);
            text.push_str(after);
        }
        Ok(text)
    }

    /// A formula or a condition, which ends at a comma, a closing bracket, a comment or the end of the line.
    pub fn formula(&mut self, what: &str) -> Parsed<(Expr, &'t str)> {
        let (start, mut depth) = (self.offset(), 0);
        let ends = |c| {
            depth += i64::from(c == '(') - i64::from(c == ')');
            matches!(c, ']' | '#' | '\n' | '\r') || c == ',' && depth == 0 || depth < 0
        };
        let text = self.rest[..self.rest.find(ends).unwrap_or(self.rest.len())].trim_end();
        if text.is_empty() {
            return self.expected(what);
        }
        self.advance(text.len());
        match text.parse::<Expr>() {
            Ok(expr) => Ok((expr, text)),
            Err(error) => {
                let within = text.char_indices().nth(error.column - 1).map_or(text.len(), |(offset, _)| offset);
                fault(start + within, error.message)
            }
        }
    }
}
