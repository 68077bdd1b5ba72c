//! The page's formulas and conditions, as one table of trees that share their parts.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use shapecheck_cost::Amount;
use shapecheck_dim::{Arithmetic, Comparison, Expr};
use shapecheck_types::internal::*;
use shapecheck_types::{self as types, Condition};

/// A position in `Data.formulas`. The first is the anonymous unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Formula(usize);

/// An operation, its operands, and how the whole is spelled. A term that is only a part of others has no spelling,
/// unless it is a number or a name.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Term(&'static str, Vec<Formula>, String);

/// What makes two terms the same. Only a number or a name has a `leaf`.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    operation: &'static str,
    operands: Vec<Formula>,
    leaf: Option<Expr>,
}

/// The spelling of each term.
pub(super) struct Formulas(IndexMap<Key, String, FxBuildHasher>);

impl Default for Formulas {
    fn default() -> Self {
        Self(IndexMap::from_iter([(Key { operation: "?", operands: Vec::new(), leaf: None }, "?".into())]))
    }
}

impl Formulas {
    pub fn size(&mut self, size: &types::Formula) -> Formula {
        self.spelled(size.expr(), size)
    }

    pub fn condition(&mut self, condition: &Condition) -> Formula {
        self.spelled(Some(condition.expr()), condition)
    }

    pub fn amount(&mut self, amount: &Amount) -> Formula {
        self.spelled(amount.formula().expr(), amount)
    }

    /// For an amount that is evaluated and never shown.
    pub fn unspelled(&mut self, amount: &Amount) -> Formula {
        self.spelled(amount.formula().expr(), &"")
    }

    pub fn into_terms(self) -> Vec<Term> {
        self.0.into_iter().map(|(key, text)| Term(key.operation, key.operands, text)).collect()
    }

    fn spelled(&mut self, tree: Option<&Expr>, text: &dyn ToString) -> Formula {
        checkpoint();
        let place = tree.map_or(Formula(0), |tree| self.place(tree));
        if self.0[place.0].is_empty() {
            self.0[place.0] = text.to_string();
        }
        place
    }

    fn place(&mut self, tree: &Expr) -> Formula {
        let is_leaf = matches!(tree, Expr::Int(_) | Expr::Name(_));
        let operands = tree.operands().iter().map(|operand| self.place(operand)).collect();
        let entry = self.0.entry(Key { operation: operation(tree), operands, leaf: is_leaf.then(|| tree.clone()) });
        let place = Formula(entry.index());
        entry.or_insert_with(|| if is_leaf { tree.to_string() } else { String::new() });
        place
    }
}

/// As `page/formula.js` knows them.
fn operation(tree: &Expr) -> &'static str {
    match tree {
        Expr::Int(_) => "int",
        Expr::Name(_) => "name",
        Expr::Neg(_) => "neg",
        Expr::Binary(Arithmetic::Add, _) => "+",
        Expr::Binary(Arithmetic::Sub, _) => "-",
        Expr::Binary(Arithmetic::Mul, _) => "*",
        Expr::Binary(Arithmetic::FloorDiv, _) => "//",
        Expr::Binary(Arithmetic::Mod, _) => "%",
        Expr::Min(_) => "min",
        Expr::Max(_) => "max",
        Expr::Compare(Comparison::Eq, _) => "==",
        Expr::Compare(Comparison::Ne, _) => "!=",
        Expr::Compare(Comparison::Lt, _) => "<",
        Expr::Compare(Comparison::Le, _) => "<=",
        Expr::Compare(Comparison::Gt, _) => ">",
        Expr::Compare(Comparison::Ge, _) => ">=",
        Expr::In(_) => "in",
        Expr::Not(_) => "not",
        Expr::And(_) => "and",
        Expr::Or(_) => "or",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_is_stored_once_and_spelled_only_where_it_is_shown() {
        let mut formulas = Formulas::default();
        formulas.condition(&"(n + 1)//2 < n + 1".parse().unwrap());
        assert_eq!(formulas.size(&"n + 1".parse().unwrap()), Formula(3));
        assert_eq!(formulas.size(&types::Formula::UNKNOWN), Formula(0));
        let expected = r#"[["?",[],"?"],["name",[],"n"],["int",[],"1"],["+",[1,2],"n + 1"],["int",[],"2"],["//",[3,4],""],["<",[5,3],"(n + 1)//2 < n + 1"]]"#;
        assert_eq!(serde_json::to_string(&formulas.into_terms()).unwrap(), expected);
    }
}
