//! If, Loop and Scan. All samples must take the same way through them, and each value must keep its place.

use shapecheck_onnx::GraphId;

use super::spread::{Rows, Spread};
use super::walk::{Results, Walk};
use crate::loops::{Cycle, FIRST_SCAN, is_even_before};
use crate::view::{Node, Value};

impl<'v> Walk<'v> {
    pub(super) fn control(&mut self, node: Node<'v>) -> Results {
        if let Some(finding) = self.first_finding(node.inputs().map(|input| self.spread(input))) {
            return Err(Spread::Lost(finding));
        }
        match (node.name(), Cycle::of(node)) {
            ("If", _) => self.branches(node),
            (_, Some(cycle)) if self.view.scene.describes(cycle.body) => self.cycle(node, &cycle),
            ("Scan", _) => Err(Spread::unknown(node, format!("is a Scan from before opset {FIRST_SCAN}"))),
            _ => Err(Spread::unknown(node, "has a subgraph, and no rule for samples")),
        }
    }

    fn results_of(&mut self, graph: GraphId) -> Vec<Spread> {
        self.run(graph);
        self.view.model.graph(graph).outputs.iter().map(|&it| self.returned(self.view.value(it))).collect()
    }

    fn branches(&mut self, node: Node<'v>) -> Results {
        let running: Vec<_> = self.view.model.subgraphs(node.id).filter(|&it| self.view.scene.describes(it)).collect();
        if !self.operand(node, 0).is_shared() && running.len() != 1 {
            return Err(Spread::unknown(node, "takes its branch by the batch"));
        }
        let branches: Vec<_> = running.into_iter().map(|branch| self.results_of(branch)).collect();
        let joined = branches.into_iter().reduce(|a, b| a.iter().zip(&b).map(|(a, b)| self.join(node, a, b)).collect());
        joined.ok_or_else(|| Spread::unknown(node, "has no branch that runs"))
    }

    /// What holds of a value that is one of two.
    fn join(&self, node: Node, a: &Spread, b: &Spread) -> Spread {
        match (a, b) {
            (Spread::Shared, Spread::Shared) => Spread::Shared,
            (Spread::Rows(a), Spread::Rows(b))
                if a.place.axis == b.place.axis && self.view.are_equal(a.place.outer, b.place.outer) =>
            {
                Spread::Rows(Rows::at(a.place.axis, a.place.outer))
            }
            _ => match self.first_finding([a, b].into_iter()) {
                Some(finding) => Spread::Lost(finding),
                None => Spread::unknown(node, "gives a value in which the samples do not keep their place"),
            },
        }
    }

    /// The body is walked once, on the belief that each trip starts as the first does. Its results must bear that out.
    fn cycle(&mut self, node: Node<'v>, cycle: &Cycle<'v>) -> Results {
        let by_batch = || Spread::unknown(node, "takes its number of trips from the batch");
        cycle.controls.iter().all(|&control| self.spread(control).is_shared()).then_some(()).ok_or_else(by_batch)?;
        let mut starts = Vec::new();
        for carried in &cycle.carried {
            let start = self.returned(carried.initial);
            starts.push(self.join(node, &start, &start));
            self.enter(node, carried.inner, starts[starts.len() - 1].clone())?;
        }
        for scanned in &cycle.scanned {
            let spread = match self.returned(scanned.whole) {
                Spread::Rows(rows) if rows.place.axis == scanned.axis => return Err(by_batch()),
                Spread::Rows(Rows { place, .. }) => {
                    Spread::Rows(Rows::at(place.axis - usize::from(place.axis > scanned.axis), place.outer))
                }
                other => other,
            };
            self.enter(node, scanned.inner, spread)?;
        }
        let results = self.results_of(cycle.body);
        let (conditions, results) = results.split_at(cycle.first_result);
        let mut outputs: Vec<Spread> = starts.iter().zip(results).map(|(a, b)| self.join(node, a, b)).collect();
        // What is lost in one trip may reach any value in the next.
        if let Some(finding) = self.first_finding(conditions.iter().chain(&outputs)) {
            return Err(Spread::Lost(finding));
        }
        conditions.iter().all(Spread::is_shared).then_some(()).ok_or_else(by_batch)?;
        let stacked = results[starts.len()..].iter().zip(cycle.stacked_results(node)).zip(&cycle.stacking_axes);
        outputs.extend(stacked.map(|((spread, result), &axis)| match spread {
            Spread::Rows(Rows { place, .. })
                if is_even_before(result, place.axis) && self.view.questions.is_exact(place.outer) =>
            {
                Spread::Rows(Rows::at(place.axis + usize::from(place.axis >= axis), place.outer))
            }
            Spread::Rows(_) => Spread::unknown(node, "stacks results whose shape may change from trip to trip"),
            other => other.clone(),
        }));
        Ok(outputs)
    }

    fn enter(&mut self, node: Node, input: Value, spread: Spread) -> Result<(), Spread> {
        let mut sizes = self.view.scene.facts.dims(input.id).sizes();
        match &spread {
            Spread::Lost(_) => return Err(spread),
            Spread::Rows(rows) if rows.place.axis < sizes.len() => _ = sizes.remove(rows.place.axis),
            _ => {}
        }
        self.note_steady(&sizes);
        if spread.rows().is_some_and(|rows| !self.fits(input, rows.place)) {
            return Err(Spread::unknown(node, "carries a value whose shape is not known to keep the samples"));
        }
        self.set(input, spread);
        Ok(())
    }
}
