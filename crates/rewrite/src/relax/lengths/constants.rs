//! The nodes, beside Reshape, that may hold a size as a constant. Their tracks have been followed already.

use shapecheck_dim::Dim;
use shapecheck_engine::facts::Operation;

use super::Freed;
use super::choices::Settlement;
use super::doubts::REACHES_THE_END;
use super::edits::{Amount, Edit};
use super::factors::{Factors, Kind, derived, has_free, is_waiting, one};
use super::reach::Reach;
use super::trace::{Trace, moved};
use crate::relax::Site;
use crate::tracks::{Cut, axis_of, cuts, padding};
use crate::view::{Node, ONE, from_front};

/// An end of a Slice from which on it means "all the rest".
const NO_END: i64 = i32::MAX as i64;

impl<'v> Trace<'v> {
    pub(super) fn mend_constants(&mut self, node: Node<'v>) -> Option<()> {
        let output = node.used_outputs().next()?.1;
        let sites = output.axes()?.iter().enumerate().map(|(axis, &old)| (Site { value: output.id, axis }, old));
        let sites: Vec<(Site, Dim)> = sites.collect();
        self.note_padding(node);
        match node.name() {
            "ConstantOfShape" => sites.into_iter().for_each(|(site, old)| self.extent(node, 0, site.axis, site, old)),
            "Expand" => self.expand(node, &sites)?,
            "Tile" => self.tile(node, &sites)?,
            "Range" => self.range(node, sites[0])?,
            "Resize" | "Upsample" => self.resize(node, &sites)?,
            "Slice" => {
                cuts(node)?.into_iter().enumerate().for_each(|(at, cut)| _ = self.slice(node, at, cut, sites[cut.axis]))
            }
            "Split" => self.split(node)?,
            "Pad" => {
                for ((site, old), entries) in sites.into_iter().zip(padding(node)?) {
                    let reach = entries.into_iter().flatten().map(|at| self.reach(node.input(1), at)).max();
                    self.move_axis(reach.unwrap_or(Reach::Still), site, old);
                }
            }
            "TopK" => self.top(node)?,
            "MaxPool" | "AveragePool" | "LpPool" => self.pool(node, &sites)?,
            "Gather" | "GatherElements" | "GatherND" | "Scatter" | "ScatterElements" | "ScatterND" => {
                self.doubt_indices(node)?
            }
            "ConvTranspose" if node.attribute("output_shape").is_some() && self.freed == Freed::Lengths => {
                let is_free = self.axes(node.input(0)?).iter().skip(2).any(|it| has_free(it));
                is_free.then(|| self.obstacles.add(node.id, "has the size of its output as an attribute"))?;
            }
            _ => self.doubt_lengths(node)?,
        }
        Some(())
    }

    /// Says whether an operand moves the size of an axis.
    fn move_axis(&mut self, reach: Reach, site: Site, old: Dim) -> bool {
        moved(reach, site, old).map(|factors| self.set_axis(site, factors)).is_some()
    }

    /// An axis whose size is an entry of an operand, and follows from nothing else.
    fn extent(&mut self, node: Node<'v>, position: usize, index: usize, site: Site, old: Dim) {
        if self.move_axis(self.reach(node.input(position), index), site, old) {
            return;
        }
        if old.constant().is_none() || old == ONE {
            self.set_axis(site, derived(&[], site, old));
        } else if let Some(size) = self.chosen(node, site, old) {
            self.edit(node, position, index, size);
        }
    }

    /// What a constant becomes, if it follows a freed size.
    fn chosen(&mut self, node: Node<'v>, site: Site, old: Dim) -> Option<Amount> {
        match self.choose(site, old, None)? {
            Settlement::Follows(factors) => return Some(Amount::product(&factors)),
            Settlement::Unsettled => self.unsettled.push((node.id, old)),
            _ => {}
        }
        None
    }

    fn expand(&mut self, node: Node<'v>, sites: &[(Site, Dim)]) -> Option<()> {
        let (before, target) = (self.axes(node.input(0)?), node.input(1)?);
        let (entries, count) =
            (self.view.questions.elements(target.id), self.view.scene.facts.element_count(target.id)?);
        for (index, &(site, old)) in sites[sites.len().checked_sub(count)?..].iter().enumerate() {
            let own = (site.axis + before.len()).checked_sub(sites.len()).map(|axis| &before[axis]);
            let entry = entries.as_ref().and_then(|all| all.get(index)?.constant());
            let is_still = self.reach(Some(target), index) == Reach::Still;
            match own.filter(|own| self.fills(own, old) && (old != ONE || is_still)) {
                Some(own) if has_free(own) && is_still && entry.is_some_and(|it| it != 1) => {
                    self.edit(node, 1, index, Amount::product(own));
                }
                Some(_) => {}
                None => self.extent(node, 1, index, site, old),
            }
        }
        Some(())
    }

    fn tile(&mut self, node: Node<'v>, sites: &[(Site, Dim)]) -> Option<()> {
        let (before, repeats) = (self.axes(node.input(0)?), self.view.questions.elements(node.input(1)?.id));
        for (own, &(site, old)) in before.iter().zip(sites) {
            let times =
                repeats.as_ref().and_then(|all| all.get(site.axis).copied()).filter(|it| it.constant().is_some());
            if own.iter().all(|it| it.is_fixed() && it.old == ONE) {
                self.extent(node, 1, site.axis, site, old);
            } else if !self.move_axis(self.reach(node.input(1), site.axis), site, old)
                && let Some(times) = times.filter(|&it| it != ONE)
            {
                self.unsettled.extend(has_free(own).then_some((node.id, times)));
                self.set_axis(site, one(times, Kind::Fixed(None)).into_iter().chain(own.iter().copied()).collect());
            }
        }
        Some(())
    }

    fn range(&mut self, node: Node<'v>, (site, old): (Site, Dim)) -> Option<()> {
        if node.inputs().any(|it| self.reach_of_all(it) != Reach::Still) || old.constant().is_none_or(|it| it <= 1) {
            return None;
        }
        let whole = |position| {
            let number = *self.view.questions.content(node.input(position)?.id)?.to_floats()?.first()?;
            (number.fract() == 0.0).then_some(number as i64)
        };
        let number =
            |position| node.input(position)?.known_ints().and_then(|it| it.first().copied()).or(whole(position));
        let Some((start, delta)) = number(0).zip(number(2)) else {
            self.unsettled.push((node.id, old));
            return None;
        };
        let length = self.chosen(node, site, old)?;
        // A range that counts down to a constant may as well have started at the length.
        match delta > 0 && number(1) == start.checked_add(delta.checked_mul(old.constant()?)?) && start >= 0 {
            true => self.edit(node, 1, 0, length.then(Operation::Mul, delta).then(Operation::Add, start)),
            false => self.obstacles.add(node.id, "must follow a freed size, and nothing says which of its ends moves"),
        }
        Some(())
    }

    fn resize(&mut self, node: Node<'v>, sites: &[(Site, Dim)]) -> Option<()> {
        let is_given = |&position: &usize| {
            node.input(position).is_some_and(|it| self.view.scene.facts.element_count(it.id) != Some(0))
        };
        let (position, before) = ([3, 2, 1].into_iter().find(is_given)?, self.axes(node.input(0)?));
        let listed = node.ints("axes").map_or_else(|| (0..sites.len() as i64).collect(), <[_]>::to_vec);
        let keeps_ratio = node.text("keep_aspect_ratio_policy").is_some_and(|policy| policy != b"stretch");
        for (index, axis) in listed.into_iter().enumerate() {
            let (site, old) = sites[from_front(axis, sites.len())?];
            let own = before.get(site.axis)?;
            if keeps_ratio && self.reads_free(node) {
                self.obstacles.add(node.id, "keeps the proportions, and nothing says whether its bounds grow");
            } else if !self.move_axis(self.reach(node.input(position), index), site, old) && position == 3 {
                self.resize_to(node, index, own, (site, old));
            }
        }
        Some(())
    }

    /// One constant of a Resize's sizes, for an axis with these factors.
    fn resize_to(&mut self, node: Node<'v>, index: usize, own: &Factors, (site, old): (Site, Dim)) {
        let keeps_size = self.fills(own, old);
        if old.constant().is_none() || keeps_size && !has_free(own) && !is_waiting(own) {
            return;
        } else if keeps_size && is_waiting(own) && !self.settled.contains_key(&site) {
            // It cannot fall back on its input before that is settled.
            return self.set_axis(site, one(old, Kind::Open(site)));
        }
        match self.choose(site, old, keeps_size.then(|| own.clone())) {
            Some(Settlement::Follows(factors)) => self.edit(node, 3, index, Amount::product(&factors)),
            Some(Settlement::Unsettled) if has_free(own) => {
                self.obstacles.add(node.id, "has a constant size for a freed axis, and nothing says what that becomes");
            }
            Some(Settlement::Unsettled) => self.unsettled.push((node.id, old)),
            _ => {}
        }
    }

    /// | Bounds | The length | Where it must follow a freed size |
    /// |---|---|---|
    /// | `2:`, `:-1` | Follows the axis | |
    /// | `:8` | A choice | The end moves |
    /// | `-8:` | A choice | The start moves |
    /// | `2:10` | A choice | The end moves if it is the end of a freed axis. Otherwise either might. |
    fn slice(&mut self, node: Node<'v>, index: usize, cut: Cut, (site, old): (Site, Dim)) -> Option<()> {
        let reach = [1, 2, 4].map(|position| self.reach(node.input(position), index)).into_iter().max()?;
        if self.move_axis(reach, site, old) {
            return None;
        }
        let (data, [start, end, step]) = (node.input(0)?, [cut.start, cut.end, cut.step].map(|it| it?.constant()));
        let (own, start, end, step) = (self.axis(Some(data), site.axis), start?, end?, step?);
        let length = self.old_size(&own).constant().unwrap_or(NO_END - 1);
        let takes_batch =
            self.freed == Freed::Batch && has_free(&own) && (start, step) == (0, 1) && (length..NO_END).contains(&end);
        if takes_batch && node.input(2).is_some() {
            self.edit(node, 2, index, Amount::product(&own));
        }
        if [start, end].into_iter().any(|bound| self.skips_a_row(&own, bound, NO_END))
            || self.is_at_far_end(&own, start)
            || step < 0 && self.is_at_far_end(&own, end.saturating_add(1))
        {
            self.obstacles.add(node.id, REACHES_THE_END);
        }
        if takes_batch || start == 0 && end >= NO_END && step == 1 {
            self.set_axis(site, own);
            return None;
        }
        let [from_start, from_end] = [start >= 0 && (0..=length).contains(&end), start < 0 && end >= NO_END];
        let may_move = has_free(&own) || is_waiting(&own) || self.view.scene.facts.is_computable(data.id);
        if step < 0 || !(from_start || from_end && start >= -length || start < 0 && end < 0) || !may_move {
            return None;
        }
        let ends_with_axis = has_free(&own) && end == length;
        let is_choice = step == 1 && old != ONE && (from_start || from_end);
        match if is_choice { self.choose(site, old, None)? } else { Settlement::Unsettled } {
            Settlement::Follows(_) if node.input(1).is_none() => {
                self.obstacles.add(node.id, "must follow a freed size, and has its bounds as attributes");
            }
            Settlement::Follows(factors) if from_end => {
                self.edit(node, 1, index, Amount::Number(0).then(Operation::Sub, Amount::product(&factors)));
            }
            Settlement::Follows(factors) if start == 0 || ends_with_axis => {
                self.edit(node, 2, index, Amount::product(&factors).then(Operation::Add, start));
            }
            Settlement::Follows(_) => {
                self.obstacles.add(node.id, "must follow a freed size, and nothing says which of its ends moves");
            }
            _ if self.is_at_far_end(&own, end) || end > 0 && self.is_at_far_end(&own, end - 1) => {
                self.obstacles.add(node.id, REACHES_THE_END)
            }
            Settlement::Unsettled if !is_choice => self.set_axis(site, derived(&[], site, old)),
            Settlement::Unsettled => self.unsettled.push((node.id, old)),
            _ => {}
        }
        Some(())
    }

    fn split(&mut self, node: Node<'v>) -> Option<()> {
        let (axis, lengths) = (axis_of(node)?, node.input(1));
        let own = self.axis(node.input(0), axis);
        let outputs = (0..self.view.model.node_outputs(node.id).len()).filter_map(|at| Some((node.output_at(at)?, at)));
        let parts: Vec<(Site, usize)> = outputs.map(|(output, at)| (Site { value: output.id, axis }, at)).collect();
        let old = |site: Site| self.view.value(site.value).axes().map(|shape| shape[axis]);
        let olds: Vec<Dim> = parts.iter().map(|part| old(part.0)).collect::<Option<_>>()?;
        if lengths.is_some_and(|it| self.reach_of_all(it) != Reach::Still)
            || olds.iter().any(|it| it.constant().is_none())
        {
            for (&(site, at), old) in parts.iter().zip(olds).filter(|_| lengths.is_some()) {
                let factors = moved(self.reach(lengths, at), site, old).unwrap_or_else(|| derived(&[], site, old));
                self.set_axis(site, factors);
            }
        } else if has_free(&own) && lengths.is_some() {
            self.share_out(node, &own, &parts, Operation::Sub);
        } else if has_free(&own) && node.attribute("split").is_some() {
            self.obstacles.add(node.id, "cuts a freed size into parts whose lengths are attributes");
        }
        Some(())
    }

    fn top(&mut self, node: Node<'v>) -> Option<()> {
        let (axis, reach) = (axis_of(node)?, self.reach(node.input(1), 0));
        let own = self.axis(node.input(0), axis);
        for (_, output) in node.used_outputs() {
            let (site, old) = (Site { value: output.id, axis }, output.axes()?[axis]);
            if !self.move_axis(reach, site, old) {
                self.set_axis(site, derived(&[], site, old));
                if self.freed == Freed::Lengths && has_free(&own) && old.constant() > Some(1) && self.fills(&own, old) {
                    self.obstacles.add(node.id, REACHES_THE_END);
                }
            }
        }
        Some(())
    }

    /// A window that covers a freed axis stays a window if its result must grow. If that must stay 1, and the window
    /// covers the whole image, the node becomes a global pool.
    fn pool(&mut self, node: Node<'v>, sites: &[(Site, Dim)]) -> Option<()> {
        let (kernel, before) = (node.ints("kernel_shape")?, self.axes(node.input(0)?));
        let is_plain = |name, neutral: i64| node.ints(name).is_none_or(|all| all.iter().all(|&it| it == neutral));
        let is_padded = !is_plain("pads", 0) || node.text("auto_pad").is_some_and(|it| it.starts_with(b"SAME"));
        (!is_padded && is_plain("dilations", 1)).then_some(())?;
        let spatial = sites.iter().zip(&before).skip(2).zip(kernel);
        let covered: Vec<_> = spatial.filter(|&((_, own), &extent)| self.fills(own, extent.into())).collect();
        let is_global = covered.len() == kernel.len() && node.output().is_some();
        let open = covered.into_iter().filter(|&((_, own), &extent)| has_free(own) && extent > 1);
        let settlements: Vec<_> = open.map(|((&(site, old), _), _)| self.choose(site, old, None)).collect();
        let settlements = settlements.into_iter().collect::<Option<Vec<_>>>()?;
        if settlements.iter().all(|it| matches!(it, Settlement::Follows(_))) {
            return None;
        }
        if is_global && settlements.iter().all(|it| *it == Settlement::Stays) {
            self.edits.push(Edit::GlobalPool(node.id));
        } else {
            self.obstacles.add(node.id, "covers all of a freed axis, and nothing says whether its window grows");
        }
        Some(())
    }
}
