//! Printing an expression as Python, with the parentheses that a reader needs.

use std::fmt::{self, Display, Formatter, Write};

use crate::{Arithmetic, Comparison, Expr};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Sign,
    Atom,
}

impl Expr {
    fn precedence(&self) -> Precedence {
        match self {
            Self::Or(_) => Precedence::Or,
            Self::And(_) => Precedence::And,
            Self::Not(_) => Precedence::Not,
            Self::Compare(..) | Self::In(_) => Precedence::Comparison,
            Self::Binary(Arithmetic::Add | Arithmetic::Sub, _) => Precedence::Sum,
            Self::Binary(..) => Precedence::Product,
            Self::Neg(_) | Self::Int(..0) => Precedence::Sign,
            Self::Int(_) | Self::Name(_) | Self::Min(_) | Self::Max(_) => Precedence::Atom,
        }
    }

    fn write_within(&self, f: &mut Formatter<'_>, least: Precedence) -> fmt::Result {
        if self.precedence() < least { write!(f, "({self})") } else { write!(f, "{self}") }
    }

    /// The length of the printed form.
    pub fn width(&self) -> usize {
        struct Count(usize);
        impl Write for Count {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0 += text.len();
                Ok(())
            }
        }
        let mut count = Count(0);
        write!(count, "{self}").map_or(0, |()| count.0)
    }
}

fn write_list(f: &mut Formatter<'_>, items: &[Expr], separator: &str, least: Precedence) -> fmt::Result {
    for (index, item) in items.iter().enumerate() {
        f.write_str(if index == 0 { "" } else { separator })?;
        item.write_within(f, least)?;
    }
    Ok(())
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Name(name) => f.write_str(name),
            Self::Neg(operand) => f.write_str("-").and_then(|()| operand.write_within(f, Precedence::Atom)),
            Self::Binary(op, pair) => {
                let [left, right] = &**pair;
                let (text, mut left_least, right_least) = match op {
                    Arithmetic::Add => (" + ", Precedence::Sum, Precedence::Product),
                    Arithmetic::Sub => (" - ", Precedence::Sum, Precedence::Product),
                    Arithmetic::Mul => ("*", Precedence::Product, Precedence::Sign),
                    Arithmetic::FloorDiv => ("//", Precedence::Product, Precedence::Sign),
                    Arithmetic::Mod => (" % ", Precedence::Product, Precedence::Sign),
                };
                // `h//2*w` is right, but reads as `h//(2*w)`.
                if *op == Arithmetic::Mul && matches!(left, Self::Binary(Arithmetic::FloorDiv | Arithmetic::Mod, _)) {
                    left_least = Precedence::Sign;
                }
                left.write_within(f, left_least)?;
                f.write_str(text)?;
                right.write_within(f, right_least)
            }
            Self::Min(operands) | Self::Max(operands) => {
                f.write_str(if matches!(self, Self::Min(_)) { "min(" } else { "max(" })?;
                write_list(f, operands, ", ", Precedence::Or)?;
                f.write_str(")")
            }
            Self::Compare(op, pair) => write_list(f, pair.as_slice(), op.text(), Precedence::Sum),
            Self::In(operands) => {
                let (subject, options) = operands.split_at(operands.len().min(1));
                write_list(f, subject, "", Precedence::Sum)?;
                f.write_str(" in (")?;
                write_list(f, options, ", ", Precedence::Or)?;
                f.write_str(if options.len() == 1 { ",)" } else { ")" })
            }
            Self::Not(operand) => f.write_str("not ").and_then(|()| operand.write_within(f, Precedence::Not)),
            Self::And(operands) => write_list(f, operands, " and ", Precedence::Not),
            Self::Or(operands) => write_list(f, operands, " or ", Precedence::Not),
        }
    }
}

impl Comparison {
    fn text(self) -> &'static str {
        match self {
            Self::Eq => " == ",
            Self::Ne => " != ",
            Self::Lt => " < ",
            Self::Le => " <= ",
            Self::Gt => " > ",
            Self::Ge => " >= ",
        }
    }
}
