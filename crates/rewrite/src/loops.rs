//! A Loop or a Scan, in terms that serve for both.

use shapecheck_onnx::GraphId;

use crate::view::{Node, Value, from_front};

/// Before this opset, a Scan has a batch axis of its own.
pub(crate) const FIRST_SCAN: i64 = 9;

pub(crate) struct Cycle<'v> {
    pub body: GraphId,
    /// A Loop's number of trips and its first condition, where it has them.
    pub controls: Vec<Value<'v>>,
    /// The node's first outputs are the last values of these.
    pub carried: Vec<Carried<'v>>,
    pub scanned: Vec<Scanned<'v>>,
    /// The position of the first carried value among the body's results. A Loop's condition comes before it.
    pub first_result: usize,
    /// For each of the node's other outputs, the axis along which the trips' results are stacked.
    pub stacking_axes: Vec<usize>,
}

/// A value that each trip hands to the next.
pub(crate) struct Carried<'v> {
    pub position: usize,
    pub initial: Value<'v>,
    pub inner: Value<'v>,
    pub result: Value<'v>,
}

/// An input of which each trip gets one slice.
pub(crate) struct Scanned<'v> {
    pub position: usize,
    pub whole: Value<'v>,
    pub axis: usize,
    pub inner: Value<'v>,
}

/// Whether a result of a body has the same sizes before an axis on every trip. onnxruntime stacks results of any shapes
/// that have as many elements, which moves each later axis.
pub(crate) fn is_even_before(result: Value, axis: usize) -> bool {
    let sizes = result.axes().and_then(|shape| shape.get(..axis));
    sizes.is_some_and(|sizes| sizes.iter().all(|&size| result.view.questions.is_exact(size)))
}

impl<'v> Cycle<'v> {
    pub fn of(node: Node<'v>) -> Option<Self> {
        let (view, body) = (node.view, node.subgraph("body")?);
        let (graph, count) = (view.model.graph(body), view.model.node_inputs(node.id).len());
        let (first, scans, first_result) = match node.name() {
            "Loop" => (2, 0, 1),
            "Scan" if view.opset >= FIRST_SCAN => (0, node.int("num_scan_inputs")?.try_into().ok()?, 0),
            _ => return None,
        };
        let end = count.max(first).checked_sub(scans)?;
        let inner = |position: usize| Some(view.value(*graph.inputs.get(position)?));
        let result = |index: usize| Some(view.value(*graph.outputs.get(first_result + index)?));
        let axis = |name: &str, index: usize| node.ints(name).and_then(|all| all.get(index).copied()).unwrap_or(0);
        let carried = |(index, position)| {
            Some(Carried { position, initial: node.input(position)?, inner: inner(position)?, result: result(index)? })
        };
        let scanned = |(index, position)| {
            let whole = node.input(position)?;
            let axis = from_front(axis("scan_input_axes", index), whole.axes()?.len())?;
            Some(Scanned { position, whole, axis, inner: inner(position)? })
        };
        let stacking_axis = |(index, at): (usize, usize)| match axis("scan_output_axes", index) {
            0 => Some(0),
            other => from_front(other, result(at)?.axes()?.len() + 1),
        };
        let stacked = end - first..graph.outputs.len().checked_sub(first_result)?;
        Some(Self {
            body,
            controls: (0..first).filter_map(|position| node.input(position)).collect(),
            carried: (first..end).enumerate().map(carried).collect::<Option<_>>()?,
            scanned: (end..count).enumerate().map(scanned).collect::<Option<_>>()?,
            first_result,
            stacking_axes: stacked.enumerate().map(stacking_axis).collect::<Option<_>>()?,
        })
    }

    /// The body's results that are stacked.
    pub fn stacked_results(&self, node: Node<'v>) -> impl Iterator<Item = Value<'v>> {
        let outputs = &node.view.model.graph(self.body).outputs;
        outputs[self.first_result + self.carried.len()..].iter().map(move |&it| node.view.value(it))
    }
}
