//! Giving a Squeeze its axes. Without them, its rank depends on the sizes, and a converter must guess it.

use crate::simplify::patch::Patch;
use crate::simplify::proposals::Proposals;
use crate::simplify::reshaping::added_ones;

pub(super) fn give_axes(proposals: &mut Proposals) {
    proposals.at_each(&["Squeeze"], |node| {
        let (input, output, mut patch) = (node.input(0)?, node.output()?, Patch::at(node));
        (node.input(1).is_none() && node.attribute("axes").is_none()).then_some(())?;
        let axes = added_ones(node.view, output.shape()?, input.shape()?).filter(|axes| !axes.is_empty())?;
        let result = patch.add_with_list("Squeeze", input.into(), &axes);
        patch.finish(output, result, [])
    });
}
