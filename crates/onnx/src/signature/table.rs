//! Searches and parses the table that `scripts/signatures.py` generates and describes.
//!
//! The text is searched in place, so a process pays only for the operators that its model uses.

use super::{Arity, AttributeKind, AttributeSpec, Constraint, Default, ElemSet, Parameter, Signature};

const TABLE: &str = include_str!("../../signatures.tsv");

/// The newest version of an operator that is no newer than `opset`. The domain of `ai.onnx` is empty.
pub fn lookup(domain: &str, name: &str, opset: i64) -> Option<Signature> {
    let (_, line) = history(domain, name).take_while(|&(since, _)| since <= opset).last()?;
    signature(line)
}

/// The opsets that introduced or changed an operator, oldest first.
pub fn versions(domain: &str, name: &str) -> Vec<i64> {
    history(domain, name).map(|(since, _)| since).filter(|_| !name.is_empty()).collect()
}

/// Every version of every operator, sorted by domain, name and version.
pub fn all() -> impl Iterator<Item = Signature> {
    TABLE.lines().filter_map(signature)
}

/// The newest opset of a domain, if the domain is known.
pub fn newest_opset(domain: &str) -> Option<i64> {
    history(domain, "").next().map(|(newest, _)| newest)
}

/// An operator's lines, each with its version.
fn history(domain: &str, name: &str) -> impl Iterator<Item = (i64, &'static str)> {
    let key = [domain, "\t", name, "\t"].concat();
    let (mut low, mut high) = (0, TABLE.len());
    while low < high {
        let middle = low.midpoint(high);
        let start = TABLE[..middle].rfind('\n').map_or(0, |end| end + 1);
        if TABLE[start..] < *key { low = line_after(middle) } else { high = start }
    }
    TABLE[low..].split('\n').map_while(move |line| {
        let since = Fields::new(line.strip_prefix(&key)?, b'\t').next()?;
        Some((since.parse().ok()?, line))
    })
}

fn line_after(at: usize) -> usize {
    TABLE[at..].find('\n').map_or(TABLE.len(), |end| at + end + 1)
}

/// Splits at a byte, giving nothing for empty text. On fields this short it is quicker than `str::split`.
struct Fields {
    rest: Option<&'static str>,
    separator: u8,
}

impl Fields {
    fn new(text: &'static str, separator: u8) -> Self {
        Self { rest: Some(text).filter(|text| !text.is_empty()), separator }
    }
}

impl Iterator for Fields {
    type Item = &'static str;

    fn next(&mut self) -> Option<&'static str> {
        let rest = self.rest.take()?;
        let Some(end) = rest.bytes().position(|byte| byte == self.separator) else { return Some(rest) };
        self.rest = Some(&rest[end + 1..]);
        Some(&rest[..end])
    }
}

fn signature(line: &'static str) -> Option<Signature> {
    let mut fields = Fields::new(line, b'\t');
    let (domain, name, since, flags) = (fields.next()?, fields.next()?, fields.next()?, fields.next()?);
    let mut counts = Fields::new(fields.next()?, b';').map(|count| count.parse().unwrap_or(usize::MAX));
    Some(Signature {
        domain,
        name,
        since: since.parse().ok()?,
        deprecated: flags.ends_with('d'),
        standard: flags.starts_with('s'),
        min_inputs: counts.next()?,
        max_inputs: counts.next()?,
        min_outputs: counts.next()?,
        max_outputs: counts.next()?,
        inputs: items(fields.next()?, parameter)?,
        outputs: items(fields.next()?, parameter)?,
        attributes: items(fields.next()?, attribute)?,
        constraints: items(fields.next()?, constraint)?,
    })
}

fn items<T>(field: &'static str, parse: fn(Fields) -> Option<T>) -> Option<Vec<T>> {
    Fields::new(field, b';').map(|item| parse(Fields::new(item, b':'))).collect()
}

fn parameter(mut parts: Fields) -> Option<Parameter> {
    let (name, constraint) = (parts.next()?, parts.next()?.parse().ok()?);
    let arity = match parts.next()? {
        "1" => Arity::Single,
        "?" => Arity::Optional,
        "*" => Arity::Variadic,
        _ => Arity::Heterogeneous,
    };
    Some(Parameter { name, constraint, arity })
}

fn attribute(mut parts: Fields) -> Option<AttributeSpec> {
    let name = parts.next()?;
    let kind = match parts.next()? {
        "int" => AttributeKind::Int,
        "float" => AttributeKind::Float,
        "string" => AttributeKind::String,
        "ints" => AttributeKind::Ints,
        "floats" => AttributeKind::Floats,
        "strings" => AttributeKind::Strings,
        "tensor" => AttributeKind::Tensor,
        "sparse_tensor" => AttributeKind::SparseTensor,
        "graph" => AttributeKind::Graph,
        "type_proto" => AttributeKind::Type,
        _ => AttributeKind::Other,
    };
    let last = parts.next().unwrap_or("");
    let default = match last.strip_prefix('=') {
        Some(text) => Some(default(kind, text)?),
        None => None,
    };
    Some(AttributeSpec { name, kind, required: last == "!", default })
}

fn default(kind: AttributeKind, text: &'static str) -> Option<Default> {
    let list = Fields::new(text, b',');
    Some(match kind {
        AttributeKind::Int => Default::Int(text.parse().ok()?),
        AttributeKind::Float => Default::Float(text.parse().ok()?),
        AttributeKind::String => Default::String(text),
        AttributeKind::Ints => Default::Ints(list.map(|item| item.parse().ok()).collect::<Option<_>>()?),
        AttributeKind::Floats => Default::Floats(list.map(|item| item.parse().ok()).collect::<Option<_>>()?),
        AttributeKind::Strings => Default::Strings(list.collect()),
        _ => return None,
    })
}

fn constraint(mut parts: Fields) -> Option<Constraint> {
    let name = parts.next()?;
    let mut set = || parts.next().map_or(Some(0), |bits| u64::from_str_radix(bits, 16).ok()).map(ElemSet);
    Some(Constraint {
        name,
        tensor: set()?,
        sequence: set()?,
        optional: set()?,
        optional_sequence: set()?,
        sparse: set()?,
        maps: !set()?.is_empty(),
    })
}
