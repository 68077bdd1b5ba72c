//! Values whose formulas may be untrue, because integers wrap around.
//!
//! The engine takes `int32` and `int64` arithmetic not to overflow. That holds for sizes. It does not hold for a hash or
//! a seed that is computed from data, where `k*x % k` need not be 0.

use rustc_hash::FxHashSet;
use shapecheck_engine::facts::Questions;
use shapecheck_onnx::{ElemType, Model, NodeId, ValueId};

#[derive(Default)]
pub(crate) struct Wrapping(FxHashSet<ValueId>);

impl Wrapping {
    pub fn affects(&self, value: ValueId) -> bool {
        self.0.contains(&value)
    }

    /// Before a node's subgraphs are visited: they get what the node reads.
    pub fn enter(&mut self, model: &Model, node: NodeId) {
        if self.reads_any(model, node) {
            self.0.extend(model.subgraphs(node).flat_map(|inner| &model.graph(inner).inputs));
        }
    }

    /// After them.
    pub fn leave(&mut self, questions: &Questions, node: NodeId) {
        let (facts, model) = (questions.facts(), questions.facts().model());
        let operator = model.standard_name(node);
        if matches!(operator, "Shape" | "Size") {
            return;
        }
        let mut results = model.subgraphs(node).flat_map(|inner| &model.graph(inner).outputs);
        let inherits = self.reads_any(model, node) || results.any(|&result| self.affects(result));
        let computes_on_data = || {
            may_overflow(operator)
                && model.node_inputs(node).iter().flatten().any(|&it| questions.holds_fed_integers(it))
        };
        for &output in model.node_outputs(node).iter().flatten() {
            // The engine follows how the other types wrap.
            let is_wide = matches!(facts.elem(output), Some(ElemType::Int32 | ElemType::Int64));
            if facts.is_followed(output) && (inherits || is_wide && computes_on_data()) {
                self.0.insert(output);
            }
        }
    }

    fn reads_any(&self, model: &Model, node: NodeId) -> bool {
        !self.0.is_empty() && model.node_inputs(node).iter().flatten().any(|&input| self.affects(input))
    }
}

/// An operator that is not standard, such as a function, may do anything.
#[rustfmt::skip]
fn may_overflow(operator: &str) -> bool {
    matches!(
        operator,
        "" | "Abs" | "Add" | "Cast" | "CastLike" | "CumSum" | "Div" | "Mul" | "Neg" | "Pow" | "ReduceProd" | "ReduceSum"
            | "Sub" | "Sum"
    )
}
