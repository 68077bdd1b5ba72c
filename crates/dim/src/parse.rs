//! Reading formulas and conditions, in Python's spelling or SymPy's.

use std::str::FromStr;

use crate::Arithmetic::{self, Add, FloorDiv, Mod, Mul, Sub};
use crate::{Comparison, Expr};

const MAX_NESTING: usize = 64;
const MAX_OPERANDS: usize = 1000;
const MAX_EXPONENT: i64 = 8;

/// Python's keywords, and the functions of a formula.
const RESERVED: [&str; 37] = [
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del",
    "elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda", "max", "min",
    "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield",
];

fn starts_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn continues_name(c: char) -> bool {
    starts_name(c) || c.is_ascii_digit() || c == '.'
}

/// Whether `text` can stand for a variable in a formula.
pub fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(continues_name) && !RESERVED.contains(&text)
}

/// The letters and digits of a text, with `_` between the runs.
pub fn identifier(text: &str) -> String {
    let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let joined = words.join("_");
    if joined.starts_with(|c: char| c.is_ascii_alphabetic()) { joined } else { format!("size_{joined}") }
}

/// Why a text is not a formula or a condition.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} at column {column}")]
pub struct ParseError {
    /// The place, in characters from 1.
    pub column: usize,
    /// What is wrong there.
    pub message: String,
}

impl FromStr for Expr {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut parser = Parser { text, rest: text, nesting: 0, operands: 0 };
        let expr = parser.disjunction()?.floor();
        match parser.rest.trim_start().chars().next() {
            None => Ok(expr),
            Some(extra) => Err(parser.error(format!("unexpected `{}`", extra.escape_debug()))),
        }
    }
}

/// SymPy's `/` is exact, so a value is a fraction until it is rounded.
#[derive(Clone)]
struct Fraction {
    numerator: Expr,
    denominator: Expr,
}

impl From<Expr> for Fraction {
    fn from(numerator: Expr) -> Self {
        Self { numerator, denominator: Expr::Int(1) }
    }
}

/// `a*b`, for scaling by a denominator, which is mostly 1.
fn scaled(a: Expr, b: &Expr) -> Expr {
    match (&a, b) {
        (_, Expr::Int(1)) => a,
        (Expr::Int(1), _) => b.clone(),
        _ => Expr::binary(a, Mul, b.clone()),
    }
}

impl Fraction {
    fn is_whole(&self) -> bool {
        self.denominator == Expr::Int(1)
    }

    fn floor(self) -> Expr {
        if self.is_whole() { self.numerator } else { Expr::binary(self.numerator, FloorDiv, self.denominator) }
    }

    fn negated(self) -> Self {
        let numerator = match self.numerator {
            Expr::Int(value) if value > 0 => Expr::Int(-value),
            other => Expr::Neg(other.into()),
        };
        Self { numerator, ..self }
    }

    fn inverse(self) -> Self {
        Self { numerator: self.denominator, denominator: self.numerator }
    }

    fn combine(self, op: Arithmetic, other: Self) -> Self {
        if op != Mul && op != FloorDiv && self.denominator == other.denominator {
            return Self { numerator: Expr::binary(self.numerator, op, other.numerator), ..self };
        }
        let denominator = scaled(self.denominator.clone(), &other.denominator);
        if op == Mul {
            return Self { numerator: Expr::binary(self.numerator, Mul, other.numerator), denominator };
        }
        let (a, b) = (scaled(self.numerator, &other.denominator), scaled(other.numerator, &self.denominator));
        let numerator = Expr::binary(a, op, b);
        if op == FloorDiv { numerator.into() } else { Self { numerator, denominator } }
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    nesting: usize,
    operands: usize,
}

type Parsed<T = Fraction> = Result<T, ParseError>;

/// The nodes of a tree, counted only up to `limit`: fractions and powers repeat their parts.
fn size_within(expr: &Expr, limit: usize) -> Option<usize> {
    expr.operands().iter().try_fold(1, |size, operand| Some(size + size_within(operand, limit.checked_sub(size)?)?))
}

impl<'a> Parser<'a> {
    fn error(&self, message: impl Into<String>) -> ParseError {
        let read = &self.text[..self.text.len() - self.rest.trim_start().len()];
        ParseError { column: read.chars().count() + 1, message: message.into() }
    }

    fn too_long(&self) -> ParseError {
        self.error(format!("the formula has more than {MAX_OPERANDS} parts"))
    }

    fn take(&mut self, token: &str) -> bool {
        let is_word = token.starts_with(starts_name);
        let after =
            self.rest.trim_start().strip_prefix(token).filter(|rest| !(is_word && rest.starts_with(continues_name)));
        after.inspect(|rest| self.rest = rest).is_some()
    }

    fn take_one_of<T: Copy>(&mut self, tokens: &[(&str, T)]) -> Option<T> {
        tokens.iter().find(|(token, _)| self.take(token)).map(|&(_, meaning)| meaning)
    }

    fn take_while(&mut self, belongs: fn(char) -> bool) -> &'a str {
        let rest = self.rest.trim_start();
        let (token, rest) = rest.split_at(rest.find(|c| !belongs(c)).unwrap_or(rest.len()));
        self.rest = rest;
        token
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(self.error(format!("the formula is nested more than {MAX_NESTING} deep")));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    fn combine(&self, left: Fraction, op: Arithmetic, right: Fraction) -> Parsed {
        let repeats = !left.is_whole() || !right.is_whole();
        let combined = left.combine(op, right);
        if repeats { self.bounded(combined) } else { Ok(combined) }
    }

    fn bounded(&self, value: Fraction) -> Parsed {
        let fits = |expr| size_within(expr, 2 * MAX_OPERANDS).is_some();
        if fits(&value.numerator) && fits(&value.denominator) { Ok(value) } else { Err(self.too_long()) }
    }

    fn whole(&self, value: Fraction) -> Parsed<Expr> {
        if value.is_whole() {
            Ok(value.numerator)
        } else {
            Err(self.error("`/` is exact here: round with `//` or `floor`"))
        }
    }

    fn joined(
        &mut self,
        word: &str,
        part: fn(&mut Self) -> Parsed,
        join: fn(std::sync::Arc<[Expr]>) -> Expr,
    ) -> Parsed {
        let first = part(self)?;
        let mut others = Vec::new();
        while self.take(word) {
            others.push(part(self)?.floor());
        }
        Ok(if others.is_empty() { first } else { join([first.floor()].into_iter().chain(others).collect()).into() })
    }

    fn disjunction(&mut self) -> Parsed {
        self.joined("or", |parser| parser.joined("and", Self::negation, Expr::And), Expr::Or)
    }

    fn negation(&mut self) -> Parsed {
        if self.take("not") {
            Ok(Expr::Not(self.nested(Self::negation)?.floor().into()).into())
        } else {
            self.comparison()
        }
    }

    fn comparison(&mut self) -> Parsed {
        use Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
        let mut left = self.sum()?;
        let negated = self.take("not");
        if self.take("in") {
            let subject = self.whole(left)?;
            let options = self.arguments()?.into_iter().map(|option| self.whole(option)).collect::<Parsed<Vec<_>>>()?;
            let member = Expr::In([subject].into_iter().chain(options).collect());
            return Ok(if negated { Expr::Not(member.into()) } else { member }.into());
        } else if negated {
            return Err(self.error("expected `in`"));
        }
        let mut links = Vec::new();
        while let Some(op) = self.take_one_of(&[("==", Eq), ("!=", Ne), ("<=", Le), (">=", Ge), ("<", Lt), (">", Gt)]) {
            let right = self.sum()?;
            links.push(Expr::compare(self.whole(left)?, op, self.whole(right.clone())?));
            left = right;
        }
        match links.len() {
            0 => Ok(left),
            1 => Ok(links.swap_remove(0).into()),
            _ => self.bounded(Expr::And(links.into()).into()),
        }
    }

    fn sum(&mut self) -> Parsed {
        let mut sum = self.product()?;
        while let Some(op) = self.take_one_of(&[("+", Add), ("-", Sub)]) {
            let term = self.product()?;
            sum = self.combine(sum, op, term)?;
        }
        Ok(sum)
    }

    fn product(&mut self) -> Parsed {
        let operators = [("//", (FloorDiv, false)), ("/", (Mul, true)), ("*", (Mul, false)), ("%", (Mod, false))];
        let mut product = self.signed()?;
        while let Some((op, inverted)) = self.take_one_of(&operators) {
            let factor = self.signed()?;
            product = self.combine(product, op, if inverted { factor.inverse() } else { factor })?;
        }
        Ok(product)
    }

    fn signed(&mut self) -> Parsed {
        match self.take_one_of(&[("-", true), ("+", false)]) {
            Some(true) if self.take_least_magnitude() => self.count_operand().map(|()| Expr::Int(i64::MIN).into()),
            Some(true) => Ok(self.nested(Self::signed)?.negated()),
            Some(false) => self.nested(Self::signed),
            None => self.power(),
        }
    }

    /// Takes the one number that fits 64 bits only once it is negated.
    fn take_least_magnitude(&mut self) -> bool {
        let mut ahead = self.error_site();
        let found = ahead.take_while(continues_name).parse() == Ok(i64::MIN.unsigned_abs());
        if found {
            self.rest = ahead.rest;
        }
        found
    }

    fn count_operand(&mut self) -> Parsed<()> {
        self.operands += 1;
        if self.operands > MAX_OPERANDS { Err(self.too_long()) } else { Ok(()) }
    }

    fn power(&mut self) -> Parsed {
        let base = self.primary()?;
        if !self.take("**") {
            return Ok(base);
        }
        match self.primary()? {
            Fraction { numerator: Expr::Int(exponent @ 1..=MAX_EXPONENT), denominator: Expr::Int(1) } => {
                (1..exponent).try_fold(base.clone(), |power, _| self.bounded(power.combine(Mul, base.clone())))
            }
            _ => Err(self.error(format!("an exponent must be a number from 1 to {MAX_EXPONENT}"))),
        }
    }

    fn arguments(&mut self) -> Parsed<Vec<Fraction>> {
        if !self.take("(") {
            return Err(self.error("expected `(`"));
        }
        let mut arguments = vec![self.nested(Self::disjunction)?];
        while self.take(",") && !self.rest.trim_start().starts_with(')') {
            arguments.push(self.nested(Self::disjunction)?);
        }
        if self.take(")") { Ok(arguments) } else { Err(self.error("expected `)`")) }
    }

    fn primary(&mut self) -> Parsed {
        self.count_operand()?;
        let start = self.error_site();
        match self.rest.trim_start().chars().next() {
            Some('(') => match <[_; 1]>::try_from(self.arguments()?) {
                Ok([inner]) => Ok(inner),
                Err(_) => Err(start.error("a list can only follow `in`")),
            },
            Some('0'..='9') => match self.take_while(continues_name).parse() {
                Ok(value) => Ok(Expr::Int(value).into()),
                Err(_) => Err(start.error("expected a whole number that fits 64 bits")),
            },
            Some(first) if starts_name(first) => match self.take_while(continues_name) {
                function if self.rest.trim_start().starts_with('(') => {
                    let arguments = self.arguments()?;
                    start.call(function, arguments)
                }
                name if is_name(name) => Ok(Expr::Name(name.into()).into()),
                word => Err(start.error(format!("`{word}` cannot be a name"))),
            },
            _ => Err(self.error("expected a number, a name or `(`")),
        }
    }

    fn error_site(&self) -> Self {
        Self { ..*self }
    }

    fn call(&self, function: &str, mut arguments: Vec<Fraction>) -> Parsed {
        let whole = |all: Vec<Fraction>| all.into_iter().map(|value| self.whole(value)).collect::<Parsed<_>>();
        Ok(match (function, arguments.len()) {
            ("min" | "Min", 2..) => Expr::Min(whole(arguments)?).into(),
            ("max" | "Max", 2..) => Expr::Max(whole(arguments)?).into(),
            ("floor", 1) => arguments.swap_remove(0).floor().into(),
            ("ceil" | "ceiling", 1) => Expr::Neg(arguments.swap_remove(0).negated().floor().into()).into(),
            ("mod" | "Mod", 2) => self.combine(arguments.swap_remove(0), Mod, arguments.swap_remove(0))?,
            (_, count) => return Err(self.error(format!("there is no function `{function}` of {count} arguments"))),
        })
    }
}
