//! The FLOPs of each operator, as products of its sizes.

mod attention;
mod elementwise;
mod products;

use super::CaveatKind;
use shapecheck_engine::ElemType;
use shapecheck_engine::facts::NodeRun;
use shapecheck_engine::rule::{Dim, Shape};

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Matrix,
    Convolution,
    Elementwise,
}

/// So many times the product of some sizes.
pub(crate) struct Count<'a> {
    pub kind: Kind,
    pub times: i64,
    pub sizes: Shape<'a>,
}

/// `None` where a shape is unknown.
type Counts<'a> = Option<Vec<Count<'a>>>;

type Counter = for<'a> fn(&NodeRun<'a>) -> Counts<'a>;

/// The multiply-adds of a matrix product or a convolution.
fn multiply_adds<'a>(kind: Kind, parts: &[&[Dim<'a>]]) -> Count<'a> {
    Count { kind, times: 2, sizes: parts.concat().into_iter().collect() }
}

/// So many operations for each element.
fn each<'a>(times: i64, sizes: &[Dim<'a>]) -> Count<'a> {
    Count { kind: Kind::Elementwise, times, sizes: sizes.into() }
}

fn output<'a>(node: &NodeRun<'a>, output: usize) -> Option<Shape<'a>> {
    node.output(output).shape()
}

/// An operator goes by its name alone: its namesakes in other domains that have a signature do the same work.
pub(crate) fn count<'a>(node: &NodeRun<'a>) -> Result<Vec<Count<'a>>, CaveatKind> {
    let name = node.has_signature().then(|| node.operator()).ok_or(CaveatKind::NoCost)?;
    match products::counter(name).or_else(|| attention::counter(name)) {
        Some(counter) => counter(node),
        None => elementwise::counter(name)
            .map(|counter| if is_index_arithmetic(node) { Some(Vec::new()) } else { counter(node) })
            .ok_or(CaveatKind::NoCost)?,
    }
    .ok_or(CaveatKind::UnknownWork)
}

/// Arithmetic on shapes and indices is no floating-point work.
fn is_index_arithmetic(node: &NodeRun) -> bool {
    let elems = || (0..node.input_count()).filter(|&input| node.has_input(input)).map(|input| node.elem(input));
    elems().all(|elem| matches!(elem, Some(ElemType::Int64 | ElemType::Bool)))
}
