//! The page as one file: its markup, with the styles, the scripts and the data in it.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value as Json, json};
use shapecheck_types::printable;

use super::Data;

const MARKUP: &str = include_str!("../../page/index.html");

const STYLES: [&str; 5] = [
    include_str!("../../page/theme.css"),
    include_str!("../../page/layout.css"),
    include_str!("../../page/lists.css"),
    include_str!("../../page/charts.css"),
    include_str!("../../page/graph.css"),
];

macro_rules! modules {
    ($($name:literal)*) => { [$((concat!("#", $name), include_str!(concat!("../../page/", $name, ".js")))),*] };
}

/// Each script under the name by which the others import it. An import map joins them, so nothing has to be bundled.
const MODULES: &[(&str, &str)] = &modules!(
    "breakdown" "chart" "choices" "contract" "controls" "cost" "detail" "diagnostics" "dom" "explanation" "failure"
    "figures" "format" "formula" "graph/camera" "graph/colours" "graph/figures" "graph/keys" "graph/labels" "graph/open" "graph/opening"
    "graph/paint" "graph/routing" "graph/scene" "graph/stretch" "graph/trail" "graph/view" "links" "main" "model" "offers" "plots" "point" "shapes"
    "state" "table" "values" "verdict"
);

const SPECIAL_IN_URL: &AsciiSet = &CONTROLS.add(b'%').add(b'#');

/// The largest integer that JavaScript reads from JSON exactly.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

pub(super) fn page(data: &Data) -> String {
    let mut data = json!(data);
    make_presentable(&mut data);
    let url = |source| format!("data:text/javascript;charset=utf-8,{}", utf8_percent_encode(source, SPECIAL_IN_URL));
    let imports: Json = MODULES.iter().map(|&(name, source)| (name, url(source))).collect();
    let resources = format!(
        "<style>\n{}</style>\n<script type=\"importmap\">{}</script>\n\
         <script type=\"application/json\" id=\"data\">{}</script>\n",
        STYLES.concat(),
        embedded(&json!({"imports": imports})),
        embedded(&data),
    );
    MARKUP.replacen("<!-- resources -->", &resources, 1)
}

/// Without a `<`, nothing in a script element can end it or open a comment.
fn embedded(json: &Json) -> String {
    json.to_string().replace('<', "\\u003c")
}

/// Spells out control characters and direction marks, as on a terminal, and turns large integers into text.
fn make_presentable(json: &mut Json) {
    match json {
        Json::String(text) => {
            if let Cow::Owned(escaped) = printable(text) {
                *text = escaped;
            }
        }
        Json::Number(number) if number.as_i64().is_none_or(|number| number.unsigned_abs() > MAX_SAFE_INTEGER) => {
            *json = number.to_string().into();
        }
        Json::Array(items) => items.iter_mut().for_each(make_presentable),
        Json::Object(keys) => keys.values_mut().for_each(make_presentable),
        _ => {}
    }
}
