//! The bound on the passes over a loop's body.

use shapecheck::{Code, Options};

use super::analyze;

/// A loop in which a change of size takes one trip to reach each further state.
fn shift_register(states: usize) -> String {
    let list = |prefix: &str| (0..states).map(|state| format!("{prefix}{state}")).collect::<Vec<_>>().join(", ");
    let shifts: String = (1..states).map(|state| format!("o{state} = Identity(s{})\n", state - 1)).collect();
    let body = format!(
        "b (int64 i, bool go, {}) => (go, {}) {{ o0 = Concat<axis = 0>(s0, s0) {shifts} }}",
        list("s"),
        list("o")
    );
    format!(
        "g (float[n, 4] x, int64 t) => (r0) {{ {} = Loop(t, \"\", {}) <body = {body}> }}",
        list("r"),
        vec!["x"; states].join(", ")
    )
}

/// Loops inside each other, whose one state grows in the innermost.
fn nested(depth: usize) -> String {
    let innermost = format!("o{depth} = Concat<axis = 0>(s{depth}, s{depth})");
    let loops = (1..=depth).rev().fold(innermost, |inner, level| {
        let outer = level - 1;
        format!("o{outer} = Loop(t, \"\", s{outer}) <body = b (int64 i{level}, bool go{level}, s{level}) => (go{level}, o{level}) {{ {inner} }}>")
    });
    format!("g (float[n, 4] s0, int64 t) => (o0) {{ {loops} }}")
}

#[test]
fn each_pass_but_the_last_widens_something() {
    for states in [1, 2, 7, 50] {
        let analysis = analyze(&shift_register(states), &Options::new());
        assert_eq!(analysis.loop_passes(), states + 1);
        let last = analysis.value(&format!("r{}", states - 1)).unwrap();
        assert!(!last.precision().is_exact() && last.ty().shape().unwrap()[1] == 4.into(), "{last:?}");
    }
}

#[test]
fn nesting_adds_passes_and_does_not_multiply_them() {
    for depth in [1, 2, 5, 20] {
        // A loop is visited once in each pass of its parent, and takes one more pass to widen its one size.
        let bound: usize = (1..=depth).map(|level| level + 1).sum();
        assert_eq!(analyze(&nested(depth), &Options::new()).loop_passes(), bound);
    }
}

#[test]
fn past_the_budget_only_element_types_remain() {
    let analysis = analyze(&shift_register(50), &Options::new().max_passes(3));
    assert_eq!(analysis.loop_passes(), 4);
    assert_eq!(analysis.value("r49").unwrap().ty().to_string(), "float[*]");
    assert_eq!(analysis.diagnostics().iter().map(|note| note.code).collect::<Vec<_>>(), [Code::Budget]);
}
