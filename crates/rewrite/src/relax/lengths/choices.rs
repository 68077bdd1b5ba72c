//! The constants that no factor reaches, and what settles them: two axes that must be equal.

use shapecheck_dim::Dim;
use shapecheck_onnx::Source;

use super::Freed;
use super::factors::{Factor, Factors, Kind, has_free, is_waiting, one, regroup};
use super::trace::Trace;
use crate::relax::Site;
use crate::view::{Node, ONE, Value};

#[derive(Clone, PartialEq)]
pub(super) enum Settlement {
    /// It must equal a fixed size.
    Stays,
    /// It must equal the product of these.
    Follows(Factors),
    /// It is what the other parts of an axis leave.
    Rest,
    /// Nothing settles it.
    Unsettled,
}

impl<'v> Trace<'v> {
    /// Meets a choice. If nothing settles it, it follows `fallback`.
    pub(super) fn choose(&mut self, site: Site, old: Dim, fallback: Option<Factors>) -> Option<Settlement> {
        let settlement = self.settled.get(&site).cloned();
        self.open.extend(settlement.is_none().then_some((site, fallback)));
        let factors = self.filled(&one(old, Kind::Open(site)));
        self.set_axis(site, factors);
        settlement
    }

    pub(super) fn settle(&mut self, site: Site, settlement: Settlement) {
        self.settled.entry(site).or_insert_with(|| {
            self.has_settled = true;
            settlement
        });
    }

    /// These factors, with each settled choice replaced.
    pub(super) fn filled(&self, factors: &[Factor]) -> Factors {
        let fill = |factor: &Factor| {
            let Kind::Open(site) = factor.kind else { return one(factor.old, factor.kind) };
            match self.settled.get(&site) {
                Some(Settlement::Follows(factors)) => factors.clone(),
                Some(Settlement::Rest) => one(factor.old, Kind::Free(site)),
                Some(Settlement::Stays | Settlement::Unsettled) => one(factor.old, Kind::Fixed(Some(site))),
                None => one(factor.old, factor.kind),
            }
        };
        factors.iter().flat_map(fill).collect()
    }

    /// Says whether another trace is needed. If this one has settled nothing, it closes the choices that have a
    /// fallback, or else all.
    pub(super) fn close_some_choices(&mut self) -> bool {
        let open = std::mem::take(&mut self.open);
        if !self.has_settled {
            let falls_back = open.iter().any(|it| it.1.is_some());
            for (site, fallback) in open.into_iter().filter(|it| it.1.is_some() == falls_back) {
                self.settle(site, fallback.map_or(Settlement::Unsettled, Settlement::Follows));
            }
        }
        self.has_settled
    }

    /// Equal numbers prove nothing, either way.
    pub(super) fn doubt_coincidences(&mut self) {
        let free_sizes = self.free_sizes();
        for &(node, size) in self.unsettled.iter().filter(|_| self.freed == Freed::Lengths) {
            if size != ONE && free_sizes.contains(&size) {
                let size = self.view.questions.formula(size);
                self.obstacles
                    .add(node, format!("has the constant {size}, and nothing says whether that is a freed size"));
            }
        }
    }

    /// Notes that a node needs two axes to be equal.
    pub(super) fn tie(&mut self, node: Node<'v>, a: &[Factor], b: &[Factor]) {
        let (a, b) = (self.filled(a), self.filled(b));
        if a.iter().chain(&b).all(Factor::is_fixed) || !self.fills(&a, self.old_size(&b)) {
            return;
        }
        if self.takes_table(&a, &b) || self.takes_table(&b, &a) {
            return;
        }
        // Only the factors of the second list are split, so that should be the one with the fixed ones.
        let (a, b) = if a.len() >= b.len() { (a, b) } else { (b, a) };
        let sizes: Vec<Dim> = a.iter().map(|it| it.old).collect();
        for group in regroup(self.view, &b, &sizes) {
            let own = &a[group.axes];
            self.bind(node, own, &group.factors);
            self.bind(node, &group.factors, own);
        }
    }

    /// What follows for some factors from being equal to the others.
    fn bind(&mut self, node: Node<'v>, own: &[Factor], others: &[Factor]) {
        if let [Factor { kind: Kind::Open(site), .. }] = *own
            && has_free(others)
            && !is_waiting(others)
        {
            self.settle(site, Settlement::Follows(others.into()));
        } else if others.iter().all(Factor::is_fixed) {
            for factor in own {
                match factor.kind {
                    Kind::Open(site) => self.settle(site, Settlement::Stays),
                    Kind::Free(_) => self.obstacles.add(node.id, self.why_held(factor.old, others)),
                    _ => {}
                }
            }
        }
    }

    /// A table may have one part for each sample of the old batch. Whether those are alike is seen when it is rebuilt.
    fn takes_table(&mut self, table: &[Factor], others: &[Factor]) -> bool {
        let [Factor { old, kind: Kind::Fixed(Some(site)) }] = *table else { return false };
        let value = self.view.value(site.value);
        let is_table = value.producer().map_or(value.is_stored(), |node| node.name() == "Constant");
        let is_whole = value.axes().is_some_and(|shape| shape[site.axis] == old);
        let takes = self.freed == Freed::Batch && is_table && is_whole && has_free(others) && !is_waiting(others);
        if takes {
            self.settle(site, Settlement::Follows(others.into()));
        }
        takes
    }

    /// Stored indices into the batch can only keep the samples apart if they have a part for each, most likely in front.
    pub(super) fn let_indices_count(&mut self, indices: Value, picked: &[Factors]) -> Option<()> {
        let batch = *picked.iter().flatten().find(|it| it.is_free())?;
        let own = self.axes(indices).into_iter().find(|axis| self.old_size(axis) != ONE)?;
        let share = self.view.quotient(self.old_size(&own), batch.old)?;
        let parts = [batch, Factor { old: share, kind: Kind::Fixed(None) }];
        self.takes_table(&own, &parts[..if share == ONE { 1 } else { 2 }]).then_some(())
    }

    fn why_held(&self, old: Dim, holders: &[Factor]) -> String {
        let (model, old) = (self.view.model, self.view.questions.formula(old));
        let origin = holders.iter().find_map(|it| if let Kind::Fixed(origin) = it.kind { origin } else { None });
        let Some(Site { value, axis }) = origin else {
            return format!("needs a size of {old}, which weights or attributes fix, on an axis that is freed");
        };
        let name = model.value_name(value);
        match (model.value_source(value), self.view.value(value).producer()) {
            (Source::Input, _) => format!("ties a freed size to axis {axis} of the input {name}, which is not freed"),
            (_, Some(maker)) if maker.name() != "Constant" => {
                format!("ties a freed size to axis {axis} of {name}, which other nodes hold to its number")
            }
            _ => format!("ties a freed size to axis {axis} of {name}, a stored table of the old length"),
        }
    }
}
