//! Solving a condition on one size exactly.
//!
//! Along the sizes `x, x + period, x + 2*period, ...`, a formula of sums, divisions by numbers, `min` and `max` is a
//! straight line until some `min` changes sides. One evaluation gives that line and its length. So a few evaluations for
//! each remainder cover all sizes.

use std::sync::Arc;

use crate::{Arithmetic, Comparison, Cond, Expr, Interval, Solver};

/// The most pieces for each remainder, on average, and so many more.
const PIECES_PER_RESIDUE: i64 = 16;
const SPARE_PIECES: i64 = 256;

/// The smallest requirement that is solved during inference, and its longest period. It must stay cheap there.
const MIN_SOLVED_SIZE: u32 = 24;
const MAX_SOLVED_PERIOD: i64 = 128;

/// The sizes that meet a condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solutions {
    /// For each remainder modulo the length of this list, the runs of sizes with it. They are in order, and apart.
    pub by_residue: Vec<Vec<Interval>>,
}

impl Solutions {
    /// The least and the greatest. `None` if there are none.
    pub fn hull(&self) -> Option<Interval> {
        self.by_residue.iter().flatten().copied().reduce(Interval::hull)
    }

    /// The least that is `size` or more.
    pub fn first_from(&self, size: i64) -> Option<i64> {
        let period = self.by_residue.len() as i64;
        let next = |run: &Interval| run.least.max(size + (run.least - size).rem_euclid(period));
        self.by_residue.iter().filter_map(|runs| runs.iter().find(|run| run.greatest >= size).map(next)).min()
    }
}

/// `value + slope*t`, for the size `t` periods on.
#[derive(Clone, Copy)]
struct Line {
    value: i128,
    slope: i128,
}

impl Line {
    fn flat(value: impl Into<i128>) -> Self {
        Self { value: value.into(), slope: 0 }
    }

    fn plus_times(self, factor: i128, other: Self) -> Option<Self> {
        let value = self.value.checked_add(other.value.checked_mul(factor)?)?;
        Some(Self { value, slope: self.slope.checked_add(other.slope.checked_mul(factor)?)? })
    }
}

/// One evaluation.
struct Piece {
    size: Line,
    /// The greatest `t` for which all lines so far are right.
    last: i128,
}

impl Piece {
    /// The sign of `a - b`. The piece ends before that changes.
    fn order(&mut self, a: Line, b: Line) -> Option<std::cmp::Ordering> {
        let Line { value, slope } = a.plus_times(-1, b)?;
        if slope != 0 && value.signum() != slope.signum() {
            self.last = self.last.min((value.checked_abs()? - 1).max(0) / slope.checked_abs()?);
        }
        Some(value.cmp(&0))
    }

    /// The value of a line that must not change within the piece.
    fn fixed(&mut self, line: Line) -> i128 {
        if line.slope != 0 {
            self.last = 0;
        }
        line.value
    }

    fn quotient(&mut self, dividend: Line, divisor: Line) -> Option<Line> {
        let divisor = Some(self.fixed(divisor)).filter(|&divisor| divisor > 0)?;
        let value = dividend.value.div_euclid(divisor);
        if dividend.slope % divisor == 0 {
            return Some(Line { value, slope: dividend.slope / divisor });
        }
        let floor = value.checked_mul(divisor)?;
        self.order(dividend, Line::flat(floor.checked_sub(1)?))?;
        self.order(dividend, Line::flat(floor.checked_add(divisor)?))?;
        Some(Line::flat(value))
    }

    fn line(&mut self, expr: &Expr) -> Option<Line> {
        let zero = Line::flat(0);
        match expr {
            Expr::Int(value) => Some(Line::flat(*value)),
            Expr::Name(_) => Some(self.size),
            Expr::Neg(operand) => zero.plus_times(-1, self.line(operand)?),
            Expr::Binary(op, pair) => {
                let (a, b) = (self.line(&pair[0])?, self.line(&pair[1])?);
                match op {
                    Arithmetic::Add => a.plus_times(1, b),
                    Arithmetic::Sub => a.plus_times(-1, b),
                    Arithmetic::Mul if a.slope == 0 => zero.plus_times(a.value, b),
                    Arithmetic::Mul => zero.plus_times(self.fixed(b), a),
                    Arithmetic::FloorDiv => self.quotient(a, b),
                    Arithmetic::Mod => a.plus_times(-b.value, self.quotient(a, b)?),
                }
            }
            Expr::Min(all) | Expr::Max(all) => all[1..].iter().try_fold(self.line(all.first()?)?, |best, other| {
                let other = self.line(other)?;
                Some(if self.order(other, best)?.is_gt() == matches!(expr, Expr::Max(_)) { other } else { best })
            }),
            _ => self.truth(expr).map(Line::flat),
        }
    }

    fn compares(&mut self, a: &Expr, op: Comparison, b: &Expr) -> Option<bool> {
        let (a, b) = (self.line(a)?, self.line(b)?);
        Some(op.holds(self.order(a, b)?))
    }

    fn truth(&mut self, expr: &Expr) -> Option<bool> {
        match expr {
            Expr::Compare(op, pair) => self.compares(&pair[0], *op, &pair[1]),
            Expr::Not(operand) => Some(!self.truth(operand)?),
            Expr::In(all) => {
                all.iter().skip(1).try_fold(false, |any, it| Some(any || self.compares(&all[0], Comparison::Eq, it)?))
            }
            Expr::And(parts) => parts.iter().try_fold(true, |all, part| Some(all && self.truth(part)?)),
            Expr::Or(parts) => parts.iter().try_fold(false, |any, part| Some(any || self.truth(part)?)),
            number => self.compares(number, Comparison::Ne, &Expr::Int(0)),
        }
    }
}

impl Expr {
    /// The sizes in `domain` that meet a condition on one size. `None` if it has too many pieces, as `n*n >= 9*n` has, or
    /// if some divisor is not positive.
    pub fn solutions(&self, domain: Interval) -> Option<Solutions> {
        let [name] = self.names()[..] else { return None };
        let period = self.period(name).unwrap_or(1);
        let mut pieces = 0..SPARE_PIECES + PIECES_PER_RESIDUE * period;
        let runs = |residue: i64| {
            let mut runs: Vec<Interval> = Vec::new();
            let mut first = domain.least.checked_add((residue - domain.least % period).rem_euclid(period))?;
            while first <= domain.greatest {
                pieces.next()?;
                let last = (i128::from(domain.greatest) - i128::from(first)) / i128::from(period);
                let mut piece = Piece { size: Line { value: first.into(), slope: period.into() }, last };
                let holds = piece.truth(self)?;
                let last = i64::try_from(i128::from(first) + piece.last * i128::from(period)).ok()?;
                match runs.last_mut() {
                    Some(run) if holds && run.greatest + period == first => run.greatest = last,
                    _ if holds => runs.push(Interval::new(first, last)),
                    _ => {}
                }
                first = last.checked_add(period)?;
            }
            Some(runs)
        };
        Some(Solutions { by_residue: (0..period).map(runs).collect::<Option<_>>()? })
    }
}

impl Solver {
    /// For an intricate condition on one size, that the size lies between the least and the greatest that meet it.
    pub fn bounds_from(&mut self, cond: Cond) -> Option<Cond> {
        let is_intricate = self.complexity(cond.0) >= MIN_SOLVED_SIZE;
        let [symbol] = is_intricate.then(|| self.symbols(cond.0))?[..] else { return None };
        let name: Arc<str> = "x".into();
        let condition = self.export_cond(cond, &mut |_| name.clone())?;
        condition.period(&name).filter(|&period| period <= MAX_SOLVED_PERIOD)?;
        let size = self.dim_of_symbol(symbol)?;
        let domain = self.bounds(size);
        let Some(hull) = condition.solutions(domain)?.hull() else { return Some(Cond::FALSE) };
        let above = self.at_least(size, hull.least.into());
        let is_far = hull.greatest > Interval::SIZE.greatest / 2;
        let below = if is_far { Cond::TRUE } else { self.at_least(hull.greatest.into(), size) };
        Some(self.and(above, below))
    }
}
