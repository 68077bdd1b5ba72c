//! `shapecheck cost`.

use serde_json::json;

use crate::{Scratch, run};

const PAIRS: &str = r#"g (float[b, n, 4] x) => (y) <int64[3] to = {0, -1, 8}> {
    ["=cmd|'/x'!A1,\"b\"/Reshape"] pairs = Reshape(x, to)
    t = Transpose<perm = [0, 2, 1]>(pairs)
    y = MatMul(pairs, t)
}"#;

#[test]
fn formulas_become_exact_integers() {
    let scratch = Scratch::new();
    let model = scratch.model("m.onnxtxt", "g (float[a, b] x, float[b, c] w) => (y) { y = MatMul(x, w) }");
    assert_eq!(run(&["cost", &model, "--json"]).json()["matrix_flops"], "2*a*b*c");
    let huge = run(&["cost", &model, "--json", "--dim=a=1000000001", "--dim=b=1000000001", "--dim=c=1000000001"]);
    assert!(huge.out.contains(r#""matrix_flops": 2000000006000000006000000002,"#), "{}", huge.out);
}

#[test]
fn a_sweep_has_a_row_for_each_size() {
    let scratch = Scratch::new();
    let model = scratch.model("m.onnxtxt", PAIRS);
    let sizes = |sweep: &str| {
        let points = run(&["cost", &model, "--dim", "b=1", "--sweep", sweep, "--json"]).json()["points"].clone();
        json!(points.as_array().unwrap().iter().map(|point| &point["sizes"]["n"]).collect::<Vec<_>>())
    };
    assert_eq!(sizes("n=2..40"), json!([2, 4, 8, 16, 32, 40]));
    assert_eq!(sizes("n=2..4"), json!([2, 3, 4]));
    assert_eq!(sizes("n=2..40:20"), json!([2, 22]));
    let table = run(&["cost", &model, "--sweep", "b=2", "--sweep", "n=3,4", "--csv"]);
    let expected = ["2,3,,,,,,,,,n % 2 == 0", "2,4,128,128,0,0,288,288,312,MatMul(y),"];
    assert_eq!(table.out.lines().skip(1).collect::<Vec<_>>(), expected);
    for bad in ["n=9..2", "n=1..9:0", "n=-1", "n", "k=1", "n=0..2000000:1"] {
        assert_eq!(run(&["cost", &model, "--dim", "b=1", "--sweep", bad]).status, 2, "{bad}");
    }
}

#[test]
fn fit_needs_every_other_size() {
    let scratch = Scratch::new();
    let model = scratch.model("m.onnxtxt", PAIRS);
    let fit = |budget, pins: &[&str]| run(&[&["cost", &model, "--fit", budget, "--vary", "n"], pins].concat());
    assert_eq!(fit("1KiB", &["--dim=b=1", "--json"]).json()["fit"]["largest"], 18);
    assert_eq!(fit("30B", &["--dim=b=1"]).status, 1);
    let unpinned = fit("1KiB", &[]);
    assert_eq!((unpinned.status, unpinned.err.trim()), (2, "error: the cost needs a value for b; use --dim"));
}

#[test]
fn a_name_like_a_formula_stays_text_in_csv() {
    let scratch = Scratch::new();
    let table = run(&["cost", &scratch.model("m.onnxtxt", PAIRS), "--csv"]).out;
    assert!(table.contains(r#"module,"'=cmd|'/x'!A1,""b""",0,"#), "{table}");
}

#[test]
fn several_models_have_a_row_each() {
    let scratch = Scratch::new();
    let broken = scratch.model("broken.onnxtxt", "g (float[2, 3] x) => (y) { y = MatMul(x, x) }");
    let (first, second) = (scratch.model("a.onnxtxt", PAIRS), scratch.model("b.onnxtxt", PAIRS));
    let all = run(&["cost", &first, &broken, &second]);
    assert_eq!((all.status, all.out.lines().count()), (1, 3));
    assert!(all.err.contains("broken.onnxtxt: has no cost"), "{}", all.err);
}

#[test]
fn refused_sizes_have_no_cost() {
    let scratch = Scratch::new();
    let refused = run(&["cost", &scratch.model("m.onnxtxt", PAIRS), "--dim=b=1", "--dim=n=3"]);
    assert_eq!((refused.status, &*refused.out), (1, ""));
    assert!(refused.err.contains("n % 2 == 0"), "{}", refused.err);
}
