//! Making the numbers that a user gives for an input a tensor of that input's type.

use shapecheck_onnx::{Model, Source, ValueId};

use crate::internal::{Spelled, TensorInternals};
use crate::{ElemType, Error, Tensor, Type};

/// The most elements in such a value.
pub const MAX_GIVEN: usize = 64;

/// The methods that only the workspace may use.
#[easy_ext::ext(GivenValue)]
pub impl Tensor {
    /// These elements as the input `name` must have them. `pinned` gives the sizes that the user has pinned.
    fn fitted_to(&self, name: &str, ty: &Type<Spelled>, pinned: impl Fn(&str) -> Option<i64>) -> Result<Tensor, Error> {
        let refuse = |reason: String| Error::Invalid(format!("the input {name} cannot have this value: {reason}"));
        let count = self.raw().len();
        if count > MAX_GIVEN {
            return Err(refuse(format!("it has {count} elements, and the most is {MAX_GIVEN}")));
        }
        let (Type::Tensor(_), Some(elem), Some(declared)) = (ty, ty.elem(), ty.shape()) else {
            return Err(refuse(format!("it is {ty}, and only a tensor of known element type and rank can have one")));
        };
        let number = |size: &Spelled| match size {
            Spelled::Text(name) => pinned(name),
            _ => size.number(),
        };
        let sizes: Vec<_> = declared.iter().map(|size| usize::try_from(number(size)?).ok()).collect();
        let shape = shape_for(self.shape(), &sizes).map_err(|reason| refuse(format!("it is {ty}, {reason}")))?;
        converted(self, elem, &shape).ok_or_else(|| refuse(format!("{} does not fit {elem}", self.spelled())))
    }

    /// The initializer of an input, if it has one that is no larger than a value may be.
    fn default_of(model: &Model, input: ValueId) -> Option<Tensor> {
        let Source::DefaultedInput(id) = model.value_source(input) else { return None };
        let count = model.tensor(id).dims.iter().fold(1, |count: i64, &size| count.saturating_mul(size));
        let is_small = count <= MAX_GIVEN as i64 && !model.tensor(id).sparse;
        is_small.then(|| shapecheck_onnx::Tensor::decode(model.tensor_bytes(id), model.path()).ok().map(Tensor::of))?
    }

    /// Whether an input has an initializer, and that is not this tensor.
    fn overrides(&self, model: &Model, input: ValueId) -> bool {
        let is_same = |default: Tensor| default.shape() == self.shape() && default.spelled() == self.spelled();
        matches!(model.value_source(input), Source::DefaultedInput(_))
            && !Self::default_of(model, input).is_some_and(is_same)
    }

    /// The elements, with commas between them.
    fn spelled(&self) -> String {
        let elements: Vec<String> = match (self.to_ints(), self.to_floats()) {
            (Some(ints), _) if self.elem() == ElemType::Bool => ints.iter().map(|&it| (it != 0).to_string()).collect(),
            (Some(ints), _) => ints.iter().map(i64::to_string).collect(),
            (_, Some(floats)) if self.elem() == ElemType::Double => floats.iter().map(f64::to_string).collect(),
            (_, Some(floats)) => floats.iter().map(|&it| (it as f32).to_string()).collect(),
            _ => self.to_strings().into_iter().flatten().map(|it| String::from_utf8_lossy(it).into()).collect(),
        };
        if elements.is_empty() { "empty".into() } else { elements.join(",") }
    }
}

/// The shape of a value in an input that has these sizes, with `None` for a free one. A list of 6 in `[n, 3]` is `[2, 3]`.
fn shape_for(own: &[usize], sizes: &[Option<usize>]) -> Result<Vec<usize>, String> {
    if own.len() == sizes.len() && own.iter().zip(sizes).all(|(&own, size)| size.is_none_or(|size| size == own)) {
        return Ok(own.to_vec());
    }
    let count: usize = own.iter().product();
    let fixed = sizes.iter().flatten().fold(1usize, |product, &size| product.saturating_mul(size));
    let rest = count.checked_div(fixed).filter(|rest| rest * fixed == count);
    match (sizes.iter().filter(|size| size.is_none()).count(), rest) {
        _ if own.len() > 1 => Err(format!("and the value has the shape {own:?}")),
        (_, Some(rest @ 1)) | (1, Some(rest)) => Ok(sizes.iter().map(|size| size.unwrap_or(rest)).collect()),
        (2.., Some(_)) => Err("and the value could fill that in several ways; pin all its sizes but one".into()),
        _ => Err(format!("and the value has {count} element{}", if count == 1 { "" } else { "s" })),
    }
}

/// The same elements in another type and shape. A float is rounded to the nearest, and an integer must be exact.
fn converted(given: &Tensor, elem: ElemType, shape: &[usize]) -> Option<Tensor> {
    if let Some(strings) = given.to_strings() {
        return Tensor::from_strings(shape, &strings).ok().filter(|_| elem == ElemType::String);
    }
    if elem.is_integer() || elem == ElemType::Bool {
        let whole = |number: &f64| (number.fract() == 0.0 && number.abs() <= 2f64.powi(53)).then_some(*number as i64);
        let ints = given.to_ints().or_else(|| given.to_floats()?.iter().map(whole).collect())?;
        return Tensor::from_ints(elem, shape, &ints).ok();
    }
    let floats = given.to_floats().or_else(|| Some(given.to_ints()?.into_iter().map(|it| it as f64).collect()))?;
    let rounded = Tensor::from_floats(elem, shape, &floats).ok()?;
    let overflows = |(old, new): (&f64, f64)| old.is_finite() && !new.is_finite();
    (!floats.iter().zip(rounded.to_floats()?).any(overflows)).then_some(rounded)
}
