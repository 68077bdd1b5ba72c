//! The laws of `join` and `unify`.

use quickcheck::{Arbitrary, Gen, QuickCheck, Testable};
use shapecheck::{Solver, Type};

#[derive(Clone, Debug)]
struct Any(Type);

fn pick<'t>(random: &mut Gen, choices: &[&'t str]) -> &'t str {
    random.choose(choices).unwrap()
}

fn size(random: &mut Gen) -> &'static str {
    pick(random, &["?", "?", "2", "4", "n", "n", "m", "2*n", "n + 1"])
}

fn tensor(random: &mut Gen) -> String {
    let shape = match pick(random, &["*", "", "1", "2", "2", "2"]) {
        "1" => size(random).into(),
        "2" => format!("{}, {}", size(random), size(random)),
        other => other.into(),
    };
    format!("{}[{shape}]", pick(random, &["float", "float", "float", "int64", "?"]))
}

impl Arbitrary for Any {
    fn arbitrary(random: &mut Gen) -> Self {
        let inner = tensor(random);
        let text = match pick(
            random,
            &["T", "T", "T", "T", "T", "T", "seq", "seq", "optional", "map", "sparse", "?", "unreachable"],
        ) {
            "T" => inner,
            "seq" => format!("seq({inner}, {})", size(random)),
            "map" => format!("map({}, {inner})", pick(random, &["string", "int64", "?"])),
            container @ ("optional" | "sparse") => format!("{container}({inner})"),
            end => end.into(),
        };
        Self(text.parse().unwrap())
    }

    /// What a container holds, and a tensor with one axis fewer.
    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let shape = self.0.shape().map(|shape| shape.to_vec()).unwrap_or_default();
        let without =
            |axis| Type::tensor(self.0.elem(), Some([&shape[..axis], &shape[axis + 1..]].concat()[..].into()));
        let smaller: Vec<_> = self.0.inner().cloned().into_iter().chain((0..shape.len()).map(without)).collect();
        Box::new(smaller.into_iter().map(Self))
    }
}

fn holds(law: impl Testable) {
    QuickCheck::new().rng(Gen::from_size_and_seed(8, 1)).tests(5000).max_tests(5000).quickcheck(law);
}

fn join(a: &Type, b: &Type) -> Type {
    Solver::new().join(a, b)
}

/// Whether every value of the first type has the second, under the solver's facts.
fn is_below(solver: &mut Solver, low: &Type, high: &Type) -> bool {
    solver.join(low, high) == solver.join(high, high)
}

#[test]
fn types_print_and_parse_back() {
    holds((|Any(a)| a.to_string().parse::<Type>().unwrap() == a) as fn(Any) -> bool);
}

#[test]
fn join_is_idempotent_commutative_and_associative() {
    fn law(Any(a): Any, Any(b): Any, Any(c): Any) -> bool {
        join(&a, &a) == a && join(&a, &b) == join(&b, &a) && join(&join(&a, &b), &c) == join(&a, &join(&b, &c))
    }
    holds(law as fn(Any, Any, Any) -> bool);
}

#[test]
fn the_ends_are_neutral_and_absorbing() {
    fn law(Any(a): Any) -> bool {
        let unify = |end: Type| Solver::new().unify(&a, &end).unwrap();
        let joins = join(&a, &Type::Unreachable) == a && join(&a, &Type::Unknown) == Type::Unknown;
        joins && unify(Type::Unknown) == a && unify(Type::Unreachable) == Type::Unreachable
    }
    holds(law as fn(Any) -> bool);
}

#[test]
fn unify_absorbs_join() {
    fn law(Any(a): Any, Any(b): Any) -> bool {
        Solver::new().unify(&a, &join(&a, &b)) == Ok(a.clone()) && Solver::new().unify(&a, &a) == Ok(a)
    }
    holds(law as fn(Any, Any) -> bool);
}

#[test]
fn unify_is_commutative_and_gives_a_lower_bound() {
    fn law(Any(a): Any, Any(b): Any) -> bool {
        let mut solver = Solver::new();
        let (Ok(unified), Ok(_)) = (solver.unify(&a, &b), Solver::new().unify(&b, &a)) else {
            return Solver::new().unify(&a, &b).is_err() && Solver::new().unify(&b, &a).is_err();
        };
        // The elements of an empty container teach nothing, so only a tensor is sure to be below both.
        let is_lower =
            unified.shape().is_none() || is_below(&mut solver, &unified, &a) && is_below(&mut solver, &unified, &b);
        is_lower && solver.unify(&b, &a) == Ok(unified)
    }
    holds(law as fn(Any, Any) -> bool);
}

#[test]
fn unify_is_associative_on_tensors() {
    fn law(Any(a): Any, Any(b): Any, Any(c): Any) -> bool {
        let left = |solver: &mut Solver| solver.unify(&a, &b).and_then(|ab| solver.unify(&ab, &c));
        let right = |solver: &mut Solver| solver.unify(&b, &c).and_then(|bc| solver.unify(&a, &bc));
        let mut solver = Solver::new();
        let are_tensors = [&a, &b, &c].iter().all(|ty| matches!(ty, Type::Tensor(_)));
        match left(&mut solver) {
            _ if !are_tensors => true,
            Ok(unified) => right(&mut Solver::new()).is_ok() && right(&mut solver) == Ok(unified),
            Err(_) => right(&mut Solver::new()).is_err(),
        }
    }
    holds(law as fn(Any, Any, Any) -> bool);
}

#[test]
fn a_conflict_teaches_nothing() {
    let mut solver = Solver::new();
    assert!(solver.unify(&"float[n, 2]".parse().unwrap(), &"float[4, 3]".parse().unwrap()).is_err());
    assert_eq!(solver.decide(&"n == 4".parse().unwrap()), None);
}
