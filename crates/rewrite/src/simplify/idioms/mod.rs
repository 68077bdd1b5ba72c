//! The groups of nodes that runtimes know by their exact form, and that the passes leave as they are.
//!
//! onnxruntime makes one kernel of an attention only if each projection has its bias, even one of zeros. Such a fusion
//! is worth far more than the node that a pass could save.

mod attention;
mod layers;

pub(super) use layers::wrapped_gemm;
use rustc_hash::FxHashSet;
use shapecheck_onnx::NodeId;

use crate::view::{Node, View};

#[derive(Default)]
pub(crate) struct Idioms {
    fused: FxHashSet<NodeId>,
    /// Each QuantizeLinear and DequantizeLinear, and the nodes next to them, which a runtime runs on integers.
    quantized: FxHashSet<NodeId>,
    /// The second Reshape of each Reshape, Gemm and Reshape. onnxruntime's optimiser for GPT-2 fails if only that is gone.
    wrappers: FxHashSet<NodeId>,
    /// The Adds of skip connections before a LayerNormalization.
    pub skip_sums: Vec<NodeId>,
}

impl Idioms {
    pub fn find(view: &View) -> Self {
        let mut idioms = Self::default();
        for node in view.nodes() {
            let found = match node.view.model.operator_of(node.id).name.as_str() {
                "QuantizeLinear" | "DequantizeLinear" => {
                    idioms.quantized.extend(around_quantization(node).map(|it| it.id));
                    None
                }
                "Gemm" => {
                    idioms.wrappers.extend(layers::wrapped_gemm(node).map(|[_, after]| after.id));
                    None
                }
                "Div" => after_integer_reciprocal(node),
                "Softmax" => attention::attention(node),
                "Sqrt" => layers::spelled_out_norm(node),
                "LayerNormalization" | "RMSNormalization" => node.input(0).map(layers::sum_before_norm),
                "InstanceNormalization" => layers::group_norm(node),
                "Erf" | "Tanh" => layers::spelled_out_gelu(node),
                "Gelu" | "FastGelu" => node.input(0).map(layers::projection_bias).map(Vec::from_iter),
                _ => None,
            };
            idioms.skip_sums.extend(layers::skip_sum(node).map(|sum| sum.id));
            idioms.fused.extend(found.into_iter().flatten().map(|it| it.id));
        }
        idioms
    }

    pub fn holds(&self, node: NodeId) -> bool {
        self.is_fused(node) || self.quantized.contains(&node) || self.wrappers.contains(&node)
    }

    /// Whether a node may go together with the Gemm before it.
    pub fn is_only_a_wrapper(&self, node: NodeId) -> bool {
        self.wrappers.contains(&node) && !self.is_fused(node) && !self.quantized.contains(&node)
    }

    /// Whether even the nodes that compute its sizes may be a part of the form.
    pub fn is_fused(&self, node: NodeId) -> bool {
        self.fused.contains(&node)
    }
}

fn around_quantization(node: Node) -> impl Iterator<Item = Node> {
    let before = node.input(0).and_then(|input| input.producer());
    node.outputs().flat_map(|output| output.readers()).chain(before).chain([node])
}

/// onnxruntime's optimiser makes `y/x` of `(1/x)*y`, which is wrong for integers. So what keeps the two apart stays.
fn after_integer_reciprocal(quotient: Node) -> Option<Vec<Node>> {
    (quotient.input(0)?.ints()? == [1]).then_some(quotient.output()?.readers().collect())
}
