//! The factors of an amount's terms. None is ever negative at sizes that the model accepts.

use std::cmp::{Ordering, Reverse};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use shapecheck_dim::{Arithmetic, Expr};
use shapecheck_types::Formula;
use shapecheck_types::internal::*;

use super::Amount;

/// The most characters in a choice between amounts. Nested choices could double in length at each level.
const MAX_CHOICE_WIDTH: usize = 1 << 14;

/// Two factors are the same if they print the same.
#[derive(Clone)]
pub(crate) struct Factor(Arc<Printed>);

struct Printed {
    text: String,
    /// The power with which it grows when all sizes do.
    degree: usize,
    form: Form,
}

pub(crate) enum Form {
    Size(Expr),
    Largest(Vec<Amount>),
}

impl Factor {
    pub fn size(size: Expr) -> Self {
        let is_atom = matches!(size, Expr::Name(_) | Expr::Min(_) | Expr::Max(_));
        let text = if is_atom { size.to_string() } else { format!("({size})") };
        Self(Arc::new(Printed { text, degree: degree(&size), form: Form::Size(size) }))
    }

    /// `None` if it would be too long.
    pub fn largest(amounts: Vec<Amount>) -> Option<Self> {
        let text = format!("max({})", amounts.iter().map(Amount::to_string).collect::<Vec<_>>().join(", "));
        let degree = amounts.iter().filter_map(|amount| Some(amount.terms().next()?.0.degree())).max()?;
        let is_sound = text.len() <= MAX_CHOICE_WIDTH && !amounts.iter().any(Amount::has_overflowed);
        is_sound.then(|| Self(Arc::new(Printed { text, degree, form: Form::Largest(amounts) })))
    }

    pub fn form(&self) -> &Form {
        &self.0.form
    }

    pub fn formula(&self) -> Formula {
        match self.form() {
            Form::Size(size) => Formula::of(size.clone()),
            Form::Largest(amounts) => Formula::max_of(amounts.iter().map(Amount::formula)),
        }
    }

    pub fn is_name(&self, name: &str) -> bool {
        self.0.text == name
    }

    pub fn names(&self) -> Vec<&str> {
        match self.form() {
            Form::Size(size) => size.names(),
            Form::Largest(amounts) => amounts.iter().flat_map(Amount::names).collect(),
        }
    }

    pub fn value(&self, size_of: &dyn Fn(&str) -> Option<i64>) -> Option<i128> {
        match self.form() {
            Form::Size(size) => size.evaluate(size_of),
            Form::Largest(amounts) => amounts.iter().try_fold(0, |most, amount| Some(amount.value(size_of)?.max(most))),
        }
    }

    /// Plain names come first.
    fn key(&self) -> (bool, &str) {
        (!matches!(self.form(), Form::Size(Expr::Name(_))), &self.0.text)
    }
}

fn degree(expr: &Expr) -> usize {
    let degrees = || expr.operands().iter().map(degree);
    match expr {
        Expr::Name(_) => 1,
        Expr::Binary(Arithmetic::Mul, _) => degrees().sum(),
        Expr::Binary(Arithmetic::FloorDiv, pair) => degree(&pair[0]).saturating_sub(degree(&pair[1])),
        Expr::Binary(Arithmetic::Mod, _) | Expr::Min(_) => degrees().min().unwrap_or(0),
        _ if expr.is_condition() => 0,
        _ => degrees().max().unwrap_or(0),
    }
}

impl PartialEq for Factor {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Factor {}

impl PartialOrd for Factor {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Factor {
    fn cmp(&self, other: &Self) -> Ordering {
        if Arc::ptr_eq(&self.0, &other.0) { Ordering::Equal } else { self.key().cmp(&other.key()) }
    }
}

impl Hash for Factor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.text.hash(state);
    }
}

/// A product of factors. Those of higher degree sort first.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Monomial {
    degree: Reverse<usize>,
    factors: Arc<[Factor]>,
}

impl Monomial {
    pub fn degree(&self) -> usize {
        self.degree.0
    }

    /// Roughly its value where every size is the same.
    pub fn estimate(&self, size: i64) -> f64 {
        self.factors().map(|factor| factor.value(&|_| Some(size)).unwrap_or(1) as f64).product()
    }

    pub fn factors(&self) -> impl ExactSizeIterator<Item = &Factor> {
        self.factors.iter()
    }
}

impl FromIterator<Factor> for Monomial {
    fn from_iter<I: IntoIterator<Item = Factor>>(factors: I) -> Self {
        let mut factors: Vec<Factor> = factors.into_iter().collect();
        factors.sort();
        Self { degree: Reverse(factors.iter().map(|factor| factor.0.degree).sum()), factors: factors.into() }
    }
}

impl fmt::Display for Monomial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.factors().map(|factor| &*factor.0.text).collect::<Vec<_>>().join("*"))
    }
}
