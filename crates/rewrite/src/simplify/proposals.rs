//! The patches of one round.
//!
//! Any two patches are right together, but they may spoil each other's gain: if one folds a Conv into its reader and
//! another still reads that Conv, it is computed twice. So a patch that meets an earlier one waits for the next round.

use rustc_hash::FxHashSet;
use shapecheck_onnx::NodeId;
use shapecheck_types::internal::checkpoint;

use super::Pass;
use super::patch::{Operand, Patch};
use crate::view::{Node, View};

pub(super) struct Proposals<'v> {
    pub view: &'v View<'v>,
    patches: Vec<Patch>,
    /// The nodes whose outputs a patch replaces, and those that one makes needless.
    replaced: FxHashSet<NodeId>,
    absorbed: FxHashSet<NodeId>,
    /// The nodes whose outputs a patch reads.
    read: FxHashSet<NodeId>,
    /// The pass of each patch.
    passes: Vec<Pass>,
}

impl<'v> Proposals<'v> {
    pub fn of(view: &'v View<'v>, passes: &[Pass]) -> Self {
        let (patches, replaced, absorbed, read) = Default::default();
        let mut proposals = Self { view, patches, replaced, absorbed, read, passes: Vec::new() };
        for &pass in passes {
            checkpoint();
            pass.propose(&mut proposals);
            proposals.passes.resize(proposals.patches.len(), pass);
        }
        proposals
    }

    pub fn into_patches(self) -> Vec<(Pass, Patch)> {
        self.passes.into_iter().zip(self.patches).collect()
    }

    /// Whether a patch has taken this node.
    pub fn has_taken(&self, node: NodeId) -> bool {
        self.replaced.contains(&node) || self.absorbed.contains(&node)
    }

    /// Asks for a patch at each open node of these operators, from the last one on, so that a chain is met at its end.
    pub fn at_each(&mut self, names: &[&str], rewrite: impl Fn(Node<'v>) -> Option<Patch>) {
        for node in self.view.nodes().rev().filter(|node| node.is(names) && node.is_open()) {
            if !self.has_taken(node.id) {
                rewrite(node).into_iter().for_each(|patch| _ = self.add(patch));
            }
        }
    }

    /// Takes a patch unless it meets an earlier one, and says whether it has.
    pub fn add(&mut self, patch: Patch) -> bool {
        let (model, hidden) = (self.view.model, self.view.scene.hidden);
        let replaced = || patch.replaced.iter().filter_map(|it| model.producer(it.0));
        let read = || patch.reads().filter_map(|value| model.producer(value));
        // A hidden value must not take on the declaration of another.
        let shows_hidden = patch.replaced.iter().any(|it| matches!(it.1, Operand::Old(new) if hidden.contains(&new)));
        if shows_hidden
            || replaced().chain(patch.absorbed.iter().copied()).any(|node| self.has_taken(node))
            || patch.absorbed.iter().any(|node| self.read.contains(node))
            || read().any(|node| self.absorbed.contains(&node))
        {
            return false;
        }
        self.replaced.extend(replaced());
        self.absorbed.extend(&patch.absorbed);
        self.read.extend(read());
        self.patches.push(patch);
        true
    }
}
