//! Products and triangles of matrices.

use std::num::Wrapping;

use ndarray::ArrayView2;
use shapecheck_onnx::{ElemType, Tensor};

use crate::call::same_type;
use crate::index::{self, broadcast_shape};
use crate::number::{Integer, Number, with_number};
use crate::{Call, EvalError, Result, invalid};

/// Two stacks of matrices that can be multiplied within the limits.
struct Product {
    a: Tensor,
    b: Tensor,
    batch: Vec<usize>,
    rows: usize,
    inner: usize,
    columns: usize,
    /// The shape of the result.
    shape: Vec<usize>,
}

impl Product {
    /// A vector is a row on the left and a column on the right, and that axis is left out of the result.
    fn new(call: &Call, a: &Tensor, b: &Tensor) -> Result<Self> {
        same_type(a, b)?;
        let (has_rows, has_columns) = (a.rank() != 1, b.rank() != 1);
        let a = if has_rows { a.clone() } else { index::reshaped(a, &[1, a.len()])? };
        let b = if has_columns { b.clone() } else { index::reshaped(b, &[b.len(), 1])? };
        let (Some((left, &[rows, inner])), Some((right, &[other, columns]))) =
            (a.shape().split_last_chunk(), b.shape().split_last_chunk())
        else {
            return Err(invalid("a scalar is not a matrix"));
        };
        if inner != other {
            return Err(invalid(format!("the inner sizes {inner} and {other} differ")));
        }
        let batch = broadcast_shape(left, right)?;
        let shape = [&batch, has_rows.then_some(rows).as_slice(), has_columns.then_some(columns).as_slice()].concat();
        call.afford_work(call.afford(&shape)?, inner)?;
        Ok(Self { a, b, batch, rows, inner, columns, shape })
    }

    fn values<N: Number>(&self) -> Result<Vec<N>> {
        let (a, b, count) = (N::read(&self.a)?, N::read(&self.b)?, self.shape.iter().product());
        if count == 0 || self.inner == 0 {
            return Ok(vec![N::zero(); count]);
        }
        let mut values = Vec::with_capacity(count);
        for (i, j) in self.sources(&self.a)?.into_iter().zip(self.sources(&self.b)?) {
            values.extend(matrix(&a, i, self.rows, self.inner)?.dot(&matrix(&b, j, self.inner, self.columns)?));
        }
        Ok(values)
    }

    /// For each matrix of the result, which one of an operand's it comes from.
    fn sources(&self, operand: &Tensor) -> Result<Vec<usize>> {
        let batch = &operand.shape()[..operand.rank() - 2];
        let numbers = index::int64s(batch, &(0..batch.iter().product()).collect::<Vec<_>>())?;
        index::sizes(&index::integers(&numbers.broadcast(&self.batch).ok_or(EvalError::TooLarge)?)?)
    }
}

fn matrix<N>(stack: &[N], index: usize, rows: usize, columns: usize) -> Result<ArrayView2<'_, N>> {
    ArrayView2::from_shape((rows, columns), &stack[index * rows * columns..]).map_err(|_| EvalError::TooLarge)
}

pub fn matmul(call: &Call) -> Result<Tensor> {
    let product = Product::new(call, call.input(0)?, call.input(1)?)?;
    with_number!(product.a.elem(), N => N::write(product.a.elem(), &product.shape, product.values()?))
}

/// `alpha * A * B + beta * C`. With a `beta` of 0, `C` is not read, so its NaNs do not spread.
pub fn gemm(call: &Call) -> Result<Tensor> {
    if call.input(1)?.rank() != 2 || call.opset < 29 && call.input(0)?.rank() != 2 {
        return Err(invalid("B should be a matrix, and so should A before opset 29"));
    }
    let operand = |input, transpose| match call.input(input)? {
        x if x.rank() > 1 && call.on_unless_zero(transpose, false)? => index::moved_axis(x, x.rank() - 1, x.rank() - 2),
        x => Ok(x.clone()),
    };
    let product = Product::new(call, &operand(0, "transA")?, &operand(1, "transB")?)?;
    let (alpha, beta) = (call.float("alpha")?.unwrap_or(1.0), call.float("beta")?.unwrap_or(1.0));
    let c = call.optional(2).map(|c| same_type(&product.a, c).and_then(|_| call.expanded(c, &product.shape)));
    let c = c.transpose()?.filter(|_| beta != 0.0);
    match product.a.elem() {
        ElemType::Double => scaled_sum::<f64>(&product, alpha.into(), c, beta.into()),
        elem if elem.is_float() => scaled_sum(&product, alpha, c, beta),
        _ if alpha.fract() != 0.0 || beta.fract() != 0.0 => {
            Err(EvalError::Undefined("integers are scaled by a fraction"))
        }
        _ => scaled_sum::<Integer>(&product, Wrapping(alpha as i128), c, Wrapping(beta as i128)),
    }
}

fn scaled_sum<N: Number>(product: &Product, alpha: N, c: Option<Tensor>, beta: N) -> Result<Tensor> {
    let mut values: Vec<N> = product.values()?.into_iter().map(|value| alpha * value).collect();
    if let Some(c) = c {
        values.iter_mut().zip(N::read(&c)?).for_each(|(value, c)| *value = *value + beta * c);
    }
    N::write(product.a.elem(), &product.shape, values)
}

/// Keeps the elements on and above, or on and below, the diagonal `k`.
pub fn triangle(call: &Call) -> Result<Tensor> {
    let x = call.operand()?;
    let &[.., rows, columns] = x.shape() else { return Err(invalid("the input should have at least two axes")) };
    let (k, upper) = (call.optional(1).map_or(Ok(0), index::integer)?, call.on_unless_zero("upper", true)?);
    let source = |i: usize| {
        let diagonal = (i % columns) as i64 - (i / columns % rows) as i64;
        if diagonal == k || (diagonal > k) == upper { i } else { x.len() }
    };
    index::take(&index::pool(x, &Tensor::zero(x.elem()))?, x.shape(), (0..x.len()).map(source))
}
