//! Making a model of one sample work on a batch.
//!
//! The facts describe one sample. Each value that depends on a sample becomes a [`Stack`]: a tensor that holds that
//! value for every sample. A node's rule says how it wants its operands laid out, and how its results then lie. Any
//! layout can be had from any other, so a poor choice costs a Reshape or a Transpose, and never a wrong number.
//!
//! | Module | What it does |
//! |---|---|
//! | `survey` | Finds the values that depend on a sample, and the axes on which their readers cannot use the batch |
//! | `stacks` | Layouts, and the nodes that lead from one to another |
//! | `sizes` | The nodes that compute the size of one sample's axis |
//! | `lanes` | The rule of most nodes: put the batch on a track along which the node works apart. The rank stays. |
//! | `lifts`, `products` | The other choice: one more axis in front, and the node's axes moved up by one |
//! | `reshapes` | Reshape and its kin, and Shape |
//! | `indexing` | Gathers and scatters whose indices must count the batch |
//! | `control` | If, Loop and Scan |

mod control;
mod indexing;
mod lanes;
mod lifts;
mod products;
mod reshapes;
mod sizes;
mod stacks;
mod survey;

use rustc_hash::FxHashMap;
use shapecheck_analysis::Clause;
use shapecheck_dim::Dim;
use shapecheck_onnx::edit::{Draft, DraftNode, DraftValue};
use shapecheck_onnx::{GraphId, ValueId};
use shapecheck_types::Error;
use shapecheck_types::internal::checkpoint;

use self::sizes::Sources;
use self::stacks::{Layout, Stack};
use self::survey::Survey;
use super::Site;
use super::obstacles::{Obstacle, Obstacles, refusal};
use super::writer::{Border, Made, Writer};
use crate::OutputSamples;
use crate::tracks::broadcast_operands;
use crate::view::{Node, ONE, RESHAPES, Value, View};

pub(super) struct Batched {
    pub draft: Draft,
    pub outputs: Vec<OutputSamples>,
    /// What the new nodes take for granted.
    pub assumptions: Vec<Clause>,
}

/// A model in which these axes of the inputs, each of size 1, count the samples.
pub(super) fn free<'v>(view: &'v View<'v>, sites: &[Site]) -> Result<Batched, Error> {
    let inputs: Vec<ValueId> = sites.iter().map(|site| site.value).collect();
    let mut batcher = Batcher {
        writer: Writer::new(view),
        view,
        survey: Survey::of(view, &inputs),
        first: sites[0],
        stacks: FxHashMap::default(),
        arranged: FxHashMap::default(),
        dequantized: FxHashMap::default(),
        sources: Sources::default(),
        ranks: FxHashMap::default(),
        reads_disputed: false,
        assumptions: Vec::new(),
        obstacles: Obstacles::default(),
    };
    for site in sites {
        let input = view.value(site.value);
        input.axes().into_iter().for_each(|shape| batcher.set(input, Layout::new(shape, site.axis, ONE), false));
    }
    view.model.graph(view.model.main_graph()).inputs.iter().for_each(|&input| batcher.offer_sizes(view.value(input)));
    batcher.run(view.model.main_graph());
    std::mem::take(&mut batcher.obstacles).refuse(view.model)?;
    let unwritten = |Obstacle(reason)| refusal(format!("an output {reason}"), "`simplify --outputs` can leave it out");
    let outputs = batcher.return_outputs().map_err(unwritten)?;
    let draft = batcher.writer.finish(&inputs, &batcher.ranks).map_err(unwritten)?;
    Ok(Batched { draft, outputs, assumptions: batcher.assumptions })
}

struct Batcher<'v> {
    view: &'v View<'v>,
    writer: Writer<'v>,
    survey: Survey,
    /// The axis from which the size of the batch is read.
    first: Site,
    stacks: FxHashMap<ValueId, Stack>,
    /// The other layouts that a tensor has been brought in, in each graph.
    arranged: FxHashMap<(GraphId, DraftValue, Layout), DraftValue>,
    /// The results of the DequantizeLinear nodes that have one scale, with their graphs.
    dequantized: FxHashMap<(GraphId, DraftValue), DraftNode>,
    sources: Sources,
    ranks: FxHashMap<Border, usize>,
    /// Whether the node at hand reads a size that a runtime infers wrongly at load, and that a target would contradict.
    reads_disputed: bool,
    assumptions: Vec<Clause>,
    obstacles: Obstacles,
}

impl<'v> Batcher<'v> {
    fn run(&mut self, graph: GraphId) {
        let view = self.view;
        for node in view.model.graph(graph).nodes.iter().map(|&it| view.node(it)) {
            checkpoint();
            let Some(output) = node.outputs().next().filter(|_| self.survey.is_needed(node)) else { continue };
            self.writer.move_to(output);
            self.reads_disputed = node.inputs().any(|input| self.survey.is_disputed(input));
            if let Err(obstacle) = self.visit(node) {
                self.obstacles.add(node.id, obstacle);
                // The nodes behind it are still tried, so that one run names all that are in the way.
                for output in node.outputs().filter(|&it| self.survey.is_batched(it)).collect::<Vec<_>>() {
                    output.axes().into_iter().for_each(|shape| self.set(output, Layout::plain(shape), false));
                }
            }
            node.outputs().for_each(|output| self.offer_sizes(output));
            let has_plain_integers = node.input(0).is_some_and(|it| it.elem().is_some());
            if node.name() == "DequantizeLinear" && has_plain_integers && broadcast_operands(node).is_some() {
                self.dequantized.insert((graph, output.id.into()), node.id.into());
            }
        }
    }

    fn visit(&mut self, node: Node<'v>) -> Made<()> {
        if let Some(like) = node.input(1).filter(|_| node.name() == "CastLike").and_then(|it| self.stacks.get(&it.id)) {
            self.writer.set_input(node, 1, like.tensor)?;
        }
        if node.is(&["Shape", "Size"]) {
            return self.measure(node);
        } else if !self.survey.is_touched(node) {
            return Ok(());
        } else if self.view.model.subgraphs(node.id).next().is_some() {
            return self.control(node);
        } else if node.inputs().any(|it| self.survey.is_batched(it) && !self.stacks.contains_key(&it.id)) {
            // What made that value has been named.
            return Ok(());
        } else if node.is(&["NonZero", "NonMaxSuppression", "Unique"])
            || node.name() == "Compress" && node.input(1).is_some_and(|it| self.survey.is_batched(it))
        {
            return Err("gives each sample a size of its own, so its results cannot be stacked".into());
        }
        for (_, output) in node.used_outputs() {
            shape_of(output)?;
        }
        if node.is(RESHAPES) { self.reshape(node) } else { self.map(node) }
    }

    /// Notes that an old value now holds all the samples, in this layout.
    fn set(&mut self, value: Value, layout: Layout, is_moved: bool) {
        self.stacks.insert(value.id, Stack { tensor: value.id.into(), layout, is_moved });
    }

    /// The inputs of a node that differ from sample to sample.
    fn batched_inputs(&self, node: Node<'v>) -> Vec<(usize, Value<'v>)> {
        node.read_inputs().filter(|it| self.survey.is_batched(it.1)).collect()
    }

    /// Gives each output the rank that it had, so that at a batch of 1 the model is the original.
    fn return_outputs(&mut self) -> Made<Vec<OutputSamples>> {
        let (view, main) = (self.view, self.view.model.main_graph());
        let (mut placements, mut results) = (Vec::new(), Vec::new());
        self.reads_disputed = false;
        for (position, output) in view.model.graph(main).outputs.iter().map(|&it| view.value(it)).enumerate() {
            let Some(stack) = self.stacks.get(&output.id).cloned() else {
                placements.push(OutputSamples { name: output.name().into(), axis: None, runs: 1.into() });
                continue;
            };
            let layout = stack.layout_as_output(view, shape_of(output)?);
            self.writer.move_to(output);
            let tensor = self.arrange(&stack, &layout)?;
            // What other nodes read may be renamed no more than an input may.
            let is_foreign = tensor == stack.tensor && tensor != output.id.into();
            let tensor = if is_foreign { self.writer.add("Identity", &[tensor])? } else { tensor };
            results.extend((tensor != output.id.into()).then_some((position, tensor)));
            self.ranks.insert(Border::Output(main, position), layout.shape.len());
            let runs = view.questions.formula(layout.outer);
            placements.push(OutputSamples { name: output.name().into(), axis: Some(layout.axis), runs });
        }
        self.writer.hand_over()?;
        let outputs = self.writer.draft.outputs(main.into())?;
        for (position, tensor) in results {
            self.writer.draft.hand_over_output(outputs[position], tensor)?;
        }
        Ok(placements)
    }
}

fn shape_of<'v>(value: Value<'v>) -> Made<&'v [Dim]> {
    value.axes().ok_or_else(|| format!("works on {}, which is no tensor of a known shape", value.name()).into())
}
