//! Sound inputs of each kind, from the tests and the manual under the project's `root`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use shapecheck::Model;
use walkdir::WalkDir;

fn files(folder: &Path, extension: &str) -> Vec<String> {
    let paths = WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    paths
        .filter(|path| path.extension() == Some(extension.as_ref()))
        .map(|path| fs::read_to_string(path).unwrap())
        .collect()
}

/// The test cases, without their comments.
pub fn texts(root: &Path) -> Vec<String> {
    let bare = |text: String| text.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n");
    files(&root.join("tests/cases"), "onnxtxt").into_iter().map(bare).collect()
}

pub fn encoded(root: &Path) -> Vec<Vec<u8>> {
    texts(root).iter().filter_map(|text| Model::from_text(text).ok()?.to_bytes().ok()).collect()
}

/// The types and the conditions that the test cases expect, and the sizes in those types.
pub fn formulas(root: &Path) -> Vec<String> {
    let mut found = BTreeSet::new();
    for line in files(&root.join("tests/cases"), "onnxtxt").iter().flat_map(|text| text.lines()) {
        found.extend(line.strip_prefix("# requires ").map(String::from));
        if let Some((_, ty)) = line.strip_prefix("# expect ").and_then(|rest| rest.split_once(": ")) {
            found.extend([ty].into_iter().chain(ty.split(['[', ']', ','])).map(|part| part.trim().to_owned()));
        }
    }
    found.into_iter().filter(|text| !text.is_empty()).collect()
}

pub fn rule_files(root: &Path) -> Vec<String> {
    let pages = files(&root.join("docs"), "md");
    let blocks =
        pages.iter().flat_map(|page| page.split("```rules\n").skip(1)).filter_map(|rest| rest.split("```").next());
    blocks.map(String::from).chain(files(&root.join("tests/cases"), "rules")).collect()
}
