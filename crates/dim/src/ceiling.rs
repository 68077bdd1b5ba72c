//! Bounding a formula by one that lacks some of its names.

use crate::{Arithmetic, Expr};

/// Gives for a name a formula that is at least its value (with `true`) or at most (with `false`), if there is one.
pub type BoundOf<'a> = dyn FnMut(&str, bool) -> Option<Expr> + 'a;

impl Expr {
    /// A formula that this one never exceeds (`is_upper`) or never falls below, made of the bounds of its names. With
    /// `0 <= k <= n`, the upper bound of `3*min(k, 50) - k` is `3*min(n, 50) - 0`.
    pub fn bound(&self, is_upper: bool, of_name: &mut BoundOf) -> Option<Self> {
        match self {
            Self::Int(_) => Some(self.clone()),
            Self::Name(name) => of_name(name, is_upper),
            Self::Neg(operand) => Some(Self::Neg(operand.bound(!is_upper, of_name)?.into())),
            Self::Binary(op, pair) => {
                let [a, b] = &**pair;
                let right_is_upper = match (op, b) {
                    (Arithmetic::Add, _) | (Arithmetic::FloorDiv, Self::Int(1..)) => is_upper,
                    (Arithmetic::Sub, _) => !is_upper,
                    (Arithmetic::Mul, _) if a.is_never_negative(of_name) && b.is_never_negative(of_name) => is_upper,
                    (Arithmetic::Mul, _) if matches!(a, Self::Int(0..)) => is_upper,
                    (Arithmetic::Mod, &Self::Int(divisor @ 1..)) => {
                        return Some(Self::Int(if is_upper { divisor - 1 } else { 0 }));
                    }
                    // A divisor that is a size is at least 1 on a run that completes.
                    (Arithmetic::FloorDiv | Arithmetic::Mod, _)
                        if a.is_never_negative(of_name) && b.is_never_negative(of_name) =>
                    {
                        return if is_upper { a.bound(true, of_name) } else { Some(Self::Int(0)) };
                    }
                    _ => return None,
                };
                Some(Self::binary(a.bound(is_upper, of_name)?, *op, b.bound(right_is_upper, of_name)?))
            }
            // Any one operand bounds a minimum from above, and a maximum from below.
            Self::Min(all) | Self::Max(all) if matches!(self, Self::Min(_)) == is_upper => {
                let mut bounds: Vec<Self> = all.iter().filter_map(|it| it.bound(is_upper, of_name)).collect();
                let combine = if is_upper { Self::Min } else { Self::Max };
                if bounds.len() > 1 { Some(combine(bounds.into())) } else { bounds.pop() }
            }
            Self::Min(_) | Self::Max(_) => self.map_operands(|operand| operand.bound(is_upper, of_name)),
            _ => Some(Self::Int(is_upper.into())),
        }
    }

    /// It looks at each part once, and so misses what only the numbers show, as in `(n + 2) - 1`.
    fn is_never_negative(&self, of_name: &mut BoundOf) -> bool {
        match self {
            Self::Int(value) => *value >= 0,
            Self::Name(name) => matches!(of_name(name, false), Some(Self::Int(0..) | Self::Name(_))),
            Self::Neg(_) | Self::Binary(Arithmetic::Sub, _) => false,
            Self::Max(all) => all.iter().any(|operand| operand.is_never_negative(of_name)),
            _ => self.is_condition() || self.operands().iter().all(|operand| operand.is_never_negative(of_name)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_holds_at_every_value_of_the_name_that_it_lacks() {
        for text in ["3*min(k, 5) - k", "(k + 1)//2*n", "max(n - k, 2)", "k % 3 + n//(k + 1)", "-k + 2*(k - 4)"] {
            let formula: Expr = text.parse().unwrap();
            let mut of_name =
                |name: &str, is_upper| Some(if name == "n" || is_upper { "n" } else { "0" }.parse().unwrap());
            let [lower, upper] = [false, true].map(|is_upper| formula.bound(is_upper, &mut of_name).unwrap());
            for (n, k) in (0..12).flat_map(|n| (0..=n).map(move |k| (n, k))) {
                let value = formula.evaluate(&|name| Some(if name == "n" { n } else { k })).unwrap();
                let [least, most] = [&lower, &upper].map(|it| it.evaluate(&|name| (name == "n").then_some(n)).unwrap());
                assert!(least <= value && value <= most, "{text} at n = {n}, k = {k}");
            }
        }
    }
}
