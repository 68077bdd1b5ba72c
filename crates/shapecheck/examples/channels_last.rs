//! A back end fuses two kinds of pairs, converts the graph to channels-last, and never sets a shape.
//!
//! `cargo run --example channels_last` prints the types that result from both ways to give the fused nodes a rule.

use std::collections::HashMap;

use shapecheck::rule::{Node, Outcome, Rules};
use shapecheck::{Analysis, Editor, Error, Model, Operation, Options, Shape, Type, shape};

const DOMAIN: &str = "backend";
const TO_LAST: [i64; 4] = [0, 2, 3, 1];
const TO_FIRST: [i64; 4] = [0, 3, 1, 2];

/// A residual block whose sum is in int8.
const NETWORK: &str = r#"
<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
block (float[n, 3, h, w] image, float[8, 3, 3, 3] wide, float[8, 3, 1, 1] point, float[4, 8, 3, 3] last) => (scores)
<float scale = {0.1}, int8 zero = {0}>
{
  conv = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(image, wide)
  main = Relu(conv)
  projected = Conv<strides = [2, 2]>(image, point)
  skip = Relu(projected)
  main_q = QuantizeLinear(main, scale, zero)
  skip_q = QuantizeLinear(skip, scale, zero)
  sum = com.microsoft.QLinearAdd(main_q, scale, zero, skip_q, scale, zero, scale, zero)
  joined = Relu(sum)
  real = DequantizeLinear(joined, scale, zero)
  scores = Conv(real, last)
}"#;

/// Fuses each Conv or QLinearAdd with a Relu that is its only reader.
fn fuse(editor: &mut Editor) -> Result<(), Error> {
    for relu in editor.operations()?.into_iter().filter(|node| node.operator == "Relu") {
        let (between, result) = (relu.inputs[0].as_str(), relu.outputs[0].as_str());
        let Ok(first) = editor.operation(between) else { continue };
        if matches!(first.operator.as_str(), "Conv" | "QLinearAdd") && editor.use_count(between)? == 1 {
            editor.fuse(&[between, result], DOMAIN, &format!("{}Relu", first.operator))?;
            // The composed rule has the attributes in its body. A kernel, or a rule written by hand, needs them here.
            for (name, value) in first.attributes {
                editor.set_attribute(result, &name, value)?;
            }
        }
    }
    Ok(())
}

/// Gives each image a channels-last twin with a new name. A node that cannot take those stands between Transposes.
fn to_channels_last(editor: &mut Editor, input: &str, takes_last: impl Fn(&Operation) -> bool) -> Result<(), Error> {
    let transpose = |from: &str, to: &str, perm| Operation::new("Transpose", &[from], &[to]).attribute("perm", perm);
    let old = editor.analyze(&Options::new())?.value(input)?.ty().clone();
    let sizes = old.shape().map(|shape| TO_LAST.iter().map(|&axis| shape[axis as usize].clone()).collect::<Shape>());
    let mut twins = HashMap::from([(input.to_owned(), editor.fresh_name(&format!("{input}_nhwc")))]);
    editor.add_input(&twins[input], &Type::tensor(old.elem(), sizes))?;

    for mut node in editor.operations()? {
        let (output, is_direct) = (node.outputs[0].clone(), takes_last(&node));
        for input in &mut node.inputs {
            match twins.get(input) {
                Some(twin) if is_direct => input.clone_from(twin),
                Some(twin) => {
                    *input = editor.fresh_name(&format!("{input}_nchw"));
                    editor.add(transpose(twin, input, TO_FIRST))?;
                }
                None => {}
            }
        }
        let twin = editor.fresh_name(&format!("{output}_nhwc"));
        let result = if is_direct { twin.clone() } else { editor.fresh_name(&format!("{output}_nchw")) };
        node.outputs = vec![result.clone()];
        editor.add(node)?;
        if !is_direct {
            editor.add(transpose(&result, &twin, TO_LAST))?;
        }
        twins.insert(output, twin);
    }
    for output in editor.outputs() {
        editor.remove_output(&output)?;
        editor.add_output(&twins[&output])?;
    }
    editor.remove_unused();
    editor.remove_input(input)
}

fn is_elementwise(node: &Operation) -> bool {
    matches!(node.operator.as_str(), "QuantizeLinear" | "DequantizeLinear")
}

/// The fused nodes stay channels-first, and their rules are the compositions of their parts'.
fn with_composed_rules() -> Result<Analysis, Error> {
    let mut editor = Model::from_text(NETWORK)?.edit();
    fuse(&mut editor)?;
    to_channels_last(&mut editor, "image", is_elementwise)?;
    editor.analyze(&Options::new())
}

/// A channels-last convolution, and a Relu.
fn conv_relu(node: &Node) -> Outcome {
    node.set_elem(0, node.elem(0));
    let ([batch, height, width, channels], [filters, depth, rows, columns]) = (node.dims(0)?, node.dims(1)?);
    node.require_equal(channels, depth, "numbers of channels")?;
    let (strides, pads) = (node.ints("strides").unwrap_or(&[1; 2]), node.ints("pads").unwrap_or(&[0; 4]));
    let padded = [height + pads[0] + pads[2], width + pads[1] + pads[3]];
    node.require(padded[0].at_least(rows) & padded[1].at_least(columns), "a kernel that fits its padded input")?;
    let (height, width) = ((padded[0] - rows).floor_div(strides[0]), (padded[1] - columns).floor_div(strides[1]));
    node.set_shape(0, shape![batch, height + 1, width + 1, filters])
}

/// The fused nodes take channels-last directly. These rules, one in Rust and one as text, win over the composed ones.
fn with_written_rules() -> Result<Analysis, Error> {
    let sum = "backend.QLinearAddRelu(a: T[n, h, w, c], scale: ?, zero: ?, b: T[n, h, w, c], ...) -> T[n, h, w, c]";
    let rules = sum.parse::<Rules>()?.with(DOMAIN, "ConvRelu", .., conv_relu);
    let mut editor = Model::from_text(NETWORK)?.edit();
    fuse(&mut editor)?;
    to_channels_last(&mut editor, "image", |node| is_elementwise(node) || node.domain == DOMAIN)?;
    editor.analyze(&Options::new().rules(rules))
}

/// The values that the main graph computes, with their types.
fn computed(analysis: &Analysis) -> Vec<String> {
    let values = analysis.values().filter(|value| value.node().is_some() && value.scope().is_empty());
    values.map(|value| format!("{}: {}", value.name(), value.ty())).collect()
}

fn main() -> Result<(), Error> {
    for (title, analysis) in [("Composed rules", with_composed_rules()?), ("Written rules", with_written_rules()?)] {
        println!("{title}\n  {}", computed(&analysis).join("\n  "));
    }
    Ok(())
}

#[test]
fn every_shape_is_exact_with_composed_rules() {
    let analysis = with_composed_rules().unwrap();
    assert_eq!(analysis.diagnostics(), []);
    let expected = [
        "image_nchw: float[n, 3, h, w]",
        "main_nchw: float[n, 8, (h + 1)//2, (w + 1)//2]",
        "main_nhwc: float[n, (h + 1)//2, (w + 1)//2, 8]",
        "image_nchw_1: float[n, 3, h, w]",
        "skip_nchw: float[n, 8, (h + 1)//2, (w + 1)//2]",
        "skip_nhwc: float[n, (h + 1)//2, (w + 1)//2, 8]",
        "main_q_nhwc: int8[n, (h + 1)//2, (w + 1)//2, 8]",
        "skip_q_nhwc: int8[n, (h + 1)//2, (w + 1)//2, 8]",
        "main_q_nchw: int8[n, 8, (h + 1)//2, (w + 1)//2]",
        "skip_q_nchw: int8[n, 8, (h + 1)//2, (w + 1)//2]",
        "joined_nchw: int8[n, 8, (h + 1)//2, (w + 1)//2]",
        "joined_nhwc: int8[n, (h + 1)//2, (w + 1)//2, 8]",
        "real_nhwc: float[n, (h + 1)//2, (w + 1)//2, 8]",
        "real_nchw: float[n, 8, (h + 1)//2, (w + 1)//2]",
        "scores_nchw: float[n, 4, (h - 3)//2, (w - 3)//2]",
        "scores_nhwc: float[n, (h - 3)//2, (w - 3)//2, 4]",
    ];
    assert_eq!(computed(&analysis), expected);
    assert_eq!(analysis.value("joined_nchw").unwrap().node().unwrap().operator, "backend.QLinearAddRelu");
}

#[test]
fn every_shape_is_exact_with_written_rules() {
    let analysis = with_written_rules().unwrap();
    assert_eq!(analysis.diagnostics(), []);
    let expected = [
        "main_nhwc: float[n, (h + 1)//2, (w + 1)//2, 8]",
        "skip_nhwc: float[n, (h + 1)//2, (w + 1)//2, 8]",
        "main_q_nhwc: int8[n, (h + 1)//2, (w + 1)//2, 8]",
        "skip_q_nhwc: int8[n, (h + 1)//2, (w + 1)//2, 8]",
        "joined_nhwc: int8[n, (h + 1)//2, (w + 1)//2, 8]",
        "real_nhwc: float[n, (h + 1)//2, (w + 1)//2, 8]",
        "real_nchw: float[n, 8, (h + 1)//2, (w + 1)//2]",
        "scores_nchw: float[n, 4, (h - 3)//2, (w - 3)//2]",
        "scores_nhwc: float[n, (h - 3)//2, (w - 3)//2, 4]",
    ];
    assert_eq!(computed(&analysis), expected);
    let [main, skip] = ["main_nhwc", "skip_nhwc"].map(|name| analysis.value(name).unwrap());
    assert_eq!(main.node().unwrap().operator, "backend.ConvRelu");
    assert_eq!(analysis.same_bytes(main, skip), Some(true));
}
