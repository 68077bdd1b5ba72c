//! Solving a condition on one size into bounds and a remainder.

use shapecheck_dim::{Arithmetic, Comparison, Expr, Interval};

/// The longest list in an `in (...)`.
const MAX_LISTED: usize = 8;

/// Whether a condition with divisions holds for all sizes.
pub(super) fn is_identity(condition: &Expr) -> bool {
    let is_periodic = condition.names().into_iter().any(|name| condition.period(name).is_some_and(|period| period > 1));
    is_periodic && condition.truth_by_residue(0).is_some_and(|truths| !truths.contains(&false))
}

/// Bounds and remainders that say of the sizes in `domain` just what a condition on one size does.
pub(super) fn solve(condition: &Expr, name: &str, domain: Interval) -> Option<Vec<Expr>> {
    let solutions = condition.solutions(domain)?;
    let (hull, by_residue, size) = (solutions.hull()?, &solutions.by_residue, Expr::Name(name.into()));
    let (period, members) = (by_residue.len() as i64, count_up_to(by_residue, hull.greatest));
    let below = (hull.least > domain.least).then(|| compare(size.clone(), Comparison::Ge, hull.least));
    let above = (hull.greatest < domain.greatest).then(|| compare(size.clone(), Comparison::Le, hull.greatest));
    if members == hull.greatest - hull.least + 1 && (members > 2 || above.is_none()) {
        return Some(below.into_iter().chain(above).collect());
    }
    // A pattern that goes on to the end of the domain says more than a list does.
    let goes_on = hull.greatest + period > domain.greatest && domain.greatest - domain.least >= 2 * period;
    if members <= MAX_LISTED as i64 && !goes_on {
        let runs = by_residue.iter().flatten();
        let mut few: Vec<i64> = runs.flat_map(|run| (run.least..=run.greatest).step_by(period as usize)).collect();
        few.sort_unstable();
        return Some(vec![one_of(size, &few)?]);
    }
    // The pattern is the remainders that last to the end. Each must have no gap.
    let lasts = |runs: &Vec<Interval>| runs.last().is_some_and(|run| run.greatest + period > hull.greatest);
    let is_whole = |runs: &Vec<Interval>| matches!(runs[..], [run] if run.least - period < hull.least);
    let (lasting, early): (Vec<_>, Vec<_>) = by_residue.iter().partition(|runs| lasts(runs));
    lasting.into_iter().all(is_whole).then_some(())?;
    let truths: Vec<bool> = by_residue.iter().map(lasts).collect();
    let (pattern, recurs) = (remainders(size.clone(), &truths)??, |size: i64| truths[size.rem_euclid(period) as usize]);
    // A bound is needless if the pattern allows no size beyond it.
    let above = above.filter(|_| (hull.greatest + 1..=domain.greatest.min(hull.greatest + period)).any(recurs));
    let (below, pattern) = match early.iter().filter_map(|runs| Some(runs.last()?.greatest)).max() {
        None => (below.filter(|_| (domain.least.max(hull.least - period)..hull.least).any(recurs)), pattern),
        // Small sizes may all pass: `n % 32 == 0 or n <= 4`.
        Some(odd) if count_up_to(by_residue, odd) == odd - hull.least + 1 => {
            (below, Expr::Or([pattern, compare(size, Comparison::Le, odd)].into()))
        }
        Some(_) => return None,
    };
    Some([below, above, Some(pattern)].into_iter().flatten().collect())
}

/// How many of the solutions are `most` or less.
fn count_up_to(by_residue: &[Vec<Interval>], most: i64) -> i64 {
    let runs = by_residue.iter().flatten().filter(|run| run.least <= most);
    runs.map(|run| (run.greatest.min(most) - run.least) / by_residue.len() as i64 + 1).sum()
}

/// The residues that are true, by their shortest period. The inner `None` stands for all.
fn remainders(size: Expr, truths: &[bool]) -> Option<Option<Expr>> {
    let repeats = |&period: &usize| {
        truths.len().is_multiple_of(period) && truths.chunks(period).all(|chunk| chunk == &truths[..period])
    };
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
        let shifted =
            if start == 0 { size } else { Expr::binary(size, Arithmetic::Add, Expr::Int((period - start) as i64)) };
        Some(Some(compare(remainder(shifted), Comparison::Lt, residues.len() as i64)))
    })
}

fn one_of(subject: Expr, options: &[i64]) -> Option<Expr> {
    match options {
        &[only] => Some(compare(subject, Comparison::Eq, only)),
        _ => (options.len() <= MAX_LISTED)
            .then(|| Expr::In([subject].into_iter().chain(options.iter().copied().map(Expr::Int)).collect())),
    }
}

fn compare(subject: Expr, comparison: Comparison, number: i64) -> Expr {
    Expr::compare(subject, comparison, Expr::Int(number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_say_what_the_condition_does() {
        let cases = [
            ("n == 2*(n//2)", 8, "n % 2 == 0"),
            ("n == 2*(n//2) and min(n, 40) == n", 999, "n <= 40, n % 2 == 0"),
            ("n == 2*(n//2) and min(n, 6) == n", 999, "n in (0, 2, 4, 6)"),
            ("8*(n//8) == n or (n + 3)//4 == 1", 999, "n % 8 == 0 or n <= 4"),
            ("(n + 20)//40 >= 2 and min((n + 20)//40, 202) == (n + 20)//40", 99_999, "n >= 60, n <= 8099"),
            ("n % 4 == 1 and max(n, 20) == n", 999, "n >= 21, n % 4 == 1"),
        ];
        for (text, greatest, wanted) in cases {
            let condition: Expr = text.parse().unwrap();
            let lines = solve(&condition, "n", Interval::new(0, greatest)).unwrap();
            assert_eq!(lines.iter().map(Expr::to_string).collect::<Vec<_>>().join(", "), wanted);
            let all = Expr::And(lines.into());
            assert!((0..=greatest).all(|n| all.evaluate(&|_| Some(n)) == condition.evaluate(&|_| Some(n))), "{text}");
        }
    }
}
