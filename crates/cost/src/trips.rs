//! From what one trip of a loop costs to what all of them do.

use shapecheck_dim::{Arithmetic, Dim, Expr};
use shapecheck_engine::facts::LoopTrips;

use super::Amount;
use super::factor::{Factor, Monomial};
use super::sizes::Sizes;

/// A loop's trips. An amount that depends on the trip in a way that has no closed form keeps the trip's name.
pub(crate) struct Trips(pub LoopTrips);

impl Trips {
    /// A term's power of the trip, and its other factors, unless one of those depends on the trip too.
    fn split(&self, monomial: &Monomial) -> Option<(usize, Monomial)> {
        let name = self.0.name.as_deref()?;
        let (trips, others): (Vec<&Factor>, Vec<&Factor>) = monomial.factors().partition(|factor| factor.is_name(name));
        let is_apart = others.iter().all(|factor| !factor.names().contains(&name));
        is_apart.then(|| (trips.len(), others.into_iter().cloned().collect()))
    }

    /// The sum over all trips. `None` if their number is unknown.
    pub fn sum(&self, sizes: &mut Sizes, each: &Amount) -> Option<Amount> {
        let (count, mut alike) = (sizes.formula(self.0.count)?, Amount::default());
        let growing = each.map_terms(|monomial, coefficient| {
            let summed = self
                .split(monomial)
                .and_then(|(power, rest)| Some(Amount::term(rest, coefficient).times(&power_sum(&count, power)?)));
            summed.unwrap_or_else(|| {
                alike += &Amount::term(monomial.clone(), coefficient);
                Amount::default()
            })
        });
        Some(growing.plus(&sizes.product(alike, [self.0.count])?))
    }

    /// A bound for every trip: a term that grows is taken at the last, and one that shrinks at the first.
    pub fn most(&self, sizes: &mut Sizes, each: &Amount) -> Amount {
        each.map_terms(|monomial, coefficient| {
            let extreme = self.split(monomial).and_then(|(power, rest)| {
                let trip = if coefficient > 0 { self.0.last } else { Dim::Const(0) };
                sizes.product(Amount::term(rest, coefficient), std::iter::repeat_n(trip, power))
            });
            extreme.unwrap_or_else(|| Amount::term(monomial.clone(), coefficient))
        })
    }
}

/// `0^power + 1^power + ... + (count - 1)^power`, for the powers from 1 to 3.
fn power_sum(count: &Expr, power: usize) -> Option<Amount> {
    let times = |a, b| Expr::binary(a, Arithmetic::Mul, b);
    let less_one = |a| Expr::binary(a, Arithmetic::Sub, Expr::Int(1));
    let share = |a, parts| Amount::size(Expr::binary(a, Arithmetic::FloorDiv, Expr::Int(parts)));
    let pairs = times(count.clone(), less_one(count.clone()));
    match power {
        1 => Some(share(pairs, 2)),
        2 => Some(share(times(pairs, less_one(times(Expr::Int(2), count.clone()))), 6)),
        3 => Some(share(pairs.clone(), 2).times(&share(pairs, 2))),
        _ => None,
    }
}
