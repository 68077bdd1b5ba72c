//! From the engine's sizes and types to amounts.

use rustc_hash::FxHashMap;
use shapecheck_dim::{Arithmetic, Dim, Expr};

use super::Amount;
use super::order::Order;
use crate::engine::Engine;
use crate::engine::store::Ty;
use crate::{Analysis, Formula, Type};

/// The most terms that a product is multiplied out to. Past that a sum stays in its parentheses.
const MAX_EXPANDED_TERMS: usize = 256;

pub(super) struct Sizes<'e> {
    analysis: &'e Analysis,
    engine: &'e Engine,
    /// For all sizes that the model accepts.
    pub order: Order<'e>,
    /// Each size multiplied out, and as one factor.
    amounts: FxHashMap<Dim, Option<[Amount; 2]>>,
    bytes: FxHashMap<Ty, Option<Amount>>,
}

impl<'e> Sizes<'e> {
    pub fn new(analysis: &'e Analysis, engine: &'e Engine, order: Order<'e>) -> Self {
        Self { analysis, engine, order, amounts: FxHashMap::default(), bytes: FxHashMap::default() }
    }

    /// A size as the types spell it, but never negative: that of a branch may be where the branch does not run.
    pub fn formula(&mut self, size: Dim) -> Option<Expr> {
        let spelled = self.spelling(size).0?;
        Some(if self.order.is_never_negative(&spelled) { spelled } else { Expr::Max([Expr::Int(0), spelled].into()) })
    }

    fn spelling(&self, size: Dim) -> Formula {
        self.analysis.spelling(size).cloned().unwrap_or_else(|| self.engine.formula(size))
    }

    /// `None` if a size is unknown.
    pub fn product(&mut self, start: Amount, sizes: impl IntoIterator<Item = Dim>) -> Option<Amount> {
        sizes.into_iter().try_fold(start, |product, size| {
            let size = self.engine.resolve(size);
            if !self.amounts.contains_key(&size) {
                let amounts = self.formula(size).map(Amount::size).map(|whole| {
                    [
                        self.spelling(size)
                            .0
                            .and_then(|spelled| self.expand(&spelled))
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
    pub fn bytes(&mut self, ty: Ty) -> Option<Amount> {
        if let Some(known) = self.bytes.get(&ty) {
            return known.clone();
        }
        let bytes = if ty == Ty::Absent { Some(Amount::default()) } else { self.bytes_of(&self.engine.type_of(ty)) };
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
