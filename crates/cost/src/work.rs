//! Work, and its totals by operator and by module.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use super::Amount;

/// What a part of a model stores, computes and writes. A multiply-add is two FLOPs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// The elements of its stored tensors, less scalars and those of int64 or bool.
    pub parameters: u128,
    /// The FLOPs of matrix products, with those inside attention and recurrent cells. They are exact.
    pub matrix_flops: Amount,
    /// The FLOPs of convolutions. They are exact.
    pub convolution_flops: Amount,
    /// An estimate of all other FLOPs.
    pub elementwise_flops: Amount,
    /// The bytes of all that its nodes write.
    pub activation_bytes: Amount,
}

impl Work {
    /// The FLOPs of all three kinds.
    pub fn flops(&self) -> Amount {
        [&self.matrix_flops, &self.convolution_flops, &self.elementwise_flops].into_iter().sum()
    }

    pub(crate) fn amounts(&self) -> [&Amount; 4] {
        [&self.matrix_flops, &self.convolution_flops, &self.elementwise_flops, &self.activation_bytes]
    }

    fn amounts_mut(&mut self) -> [&mut Amount; 4] {
        [&mut self.matrix_flops, &mut self.convolution_flops, &mut self.elementwise_flops, &mut self.activation_bytes]
    }

    /// Replaces each amount by what it and its like in `other` combine to.
    fn combine(&mut self, other: &Self, combine: &mut impl FnMut(Amount, &Amount) -> Amount) {
        for (own, other) in self.amounts_mut().into_iter().zip(other.amounts()) {
            *own = combine(std::mem::take(own), other);
        }
    }
}

impl AddAssign<&Self> for Work {
    fn add_assign(&mut self, other: &Self) {
        self.parameters = self.parameters.saturating_add(other.parameters);
        self.combine(other, &mut Amount::plus);
    }
}

type Parts = BTreeMap<String, Work>;

#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub total: Work,
    pub by_operator: Parts,
    pub by_module: Parts,
}

fn add_part(parts: &mut Parts, name: &str, work: &Work) {
    match parts.get_mut(name) {
        Some(part) => *part += work,
        None => _ = parts.insert(name.into(), work.clone()),
    }
}

impl Tally {
    pub fn add(&mut self, operator: &str, module: &str, work: &Work) {
        if *work != Work::default() {
            self.total += work;
            add_part(&mut self.by_operator, operator, work);
            add_part(&mut self.by_module, module, work);
        }
    }

    /// Adds all of another tally to one module.
    pub fn add_call(&mut self, module: &str, call: &Self) {
        self.total += &call.total;
        call.by_operator.iter().for_each(|(operator, work)| add_part(&mut self.by_operator, operator, work));
        add_part(&mut self.by_module, module, &call.total);
    }

    /// Combines each amount that the other tally has with its like in this one.
    pub fn combine(&mut self, other: Self, mut combine: impl FnMut(Amount, &Amount) -> Amount) {
        self.total.combine(&other.total, &mut combine);
        for (parts, others) in [(&mut self.by_operator, other.by_operator), (&mut self.by_module, other.by_module)] {
            others.into_iter().for_each(|(name, work)| parts.entry(name).or_default().combine(&work, &mut combine));
        }
    }
}
