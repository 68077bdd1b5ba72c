//! Building sizes from the fewest nodes, given those that have been built.

use rustc_hash::{FxHashMap, FxHashSet};
use shapecheck_dim::Dim;
use shapecheck_engine::facts::Operation;
use shapecheck_onnx::{GraphId, NodeId};
use shapecheck_types::internal::checkpoint;

use super::choices::Choice;
use super::lists::Shapes;
use super::needs::{Needs, is_size};
use super::ways::Ways;
use crate::simplify::patch::{Operand, Patch};
use crate::view::{Value, View};

/// The most sizes that are priced for one that is needed, and the longest chain of them.
const MAX_PRICED: usize = 256;
const MAX_DEPTH: usize = 24;

/// The most old nodes that are counted for keeping an operand. More are surely not the cheapest way.
const MAX_COUNTED: usize = 64;

/// A tensor of sizes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Goal {
    Scalar(Dim),
    List(Vec<Dim>),
}

/// One size, and whether it is wanted as a list of one.
type Single = (Dim, bool);

/// The cheapest way to a single size.
#[derive(Clone, Copy)]
enum Way {
    /// It has been built or can be read, at most with a Squeeze or an Unsqueeze.
    Direct,
    Calculated(Operation, [Single; 2]),
}

type Prices = FxHashMap<Single, Option<(usize, Way)>>;

pub(super) struct Builder<'v> {
    pub view: &'v View<'v>,
    pub patch: Patch,
    pub shapes: Shapes<'v>,
    needs: &'v Needs,
    ways: Ways<'v>,
    built: FxHashMap<Goal, Operand>,
    /// The old nodes that stay since an operand was kept, and the goals in `built`. Both are in order, to be taken back.
    kept: Vec<NodeId>,
    is_kept: FxHashSet<NodeId>,
    pub goals: Vec<Goal>,
}

impl<'v> Builder<'v> {
    pub fn new(view: &'v View<'v>, graph: GraphId, needs: &'v Needs) -> Self {
        let (built, kept, is_kept, goals, shapes) = Default::default();
        let (patch, ways) = (Patch::within(graph, view.opset), Ways::new(view));
        let mut builder = Self { view, patch, shapes, needs, ways, built, kept, is_kept, goals };
        let own = view.model.graph(graph);
        own.inputs.iter().for_each(|&input| builder.offer(view.value(input)));
        for node in own.nodes.iter().map(|&node| view.node(node)) {
            checkpoint();
            builder.ways.learn_from(node);
            let outer = node.inputs().filter(|input| view.model.value_graph(input.id) != graph);
            outer.for_each(|input| builder.offer(input));
        }
        builder
    }

    /// The nodes that the sizes take so far.
    pub fn node_count(&self) -> usize {
        self.patch.nodes.len() + self.kept.len()
    }

    /// Makes a value that stays in any case known to all that is built from now on.
    pub fn offer(&mut self, value: Value<'v>) {
        self.note_old(value);
        self.shapes.offer(value).iter().for_each(|&size| self.ways.note_at_hand(size));
    }

    fn note_old(&mut self, value: Value) {
        match (is_size(value).then(|| value.sizes()).flatten(), value.rank()) {
            (Some(sizes), Some(0)) => self.note(Goal::Scalar(sizes[0]), value.into()),
            (Some(sizes), _) => self.note(Goal::List(sizes), value.into()),
            _ => value.into(),
        };
    }

    pub fn note(&mut self, goal: Goal, operand: Operand) -> Operand {
        if !self.built.contains_key(&goal) {
            self.goals.push(goal.clone());
            self.built.insert(goal, operand.clone());
        }
        operand
    }

    pub fn built(&self, goal: &Goal) -> Option<Operand> {
        self.built.get(goal).cloned()
    }

    /// How many nodes some building would add. It is taken back.
    pub fn cost<T>(&mut self, build: impl FnOnce(&mut Self) -> Option<T>) -> Option<usize> {
        let (count, nodes, kept, goals) =
            (self.node_count(), self.patch.nodes.len(), self.kept.len(), self.goals.len());
        let cost = build(self).map(|_| self.node_count() - count);
        self.patch.nodes.truncate(nodes);
        self.kept.drain(kept..).for_each(|node| _ = self.is_kept.remove(&node));
        self.goals.drain(goals..).for_each(|goal| _ = self.built.remove(&goal));
        cost
    }

    /// Builds the cheapest choice for an operand, or keeps the old one, which is no choice.
    pub fn cheapest(&mut self, old: Value<'v>, choices: Vec<Choice>) -> Option<(Option<Choice>, Operand)> {
        let is_scalar = old.rank()? == 0;
        let build = |it: &mut Self, choice: &Choice| match is_scalar {
            true => it.single(choice.sizes[0], false),
            false => it.list(&choice.sizes),
        };
        let costs = choices.into_iter().filter_map(|choice| Some((self.cost(|it| build(it, &choice))?, choice)));
        let best = costs.min_by_key(|(cost, _)| *cost);
        let keeping = self.cost(|it| it.keep(old, MAX_COUNTED)).unwrap_or(usize::MAX);
        let first_new = self.goals.len();
        let result = match best.filter(|(cost, _)| *cost <= keeping && keeping > 0) {
            Some((_, choice)) => build(self, &choice).map(|operand| (Some(choice), operand)),
            None => self.keep(old, usize::MAX).map(|()| (None, old.into())),
        };
        for goal in &self.goals[first_new..] {
            match goal {
                Goal::Scalar(size) => self.ways.note_at_hand(*size),
                Goal::List(sizes) => sizes.iter().for_each(|&size| self.ways.note_at_hand(size)),
            }
        }
        result
    }

    /// Keeps the old nodes that compute a value, unless those are too many.
    fn keep(&mut self, value: Value, most: usize) -> Option<()> {
        let (start, mut pending) = (self.kept.len(), vec![value.id]);
        while let Some(value) = pending.pop() {
            let maker = self.view.value(value).producer();
            if let Some(node) = maker.filter(|&it| it.graph() == self.patch.graph && !self.needs.is_live(it))
                && self.is_kept.insert(node.id)
            {
                self.kept.push(node.id);
                (self.kept.len() - start <= most).then_some(())?;
                node.outputs().for_each(|output| self.note_old(output));
                self.view.model.visit_node_reads(node.id, &mut |read| pending.push(read));
            }
        }
        Some(())
    }

    /// One size, as a scalar or as a list of one.
    pub fn single(&mut self, size: Dim, is_list: bool) -> Option<Operand> {
        let mut prices = Prices::default();
        self.price((size, is_list), &mut prices, MAX_DEPTH)?;
        self.follow((size, is_list), &prices)
    }

    /// The nodes that a size would add, with those that two of its parts share counted twice.
    fn price(&mut self, single @ (size, is_list): Single, prices: &mut Prices, depth: usize) -> Option<usize> {
        if let Some(known) = prices.get(&single) {
            return Some(known.as_ref()?.0);
        }
        // While it is being priced it has no price, which keeps it out of its own way.
        prices.insert(single, None);
        let mut best = self.cost(|it| it.direct(single)).map(|cost| (cost, Way::Direct));
        let is_open = best.is_none_or(|(cost, _)| cost > 1) && depth > 0 && prices.len() < MAX_PRICED;
        // One operand that is a list makes the result one.
        let forms: &[[bool; 2]] =
            if is_list { &[[true, true], [true, false], [false, true]] } else { &[[false, false]] };
        for (operation, [a, b]) in if is_open { self.ways.of(size) } else { Vec::new() } {
            for operands in forms.iter().map(|form| [(a, form[0]), (b, form[1])]) {
                let cost = operands.iter().try_fold(1, |sum, &it| Some(sum + self.price(it, prices, depth - 1)?));
                if let Some(cost) = cost.filter(|&cost| best.is_none_or(|(least, _)| cost < least)) {
                    best = Some((cost, Way::Calculated(operation, operands)));
                }
            }
        }
        prices.insert(single, best);
        Some(best?.0)
    }

    fn follow(&mut self, single: Single, prices: &Prices) -> Option<Operand> {
        match (self.built(&goal(single)), (*prices.get(&single)?)?.1) {
            (Some(built), _) => Some(built),
            (None, Way::Direct) => self.direct(single),
            (None, Way::Calculated(operation, [a, b])) => {
                let operands = [self.follow(a, prices)?, self.follow(b, prices)?];
                let result = self.patch.add(operator(operation), operands);
                Some(self.note(goal(single), result))
            }
        }
    }

    fn direct(&mut self, single @ (size, is_list): Single) -> Option<Operand> {
        if let Some(number) = size.constant() {
            return Some(if is_list { Operand::list(&[number]) } else { Operand::scalar(number) });
        }
        let result = match (self.built(&goal(single)), self.built(&goal((size, !is_list)))) {
            (Some(built), _) => built,
            (None, Some(other)) => self.patch.add_with_list(if is_list { "Unsqueeze" } else { "Squeeze" }, other, &[0]),
            (None, None) => self.read(&[size], is_list)?,
        };
        Some(self.note(goal(single), result))
    }
}

fn goal((size, is_list): Single) -> Goal {
    if is_list { Goal::List(vec![size]) } else { Goal::Scalar(size) }
}

fn operator(operation: Operation) -> &'static str {
    match operation {
        Operation::Add => "Add",
        Operation::Sub => "Sub",
        Operation::Mul => "Mul",
        Operation::Div => "Div",
        Operation::Mod => "Mod",
        Operation::Min => "Min",
        Operation::Max => "Max",
    }
}
