//! Questions about sizes, and their misuse.

use shapecheck::rule::Rules;
use shapecheck::{Analysis, Editor, Error, Formula, Model, Options, Tensor, Type, Value};

use super::{analyze, model};

const GRAPH: &str = "g (float[n, 8] x, float[m] v, float[512, 4] table) => ()
<int64[1] zero = {0}, int64[2] pairs = {-1, 4}>
{
  rows = Shape<end = 1>(x)
  positions = Slice(table, zero, rows)
  halves = Reshape(x, pairs)
  narrow = Cast<to = 10>(x)
  both = Concat<axis = 0>(narrow, narrow)
  packed = Cast<to = 22>(v)
  words = Cast<to = 8>(v)
  quads = Reshape(v, pairs)
  found = NonZero(v)
  doubled = Add(pairs, pairs)
}";

fn size(analysis: &Analysis, value: &str, axis: usize) -> Formula {
    analysis.value(value).unwrap().ty().shape().unwrap()[axis].clone()
}

#[test]
fn answers_are_yes_no_or_unknown() {
    let analysis = analyze(GRAPH, Rules::new());
    let formula = |text: &str| analysis.formula(text).unwrap();
    let (halves, positions, found) =
        (size(&analysis, "halves", 0), size(&analysis, "positions", 0), size(&analysis, "found", 1));
    let equal = ["n + n", "2*n + 1", "n"].map(|other| analysis.equal(&halves, &formula(other)));
    assert_eq!(equal, [Some(true), Some(false), None]);
    let at_most = ["n", "-1", "m"].map(|other| analysis.at_most(&positions, &formula(other)));
    assert_eq!(at_most, [Some(true), Some(false), None]);
    assert_eq!(
        [4, -2, 8, 0, i64::MIN].map(|by| analysis.divisible(&formula("m"), by)),
        [Some(true), Some(true), None, None, None]
    );
    assert_eq!(analysis.divisible(&formula("m + 2"), 4), Some(false));
    assert_eq!(analysis.at_most(&found, &formula("m")), Some(true));
    assert_eq!(analysis.equal(&found, &formula(&found.to_string())), Some(true));
    assert_eq!(formula("m % 4 + n*2").to_string(), "2*n");
    let bounds = analysis.bounds(&positions);
    assert_eq!((bounds.at_least, bounds.at_most), (Some(0), Some(512)));
}

#[test]
fn a_size_is_evaluated_only_where_the_model_runs() {
    let analysis = analyze(GRAPH, Rules::new());
    let quads = size(&analysis, "quads", 0);
    let at = |sizes: &[(&str, i64)]| analysis.evaluate(&quads, sizes);
    assert_eq!([at(&[("m", 12)]), at(&[("m", 8), ("n", 1)])], [Some(3), Some(2)]);
    assert_eq!(
        [at(&[("m", 13)]), at(&[("m", -4)]), at(&[("n", 1)]), at(&[("typo", 4)]), at(&[("m", i64::MAX)])],
        [None; 5]
    );
}

#[test]
fn the_allocator_learns_which_values_are_as_large() {
    let analysis = analyze(GRAPH, Rules::new());
    let value = |name| analysis.value(name).unwrap();
    let same = ["halves", "both", "narrow", "words"].map(|other| analysis.same_bytes(value("x"), value(other)));
    assert_eq!(same, [Some(true), Some(true), None, None]);
    assert_eq!(analysis.same_bytes(value("table"), value("rows")), Some(false));
    assert_eq!(["x", "packed", "words"].map(|name| value(name).byte_size().to_string()), ["32*n", "m//2", "?"]);
}

#[test]
fn content_is_known_where_it_does_not_vary() {
    let analysis = analyze(GRAPH, Rules::new());
    let value = |name| analysis.value(name).unwrap();
    assert_eq!(value("doubled").content().unwrap().to_ints().unwrap(), [-2, 8]);
    assert_eq!((value("rows").content(), value("x").content()), (None, None));
    assert_eq!(value("rows").elements().unwrap(), ["n".parse().unwrap()]);
}

#[test]
fn what_another_analysis_made_gets_no_answer() {
    let ours = analyze(GRAPH, Rules::new());
    let theirs = analyze("g (float[n, k] x) => (found) { found = NonZero(x) }", Rules::new());
    let (own, foreign) = (size(&ours, "found", 1), size(&theirs, "found", 1));
    assert_eq!(own, foreign);
    for stranger in [foreign, size(&theirs, "x", 1), Formula::UNKNOWN] {
        assert_eq!(
            [ours.equal(&own, &stranger), ours.equal(&stranger, &stranger), ours.divisible(&stranger, 1)],
            [None; 3]
        );
        assert_eq!((ours.bounds(&stranger), ours.evaluate(&stranger, &[("m", 0)])), (Default::default(), None));
    }
    assert_eq!(ours.same_bytes(ours.value("x").unwrap(), theirs.value("x").unwrap()), None);
    assert_eq!(ours.decide(&"k >= 0".parse().unwrap()), None);
    assert!(matches!(ours.formula("2*k"), Err(Error::NoSuchName { name, .. }) if name == "k"));
}

#[test]
fn arithmetic_without_a_value_gets_no_answer() {
    let analysis = analyze(GRAPH, Rules::new());
    for text in ["n//0", "n % 0", "9223372036854775807*9223372036854775807", "9223372036854775807*(n + 2)"] {
        assert_eq!(analysis.evaluate(&text.parse().unwrap(), &[("n", 1)]), None, "{text}");
    }
}

#[test]
fn threads_share_an_analysis() {
    fn is_shared<T: Send + Sync>() {}
    is_shared::<(Analysis, Value, Model, Editor, Options, Rules, Type, Tensor, Error)>();

    let analysis = &model(GRAPH).analyze(&Options::new()).unwrap();
    std::thread::scope(|scope| {
        for n in 0..4 {
            scope.spawn(move || {
                for _ in 0..50 {
                    assert_eq!(analysis.evaluate(&size(analysis, "halves", 0), &[("n", n)]), Some(2 * n));
                    assert_eq!(analysis.contract().requirements.len(), 1);
                }
            });
        }
    });
}

#[test]
fn shared_explanations_are_those_of_each_value() {
    let model = Model::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/example.onnxtxt")).unwrap();
    let found = "g (float[n, 3] x) => (y) { p = NonZero(x)  y = Concat<axis = 1>(p, p) }";
    for analysis in [model, crate::model(found)].map(|model| model.analyze(&Options::new()).unwrap()) {
        let shared = analysis.provenance();
        for (position, value) in analysis.values().enumerate() {
            let own = value.explain();
            let origins = shared.value_origins[position].iter().map(|&origin| &shared.origins[origin]);
            assert_eq!(origins.len(), own.axes.len());
            for (origin, step) in origins.zip(own.axes.iter().map(|steps| &steps[0])) {
                assert_eq!((&origin.size, origin.value.name(), origin.axis), (&step.size, &*step.value, step.axis));
                assert!(origin.from.iter().map(|&earlier| &shared.origins[earlier].size).eq(&step.from));
            }
            assert!(shared.value_gaps[position].iter().map(|&gap| &shared.gaps[gap]).eq(&own.gaps));
        }
    }
}

#[test]
fn a_long_contract_is_merged_too() {
    let layers: String = (0..200).map(|at| format!("v{} = Conv(v{at}, w)\n", at + 1)).collect();
    let model = super::model(&format!("g (float[1, 1, n] v0, float[1, 1, 3] w) => (v200) {{ {layers} }}"));
    let analysis = model.analyze(&Options::new()).unwrap();
    assert_eq!(super::conditions(&analysis.contract().requirements), ["n >= 401"]);
}
