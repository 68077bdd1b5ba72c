//! Reasoning about formulas and types by the names in them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use shapecheck_dim::{Cond, Dim, Expr, Interval};

use crate::internal::{LatticeInternals, Place};
use crate::{Condition, Conflict, Formula, Type};

/// A set of facts about named sizes, with the lattice operations on types.
///
/// Every name stands for a size from 0 to 2^31 - 1. Answers are yes, no, or `None` where neither can be proved.
///
/// ```
/// # use shapecheck_types as shapecheck;
/// use shapecheck::{Solver, Type};
///
/// let (a, b): (Type, Type) = ("float[n, 4]".parse()?, "float[2*m, 4]".parse()?);
/// let mut solver = Solver::new();
/// assert_eq!(solver.join(&a, &b).to_string(), "float[?, 4]");
/// assert_eq!(solver.unify(&a, &b).unwrap().to_string(), "float[2*m, 4]");
/// assert_eq!(solver.decide(&"n % 2 == 0".parse()?), Some(true));
/// # Ok::<(), shapecheck::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Solver {
    pub(crate) facts: shapecheck_dim::Solver,
    sizes: FxHashMap<Arc<str>, Dim>,
    names: Vec<Arc<str>>,
}

impl Solver {
    /// A solver that knows no facts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes a condition a fact. A conflict leaves the facts as they were.
    pub fn learn(&mut self, condition: &Condition) -> Result<(), Conflict> {
        let cond = self.import_cond(&condition.0);
        self.facts.learn(cond).map_err(|_| Conflict(format!("{condition} cannot hold")))
    }

    /// Whether a condition follows from the facts, or its opposite does.
    pub fn decide(&mut self, condition: &Condition) -> Option<bool> {
        let cond = self.import_cond(&condition.0);
        self.facts.decide(cond)
    }

    /// The shortest formula found that is equal under the facts.
    pub fn simplify(&mut self, formula: &Formula) -> Formula {
        let dim = self.import(formula);
        self.export(dim).0.map_or_else(|| formula.clone(), |expr| Formula(Some(expr)))
    }

    /// The type of a value that has one of two types: what they agree on.
    pub fn join(&mut self, a: &Type, b: &Type) -> Type {
        a.join(b, &mut |a, b, _| {
            let (x, y) = (self.import(a), self.import(b));
            if self.facts.equal(x, y) == Cond::TRUE { self.export(x) } else { Formula::UNKNOWN }
        })
    }

    /// The type of a value that has both types. Their sizes are equal from now on, unless there is a conflict.
    pub fn unify(&mut self, a: &Type, b: &Type) -> Result<Type, Conflict> {
        let (scope, mut clash) = (self.facts.enter(), None);
        let unified = a.unify(b, &mut |a, b, place| {
            // A container may be empty, and then its elements' sizes need not agree.
            if place == Place::Single {
                let (x, y) = (self.import(a), self.import(b));
                let equal = self.facts.equal(x, y);
                self.facts.learn(equal).inspect_err(|_| clash = Some(Conflict(format!("{a} is not {b}")))).ok()?;
            }
            Some([a, b].into_iter().filter(|size| !size.is_unknown()).min().unwrap_or(a).clone())
        });
        match unified {
            Ok(_) => self.facts.keep(scope),
            Err(_) => self.facts.leave(scope),
        }
        Ok(unified.map_err(|other| clash.unwrap_or(other))?.map_sizes(|size| self.simplify(size)))
    }

    fn import_expr(&mut self, expr: &Expr) -> Dim {
        for name in expr.names() {
            self.size(name);
        }
        self.facts.import(expr, &mut |name| self.sizes.get(name).copied()).unwrap_or(Dim::Unknown)
    }

    fn export(&mut self, dim: Dim) -> Formula {
        let dim = self.facts.shortest(dim);
        Formula(self.facts.export(dim, &mut |symbol| self.names[symbol.index()].clone()))
    }
}

/// The methods that only the workspace may use.
#[easy_ext::ext(SolverInternals)]
pub impl Solver {
    /// The solver under the names.
    fn raw(&mut self) -> &mut shapecheck_dim::Solver {
        &mut self.facts
    }

    /// The dim of a name, which is made on first use.
    fn size(&mut self, name: &str) -> Dim {
        self.declare(name, Interval::SIZE)
    }

    /// The same for a name that need not stand for a size.
    fn declare(&mut self, name: &str, bounds: Interval) -> Dim {
        if let Some(&dim) = self.sizes.get(name) {
            return dim;
        }
        let (name, (_, dim)) = (Arc::<str>::from(name), self.facts.given(bounds));
        self.names.push(name.clone());
        self.sizes.insert(name, dim);
        dim
    }

    /// The dim of a formula.
    fn import(&mut self, formula: &Formula) -> Dim {
        formula.0.as_ref().map_or(Dim::Unknown, |expr| self.import_expr(expr))
    }

    /// The same for a condition.
    fn import_cond(&mut self, expr: &Expr) -> Cond {
        let truth = self.import_expr(expr);
        self.facts.is_true(truth)
    }

    /// The condition as it stands, without resolving it.
    fn export_cond(&mut self, cond: Cond) -> Option<Expr> {
        self.facts.export_cond(cond, &mut |symbol| self.names[symbol.index()].clone())
    }
}
