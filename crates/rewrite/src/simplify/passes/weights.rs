//! Moving BatchNormalization, and products and sums with constants, into the weights of the node before them.
//!
//! All of those are `x*scale + shift`, with one number for each channel. So a chain of them is one too, and
//! `(conv(x, w) + b)*scale + shift` is `conv(x, w*scale) + (b*scale + shift)`.

use shapecheck_onnx::tensor::Overflow;
use shapecheck_onnx::{ElemType, Tensor};

use super::scales::{is_epsilon, is_modest};
use crate::simplify::patch::{Operand, Patch, Scaled};
use crate::simplify::proposals::Proposals;
use crate::view::{Node, Value};

/// Weights of `float16` that shrink by more than this would lose most of their digits.
const LEAST_HALF_FACTOR: f64 = 1.0 / 64.0;

/// The most channels. Their shifts are stored, so a size that a model merely declares must not decide their number.
const MAX_CHANNELS: i64 = 1 << 16;

/// Each has a factor for each channel in its second input, and may have a bias as its third.
const HEADS: &[&str] = &["BatchNormalization", "Conv", "ConvTranspose", "Gemm", "InstanceNormalization", "MatMul"];

pub(super) fn absorb(proposals: &mut Proposals) {
    proposals.at_each(HEADS, absorbed);
}

/// `x*scale + shift`.
struct Affine {
    scale: Vec<f64>,
    shift: Vec<f64>,
}

impl Affine {
    fn then(&self, next: &Self) -> Self {
        let scaled = |numbers: &[f64]| numbers.iter().zip(&next.scale).map(|(a, b)| a * b).collect::<Vec<_>>();
        Self {
            scale: scaled(&self.scale),
            shift: scaled(&self.shift).iter().zip(&next.shift).map(|(a, b)| a + b).collect(),
        }
    }

    fn scales(&self) -> bool {
        self.scale.iter().any(|&factor| factor != 1.0)
    }
}

/// The axis of a result that has its channels.
#[derive(Clone, Copy)]
struct Channels {
    count: usize,
    axis: usize,
    rank: usize,
}

impl Channels {
    /// The elements of a constant, if it has one for each channel or one for all, once it is broadcast.
    fn spread(self, constant: Value) -> Option<Vec<f64>> {
        let mut shape = vec![1; self.rank];
        shape[self.axis] = self.count;
        constant.tensor()?.broadcast(&shape)?.to_f64s()
    }

    fn listed(self, constant: Value) -> Option<Vec<f64>> {
        constant.floats().filter(|all| all.len() == self.count)
    }

    /// What a node does to `input`, if it is affine.
    fn affine(self, node: Node, input: Value) -> Option<Affine> {
        let all = |number| vec![number; self.count];
        if node.name() == "BatchNormalization" {
            return self.normalization(node).filter(|_| node.input(0) == Some(input));
        }
        let numbers = self.spread(node.with_constant().filter(|(own, _)| *own == input)?.1)?;
        Some(match node.name() {
            "Mul" => Affine { scale: numbers, shift: all(0.0) },
            "Div" => Affine { scale: numbers.into_iter().map(f64::recip).collect(), shift: all(0.0) },
            _ if !numbers.iter().copied().all(is_modest) => return None,
            "Add" => Affine { scale: all(1.0), shift: numbers },
            _ => Affine { scale: all(1.0), shift: numbers.into_iter().map(|it| -it).collect() },
        })
    }

    fn normalization(self, node: Node) -> Option<Affine> {
        let is_inference = node.outputs().count() == 1 && node.int("training_mode").unwrap_or(0) == 0;
        (is_inference && self.axis == 1 && node.int("spatial").unwrap_or(1) == 1).then_some(())?;
        let [gain, bias, mean, variance] = [1, 2, 3, 4].map(|position| self.listed(node.input(position)?));
        let epsilon = node.float("epsilon").unwrap_or(1e-5f32.into());
        let scale = gain?.iter().zip(variance?).map(|(gain, variance)| gain / (variance + epsilon).sqrt()).collect();
        let centring = Affine { scale: vec![1.0; self.count], shift: mean?.into_iter().map(|it| -it).collect() };
        Some(centring.then(&Affine { scale, shift: bias? }))
    }
}

fn absorbed(head: Node) -> Option<Patch> {
    let (weights, mut last) = (head.input(1)?, head.output()?);
    let (elem, rank) = (last.elem().filter(|elem| elem.is_float())?, last.rank()?);
    let is_product = head.name() == "MatMul";
    let has_usual_rank = match head.name() {
        "MatMul" => weights.rank()? == 2,
        "BatchNormalization" => weights.rank()? == 1,
        _ => true,
    };
    (has_usual_rank && head.outputs().count() == 1 && weights.elem()? == elem).then_some(())?;
    let axis = if is_product { rank.checked_sub(1)? } else { 1 };
    let count = last.size(axis).filter(|count| (1..=MAX_CHANNELS).contains(count))? as usize;
    let channels = Channels { count, axis, rank };
    let shift = match head.input(2) {
        Some(bias) if head.name() == "Gemm" => {
            channels.spread(bias)?.into_iter().map(|it| it * head.float("beta").unwrap_or(1.0)).collect()
        }
        Some(bias) => channels.listed(bias)?,
        None => vec![0.0; count],
    };

    // A copy of a matrix that another node reads too would make the model grow.
    let is_private = weights.readers().len() == 1 && !weights.is_returned() || weights.rank() == Some(1);
    let may_scale = weights.is_stored() && is_private && !weights.is_hidden();
    let is_safe = |factor: f64| elem != ElemType::Float16 || factor == 0.0 || factor.abs() >= LEAST_HALF_FACTOR;
    let (mut whole, mut chain) = (Affine { scale: vec![1.0; count], shift }, vec![head]);
    while let Some(next) = last.only_reader(&["Add", "BatchNormalization", "Div", "Mul", "Sub"])
        && let Some((step, output)) = channels.affine(next, last).zip(next.output())
        && (step.scales() || !is_epsilon(&step.shift, &whole.shift))
        && !output.readers().any(makes_whole_numbers)
        && let longer = whole.then(&step)
        && (!longer.scales() || may_scale && longer.scale.iter().copied().all(is_safe))
    {
        (whole, last) = (longer, output);
        chain.push(next);
    }

    let mut patch = Patch::at(head);
    let weights = if whole.scales() { scaled(head, weights, whole.scale)? } else { weights.into() };
    let is_shifted = whole.shift.iter().any(|&term| term != 0.0) || head.input(2).is_some();
    let shift = Tensor::from_rounded(elem, &[count], whole.shift.into_iter(), Overflow::NonFinite)?;
    shift.floats()?.all(f64::is_finite).then_some(())?;
    let shift = if is_shifted { Operand::Constant(shift) } else { Operand::Skipped };
    let result = if is_product {
        let product = patch.copy(head, [(1, weights)]);
        if is_shifted { patch.add("Add", [product, shift]) } else { product }
    } else {
        let result = patch.copy(head, [(1, weights), (2, shift)]);
        patch.set("beta", None);
        result
    };
    (patch.nodes.len() < chain.len()).then_some(())?;
    chain.pop();
    patch.finish(last, result, chain)
}

/// After one of these, as in `floor(x*w / 41)`, another rounding could be another result.
fn makes_whole_numbers(node: Node) -> bool {
    node.is(&["Ceil", "Floor", "Round"])
        || node.name() == "Cast" && node.outputs().all(|it| !it.elem().is_some_and(ElemType::is_float))
}

fn scaled(head: Node, weights: Value, factors: Vec<f64>) -> Option<Operand> {
    let sizes: Vec<usize> =
        (0..weights.rank()?).map(|axis| weights.size(axis)?.try_into().ok()).collect::<Option<_>>()?;
    let (groups, run) = match head.name() {
        "Conv" => (1, sizes.get(1..)?.iter().product()),
        "ConvTranspose" => (head.int("group").unwrap_or(1).try_into().ok()?, sizes.get(2..)?.iter().product()),
        _ if head.int("transB").unwrap_or(0) != 0 => (1, *sizes.get(1)?),
        _ => (1, 1),
    };
    Some(Operand::Scaled(Box::new(Scaled { weights: weights.id, factors, groups, run })))
}
