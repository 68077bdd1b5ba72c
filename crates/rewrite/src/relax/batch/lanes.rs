//! The rule of most nodes: the batch lies on a track along which the node works apart, and the node stays as it is.

use shapecheck_dim::Dim;

use super::stacks::Layout;
use super::{Batcher, shape_of};
use crate::relax::obstacles::Obstacle;
use crate::relax::writer::Made;
use crate::tracks::{Track, broadcast_operands, is_random, tracks};
use crate::view::{Node, ONE, Value, from_front};

/// What a choice costs beside the layouts of its operands. Runtimes match patterns by rank, so a lift is dear.
const COST_OF_LIFT: usize = 4;
const COST_OF_MERGED_AXIS: usize = 1;
const COST_OF_UNWANTED_AXIS: usize = 4;
const COST_OF_REPEATING: usize = 8;

/// One way to run a node on a lane.
struct Choice<'t, 'v> {
    lane: &'t Track,
    outer: Dim,
    operands: Vec<(usize, Value<'v>, Layout)>,
    cost: usize,
}

impl<'v> Batcher<'v> {
    pub(super) fn map(&mut self, node: Node<'v>) -> Made<()> {
        if let Some(reason) = objection(node) {
            return Err(reason.into());
        }
        let tracks = tracks(node);
        let choices = tracks.iter().flatten().filter_map(|lane| self.choice(node, lane));
        let best = choices.min_by_key(|choice| choice.cost);
        let lifting = |(_, input): &(usize, Value)| {
            self.stacks[&input.id].cost(self.view, &Layout::lifted(input.axes().unwrap_or_default()))
        };
        let cost_of_lift = COST_OF_LIFT + self.batched_inputs(node).iter().map(lifting).sum::<usize>();
        let lifted = if best.as_ref().is_some_and(|it| it.cost <= cost_of_lift) { None } else { self.lift(node) };
        match (lifted, best) {
            (Some(Ok(())), _) => Ok(()),
            (_, Some(choice)) => self.run_on_lane(node, choice),
            (Some(failure), None) => failure,
            (None, None) => Err(self.obstacle(node, tracks.as_deref())),
        }
    }

    fn obstacle(&self, node: Node<'v>, tracks: Option<&[Track]>) -> Obstacle {
        let lanes: Vec<_> = tracks.into_iter().flatten().filter(|it| it.lane_size(node).is_some()).collect();
        let mut inputs = self.batched_inputs(node).into_iter();
        match inputs.find(|it| !lanes.is_empty() && lanes.iter().all(|lane| lane.input(it.0).is_none())) {
            _ if tracks.is_none() => "has no rule for a batch".into(),
            _ if node.operator().1.starts_with("DynamicQuantize") => "would take one scale from the whole batch".into(),
            Some((_, input)) => must_be_shared(input),
            None => "has no axis along which it works on each sample by itself".into(),
        }
    }

    fn choice<'t>(&self, node: Node<'v>, lane: &'t Track) -> Option<Choice<'t, 'v>> {
        let (view, size) = (self.view, lane.lane_size(node)?);
        let (batched, result) = (self.batched_inputs(node), node.used_outputs().next()?);
        let axis = lane.output(result.0)?.axis;
        let mut choice = Choice { lane, outer: ONE, operands: Vec::new(), cost: 0 };
        for &(position, input) in &batched {
            let (shape, stack) = (input.axes()?, &self.stacks[&input.id]);
            let mut layout = match lane.input(position) {
                Some(port) => Layout::new(shape, port.axis, choice.outer),
                None if broadcast_operands(node)?.contains(&position) => {
                    let added = result.1.axes()?.len().checked_sub(shape.len() + axis)?;
                    Layout::new(&[&vec![ONE; added], shape].concat(), 0, ONE)
                }
                None => return None,
            };
            view.are_equal(layout.shape[layout.axis], size).then_some(())?;
            if choice.operands.is_empty() {
                let reached = stack.layout.reshapes(view, &layout.shape).into_iter().find(|it| it.axis == layout.axis);
                layout = reached.unwrap_or(layout);
                choice.outer = layout.outer;
            }
            choice.cost += stack.cost(view, &layout);
            choice.operands.push((position, input, layout));
        }
        if choice.cost > 0 {
            choice.cost += if self.survey.is_unwanted(result.1, axis) { COST_OF_UNWANTED_AXIS } else { 0 };
            choice.cost += if size == ONE { 0 } else { COST_OF_MERGED_AXIS };
        }
        for port in lane.inputs.iter().filter(|port| batched.binary_search_by_key(&port.position, |it| it.0).is_err()) {
            let input = node.input(port.position)?;
            let layout = Layout::new(input.axes()?, port.axis, choice.outer);
            if !(port.stretches && layout.is_pure()) || batched.is_empty() {
                view.are_equal(layout.shape[port.axis], size).then_some(())?;
                choice.cost += if size == ONE { 0 } else { COST_OF_REPEATING };
                choice.operands.push((port.position, input, layout));
            }
        }
        Some(choice).filter(|choice| !choice.operands.is_empty())
    }

    fn run_on_lane(&mut self, node: Node<'v>, choice: Choice<'_, 'v>) -> Made<()> {
        let mut is_moved = false;
        for (position, input, layout) in &choice.operands {
            let stack = self.stacks.get(&input.id);
            is_moved |= stack.is_some_and(|it| it.is_moved || !it.layout.has_order_of(self.view, layout));
            let tensor = self.laid_out(*input, layout)?;
            self.writer.set_input(node, *position, tensor)?;
        }
        for (position, output) in node.used_outputs() {
            let axis = choice.lane.output(position).ok_or("has an output without the batch")?.axis;
            let layout = Layout::new(shape_of(output)?, axis, choice.outer);
            self.mend_extent(node, &layout)?;
            self.set(output, layout, is_moved);
        }
        Ok(())
    }

    /// Some nodes have an operand that spells the size of the lane.
    fn mend_extent(&mut self, node: Node<'v>, result: &Layout) -> Made<()> {
        let has_sizes = node.input(3).is_some_and(|it| self.view.scene.facts.element_count(it.id) != Some(0));
        let (position, entries) = match node.name() {
            "Expand" if !result.is_pure() => {
                let mut shape = result.shape.clone();
                shape[result.axis] = ONE;
                (1, self.sizes(&shape)?)
            }
            "AffineGrid" => {
                let mut entries = self.entries(node.input(1).ok_or("has no size")?)?;
                entries.splice(..1, self.extents(result)?.into_iter().take(1));
                (1, entries)
            }
            "Resize" if has_sizes => {
                let rank = result.shape.len();
                let listed = node.ints("axes").map(|axes| axes.iter().filter_map(|&it| from_front(it, rank)).collect());
                let listed: Vec<usize> = listed.unwrap_or_else(|| (0..rank).collect());
                if !listed.contains(&result.axis) {
                    return Ok(());
                }
                let all = self.extents(result)?;
                (3, listed.into_iter().map(|axis| all[axis]).collect())
            }
            _ => return Ok(()),
        };
        let list = self.writer.list(&entries)?;
        self.writer.set_input(node, position, list)
    }
}

/// Why a node cannot take a batch, though it has a lane.
fn objection(node: Node) -> Option<&'static str> {
    let is_hazard = || node.view.scene.facts.hazards().iter().any(|hazard| hazard.node == node.id);
    Some(match node.operator() {
        _ if is_random(node) && node.attribute("seed").is_some() => {
            "draws from a seed, so what a sample gets would depend on its place in the batch"
        }
        ("com.microsoft", "GroupQueryAttention") if may_continue_prompt(node) != Some(false) => {
            "may add several tokens to cached ones, which onnxruntime's kernel does only at a batch of 1"
        }
        ("", "Einsum") if is_hazard() => {
            "has a shape that onnx infers wrongly at load, which the new nodes would contradict"
        }
        _ => return None,
    })
}

fn may_continue_prompt(attention: Node) -> Option<bool> {
    let tokens = *attention.input(0)?.axes()?.get(1)?;
    Some(tokens != ONE && !attention.view.are_equal(tokens, *attention.input(6)?.sizes()?.first()?))
}

pub(super) fn must_be_shared(input: Value) -> Obstacle {
    format!("takes one {} for the whole batch, and each sample has its own", input.name()).into()
}
