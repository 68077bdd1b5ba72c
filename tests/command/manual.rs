//! The manual lists all that there is. `scripts/follow_manual.py` runs its examples.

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
