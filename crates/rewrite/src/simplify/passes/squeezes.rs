//! Giving a Squeeze its axes. Without them, its rank depends on the sizes, and a converter must guess it.

use shapecheck_engine::facts::HazardKind;
use shapecheck_engine::rule::Hazard;

use crate::simplify::patch::Patch;
use crate::simplify::proposals::Proposals;
use crate::simplify::reshaping::added_ones;

pub(super) fn give_axes(proposals: &mut Proposals) {
    // Behind a node that onnx infers wrongly, true axes may not fit the shape that a runtime has at load.
    let is_misread = |kind| matches!(kind, HazardKind::Stated(Hazard::Misread { .. } | Hazard::Disputed { .. }));
    if proposals.view.scene.facts.hazards().iter().any(|hazard| is_misread(hazard.kind)) {
        return;
    }
    proposals.at_each(&["Squeeze"], |node| {
        let (input, output, mut patch) = (node.input(0)?, node.output()?, Patch::at(node));
        (node.input(1).is_none() && node.attribute("axes").is_none()).then_some(())?;
        let axes = added_ones(node.view, output.shape()?, input.shape()?).filter(|axes| !axes.is_empty())?;
        let result = patch.add_with_list("Squeeze", input.into(), &axes);
        patch.finish(output, result, [])
    });
}
