//! The tracks of the elementwise operators, and of the layers of networks.

use super::Passage::{self, Apart, Derived, Fixed, Mixed, Placed};
use super::{Lay, Tracks, axis_of};
use crate::view::{Node, Value, from_front};

/// The standard operators that map each element of their first input. Their other inputs are parameters.
#[rustfmt::skip]
const MAPS: &[&str] = &[
    "Abs", "Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Bernoulli", "BitwiseNot", "Cast", "CastLike", "Ceil",
    "Celu", "Clip", "Cos", "Cosh", "Dropout", "Elu", "Erf", "Exp", "Floor", "Gelu", "HardSigmoid", "HardSwish",
    "Identity", "IsInf", "IsNaN", "LeakyRelu", "Log", "Mish", "Neg", "Not", "RandomNormalLike", "RandomUniformLike",
    "Reciprocal", "RegexFullMatch", "Relu", "Round", "Selu", "Shrink", "Sigmoid", "Sign", "Sin", "Sinh", "Softplus",
    "Softsign", "Sqrt", "Swish", "Tan", "Tanh", "ThresholdedRelu",
];

/// Those whose inputs all broadcast.
#[rustfmt::skip]
const BROADCASTS: &[&str] = &[
    "Add", "And", "BitShift", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Div", "Equal", "Greater", "GreaterOrEqual",
    "Less", "LessOrEqual", "Max", "Mean", "Min", "Mod", "Mul", "Or", "Pow", "StringConcat", "Sub", "Sum", "Where", "Xor",
];

/// If a node works on each element by itself, the positions of the inputs that broadcast to its result.
pub(crate) fn broadcast_operands(node: Node) -> Option<Vec<usize>> {
    let is_single = |scale: Value| node.view.scene.facts.element_count(scale.id) == Some(1);
    let has_one_scale = || node.int("block_size").unwrap_or(0) == 0 && node.input(1).is_some_and(is_single);
    Some(match node.operator() {
        ("", name) if BROADCASTS.contains(&name) => node.numbered_inputs().map(|it| it.0).collect(),
        // With a seed, what an element draws depends on how many came before it.
        ("", name) if MAPS.contains(&name) && !(is_random(node) && node.attribute("seed").is_some()) => vec![0],
        ("" | "com.microsoft", "QuantizeLinear" | "DequantizeLinear") if has_one_scale() => vec![0],
        ("com.microsoft", "Gelu" | "QuickGelu" | "QLinearSigmoid" | "QLinearLeakyRelu") => vec![0],
        ("ai.onnx.ml", "Binarizer" | "CategoryMapper" | "LabelEncoder") => vec![0],
        ("com.microsoft", "QLinearAdd" | "QLinearMul") => vec![0, 3],
        ("com.microsoft", "QLinearWhere") => vec![0, 1, 4],
        _ => return None,
    })
}

/// Whether a node draws random numbers.
pub(crate) fn is_random(node: Node) -> bool {
    match node.name() {
        "Dropout" => node.input(2).is_some_and(|trains| trains.known_ints().is_none_or(|it| it != [0])),
        name => name.starts_with("Random") || matches!(name, "Bernoulli" | "Multinomial"),
    }
}

pub(super) fn lay(node: Node) -> Option<Lay> {
    if broadcast_operands(node).is_some() {
        return Some(elementwise);
    }
    let is_last = node.int("channels_last").unwrap_or(0) != 0;
    Some(match node.operator() {
        ("", "PRelu") => |it| it.straight(&[0], |_| Apart).and_then(|()| it.stretch(1, 0)),
        ("" | "com.microsoft", "QuantizeLinear" | "DequantizeLinear") => quantize,
        ("", "DynamicQuantizeLinear") | ("com.microsoft", "DynamicQuantizeMatMul" | "DynamicQuantizeLSTM") => {
            with_one_scale
        }
        ("", "Conv" | "ConvInteger" | "QLinearConv" | "ConvTranspose") | ("com.microsoft", "FusedConv") => conv,
        ("", "MaxPool" | "AveragePool" | "LpPool") => pool,
        ("", "GlobalAveragePool" | "GlobalMaxPool" | "GlobalLpPool") => global_pool,
        ("com.microsoft", "QLinearGlobalAveragePool") if !is_last => global_pool,
        ("", "Resize" | "Upsample") => resize,
        ("", "LayerNormalization" | "RMSNormalization" | "SimplifiedLayerNormalization") => layer_normalization,
        ("", "BatchNormalization") => batch_normalization,
        ("", "InstanceNormalization" | "GroupNormalization") => |it| by_channel(it, Mixed),
        ("", "LRN") => |it| it.along(&[0], 1, Mixed),
        ("", "MeanVarianceNormalization") => mean_variance,
        ("com.microsoft", "BiasGelu" | "FastGelu") => |it| it.along(&[0], it.rank(0)?.checked_sub(1)?, Fixed),
        ("com.microsoft", "SkipLayerNormalization" | "SkipSimplifiedLayerNormalization") => skip_normalization,
        ("", "DFT") => fourier,
        _ => spelled,
    })
}

/// The operators whose ranks are fixed. The signs are those of [`Tracks::spell`].
fn spelled(tracks: &mut Tracks) -> Option<()> {
    let node = tracks.node;
    let (pattern, capital) = match node.operator() {
        ("", "RNN" | "GRU" | "LSTM") if node.int("layout") == Some(1) => ("bT#,,,,b,b..,b.. -> bT..,b..,b..", Mixed),
        ("", "RNN" | "GRU" | "LSTM") => ("Tb#,,,,b,.b.,.b. -> T.b.,.b.,.b.", Mixed),
        ("", "DepthToSpace" | "SpaceToDepth") => ("b012 -> b012", Mixed),
        ("" | "com.microsoft", "GridSample") => ("bc*,bhw.|bdhw. -> bchw|bcdhw", Mixed),
        ("", "RoiAlign") => (".c..,r.,r -> rc..", Mixed),
        ("", "AffineGrid") => ("b.. -> b*", Mixed),
        ("", "DeformConv") => ("b#*,,b.HW|b.DHW,,b.HW|b.DHW -> b.HW|b.DHW", Placed),
        ("", "Col2Im") => ("b01 -> b0*", Mixed),
        ("", "STFT") => ("b1* -> b1..", Mixed),
        ("", "ReverseSequence") if node.int("batch_axis") == Some(0) => ("bT*,b -> bT*", Mixed),
        ("", "ReverseSequence") => ("Tb*,b -> Tb*", Mixed),
        ("", "Attention") => ("b.Q.|bQ.,b.T.|bT.,b.T.|bT.,b...|*,b.P.,b.P.,b -> b.Q.|bQ.,b.?.,b.?.,b.Q?", Mixed),
        ("", "RotaryEmbedding") if node.input(3).is_some() => ("bHSD|bSD,,,bS -> bHSD|bSD", Placed),
        ("", "RotaryEmbedding") => ("bHSD|bSD,bS.,bS. -> bHSD|bSD", Placed),
        ("com.microsoft", "RotaryEmbedding") => ("bHSD|bSD,bS|. -> bHSD|bSD", Placed),
        ("com.microsoft", "Attention") => ("bS#,,,b*,.b...,b... -> bS.,.b.?.", Mixed),
        ("com.microsoft", "QAttention") => ("bS#,,,,,b*,,,.b... -> bS.,.b.?.", Mixed),
        // A table of beams lets one row read the cache of another.
        ("com.microsoft", "MultiHeadAttention") if node.input(9).is_none() => {
            ("bQ*,b*,b*,,b*,b...,b...,b... -> bQ.,b.?.,b.?.,b.Q?", Mixed)
        }
        ("com.microsoft", "GroupQueryAttention") if node.input(16).is_none() => {
            ("bQ.,bT.,bT.,b...,b...,b*,,,,b.,b... -> bQ.,b.?.,b.?.,b.Q?", Mixed)
        }
        ("com.microsoft", "EmbedLayerNormalization") => ("bS,bS,,,,,,bS,bS -> bS.,b,bS.", Placed),
        ("com.microsoft", "QEmbedLayerNormalization") => ("bS,bS,,,,,,bS -> bS.,b", Placed),
        ("com.microsoft.nchwc", "Conv") => ("b#*,,,b* -> b.*", Mixed),
        ("com.microsoft.nchwc", _) if node.int("channels_last").unwrap_or(0) == 0 => ("b012 -> b012", Mixed),
        ("com.microsoft.nchwc", _)
        | ("com.microsoft", "NhwcMaxPool" | "QLinearAveragePool" | "QLinearGlobalAveragePool" | "QLinearConv") => {
            ("b* -> b*", Mixed)
        }
        ("ai.onnx.ml", "Imputer" | "Normalizer" | "Scaler") => ("b# -> b.", Mixed),
        ("ai.onnx.ml", "ArrayFeatureExtractor") if tracks.rank(0)? == 1 => (".,b* -> .b", Mixed),
        ("ai.onnx.ml", "ArrayFeatureExtractor" | "OneHotEncoder") => ("b.* -> b*", Mixed),
        ("ai.onnx.ml", "ZipMap") => ("b# -> b", Mixed),
        ("ai.onnx.ml", name) if ["Linear", "SVM", "TreeEnsemble"].iter().any(|kind| name.starts_with(kind)) => {
            ("b# -> b|b.,b.", Mixed)
        }
        _ => return None,
    };
    tracks.spell(pattern, capital)
}

fn elementwise(tracks: &mut Tracks) -> Option<()> {
    // Dropout has a second output.
    (0..tracks.output_shape()?.len()).for_each(|axis| tracks.add(Apart, [], [(0, axis), (1, axis)]));
    broadcast_operands(tracks.node)?.into_iter().try_for_each(|position| tracks.stretch(position, 0))
}

/// With a scale for each place on one axis. Scales for blocks have the rank of the data, and are left out.
fn quantize(tracks: &mut Tracks) -> Option<()> {
    (tracks.rank(1)? == 1 && tracks.node.int("block_size").unwrap_or(0) == 0).then_some(())?;
    tracks.along(&[0], axis_of(tracks.node)?, Placed)
}

/// These take one scale from all the elements of their first input.
fn with_one_scale(tracks: &mut Tracks) -> Option<()> {
    let rank = tracks.rank(0)?;
    match tracks.node.operator().1 {
        "DynamicQuantizeLSTM" => tracks.spell("TB#,,,,B,.B.,.B. -> T.B.,.B.,.B.", Mixed),
        "DynamicQuantizeMatMul" if tracks.rank(1)? == 2 => {
            (0..rank.checked_sub(1)?).for_each(|axis| tracks.add(Mixed, [(0, axis)], [(0, axis)]));
            tracks.add(Fixed, [(0, rank - 1)], []);
            Some(())
        }
        "DynamicQuantizeLinear" => tracks.straight(&[0], |_| Mixed),
        _ => None,
    }
}

/// What a window of this extent does to a spatial axis.
fn window(tracks: &Tracks, axis: usize, extent: Option<i64>) -> Option<Passage> {
    let (node, sizes) = (tracks.node, [*tracks.shape(0)?.get(axis)?, *tracks.output_shape()?.get(axis)?]);
    let stride = node.ints("strides").and_then(|all| all.get(axis - 2).copied()).unwrap_or(1);
    let keeps_size = stride == 1 && node.attribute("output_shape").is_none() && node.view.are_equal(sizes[0], sizes[1]);
    Some(match (keeps_size, extent) {
        (true, Some(1)) if node.ints("pads").is_none_or(|all| all.iter().all(|&it| it == 0)) => Apart,
        (true, _) => Mixed,
        (false, _) => Derived,
    })
}

fn conv(tracks: &mut Tracks) -> Option<()> {
    let kernel = tracks.shape(if tracks.node.name() == "QLinearConv" { 3 } else { 1 })?;
    // FusedConv adds its fourth input to the result.
    let ports = |axis| [(0, axis), (3, axis)].into_iter().take(if tracks.node.name().is_empty() { 2 } else { 1 });
    let ports: Vec<_> = (0..tracks.rank(0)?).map(ports).collect();
    for (axis, inputs) in ports.into_iter().enumerate() {
        match axis {
            0 => tracks.add(Apart, inputs, [(0, 0)]),
            1 => tracks.add(Fixed, [(0, 1)], []),
            _ => tracks.add(window(tracks, axis, kernel.get(axis)?.constant())?, inputs, [(0, axis)]),
        }
    }
    Some(())
}

/// MaxPool's second output counts the elements of the whole tensor, so it depends on every place.
fn pool(tracks: &mut Tracks) -> Option<()> {
    let (kernel, has_indices) = (tracks.node.ints("kernel_shape")?, tracks.node.used_outputs().any(|it| it.0 == 1));
    for axis in 0..tracks.rank(0)? {
        let passage = if axis < 2 { Apart } else { window(tracks, axis, kernel.get(axis - 2).copied())? };
        tracks.add(if has_indices && passage == Apart { Placed } else { passage }, [(0, axis)], [(0, axis), (1, axis)]);
    }
    Some(())
}

fn global_pool(tracks: &mut Tracks) -> Option<()> {
    for axis in 0..tracks.rank(0)? {
        tracks.add(if axis < 2 { Apart } else { Mixed }, [(0, axis)], (axis < 2).then_some((0, axis)));
    }
    Some(())
}

/// An axis that keeps its size is copied, except under the modes that shift or crop.
fn resize(tracks: &mut Tracks) -> Option<()> {
    let (node, before, after) = (tracks.node, tracks.shape(0)?, tracks.output_shape()?);
    let listed = match node.ints("axes") {
        Some(axes) => axes.iter().map(|&axis| from_front(axis, before.len())).collect::<Option<Vec<_>>>()?,
        None => (0..before.len()).collect(),
    };
    let is_given = |at: usize| node.input(at).filter(|it| node.view.scene.facts.element_count(it.id) != Some(0));
    let scales = || match node.attribute("scales") {
        Some(shapecheck_onnx::Attribute::Floats(scales)) => Some(scales.iter().map(|&it| it.into()).collect()),
        _ => node.view.questions.content(is_given(2).or(is_given(1))?.id)?.to_floats(),
    };
    let scales = if is_given(3).is_some() { None } else { Some(scales().unwrap_or_default()) };
    let shifts = node.text("coordinate_transformation_mode").is_some_and(|mode| mode.starts_with(b"tf_"));
    let is_proportional = node.text("keep_aspect_ratio_policy").is_some_and(|policy| policy != b"stretch");
    tracks.straight(&[0], |axis| {
        let Some(entry) = listed.iter().position(|&it| it == axis) else { return Apart };
        let keeps_size = match &scales {
            Some(scales) => scales.get(entry) == Some(&1.0),
            None => !is_proportional && after.get(axis).is_some_and(|&it| node.view.are_equal(before[axis], it)),
        };
        // A shift by half a place is rounded away again by the nearest neighbour below.
        let rounds_down = node.text("coordinate_transformation_mode") == Some(b"tf_half_pixel_for_nn")
            && node.text("mode").is_none_or(|mode| mode == b"nearest")
            && node.text("nearest_mode") == Some(b"floor");
        if keeps_size && (!shifts || rounds_down) { Apart } else { Derived }
    })
}

fn layer_normalization(tracks: &mut Tracks) -> Option<()> {
    let first = axis_of(tracks.node)?;
    tracks.straight(&[0], |axis| if axis < first { Apart } else { Mixed })?;
    tracks.stretch(1, 0)?;
    tracks.stretch(2, 0)
}

/// Of three axes, the kernel repeats the skip along the first alone.
fn skip_normalization(tracks: &mut Tracks) -> Option<()> {
    let rank = tracks.rank(0)?;
    tracks.along(&[0], rank.checked_sub(1)?, Fixed)?;
    tracks.stretch(1, 0)?;
    let fixed = tracks.list.iter_mut().skip(usize::from(rank == 3));
    fixed.flat_map(|track| &mut track.inputs).for_each(|port| port.stretches = false);
    Some(())
}

fn batch_normalization(tracks: &mut Tracks) -> Option<()> {
    let node = tracks.node;
    (node.int("spatial") != Some(0)).then_some(())?;
    match node.int("training_mode").unwrap_or(0) != 0 || node.outputs().count() > 1 {
        true => tracks.straight(&[0], |axis| if axis == 1 { Fixed } else { Mixed }),
        false => by_channel(tracks, Apart),
    }
}

fn by_channel(tracks: &mut Tracks, spatial: Passage) -> Option<()> {
    tracks.straight(&[0], |axis| [Apart, Fixed].get(axis).copied().unwrap_or(spatial))
}

fn mean_variance(tracks: &mut Tracks) -> Option<()> {
    let (axes, rank) = (tracks.node.ints("axes").unwrap_or(&[0, 2, 3]), tracks.rank(0)?);
    let is_reduced = |axis| axes.is_empty() || axes.iter().any(|&it| from_front(it, rank) == Some(axis));
    tracks.straight(&[0], |axis| if is_reduced(axis) { Mixed } else { Apart })
}

fn fourier(tracks: &mut Tracks) -> Option<()> {
    const AXIS_IS_INPUT: i64 = 20;
    let (node, rank) = (tracks.node, tracks.rank(0)?);
    let default = if node.view.opset >= AXIS_IS_INPUT { -2 } else { node.int("axis").unwrap_or(1) };
    let special = from_front(node.known_list("", 2)?.map_or(Some(default), |it| it.first().copied())?, rank)?;
    tracks.straight(&[0], |axis| if axis == special || axis + 1 == rank { Derived } else { Apart })
}
