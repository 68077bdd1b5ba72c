//! The estimate for all other operators: a few operations for each element, and none for moving data.

use super::{Counter, Counts, each, output};
use shapecheck_engine::facts::NodeRun;
use shapecheck_engine::rule::Dim;

/// The greatest, the difference from it, the exponential, the sum and the quotient.
pub(crate) const SOFTMAX: i64 = 5;
/// The mean, the difference from it, its square, their mean, the quotient, the scale and the bias.
const NORMALIZATION: i64 = 7;
/// The square, the mean, the quotient and the scale.
const RMS_NORMALIZATION: i64 = 4;

/// Operators that move, convert, select or make up data.
const MOVES: &str = "ArrayFeatureExtractor BitCast BlackmanWindow Cast CastLike CastMap CategoryMapper CenterCropPad \
    Compress Concat ConcatFromSequence Constant ConstantOfShape Crop DepthToSpace DictVectorizer Dropout DynamicSlice \
    Expand ExpandDims EyeLike FeatureVectorizer Flatten Gather GatherElements GatherND GivenTensorFill HammingWindow \
    HannWindow Identity LabelEncoder MaxUnpool MemcpyFromHost MemcpyToHost OneHot OneHotEncoder Optional \
    OptionalGetElement OptionalHasElement Pack Pad QLinearConcat Range RemovePadding ReorderInput ReorderOutput \
    Reshape RestorePadding ReverseSequence Scatter ScatterElements ScatterND SequenceAt SequenceConstruct \
    SequenceEmpty SequenceErase SequenceInsert SequenceLength Shape Size Slice SpaceToDepth Split SplitToSequence \
    Squeeze TensorScatter Tile TorchEmbedding Transpose Trilu UnfoldTensor Unpack Unsqueeze ZipMap";

/// One operation for each element of the result, however costly its function.
const MAPS: &str = "Abs Acos Acosh Add And Asin Asinh Atan Atanh Bernoulli Binarizer BitShift BitwiseAnd BitwiseNot \
    BitwiseOr BitwiseXor Ceil Celu Clip Cos Cosh CropAndResize CumProd CumSum Div Elu Equal Erf Exp Expm1 FastGelu \
    Floor Gelu Greater GreaterOrEqual GridSample HardSigmoid HardSwish Hardmax Imputer IsInf IsNaN LeakyRelu Less \
    LessOrEqual Log Log1p Mish Mod Mul MulInteger Neg Not Or PRelu ParametricSoftplus Pow QLinearAdd QLinearLeakyRelu \
    QLinearMul QLinearSigmoid QLinearWhere QOrderedGelu QuickGelu RandomNormal RandomNormalLike RandomUniform \
    RandomUniformLike Reciprocal Relu Resize RoiAlign Round Scale ScaledTanh Selu Shrink Sigmoid Sign Sin Sinh \
    Softplus Softsign Sqrt Sub Swish Tan Tanh ThresholdedRelu Upsample Where Xor";

/// Two for each element of the result.
const PAIRS: &str = "Affine BatchNormalization BiasAdd BiasGelu DequantizeLinear GatherBlockQuantized GeGLU ImageScaler \
    QuantizeLinear Scaler SwiGLU";

/// One for each element of the first input.
const REDUCTIONS: &str = "ArgMax ArgMin Col2Im GlobalAveragePool GlobalLpPool GlobalMaxPool NonZero \
    QLinearGlobalAveragePool QLinearReduceMean ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean \
    ReduceMin ReduceProd ReduceSum ReduceSumInteger ReduceSumSquare";

pub(crate) fn counter(operator: &str) -> Option<Counter> {
    let is_among = |names: &str| names.split(' ').any(|name| name == operator);
    Some(match operator {
        "Max" | "Min" | "Sum" | "Mean" => |node| per_result(node, node.input_count() as i64 - 1),
        "LpNormalization" | "Normalizer" | "RotaryEmbedding" => |node| per_result(node, 3),
        "DynamicQuantizeLinear" => |node| per_result(node, 4),
        "Softmax" | "LogSoftmax" | "QLinearSoftmax" | "BiasSoftmax" => |node| per_result(node, SOFTMAX),
        "RMSNormalization" | "SimplifiedLayerNormalization" => |node| per_result(node, RMS_NORMALIZATION),
        "SkipSimplifiedLayerNormalization" => |node| per_result(node, 1 + RMS_NORMALIZATION),
        "LayerNormalization"
        | "InstanceNormalization"
        | "GroupNormalization"
        | "GroupNorm"
        | "MeanVarianceNormalization"
        | "QOrderedLayerNormalization"
        | "LRN" => |node| per_result(node, NORMALIZATION),
        "SkipLayerNormalization" | "SkipGroupNorm" => |node| per_result(node, 1 + NORMALIZATION),
        "EmbedLayerNormalization" | "QEmbedLayerNormalization" => |node| per_result(node, 2 + NORMALIZATION),
        "AveragePool" | "MaxPool" | "LpPool" | "NhwcMaxPool" | "MaxpoolWithMask" | "QLinearAveragePool" => pool,
        _ if is_among(MOVES) => |_| Some(Vec::new()),
        _ if is_among(MAPS) => |node| per_result(node, 1),
        _ if is_among(PAIRS) => |node| per_result(node, 2),
        _ if is_among(REDUCTIONS) => |node| Some(vec![each(1, &node.try_shape(0)?)]),
        _ => return None,
    })
}

fn per_result<'a>(node: &NodeRun<'a>, times: i64) -> Counts<'a> {
    Some(vec![each(times, &output(node, 0)?)])
}

fn pool<'a>(node: &NodeRun<'a>) -> Counts<'a> {
    let window = node.ints("kernel_shape")?.iter().map(|&size| Dim::from(size));
    Some(vec![each(1, &output(node, 0)?.iter().copied().chain(window).collect::<Vec<_>>())])
}

#[cfg(test)]
mod tests {
    use super::{MAPS, MOVES, PAIRS, REDUCTIONS};

    #[test]
    fn each_listed_name_is_an_operator_in_one_list() {
        let known: Vec<_> = shapecheck_onnx::signature::all().collect();
        let names: Vec<&str> = [MOVES, MAPS, PAIRS, REDUCTIONS].iter().flat_map(|names| names.split(' ')).collect();
        for name in &names {
            assert!(known.iter().any(|operator| operator.name == *name), "{name} is no operator");
            assert_eq!(names.iter().filter(|other| *other == name).count(), 1, "{name} is listed twice");
        }
    }
}
