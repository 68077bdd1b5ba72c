//! Making a HardSigmoid of `clip(x + 3, 0, 6) / 6`, and a HardSwish of `x` times that.

use shapecheck_onnx::ElemType;
use shapecheck_onnx::edit::AttributeValue;

use crate::simplify::patch::{Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::view::{Node, Value};

const FIRST_HARD_SWISH: i64 = 14;
const SIXTH: f32 = 1.0 / 6.0;

pub(super) fn recognize(proposals: &mut Proposals) {
    proposals.at_each(&["Div", "Mul"], |node| from_parts(node).or_else(|| hard_swish(node)));
}

/// The other operand of a node with one constant number, which adds no axis to it.
fn beside(node: Node, number: f32) -> Option<Value> {
    let (input, constant) = node.with_constant()?;
    let is_it = constant.float()? as f32 == number && constant.rank()? <= input.rank()?;
    (is_it && input.elem()? == ElemType::Float).then_some(input)
}

/// The `x` of `clip(x + 3, 0, 6)`, with those two nodes.
fn ramp(value: Value<'_>) -> Option<(Value<'_>, [Node<'_>; 2])> {
    let clip = value.private_maker(&["Clip"])?;
    let bound = |name, position| clip.float(name).or_else(|| clip.input(position)?.float());
    let shift = clip
        .input(0)?
        .private_maker(&["Add"])
        .filter(|_| (bound("min", 1), bound("max", 2)) == (Some(0.0), Some(6.0)))?;
    Some((beside(shift, 3.0)?, [shift, clip]))
}

/// From the division by 6, which may come before or after the product with `x`.
fn from_parts(node: Node) -> Option<Patch> {
    let (undivided, mut patch) = (beside(node, if node.name() == "Div" { 6.0 } else { SIXTH })?, Patch::at(node));
    let product = undivided.private_maker(&["Mul"]);
    let of_product = |it: Node<'_>| {
        it.inputs().position(|factor| ramp(factor).is_some_and(|(x, _)| it.other_input(factor) == Some(x)))
    };
    let (x, parts) = ramp(product.map_or(Some(undivided), |it| it.input(of_product(it)?))?)?;
    let mut result = patch.add("HardSigmoid", [x.into()]);
    patch.set("alpha", AttributeValue::Float(SIXTH));
    if product.is_some() {
        result = patch.add("Mul", [x.into(), result]);
    }
    patch.finish(node.output()?, result, parts.into_iter().chain(product))
}

fn hard_swish(node: Node) -> Option<Patch> {
    (node.name() == "Mul" && node.view.opset >= FIRST_HARD_SWISH).then_some(())?;
    node.inputs().find_map(|factor| {
        let (gate, x, mut patch) =
            (factor.private_maker(&["HardSigmoid"])?, node.other_input(factor)?, Patch::at(node));
        let has_slope = gate.float("alpha")? as f32 == SIXTH && gate.float("beta").unwrap_or(0.5) == 0.5;
        (has_slope && gate.input(0)? == x && x.elem()? == ElemType::Float).then_some(())?;
        let result = patch.add("HardSwish", [Operand::from(x)]);
        patch.finish(node.output()?, result, [gate])
    })
}
