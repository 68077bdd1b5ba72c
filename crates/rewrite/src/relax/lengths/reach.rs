//! Which entries of a short list follow a freed size already, because the model computes them from a Shape.
//!
//! At the old sizes the facts show such an entry as a number. It must stay as its author wrote it.

use smallvec::{SmallVec, smallvec};

use super::factors::{Factor, has_free, is_waiting};
use super::trace::Trace;
use crate::tracks::{broadcast_operands, cuts, measured_axes};
use crate::view::{Node, ONE, RESHAPES, Value, from_front};

/// The most elements of a value that may be a list of sizes.
const LONGEST_LIST: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Still,
    /// It follows from a choice that is still open.
    Pending,
    Moves,
}

/// One for each entry, or one for all.
pub(super) type Reaches = SmallVec<[Reach; 8]>;

fn of_factors(factors: &[Factor]) -> Reach {
    match (has_free(factors), is_waiting(factors)) {
        (true, _) => Reach::Moves,
        (_, true) => Reach::Pending,
        _ => Reach::Still,
    }
}

impl<'v> Trace<'v> {
    pub(super) fn reach(&self, list: Option<Value>, index: usize) -> Reach {
        let Some(all) = list.and_then(|list| self.reaches.get(&list.id)) else { return Reach::Still };
        all.get(if all.len() == 1 { 0 } else { index }).copied().unwrap_or(Reach::Moves)
    }

    /// The most that any entry of a value has.
    pub(super) fn reach_of_all(&self, list: Value) -> Reach {
        self.reaches.get(&list.id).and_then(|all| all.iter().max().copied()).unwrap_or(Reach::Still)
    }

    pub(super) fn follow_entries(&mut self, node: Node<'v>) {
        let mut most = Reach::Still;
        self.view.model.visit_node_reads(node.id, &mut |it| most = most.max(self.reach_of_all(self.view.value(it))));
        if most == Reach::Still && !node.is(&["Shape", "Size"]) {
            return;
        }
        for output in node.outputs() {
            if let Some(count) = self.view.scene.facts.element_count(output.id).filter(|&it| it <= LONGEST_LIST) {
                let reaches = self.entries(node, count).filter(|all| all.len() == count);
                self.reaches.insert(output.id, reaches.unwrap_or(smallvec![most]));
            }
        }
    }

    fn entries(&self, node: Node<'v>, count: usize) -> Option<Reaches> {
        let (first, facts) = (node.input(0)?, self.view.scene.facts);
        let of = |list: Value<'v>| Some((0..facts.element_count(list.id)?).map(move |at| self.reach(Some(list), at)));
        let is_list =
            || first.rank() == Some(1) && node.inputs().skip(1).all(|it| self.reach_of_all(it) == Reach::Still);
        match node.name() {
            "Shape" => {
                let axes = self.axes(first);
                Some(axes[measured_axes(node, axes.len())].iter().map(|it| of_factors(it)).collect())
            }
            "Size" => Some(smallvec![of_factors(&self.axes(first).concat())]),
            "Concat" if first.rank() == Some(1) => Some(node.inputs().filter_map(of).flatten().collect()),
            "Gather" if is_list() => {
                let (length, indices) = (facts.element_count(first.id)?, node.input(1)?.known_ints()?);
                indices.into_iter().map(|index| Some(self.reach(Some(first), from_front(index, length)?))).collect()
            }
            "Slice" if is_list() => {
                let (cut, length) = (cuts(node)?.pop().filter(|it| it.step == Some(ONE))?, first.size(0)?);
                let start = cut.start?.constant()?;
                let start = (if start < 0 { start.saturating_add(length) } else { start }).clamp(0, length);
                Some(of(first)?.skip(start.try_into().ok()?).take(count).collect())
            }
            name if RESHAPES.contains(&name) => Some(of(first)?.collect()),
            _ => {
                broadcast_operands(node)?;
                node.inputs()
                    .all(|it| facts.element_count(it.id).is_some_and(|own| own == 1 || own == count))
                    .then_some(())?;
                (0..count).map(|at| node.inputs().map(|input| self.reach(Some(input), at)).max()).collect()
            }
        }
    }
}
