//! Random expressions keep their value through simplifying, learning, printing and parsing.

use quickcheck::{Arbitrary, Gen, QuickCheck};
use shapecheck_dim::{Arithmetic, Comparison, Dim, Expr, Interval, Solver};

const NAMES: [&str; 3] = ["a", "b", "c"];

fn pick<T: Clone>(g: &mut Gen, options: &[T]) -> T {
    g.choose(options).unwrap().clone()
}

/// A generator's size says whether it draws from the ends of `i64` as well.
const EXTREME: usize = 2;
const HUGE: [i64; 8] = [i32::MAX as i64, 1 << 31, 1 << 62, i64::MAX - 1, i64::MAX, -i64::MAX, i64::MIN, -(1 << 32)];

fn number(g: &mut Gen, usual: &[i64]) -> i64 {
    if g.size() == EXTREME && u8::arbitrary(g) % 4 == 0 { pick(g, &HUGE) } else { pick(g, usual) }
}

fn formula(g: &mut Gen, depth: u32) -> Expr {
    use Arithmetic::{Add, FloorDiv, Mod, Mul, Sub};
    let constant = |g: &mut Gen| Expr::Int(number(g, &[1, 2, 2, 3, 4, 7, 8, -2]));
    let part = |g: &mut Gen| formula(g, depth - 1);
    match if depth == 0 { pick(g, &[0, 0, 1]) } else { u8::arbitrary(g) % 14 } {
        0 => Expr::Name(pick(g, &NAMES).into()),
        1 => Expr::Int(number(g, &[0, 1, 1, 2, 3, 5, 16, -1])),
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
    ranges: [Interval; 3],
    extreme: bool,
}

impl Arbitrary for Case {
    fn arbitrary(g: &mut Gen) -> Self {
        let ranges = [(); 3].map(|()| pick(g, &[Interval::SIZE, Interval::SIZE, Interval::SIZE, Interval::ALL]));
        Self {
            ranges,
            extreme: g.size() == EXTREME,
            formulas: (1..5).map(|depth| formula(g, depth)).collect(),
            conditions: (0..9).map(|index| condition(g, index % 3)).collect(),
            point: ranges.map(|range| {
                number(g, &[-7, -2, -1, 0, 1, 1, 1, 2, 2, 3, 4, 5, 7, 8, 12, 16, 33]).clamp(range.least, range.greatest)
            }),
        }
    }

    /// Makes one expression or one coordinate simpler at a time.
    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let mut cases = Vec::new();
        for (index, expr) in self.formulas.iter().chain(&self.conditions).enumerate() {
            for simpler in simpler(expr) {
                let mut case = self.clone();
                *case.formulas.iter_mut().chain(&mut case.conditions).nth(index).unwrap() = simpler;
                cases.push(case);
            }
        }
        for axis in 0..self.point.len() {
            for value in self.point[axis].shrink().filter(|&value| value >= self.ranges[axis].least) {
                cases.push(self.clone());
                cases.last_mut().unwrap().point[axis] = value;
            }
        }
        Box::new(cases.into_iter())
    }
}

/// A trivial expression of the same kind, the operands of that kind, and the expression with one operand made simpler.
fn simpler(expr: &Expr) -> Vec<Expr> {
    let trivial =
        if expr.is_condition() { Expr::compare(Expr::Int(1), Comparison::Eq, Expr::Int(1)) } else { Expr::Int(1) };
    let mut all = Vec::from_iter((*expr != trivial).then_some(trivial));
    all.extend(expr.operands().iter().filter(|operand| operand.is_condition() == expr.is_condition()).cloned());
    for (position, operand) in expr.operands().iter().enumerate() {
        for replacement in simpler(operand) {
            let mut places = 0..;
            let swap = |old: &Expr| Some(if places.next() == Some(position) { &replacement } else { old }.clone());
            all.extend(expr.map_operands(swap));
        }
    }
    all
}

impl Case {
    fn value(&self, expr: &Expr) -> Option<i128> {
        // A solver may use any part of an expression, so all of them must be defined and fit 64 bits.
        expr.operands().iter().try_for_each(|operand| self.value(operand).map(drop))?;
        self.wide_value(expr).filter(|&value| i64::try_from(value).is_ok())
    }

    fn wide_value(&self, expr: &Expr) -> Option<i128> {
        expr.evaluate(&|name| Some(self.point[NAMES.iter().position(|n| *n == name)?]))
    }

    fn solver(&self) -> (Solver, [Dim; 3]) {
        let (mut solver, [a, b, c]) = (Solver::new(), self.ranges);
        let dims = [solver.given(a).1, solver.given(b).1, solver.unknown(c).1];
        (solver, dims)
    }

    /// Learns the condition or its opposite, whichever holds at the point.
    fn learn_truth(&self, solver: &mut Solver, dims: &[Dim], expr: &Expr, facts: &mut Vec<String>) {
        let Some(truth) = self.value(expr) else { return };
        let fact = if truth == 0 { Expr::Not(expr.clone().into()) } else { expr.clone() };
        facts.push(fact.to_string());
        let dim = Case::import(solver, dims, &fact);
        let cond = solver.is_true(dim);
        assert_eq!(solver.learn(cond), Ok(()), "{facts:?} hold at {:?}", self.point);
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
        let shortest = solver.shortest(dim);
        let [plain, shortest] = [dim, shortest].map(|dim| (solver.export(dim, name), wanted));
        for (text, wanted) in [plain, shortest, (solver.export_cond(cond, name), (wanted != 0).into())] {
            let Some(Ok(parsed)) = text.as_ref().map(|text| text.to_string().parse::<Expr>()) else {
                assert!(text.is_none_or(|text| text.width() > 1000), "unreadable text for {context}");
                continue;
            };
            let value = self.wide_value(&parsed);
            // Expanding products of huge numbers can pass even 128 bits.
            assert!(value == Some(wanted) || value.is_none() && self.extreme, "{parsed} is {value:?} for {context}");
        }
    }
}

/// Tries `PROPERTY_CASES` seeds from `PROPERTY_SEED` on. Each makes one case, so a failure can be run alone.
fn run(property: fn(Case)) {
    let setting = |name, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = setting("PROPERTY_SEED", 0);
    for seed in first..first + setting("PROPERTY_CASES", 100) {
        let random = Gen::from_size_and_seed(if seed % 3 == 0 { EXTREME } else { 1 }, seed);
        if let Err(smallest) = QuickCheck::new().rng(random).tests(1).quicktest(property) {
            panic!("seed {seed} fails, and shrinks to {smallest:?}");
        }
    }
}

#[test]
fn simplifying_and_learning_keep_every_value() {
    run(|case| {
        let (mut solver, dims) = case.solver();
        let exprs = || case.formulas.iter().chain(&case.conditions);
        let early: Vec<Dim> = exprs().map(|expr| Case::import(&mut solver, &dims, expr)).collect();
        let mut facts = Vec::new();
        exprs().zip(&early).for_each(|(expr, &dim)| case.assert_agrees(&mut solver, expr, dim, &facts));
        for batch in case.conditions[..6].chunks(3) {
            batch.iter().for_each(|expr| case.learn_truth(&mut solver, &dims, expr, &mut facts));
            solver.commit();
            exprs().zip(&early).for_each(|(expr, &dim)| case.assert_agrees(&mut solver, expr, dim, &facts));
        }
    });
}

#[test]
fn the_solutions_of_a_condition_on_one_size_are_those_that_meet_it() {
    fn of_one_size(expr: &Expr) -> Option<Expr> {
        if let Expr::Name(_) = expr { Some(Expr::Name("a".into())) } else { expr.map_operands(of_one_size) }
    }
    run(|case| {
        for condition in case.conditions.iter().filter_map(of_one_size) {
            let Some(solutions) = condition.solutions(Interval::SIZE) else { continue };
            for size in (0..70).chain([1000, 4097, Interval::SIZE.greatest]) {
                let runs = &solutions.by_residue[size as usize % solutions.by_residue.len()];
                let is_listed = runs.iter().any(|run| (run.least..=run.greatest).contains(&size));
                let truth = condition.evaluate(&|_| Some(size));
                assert!(truth.is_none_or(|truth| is_listed == (truth != 0)), "{condition} at {size}");
            }
        }
    });
}

#[test]
fn a_scope_leaves_nothing_behind() {
    run(|case| {
        let (mut solver, dims) = case.solver();
        let mut facts = Vec::new();
        case.learn_truth(&mut solver, &dims, &case.conditions[0], &mut facts);
        let scope = solver.enter();
        for expr in &case.conditions[1..5] {
            // These need not hold at the point, nor together.
            let dim = Case::import(&mut solver, &dims, expr);
            let cond = solver.is_true(dim);
            let _ = solver.learn(cond);
            solver.commit();
        }
        for expr in &case.formulas {
            let dim = Case::import(&mut solver, &dims, expr);
            solver.bounds(dim);
        }
        solver.leave(scope);
        case.learn_truth(&mut solver, &dims, &case.conditions[6], &mut facts);
        solver.commit();
        for expr in case.formulas.iter().chain(&case.conditions[1..5]) {
            let dim = Case::import(&mut solver, &dims, expr);
            case.assert_agrees(&mut solver, expr, dim, &facts);
        }
    });
}

#[test]
fn dims_carried_out_of_a_scope_keep_their_values() {
    run(|case| {
        let (mut solver, dims) = case.solver();
        let mut facts = Vec::new();
        let congruence = |index: usize, modulus: i64| {
            format!("{} % {modulus} == {}", NAMES[index], case.point[index].rem_euclid(modulus)).parse().unwrap()
        };
        case.learn_truth(&mut solver, &dims, &congruence(0, 2), &mut facts);
        let scope = solver.enter();
        for expr in [&congruence(0, 8), &congruence(1, 6), &case.conditions[0]] {
            case.learn_truth(&mut solver, &dims, expr, &mut facts);
        }
        let exprs = || case.formulas.iter().chain(&case.conditions[1..4]);
        let mut inside: Vec<Dim> = exprs().map(|expr| Case::import(&mut solver, &dims, expr)).collect();
        solver.portable(&mut inside, scope);
        exprs().zip(inside).for_each(|(expr, dim)| case.assert_agrees(&mut solver, expr, dim, &facts));
    });
}

#[test]
fn substituting_matches_evaluating() {
    run(|case| {
        let ((mut solver, dims), by) = (case.solver(), &case.formulas[1]);
        let Some(value) = case.value(by) else { return };
        let (symbol, placeholder) = solver.unknown(Interval::ALL);
        let replacement = Case::import(&mut solver, &dims, by);
        let moved = Case { point: [case.point[0], case.point[1], value as i64], ..case.clone() };
        for expr in case.formulas.iter().chain(&case.conditions[..3]) {
            let Some(wanted) = moved.value(expr) else { continue };
            let dim = Case::import(&mut solver, &[dims[0], dims[1], placeholder], expr);
            let dim = solver.substitute(dim, &mut |found| (found == symbol).then_some(replacement));
            case.assert_agrees(&mut solver, &Expr::Int(wanted as i64), dim, &[format!("c = {by} in {expr}")]);
        }
    });
}

#[test]
fn derived_operations_match_their_definitions() {
    run(|case| {
        let (mut solver, dims) = case.solver();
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
            let Some(Ok(wanted)) = wanted.map(i64::try_from) else { continue };
            case.assert_agrees(&mut solver, &Expr::Int(wanted), dim, &[format!("{index} of {left} and {right}")]);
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
