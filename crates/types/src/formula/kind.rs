//! Taking formulas and conditions apart.

use shapecheck_dim::{Arithmetic, Comparison, Expr};

use super::{Condition, Formula};

/// The outermost operation of a [`Formula`], with its operands. Every operation has Python's meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FormulaKind<'f> {
    /// The anonymous unknown. It is never a part of another formula.
    Unknown,
    /// A constant.
    Int(i64),
    /// An input size, or an unknown that has a name.
    Name(&'f str),
    /// `-a`
    Neg(Formula),
    /// `a + b`
    Add(Formula, Formula),
    /// `a - b`
    Sub(Formula, Formula),
    /// `a*b`
    Mul(Formula, Formula),
    /// `a//b`, which rounds down, also below 0.
    FloorDiv(Formula, Formula),
    /// `a % b`, which has the sign of `b`.
    Mod(Formula, Formula),
    /// `min(a, b, ...)`
    Min(Vec<Formula>),
    /// `max(a, b, ...)`
    Max(Vec<Formula>),
    /// 1 where the condition holds, and 0 elsewhere.
    Indicator(Condition),
}

/// The outermost operation of a [`Condition`], with its operands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConditionKind {
    /// `a == b`
    Eq(Formula, Formula),
    /// `a != b`
    Ne(Formula, Formula),
    /// `a < b`
    Lt(Formula, Formula),
    /// `a <= b`
    Le(Formula, Formula),
    /// `a > b`
    Gt(Formula, Formula),
    /// `a >= b`
    Ge(Formula, Formula),
    /// `a in (b, c, ...)`
    In(Formula, Vec<Formula>),
    /// `not c`
    Not(Condition),
    /// `c and d and ...`
    And(Vec<Condition>),
    /// `c or d or ...`
    Or(Vec<Condition>),
}

fn formula(expr: &Expr) -> Formula {
    Formula(Some(expr.clone()))
}

/// As in Python, a number in the place of a condition is true unless it is 0.
fn condition(expr: &Expr) -> Condition {
    Condition(if expr.is_condition() {
        expr.clone()
    } else {
        Expr::compare(expr.clone(), Comparison::Ne, Expr::Int(0))
    })
}

impl Formula {
    /// Its outermost operation. The operands share their parts with it, so a walk copies no subtree.
    ///
    /// ```
    /// # use shapecheck_types as shapecheck;
    /// use shapecheck::{Formula, FormulaKind};
    ///
    /// /// Lowers a formula to C, where `floor_div` is the caller's own function.
    /// fn to_c(formula: &Formula) -> Option<String> {
    ///     Some(match formula.kind() {
    ///         FormulaKind::Int(number) => number.to_string(),
    ///         FormulaKind::Name(name) => format!("sizes.{name}"),
    ///         FormulaKind::Add(a, b) => format!("({} + {})", to_c(&a)?, to_c(&b)?),
    ///         FormulaKind::FloorDiv(a, b) => format!("floor_div({}, {})", to_c(&a)?, to_c(&b)?),
    ///         _ => return None,
    ///     })
    /// }
    ///
    /// assert_eq!(to_c(&"(h + 31)//32".parse()?).unwrap(), "floor_div((sizes.h + 31), 32)");
    /// # Ok::<(), shapecheck::Error>(())
    /// ```
    pub fn kind(&self) -> FormulaKind<'_> {
        let Some(expr) = &self.0 else { return FormulaKind::Unknown };
        match expr {
            Expr::Int(number) => FormulaKind::Int(*number),
            Expr::Name(name) => FormulaKind::Name(name),
            Expr::Neg(operand) => FormulaKind::Neg(formula(operand)),
            Expr::Binary(operation, pair) => {
                let kind = match operation {
                    Arithmetic::Add => FormulaKind::Add,
                    Arithmetic::Sub => FormulaKind::Sub,
                    Arithmetic::Mul => FormulaKind::Mul,
                    Arithmetic::FloorDiv => FormulaKind::FloorDiv,
                    Arithmetic::Mod => FormulaKind::Mod,
                };
                kind(formula(&pair[0]), formula(&pair[1]))
            }
            Expr::Min(operands) => FormulaKind::Min(operands.iter().map(formula).collect()),
            Expr::Max(operands) => FormulaKind::Max(operands.iter().map(formula).collect()),
            Expr::Compare(..) | Expr::In(_) | Expr::Not(_) | Expr::And(_) | Expr::Or(_) => {
                FormulaKind::Indicator(condition(expr))
            }
        }
    }
}

impl Condition {
    /// Its outermost operation, like [`Formula::kind`].
    pub fn kind(&self) -> ConditionKind {
        match &self.0 {
            Expr::Compare(comparison, pair) => {
                let kind = match comparison {
                    Comparison::Eq => ConditionKind::Eq,
                    Comparison::Ne => ConditionKind::Ne,
                    Comparison::Lt => ConditionKind::Lt,
                    Comparison::Le => ConditionKind::Le,
                    Comparison::Gt => ConditionKind::Gt,
                    Comparison::Ge => ConditionKind::Ge,
                };
                kind(formula(&pair[0]), formula(&pair[1]))
            }
            Expr::In(all) => ConditionKind::In(formula(&all[0]), all[1..].iter().map(formula).collect()),
            Expr::Not(operand) => ConditionKind::Not(condition(operand)),
            Expr::And(parts) => ConditionKind::And(parts.iter().map(condition).collect()),
            Expr::Or(parts) => ConditionKind::Or(parts.iter().map(condition).collect()),
            number => condition(number).kind(),
        }
    }
}
