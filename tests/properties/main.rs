//! Laws that hold for random types and random programs. Every run uses the same seeds.

mod control_flow;
mod cost;
mod fusion;
mod lattice;
mod mutation;
mod passes;
mod shrinking;

use shapecheck::{Analysis, Model, Options};

fn analyze(graph: &str, options: &Options) -> Analysis {
    let text = format!("<ir_version: 10, opset_import: [\"\": 21]>\n{graph}");
    Model::from_text(&text).unwrap_or_else(|error| panic!("{error}\n{text}")).analyze(options).unwrap()
}
