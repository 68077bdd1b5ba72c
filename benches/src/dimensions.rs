//! The solver's common jobs, from a fresh start and once memoised.

use criterion::Criterion;
use shapecheck_dim::{Dim, Expr, Interval, Solver};

/// The size after five convolutions of stride 2.
fn halve_five_times(solver: &mut Solver, size: Dim) -> Dim {
    (0..5).fold(size, |size, _| {
        let padded = solver.add(size, Dim::Const(1));
        solver.floor_div(padded, Dim::Const(2))
    })
}

fn with_size() -> (Solver, Dim) {
    let mut solver = Solver::new();
    let (_, size) = solver.given(Interval::SIZE);
    (solver, size)
}

pub fn measure(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("dimensions");
    group.bench_function("convolution stack", |bencher| {
        bencher.iter(|| {
            let (mut solver, size) = with_size();
            halve_five_times(&mut solver, size)
        })
    });
    let (mut solver, size) = with_size();
    group.bench_function("convolution stack, memoised", |bencher| bencher.iter(|| halve_five_times(&mut solver, size)));
    group.bench_function("learn a congruence", |bencher| {
        bencher.iter(|| {
            let (mut solver, size) = with_size();
            let rest = solver.modulo(size, Dim::Const(32));
            let divides = solver.equal(rest, Dim::Const(0));
            solver.learn(divides).unwrap();
            halve_five_times(&mut solver, size)
        })
    });
    group.bench_function("parse and print", |bencher| {
        bencher.iter(|| "max(min(n, 9) - 2, 0)*((height + 31)//32)".parse::<Expr>().unwrap().to_string())
    });
}
