//! Formulas and conditions as plain trees.

use std::sync::Arc;

/// An operator on two integers, with Python's meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Arithmetic {
    /// `+`
    Add,
    /// `-`
    Sub,
    /// `*`
    Mul,
    /// `//`
    FloorDiv,
    /// `%`
    Mod,
}

/// A comparison of two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Comparison {
    /// `==`
    Eq,
    /// `!=`
    Ne,
    /// `<`
    Lt,
    /// `<=`
    Le,
    /// `>`
    Gt,
    /// `>=`
    Ge,
}

/// A formula or a condition over named integers. It prints as Python.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Expr {
    /// A constant.
    Int(i64),
    /// A variable.
    Name(Arc<str>),
    /// `-x`
    Neg(Arc<Expr>),
    /// `x + y` and the like.
    Binary(Arithmetic, Arc<[Expr; 2]>),
    /// `min(x, y, ...)`
    Min(Arc<[Expr]>),
    /// `max(x, y, ...)`
    Max(Arc<[Expr]>),
    /// `x == y` and the like.
    Compare(Comparison, Arc<[Expr; 2]>),
    /// `x in (y, z, ...)`, with `x` first.
    In(Arc<[Expr]>),
    /// `not c`
    Not(Arc<Expr>),
    /// `c and d and ...`
    And(Arc<[Expr]>),
    /// `c or d or ...`
    Or(Arc<[Expr]>),
}

impl Expr {
    /// `left op right`.
    pub fn binary(left: Self, op: Arithmetic, right: Self) -> Self {
        Self::Binary(op, Arc::new([left, right]))
    }

    /// `left op right`.
    pub fn compare(left: Self, op: Comparison, right: Self) -> Self {
        Self::Compare(op, Arc::new([left, right]))
    }

    /// Whether this is true or false, and not a number.
    pub fn is_condition(&self) -> bool {
        matches!(self, Self::Compare(..) | Self::In(_) | Self::Not(_) | Self::And(_) | Self::Or(_))
    }

    /// The operands of the outermost operator.
    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Int(_) | Self::Name(_) => &[],
            Self::Neg(operand) | Self::Not(operand) => std::slice::from_ref(operand),
            Self::Binary(_, pair) | Self::Compare(_, pair) => pair.as_slice(),
            Self::Min(all) | Self::Max(all) | Self::In(all) | Self::And(all) | Self::Or(all) => all,
        }
    }

    /// The same operator on other operands. `None` if `convert` gives none for one of them.
    pub fn map_operands(&self, convert: impl FnMut(&Self) -> Option<Self>) -> Option<Self> {
        let all: Vec<Self> = self.operands().iter().map(convert).collect::<Option<_>>()?;
        let pair = |all: Vec<Self>| <[Self; 2]>::try_from(all).ok().map(Arc::new);
        Some(match self {
            Self::Int(_) | Self::Name(_) => self.clone(),
            Self::Neg(_) => Self::Neg(all.into_iter().next()?.into()),
            Self::Not(_) => Self::Not(all.into_iter().next()?.into()),
            Self::Binary(op, _) => Self::Binary(*op, pair(all)?),
            Self::Compare(op, _) => Self::Compare(*op, pair(all)?),
            Self::Min(_) => Self::Min(all.into()),
            Self::Max(_) => Self::Max(all.into()),
            Self::In(_) => Self::In(all.into()),
            Self::And(_) => Self::And(all.into()),
            Self::Or(_) => Self::Or(all.into()),
        })
    }

    /// The variables, each once, in order of appearance.
    pub fn names(&self) -> Vec<&str> {
        let (mut names, mut pending) = (Vec::new(), vec![self]);
        while let Some(expr) = pending.pop() {
            match expr {
                Self::Name(name) if !names.contains(&&**name) => names.push(&**name),
                _ => pending.extend(expr.operands().iter().rev()),
            }
        }
        names
    }

    /// The value, with 1 and 0 for true and false. `None` for a missing variable, a division by zero or an overflow.
    pub fn evaluate(&self, value_of: &dyn Fn(&str) -> Option<i64>) -> Option<i128> {
        let values = || self.operands().iter().map(|operand| operand.evaluate(value_of));
        let value = |index: usize| self.operands().get(index)?.evaluate(value_of);
        Some(match self {
            Self::Int(value) => (*value).into(),
            Self::Name(name) => value_of(name)?.into(),
            Self::Neg(_) => value(0)?.checked_neg()?,
            Self::Binary(op, _) => op.apply(value(0)?, value(1)?)?,
            Self::Min(_) => values().reduce(|a, b| Some(a?.min(b?)))??,
            Self::Max(_) => values().reduce(|a, b| Some(a?.max(b?)))??,
            Self::Compare(op, _) => op.holds(value(0)?.cmp(&value(1)?)).into(),
            Self::In(_) => values().skip(1).collect::<Option<Vec<_>>>()?.contains(&value(0)?).into(),
            Self::Not(_) => (value(0)? == 0).into(),
            Self::And(_) | Self::Or(_) => {
                let decisive = matches!(self, Self::Or(_));
                let truths: Vec<_> = values().map(|value| value.map(|value| value != 0)).collect();
                let decided = truths.contains(&Some(decisive));
                (decided || !truths.contains(&None)).then_some(i128::from(decided == decisive))?
            }
        })
    }
}

impl Arithmetic {
    fn apply(self, a: i128, b: i128) -> Option<i128> {
        let floor = || Some(a.checked_div(b)? - i128::from(a % b != 0 && (a < 0) != (b < 0)));
        match self {
            Self::Add => a.checked_add(b),
            Self::Sub => a.checked_sub(b),
            Self::Mul => a.checked_mul(b),
            Self::FloorDiv => floor(),
            Self::Mod => a.checked_sub(floor()?.checked_mul(b)?),
        }
    }
}

impl Comparison {
    pub(crate) fn holds(self, ordering: std::cmp::Ordering) -> bool {
        match self {
            Self::Eq => ordering.is_eq(),
            Self::Ne => ordering.is_ne(),
            Self::Lt => ordering.is_lt(),
            Self::Le => ordering.is_le(),
            Self::Gt => ordering.is_gt(),
            Self::Ge => ordering.is_ge(),
        }
    }
}
