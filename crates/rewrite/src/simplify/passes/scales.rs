//! Merging two constant factors, or two constant terms: `(x*a)*b` is `x*(a*b)` but for rounding.

use rustc_hash::FxHashSet;
use shapecheck_onnx::tensor::Overflow;
use shapecheck_onnx::{ElemType, Tensor, ValueId};

use crate::simplify::patch::{Operand, Patch};
use crate::simplify::proposals::Proposals;
use crate::view::{Node, Value, View};

/// The greatest magnitude of a constant. A model may mean a larger one to round or to overflow, as `x + 2^23 - 2^23` does.
const MAX_MAGNITUDE: f64 = 1024.0;

pub(super) fn merge(proposals: &mut Proposals) {
    let view = proposals.view;
    let decisive = std::cell::LazyCell::new(|| decisive_values(view));
    for family in [&["Div", "Mul"], &["Add", "Sub"]] {
        proposals.at_each(family, |outer| {
            let patch = merged(outer.with_constant()?.0.private_maker(family)?, outer)?;
            (!decisive.contains(&outer.output()?.id)).then_some(patch)
        });
    }
}

/// Whether a constant term is too small to be there for the sake of rounding.
pub(super) fn is_modest(number: f64) -> bool {
    number.abs() <= MAX_MAGNITUDE
}

/// Whether one small number is added after far greater terms. That is an epsilon, which their sum would round away.
pub(super) fn is_epsilon(terms: &[f64], earlier: &[f64]) -> bool {
    let Some(&term) = terms.first().filter(|&&first| first != 0.0 && terms.iter().all(|&it| it == first)) else {
        return false;
    };
    earlier.iter().any(|it| !is_modest(it / term))
}

fn merged(inner: Node, outer: Node) -> Option<Patch> {
    let ((input, first), (_, second)) = (inner.with_constant()?, outer.with_constant()?);
    let elem = input.elem().filter(|elem| matches!(elem, ElemType::Float | ElemType::Double))?;
    let (first, second) = (first.tensor()?, second.tensor()?);
    // One constant must fit into the other, or the result would be larger than both.
    let shape = [&first, &second]
        .into_iter()
        .find(|wide| [&first, &second].iter().all(|it| it.broadcast(wide.shape()).is_some()))?
        .shape();
    let is_product = outer.is(&["Div", "Mul"]);
    let operands = |node: Node, tensor: &Tensor| {
        let numbers = tensor.broadcast(shape)?.to_f64s()?;
        numbers.iter().all(|&it| is_modest(it) && (!is_product || is_modest(it.recip()))).then_some(())?;
        let inverse = |it: f64| if is_product { it.recip() } else { -it };
        Some(if node.is(&["Div", "Sub"]) { numbers.into_iter().map(inverse).collect() } else { numbers })
    };
    let (earlier, later) = (operands(inner, &first)?, operands(outer, &second)?);
    (is_product || !is_epsilon(&later, &earlier)).then_some(())?;
    let pairs = earlier.into_iter().zip(later);
    let both = Tensor::from_rounded(
        elem,
        shape,
        pairs.map(|(a, b)| if is_product { a * b } else { a + b }),
        Overflow::NonFinite,
    )?;
    let mut patch = Patch::at(outer);
    let result = patch.add(if is_product { "Mul" } else { "Add" }, [input.into(), Operand::Constant(both)]);
    patch.finish(outer.output()?, result, [inner])
}

/// The floats whose last digit may decide a whole number or a truth, with no sum of products in between.
///
/// In `floor(i * 0.1 * 30)`, which may be an index or a size, another rounding is another result.
fn decisive_values(view: &View) -> FxHashSet<ValueId> {
    const STEPS: &[&str] = &["Ceil", "Floor", "Mod", "Range", "Resize", "Round", "Sign", "Upsample"];
    let is_float = |value: Value| value.elem().is_some_and(ElemType::is_float);
    let mut decisive = FxHashSet::default();
    for node in view.nodes().rev().filter(|node| !node.is(&["Conv", "ConvTranspose", "Gemm", "MatMul", "Shape"])) {
        // What a subgraph does with a value, or what becomes of its results, is not followed.
        let is_inner = |value: Value| value.is_returned() && node.graph() != view.model.main_graph();
        decisive.extend(node.outputs().filter(|&it| is_inner(it)).map(|it| it.id));
        let has_subgraph = view.model.subgraphs(node.id).next().is_some();
        if node.is(STEPS) || has_subgraph || node.outputs().any(|it| !is_float(it) || decisive.contains(&it.id)) {
            decisive.extend(node.inputs().map(|input| input.id));
        }
    }
    decisive
}
