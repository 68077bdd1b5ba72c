//! A float that is computed from a size rounds to what the solver says, at every size that meets its bound.

use quickcheck::{Arbitrary, Gen};
use shapecheck_dim::{Cond, Dim, Expr, Float, Interval, Precision, Rounding, Solver};

const SINGLE: Precision = Precision::SINGLE;

#[derive(Clone, Debug)]
enum Program {
    /// `factor*n + offset`, in integers.
    Size(i64, i64),
    Constant(f32),
    Binary(char, Box<[Program; 2]>),
    Whole(Rounding, Box<Program>),
    Root(Box<Program>),
}

fn binary(a: Program, operator: char, b: Program) -> Program {
    Program::Binary(operator, Box::new([a, b]))
}

fn rounded(value: f32, rounding: Rounding) -> f32 {
    match rounding {
        Rounding::Down => value.floor(),
        Rounding::Up => value.ceil(),
        Rounding::TowardZero => value.trunc(),
    }
}

impl Program {
    fn random(g: &mut Gen, depth: u32) -> Self {
        const CONSTANTS: [f32; 14] = [1.0, 2.0, 3.0, 5.0, 37.0, -4.0, 0.5, 1.5, 0.1, 0.2, 0.3, 1.3, 1.0 / 3.0, -0.7];
        let constant = |g: &mut Gen| Self::Constant(*g.choose(&CONSTANTS).unwrap());
        let operator = *g.choose(&['+', '-', '*', '*', '/', '/', '<', '>']).unwrap();
        match if depth == 0 { 0 } else { 1 + u8::arbitrary(g) % 8 } {
            0 => Self::Size(*g.choose(&[1, 1, 1, 2, 3, -1]).unwrap(), *g.choose(&[0, 0, 0, 1, -5, 7]).unwrap()),
            1..=4 => binary(Self::random(g, depth - 1), operator, constant(g)),
            5 => binary(constant(g), operator, Self::random(g, depth - 1)),
            6 | 7 => binary(Self::random(g, depth - 1), operator, Self::random(g, depth / 2)),
            _ => Self::Whole(*g.choose(&[Rounding::Down, Rounding::Up]).unwrap(), Self::random(g, depth - 1).into()),
        }
    }

    fn run(&self, n: i64) -> f32 {
        match self {
            Self::Size(factor, offset) => (factor * n + offset) as f32,
            Self::Constant(value) => *value,
            Self::Binary(operator, pair) => match (operator, pair[0].run(n), pair[1].run(n)) {
                ('+', a, b) => a + b,
                ('-', a, b) => a - b,
                ('*', a, b) => a * b,
                ('/', a, b) => a / b,
                ('<', a, b) => a.min(b),
                (_, a, b) => a.max(b),
            },
            Self::Whole(rounding, inner) => rounded(inner.run(n), *rounding),
            Self::Root(inner) => inner.run(n).sqrt(),
        }
    }

    fn follow(&self, solver: &mut Solver, n: Dim) -> Float {
        match self {
            &Self::Size(factor, offset) => {
                let multiple = solver.mul(n, factor.into());
                let integer = solver.add(multiple, offset.into());
                solver.float_of(integer, SINGLE)
            }
            Self::Constant(value) => f64::from(*value).into(),
            Self::Binary(operator, pair) => match (operator, pair[0].follow(solver, n), pair[1].follow(solver, n)) {
                ('+', a, b) => solver.float_sum(a, b, SINGLE),
                ('-', a, b) => solver.float_difference(a, b, SINGLE),
                ('*', a, b) => solver.float_product(a, b, SINGLE),
                ('/', a, b) => solver.float_quotient(a, b, SINGLE),
                (operator, a, b) => solver.float_extremum(a, b, *operator == '>', SINGLE),
            },
            Self::Whole(rounding, inner) => {
                let inner = inner.follow(solver, n);
                solver.float_whole(inner, *rounding)
            }
            Self::Root(inner) => {
                let inner = inner.follow(solver, n);
                solver.float_root(inner, SINGLE)
            }
        }
    }

    /// The formula and its condition, once they have been held against small sizes and those up to the bound.
    fn checked(&self, rounding: Rounding) -> Option<[Expr; 2]> {
        let mut solver = Solver::new();
        let n = solver.given(Interval::SIZE).1;
        let float = self.follow(&mut solver, n);
        let (integer, holds) = solver.round(float, rounding).filter(|it| it.1 != Cond::FALSE)?;
        let name = &mut |_| "n".into();
        let (formula, condition) = (solver.export(integer, name)?, solver.export_cond(holds, name)?);
        let is_met = |n: i64| condition.evaluate(&|_| Some(n)) == Some(1);
        let bound = (0..31).rev().fold(0, |bound, bit| if is_met(bound | 1 << bit) { bound | 1 << bit } else { bound });
        for n in (0..400).chain((bound - 400).max(0)..=bound).filter(|&n| is_met(n)) {
            let wanted = rounded(self.run(n), rounding);
            assert_eq!(formula.evaluate(&|_| Some(n)), Some(wanted as i128), "{rounding:?} {self:?} at {n}: {formula}");
        }
        Some([formula, condition])
    }
}

#[test]
fn random_programs_round_as_their_formulas() {
    let followed = (0..1500).filter(|&seed| {
        let g = &mut Gen::from_size_and_seed(1, seed);
        let rounding = *g.choose(&[Rounding::Down, Rounding::Up, Rounding::TowardZero]).unwrap();
        Program::random(g, 1 + seed as u32 % 4).checked(rounding).is_some()
    });
    assert!(followed.count() > 900);
}

#[test]
fn what_exporters_write_has_a_formula() {
    let (n, constant) = (|| Program::Size(1, 0), Program::Constant);
    let nudged = binary(binary(n(), '+', constant(0.1)), '/', constant(37.0));
    let cases = [
        (binary(binary(Program::Size(1, -5), '/', constant(5.0)), '+', constant(1.0)), Rounding::Up, "(n + 4)//5"),
        (binary(binary(Program::Size(2, 0), '/', n()), '*', n()), Rounding::Down, "2*n"),
        (binary(constant(37.0), '*', nudged), Rounding::Down, "n"),
        (Program::Root(binary(Program::Size(1, 1), '*', Program::Size(1, 1)).into()), Rounding::Down, "n + 1"),
        (binary(binary(n(), '*', constant(0.1)), '+', constant(0.5)), Rounding::Down, "(n + 5)//10"),
    ];
    for (program, rounding, wanted) in cases {
        assert_eq!(program.checked(rounding).map(|[formula, _]| formula.to_string()).as_deref(), Some(wanted));
    }
}

#[test]
fn a_float_that_strays_at_a_small_size_has_none() {
    let program = binary(Program::Size(1, 0), '*', Program::Constant(1.3));
    assert_eq!(program.run(90).floor(), 116.0);
    assert_eq!(program.checked(Rounding::Down), None);
}
