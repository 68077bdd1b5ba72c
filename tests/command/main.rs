//! The command's flags, files and exit statuses.

mod cost;
mod exporters;
mod files;
mod flags;
mod fold;
mod formats;
#[cfg(unix)]
mod links;
mod manual;
mod operators;
mod report;

use std::path::PathBuf;

use tempfile::TempDir;

struct Run {
    status: u8,
    out: String,
    err: String,
}

impl Run {
    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {}{}", self.out, self.err))
    }
}

fn run(arguments: &[&str]) -> Run {
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let status = shapecheck_cli::run(["shapecheck"].iter().chain(arguments).map(Into::into), &mut out, &mut err);
    let text = |bytes: Vec<u8>| anstream::adapter::strip_str(&String::from_utf8(bytes).unwrap()).to_string();
    Run { status, out: text(out), err: text(err) }
}

fn example() -> String {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../docs/example.onnxtxt").display().to_string()
}

/// A folder that goes away with the test.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// Writes a text model with this graph, and returns its path.
    fn model(&self, name: &str, graph: &str) -> String {
        std::fs::write(self.path(name), format!("<ir_version: 10, opset_import: [\"\": 21]>\n{graph}")).unwrap();
        self.path(name)
    }
}
