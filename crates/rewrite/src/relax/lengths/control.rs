//! If, Loop and Scan, whose subgraphs are traced like the main graph.

use shapecheck_dim::Dim;

use super::factors::{Factors, Kind, derived, one};
use super::reach::Reach;
use super::trace::Trace;
use crate::loops::Cycle;
use crate::relax::Site;
use crate::view::{Node, Value};

impl<'v> Trace<'v> {
    pub(super) fn control(&mut self, node: Node<'v>) {
        let (view, cycle) = (self.view, Cycle::of(node));
        let running: Vec<_> = view.model.subgraphs(node.id).filter(|&it| view.scene.describes(it)).collect();
        match cycle {
            Some(cycle) if !running.is_empty() => self.cycle(node, &cycle),
            // A Loop of no trips gives its first values back.
            Some(cycle)
                if cycle.stacking_axes.is_empty()
                    && cycle.controls.iter().all(|&it| self.reach_of_all(it) == Reach::Still) =>
            {
                for (carried, output) in
                    cycle.carried.iter().zip(0..).filter_map(|(it, at)| Some((it, node.output_at(at)?)))
                {
                    self.take_over(output, &[self.axes(carried.initial)]);
                }
            }
            _ if node.name() == "If" => {
                running.iter().for_each(|&branch| self.walk(branch));
                for (position, output) in node.used_outputs() {
                    let results = running.iter().filter_map(|&it| view.model.graph(it).outputs.get(position));
                    let results: Vec<_> = results.map(|&result| self.axes(view.value(result))).collect();
                    self.take_over(output, &results);
                }
            }
            _ if self.reads_free(node) => self.obstacles.add(node.id, "has a subgraph, and no rule for other sizes"),
            _ => {}
        }
    }

    /// Gives a value the factors that all its sources agree on. Those must be in sight of it.
    fn take_over(&mut self, value: Value, sources: &[Vec<Factors>]) {
        let model = self.view.model;
        let is_in_sight = |factors: &Factors| {
            factors.iter().all(|factor| match factor.kind {
                Kind::Free(site) | Kind::Other(site) => {
                    [model.main_graph(), model.value_graph(value.id)].contains(&model.value_graph(site.value))
                }
                _ => true,
            })
        };
        let factors = |(axis, &old): (usize, &Dim)| {
            let lists: Vec<&Factors> = sources.iter().filter_map(|source| source.get(axis)).collect();
            match lists.first().filter(|&&first| lists.iter().all(|&it| it == first) && self.fills(first, old)) {
                Some(&first) if is_in_sight(first) => first.clone(),
                _ => derived(
                    &lists.into_iter().flatten().copied().collect::<Vec<_>>(),
                    Site { value: value.id, axis },
                    old,
                ),
            }
        };
        let axes = value.axes().unwrap_or_default().iter().enumerate().map(factors).collect();
        self.set(value, axes);
    }

    fn cycle(&mut self, node: Node<'v>, cycle: &Cycle<'v>) {
        let mut trips = Factors::new();
        for carried in &cycle.carried {
            self.take_over(carried.inner, &[self.axes(carried.initial)]);
        }
        for scanned in cycle.scanned.iter() {
            let mut axes = self.axes(scanned.whole);
            let own = axes.remove(scanned.axis);
            self.tie(node, &trips, &own);
            trips = if trips.is_empty() || trips.iter().all(|it| it.is_fixed()) { own } else { trips };
            self.take_over(scanned.inner, &[axes]);
        }
        self.walk(cycle.body);
        for (carried, position) in cycle.carried.iter().zip(0..) {
            let sources = [self.axes(carried.initial), self.axes(carried.result)];
            // A state that keeps its shape from trip to trip must go on doing so.
            sources[0].iter().zip(&sources[1]).for_each(|(before, after)| self.tie(node, before, after));
            node.output_at(position).into_iter().for_each(|output| self.take_over(output, &sources));
        }
        let count = node.input(0).filter(|_| node.name() == "Loop");
        let moves = count.is_some_and(|count| self.reach_of_all(count) != Reach::Still);
        if let Some(&[number]) =
            count.filter(|_| !moves && self.reads_free(node)).and_then(Value::known_ints).as_deref()
        {
            self.unsettled.push((node.id, number.into()));
        }
        for ((result, &along), position) in
            cycle.stacked_results(node).zip(&cycle.stacking_axes).zip(cycle.carried.len()..)
        {
            let Some(output) = node.output_at(position) else { continue };
            let Some(&old) = output.axes().and_then(|shape| shape.get(along)) else { continue };
            let mut axes = self.axes(result);
            let own = if moves { one(old, Kind::Free(Site { value: output.id, axis: along })) } else { trips.clone() };
            axes.insert(along.min(axes.len()), own);
            self.take_over(output, &[axes]);
        }
    }
}
