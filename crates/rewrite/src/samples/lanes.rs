//! The nodes that keep samples apart because those lie on a track along which the node works apart.

use rustc_hash::FxHashSet;
use shapecheck_engine::facts::Operation;

use super::spread::{Doubt, Place, Rows, Spread};
use super::walk::{Results, Walk};
use crate::tracks::{Passage, Track, axis_of, cuts, size_at, tracks};
use crate::view::{Node, ONE};

impl Walk<'_> {
    pub(super) fn along_lanes(&self, node: Node) -> Results {
        let counts = |spread: &Spread| spread.rows().is_some_and(|rows| rows.count.is_some());
        if node.inputs().any(|input| counts(self.spread(input))) {
            return Err(Spread::unknown(node, "computes with each sample's place in the batch"));
        }
        self.joined(node).or_else(|| self.split(node)).unwrap_or_else(|| self.through_lane(node))
    }

    /// The same, without regard to counts.
    pub(super) fn through_lane(&self, node: Node) -> Results {
        let operands = node.read_inputs();
        if operands.clone().any(|(at, input)| matches!(self.spread(input), Spread::Sized) && !is_extent(node, at)) {
            return Err(match node.inputs().any(|input| self.spread(input).rows().is_some()) {
                true => Spread::unknown(node, "computes with the size of the batch"),
                false => Spread::Sized,
            });
        }
        let batched: Vec<(usize, &Rows)> =
            operands.filter_map(|(at, it)| Some((at, self.spread(it).rows()?))).collect();
        let Some(&(first, rows)) = batched.iter().find(|it| !it.1.is_even).or(batched.first()) else {
            return Err(Spread::Sized);
        };
        let all = tracks(node).ok_or_else(|| Spread::unknown(node, "has no rule for samples, or an unknown shape"))?;
        let track_of = |position, rows: &Rows| {
            all.iter().position(|track| track.input(position).is_some_and(|port| port.axis == rows.place.axis))
        };
        let (lane, mut seen) = (track_of(first, rows).map(|at| &all[at]), FxHashSet::default());
        for (track, own) in
            batched.iter().map(|&(position, own)| (track_of(position, own), own)).filter(|it| seen.insert(it.0))
        {
            let track = track.map(|at| &all[at]);
            if !track.is_some_and(|track| track.lane_size(node).is_some() || self.takes_all(node, own.place.axis)) {
                return Err(self.across(node, track, own));
            }
        }
        for &(position, own) in &batched {
            let is_aligned = own.is_even || self.view.are_equal(own.place.outer, rows.place.outer);
            if track_of(position, own) != track_of(first, rows) || !is_aligned {
                let doubt = if own.is_even || track_of(position, own) == track_of(first, rows) {
                    Doubt::Full
                } else {
                    Doubt::Joined
                };
                return Err(Spread::lost(node.id, doubt, "pairs each sample with the others"));
            }
        }
        let lane = lane.ok_or(Spread::Sized)?;
        self.check_lane(node, lane, first)?;
        let is_even = batched.iter().all(|it| it.1.is_even) && !crate::tracks::is_random(node);
        let result = |position| match lane.output(position) {
            Some(port) => Spread::Rows(Rows { place: Place { axis: port.axis, ..rows.place }, is_even, count: None }),
            None => Spread::unknown(node, "has an output in which the samples have no part"),
        };
        Ok((0..self.view.model.node_outputs(node.id).len()).map(result).collect())
    }

    /// On the lane, each operand must have the size of the first, or be shared and have a size of 1.
    fn check_lane(&self, node: Node, lane: &Track, first: usize) -> Result<(), Spread> {
        let size = |position| size_at(node.input(position)?, lane.input(position)?.axis);
        let result = lane.outputs.first().and_then(|port| size_at(node.output_at(port.position)?, port.axis));
        let is_whole = |other: Option<_>| other.zip(size(first)).is_some_and(|(a, b)| self.view.are_equal(a, b));
        let fits = |position| match self.operand(node, position) {
            Spread::Rows(_) => is_whole(size(position)),
            _ => size(position) == Some(ONE),
        };
        let cuts_by_batch = node.name() == "Slice"
            && cuts(node).into_iter().flatten().any(|cut| {
                let bounds = [cut.start, cut.end, cut.step];
                Some(cut.axis) != lane.input(0).map(|port| port.axis)
                    && !bounds.into_iter().zip([1, 2, 4]).all(|(bound, position)| {
                        self.operand(node, position).is_shared() || bound.is_some_and(|it| self.is_steady(it))
                    })
            });
        match is_whole(result) && lane.inputs.iter().all(|port| fits(port.position)) && !cuts_by_batch {
            true => Ok(()),
            false => Err(Spread::unknown(node, "has operands that are not known to line up with the samples")),
        }
    }

    /// Whether a node is a Slice that takes all of an axis, in its order.
    fn takes_all(&self, node: Node, axis: usize) -> bool {
        let sizes = node.input(0).zip(node.output_at(0)).and_then(|(a, b)| size_at(a, axis).zip(size_at(b, axis)));
        node.name() == "Slice"
            && sizes.is_some_and(|(before, after)| self.view.are_equal(before, after))
            && cuts(node).is_some_and(|cuts| cuts.iter().all(|cut| cut.axis != axis || cut.step == Some(ONE)))
    }

    /// What to say of a node that does not work apart along the axis that holds the samples.
    fn across(&self, node: Node, track: Option<&Track>, rows: &Rows) -> Spread {
        let passage = track.map(|track| track.passage);
        let keeps_some =
            node.output_at(0).and_then(|it| it.axes()).is_some_and(|all| all.iter().all(|&it| self.is_steady(it)));
        match passage {
            _ if rows.is_even => Spread::unknown(node, "works along an axis that has the size of the batch"),
            Some(Passage::Mixed) if node.operator().1.starts_with("DynamicQuantize") => {
                Spread::mixed(node, "takes one scale from the whole batch")
            }
            Some(Passage::Mixed) => Spread::mixed(node, "computes each element from several samples"),
            None | Some(Passage::Derived)
                if keeps_some && node.is(&["Gather", "GatherElements", "GatherND", "Slice"]) =>
            {
                Spread::lost(node.id, Doubt::Picks, "picks the same samples whatever the size of the batch")
            }
            _ => Spread::unknown(node, "works along the axis that holds the samples"),
        }
    }

    /// A Concat along the samples' axis, which then runs through the batch once more for each part.
    fn joined(&self, node: Node) -> Option<Results> {
        let axis = axis_of(node).filter(|_| node.name() == "Concat")?;
        let (mut outer, mut inner) = (0.into(), None);
        for input in node.inputs() {
            let place = self.spread(input).rows().filter(|rows| rows.place.axis == axis)?.place;
            let own = self.view.quotient(self.share_of(size_at(input, axis)?)?, place.outer)?;
            self.view.are_equal(own, *inner.get_or_insert(own)).then_some(())?;
            outer = self.view.questions.compute(Operation::Add, outer, place.outer);
        }
        Some(Ok(vec![Spread::Rows(Rows::at(axis, outer))]))
    }

    /// A Split that takes such runs apart again.
    fn split(&self, node: Node) -> Option<Results> {
        let place = self.operand(node, 0).rows().filter(|rows| rows.count.is_none())?.place;
        (node.name() == "Split" && axis_of(node)? == place.axis).then_some(())?;
        let inner = self.view.quotient(self.share_of(size_at(node.input(0)?, place.axis)?)?, place.outer)?;
        let part = |position| {
            let share = self.share_of(size_at(node.output_at(position)?, place.axis)?)?;
            Some(Spread::Rows(Rows::at(place.axis, self.view.quotient(share, inner)?)))
        };
        (0..self.view.model.node_outputs(node.id).len()).map(part).collect::<Option<_>>().map(Ok)
    }
}

/// Whether an operand only says how large the result is, so that the result's shape tells all that it does.
fn is_extent(node: Node, position: usize) -> bool {
    let is_stretched = node.text("keep_aspect_ratio_policy").is_none_or(|policy| policy == b"stretch");
    matches!((node.name(), position), ("AffineGrid" | "Expand", 1) | ("Slice", 1 | 2))
        || (node.name(), position) == ("Resize", 3) && is_stretched
}
