//! ONNX operators on concrete tensors. Knows nothing of symbols.
//!
//! A result has its exact element type. Where the standard leaves a value open, or runtimes disagree on it, there is
//! an error instead. Type constraints are the caller's to check: a kernel refuses only what it cannot compute.

mod arithmetic;
mod call;
mod cast;
mod gather;
mod generate;
mod index;
mod layout;
mod logic;
mod matrix;
mod normalize;
mod number;
mod pad;
mod quantize;
mod reduce;
mod reshape;
mod scatter;
mod search;
mod unary;

use std::cmp::Ordering::{Equal, Greater, Less};

use shapecheck_onnx::Tensor;

use arithmetic::Operation;
pub use call::{Attribute, Call, MAX_RANK};

/// Why a call has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvalError {
    /// The operator cannot be evaluated ahead of time.
    #[error("the operator has no kernel")]
    NoKernel,
    /// The result, its rank or the work is over the limit.
    #[error("the result is too large to compute")]
    TooLarge,
    /// The standard leaves the result for these values open, or runtimes disagree on it.
    #[error("the result is undefined: {0}")]
    Undefined(&'static str),
    /// The inputs or attributes do not fit the operator.
    #[error("{0}")]
    Invalid(String),
}

type Result<T> = std::result::Result<T, EvalError>;

fn invalid(message: impl Into<String>) -> EvalError {
    EvalError::Invalid(message.into())
}

/// Turns a step that gave nothing into [`EvalError::Invalid`].
trait OrInvalid<T> {
    fn or_invalid(self, message: &str) -> Result<T>;
}

impl<T> OrInvalid<T> for Option<T> {
    fn or_invalid(self, message: &str) -> Result<T> {
        self.ok_or_else(|| invalid(message))
    }
}

/// Whether an operator of the default domain can be evaluated. A random one never can.
pub fn has_kernel(operator: &str) -> bool {
    kernel(operator).is_some()
}

/// Computes a node's outputs.
pub fn evaluate(call: &Call) -> Result<Vec<Tensor>> {
    let kernel = kernel(call.operator).ok_or(EvalError::NoKernel)?;
    if call.inputs.iter().flatten().any(|input| input.rank() > MAX_RANK) {
        return Err(EvalError::TooLarge);
    }
    let outputs = match kernel {
        Kernel::One(kernel) => vec![kernel(call)?],
        Kernel::Many(kernel) => kernel(call)?,
    };
    if outputs.len() != call.outputs {
        return Err(invalid(format!("the node has {} outputs, but should have {}", call.outputs, outputs.len())));
    }
    outputs.iter().try_for_each(|output| call.afford(output.shape()).map(drop))?;
    Ok(outputs)
}

enum Kernel {
    One(fn(&Call) -> Result<Tensor>),
    Many(fn(&Call) -> Result<Vec<Tensor>>),
}

fn kernel(operator: &str) -> Option<Kernel> {
    Some(Kernel::One(match operator {
        "Abs" => |call| unary::numeric(call, i128::abs, f64::abs),
        "Add" | "Sum" => |call| arithmetic::fold(call, Operation::Add),
        "And" | "BitwiseAnd" => |call| logic::bitwise(call, |a, b| a & b),
        "ArgMax" => |call| search::arg_extreme(call, Greater),
        "ArgMin" => |call| search::arg_extreme(call, Less),
        "BitShift" => logic::bit_shift,
        "BitwiseNot" => |call| unary::integer(call, |x| !x),
        "BitwiseOr" | "Or" => |call| logic::bitwise(call, |a, b| a | b),
        "BitwiseXor" | "Xor" => |call| logic::bitwise(call, |a, b| a ^ b),
        "Cast" => cast::cast,
        "CastLike" => cast::cast_like,
        "Ceil" => |call| unary::float(call, f64::ceil),
        "Clip" => arithmetic::clip,
        "Compress" => gather::compress,
        "Concat" => layout::concat,
        "Constant" => generate::constant,
        "ConstantOfShape" => generate::constant_of_shape,
        "Cos" => |call| unary::float(call, libm::cos),
        "CumSum" => reduce::cumulative_sum,
        "DequantizeLinear" => quantize::dequantize,
        "Div" => arithmetic::divide,
        "Equal" => logic::equal,
        "Erf" => |call| unary::float(call, libm::erf),
        "Exp" => |call| unary::float(call, libm::exp),
        "Expand" => layout::expand,
        "Expm1" => |call| unary::float(call, libm::expm1),
        "EyeLike" => generate::eye_like,
        "Flatten" => reshape::flatten,
        "Floor" => |call| unary::float(call, f64::floor),
        "Gather" => gather::gather,
        "GatherElements" => gather::gather_elements,
        "GatherND" => gather::gather_nd,
        "Gemm" => matrix::gemm,
        "Greater" => |call| logic::compare(call, &[Greater]),
        "GreaterOrEqual" => |call| logic::compare(call, &[Greater, Equal]),
        "Identity" => |call| call.input(0).cloned(),
        "IsInf" => unary::is_inf,
        "IsNaN" => |call| unary::predicate(call, &f64::is_nan),
        "LayerNormalization" => normalize::layer,
        "Less" => |call| logic::compare(call, &[Less]),
        "LessOrEqual" => |call| logic::compare(call, &[Less, Equal]),
        "Log" => |call| unary::float(call, libm::log),
        "Log1p" => |call| unary::float(call, libm::log1p),
        "MatMul" => matrix::matmul,
        "Max" => |call| arithmetic::fold(call, Operation::Max),
        "Mean" => arithmetic::mean,
        "Min" => |call| arithmetic::fold(call, Operation::Min),
        "Mod" => arithmetic::modulo,
        "Mul" => |call| arithmetic::fold(call, Operation::Multiply),
        "Neg" => |call| unary::numeric(call, |x| -x, |x| -x),
        "NonZero" => search::non_zero,
        "Not" => |call| unary::integer(call, |x| (x == 0).into()),
        "OneHot" => generate::one_hot,
        "Pad" => pad::pad,
        "Pow" => arithmetic::power,
        "QuantizeLinear" => quantize::quantize,
        "Range" => generate::range,
        "Reciprocal" => |call| unary::float(call, f64::recip),
        "ReduceMax" => |call| reduce::extreme(call, Greater),
        "ReduceMean" => reduce::mean,
        "ReduceMin" => |call| reduce::extreme(call, Less),
        "ReduceProd" => reduce::product,
        "ReduceSum" => reduce::sum,
        "Relu" => |call| unary::numeric(call, |x| x.max(0), |x| if x < 0.0 { 0.0 } else { x }),
        "Reshape" => reshape::reshape,
        "Round" => |call| unary::float(call, f64::round_ties_even),
        "Scatter" | "ScatterElements" => scatter::scatter_elements,
        "ScatterND" => scatter::scatter_nd,
        "Shape" => reshape::shape,
        "Sigmoid" => |call| unary::float(call, |x| 1.0 / (1.0 + libm::exp(-x))),
        "Sign" => |call| unary::numeric(call, i128::signum, |x| if x == 0.0 { 0.0 } else { x.signum() }),
        "Sin" => |call| unary::float(call, libm::sin),
        "Size" => reshape::size,
        "Slice" => layout::slice,
        "Softmax" => normalize::softmax,
        "Split" => return Some(Kernel::Many(layout::split)),
        "Sqrt" => |call| unary::float(call, f64::sqrt),
        "Squeeze" => reshape::squeeze,
        "Sub" => |call| arithmetic::fold(call, Operation::Subtract),
        "Tanh" => |call| unary::float(call, libm::tanh),
        "Tile" => layout::tile,
        "TopK" => return Some(Kernel::Many(search::top_k)),
        "Transpose" => layout::transpose,
        "Trilu" => matrix::triangle,
        "Unsqueeze" => reshape::unsqueeze,
        "Where" => logic::select,
        _ => return None,
    }))
}
