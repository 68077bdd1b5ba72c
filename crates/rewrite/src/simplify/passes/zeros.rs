//! Removing sums that add nothing. All that they did was to turn -0 into 0.
//!
//! Other Adds of zero stay: one may be there for just that purpose.

use super::neutral::bypassed;
use crate::simplify::patch::Patch;
use crate::simplify::proposals::Proposals;
use crate::simplify::reshaping::{ONE, reshape};
use crate::view::Node;

pub(super) fn remove(proposals: &mut Proposals) {
    proposals.at_each(&["Add"], |node| {
        let (input, bias) = node.with_constant()?;
        let is_bias = input.producer()?.is(&["Conv", "ConvTranspose", "Gemm", "MatMul"]);
        (is_bias && bias.floats()?.iter().all(|&term| term == 0.0)).then(|| bypassed(node, input))?
    });
    proposals.at_each(&["GlobalAveragePool", "ReduceMean", "ReduceSum"], of_one_element);
}

fn of_one_element(node: Node) -> Option<Patch> {
    let (input, output, mut patch) = (node.input(0)?, node.output()?, Patch::at(node));
    let (from, to) = (input.shape().filter(|_| input.elem().is_some_and(|it| it.is_float()))?, output.shape()?);
    let reduced = match node.name() {
        "GlobalAveragePool" => (2..from.len()).collect(),
        _ => super::reductions::reduced_axes(node)?,
    };
    reduced.iter().all(|&axis| from[axis] == ONE).then_some(())?;
    let result = reshape(node.view, &mut patch, input.into(), from, to)?;
    patch.finish(output, result, [])
}
