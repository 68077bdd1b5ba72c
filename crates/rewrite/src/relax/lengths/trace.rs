//! The walk that gives each axis its factors.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::Dim;
use shapecheck_onnx::{GraphId, NodeId, ValueId};

use super::Freed;
use super::choices::Settlement;
use super::edits::Edit;
use super::factors::{Factor, Factors, Kind, derived, has_free, is_waiting, one};
use super::reach::{Reach, Reaches};
use crate::relax::Site;
use crate::relax::obstacles::Obstacles;
use crate::tracks::{Passage, Track, tracks};
use crate::view::{Node, ONE, Value, View};

pub(super) struct Trace<'v> {
    pub view: &'v View<'v>,
    pub freed: Freed,
    axes: FxHashMap<ValueId, Vec<Factors>>,
    pub reaches: FxHashMap<ValueId, Reaches>,
    /// What this trace and the earlier ones have settled.
    pub settled: FxHashMap<Site, Settlement>,
    pub has_settled: bool,
    /// The choices that were open when they were met. Some have factors to follow if nothing settles them.
    pub open: Vec<(Site, Option<Factors>)>,
    /// The constants that nothing has settled, and that stay unless they look like a freed size.
    pub unsettled: Vec<(NodeId, Dim)>,
    /// The nodes that pad a freed axis more at its end than at its start, by constants.
    pub paddings: Vec<NodeId>,
    pub edits: Vec<Edit>,
    pub obstacles: Obstacles,
}

impl<'v> Trace<'v> {
    pub fn run(view: &'v View<'v>, sites: &[Site], freed: Freed, settled: FxHashMap<Site, Settlement>) -> Self {
        let (axes, reaches, open, unsettled, paddings, edits, obstacles) = Default::default();
        let has_settled = false;
        let mut trace =
            Self { view, freed, axes, reaches, settled, has_settled, open, unsettled, paddings, edits, obstacles };
        for &site in sites {
            let input = view.value(site.value);
            let mut axes = trace.axes(input);
            axes.get_mut(site.axis).into_iter().for_each(|factors| factors[0].kind = Kind::Free(site));
            trace.set(input, axes);
        }
        trace.walk(view.model.main_graph());
        trace
    }

    /// The factors of each axis of a value, with the choices that are settled by now filled in.
    pub fn axes(&self, value: Value) -> Vec<Factors> {
        if let Some(known) = self.axes.get(&value.id) {
            return known.iter().map(|factors| self.filled(factors)).collect();
        }
        let own = |(axis, &old): (usize, &Dim)| {
            let site = Site { value: value.id, axis };
            match self.settled.get(&site) {
                Some(Settlement::Follows(factors)) => factors.clone(),
                _ => one(old, if old.constant().is_some() { Kind::Fixed(Some(site)) } else { Kind::Other(site) }),
            }
        };
        value.axes().unwrap_or_default().iter().enumerate().map(own).collect()
    }

    pub fn axis(&self, value: Option<Value>, axis: usize) -> Factors {
        value.and_then(|value| self.axes(value).into_iter().nth(axis)).unwrap_or_default()
    }

    pub fn set(&mut self, value: Value, axes: Vec<Factors>) {
        self.axes.insert(value.id, axes);
    }

    /// The old sizes of the free factors.
    pub fn free_sizes(&self) -> FxHashSet<Dim> {
        let factors = self.axes.values().flatten().flat_map(|factors| self.filled(factors));
        factors.filter(Factor::is_free).map(|it| it.old).collect()
    }

    /// Replaces the factors of one axis.
    pub fn set_axis(&mut self, site: Site, factors: Factors) {
        let value = self.view.value(site.value);
        let mut axes = self.axes(value);
        axes.get_mut(site.axis).into_iter().for_each(|it| it.clone_from(&factors));
        self.set(value, axes);
    }

    pub fn walk(&mut self, graph: GraphId) {
        let view = self.view;
        for node in view.model.graph(graph).nodes.iter().map(|&it| view.node(it)) {
            if view.model.subgraphs(node.id).next().is_some() {
                self.control(node);
            } else if !node.is(&["Constant", "Shape", "Size"]) && self.reshape(node).is_none() {
                self.along_tracks(node);
                self.mend_constants(node);
            }
            self.follow_entries(node);
        }
    }

    pub fn reads_free(&self, node: Node) -> bool {
        let mut found = false;
        self.view.model.visit_node_reads(node.id, &mut |value| {
            found |= self.axes.get(&value).is_some_and(|axes| axes.iter().any(|it| has_free(&self.filled(it))));
        });
        found
    }

    fn along_tracks(&mut self, node: Node<'v>) {
        let all = tracks(node).filter(|_| node.used_outputs().all(|it| it.1.axes().is_some()));
        if all.is_none() && !node.is(&["ConstantOfShape", "Range"]) && self.reads_free(node) {
            self.obstacles.add(node.id, "has no rule for other sizes");
        }
        let all = all.unwrap_or_default();
        // An axis on no track has its size from an attribute or from an operand that is a number.
        let parameters = node.numbered_inputs().filter(|it| it.0 > 0 || all.is_empty());
        let reach = parameters.map(|it| self.reach_of_all(it.1)).max().unwrap_or(Reach::Still);
        let mut results: FxHashMap<(usize, usize), Factors> = FxHashMap::default();
        for track in &all {
            let joined = self.join(node, track);
            for port in &track.outputs {
                results.insert((port.position, port.axis), joined.clone());
            }
        }
        for (position, output) in node.used_outputs() {
            let result = |(axis, &old): (usize, &Dim)| {
                let site = Site { value: output.id, axis };
                let is_derived = |it: &Track| {
                    it.passage == Passage::Derived && it.output(position).is_some_and(|it| it.axis == axis)
                };
                match results.remove(&(position, axis)) {
                    Some(factors) if !all.iter().any(is_derived) && self.fills(&factors, old) => factors,
                    Some(factors) => derived(&factors, site, old),
                    None => moved(reach, site, old).unwrap_or_else(|| derived(&[], site, old)),
                }
            };
            let axes = output.axes().unwrap_or_default().iter().enumerate().map(result).collect();
            self.set(output, axes);
        }
    }

    pub fn fills(&self, factors: &[Factor], size: Dim) -> bool {
        !factors.is_empty() && self.view.are_equal(self.old_size(factors), size)
    }

    pub fn old_size(&self, factors: &[Factor]) -> Dim {
        factors.iter().map(|it| it.old).reduce(|a, b| self.view.times(a, b)).unwrap_or(ONE)
    }

    /// The factors that come out of a track. All that go in must be equal, unless they broadcast.
    fn join(&mut self, node: Node<'v>, track: &Track) -> Factors {
        let ports = track.inputs.iter().map(|port| (port.stretches, self.axis(node.input(port.position), port.axis)));
        let ports: Vec<(bool, Factors)> = ports.collect();
        if track.passage == Passage::Derived {
            return ports.into_iter().flat_map(|it| it.1).collect();
        }
        let (whole, single): (Vec<_>, Vec<_>) = ports.into_iter().partition(|it| !it.0 || self.old_size(&it.1) != ONE);
        let rank = |factors: &&Factors| (!has_free(factors), !is_waiting(factors));
        let lists = if whole.is_empty() { &single } else { &whole };
        let best = lists.iter().map(|it| &it.1).min_by_key(rank).cloned().unwrap_or_default();
        // An open size of 1 stays so if it is stretched, and grows with a free one that it meets.
        for (_, open) in single.iter().filter(|it| is_waiting(&it.1)) {
            match self.old_size(&best) {
                ONE if has_free(&best) => self.tie(node, open, &best),
                ONE => {}
                _ => self.tie(node, open, &one(ONE, Kind::Fixed(None))),
            }
        }
        if track.passage == Passage::Fixed {
            self.tie(node, &best, &one(self.old_size(&best), Kind::Fixed(None)));
        }
        for (_, other) in whole.iter().filter(|it| it.1 != best) {
            self.tie(node, &best, other);
        }
        self.filled(&best)
    }
}

/// The factor of an axis whose size an operand gives, unless that stays as it is.
pub(super) fn moved(reach: Reach, site: Site, old: Dim) -> Option<Factors> {
    match reach {
        Reach::Moves => Some(one(old, Kind::Free(site))),
        Reach::Pending => Some(one(old, Kind::Pending)),
        Reach::Still => None,
    }
}
