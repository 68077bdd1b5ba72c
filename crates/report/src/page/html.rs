//! The page as one file: its markup, with the styles, the scripts and the data in it.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::Data;
use super::json::embedded;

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
    "figures" "format" "formula" "graph/camera" "graph/colours" "graph/faults" "graph/figures" "graph/keys"
    "graph/labels" "graph/open" "graph/opening" "graph/paint" "graph/routing" "graph/scene" "graph/stage"
    "graph/stretch" "graph/trail" "graph/view" "links" "main" "model" "offers" "plots" "point" "shapes" "state" "table"
    "values" "verdict"
);

const SPECIAL_IN_URL: &AsciiSet = &CONTROLS.add(b'%').add(b'#');

pub(super) fn page(data: &Data) -> String {
    let url = |source| format!("data:text/javascript;charset=utf-8,{}", utf8_percent_encode(source, SPECIAL_IN_URL));
    let imports: BTreeMap<_, _> = MODULES.iter().map(|&(name, source)| (name, url(source))).collect();
    let resources = format!(
        "<style>\n{}</style>\n<script type=\"importmap\">{}</script>\n\
         <script type=\"application/json\" id=\"data\">{}</script>\n",
        STYLES.concat(),
        embedded(&BTreeMap::from([("imports", imports)])),
        embedded(data),
    );
    MARKUP.replacen("<!-- resources -->", &resources, 1)
}
