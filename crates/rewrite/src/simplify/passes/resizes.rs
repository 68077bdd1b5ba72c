//! Giving a Resize constant scales in the place of its computed sizes.
//!
//! A runtime multiplies by a scale in floats. So only whole factors qualify, and halves, quarters and so on.

use shapecheck_dim::Dim;
use shapecheck_engine::facts::Operation;
use shapecheck_onnx::Tensor;

use crate::simplify::patch::{Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::view::{Node, View, from_front};

const MAX_FACTOR: i64 = 1024;

pub(super) fn give_scales(proposals: &mut Proposals) {
    proposals.at_each(&["Resize"], scaled);
}

fn scaled(node: Node) -> Option<Patch> {
    let (output, mut patch) = (node.output()?, Patch::at(node));
    let (from, to) = (node.input(0)?.shape()?, output.shape()?);
    let is_plain = matches!(node.text("keep_aspect_ratio_policy"), None | Some(b"stretch"))
        && node.text("coordinate_transformation_mode") != Some(b"tf_crop_and_resize");
    (is_plain && !node.input(3)?.is_stored()).then_some(())?;
    let axes = node.ints("axes").map_or_else(|| (0..from.len() as i64).collect(), <[i64]>::to_vec);
    let scale = |axis| from_front(axis, from.len()).and_then(|axis| scale(node.view, from[axis], to[axis]));
    let scales = axes.into_iter().map(scale).collect::<Option<Vec<_>>>()?;
    let scales = Operand::Constant(Tensor::from_f32s(&[scales.len()], &scales)?);
    let result = patch.copy(node, [(2, scales), (3, Operand::Skipped)]);
    patch.finish(output, result, [])
}

fn scale(view: &View, from: Dim, to: Dim) -> Option<f32> {
    let factor = |small: Dim, large: Dim| {
        let guess = view.sample(large)?.checked_div(view.sample(small)?)?;
        let is_exact = view.are_equal(view.questions.compute(Operation::Mul, small, guess.into()), large);
        (is_exact && (1..=MAX_FACTOR).contains(&guess)).then_some(guess as u16)
    };
    // The analysis of the result lists the same bound for a size that is no number.
    let is_exact_in_floats =
        [from, to].iter().all(|size| size.constant().is_none_or(|it| it <= 1 << f32::MANTISSA_DIGITS));
    let shrinking = || factor(to, from).filter(|it| it.is_power_of_two()).map(|it| f32::from(it).recip());
    factor(from, to).map(f32::from).or_else(shrinking).filter(|_| is_exact_in_floats)
}
