//! The parts that the commands' JSON shares. Keys may be added within a format version, and never change.

use serde_json::{Map, Value as Json, json};
use shapecheck::{Analysis, Clause, Diagnostic, Formula, Location, Nearest, Rejection, Type, Unknown};

use crate::console::Console;

const FORMAT: u32 = 1;

/// An object with the format version, and then the keys of each part.
pub fn document(parts: impl IntoIterator<Item = Json>) -> Json {
    let mut document = Map::from_iter([("format".into(), FORMAT.into())]);
    document.extend(
        parts.into_iter().filter_map(|part| if let Json::Object(keys) = part { Some(keys) } else { None }).flatten(),
    );
    document.into()
}

/// JSON's own escapes leave out the controls past ASCII and the direction marks, which a terminal obeys.
pub fn print(console: &mut Console, document: &Json) {
    for line in format!("{document:#}").lines() {
        let escaped = |c: char| {
            if shapecheck::printable(c.encode_utf8(&mut [0; 4])).len() == c.len_utf8() {
                c.to_string()
            } else {
                format!("\\u{:04x}", u32::from(c))
            }
        };
        match shapecheck::printable(line) {
            std::borrow::Cow::Borrowed(line) => console.line(line),
            std::borrow::Cow::Owned(_) => console.line(line.chars().map(escaped).collect::<String>()),
        }
    }
}

/// A number, a formula as text, or null.
pub fn size(size: &Formula) -> Json {
    size.constant().map_or_else(|| (!size.is_unknown()).then(|| size.to_string()).into(), Json::from)
}

pub fn typed(ty: &Type) -> Json {
    let shape = ty.shape().map(|shape| shape.iter().map(size).collect::<Vec<_>>());
    json!({"type": ty.to_string(), "element": ty.elem().map(|elem| elem.name()), "shape": shape})
}

/// The keys that say where a node is.
pub fn located(node: Option<&Location>) -> Json {
    json!({
        "node": node.map(|node| &node.name),
        "operator": node.map(|node| &node.operator),
        "scope": node.map_or(&Vec::new(), |node| &node.scope),
    })
}

/// The keys of both objects.
pub fn merged(mut first: Json, second: Json) -> Json {
    if let (Json::Object(first), Json::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}

pub fn clauses(clauses: &[Clause]) -> Vec<Json> {
    let text = |condition: &Option<shapecheck::Condition>| condition.as_ref().map(ToString::to_string);
    let clause = |clause: &Clause| {
        merged(
            json!({"condition": text(&clause.condition), "guard": text(&clause.guard), "reason": clause.reason}),
            located(clause.node.as_ref()),
        )
    };
    clauses.iter().map(clause).collect()
}

/// The keys that say why the chosen sizes are refused, which are empty if they are not.
pub fn rejection(rejection: Option<&Rejection>) -> Json {
    let nearest =
        |near: &Nearest| json!({"name": near.name, "refused": near.refused, "below": near.below, "above": near.above});
    json!({
        "broken": clauses(rejection.map_or(&[], |rejection| &rejection.broken)),
        "nearest": rejection.iter().flat_map(|rejection| &rejection.nearest).map(nearest).collect::<Vec<_>>(),
        "together": Map::from_iter(rejection.iter().flat_map(|it| &it.together).map(|(name, size)| (name.clone(), Json::from(*size)))),
        "offers_are_checked": rejection.map(|rejection| rejection.offers_are_checked),
    })
}

pub fn unknown(unknown: &Unknown) -> Json {
    let Unknown { name, cause, input, at_least, at_most, .. } = unknown;
    let keys =
        json!({"name": name, "cause": cause.name(), "at_least": at_least, "at_most": size(at_most), "input": input});
    merged(keys, located(unknown.node.as_ref()))
}

pub fn diagnostics(diagnostics: &[Diagnostic]) -> Vec<Json> {
    let diagnostic = |diagnostic: &Diagnostic| {
        let Diagnostic { severity, code, message, node, operands, notes, .. } = diagnostic;
        let operands = operands
            .iter()
            .map(|operand| json!({"name": operand.name, "type": operand.ty.to_string(), "origin": operand.origin}));
        let details = json!({
            "line": node.as_ref().and_then(|node| Some(node.line.as_ref()?.0)),
            "module": node.as_ref().and_then(|node| node.module.as_ref()),
            "trace": node.as_ref().and_then(|node| node.trace.as_ref()),
            "operands": operands.collect::<Vec<_>>(),
            "notes": notes,
        });
        let heading = json!({"severity": severity.to_string(), "code": code.name(), "message": message});
        merged(merged(heading, located(node.as_ref())), details)
    };
    diagnostics.iter().map(diagnostic).collect()
}

/// The keys that every command's JSON has for a model.
pub fn overview(path: &std::path::Path, analysis: &Analysis) -> Json {
    let aliases = analysis.aliases().into_iter().map(|alias| json!({"name": alias.name, "original": alias.original}));
    let dropped = analysis.dropped_names().into_iter().map(|it| json!({"name": it.name, "sizes": it.sizes}));
    json!({
        "model": path.to_string_lossy(),
        "consistent": analysis.is_consistent(),
        "input_sizes": analysis.input_sizes(),
        "aliases": aliases.collect::<Vec<_>>(),
        "dropped_names": dropped.collect::<Vec<_>>(),
    })
}
