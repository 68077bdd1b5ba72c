//! A first draft of a rule file's line for a node.

use shapecheck_dim::is_name;

use crate::ElemType;
use crate::rule::Node;
use crate::walk::store::Ty;

/// The most inputs, outputs, axes and attributes that are spelled out.
const MAX_SKETCHED: usize = 6;

/// A signature that fits the node, whose outputs are like the first input.
pub(super) fn sketch(node: &Node) -> String {
    let ty = |input: usize| {
        if !node.has_input(input) || matches!(node.slot(input).ty, Ty::Other(_)) {
            return "?".to_owned();
        }
        let letter = char::from(b'a' + input as u8);
        let is_like_first = input == 0 || node.elem(input).is_some() && node.elem(input) == node.elem(0);
        let elem = if is_like_first { "T".into() } else { format!("T{input}") };
        let axes = match node.rank(input).filter(|&rank| rank <= MAX_SKETCHED) {
            Some(rank) => (0..rank).map(|axis| format!("{letter}{axis}")).collect::<Vec<_>>().join(", "),
            None => format!("...{letter}"),
        };
        format!("{elem}[{axes}]")
    };
    let input = |input| format!("x{input}{}: {}", if node.has_input(input) { "" } else { "?" }, ty(input));
    let (inputs, outputs) = (listed(node.input_count(), input), listed(node.output_count().max(1), |_| ty(0)));
    format!("{}{}({inputs}) -> {outputs}", operator(node), attributes(node))
}

fn listed(count: usize, item: impl Fn(usize) -> String) -> String {
    let more = (count > MAX_SKETCHED).then(|| "...".into());
    (0..count.min(MAX_SKETCHED)).map(item).chain(more).collect::<Vec<_>>().join(", ")
}

fn operator(node: &Node) -> String {
    let is_plain = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_');
    let quoted = |text: &str| -> String {
        let is_safe = |c: char| c.is_alphanumeric() || matches!(c, ' '..='~') && !matches!(c, '"' | '\\');
        text.chars().map(|c| if is_safe(c) { c.into() } else { c.escape_unicode().to_string() }).collect()
    };
    match (node.domain(), node.operator()) {
        ("", name) if is_plain(name) && name != "where" => name.into(),
        (domain, name) if is_plain(name) && domain.split('.').all(is_plain) => format!("{domain}.{name}"),
        (domain, name) => format!("\"{}\".\"{}\"", quoted(domain), quoted(name)),
    }
}

/// The integer attributes, but for those whose names the sketch may use for something else.
fn attributes(node: &Node) -> String {
    let is_free = |name: &str| !matches!(name.as_bytes(), [b'a'..=b'f' | b'T'] | [b'a'..=b'f' | b'T', b'0'..=b'9']);
    let is_usable = |name: &&str| is_name(name) && is_free(name) && ElemType::from_name(name).is_none();
    let mut names = node.attribute_names();
    names.retain(|name| is_usable(name) && node.try_int(name).is_some());
    names.sort_unstable();
    names.dedup();
    names.truncate(MAX_SKETCHED);
    if names.is_empty() { String::new() } else { format!("<{}>", names.join(", ")) }
}
