//! If, Loop and Scan. All samples must take the same way through them. What crosses the border of a subgraph gets one
//! layout, which both sides keep to.

use shapecheck_dim::Dim;
use shapecheck_onnx::GraphId;
use shapecheck_onnx::edit::AttributeValue;

use super::stacks::Layout;
use super::{Batcher, shape_of};
use crate::loops::{Cycle, is_even_before};
use crate::relax::writer::{Border, Made};
use crate::view::{Node, ONE, Value};

/// Where the batch lies in some values that must agree: on an axis that has size 1 in each, or else on one more.
#[derive(Clone, Copy)]
struct Agreement(Option<usize>);

impl Agreement {
    fn layout(self, shape: &[Dim]) -> Layout {
        self.0.map_or_else(|| Layout::lifted(shape), |axis| Layout::new(shape, axis, ONE))
    }

    /// The layout of many of them along an axis, from the layout of one. It also gives the new number of that axis.
    fn stacked(self, whole: &[Dim], along: usize) -> (Layout, usize) {
        match self.0 {
            Some(axis) => (Layout::new(whole, axis + usize::from(axis >= along), ONE), along),
            None if along == 0 && !whole.is_empty() => {
                (Layout::new(&[&whole[..1], &[ONE], &whole[1..]].concat(), 1, ONE), 0)
            }
            None => (Layout::lifted(whole), along + 1),
        }
    }
}

impl<'v> Batcher<'v> {
    pub(super) fn control(&mut self, node: Node<'v>) -> Made<()> {
        let are_described = self.view.model.subgraphs(node.id).all(|graph| self.view.scene.describes(graph));
        match (node.name(), Cycle::of(node)) {
            ("If", _) if node.inputs().any(|condition| self.survey.is_batched(condition)) => {
                Err("takes its branch by the data, and the samples of a batch may not agree on one".into())
            }
            ("If", _) if are_described => self.branches(node),
            (_, Some(cycle)) if are_described => self.cycle(node, &cycle),
            ("If", _) | (_, Some(_)) => Err("has a subgraph that does not run at these sizes".into()),
            _ => Err("has a subgraph, and no rule for a batch".into()),
        }
    }

    /// The first of the values keeps its layout if all the others can have it too.
    fn agree(&self, values: &[Value<'v>]) -> Made<Agreement> {
        let shapes = values.iter().map(|&value| shape_of(value)).collect::<Made<Vec<_>>>()?;
        let rank = shapes[0].len();
        if shapes.iter().any(|shape| shape.len() != rank) {
            return Err(format!("gives {} more than one rank", values[0].name()).into());
        }
        let own = values.iter().find_map(|it| self.stacks.get(&it.id)).filter(|it| it.layout.shape.len() == rank);
        let mut axes = own.map(|it| it.layout.axis).into_iter().chain(0..rank);
        Ok(Agreement(axes.find(|&axis| shapes.iter().all(|shape| shape[axis] == ONE))))
    }

    /// Brings the results of a subgraph in their layouts. One without an agreement is shared.
    fn return_from(&mut self, graph: GraphId, agreements: &[Option<Agreement>]) -> Made<()> {
        let (view, outer) = (self.view, self.writer.graph);
        let mut results = Vec::new();
        for (position, (&output, agreement)) in view.model.graph(graph).outputs.iter().zip(agreements).enumerate() {
            let mut tensor = output.into();
            if let Some(agreement) = agreement {
                self.writer.move_to(view.value(output));
                self.writer.graph = graph;
                let layout = agreement.layout(shape_of(view.value(output))?);
                self.ranks.insert(Border::Output(graph, position), layout.shape.len());
                let laid_out = self.laid_out(view.value(output), &layout)?;
                tensor = if laid_out == tensor { tensor } else { self.writer.add("Identity", &[laid_out])? };
            }
            results.push((tensor, None));
        }
        self.writer.graph = outer;
        Ok(self.writer.draft.set_outputs(graph.into(), &results)?)
    }

    fn run_within(&mut self, node: Node<'v>, graph: GraphId) {
        self.view.model.graph(graph).inputs.iter().for_each(|&input| self.offer_sizes(self.view.value(input)));
        self.run(graph);
        node.outputs().take(1).for_each(|output| self.writer.move_to(output));
    }

    fn branches(&mut self, node: Node<'v>) -> Made<()> {
        let (view, mut agreements) = (self.view, Vec::new());
        let branches: Vec<_> = view.model.subgraphs(node.id).collect();
        branches.iter().for_each(|&branch| self.run_within(node, branch));
        for position in 0..view.model.node_outputs(node.id).len() {
            let results = branches.iter().filter_map(|&branch| view.model.graph(branch).outputs.get(position));
            let results: Vec<_> = results.map(|&result| view.value(result)).collect();
            let is_batched = results.iter().any(|&result| self.survey.is_batched(result));
            let output = node.output_at(position).filter(|&it| self.survey.is_batched(it));
            let agreement =
                is_batched.then(|| self.agree(&[results, output.into_iter().collect()].concat())).transpose()?;
            if let Some((output, agreement)) = output.zip(agreement) {
                self.set(output, agreement.layout(shape_of(output)?), agreement.0.is_none());
            }
            agreements.push(agreement);
        }
        branches.into_iter().try_for_each(|branch| self.return_from(branch, &agreements))
    }

    fn cycle(&mut self, node: Node<'v>, cycle: &Cycle<'v>) -> Made<()> {
        let conditions = self.view.model.graph(cycle.body).outputs[..cycle.first_result].iter();
        let mut controls = conditions.map(|&it| self.view.value(it)).chain(cycle.controls.iter().copied());
        if controls.any(|control| self.survey.is_batched(control)) {
            return Err(
                "takes its number of trips from the data, and the samples of a batch may not agree on it".into()
            );
        }
        let mut agreements = vec![None; cycle.first_result];
        for (index, carried) in cycle.carried.iter().enumerate() {
            let output = node.output_at(index).filter(|it| it.is_used());
            let all: Vec<_> = [carried.initial, carried.inner, carried.result].into_iter().chain(output).collect();
            let agreement = self.survey.is_batched(carried.inner).then(|| self.agree(&all)).transpose()?;
            if let Some(agreement) = agreement {
                let initial = self.laid_out(carried.initial, &agreement.layout(shape_of(carried.initial)?))?;
                self.writer.set_input(node, carried.position, initial)?;
                self.enter(carried.inner, agreement)?;
                if let Some(output) = output {
                    self.set(output, agreement.layout(shape_of(output)?), agreement.0.is_none());
                }
            }
            agreements.push(agreement);
        }
        self.enter_scanned(node, cycle)?;
        self.run_within(node, cycle.body);
        let mut axes = cycle.stacking_axes.clone();
        for (index, result) in cycle.stacked_results(node).enumerate() {
            let agreement = self.survey.is_batched(result).then(|| self.agree(&[result])).transpose()?;
            let agreement = agreement.map(|it| Agreement(it.0.filter(|&axis| is_even_before(result, axis))));
            if let Some(agreement) = agreement {
                // Nothing may read the output, and then only the number of its axis matters.
                let output = node.output_at(cycle.carried.len() + index).filter(|it| it.is_used());
                let (layout, along) = agreement.stacked(output.map_or(Ok(&[ONE][..]), shape_of)?, axes[index]);
                output.into_iter().for_each(|output| self.set(output, layout.clone(), false));
                axes[index] = along;
            }
            agreements.push(agreement);
        }
        self.set_axes(node, "scan_output_axes", &cycle.stacking_axes, &axes)?;
        self.return_from(cycle.body, &agreements)
    }

    fn enter_scanned(&mut self, node: Node<'v>, cycle: &Cycle<'v>) -> Made<()> {
        let before: Vec<usize> = cycle.scanned.iter().map(|scanned| scanned.axis).collect();
        let mut axes = before.clone();
        for (scanned, axis) in cycle.scanned.iter().zip(&mut axes) {
            if self.survey.is_batched(scanned.whole) {
                let agreement = self.agree(&[scanned.inner])?;
                let (layout, along) = agreement.stacked(shape_of(scanned.whole)?, scanned.axis);
                let whole = self.laid_out(scanned.whole, &layout)?;
                self.writer.set_input(node, scanned.position, whole)?;
                self.enter(scanned.inner, agreement)?;
                *axis = along;
            }
        }
        self.set_axes(node, "scan_input_axes", &before, &axes)
    }

    /// An axis that counts from the back is spelled anew too, since it may now be another.
    fn set_axes(&mut self, node: Node<'v>, name: &str, before: &[usize], after: &[usize]) -> Made<()> {
        if before != after || node.attribute(name).is_some() {
            let axes = AttributeValue::Ints(after.iter().map(|&axis| axis as i64).collect());
            self.writer.draft.set_attribute(node.id.into(), name, axes)?;
        }
        Ok(())
    }

    fn enter(&mut self, input: Value<'v>, agreement: Agreement) -> Made<()> {
        let layout = agreement.layout(shape_of(input)?);
        self.ranks.insert(Border::Input(input.id), layout.shape.len());
        self.set(input, layout, agreement.0.is_none());
        Ok(())
    }
}
