//! Work that is stopped from outside, as Python's Ctrl-C stops it.

use std::cell::Cell;

use shapecheck::deploy::SizeRange;
use shapecheck::document::Document;
use shapecheck::rule::Rules;
use shapecheck::{Analysis, Options, SimplifyOptions, interruptible};

use super::model;

const GRAPH: &str = "g (float[batch, 3, h, w] x, float[8, 3, 3, 3] k, bool c, int64 trips) => (y, z) {
    features = Conv(x, k)
    twice = my.Twice(features)
    other = my.Twice(x)
    y = If(c) <
        then_branch = t () => (a) { a = Add(twice, twice) },
        else_branch = e () => (b) { b = my.Twice(features) }
    >
    z = Loop(trips, c, other) <body = b (int64 i, bool go, state) => (more, next) {
        more = Identity(go)
        next = Relu(state)
    }>
}
<domain: \"my\", opset_import: [\"\": 21]>
Twice (v) => (r) { r = Concat<axis = 2>(v, v) }";

thread_local! {
    static CHECKPOINTS_LEFT: Cell<usize> = const { Cell::new(0) };
}

fn stopped_at<T>(checkpoint: usize, work: impl FnOnce() -> T) -> Option<T> {
    CHECKPOINTS_LEFT.set(checkpoint);
    interruptible(|| CHECKPOINTS_LEFT.replace(CHECKPOINTS_LEFT.get().saturating_sub(1)) == 0, work)
}

fn all_answers(analysis: &Analysis) -> String {
    let documents = analysis.documents("model");
    let ranges = ["batch", "h", "w"].map(|name| SizeRange::new(name, 1..=9));
    let simplified = analysis.simplify(&SimplifyOptions::new()).unwrap();
    format!(
        "{} {} {:?} {:?} {:?}",
        documents.page(),
        serde_json::to_string(&Document::new(documents.check())).unwrap(),
        analysis.check_ranges(&ranges),
        analysis.check_samples("batch"),
        simplified.model().to_bytes(),
    )
}

#[test]
fn an_analysis_answers_the_same_after_an_interrupt_at_any_point() {
    let analyze = || model(GRAPH).analyze(&Options::new()).unwrap();
    let expected = all_answers(&analyze());
    for checkpoint in 0.. {
        let analysis = analyze();
        let finished = stopped_at(checkpoint, || all_answers(&analysis));
        assert!(all_answers(&analysis) == expected, "after checkpoint {checkpoint}");
        if finished.is_some() {
            return assert!(checkpoint > 50 && finished == Some(expected));
        }
    }
}

#[test]
fn an_interrupt_inside_a_rule_is_no_failure_of_the_rule() {
    let inner = |_: &shapecheck::rule::Node| {
        model(GRAPH).analyze(&Options::new()).unwrap();
        Ok(())
    };
    let options = Options::new().rules(Rules::new().with("my", "Op", .., inner));
    let outer = model("g (float[n] x) => (y) { y = my.Op(x) }");
    // It says to stop only once, so the work would go on if the rule's guard kept the interrupt.
    CHECKPOINTS_LEFT.set(1);
    assert!(interruptible(|| CHECKPOINTS_LEFT.replace(0) == 1, || outer.analyze(&options)).is_none());
}
