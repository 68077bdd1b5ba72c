//! The nodes that only change the shape. They regroup the factors.
//!
//! | A Reshape's entry | The axis gets | What becomes of the entry |
//! |---|---|---|
//! | A constant | Whole factors, and a free one among them | Their product |
//! | A constant | A part of a free factor, as when a height is cut into windows | A choice. One part must be the rest. |
//! | -1, or computed from a freed size | Anything | It stays |

use shapecheck_dim::Dim;
use shapecheck_engine::facts::Operation;

use super::choices::Settlement;
use super::edits::Amount;
use super::factors::{Factor, Factors, Group, Kind, derived, has_free, is_waiting, one, regroup};
use super::reach::Reach;
use super::trace::Trace;
use crate::relax::Site;
use crate::tracks::tracks;
use crate::view::{Node, ONE, RESHAPES, Value};

impl<'v> Trace<'v> {
    pub(super) fn reshape(&mut self, node: Node<'v>) -> Option<()> {
        let (input, output) = node.input(0).zip(node.output_at(0)).filter(|_| node.is(RESHAPES))?;
        let (before, shape) = (input.axes().map(|_| self.axes(input))?, output.axes()?);
        let axes = match node.name() {
            "Reshape" => return self.follow_target(node, &before, output),
            "Flatten" => {
                let axis = node.int("axis").unwrap_or(1);
                let axis = usize::try_from(if axis < 0 { axis + before.len() as i64 } else { axis }).ok()?;
                let (front, back) = before.split_at_checked(axis)?;
                [front, back].map(|part| part.iter().flatten().copied().collect()).to_vec()
            }
            _ => {
                let (mut axes, mut lost) = (vec![Factors::new(); shape.len()], before.clone());
                for track in tracks(node)? {
                    axes[track.output(0)?.axis] = std::mem::take(&mut lost[track.input(0)?.axis]);
                }
                // A Squeeze needs each axis that it takes away to be 1.
                lost.iter().for_each(|factors| self.tie(node, factors, &one(ONE, Kind::Fixed(None))));
                axes
            }
        };
        self.set(output, axes.into_iter().map(or_one).collect());
        Some(())
    }

    fn follow_target(&mut self, node: Node<'v>, before: &[Factors], output: Value<'v>) -> Option<()> {
        let (shape, target) = (output.axes()?, node.input(1));
        let entries = target.and_then(|it| self.view.questions.elements(it.id)).unwrap_or_default();
        let number = |axis: usize| entries.get(axis).and_then(|it| it.constant());
        let adapts: Vec<bool> = (0..shape.len())
            .map(|axis| self.reach(target, axis) != Reach::Still || number(axis).is_none_or(|it| it == -1))
            .collect();
        let mut groups = regroup(self.view, &before.concat(), shape);
        self.fill_gaps(node, &mut groups, &adapts);
        let site = |axis| Site { value: output.id, axis };
        self.set(output, shape.iter().enumerate().map(|(axis, &old)| derived(&[], site(axis), old)).collect());
        let mut divides = false;
        for Group { axes, factors, .. } in groups {
            let copies = number(axes.start) == Some(0) && before.get(axes.start) == Some(&factors);
            if axes.len() == 1 {
                if has_free(&factors) && !adapts[axes.start] && !copies {
                    self.edit(node, 1, axes.start, Amount::product(&factors));
                }
                self.set_axis(site(axes.start), or_one(factors));
            } else if axes.clone().any(|axis| adapts[axis]) || !has_free(&factors) {
                let fixed: Factors = factors.iter().copied().filter(Factor::is_fixed).collect();
                for axis in axes {
                    self.unsettled.extend((has_free(&factors) && !adapts[axis]).then_some((node.id, shape[axis])));
                    let is_open = adapts[axis] || is_waiting(&factors) && !has_free(&factors);
                    self.set_axis(
                        site(axis),
                        derived(if is_open { &factors } else { &fixed }, site(axis), shape[axis]),
                    );
                }
            } else {
                let parts: Vec<_> = axes.map(|axis| (site(axis), axis)).collect();
                self.share_out(node, &factors, &parts, Operation::Div);
                divides = true;
            }
        }
        // A -1 would take up what the division leaves over.
        let rest = (0..shape.len()).find(|&axis| divides && number(axis) == Some(-1));
        if let Some((axis, factors)) = rest.map(|axis| (axis, self.axis(Some(output), axis)))
            && factors.iter().all(|it| !matches!(it.kind, Kind::Free(own) | Kind::Other(own) if own.value == output.id))
        {
            self.edit(node, 1, axis, Amount::product(&factors));
        }
        Some(())
    }

    /// Gives each factor of size 1 that may grow to one axis, or refuses. Afterwards no group is a gap.
    fn fill_gaps(&mut self, node: Node<'v>, groups: &mut Vec<Group>, adapts: &[bool]) {
        let single = |axis: usize, factors: Factors| Group { axes: axis..axis + 1, factors, is_gap: false };
        let mut added = Vec::new();
        for at in (0..groups.len()).filter(|&at| groups[at].is_gap).collect::<Vec<_>>() {
            let (axes, units) = (groups[at].axes.clone(), groups[at].factors.clone());
            if axes.len() == units.len() {
                added.extend(axes.zip(units).map(|(axis, unit)| single(axis, one(ONE, unit.kind))));
                continue;
            }
            let units: Factors = units.into_iter().filter(|it| !it.is_fixed()).collect();
            let neighbours = [at.checked_sub(1), Some(at + 1).filter(|&next| next < groups.len())];
            let candidates: Vec<usize> = match axes.is_empty() {
                true => neighbours.into_iter().flatten().collect(),
                false => axes.clone().collect(),
            };
            let is_adapting =
                |&it: &usize| if axes.is_empty() { groups[it].axes.clone().any(|it| adapts[it]) } else { adapts[it] };
            let adapting: Vec<usize> = candidates.iter().copied().filter(is_adapting).collect();
            match (&adapting[..], &candidates[..]) {
                _ if units.is_empty() => {}
                (&[only], _) | (_, &[only]) if !axes.is_empty() => added.push(single(only, units)),
                (&[only], _) | (_, &[only]) if only < at => groups[only].factors.extend(units),
                (&[only], _) | (_, &[only]) => groups[only].factors.insert_many(0, units),
                _ if has_free(&units) => {
                    self.obstacles.add(node.id, "moves a freed axis of size 1, which does not show where it goes");
                }
                _ => {}
            }
        }
        groups.retain(|group| !group.is_gap);
        groups.extend(added);
    }

    /// The entries of input 1 that cut a free size into parts: its factors with `Div`, and its terms with `Sub`. One
    /// part must be what the others leave, unless each follows a size of its own.
    pub(super) fn share_out(&mut self, node: Node<'v>, whole: &[Factor], parts: &[(Site, usize)], taking: Operation) {
        let old = |site: Site| self.view.value(site.value).axes().map_or(ONE, |shape| shape[site.axis]);
        let olds: Vec<Dim> = parts.iter().map(|part| old(part.0)).collect();
        let mut open = parts.iter().filter(|part| !self.settled.contains_key(&part.0));
        if let (Some(&(site, _)), None) = (open.next(), open.next()) {
            self.settle(site, Settlement::Rest);
        }
        let settlements: Vec<_> = parts.iter().zip(&olds).map(|(part, &old)| self.choose(part.0, old, None)).collect();
        let Some(settlements) = settlements.into_iter().collect::<Option<Vec<_>>>() else { return };
        let amount = |(settlement, &old): (&Settlement, &Dim)| match settlement {
            Settlement::Rest => None,
            Settlement::Follows(factors) => Some(Amount::product(factors)),
            _ => Some(Amount::Number(old.constant()?)),
        };
        let others = settlements.iter().zip(&olds).filter_map(amount);
        let rest = others.fold(Amount::product(whole), |rest, part| rest.then(taking, part));
        for (&(_, index), settlement) in parts.iter().zip(&settlements) {
            match settlement {
                Settlement::Follows(factors) => self.edit(node, 1, index, Amount::product(factors)),
                Settlement::Rest => self.edit(node, 1, index, rest.clone()),
                Settlement::Stays if settlements.iter().any(|it| *it != Settlement::Stays) => {}
                Settlement::Stays => {
                    self.obstacles.add(node.id, "cuts a freed size into parts that must all stay as they are")
                }
                Settlement::Unsettled => {
                    self.obstacles.add(node.id, "cuts a freed size into parts, and nothing says which of them grows");
                }
            }
        }
    }
}

fn or_one(factors: Factors) -> Factors {
    if factors.is_empty() { one(ONE, Kind::Fixed(None)) } else { factors }
}
