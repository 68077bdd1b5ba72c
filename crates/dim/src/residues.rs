//! Reasoning about divisions by constants one residue at a time.
//!
//! With `size = period*q + r`, every such division is linear in `q`, so the normal form decides what it could not.

use std::sync::Arc;

use crate::poly::gcd;
use crate::solver::Operation;
use crate::{Arithmetic, Comparison, Cond, Dim, Expr, Interval, Solver};

/// The most residues, over all variables together, that are gone through.
const MAX_RESIDUES: i64 = 1 << 10;

/// The longest period of a formula that is tidied. That happens during inference, so it must stay cheap.
const MAX_TIDIED_PERIOD: i64 = 64;

impl Expr {
    /// A step in a variable by which every division grows by a whole number. `None` if it is long, or there is none.
    pub fn period(&self, name: &str) -> Option<i64> {
        let lcm = |a: i64, b: i64| Some(a / gcd(a, b) * b).filter(|&multiple| multiple <= MAX_RESIDUES);
        let inner = self.operands().iter().try_fold(1, |common, operand| lcm(common, operand.period(name)?))?;
        match self {
            Self::Binary(Arithmetic::FloorDiv | Arithmetic::Mod, pair) if self.names().contains(&name) => match pair[1]
            {
                Self::Int(divisor @ 1..) => lcm(inner.checked_mul(divisor)?, 1),
                _ => None,
            },
            _ => Some(inner),
        }
    }

    /// The truth of a condition for each combination of its variables' residues, the first one's changing fastest,
    /// where each variable is `least` or more. `None` if a truth depends on more than the residues.
    pub fn truth_by_residue(&self, least: i64) -> Option<Vec<bool>> {
        let names = self.names();
        let periods: Vec<i64> = names.iter().map(|name| self.period(name)).collect::<Option<_>>()?;
        let count =
            periods.iter().try_fold(1, |count, period| Some(count * period).filter(|&count| count <= MAX_RESIDUES))?;
        let mut solver = Solver::new();
        let truth = |mut case: i64| {
            let mut size = |&period: &i64| {
                let residue = case % period;
                case /= period;
                let (_, quotient) =
                    solver.given(Interval::new((least - residue + period - 1).div_euclid(period), i64::MAX));
                let multiple = solver.mul(quotient, period.into());
                solver.add(multiple, residue.into())
            };
            let sizes: Vec<Dim> = periods.iter().map(&mut size).collect();
            let cond =
                solver.import_cond(self, &mut |name| Some(sizes[names.iter().position(|&other| other == name)?]));
            solver.decide(cond.ok()?)
        };
        (0..count).map(truth).collect()
    }
}

impl Solver {
    /// Whether a condition can be proved for each remainder of `size` modulo `period`.
    pub fn holds_by_residue(&mut self, cond: Cond, size: Dim, period: i64) -> bool {
        let remainder = self.modulo(size, period.into());
        (0..period).all(|residue| {
            let case = self.equal(remainder, residue.into());
            self.supposing(case, |solver| solver.decide(cond) == Some(true)) != Some(false)
        })
    }

    /// A formula of one symbol with several divisions, as one with a single division if there is such a form:
    /// `h - h//2` is `(h + 1)//2`. Any other dim stays as it is.
    #[inline]
    pub fn tidy(&mut self, dim: Dim) -> Dim {
        const SMALLEST_UNTIDY: u32 = 5;
        if self.complexity(dim) < SMALLEST_UNTIDY {
            return dim;
        }
        self.memoised(Operation::Tidy, dim, dim, |solver, dim, _| Some(solver.single_division(dim).unwrap_or(dim)))
    }

    fn single_division(&mut self, dim: Dim) -> Option<Dim> {
        let (&[symbol], 2..) = (&self.symbols(dim)[..], self.poly(dim)?.terms.len()) else { return None };
        let variable = self.dim_of_symbol(symbol)?;
        let least = Some(self.bounds(variable).least).filter(|least| (0..1 << 20).contains(least))?;
        let name: Arc<str> = "x".into();
        let formula = self.export(dim, &mut |_| name.clone())?;
        let key = (formula, least);
        let fitted = self.fitted.entry(key).or_insert_with_key(|(formula, least)| fit(formula, *least)).clone()?;
        self.import(&fitted, &mut |_| Some(variable)).ok().filter(|fitted| fitted.is_known())
    }
}

/// Finds `scale*((slope*x + shift)//period) + base` from one period of values, and proves it for every `x`.
fn fit(formula: &Expr, least: i64) -> Option<Expr> {
    let period = formula.period("x").filter(|period| (2..=MAX_TIDIED_PERIOD).contains(period))?;
    let value = |x: i64| i32::try_from(formula.evaluate(&|_| Some(x))?).ok().map(i64::from);
    let values: Vec<i64> = (least..=least + period).map(value).collect::<Option<_>>()?;
    let base = values[0];
    let scale = values.iter().fold(0, |common, value| gcd(common, value - base)).max(1);
    let slope = (values[period as usize] - base) / scale;
    let shifts = (least..).zip(&values).map(|(x, value)| period * ((value - base) / scale) - slope * x);
    let shift = shifts.clone().max().filter(|&shift| shifts.into_iter().all(|lowest| shift < lowest + period))?;
    let affine = |factor: i64, x: Expr, offset: i64| {
        Expr::binary(Expr::binary(Expr::Int(factor), Arithmetic::Mul, x), Arithmetic::Add, Expr::Int(offset))
    };
    let quotient = Expr::binary(affine(slope, Expr::Name("x".into()), shift), Arithmetic::FloorDiv, Expr::Int(period));
    let fitted = affine(scale, quotient, base);
    let truths = Expr::compare(formula.clone(), Comparison::Eq, fitted.clone()).truth_by_residue(least)?;
    (!truths.contains(&false)).then_some(fitted)
}
