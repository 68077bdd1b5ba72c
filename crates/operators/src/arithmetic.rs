//! The elementwise operators that exporters compute sizes with. Their results are followed symbolically.

use super::elements::{broadcast_picks, static_shape};
use super::elementwise::{broadcasting, same_shape};
use super::{Entry, ONNX, indices};
use crate::prelude::*;

pub(super) const RULES: &[Entry] = &[
    (ONNX, &["Add", "Sum"], add),
    (ONNX, &["Sub"], subtract),
    (ONNX, &["Mul"], multiply),
    (ONNX, &["Div"], divide),
    (ONNX, &["Mod"], modulo),
    (ONNX, &["Pow"], power),
    (ONNX, &["Sqrt"], root),
    (ONNX, &["Min"], |node| combine(node, |a, b| a.min(b), Real::min)),
    (ONNX, &["Max"], |node| combine(node, |a, b| a.max(b), Real::max)),
    (ONNX, &["Neg"], |node| unary(node, |x| -x, negated)),
    (ONNX, &["Abs"], |node| unary(node, |x| x.max(-x), |x, format| x.max(negated(x, format), format))),
    (ONNX, &["Relu"], |node| unary(node, |x| x.max(0), |x, format| x.max(0.0.into(), format))),
    (ONNX, &["Sign"], |node| same_shape(node).and_then(|()| map_ints(node, |x| x.min(1).max(-1)))),
    (ONNX, &["Floor"], |node| to_whole(node, Rounding::Down)),
    (ONNX, &["Ceil"], |node| to_whole(node, Rounding::Up)),
    (ONNX, &["Clip"], clip),
    (ONNX, &["Equal"], |node| compare(node, |a, b| a.equals(b))),
    (ONNX, &["Less"], |node| compare(node, |a, b| a.below(b))),
    (ONNX, &["LessOrEqual"], |node| compare(node, |a, b| a.at_most(b))),
    (ONNX, &["Greater"], |node| compare(node, |a, b| a.above(b))),
    (ONNX, &["GreaterOrEqual"], |node| compare(node, |a, b| a.at_least(b))),
    (ONNX, &["And"], |node| compare(node, |a, b| a.is_true() & b.is_true())),
    (ONNX, &["Or"], |node| compare(node, |a, b| a.is_true() | b.is_true())),
    (ONNX, &["Xor"], |node| compare(node, |a, b| (a + b).equals(1))),
    (ONNX, &["Not"], |node| same_shape(node).and_then(|()| map_ints(node, |x| (!x.is_true()).indicator()))),
    (ONNX, &["Where"], choose),
];

/// An input's elements, broadcast to the shape of the result.
fn stretched<T: Copy>(node: &Node, input: usize, elements: &[T]) -> Option<Vec<T>> {
    let result = static_shape(&node.output(0).shape()?);
    let operand = static_shape(&node.try_shape(input)?);
    // Before opset 7, `axis` could place the second operand anywhere.
    let is_aligned = operand.len() <= result.len() && (node.opset() >= 7 || elements.len() == 1 || operand == result);
    is_aligned.then(|| broadcast_picks(&operand, &result).iter().map(|&pick| elements.get(pick).copied()).collect())?
}

fn ints<'a>(node: &Node<'a>, input: usize) -> Option<Vec<Dim<'a>>> {
    stretched(node, input, &node.input(input).is_small().then(|| node.elements(input))??)
}

fn reals<'a>(node: &Node<'a>, input: usize) -> Option<Vec<Real<'a>>> {
    stretched(node, input, &node.reals(input)?)
}

/// Combines the inputs from left to right, element by element.
fn fold<T: Copy>(
    node: &Node,
    read: impl Fn(usize) -> Option<Vec<T>>,
    mut combine: impl FnMut(T, T) -> T,
) -> Option<Vec<T>> {
    (1..node.input_count())
        .try_fold(read(0)?, |all, input| Some(all.iter().zip(read(input)?).map(|(&a, b)| combine(a, b)).collect()))
}

fn fold_ints<'a>(node: &Node<'a>, combine: impl FnMut(Dim<'a>, Dim<'a>) -> Dim<'a>) -> Outcome {
    let elements = node.tracks(0).then(|| fold(node, |input| ints(node, input), combine)).flatten();
    elements.map_or(Ok(()), |elements| node.set_elements(0, elements))
}

/// The inputs' float type, if one of them was computed from sizes and the result is small.
fn followed_precision(node: &Node, typed: usize) -> Option<FloatFormat> {
    let is_followed = (0..node.input_count()).any(|input| node.has_reals(input)) && node.output(0).is_small();
    FloatFormat::of(node.elem(typed).filter(|_| is_followed)?)
}

fn fold_reals<'a>(node: &Node<'a>, combine: impl Fn(Real<'a>, Real<'a>, FloatFormat) -> Real<'a>) {
    let Some(precision) = followed_precision(node, 0) else { return };
    if let Some(elements) = fold(node, |input| reals(node, input), |a, b| combine(a, b, precision)) {
        node.set_reals(0, elements);
    }
}

fn map_ints<'a>(node: &Node<'a>, function: impl Fn(Dim<'a>) -> Dim<'a>) -> Outcome {
    let elements = node.tracks(0).then(|| node.elements(0)).flatten();
    elements.map_or(Ok(()), |elements| node.set_elements(0, elements.iter().map(|&x| function(x)).collect::<Shape>()))
}

fn map_reals<'a>(node: &Node<'a>, function: impl Fn(Real<'a>, FloatFormat) -> Real<'a>) {
    if let Some((precision, elements)) =
        followed_precision(node, 0).and_then(|precision| Some((precision, node.reals(0)?)))
    {
        node.set_reals(0, elements.into_iter().map(|x| function(x, precision)));
    }
}

fn unary<'a>(
    node: &Node<'a>,
    on_integers: impl Fn(Dim<'a>) -> Dim<'a>,
    on_floats: impl Fn(Real<'a>, FloatFormat) -> Real<'a>,
) -> Outcome {
    same_shape(node)?;
    map_reals(node, on_floats);
    map_ints(node, on_integers)
}

fn negated(x: Real, format: FloatFormat) -> Real {
    x.times((-1.0).into(), format)
}

fn combine<'a>(
    node: &Node<'a>,
    on_integers: impl Fn(Dim<'a>, Dim<'a>) -> Dim<'a>,
    on_floats: impl Fn(Real<'a>, Real<'a>, FloatFormat) -> Real<'a>,
) -> Outcome {
    broadcasting(node)?;
    fold_reals(node, on_floats);
    fold_ints(node, on_integers)
}

fn to_whole(node: &Node, rounding: Rounding) -> Outcome {
    same_shape(node)?;
    map_reals(node, |x, precision| x.to_whole(rounding, precision));
    if let Some((ends, precision)) = node.real_extremes(0).zip(node.elem(0).and_then(FloatFormat::of)) {
        node.set_real_extremes(0, ends.map(|end| end.to_whole(rounding, precision)));
    }
    node.keep_rounded_float16();
    Ok(())
}

fn root(node: &Node) -> Outcome {
    same_shape(node)?;
    map_reals(node, Real::root);
    Ok(())
}

fn add(node: &Node) -> Outcome {
    combine(node, |a, b| a + b, Real::plus)?;
    indices::add(node);
    Ok(())
}

fn subtract(node: &Node) -> Outcome {
    combine(node, |a, b| a - b, Real::minus)?;
    indices::subtract(node);
    Ok(())
}

fn multiply(node: &Node) -> Outcome {
    combine(node, |a, b| a * b, Real::times)?;
    indices::multiply(node);
    Ok(())
}

fn require_divisors(node: &Node) -> Outcome {
    let divisors = node.tracks(0).then(|| ints(node, 1)).flatten().unwrap_or_default();
    divisors.iter().try_for_each(|divisor| {
        node.require(divisor.is_true(), format_args!("a divisor other than 0, and has {divisor}"))
    })
}

/// Integers are divided toward zero.
fn divide(node: &Node) -> Outcome {
    broadcasting(node)?;
    fold_reals(node, Real::over);
    indices::divide(node);
    require_divisors(node)?;
    fold_ints(node, |a, b| a.trunc_div(b))
}

/// The result has the sign of the divisor, or with `fmod` that of the dividend.
fn modulo(node: &Node) -> Outcome {
    broadcasting(node)?;
    require_divisors(node)?;
    let truncates = node.strict_flag("fmod")?;
    fold_ints(node, |a, b| if truncates { a - a.trunc_div(b) * b } else { a.modulo(b) })
}

fn power(node: &Node) -> Outcome {
    broadcasting(node)?;
    fold_reals(node, |base, exponent, format| match exponent.constant() {
        Some(0.5) => base.root(format),
        Some(1.0) => base,
        Some(2.0) => base.times(base, format),
        _ => Real::UNKNOWN,
    });
    // A runtime computes it in doubles, so only a square is sure to be exact.
    fold_ints(node, |base, exponent| match exponent.constant() {
        Some(exponent @ 0..=2) if (base * base).greatest() < 1 << 53 || exponent < 2 && base.is_exact() => {
            (0..exponent).map(|_| base).product()
        }
        _ => Dim::UNKNOWN,
    })
}

fn clip(node: &Node) -> Outcome {
    same_shape(node)?;
    (1..3).try_for_each(|input| node.require_one_element(input))?;
    let real_bound = |attribute, input| match node.has_attribute(attribute) {
        true => Some(Real::from(f64::from(node.float(attribute)?))),
        false => node.has_input(input).then(|| node.real_scalar(input)),
    };
    map_reals(node, |x, precision| {
        let raised = real_bound("min", 1).map_or(x, |least| x.max(least, precision));
        real_bound("max", 2).map_or(raised, |most| raised.min(most, precision))
    });
    if !node.tracks(0) {
        return Ok(());
    }
    let bound = |input| node.has_input(input).then(|| node.scalar(input)).transpose();
    let (least, most) = (bound(1)?, bound(2)?);
    map_ints(node, |x| {
        let raised = least.map_or(x, |least| x.max(least));
        most.map_or(raised, |most| raised.min(most))
    })
}

fn compare<'a>(node: &Node<'a>, holds: impl Fn(Dim<'a>, Dim<'a>) -> Cond<'a>) -> Outcome {
    broadcasting(node)?;
    let Some((a, b)) = followed_precision(node, 0).and_then(|_| reals(node, 0).zip(reals(node, 1))) else {
        return fold_ints(node, |a, b| holds(a, b).indicator());
    };
    let order = |a: Real, b: Real| Some(a.constant()?.partial_cmp(&b.constant()?)? as i64);
    let truth = |(a, b): (Real<'a>, Real<'a>)| match a.aligned(b) {
        _ if let Some(order) = order(a, b).filter(|_| node.elem(0) != Some(ElemType::Float16)) => {
            holds(order.into(), 0.into()).indicator()
        }
        Some(([a, b], exact)) if node.trust_floats(exact) => holds(a, b).indicator(),
        _ => {
            node.blame_input(usize::from(a.is_known()));
            Dim::UNKNOWN
        }
    };
    node.set_elements(0, a.into_iter().zip(b).map(truth).collect::<Shape>())
}

fn choose<'a>(node: &Node<'a>) -> Outcome {
    broadcasting(node)?;
    let precision = followed_precision(node, 1);
    let Some(conds) = (node.tracks(0) || precision.is_some()).then(|| ints(node, 0)).flatten() else { return Ok(()) };
    let conds = conds.into_iter().map(Dim::is_true);
    if let Some((precision, (a, b))) =
        precision.and_then(|precision| Some((precision, reals(node, 1).zip(reals(node, 2))?)))
    {
        let select =
            |(cond, (a, b)): (Cond<'a>, (Real<'a>, Real<'a>))| a.linear(b, precision, |a, b| cond.select(a, b));
        node.set_reals(0, conds.zip(a.into_iter().zip(b)).map(select));
    } else if let Some((a, b)) = ints(node, 1).zip(ints(node, 2)) {
        node.set_elements(
            0,
            conds.zip(a.into_iter().zip(b)).map(|(cond, (a, b))| cond.select(a, b)).collect::<Shape>(),
        )?;
    }
    Ok(())
}
