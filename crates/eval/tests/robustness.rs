//! No call panics or exceeds its limit, however wrong its inputs are.

use std::collections::BTreeSet;

use quickcheck::Gen;
use shapecheck_eval::{Attribute, Call, evaluate, has_kernel};
use shapecheck_onnx::signature::{self, AttributeKind};
use shapecheck_onnx::tensor::{Overflow, element_count};
use shapecheck_onnx::{ElemType, Tensor};

const INTEGERS: &[i64] = &[0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, -1, -1, -2, 7, 1 << 40, i64::MAX, i64::MIN];
const FLOATS: &[f64] = &[0.0, 1.0, 2.0, -1.5, 1e30, -1e300, f64::INFINITY, f64::NAN];
const WORDS: &[&str] = &["LEFT", "RIGHT", "edge", "reflect", "wrap", "add", "mul", "mean", "down", "1", "FLOAT"];
const LISTS: &[&[i64]] = &[&[], &[0], &[1], &[-1], &[1, 0], &[1, 1], &[0, -1, 2, 1], &[i64::MIN, i64::MAX]];

fn pick<T: Copy>(random: &mut Gen, choices: &[T]) -> T {
    *random.choose(choices).unwrap()
}

fn tensor(random: &mut Gen, elem: ElemType) -> Option<Tensor> {
    let rank = pick(random, &[0, 1, 1, 1, 2, 2, 3]);
    let shape: Vec<usize> = (0..rank).map(|_| pick(random, &[0, 1, 1, 1, 2, 2, 2, 2, 3, 4, 1 << 30])).collect();
    let elements = 0..element_count(&shape).filter(|&count| count <= 64)?;
    match elem {
        ElemType::String => Tensor::from_strings(&shape, elements.map(|_| pick(random, WORDS).into()).collect()),
        _ if elem.is_float() => {
            Tensor::from_rounded(elem, &shape, elements.map(|_| pick(random, FLOATS)), Overflow::Saturate)
        }
        _ => Tensor::from_wrapped(elem, &shape, elements.map(|_| pick(random, INTEGERS).into()))
            .or_else(|| Tensor::zero(elem).broadcast(&shape)),
    }
}

fn attribute(random: &mut Gen, kind: AttributeKind) -> Attribute<'static> {
    match kind {
        AttributeKind::Float => Attribute::Float(pick(random, FLOATS) as f32),
        AttributeKind::String => Attribute::String(pick(random, WORDS).as_bytes()),
        AttributeKind::Ints => Attribute::Ints(pick(random, LISTS)),
        _ => Attribute::Int(pick(random, INTEGERS)),
    }
}

#[test]
fn random_calls_stay_within_their_limit() {
    let random = &mut Gen::from_size_and_seed(0, 1);
    let signatures: Vec<_> =
        signature::all().filter(|signature| signature.domain.is_empty() && has_kernel(signature.name)).collect();
    let mut without_result: BTreeSet<_> = signatures.iter().map(|signature| signature.name).collect();
    for signature in signatures {
        let (operator, opset) = (signature.name, signature.since);
        for _ in 0..2000 {
            let any = pick(random, ElemType::ALL);
            let elem = pick(random, &[any, ElemType::Int64, ElemType::Float]);
            let mut inputs = Vec::new();
            for _ in 0..pick(random, &[signature.min_inputs, signature.max_inputs.min(5)]) {
                let elem = pick(random, &[elem, elem, ElemType::Int64]);
                inputs.push(tensor(random, elem));
            }
            let mut attributes: Vec<_> =
                signature.attributes.iter().map(|spec| (spec.name, attribute(random, spec.kind))).collect();
            attributes.retain(|_| pick(random, &[true, false]));
            let inputs: Vec<_> = inputs.iter().map(Option::as_ref).collect();
            let outputs = pick(random, &[signature.min_outputs, signature.max_outputs.min(2)]);
            let call = Call { operator, opset, attributes: &attributes, inputs: &inputs, outputs, max_elements: 50 };
            let result = std::panic::catch_unwind(|| evaluate(&call)).unwrap_or_else(|_| panic!("{call:?}"));
            for output in result.into_iter().flatten() {
                assert!(output.len() <= call.max_elements, "{call:?}");
                without_result.remove(operator);
            }
        }
    }
    assert!(without_result.is_empty(), "no random call was valid for {without_result:?}");
}
