//! The manual says what the command does.

use std::fs;
use std::path::Path;

use super::run;

#[test]
fn every_console_example_prints_what_it_shows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let pages =
        fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([root.join("README.md")]);
    let mut checked = 0;
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        for block in fs::read_to_string(&page).unwrap().split("```console\n$ shapecheck ").skip(1) {
            let (command, shown) = block.split("```").next().unwrap().split_once('\n').unwrap();
            // Other examples use models that are not in the repository.
            if command.contains("docs/") && !command.contains(" -o ") {
                let words = shlex::split(command).unwrap();
                let in_root = |word: &String| {
                    if word.starts_with("docs/") { root.join(word).display().to_string() } else { word.clone() }
                };
                let done =
                    run(&words.iter().map(in_root).collect::<Vec<_>>().iter().map(String::as_str).collect::<Vec<_>>());
                assert_eq!(done.out + &done.err, shown, "{}: {command}", page.display());
                checked += 1;
            }
        }
    }
    assert!(checked >= 3);
}

#[test]
fn every_diagnostic_code_is_listed() {
    let page = include_str!("../../docs/diagnostics.md");
    for code in shapecheck::Code::ALL {
        assert!(page.contains(&format!("| `{code}` |")), "{code}");
    }
}

#[test]
fn every_pass_is_listed_under_what_it_does_to_rounding() {
    let (exact, rounding) = include_str!("../../docs/simplify.md").split_once("These passes change rounding.").unwrap();
    for pass in shapecheck::Pass::all() {
        assert!(if pass.changes_rounding() { rounding } else { exact }.contains(&format!("| `{pass}` |")), "{pass}");
    }
}
