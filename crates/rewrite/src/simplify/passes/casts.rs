//! Removing a Cast that loses nothing before another, and making a Cast of a CastLike.

use shapecheck_onnx::ElemType;
use shapecheck_onnx::edit::AttributeValue;

use crate::simplify::patch::Patch;
use crate::simplify::proposals::Proposals;
use crate::view::Node;

pub(super) fn merge(proposals: &mut Proposals) {
    proposals.at_each(&["Cast"], past_widening);
    proposals.at_each(&["CastLike"], |node| {
        let (input, output, mut patch) = (node.input(0)?, node.output()?, Patch::at(node));
        let result = patch.add("Cast", [input.elem().and(Some(input.into()))?]);
        patch.set("to", AttributeValue::Int(output.elem()?.code().into()));
        patch.finish(output, result, [])
    });
}

fn past_widening(node: Node) -> Option<Patch> {
    let (middle, output, mut patch) = (node.input(0)?, node.output()?, Patch::at(node));
    let input = middle.maker(&["Cast"])?.input(0)?;
    let (from, via, to) = (input.elem()?, middle.elem()?, output.elem()?);
    // An integer that passes through a float saturates or is undefined where it would otherwise wrap around.
    let may_leave_range = from.is_integer() && via.is_float() && to.is_integer() && !holds_all(to, from);
    (holds_all(via, from) && !may_leave_range).then_some(())?;
    let result = if from == to { input.into() } else { patch.copy(node, [(0, input.into())]) };
    patch.finish(output, result, [])
}

/// Whether `wide` has every value of `narrow`.
fn holds_all(wide: ElemType, narrow: ElemType) -> bool {
    use ElemType::*;
    let whole_numbers = |digits: u32| Some((-(1 << digits), 1 << digits));
    let exact_range = match wide {
        Bfloat16 => whole_numbers(8),
        Float16 => whole_numbers(11),
        Float => whole_numbers(24),
        Double => whole_numbers(53),
        _ => wide.integer_range(),
    };
    match (narrow, narrow.integer_range().zip(exact_range)) {
        (Bool, _) => true,
        (Bfloat16 | Float16, _) => matches!(wide, Float | Double),
        (Float, _) => wide == Double,
        (_, Some(((least, greatest), (floor, ceiling)))) => floor <= least && greatest <= ceiling,
        _ => false,
    }
}
