//! Runs every `.onnxtxt` file under `cases/` as a test. `README.md` lists the lines that a case may have.

mod case;
mod expectation;

use std::path::Path;

use libtest_mimic::{Arguments, Trial};
use walkdir::WalkDir;

fn main() {
    // Paths in snapshots are relative, so that they read the same on every machine.
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("cases")).expect("the cases are there");
    let paths =
        WalkDir::new(".").sort_by_file_name().into_iter().map(|entry| entry.expect("a readable folder").into_path());
    let trials = paths.filter(|path| path.extension().is_some_and(|extension| extension == "onnxtxt")).map(|path| {
        let path = path.strip_prefix(".").expect("under the root").to_owned();
        Trial::test(path.with_extension("").to_string_lossy(), move || case::check(&path).map_err(Into::into))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
