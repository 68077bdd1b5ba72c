//! Comparing an inferred type with an `# expect` line.

use serde_json::Value as Json;
use shapecheck::{Formula, Solver, Type};

/// How many characters longer than the expected formula an equal one may be.
const SLACK: usize = 6;

/// Checks `name: type` against the JSON of `infer`.
pub fn check(line: &str, inferred: &Json) -> Result<(), String> {
    let (name, expected) = line.rsplit_once(": ").ok_or(format!("cannot read `{line}`"))?;
    let values = || inferred["values"].as_array().into_iter().flatten().filter(|value| value["name"] == name);
    let value = values()
        .find(|value| value["scope"][0].is_null())
        .or(values().next())
        .ok_or(format!("there is no value {name}"))?;
    let found = value["type"].as_str().unwrap_or_default();
    let parse = |text: &str| text.parse::<Type>().map_err(|error| error.to_string());
    let made_up: Vec<&str> =
        inferred["unknowns"].as_array().into_iter().flatten().filter_map(|unknown| unknown["name"].as_str()).collect();
    if matches(&parse(found)?, &parse(expected)?, &made_up) {
        Ok(())
    } else {
        Err(format!("{name} is {found}, expected {expected}"))
    }
}

fn matches(found: &Type, expected: &Type, made_up: &[&str]) -> bool {
    let size = |(found, expected): (&Formula, &Formula)| size_matches(found, expected, made_up);
    match (found, expected) {
        (Type::Tensor(a), Type::Tensor(b)) | (Type::SparseTensor(a), Type::SparseTensor(b)) => {
            let shapes = a.shape.as_ref().zip(b.shape.as_ref());
            a.elem == b.elem
                && shapes.map_or(a.shape == b.shape, |(a, b)| a.rank() == b.rank() && a.iter().zip(b).all(size))
        }
        (Type::Sequence(a), Type::Sequence(b)) => {
            matches(&a.element, &b.element, made_up) && size((&a.length, &b.length))
        }
        (Type::Optional(a), Type::Optional(b)) => matches(&a.element, &b.element, made_up),
        (Type::Map(a), Type::Map(b)) => a.key == b.key && matches(&a.value, &b.value, made_up),
        _ => found == expected,
    }
}

fn size_matches(found: &Formula, expected: &Formula, made_up: &[&str]) -> bool {
    if expected.is_unknown() || found.is_unknown() {
        return expected.is_unknown()
            && (found.is_unknown() || found.names().iter().any(|name| made_up.contains(name)));
    }
    let length = |formula: &Formula| formula.to_string().replace(' ', "").len();
    let equal = format!("{found} == {expected}").parse().expect("two formulas make a condition");
    found == expected || length(found) <= length(expected) + SLACK && Solver::new().decide(&equal) == Some(true)
}
