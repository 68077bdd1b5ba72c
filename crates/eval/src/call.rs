//! A node's operator, attributes and inputs, as kernels read them.

use shapecheck_onnx::tensor::element_count;
use shapecheck_onnx::{ElemType, Tensor};

use crate::index::{self, broadcast_shape};
use crate::{EvalError, OrInvalid, Result, invalid};

/// The most axes that an input or a result can have.
pub const MAX_RANK: usize = 64;

/// The steps that a kernel may take, for each element that a result may have.
const WORK_PER_ELEMENT: usize = 64;

/// The value of an attribute. A sparse tensor is passed as a dense one.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Attribute<'a> {
    Int(i64),
    Float(f32),
    String(&'a [u8]),
    Ints(&'a [i64]),
    Floats(&'a [f32]),
    Strings(Vec<&'a [u8]>),
    Tensor(&'a Tensor),
}

/// A node to evaluate.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// An operator of the default domain.
    pub operator: &'a str,
    /// The model's version of that domain.
    pub opset: i64,
    /// The attributes that the node sets, without defaults.
    pub attributes: &'a [(&'a str, Attribute<'a>)],
    /// `None` stands for an optional input that is left out.
    pub inputs: &'a [Option<&'a Tensor>],
    /// The number of outputs that the node lists.
    pub outputs: usize,
    /// The most elements in a result. Work and memory are in proportion to this and to the inputs.
    pub max_elements: usize,
}

macro_rules! attribute_readers {
    ($($reader:ident: $variant:ident -> $value:ty;)*) => {$(
        pub(crate) fn $reader(&self, name: &str) -> Result<Option<$value>> {
            match self.attributes.iter().find(|(key, _)| *key == name) {
                None => Ok(None),
                Some((_, Attribute::$variant(value))) => Ok(Some(*value)),
                Some(_) => Err(invalid(format!("the attribute {name} should be of type {}", stringify!($reader)))),
            }
        }
    )*};
}

impl<'a> Call<'a> {
    attribute_readers! {
        int: Int -> i64;
        float: Float -> f32;
        string: String -> &'a [u8];
        ints: Ints -> &'a [i64];
        tensor: Tensor -> &'a Tensor;
    }

    /// A flag that only 1 turns on. The standard has only 0 and 1, and each kernel of onnxruntime has its own test.
    pub(crate) fn on_if_one(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.int(name)?.map_or(default, |value| value == 1))
    }

    /// A flag that any value but 0 turns on.
    pub(crate) fn on_unless_zero(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.int(name)?.map_or(default, |value| value != 0))
    }

    /// A flag that is off by default, and for which onnxruntime too takes only 0 and 1.
    pub(crate) fn strict_flag(&self, name: &str) -> Result<bool> {
        match self.int(name)?.unwrap_or(0) {
            value @ (0 | 1) => Ok(value == 1),
            _ => Err(invalid(format!("the attribute {name} should be 0 or 1"))),
        }
    }

    /// The attribute `axis`, counted from the front.
    pub(crate) fn axis(&self, default: i64, rank: usize) -> Result<usize> {
        index::axis(self.int("axis")?.unwrap_or(default), rank)
    }

    /// An attribute that names an element type, where 0 names none.
    pub(crate) fn elem(&self, name: &str) -> Result<Option<ElemType>> {
        let code = self.int(name)?.filter(|&code| code != 0);
        code.map(|code| ElemType::from_code(code).or_invalid("ONNX defines no such element type")).transpose()
    }

    pub(crate) fn optional(&self, index: usize) -> Option<&'a Tensor> {
        self.inputs.get(index).copied().flatten()
    }

    pub(crate) fn input(&self, index: usize) -> Result<&'a Tensor> {
        self.optional(index).ok_or_else(|| invalid(format!("input {index} is missing")))
    }

    /// Integers that are an attribute in old opsets and an input in later ones.
    pub(crate) fn list(&self, name: &str, index: usize) -> Result<Option<Vec<i64>>> {
        match self.optional(index) {
            Some(input) => index::integers(input).map(Some),
            None => Ok(self.ints(name)?.map(<[i64]>::to_vec)),
        }
    }

    pub(crate) fn required_list(&self, name: &str, index: usize) -> Result<Vec<i64>> {
        self.list(name, index)?.ok_or_else(|| invalid(format!("{name} is missing")))
    }

    /// The number of elements in a shape that is within the limits.
    pub(crate) fn afford(&self, shape: &[usize]) -> Result<usize> {
        let count = element_count(shape).filter(|&count| count <= self.max_elements && shape.len() <= MAX_RANK);
        count.ok_or(EvalError::TooLarge)
    }

    pub(crate) fn afford_work(&self, elements: usize, steps_each: usize) -> Result<()> {
        let within = elements.saturating_mul(steps_each) <= self.max_elements.saturating_mul(WORK_PER_ELEMENT);
        within.then_some(()).ok_or(EvalError::TooLarge)
    }

    /// The first input of an operator that keeps its shape.
    pub(crate) fn operand(&self) -> Result<&'a Tensor> {
        let input = self.input(0)?;
        self.afford(input.shape()).map(|_| input)
    }

    pub(crate) fn expanded(&self, tensor: &Tensor, shape: &[usize]) -> Result<Tensor> {
        self.afford(shape)?;
        tensor.broadcast(shape).ok_or_else(|| invalid(format!("{:?} does not broadcast to {shape:?}", tensor.shape())))
    }

    /// Two operands in their common shape. Before opset 7, `axis` says where the second one's axes start.
    pub(crate) fn aligned(&self, a: &Tensor, b: &Tensor) -> Result<[Tensor; 2]> {
        let mut b = b.clone();
        if self.opset < 7 && self.on_unless_zero("broadcast", false)? && self.int("axis")?.is_some() {
            let mut shape = b.shape().to_vec();
            shape.resize(b.rank().max(a.rank() - self.axis(0, a.rank())?), 1);
            b = index::reshaped(&b, &shape)?;
        }
        let shape = broadcast_shape(a.shape(), b.shape())?;
        Ok([self.expanded(a, &shape)?, self.expanded(&b, &shape)?])
    }

    /// The first two inputs, of one type, in their common shape.
    pub(crate) fn operands(&self) -> Result<[Tensor; 2]> {
        same_type(self.input(0)?, self.input(1)?)?;
        self.aligned(self.input(0)?, self.input(1)?)
    }
}

pub(crate) fn same_type(a: &Tensor, b: &Tensor) -> Result<ElemType> {
    let (a, b) = (a.elem(), b.elem());
    if a == b { Ok(a) } else { Err(invalid(format!("the inputs should have one type, but are {a} and {b}"))) }
}
