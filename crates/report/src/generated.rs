//! The files that are generated from this crate's types are current. `UPDATE=1 cargo test` writes them anew.

use std::any::TypeId;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::{env, fs};

use schemars::generate::SchemaSettings;
use serde_json::json;
use ts_rs::{Config, TS, TypeVisitor};

use crate::document::*;

fn assert_current(path: &str, fresh: &str) {
    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if env::var_os("UPDATE").is_some() {
        fs::write(&committed, fresh).unwrap();
    }
    let is_current = fs::read_to_string(committed).unwrap().lines().eq(fresh.lines());
    assert!(is_current, "{path} is stale: run this test with UPDATE=1");
}

#[test]
fn the_schema_is_current() {
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    // Each form is written in place, since the name of a generic type's definition would not be stable.
    macro_rules! forms {
        ($($body:ty),*) => {
            json!({"anyOf": [$(<Document<$body> as schemars::JsonSchema>::json_schema(&mut generator)),*]})
        };
    }
    let commands = [
        ("infer", forms!(Infer)),
        ("check", forms!(Check, Several<Check>)),
        ("profile", forms!(Profile, ProfileRefusal)),
        ("explain", forms!(Explain)),
        ("fold", forms!(Fold, FoldRefusal)),
        ("simplify", forms!(Simplify, FoldRefusal)),
        ("relax", forms!(Relax, RelaxRefusal)),
        ("cost", forms!(Cost, CostRefusal, Several<CostOutcome>)),
        ("report", forms!(Report)),
        ("ops", forms!(KnownOperators, UsedOperators)),
    ];
    let any_command: Vec<_> = commands.iter().map(|(name, _)| json!({"$ref": format!("#/$defs/{name}")})).collect();
    let mut definitions = generator.take_definitions(true);
    definitions.extend(commands.map(|(name, forms)| (name.to_owned(), forms)));
    let mut schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "What shapecheck prints with --json",
        "description": "Each command's document is the definition of its name. A later release may add keys.",
        "anyOf": any_command,
        "$defs": definitions,
    });
    // Another crate of the build may have turned on serde_json's `preserve_order`.
    schema.sort_all_objects();
    assert_current("../../docs/schema.json", &format!("{schema:#}\n"));
}

/// The declarations of a type and of all that it uses, by name.
struct Declarations {
    config: Config,
    seen: HashSet<TypeId>,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some() && self.seen.insert(TypeId::of::<T>()) {
            let declaration = format!("{}{}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            assert_eq!(self.by_name.insert(T::ident(&self.config), declaration), None, "two types have one name");
            T::visit_dependencies(self);
        }
    }
}

#[test]
fn the_types_of_the_page_are_current() {
    // `json.rs` turns an integer that is too large for a double into text.
    let config = Config::new().with_large_int("number | string");
    let mut declarations = Declarations { config, seen: HashSet::new(), by_name: BTreeMap::new() };
    declarations.visit::<crate::page::Data>();
    let all: Vec<String> = declarations.by_name.into_values().collect();
    let text = format!("// Generated from the types in `src/page`. Do not edit.\n\n{}", all.join("\n"));
    assert_current("page/data.d.ts", &text.lines().map(|line| format!("{}\n", line.trim_end())).collect::<String>());
}
