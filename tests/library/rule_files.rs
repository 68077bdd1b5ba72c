//! What a rule file means, and how its mistakes are reported.

use shapecheck::rule::Rules;
use shapecheck::{Analysis, Code, Editor, Error, Operation, Options};

use super::{analyze, codes, conditions, ty};

/// Analyses one node, whose inputs are `a`, `b` and `c` and whose outputs are `y` and `z`.
fn apply(rule: &str, inputs: &str, node: &str) -> Analysis {
    analyze(&format!("g ({inputs}) => (y) {{ {node} }}"), rule.parse().unwrap_or_else(|error| panic!("{error}")))
}

#[test]
fn signatures_give_types() {
    #[rustfmt::skip]
    let cases = [
        ("my.F(x: T[r, c]) -> T[c, r]", "int8[n, 4] a", "y = my.F(a)", "int8[4, n]"),
        ("my.F(x: T[...all]) -> bool[...all, ...all]", "float[n, 4] a", "y = my.F(a)", "bool[n, 4, n, 4]"),
        ("my.F(x: T[b, ...in_between, c]) -> T[...in_between]", "float[n, 4] a", "y = my.F(a)", "float[]"),
        ("my.F<k = 2>(x: T[n]) -> T[k*n]", "float[m] a", "y = my.F(a)", "float[2*m]"),
        ("my.F<k = 2>(x: T[n]) -> T[k*n]", "float[m] a", "y = my.F<k = 5>(a)", "float[5*m]"),
        ("my.F<pads[lo = 0, hi = 1]>(x: T[n]) -> T[lo + n + hi]", "float[m] a", "y = my.F(a)", "float[m + 1]"),
        ("my.F<pads[lo, hi]>(x: T[n]) -> T[lo + n + hi]", "float[m] a", "y = my.F<pads = [3, 4]>(a)", "float[m + 7]"),
        ("my.F<to = 1>(x: ?[...s]) -> to[...s]", "int8[m] a", "y = my.F<to = 7>(a)", "int64[m]"),
        ("my.F(x: T[n], bias?: T[n]) -> T[n]", "float[m] a", "y = my.F(a)", "float[m]"),
        ("my.F(x: T[n], bias?: T[n]) -> T[n]", "float[m] a, float[3] b", "y = my.F(a, b)", "float[3]"),
        ("my.F(x: T[n], past?: T[p]) -> T[n + p]", "float[m] a", "y = my.F(a)", "float[f_1]"),
        ("my.F(skip?: ?, x: T[n], ...) -> T[n]", "float[m] a", "y = my.F(\"\", a, a, a)", "float[m]"),
        ("my.F(p: T[...s], q: T[...t]) -> T[...broadcast(s, t)]", "float[n, 1] a, float[3] b", "y = my.F(a, b)", "float[n, 3]"),
        ("my.F(p: T[n], q: T[2*n]) -> T[n]", "float[m] a, float[6] b", "y = my.F(a, b)", "float[3]"),
        ("my.F(x: T[r, c]) -> T[c, 2]", "float[] a", "y = my.F(a)", "float[a_2, 2]"),
        ("my.F(x: T[...s]) -> T[...s, 1]", "float[] a", "y = my.F(a)", "float[*]"),
        ("my.F(x: T[*]) -> T[?, ?]", "float[n] a", "y = my.F(a)", "float[f_1, f_2]"),
        ("my.F(x: T[n]) -> (T[n], int64[]) ", "float[m] a", "z, y = my.F(a)", "int64[]"),
        ("my.F(x: T[n]) -> T[n], int64[]", "float[m] a", "y = my.F(a)", "float[m]"),
        ("\"my\".\"\\u{46}\"() -> float[2]", "", "y = my.F()", "float[2]"),
        ("Relu(x: T[n]) -> T[n, n]", "float[m] a", "y = Relu(a)", "float[m, m]"),
    ];
    for (rule, inputs, node, expected) in cases {
        let analysis = apply(rule, inputs, node);
        let faults: Vec<Code> = codes(&analysis).into_iter().filter(|&code| code != Code::FrozenSize).collect();
        assert_eq!((ty(&analysis, "y").as_str(), faults), (expected, vec![]), "{rule}");
    }
}

#[test]
fn repeated_variables_and_where_clauses_are_requirements() {
    let rule = "my.F<heads>(p: T[n, c], q: T[n]) -> T[n, heads, c//heads] where c % heads == 0, n <= 512";
    let analysis = apply(rule, "float[b, w] a, float[m] b", "y = my.F<heads = 8>(a, b)");
    assert_eq!(ty(&analysis, "y"), "float[b, 8, w//8]");
    let mut required = conditions(&analysis.contract().requirements);
    required.sort();
    assert_eq!(required, ["b <= 512", "b == m", "w % 8 == 0"]);
}

#[test]
fn a_named_unknown_is_one_size_for_each_node() {
    let rule = "my.F(x: T[n]) -> T[?kept], int64[kept, 2] where kept <= n";
    let analysis = apply(rule, "float[m] a", "y, z = my.F(a)  again = my.F(a)");
    assert_eq!(["y", "z", "again"].map(|name| ty(&analysis, name)), ["float[f_1]", "int64[f_1, 2]", "float[f_2]"]);
    assert_eq!(analysis.decide(&"f_1 <= m".parse().unwrap()), Some(true));
    assert_eq!(analysis.contract().requirements, []);
}

#[test]
fn a_node_that_does_not_fit_is_in_error() {
    let rule = "my.F<k>(p: T[n, 4], q?: T[n]) -> T[n//k] where n <= 9";
    #[rustfmt::skip]
    let cases = [
        ("float[2, 4] a", "y = my.F(a)", Code::BadAttribute, "needs an integer in the attribute k"),
        ("float[2, 4] a", "y = my.F<k = 1.5>(a)", Code::BadAttribute, "needs an integer in the attribute k"),
        ("float[2, 4] a", "y = my.F<k = 0>(a)", Code::ShapeMismatch, "the divisor `k` not to be 0"),
        ("float[2] a", "y = my.F<k = 1>(a)", Code::RankMismatch, "its input p to have rank 2, but it has rank 1"),
        ("float[2, 5] a", "y = my.F<k = 1>(a)", Code::ShapeMismatch, "5 is not 4"),
        ("float[2, 4] a, float[3] b", "y = my.F<k = 1>(a, b)", Code::ShapeMismatch, "`n` in its input q, but 2 is not 3"),
        ("float[2, 4] a, int8[2] b", "y = my.F<k = 1>(a, b)", Code::TypeMismatch, "q to be of type float like p"),
        ("seq(float[2]) a", "y = my.F<k = 1>(a)", Code::TypeMismatch, "p to be a tensor"),
        ("float[10, 4] a", "y = my.F<k = 1>(a)", Code::ShapeMismatch, "n is 10"),
        ("float[2, 4] a", "y = my.F<k = 1>()", Code::BadArity, "needs its input p"),
        ("float[2, 4] a", "y = my.F<k = 1>(a, a, a)", Code::BadArity, "has 3 inputs, but its signature lists 2"),
        ("float[2, 4] a", "y, z = my.F<k = 1>(a)", Code::BadArity, "has 2 outputs, but its signature lists 1"),
    ];
    for (inputs, node, code, words) in cases {
        let analysis = apply(rule, inputs, node);
        assert_eq!(codes(&analysis), [code], "{node}");
        assert!(analysis.diagnostics()[0].to_string().contains(words), "{}", analysis.diagnostics()[0]);
    }
}

fn mistake(read: Result<Rules, Error>) -> (usize, usize, String) {
    match read {
        Err(Error::BadRule { line, column, reason, .. }) => (line, column, reason),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_mistake_has_its_line_column_and_cause() {
    // `^` marks the place.
    let cases = [
        ("my.F(x: T[n]) -> T[2*^m]", "`m` has no value"),
        ("my.F(x: T[2*^n]) -> T[1]", "`n` has no value"),
        ("my.F(x: T[n]) -> ^U[n]", "`U` has no value"),
        ("my.F(x: T[n]) -> T[...^n]", "`n` is a size, so it cannot also be a run of axes"),
        ("my.F(x: T[n]) -> T[?^n]", "`n` is a size, so it cannot also be an unknown size"),
        ("my.F(x: ^float32[n]) -> ?", "`float32` is not an element type"),
        ("my.F(x ^T[n]) -> T[n]", "expected `:`"),
        ("my.F(x: T[n]) ^T[n]", "expected `->`"),
        ("my.F(x: T[n]) -> T[n^", "expected `,` or `]`"),
        ("my.F(x: T[n]) -> T[n] ^if n > 1", "`where` or the end of the line"),
        ("my.F(x: T[n]) -> T[n] where ^n + 1", "a condition needs a comparison"),
        ("my.F(x: T[n]) -> T[n + ^$]", "expected"),
        ("my.F(x: T[...a, ^...b]) -> ?", "only one run of axes"),
        ("my.F(x: T[^-1]) -> ?", "cannot be negative"),
        ("my.F(x: ?, ^x: ?) -> ?", "two inputs named `x`"),
        ("my.F(^..., x: ?) -> ?", "must come last"),
        ("my.F<k, ^k>() -> ?", "listed twice"),
        ("my.F<k = ^99999999999999999999>() -> ?", "64 bits"),
        ("my.Größe(ä: T[ö]) -> T[^ü]", "`ü` has no value"),
        ("^my.Earlier() -> ?", "already has a signature, on line 2"),
        ("^\"my.F() -> ?", "never closed"),
    ];
    for (marked, cause) in cases {
        let column = marked.chars().position(|c| c == '^').unwrap() + 1;
        let text = format!("# A comment\nmy.Earlier() -> ?\n\n{}\n", marked.replace('^', ""));
        for text in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let found = mistake(text.parse());
            assert!((found.0, found.1) == (4, column) && found.2.contains(cause), "{marked}: {found:?}");
        }
    }
}

const ON_SEVERAL_LINES: &str = "\
# Größen
my.F<k = 2>(   # the factor
    x: T[n,
         c],
) -> T[k*n, c]
    where c >= 3,
          n >= 1   # never empty
my.G() -> ?";

#[test]
fn files_saved_on_windows_read_the_same() {
    let windows = format!("\u{feff}{}\r\n", ON_SEVERAL_LINES.replace('\n', "\r\n"));
    let wide = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let file = tempfile::NamedTempFile::new().unwrap();
    for bytes in [ON_SEVERAL_LINES.into(), windows.clone().into(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)] {
        std::fs::write(&file, bytes).unwrap();
        let analysis = analyze("g (float[m, w] a) => (y) { y = my.F(a) }", Rules::open(&file).unwrap());
        assert_eq!(ty(&analysis, "y"), "float[2*m, w]");
        assert_eq!(analysis.contract().requirements.len(), 2);
    }
}

#[test]
fn what_is_no_rule_file_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, b"# fine\n# Gr\xf6\xdfe").unwrap();
    assert_eq!(mistake(Rules::open(&file)), (2, 5, "this is not text: save the rule file as UTF-8".into()));
    assert!(Rules::open(&file).unwrap_err().to_string().starts_with(&format!("{}: line 2", file.path().display())));
    file.as_file().set_len(5 << 20).unwrap();
    assert!(Rules::open(&file).unwrap_err().to_string().contains("at most 4 MiB"));
    assert!(matches!(Rules::open(file.path().with_extension("missing")), Err(Error::Unreadable { .. })));
    assert!(mistake(format!("F() -> float[{}1]", "(".repeat(100_000)).parse()).2.contains("nest"));
}

#[test]
fn damaged_files_are_read_or_refused_with_a_place() {
    let (mut random, mut read) = (fastrand::Rng::with_seed(0), 0);
    for _ in 0..5000 {
        let mut text: Vec<char> = ON_SEVERAL_LINES.chars().collect();
        for _ in 0..random.usize(1..4) {
            let (at, new) =
                (random.usize(..text.len()), random.choice(Vec::from_iter("?.,()[]<>=\"\\#\r\n*/0nTé ".chars())));
            text.splice(at..at + random.usize(..2), new);
        }
        let text = String::from_iter(text);
        match text.parse() {
            Ok(rules) => read += analyze("g (float[m, w] a) => (y) { y = my.F(a) }", rules).outputs().len(),
            refused => assert!(mistake(refused).0 <= text.split('\n').count(), "{text}"),
        }
    }
    assert!(read > 100);
}

#[test]
fn the_sketch_in_the_warning_is_a_rule_that_fits_its_node() {
    let many = ["x"; 9];
    let nodes = [
        Operation::new("F", &["x", "i"], &["y"]).domain("com.example").attribute("heads", 2).attribute("eps", 0.5),
        Operation::new("F", &["", "any", "list", "deep", "scalar"], &["y", "", "z"]).domain("my"),
        Operation::new("F", &many, &["y", "b", "c", "d", "e", "f", "g"]).domain("my").attribute("a0", 1),
        Operation::new("Source", &[], &["y"]).attribute("T", 1).attribute("in", 1).attribute("float", 1),
        Operation::new("where", &["any", "x"], &["y"]).attribute("a b", 1).attribute("where", 1),
        Operation::new("a.b \"c\"\n#\\", &["scalar"], &["y"]).domain("my domain\u{202e}"),
    ];
    let inputs = [
        ("x", "float[n, 3]"),
        ("i", "int64[k]"),
        ("any", "float[*]"),
        ("list", "seq(float[2])"),
        ("deep", "int8[1, 2, 3, 4, 5, 6, 7]"),
        ("scalar", "bool[]"),
    ];
    for node in nodes {
        let mut editor = Editor::new(21);
        inputs.iter().for_each(|(name, ty)| editor.add_input(name, &ty.parse().unwrap()).unwrap());
        editor.add(node).unwrap();
        let warning = editor.analyze(&Options::new()).unwrap().diagnostics()[0].to_string();
        let sketch = warning.split_once("--rules: ").unwrap().1;
        let rules = sketch.parse().unwrap_or_else(|error| panic!("{sketch}: {error}"));
        assert_eq!(editor.analyze(&Options::new().rules(rules)).unwrap().diagnostics(), [], "{sketch}");
    }
}

#[test]
fn the_examples_of_the_manual_are_rule_files() {
    let blocks: Vec<_> = include_str!("../../docs/rules.md").split("```rules\n").skip(1).collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        _ = block.split("```").next().unwrap().parse::<Rules>().unwrap();
    }
}
