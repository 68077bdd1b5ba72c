//! The grammar of a rule file, and the check that every variable gets a value.

use std::collections::{HashMap, HashSet};

use shapecheck_dim::Expr;
use shapecheck_engine::{ElemType, MAX_RANK};

use super::scanner::{Parsed, Scanner, fault, is_plain, place_after};
use super::{Axes, Elem, Input, IntAttribute, Pattern, Signature};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Attribute,
    Size,
    Unknown,
    Elem,
    Rest,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Attribute => "an attribute",
            Self::Size => "a size",
            Self::Unknown => "an unknown size",
            Self::Elem => "an element type",
            Self::Rest => "a run of axes",
        }
    }
}

pub(super) fn file(text: &str) -> Parsed<Vec<Signature>> {
    let (mut scanner, mut signatures, mut starts) = (Scanner::new(text), Vec::new(), HashMap::new());
    while !scanner.is_done() {
        let start = scanner.offset();
        let mut parser = Parser { scanner, variables: HashMap::new(), uses: Vec::new(), in_inputs: true };
        let signature = parser.signature()?;
        if let Some(first) = starts.insert((signature.domain.clone(), signature.name.clone()), start) {
            let (line, _) = place_after(&text[..first]);
            return fault(start, format!("{} already has a signature, on line {line}", signature.name));
        }
        signatures.push(signature);
        scanner = parser.scanner;
    }
    Ok(signatures)
}

/// The reader of one signature.
struct Parser<'t> {
    scanner: Scanner<'t>,
    variables: HashMap<String, Kind>,
    /// The variables that must get a value somewhere, each with its offset.
    uses: Vec<(String, Kind, usize)>,
    in_inputs: bool,
}

impl Parser<'_> {
    fn signature(&mut self) -> Parsed<Signature> {
        let (domain, name) = self.scanner.operator()?;
        let domain = shapecheck_onnx::plain_domain(&domain).to_owned();
        let mut signature = Signature { domain, name, ..Signature::default() };
        if self.scanner.take("<") {
            signature.attributes = self.list(">", Self::attribute)?;
        }
        self.scanner.expect("(", "before the inputs")?;
        let mut names = HashSet::new();
        let inputs = self.list(")", |parser| parser.unless_more(|parser| parser.input(&mut names)))?;
        signature.more_inputs = matches!(inputs.last(), Some(None));
        signature.inputs = inputs.into_iter().flatten().collect();
        self.check_uses()?;

        self.in_inputs = false;
        self.scanner.expect("->", "before the outputs")?;
        let output = |parser: &mut Self| parser.unless_more(Self::pattern);
        let outputs = if self.scanner.take("(") { self.list(")", output)? } else { self.separated(output)? };
        signature.more_outputs = matches!(outputs.last(), Some(None));
        signature.outputs = outputs.into_iter().flatten().collect();
        if self.scanner.take("where") {
            signature.conditions = self.separated(Self::condition)?;
        }
        if !self.scanner.starts_line() {
            return self.scanner.expected("`,`, `where` or the end of the line");
        }
        self.check_uses().map(|()| signature)
    }

    /// Items with commas between them, up to a closing bracket.
    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.scanner.take(close) {
            items.push(item(self)?);
            if !self.scanner.take(",") && !self.scanner.sees(close) {
                return self.scanner.expected(&format!("`,` or `{close}`"));
            }
        }
        Ok(items)
    }

    /// One item, and another after each comma.
    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.scanner.take(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// An item, or `None` for the `...` that ends a list.
    fn unless_more<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let start = self.scanner.offset();
        match (self.scanner.take("..."), self.scanner.sees(",")) {
            (true, true) => fault(start, "`...` must come last"),
            (true, false) => Ok(None),
            (false, _) => item(self).map(Some),
        }
    }

    fn attribute(&mut self) -> Parsed<IntAttribute> {
        let mut ahead = self.scanner;
        let name = ahead.word("an attribute's name")?.into();
        if !ahead.take("[") {
            return Ok(IntAttribute { name, is_list: false, variables: vec![self.attribute_variable()?] });
        }
        self.scanner = ahead;
        Ok(IntAttribute { name, is_list: true, variables: self.list("]", Self::attribute_variable)? })
    }

    fn attribute_variable(&mut self) -> Parsed<(String, Option<i64>)> {
        let (start, name) = (self.scanner.offset(), self.scanner.variable("a name")?);
        if self.variables.insert(name.into(), Kind::Attribute).is_some() {
            return fault(start, format!("`{name}` is listed twice"));
        }
        Ok((name.into(), self.scanner.take("=").then(|| self.scanner.integer()).transpose()?))
    }

    fn input(&mut self, names: &mut HashSet<String>) -> Parsed<Input> {
        let (start, name) = (self.scanner.offset(), self.scanner.word("an input, such as `x: T[n, c]`")?);
        if !names.insert(name.into()) {
            return fault(start, format!("there are two inputs named `{name}`"));
        }
        let is_optional = self.scanner.take("?");
        self.scanner.expect(":", "between the input's name and its type")?;
        Ok(Input { name: name.into(), is_optional, pattern: self.pattern()? })
    }

    fn pattern(&mut self) -> Parsed<Option<Pattern>> {
        let start = self.scanner.offset();
        let elem = if self.scanner.take("?") { Elem::Any } else { self.elem()? };
        if matches!(elem, Elem::Any) && !self.scanner.sees("[") {
            return Ok(None);
        }
        self.scanner.expect("[", "and a shape after the element type")?;
        let mut has_rest = false;
        let axes = self.list("]", |parser| {
            let (start, axes) = (parser.scanner.offset(), parser.axes()?);
            if matches!(axes, Axes::Rest(_)) && std::mem::replace(&mut has_rest, true) && parser.in_inputs {
                return fault(start, "an input can have only one run of axes");
            }
            Ok(axes)
        })?;
        if axes.len() > MAX_RANK {
            return fault(start, format!("a shape may have at most {MAX_RANK} axes"));
        }
        Ok(Some(Pattern { elem, axes }))
    }

    fn elem(&mut self) -> Parsed<Elem> {
        let (start, name) = (self.scanner.offset(), self.scanner.word("a type, such as `float[n, 3]`")?);
        if let Some(elem) = ElemType::from_name(name) {
            return Ok(Elem::Fixed(elem));
        }
        if self.variables.get(name) == Some(&Kind::Attribute) {
            return Ok(Elem::Attribute(name.into()));
        }
        if name.len() > 1 && name.starts_with(|c: char| c.is_ascii_lowercase()) {
            let advice = "use one such as float, float16, double or int64, or a variable such as T";
            return fault(start, format!("`{name}` is not an element type: {advice}"));
        }
        self.mention(name, Kind::Elem, start).map(|()| Elem::Variable(name.into()))
    }

    fn axes(&mut self) -> Parsed<Axes> {
        let ends = |scanner: &Scanner| scanner.sees(",") || scanner.sees("]");
        if self.scanner.take("*") {
            return Ok(Axes::Rest(Vec::new()));
        }
        if self.scanner.take("...") {
            return Ok(Axes::Rest(if ends(&self.scanner) { Vec::new() } else { self.rests()? }));
        }
        if self.scanner.take("?") {
            if ends(&self.scanner) {
                return Ok(Axes::Unknown(None));
            }
            let (start, name) = (self.scanner.offset(), self.scanner.variable("`,`, `]` or a name")?);
            if self.in_inputs {
                return fault(start, "only an output can name an unknown size: leave out the `?`");
            }
            return self.define(name, Kind::Unknown, start).map(|()| Axes::Unknown(Some(name.into())));
        }
        let (start, (expr, text)) = (self.scanner.offset(), self.scanner.formula("a size or `]`")?);
        match &expr {
            _ if expr.is_condition() => return fault(start, "this is a condition: put it after `where`"),
            Expr::Int(..0) => return fault(start, "a size cannot be negative; `?` is any size"),
            Expr::Name(name) => self.mention(name, Kind::Size, start)?,
            _ => self.use_names(&expr, text, start),
        }
        Ok(Axes::Size(expr))
    }

    /// What follows `...`: a name, or `broadcast` of several.
    fn rests(&mut self) -> Parsed<Vec<String>> {
        let rest = |parser: &mut Self| {
            let (start, name) = (parser.scanner.offset(), parser.scanner.variable("a name for the axes")?);
            parser.mention(name, Kind::Rest, start).map(|()| name.to_owned())
        };
        let mut ahead = self.scanner;
        if !(ahead.take("broadcast") && ahead.take("(")) {
            return Ok(vec![rest(self)?]);
        }
        if self.in_inputs {
            return fault(self.scanner.offset(), "only an output can have a broadcast");
        }
        self.scanner = ahead;
        let names = self.separated(rest)?;
        self.scanner.expect(")", "after the names").map(|()| names)
    }

    fn condition(&mut self) -> Parsed<Expr> {
        let (start, (expr, text)) = (self.scanner.offset(), self.scanner.formula("a condition")?);
        if !expr.is_condition() {
            return fault(start, "a condition needs a comparison, as in `c % groups == 0`");
        }
        self.use_names(&expr, text, start);
        Ok(expr)
    }

    /// A variable that stands alone: an input gives it its value, and an output reads it.
    fn mention(&mut self, name: &str, kind: Kind, offset: usize) -> Parsed<()> {
        if self.in_inputs {
            return self.define(name, kind, offset);
        }
        self.uses.push((name.into(), kind, offset));
        Ok(())
    }

    fn define(&mut self, name: &str, kind: Kind, offset: usize) -> Parsed<()> {
        check_kind(name, *self.variables.entry(name.into()).or_insert(kind), kind, offset)
    }

    fn use_names(&mut self, expr: &Expr, text: &str, start: usize) {
        let (mut offsets, mut offset) = (HashMap::new(), start);
        for piece in text.split_inclusive(|c| !is_plain(c)) {
            offsets.entry(piece.trim_end_matches(|c| !is_plain(c))).or_insert(offset);
            offset += piece.len();
        }
        let at = |name: &str| (name.to_owned(), Kind::Size, offsets.get(name).copied().unwrap_or(start));
        self.uses.extend(expr.names().into_iter().map(at));
    }

    fn check_uses(&mut self) -> Parsed<()> {
        self.uses.drain(..).try_for_each(|(name, kind, offset)| match self.variables.get(&name) {
            Some(&defined) => check_kind(&name, defined, kind, offset),
            None if kind == Kind::Size => {
                fault(offset, format!("`{name}` has no value: it is neither an attribute nor a whole axis of an input"))
            }
            None => fault(offset, format!("`{name}` has no value: no input has it")),
        })
    }
}

fn check_kind(name: &str, defined: Kind, used: Kind, offset: usize) -> Parsed<()> {
    if defined == used || matches!((defined, used), (Kind::Attribute | Kind::Unknown, Kind::Size)) {
        return Ok(());
    }
    fault(offset, format!("`{name}` is {}, so it cannot also be {}", defined.name(), used.name()))
}
