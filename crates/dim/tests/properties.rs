//! Random expressions keep their value through simplifying, learning, printing and parsing.

use quickcheck::{Arbitrary, Gen, QuickCheck};
use shapecheck_dim::{Arithmetic, Comparison, Dim, Expr, Interval, Solver};

const NAMES: [&str; 3] = ["a", "b", "c"];

fn pick<T: Clone>(g: &mut Gen, options: &[T]) -> T {
    g.choose(options).unwrap().clone()
}

fn formula(g: &mut Gen, depth: u32) -> Expr {
    use Arithmetic::{Add, FloorDiv, Mod, Mul, Sub};
    let constant = |g: &mut Gen| Expr::Int(pick(g, &[1, 2, 2, 3, 4, 7, 8, -2]));
    let part = |g: &mut Gen| formula(g, depth - 1);
    match if depth == 0 { pick(g, &[0, 0, 1]) } else { u8::arbitrary(g) % 14 } {
        0 => Expr::Name(pick(g, &NAMES).into()),
        1 => Expr::Int(pick(g, &[0, 1, 1, 2, 3, 5, 16, -1])),
        2..=5 => Expr::binary(part(g), pick(g, &[Add, Add, Sub, Sub, Mul]), part(g)),
        6..=9 => Expr::binary(part(g), pick(g, &[Mul, FloorDiv, FloorDiv, Mod]), constant(g)),
        10 => Expr::binary(part(g), pick(g, &[FloorDiv, Mod]), formula(g, 1)),
        11 => Expr::Min([part(g), part(g)].into()),
        12 => Expr::Max([part(g), part(g)].into()),
        _ if depth > 1 => condition(g, 0),
        _ => Expr::Neg(Expr::Name(pick(g, &NAMES).into()).into()),
    }
}

fn condition(g: &mut Gen, depth: u32) -> Expr {
    use Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
    match if depth == 0 { 0 } else { u8::arbitrary(g) % 8 } {
        0..=4 => Expr::compare(formula(g, depth + 1), pick(g, &[Eq, Eq, Eq, Ne, Lt, Le, Gt, Ge]), formula(g, depth)),
        5 => Expr::And([condition(g, depth - 1), condition(g, depth - 1)].into()),
        6 => Expr::Or([condition(g, depth - 1), condition(g, depth - 1)].into()),
        _ => Expr::Not(condition(g, depth - 1).into()),
    }
}

#[derive(Clone, Debug)]
struct Case {
    formulas: Vec<Expr>,
    conditions: Vec<Expr>,
    point: [i64; 3],
}

impl Arbitrary for Case {
    fn arbitrary(g: &mut Gen) -> Self {
        Self {
            formulas: (1..5).map(|depth| formula(g, depth)).collect(),
            conditions: (0..9).map(|index| condition(g, index % 3)).collect(),
            point: [(); 3].map(|()| pick(g, &[0, 0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 12, 16, 33])),
        }
    }
}

impl Case {
    fn value(&self, expr: &Expr) -> Option<i128> {
        // A solver may use any part of an expression, so all of them must be defined.
        expr.operands().iter().try_for_each(|operand| self.value(operand).map(drop))?;
        expr.evaluate(&|name| Some(self.point[NAMES.iter().position(|n| *n == name)?]))
    }

    fn import(solver: &mut Solver, dims: &[Dim], expr: &Expr) -> Dim {
        solver.import(expr, &mut |name| Some(dims[NAMES.iter().position(|n| *n == name)?])).unwrap()
    }

    /// Asserts that `dim`, its bounds and its text all agree with `expr` at the point.
    fn assert_agrees(&self, solver: &mut Solver, expr: &Expr, dim: Dim, facts: &[String]) {
        let (Some(wanted), dim) = (self.value(expr), solver.resolve(dim)) else { return };
        let name = &mut |symbol: shapecheck_dim::Symbol| NAMES[symbol.index()].into();
        let cond = solver.is_true(dim);
        let context = format!("{expr} at {:?} knowing {facts:?}", self.point);
        assert!(solver.decide(cond).is_none_or(|truth| truth == (wanted != 0)), "decided {context}");
        let bounds = solver.bounds(dim);
        assert!((bounds.least.into()..=bounds.greatest.into()).contains(&wanted), "{bounds:?} of {context}");
        for (text, wanted) in
            [(solver.export(dim, name), wanted), (solver.export_cond(cond, name), (wanted != 0).into())]
        {
            let Some(Ok(parsed)) = text.as_ref().map(|text| text.to_string().parse::<Expr>()) else {
                assert!(text.is_none_or(|text| text.width() > 1000), "unreadable text for {context}");
                continue;
            };
            assert_eq!(self.value(&parsed), Some(wanted), "{parsed} for {context}");
        }
    }
}

fn run(property: fn(Case)) {
    let tests = std::env::var("PROPERTY_CASES").map_or(1500, |count| count.parse().unwrap());
    QuickCheck::new().tests(tests).max_tests(tests).quickcheck(property);
}

#[test]
fn simplifying_and_learning_keep_every_value() {
    run(|case| {
        let mut solver = Solver::new();
        let dims = [solver.given(Interval::SIZE).1, solver.given(Interval::SIZE).1, solver.unknown(Interval::SIZE).1];
        let exprs = || case.formulas.iter().chain(&case.conditions);
        let early: Vec<Dim> = exprs().map(|expr| Case::import(&mut solver, &dims, expr)).collect();
        let mut facts = Vec::new();
        exprs().zip(&early).for_each(|(expr, &dim)| case.assert_agrees(&mut solver, expr, dim, &facts));
        for expr in &case.conditions[..6] {
            let Some(truth) = case.value(expr) else { continue };
            let fact = if truth == 0 { Expr::Not(expr.clone().into()) } else { expr.clone() };
            facts.push(fact.to_string());
            let dim = Case::import(&mut solver, &dims, &fact);
            let cond = solver.is_true(dim);
            assert_eq!(solver.learn(cond), Ok(()), "{facts:?} hold at {:?}", case.point);
            if facts.len() % 3 == 0 {
                assert_eq!(solver.commit(), Ok(()), "{facts:?} hold at {:?}", case.point);
                exprs().zip(&early).for_each(|(expr, &dim)| case.assert_agrees(&mut solver, expr, dim, &facts));
            }
        }
    });
}

#[test]
fn derived_operations_match_their_definitions() {
    run(|case| {
        let mut solver = Solver::new();
        let dims = [(); 3].map(|()| solver.given(Interval::SIZE).1);
        let (left, right, test) = (&case.formulas[1], &case.formulas[0], &case.conditions[0]);
        let (Some(x), Some(y), Some(truth)) = (case.value(left), case.value(right), case.value(test)) else { return };
        let [a, b, test] = [left, right, test].map(|expr| Case::import(&mut solver, &dims, expr));
        let (test, fits) = (solver.is_true(test), x == y || x == 1 || y == 1);
        let results = [
            (solver.select(test, a, b), Some(if truth != 0 { x } else { y })),
            (solver.trunc_div(a, b), x.checked_div(y)),
            (solver.ceil_div(a, b), (y > 0).then(|| (x + y - 1).div_euclid(y))),
            (solver.broadcastable(a, b).indicator(), Some(fits.into())),
            (solver.broadcast(a, b), (fits && x >= 0 && y >= 0).then_some(if x == 1 { y } else { x })),
        ];
        for (index, (dim, wanted)) in results.into_iter().enumerate() {
            let Some(wanted) = wanted else { continue };
            case.assert_agrees(
                &mut solver,
                &Expr::Int(wanted as i64),
                dim,
                &[format!("{index} of {left} and {right}")],
            );
        }
    });
}

#[test]
fn printing_and_parsing_round_trip() {
    run(|case| {
        for expr in case.formulas.iter().chain(&case.conditions) {
            assert_eq!(expr.to_string().parse().as_ref(), Ok(expr), "{expr}");
        }
    });
}
