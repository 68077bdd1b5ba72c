//! Ranges, feeds and profiles.

use shapecheck::deploy::{Feed, ProfileFormat, SizeRange, Verdict};
use shapecheck::{Analysis, Code, ElemType, Error, Options, Tensor};

use super::{codes, model, ty};

/// The sum of its lengths is at most 64 and even.
const WINDOW: &str = "g (float[seq] x, float[past] cache, float[64] table) => (y)
    <int64[1] zero = {0}, int64[2] pairs = {-1, 2}> {
    all = Concat<axis = 0>(cache, x)  end = Shape(all)  part = Slice(table, zero, end)
    rows = Sub(all, part)  y = Reshape(rows, pairs) }";

fn analysis(graph: &str) -> Analysis {
    model(graph).analyze(&Options::new()).unwrap()
}

fn ranges(text: &str) -> Vec<SizeRange> {
    text.split(' ').map(|range| range.parse().unwrap()).collect()
}

#[test]
fn a_verdict_is_that_of_the_analyses_at_all_its_points() -> Result<(), Error> {
    let (window, general) = (model(WINDOW), analysis(WINDOW));
    let runs = |seq: i64, past: i64| {
        window.analyze(&Options::new().dim("seq", seq).dim("past", past)).unwrap().is_consistent()
    };
    let mut proved = 0;
    for text in ["seq=2..32:2 past=0..32:2", "seq=2..34:2 past=0..32:2", "seq=1..31:2 past=1..33:2", "seq=2..3 past=0"]
    {
        let both = ranges(text);
        let values = |range: &SizeRange| (range.least..=range.greatest).step_by(range.step as usize);
        let all_run = values(&both[0]).all(|seq| values(&both[1]).all(|past| runs(seq, past)));
        let check = general.check_ranges(&both)?;
        assert_eq!(check.verdict, if all_run { Verdict::Proved } else { Verdict::Fails }, "{text}");
        assert!(all_run || !runs(check.point[0].1, check.point[1].1), "{text}");
        proved += usize::from(all_run);
    }
    assert_eq!(proved, 2);
    Ok(())
}

#[test]
fn a_failure_that_no_formula_foresees_is_found() -> Result<(), Error> {
    let rounded = analysis(
        "g (float[n] x) => (y) <float[1] scale = {1.3}, int64[2] pairs = {-1, 2}> {
        size = Shape(x)  real = Cast<to = 1>(size)  scaled = Mul(real, scale)  count = Cast<to = 7>(scaled)
        filled = ConstantOfShape(count)  y = Reshape(filled, pairs) }",
    );
    let check = rounded.check_ranges(&ranges("n=2..3"))?;
    assert_eq!((check.verdict, check.point), (Verdict::Fails, vec![("n".into(), 3)]));
    assert_eq!(rounded.profile(&ranges("n=1..9"), &[])?.unwrap().sizes, [("n".into(), [2, 5, 8])]);
    Ok(())
}

#[test]
fn sizes_that_share_a_limit_move_in_proportion() -> Result<(), Error> {
    let profile = analysis(WINDOW).profile(&ranges("seq=1..64 past=1..64"), &[("seq", 1), ("past", 15)])?.unwrap();
    assert_eq!(profile.sizes, [("seq".into(), [1, 1, 32]), ("past".into(), [1, 15, 32])]);
    assert_eq!((profile.outputs[0].ty.to_string(), profile.outputs[0].bytes), ("float[32, 2]".into(), Some(256)));
    assert_eq!((profile.between.verdict, profile.holes.len()), (Verdict::Fails, 1));
    // The table is static, and so is left out.
    assert_eq!(profile.arguments(ProfileFormat::Trtexec)?[2], "--maxShapes=x:32,cache:32");
    Ok(())
}

#[test]
fn a_name_is_spelled_as_each_tool_reads_it() -> Result<(), Error> {
    let named = analysis(r#"g (float[n] "x:0") => (y) { y = Relu("x:0") }"#);
    let profile = named.profile(&ranges("n=1..3"), &[])?.unwrap();
    assert_eq!(profile.arguments(ProfileFormat::Trtexec)?[0], "--minShapes='x:0':1");
    assert_eq!(profile.arguments(ProfileFormat::Polygraphy)?[..2], ["--trt-min-shapes", "x:0:[1]"]);
    assert!(profile.arguments(ProfileFormat::Onnxruntime).unwrap_err().to_string().contains("has a colon"));
    Ok(())
}

#[test]
fn bad_ranges_are_refused_with_their_fault() {
    for (text, fault) in
        [("n=5..1", "ends before"), ("n=1..5:0", "a step is"), ("n=-1..5", "from 0"), ("n=a..b", "no number")]
    {
        assert!(text.parse::<SizeRange>().unwrap_err().to_string().contains(fault), "{text}");
    }
    for (text, fault) in [("seq=1 past=1 seq=2", "two ranges"), ("seq=1 pst=1", "past"), ("seq=1", "none for past")] {
        assert!(analysis(WINDOW).check_ranges(&ranges(text)).unwrap_err().to_string().contains(fault), "{text}");
    }
}

#[test]
fn a_feed_is_held_against_the_interface_and_then_the_nodes() -> Result<(), Error> {
    let general = analysis("g (float[n, 3] x, int64[2] target) => (y) { y = Reshape(x, target) }");
    let target =
        |sizes: [i64; 2]| Feed::new().tensor("target", Tensor::from_ints(ElemType::Int64, &[2], &sizes).unwrap());
    let fed = general.with_feed(&target([2, -1]).input("x", ElemType::Float, &[4, 3]).complete(true))?;
    assert_eq!((ty(&fed, "y").as_str(), fed.is_static(), general.is_static()), ("float[2, 6]", true, false));
    assert_eq!(codes(&general.with_feed(&target([5, -1]).input("x", None, &[4, 3]))?), [Code::ShapeMismatch]);
    let misfits = [
        (Feed::new().input("x", ElemType::Double, &[4, 3]), "its elements must be float"),
        (Feed::new().input("x", None, &[4, 2]), "axis 1 must be 3"),
        (Feed::new().input("x", None, &[4]), "the ranks differ"),
        (target([2, -1]).complete(true), "the feed lacks x"),
    ];
    for (feed, fault) in misfits {
        let refused = general.with_feed(&feed)?;
        assert_eq!(codes(&refused), [Code::BadFeed]);
        assert!(refused.diagnostics()[0].message.ends_with(fault) && !refused.is_consistent(), "{fault}");
    }
    Ok(())
}

#[test]
fn headroom_shrinks_what_fits() -> Result<(), Error> {
    let copy = analysis("g (float[n] x) => (y) { y = Relu(x) }");
    assert_eq!(copy.cost()?.fit(8000, "n", &[])?, Some(1000));
    assert_eq!(copy.cost()?.with_headroom(25).fit(8000, "n", &[])?, Some(800));
    Ok(())
}

#[test]
fn a_frozen_size_names_each_holder() -> Result<(), Error> {
    let baked = model(
        "g (float[n, 4] x) => (y, z) <int64[2] target = {2, 4}> { [a] y = Reshape(x, target) [b] z = Reshape(x, target) }",
    );
    let warned = baked.analyze(&Options::new())?;
    let warning = &warned.diagnostics()[0];
    let holders: Vec<&str> = warning.node.iter().chain(&warning.related).map(|node| node.name.as_str()).collect();
    assert_eq!((warning.code, holders, warned.is_consistent()), (Code::FrozenSize, vec!["a", "b"], true));
    assert!(!baked.analyze(&Options::new().allow(Code::FrozenSize).deny(Code::FrozenSize))?.is_consistent());
    assert_eq!(codes(&baked.analyze(&Options::new().allow(Code::FrozenSize).deny_warnings(true))?), []);
    Ok(())
}
