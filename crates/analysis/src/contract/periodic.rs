//! Solving a condition on one size into bounds and a remainder.

use shapecheck_dim::{Arithmetic, Comparison, Expr, Interval};

/// Sizes below this are tried one by one. From it on, a condition must depend on the residue alone.
const HEAD: i64 = 1 << 11;

/// The longest list in an `in (...)`.
const MAX_LISTED: usize = 8;

/// Whether a condition with divisions holds for all sizes.
pub(super) fn is_identity(condition: &Expr) -> bool {
    let is_periodic = condition.names().into_iter().any(|name| condition.period(name).is_some_and(|period| period > 1));
    is_periodic && condition.truth_by_residue(0).is_some_and(|truths| !truths.contains(&false))
}

/// Bounds and remainders that say of the sizes in `domain` just what a condition on one size does.
pub(super) fn solve(condition: &Expr, name: &str, domain: Interval) -> Option<Vec<Expr>> {
    let period = condition.period(name)?;
    let tail = condition.truth_by_residue(HEAD)?;
    let head: Vec<i64> = (domain.least..=domain.greatest.min(HEAD + period)).collect();
    let holds = |size: i64| condition.evaluate(&|_| Some(size)).is_some_and(|truth| truth != 0);
    let size = || Expr::Name(name.into());
    let (at_least, at_most) =
        (|least| compare(size(), Comparison::Ge, least), |most| compare(size(), Comparison::Le, most));
    let members: Vec<i64> = head.iter().copied().filter(|&size| holds(size)).collect();
    if !tail.contains(&true) {
        let (&least, &most) = members.first().zip(members.last())?;
        let is_range = members.len() > 2 && members.len() as i64 == most - least + 1;
        return if is_range {
            Some(vec![at_least(least), at_most(most)])
        } else {
            Some(vec![one_of(size(), &members)?])
        };
    }
    let recurs = |size: i64| tail[(size % period) as usize];
    let pattern = remainders(size(), &tail)?;
    let (first, last_odd) = (*members.first()?, head.iter().copied().rfind(|&size| holds(size) != recurs(size)));
    match (last_odd, pattern) {
        (None, pattern) => Some(pattern.into_iter().collect()),
        (Some(odd), pattern) if odd < first => Some([at_least(first)].into_iter().chain(pattern).collect()),
        (Some(odd), Some(pattern)) if (first..=odd).all(holds) => {
            Some(vec![at_least(first), Expr::Or([pattern, at_most(odd)].into())])
        }
        _ => None,
    }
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
