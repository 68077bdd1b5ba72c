//! From the solver's sizes and types to amounts.

use rustc_hash::FxHashMap;
use shapecheck_dim::{Arithmetic, Dim, Expr};
use shapecheck_engine::facts::{Questions, TypeId};
use shapecheck_types::internal::*;
use shapecheck_types::{Formula, Type};

use super::Amount;
use super::order::Order;

/// The most terms that a product is multiplied out to. Past that a sum stays in its parentheses.
const MAX_EXPANDED_TERMS: usize = 256;

pub(crate) struct Sizes<'e> {
    questions: &'e Questions<'e>,
    /// For all sizes that the model accepts.
    pub order: Order<'e>,
    /// Each size multiplied out, and as one factor.
    amounts: FxHashMap<Dim, Option<[Amount; 2]>>,
    bytes: FxHashMap<TypeId, Option<Amount>>,
}

impl<'e> Sizes<'e> {
    pub fn new(questions: &'e Questions<'e>, order: Order<'e>) -> Self {
        Self { questions, order, amounts: FxHashMap::default(), bytes: FxHashMap::default() }
    }

    /// A size as the types spell it, but never negative: that of a branch may be where the branch does not run.
    pub fn formula(&mut self, size: Dim) -> Option<Expr> {
        let spelled = self.spelling(size).expr()?.clone();
        Some(if self.order.is_never_negative(&spelled) { spelled } else { Expr::Max([Expr::Int(0), spelled].into()) })
    }

    fn spelling(&self, size: Dim) -> Formula {
        self.questions.facts().spelling(size).unwrap_or_else(|| self.questions.formula(size))
    }

    /// `None` if a size is unknown.
    pub fn product(&mut self, start: Amount, sizes: impl IntoIterator<Item = Dim>) -> Option<Amount> {
        sizes.into_iter().try_fold(start, |product, size| {
            let size = self.questions.resolve(size);
            if !self.amounts.contains_key(&size) {
                let amounts = self.formula(size).map(Amount::size).map(|whole| {
                    [
                        self.spelling(size)
                            .expr()
                            .and_then(|spelled| self.expand(spelled))
                            .unwrap_or_else(|| whole.clone()),
                        whole,
                    ]
                });
                self.amounts.insert(size, amounts);
            }
            let [expanded, whole] = self.amounts[&size].as_ref()?;
            let is_short = product.terms().len() * expanded.terms().len() <= MAX_EXPANDED_TERMS;
            Some(product.times(if is_short { expanded } else { whole }))
        })
    }

    /// `None` if a factor might be negative.
    fn expand(&mut self, expr: &Expr) -> Option<Amount> {
        match expr {
            Expr::Int(number) => Some(Amount::number(*number)),
            Expr::Neg(operand) => Some(Amount::default().minus(&self.expand(operand)?)),
            Expr::Binary(op @ (Arithmetic::Add | Arithmetic::Sub | Arithmetic::Mul), pair) => {
                let (a, b) = (self.expand(&pair[0])?, self.expand(&pair[1])?);
                match op {
                    Arithmetic::Add => Some(a.plus(&b)),
                    Arithmetic::Sub => Some(a.minus(&b)),
                    _ => (a.terms().len() * b.terms().len() <= MAX_EXPANDED_TERMS).then(|| a.times(&b)),
                }
            }
            _ => self.order.is_never_negative(expr).then(|| Amount::size(expr.clone())),
        }
    }

    /// `None` for strings, maps, and types that are not fully known.
    pub fn bytes(&mut self, ty: TypeId) -> Option<Amount> {
        if let Some(known) = self.bytes.get(&ty) {
            return known.clone();
        }
        let bytes = self.bytes_of(&self.questions.type_of(ty));
        self.bytes.entry(ty).or_insert(bytes).clone()
    }

    fn bytes_of(&mut self, ty: &Type<Dim>) -> Option<Amount> {
        match ty {
            Type::Unreachable => Some(Amount::default()),
            Type::Tensor(tensor) => self.packed(tensor.elem?.bits()?.into(), tensor.shape.as_ref()?),
            Type::Optional(optional) if optional.present == Some(false) => Some(Amount::default()),
            Type::Optional(optional) => self.bytes_of(&optional.element),
            Type::Sequence(sequence) => match &sequence.items {
                Some(items) => {
                    items.iter().try_fold(Amount::default(), |sum, item| Some(sum.plus(&self.bytes_of(item)?)))
                }
                None => self.bytes_of(&sequence.element).and_then(|each| self.product(each, [sequence.length])),
            },
            _ => None,
        }
    }

    /// Elements narrower than a byte share theirs, and the last byte is whole.
    fn packed(&mut self, bits: i64, shape: &[Dim]) -> Option<Amount> {
        let total = self.product(Amount::number(bits), shape.iter().copied())?;
        if total.terms().all(|(_, coefficient)| coefficient % 8 == 0) {
            return Some(total.map_terms(|monomial, coefficient| Amount::term(monomial.clone(), coefficient / 8)));
        }
        let times = |product, &size| Some(Expr::binary(product, Arithmetic::Mul, self.formula(size)?));
        let rounded = Expr::binary(shape.iter().try_fold(Expr::Int(bits), times)?, Arithmetic::Add, Expr::Int(7));
        Some(Amount::size(Expr::binary(rounded, Arithmetic::FloorDiv, Expr::Int(8))))
    }
}
