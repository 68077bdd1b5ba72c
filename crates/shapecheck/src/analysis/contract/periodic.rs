//! Solving conditions with divisions by constants, one residue at a time.
//!
//! With `size = period*q + r`, every such division is linear in `q`, and the solver decides what it could not before.

use shapecheck_dim::{Arithmetic, Comparison, Dim, Expr, Interval, Solver};

/// The most residues, over all sizes together, that are gone through.
const MAX_RESIDUES: i64 = 1 << 10;

/// Sizes below this are tried one by one. From it on, a condition must depend on the residue alone.
const HEAD: i64 = 1 << 11;

/// The longest list in an `in (...)`.
const MAX_LISTED: usize = 8;

/// A step in `name` by which every division in the expression grows by a whole number.
fn period(expr: &Expr, name: &str) -> Option<i64> {
    let inner = expr.operands().iter().try_fold(1, |common, operand| lcm(common, period(operand, name)?))?;
    match expr {
        Expr::Binary(Arithmetic::FloorDiv | Arithmetic::Mod, pair) if expr.names().contains(&name) => match pair[1] {
            Expr::Int(divisor @ 1..) => inner.checked_mul(divisor).filter(|&period| period <= MAX_RESIDUES),
            _ => None,
        },
        _ => Some(inner),
    }
}

fn lcm(a: i64, b: i64) -> Option<i64> {
    (1..=b).map(|times| a * times).find(|multiple| multiple % b == 0).filter(|&multiple| multiple <= MAX_RESIDUES)
}

/// The truth of a condition for each combination of residues, where every size is at least `least`.
fn by_residue(condition: &Expr, periods: &[(&str, i64)], least: i64) -> Option<Vec<bool>> {
    let count = periods.iter().try_fold(1i64, |count, &(_, period)| Some(count * period).filter(|&count| count <= MAX_RESIDUES))?;
    let mut solver = Solver::new();
    let mut multiple = |&(_, period): &(&str, i64)| {
        let (_, quotient) = solver.given(Interval::new(least / period, Interval::SIZE.greatest));
        solver.mul(quotient, period.into())
    };
    let multiples: Vec<Dim> = periods.iter().map(&mut multiple).collect();
    let truth = |mut case: i64| {
        let mut size = |(&(_, period), &multiple): (&(&str, i64), &Dim)| {
            let residue = case % period;
            case /= period;
            solver.add(multiple, residue.into())
        };
        let sizes: Vec<Dim> = periods.iter().zip(&multiples).map(&mut size).collect();
        let cond = solver.import_cond(condition, &mut |name| Some(sizes[periods.iter().position(|&(other, _)| other == name)?]));
        solver.decide(cond.ok()?)
    };
    (0..count).map(truth).collect()
}

/// Whether a condition with divisions holds for all sizes.
pub(super) fn is_identity(condition: &Expr) -> bool {
    let periods: Option<Vec<_>> = condition.names().into_iter().map(|name| Some((name, period(condition, name)?))).collect();
    let periods = periods.filter(|periods| periods.iter().any(|&(_, period)| period > 1));
    periods.and_then(|periods| by_residue(condition, &periods, 0)).is_some_and(|truths| !truths.contains(&false))
}

/// Bounds and remainders that say of the sizes in `domain` just what a condition on one size does.
pub(super) fn solve(condition: &Expr, name: &str, domain: Interval) -> Option<Vec<Expr>> {
    let period = period(condition, name)?;
    let tail = by_residue(condition, &[(name, period)], HEAD)?;
    let head: Vec<i64> = (domain.least..=domain.greatest.min(HEAD + period)).collect();
    let holds = |size: i64| condition.evaluate(&|_| Some(size)).is_some_and(|truth| truth != 0);
    let size = || Expr::Name(name.into());
    let (at_least, at_most) = (|least| compare(size(), Comparison::Ge, least), |most| compare(size(), Comparison::Le, most));
    let members: Vec<i64> = head.iter().copied().filter(|&size| holds(size)).collect();
    if !tail.contains(&true) {
        let (&least, &most) = members.first().zip(members.last())?;
        let is_range = members.len() > 2 && members.len() as i64 == most - least + 1;
        return if is_range { Some(vec![at_least(least), at_most(most)]) } else { Some(vec![one_of(size(), &members)?]) };
    }
    let recurs = |size: i64| tail[(size % period) as usize];
    let pattern = remainders(size(), &tail)?;
    let (first, last_odd) = (*members.first()?, head.iter().copied().rfind(|&size| holds(size) != recurs(size)));
    match (last_odd, pattern) {
        (None, pattern) => Some(pattern.into_iter().collect()),
        (Some(odd), pattern) if odd < first => Some([at_least(first)].into_iter().chain(pattern).collect()),
        (Some(odd), Some(pattern)) if (first..=odd).all(holds) => Some(vec![at_least(first), Expr::Or([pattern, at_most(odd)].into())]),
        _ => None,
    }
}

/// The residues that are true, by their shortest period. The inner `None` stands for all.
fn remainders(size: Expr, truths: &[bool]) -> Option<Option<Expr>> {
    let repeats = |&period: &usize| truths.len() % period == 0 && truths.chunks(period).all(|chunk| chunk == &truths[..period]);
    let period = (1..=truths.len()).find(repeats)?;
    let residues: Vec<i64> = (0..period).filter(|&residue| truths[residue]).map(|residue| residue as i64).collect();
    let remainder = |dividend| Expr::binary(dividend, Arithmetic::Mod, Expr::Int(period as i64));
    if period == 1 {
        return Some(None);
    }
    one_of(remainder(size.clone()), &residues).map(Some).or_else(|| {
        // Many residues in a row, counted from the first of them.
        let start = (0..period).find(|&residue| truths[residue] && !truths[(residue + period - 1) % period])?;
        (0..residues.len()).all(|step| truths[(start + step) % period]).then_some(())?;
        let shifted = if start == 0 { size } else { Expr::binary(size, Arithmetic::Add, Expr::Int((period - start) as i64)) };
        Some(Some(compare(remainder(shifted), Comparison::Lt, residues.len() as i64)))
    })
}

fn one_of(subject: Expr, options: &[i64]) -> Option<Expr> {
    match options {
        &[only] => Some(compare(subject, Comparison::Eq, only)),
        _ => (options.len() <= MAX_LISTED).then(|| Expr::In([subject].into_iter().chain(options.iter().copied().map(Expr::Int)).collect())),
    }
}

fn compare(subject: Expr, comparison: Comparison, number: i64) -> Expr {
    Expr::compare(subject, comparison, Expr::Int(number))
}
