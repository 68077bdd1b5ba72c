//! Values whose formulas may be untrue, because integers wrap around.
//!
//! The engine takes `int32` and `int64` arithmetic not to overflow. That holds for sizes. It does not hold for a hash or
//! a seed that is computed from data, where `k*x % k` need not be 0.

use rustc_hash::FxHashSet;
use shapecheck_onnx::{NodeId, ValueId};

use super::standard_name;
use crate::ElemType;
use crate::engine::Engine;
use crate::engine::store::Content;
use crate::engine::symbols::Meaning;

#[derive(Default)]
pub(super) struct Wrapping(FxHashSet<ValueId>);

impl Wrapping {
    pub fn affects(&self, value: ValueId) -> bool {
        self.0.contains(&value)
    }

    /// Before a node's subgraphs are visited: they get what the node reads.
    pub fn enter(&mut self, engine: &Engine, node: NodeId) {
        if self.reads_any(engine, node) {
            self.0.extend(engine.subgraphs(node).flat_map(|inner| &engine.model.graph(inner).inputs));
        }
    }

    /// After them.
    pub fn leave(&mut self, engine: &Engine, node: NodeId) {
        let (model, operator) = (&engine.model, standard_name(&engine.model, node));
        if matches!(operator, "Shape" | "Size") {
            return;
        }
        let mut results = engine.subgraphs(node).flat_map(|inner| &model.graph(inner).outputs);
        let inherits = self.reads_any(engine, node) || results.any(|&result| self.affects(result));
        let computes_on_data =
            || may_overflow(operator) && model.node_inputs(node).iter().flatten().any(|&it| holds_data(engine, it));
        for &output in model.node_outputs(node).iter().flatten() {
            let slot = engine.slot(output);
            // The engine follows how the other types wrap.
            let is_wide = matches!(slot.elem(), Some(ElemType::Int32 | ElemType::Int64));
            if slot.content != Content::None && (inherits || is_wide && computes_on_data()) {
                self.0.insert(output);
            }
        }
    }

    fn reads_any(&self, engine: &Engine, node: NodeId) -> bool {
        !self.0.is_empty() && engine.model.node_inputs(node).iter().flatten().any(|&input| self.affects(input))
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

/// Whether a value may have integers that are followed, and that come from no size.
fn holds_data(engine: &Engine, value: ValueId) -> bool {
    let slot = engine.slot(value);
    let Content::Ints(list) = slot.content else {
        let is_small = slot.shape().is_some_and(|shape| shape.small_count().is_some());
        return is_small && !slot.is_constant() && slot.elem().is_some_and(ElemType::is_integer);
    };
    let elements = engine.store.borrow().dims(list).to_vec();
    let mut symbols = elements.into_iter().flat_map(|element| engine.solver().symbols(element));
    symbols.any(|symbol| matches!(engine.meaning(symbol), Meaning::Element { .. }))
}
