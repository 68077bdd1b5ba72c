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
    let (hull, by_residue) = (solutions.hull()?, &solutions.by_residue);
    let period = by_residue.len() as i64;
    let size = || Expr::Name(name.into());
    let (at_least, at_most) =
        (|least| compare(size(), Comparison::Ge, least), |most| compare(size(), Comparison::Le, most));
    let members = by_residue.iter().flatten().flat_map(|run| (run.least..=run.greatest).step_by(period as usize));
    let mut few: Vec<i64> = members.take(MAX_LISTED + 1).collect();
    few.sort_unstable();
    let is_range = few.len() > 2 && few.len() as i64 == hull.greatest - hull.least + 1;
    if few.len() <= MAX_LISTED && !is_range {
        return Some(vec![one_of(size(), &few)?]);
    }
    if is_range {
        return Some(vec![at_least(hull.least), at_most(hull.greatest)]);
    }
    // The pattern is the remainders that last to the end. Each must have no gap.
    let lasts = |runs: &Vec<Interval>| runs.last().is_some_and(|run| run.greatest + period > hull.greatest);
    let truths: Vec<bool> = by_residue.iter().map(lasts).collect();
    let is_whole = |runs: &Vec<Interval>| matches!(runs[..], [run] if run.least - period < hull.least);
    let (lasting, early): (Vec<_>, Vec<_>) = by_residue.iter().partition(|runs| lasts(runs));
    lasting.into_iter().all(is_whole).then_some(())?;
    let recurs = |size: i64| truths[size.rem_euclid(period) as usize];
    let is_bounded_below = (domain.least.max(hull.least - period)..hull.least).any(recurs);
    let is_bounded_above = (hull.greatest + 1..=domain.greatest.min(hull.greatest + period)).any(recurs);
    let last_odd = early.iter().filter_map(|runs| Some(runs.last()?.greatest)).max();
    let is_full = few.len() > MAX_LISTED && hull.greatest - hull.least + 1 == count(by_residue);
    let pattern = match (last_odd, remainders(size(), &truths).filter(|_| !is_full)) {
        _ if is_full => None,
        (None, pattern) => pattern?,
        // Small sizes may all pass: `n % 32 == 0 or n <= 4`.
        (Some(odd), pattern) if count_up_to(by_residue, odd) == odd - hull.least + 1 => {
            Some(Expr::Or([pattern??, at_most(odd)].into()))
        }
        _ => return None,
    };
    let is_exact = is_full || last_odd.is_some();
    let below = (is_bounded_below || is_exact && hull.least > domain.least).then(|| at_least(hull.least));
    let above = (is_bounded_above || is_full && hull.greatest < domain.greatest).then(|| at_most(hull.greatest));
    Some([below, above, pattern].into_iter().flatten().collect())
}

fn count(by_residue: &[Vec<Interval>]) -> i64 {
    count_up_to(by_residue, i64::MAX)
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
