//! How the values of flags are spelled.

use std::str::FromStr;

use shapecheck::{Code, ElemType, Formula, Tensor, Type};

/// `NAME=VALUE`. A name may hold an `=`, and a value cannot.
#[derive(Clone)]
pub struct Assignment<T>(pub String, pub T);

impl<T: FromStr<Err: ToString>> FromStr for Assignment<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.rsplit_once('=').ok_or("expected a name, `=` and a value")?;
        Ok(Self(name.trim().into(), value.parse().map_err(|error: T::Err| error.to_string())?))
    }
}

/// One item, or several with commas between them. An item may have commas of its own, as `a=max(b, 1)` and `a=1,2` do.
#[derive(Clone)]
pub struct List<T>(Vec<T>);

impl<T: FromStr<Err: ToString>> FromStr for List<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut depth = 0;
        let is_between_items = |mark: char| {
            depth += i64::from(matches!(mark, '(' | '[')) - i64::from(matches!(mark, ')' | ']'));
            mark == ',' && depth == 0
        };
        let pieces: Vec<&str> = text.split(is_between_items).collect();
        let is_list = pieces.iter().all(|piece| piece.contains(['=', ':']));
        let items = if is_list { pieces } else { vec![text] }.into_iter().map(str::parse);
        items.collect::<Result<_, T::Err>>().map(Self).map_err(|error| error.to_string())
    }
}

/// The items of a flag that may also be repeated.
pub fn items<T: Clone>(lists: &[List<T>]) -> impl Iterator<Item = T> {
    lists.iter().flat_map(|list| list.0.iter().cloned())
}

/// The same for sizes with numbers, as the library takes them.
pub fn numbers(lists: &[List<Assignment<i64>>]) -> Vec<(&str, i64)> {
    lists.iter().flat_map(|list| &list.0).map(|Assignment(name, value)| (name.as_str(), *value)).collect()
}

/// The elements of an input, with commas between them. The analysis gives them the input's type and shape.
#[derive(Clone)]
pub struct Elements(pub Tensor);

impl FromStr for Elements {
    type Err = shapecheck::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let words: Vec<&str> = text.split(',').map(str::trim).filter(|_| !text.is_empty()).collect();
        let truth = |word: &&str| word.to_ascii_lowercase().parse::<bool>().ok().map(i64::from);
        let ints: Option<Vec<i64>> = words.iter().map(|word| truth(word).or(word.parse().ok())).collect();
        let floats: Option<Vec<f64>> = words.iter().map(|word| word.parse().ok()).collect();
        let shape = [words.len()];
        Ok(Self(match (ints, floats) {
            (Some(ints), _) => Tensor::from_ints(ElemType::Int64, &shape, &ints)?,
            (_, Some(floats)) => Tensor::from_floats(ElemType::Double, &shape, &floats)?,
            _ => Tensor::from_strings(&shape, &words)?,
        }))
    }
}

/// What an input is fed: `x=1x3x8`, trtexec's `x:1x3x8`, `'x:0':1x3x8` and `x:scalar`, polygraphy's `x:[1,3,8]`,
/// or a type as in `x=float[1,3,8]`.
#[derive(Clone)]
pub struct FedShape {
    pub name: String,
    pub elem: Option<ElemType>,
    pub shape: Vec<usize>,
}

impl FromStr for FedShape {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const EXPECTED: &str = "expected a name and numbers, as in x=1x3x224x224 or x=float[1,3,224,224]";
        let (name, sizes) = text.rsplit_once(['=', ':']).ok_or(EXPECTED)?;
        let name = name.trim().strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).unwrap_or(name.trim());
        let ty = sizes.parse::<Type>().ok();
        let number = |size: &Formula| usize::try_from(size.constant()?).ok();
        let shape = match (sizes.trim(), ty.as_ref().and_then(Type::shape)) {
            ("" | "scalar" | "[]", _) => Some(Vec::new()),
            (_, Some(shape)) => shape.iter().map(number).collect(),
            (sizes, None) => {
                sizes.trim_matches(['[', ']']).split(['x', ',']).map(|size| size.trim().parse().ok()).collect()
            }
        };
        Ok(Self { name: name.into(), elem: ty.and_then(|ty| ty.elem()), shape: shape.ok_or(EXPECTED)? })
    }
}

/// What `--deny` takes.
#[derive(Clone, Copy)]
pub enum Denial {
    Warnings,
    Code(Code),
}

impl FromStr for Denial {
    type Err = shapecheck::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "warnings" { Ok(Self::Warnings) } else { text.parse().map(Self::Code) }
    }
}
