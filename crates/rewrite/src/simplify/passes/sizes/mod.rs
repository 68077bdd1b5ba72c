//! Computing the sizes that a graph needs anew, from their formulas.
//!
//! An exporter writes a Shape, a Gather, an Unsqueeze and a Concat for each line of the program that it traced. The
//! solver knows what each of them comes to. So this pass sets them all aside, and builds what is still needed:
//!
//! | Step | Module | What it does |
//! |---|---|---|
//! | 1 | `needs` | Finds the operands that are sizes, and the nodes that only serve those |
//! | 2 | `choices` | Lists all that would do for each, such as a Reshape's target with a 0 or a -1 in it |
//! | 3 | `ways` | Gives each size its class: the calculations that come to it |
//! | 4 | `builder` | Takes the choice and the ways that add the fewest nodes to those built so far |
//!
//! The result is used only if it has fewer nodes than the graph had for the job.

mod builder;
mod choices;
mod lists;
mod needs;
mod ways;

use shapecheck_onnx::GraphId;

use self::builder::Builder;
use self::choices::choices;
use self::needs::Needs;
use crate::simplify::patch::{Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::view::View;

pub(super) fn rebuild(proposals: &mut Proposals) {
    let view = proposals.view;
    for graph in view.model.graphs().filter(|&graph| view.scene.describes(graph)) {
        rebuilt(view, graph).into_iter().for_each(|patch| _ = proposals.add(patch));
    }
}

fn rebuilt<'v>(view: &'v View<'v>, graph: GraphId) -> Option<Patch> {
    let needs = Some(Needs::of(view, graph)).filter(|needs| needs.servants > 0)?;
    let mut builder = Builder::new(view, graph, &needs);
    for node in view.model.graph(graph).nodes.iter().map(|&node| view.node(node)).filter(|&node| needs.is_live(node)) {
        for (position, old) in needs.operands(node) {
            let (choice, new) = builder.cheapest(old, choices(node, position, old)?)?;
            if new != Operand::from(old) {
                builder.patch.inputs.push((node.id, position, new));
                builder.patch.dropped.extend(choice.filter(|it| it.drops_allowzero).map(|_| (node.id, "allowzero")));
            }
        }
        node.outputs().for_each(|output| builder.offer(output));
    }
    (builder.node_count() < needs.servants).then_some(builder.patch)
}
