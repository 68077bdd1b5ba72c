//! The parser's position, and the smallest pieces of the syntax: punctuation, names, strings and numbers.

use std::str::FromStr;

use super::{Result, SyntaxError};

pub(super) struct Parser<'t> {
    text: &'t str,
    pub at: usize,
    /// The number of graphs around the current position.
    pub depth: usize,
    /// Where each node starts, in the order in which the nodes are encoded.
    pub node_offsets: Vec<usize>,
}

/// Any character outside ASCII may be in a name, since scripts need marks and joiners as well as letters.
fn is_name_part(c: char) -> bool {
    c == '_' || c.is_ascii_alphanumeric() || !(c.is_ascii() || c.is_whitespace() || c.is_control())
}

pub(super) fn is_float_word(word: &str) -> bool {
    ["inf", "infinity", "nan"].iter().any(|special| word.eq_ignore_ascii_case(special))
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, at: 0, depth: 0, node_offsets: Vec::new() }
    }

    pub fn error_at(&self, offset: usize, message: impl Into<String>) -> SyntaxError {
        SyntaxError::at(self.text, offset, message.into())
    }

    /// The error for finding the next token in place of `what`.
    pub fn expected(&mut self, what: &str) -> SyntaxError {
        let found = match (self.peek(), self.peek_word()) {
            (None, _) => "the end of the text".into(),
            (Some(c), "") if c.is_control() => format!("`{}`", c.escape_default()),
            (Some(c), "") => format!("`{c}`"),
            (_, word) => format!("`{word:.40}`"),
        };
        self.error_at(self.at, format!("expected {what}, but found {found}"))
    }

    /// The text after any white space and comments, which are skipped.
    fn rest(&mut self) -> &'t str {
        let mut rest = self.text[self.at..].trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n').map_or("", |(_, after)| after).trim_start();
        }
        self.at = self.text.len() - rest.len();
        rest
    }

    /// Where the next token starts.
    pub fn offset(&mut self) -> usize {
        self.rest();
        self.at
    }

    pub fn peek(&mut self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Items separated by commas, up to and with `close`. There may be none.
    pub fn list(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if self.eat(close) {
                return Ok(());
            }
            if !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
    }

    /// The items of a [`Self::list`].
    pub fn collect<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.list(close, |parser| item(parser).map(|item| items.push(item)))?;
        Ok(items)
    }

    /// The bare name that comes next, or "".
    pub fn peek_word(&mut self) -> &'t str {
        let rest = self.rest();
        if rest.starts_with(|c: char| c.is_ascii_digit()) {
            return "";
        }
        &rest[..rest.find(|c| !is_name_part(c)).unwrap_or(rest.len())]
    }

    /// Takes the bare name that comes next, or "".
    pub fn word(&mut self) -> &'t str {
        let word = self.peek_word();
        self.at += word.len();
        word
    }

    /// A bare or quoted name, if one comes next.
    pub fn optional_name(&mut self) -> Result<Option<String>> {
        if self.peek() == Some('"') {
            return self.string().map(Some);
        }
        Ok(Some(self.word()).filter(|word| !word.is_empty()).map(str::to_owned))
    }

    pub fn name(&mut self) -> Result<String> {
        self.optional_name()?.ok_or_else(|| self.expected("a name"))
    }

    /// A quoted string, in which a backslash stands for the character after it.
    pub fn string(&mut self) -> Result<String> {
        let Some(rest) = self.rest().strip_prefix('"') else { return Err(self.expected("a quoted string")) };
        let (mut chars, mut string) = (rest.chars(), String::new());
        while let Some(c) = chars.next() {
            match c {
                '"' => {
                    self.at = self.text.len() - chars.as_str().len();
                    return Ok(string);
                }
                '\\' => string.extend(chars.next()),
                _ => string.push(c),
            }
        }
        Err(self.error_at(self.at, "this string has no closing quote"))
    }

    /// The text of the number that comes next, or "".
    fn peek_number(&mut self) -> &'t str {
        let text = self.rest();
        let digits = |text: &'t str| text.trim_start_matches(|c: char| c.is_ascii_digit());
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let mut rest = digits(unsigned);
        if rest.len() == unsigned.len() {
            rest = unsigned.trim_start_matches(is_name_part);
            if !is_float_word(&unsigned[..unsigned.len() - rest.len()]) {
                return "";
            }
        } else {
            rest = rest.strip_prefix('.').map_or(rest, digits);
            if let Some(exponent) = rest.strip_prefix(['e', 'E']) {
                rest = digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent));
            }
        }
        &text[..text.len() - rest.len()]
    }

    pub fn at_number(&mut self) -> bool {
        !self.peek_number().is_empty()
    }

    pub fn at_integer(&mut self) -> bool {
        self.at_number() && self.peek_number().bytes().all(|byte| byte == b'-' || byte.is_ascii_digit())
    }

    pub fn integer<T: FromStr>(&mut self) -> Result<T> {
        if self.at_number() { self.number(|_| true) } else { Err(self.expected("an integer")) }
    }

    pub fn float<T: FromStr + Copy + Into<f64>>(&mut self) -> Result<T> {
        let spelled_out = is_float_word(self.peek_number().trim_start_matches('-'));
        let fits = |value: &T| spelled_out || (*value).into().is_finite();
        if self.at_number() { self.number(fits) } else { Err(self.expected("a number")) }
    }

    fn number<T: FromStr>(&mut self, fits: impl Fn(&T) -> bool) -> Result<T> {
        let text = self.peek_number();
        let invalid = || self.error_at(self.at, format!("`{text:.40}` is not a valid {}", std::any::type_name::<T>()));
        let value = text.parse().ok().filter(fits).ok_or_else(invalid)?;
        self.at += text.len();
        Ok(value)
    }
}
